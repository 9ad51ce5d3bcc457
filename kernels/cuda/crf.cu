// Linear-chain CRF over ragged batches: a warp a sequence, its lanes across the labels.
// The conventions are those of crf.pxi. Matrices of steps are (size + 1, size + 1).

#define FLOOR -80.0f

// One warp a block, with 2 * size floats of shared memory.
KERNEL viterbi(const float* __restrict__ scores, const int* __restrict__ bounds,
               const float* __restrict__ transitions, int size, int* back, int* labels) {
    extern __shared__ float rows[];
    int first = bounds[blockIdx.x], stop = bounds[blockIdx.x + 1], edge = size + 1;
    if (first == stop) return;
    float *previous = rows, *row = rows + size;
    for (Offset t = first; t < stop; t++) {
        float leader = IMPOSSIBLE;
        ACROSS_LANES(j, size) {
            float emitted = scores[t * size + j];
            float best = t == first ? transitions[size * edge + j] : IMPOSSIBLE;
            int from = 0;
            if (t > first) {
#pragma unroll 8
                for (int i = 0; i < size; i++) {
                    float score = previous[i] + transitions[i * edge + j];
                    if (score > best) best = score, from = i;
                }
            }
            back[t * size + j] = from;
            row[j] = best + emitted;
            leader = fmaxf(leader, row[j]);
        }
        // Relative to the leader, so long texts keep their precision.
        leader = warp_max(leader);
        ACROSS_LANES(j, size) row[j] -= leader;
        __syncwarp();
        float* spare = previous;
        previous = row, row = spare;
    }
    if (lane()) return;
    int label = 0;
    float best = IMPOSSIBLE;
    for (int i = 0; i < size; i++) {
        float score = previous[i] + transitions[i * edge + size];
        if (score > best) best = score, label = i;
    }
    for (Offset t = stop - 1; t >= first; t--) {
        labels[t] = label;
        label = back[t * size + label];
    }
}

// A warp a token: the odds of its labels against its best, whose score goes in `logs`.
KERNEL exponentiate(const float* scores, int count, int size, double* odds, double* logs) {
    Offset t = warp_index();
    if (t >= count) return;
    float best = IMPOSSIBLE;
    ACROSS_LANES(j, size) best = fmaxf(best, scores[t * size + j]);
    best = warp_max(best);
    ACROSS_LANES(j, size) {
        float score = scores[t * size + j];
        odds[t * size + j] = score == IMPOSSIBLE ? 0 : expf(fmaxf(score - best, FLOOR));
    }
    if (lane() == 0) logs[t] = best;
}

__device__ inline double propagate(const double* x, const double* column, int size) {
    double sum = 0;
#pragma unroll 8
    for (int i = 0; i < size; i++) sum += x[i] * column[i * (size + 1)];
    return sum;
}

// One warp a block, with 2 * size doubles of shared memory. Scales `odds` so that each
// row of alpha, and of alpha * beta, sums to one. Adds the log partition function,
// of steps whose odds were divided by exp(shift), to `total`.
KERNEL forward_backward(const int* __restrict__ bounds, const double* __restrict__ after,
                        const double* __restrict__ before, int size, float shift,
                        const double* __restrict__ logs, double* odds, double* alpha,
                        double* beta, double* total) {
    extern __shared__ double vectors[];
    int first = bounds[blockIdx.x], stop = bounds[blockIdx.x + 1], edge = size + 1;
    if (first == stop) return;
    double *previous = vectors, *row = vectors + size;
    double log_total = (stop - first + 1.0) * shift, product = 1;
    for (Offset t = first; t < stop; t++) {
        double sum = 0;
        log_total += logs[t];
        ACROSS_LANES(j, size) {
            double own = odds[t * size + j];
            row[j] = own * (t == first ? after[size * edge + j]
                                       : propagate(previous, after + j, size));
            sum += row[j];
        }
        sum = warp_sum(sum);
        double scale = 1 / sum;
        ACROSS_LANES(j, size) {
            alpha[t * size + j] = row[j] *= scale;
            odds[t * size + j] *= scale;
        }
        product *= sum;
        if (!(1e-100 < product && product < 1e100)) log_total += log(product), product = 1;
        __syncwarp();
        double* spare = previous;
        previous = row, row = spare;
    }

    double ending = 0;
    ACROSS_LANES(j, size) ending += previous[j] * before[size * edge + j];
    ending = warp_sum(ending);
    if (lane() == 0) atomicAdd(total, log_total + log(product * ending));
    for (Offset t = stop - 1; t >= first; t--) {
        ACROSS_LANES(j, size) {
            double own = odds[t * size + j];
            double value = t == stop - 1 ? before[size * edge + j] / ending
                                         : propagate(previous, before + j, size);
            beta[t * size + j] = value;
            row[j] = value * own;
        }
        __syncwarp();
        double* spare = previous;
        previous = row, row = spare;
    }
}

// A thread for each sequence and step (i, j). Those from the edge write the marginals.
KERNEL count_steps(const int* bounds, int sequences, const double* after, int size,
                   const double* odds, const double* alpha, const double* beta,
                   float* marginals, float* counts) {
    int edge = size + 1, step = thread_index() % (edge * edge);
    int i = step / edge, j = step % edge;
    Offset s = thread_index() / (edge * edge);
    if (s >= sequences || (i == size && j == size)) return;
    Offset first = bounds[s], last = bounds[s + 1] - 1;
    if (last < first) return;
    double count = 0;
    if (i == size) {
        for (Offset at = first * size + j; at <= last * size + j; at += size)
            marginals[at] = alpha[at] * beta[at];
        count = alpha[first * size + j] * beta[first * size + j];
    } else if (j == size) {
        count = alpha[last * size + i] * beta[last * size + i];
    } else if (after[step] != 0) {
        for (Offset t = first + 1; t <= last; t++)
            count += alpha[(t - 1) * size + i] * beta[t * size + j] * odds[t * size + j];
        count *= after[step];
    }
    atomicAdd(counts + step, (float)count);
}

// As in decoding.pxi: class 0 is outside, and the rest are 1 + 4 * label + a part.
enum { FIRST, MIDDLE, LAST, ONLY };

__device__ inline bool is_part(int label, int part) {
    return label > 0 && ((label - 1) % 4 == part || (label - 1) % 4 == ONLY);
}

// A thread a word: the probability of the entity that ends there, or else zero.
KERNEL weigh_entities(const int* labels, int count, const double* after, int size,
                      const double* odds, const double* alpha, const double* beta,
                      float* probabilities) {
    Offset last = thread_index(), t = last;
    if (last >= count) return;
    double p = 0;
    if (is_part(labels[t], LAST)) {
        p = beta[t * size + labels[t]];
        for (; t > 0 && !is_part(labels[t], FIRST); t--)
            p *= after[labels[t - 1] * (size + 1) + labels[t]] * odds[t * size + labels[t]];
        p *= alpha[t * size + labels[t]];
    }
    probabilities[last] = p < 1 ? p : 1;
}
