"""Lining a batch's words up with its gold tokens."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.tokens import Doc
from spacy.training import Example

from spacy_deepnl.kernels import Words

Indices = NDArray[numpy.integer[Any]]

# spaCy copies each Example at each step, which loses its alignment. The reference
# stays the same object.
_alignments: WeakKeyDictionary[Doc, tuple[bytes, Indices]] = WeakKeyDictionary()


class Gold(NamedTuple):
    """The references' tokens end to end, and the first and last that each word
    overlaps. Words that overlap none point at a final row of zeros."""

    tokens: NDArray[numpy.uint64]
    first: Indices
    last: Indices

    def column(self, index: int) -> NDArray[numpy.uint64]:
        """One of the `columns` that `align_gold` was asked for."""
        return self.tokens[:, 2 + index]

    def sentence_starts(self) -> NDArray[numpy.bool_]:
        starts: NDArray[numpy.bool_] = self.tokens[self.first, 1] == 1
        starts[1:] &= self.first[1:] != self.last[:-1]
        return starts


def align_gold(examples: Sequence[Example], words: Words, columns: list[Any]) -> Gold:
    columns = [IDS["ORTH"], IDS["SENT_START"], *columns]
    tables = [example.reference.to_array(columns) for example in examples]
    tokens = numpy.concatenate([*tables, numpy.zeros((1, len(columns)), "uint64")])
    ranges = numpy.empty((2, len(words.tokens)), "int64")
    start = gold_start = 0
    for example, table in zip(examples, tables, strict=True):
        stop = start + len(example.predicted)
        ours, theirs = words.tokens[start:stop, 0].tobytes(), table[:, 0].tobytes()
        if ours == theirs:
            ranges[:, start:stop] = numpy.arange(gold_start, gold_start + len(table))
        else:
            aligned = _align(example, ours + bytes(8) + theirs)
            ranges[:, start:stop] = numpy.where(aligned < 0, -1, aligned + gold_start)
        start, gold_start = stop, gold_start + len(table)
    return Gold(tokens, *ranges[:, words.positions])


def _align(example: Example, signature: bytes) -> Indices:
    """(2, predicted tokens): the first and last gold token of each, or -1."""
    known = _alignments.get(example.reference)
    if known is None or known[0] != signature:
        x2y = example.alignment.x2y
        indices = numpy.append(x2y.data, numpy.int64(-1))
        ends = x2y.lengths.cumsum()
        places = numpy.where(x2y.lengths > 0, [ends - x2y.lengths, ends - 1], -1)
        known = _alignments[example.reference] = signature, indices[places].astype("q")
    return known[1]
