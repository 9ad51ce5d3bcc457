"""Dropout drawn from random bytes, several times cheaper than from doubles."""

from collections.abc import Callable
from typing import Any

from thinc.api import Model
from thinc.types import Floats2d


def ByteDropout() -> Model[Floats2d, Floats2d]:
    """Drops values at the rate that training sets, rounded to a 256th."""
    return Model("byte_dropout", forward, attrs={"dropout_rate": 0.0})


def forward(
    model: Model[Floats2d, Floats2d], X: Floats2d, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], Floats2d]]:
    cut = min(round(256 * model.attrs["dropout_rate"]), 255) if is_train else 0
    if cut == 0:
        return X, lambda dY: dY
    xp: Any = model.ops.xp
    words = xp.random.randint(0, 2**32, X.size // 4 + 1, "uint32")
    mask = (words.view("uint8")[: X.size] >= cut).astype("float32").reshape(X.shape)
    mask *= 256 / (256 - cut)
    return X * mask, lambda dY: dY * mask
