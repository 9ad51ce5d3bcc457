# Words in their contexts: their vectors, and the senses that those point to.

cdef enum:
    NO_ROW = -1  # of a word that has no vector
    HELD = 6  # vectors of a sum that stay in registers


def join_contexts(
    const float[:, ::1] words,
    const float[:, ::1] contexts,
    const float[::1] weights,
    const float[::1] decay,
    const int32_t[::1] rows,
    const int32_t[::1] positions,
    float context_share,
    float[:, ::1] out,
):
    """Write, for each of `positions` in `rows`, its word's vector and its context's.

    The context is the sum of weights[row] * decay[distance] * contexts[row] over the
    words up to a BOUNDARY on each side. Its squared length is made `context_share`,
    and the word's the rest of 1. A half with nothing known is zero.

    words, contexts: From `padded_table`.
    rows: The text, in which -1 is an unknown word and -2 a boundary.
    out: (positions, 2 * dimensions).
    """
    check_table(words)
    cdef Py_ssize_t width = words.shape[1], dim = out.shape[1] // 2
    cdef Py_ssize_t reach = decay.shape[0] - 1, size = rows.shape[0]
    if not (
        words.shape[0] == contexts.shape[0] == weights.shape[0]
        and contexts.shape[1] == width
        and out.shape[0] == positions.shape[0]
        and 0 < 2 * dim == out.shape[1] <= 2 * width
        and reach >= 0
    ):
        raise ValueError("The arrays do not fit each other")
    check_text(rows, words.shape[0])
    if positions.shape[0]:
        check_rows(&positions[0], positions.shape[0], size)

    cdef Buffer memory = Buffer(4 * width + (2 * reach + 1) * (4 + sizeof(float*)))
    cdef float* total = <float*>memory.data
    cdef const float** terms = <const float**>(total + width)
    cdef float* factors = <float*>(terms + 2 * reach + 1)
    cdef float word_length = sqrtf(1 - context_share), length = sqrtf(context_share)
    cdef Py_ssize_t i, at, centre, row, count
    with nogil:
        for i in range(positions.shape[0]):
            centre = at = positions[i]
            memset(&out[i, 0], 0, 2 * dim * sizeof(float))
            if rows[centre] == BOUNDARY:
                continue
            if centre + reach + AHEAD < size and rows[centre + reach + AHEAD] >= 0:
                row = rows[centre + reach + AHEAD]
                for count from 0 <= count < width by LINE:
                    prefetch(&contexts[row, count])
            while at > max(centre - reach, 0) and rows[at - 1] != BOUNDARY:
                at -= 1
            count = 0
            while at < min(centre + reach + 1, size) and rows[at] != BOUNDARY:
                row = rows[at]
                if row != NO_ROW:
                    terms[count] = &contexts[row, 0]
                    factors[count] = weights[row] * decay[max(at - centre, centre - at)]
                    count += 1
                at += 1
            weighted_sum(terms, factors, count, width, total)
            write_at_length(total, width, length, &out[i, dim], dim)
            if rows[centre] != NO_ROW:
                write_at_length(&words[rows[centre], 0], width, word_length, &out[i, 0], dim)


def best_senses(
    const float[:, ::1] vectors,
    const int32_t[::1] words,
    const int32_t[::1] bounds,
    const float[:, ::1] directions,
    const float[::1] biases,
):
    """For each row of `join_contexts`, its word's best sense, or -1 if that has none.

    A sense scores directions[sense] . context + biases[sense], where the context has
    length 1. The first of equals wins.

    words: The senses of word w run from bounds[w] to bounds[w + 1].
    directions: From `padded_table`.
    """
    cdef Py_ssize_t width = directions.shape[1], dim = vectors.shape[1] // 2
    cdef Py_ssize_t size = vectors.shape[0], i, sense, first, stop
    if not (
        words.shape[0] == size
        and 0 < dim <= width
        and width % LINE == 0
        and biases.shape[0] == directions.shape[0]
    ):
        raise ValueError("The arrays do not fit each other")
    if size:
        check_rows(&words[0], size, bounds.shape[0] - 1)
    result = empty(size, "int32")
    cdef int32_t[::1] best = result
    cdef Buffer memory = Buffer(width * sizeof(float))
    cdef float* context = <float*>memory.data
    cdef float score, top, length
    memset(context, 0, width * sizeof(float))
    with nogil:
        for i in range(size):
            first, stop = bounds[words[i]], bounds[words[i] + 1]
            if not 0 <= first <= stop <= directions.shape[0]:
                raise IndexError("A word's senses are outside the table")
            best[i] = first if first < stop else -1
            if stop - first < 2:
                continue
            memcpy(context, &vectors[i, dim], dim * sizeof(float))
            length, top = sqrtf(inner(context, context, width)), -INFINITY
            for sense in range(first, stop):
                score = biases[sense]
                if length > 0:
                    score += inner(&directions[sense, 0], context, width) / length
                if score > top:
                    top, best[i] = score, sense
    return result


def pack_contexts(const float[:, ::1] vectors, float context_share):
    """The second half of each row of `join_contexts`, as the bytes of int16 numbers."""
    cdef Py_ssize_t i, j, dim = vectors.shape[1] // 2
    result = PyBytes_FromStringAndSize(NULL, vectors.shape[0] * dim * sizeof(int16_t))
    cdef int16_t* out = <int16_t*>PyBytes_AS_STRING(result)
    cdef const float* context
    cdef float scale = 32766 / sqrtf(context_share)
    for i in range(vectors.shape[0]):
        context = &vectors[i, dim]
        for j in range(dim):  # rounded by truncating a positive number
            out[i * dim + j] = <int32_t>(scale * context[j] + <float>32768.5) - 32768
    return result


def unpack_vectors(
    words, bytes contexts not None, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t dim,
    float context_share,
):
    """Rows `start` to `stop` of `join_contexts` again, to about five digits.

    words: For each row, the bytes of its word's float32 vector, of any length.
    contexts: From `pack_contexts`.
    """
    if not (0 <= start <= stop <= len(words) and len(contexts) == 2 * dim * len(words)):
        raise ValueError("The words and contexts do not fit each other")
    result = empty((stop - start, 2 * dim), FLOAT32)
    cdef float[:, ::1] out = result
    cdef Py_ssize_t i, j, width = (dim + LINE - 1) // LINE * LINE
    cdef Buffer memory = Buffer(width * sizeof(float))
    cdef float* half = <float*>memory.data
    cdef const int16_t* packed = <const int16_t*>PyBytes_AS_STRING(contexts) + start * dim
    cdef float word_length = sqrtf(1 - context_share), length = sqrtf(context_share)
    memset(half, 0, width * sizeof(float))
    for i in range(stop - start):
        word = <bytes?>words[start + i]
        if len(word) != 4 * dim:
            raise ValueError(f"A word's vector does not have {dim} numbers")
        memcpy(half, PyBytes_AS_STRING(word), dim * sizeof(float))
        write_at_length(half, width, word_length, &out[i, 0], dim)
        for j in range(dim):
            half[j] = packed[i * dim + j]
        write_at_length(half, width, length, &out[i, dim], dim)
    return result


cdef int check_text(const int32_t[::1] rows, Py_ssize_t size) except -1:
    cdef Py_ssize_t i
    cdef uint32_t highest = 0
    for i in range(rows.shape[0]):
        highest = max(highest, <uint32_t>rows[i] + <uint32_t>2)
    if highest >= size + 2:
        raise IndexError(f"A word is outside a table of {size}")
    return 0


cdef inline void weighted_sum(
    const float** terms, const float* factors, Py_ssize_t count, Py_ssize_t width,
    float* total,
) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at + HELD * LANES <= width:
        sum_columns(terms, factors, count, at, HELD, total)
        at += HELD * LANES
    while at + 2 * LANES <= width:
        sum_columns(terms, factors, count, at, 2, total)
        at += 2 * LANES
    if at < width:
        sum_columns(terms, factors, count, at, 1, total)


cdef inline void sum_columns(
    const float** terms, const float* factors, Py_ssize_t count, Py_ssize_t at,
    int vectors, float* total,
) noexcept nogil:
    """The compiler unrolls this for each constant `vectors`."""
    cdef vec sums[HELD]
    cdef Py_ssize_t j
    cdef int v
    for v in range(vectors):
        sums[v] = vsplat(0)
    for j in range(count):
        for v in range(vectors):
            sums[v] = vfma(vsplat(factors[j]), vload(terms[j] + at + v * LANES), sums[v])
    for v in range(vectors):
        vstore(total + at + v * LANES, sums[v])


cdef inline void write_at_length(
    const float* row, Py_ssize_t width, float length, float* out, Py_ssize_t dim
) noexcept nogil:
    cdef float square = inner(row, row, width)
    cdef float scale = length / sqrtf(square) if square > 0 else 0
    cdef Py_ssize_t j
    for j in range(dim):
        out[j] = scale * row[j]
