# The window network at prediction time. A word's product with the hidden layer's
# weights, for each place in the window, is computed once and kept as 16-bit
# integers. A token then costs one addition a place and the output product.

cdef enum:
    BLOCK = 32  # words at a time, so that their activations stay in the L1 cache
    LOOKAHEAD = 5  # words between prefetching a row and reading it
    LIMIT = 32000  # the range given to 16-bit numbers, with room left for rounding


cdef class WindowKernel:
    """Layer norm, window layer and output layer, with room for `size_in_bytes` of
    cached words (at least `least_capacity` of them).

    `table` is (rows, nI), `gain` and `shift` (nI,), `hidden` (places, nI, nH) and
    `output` (nH, nO). The activation clips to [`low`, `high`].
    """

    cdef readonly object cache
    cdef readonly Py_ssize_t capacity, reach, score_width
    cdef int16_t[:, ::1] products
    cdef const float[:, ::1] table
    cdef int16_t[::1] bias, low, high
    cdef Affine first, last
    cdef Py_ssize_t width
    cdef float epsilon

    def __init__(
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
        size_in_bytes,
        least_capacity,
    ):
        places, inputs, units = hidden.shape
        if table.shape[1] != inputs or len(output) != units or places % 2 == 0:
            raise ValueError(
                f"Layers of {table.shape}, {hidden.shape} and {output.shape} do not fit"
            )
        self.table, self.epsilon = table, epsilon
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
        self.score_width = self.last.width

        self.capacity = max(size_in_bytes // (2 * self.first.width), least_capacity)
        self.cache = aligned_zeros((self.capacity, self.first.width), "int16")
        self.products = self.cache

    def fill(
        self, Py_ssize_t slot, const int32_t[:, ::1] rows, const float[:, ::1] extra
    ):
        """Cache words from `slot` on. A word is the sum of its `rows` of the table,
        plus its row of `extra` unless that is None."""
        cdef Py_ssize_t count = rows.shape[0], inputs = self.table.shape[1]
        cdef Py_ssize_t block = min(count, BLOCK), start = 0, i, j
        cdef Py_ssize_t stride = padded(inputs), width = self.first.width
        if not 0 <= slot <= self.capacity - count:
            raise IndexError(f"{count} words do not fit the cache from slot {slot}")
        if extra is not None and (extra.shape[0] != count or extra.shape[1] != inputs):
            raise ValueError(f"Expected extra inputs of shape ({count}, {inputs})")
        if count and rows.shape[1]:
            check_rows(&rows[0, 0], count * rows.shape[1], self.table.shape[0])
        cdef Buffer scratch = Buffer((block * (width + stride) + stride) * sizeof(float))
        cdef float* y = <float*>scratch.data
        cdef float* word = y + block * width
        cdef int16_t* x = <int16_t*>(word + stride)
        with nogil:
            while start < count:
                block = min(count - start, BLOCK)
                for i in range(start, start + block):
                    for j in range(rows.shape[1]):
                        prefetch_row(&self.table[rows[i, j], 0], inputs * sizeof(float))
                for i in range(start, start + block):
                    memset(word, 0, stride * sizeof(float))
                    if extra is not None:
                        memcpy(word, &extra[i, 0], inputs * sizeof(float))
                    for j in range(rows.shape[1]):
                        add(word, &self.table[rows[i, j], 0], inputs)
                    normalise(word, inputs, self.epsilon)
                    to_integers(word, stride, x + (i - start) * stride)
                self.first.apply(x, stride, block, y)
                to_integers(y, block * width, &self.products[slot + start, 0])
                start += block

    def score(
        self,
        const int32_t[::1] slots,
        Py_ssize_t offset,
        const int32_t[::1] bounds,
        float[:, ::1] scores,
        Py_ssize_t start,
        Py_ssize_t stop,
    ):
        """Write the `scores` of the words from `start` to `stop`. `slots` says where
        they and their neighbours are cached, from the word `offset` on."""
        cdef Py_ssize_t width = self.width, reach = self.reach
        cdef Py_ssize_t known = offset + slots.shape[0]
        if not (
            0 <= offset <= max(start - reach, 0)
            and 0 <= start < stop <= scores.shape[0]
            and known >= min(stop + reach, scores.shape[0])
            and scores.shape[1] == self.last.width
        ):
            raise ValueError("The slots and scores do not fit the range of words")
        check_rows(&slots[0], slots.shape[0], self.capacity)
        cdef Py_ssize_t s = find_sequence(bounds, start), block, t, u, places
        cdef Buffer scratch = Buffer(
            BLOCK * width * sizeof(int16_t) + (2 * reach + 1) * sizeof(void*)
        )
        cdef int16_t* hidden = <int16_t*>scratch.data
        cdef const int16_t** rows = <const int16_t**>(hidden + BLOCK * width)
        with nogil:
            while start < stop:
                block = min(stop - start, BLOCK)
                for t in range(start, start + block):
                    while s < bounds.shape[0] - 2 and bounds[s + 1] <= t:
                        s += 1
                    if t + LOOKAHEAD < known:
                        prefetch_row(
                            &self.products[slots[t + LOOKAHEAD - offset], 0],
                            self.first.width * sizeof(int16_t),
                        )
                    places = 0
                    for u in range(
                        max(t - reach, bounds[s], 0),
                        min(t + reach + 1, bounds[s + 1], known),
                    ):
                        rows[places] = &self.products[
                            slots[u - offset], (u - t + reach) * width
                        ]
                        places += 1
                    self._activate(rows, places, hidden + (t - start) * width)
                self.last.apply(hidden, width, block, &scores[start, 0])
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


cdef Py_ssize_t find_sequence(const int32_t[::1] bounds, Py_ssize_t word) except -1:
    """The sequence that holds a word, by bisection."""
    cdef Py_ssize_t low = 0, high = bounds.shape[0] - 1, middle
    if high < 1:
        raise ValueError("There are words but no sequences")
    while high - low > 1:
        middle = (low + high) // 2
        if bounds[middle] <= word:
            low = middle
        else:
            high = middle
    return low
