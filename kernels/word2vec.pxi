# Skip-gram and CBOW with negative sampling (Mikolov et al., 2013).
#
# A word's whole context shares one draw of noise words, as in Ji et al. (2016). A step
# is then a small dense product of inputs and targets, which stays in registers.

cdef enum:
    TARGETS = 6  # at a time: a word and the usual five noise words
    # Errors go stale within a step, so that a step of many more would overshoot.
    MOST_INPUTS = 10
    AHEAD = 2  # words between asking for a row and using it
    LOSS_EVERY = 64


cdef struct Step:
    Py_ssize_t width, count
    float** inputs
    float** changed  # where each input's change is added
    float* targets[TARGETS]
    const float* later[TARGETS]  # to fetch bit by bit, since a burst would stall
    const float* labels  # like `rates`: the targets' values twice, then zeros
    const float* rates
    float* errors  # (count, TARGETS): the rate times the label minus the probability


def train_word2vec(
    float[:, ::1] inputs,
    float[:, ::1] outputs,
    const int32_t[:, ::1] pairs,
    float rate,
    bint cbow,
    Py_ssize_t frozen=0,
    Py_ssize_t period=0,
):
    """Take a gradient step for each row of `pairs`, which `Sampler.pairs` describes.

    The first `frozen` rows of `inputs` do not change. `period` is that of `OwnRows`.
    Returns the total loss of a sample of the predictions, and their number.
    """
    check_table(inputs)
    if (inputs.shape[0], inputs.shape[1]) != (outputs.shape[0], outputs.shape[1]):
        raise ValueError("The two tables differ in shape")
    cdef Py_ssize_t width = inputs.shape[1], size = pairs.shape[0]
    cdef Py_ssize_t widest = check_pairs(pairs, inputs.shape[0])
    cdef Py_ssize_t targets = pairs.shape[1] - CENTRE
    cdef Py_ssize_t groups = (targets + TARGETS - 1) // TARGETS

    cdef float[:, ::1] spare = padded_table(4, width)
    cdef float* zeros = &spare[0, 0]  # fills the last group, at a rate of 0
    cdef float* mean = &spare[1, 0]
    cdef float* change = &spare[2, 0]
    cdef float* ignored = &spare[3, 0]
    cdef float[:, ::1] labels = padded_table(groups, LINE)
    cdef float[:, ::1] rates = padded_table(groups, LINE)
    cdef float[:, ::1] errors = padded_table(1, MOST_INPUTS * TARGETS + LINE)
    cdef Buffer memory = Buffer(2 * widest * sizeof(float*))
    cdef float** context = <float**>memory.data
    cdef float** changed = context + widest

    cdef Py_ssize_t i, j, row, column, group, count, predictions = 0
    cdef double loss = 0
    labels[0, 0] = labels[0, TARGETS] = 1
    for j in range(targets):
        rates[j // TARGETS, j % TARGETS] = rates[j // TARGETS, j % TARGETS + TARGETS] = rate
    cdef OwnRows input_rows = OwnRows(inputs, 4 * period)  # used by every window
    cdef OwnRows output_rows = OwnRows(outputs, period)
    cdef Step step
    step.width, step.errors = width, &errors[0, 0]

    with nogil:
        for i in range(size):
            if i + AHEAD + widest // 2 < size:
                fetch_row(input_rows.next(pairs[i + AHEAD + widest // 2, CENTRE]), width)

            count = pairs[i, STOP] - pairs[i, START] - 1
            for j in range(count):
                row = pairs[pairs[i, START] + j + (pairs[i, START] + j >= i), CENTRE]
                context[j] = input_rows.use(row)
                changed[j] = context[j] if row >= frozen else ignored
            if cbow:
                average(context, count, width, mean, change)
            for group in range(groups):
                for j in range(TARGETS):
                    column = CENTRE + group * TARGETS + j
                    if column < pairs.shape[1]:
                        step.targets[j] = output_rows.use(pairs[i, column])
                        step.later[j] = output_rows.next(pairs[min(i + AHEAD, size - 1), column])
                    else:
                        step.targets[j] = step.later[j] = zeros
                step.labels, step.rates = &labels[group, 0], &rates[group, 0]
                for j from 0 <= j < (1 if cbow else count) by MOST_INPUTS:
                    step.inputs = &mean if cbow else context + j
                    step.changed = &change if cbow else changed + j
                    step.count = 1 if cbow else min(count - j, MOST_INPUTS)
                    take_step(&step)
                    if i % LOSS_EVERY == 0:
                        loss += loss_of(&step)
            if cbow:
                add_to_all(changed, count, width, change)
            if i % LOSS_EVERY == 0:
                predictions += 1 if cbow else count
        input_rows.merge_all()
        output_rows.merge_all()
    return loss, predictions


cdef Py_ssize_t check_pairs(const int32_t[:, ::1] pairs, Py_ssize_t rows) except -1:
    """Returns the length of the longest window."""
    cdef Py_ssize_t i, j, widest = 2
    cdef uint32_t highest = 0
    cdef bint bad = pairs.shape[1] <= CENTRE
    with nogil:
        for i in range(0 if bad else pairs.shape[0]):
            for j in range(CENTRE, pairs.shape[1]):
                highest = max(highest, <uint32_t>pairs[i, j])
            bad |= not 0 <= pairs[i, START] <= i < pairs[i, STOP] <= pairs.shape[0]
            bad |= pairs[i, STOP] - pairs[i, START] < 2
            widest = max(widest, pairs[i, STOP] - pairs[i, START])
    if bad or highest >= rows:
        raise IndexError("A word is outside the table, or its window outside the text")
    return widest


cdef inline void average(
    float** rows, Py_ssize_t count, Py_ssize_t width, float* mean, float* cleared
) noexcept nogil:
    cdef vec total, share = vsplat(<float>1 / count)
    cdef Py_ssize_t at, j
    for at from 0 <= at < width by LANES:
        total = vload(rows[0] + at)
        for j in range(1, count):
            total = vadd(total, vload(rows[j] + at))
        vstore(mean + at, vmul(total, share))
        vstore(cleared + at, vsplat(0))


cdef inline void add_to_all(
    float** rows, Py_ssize_t count, Py_ssize_t width, const float* change
) noexcept nogil:
    cdef vec part
    cdef float* row
    cdef Py_ssize_t at, j
    for at from 0 <= at < width by LANES:
        part = vload(change + at)
        for j in range(count):
            row = rows[j] + at
            vstore(row, vadd(vload(row), part))


cdef inline void take_step(const Step* step) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at + 2 <= step.count:
        find_errors(step, at, 2)
        at += 2
    if at < step.count:
        find_errors(step, at, 1)
    at = 0
    while REGISTERS >= 32 and at + 2 * LANES <= step.width:
        apply_errors(step, at, 2)
        at += 2 * LANES
    while at < step.width:
        apply_errors(step, at, 1)
        at += LANES


cdef inline void find_errors(const Step* step, Py_ssize_t first, int rows) noexcept nogil:
    """The compiler unrolls this for each constant `rows`."""
    cdef vec sums[2 * TARGETS]
    cdef vec target
    cdef Py_ssize_t at
    cdef int r, j
    for j in range(2 * TARGETS):
        sums[j] = vsplat(0)
    for at from 0 <= at < step.width by LANES:
        for j in range(TARGETS):
            target = vload(step.targets[j] + at)
            for r in range(rows):
                sums[r * TARGETS + j] = vfma(
                    vload(step.inputs[first + r] + at), target, sums[r * TARGETS + j]
                )
    # Halve the lanes that a sum takes up, until it has one.
    cdef int vectors = halve(sums, halve(sums, rows * TARGETS))
    if LANES >= 8:
        vectors = halve(sums, vectors)
    if LANES >= 16:
        vectors = halve(sums, vectors)
    for j in range(vectors):
        vstore(
            step.errors + first * TARGETS + j * LANES,
            vmul(
                vsub(vload(step.labels + j * LANES), sigmoid(sums[j])),
                vload(step.rates + j * LANES),
            ),
        )


cdef inline int halve(vec* sums, int count) noexcept nogil:
    cdef int j
    for j in range((count + 1) // 2):
        sums[j] = vadd_pairs(sums[2 * j], sums[min(2 * j + 1, count - 1)])
    return (count + 1) // 2


cdef inline vec sigmoid(vec x) noexcept nogil:
    """Within 5e-5, from Lambert's continued fraction for tanh."""
    x = vmin(vmax(x, vsplat(-9.9)), vsplat(9.9))
    cdef vec s = vmul(vmul(x, x), vsplat(0.25))
    cdef vec over = vfma(vfma(vadd(s, vsplat(378)), s, vsplat(17325)), s, vsplat(135135))
    cdef vec under = vfma(vfma(s, vsplat(112), vsplat(12600)), s, vsplat(249480))
    return vfma(x, vdiv(over, vfma(under, s, vsplat(540540))), vsplat(0.5))


cdef inline void apply_errors(const Step* step, Py_ssize_t at, int vectors) noexcept nogil:
    """Update some columns of the inputs and the targets, each from the other."""
    cdef vec targets[TARGETS][2]
    cdef vec changes[TARGETS][2]
    cdef vec before[2]
    cdef vec after[2]
    cdef vec error
    cdef float* row
    cdef Py_ssize_t i
    cdef int j, v
    for j in range(TARGETS):
        for v in range(vectors):
            targets[j][v] = vload(step.targets[j] + at + v * LANES)
            changes[j][v] = vsplat(0)
            prefetch_to_write(step.later[j] + at + v * LANES)
    for i in range(step.count):
        row = step.changed[i] + at
        for v in range(vectors):
            before[v] = vload(step.inputs[i] + at + v * LANES)
            after[v] = vload(row + v * LANES)
        for j in range(TARGETS):
            error = vsplat(step.errors[i * TARGETS + j])
            for v in range(vectors):
                after[v] = vfma(error, targets[j][v], after[v])
                changes[j][v] = vfma(error, before[v], changes[j][v])
        for v in range(vectors):
            vstore(row + v * LANES, after[v])
    for j in range(TARGETS):
        row = step.targets[j] + at  # read again: a noise word may come twice
        for v in range(vectors):
            vstore(row + v * LANES, vadd(vload(row + v * LANES), changes[j][v]))


cdef double loss_of(const Step* step) noexcept nogil:
    cdef double loss = 0, likelihood
    cdef Py_ssize_t i, j
    for i in range(step.count):
        likelihood = 1
        for j in range(TARGETS):
            if step.rates[j]:
                likelihood *= 1 - abs(step.errors[i * TARGETS + j] / step.rates[j])
        loss -= log(max(likelihood, 1e-30))
    return loss
