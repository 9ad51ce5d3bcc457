"""A small copy of a vector table, which a model keeps so that it needs no Vocab."""

from itertools import islice
from typing import Any

import numpy
import srsly
from numpy.typing import NDArray
from spacy.vectors import Vectors
from thinc.api import Model, deserialize_attr, serialize_attr, to_numpy

from spacy_deepnl.kernels import KeyIndex

Floats = NDArray[numpy.float32]

HALF_WEIGHT_RANK = 150  # a word of this rank in frequency counts half


class CompactVectors:
    """The first `rows` lower-case words of a table, which are its most frequent, as
    unit vectors along its `width` main axes, at a byte a number."""

    def __init__(self, rows: int, width: int) -> None:
        self.rows, self.width = rows, width
        self.index, self.data = KeyIndex(), numpy.zeros((1, width), "int8")

    def fill(self, vectors: Vectors) -> None:
        strings = vectors.strings
        plain = (
            (key, row)
            for key, row in vectors.key2row.items()
            if key in strings and _is_plain(strings[key])
        )
        chosen = dict(islice(plain, self.rows))
        self.index = KeyIndex([0, *chosen])
        self.data = numpy.zeros((len(self.index), self.width), "int8")
        if chosen:
            table = to_numpy(vectors.data[list(chosen.values())]).astype("float64")
            table -= table.mean(axis=0)
            table = (
                table @ numpy.linalg.eigh(table.T @ table)[1][:, : -self.width - 1 : -1]
            )
            table /= numpy.linalg.norm(table, axis=1, keepdims=True) + 1e-12
            self.data[1:, : table.shape[1]] = numpy.rint(127 * table)

    def lookup(self, keys: NDArray[numpy.uint64]) -> tuple[Floats, Floats]:
        """Each word's vector, and a weight that is low for common words; or zeros."""
        rows = self.index.find(keys.ravel()).reshape(keys.shape)
        weights = (rows / (rows + HALF_WEIGHT_RANK)).astype("float32")
        return self.data[rows] * numpy.float32(1 / 127), weights


def _is_plain(word: str) -> bool:
    return word == word.lower() and word.split() == [word]


@serialize_attr.register(CompactVectors)
def _save(_: Any, vectors: CompactVectors, name: str, model: Model[Any, Any]) -> Any:
    return srsly.msgpack_dumps([vectors.index.keys, vectors.data])


@deserialize_attr.register(CompactVectors)
def _load(
    vectors: CompactVectors, data: bytes, name: str, model: Model[Any, Any]
) -> Any:
    keys, table = srsly.msgpack_loads(data)
    index = KeyIndex(keys)
    if table.shape != (expected := (len(index), vectors.width)):
        raise ValueError(f"the vector table is {table.shape}, not {expected}")
    vectors.index, vectors.data = index, table
    return vectors
