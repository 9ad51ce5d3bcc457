# Dropout by random bytes: a value is kept where its byte is at least the cut.


cdef inline void drop_row(
    const float* x, const uint8_t* noise, uint8_t cut, Py_ssize_t size, float* y
) noexcept nogil:
    cdef float scale = <float>(256.0 / (256 - cut))
    cdef Py_ssize_t j
    for j in range(size):
        y[j] = x[j] * (scale if noise[j] >= cut else <float>0)


def drop_values(x, const uint8_t[::1] noise, uint8_t cut):
    cdef const float[::1] values = numpy.ascontiguousarray(x, FLOAT32).ravel()
    if noise.shape[0] < values.shape[0]:
        raise ValueError(f"Got {noise.shape[0]} random bytes for {x.size} values")
    result = empty(values.shape[0], FLOAT32)
    cdef float[::1] kept = result
    if values.shape[0]:
        with nogil:
            drop_row(&values[0], &noise[0], cut, values.shape[0], &kept[0])
    return result.reshape(x.shape)
