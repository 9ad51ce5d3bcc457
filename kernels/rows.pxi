# Tables of word vectors, which threads read and update without locks.

cdef enum:
    LINE = 16  # floats in a cache line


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
