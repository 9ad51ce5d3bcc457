"""The sentence approach: a network over a sequence that has a predicate."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from thinc.api import Model, Ragged

from spacy_deepnl.kernels import add_gathered
from spacy_deepnl.layers.blas import on_cpu
from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.pooling import PooledConvolution, Sequences
from spacy_deepnl.layers.recurrence import Recurrence
from spacy_deepnl.layers.table import EmbeddingTable
from spacy_deepnl.models.embedding import Hiding, table_of
from spacy_deepnl.models.features import Keys

Floats = NDArray[numpy.float32]

_SPREAD = 0.02
_HIDING = Hiding(rare_count=3.0, feature_dropout=0.1, word_dropout=0.0)


class Described(NamedTuple):
    rows: Floats  # which the network overwrites
    keys: Keys  # (rows, features), such as the distance to the predicate
    sequences: Sequences
    is_new: NDArray[numpy.bool_] | None  # in training: not met in an earlier epoch


SentenceModel = Model[Described, Floats]


def SentenceNetwork(
    width: int, *, recurrences: int, convolutions: int
) -> SentenceModel:
    """relu(rows + their keys' embeddings), then recurrent layers, then convolutions."""
    table = EmbeddingTable(width, _SPREAD)
    table.to_device("cpu", 0)
    layers: list[Model[Any, Any]] = [
        *(_with_sequences(Recurrence(width)) for _ in range(recurrences)),
        *(PooledConvolution(width) for _ in range(convolutions)),
    ]
    model: SentenceModel = Model(
        "sentence_network",
        forward,
        init=init,
        dims={"nO": width},
        attrs={"dropout_rate": 0.0},
        layers=[ByteDropout(), *layers],
        shims=[table],
    )
    return on_cpu(model)


def forward(
    model: SentenceModel, described: Described, is_train: bool
) -> tuple[Floats, Callable[[Floats], Floats]]:
    X, keys, sequences, is_new = described
    table = table_of(model)
    dropout, *layers = model.layers
    if is_train and is_new is not None:
        rows = table.add(keys, is_new)
        if model.attrs["dropout_rate"]:
            rows *= _HIDING.draw_shown(table.counts[rows])
    else:
        rows = table.find(keys)
    add_gathered(X, table.weights, rows)
    numpy.maximum(X, 0, out=X)
    Y, backprop_dropout = dropout(X, is_train)
    callbacks = []
    for layer in layers:
        Y, callback = layer((Y, sequences), is_train)
        callbacks.append(callback)

    def backprop(dY: Floats) -> Floats:
        for callback in reversed(callbacks):
            dY = callback(dY)
        dX = backprop_dropout(dY) * (X > 0)
        table.backprop(rows, dX)
        return dX

    return Y, backprop


def _with_sequences(layer: Model[Ragged, Ragged]) -> Model[Any, Any]:
    return Model("with_sequences", _run_ragged, init=_init_layers, layers=[layer])


def _run_ragged(
    model: Model[Any, Any], inputs: tuple[Floats, Sequences], is_train: bool
) -> tuple[Floats, Callable[[Floats], Floats]]:
    X, sequences = inputs
    lengths: Any = numpy.diff(sequences.bounds)
    Y, backprop = model.layers[0](Ragged(X, lengths), is_train)
    return Y.data, lambda dY: backprop(Ragged(dY, lengths)).data


def init(model: SentenceModel, X: Any = None, Y: Any = None) -> None:
    table_of(model).clear()
    _init_layers(model)


def _init_layers(model: Model[Any, Any], X: Any = None, Y: Any = None) -> None:
    for layer in model.layers:
        layer.initialize()
