# Making the plain values that Docs keep, in little time and memory.

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GetSlice, PyTuple_New, PyTuple_SET_ITEM


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void*)


@cython.final
cdef class SharedRows:
    """Gives out each row as one `bytes`, however often it is asked for.

    table: Viewed as uint8. It must not change.
    width: How many of a row's bytes count.
    most_bytes: Having made more than this, it starts afresh.
    """

    cdef const uint8_t[:, ::1] table
    cdef list made
    cdef Py_ssize_t width, size, most_bytes

    def __cinit__(self, table, Py_ssize_t width, Py_ssize_t most_bytes=32_000_000):
        self.table, self.width, self.most_bytes = table, width, most_bytes
        if not 0 < width <= self.table.shape[1]:
            raise ValueError(f"The rows do not have {width} bytes")
        # Row -1 is the last of these.
        self.made = [None] * self.table.shape[0] + [bytes(width)]

    def take(self, const int32_t[::1] rows):
        """A tuple. Any negative row is zeros."""
        cdef Py_ssize_t i, row, count = self.table.shape[0]
        cdef tuple result = PyTuple_New(rows.shape[0])
        if self.size > self.most_bytes:
            self.made, self.size = [None] * count + self.made[count:], 0
        for i in range(rows.shape[0]):
            if rows[i] >= count:
                raise IndexError(f"Row {rows[i]} is outside a table of {count}")
            row = count if rows[i] < 0 else rows[i]
            item = self.made[row]
            if item is None:
                item = PyBytes_FromStringAndSize(<char*>&self.table[row, 0], self.width)
                self.made[row] = item
                self.size += self.width
            Py_INCREF(item)
            PyTuple_SET_ITEM(result, i, item)
        return result


def cut_blocks(list docs, tuple fields, tuple steps):
    """For each Doc, a tuple with its part of each field.

    fields: Plain values. One whose step is 0 is given to all. The others are bytes or
        tuples, with so many items for each token of the Docs.
    """
    cdef Py_ssize_t f, step, size, start = 0, count = len(fields)
    cdef list blocks = []
    cdef tuple block
    if len(steps) != count:
        raise ValueError(f"Got {len(steps)} steps for {count} fields")
    for doc in docs:
        size, block = len(doc), PyTuple_New(count)
        for f in range(count):
            part, step = fields[f], steps[f]
            if step:
                part = cut_field(part, start * step, size * step)
            Py_INCREF(part)
            PyTuple_SET_ITEM(block, f, part)
        PyObject_GC_UnTrack(<void*>block)  # plain values make no cycles
        blocks.append(block)
        start += size
    return blocks


cdef cut_field(field, Py_ssize_t start, Py_ssize_t size):
    if not 0 <= start <= start + size <= len(field):
        raise ValueError("The Docs have changed since they were read")
    if isinstance(field, bytes):
        return PyBytes_FromStringAndSize(PyBytes_AS_STRING(field) + start, size)
    part = PyTuple_GetSlice(<tuple?>field, start, start + size)
    PyObject_GC_UnTrack(<void*>part)
    return part
