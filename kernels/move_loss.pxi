# The parser's loss and its gradients. Most hidden units are zero and most rows unused,
# so one pass a state costs far less than the dense products would.


cdef double weigh_choice(
    float* scores, const uint8_t* verdicts, Py_ssize_t width, float* scratch
) noexcept nogil:
    """-log P(any right column), under a softmax over those that are not irrelevant.
    Turns `scores`, of a padded width, into its gradient."""
    cdef Py_ssize_t j
    cdef float score, total, right_total
    cdef vec highest = vsplat(-INFINITY)
    for j in range(width):
        score = scores[j]
        scratch[j] = -INFINITY if verdicts[j] == <uint8_t>IRRELEVANT else score
    for j from 0 <= j < width by LANES:
        highest = vmax(highest, vload(scratch + j))
    highest = vsplat(vlargest(highest))
    for j from 0 <= j < width by LANES:
        # The floor keeps a hopeless state's right answers from all rounding to zero.
        vstore(scores + j, vexp(vmax(vsub(vload(scratch + j), highest), vsplat(-40))))
    for j in range(width):
        score = scores[j]
        scores[j] = 0 if verdicts[j] == <uint8_t>IRRELEVANT else score
        scratch[j] = score if verdicts[j] == <uint8_t>RIGHT_MOVE else 0
    total, right_total = mean_of_row(scores, width), mean_of_row(scratch, width)
    cdef float share = 1 / (width * total), right_share = 1 / (width * right_total)
    for j in range(width):
        scores[j] = share * scores[j] - right_share * scratch[j]
    return log(total / right_total)


def learn_classes(const float[:, :] scores, const int32_t[::1] classes):
    """A softmax's loss and gradient for each row's class. One below 0 is unknown."""
    cdef Py_ssize_t count = scores.shape[1], width = padded(count), i, j
    if len(classes) != scores.shape[0] or numpy.max(classes, initial=-1) >= count:
        raise ValueError("The classes do not fit the scores")
    result = numpy.zeros((scores.shape[0], width), "float32")
    cdef float[:, ::1] gradient = result
    cdef float[::1] scratch = empty(width, FLOAT32)
    cdef uint8_t[::1] verdicts = numpy.zeros(width, "uint8")
    cdef double loss = 0
    verdicts[:count] = WRONG_MOVE
    with nogil:
        for i in range(scores.shape[0]):
            if classes[i] >= 0:
                for j in range(count):
                    gradient[i, j] = scores[i, j]
                verdicts[classes[i]] = RIGHT_MOVE
                loss += weigh_choice(&gradient[i, 0], &verdicts[0], width, &scratch[0])
                verdicts[classes[i]] = WRONG_MOVE
    return loss, result[:, :count]


def learn_moves(
    MoveScorer scorer not None,
    const float[:, ::1] products,
    const int32_t[:, ::1] rows,
    const uint8_t[:, ::1] verdicts,
    const uint8_t[:, ::1] noise,
    uint8_t cut,
):
    """The negative log probability of what `explore_moves` gave, and its gradients for
    the products, the table, the weights and the bias.

    A state's right moves share their probability, and a sentence start has its own. A
    hidden unit is dropped where its byte of `noise` is below `cut`.
    """
    cdef Py_ssize_t units = scorer.units, width = scorer.width, states = rows.shape[0]
    cdef Py_ssize_t table_size = scorer.table.shape[0], size = scorer.features.size
    if (rows.shape[1], verdicts.shape[0], verdicts.shape[1], noise.shape[0], noise.shape[1]) != (
        size, states, scorer.outputs, states, units
    ) or products.shape[1] != scorer.features.words * units:
        raise ValueError("The states do not fit the scorer")
    cdef Py_ssize_t row_count = table_size + products.shape[0] * scorer.features.words
    if states:
        check_rows(&rows[0, 0], states * size, row_count)
    results = [
        aligned_zeros(shape, "float32") for shape in [(row_count, units), (units, width), width]
    ]
    cdef float[:, ::1] d_rows = results[0], d_weights = results[1]
    cdef float[::1] d_bias = results[2], d_hidden = empty(units, FLOAT32)
    cdef float[::1] spare = empty(width, FLOAT32)
    cdef uint8_t[::1] verdict = numpy.zeros(width, "uint8")
    cdef Buffer scratch = scorer.make_scratch()
    cdef float* scores = <float*>scratch.data
    cdef float* hidden = scores + width
    cdef const int32_t* active = <int32_t*>(hidden + units)
    cdef float scale = <float>256 / (256 - cut), start_score, sign
    cdef Py_ssize_t state, count, k, unit
    cdef double loss = 0
    with nogil:
        for state in range(states):
            scorer.add_rows(&rows[state, 0], &products[0, 0], scores)
            drop_row(hidden, &noise[state, 0], cut, units, hidden)
            count = scorer.multiply(ALL_MOVES, scores)
            start_score = scores[<int>NEW_SENTENCE]
            memcpy(&verdict[1], &verdicts[state, 1], scorer.outputs - 1)
            if memchr(&verdict[0], RIGHT_MOVE, width):
                loss += weigh_choice(scores, &verdict[0], width, &spare[0])
            else:
                memset(scores, 0, width * sizeof(float))
            if verdicts[state, <int>NEW_SENTENCE] != IRRELEVANT:
                sign = -1 if verdicts[state, <int>NEW_SENTENCE] == RIGHT_MOVE else 1
                loss += max(sign * start_score, 0) + log(1 + exp(-fabsf(start_score)))
                scores[<int>NEW_SENTENCE] = sign / (1 + exp(-sign * start_score))

            add(&d_bias[0], scores, width)
            d_hidden[:] = 0
            for k in range(count):
                unit = active[k]
                add_scaled(&d_weights[unit, 0], scores, hidden[unit], width)
                d_hidden[unit] = scale * inner(&scorer.weights[unit, 0], scores, width)
            for k in range(size):
                add_scaled(&d_rows[rows[state, k], 0], &d_hidden[0], 1, units)
    return loss, (
        results[0][table_size:].reshape(products.shape[0], products.shape[1]),
        results[0][:table_size],
        numpy.ascontiguousarray(results[1].T[:scorer.outputs]),
        results[2][:scorer.outputs],
    )
