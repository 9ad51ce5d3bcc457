"""The sentiment model's forward pass for prediction, with a cache of words."""

from threading import Lock
from typing import Any

import numpy
from numpy.typing import NDArray

from spacy_deepnl.kernels import KeyIndex, Words
from spacy_deepnl.layers.negation import Floats
from spacy_deepnl.layers.table import Rows
from spacy_deepnl.models.sentiment import (
    SentimentModel,
    describe,
    features_of,
    first_places,
    weigh,
)

# About 8 MB. Starting afresh costs little, since a word takes 1 microsecond to add.
CACHED_WORDS = 100_000


class EvidenceReader:
    """Holds only numbers, so memory zones do not affect it. Threads may share it."""

    def __init__(self, model: SentimentModel) -> None:
        self._model = model
        self._lock = Lock()
        self._version: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return EvidenceReader, (self._model,)

    def read(self, words: Words) -> tuple[Floats, Rows]:
        """Each word's evidence, and the row of its vector. The evidence is zero
        throughout a Doc that has no word that the model knows."""
        with self._lock:
            rows = self._rows(words)
            keys, outputs, vector_rows, is_known = (
                a.take(rows, 0) for a in self._arrays
            )
        evidence, _ = weigh(self._model, keys, outputs, words.bounds, False)
        bounds = words.doc_bounds
        known = numpy.concatenate([[0], is_known.cumsum()])[bounds]
        if not (has_known := known[1:] > known[:-1]).all():
            evidence *= has_known.repeat(numpy.diff(bounds))[:, None]
        return evidence, vector_rows

    def _rows(self, words: Words) -> Rows:
        table = features_of(self._model)
        if self._version != table.version or len(self._index) > CACHED_WORDS:
            self._index = KeyIndex()
            self._arrays: list[NDArray[Any]] = [
                numpy.zeros(1, "uint64"),
                numpy.zeros((1, table.width), "float32"),
                numpy.zeros(1, "int32"),
                numpy.zeros(1, bool),
            ]
        self._version = None  # so that an interrupted call leaves no empty rows behind
        known = len(self._index)
        rows: Rows = self._index.add(words.orths)
        if (size := len(self._index)) > known:
            texts = words.texts(first_places(rows, known))
            keys, outputs, _ = describe(self._model, texts, False)
            inputs = self._model.attrs["inputs"]
            vector_rows = inputs.find(keys)
            is_known = (table.index.find(keys) > 0) | inputs.knows(keys)
            if size > len(self._arrays[0]):
                self._arrays = [_lengthened(a, 2 * size) for a in self._arrays]
            new = keys, outputs, vector_rows, is_known
            for array, values in zip(self._arrays, new, strict=True):
                array[known:size] = values
        self._version = table.version
        return rows


def _lengthened(array: NDArray[Any], size: int) -> NDArray[Any]:
    longer = numpy.zeros((size, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
