"""spaCy's rule-based tokenizer, applied to chunks: runs of text between white space."""

import string
from functools import cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

from spacy_deepnl.corpus.reach import Reach

MARKS = string.punctuation + "«»„“”\u201a\u2018\u2019…\u2013—¿¡"
# Few enough that what one batch teaches soon helps the next.
BATCH_CHUNKS = 1024

# The marks before a word, the letters that rules can see at each end, the marks after.
_Shape = tuple[str, str, str, str]


class ChunkSplitter:
    """Gives the tokens that `tokenizer` would, without adding to its vocabulary.

    Most chunks are a word and perhaps some marks around it. Rules see only a letter or
    two of such a word, so the marks split off as they did from an earlier one like it.
    """

    def __init__(self, tokenizer: Any) -> None:
        affixes = (
            tokenizer.prefix_search,
            tokenizer.suffix_search,
            tokenizer.infix_finditer,
        )
        rules = *affixes, tokenizer.token_match, tokenizer.url_match
        cases = tokenizer.rules or {}
        # A bare Vocab computes no lexical attributes, which are most of the cost.
        self._tokenizer: Any = Tokenizer(
            Vocab(), cases, *rules, faster_heuristics=tokenizer.faster_heuristics
        )
        self._special_words = {
            "".join(run) for case in cases for _, run in groupby(case, str.isalpha)
        }
        reach = cache(Reach(affixes).letters)
        self._reach = cache(lambda marks: reach(frozenset(marks)))
        self._shapes: dict[_Shape, tuple[list[str], list[str]]] = {}

        # Special cases are also matched against tokens, whatever space lies between.
        # So two chunks depend on each other if they meet as two tokens of a case do.
        self.joints = {
            (left[-1], right[0])
            for tokens in _tokenize(Tokenizer(Vocab(), {}, *rules), list(cases))
            for left, right in pairwise(tokens)
        }

    def split(self, chunks: list[str]) -> list[list[str]]:
        """The tokens of each chunk, without white space. No chunk has a line feed."""
        return [
            tokens
            for start in range(0, len(chunks), BATCH_CHUNKS)
            for tokens in self._split_batch(chunks[start : start + BATCH_CHUNKS])
        ]

    def _split_batch(self, chunks: list[str]) -> list[list[str]]:
        results: list[list[str]] = []
        unknown: list[tuple[int, str, _Shape | None]] = []
        for chunk in chunks:
            word = chunk.strip(MARKS)
            shape = self._shape(chunk, word)
            if shape and (known := self._shapes.get(shape)):
                results.append([*known[0], word, *known[1]])
            else:
                unknown.append((len(results), word, shape))
                results.append([])
        found = _tokenize(self._tokenizer, [chunks[i] for i, _, _ in unknown])
        for (i, word, shape), tokens in zip(unknown, found, strict=True):
            results[i] = tokens
            # Where there is an infix, the rule for URLs has a say, and it sees all.
            if shape and word in tokens and not self._tokenizer.find_infix(chunks[i]):
                at = tokens.index(word)
                self._shapes[shape] = tokens[:at], tokens[at + 1 :]
        return results

    def _shape(self, chunk: str, word: str) -> _Shape | None:
        if not word.isalpha() or word in self._special_words:
            return None
        before, _, after = chunk.partition(word)
        marks = before + after
        if len(word) <= self._reach(marks) or (marks and self._tokenizer.token_match):
            return None
        start, end = self._reach(before), len(word) - self._reach(after)
        return before, word[: int(start)], word[int(end) :], after


def _tokenize(tokenizer: Any, texts: list[str]) -> list[list[str]]:
    """Each text's tokens, from one call of the tokenizer."""
    text = "\n".join(texts)
    with tokenizer.vocab.memory_zone():
        starts, lengths = tokenizer(text).to_array(["IDX", "LENGTH"]).T.astype("int64")
    spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    tokens = [text[start:stop] for start, stop in spans]
    bounds = np.searchsorted(starts, np.cumsum([0, *(len(t) + 1 for t in texts)]))
    return [
        list(filter(str.strip, tokens[start:stop]))
        for start, stop in pairwise(bounds.tolist())
    ]
