"""The ranking network's training on a GPU."""

from threading import Lock
from typing import Any

from spacy_deepnl.kernels.cuda.launch import BLOCK, Program, cupy, floats, integers

TILE = 32  # examples of a block, as in ranking.cu


class GpuRanking:
    """Copies of the arrays that `train_ranking` takes, and the steps on them.

    It differs from the CPU's in one way: a word that a batch has several times takes
    one step, on the sum of its gradients.
    """

    def __init__(
        self,
        vectors: Any,
        vector_squares: Any,
        weights: Any,
        weight_squares: Any,
        shares: Any,
    ) -> None:
        self.vectors, self.vector_squares = floats(vectors), floats(vector_squares)
        self.weights, self.weight_squares = floats(weights), floats(weight_squares)
        depth, width = len(weights) - 1 - len(shares), vectors.shape[1]
        self._shares, self._turned = floats(shares), floats(weights[:depth].T.copy())
        self._d_vectors = cupy.zeros(vectors.shape, "float32")
        self._d_weights = cupy.zeros(weights.size, "float32")
        self._touched = cupy.zeros(len(vectors), "int32")
        self._lock = Lock()
        self._program = Program(
            "ranking",
            WIDTH=width,
            HIDDEN=weights.shape[1],
            WORDS=depth // width + 1,
            OUTPUTS=len(shares),
        )

    def train(
        self,
        examples: Any,
        signs: Any,
        rate: float,
        weight_rate: float,
        batch: int,
        frozen: int = 0,
    ) -> float:
        """Returns the total loss."""
        examples, signs = integers(examples), floats(signs)
        loss = cupy.zeros((), "float64")
        with self._lock:
            for start in range(0, len(examples), batch):
                part = slice(start, start + batch)
                self._find_gradients(examples[part], signs[part], frozen, loss)
                self._update(examples[part], float(rate), float(weight_rate))
        return float(loss)

    def _find_gradients(
        self, examples: Any, signs: Any, frozen: int, loss: Any
    ) -> None:
        self._program.run(
            "find_gradients",
            -(-len(examples) // TILE),
            BLOCK,
            *(self.vectors, self.weights, self._turned),
            *(examples, signs, len(examples), self._shares, frozen),
            *(self._d_vectors, self._touched, self._d_weights, loss),
        )

    def _update(self, examples: Any, rate: float, weight_rate: float) -> None:
        self._program.warps(
            "update_vectors",
            examples.size,
            *(self.vectors, self.vector_squares, examples, examples.size),
            *(self._d_vectors, self._touched, rate),
        )
        self._program.each(
            "update_weights",
            self.weights.size,
            *(self.weights, self.weight_squares, self._turned, self._d_weights),
            weight_rate,
        )
