"""A labeller's weights in the form that predicts fastest."""

from functools import partial
from threading import Lock
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.vocab import Vocab

from spacy_deepnl.kernels import (
    WindowKernel,
    WordCache,
    Words,
    add_mean_of_others,
    decode_entities,
    decode_tags,
)
from spacy_deepnl.layers import norm as layer_norm
from spacy_deepnl.layers.crf import make_chain
from spacy_deepnl.layers.window import ACTIVATIONS
from spacy_deepnl.models.embedding import table_of
from spacy_deepnl.models.encoder import parts_of
from spacy_deepnl.models.extractor import Extractor
from spacy_deepnl.models.features import Keys
from spacy_deepnl.models.tagger import TaggerModel

Scores = NDArray[numpy.float32]
Ids = NDArray[numpy.uint64]

# Each token's ENT_IOB and ENT_TYPE, for some Docs end to end; and each new entity's
# Doc, start and end characters, label and confidence.
Entities = tuple[Ids, list[tuple[int, int, int, int, float]]]


class Decoder:
    """Scores words through the Thinc layers, whatever the encoder.

    All scores are divided by `temperature`, which changes no best path.
    """

    def __init__(self, model: TaggerModel, temperature: float) -> None:
        self.model = model
        self.temperature = temperature
        self.chain = make_chain(model.layers[-1], temperature)
        self.classes: int = model.layers[-1].get_dim("nO")

    def is_current(self) -> bool:
        """Whether the model's weights are known to be the ones that this holds."""
        return False

    def score(self, words: Words, threads: int) -> Scores:
        """A row a word, which starts with the score of each class."""
        if not words:
            return numpy.empty((0, self.classes), "float32")
        scores = self.model.ops.to_numpy(self.model.predict(words))
        return numpy.ascontiguousarray(scores / self.temperature)

    def tags(self, words: Words, labels: Ids, space: int, threads: int) -> Ids:
        scores = self.score(words, threads)
        return decode_tags(self.chain, words, scores, labels, space, threads)

    def entities(self, words: Words, labels: Ids, threads: int) -> Entities:
        scores = self.score(words, threads)
        return decode_entities(self.chain, words, scores, labels, threads)


class WindowDecoder(Decoder):
    """Scores words in the fused kernel, from a cache of the words it has met."""

    def __init__(
        self, model: TaggerModel, temperature: float, cache_bytes: int
    ) -> None:
        super().__init__(model, temperature)
        embedding = parts_of(model.layers[0]).embedding
        self._table = table_of(embedding)
        self._version = self._table.version
        self._extractor: Extractor = embedding.attrs["extractor"]
        self._document_context: bool = model.layers[0].attrs["document_context"]
        projection = _param(embedding, "V") if self._extractor.vectors else None
        self._describe = partial(_describe, self._extractor, projection)
        table = model.ops.to_numpy(self._table.weights)
        self._lock = Lock()
        self._cache = WordCache(
            WindowKernel(table=table, **self._network()),
            self._table.index,
            self._extractor.speller,
            None if self._extractor.is_only_spelling else self._describe,
            cache_bytes,
        )

    def is_current(self) -> bool:
        return self._table.version == self._version

    def score(self, words: Words, threads: int) -> Scores:
        context = self._extractor.context_keys(words) if words else None
        with self._lock:
            scores = self._cache.score(words, context, threads)
        if self._document_context:
            add_mean_of_others(words, scores, self.classes)
        return scores

    def _network(self) -> dict[str, Any]:
        """A window kernel's arguments, but for the table."""
        tok2vec, output, _ = self.model.layers
        _, norm, window, _ = parts_of(tok2vec)
        places, units = 2 * window.get_dim("nW") + 1, window.get_dim("nO")
        low, high = ACTIVATIONS[window.attrs["activation"]]
        weights, bias = _param(output, "W"), _param(output, "b")
        if self._document_context:
            # The mean commutes with the output layer, so average scores, not units.
            weights = numpy.vstack(numpy.hsplit(weights, 2))
            bias = numpy.pad(bias, (0, self.classes))
        return {
            "gain": _param(norm, "G"),
            "shift": _param(norm, "b"),
            "epsilon": layer_norm.EPSILON,
            "hidden": _param(window, "W").T.reshape(places, -1, units),
            "hidden_bias": _param(window, "b"),
            "low": low,
            "high": high,
            "output": weights.T / self.temperature,
            "output_bias": bias / self.temperature,
        }


def _param(layer: Any, name: str) -> Scores:
    return layer.ops.to_numpy(layer.get_param(name))


def _describe(
    extractor: Extractor,
    projection: Scores | None,
    vocab: Vocab,
    texts: list[str],
    context: Keys | None,
) -> tuple[Keys, Scores | None]:
    keys = extractor.keys(texts, context)
    if projection is None:
        return keys, None
    return keys, extractor.lookup_vectors(vocab, texts) @ projection
