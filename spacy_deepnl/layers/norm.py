"""Thinc's layer norm, in one launch each way on a GPU instead of some thirty."""

from collections.abc import Callable

from thinc.api import Model
from thinc.layers import layernorm
from thinc.types import Floats2d

from spacy_deepnl.kernels.cuda import layers as cuda
from spacy_deepnl.kernels.cuda.launch import is_on_gpu

EPSILON = 1e-8  # Thinc's


def LayerNorm(width: int) -> Model[Floats2d, Floats2d]:
    """It is saved exactly as Thinc's is."""
    return Model(
        "layernorm",
        forward,
        init=layernorm.init,
        dims={"nI": width, "nO": width},
        params={"G": None, "b": None},
    )


def forward(
    model: Model[Floats2d, Floats2d], X: Floats2d, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], Floats2d]]:
    if not is_on_gpu(X):
        return layernorm.forward(model, X, is_train)
    gain = model.get_param("G")

    def backprop(dY: Floats2d) -> Floats2d:
        dX, d_gain, d_shift = cuda.backprop_normalise(dY, X, gain, EPSILON)
        model.inc_grad("G", d_gain)
        model.inc_grad("b", d_shift)
        return dX

    return cuda.normalise(X, gain, model.get_param("b"), EPSILON), backprop
