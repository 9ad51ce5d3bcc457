"""Finding and counting many sequences of words in one pass over a corpus."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_deepnl.corpus.encoder import Ids
from spacy_deepnl.idioms.text import Numbers, Text
from spacy_deepnl.kernels import KeyIndex

Indices = NDArray[Any]


def pad(sequences: Sequence[Sequence[int]]) -> Ids:
    """A row for each sequence, with zeros after it."""
    lengths = np.array(list(map(len, sequences)), "int64")
    rows = np.zeros((len(sequences), lengths.max(initial=2)), "int32")
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = list(chain(*sequences))
    return rows


class NgramIndex:
    """A trie, walked from every position of a block at once.

    Each prefix of two or more words is a node; node 0 stands for any other sequence.
    """

    def __init__(self) -> None:
        self._edges = KeyIndex()

    def __len__(self) -> int:
        return len(self._edges)

    def add(self, rows: Ids) -> Ids:
        """The node of each padded row, or 0 if it has under two words."""
        nodes = np.zeros(len(rows), "int32")
        for column in range(1, rows.shape[1]):
            (going,) = rows[:, column].nonzero()
            parents = ~rows[going, 0] if column == 1 else nodes[going]
            nodes[going] = self._edges.add(_keys(parents, rows[going, column]))
        return nodes

    def walk(self, ids: Ids) -> Iterator[tuple[int, Indices, Ids]]:
        """For each length from 2: that, where nodes start in `ids`, and the nodes."""
        nodes = self._edges.find(_keys(~ids[:-1], ids[1:]))
        (starts,) = nodes.nonzero()
        nodes, length = nodes[starts], 2
        while len(starts):
            yield length, starts, nodes
            starts = starts[: np.searchsorted(starts, len(ids) - length)]
            nodes = self._edges.find(_keys(nodes[: len(starts)], ids[starts + length]))
            starts, nodes, length = starts[nodes > 0], nodes[nodes > 0], length + 1

    def count(self, text: Text) -> Numbers:
        """By node."""
        counts = np.zeros(len(self))
        for block in text.blocks():
            for _, starts, nodes in self.walk(block.ids):
                np.add.at(counts, nodes, block.weights_at(starts))
        return counts


def _keys(parents: Ids, words: Ids) -> NDArray[np.uint64]:
    """A first word is negated, so that it is no node's number."""
    return np.stack([parents, words], axis=1).view("uint64").ravel()
