// The ranking network of ranking.pxi, a batch at a time: one kernel sums the gradients,
// and two more take AdaGrad's step. Constants: WIDTH, HIDDEN, WORDS and OUTPUTS.
//
// `turned` is W transposed. `d_weights` is laid out as `turned`, then b, then U.

#define QUADS (WIDTH / 4)
#define PARTS ((QUADS + WARP - 1) / WARP)
#define UNITS ((HIDDEN + WARP - 1) / WARP)  // of a lane
#define CENTRE (WORDS - 2)                  // the noise word follows it
#define DEPTH ((WORDS - 1) * WIDTH)
#define GROUP 8  // examples of a warp
#define WARPS 4  // of a block
#define TILE (GROUP * WARPS)

// What a word feeds: the true window, the corrupt one, or both.
enum { TRUE, CORRUPT, BOTH };

__device__ inline int side_of(int word) { return word < CENTRE ? BOTH : word - CENTRE; }

// Where a word's rows of W start.
__device__ inline int depth_of(int word) { return min(word, CENTRE) * WIDTH; }

// sums[e] += the vector of word `word` of example e, times its rows of W.
__device__ inline void project(const float4* vectors, const int* examples, int count, int word,
                               const float* weights, float4 (&x)[GROUP][WARP],
                               float (&sums)[GROUP][UNITS]) {
    for (int base = 0; base < QUADS; base += WARP) {
        __syncwarp();
        EACH(e, GROUP) x[e][lane()] = e < count && base + lane() < QUADS
            ? vectors[(Offset)examples[e * WORDS + word] * QUADS + base + lane()]
            : make_float4(0, 0, 0, 0);
        __syncwarp();
#pragma unroll 4
        for (int q = 0; q < min(WARP, QUADS - base); q++)
            EACH(u, UNITS) if (u * WARP + lane() < HIDDEN) {
                const float* w = weights + (depth_of(word) + 4 * (base + q)) * HIDDEN + u * WARP + lane();
                float a = w[0], b = w[HIDDEN], c = w[2 * HIDDEN], d = w[3 * HIDDEN];
                EACH(e, GROUP) {
                    float4 v = x[e][q];
                    sums[e][u] = sums[e][u] + v.x * a + v.y * b + v.z * c + v.w * d;
                }
            }
    }
}

__device__ inline float hard_tanh(float x) { return fminf(fmaxf(x, -1), 1); }

// A block takes TILE examples. It adds to `d_vectors`, whose rows it marks in `touched`,
// and to `d_weights` and `loss`.
KERNEL __launch_bounds__(WARPS * WARP)
find_gradients(const float4* __restrict__ vectors, const float* __restrict__ weights,
               const float4* __restrict__ turned, const int* __restrict__ examples,
               const float* __restrict__ signs, int count, const float* __restrict__ shares,
               int frozen, float4* d_vectors, int* touched, float* d_weights, double* loss) {
    __shared__ float4 x[WARPS][GROUP][WARP];
    __shared__ __align__(16) float d_hidden[3][TILE][HIDDEN];
    __shared__ bool has_loss[TILE];
    int warp = threadIdx.x / WARP, first = warp * GROUP;
    examples += (Offset)blockIdx.x * TILE * WORDS, signs += (Offset)blockIdx.x * TILE * OUTPUTS;
    count = min(count - (int)blockIdx.x * TILE, TILE);
    const int* own = examples + first * WORDS;

    // The hidden layer, with a lane for each unit.
    float real[GROUP][UNITS], fake[GROUP][UNITS];
    EACH(e, GROUP) EACH(u, UNITS)
        real[e][u] = u * WARP + lane() < HIDDEN ? weights[DEPTH * HIDDEN + u * WARP + lane()] : 0;
    for (int word = 0; word <= CENTRE; word++) {
        if (word == CENTRE) EACH(e, GROUP) EACH(u, UNITS) fake[e][u] = real[e][u];
        project(vectors, own, count - first, word, weights, x[warp], real);
    }
    project(vectors, own, count - first, CENTRE + 1, weights, x[warp], fake);

    // The losses. Row 0 of `d_top` is for b, and the rest are for U.
    float output[OUTPUTS][UNITS], d_top[1 + OUTPUTS][UNITS] = {}, total = 0;
    EACH(k, OUTPUTS) EACH(u, UNITS) output[k][u] =
        u * WARP + lane() < HIDDEN ? weights[(DEPTH + 1 + k) * HIDDEN + u * WARP + lane()] : 0;
    EACH(e, GROUP) {
        float gap[UNITS], d_gap[UNITS] = {};
        bool is_active = false;
        EACH(u, UNITS) gap[u] = hard_tanh(real[e][u]) - hard_tanh(fake[e][u]);
        EACH(k, OUTPUTS) {
            float sign = first + e < count ? signs[(first + e) * OUTPUTS + k] : 0, lead = 0;
            EACH(u, UNITS) lead += output[k][u] * gap[u];
            float margin = 1 - sign * warp_sum(lead);
            if (sign != 0 && margin > 0) {
                is_active = true, total += shares[k] * margin;
                EACH(u, UNITS) {
                    d_gap[u] -= sign * shares[k] * output[k][u];
                    d_top[1 + k][u] -= sign * shares[k] * gap[u];
                }
            }
        }
        EACH(u, UNITS) if (int unit = u * WARP + lane(); unit < HIDDEN) {
            float a = d_hidden[TRUE][first + e][unit] = fabsf(real[e][u]) < 1 ? d_gap[u] : 0;
            float b = d_hidden[CORRUPT][first + e][unit] = fabsf(fake[e][u]) < 1 ? -d_gap[u] : 0;
            d_top[0][u] += d_hidden[BOTH][first + e][unit] = a + b;
        }
        if (lane() == 0) has_loss[first + e] = is_active;
    }
    EACH(k, 1 + OUTPUTS) EACH(u, UNITS) if (int unit = u * WARP + lane(); unit < HIDDEN)
        atomicAdd(d_weights + (DEPTH + k) * HIDDEN + unit, d_top[k][u]);
    if (lane() == 0) atomicAdd(loss, (double)total);
    __syncthreads();

    // From here on, a lane has four columns of a word's vector.
    for (int word = 0; word < WORDS; word++)
        ACROSS_LANES(q, QUADS) {
            const float(*d_h)[HIDDEN] = d_hidden[side_of(word)];
            int column = depth_of(word) / 4 + q;

            // The gradients of this warp's examples' words.
            float4 d_x[GROUP] = {};
#pragma unroll 8
            for (int unit = 0; unit < HIDDEN; unit++) {
                float4 w = turned[unit * (DEPTH / 4) + column];
                EACH(e, GROUP) add_scaled(d_x[e], w, d_h[first + e][unit]);
            }
            EACH(e, GROUP) if (has_loss[first + e] && own[e * WORDS + word] >= frozen) {
                Offset row = own[e * WORDS + word];
                add_atomically(d_vectors + row * QUADS + q, d_x[e]);
                if (q == 0) touched[row] = 1;
            }

            // The gradients of this warp's units' weights, from the whole tile.
            for (int unit = first; unit < HIDDEN; unit += TILE) {
                float4 d_w[GROUP] = {};
#pragma unroll 8
                for (int e = 0; e < count; e++) {
                    float4 v = vectors[(Offset)examples[e * WORDS + word] * QUADS + q];
                    EACH(j, GROUP) add_scaled(d_w[j], v, d_h[e][unit + j]);
                }
                EACH(j, GROUP)
                    add_atomically((float4*)d_weights + (unit + j) * (DEPTH / 4) + column, d_w[j]);
            }
        }
}

// A warp for each word of the batch; the first to claim a row updates it. A step on the
// sum of a row's gradients cannot overshoot, however often the batch has the word.
KERNEL update_vectors(float* vectors, float* squares, const int* rows, int count,
                      float* d_vectors, int* touched, float rate) {
    if (warp_index() >= count) return;
    Offset row = rows[warp_index()];
    int is_first = lane() == 0 && __ldcg(touched + row) && atomicExch(touched + row, 0);
    if (!__shfl_sync(ALL_LANES, is_first, 0)) return;
    vectors += row * WIDTH, d_vectors += row * WIDTH;
    float sum = lane() ? 0 : squares[row] * WIDTH;
    ACROSS_LANES(j, WIDTH) sum += d_vectors[j] * d_vectors[j];
    sum = warp_sum(sum) / WIDTH;
    if (lane() == 0) squares[row] = sum;
    ACROSS_LANES(j, WIDTH) vectors[j] -= rate * rsqrtf(sum) * d_vectors[j], d_vectors[j] = 0;
}

KERNEL update_weights(float* weights, float* squares, float* turned, float* d_weights,
                      float rate) {
    int from = thread_index();
    if (from >= (DEPTH + 1 + OUTPUTS) * HIDDEN) return;
    bool is_turned = from < DEPTH * HIDDEN;
    int at = is_turned ? from % DEPTH * HIDDEN + from / DEPTH : from;
    float gradient = d_weights[from];
    d_weights[from] = 0;
    squares[at] += gradient * gradient;
    weights[at] -= rate * gradient * rsqrtf(squares[at]);
    if (is_turned) turned[from] = weights[at];
}
