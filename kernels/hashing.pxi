cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    """Fold a value into a hash. Saved models depend on these exact numbers."""
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 29)
