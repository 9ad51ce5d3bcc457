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
Role = _build.Role
Sampler = _build.Sampler
SharedRows = _build.SharedRows
ShortRows = _build.ShortRows
SparseRows = _build.SparseRows
Speller = _build.Speller
Spelling = _build.Spelling
Symbol = _build.Symbol
WindowKernel = _build.WindowKernel
WordCache = _build.WordCache
Words = _build.Words
add_contexts = _build.add_contexts
add_mean_of_others = _build.add_mean_of_others
best_indices = _build.best_indices
best_senses = _build.best_senses
carry_shifts = _build.carry_shifts
class_probabilities = _build.class_probabilities
cut_blocks = _build.cut_blocks
decode_entities = _build.decode_entities
decode_tags = _build.decode_tags
format_rows = _build.format_rows
join_contexts = _build.join_contexts
pack_contexts = _build.pack_contexts
padded_table = _build.padded_table
pair_keys = _build.pair_keys
parse_rows = _build.parse_rows
spell_pieces = _build.spell_pieces
strongest_columns = _build.strongest_columns
text_scores = _build.text_scores
total_odds = _build.total_odds
train_paragraphs = _build.train_paragraphs
train_ranking = _build.train_ranking
train_word2vec = _build.train_word2vec
unpack_vectors = _build.unpack_vectors
write_cats = _build.write_cats
write_entities = _build.write_entities
write_tags = _build.write_tags


def _rebuild(name: str, argument: Any) -> Any:
    """Pickles name no build, since another machine may not be able to run it."""
    return getattr(_build, name)(argument)


copyreg.pickle(KeyIndex, lambda index: (_rebuild, ("KeyIndex", index.keys)))
copyreg.pickle(Speller, lambda speller: (_rebuild, ("Speller", speller.columns)))
