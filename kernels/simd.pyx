"""The vectorised kernels. This module is built once for each instruction set."""

from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.float cimport FLT_MAX
from libc.math cimport INFINITY, log, sqrtf
from libc.stdint cimport int16_t, int32_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

import numpy


cdef extern from "simd.h" nogil:
    enum: LANES
    ctypedef struct vec:
        pass
    ctypedef struct dvec:
        pass
    ctypedef struct ivec:
        pass
    ctypedef struct svec:
        pass
    vec vload(const float*)
    void vstore(float*, vec)
    vec vsplat(float)
    vec vadd(vec, vec)
    vec vmul(vec, vec)
    vec vmax(vec, vec)
    vec vfma(vec, vec, vec)
    float vlargest(vec)
    dvec dload(const double*)
    void dstore(double*, dvec)
    dvec dsplat(double)
    dvec dfma(dvec, dvec, dvec)
    unsigned vat_least(vec, vec)
    ivec izero()
    vec ito_float(ivec)
    svec sload(const int16_t*)
    void sstore(int16_t*, svec)
    svec sadd(svec, svec)
    svec smax(svec, svec)
    svec smin(svec, svec)
    svec ssplat_pair(const int16_t*)
    ivec sdot(svec, svec, ivec)
    int lowest_bit(uint64_t)
    void prefetch(const void*)


cdef inline Py_ssize_t padded(Py_ssize_t size) noexcept nogil:
    return (size + LANES - 1) // LANES * LANES


cdef class Buffer:
    """Scratch memory for one call, aligned to a cache line."""

    cdef void* block
    cdef void* data

    def __cinit__(self, size_t size):
        self.block = PyMem_RawMalloc(size + 64)
        if self.block == NULL:
            raise MemoryError()
        self.data = <void*>((<size_t>self.block + 63) & ~<size_t>63)

    def __dealloc__(self):
        PyMem_RawFree(self.block)


def aligned_zeros(shape, dtype):
    """An array that starts on a cache line."""
    size = int(numpy.prod(shape)) * numpy.dtype(dtype).itemsize
    block = numpy.zeros(size + 64, "uint8")
    start = -block.ctypes.data % 64
    return block[start:start + size].view(dtype).reshape(shape)


cdef Py_ssize_t check_bounds(const int32_t[::1] bounds, Py_ssize_t size) except -1:
    """The longest of the sequences into which `bounds` must cut `size` tokens."""
    cdef Py_ssize_t s, longest = 0
    if bounds.shape[0] == 0 or bounds[0] != 0 or bounds[bounds.shape[0] - 1] != size:
        raise ValueError(f"Sequence bounds must run from 0 to {size}")
    for s in range(1, bounds.shape[0]):
        if bounds[s] < bounds[s - 1]:
            raise ValueError("Sequence bounds must not decrease")
        longest = max(longest, bounds[s] - bounds[s - 1])
    return longest


cdef int check_rows(const int32_t* rows, Py_ssize_t count, Py_ssize_t size) except -1:
    cdef Py_ssize_t i
    for i in range(count):
        if not 0 <= rows[i] < size:
            raise IndexError(f"Row {rows[i]} is outside a table of {size}")
    return 0


include "affine.pxi"
include "crf.pxi"
include "repeats.pxi"
include "window.pxi"
