# The inputs of a convolution with max pooling, over sequences that each have an anchor.
# Sequence s is the rows from bounds[s] to bounds[s + 1]; anchors[s] is one of them.

cdef enum:  # the blocks of a surrounded row
    BEFORE, ITSELF, AFTER, TO_ANCHOR, TO_EDGE, SURROUNDINGS


def surround(const float[:, ::1] x, const int32_t[::1] bounds, const int32_t[::1] anchors):
    """For each row: the row before, itself and the row after, with zeros past the ends;
    the maximum from it to the anchor; and that from it to the edge on its side.

    The anchor's edges are both, so its last block is the whole sequence's maximum.
    """
    check_anchors(x.shape[0], bounds, anchors)
    cdef Py_ssize_t n = x.shape[1], wide = SURROUNDINGS * n, s, t, first, last, anchor
    result = empty((x.shape[0], wide), FLOAT32)
    cdef float[:, ::1] y = result
    with nogil:
        for s in range(anchors.shape[0]):
            first, last, anchor = bounds[s], bounds[s + 1] - 1, anchors[s]
            for t in range(first, last + 1):
                if first < t < last:
                    memcpy(&y[t, 0], &x[t - 1, 0], 3 * n * sizeof(float))
                    continue
                memset(&y[t, 0], 0, 3 * n * sizeof(float))
                memcpy(
                    &y[t, n * (t == first)],
                    &x[max(t - 1, first), 0],
                    (1 + (first < last)) * n * sizeof(float),
                )
            run_maximum(&x[anchor, 0], &y[anchor, TO_ANCHOR * n], n, first - anchor)
            run_maximum(&x[anchor, 0], &y[anchor, TO_ANCHOR * n], n, last - anchor)
            run_maximum(&x[first, 0], &y[first, TO_EDGE * n], n, anchor - first)
            if anchor < last:
                run_maximum(&x[last, 0], &y[last, TO_EDGE * n], n, anchor + 1 - last)
                t = TO_EDGE * n
                take_maximum(&y[anchor, t], &y[anchor + 1, t], n, &y[anchor, t])
    return result


def backprop_surround(
    float[:, ::1] dy, const float[:, ::1] y, const int32_t[::1] bounds, const int32_t[::1] anchors
):
    """The gradient of `surround`'s input, given its result `y`. Overwrites `dy`."""
    check_anchors(y.shape[0], bounds, anchors)
    if dy.shape[0] != y.shape[0] or dy.shape[1] != y.shape[1] or y.shape[1] % SURROUNDINGS:
        raise ValueError("The gradient does not fit the surrounded rows")
    cdef Py_ssize_t n = y.shape[1] // SURROUNDINGS, s, t, first, last, anchor
    result = empty((y.shape[0], n), FLOAT32)
    cdef float[:, ::1] dx = result
    with nogil:
        for s in range(anchors.shape[0]):
            first, last, anchor = bounds[s], bounds[s + 1] - 1, anchors[s]
            for t in range(first, last + 1):
                memcpy(&dx[t, 0], &dy[t, ITSELF * n], n * sizeof(float))
                if t > first:
                    add(&dx[t, 0], &dy[t - 1, AFTER * n], n)
                if t < last:
                    add(&dx[t, 0], &dy[t + 1, BEFORE * n], n)
            if anchor < last:
                hand_back(
                    &y[anchor, TO_EDGE * n], &y[anchor + 1, TO_EDGE * n], n,
                    &dy[anchor, TO_EDGE * n], &dy[anchor + 1, TO_EDGE * n],
                )
                unwind_maximum(y, dy, dx, TO_EDGE * n, last, anchor + 1)
            unwind_maximum(y, dy, dx, TO_EDGE * n, first, anchor)
            unwind_maximum(y, dy, dx, TO_ANCHOR * n, anchor, first)
            unwind_maximum(y, dy, dx, TO_ANCHOR * n, anchor, last)
    return result


def add_gathered(float[:, ::1] y, const float[:, ::1] table, const int32_t[:, ::1] rows):
    """y += table[rows].sum(axis=1)"""
    check_gather(y, table, rows)
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(rows.shape[0]):
            for j in range(rows.shape[1]):
                add(&y[i, 0], &table[rows[i, j], 0], y.shape[1])


def add_scattered(float[:, ::1] table, const float[:, ::1] y, const int32_t[:, ::1] rows):
    """The transpose of `add_gathered`: each row of `y` is added to its `rows`."""
    check_gather(y, table, rows)
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(rows.shape[0]):
            for j in range(rows.shape[1]):
                add(&table[rows[i, j], 0], &y[i, 0], y.shape[1])


cdef int check_gather(
    const float[:, ::1] y, const float[:, ::1] table, const int32_t[:, ::1] rows
) except -1:
    if y.shape[0] != rows.shape[0] or y.shape[1] != table.shape[1]:
        raise ValueError("The rows do not fit the table")
    if rows.shape[0] and rows.shape[1]:
        check_rows(&rows[0, 0], rows.shape[0] * rows.shape[1], table.shape[0])
    return 0


cdef int check_anchors(
    Py_ssize_t size, const int32_t[::1] bounds, const int32_t[::1] anchors
) except -1:
    cdef Py_ssize_t s, count = anchors.shape[0]
    if bounds.shape[0] != count + 1 or bounds[0] != 0 or bounds[count] != size:
        raise ValueError(f"The bounds must run from 0 to {size}, around {count} anchors")
    for s in range(count):
        if not bounds[s] <= anchors[s] < bounds[s + 1]:
            raise ValueError(f"The anchor {anchors[s]} is outside its sequence")
    return 0


cdef inline void take_maximum(
    const float* a, const float* b, Py_ssize_t n, float* result
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        result[j] = max(a[j], b[j])


cdef inline void run_maximum(
    const float* x, float* y, Py_ssize_t n, Py_ssize_t distance
) noexcept nogil:
    """The running maximum from one row to that `distance` rows on, or back."""
    cdef Py_ssize_t step = n if distance > 0 else -n, _
    memcpy(y, x, n * sizeof(float))
    for _ in range(distance if distance > 0 else -distance):
        x += step
        take_maximum(x, y, n, y + SURROUNDINGS * step)
        y += SURROUNDINGS * step


cdef inline void hand_back(
    const float* now, const float* earlier, Py_ssize_t n, float* d_now, float* d_earlier
) noexcept nogil:
    """Where a running maximum did not rise, move its gradient to the earlier step."""
    cdef Py_ssize_t j
    cdef float moved
    for j in range(n):
        moved = d_now[j] * <float>(now[j] == earlier[j])
        d_earlier[j] += moved
        d_now[j] -= moved


cdef void unwind_maximum(
    const float[:, ::1] y,
    float[:, ::1] dy,
    float[:, ::1] dx,
    Py_ssize_t column,
    Py_ssize_t start,
    Py_ssize_t t,
) noexcept nogil:
    """Give the gradient of a maximum that ran from row `start` to `t` to its winners."""
    cdef Py_ssize_t n = dx.shape[1], back = 1 if t < start else -1
    while t != start:
        hand_back(
            &y[t, column], &y[t + back, column], n, &dy[t, column], &dy[t + back, column]
        )
        add(&dx[t, 0], &dy[t, column], n)
        t += back
    add(&dx[start, 0], &dy[start, column], n)
    memset(&dy[start, column], 0, n * sizeof(float))  # two runs start at the anchor
