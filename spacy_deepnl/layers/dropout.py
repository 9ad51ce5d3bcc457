"""Dropout drawn from random bytes, several times cheaper than from doubles."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
from numpy.typing import NDArray
from thinc.api import Model
from thinc.types import Floats2d

from spacy_deepnl.kernels import drop_values
from spacy_deepnl.kernels.cuda import layers as cuda
from spacy_deepnl.kernels.cuda.launch import is_on_gpu


def ByteDropout() -> Model[Floats2d, Floats2d]:
    """Drops values at the rate that training sets, rounded to a 256th."""
    return Model("byte_dropout", forward, attrs={"dropout_rate": 0.0})


def forward(
    model: Model[Floats2d, Floats2d], X: Floats2d, is_train: bool
) -> tuple[Floats2d, Callable[[Floats2d], Floats2d]]:
    cut = byte_cut(model, is_train)
    if cut == 0:
        return X, lambda dY: dY
    if is_on_gpu(X):
        seed = int(numpy.random.randint(2**63, dtype="int64"))
        drop = partial(cuda.drop, cut=cut, seed=seed)
        return drop(X), drop
    drop = partial(drop_values, noise=random_bytes(X.size), cut=cut)
    return drop(X), drop


def byte_cut(model: Model[Any, Any], is_train: bool) -> int:
    """A layer drops the values whose random byte is below this."""
    return min(round(256 * model.attrs["dropout_rate"]), 255) if is_train else 0


def random_bytes(count: int) -> NDArray[numpy.uint8]:
    return numpy.random.randint(0, 2**32, count // 4 + 1, "uint32").view("uint8")[
        :count
    ]
