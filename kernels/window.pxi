# The window network at prediction time. A word's product with the hidden layer's
# weights, for each place in the window, is computed once and kept as 16-bit
# integers. A token then costs one addition a place and the output product.

cdef enum:
    BLOCK = 32  # words at a time, so that their activations stay in the L1 cache
    LOOKAHEAD = 5  # words between prefetching a row and reading it
    LIMIT = 32000  # the range given to 16-bit numbers, with room left for rounding


@cython.final
cdef class WindowKernel:
    """Embedding table, layer norm, window layer and output layer.

    `table` is (rows, nI), `gain` and `shift` (nI,), `hidden` (places, nI, nH) and
    `output` (nH, nO). The activation clips to [`low`, `high`]. With `scales`, (rows, 1),
    the table is bytes, and each row is multiplied by its scale.
    """

    cdef const float[:, ::1] table  # or its scales
    cdef const signed char[:, ::1] levels
    cdef bint is_scaled
    cdef Py_ssize_t inputs
    cdef int16_t[::1] bias, low, high
    cdef Affine first, last
    cdef Py_ssize_t reach, width
    cdef float epsilon

    def __cinit__(
        self,
        *,
        table,
        gain,
        shift,
        epsilon,
        hidden,
        hidden_bias,
        low,
        high,
        output,
        output_bias,
        scales=None,
    ):
        places, inputs, units = hidden.shape
        if table.shape[1] != inputs or len(output) != units or places % 2 == 0:
            raise ValueError(
                f"Layers of {table.shape}, {hidden.shape} and {output.shape} do not fit"
            )
        self.inputs, self.epsilon, self.is_scaled = inputs, epsilon, scales is not None
        if self.is_scaled:
            self.levels, self.table = table, scales.reshape(len(table), 1)
        else:
            self.table = table
        self.reach = places // 2
        self.width = 2 * padded((units + 1) // 2)
        extra = (0, self.width - units)
        hidden = numpy.pad(hidden, [(0, 0), (0, 0), extra]).astype("float64")
        bias = numpy.pad(hidden_bias, extra)

        # Layer norm gives a row of length sqrt(nI). That bounds each unit's sum, and
        # so fixes the value of one step of its integers.
        weights, constant = inputs**0.5 * gain[:, None] * hidden, shift @ hidden
        lengths = numpy.linalg.norm(weights, axis=1)
        step = ((lengths + abs(constant)).sum(axis=0) + abs(bias) + 1e-20) / LIMIT
        self.first = Affine(
            numpy.hstack(weights / step) / LIMIT,
            (constant / step).ravel(),
            (lengths / step).ravel(),
        )
        ends = numpy.clip([low / step, high / step], -LIMIT, LIMIT)
        self.bias, self.low, self.high = numpy.rint([bias / step, *ends]).astype("int16")

        output = output * step[:units, None]
        reached = ends[:, :units, None] * output
        bound = numpy.maximum(reached.max(axis=0).sum(0), -reached.min(axis=0).sum(0))
        self.last = Affine(output, output_bias, bound)

    cdef project(
        self,
        const int32_t* rows,
        Py_ssize_t columns,
        const float* extra,
        Py_ssize_t count,
        int16_t* products,
    ):
        """Write the `products` of some words. Each is the sum of `columns` of the
        table's `rows`, and of a row of `extra` unless that is NULL."""
        cdef Py_ssize_t inputs = self.inputs, block = min(count, BLOCK), i, j
        cdef Py_ssize_t stride = padded(inputs), width = self.first.width
        cdef Buffer scratch = Buffer((block * (width + stride) + stride) * sizeof(float))
        cdef float* y = <float*>scratch.data
        cdef float* word = y + block * width
        cdef int16_t* x = <int16_t*>(word + stride)
        cdef const float* row
        with nogil:
            while count:
                block = min(count, BLOCK)
                for j in range(block * columns):
                    prefetch_row(&self.table[rows[j], 0], self.table.strides[0])
                    if self.is_scaled:
                        prefetch_row(&self.levels[rows[j], 0], inputs)
                for i in range(block):
                    memset(word, 0, stride * sizeof(float))
                    if extra != NULL:
                        add(word, extra, inputs)
                        extra += inputs
                    for j in range(columns):
                        row = &self.table[rows[j], 0]
                        if self.is_scaled:
                            add_levels(word, &self.levels[rows[j], 0], row[0], inputs)
                        else:
                            add(word, row, inputs)
                    rows += columns
                    normalise(word, inputs, self.epsilon)
                    to_integers(word, stride, x + i * stride)
                self.first.apply(x, stride, block, y)
                to_integers(y, block * width, products)
                products += block * width
                count -= block

    cdef score(
        self,
        const int16_t* products,
        const int32_t* slot,
        Py_ssize_t known,
        const int32_t* bound,
        Py_ssize_t start,
        Py_ssize_t stop,
        float* scores,
    ):
        """Write the `scores` of the words from `start` to `stop`. Word t, below `known`,
        has the row slot[t] of `products`. `bound` begins at the first word's sequence."""
        cdef Py_ssize_t width = self.width, reach = self.reach, size = self.first.width
        cdef Py_ssize_t block, t, u, places
        cdef Buffer scratch = Buffer(
            BLOCK * width * sizeof(int16_t) + (2 * reach + 1) * sizeof(void*)
        )
        cdef int16_t* hidden = <int16_t*>scratch.data
        cdef const int16_t** rows = <const int16_t**>(hidden + BLOCK * width)
        with nogil:
            while start < stop:
                block = min(stop - start, BLOCK)
                for t in range(start, start + block):
                    if t == bound[1]:
                        bound += 1
                    if t + LOOKAHEAD < known:
                        prefetch_row(products + slot[t + LOOKAHEAD] * size, 2 * size)
                    places = 0
                    for u in range(max(t - reach, bound[0]), min(t + reach + 1, bound[1])):
                        rows[places] = products + slot[u] * size + (u - t + reach) * width
                        places += 1
                    self._activate(rows, places, hidden + (t - start) * width)
                self.last.apply(hidden, width, block, scores + start * self.last.width)
                start += block

    cdef inline void _activate(
        self, const int16_t** rows, Py_ssize_t places, int16_t* hidden
    ) noexcept nogil:
        cdef const int16_t* bias = &self.bias[0]
        cdef const int16_t* low = &self.low[0]
        cdef const int16_t* high = &self.high[0]
        cdef Py_ssize_t j = 0, place, width = self.width
        cdef svec total
        while j < width:
            total = sload(bias + j)
            for place in range(places):
                total = sadd(total, sload(rows[place] + j))
            sstore(hidden + j, smin(smax(total, sload(low + j)), sload(high + j)))
            j += 2 * LANES


cdef inline void prefetch_row(const void* row, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((size + 63) // 64):
        prefetch(<const char*>row + 64 * line)


cdef inline void add(float* x, const float* y, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(size):
        x[j] += y[j]


cdef inline void add_levels(
    float* x, const signed char* y, float scale, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(size):
        x[j] += scale * y[j]


cdef inline void to_integers(
    const float* x, Py_ssize_t size, int16_t* y
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(size):
        # Truncating a positive number plus a half rounds it, and vectorises anywhere.
        y[j] = <int32_t>(x[j] + <float>32768.5) - 32768


cdef inline void normalise(float* x, Py_ssize_t size, float epsilon) noexcept nogil:
    """Centre a row, whose padding is zero, and scale it to the length LIMIT."""
    cdef Py_ssize_t j
    cdef vec total = vsplat(0), value
    for j in range(padded(size) // LANES):
        total = vadd(total, vload(x + j * LANES))
    cdef float mean = sum_lanes(total) / size
    for j in range(size):
        x[j] -= mean
    total = vsplat(0)
    for j in range(padded(size) // LANES):
        value = vload(x + j * LANES)
        total = vfma(value, value, total)
    cdef float factor = LIMIT / sqrtf(sum_lanes(total) + size * epsilon)
    for j in range(size):
        x[j] *= factor


cdef inline float sum_lanes(vec x) noexcept nogil:
    cdef float lanes[LANES]
    cdef float total = 0
    cdef Py_ssize_t j
    vstore(lanes, x)
    for j in range(LANES):
        total += lanes[j]
    return total
