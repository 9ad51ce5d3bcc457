# The window network at prediction time. A word's product with the hidden layer's
# weights, for each place in the window, is computed once and kept as 16-bit
# integers. A token then costs one addition a place and the output product.

cdef enum:
    BLOCK = 48  # words at a time, so that their activations stay in the L1 cache
    LOOKAHEAD = 4  # words between prefetching a row and reading it


cdef class WindowKernel:
    """Layer norm, window layer and output layer, with room for `size_in_bytes` of
    cached words (at least `least_capacity` of them).

    `table` is (rows, nI), `gain` and `shift` (nI,), `hidden` (places, nI, nH) and
    `output` (nH, nO). The activation clips to [`low`, `high`].
    """

    cdef readonly object cache
    cdef readonly Py_ssize_t capacity, reach
    cdef int16_t[:, ::1] products
    cdef const float[:, ::1] table
    cdef float[::1] scale, bias
    cdef Affine first, last
    cdef Py_ssize_t width
    cdef float low, high, epsilon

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
        self.table = table
        self.reach = places // 2
        self.low, self.high, self.epsilon = low, high, epsilon
        # A whole number of vectors of 16-bit integers.
        self.width = padded((units + 1) // 2) * 2
        extra = (0, self.width - units)

        hidden = numpy.pad(hidden, [(0, 0), (0, 0), extra])
        weights, constant = gain[:, None] * hidden, shift @ hidden
        # A normalised row is at most sqrt(nI) long, so no window's sum can overflow.
        bound = inputs**0.5 * numpy.linalg.norm(weights, axis=1) + abs(constant)
        scale = numpy.maximum(bound.sum(axis=0), 1e-20) / (32_700 - places)
        self.scale = scale.astype("float32")
        self.bias = numpy.pad(hidden_bias, extra).astype("float32")
        self.first = Affine(numpy.hstack(weights / scale), (constant / scale).ravel())
        self.last = Affine(output, output_bias)

        self.capacity = max(size_in_bytes // (2 * self.first.width), least_capacity)
        self.cache = aligned_zeros((self.capacity, self.first.width), "int16")
        self.products = self.cache

    @property
    def score_width(self):
        """The columns that `score` writes: nO, and padding."""
        return self.last.width

    def fill(self, Py_ssize_t slot, const int32_t[:, ::1] rows, const float[:, ::1] extra):
        """Cache words from `slot` on. A word is the sum of its `rows` of the table,
        plus its row of `extra` unless that is None."""
        cdef Py_ssize_t count = rows.shape[0], inputs = self.first.depth
        cdef Py_ssize_t block = min(count, BLOCK), start = 0, i, j
        if not 0 <= slot <= self.capacity - count:
            raise IndexError(f"{count} words do not fit the cache from slot {slot}")
        if extra is not None and (extra.shape[0] != count or extra.shape[1] != inputs):
            raise ValueError(f"Expected extra inputs of shape ({count}, {inputs})")
        if count and rows.shape[1]:
            check_rows(&rows[0, 0], count * rows.shape[1], self.table.shape[0])
        cdef Buffer scratch = Buffer(block * (self.first.width + inputs) * sizeof(float))
        cdef float* y = <float*>scratch.data
        cdef float* x = y + block * self.first.width
        cdef int16_t* cached
        with nogil:
            while start < count:
                block = min(count - start, BLOCK)
                if extra is None:
                    memset(x, 0, block * inputs * sizeof(float))
                else:
                    memcpy(x, &extra[start, 0], block * inputs * sizeof(float))
                for i in range(block):
                    for j in range(rows.shape[1]):
                        add(x + i * inputs, &self.table[rows[start + i, j], 0], inputs)
                    normalise(x + i * inputs, inputs, self.epsilon)
                self.first.apply(x, inputs, block, y)
                cached = &self.products[slot + start, 0]
                for j in range(block * self.first.width):
                    # Truncating a positive number rounds it, on any instruction set.
                    cached[j] = <int32_t>(y[j] + <float>32768.5) - 32768
                start += block

    def score(
        self,
        const int32_t[::1] slots,
        const int32_t[::1] bounds,
        Py_ssize_t start,
        Py_ssize_t stop,
        float[:, ::1] scores,
    ):
        """Write the `scores` of the words from `start` to `stop`. `slots` says where
        each is cached, from `reach` words before `start` to as many after `stop`."""
        cdef Py_ssize_t offset = max(start - self.reach, 0), width = self.width
        cdef Py_ssize_t known = min(stop + self.reach, scores.shape[0])
        if not (
            0 <= start <= stop <= scores.shape[0]
            and slots.shape[0] == known - offset
            and scores.shape[1] == self.last.width
        ):
            raise ValueError("The slots and scores do not fit the range of words")
        if start == stop:
            return
        check_rows(&slots[0], slots.shape[0], self.capacity)
        cdef Py_ssize_t s = find_sequence(bounds, start), block, t, u, j
        cdef Buffer scratch = Buffer((BLOCK + 1) * width * sizeof(float))
        cdef float* hidden = <float*>scratch.data
        cdef int16_t* sums = <int16_t*>(hidden + BLOCK * width)
        cdef const int16_t* row
        with nogil:
            while start < stop:
                block = min(stop - start, BLOCK)
                for t in range(start, start + block):
                    while s < bounds.shape[0] - 2 and bounds[s + 1] <= t:
                        s += 1
                    if t + LOOKAHEAD < known:
                        row = &self.products[slots[t + LOOKAHEAD - offset], 0]
                        for j in range(self.first.width // 32):
                            prefetch(row + 32 * j)
                    memset(sums, 0, width * sizeof(int16_t))
                    for u in range(
                        max(t - self.reach, bounds[s], 0),
                        min(t + self.reach + 1, bounds[s + 1], known),
                    ):
                        row = &self.products[slots[u - offset], (u - t + self.reach) * width]
                        for j in range(width):
                            sums[j] += row[j]
                    self._activate(sums, hidden + (t - start) * width)
                self.last.apply(hidden, width, block, &scores[start, 0])
                start += block

    cdef inline void _activate(self, const int16_t* sums, float* hidden) noexcept nogil:
        cdef Py_ssize_t j, width = self.width
        cdef const float* scale = &self.scale[0]
        cdef const float* bias = &self.bias[0]
        cdef vec low = vsplat(self.low), high = vsplat(self.high), value
        for j in range(width):
            hidden[j] = sums[j]
        j = 0
        while j < width:
            value = vfma(vload(hidden + j), vload(scale + j), vload(bias + j))
            vstore(hidden + j, vmin(vmax(value, low), high))
            j += LANES


cdef inline void add(float* x, const float* y, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(size):
        x[j] += y[j]


cdef inline void normalise(float* x, Py_ssize_t size, float epsilon) noexcept nogil:
    cdef float mean = 0, variance = 0, factor
    cdef Py_ssize_t j
    for j in range(size):
        mean += x[j]
    mean /= size
    for j in range(size):
        variance += (x[j] - mean) * (x[j] - mean)
    factor = 1 / sqrtf(variance / size + epsilon)
    for j in range(size):
        x[j] = (x[j] - mean) * factor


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
