"""Choosing the library for a layer's matrix products."""

from functools import cache
from typing import Any

from thinc.api import Model, NumpyOps
lazy from threadpoolctl import ThreadpoolController


def with_numpy_blas[Layer: Model[Any, Any]](layer: Layer) -> Layer:
    """On a CPU, use NumPy's BLAS: at our sizes Thinc's BLIS is up to 3 times slower."""
    if layer.ops.name == "numpy":
        layer.ops = NumpyOps(use_blis=False)
    return layer


def on_cpu[Layer: Model[Any, Any]](layer: Layer) -> Layer:
    """Keep a layer that has no weights yet on the CPU, even when a GPU is in use."""
    for node in layer.walk():
        node.ops = NumpyOps(use_blis=False)
    return layer


def one_blas_thread() -> Any:
    """A context for small products, between which BLAS's own threads would only spin,
    on the cores that other threads and processes need."""
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
