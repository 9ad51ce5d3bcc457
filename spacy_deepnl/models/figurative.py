"""The classifier that tells a figurative use of an idiom from a literal one.

It must judge idioms that it has never seen. So besides the words next to the match, it
reads the vectors of the idiom's words and of its context, and how alike those are: a
literal use is among words of its own topic (Sporleder and Li, 2009).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from spacy.util import registry
from thinc.api import Dropout, Linear, Model, Relu, chain, zero_init
from thinc.types import Floats2d

from spacy_deepnl.layers.table import EmbeddingTable
from spacy_deepnl.models.compact_vectors import CompactVectors

Floats = NDArray[numpy.float32]
Keys = NDArray[numpy.uint64]

REACH = 20  # words on each side
OWN_WORDS, GAP_WORDS = 6, 4
MEASURES = 6
# In training, an idiom is passed off as new so often.
UNSEEN_SHARE = 0.5


class Use(NamedTuple):
    """Words are their LOWER hashes. `before` and `after` start at the match."""

    own: Sequence[int]
    gap: Sequence[int]
    before: Sequence[int]
    after: Sequence[int]
    idiom: int
    form: Sequence[int]  # three small numbers: how it is changed, inflected and cased


FigurativeModel = Model[list[Use], Floats2d]


@registry.architectures("spacy_deepnl.FigurativeClassifier.v1")
def build_figurative_classifier(
    width: int = 64,
    embedding_width: int = 16,
    vector_width: int = 64,
    vector_rows: int = 20_000,
) -> FigurativeModel:
    """Gives each use the log odds that it is figurative."""
    if min(width, embedding_width, vector_width, vector_rows) < 1:
        raise ValueError("The figurative classifier's sizes must be 1 or more")
    inputs = embedding_width + 5 * vector_width + MEASURES
    network: Any = chain(
        Dropout(), Relu(width, inputs), Dropout(), Linear(1, width, init_W=zero_init)
    )
    return Model(
        "deepnl_figurative_classifier",
        forward,
        init=init,
        attrs={
            "vectors": CompactVectors(vector_rows, vector_width),
            "dropout_rate": 0.0,
        },
        layers=[network],
        shims=[EmbeddingTable(embedding_width)],
    )


def embeddings_of(model: FigurativeModel) -> EmbeddingTable:
    (table,) = model.shims
    assert isinstance(table, EmbeddingTable)
    return table


def is_initialized(model: FigurativeModel) -> bool:
    return bool(model.layers[0].layers[-1].has_param("W"))


def init(model: FigurativeModel, X: Any = None, Y: Any = None) -> None:
    embeddings_of(model).clear()
    for layer in model.layers[0].layers:
        layer.initialize()


def forward(
    model: FigurativeModel, uses: list[Use], is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], list[Use]]]:
    table = embeddings_of(model)
    ops: Any = model.ops
    own, gap, before, after = (
        _padded([use[field] for use in uses], size)
        for field, size in enumerate((OWN_WORDS, GAP_WORDS, REACH, REACH))
    )
    keys = _keys(uses, own, gap, before, after)
    if is_train:
        rows = table.add(keys, numpy.ones(len(uses), bool))
        if dropout := model.attrs["dropout_rate"]:
            rows = rows * (numpy.random.random(rows.shape) >= dropout)
            rows[numpy.random.random(len(uses)) < UNSEEN_SHARE, :_OF_IDIOM] = 0
    else:
        rows = table.find(keys)
    dense = ops.asarray2f(_dense(model.attrs["vectors"], own, gap, before, after))
    X = ops.xp.hstack([table.sum_rows(rows), dense])
    Y, backprop_network = model.layers[0](X, is_train)

    def backprop(dY: Floats2d) -> list[Use]:
        table.backprop(rows, ops.as_contig(backprop_network(dY)[:, : table.width]))
        return []

    return Y, backprop


def _padded(rows: list[Any], size: int) -> Keys:
    return numpy.array([[*row, *[0] * size][:size] for row in rows], "uint64")


_OF_IDIOM = 4  # so many of the first keys tell which idiom it is
_SALT = numpy.uint64(0x9E3779B97F4A7C15)


def _keys(uses: list[Use], own: Keys, gap: Keys, before: Keys, after: Keys) -> Keys:
    idiom, *form = numpy.array([[use.idiom, *use.form] for use in uses], "uint64").T
    first, left, right = own[:, 0], before[:, 0], after[:, 0]
    pairs = [(idiom, other) for other in (0, left, right, form[0])]
    pairs += [(first, left), (first, right)]
    columns = [a * _SALT + b for a, b in pairs]
    columns += [first, gap[:, 0], left, right, before[:, 1], after[:, 1], *form]
    return numpy.stack(columns, axis=1) + _SALT * numpy.arange(
        1, len(columns) + 1, dtype="uint64"
    )


def _dense(
    vectors: CompactVectors, own: Keys, gap: Keys, before: Keys, after: Keys
) -> Floats:
    context = numpy.hstack([before, after, gap])
    # A second use of the idiom says nothing of this one's topic.
    is_repeat = (context[:, :, None] == own[:, None]).any(axis=2) & (context > 0)
    own_rows, own_weights = vectors.lookup(own)
    rows, weights = vectors.lookup(context)
    repeated = (weights * is_repeat).max(axis=1)
    weights *= ~is_repeat
    own_rows *= own_weights[..., None]
    weighted = rows * weights[..., None]
    near = [0, 1, 2, REACH, REACH + 1, REACH + 2, *range(-GAP_WORDS, 0)]
    idiom, topic, close = (
        _unit(x.sum(axis=1)) for x in (own_rows, weighted, weighted[:, near])
    )
    likeness = numpy.sort((weighted @ idiom[..., None])[..., 0], axis=1)
    measures = [
        (idiom * topic).sum(axis=1),
        likeness[:, -1],
        likeness[:, -3:].mean(axis=1),
        (weighted @ own_rows.transpose(0, 2, 1)).max(axis=(1, 2)),
        own_weights.max(axis=1),
        repeated / 3,
    ]
    parts = [idiom, topic, close, rows[:, 0], rows[:, REACH]]
    return numpy.hstack([*parts, 3 * numpy.stack(measures, axis=1)], dtype="float32")


def _unit(rows: Floats) -> Floats:
    return rows / (numpy.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
