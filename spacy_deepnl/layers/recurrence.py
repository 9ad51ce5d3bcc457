"""A light recurrent layer, which carries context both ways along a sequence."""

from collections.abc import Callable
from typing import Any

from thinc.api import Linear, Model, Ragged
from thinc.types import Floats2d

from spacy_deepnl import kernels
from spacy_deepnl.layers.blas import on_cpu
from spacy_deepnl.layers.dropout import ByteDropout
from spacy_deepnl.layers.ragged import bounds_of


def Recurrence(width: int) -> Model[Ragged, Ragged]:
    """A quasi-recurrent layer (Bradbury et al., 2017) on a residual path, on the CPU.

        f, c, o = W @ standardise(X[t]) + b
        h[t] = sigmoid(f) * h[t - 1] + (1 - sigmoid(f)) * c
        Y[t] = X[t] + sigmoid(o) * h[t]

    The second half of the columns runs backwards. `width` is a multiple of 32.
    """
    layers: list[Model[Any, Any]] = [Standardise(), Linear(3 * width, width)]
    return on_cpu(Model("recurrence", forward, init=init, layers=layers))


def forward(
    model: Model[Ragged, Ragged], X: Ragged, is_train: bool
) -> tuple[Ragged, Callable[[Ragged], Ragged]]:
    standardise, linear = model.layers
    bounds = bounds_of(X)
    standardised, backprop_standardise = standardise(X.data, is_train)
    gates, backprop_linear = linear(standardised, is_train)
    Y = X.data.copy()
    states = kernels.run_recurrence(gates, Y, bounds)

    def backprop(dY: Ragged) -> Ragged:
        d_gates = kernels.backprop_recurrence(dY.data, gates, states, bounds)
        dX = backprop_standardise(backprop_linear(d_gates))
        dX += dY.data
        return Ragged(dX, X.lengths)

    return Ragged(Y, X.lengths), backprop


def init(model: Model[Ragged, Ragged], X: Any = None, Y: Any = None) -> None:
    linear = model.layers[1].initialize()
    # From short memories to long ones, as training is slow to find the long ones.
    forget = linear.get_param("b").reshape(2, 3, -1)[:, 0]
    forget[:] = model.ops.xp.linspace(-1, 3, forget.shape[1])


def Standardise() -> Model[Floats2d, Floats2d]:
    """Layer norm and then dropout. The next layer stands in for a gain and a shift."""
    return on_cpu(Model("standardise", _standardise, layers=[ByteDropout()]))


def _standardise(
    model: Model[Floats2d, Floats2d], X: Floats2d, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], Floats2d]]:
    rows, factors = kernels.standardise(X)
    Y, backprop = model.layers[0](rows, is_train)
    return Y, lambda dY: kernels.backprop_standardise(backprop(dY), rows, factors)
