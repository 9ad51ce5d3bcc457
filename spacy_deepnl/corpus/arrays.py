"""Arrays that grow with the corpus, and so are kept on disk."""

import mmap
import weakref
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


class DiskArray:
    """A one-dimensional array in a nameless temporary file, gone with the process."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = np.dtype(dtype)
        self._file = TemporaryFile()  # noqa: SIM115
        self._size = 0
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._size

    def extend(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, self.dtype)
        self._file.write(array.data)
        self._file.flush()
        self._size += len(array)

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """Map a slice, from any thread. It takes memory only while it is kept."""
        start, stop, _ = slice(start, stop).indices(self._size)
        if start >= stop:
            return np.empty(0, self.dtype)
        size = self.dtype.itemsize
        skipped = start * size % mmap.ALLOCATIONGRANULARITY
        memory = mmap.mmap(
            self._file.fileno(),
            skipped + (stop - start) * size,
            access=mmap.ACCESS_READ,
            offset=start * size - skipped,
        )
        return np.frombuffer(memory, self.dtype, offset=skipped)

    def blocks(self, size: int = 1 << 21) -> Iterator[NDArray[Any]]:
        return (self.read(start, start + size) for start in range(0, self._size, size))
