"""The CRF's inference on a GPU."""

from functools import cached_property
from typing import Any

import numpy
from numpy.typing import NDArray

from spacy_deepnl.kernels.cuda.launch import (
    SHARED_BYTES,
    WARP,
    Program,
    cupy,
    floats,
    integers,
)

Bounds = NDArray[numpy.int32]

MOST_LABELS = SHARED_BYTES // 16

_PROGRAM = Program("crf")


class GpuChain:
    """`Chain` for scores on a GPU, where the results stay. Bounds are host arrays."""

    def __init__(self, transitions: NDArray[Any]) -> None:
        self._transitions = numpy.asarray(transitions, "float32")
        self._shift = float(self._transitions.max())
        self.size = len(transitions) - 1

    def viterbi(self, scores: Any, bounds: Bounds) -> Any:
        """The label of each token on its sequence's best path."""
        scores = self._checked(scores, bounds)
        back, labels = cupy.empty(scores.shape, "i"), cupy.empty(len(scores), "i")
        _PROGRAM.run(
            "viterbi",
            len(bounds) - 1,
            WARP,
            *(scores, integers(bounds), self._steps, self.size, back, labels),
            shared=8 * self.size,
        )
        return labels

    def expectations(self, scores: Any, bounds: Bounds) -> tuple[Any, Any, Any]:
        """The sum of the sequences' log partition functions, and its gradients:
        each label's probability, and the expected count of each transition."""
        scores, on_gpu = self._checked(scores, bounds), integers(bounds)
        total, trellis = self._forward_backward(scores, on_gpu)
        marginals = cupy.empty(scores.shape, "float32")
        counts = cupy.zeros(self._transitions.shape, "float32")
        sequences = len(bounds) - 1
        _PROGRAM.each(
            "count_steps",
            sequences * counts.size,
            *(on_gpu, sequences, self._odds[0], self.size, *trellis, marginals, counts),
        )
        return total, marginals, counts

    def weigh_entities(self, scores: Any, bounds: Bounds, labels: Any) -> Any:
        """The probability of each entity on the path `labels`, at its last word."""
        scores = self._checked(scores, bounds)
        _, trellis = self._forward_backward(scores, integers(bounds))
        count = len(scores)
        probabilities = cupy.empty(count, "float32")
        _PROGRAM.each(
            "weigh_entities",
            count,
            *(labels, count, self._odds[0], self.size, *trellis, probabilities),
        )
        return probabilities

    @cached_property
    def _steps(self) -> Any:
        return floats(self._transitions)

    @cached_property
    def _odds(self) -> tuple[Any, ...]:
        """Of each step forwards, and backwards."""
        odds = numpy.exp(self._transitions.astype("float64") - self._shift)
        return tuple(cupy.asarray(numpy.array([odds, odds.T], order="C")))

    def _forward_backward(self, scores: Any, bounds: Any) -> tuple[Any, list[Any]]:
        """The log partition function, and the scaled odds, alpha and beta."""
        count, size = scores.shape
        trellis = [cupy.empty(scores.shape, "float64") for _ in range(3)]
        logs, total = cupy.empty(count, "float64"), cupy.zeros((), "float64")
        _PROGRAM.warps("exponentiate", count, scores, count, size, trellis[0], logs)
        _PROGRAM.run(
            "forward_backward",
            len(bounds) - 1,
            WARP,
            *(bounds, *self._odds, size, self._shift, logs, *trellis, total),
            shared=16 * size,
        )
        return total, trellis

    def _checked(self, scores: Any, bounds: Bounds) -> Any:
        if scores.shape[1] != self.size:
            raise ValueError(f"Got {scores.shape[1]} scores for {self.size} labels")
        if not len(bounds) or bounds[0] != 0 or bounds[-1] != len(scores):
            raise ValueError(f"Sequence bounds must run from 0 to {len(scores)}")
        if (bounds[1:] < bounds[:-1]).any():
            raise ValueError("Sequence bounds must not decrease")
        return floats(scores)


def is_worth_a_gpu(bounds: Bounds, labels: int, least_ratio: float) -> bool:
    """A GPU takes as long as the longest sequence does, and a CPU as long as them all.
    So the batch must have `least_ratio` times the words of its longest sequence."""
    longest = numpy.diff(bounds).max(initial=1)
    return labels <= MOST_LABELS and bool(bounds[-1] >= least_ratio * longest)
