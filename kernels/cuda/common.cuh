// Pasted before every source. NVRTC has no standard headers, so none is used.

#define KERNEL extern "C" __global__ void
#define WARP 32
#define ALL_LANES 0xffffffffu
#define IMPOSSIBLE __int_as_float(0xff800000)  // minus infinity

// Each lane of a warp takes every 32nd index.
#define ACROSS_LANES(j, size) for (int j = lane(); j < (size); j += WARP)

// Unrolled, so that the arrays which k indexes stay in registers.
#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)

typedef long long Offset;
typedef unsigned long long Seed;

__device__ inline int lane() { return threadIdx.x % WARP; }

__device__ inline Offset thread_index() {
    return (Offset)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline Offset warp_index() { return thread_index() / WARP; }

template <typename T>
__device__ inline T warp_sum(T x) {
    for (int step = WARP / 2; step; step /= 2) x += __shfl_xor_sync(ALL_LANES, x, step);
    return x;
}

__device__ inline float warp_max(float x) {
    for (int step = WARP / 2; step; step /= 2)
        x = fmaxf(x, __shfl_xor_sync(ALL_LANES, x, step));
    return x;
}

// The n-th number of a SplitMix64 stream, so that threads share no generator.
__device__ inline Seed random_bits(Seed seed, Offset n) {
    Seed x = seed + (n + 1) * 0x9E3779B97F4A7C15ull;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ull;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBull;
    return x ^ (x >> 31);
}

// The s for which bounds[s] <= t < bounds[s + 1].
__device__ inline int sequence_of(const int* bounds, int sequences, int t) {
    int low = 0, high = sequences;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (bounds[middle] <= t) low = middle;
        else high = middle;
    }
    return low;
}

// Rows of word vectors move four floats a lane.

__device__ inline void add_scaled(float4& sum, float4 x, float scale) {
    sum.x += scale * x.x, sum.y += scale * x.y, sum.z += scale * x.z, sum.w += scale * x.w;
}

__device__ inline float dot(float4 a, float4 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

__device__ inline void add_atomically(float4* sum, float4 x) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
    asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(sum)),
                 "f"(x.x), "f"(x.y), "f"(x.z), "f"(x.w)
                 : "memory");
#else
    atomicAdd(&sum->x, x.x), atomicAdd(&sum->y, x.y);
    atomicAdd(&sum->z, x.z), atomicAdd(&sum->w, x.w);
#endif
}
