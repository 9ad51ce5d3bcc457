"""The hidden layer of the window network (Collobert et al., 2011, §3.3.1)."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from thinc.api import Model, glorot_uniform_init, registry
from thinc.types import Ragged

from spacy_deepnl.kernels.cuda import layers as cuda
from spacy_deepnl.kernels.cuda.launch import integers, is_on_gpu
from spacy_deepnl.layers.blas import with_numpy_blas
from spacy_deepnl.layers.ragged import bounds_of

# Each activation clips its input to a range.
ACTIVATIONS = {"relu": (0.0, math.inf), "hard_tanh": (-1.0, 1.0)}


@registry.layers("spacy_deepnl.Window.v1")
def Window(
    nO: int | None = None,
    nI: int | None = None,
    *,
    window: int = 2,
    activation: str = "relu",
) -> Model[Ragged, Ragged]:
    """Y[t] = activation(W @ [X[t - window], ..., X[t + window]] + b)

    Rows beyond the ends of a sequence are zero. W is (nO, (2 * window + 1) * nI).
    """
    if activation not in ACTIVATIONS:
        raise ValueError(f"activation is {activation!r}; use one of {[*ACTIVATIONS]}")
    if window < 1:
        raise ValueError(f"window is {window}; use 1 or more words on each side")
    layer: Model[Ragged, Ragged] = Model(
        "window",
        forward,
        init=init,
        dims={"nO": nO, "nI": nI, "nW": window},
        params={"W": None, "b": None},
        attrs={"activation": activation},
    )
    return with_numpy_blas(layer)


def forward(
    model: Model[Ragged, Ragged], X: Ragged, is_train: bool
) -> tuple[Ragged, Callable[[Ragged], Ragged]]:
    ops: Any = model.ops
    window = model.get_dim("nW")
    low, high = ACTIVATIONS[model.attrs["activation"]]
    W = model.get_param("W")
    if is_on_gpu(X.data):
        bounds = integers(bounds_of(X))
        columns = cuda.gather_windows(X.dataXd, window, bounds)
        backprop_columns = partial(cuda.backprop_gather_windows, bounds=bounds)
    else:
        columns = ops.seq2col(X.dataXd, window, lengths=X.lengths)
        backprop_columns = partial(ops.backprop_seq2col, lengths=X.lengths)
    Y = ops.gemm(columns, W, trans2=True)
    Y += model.get_param("b")
    Y.clip(low, high, out=Y)

    def backprop(dY: Ragged) -> Ragged:
        dZ = dY.dataXd * ((low < Y) & (high > Y))
        model.inc_grad("b", dZ.sum(axis=0))
        model.inc_grad("W", ops.gemm(dZ, columns, trans1=True))
        return Ragged(backprop_columns(ops.gemm(dZ, W), window), X.lengths)

    return Ragged(Y, X.lengths), backprop


def init(
    model: Model[Ragged, Ragged], X: Ragged | None = None, Y: Ragged | None = None
) -> None:
    for name, sample in (("nI", X), ("nO", Y)):
        if sample is not None:
            model.set_dim(name, sample.dataXd.shape[-1])
    nO, nI, window = (model.get_dim(name) for name in ("nO", "nI", "nW"))
    model.set_param("W", glorot_uniform_init(model.ops, (nO, (2 * window + 1) * nI)))
    model.set_param("b", model.ops.alloc1f(nO))
