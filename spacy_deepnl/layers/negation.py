"""A layer in which words strengthen, weaken or reverse the words around them."""

import math
from collections.abc import Callable

import numpy
from numpy.typing import NDArray

from spacy_deepnl.kernels import carry_shifts

Floats = NDArray[numpy.float32]

GATES = 4  # a shift and a keep, for what goes rightwards and for what goes leftwards
MOST_KEPT = 0.9  # so that shifts cannot pile up, however long the text
KEEP_BIAS = 1.5  # so that a shift first reaches about four words
FIRST_KEEP = MOST_KEPT / (1 + math.exp(-KEEP_BIAS))


def apply_shifts(
    X: Floats, bounds: NDArray[numpy.int32]
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """(words, classes + GATES) -> (words, classes), and the backward pass.

    A word's evidence is multiplied by 1 + left + right, where
    left[i + 1] = 0.9 * sigmoid(keep[i]) * left[i] + shift[i], and `right` mirrors that.
    A negator learns a shift below -1, and a comma that ends its scope a low keep.
    """
    evidence = X[:, :-GATES]
    keeps = MOST_KEPT / 2 * (1 + numpy.tanh((X[:, -2:] + KEEP_BIAS) / 2))
    states = carry_shifts(numpy.ascontiguousarray(X[:, -GATES:-2]), keeps, bounds)
    factors = 1 + states[:, :1] + states[:, 1:]

    def backprop(dY: Floats) -> Floats:
        d_states = (dY * evidence).sum(axis=1, keepdims=True).repeat(2, axis=1)
        # The gradient obeys the same recurrence, run in the other direction.
        swapped = numpy.ascontiguousarray(keeps[:, ::-1])
        d_shifts = carry_shifts(d_states, swapped, bounds)[:, ::-1]
        d_keeps = d_shifts * states * keeps * (1 - keeps / MOST_KEPT)
        return numpy.hstack([dY * factors, d_shifts, d_keeps])

    return evidence * factors, backprop
