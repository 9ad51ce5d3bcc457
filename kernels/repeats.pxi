# Sharing scores between the places where a word occurs in one document.


def add_mean_of_others(float[:, ::1] scores, Py_ssize_t size, const int32_t[::1] groups):
    """Add to each row's first `size` scores the mean, over the other rows of its
    group, of the next `size`. A row's group is the number of the group's first row."""
    cdef Py_ssize_t count = scores.shape[0], t, j
    if groups.shape[0] != count or not 0 < size <= scores.shape[1] // 2:
        raise ValueError("The groups and size do not fit the scores")
    if count == 0:
        return
    check_rows(&groups[0], count, count)
    cdef Buffer scratch = Buffer(count * (size + 1) * sizeof(float))
    cdef float* sums = <float*>scratch.data
    cdef int32_t* members = <int32_t*>(sums + count * size)
    cdef float* row
    cdef float* total
    cdef float share
    with nogil:
        memset(members, 0, count * sizeof(int32_t))
        for t in range(count):
            total = sums + groups[t] * size
            if members[groups[t]]:
                add(total, &scores[t, size], size)
            else:
                memcpy(total, &scores[t, size], size * sizeof(float))
            members[groups[t]] += 1
        for t in range(count):
            if members[groups[t]] > 1:
                row, total = &scores[t, 0], sums + groups[t] * size
                share = <float>1 / (members[groups[t]] - 1)
                for j in range(size):
                    row[j] += (total[j] - row[size + j]) * share
