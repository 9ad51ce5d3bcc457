# Changing weights and rows, rounded to 16 bits for `multiply_rows`.
#
# Elements k and k + LANES of a row make a pair, which saves shuffling. A row is padded
# with zeros to a multiple of 2 * LANES.

cdef inline vec magnitudes(const float* x, Py_ssize_t size) noexcept nogil:
    """Each lane's largest absolute value, and never 0."""
    cdef vec highest = vsplat(1e-20), lowest = vsplat(0)
    cdef Py_ssize_t at
    for at from 0 <= at < size by LANES:
        highest, lowest = vmax(highest, vload(x + at)), vmin(lowest, vload(x + at))
    return vmax(highest, vsub(vsplat(0), lowest))


cdef inline void round_row(
    int16_t* to, const float* row, Py_ssize_t width, float step
) noexcept nogil:
    cdef vec scale = vsplat(1 / step), second
    cdef Py_ssize_t at
    for at from 0 <= at < width by 2 * LANES:
        second = vload(row + at + LANES) if at + LANES < width else vsplat(0)
        sstore(to + at, sround(vmul(vload(row + at), scale), vmul(second, scale)))


cdef void round_panels(
    int16_t* to, Matrix weights, Py_ssize_t rows_joined, Py_ssize_t width,
    Py_ssize_t columns, float step,
) noexcept nogil:
    """The weights for an input of `rows_joined` rows, each from `round_row`."""
    cdef vec scale = vsplat(1 / step), second
    cdef Py_ssize_t left, joined, at, k, column
    cdef const float* first
    for left from 0 <= left < columns by PANEL * LANES:
        for joined in range(rows_joined):
            for at from 0 <= at < width by 2 * LANES:
                for k in range(at, at + LANES):
                    for column from left <= column < min(columns, left + PANEL * LANES) by LANES:
                        first = corner(weights, joined * width + k, column).data
                        second = vsplat(0)
                        if k + LANES < width:
                            second = vload(first + LANES * weights.row_step)
                        sstore(to, sround(vmul(vload(first), scale), vmul(second, scale)))
                        to += 2 * LANES
