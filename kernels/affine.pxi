# Small dense products in 16-bit integers, which run twice as fast as floats. BLAS
# would repack the weights at each call, at more than the cost of a short sentence.

cdef enum:
    TILE = 4  # rows at a time; with PANEL, as many sums as stay in registers
    FUSED_TILE = 8  # for `fused_sdot`, which needs more sums to hide its latency
    PANEL = 2  # vectors of columns at a time
    DEEPEST = 8192


@cython.final
@cython.internal
cdef class Affine:
    """y = x @ weights + bias, for x in 16-bit integers and y in floats.

    `bound` holds the most that each column of x @ weights can reach; the weights are
    rounded as finely as 32-bit sums then allow. Rows of x are read up to an even
    length, and rows of y are padded to `width`.
    """

    cdef Py_ssize_t pairs, width
    cdef int16_t[::1] panels  # for each panel, for each pair of rows, its columns
    cdef float[::1] scale, bias

    def __init__(self, weights, bias, bound):
        depth, size = weights.shape
        if depth > DEEPEST:
            raise ValueError(f"A layer has {depth} inputs; the limit is {DEEPEST}")
        self.pairs, self.width = (depth + 1) // 2, padded(size)
        extra = (0, self.width - size)
        # Short of 2^31 by as much as rounding the weights can add.
        scale = numpy.maximum(bound / 2e9, abs(weights).max(axis=0) / 32767) + 1e-30
        whole = numpy.pad(numpy.rint(weights / scale), [(0, depth % 2), extra])
        whole = whole.astype("int16").reshape(self.pairs, 2, self.width).swapaxes(1, 2)
        panels = numpy.split(whole, range(PANEL * LANES, self.width, PANEL * LANES), 1)
        self.panels = numpy.concatenate(
            panels, axis=None, out=aligned_zeros(whole.size, "int16")
        )
        self.scale = numpy.pad(scale, extra).astype("float32")
        self.bias = numpy.pad(bias, extra).astype("float32")

    cdef void apply(
        self, const int16_t* x, Py_ssize_t stride, Py_ssize_t count, float* y
    ) noexcept nogil:
        cdef Product product = Product(
            x, stride, self.pairs, &self.panels[0], &self.scale[0], &self.bias[0], y,
            self.width,
        )
        multiply_rows(&product, count)


cdef struct Product:
    const int16_t* x
    Py_ssize_t stride
    Py_ssize_t pairs
    const int16_t* panels
    const float* scale
    const float* bias
    float* y
    Py_ssize_t width


cdef void multiply_rows(const Product* p, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t column = 0
    while column + PANEL * LANES <= p.width:
        multiply_panel(p, count, column, PANEL)
        column += PANEL * LANES
    if column < p.width:
        multiply_panel(p, count, column, 1)


cdef inline inlined multiply_panel(
    const Product* p, Py_ssize_t count, Py_ssize_t column, int vectors
) noexcept nogil:
    cdef Py_ssize_t row = 0
    while row + FUSED_TILE <= count and has_fused_sdot():
        multiply_tile(p, row, column, FUSED_TILE, vectors)
        row += FUSED_TILE
    while row + TILE <= count:
        multiply_tile(p, row, column, TILE, vectors)
        row += TILE
    if row + 2 <= count:
        multiply_tile(p, row, column, 2, vectors)
        row += 2
    if row < count:
        multiply_tile(p, row, column, 1, vectors)


cdef inline inlined multiply_tile(
    const Product* p, Py_ssize_t row, Py_ssize_t column, int rows, int vectors
) noexcept nogil:
    """The compiler unrolls this for each constant `rows` and `vectors`."""
    cdef ivec sums[FUSED_TILE][PANEL]
    cdef svec pair, weights
    cdef const int16_t* x = p.x + row * p.stride
    cdef const int16_t* panel = p.panels + 2 * p.pairs * column
    cdef Py_ssize_t k, at
    cdef int r, v
    for r in range(rows):
        for v in range(vectors):
            sums[r][v] = izero()
    for k in range(p.pairs):
        for r in range(rows):
            pair = ssplat_pair(x + r * p.stride + 2 * k)
            for v in range(vectors):
                weights = sload(panel + 2 * LANES * v)
                if rows == FUSED_TILE:
                    sums[r][v] = fused_sdot(pair, weights, sums[r][v])
                else:
                    sums[r][v] = sdot(pair, weights, sums[r][v])
        panel += 2 * LANES * vectors
    for r in range(rows):
        for v in range(vectors):
            at = column + v * LANES
            vstore(
                p.y + (row + r) * p.width + at,
                vfma(ito_float(sums[r][v]), vload(p.scale + at), vload(p.bias + at)),
            )
