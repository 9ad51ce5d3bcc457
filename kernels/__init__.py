"""Cython kernels, in the fastest build that this processor can run.

Set DEEPNL_INSTRUCTION_SET to baseline, avx2 or avx512 to choose another.
"""

import copyreg
import os
from importlib import import_module
from typing import Any

from .cpu import instruction_sets

_usable = instruction_sets()
INSTRUCTION_SET: str = os.environ.get("DEEPNL_INSTRUCTION_SET") or _usable[0]
if INSTRUCTION_SET not in _usable:
    raise ImportError(
        f"DEEPNL_INSTRUCTION_SET is {INSTRUCTION_SET!r}, "
        f"but this machine can run only {', '.join(_usable)}"
    )

_build = import_module(f".{INSTRUCTION_SET}", __name__)
Chain = _build.Chain
ChunkCache = _build.ChunkCache
EvidenceKernel = _build.EvidenceKernel
IdiomTrie = _build.IdiomTrie
KeyIndex = _build.KeyIndex
Limit = _build.Limit
Move = _build.Move
MoveScorer = _build.MoveScorer
ParserKernel = _build.ParserKernel
Place = _build.Place
RecurrentKernel = _build.RecurrentKernel
Role = _build.Role
Sampler = _build.Sampler
ShortRows = _build.ShortRows
SparseRows = _build.SparseRows
Speller = _build.Speller
Spelling = _build.Spelling
StateFeatures = _build.StateFeatures
Symbol = _build.Symbol
Verdict = _build.Verdict
WindowKernel = _build.WindowKernel
WordCache = _build.WordCache
Words = _build.Words
add_contexts = _build.add_contexts
add_gathered = _build.add_gathered
add_mean_of_others = _build.add_mean_of_others
add_scattered = _build.add_scattered
backprop_recurrence = _build.backprop_recurrence
backprop_standardise = _build.backprop_standardise
backprop_surround = _build.backprop_surround
best_indices = _build.best_indices
best_senses = _build.best_senses
carry_shifts = _build.carry_shifts
decode_entities = _build.decode_entities
decode_tags = _build.decode_tags
describe_pairs = _build.describe_pairs
drop_values = _build.drop_values
explore_moves = _build.explore_moves
find_span_heads = _build.find_span_heads
format_rows = _build.format_rows
join_contexts = _build.join_contexts
learn_classes = _build.learn_classes
learn_moves = _build.learn_moves
likely_spans = _build.likely_spans
open_sentence_starts = _build.open_sentence_starts
padded_table = _build.padded_table
pair_keys = _build.pair_keys
parse_rows = _build.parse_rows
run_recurrence = _build.run_recurrence
spell_pieces = _build.spell_pieces
standardise = _build.standardise
strongest_columns = _build.strongest_columns
surround = _build.surround
total_odds = _build.total_odds
train_paragraphs = _build.train_paragraphs
train_ranking = _build.train_ranking
train_word2vec = _build.train_word2vec
write_entities = _build.write_entities
write_tags = _build.write_tags
write_trees = _build.write_trees


def _rebuild(name: str, argument: Any) -> Any:
    """Pickles name no build, since another machine may not be able to run it."""
    return getattr(_build, name)(argument)


copyreg.pickle(KeyIndex, lambda index: (_rebuild, ("KeyIndex", index.keys)))
copyreg.pickle(Speller, lambda speller: (_rebuild, ("Speller", speller.columns)))
