"""Muon (Jordan et al., 2024): momentum, made orthogonal, for a network's matrices."""

from typing import Any

from thinc.api import Optimizer, get_array_module, registry
from thinc.optimizers import FloatOrSeq

from spacy_deepnl.layers.optimizers import _AveragedAdam

# Of a quintic that, applied a few times, takes any singular value to about 1.
_COEFFICIENTS = 3.4445, -4.7750, 2.0315
_ITERATIONS = 4


@registry.optimizers("spacy_deepnl.AveragedMuon.v1")
def AveragedMuon(
    learn_rate: FloatOrSeq = 0.004,
    *,
    matrix_rate: float = 0.2,
    matrix_decay: float = 0.05,
    recency: float = 3.0,
    grad_clip: float = 1.0,
) -> Optimizer:
    """`AveragedAdam`, except for the matrices that are named W.

    Their steps are equally long in every direction, so rare directions are learned as
    fast as common ones. A step's root mean square is learn_rate * `matrix_rate`, and
    it shrinks the matrix by learn_rate * `matrix_decay`.
    """
    if recency <= 0:
        raise ValueError(f"recency is {recency}; use a positive number")
    optimizer = _AveragedMuon(learn_rate, grad_clip=grad_clip)
    optimizer.recency = recency
    optimizer.matrix_rate, optimizer.matrix_decay = matrix_rate, matrix_decay
    return optimizer


def orthogonalise(matrix: Any) -> Any:
    """About U @ V.T, where U, S and V are the matrix's singular value decomposition."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    X = matrix.T if is_tall else matrix
    X = X / (get_array_module(X).linalg.norm(X) + 1e-20)
    a, b, c = _COEFFICIENTS
    for _ in range(_ITERATIONS):
        gram = X @ X.T
        X = a * X + (b * gram + c * (gram @ gram)) @ X
    return X.T if is_tall else X


class _AveragedMuon(_AveragedAdam):
    matrix_rate: float
    matrix_decay: float

    def _adam(
        self,
        ops: Any,
        weights: Any,
        gradient: Any,
        lr_scale: float,
        key: Any,
        step: int,
    ) -> tuple[Any, Any]:
        if key[1] != "W" or weights.ndim != 2:
            return super()._adam(ops, weights, gradient, lr_scale, key, step)
        if key not in self.mom1:
            self.mom1[key] = ops.alloc1f(weights.size)
        momentum = self.mom1[key].reshape(weights.shape)
        momentum *= self.b1
        momentum += gradient
        direction = orthogonalise(gradient + self.b1 * momentum)
        rate = lr_scale * self.learn_rate
        weights *= 1 - rate * self.matrix_decay
        weights -= rate * self.matrix_rate * max(weights.shape) ** 0.5 * direction
        return weights, gradient
