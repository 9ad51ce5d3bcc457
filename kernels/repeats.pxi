# Sharing scores between the places where a word occurs in one Doc.


def add_mean_of_others(Words words not None, float[:, ::1] scores, Py_ssize_t size):
    """Add to each word's first `size` scores the mean, over its other places in the
    Doc, of the next `size`."""
    cdef Py_ssize_t count = words.size, t, j
    if scores.shape[0] != count or not 0 < size <= scores.shape[1] // 2:
        raise ValueError("The scores do not fit the words")
    if count < LEAST_DOCUMENT:
        return
    cdef Buffer repeats = words.find_repeats()
    cdef Buffer scratch = Buffer(count * (size + 1) * sizeof(float))
    cdef const int32_t* first = <int32_t*>repeats.data
    cdef float* sums = <float*>scratch.data
    cdef int32_t* others = <int32_t*>(sums + count * size)
    cdef float* row
    cdef float* total
    cdef float share
    memset(others, 0, count * sizeof(int32_t))
    for t in range(count):
        if first[t] != t:
            total = sums + first[t] * size
            if others[first[t]] == 0:
                memcpy(total, &scores[first[t], size], size * sizeof(float))
            add(total, &scores[t, size], size)
            others[first[t]] += 1
    for t in range(count):
        if others[first[t]]:
            row, total = &scores[t, 0], sums + first[t] * size
            share = <float>1 / others[first[t]]
            for j in range(size):
                row[j] += (total[j] - row[size + j]) * share
