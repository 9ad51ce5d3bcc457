// Skip-gram and CBOW, with the steps of word2vec.pxi. A warp walks through a stretch of
// text and holds a step's rows in registers. Constants: WIDTH, NEGATIVE and CBOW.
//
// Thousands of warps add to the tables at once. No update is lost, but a frequent word
// gets hundreds that were all computed from the same old row, and would overshoot. So
// each row has a cap on its learning rate.

#define QUADS (WIDTH / 4)
#define PARTS ((QUADS + WARP - 1) / WARP)
#define COLUMNS (3 + NEGATIVE)
#define TARGETS 6  // at a time
#define MOST_INPUTS 10  // before the targets are read again
#define LOSS_EVERY 64

// A lane's share of a vector.
struct Row {
    float4 parts[PARTS] = {};

    // Past the L1 cache, which other multiprocessors' updates do not reach.
    __device__ void read(const float4* table, Offset row) {
        EACH(p, PARTS) if (p * WARP + lane() < QUADS)
            parts[p] = __ldcg(table + row * QUADS + p * WARP + lane());
    }

    __device__ void add_to(float4* table, Offset row, float scale) const {
        EACH(p, PARTS) if (p * WARP + lane() < QUADS) {
            float4 x = parts[p];
            add_atomically(table + row * QUADS + p * WARP + lane(),
                           make_float4(scale * x.x, scale * x.y, scale * x.z, scale * x.w));
        }
    }

    __device__ void add(const Row& other, float scale) {
        EACH(p, PARTS) add_scaled(parts[p], other.parts[p], scale);
    }

    __device__ float times(const Row& other) const {
        float sum = 0;
        EACH(p, PARTS) sum += dot(parts[p], other.parts[p]);
        return sum;
    }
};

// Lanes with the bit clear go on summing `low`, and the others `high`.
__device__ inline float fold(float low, float high, int bit) {
    bool is_high = lane() & bit;
    return (is_high ? high : low) + __shfl_xor_sync(ALL_LANES, is_high ? low : high, bit);
}

__device__ inline int lane_of(int target) { return target / 3 * 16 + target % 3 * 4; }

// Six sums over the warp in 8 shuffles, not 30. Sum k ends up in lane_of(k).
__device__ inline float sum_six(const float (&x)[TARGETS]) {
    float a = fold(x[0], x[3], 16), b = fold(x[1], x[4], 16), c = fold(x[2], x[5], 16);
    float sum = fold(fold(a, c, 8), fold(b, 0, 8), 4);
    sum += __shfl_xor_sync(ALL_LANES, sum, 2);
    return sum + __shfl_xor_sync(ALL_LANES, sum, 1);
}

// Some of a word and its noise words, and the changes that their rows are due.
struct Targets {
    Row rows[TARGETS], changes[TARGETS];
    int count;
    bool is_mine = false, is_word;

    __device__ Targets(const float4* outputs, const int* words, int first) {
        count = min(TARGETS, 1 + NEGATIVE - first), is_word = first == 0 && lane() == 0;
        EACH(k, TARGETS) if (k < count) {
            rows[k].read(outputs, words[first + k]);
            is_mine |= lane() == lane_of(k);
        }
    }

    // Returns the label minus the probability in each target's lane, and 0 in the rest.
    __device__ float predict(const Row& input, Row& change) {
        float products[TARGETS];
        EACH(k, TARGETS) products[k] = input.times(rows[k]);
        float probability = __fdividef(1, 1 + __expf(-fmaxf(sum_six(products), -30)));
        float error = is_mine ? is_word - probability : 0;
        EACH(k, TARGETS) {
            float shared = __shfl_sync(ALL_LANES, error, lane_of(k));
            change.add(rows[k], shared);
            changes[k].add(input, shared);
        }
        return error;
    }
};

__device__ inline float loss_of(float error) { return -__logf(fmaxf(1 - fabsf(error), 1e-7f)); }

// `totals` gains the loss of a sample of the predictions, and their number.
KERNEL __launch_bounds__(128)
train_word2vec(float4* inputs, float4* outputs, const float* __restrict__ input_caps,
               const float* __restrict__ output_caps, const int* __restrict__ pairs,
               int stretch, const int* __restrict__ lengths, int warps, float rate,
               int frozen, double* totals) {
    if (warp_index() >= warps) return;
    Offset first = warp_index() * stretch, stop = first + lengths[warp_index()];
    float loss = 0, crowding = 1.0f / warps;
    int predictions = 0;
    for (Offset i = first; i < stop; i++) {
        const int* pair = pairs + i * COLUMNS;
        int start = pair[0], count = pair[1] - start - 1;
        if (count == 0) continue;
        bool is_sampled = (i - first) % LOSS_EVERY == 0;
        auto context = [&](Offset j) { return pairs[(start + j + (start + j >= i)) * COLUMNS + 2]; };
        auto update_input = [&](int row, const Row& change) {
            if (row >= frozen) change.add_to(inputs, row, fminf(rate, input_caps[row] * crowding));
        };

        Row mean, mean_change;
        if (CBOW) {
#pragma unroll 4
            for (int j = 0; j < count; j++) {
                Row input;
                input.read(inputs, context(j));
                mean.add(input, 1.0f / count);
            }
        }
        for (int group = 0; group <= NEGATIVE; group += TARGETS)
        for (int from = 0; from < (CBOW ? 1 : count); from += MOST_INPUTS) {
            Targets targets(outputs, pair + 2, group);
            if (CBOW) {
                float error = targets.predict(mean, mean_change);
                if (is_sampled) loss += loss_of(error);
            } else {
                Row next;
                next.read(inputs, context(from));
                for (int j = from, to = min(from + MOST_INPUTS, count); j < to; j++) {
                    Row input = next, change;
                    if (j + 1 < to) next.read(inputs, context(j + 1));
                    float error = targets.predict(input, change);
                    update_input(context(j), change);
                    if (is_sampled) loss += loss_of(error);
                }
            }
            EACH(k, TARGETS) if (k < targets.count) {
                int row = pair[2 + group + k];
                targets.changes[k].add_to(outputs, row, fminf(rate, output_caps[row] * crowding));
            }
        }
        if (CBOW)
            for (int j = 0; j < count; j++) update_input(context(j), mean_change);
        if (is_sampled) predictions += CBOW ? 1 : count;
    }
    loss = warp_sum(loss);
    if (lane() == 0) atomicAdd(totals, (double)loss), atomicAdd(totals + 1, (double)predictions);
}
