"""An embedding table that grows with its keys and updates only the rows in use."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy
import srsly
from numpy.typing import NDArray
from thinc.api import Optimizer, Shim, get_current_ops, get_ops

from spacy_deepnl.kernels import KeyIndex
from spacy_deepnl.kernels.cuda import layers as cuda
from spacy_deepnl.kernels.cuda.launch import is_on_gpu

Keys = NDArray[numpy.uint64]
Rows = NDArray[numpy.int32]

INITIAL_SPREAD = 0.1


class EmbeddingTable(Shim):
    """One row of `width` numbers for each key that training has seen.

    Row 0 is all zeros and stands for every other key. Thinc would sweep a parameter
    whole at each step; a Shim is left to update, average and save itself, whichever
    component owns the model.
    """

    index: KeyIndex
    counts: NDArray[numpy.int64]
    weights: Any
    _scales: NDArray[numpy.float32] | None  # of each row, once shrunk

    def __init__(self, width: int, spread: float = INITIAL_SPREAD) -> None:
        super().__init__(None)
        self.width = width
        self.spread = spread
        self.ops: Any = get_current_ops()
        # Changes whenever the model's weights do, so that caches can follow.
        self.version = 0
        self.clear()

    def clear(self) -> None:
        self._fill(KeyIndex(), numpy.zeros(1, "int64"), numpy.zeros((1, self.width)))

    def find(self, keys: Keys) -> Rows:
        return self.index.find(keys.ravel()).reshape(keys.shape)

    def add(self, keys: Keys, counted: NDArray[numpy.bool_]) -> Rows:
        """Like `find`, but new keys get rows, and the `counted` rows of `keys` are
        added to `counts`."""
        self.version += 1
        self._scales = None
        known = len(self.index)
        rows = self.index.add(keys.ravel()).reshape(keys.shape)
        size = len(self.index)
        if size > len(self.counts):
            self._reserve(2 * size)
        new = numpy.random.normal(0, self.spread, (size - known, self.width))
        self.weights[known:size] = self.ops.asarray2f(new)
        if "average" in self._state:
            self._state["average"][known:size] = self.weights[known:size]
        numpy.add.at(self.counts, rows[counted].ravel(), 1)
        return rows

    def sum_rows(self, rows: Rows) -> Any:
        """(tokens, columns) of rows -> (tokens, width)"""
        if is_on_gpu(self.weights):
            return cuda.sum_rows(self.weights, rows)
        return self.ops.gather_add(self.weights, self.ops.asarray2i(rows))

    def backprop(self, rows: Rows, d_sums: Any) -> None:
        self._pending.append((rows, d_sums))

    def finish_update(self, optimizer: Optimizer) -> None:
        """Lend the optimiser the touched rows and their moments as one parameter."""
        self.version += 1
        if not self._pending:
            return
        rows, gradient = self._take_gradient()
        if self._key not in optimizer.nr_update:
            self._forget_training()
        stores: dict[str, Any] = {"mom1": optimizer.mom1, "mom2": optimizer.mom2}
        for name, store in stores.items():
            if name in self._state:
                store[self._key] = self._state[name][rows].ravel()
        if optimizer.averages is not None:
            stores["average"] = optimizer.averages
            stores["average"][self._key] = self._averages(rows)
            # Row 0 stays zero, so an average of 1 there shows how averages decay.
            stores["average"][self._key][0] = 1
        self.weights[rows] = optimizer(self._key, self.weights[rows], gradient)[0]
        for name, store in stores.items():
            if self._key in store:
                if name not in self._state:
                    self._state[name] = self.ops.xp.zeros_like(self.weights)
                self._state[name][rows] = store[self._key].reshape(gradient.shape)
        if optimizer.averages is not None:
            self._log_decay += math.log(max(float(self._state["average"][0, 0]), 1e-30))
            self._state["average"][0] = 0
            self._state["log_decay"][rows] = self._log_decay

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        weights = self.weights
        if self._key in params:
            self.weights = self._averages(slice(len(self.index)))
        self.version += 1
        try:
            yield
        finally:
            self.weights = weights
            self.version += 1

    def shrink(self, least_count: int, levels: int = 127) -> None:
        """Forget rarer keys, and save one byte a number until training resumes.

        levels: The steps on either side of 0. Fewer compress better.
        """
        size = len(self.index)
        kept = self.counts[:size] >= least_count
        kept[0] = True
        weights = self.ops.to_numpy(self.weights[:size])[kept]
        scales = abs(weights).max(axis=1, keepdims=True) / levels + 1e-30
        rounded = numpy.rint(weights / scales) * scales
        self._fill(KeyIndex(self.index.keys[kept]), self.counts[:size][kept], rounded)
        self._scales = scales

    def copy(self) -> EmbeddingTable:
        return EmbeddingTable(self.width, self.spread).from_bytes(self.to_bytes())

    def to_device(self, device_type: str, device_id: int) -> None:
        source, self.ops = self.ops, get_ops("cupy" if device_type == "gpu" else "cpu")
        self._fill(self.index, self.counts, source.to_numpy(self.weights))

    def to_bytes(self) -> bytes:
        size = len(self.index)
        weights = self.ops.to_numpy(self.weights[:size])
        if self._scales is not None:
            weights = numpy.rint(weights / self._scales).astype("int8")
        arrays = {
            "keys": self.index.keys,
            "counts": self.counts[:size].clip(max=2**16 - 1).astype("uint16"),
            "weights": weights,
            "scales": self._scales,
        }
        return bytes(srsly.msgpack_dumps(arrays))

    def from_bytes(self, data: bytes) -> EmbeddingTable:
        saved = srsly.msgpack_loads(data)
        index, weights = KeyIndex(saved["keys"]), saved["weights"]
        if weights.shape != (expected := (len(index), self.width)):
            raise ValueError(f"the embedding table is {weights.shape}, not {expected}")
        scales = saved["scales"]
        # Either is a new array, since what msgpack gives is read-only.
        weights = weights.copy() if scales is None else weights * scales
        self._fill(index, saved["counts"].astype("int64"), weights)
        self._scales = scales
        return self

    @property
    def _key(self) -> tuple[int, str]:
        return self.id, "rows"

    def _fill(self, index: KeyIndex, counts: NDArray[Any], weights: Any) -> None:
        self.index = index
        self.counts = counts
        self._scales = None
        self.weights = self.ops.xp.asarray(weights, "float32")
        self._pending: list[tuple[Rows, Any]] = []
        self._forget_training()
        self.version += 1

    def _forget_training(self) -> None:
        self._state: dict[str, Any] = {}
        self._log_decay = 0.0

    def _reserve(self, size: int) -> None:
        def lengthen(array: Any, xp: Any) -> Any:
            longer = xp.zeros((size, *array.shape[1:]), array.dtype)
            longer[: len(array)] = array
            return longer

        self.counts = lengthen(self.counts, numpy)
        self.weights = lengthen(self.weights, self.ops.xp)
        self._state = {k: lengthen(v, self.ops.xp) for k, v in self._state.items()}

    def _take_gradient(self) -> tuple[Any, Any]:
        """Row 0 and the rows that the pending batches used, and their gradient."""
        rows, d_sums = zip(*self._pending, strict=True)
        self._pending = []
        used, places = numpy.unique(
            numpy.concatenate([[0], *rows], axis=None), return_inverse=True
        )
        gradient = self.ops.alloc2f(len(used), self.width)
        d_sum = self.ops.xp.concatenate(d_sums)
        places = places[1:].reshape(len(d_sum), -1)
        if is_on_gpu(gradient):
            cuda.backprop_sum_rows(gradient, places, d_sum)
        else:
            for column in places.T:
                self.ops.scatter_add(gradient, column.astype("int32"), d_sum)
        gradient[0] = 0
        return self.ops.asarray(used), gradient

    def _averages(self, rows: Any) -> Any:
        """The rows' running averages, brought up to date for the steps they sat out."""
        xp = self.ops.xp
        if "average" not in self._state:
            self._state["average"] = self.weights.copy()
            self._state["log_decay"] = xp.zeros((len(self.weights), 1), "float64")
        kept = xp.exp(self._log_decay - self._state["log_decay"][rows]).astype("f")
        weights = self.weights[rows]
        averages = self._state["average"][rows] - weights
        averages *= kept
        averages += weights
        return averages
