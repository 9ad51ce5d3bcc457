"""Sharing evidence between the places where a word occurs in one document.

"Mr Black said" settles what "Black" is further on (Ratinov and Roth, 2009, call this
context aggregation).
"""

from typing import Any

from spacy_deepnl.kernels.cuda import layers as cuda
from spacy_deepnl.kernels.cuda.launch import is_on_gpu


def mean_of_others(ops: Any, X: Any, groups: Any) -> Any:
    """For each row, the mean of the other rows of its group, or zeros if it is alone.

    `groups` holds numbers below len(X). The map is linear and symmetric, so it is
    also its own backward pass.
    """
    if is_on_gpu(X):
        return cuda.mean_of_others(X, groups)
    sums = ops.alloc2f(*X.shape)
    ops.scatter_add(sums, groups, ops.as_contig(X))
    others = ops.xp.bincount(groups)[groups, None] - 1
    Y = sums[groups]
    Y -= X
    Y /= ops.xp.maximum(others, 1).astype("float32")
    return Y
