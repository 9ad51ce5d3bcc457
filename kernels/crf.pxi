# Linear-chain CRF: Viterbi, forward-backward and span probabilities.

# Scores further than this below a token's best count as this far below. It keeps
# exp() inside float32, and every legal path's probability above zero.
cdef float FLOOR = -80


cdef inline float largest(const float* values, Py_ssize_t width) noexcept nogil:
    cdef vec best = vload(values)
    cdef Py_ssize_t j
    for j in range(1, width // LANES):
        best = vmax(best, vload(values + j * LANES))
    return vlargest(best)


cdef inline uint64_t reaching(
    const float* values, Py_ssize_t width, float bar
) noexcept nogil:
    """A bit for each of the first 64 values that reaches `bar`."""
    cdef uint64_t bits = 0
    cdef Py_ssize_t j
    for j in range(min(width, 64) // LANES):
        bits |= <uint64_t>vat_least(vload(values + j * LANES), vsplat(bar)) << j * LANES
    return bits


cdef inline Py_ssize_t position(
    const float* values, Py_ssize_t width, float best
) noexcept nogil:
    cdef Py_ssize_t start = 0
    cdef uint64_t bits
    while start < width:
        bits = reaching(values + start, width - start, best)
        if bits:
            return start + lowest_bit(bits)
        start += 64
    return 0


cdef inline void add_rows(
    const float* a, const float* b, Py_ssize_t width, float* total
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(width // LANES):
        vstore(total + j * LANES, vadd(vload(a + j * LANES), vload(b + j * LANES)))


cdef inline vec vexp(vec x) noexcept nogil:
    """exp(x) for x in [FLOOR, 0], as 2^n times a Taylor polynomial."""
    cdef float rounder = 12582912  # 1.5 * 2^23: adding it leaves n in the low bits
    cdef vec shifted = vfma(x, vsplat(1.44269504), vsplat(rounder))
    cdef vec n = vadd(shifted, vsplat(-rounder))
    x = vfma(n, vsplat(2.12194440e-4), vfma(n, vsplat(-0.693359375), x))
    cdef vec y = vfma(x, vsplat(1.0 / 720), vsplat(1.0 / 120))
    y = vfma(vfma(y, x, vsplat(1.0 / 24)), x, vsplat(1.0 / 6))
    y = vfma(vfma(vfma(y, x, vsplat(0.5)), x, vsplat(1)), x, vsplat(1))
    cdef uint32_t bits[LANES]
    cdef Py_ssize_t j
    memcpy(bits, &shifted, sizeof(vec))
    for j in range(LANES):
        bits[j] = (bits[j] + 127) << 23
    memcpy(&n, bits, sizeof(vec))
    return vmul(y, n)


cdef inline void propagate(
    const double* x, const double* matrix, Py_ssize_t size, Py_ssize_t width, double* y
) noexcept nogil:
    """y = x @ matrix, for a matrix of `size` rows and `width` columns."""
    cdef Py_ssize_t at = 0
    while at + 2 * LANES <= width:
        propagate_columns(x, matrix + at, size, width, y + at, 4)
        at += 2 * LANES
    if at < width:
        propagate_columns(x, matrix + at, size, width, y + at, 2)


cdef inline void propagate_columns(
    const double* x, const double* row, Py_ssize_t size, Py_ssize_t width, double* y, int vectors
) noexcept nogil:
    """The compiler unrolls this for each constant `vectors`, and their sums overlap."""
    cdef dvec sums[4]
    cdef Py_ssize_t i
    cdef int v
    for v in range(vectors):
        sums[v] = dsplat(0)
    for i in range(size):
        for v in range(vectors):
            sums[v] = dfma(dsplat(x[i]), dload(row + v * (LANES // 2)), sums[v])
        row += width
    for v in range(vectors):
        dstore(y + v * (LANES // 2), sums[v])


cdef inline double dot(const double* a, const double* b, Py_ssize_t width) noexcept nogil:
    cdef dvec total = dsplat(0)
    cdef double lanes[LANES]
    cdef double result = 0
    cdef Py_ssize_t j
    for j in range(width // (LANES // 2)):
        total = dfma(dload(a + j * (LANES // 2)), dload(b + j * (LANES // 2)), total)
    dstore(lanes, total)
    for j in range(LANES // 2):
        result += lanes[j]
    return result


@cython.final
cdef class Chain:
    """A CRF's transition scores, laid out for inference.

    `transitions[i, j]` scores label j after label i. Its last row holds the start
    scores and its last column the end scores; -inf forbids a step.

    Every method takes `scores` (tokens, labels), where -inf forbids a label, and
    `bounds`, where sequence s is the tokens from bounds[s] to bounds[s + 1].
    """

    cdef Py_ssize_t size, width
    cdef double shift
    # Each has a row a label and one more for the sequence's edge.
    cdef float[:, ::1] after, before
    cdef double[:, ::1] odds_after, odds_before
    cdef float[::1] least, most

    def __cinit__(self, transitions):
        transitions = numpy.asarray(transitions, "float32")
        self.size = len(transitions) - 1
        self.width = padded(self.size)
        after = numpy.full((self.size + 1, self.width), -numpy.inf, "float32")
        before = after.copy()
        after[:, :self.size] = transitions[:, :self.size]
        before[:, :self.size] = transitions[:self.size].T
        self.after, self.before = after, before
        self.least = transitions[:, :self.size].min(axis=1)
        self.most = numpy.pad(after[:self.size].max(axis=1), (0, self.width - self.size))
        self.shift = transitions.max()
        self.odds_after = numpy.exp(after.astype("float64") - self.shift)
        self.odds_before = numpy.exp(before.astype("float64") - self.shift)

    def viterbi(self, const float[:, ::1] scores, const int32_t[::1] bounds):
        """The label of each token on its sequence's best path."""
        cdef Trellis trellis = Trellis(self._check(scores, bounds), self.width)
        result = numpy.empty(scores.shape[0], "int32")
        cdef int32_t[::1] labels = result
        cdef Py_ssize_t s, first, length
        with nogil:
            for s in range(bounds.shape[0] - 1):
                first, length = bounds[s], bounds[s + 1] - bounds[s]
                if length:
                    self.find_best_path(
                        &scores[first, 0], self.size, length, trellis, &labels[first]
                    )
        return result

    def expectations(self, const float[:, ::1] scores, const int32_t[::1] bounds):
        """The sum of the sequences' log partition functions, and its gradients:
        each label's probability, and the expected count of each transition."""
        cdef Trellis trellis = Trellis(self._check(scores, bounds), self.width)
        marginals = numpy.empty((scores.shape[0], self.size), "float32")
        counts = numpy.zeros((self.size + 1, self.size + 1))
        cdef float[:, ::1] marginals_ = marginals
        cdef double[:, ::1] counts_ = counts
        cdef Py_ssize_t s, t, i, j, first, length, edge = self.size
        cdef double total = 0, weight
        cdef double* alpha
        cdef double* beta
        cdef double* odds
        with nogil:
            for s in range(bounds.shape[0] - 1):
                first, length = bounds[s], bounds[s + 1] - bounds[s]
                if length == 0:
                    continue
                total += self.forward_backward(&scores[first, 0], edge, length, trellis)
                for t in range(length):
                    alpha = trellis.alpha + t * self.width
                    beta = trellis.beta + t * self.width
                    odds = trellis.odds + t * self.width
                    for j in range(self.size):
                        marginals_[first + t, j] = alpha[j] * beta[j]
                        beta[j] *= odds[j]
                    for i in range(self.size if t else 0):
                        weight = alpha[i - self.width]
                        if weight != 0:
                            for j in range(self.size):
                                counts_[i, j] += weight * beta[j]
                for j in range(self.size):
                    counts_[edge, j] += marginals_[first, j]
                    counts_[j, edge] += marginals_[first + length - 1, j]
            for i in range(self.size):
                for j in range(self.size):
                    counts_[i, j] *= self.odds_after[i, j]
        return total, marginals, counts.astype("float32")

    cdef float probability(
        self, Trellis trellis, const int32_t* labels, Py_ssize_t first, Py_ssize_t last
    ) noexcept nogil:
        """That the tokens from `first` to `last` have exactly their `labels`."""
        cdef Py_ssize_t t, at = first * self.width + labels[first]
        cdef double p = trellis.alpha[at]
        for t in range(first + 1, last + 1):
            at = t * self.width + labels[t]
            p *= self.odds_after[labels[t - 1], labels[t]] * trellis.odds[at]
        return min(p * trellis.beta[at], 1.0)

    cdef Py_ssize_t _check(
        self, const float[:, ::1] scores, const int32_t[::1] bounds
    ) except -1:
        """The length of the longest sequence, once the arguments are known to fit."""
        if scores.shape[1] != self.size:
            raise ValueError(f"Got {scores.shape[1]} scores for {self.size} labels")
        cdef Py_ssize_t s, longest = 0, last = bounds.shape[0] - 1
        if last < 0 or bounds[0] != 0 or bounds[last] != scores.shape[0]:
            raise ValueError(f"Sequence bounds must run from 0 to {scores.shape[0]}")
        for s in range(last):
            if bounds[s + 1] < bounds[s]:
                raise ValueError("Sequence bounds must not decrease")
            longest = max(longest, bounds[s + 1] - bounds[s])
        return longest

    cdef void find_best_path(
        self,
        const float* scores,
        Py_ssize_t stride,
        Py_ssize_t length,
        Trellis trellis,
        int32_t* labels,
    ) noexcept nogil:
        cdef Py_ssize_t size = self.size, width = self.width, t, i, j, block, leader
        cdef float* spare = <float*>trellis.spare
        cdef float* row = <float*>trellis.alpha
        cdef float* previous
        cdef const float* step
        cdef float best, bar
        cdef uint64_t rivals
        cdef vec lag
        memcpy(row, &self.after[size, 0], width * sizeof(float))
        for t in range(length):
            if t:
                previous = row
                row += width
                best = largest(previous, width)
                i = min(position(previous, width, best), size - 1)
                step = &self.after[i, 0]
                for j in range(width // LANES):
                    vstore(row + j * LANES, vload(step + j * LANES))
                # A label whose best step loses to the leader's worst cannot matter.
                bar = max(best + self.least[i], -FLT_MAX)
                add_rows(previous, &self.most[0], width, spare)
                leader = i
                for block in range((size + 63) // 64):
                    rivals = reaching(spare + 64 * block, width - 64 * block, bar)
                    rivals &= ~(<uint64_t>(leader // 64 == block) << leader % 64)
                    while rivals:
                        i = min(64 * block + lowest_bit(rivals), size - 1)
                        rivals &= rivals - 1
                        # Relative to the leader, so long texts keep their precision.
                        lag = vsplat(previous[i] - best)
                        step = &self.after[i, 0]
                        for j in range(width // LANES):
                            vstore(row + j * LANES, vmax(
                                vload(row + j * LANES),
                                vadd(lag, vload(step + j * LANES)),
                            ))
            # In whole vectors, or the next step's loads would wait for a partial store.
            step = scores + t * stride
            if stride < width:
                add(row, step, size)
            else:
                add_rows(row, step, width, row)  # the padding stays at -inf
        # Finding one predecessor a token again is cheaper than storing them all.
        i = size
        for t in range(length - 1, -1, -1):
            add_rows(row, &self.before[i, 0], width, spare)
            i = min(position(spare, width, largest(spare, width)), size - 1)
            labels[t] = i
            row -= width

    cdef double forward_backward(
        self, const float* scores, Py_ssize_t stride, Py_ssize_t length, Trellis trellis
    ) noexcept nogil:
        """Fill the trellis and return the log partition function."""
        cdef Py_ssize_t size = self.size, width = self.width, t, j
        cdef float* exps = <float*>trellis.spare
        cdef double* alpha = trellis.alpha
        cdef double* odds = trellis.odds
        cdef const float* emitted
        cdef double log_total = (length + 1) * self.shift, product = 1, scale
        cdef float best
        memcpy(alpha, &self.odds_after[size, 0], width * sizeof(double))
        for t in range(length):
            emitted = scores + t * stride
            for j in range(width // LANES):
                vstore(exps + j * LANES, vsplat(-INFINITY))
            memcpy(exps, emitted, size * sizeof(float))
            best = largest(exps, width)
            for j in range(width // LANES):
                vstore(exps + j * LANES, vexp(vmax(
                    vadd(vload(exps + j * LANES), vsplat(-best)), vsplat(FLOOR)
                )))
            for j in range(width):
                odds[j] = exps[j]
            for j in range(size):
                if emitted[j] == -INFINITY:
                    odds[j] = 0
            if t:
                propagate(alpha - width, &self.odds_after[0, 0], size, width, alpha)
            scale = 1 / dot(alpha, odds, width)
            for j in range(width):
                odds[j] *= scale
                alpha[j] *= odds[j]
            log_total += best
            product *= scale
            if not 1e-100 < product < 1e100:
                log_total -= log(product)
                product = 1
            alpha += width
            odds += width

        cdef double* beta = trellis.beta + (length - 1) * width
        scale = 1 / dot(alpha - width, &self.odds_before[size, 0], width)
        for j in range(width):
            beta[j] = self.odds_before[size, j] * scale
        for t in range(length - 1):
            odds -= width
            for j in range(width):
                trellis.spare[j] = beta[j] * odds[j]
            beta -= width
            propagate(trellis.spare, &self.odds_before[0, 0], size, width, beta)
        return log_total - log(product * scale)


@cython.final
@cython.internal
cdef class Trellis:
    """Scratch rows for one sequence. After forward-backward, `odds` are the
    exponentiated scores, scaled so that each row of `alpha`, and of `alpha * beta`,
    sums to one."""

    cdef Buffer memory
    cdef double* alpha
    cdef double* beta
    cdef double* odds
    cdef double* spare

    def __cinit__(self, Py_ssize_t length, Py_ssize_t width):
        self.memory = Buffer((3 * length + 1) * width * sizeof(double))
        self.alpha = <double*>self.memory.data
        self.beta = self.alpha + length * width
        self.odds = self.beta + length * width
        self.spare = self.odds + length * width
