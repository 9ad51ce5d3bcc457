// The window network at prediction time, from words' normalised embeddings to their
// scores in one kernel. Constants: INPUTS, UNITS, OUTPUTS, REACH and TILE.

#define PLACES (2 * REACH + 1)

// A block takes TILE words. A thread takes a unit, and so reads each of its weights
// once for the whole tile. Word t has the row slots[t] of `embeddings`.
KERNEL score_windows(const float* __restrict__ embeddings, const int* __restrict__ slots,
                     int count, const int* __restrict__ bounds, int sequences,
                     const float* __restrict__ hidden, const float* __restrict__ hidden_bias,
                     float low, float high, const float* __restrict__ output,
                     const float* __restrict__ output_bias, float* scores) {
    __shared__ __align__(16) float x[TILE + 2 * REACH][INPUTS];
    __shared__ __align__(16) float units[TILE][UNITS];
    __shared__ int sequence[TILE + 2 * REACH];
    int start = blockIdx.x * TILE;

    for (int r = threadIdx.x; r < TILE + 2 * REACH; r += blockDim.x) {
        int t = start + r - REACH;
        sequence[r] = 0 <= t && t < count ? sequence_of(bounds, sequences, t) : -1;
    }
    for (int at = threadIdx.x; at < (TILE + 2 * REACH) * INPUTS; at += blockDim.x) {
        int r = at / INPUTS, k = at % INPUTS, t = start + r - REACH;
        x[r][k] = 0 <= t && t < count ? embeddings[(Offset)slots[t] * INPUTS + k] : 0;
    }
    __syncthreads();

    for (int unit = threadIdx.x; unit < UNITS; unit += blockDim.x) {
        float sums[TILE] = {};
#pragma unroll 1
        for (int place = 0; place < PLACES; place++) {
            float parts[TILE] = {};
#pragma unroll 4
            for (int k = 0; k < INPUTS; k++) {
                float weight = hidden[(place * INPUTS + k) * UNITS + unit];
#pragma unroll
                for (int r = 0; r < TILE; r++) parts[r] += weight * x[r + place][k];
            }
#pragma unroll
            for (int r = 0; r < TILE; r++)
                if (sequence[r + place] == sequence[r + REACH]) sums[r] += parts[r];
        }
#pragma unroll
        for (int r = 0; r < TILE; r++)
            units[r][unit] = fminf(fmaxf(sums[r] + hidden_bias[unit], low), high);
    }
    __syncthreads();

    for (int at = threadIdx.x; at < TILE * OUTPUTS; at += blockDim.x) {
        int r = at / OUTPUTS, j = at % OUTPUTS;
        if (start + r >= count) break;
        float score = output_bias[j];
#pragma unroll 8
        for (int k = 0; k < UNITS; k++) score += units[r][k] * output[k * OUTPUTS + j];
        scores[(Offset)(start + r) * OUTPUTS + j] = score;
    }
}
