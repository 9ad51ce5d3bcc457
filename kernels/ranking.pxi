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
    cdef RankingPass work = RankingPass(vectors, weights, examples.shape[1], shares)
    with nogil:
        while start < size:
            stop = min(size, start + batch)
            work.read_weights()
            while start < stop:
                count = min(GROUP, stop - start)
                work.forward(&examples[start, 0], count, size - start)
                count = work.compare(&examples[start, 0], &signs[start, 0], count)
                work.backward(count)
                work.update_vectors(count, &vector_squares[0], rate, frozen)
                start = min(stop, start + GROUP)
            work.update_weights(&weight_squares[0, 0], weight_rate)
    return work.loss


@cython.final
@cython.internal
cdef class RankingPass:
    """One thread's scratch space, and the parts of a step."""

    cdef float[:, ::1] vectors, shared
    cdef const float[::1] shares
    cdef Py_ssize_t width, hidden, words, context, depth
    cdef list arrays
    # `weights` is a copy, so that other threads' updates do not keep evicting it.
    cdef Matrix weights, turned, d_weights, x, d_x, h, d_h
    cdef int32_t[:, ::1] active  # the examples that have a loss
    cdef double loss

    def __cinit__(self, vectors, weights, Py_ssize_t words, shares):
        self.vectors, self.shared, self.shares = vectors, weights, shares
        self.width, self.hidden = vectors.shape[1], weights.shape[1]
        self.words, self.context = words, (words - 2) * self.width
        self.depth = self.context + self.width
        self.arrays = []
        self.weights = self.matrix(weights.shape[0], self.hidden)
        self.d_weights = self.matrix(weights.shape[0], self.hidden)
        self.turned = self.matrix(self.hidden, self.depth + LINE)
        # An odd number of cache lines spreads a column over the cache's sets.
        self.x = self.matrix(GROUP, words * self.width | LINE)
        self.d_x = self.matrix(GROUP, words * self.width | LINE)
        # Side by side: for the true window, the corrupt one, and what they share.
        self.h = self.matrix(GROUP, 3 * self.hidden)
        self.d_h = self.matrix(GROUP, 3 * self.hidden)
        self.active = empty((GROUP, words), "int32")

    cdef Matrix matrix(self, Py_ssize_t rows, Py_ssize_t columns) except *:
        cdef float[:, ::1] table = padded_table(rows, columns)
        self.arrays.append(table)
        return Matrix(&table[0, 0], table.shape[1], 1)

    cdef void read_weights(self) noexcept nogil:
        cdef Py_ssize_t i, j, size = self.shared.shape[0] * self.hidden
        memcpy(self.weights.data, &self.shared[0, 0], size * sizeof(float))
        memset(self.d_weights.data, 0, size * sizeof(float))
        cdef Matrix turned = self.turned, weights = self.weights
        for i in range(self.depth):
            for j in range(self.hidden):
                turned.data[j * turned.row_step + i] = weights.data[i * weights.row_step + j]

    cdef void forward(
        self, const int32_t* examples, Py_ssize_t count, Py_ssize_t remaining
    ) noexcept nogil:
        cdef Py_ssize_t e, i, side, width = self.width, hidden = self.hidden
        cdef size_t layer = hidden * sizeof(float)
        for i in range(count * self.words):
            if i + 4 * self.words < remaining * self.words:
                fetch_row(&self.vectors[examples[i + 4 * self.words], 0], width)
            memcpy(
                corner(self.x, i // self.words, i % self.words * width).data,
                &self.vectors[examples[i], 0],
                width * sizeof(float),
            )
        for e in range(count):
            memcpy(corner(self.h, e, 0).data, corner(self.weights, self.depth, 0).data, layer)
        add_product(self.h, self.x, self.weights, count, self.context, hidden)
        for e in range(count):
            memcpy(corner(self.h, e, hidden).data, corner(self.h, e, 0).data, layer)
        for side in range(2):
            add_product(
                corner(self.h, 0, side * hidden),
                corner(self.x, 0, self.context + side * width),
                corner(self.weights, self.context, 0),
                count, width, hidden,
            )

    cdef Py_ssize_t compare(
        self, const int32_t* examples, const float* signs, Py_ssize_t count
    ) noexcept nogil:
        """Find the losses and `d_h`. The examples that have one move to the front."""
        cdef Py_ssize_t e, k, j, active = 0, hidden = self.hidden
        cdef Py_ssize_t outputs = self.shares.shape[0]
        cdef float margin, sign
        cdef float* h
        cdef float* d_h
        cdef float* gap
        cdef float* output
        cdef bint has_loss
        for e in range(count):
            h, d_h = corner(self.h, e, 0).data, corner(self.d_h, active, 0).data
            gap = h + 2 * hidden
            for j from 0 <= j < hidden by LANES:
                vstore(gap + j, vsub(hard_tanh(h + j), hard_tanh(h + hidden + j)))
                vstore(d_h + j, vsplat(0))
            has_loss = False
            for k in range(outputs):
                sign = signs[e * outputs + k]
                output = corner(self.weights, self.depth + 1 + k, 0).data
                margin = 1 - sign * inner(output, gap, hidden)
                if sign != 0 and margin > 0:
                    has_loss = True
                    self.loss += self.shares[k] * margin
                    add_scaled(d_h, output, -sign * self.shares[k], hidden)
                    output = corner(self.d_weights, self.depth + 1 + k, 0).data
                    add_scaled(output, gap, -sign * self.shares[k], hidden)
            if not has_loss:
                continue
            for j in range(hidden):
                d_h[hidden + j] = -d_h[j] * (fabsf(h[hidden + j]) < 1)
                d_h[j] *= fabsf(h[j]) < 1
                d_h[2 * hidden + j] = d_h[j] + d_h[hidden + j]
            memcpy(
                &self.active[active, 0], examples + e * self.words,
                self.words * sizeof(int32_t),
            )
            if active < e:
                memcpy(
                    corner(self.x, active, 0).data, corner(self.x, e, 0).data,
                    self.words * self.width * sizeof(float),
                )
            active += 1
        return active

    cdef void backward(self, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t e, part, column, row, size, hidden = self.hidden
        cdef Matrix d_h
        memset(self.d_x.data, 0, count * self.d_x.row_step * sizeof(float))
        for part in range(3):  # the centre, its replacement, the context
            column = 0 if part == 2 else self.context + part * self.width
            row = 0 if part == 2 else self.context
            size = self.context if part == 2 else self.width
            d_h = corner(self.d_h, 0, part * hidden)
            add_product(
                corner(self.d_weights, row, 0), transposed(corner(self.x, 0, column)),
                d_h, size, count, hidden,
            )
            add_product(
                corner(self.d_x, 0, column), d_h, corner(self.turned, 0, row),
                count, hidden, size,
            )
        for e in range(count):
            add_scaled(
                corner(self.d_weights, self.depth, 0).data,
                corner(self.d_h, e, 2 * hidden).data, 1, hidden,
            )

    cdef void update_vectors(
        self, Py_ssize_t count, float* squares, float rate, Py_ssize_t frozen
    ) noexcept nogil:
        cdef Py_ssize_t e, i, row, width = self.width
        cdef float* gradient
        cdef float total
        for e in range(count):
            for i in range(self.words):
                row, gradient = self.active[e, i], corner(self.d_x, e, i * width).data
                if row >= frozen:
                    total = squares[row] + inner(gradient, gradient, width) / width
                    squares[row] = total
                    add_scaled(&self.vectors[row, 0], gradient, -rate / sqrtf(total), width)

    cdef void update_weights(self, float* squares, float rate) noexcept nogil:
        cdef float* weights = &self.shared[0, 0]
        cdef vec gradient, total
        cdef Py_ssize_t at
        for at from 0 <= at < self.shared.shape[0] * self.hidden by LANES:
            gradient = vload(self.d_weights.data + at)
            total = vfma(gradient, gradient, vload(squares + at))
            vstore(squares + at, total)
            gradient = vdiv(gradient, vsqrt(total))
            vstore(weights + at, vfma(vsplat(-rate), gradient, vload(weights + at)))


cdef inline vec hard_tanh(const float* x) noexcept nogil:
    return vmin(vmax(vload(x), vsplat(-1)), vsplat(1))
