# Hashing what a word's spelling says about it.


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
    if kind == NOTHING:
        return 0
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


@cython.final
cdef class Speller:
    """Gives each word one key for each of `columns`: (kind, size, salt) triples."""

    cdef readonly list columns
    cdef uint64_t[:, ::1] plan
    cdef Py_ssize_t size

    def __cinit__(self, columns):
        self.columns = list(columns)
        self.plan = numpy.array(self.columns, "uint64").reshape(-1, 3)
        self.size = self.plan.shape[0]

    def __call__(self, list words):
        result = numpy.empty((len(words), self.size), "uint64")
        cdef uint64_t[:, ::1] keys = result
        if result.size:
            self.write(words, &keys[0, 0])
        return result

    cdef write(self, list words, uint64_t* keys):
        cdef Py_ssize_t j
        for word in words:
            if not isinstance(word, str):
                raise TypeError(f"Expected a string, not {word!r}")
            for j in range(self.size):
                keys[j] = spell(
                    <str>word, <Spelling>self.plan[j, 0], self.plan[j, 1], self.plan[j, 2]
                )
            keys += self.size
