// The steps of training that would each take CuPy many launches. A batch is so small
// that launches, not arithmetic, set its time.

KERNEL sum_rows(const float* table, int width, const int* rows, int count, int columns,
                float* sums) {
    Offset at = thread_index(), t = at / width;
    if (t >= count) return;
    float sum = 0;
    for (int c = 0; c < columns; c++)
        sum += table[(Offset)rows[t * columns + c] * width + at % width];
    sums[at] = sum;
}

KERNEL backprop_sum_rows(float* d_table, int width, const int* rows, int count,
                         int columns, const float* d_sums) {
    Offset at = thread_index(), t = at / width;
    if (t >= count) return;
    for (int c = 0; c < columns; c++)
        atomicAdd(d_table + (Offset)rows[t * columns + c] * width + at % width, d_sums[at]);
}

struct Moments {
    float mean, scale;

    __device__ Moments(const float* x, int width, float epsilon) {
        float sum = 0, squares = 0;
        ACROSS_LANES(j, width) sum += x[j];
        mean = warp_sum(sum) / width;
        ACROSS_LANES(j, width) squares += (x[j] - mean) * (x[j] - mean);
        scale = rsqrtf(warp_sum(squares) / width + epsilon);
    }

    __device__ float standard(float x) const { return (x - mean) * scale; }
};

// Layer norm, a warp a row.
KERNEL normalise(const float* X, int count, int width, float epsilon, const float* gain,
                 const float* shift, float* Y) {
    if (warp_index() >= count) return;
    X += warp_index() * width, Y += warp_index() * width;
    Moments moments(X, width, epsilon);
    ACROSS_LANES(j, width) Y[j] = moments.standard(X[j]) * gain[j] + shift[j];
}

KERNEL backprop_normalise(const float* X, int count, int width, float epsilon,
                          const float* gain, const float* dY, float* dX, float* d_gain,
                          float* d_shift) {
    if (warp_index() >= count) return;
    Offset row = warp_index() * width;
    X += row, dY += row, dX += row;
    Moments moments(X, width, epsilon);
    float mean = 0, slope = 0;
    ACROSS_LANES(j, width) {
        float x = moments.standard(X[j]);
        atomicAdd(d_gain + j, dY[j] * x);
        atomicAdd(d_shift + j, dY[j]);
        mean += dY[j] * gain[j], slope += dY[j] * gain[j] * x;
    }
    mean = warp_sum(mean) / width, slope = warp_sum(slope) / width;
    ACROSS_LANES(j, width)
        dX[j] = (dY[j] * gain[j] - mean - moments.standard(X[j]) * slope) * moments.scale;
}

// The same seed drops the same values, so no mask is kept for the backward pass.
KERNEL drop(const float* X, Offset size, Seed seed, int cut, float* Y) {
    Offset at = thread_index();
    if (at >= size) return;
    Y[at] = (int)(random_bits(seed, at) >> 56) >= cut ? X[at] * 256 / (256 - cut) : 0;
}

// A warp a word: its window's rows side by side, with zeros beyond its sequence.
KERNEL gather_windows(const float* X, int count, int width, int reach, const int* bounds,
                      int sequences, float* windows) {
    Offset t = warp_index();
    if (t >= count) return;
    bounds += sequence_of(bounds, sequences, t);
    windows += t * (2 * reach + 1) * width;
    for (Offset u = t - reach; u <= t + reach; u++, windows += width)
        ACROSS_LANES(j, width)
            windows[j] = bounds[0] <= u && u < bounds[1] ? X[u * width + j] : 0;
}

KERNEL backprop_gather_windows(float* dX, int count, int width, int reach,
                               const int* bounds, int sequences, const float* d_windows) {
    Offset t = warp_index();
    if (t >= count) return;
    bounds += sequence_of(bounds, sequences, t);
    ACROSS_LANES(j, width) {
        float sum = 0;
        for (Offset u = t - reach; u <= t + reach; u++)
            if (bounds[0] <= u && u < bounds[1])
                sum += d_windows[(u * (2 * reach + 1) + t - u + reach) * width + j];
        dX[t * width + j] = sum;
    }
}

// Each row of `sums` has one more number than X's, which counts the group's members.
KERNEL sum_groups(const float* X, int count, int width, const int* groups, float* sums) {
    Offset t = warp_index();
    if (t >= count) return;
    sums += (Offset)groups[t] * (width + 1);
    ACROSS_LANES(j, width + 1) atomicAdd(sums + j, j < width ? X[t * width + j] : 1.0f);
}

KERNEL mean_of_others(const float* X, int count, int width, const int* groups,
                      const float* sums, float* Y) {
    Offset t = warp_index();
    if (t >= count) return;
    sums += (Offset)groups[t] * (width + 1);
    float others = fmaxf(sums[width] - 1, 1);
    ACROSS_LANES(j, width) Y[t * width + j] = (sums[j] - X[t * width + j]) / others;
}

KERNEL sum_squares(const float* X, Offset size, float* total) {
    Offset at = thread_index();
    float sum = warp_sum(at < size ? X[at] * X[at] : 0);
    if (lane() == 0) atomicAdd(total, sum);
}

// Clips the gradient to the norm `clip` unless that is 0, takes Adam's step, moves the
// running average `share` of the way to the weights, and clears the gradient.
KERNEL adam(float* weights, float* gradient, float* mom1, float* mom2, float* average,
            Offset size, const float* squares, float clip, float rate, float rest1,
            float rest2, float epsilon, float share) {
    Offset at = thread_index();
    if (at >= size) return;
    float g = gradient[at], norm = sqrtf(*squares);
    if (clip > 0 && norm > clip) g *= clip / norm;
    mom1[at] += rest1 * (g - mom1[at]);
    mom2[at] += rest2 * (g * g - mom2[at]);
    weights[at] -= rate * mom1[at] / (sqrtf(mom2[at]) + epsilon);
    average[at] += share * (weights[at] - average[at]);
    gradient[at] = 0;
}
