"""The sentence approach's convolution and max pooling (Collobert et al., 2011, §3.3.2).

The paper convolves and pools the whole sentence again for each word that it tags. Here
each word pools the stretches on its two sides, as running maxima, in linear time.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from thinc.api import Model, NumpyOps, glorot_uniform_init
from thinc.types import Floats2d

from spacy_deepnl.kernels import backprop_surround, surround
from spacy_deepnl.layers.dropout import ByteDropout

SURROUNDINGS = 5


class Sequences(NamedTuple):
    """Sequence s is the rows from bounds[s] to bounds[s + 1], and has its predicate at
    the row anchors[s]."""

    bounds: NDArray[numpy.int32]
    anchors: NDArray[numpy.int32]


ConvolutionModel = Model[tuple[Floats2d, Sequences], Floats2d]


def PooledConvolution(width: int) -> ConvolutionModel:
    """Y[t] = X[t] + relu(W @ [X[t-1], X[t], X[t+1], near[t], far[t]] + b)

    `near` is the maximum of the rows from t to the anchor, and `far` of those from t
    to the sequence's edge. It runs on the CPU.
    """
    return Model(
        "pooled_convolution",
        forward,
        init=init,
        dims={"nO": width},
        params={"W": None, "b": None},
        layers=[ByteDropout()],
        ops=NumpyOps(),
    )


def forward(
    model: ConvolutionModel, inputs: tuple[Floats2d, Sequences], is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], Floats2d]]:
    X, sequences = inputs
    W: Any = model.get_param("W")
    columns = surround(X, *sequences)
    Z = columns @ W
    Z += model.get_param("b")
    numpy.maximum(Z, 0, out=Z)
    dropped, backprop_dropout = model.layers[0](Z, is_train)

    def backprop(dY: Floats2d) -> Floats2d:
        dZ = backprop_dropout(dY) * (Z > 0)
        model.inc_grad("b", dZ.sum(axis=0))
        model.inc_grad("W", columns.T @ dZ)
        dX = backprop_surround(dZ @ W.T, columns, *sequences)
        dX += dY
        return dX

    return X + dropped, backprop


def init(model: ConvolutionModel, X: Any = None, Y: Any = None) -> None:
    width = model.get_dim("nO")
    shape = SURROUNDINGS * width, width
    model.set_param("W", glorot_uniform_init(model.ops, shape))
    model.set_param("b", model.ops.alloc1f(width))
