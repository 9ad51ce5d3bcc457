# Plain data as compact JSON, several times as fast as the standard encoder.

from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_RawRealloc
from libc.math cimport copysign, llround


def dump_json(value, fallback):
    """The UTF-8 that `json.dumps` gives with no spaces and no escaped accents.

    fallback: Gives those bytes for any value that is not of the commonest kinds.
    """
    cdef JsonWriter writer = JsonWriter(fallback)
    writer.write(value, 0)
    return PyBytes_FromStringAndSize(writer.data, writer.size)


cdef enum:
    DEEPEST_JSON = 20  # the fallback reports a cycle
    LONGEST_NUMBER = 32

cdef const char* SHORT_ESCAPES = "btn fr"  # of the codes from 8
cdef const char* HEX_DIGITS = "0123456789abcdef"


@cython.final
@cython.internal
cdef class JsonWriter:
    cdef char* data
    cdef Py_ssize_t size, capacity
    cdef object fallback

    def __cinit__(self, fallback):
        self.fallback = fallback

    def __dealloc__(self):
        PyMem_RawFree(self.data)

    cdef int write(self, value, int depth) except -1:
        cdef int overflow = 0
        cdef long long whole
        cdef double real
        if type(value) is str:
            if self._write_string(<str>value):
                return 0
        elif type(value) is int:
            whole = PyLong_AsLongLongAndOverflow(value, &overflow)
            if not overflow and whole >= 0:
                return self._write_digits(whole, 1)
        elif type(value) is float:
            real = value
            if 1e-4 <= fabs(real) < 1e6 and llround(real * 1e4) / 1e4 == real:
                return self._write_rounded(real)
            if real == 0 and copysign(1, real) > 0:
                return self._add("0.0", 3)
        elif value is None:
            return self._add("null", 4)
        elif type(value) is list and depth < DEEPEST_JSON:
            self._add("[", 1)
            for item in <list>value:
                self.write(item, depth + 1)
                self._add(",", 1)
            return self._close(c"]")
        elif type(value) is dict and depth < DEEPEST_JSON and has_text_keys(value):
            self._add("{", 1)
            for key, item in (<dict>value).items():
                self.write(key, depth + 1)
                self._add(":", 1)
                self.write(item, depth + 1)
                self._add(",", 1)
            return self._close(c"}")
        cdef bytes text = self.fallback(value)
        return self._add(text, len(text))

    cdef int _write_string(self, str value) except -1:
        """Returns 0, having written nothing, if it has half a surrogate pair."""
        cdef Py_ssize_t length, i
        cdef const char* text
        try:
            text = PyUnicode_AsUTF8AndSize(value, &length)
        except UnicodeEncodeError:
            return 0
        cdef char* out = self._room(6 * length + 2)
        cdef uint8_t code
        out[0] = c'"'
        out += 1
        for i in range(length):
            code = text[i]
            if code >= 32 and code != c'"' and code != c"\\":
                out[0] = code
                out += 1
            elif code >= 32 or (8 <= code <= 13 and code != 11):
                out[0], out[1] = c"\\", code if code >= 32 else SHORT_ESCAPES[code - 8]
                out += 2
            else:
                memcpy(out, b"\\u00", 4)
                out[4], out[5] = c"0" + code // 16, HEX_DIGITS[code % 16]
                out += 6
        out[0] = c'"'
        self.size = out + 1 - self.data
        return 1

    cdef int _write_rounded(self, double real) except -1:
        """A number that has at most four decimals."""
        cdef long long scaled = llround(fabs(real) * 1e4)
        self._add("-", real < 0)
        self._write_digits(scaled // 10_000, 1)
        self._add(".", 1)
        self._write_digits(scaled % 10_000, 4)
        while self.data[self.size - 1] == c"0" and self.data[self.size - 2] != c".":
            self.size -= 1
        return 0

    cdef int _write_digits(self, uint64_t whole, int least) except -1:
        cdef char digits[LONGEST_NUMBER]
        cdef int count = 0
        while whole or count < least:
            count += 1
            digits[LONGEST_NUMBER - count] = c"0" + whole % 10
            whole //= 10
        return self._add(digits + LONGEST_NUMBER - count, count)

    cdef int _close(self, char bracket) except -1:
        self.size -= self.data[self.size - 1] == c","
        return self._add(&bracket, 1)

    cdef inline int _add(self, const char* text, Py_ssize_t length) except -1:
        memcpy(self._room(length), text, length)
        self.size += length
        return 0

    cdef inline char* _room(self, Py_ssize_t length) except NULL:
        cdef void* larger
        if self.size + length >= self.capacity:
            larger = PyMem_RawRealloc(self.data, 2 * self.size + length + 8192)
            if larger == NULL:
                raise MemoryError()
            self.data, self.capacity = <char*>larger, 2 * self.size + length + 8192
        return self.data + self.size


cdef bint has_text_keys(dict table):
    for key in table:
        if type(key) is not str:
            return False
    return True
