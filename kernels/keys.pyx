"""Numbering 64-bit keys in the order of their first appearance."""

from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy

include "hashing.pxi"


cdef class KeyIndex:
    """A hash table from keys to consecutive rows.

    Key 0 always has row 0, which also stands for any key that is absent.
    """

    cdef uint64_t[::1] _keys  # by row
    cdef int32_t[::1] _cells  # rows, by hash; 0 marks a free cell
    cdef Py_ssize_t _size

    def __init__(self, keys=()):
        """Start from the `keys` of another index."""
        self._size = 1
        self._keys = numpy.zeros(1, "uint64")
        self._grow(len(keys))
        self.add(numpy.array(keys, "uint64"))

    def __len__(self):
        return self._size

    def __reduce__(self):
        return KeyIndex, (self.keys,)

    @property
    def keys(self):
        """A copy of the keys, by row."""
        return numpy.array(self._keys[:self._size])

    def find(self, const uint64_t[::1] keys):
        """The row of each key."""
        result = numpy.empty(keys.shape[0], "int32")
        cdef int32_t[::1] rows = result
        cdef Py_ssize_t i
        for i in range(keys.shape[0]):
            rows[i] = self._cell(keys[i])[0]
        return result

    def add(self, const uint64_t[::1] keys):
        """The row of each key, giving new keys the next rows, and the positions
        at which the new keys first occur."""
        result = numpy.empty(keys.shape[0], "int32")
        cdef int32_t[::1] rows = result
        cdef list firsts = []
        cdef int32_t* cell
        cdef Py_ssize_t i
        for i in range(keys.shape[0]):
            if self._size == self._keys.shape[0]:
                self._grow(self._size)
            cell = self._cell(keys[i])
            if cell[0] == 0 and keys[i] != 0:
                cell[0] = self._size
                self._keys[self._size] = keys[i]
                self._size += 1
                firsts.append(i)
            rows[i] = cell[0]
        return result, firsts

    cdef inline int32_t* _cell(self, uint64_t key) noexcept:
        cdef uint64_t mask = self._cells.shape[0] - 1
        cdef uint64_t at = mix(0, key) & mask
        while self._cells[at] != 0 and self._keys[self._cells[at]] != key:
            at = (at + 1) & mask
        return &self._cells[at]

    cdef _grow(self, size):
        """Make room for more than `size` keys."""
        capacity = 1 << max(size, 64).bit_length()
        self._keys = numpy.resize(self._keys, capacity)
        self._cells = numpy.zeros(2 * capacity, "int32")
        cdef int32_t row
        for row in range(1, self._size):
            self._cell(self._keys[row])[0] = row


def count(const int32_t[::1] rows, int64_t[::1] counts):
    """Add one to `counts` for each of `rows`."""
    cdef Py_ssize_t i
    for i in range(rows.shape[0]):
        if not 0 <= rows[i] < counts.shape[0]:
            raise IndexError(f"Row {rows[i]} is outside {counts.shape[0]} counts")
        counts[rows[i]] += 1


def combine(const uint64_t[::1] keys, const uint64_t[:, ::1] others):
    """One key for each of `keys` together with its row of `others`."""
    if others.shape[0] != keys.shape[0]:
        raise ValueError(f"Got {keys.shape[0]} keys but {others.shape[0]} rows")
    result = numpy.empty(keys.shape[0], "uint64")
    cdef uint64_t[::1] combined = result
    cdef Py_ssize_t i, j
    for i in range(keys.shape[0]):
        combined[i] = mix(0, keys[i])
        for j in range(others.shape[1]):
            combined[i] = mix(combined[i], others[i, j])
    return result
