"""The static vector feature."""

from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.util import registry
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import to_numpy

from spacy_deepnl.models.features import Feature

Floats = NDArray[numpy.float32]

SPREAD = 0.3  # the standard deviation that every table is scaled to
LONGEST_ACRONYM = 4  # a longer word in capitals is more likely in a headline


@registry.misc("spacy_deepnl.VectorFeature.v1")
def vectors() -> Feature:
    return VectorFeature()


class VectorFeature(Feature):
    """The static vectors of a word as it is written, and in lower case.

    Each stands in for the other if that is missing, and zeros if both are.

    A table given as data is kept in the component. Otherwise the Vocab's is used.
    """

    def __init__(self) -> None:
        self._own: Vectors | None = None
        self._scale = 1.0
        # The table's first rows, which tell it from other tables.
        self._sample: Floats = numpy.zeros((0, 0), "float32")

    @property
    def width(self) -> int:
        return 2 * int(self._sample.shape[1])

    def initialize(self, vocab: Vocab, data: Vectors | None) -> None:
        self._own = data
        table = self._table(vocab)
        values = to_numpy(table.data[:10_000])
        if not values.any():
            raise ValueError(
                "there are no vectors; set [initialize] vectors, or give a table with "
                "the reader spacy_deepnl.Vectors.v1"
            )
        self._sample = _first_rows(table)
        self._scale = SPREAD / float(values[values.any(axis=1)].std())

    def lookup(self, vocab: Vocab, texts: list[str]) -> Floats:
        """(texts, width), scaled so that every table suits the same settings."""
        table: Any = self._table(vocab)
        if self._own is None and not numpy.array_equal(
            _first_rows(table), self._sample
        ):
            raise ValueError(
                "This component was trained on its pipeline's vectors, and this "
                "pipeline has others or none. Use the same vectors, or train it with "
                "`deepnl train --vectors`, which keeps them in the component."
            )
        forms = [form for text in texts for form in _forms(text)]
        found: Any
        if table.mode == "floret":
            found = to_numpy(table.get_batch(forms))
        else:
            rows = _rows(table, forms, texts)
            found = to_numpy(table.data[rows])
            found[rows < 0] = 0
        found = numpy.multiply(found, self._scale, dtype="float32")
        return found.reshape(len(texts), self.width)

    def to_dict(self) -> dict[str, Any]:
        own = None if self._own is None else self._own.to_bytes(exclude=["strings"])
        return {"sample": self._sample, "scale": self._scale, "table": own}

    def from_dict(self, saved: dict[str, Any]) -> None:
        self._sample, self._scale = saved["sample"], saved["scale"]
        self._own = None
        if saved["table"] is not None:
            self._own = Vectors().from_bytes(saved["table"], exclude=["strings"])

    def _table(self, vocab: Vocab) -> Vectors:
        return vocab.vectors if self._own is None else self._own


def _forms(text: str) -> tuple[str, str]:
    is_shouted = len(text) > LONGEST_ACRONYM and text.isupper()
    return text.title() if is_shouted else text, text.lower()


def _rows(table: Any, forms: list[str], texts: list[str]) -> Any:
    """Each form's row; or else its text's, the other form's, or -1."""
    rows: Any = to_numpy(table.find(keys=forms))
    missing = (rows < 0).nonzero()[0]
    rows[missing] = to_numpy(table.find(keys=[texts[i // 2] for i in missing.tolist()]))
    return numpy.where(rows < 0, rows.reshape(-1, 2)[:, ::-1].ravel(), rows)


def _first_rows(table: Any) -> Floats:
    return numpy.array(to_numpy(table.data[:64]), "float32")
