"""The frequent n-grams of a corpus, and a view of it in which they are tokens."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.arrays import DiskArray
from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.kernels import KeyIndex

BLOCK = 1 << 20
JOINED_SHARE = 0.25  # of the places at which a known n-gram starts


class NGrams:
    """Terms are numbered from 0: the words, then the bigrams, then the trigrams...

    words: For each token id, the number of its word; negative if it has none.
    most: How many of each length to keep, the most frequent first.
    parts: For each n-gram, the term that is all but its last word, and that word.
    counts: For each n-gram.
    """

    def __init__(
        self, ids: DiskArray, words: Ids, longest: int, min_count: int, most: int
    ) -> None:
        self.words = words
        self.word_count = int(words.max()) + 1
        self.parts = np.zeros((0, 2), "int64")
        self.counts = np.zeros(0, "int64")
        self._indices: list[tuple[KeyIndex, int]] = []
        for length in range(2, longest + 1):
            keys, counts = self._count(ids, length)
            order = np.argsort(-counts, kind="stable")[:most]
            order = order[counts[order] >= min_count]
            first = self.word_count + len(self.counts)
            self._indices.append((KeyIndex(keys[order]), first))
            parts = np.stack(divmod(keys[order].astype("int64"), 1 << 32), axis=1) - 1
            self.parts = np.concatenate([self.parts, parts])
            self.counts = np.concatenate([self.counts, counts[order]])

    def names(self, words: list[str]) -> list[str]:
        """Each n-gram's words, with spaces between them."""
        names = list(words)
        for start, last in self.parts.tolist():
            names.append(f"{names[start]} {names[last]}")
        return names[len(words) :]

    def terms(self, ids: Ids) -> Iterator[Ids]:
        """For each length from 1, the term that starts at each place, or a negative."""
        terms = words = self.words[ids]
        yield terms
        for index, first in self._indices:
            rows = index.find(_keys(terms, words))
            terms = np.where(rows > 0, rows + (first - 1), -1)
            yield terms

    def _count(
        self, ids: DiskArray, length: int
    ) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        index, counts = KeyIndex(), np.zeros(1, "int64")
        for start in range(0, len(ids), BLOCK):
            found = list(self.terms(ids.read(start, start + BLOCK + length - 1)))
            rows = index.add(_keys(found[-1], found[0]))
            known, counts = counts, np.bincount(rows, minlength=len(index))
            counts[: len(known)] += known
        return index.keys[1:], counts[1:]


def _keys(terms: Ids, words: Ids) -> NDArray[np.uint64]:
    """Of each term with the word after it; 0 where either is missing."""
    starts, lasts = terms[:-1].astype("int64"), words[len(words) - len(terms) + 1 :]
    keys = ((starts + 1) << 32) + lasts + 1
    return np.where((starts >= 0) & (lasts >= 0), keys, 0).astype("uint64")


class JoinedIds(DiskArray):
    """A corpus's ids, in which each reading joins other n-grams into single tokens.

    N-gram number n has the id `len(ngrams.words) + n`. Records keep their places, since
    one that gets shorter is filled up with ends of records.
    """

    def __init__(self, ids: DiskArray, ngrams: NGrams, seed: int) -> None:
        self.dtype, self._size = ids.dtype, len(ids)
        self._ids, self._ngrams = ids, ngrams
        self._rng = np.random.default_rng([seed, 3])

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        ids = np.array(self._ids.read(start, stop))
        _, *longer = self._ngrams.terms(ids)
        offset = len(self._ngrams.words) - self._ngrams.word_count
        is_free, is_kept = np.ones((2, len(ids)), bool)
        for length, terms in reversed(list(enumerate(longer, 2))):
            is_drawn = self._rng.random(len(terms), "float32") < JOINED_SHARE
            starts = np.flatnonzero(is_drawn & (terms >= 0))
            starts = starts[np.diff(starts, prepend=-length) >= length]
            places = starts[:, None] + np.arange(length)
            places = places[is_free[places].all(axis=1)]
            is_free[places] = is_kept[places[:, 1:]] = False
            ids[places[:, 0]] = terms[places[:, 0]] + offset
        # Each token moves back by the number that its record has lost so far.
        lost = np.cumsum(~is_kept)
        moves = lost - np.maximum.accumulate(np.where(ids == 0, lost, 0))
        joined = np.zeros_like(ids)
        joined[(np.arange(len(ids)) - moves)[is_kept]] = ids[is_kept]
        return joined
