"""Keeping the sentiment model's prediction kernel current, bounded and safe."""

from threading import Lock
from typing import Any

from spacy_deepnl.kernels import SharedRows, Words
from spacy_deepnl.layers.negation import Floats
from spacy_deepnl.models.sentiment import SentimentModel, features_of, make_kernel
from spacy_deepnl.pipeline.polarity import TokenValues

# About 10 MB. Starting afresh costs little, since a word is quick to add.
CACHED_WORDS = 100_000


class EvidenceReader:
    """Holds only numbers, so memory zones do not affect it. Threads may share it."""

    def __init__(self, model: SentimentModel) -> None:
        self._model = model
        self._lock = Lock()
        self._version: int | None = None
        self._kernel: Any = None
        self._vectors: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return EvidenceReader, (self._model,)

    def read(
        self, words: Words, factor: float, longest: int, lean: float
    ) -> tuple[TokenValues, Floats]:
        """See `EvidenceKernel.read`."""
        with self._lock:
            version = features_of(self._model).version
            if version != self._version or len(self._kernel) > CACHED_WORDS:
                table = self._model.attrs["inputs"].vectors.view("uint8")
                self._vectors = SharedRows(table, table.shape[1])
                self._kernel, self._version = make_kernel(self._model), version
            found = self._kernel.read(words, factor, longest, lean)
            evidence, rows, known, scores = found
            vectors = self._vectors.take(rows)
        return TokenValues(evidence, vectors, known.tobytes()), scores
