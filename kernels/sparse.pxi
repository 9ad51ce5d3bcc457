# The product of a sparse matrix and a dense one, and transposing.

cdef enum:
    SUMS = 8  # vectors of columns at a time


cdef struct Addend:
    float factor
    int32_t start  # of a row of the dense matrix, in floats


cdef struct Addends:
    # Row r has counts[r] of them, from r * capacity on.
    Addend* items
    int32_t* counts
    Py_ssize_t capacity


cdef inline void append_row(
    const float* values, Py_ssize_t size,
    Addends a, Py_ssize_t row, Py_ssize_t row_step,
    Addends transposed, Py_ssize_t start,
) noexcept nogil:
    """Make the values that are not 0 a row of `a`, and a column of `transposed`.

    row_step: Of the dense matrix that `a` will multiply.
    start: Of the dense row that the column will multiply.
    """
    cdef Addend* item = a.items + row * a.capacity
    cdef Py_ssize_t first, j
    cdef uint64_t bits
    cdef vec value
    for first from 0 <= first < size by 64:
        bits = 0
        for j from 0 <= j < min(64, size - first) by LANES:
            value = vload(values + first + j)
            bits |= <uint64_t>vat_least(vmul(value, value), vsplat(1e-36)) << j
        while bits:
            j = first + lowest_bit(bits)
            bits &= bits - 1
            item[0] = Addend(values[j], <int32_t>(j * row_step))
            item += 1
            transposed.items[j * transposed.capacity + transposed.counts[j]] = Addend(
                values[j], <int32_t>start
            )
            transposed.counts[j] += 1
    a.counts[row] = item - (a.items + row * a.capacity)


cdef void sparse_product(
    Matrix c, Addends a, const float* b, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    """c = a @ b, for a multiple of LANES columns."""
    # Even panels, since a narrow last one would wait on its own sums.
    cdef Py_ssize_t left = columns // LANES, panels = (left + SUMS - 1) // SUMS, vectors
    while panels:
        vectors = left // panels
        if vectors == 8:
            sum_panel(c, a, b, rows, 8)
        elif vectors == 7:
            sum_panel(c, a, b, rows, 7)
        elif vectors == 6:
            sum_panel(c, a, b, rows, 6)
        elif vectors == 5:
            sum_panel(c, a, b, rows, 5)
        elif vectors == 4:
            sum_panel(c, a, b, rows, 4)
        else:
            sum_panel(c, a, b, rows, vectors)
        c.data += vectors * LANES
        b += vectors * LANES
        left -= vectors
        panels -= 1


cdef inline void sum_panel(
    Matrix c, Addends a, const float* b, Py_ssize_t rows, int vectors
) noexcept nogil:
    """The compiler unrolls this for each constant `vectors`."""
    cdef vec sums[SUMS]
    cdef Addend addend
    cdef Py_ssize_t row, k
    cdef int v
    for row in range(rows):
        for v in range(vectors):
            sums[v] = vsplat(0)
        for k in range(a.counts[row]):
            addend = a.items[row * a.capacity + k]
            for v in range(vectors):
                sums[v] = vfma(
                    vsplat(addend.factor), vload(b + addend.start + v * LANES), sums[v]
                )
        for v in range(vectors):
            vstore(c.data + row * c.row_step + v * LANES, sums[v])


cdef void transpose(Matrix to, Matrix m, Py_ssize_t rows, Py_ssize_t columns) noexcept nogil:
    """For multiples of LINE. A block at a time, so that cache lines are used whole."""
    cdef Py_ssize_t top, left, i, j
    for top from 0 <= top < rows by LINE:
        for left from 0 <= left < columns by LINE:
            for i from top <= i < top + LINE by 4:
                for j from left <= j < left + LINE by 4:
                    transpose_4x4(
                        to.data + j * to.row_step + i, to.row_step,
                        m.data + i * m.row_step + j, m.row_step,
                    )
