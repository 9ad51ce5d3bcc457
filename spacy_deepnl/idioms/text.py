"""A corpus as the idiom finder reads it: in lower case, a block at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.encoder import Ids
lazy from spacy_deepnl.corpus.arrays import DiskArray
lazy from spacy_deepnl.corpus.tokens import TokenCorpus

Numbers = NDArray[np.float64]

BLOCK_TOKENS = 1 << 19


class Block(NamedTuple):
    """Whole records, unless one is longer than a block."""

    ids: Ids
    weights: Numbers | None  # of each token's record; None if all are 1

    def weights_at(self, positions: NDArray[np.intp]) -> Numbers | float:
        return 1.0 if self.weights is None else self.weights[positions]


class Text:
    """words, numbers: Each lower-case word by its number, and the reverse.
    fold: By the corpus's token id, its word's number. 0 ends a record.
    is_word: False for punctuation and numbers, which are part of no collocation.
    counts: By word, with each record counted as often as its weight says.
    """

    def __init__(self, corpus: TokenCorpus) -> None:
        self.corpus = corpus
        self.numbers: dict[str, int] = {}
        self.fold = np.array(
            [self.numbers.setdefault(fold(w), len(self.numbers)) for w in corpus.words],
            "int32",
        )
        self.words = list(self.numbers)
        self.is_word = np.array([any(map(str.isalpha, word)) for word in self.words])
        self.is_weighted = any((block != 1).any() for block in corpus.weights.blocks())
        self.counts = np.bincount(self.fold, corpus.counts)
        if self.is_weighted:
            self.counts[:] = 0
            for block in self.blocks():
                self.counts += np.bincount(block.ids, block.weights, len(self.words))
            self.counts[0] = 0
        self.total = float(self.counts.sum())

    def blocks(self) -> Iterator[Block]:
        """Of words' numbers."""
        for ids, weights in self.blocks_of(self.corpus.ids):
            yield Block(self.fold.take(ids), weights)

    def blocks_of(self, array: DiskArray) -> Iterator[Block]:
        """Of any ids that have the corpus's records."""
        start = record = 0
        while start < len(array):
            ids = array.read(start, start + BLOCK_TOKENS)
            ends = np.flatnonzero(ids == 0)
            ids, weights = ids[: ends[-1] + 1] if len(ends) else ids, None
            if self.is_weighted:
                lengths = np.diff(ends, prepend=-1) if len(ends) else [len(ids)]
                by_record = self.corpus.weights.read(record, record + len(lengths))
                weights = by_record.repeat(lengths)
            yield Block(ids, weights)
            start, record = start + len(ids), record + len(ends)


def fold(word: str) -> str:
    return word.lower().replace("\u2019", "'")
