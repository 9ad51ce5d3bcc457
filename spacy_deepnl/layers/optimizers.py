"""Optimisers: Adam with a long running average, and the DeepNL paper's AdaGrad."""

from typing import Any

from thinc.api import Optimizer, get_array_module, registry
from thinc.optimizers import FloatOrSeq

from spacy_deepnl.kernels.cuda import layers as cuda
from spacy_deepnl.kernels.cuda.launch import floats, is_on_gpu


@registry.optimizers("spacy_deepnl.AveragedAdam.v1")
def AveragedAdam(
    learn_rate: FloatOrSeq = 0.005,
    *,
    recency: float = 3.0,
    L2: float = 0.0,
    grad_clip: float = 1.0,
) -> Optimizer:
    """Adam, whose running average takes in step t at the rate recency / (t + recency).

    Thinc's own average has a recency of 9. A longer one lets the learning rate stay
    high, and does the work of a decay schedule without knowing when training ends.
    """
    if recency <= 0:
        raise ValueError(f"recency is {recency}; use a positive number")
    optimizer = _AveragedAdam(learn_rate, L2=L2, grad_clip=grad_clip)
    optimizer.recency = recency
    return optimizer


@registry.optimizers("spacy_deepnl.AdaGrad.v1")
def AdaGrad(
    learn_rate: FloatOrSeq = 0.05,
    *,
    eps: float = 1e-6,
    L2: float = 0.0,
    grad_clip: float = 0.0,
    use_averages: bool = True,
) -> Optimizer:
    """w -= learn_rate * g / (sqrt(sum of all g² so far) + eps)  (Duchi et al., 2011)"""
    return _AdaGrad(
        learn_rate, eps=eps, L2=L2, grad_clip=grad_clip, use_averages=use_averages
    )


class _AveragedAdam(Optimizer):
    recency: float

    def __call__(
        self, key: Any, weights: Any, gradient: Any, *, lr_scale: float = 1.0
    ) -> tuple[Any, Any]:
        averages: Any = self.averages
        if len(gradient) and key not in averages:
            averages[key] = weights.copy()
        if is_on_gpu(weights) and len(gradient) and not self.L2:
            return self._step_on_gpu(key, floats(weights), floats(gradient), lr_scale)
        self.averages = None
        try:
            weights, gradient = super().__call__(
                key, weights, gradient, lr_scale=lr_scale
            )
        finally:
            self.averages = averages
        if len(gradient):
            step = weights - averages[key]
            step *= self._share(key)
            averages[key] += step
        return weights, gradient

    def _share(self, key: Any) -> float:
        return self.recency / (self.nr_update[key] + self.recency)

    def _step_on_gpu(
        self, key: Any, weights: Any, gradient: Any, lr_scale: float
    ) -> tuple[Any, Any]:
        """The same step in two launches."""
        self.nr_update[key] += 1
        for moments in (self.mom1, self.mom2):
            if key not in moments:
                moments[key] = get_array_module(weights).zeros(weights.size, "float32")
        averages: Any = self.averages
        averages[key], t = floats(averages[key]), self.nr_update[key]
        cuda.adam(
            weights,
            gradient,
            (self.mom1[key], self.mom2[key], averages[key]),
            clip=self.grad_clip,
            rate=lr_scale
            * self.learn_rate
            * (1 - self.b2**t) ** 0.5
            / (1 - self.b1**t),
            betas=(self.b1, self.b2),
            epsilon=self.eps,
            share=self._share(key),
        )
        return weights, gradient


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
