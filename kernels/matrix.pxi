# A view of part of a table of floats.

cdef struct Matrix:
    float* data
    Py_ssize_t row_step


cdef inline Matrix corner(Matrix m, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    """The part from that row and column on."""
    return Matrix(m.data + row * m.row_step + column, m.row_step)
