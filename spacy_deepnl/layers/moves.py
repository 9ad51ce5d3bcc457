"""The layer that chooses a parser's moves, from rows that stand for its state."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from thinc.api import Model

from spacy_deepnl.kernels import (
    Move,
    MoveScorer,
    StateFeatures,
    explore_moves,
    learn_moves,
)
from spacy_deepnl.layers.blas import on_cpu
from spacy_deepnl.layers.dropout import byte_cut, random_bytes

Floats = NDArray[numpy.float32]

# A new label starts this far below the mean score, so it wins nowhere until trained.
NEW_LABEL_HANDICAP = 5.0
INITIAL_SPREAD = 0.1

_PARAMS = ("table", "output", "bias")


class Lesson(NamedTuple):
    """The arguments of `explore_moves`."""

    products: Floats
    bounds: NDArray[numpy.int32]
    trees: NDArray[numpy.int32]


MoveModel = Model[Lesson, float]


def Moves(places: dict[str, list[Any]], units: int) -> MoveModel:
    """Parses some sequences on the CPU, and gives the loss of its choices.

    A state's scores are W @ relu(the sum of its rows) + b. The rows are the words'
    products and those of `table`, at the `places` that `StateFeatures` takes.
    """
    return on_cpu(
        Model(
            "moves",
            forward,
            dims={"nH": units, "nO": None},
            params=dict.fromkeys(_PARAMS),
            attrs={"places": places, "dropout_rate": 0.0},
        )
    )


def forward(
    model: MoveModel, lesson: Lesson, is_train: bool
) -> tuple[float, Callable[[float], Floats]]:
    scorer = make_scorer(model)
    rows, verdicts = explore_moves(scorer, *lesson)
    shape = len(rows), model.get_dim("nH")
    noise = random_bytes(math.prod(shape)).reshape(shape)
    loss, (d_products, *d_params) = learn_moves(
        scorer, lesson.products, rows, verdicts, noise, byte_cut(model, is_train)
    )

    def backprop(d_loss: float) -> Floats:
        for name, gradient in zip(_PARAMS, d_params, strict=True):
            model.inc_grad(name, d_loss * gradient)
        return d_products if d_loss == 1 else d_loss * d_products

    return loss, backprop


def with_labels(model: MoveModel, count: int) -> MoveModel:
    """A layer for so many labels, with all that `model` has learned. It is a new one,
    so an optimiser starts its moments afresh."""
    units, outputs = model.get_dim("nH"), Move.LEFT_ARC + 2 * count
    size = _features(model).table_size(count)
    table = numpy.random.normal(0, INITIAL_SPREAD, (size, units)).astype("float32")
    W, b = numpy.zeros((outputs, units), "float32"), numpy.zeros(outputs, "float32")
    if model.has_dim("nO"):
        old_table, old_W, old_b = _params(model)
        W[:], b[:] = old_W.mean(axis=0), old_b.mean() - NEW_LABEL_HANDICAP
        table[: len(old_table)], W[: len(old_W)], b[: len(old_b)] = _params(model)
    grown: Any = Moves(model.attrs["places"], units)
    grown.set_dim("nO", outputs)
    for name, values in zip(_PARAMS, (table, W, b), strict=True):
        grown.set_param(name, values)
    return grown


def count_labels(model: MoveModel) -> int:
    return (model.get_dim("nO") - Move.LEFT_ARC) // 2


def make_scorer(model: MoveModel) -> MoveScorer:
    """The kernel for the layer's present weights."""
    return MoveScorer(_features(model), *_params(model))


def _features(model: MoveModel) -> StateFeatures:
    return StateFeatures(**model.attrs["places"])


def _params(model: MoveModel) -> list[Any]:
    return [model.get_param(name) for name in _PARAMS]
