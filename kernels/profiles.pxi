# Sparse profiles of terms: counting them, and comparing one with many.

from libc.math cimport expf, log1pf, logf

cdef struct Scored:
    float score
    int32_t index


cdef inline bint is_worse(Scored a, Scored b) noexcept nogil:
    return a.score < b.score or (a.score == b.score and a.index > b.index)


cdef inline void sink_scored(
    Scored* heap, Py_ssize_t size, Scored item
) noexcept nogil:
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


cdef inline Py_ssize_t offer_scored(
    Scored* heap, Py_ssize_t size, Py_ssize_t room, Scored item
) noexcept nogil:
    """Keep the `room` best items, and return how many there now are."""
    cdef Py_ssize_t at = size
    if size == room:
        if is_worse(heap[0], item):
            sink_scored(heap, size, item)
        return size
    while at and is_worse(item, heap[(at - 1) // 2]):
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at] = item
    return size + 1


def best_indices(const float[::1] scores, Py_ssize_t k):
    """Of up to `k` scores above minus infinity: the largest, then the earliest."""
    k = min(k, scores.shape[0])
    if k <= 0:
        return []
    cdef Buffer memory = Buffer(k * sizeof(Scored))
    cdef Scored* heap = <Scored*>memory.data
    cdef Py_ssize_t block, start, stop, i, size = 0, length = scores.shape[0]
    cdef float least = -INFINITY
    for block in range((length + LANES - 1) // LANES):
        start, stop = block * LANES, min((block + 1) * LANES, length)
        if stop < length and not vat_least(vload(&scores[start]), vsplat(least)):
            continue
        for i in range(start, stop):
            if scores[i] > least:
                size = offer_scored(heap, size, k, Scored(scores[i], i))
                if size == k:
                    least = heap[0].score
    cdef list best = []
    for i in range(size - 1, -1, -1):
        best.append(heap[0].index)
        sink_scored(heap, i, heap[i])
    best.reverse()
    return best


def total_odds(const float[::1] scores, float top):
    """The sum of exp(scores - top). No score is above `top`."""
    cdef Py_ssize_t block, i, whole = scores.shape[0] // LANES
    cdef vec gaps, sums = vsplat(0)
    for block in range(whole):
        gaps = vsub(vload(&scores[block * LANES]), vsplat(top))
        sums = vadd(sums, vexp(vmax(gaps, vsplat(FLOOR))))
    cdef double total = vsum(sums)
    for i in range(whole * LANES, scores.shape[0]):
        total += expf(scores[i] - top)
    return total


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
    check_row_bounds(bounds, places.shape[0])
    check_sparse_indices(places, length)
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
                    size = offer_scored(heap, size, k, Scored(score, column))
                counts[column] = 0
            for i in range(size):
                kept[filled + i], scores[filled + i] = heap[i].index, heap[i].score
            filled += size
            ends[row + 1] = filled
    return tuple(map(numpy.array, (ends, kept[:filled], scores[:filled])))


cdef int check_sparse_indices(const int32_t[::1] indices, Py_ssize_t size) except -1:
    return check_rows(&indices[0], indices.shape[0], size) if indices.shape[0] else 0


cdef int check_row_bounds(const int32_t[::1] bounds, Py_ssize_t size) except -1:
    if bounds.shape[0] == 0:
        raise ValueError("Found no bounds")
    return check_sparse_indices(bounds, size + 1)


@cython.final
cdef class SparseRows:
    """A matrix in compressed sparse rows, checked once."""

    cdef const int32_t[::1] bounds, columns
    cdef const float[::1] values
    cdef Py_ssize_t height, width

    def __cinit__(self, bounds, columns, values, Py_ssize_t width):
        self.bounds, self.columns, self.values = bounds, columns, values
        self.height, self.width = self.bounds.shape[0] - 1, width
        check_row_bounds(self.bounds, min(self.columns.shape[0], self.values.shape[0]))
        check_sparse_indices(self.columns, width)

    def add_product(
        self, Py_ssize_t row, SparseRows other not None, float weight, float[::1] sums
    ):
        """sums += weight * self[row] @ other, whose rows repeat no column."""
        if self._can_multiply(row, other, sums.shape[0]):
            self._multiply(row, other, weight, &sums[0])

    def add_log_product(
        self, Py_ssize_t row, SparseRows other not None, float weight, float[::1] sums
    ):
        """sums += weight * log(1 + self[row] @ other)"""
        if not self._can_multiply(row, other, sums.shape[0]):
            return
        cdef Buffer memory = Buffer(other.width * sizeof(float))
        cdef float* product = <float*>memory.data
        memset(product, 0, other.width * sizeof(float))
        cdef Py_ssize_t i, j, inner, column
        self._multiply(row, other, 1, product)
        for i in range(self.bounds[row], self.bounds[row + 1]):
            inner = self.columns[i]
            for j in range(other.bounds[inner], other.bounds[inner + 1]):
                column = other.columns[j]
                if product[column]:
                    sums[column] += weight * logf(1 + product[column])
                    product[column] = 0

    cdef bint _can_multiply(
        self, Py_ssize_t row, SparseRows other, Py_ssize_t width
    ) except -1:
        if not 0 <= row < self.height:
            raise IndexError(f"Row {row} is outside a table of {self.height}")
        if self.width != other.height or other.width != width:
            raise ValueError("The shapes do not match")
        return other.columns.shape[0] > 0

    cdef void _multiply(
        self, Py_ssize_t row, SparseRows other, float weight, float* out
    ) noexcept:
        cdef const int32_t* columns = &other.columns[0]
        cdef const float* values = &other.values[0]
        cdef Py_ssize_t i, j, k, stop, last = self.bounds[row + 1]
        cdef Py_ssize_t places[4]
        cdef float sums[4]
        cdef float factor
        for i in range(self.bounds[row], last):
            if i + 2 < last:  # each list is short, and far from the one before
                j = other.bounds[self.columns[i + 2]]
                for k in range(8):
                    prefetch(columns + j + 16 * k)
                    prefetch(values + j + 16 * k)
            factor = weight * self.values[i]
            j, stop = other.bounds[self.columns[i]], other.bounds[self.columns[i] + 1]
            while j + 4 <= stop:
                # Loading four before storing any lets them overlap.
                for k in range(4):
                    places[k] = columns[j + k]
                    sums[k] = out[places[k]] + factor * values[j + k]
                for k in range(4):
                    out[places[k]] = sums[k]
                j += 4
            for k in range(j, stop):
                out[columns[k]] += factor * values[k]


cdef enum:
    SHORT_PANEL = 32  # rows of a ShortRows that are multiplied at once


@cython.final
cdef class ShortRows:
    """A matrix of 16-bit integers, of an even width, whose products fit in 32 bits."""

    cdef const int16_t[:, :, ::1] panels  # by pair of columns, then by row
    cdef Py_ssize_t height

    def __cinit__(self, table):
        self.height, pairs = len(table), table.shape[1] // 2
        full = numpy.pad(table, [(0, -self.height & (SHORT_PANEL - 1)), (0, 0)])
        turned = full.reshape(-1, SHORT_PANEL, pairs, 2).swapaxes(1, 2)
        panels = aligned_zeros(turned.shape, "int16")
        panels[:] = turned
        self.panels = panels.reshape(-1, pairs, 2 * SHORT_PANEL)

    def multiply(self, const int16_t[::1] query, float scale):
        """scale * self @ query"""
        if query.shape[0] != 2 * self.panels.shape[1]:
            raise ValueError("The shapes do not match")
        result = empty(self.panels.shape[0] * SHORT_PANEL, FLOAT32)
        cdef float[::1] out = result
        cdef const int16_t* table = &self.panels[0, 0, 0]
        cdef ivec sums[8]  # enough for the fewest LANES
        cdef svec factor
        cdef Py_ssize_t panel, pair, v
        for panel in range(self.panels.shape[0]):
            for v in range(SHORT_PANEL // LANES):
                sums[v] = izero()
            for pair in range(self.panels.shape[1]):
                factor = ssplat_pair(&query[2 * pair])
                for v in range(SHORT_PANEL // LANES):
                    sums[v] = sdot(sload(table + 2 * LANES * v), factor, sums[v])
                table += 2 * SHORT_PANEL
            for v in range(SHORT_PANEL // LANES):
                vstore(
                    &out[panel * SHORT_PANEL + v * LANES],
                    vmul(ito_float(sums[v]), vsplat(scale)),
                )
        return result[:self.height]
