# Attardi's (2015) context-sensitive network: a word is predicted from the vectors of
# its window, joined to D times the sum of its paragraph's.

from libc.math cimport expf, log1pf


def train_paragraphs(
    float[:, ::1] vectors,
    float[:, ::1] mixing,
    float[:, ::1] outputs,
    const int32_t[::1] text,
    const int32_t[:, ::1] paragraphs,
    const int32_t[:, ::1] windows,
    const int32_t[:, ::1] targets,
    float rate,
    Py_ssize_t frozen=0,
):
    """Take a gradient step for each example; returns the total loss.

    y = outputs @ [W[window], D @ mean(W[paragraph]), 1], and the loss is that of
    negative sampling: -log sigmoid(y[word]) - sum(log sigmoid(-y[noise])).

    vectors: W. Its first `frozen` rows do not change.
    mixing: D, as (dimensions, width).
    outputs: For each word, a row of `width` for each place in the window and for the
        paragraph, and then a cache line that starts with the bias.
    text: The rows of all paragraphs' words.
    paragraphs: For each, where it ends in `text` and where its examples end.
    windows, targets: For each example, its context; and its word, then noise words.
    """
    check_table(vectors)
    cdef Py_ssize_t width = vectors.shape[1], dim = mixing.shape[0]
    cdef Py_ssize_t size = windows.shape[0], slots = windows.shape[1]
    cdef Py_ssize_t depth = (slots + 1) * width + LINE
    if not (
        dim <= width == mixing.shape[1]
        and outputs.shape[1] == depth
        and paragraphs.shape[1] == 2
        and targets.shape[0] == size
        and slots > 0
        and targets.shape[1] > 0
    ):
        raise ValueError("The arrays do not fit each other")
    if not size:
        return 0.0
    ends = numpy.asarray(paragraphs)
    steps = numpy.diff(ends, axis=0, prepend=0)
    if (steps < [1, 0]).any() or ends[len(ends) - 1].tolist() != [text.shape[0], size]:
        raise IndexError("The paragraphs do not cover the text and the examples")
    check_rows(&text[0], text.shape[0], vectors.shape[0])
    check_rows(&windows[0, 0], size * slots, vectors.shape[0])
    check_rows(&targets[0, 0], size * targets.shape[1], outputs.shape[0])

    cdef float[:, ::1] spare = padded_table(4, depth)
    cdef float* h = &spare[0, 0]
    cdef float* change = &spare[1, 0]  # minus the gradient of h, times the rate
    cdef float* mean = &spare[2, 0]
    cdef float* mean_change = &spare[3, 0]
    cdef float* mixed = h + slots * width
    cdef float* mixed_change = change + slots * width
    cdef Py_ssize_t p, e, j, row, start = 0, first = 0
    cdef float share
    cdef double loss = 0
    h[depth - LINE] = 1
    with nogil:
        for p in range(paragraphs.shape[0]):
            share = <float>1 / (paragraphs[p, 0] - start)
            memset(mean, 0, width * sizeof(float))
            for j in range(start, paragraphs[p, 0]):
                add_scaled(mean, &vectors[text[j], 0], share, width)
            for j in range(dim):
                mixed[j] = inner(&mixing[j, 0], mean, width)
            memset(mixed_change, 0, (width + LINE) * sizeof(float))

            for e in range(first, paragraphs[p, 1]):
                for j in range(slots):
                    memcpy(h + j * width, &vectors[windows[e, j], 0], width * sizeof(float))
                memset(change, 0, slots * width * sizeof(float))
                for j in range(targets.shape[1]):
                    loss += judge_target(
                        h, change, &outputs[targets[e, j], 0],
                        &outputs[targets[min(e + 1, size - 1), j], 0],
                        depth, 1 if j == 0 else -1, rate,
                    )
                for j in range(slots):
                    row = windows[e, j]
                    if row >= frozen:
                        add_scaled(&vectors[row, 0], change + j * width, 1, width)

            # The paragraph's examples share one step through D.
            memset(mean_change, 0, width * sizeof(float))
            for j in range(dim):
                add_scaled(mean_change, &mixing[j, 0], mixed_change[j], width)
                add_scaled(&mixing[j, 0], mean, mixed_change[j], width)
            for j in range(start, paragraphs[p, 0]):
                if text[j] >= frozen:
                    add_scaled(&vectors[text[j], 0], mean_change, share, width)
            start, first = paragraphs[p, 0], paragraphs[p, 1]
    return loss


cdef inline float judge_target(
    const float* h, float* change, float* target, const float* later,
    Py_ssize_t depth, float sign, float rate,
) noexcept nogil:
    """Update one word's outputs, and return its loss. `later` is fetched meanwhile."""
    cdef float margin = sign * inner(h, target, depth)
    cdef float tail = expf(-fabsf(margin))
    cdef vec error = vsplat(rate * sign * (tail if margin > 0 else 1) / (1 + tail))
    cdef vec before
    cdef Py_ssize_t at
    for at from 0 <= at < depth by LANES:
        prefetch_to_write(later + at)
        before = vload(target + at)
        vstore(change + at, vfma(error, before, vload(change + at)))
        vstore(target + at, vfma(error, vload(h + at), before))
    return log1pf(tail) + max(-margin, 0)
