// From token ids to training examples, in the layouts of sampling.pxi. Its tables have
// rows of a threshold, out of 2^32, and a row of the vectors.

#define BOUNDARY -2

__device__ inline int below(int limit, Seed bits) { return (bits >> 32) * limit >> 32; }

__device__ inline int row_of(const unsigned* words, int id) { return words[2 * id + 1]; }

__device__ inline bool is_kept(const unsigned* words, int id, Seed bits) {
    return (unsigned)bits < words[2 * id];
}

__device__ inline int draw_noise(const unsigned* aliases, int size, int word, Seed bits) {
    int row = below(size, bits);
    if ((unsigned)bits >= aliases[2 * row]) row = aliases[2 * row + 1];
    return row != word ? row : (row + 1) % size;
}

// How many of the lanes before this one are set.
__device__ inline int rank_in(unsigned lanes) { return __popc(lanes & ((1u << lane()) - 1)); }

// A warp takes `stretch` ids, and fills the first lengths[warp] of as many rows of
// `pairs`. `records` is scratch space, a number an id.
KERNEL draw_pairs(const int* ids, int count, int stretch, const unsigned* words,
                  const unsigned* aliases, int size, int window, int negative, Seed seed,
                  int* records, int* pairs, int* lengths) {
    if (warp_index() * stretch >= count) return;
    int first = warp_index() * stretch, stop = min(first + stretch, count);
    int kept = first, record = 0;
    Offset columns = 3 + negative;
    for (int base = first; base < stop; base += WARP) {
        int at = base + lane(), row = at < stop ? row_of(words, ids[at]) : -1;
        bool keep = row >= 0 && is_kept(words, ids[at], random_bits(seed, at * columns));
        unsigned keeps = __ballot_sync(ALL_LANES, keep);
        unsigned ends = __ballot_sync(ALL_LANES, row == BOUNDARY);
        if (keep) {
            pairs[(kept + rank_in(keeps)) * columns + 2] = row;
            records[kept + rank_in(keeps)] = record + rank_in(ends);
        }
        kept += __popc(keeps), record += __popc(ends);
    }
    __syncwarp();
    for (int i = first + lane(); i < kept; i += WARP) {
        int* pair = pairs + i * columns;
        int reach = 1 + below(window, random_bits(seed, i * columns + 1));
        int start = max(first, i - reach), last = min(kept - 1, i + reach);
        while (records[start] != records[i]) start++;
        while (records[last] != records[i]) last--;
        pair[0] = start, pair[1] = last + 1;
        for (int k = 3; k < columns; k++)
            pair[k] = draw_noise(aliases, size, pair[2], random_bits(seed, i * columns + k));
    }
    if (lane() == 0) lengths[warp_index()] = kept - first;
}

// A thread an id. Neighbouring threads are `stride` ids apart, so that any run of
// examples comes from all over the text. `total` counts them.
KERNEL draw_windows(const int* ids, int count, int stride, int places,
                    const unsigned* words, const unsigned* aliases, int size, int window,
                    Seed seed, int* examples, int* positions, int* total) {
    Offset turn = thread_index() / places, i = thread_index() % places * stride + turn;
    bool keep = turn < stride && i < count && is_kept(words, ids[i], random_bits(seed, 2 * i));
    unsigned keeps = __ballot_sync(ALL_LANES, keep);
    int number = lane() ? 0 : atomicAdd(total, (int)__popc(keeps));
    number = __shfl_sync(ALL_LANES, number, 0) + rank_in(keeps);
    if (!keep) return;
    int* example = examples + (Offset)number * (2 * window + 2);
    for (int side = 0; side < 2; side++) {
        int row = 0;
        for (int distance = 1; distance <= window; distance++) {
            Offset at = side ? i + distance : i - distance;
            if (row != BOUNDARY) row = 0 <= at && at < count ? row_of(words, ids[at]) : BOUNDARY;
            example[window + at - i - side] = row >= 0 ? row : size - 1 - row;
        }
    }
    int centre = example[2 * window] = row_of(words, ids[i]);
    example[2 * window + 1] = draw_noise(aliases, size, centre, random_bits(seed, 2 * i + 1));
    positions[number] = i;
}
