# Collobert and Weston's ranking network: a window should outscore the same window
# with another word at its centre, by a margin of 1.

cdef enum:
    GROUP = 48  # examples whose word vectors are read, and then updated, together


def train_ranking(
    float[:, ::1] vectors,
    float[::1] vector_squares,
    float[:, ::1] weights,
    float[:, ::1] weight_squares,
    const int32_t[:, ::1] examples,
    const float[:, ::1] signs,
    const float[::1] shares,
    float rate,
    float weight_rate,
    Py_ssize_t batch,
    Py_ssize_t frozen=0,
):
    """Train by AdaGrad on `examples` from `Sampler.windows`; returns the total loss.

    f(x) = hardtanh(x @ W + b) @ U.T, where x joins the vectors of a window. The loss
    sums, over the outputs k, shares[k] * max(0, 1 - signs[k] * (f(x) - f(x_c))[k]).

    vectors: (words, width). The first `frozen` do not change.
    weights: The rows of W, in the order of an example's words, then b, then U's rows.
    vector_squares, weight_squares: AdaGrad's sums, above 0. A word has one, of the mean
        square of its gradients.
    signs: (examples, outputs); 0 leaves an output out for that example.
    batch: Examples between updates of `weights`.
    """
    check_table(vectors)
    check_table(weights)
    if not (
        examples.shape[1] > 2
        and batch > 0
        and vector_squares.shape[0] == vectors.shape[0]
        and weights.shape[1] == weight_squares.shape[1]
        and weights.shape[0] == weight_squares.shape[0]
        and weights.shape[0]
        == (examples.shape[1] - 1) * vectors.shape[1] + 1 + shares.shape[0]
        and signs.shape[0] == examples.shape[0]
        and signs.shape[1] == shares.shape[0] > 0
    ):
        raise ValueError("The arrays do not fit each other")
    cdef Py_ssize_t size = examples.shape[0], start = 0, stop, count
    if size:
        check_rows(&examples[0, 0], size * examples.shape[1], vectors.shape[0])
    cdef RankingPass work = RankingPass(
        vectors, weights, examples.shape[1], shares, min(batch, size)
    )
    with nogil:
        while start < size:
            stop = min(size, start + batch)
            work.read_weights()
            while start < stop:
                count = min(GROUP, stop - start)
                work.forward(&examples[start, 0], count, size - start)
                count = work.compare(&examples[start, 0], &signs[start, 0], count)
                work.update_vectors(count, &vector_squares[0], rate, frozen)
                start = min(stop, start + GROUP)
            work.update_weights(&weight_squares[0, 0], weight_rate)
    return work.loss


cdef enum:
    TRUE_CENTRE, FALSE_CENTRE, CONTEXT, PARTS  # of an example's two windows


@cython.final
@cython.internal
cdef class RankingPass:
    """One thread's scratch space, and the parts of a step.

    The hidden layer is computed in 16-bit integers. Its gradient is exact but sparse:
    hard tanh passes none where it is flat, and the context's cancels out of every unit
    that is flat in both windows or in neither.
    """

    cdef float[:, ::1] vectors, shared
    cdef const float[::1] shares
    cdef Py_ssize_t width, hidden, words, context, depth
    cdef list arrays
    # Copies of the weights, so that other threads' updates do not keep evicting them.
    cdef Matrix turned, top  # W transposed; b and U
    cdef int16_t* panels  # W, as a `Product` takes it
    cdef int16_t* rounded  # the group's vectors
    cdef Py_ssize_t rounded_width
    cdef float levels  # the largest integers whose products can be summed in 32 bits
    cdef float scales[GROUP]
    cdef Matrix h, spare, d_x, d_turned, d_weights
    cdef Addends by_example[PARTS]  # the hidden layer's gradient, for the group
    cdef Addends centre_by_unit, context_by_unit  # and for the batch
    cdef Matrix x  # the vectors of the batch's examples that have a loss
    cdef Py_ssize_t kept
    cdef const int32_t* active[GROUP]  # those examples in the group
    cdef double loss

    def __cinit__(self, vectors, weights, Py_ssize_t words, shares, Py_ssize_t batch):
        self.vectors, self.shared, self.shares = vectors, weights, shares
        self.width, self.hidden = vectors.shape[1], weights.shape[1]
        self.words, self.context = words, (words - 2) * self.width
        self.depth = self.context + self.width
        self.rounded_width = self.width + self.width % (2 * LANES)
        self.levels = int((2e9 / self.context) ** 0.5)
        self.arrays = []
        self.panels = <int16_t*>self.memory(2 * words * self.rounded_width * self.hidden)
        self.rounded = <int16_t*>self.memory(2 * words * self.rounded_width * GROUP)
        # An odd number of cache lines spreads a column over the cache's sets.
        self.turned = self.matrix(self.hidden, self.depth | LINE)
        self.d_turned = self.matrix(self.hidden, self.width | LINE)
        self.x = self.matrix(batch, words * self.width | LINE)
        self.d_x = self.matrix(GROUP, self.width)
        self.top = self.matrix(1 + len(shares), self.hidden)
        self.d_weights = self.matrix(self.width + 1 + len(shares), self.hidden)
        self.h = self.matrix(PARTS * GROUP, self.hidden)
        self.spare = self.matrix(D_PARTS + PARTS, self.hidden)
        for part in range(PARTS):
            self.by_example[part] = self.addends(GROUP, self.hidden)
        self.centre_by_unit = self.addends(self.hidden, 2 * batch + 1)
        self.context_by_unit = self.addends(self.hidden, batch + 1)

    cdef void* memory(self, Py_ssize_t size) except NULL:
        cdef Buffer buffer = Buffer(size)
        self.arrays.append(buffer)
        return memset(buffer.data, 0, size)

    cdef Matrix matrix(self, Py_ssize_t rows, Py_ssize_t columns) except *:
        return Matrix(<float*>self.memory(rows * columns * sizeof(float)), columns)

    cdef Addends addends(self, Py_ssize_t rows, Py_ssize_t capacity) except *:
        return Addends(
            <Addend*>self.memory(rows * capacity * sizeof(Addend)),
            <int32_t*>self.memory(rows * sizeof(int32_t)),
            capacity,
        )

    cdef void read_weights(self) noexcept nogil:
        cdef Py_ssize_t hidden = self.hidden, width = self.width, slot, j
        cdef Matrix weights = Matrix(&self.shared[0, 0], hidden)
        cdef size_t top_size = (1 + self.shares.shape[0]) * hidden * sizeof(float)
        transpose(self.turned, weights, self.depth, hidden)
        memcpy(self.top.data, corner(weights, self.depth, 0).data, top_size)
        memset(corner(self.d_weights, width, 0).data, 0, top_size)
        memset(self.centre_by_unit.counts, 0, hidden * sizeof(int32_t))
        memset(self.context_by_unit.counts, 0, hidden * sizeof(int32_t))
        self.kept = 0
        cdef float step = vlargest(magnitudes(weights.data, self.depth * hidden)) / self.levels
        for j in range(hidden):
            corner(self.spare, STEPS, j).data[0] = step
        slot = self.words - 2
        round_panels(self.panels, weights, slot, width, hidden, step)
        round_panels(
            self.panels + slot * self.rounded_width * hidden,
            corner(weights, self.context, 0), 1, width, hidden, step,
        )

    cdef void forward(
        self, const int32_t* examples, Py_ssize_t count, Py_ssize_t remaining
    ) noexcept nogil:
        """Fill `h` with each part's product with W, to be multiplied by `scales`."""
        cdef Py_ssize_t e, i, part, width = self.width, words = self.words
        cdef Py_ssize_t step = self.rounded_width, context = (words - 2) * step
        cdef const int32_t* example
        cdef vec largest
        for e in range(count):
            example, largest = examples + e * words, vsplat(0)
            for i in range(words):
                largest = vmax(largest, magnitudes(&self.vectors[example[i], 0], width))
            self.scales[e] = vlargest(largest) / self.levels
            for i in range(words):
                if e + 4 < remaining:
                    fetch_row(&self.vectors[example[i + 4 * words], 0], width)
                round_row(
                    self.rounded + (e * words + i) * step, &self.vectors[example[i], 0],
                    width, self.scales[e],
                )
        cdef Product product
        for part in range(PARTS):
            product = Product(
                self.rounded + (0 if part == CONTEXT else context + part * step),
                words * step,
                (context if part == CONTEXT else step) // 2,
                self.panels + (0 if part == CONTEXT else context * self.hidden),
                corner(self.spare, STEPS, 0).data,
                corner(self.spare, ZEROS, 0).data,
                corner(self.h, part * GROUP, 0).data,
                self.hidden,
            )
            multiply_rows(&product, count)

    cdef Py_ssize_t compare(
        self, const int32_t* examples, const float* signs, Py_ssize_t count
    ) noexcept nogil:
        """Find the losses and their gradients; returns how many examples have one."""
        cdef Py_ssize_t e, k, j, active = 0, hidden = self.hidden
        cdef Py_ssize_t outputs = self.shares.shape[0]
        cdef float* gap = corner(self.spare, GAP, 0).data
        cdef float* d_gap = corner(self.spare, D_GAP, 0).data
        cdef float* right
        cdef float* wrong
        cdef float* output
        cdef float margin, sign
        cdef vec scale, shared
        cdef bint has_loss
        for e in range(count):
            right = corner(self.h, TRUE_CENTRE * GROUP + e, 0).data
            wrong = corner(self.h, FALSE_CENTRE * GROUP + e, 0).data
            scale = vsplat(self.scales[e])
            for j from 0 <= j < hidden by LANES:
                shared = vload(corner(self.h, CONTEXT * GROUP + e, j).data)
                shared = vfma(shared, scale, vload(self.top.data + j))
                vstore(right + j, vfma(vload(right + j), scale, shared))
                vstore(wrong + j, vfma(vload(wrong + j), scale, shared))
                vstore(gap + j, vsub(hard_tanh(right + j), hard_tanh(wrong + j)))
                vstore(d_gap + j, vsplat(0))
            has_loss = False
            for k in range(outputs):
                sign = signs[e * outputs + k]
                output = corner(self.top, 1 + k, 0).data
                margin = 1 - sign * inner(output, gap, hidden)
                if sign != 0 and margin > 0:
                    has_loss = True
                    self.loss += self.shares[k] * margin
                    add_scaled(d_gap, output, -sign * self.shares[k], hidden)
                    output = corner(self.d_weights, self.width + 1 + k, 0).data
                    add_scaled(output, gap, -sign * self.shares[k], hidden)
            if has_loss:
                self.active[active] = examples + e * self.words
                self.keep(active, right, wrong, d_gap)
                active += 1
        return active

    cdef void keep(
        self, Py_ssize_t active, const float* right, const float* wrong, const float* d_gap
    ) noexcept nogil:
        """Note an example's vectors, and the units through which its gradient passes."""
        cdef Py_ssize_t i, j, width = self.width, start = self.kept * self.x.row_step
        cdef float* d_right = corner(self.spare, D_PARTS + TRUE_CENTRE, 0).data
        cdef float* d_wrong = corner(self.spare, D_PARTS + FALSE_CENTRE, 0).data
        cdef float* d_context = corner(self.spare, D_PARTS + CONTEXT, 0).data
        cdef float* d_bias = corner(self.d_weights, width, 0).data
        self.kept += 1
        for i in range(self.words):
            for j from 0 <= j < width by LANES:
                vstore(
                    self.x.data + start + i * width + j,
                    vload(&self.vectors[self.active[active][i], 0] + j),
                )
        for j from 0 <= j < self.hidden by LANES:
            vstore(d_right + j, vmul(vload(d_gap + j), slope(right + j)))
            vstore(d_wrong + j, vmul(vsub(vsplat(0), vload(d_gap + j)), slope(wrong + j)))
            vstore(d_context + j, vadd(vload(d_right + j), vload(d_wrong + j)))
        add_scaled(d_bias, d_context, 1, self.hidden)
        for i in range(PARTS):
            append_row(
                corner(self.spare, D_PARTS + i, 0).data, self.hidden,
                self.by_example[i], active, self.turned.row_step,
                self.context_by_unit if i == CONTEXT else self.centre_by_unit,
                start if i == CONTEXT else start + i * width,
            )

    cdef void update_vectors(
        self, Py_ssize_t count, float* squares, float rate, Py_ssize_t frozen
    ) noexcept nogil:
        cdef Py_ssize_t e, i, row, width = self.width, around = self.words - 2
        cdef float* gradient
        cdef float total
        for i in range(self.words):
            sparse_product(
                self.d_x, self.by_example[CONTEXT if i < around else i - around],
                self.turned.data + min(i, around) * width, count, width,
            )
            for e in range(count):
                row, gradient = self.active[e][i], corner(self.d_x, e, 0).data
                if row >= frozen:
                    total = squares[row] + inner(gradient, gradient, width) / width
                    squares[row] = total
                    add_scaled(&self.vectors[row, 0], gradient, -rate / sqrtf(total), width)

    cdef void update_weights(self, float* squares, float rate) noexcept nogil:
        """A word's rows of W at a time. Those of b and U follow the centre's."""
        cdef Py_ssize_t i, rows, width = self.width, around = self.words - 2
        for i in range(around + 1):
            sparse_product(
                self.d_turned, self.context_by_unit if i < around else self.centre_by_unit,
                self.x.data + i * width, self.hidden, width,
            )
            transpose(self.d_weights, self.d_turned, self.hidden, width)
            rows = width if i < around else width + 1 + self.shares.shape[0]
            adagrad(
                &self.shared[i * width, 0], squares + i * width * self.hidden,
                self.d_weights.data, rows * self.hidden, rate,
            )


cdef enum:
    GAP, D_GAP, STEPS, ZEROS, D_PARTS  # rows of `spare`


cdef inline vec hard_tanh(const float* x) noexcept nogil:
    return vmin(vmax(vload(x), vsplat(-1)), vsplat(1))


cdef inline vec slope(const float* x) noexcept nogil:
    """Of hard tanh: 1 or 0."""
    cdef vec room = vsub(vsplat(1), vmul(vload(x), vload(x)))
    return vmin(vmax(vmul(room, vsplat(1e9)), vsplat(0)), vsplat(1))


cdef inline void adagrad(
    float* weights, float* squares, const float* gradients, Py_ssize_t size, float rate
) noexcept nogil:
    cdef vec gradient, total
    cdef Py_ssize_t at
    for at from 0 <= at < size by LANES:
        gradient = vload(gradients + at)
        total = vfma(gradient, gradient, vload(squares + at))
        vstore(squares + at, total)
        gradient = vdiv(gradient, vsqrt(total))
        vstore(weights + at, vfma(vsplat(-rate), gradient, vload(weights + at)))
