"""spaCy's rule-based tokenizer, applied to chunks: runs of text between white space."""

import math
import string
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

from spacy_deepnl.corpus.reach import Reach

MARKS = string.punctuation + "«»„“”\u201a\u2018\u2019…\u2013—¿¡"
# Few enough that what one batch teaches soon helps the next.
BATCH_CHUNKS = 1024
MAX_SHAPES = 100_000

Tokens = tuple[str, ...]  # which, unlike lists, the garbage collector soon ignores
# The marks before a word, the letters that rules can see at each end, the marks after.
_Shape = tuple[str, str, str, str]


class Shapes:
    """Most chunks are a word and perhaps some marks around it. Rules see only a letter
    or two of the word, so the marks split off as they did from an earlier one like it.
    """

    def __init__(self, tokenizer: Any) -> None:
        *affixes, self._token_match, _ = _patterns(tokenizer)
        self._find_infix = tokenizer.find_infix
        self._special_words = {
            "".join(run)
            for case in tokenizer.rules or ()
            for _, run in groupby(case, str.isalpha)
        }
        self._reach = cache(Reach(affixes).letters)
        self._sight = lru_cache(MAX_SHAPES)(self._find_sight)
        self._splits: dict[_Shape, tuple[Tokens, Tokens]] = {}

    def guess(self, chunk: str) -> Tokens | None:
        """The tokens, if a chunk of the same shape has been learned."""
        word, shape = self._shape(chunk)
        known = shape and self._splits.get(shape)
        return known[0] + (word,) + known[1] if known else None

    def learn(self, chunk: str, tokens: Tokens) -> None:
        word, shape = self._shape(chunk)
        # Where there is an infix, the rule for URLs has a say, and it sees all.
        if shape and word in tokens and not self._find_infix(chunk):
            if len(self._splits) >= MAX_SHAPES:
                self._splits.clear()
            at = tokens.index(word)
            self._splits[shape] = tokens[:at], tokens[at + 1 :]

    def _shape(self, chunk: str) -> tuple[str, _Shape | None]:
        word = chunk.strip(MARKS)
        if word.isalpha() and word not in self._special_words:
            before, _, after = chunk.partition(word)
            longest, start, end = self._sight(before, after)
            if (size := len(word)) > longest:
                return word, (before, word[:start], word[size - end :], after)
        return word, None

    def _find_sight(self, before: str, after: str) -> tuple[float, int, int]:
        """The most letters that rules see of a word: in all, and from each end."""
        longest = self._reach(frozenset(before + after))
        if longest == math.inf or ((before or after) and self._token_match):
            return math.inf, 0, 0
        start, end = (int(self._reach(frozenset(marks))) for marks in (before, after))
        return longest, start, end


class ChunkSplitter:
    """Gives the tokens that `tokenizer` would, without adding to its vocabulary."""

    def __init__(self, tokenizer: Any) -> None:
        # A bare Vocab computes no lexical attributes, which are most of the cost.
        self._tokenizer: Any = Tokenizer(
            Vocab(),
            tokenizer.rules or {},
            *_patterns(tokenizer),
            faster_heuristics=tokenizer.faster_heuristics,
        )
        self._shapes = Shapes(tokenizer)

    def split(self, chunks: list[str]) -> list[Tokens]:
        """The tokens of each chunk, without white space. No chunk has a line feed."""
        return [
            tokens
            for start in range(0, len(chunks), BATCH_CHUNKS)
            for tokens in self._split_batch(chunks[start : start + BATCH_CHUNKS])
        ]

    def _split_batch(self, chunks: list[str]) -> list[Tokens]:
        results: list[Any] = list(map(self._shapes.guess, chunks))
        unknown = [i for i, tokens in enumerate(results) if tokens is None]
        found = _tokenize(self._tokenizer, [chunks[i] for i in unknown])
        for i, tokens in zip(unknown, found, strict=True):
            results[i] = tokens
            self._shapes.learn(chunks[i], tokens)
        return results


def find_joints(tokenizer: Any) -> set[tuple[str, str]]:
    """The pairs of characters at which two chunks depend on each other.

    Special cases are also matched against tokens, whatever space lies between. So
    chunks are not independent if they meet as two tokens of a case do.
    """
    bare: Any = Tokenizer(Vocab(), {}, *_patterns(tokenizer))
    return {
        (left[-1], right[0])
        for tokens in _tokenize(bare, list(tokenizer.rules or ()))
        for left, right in pairwise(tokens)
    }


def _patterns(tokenizer: Any) -> tuple[Any, Any, Any, Any, Any]:
    return (
        tokenizer.prefix_search,
        tokenizer.suffix_search,
        tokenizer.infix_finditer,
        tokenizer.token_match,
        tokenizer.url_match,
    )


def _tokenize(tokenizer: Any, texts: list[str]) -> list[Tokens]:
    """Each text's tokens, from one call of the tokenizer."""
    text = "\n".join(texts)
    with tokenizer.vocab.memory_zone():
        starts, lengths = tokenizer(text).to_array(["IDX", "LENGTH"]).T.astype("int64")
    spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    tokens = [text[start:stop] for start, stop in spans]
    bounds = np.searchsorted(starts, np.cumsum([0, *(len(t) + 1 for t in texts)]))
    return [
        tuple(filter(str.strip, tokens[start:stop]))
        for start, stop in pairwise(bounds.tolist())
    ]
