# A gated recurrence in both directions, whose gates do not read its state (Bradbury et
# al., 2017). All its products are therefore taken for many words at a time.
#
#     state = forget * state + (1 - forget) * candidate;    x += output * state
#
# The first half of the columns runs forwards and the second backwards. A row of gates
# holds forget, candidate and output for the one, and then for the other.

cdef float VARIANCE_FLOOR = 1e-8


cdef inline void advance_state(
    float* gates, const float* before, float* state, float* x, Py_ssize_t half
) noexcept nogil:
    """One word in one direction. Leaves the two sigmoids in `gates`."""
    cdef Py_ssize_t j
    cdef vec forget, candidate, output, now
    for j from 0 <= j < half by LANES:
        forget = sigmoid(vload(gates + j))
        candidate = vload(gates + half + j)
        output = sigmoid(vload(gates + 2 * half + j))
        now = vfma(forget, vsub(vload(before + j), candidate), candidate)
        vstore(gates + j, forget)
        vstore(gates + 2 * half + j, output)
        vstore(state + j, now)
        vstore(x + j, vfma(output, now, vload(x + j)))


cdef inline void backprop_state(
    const float* gates,
    const float* before,
    const float* state,
    const float* d_x,
    float* d_state,
    float* d_gates,
    Py_ssize_t half,
) noexcept nogil:
    """`d_state` comes in from the next word, and goes out to the one before."""
    cdef Py_ssize_t j
    cdef vec one = vsplat(1), forget, output, d_output, d_now, d_candidate
    for j from 0 <= j < half by LANES:
        forget, output = vload(gates + j), vload(gates + 2 * half + j)
        d_output = vmul(vload(d_x + j), output)
        d_now = vadd(d_output, vload(d_state + j))
        d_candidate = vmul(d_now, vsub(one, forget))
        vstore(d_state + j, vmul(d_now, forget))
        vstore(d_gates + half + j, d_candidate)
        vstore(
            d_gates + j,
            vmul(vmul(d_candidate, forget), vsub(vload(before + j), vload(gates + half + j))),
        )
        vstore(
            d_gates + 2 * half + j, vmul(vmul(d_output, vload(state + j)), vsub(one, output))
        )


cdef int check_recurrence(
    const float[:, ::1] gates, const float[:, ::1] x, const int32_t[::1] bounds
) except -1:
    if x.shape[1] % 32 or gates.shape[0] != x.shape[0] or gates.shape[1] != 3 * x.shape[1]:
        raise ValueError("Expected rows of a multiple of 32, with three gates each")
    if bounds.shape[0]:
        check_rows(&bounds[0], bounds.shape[0], x.shape[0] + 1)
    return 0


def run_recurrence(float[:, ::1] gates, float[:, ::1] x, const int32_t[::1] bounds):
    """Add to `x`, apply the sigmoids in `gates`, and return each word's state."""
    check_recurrence(gates, x, bounds)
    cdef Py_ssize_t half = x.shape[1] // 2, s, i, t, side, step
    result = empty((x.shape[0], x.shape[1]), FLOAT32)
    cdef float[:, ::1] states = result
    cdef float[::1] nothing = numpy.zeros(half, "float32")
    with nogil:
        for s in range(bounds.shape[0] - 1):
            for side in range(2):
                step = 1 - 2 * side
                for i in range(bounds[s + 1] - bounds[s]):
                    t = bounds[s + side] - side + step * i
                    advance_state(
                        &gates[t, 3 * half * side],
                        &states[t - step, half * side] if i else &nothing[0],
                        &states[t, half * side],
                        &x[t, half * side],
                        half,
                    )
    return result


def backprop_recurrence(
    const float[:, ::1] d_x,
    const float[:, ::1] gates,
    const float[:, ::1] states,
    const int32_t[::1] bounds,
):
    """The gradient of the gates before their sigmoids, from what `run_recurrence` left."""
    check_recurrence(gates, d_x, bounds)
    check_recurrence(gates, states, bounds)
    cdef Py_ssize_t half = d_x.shape[1] // 2, s, i, t, side, step
    result = empty((gates.shape[0], gates.shape[1]), FLOAT32)
    cdef float[:, ::1] d_gates = result
    cdef float[::1] nothing = numpy.zeros(half, "float32"), d_state = nothing.copy()
    with nogil:
        for s in range(bounds.shape[0] - 1):
            for side in range(2):
                step = 1 - 2 * side
                d_state[:] = 0
                for i in reversed(range(bounds[s + 1] - bounds[s])):
                    t = bounds[s + side] - side + step * i
                    backprop_state(
                        &gates[t, 3 * half * side],
                        &states[t - step, half * side] if i else &nothing[0],
                        &states[t, half * side],
                        &d_x[t, half * side],
                        &d_state[0],
                        &d_gates[t, 3 * half * side],
                        half,
                    )
    return result


cdef inline float mean_of_row(const float* x, Py_ssize_t width) noexcept nogil:
    cdef vec total = vsplat(0)
    cdef Py_ssize_t j
    for j from 0 <= j < width by LANES:
        total = vadd(total, vload(x + j))
    return vsum(total) / width


cdef inline float centre_row(const float* x, float* y, Py_ssize_t width) noexcept nogil:
    """Subtract the mean, and return one over the standard deviation."""
    cdef float mean = mean_of_row(x, width)
    cdef Py_ssize_t j
    for j in range(width):
        y[j] = x[j] - mean
    return 1 / sqrtf(inner(y, y, width) / width + VARIANCE_FLOOR)


def standardise(const float[:, ::1] x):
    """Layer norm without gain or shift: the rows, and the factor that scaled each."""
    if x.shape[1] % 16:
        raise ValueError("Expected rows of a multiple of 16")
    results = empty((x.shape[0], x.shape[1]), FLOAT32), empty(x.shape[0], FLOAT32)
    cdef float[:, ::1] y = results[0]
    cdef float[::1] factors = results[1]
    cdef Py_ssize_t t, j
    cdef float factor
    with nogil:
        for t in range(x.shape[0]):
            factors[t] = factor = centre_row(&x[t, 0], &y[t, 0], x.shape[1])
            for j in range(x.shape[1]):
                y[t, j] *= factor
    return results


def backprop_standardise(
    const float[:, ::1] d_y, const float[:, ::1] y, const float[::1] factors
):
    cdef Py_ssize_t count = y.shape[0], width = y.shape[1], t, j
    if width % 16 or (d_y.shape[0], d_y.shape[1], len(factors)) != (count, width, count):
        raise ValueError("The gradient does not fit what `standardise` gave")
    result = empty((count, width), FLOAT32)
    cdef float[:, ::1] d_x = result
    cdef float mean, along, factor
    with nogil:
        for t in range(count):
            mean, factor = mean_of_row(&d_y[t, 0], width), factors[t]
            along = inner(&d_y[t, 0], &y[t, 0], width) / width
            for j in range(width):
                d_x[t, j] = factor * (d_y[t, j] - mean - along * y[t, j])
    return result


cdef inline void round_scaled(
    float* x, Py_ssize_t width, float factor, int16_t* rounded
) noexcept nogil:
    """Scale a row to the length LIMIT, given one over its root mean square."""
    cdef Py_ssize_t j
    factor *= LIMIT / sqrtf(width)
    for j in range(width):
        x[j] *= factor
    to_integers(x, width, rounded)


cdef Affine standardised_affine(layer):
    """For (outputs, inputs) of weights and a bias, over rows from `round_scaled`, whose
    length bounds every sum."""
    weights, bias = layer
    weights = weights.T.astype("float64") * weights.shape[1] ** 0.5
    return Affine(weights / LIMIT, bias, numpy.linalg.norm(weights, axis=0))


@cython.final
cdef class RecurrentKernel:
    """Recurrent layers at prediction time. Each has (3 * width, width) of weights, and
    a bias, which give the gates from the standardised rows."""

    cdef list products  # for each layer, forwards and then backwards
    cdef Py_ssize_t width

    def __cinit__(self, Py_ssize_t width, layers):
        if width < 1 or width % 32 or any(w.shape != (3 * width, width) for w, _ in layers):
            raise ValueError(f"The recurrent layers do not fit a width of {width}")
        self.width = width
        self.products = [
            standardised_affine(halves)
            for weights, bias in layers
            for halves in zip(numpy.split(weights, 2), numpy.split(bias, 2))
        ]

    cdef encode(
        self, float* x, const int32_t* bound, Py_ssize_t sequences, int16_t* rounded
    ):
        """Add each layer to the rows `x` of some sequences, which start with the word
        bound[0], and leave them standardised in `rounded`."""
        cdef Py_ssize_t width = self.width, size = bound[sequences] - bound[0], at
        cdef Buffer memory = Buffer((BLOCK + 1) * 2 * width * sizeof(float))
        cdef float* scratch = <float*>memory.data
        cdef Affine product
        for at, product in enumerate(self.products):
            with nogil:
                if at % 2 == 0:
                    self._round(x, size, rounded, scratch)
                self._sweep(product, at % 2, x, rounded, bound, sequences, scratch)
        with nogil:
            self._round(x, size, rounded, scratch)

    cdef void _round(
        self, const float* x, Py_ssize_t size, int16_t* rounded, float* scratch
    ) noexcept nogil:
        cdef Py_ssize_t width = self.width, t
        cdef float factor
        for t in range(size):
            factor = centre_row(x + t * width, scratch, width)
            round_scaled(scratch, width, factor, rounded + t * width)

    cdef void _sweep(
        self,
        Affine product,
        Py_ssize_t side,
        float* x,
        const int16_t* rounded,
        const int32_t* bound,
        Py_ssize_t sequences,
        float* scratch,
    ) noexcept nogil:
        cdef Py_ssize_t width = self.width, half = width // 2, step = 1 - 2 * side
        cdef Py_ssize_t size = bound[sequences] - bound[0], done, count, first, i, t
        cdef const int32_t* edge = bound + side * sequences
        cdef float* state = scratch
        cdef float* gates = scratch + width
        for done from 0 <= done < size by BLOCK:
            count = min(size - done, BLOCK)
            first = size - done - count if side else done
            product.apply(rounded + first * width, width, count, gates)
            for i in range(count):
                t = count - 1 - i if side else i
                if bound[0] + first + t + side == edge[0]:
                    memset(state, 0, half * sizeof(float))
                    edge += step
                advance_state(
                    gates + t * product.width,
                    state,
                    state,
                    x + (first + t) * width + side * half,
                    half,
                )
