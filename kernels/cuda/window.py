"""The window network's prediction on a GPU."""

from collections.abc import Callable
from typing import Any

import numpy

from spacy_deepnl.kernels import KeyIndex, Words
from spacy_deepnl.kernels.cuda import layers
from spacy_deepnl.kernels.cuda.launch import (
    SHARED_BYTES,
    WARP,
    Program,
    cupy,
    floats,
    integers,
)

LARGEST_TILE = 16
MOST_THREADS = 256


def tile_size(places: int, inputs: int, units: int) -> int:
    """The words that a block can take at once. Below 1, the network is too wide."""
    room = SHARED_BYTES // 4 - 8 - (places - 1) * (inputs + 1)
    return min(room // (inputs + units + 1), LARGEST_TILE)


class GpuWindowKernel:
    """Takes the arguments of `WindowKernel`, and computes in floating point."""

    def __init__(
        self, *, epsilon: float, low: float, high: float, **arrays: Any
    ) -> None:
        places, self.inputs, units = arrays["hidden"].shape
        self._arrays = {name: floats(array) for name, array in arrays.items()}
        self._epsilon, self._limits = epsilon, (float(low), float(high))
        self._outputs = len(arrays["output_bias"])
        self._tile = tile_size(places, self.inputs, units)
        self._threads = min(-(-units // WARP) * WARP, MOST_THREADS)
        self._program = Program(
            "window",
            INPUTS=self.inputs,
            UNITS=units,
            OUTPUTS=self._outputs,
            REACH=places // 2,
            TILE=self._tile,
        )

    def embed(self, rows: Any, extra: Any) -> Any:
        """For each word, the layer norm of its `rows` of the table plus its `extra`."""
        arrays = self._arrays
        sums = layers.sum_rows(arrays["table"], rows)
        if extra is not None:
            sums += floats(extra)
        return layers.normalise(sums, arrays["gain"], arrays["shift"], self._epsilon)

    def score(self, embeddings: Any, slots: Any, bounds: Any) -> Any:
        """(words, outputs), where word t has the row slots[t] of `embeddings`."""
        arrays, count = self._arrays, len(slots)
        scores = cupy.empty((count, self._outputs), "float32")
        self._program.run(
            "score_windows",
            -(-count // self._tile),
            self._threads,
            *(embeddings, integers(slots), count, integers(bounds), len(bounds) - 1),
            *(arrays["hidden"], arrays["hidden_bias"], *self._limits),
            *(arrays["output"], arrays["output_bias"], scores),
        )
        return scores


class GpuWordCache:
    """`WordCache` for a GPU, where only hashing a new word's spelling costs time.

    So it keeps just the embeddings, and starts afresh when it is full.
    """

    def __init__(
        self,
        kernel: GpuWindowKernel,
        index: KeyIndex,
        describe: Callable[..., tuple[Any, Any]],
        size_in_bytes: int,
    ) -> None:
        self._kernel, self._index, self._describe = kernel, index, describe
        self._capacity = size_in_bytes // (4 * kernel.inputs)
        self._slots = KeyIndex()
        self._embeddings = cupy.empty((0, kernel.inputs), "float32")

    def score(self, words: Words, context: Any) -> Any:
        try:
            slots = self._look_up(words, context)
        except BaseException:
            # Some slots may have been given out and never filled.
            self._slots = KeyIndex()
            raise
        return self._kernel.score(self._embeddings, slots, words.bounds)

    def _look_up(self, words: Words, context: Any) -> Any:
        keys, known = words.keys(context), len(self._slots)
        slots = self._slots.add(keys)
        if len(self._slots) > len(self._embeddings):
            self._slots, known = KeyIndex(), 1
            slots = self._slots.add(keys)
            shape = max(self._capacity, len(self._slots)), self._kernel.inputs
            self._embeddings = cupy.zeros(shape, "float32")
        size = len(self._slots)
        if size > known:
            # Slots are given out in order, so the highest so far rises at a new word.
            wanted = numpy.arange(known, size, dtype="int32")
            new = numpy.maximum.accumulate(slots).searchsorted(wanted).astype("int32")
            features, extra = self._describe(
                words.docs[0].vocab,
                words.texts(new),
                None if context is None else context[new],
            )
            rows = self._index.find(features.ravel()).reshape(features.shape)
            self._embeddings[known:size] = self._kernel.embed(rows, extra)
        return slots
