# Rows of floats to decimal text and back, for vector files.

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport fabs, isfinite, pow

# Nine significant digits tell every float32 from its neighbours.
cdef enum:
    LONGEST_DECIMAL = 16  # " -0.000123456789"
    LARGEST_POWER = 64

cdef double POWERS_OF_TEN[2 * LARGEST_POWER + 1]
cdef char DIGIT_GROUPS[4 * 10_000]


cdef fill_decimal_tables():
    cdef int i
    for i in range(2 * LARGEST_POWER + 1):
        POWERS_OF_TEN[i] = pow(10, i - LARGEST_POWER)
    for i in range(4 * 10_000):
        DIGIT_GROUPS[i] = c"0" + i // 4 // <int>power_of_ten(3 - i % 4) % 10


fill_decimal_tables()


cdef inline double power_of_ten(Py_ssize_t power) noexcept nogil:
    if -LARGEST_POWER <= power <= LARGEST_POWER:
        return POWERS_OF_TEN[LARGEST_POWER + power]
    return pow(10, power)


cdef inline char* write_digits(char* out, uint32_t digits) noexcept nogil:
    """The last eight of them."""
    memcpy(out, DIGIT_GROUPS + 4 * (digits // 10_000u % 10_000u), 4)
    memcpy(out + 4, DIGIT_GROUPS + 4 * (digits % 10_000u), 4)
    return out + 8


cdef inline char* write_decimal(char* out, float value) noexcept nogil:
    cdef double size = fabs(value)
    cdef uint64_t bits
    memcpy(&bits, &size, 8)
    out[0] = c"-"
    out += value < 0
    if size == 0:
        memcpy(out, b"0.0", 3)
        return out + 3
    # The binary exponent times log10(2), rounded down, is at most one too low.
    cdef int power = ((<int>(bits >> 52) - 1023) * 1233 + 64 * 4096) // 4096 - 64
    power += size * power_of_ten(8 - power) >= 999_999_999.5
    cdef uint32_t digits = <uint32_t>(size * power_of_ten(8 - power) + 0.5)
    cdef char first = c"0" + digits // 100_000_000u
    if -4 <= power < 0:
        memcpy(out, b"0.000", 5)
        out[1 - power] = first
        return write_digits(out + 2 - power, digits)
    out[0], out[1] = first, c"."
    out = write_digits(out + 2, digits)
    if power == 0:
        return out
    out[0], out[1] = c"e", c"-" if power < 0 else c"+"
    memcpy(out + 2, DIGIT_GROUPS + 4 * abs(power) + 2, 2)
    return out + 4


def format_rows(list keys not None, const float[:, ::1] table not None):
    """A line of bytes for each key: the key and its row, separated by spaces."""
    cdef Py_ssize_t width = table.shape[1], i, j
    if len(keys) != table.shape[0]:
        raise ValueError("The keys do not fit the table")
    cdef Buffer text = Buffer(
        sum(map(len, keys)) + len(keys) * (width * LONGEST_DECIMAL + 1)
    )
    cdef char* out = <char*>text.data
    cdef bytes key
    for i in range(table.shape[0]):
        key = keys[i]
        memcpy(out, <const char*>key, len(key))
        out += len(key)
        for j in range(width):
            if not isfinite(table[i, j]):
                raise ValueError("The table holds NaN or infinity")
            out[0] = c" "
            out = write_decimal(out + 1, table[i, j])
        out[0] = c"\n"
        out += 1
    return PyBytes_FromStringAndSize(<char*>text.data, out - <char*>text.data)


cdef inline bint is_decimal_digit(char character) noexcept nogil:
    return c"0" <= character <= c"9"


cdef inline const char* read_decimal(const char* text, float* value) noexcept nogil:
    """The end of the finite number that `text` starts with, or else NULL."""
    cdef uint64_t digits = 0, full = 100_000_000_000_000_000ull
    cdef Py_ssize_t power = 0, exponent = 0
    cdef int sign = 1 - 2 * (text[0] == c"-"), exponent_sign
    text += (text[0] == c"-") | (text[0] == c"+")
    if not is_decimal_digit(text[text[0] == c"."]):
        return NULL
    while is_decimal_digit(text[0]):
        if digits < full:
            digits = 10 * digits + (text[0] - c"0")
        else:
            power += 1
        text += 1
    if text[0] == c".":
        text += 1
        while is_decimal_digit(text[0]):
            if digits < full:
                digits = 10 * digits + (text[0] - c"0")
                power -= 1
            text += 1
    if text[0] == c"e" or text[0] == c"E":
        exponent_sign = 1 - 2 * (text[1] == c"-")
        text += 1 + (text[1] == c"-" or text[1] == c"+")
        if not is_decimal_digit(text[0]):
            return NULL
        while is_decimal_digit(text[0]):
            exponent = min(10 * exponent + (text[0] - c"0"), 10_000)
            text += 1
        power += exponent_sign * exponent
    value[0] = <float>(sign * <double><long long>digits * power_of_ten(power))
    return text if isfinite(value[0]) else NULL


def parse_rows(list rows not None, float[:, ::1] table not None):
    """Fill the table from strings of numbers that are separated by spaces.

    Returns the indices of the strings that do not hold exactly a row of finite numbers.
    """
    cdef Py_ssize_t i, j, size
    cdef const char* text
    cdef const char* end
    if len(rows) != table.shape[0]:
        raise ValueError("The rows do not fit the table")
    faulty = []
    for i in range(table.shape[0]):
        text = PyUnicode_AsUTF8AndSize(rows[i], &size)  # which ends in a zero byte
        end = text + size
        for j in range(table.shape[1]):
            while text[0] == c" ":
                text += 1
            text = read_decimal(text, &table[i, j])
            if text == NULL or (text != end and text[0] != c" "):
                text = NULL
                break
        if text != end:
            faulty.append(i)
    return faulty
