"""The layers' arithmetic on a GPU. Rows, bounds and groups may be host arrays."""

from typing import Any

import numpy

from spacy_deepnl.kernels.cuda.launch import Program, cupy, floats, integers

_PROGRAM = Program("layers")


def sum_rows(table: Any, rows: Any) -> Any:
    """(tokens, columns) of the table's rows -> (tokens, width)"""
    width = table.shape[1]
    sums = cupy.empty((len(rows), width), "float32")
    _PROGRAM.each(
        "sum_rows", sums.size, table, width, integers(rows), *rows.shape, sums
    )
    return sums


def backprop_sum_rows(d_table: Any, rows: Any, d_sums: Any) -> None:
    """Adds to `d_table`."""
    _PROGRAM.each(
        "backprop_sum_rows",
        d_sums.size,
        *(d_table, d_table.shape[1], integers(rows), *rows.shape, floats(d_sums)),
    )


def normalise(X: Any, gain: Any, shift: Any, epsilon: float) -> Any:
    Y = cupy.empty(X.shape, "float32")
    _PROGRAM.warps("normalise", len(X), floats(X), *X.shape, epsilon, gain, shift, Y)
    return Y


def backprop_normalise(
    dY: Any, X: Any, gain: Any, epsilon: float
) -> tuple[Any, Any, Any]:
    """The gradients of X, the gain and the shift."""
    dX = cupy.empty(X.shape, "float32")
    d_gain, d_shift = cupy.zeros((2, X.shape[1]), "float32")
    _PROGRAM.warps(
        "backprop_normalise",
        len(X),
        *(floats(X), *X.shape, epsilon, gain, floats(dY), dX, d_gain, d_shift),
    )
    return dX, d_gain, d_shift


def drop(X: Any, cut: int, seed: int) -> Any:
    """Zero `cut` values in 256, and scale the rest to keep the mean."""
    Y = cupy.empty(X.shape, "float32")
    size = numpy.int64(X.size)
    _PROGRAM.each("drop", X.size, floats(X), size, numpy.uint64(seed), cut, Y)
    return Y


def gather_windows(X: Any, reach: int, bounds: Any) -> Any:
    """As Thinc's `seq2col`."""
    windows = cupy.empty((len(X), (2 * reach + 1) * X.shape[1]), "float32")
    layout = *X.shape, reach, integers(bounds), len(bounds) - 1
    _PROGRAM.warps("gather_windows", len(X), floats(X), *layout, windows)
    return windows


def backprop_gather_windows(d_windows: Any, reach: int, bounds: Any) -> Any:
    dX = cupy.empty((len(d_windows), d_windows.shape[1] // (2 * reach + 1)), "float32")
    layout = *dX.shape, reach, integers(bounds), len(bounds) - 1
    _PROGRAM.warps("backprop_gather_windows", len(dX), dX, *layout, floats(d_windows))
    return dX


def mean_of_others(X: Any, groups: Any) -> Any:
    count, width = X.shape
    sums, Y = cupy.zeros((count, width + 1), "float32"), cupy.empty(X.shape, "float32")
    arguments = floats(X), count, width, integers(groups), sums
    _PROGRAM.warps("sum_groups", count, *arguments)
    _PROGRAM.warps("mean_of_others", count, *arguments, Y)
    return Y


def adam(
    weights: Any,
    gradient: Any,
    state: tuple[Any, Any, Any],
    *,
    clip: float,
    rate: float,
    betas: tuple[float, float],
    epsilon: float,
    share: float,
) -> None:
    """One step in place. `state` is the two moments and the running average."""
    size, squares = numpy.int64(weights.size), cupy.zeros(1, "float32")
    _PROGRAM.each("sum_squares", weights.size, gradient, size, squares)
    settings = map(float, (clip, rate, 1 - betas[0], 1 - betas[1], epsilon, share))
    _PROGRAM.each(
        "adam", weights.size, weights, gradient, *state, size, squares, *settings
    )
