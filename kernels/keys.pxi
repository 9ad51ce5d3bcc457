# Numbering 64-bit keys in the order of their first appearance.


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    """Fold a value into a hash. Saved models depend on these exact numbers."""
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 29)


cdef inline uint64_t mix_all(
    uint64_t key, const uint64_t* values, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        key = mix(mix(0, key), values[j])
    return key


cdef struct Cell:
    uint64_t key  # 0 if the cell is free
    int32_t row


@cython.final
cdef class KeyIndex:
    """A hash table from keys to consecutive rows.

    Key 0 always has row 0, which also stands for any key that is absent.
    """

    cdef Buffer memory
    cdef Cell* cells
    cdef Py_ssize_t size, capacity

    def __cinit__(self, keys=None, Py_ssize_t room=0):
        """Start from the `keys` of another index, or with `room` for so many."""
        self.size = 1
        self._reserve(room if keys is None else len(keys))
        if keys is not None:
            self.add(numpy.array(keys, "uint64"))

    def __len__(self):
        return self.size

    @property
    def keys(self):
        """The keys, by row."""
        result = numpy.zeros(self.size, "uint64")
        cdef uint64_t[::1] keys = result
        cdef Py_ssize_t i
        for i in range(self.capacity):
            keys[self.cells[i].row] = self.cells[i].key
        return result

    def find(self, const uint64_t[::1] keys):
        """The row of each key."""
        result = numpy.empty(keys.shape[0], "int32")
        cdef int32_t[::1] rows = result
        if keys.shape[0]:
            self.find_all(&keys[0], keys.shape[0], &rows[0])
        return result

    def add(self, const uint64_t[::1] keys):
        """The row of each key, giving new keys the next rows."""
        result = numpy.empty(keys.shape[0], "int32")
        cdef int32_t[::1] rows = result
        cdef Py_ssize_t i
        for i in range(keys.shape[0]):
            rows[i] = self.insert(keys[i])
        return result

    cdef void find_all(
        self, const uint64_t* keys, Py_ssize_t count, int32_t* rows
    ) noexcept:
        cdef Py_ssize_t i, ahead = 16
        for i in range(count + ahead):
            if i < count:
                self.fetch(keys[i])
            if i >= ahead:
                rows[i - ahead] = self._cell(keys[i - ahead]).row

    cdef inline void fetch(self, uint64_t key) noexcept:
        prefetch(self.cells + (mix(0, key) & (self.capacity - 1)))

    cdef inline int32_t insert(self, uint64_t key) except -1:
        cdef Cell* cell = self._cell(key)
        if cell.key == key:
            return cell.row
        cell.key, cell.row = key, self.size
        self.size += 1
        if 3 * self.size > 2 * self.capacity:
            self._reserve(self.size)
        return self.size - 1

    cdef inline Cell* _cell(self, uint64_t key) noexcept:
        cdef uint64_t at = mix(0, key) & (self.capacity - 1)
        while self.cells[at].key != key and self.cells[at].key != 0:
            at = (at + 1) & (self.capacity - 1)
        return self.cells + at

    cdef _reserve(self, size):
        cdef Py_ssize_t capacity = 1 << max(3 * size // 2, 64).bit_length(), i
        cdef Buffer memory = Buffer(capacity * sizeof(Cell))
        cdef Cell* old = self.cells
        memset(memory.data, 0, capacity * sizeof(Cell))
        self.cells = <Cell*>memory.data
        self.capacity, capacity = capacity, self.capacity
        for i in range(capacity):
            if old[i].key:
                self._cell(old[i].key)[0] = old[i]
        self.memory = memory
