"""The lookup layer: a word is the sum of its features' embeddings."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy
from numpy.typing import NDArray
from thinc.api import Model, glorot_uniform_init
from thinc.types import Floats2d

from spacy_deepnl.kernels import Words
from spacy_deepnl.layers.blas import with_numpy_blas
from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.table import EmbeddingTable
from spacy_deepnl.models.extractor import Extractor

EmbeddingModel = Model[Words, Floats2d]


def FeatureEmbedding(
    extractor: Extractor,
    width: int,
    *,
    rare_count: float,
    feature_dropout: float,
    word_dropout: float,
) -> EmbeddingModel:
    """Static vectors are added through a learned projection, V.

    Training with dropout also hides features, so that the model learns what to do
    with a new word: one seen n times with probability r / (n + r), where r is
    `rare_count`; any with `feature_dropout`; and all of a word's with `word_dropout`.
    """
    if rare_count < 0 or not (0 <= feature_dropout < 1 and 0 <= word_dropout < 1):
        raise ValueError("rare_count must be 0 or more, and each dropout from 0 to 1")
    layer: EmbeddingModel = Model(
        "feature_embedding",
        forward,
        init=init,
        dims={"nO": width},
        params={"V": None},
        attrs={
            "extractor": extractor,
            "hiding": Hiding(rare_count, feature_dropout, word_dropout),
            "dropout_rate": 0.0,
            "counted": CountedDocs(),
        },
        layers=[ByteDropout()],
        shims=[EmbeddingTable(width)],
    )
    return with_numpy_blas(layer)


def table_of(model: EmbeddingModel) -> EmbeddingTable:
    (table,) = model.shims
    assert isinstance(table, EmbeddingTable)
    return table


def forward(
    model: EmbeddingModel, words: Words, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], None]]:
    extractor: Extractor = model.attrs["extractor"]
    table, ops = table_of(model), model.ops
    texts = words.texts()
    keys = extractor.keys(texts, extractor.context_keys(words))
    if is_train:
        rows = table.add(keys, model.attrs["counted"].first_visits(words))
        if model.attrs["dropout_rate"]:
            rows = rows * model.attrs["hiding"].draw_shown(table.counts[rows])
    else:
        rows = table.find(keys)
    Y = table.sum_rows(rows)
    if extractor.vectors:
        vectors: Any = extractor.lookup_vectors(words.docs[0].vocab, texts)
        vectors, _ = model.layers[0](ops.asarray2f(vectors), is_train)
        Y += ops.gemm(vectors, model.get_param("V"))  # type: ignore[arg-type]

    def backprop(dY: Floats2d) -> None:
        table.backprop(rows, dY)
        if extractor.vectors:
            model.inc_grad("V", ops.gemm(vectors, dY, trans1=True))

    return Y, backprop


def init(model: EmbeddingModel, X: Words, Y: Any = None) -> None:
    extractor: Extractor = model.attrs["extractor"]
    extractor.initialize(X.docs[0].vocab)
    table_of(model).clear()
    model.attrs["counted"] = CountedDocs()
    if extractor.vectors:
        shape = sum(feature.width for feature in extractor.vectors), model.get_dim("nO")
        model.set_param("V", glorot_uniform_init(model.ops, shape))


@dataclass
class Hiding:
    rare_count: float
    feature_dropout: float
    word_dropout: float

    def draw_shown(self, counts: NDArray[numpy.int64]) -> NDArray[numpy.bool_]:
        """For (words, columns) of features' counts, whether each is shown."""
        counts = numpy.maximum(counts, 1)
        chance = counts / (counts + self.rare_count) * (1 - self.feature_dropout)
        shown = numpy.random.random(counts.shape) < chance
        return shown & (numpy.random.random((len(counts), 1)) >= self.word_dropout)


class CountedDocs:
    """Lets features be counted while training runs, once each however many epochs
    there are. A pass beforehand would miss streamed corpora and resumed training."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def first_visits(self, words: Words) -> NDArray[numpy.bool_]:
        first = numpy.zeros(len(words), bool)
        orths = words.orths
        for start, stop in pairwise(words.doc_bounds.tolist()):
            fingerprint = hash(orths[start:stop].tobytes())
            if fingerprint not in self._seen:
                self._seen.add(fingerprint)
                first[start:stop] = True
        return first
