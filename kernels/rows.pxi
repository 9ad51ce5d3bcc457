# Tables of word vectors, which threads read and update without locks.

cdef enum:
    LINE = 16  # floats in a cache line
    OWN_ROWS = 256


def padded_table(Py_ssize_t rows, Py_ssize_t width):
    """Zeros for the trainers: each row is padded to whole cache lines, and aligned."""
    return aligned_zeros((rows, (width + LINE - 1) // LINE * LINE), "float32")


cdef int check_table(const float[:, ::1] table) except -1:
    if not (table.shape[0] and table.shape[1]) or table.shape[1] % LINE:
        raise ValueError("A table is empty, or does not come from padded_table")
    return 0


cdef inline void fetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t at
    for at from 0 <= at < width by LINE:
        prefetch_to_write(row + at)


cdef inline void add_scaled(
    float* row, const float* change, float scale, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t at
    for at from 0 <= at < width by LANES:
        vstore(row + at, vfma(vsplat(scale), vload(change + at), vload(row + at)))


cdef inline float inner(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    cdef vec total = vsplat(0)
    cdef Py_ssize_t at
    for at from 0 <= at < width by LANES:
        total = vfma(vload(a + at), vload(b + at), total)
    return vsum(total)


@cython.final
@cython.internal
cdef class OwnRows:
    """A table as one thread sees it, with copies of its own of the first rows.

    All threads keep writing to the most frequent words' rows, and would spend their
    time passing those cache lines around. A copy is merged after `period` uses; with
    a period of 0 there are none.
    """

    cdef float[:, ::1] table
    cdef Buffer memory
    cdef float* copies  # for each row: as it is now, and as it was when merged
    cdef int32_t* uses  # since then, or 0 before the first
    cdef Py_ssize_t count, width, period

    def __cinit__(self, float[:, ::1] table, Py_ssize_t period):
        self.table, self.width, self.period = table, table.shape[1], period
        cdef Py_ssize_t count = min(OWN_ROWS, table.shape[0]) if period > 0 else 0
        self.count = count
        self.memory = Buffer(count * (2 * self.width + 1) * sizeof(float))
        self.copies = <float*>self.memory.data
        self.uses = <int32_t*>(self.copies + 2 * count * self.width)
        memset(self.uses, 0, count * sizeof(int32_t))

    cdef inline const float* next(self, Py_ssize_t row) noexcept nogil:
        """What the row's next use will read, for prefetching."""
        if row >= self.count or self.uses[row] == self.period:
            return &self.table[row, 0]
        return self.copies + 2 * row * self.width

    cdef inline float* use(self, Py_ssize_t row) noexcept nogil:
        if row >= self.count:
            return &self.table[row, 0]
        if self.uses[row] == 0 or self.uses[row] == self.period:
            self.merge(row)
        self.uses[row] += 1
        return self.copies + 2 * row * self.width

    cdef void merge(self, Py_ssize_t row) noexcept nogil:
        cdef float* shared = &self.table[row, 0]
        cdef float* now = self.copies + 2 * row * self.width
        cdef float* before = now + self.width
        cdef Py_ssize_t at
        cdef vec merged
        for at from 0 <= at < self.width by LANES:
            merged = vload(shared + at)
            if self.uses[row]:
                merged = vadd(merged, vsub(vload(now + at), vload(before + at)))
                vstore(shared + at, merged)
            vstore(now + at, merged)
            vstore(before + at, merged)
        self.uses[row] = 0

    cdef void merge_all(self) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(self.count):
            if self.uses[row]:
                self.merge(row)
