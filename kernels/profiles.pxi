# Sparse profiles of terms: counting them, and comparing one with many.

from libc.math cimport log1pf, logf

cdef struct Scored:
    float score
    int32_t index


cdef inline bint is_worse(Scored a, Scored b) noexcept nogil:
    return a.score < b.score or (a.score == b.score and a.index > b.index)


cdef inline void sink(Scored* heap, Py_ssize_t size, Scored item) noexcept nogil:
    """Replace the root of a heap whose root is its worst item."""
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        if child + 1 < size and is_worse(heap[child + 1], heap[child]):
            child += 1
        if not is_worse(heap[child], item):
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = item


cdef inline Py_ssize_t offer(
    Scored* heap, Py_ssize_t size, Py_ssize_t room, Scored item
) noexcept nogil:
    """Keep the `room` best items, and return how many there now are."""
    cdef Py_ssize_t at = size
    if size == room:
        if is_worse(heap[0], item):
            sink(heap, size, item)
        return size
    while at and is_worse(item, heap[(at - 1) // 2]):
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at] = item
    return size + 1


def best_indices(const float[::1] scores, Py_ssize_t k):
    """Those of up to `k` scores above minus infinity: the largest, then the earliest."""
    k = min(k, scores.shape[0])
    if k <= 0:
        return []
    cdef Buffer memory = Buffer(k * sizeof(Scored))
    cdef Scored* heap = <Scored*>memory.data
    cdef Py_ssize_t i, size = 0
    cdef float least = -INFINITY
    for i in range(scores.shape[0]):
        if scores[i] > least:
            size = offer(heap, size, k, Scored(scores[i], i))
            if size == k:
                least = heap[0].score
    cdef list best = []
    for i in range(size - 1, -1, -1):
        best.append(heap[0].index)
        sink(heap, i, heap[i])
    best.reverse()
    return best


def strongest_columns(
    const int32_t[::1] columns,
    const int32_t[::1] places,
    const int32_t[::1] bounds,
    const float[::1] shares,
    Py_ssize_t window,
    Py_ssize_t k,
    bint by_count,
):
    """For each row, the `k` columns around its places that have the highest PMI.

    columns: By place: a column, -1 for none, or -2 for an edge that no window crosses.
    places, bounds: Row r is at places[bounds[r]:bounds[r + 1]].
    shares: Each column's probability.
    window: Places on each side, where columns equal to the centre's are left out. With
        0, the centre itself is counted.
    by_count: Multiply PMI by log(1 + count), and keep only what is then positive.
    Returns the rows' bounds, their columns and their scores.
    """
    cdef Py_ssize_t rows = bounds.shape[0] - 1, width = shares.shape[0]
    cdef Py_ssize_t length = columns.shape[0]
    check_bounds(bounds, places.shape[0])
    check_indices(places, length)
    if k < 1 or window < 0 or numpy.max(columns, initial=-1) >= width:
        raise ValueError("The columns, window or k are out of range")
    mentions = numpy.diff(bounds).astype("int64")
    room = int(numpy.minimum(mentions * max(2 * window, 1), min(k, width)).sum())
    cdef int32_t[::1] ends = numpy.zeros(rows + 1, "int32")
    cdef int32_t[::1] kept = empty(room, "int32")
    cdef float[::1] scores = empty(room, FLOAT32)
    cdef int32_t[::1] counts = numpy.zeros(width, "int32")
    cdef int32_t[::1] seen = empty(width + 1, "int32")
    cdef Buffer memory = Buffer(min(k, width) * sizeof(Scored))
    cdef Scored* heap = <Scored*>memory.data
    cdef Py_ssize_t row, i, side, step, at, n_seen, size, total, filled = 0
    cdef int32_t column, own
    cdef float score
    with nogil:
        for row in range(rows):
            n_seen = total = size = 0
            for i in range(bounds[row], bounds[row + 1]):
                if i + 8 < places.shape[0]:
                    prefetch(&columns[places[i + 8]])
                own = columns[places[i]] if window else -1
                for side in range(2 if window else 1):
                    at = places[i]
                    for step in range(max(window, 1)):
                        at += (2 * side - 1) * (window > 0)
                        if not 0 <= at < length or columns[at] == -2:
                            break
                        column = columns[at]
                        if column >= 0 and column != own:
                            seen[n_seen] = column
                            n_seen += counts[column] == 0
                            counts[column] += 1
                            total += 1
            for i in range(n_seen):
                column = seen[i]
                score = logf(counts[column] / (total * shares[column]))
                if by_count:
                    score *= log1pf(counts[column])
                if score > 0 or not by_count:
                    size = offer(heap, size, k, Scored(score, column))
                counts[column] = 0
            for i in range(size):
                kept[filled + i], scores[filled + i] = heap[i].index, heap[i].score
            filled += size
            ends[row + 1] = filled
    return tuple(map(numpy.array, (ends, kept[:filled], scores[:filled])))


cdef int check_indices(const int32_t[::1] indices, Py_ssize_t size) except -1:
    return check_rows(&indices[0], indices.shape[0], size) if indices.shape[0] else 0


cdef int check_bounds(const int32_t[::1] bounds, Py_ssize_t size) except -1:
    if bounds.shape[0] == 0:
        raise ValueError("Found no bounds")
    return check_indices(bounds, size + 1)


@cython.final
cdef class SparseRows:
    """A matrix in compressed sparse rows, checked once."""

    cdef const int32_t[::1] bounds, columns
    cdef const float[::1] values
    cdef Py_ssize_t height, width

    def __cinit__(self, bounds, columns, values, Py_ssize_t width):
        self.bounds, self.columns, self.values = bounds, columns, values
        self.height, self.width = self.bounds.shape[0] - 1, width
        check_bounds(self.bounds, min(self.columns.shape[0], self.values.shape[0]))
        check_indices(self.columns, width)

    def add_product(self, Py_ssize_t row, SparseRows other not None, float[::1] sums):
        """sums += self[row] @ other"""
        if not 0 <= row < self.height:
            raise IndexError(f"Row {row} is outside a table of {self.height}")
        if self.width != other.height or other.width != sums.shape[0]:
            raise ValueError("The shapes do not match")
        if other.columns.shape[0] == 0:
            return
        cdef const int32_t* columns = &other.columns[0]
        cdef const float* values = &other.values[0]
        cdef float* out = &sums[0]
        cdef Py_ssize_t i, j, stop = self.bounds[row + 1]
        cdef float factor
        for i in range(self.bounds[row], stop):
            if i + 4 < stop:
                j = other.bounds[self.columns[i + 4]]
                prefetch(columns + j)
                prefetch(values + j)
            factor = self.values[i]
            for j in range(other.bounds[self.columns[i]], other.bounds[self.columns[i] + 1]):
                out[columns[j]] += factor * values[j]


def short_products(
    const int16_t[:, ::1] table, const int16_t[::1] query, float scale, float[::1] out
):
    """out = scale * (table @ query). The width is a multiple of 32; no sum overflows."""
    cdef Py_ssize_t rows = table.shape[0], width = table.shape[1], row, j
    if width % 32 or query.shape[0] != width or out.shape[0] != rows:
        raise ValueError("The shapes do not match")
    cdef ivec sums
    for row in range(rows):
        sums = izero()
        for j in range(width // (2 * LANES)):
            sums = sdot(
                sload(&table[row, 2 * LANES * j]), sload(&query[2 * LANES * j]), sums
            )
        out[row] = scale * vsum(ito_float(sums))
