"""A window encoder and the linear layer above it, fused and cached for prediction."""

from functools import partial
from threading import Lock
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.vocab import Vocab

from spacy_deepnl.kernels import WindowKernel, WordCache, Words, add_mean_of_others
from spacy_deepnl.layers import norm as layer_norm
from spacy_deepnl.layers.window import ACTIVATIONS
from spacy_deepnl.models.embedding import table_of
from spacy_deepnl.models.encoder import Tok2Vec, parts_of
from spacy_deepnl.models.extractor import Extractor
from spacy_deepnl.models.features import Keys

Scores = NDArray[numpy.float32]


class WindowScorer:
    """tok2vec(words) @ weights.T + bias, on the CPU, from a cache of the words met."""

    def __init__(
        self, tok2vec: Tok2Vec, weights: Scores, bias: Scores, cache_bytes: int
    ) -> None:
        embedding = parts_of(tok2vec).embedding
        self.table = table_of(embedding)
        self.extractor: Extractor = embedding.attrs["extractor"]
        self.document_context: bool = tok2vec.attrs["document_context"]
        projection = host_param(embedding, "V") if self.extractor.vectors else None
        self.describe = partial(_describe, self.extractor, projection)
        self.network = _network(tok2vec, weights, bias)
        self.lock = Lock()
        self._outputs = len(bias)
        self._version = self.table.version
        self._cache = WordCache(
            WindowKernel(**self.table.on_host(), **self.network),
            self.table.index,
            self.extractor.speller,
            None if self.extractor.is_only_spelling else self.describe,
            cache_bytes,
        )

    def is_current(self) -> bool:
        """Whether the model's weights are still the ones that this holds."""
        return self.table.version == self._version

    def __call__(self, words: Words, threads: int) -> Scores:
        """A row a word, which starts with the outputs and may be longer."""
        context = self.extractor.context_keys(words) if words else None
        with self.lock:
            scores = self._cache.score(words, context, threads)
        if self.document_context:
            add_mean_of_others(words, scores, self._outputs)
        return scores


def host_param(layer: Any, name: str) -> Scores:
    return layer.ops.to_numpy(layer.get_param(name))


def _network(tok2vec: Tok2Vec, weights: Scores, bias: Scores) -> dict[str, Any]:
    """A window kernel's arguments, but for the table."""
    _, norm, window, _ = parts_of(tok2vec)
    places, units = 2 * window.get_dim("nW") + 1, window.get_dim("nO")
    low, high = ACTIVATIONS[window.attrs["activation"]]
    if tok2vec.attrs["document_context"]:
        # The mean commutes with the output layer, so average scores, not units.
        weights = numpy.vstack(numpy.hsplit(weights, 2))
        bias = numpy.pad(bias, (0, len(bias)))
    return {
        "gain": host_param(norm, "G"),
        "shift": host_param(norm, "b"),
        "epsilon": layer_norm.EPSILON,
        "hidden": host_param(window, "W").T.reshape(places, -1, units),
        "hidden_bias": host_param(window, "b"),
        "low": low,
        "high": high,
        "output": weights.T,
        "output_bias": bias,
    }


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
