"""A batch of Docs as the models read it: flat arrays, without the white space."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDS
from spacy.tokens import Doc

from spacy_deepnl.kernels.tokens import find_words, group_repeats

_COLUMNS = [IDS["ORTH"], IDS["IS_SPACE"], IDS["SENT_START"], IDS["LOWER"]]


class Words:
    """The tokens of some Docs that are not white space, cut into sequences.

    Line breaks and double spaces say nothing about tags, so no model sees them. A
    sequence is a sentence where sentence starts are set, and otherwise a Doc.

    tokens: a row for every token: ORTH, IS_SPACE, SENT_START, LOWER, then `columns`.
    orths: each word's ORTH.
    positions: each word's row in `tokens`.
    bounds: sequence s is the words from bounds[s] to bounds[s + 1].
    doc_bounds: likewise for the Docs.
    """

    __slots__ = ("bounds", "doc_bounds", "docs", "orths", "positions", "tokens")

    def __init__(self, docs: Sequence[Doc], columns: Sequence[int] = ()) -> None:
        self.docs = docs
        columns = [*_COLUMNS, *columns]
        tables = [doc.to_array(columns) for doc in docs]
        tables = tables or [numpy.zeros((0, len(columns)), "uint64")]
        self.tokens = tables[0] if len(tables) == 1 else numpy.concatenate(tables)
        self.orths, self.positions, self.bounds, self.doc_bounds = find_words(
            self.tokens, [len(doc) for doc in docs]
        )

    def __len__(self) -> int:
        return len(self.orths)

    def groups(self, bounds: NDArray[numpy.int32]) -> NDArray[numpy.int32]:
        """For each word, its first occurrence between the same bounds, in any case."""
        return group_repeats(self.tokens, self.positions, bounds)

    def texts(self, which: list[int] | None = None) -> list[str]:
        strings = self.docs[0].vocab.strings
        return [
            strings[orth]
            for orth in (
                self.orths if which is None else self.orths.take(which)
            ).tolist()
        ]


def split_by_doc(rows: Any, docs: Iterable[Doc]) -> list[Any]:
    """Views of an array that has one row a token."""
    parts, start = [], 0
    for doc in docs:
        parts.append(rows[start : start + len(doc)])
        start += len(doc)
    return parts
