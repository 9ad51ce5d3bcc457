# Matrix products in floats, of sizes too small for BLAS to pay for its packing.

cdef struct Matrix:
    float* data
    Py_ssize_t row_step, column_step


cdef inline Matrix transposed(Matrix m) noexcept nogil:
    return Matrix(m.data, m.column_step, m.row_step)


cdef inline Matrix corner(Matrix m, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    """The part of a matrix from this element on."""
    m.data += row * m.row_step + column * m.column_step
    return m


cdef void add_product(
    Matrix c, Matrix a, Matrix b, Py_ssize_t rows, Py_ssize_t depth, Py_ssize_t columns
) noexcept nogil:
    """c += a @ b. The rows of b and c are contiguous, and a multiple of LANES long."""
    cdef Py_ssize_t column = 0
    while column + 2 * LANES <= columns:
        add_panel(corner(c, 0, column), a, corner(b, 0, column), rows, depth, 2)
        column += 2 * LANES
    if column < columns:
        add_panel(corner(c, 0, column), a, corner(b, 0, column), rows, depth, 1)


cdef inline void add_panel(
    Matrix c, Matrix a, Matrix b, Py_ssize_t rows, Py_ssize_t depth, int vectors
) noexcept nogil:
    cdef Py_ssize_t row = 0
    while row + 6 <= rows:
        add_tile(corner(c, row, 0), corner(a, row, 0), b, 6, depth, vectors)
        row += 6
    while row + 2 <= rows:
        add_tile(corner(c, row, 0), corner(a, row, 0), b, 2, depth, vectors)
        row += 2
    if row < rows:
        add_tile(corner(c, row, 0), corner(a, row, 0), b, 1, depth, vectors)


cdef inline void add_tile(
    Matrix c, Matrix a, Matrix b, int rows, Py_ssize_t depth, int vectors
) noexcept nogil:
    """The compiler unrolls this for each constant `rows` and `vectors`."""
    cdef vec sums[6][2]
    cdef vec factor
    cdef Py_ssize_t k
    cdef int r, v
    for r in range(rows):
        for v in range(vectors):
            sums[r][v] = vload(c.data + r * c.row_step + v * LANES)
    for k in range(depth):
        for r in range(rows):
            factor = vsplat(a.data[r * a.row_step + k * a.column_step])
            for v in range(vectors):
                sums[r][v] = vfma(
                    factor, vload(b.data + k * b.row_step + v * LANES), sums[r][v]
                )
    for r in range(rows):
        for v in range(vectors):
            vstore(c.data + r * c.row_step + v * LANES, sums[r][v])
