"""Thinc's ragged arrays as the kernels take them."""

import numpy
from numpy.typing import NDArray
from thinc.api import Ragged, to_numpy


def bounds_of(X: Ragged) -> NDArray[numpy.int32]:
    """On the host: sequence s is the rows from bounds[s] to bounds[s + 1]."""
    bounds = numpy.zeros(len(X.lengths) + 1, "int32")
    to_numpy(X.lengths).cumsum(out=bounds[1:])
    if bounds[-1] != len(X.data):
        raise ValueError(f"The lengths sum to {bounds[-1]}, not to {len(X.data)} rows")
    return bounds
