# Small dense products. BLAS would repack the weights at every call, which costs
# more than the product itself for the few rows of one sentence.

cdef enum:
    TILE = 4  # rows at a time: with PANEL, twelve sums that stay in registers
    PANEL = 3  # vectors of columns at a time


cdef inline void multiply_tile(
    const float* x,
    Py_ssize_t x_stride,
    Py_ssize_t depth,
    const float* panel,
    float* y,
    Py_ssize_t y_stride,
    int rows,
    int vectors,
) noexcept nogil:
    """The compiler unrolls this for each constant `rows` and `vectors`."""
    cdef vec sums[TILE][PANEL]
    cdef vec factor
    cdef Py_ssize_t k
    cdef int r, v
    for r in range(rows):
        for v in range(vectors):
            sums[r][v] = vload(panel + v * LANES)
    for k in range(depth):
        panel += vectors * LANES
        for r in range(rows):
            factor = vsplat(x[r * x_stride + k])
            for v in range(vectors):
                sums[r][v] = vfma(factor, vload(panel + v * LANES), sums[r][v])
    for r in range(rows):
        for v in range(vectors):
            vstore(y + r * y_stride + v * LANES, sums[r][v])


cdef inline void multiply_panel(
    const float* x,
    Py_ssize_t x_stride,
    Py_ssize_t count,
    Py_ssize_t depth,
    const float* panel,
    float* y,
    Py_ssize_t y_stride,
    int vectors,
) noexcept nogil:
    while count >= TILE:
        multiply_tile(x, x_stride, depth, panel, y, y_stride, TILE, vectors)
        x += TILE * x_stride
        y += TILE * y_stride
        count -= TILE
    if count == 3:
        multiply_tile(x, x_stride, depth, panel, y, y_stride, 3, vectors)
    elif count == 2:
        multiply_tile(x, x_stride, depth, panel, y, y_stride, 2, vectors)
    elif count == 1:
        multiply_tile(x, x_stride, depth, panel, y, y_stride, 1, vectors)


cdef class Affine:
    """y = x @ weights + bias, with y padded to `width` columns."""

    cdef readonly Py_ssize_t depth, size, width
    cdef float[::1] panels  # for each panel: its bias, then its rows of weights

    def __init__(self, weights, bias):
        self.depth, self.size = weights.shape
        self.width = padded(self.size)
        matrix = numpy.zeros((self.depth + 1, self.width), "float32")
        matrix[0, :self.size] = bias
        matrix[1:, :self.size] = weights
        panels = numpy.split(matrix, range(PANEL * LANES, self.width, PANEL * LANES), 1)
        self.panels = numpy.concatenate(
            panels, axis=None, out=aligned_zeros(matrix.size, "float32")
        )

    cdef void apply(
        self, const float* x, Py_ssize_t x_stride, Py_ssize_t count, float* y
    ) noexcept nogil:
        cdef Py_ssize_t column = 0, depth = self.depth, width = self.width
        cdef const float* panel
        while column < width:
            panel = &self.panels[column * (depth + 1)]
            if width - column >= PANEL * LANES:
                multiply_panel(x, x_stride, count, depth, panel, y + column, width, PANEL)
            elif width - column == 2 * LANES:
                multiply_panel(x, x_stride, count, depth, panel, y + column, width, 2)
            else:
                multiply_panel(x, x_stride, count, depth, panel, y + column, width, 1)
            column += PANEL * LANES
