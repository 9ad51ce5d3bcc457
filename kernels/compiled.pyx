"""All kernels, in one module that is built once for each instruction set."""

cimport cython
from cpython cimport array
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.float cimport FLT_MAX
from libc.math cimport INFINITY, exp, fabsf, log, sqrtf
from libc.stdint cimport (
    UINT32_MAX, int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
)
from libc.string cimport memchr, memcpy, memset

import array

import numpy
from spacy.attrs import IDS

from spacy_deepnl.kernels.threads import spread

# Looked up once: a short sentence takes only microseconds.
cdef object empty = numpy.empty
cdef object FLOAT32 = numpy.dtype("float32"), UINT64 = numpy.dtype("uint64")


cdef extern from "simd.h" nogil:
    enum: LANES, REGISTERS
    ctypedef void inlined "INLINED_VOID"  # the result of a function that must be inlined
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
    vec vsub(vec, vec)
    vec vmul(vec, vec)
    vec vdiv(vec, vec)
    vec vsqrt(vec)
    vec vmin(vec, vec)
    vec vmax(vec, vec)
    vec vfma(vec, vec, vec)
    vec vadd_pairs(vec, vec)
    float vsum(vec)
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
    svec sround(vec, vec)
    void transpose_4x4(float*, Py_ssize_t, const float*, Py_ssize_t)
    ivec sdot(svec, svec, ivec)
    bint has_fused_sdot()
    ivec fused_sdot(svec, svec, ivec)
    int lowest_bit(uint64_t)
    void prefetch(const void*)
    void prefetch_to_write(const void*)


cdef inline Py_ssize_t padded(Py_ssize_t size) noexcept nogil:
    return (size + LANES - 1) // LANES * LANES


@cython.final
@cython.internal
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


cdef aligned_zeros(shape, dtype):
    """An array that starts on a cache line."""
    size = int(numpy.prod(shape)) * numpy.dtype(dtype).itemsize
    block = numpy.zeros(size + 64, "uint8")
    start = -block.ctypes.data % 64
    return block[start:start + size].view(dtype).reshape(shape)


cdef copy_array(const void* data, Py_ssize_t count, dtype):
    result = numpy.empty(count, dtype)
    cdef uint8_t[::1] memory = result.view("uint8")
    if count:
        memcpy(&memory[0], data, memory.shape[0])
    return result


cdef int check_rows(const int32_t* rows, Py_ssize_t count, Py_ssize_t size) except -1:
    cdef Py_ssize_t i
    cdef uint32_t highest = 0
    for i in range(count):  # without a branch, so that it is vectorised
        highest = max(highest, <uint32_t>rows[i])
    for i in range(count if highest >= size else 0):
        if not 0 <= rows[i] < size:
            raise IndexError(f"Row {rows[i]} is outside a table of {size}")
    return 0


include "keys.pxi"
include "spelling.pxi"
include "words.pxi"
include "affine.pxi"
include "window.pxi"
include "cache.pxi"
include "repeats.pxi"
include "decimals.pxi"
include "json.pxi"
include "crf.pxi"
include "decoding.pxi"
include "chunks.pxi"
include "sampling.pxi"
include "rows.pxi"
include "matrix.pxi"
include "sparse.pxi"
include "rounding.pxi"
include "word2vec.pxi"
include "recurrence.pxi"
include "transitions.pxi"
include "oracle.pxi"
include "dropout.pxi"
include "move_loss.pxi"
include "parsing.pxi"
include "ranking.pxi"
include "shared.pxi"
include "sentiment.pxi"
include "paragraphs.pxi"
include "senses.pxi"
include "profiles.pxi"
include "idioms.pxi"
include "classes.pxi"
include "evidence.pxi"
include "pooling.pxi"
include "paths.pxi"
include "spans.pxi"
