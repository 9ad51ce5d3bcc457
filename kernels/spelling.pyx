"""Hashing what a word's spelling says about it."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport int32_t, uint64_t

import numpy

include "hashing.pxi"


cdef extern from "Python.h":
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4)


cpdef enum Spelling:
    NOTHING  # leaves key 0, for the caller to fill
    EXACT
    FOLDED  # in lower case, with every digit the same
    PREFIX  # of the folded form
    SUFFIX
    SHAPE  # Xxxx-dd, with runs cut to a length
    CAPITALISATION


cdef inline Py_UCS4 fold(Py_UCS4 c) noexcept:
    if c < 128:
        return u"0" if u"0" <= c <= u"9" else <int>c + 32 if u"A" <= c <= u"Z" else c
    return u"0" if c.isdigit() else Py_UNICODE_TOLOWER(c)


cdef inline Py_UCS4 classify(Py_UCS4 c) noexcept:
    if u"a" <= c <= u"z":
        return u"x"
    if c.isupper():
        return u"X"
    return u"x" if c.isalpha() else u"d" if c.isdigit() else c


cdef uint64_t spell(str word, Spelling kind, Py_ssize_t size, uint64_t key) noexcept:
    cdef void* data = PyUnicode_DATA(word)
    cdef int width = PyUnicode_KIND(word)
    cdef Py_ssize_t i, start = 0, stop = len(word), run = 0
    cdef Py_UCS4 c, last = 0
    cdef bint first = False, inner = False, small = False
    if kind == EXACT:
        for i in range(stop):
            key = mix(key, PyUnicode_READ(width, data, i))
    elif kind == SHAPE:
        for i in range(stop):
            c = classify(PyUnicode_READ(width, data, i))
            run = run + 1 if c == last else 1
            last = c
            if run <= size:
                key = mix(key, c)
    elif kind == CAPITALISATION:
        for i in range(stop):
            c = classify(PyUnicode_READ(width, data, i))
            first |= c == u"X" and i == 0
            inner |= c == u"X" and i > 0
            small |= c == u"x"
        key = mix(key, first + 2 * inner + 4 * small)
    else:
        if kind == PREFIX:
            stop = min(stop, size)
        elif kind == SUFFIX:
            start = max(0, stop - size)
        for i in range(start, stop):
            key = mix(key, fold(PyUnicode_READ(width, data, i)))
    return key


cdef class Speller:
    """Gives each word one key for each of `columns`: (kind, size, salt) triples."""

    cdef int32_t[::1] kinds, sizes
    cdef uint64_t[::1] salts
    cdef list columns

    def __init__(self, columns):
        self.columns = list(columns)
        self.kinds = numpy.array([column[0] for column in columns], "int32")
        self.sizes = numpy.array([column[1] for column in columns], "int32")
        self.salts = numpy.array([column[2] for column in columns], "uint64")

    def __reduce__(self):
        return Speller, (self.columns,)

    def __call__(self, list words):
        result = numpy.zeros((len(words), self.kinds.shape[0]), "uint64")
        cdef uint64_t[:, ::1] keys = result
        cdef Py_ssize_t i, j
        cdef str word
        for i, word in enumerate(words):
            for j in range(keys.shape[1]):
                if self.kinds[j] != NOTHING:
                    keys[i, j] = spell(
                        word, <Spelling>self.kinds[j], self.sizes[j], self.salts[j]
                    )
        return result
