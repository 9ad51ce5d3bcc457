"""The lookup layer: a word is the sum of its features' embeddings."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy
from numpy.typing import NDArray
from thinc.api import Model, glorot_uniform_init
from thinc.types import Floats2d

from spacy_deepnl.layers.blas import with_numpy_blas
from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.table import EmbeddingTable, Rows
from spacy_deepnl.models.extractor import Extractor
from spacy_deepnl.models.words import Words

EmbeddingModel = Model[Words, Floats2d]


def FeatureEmbedding(
    extractor: Extractor, width: int, *, rare_count: float
) -> EmbeddingModel:
    """Static vectors are added through a learned projection, V.

    Training hides a feature seen n times with probability r / (n + r), where r is
    `rare_count`, so the model learns what to do when it meets a new word.
    """
    layer: EmbeddingModel = Model(
        "feature_embedding",
        forward,
        init=init,
        dims={"nO": width},
        params={"V": None},
        attrs={
            "extractor": extractor,
            "rare_count": rare_count,
            "dropout_rate": 0.0,
            "counted": _CountedDocs(),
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
        rows = _hide_features(model, rows)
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
    model.attrs["counted"] = _CountedDocs()
    if extractor.vectors:
        shape = sum(feature.width for feature in extractor.vectors), model.get_dim("nO")
        model.set_param("V", glorot_uniform_init(model.ops, shape))


def _hide_features(model: EmbeddingModel, rows: Rows) -> Rows:
    if not model.attrs["dropout_rate"]:
        return rows
    counts = table_of(model).counts[rows]
    chance = counts / (counts + model.attrs["rare_count"] + 1e-9)
    chance *= 1 - X.get("fd", 0)
    return rows * (numpy.random.random(rows.shape) < chance)


class _CountedDocs:
    """Lets features be counted while training runs, once each however many epochs
    there are. A pass beforehand would miss streamed corpora and resumed training."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def first_visits(self, words: Words) -> NDArray[numpy.bool_]:
        first = numpy.zeros(len(words), bool)
        for start, stop in pairwise(words.doc_bounds.tolist()):
            fingerprint = hash(words.orths[start:stop].tobytes())
            if fingerprint not in self._seen:
                self._seen.add(fingerprint)
                first[start:stop] = True
        return first


X: dict = {}
