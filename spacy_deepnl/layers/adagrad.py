"""AdaGrad (Duchi et al., 2011), the optimiser of the DeepNL paper."""

from collections.abc import Generator
from typing import Any

from thinc.api import Optimizer, get_array_module, registry


@registry.optimizers("spacy_deepnl.AdaGrad.v1")
def AdaGrad(
    learn_rate: float | list[float] | Generator[float, None, None] = 0.05,
    *,
    eps: float = 1e-6,
    L2: float = 0.0,
    grad_clip: float = 0.0,
    use_averages: bool = True,
) -> Optimizer:
    """w -= learn_rate * g / (sqrt(sum of all g² so far) + eps)"""
    return _AdaGrad(
        learn_rate, eps=eps, L2=L2, grad_clip=grad_clip, use_averages=use_averages
    )


class _AdaGrad(Optimizer):
    """Replaces Adam's step, and inherits schedules, clipping, decay and averages."""

    def _adam(
        self, ops: Any, weights: Any, gradient: Any, lr_scale: float, key: Any, _: int
    ) -> tuple[Any, Any]:
        if key not in self.mom2:
            self.mom2[key] = ops.alloc1f(weights.size)
        squares = self.mom2[key].reshape(weights.shape)
        squares += gradient * gradient
        root = get_array_module(weights).sqrt(squares)
        weights -= lr_scale * self.learn_rate * gradient / (root + self.eps)
        return weights, gradient
