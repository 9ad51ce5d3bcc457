# Choosing spans by their probabilities, which gives a higher F1 than the best path.

def likely_spans(
    Chain chain not None, const float[:, ::1] scores, const int32_t[::1] bounds, float least
):
    """Spans that have at least this probability, under the classes of `decode_entities`.

    Where some overlap, those that are worth most together are kept. Returns their rows
    (start, end, label) in order, and their probabilities.
    """
    cdef Py_ssize_t longest = chain._check(scores, bounds), width = chain.width
    if chain.size % 4 != 1 or not least > 0:
        raise ValueError("Expected a class for outside, four a label, and a probability")
    cdef Trellis trellis = Trellis(longest, width)
    cdef Buffer memory = Buffer((longest + 1) * sizeof(Choice))
    cdef Choice* best = <Choice*>memory.data
    spans, probabilities = empty((scores.shape[0], 3), "int32"), empty(scores.shape[0], FLOAT32)
    cdef int32_t[:, ::1] spans_ = spans
    cdef float[::1] probabilities_ = probabilities
    cdef Py_ssize_t s, t, first, length, label, count = 0, at
    with nogil:
        for s in range(bounds.shape[0] - 1):
            first, length = bounds[s], bounds[s + 1] - bounds[s]
            if length == 0:
                continue
            chain.forward_backward(&scores[first, 0], chain.size, length, trellis)
            memset(best, 0, (length + 1) * sizeof(Choice))
            for t in range(length):
                for label in range(chain.size // 4):
                    offer_spans(chain, trellis, t, length, label, least, best)
                if best[t].worth >= best[t + 1].worth:
                    best[t + 1] = best[t]
            count += best[length].count
            at, t = count, length
            while best[t].count:
                at -= 1
                spans_[at, 0], spans_[at, 1] = first + best[t].start, first + best[t].end
                spans_[at, 2], probabilities_[at] = best[t].label, best[t].probability
                t = best[t].start
    return spans[:count], probabilities[:count]


cdef struct Choice:  # the best spans up to some word: their total, and the last of them
    double worth
    int32_t count, start, end, label
    float probability


cdef inline void offer_spans(
    Chain chain,
    Trellis trellis,
    int32_t start,
    Py_ssize_t length,
    int32_t label,
    float least,
    Choice* best,
) noexcept nogil:
    """Those from `start`, for as long as a longer one could still be likely enough."""
    cdef Py_ssize_t width = chain.width, base = 1 + 4 * label, t = start
    cdef Py_ssize_t previous = base + FIRST
    cdef double closed = trellis.alpha[t * width + base + ONLY]
    cdef double still_open = trellis.alpha[t * width + previous], worth
    cdef double p = closed * trellis.beta[t * width + base + ONLY]
    while True:
        worth = best[start].worth + p
        if p >= least and worth > best[t + 1].worth:
            best[t + 1] = Choice(worth, best[start].count + 1, start, t + 1, label, min(p, 1.0))
        if t + 1 == length or not still_open * trellis.beta[t * width + previous] >= least:
            return
        t += 1
        closed = still_open * chain.odds_after[previous, base + LAST]
        p = closed * trellis.odds[t * width + base + LAST] * trellis.beta[t * width + base + LAST]
        still_open *= chain.odds_after[previous, base + MIDDLE]
        still_open *= trellis.odds[t * width + base + MIDDLE]
        previous = base + MIDDLE
