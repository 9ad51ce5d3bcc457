/* Portable vector helpers. The compiler's flags choose the instruction set.
 *
 * `vec` holds LANES floats, `dvec` half as many doubles, `ivec` LANES 32-bit integers
 * and `svec` twice as many 16-bit ones. No pointer needs to be aligned.
 *
 * vat_least(a, b):  bit j is set where a[j] >= b[j].
 * vadd_pairs(a, b): a[0] + a[1], a[2] + a[3], ..., b[0] + b[1], ...
 * ssplat_pair(p):   p[0], p[1], p[0], p[1], ...
 * sround(a, b):     a[0], b[0], a[1], b[1], ..., rounded to 16-bit integers.
 * sdot(a, b, c):    a[2j] * b[2j] + a[2j + 1] * b[2j + 1] + c[j] */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline int32_t read_pair(const int16_t *p) {
    int32_t pair;
    memcpy(&pair, p, sizeof pair);
    return pair;
}

#if defined(__aarch64__) || defined(_M_ARM64)

#include <arm_neon.h>
#define LANES 4
#define REGISTERS 32
typedef float32x4_t vec;
typedef float64x2_t dvec;
typedef int32x4_t ivec;
typedef int16x8_t svec;
#define vload vld1q_f32
#define vstore vst1q_f32
#define vsplat vdupq_n_f32
#define vadd vaddq_f32
#define vsub vsubq_f32
#define vmul vmulq_f32
#define vdiv vdivq_f32
#define vsqrt vsqrtq_f32
#define vmin vminq_f32
#define vmax vmaxq_f32
#define vfma(a, b, c) vfmaq_f32(c, a, b)
#define vadd_pairs vpaddq_f32
#define vsum vaddvq_f32
#define vlargest vmaxvq_f32
#define dload vld1q_f64
#define dstore vst1q_f64
#define dsplat vdupq_n_f64
#define dfma(a, b, c) vfmaq_f64(c, a, b)
#define izero() vdupq_n_s32(0)
#define ito_float vcvtq_f32_s32
#define sload vld1q_s16
#define sstore vst1q_s16
#define sadd vaddq_s16
#define smax vmaxq_s16
#define smin vminq_s16
#define ssplat_pair(p) vreinterpretq_s16_s32(vdupq_n_s32(read_pair(p)))
static inline ivec sdot(svec a, svec b, ivec c) {
    ivec low = vmull_s16(vget_low_s16(a), vget_low_s16(b));
    return vaddq_s32(c, vpaddq_s32(low, vmull_high_s16(a, b)));
}
static inline svec sround(vec a, vec b) {
    return vreinterpretq_s16_s32(vsliq_n_s32(vcvtnq_s32_f32(a), vcvtnq_s32_f32(b), 16));
}
static inline void transpose_4x4(float *to, ptrdiff_t step, const float *m, ptrdiff_t row) {
    float32x4x2_t even = vzipq_f32(vload(m), vload(m + 2 * row));
    float32x4x2_t odd = vzipq_f32(vload(m + row), vload(m + 3 * row));
    for (int half = 0; half < 2; half++) {
        vstore(to + 2 * half * step, vzip1q_f32(even.val[half], odd.val[half]));
        vstore(to + (2 * half + 1) * step, vzip2q_f32(even.val[half], odd.val[half]));
    }
}
static inline unsigned vat_least(vec a, vec b) {
    static const uint32_t bits[4] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(vcgeq_f32(a, b), vld1q_u32(bits)));
}

#else

#include <immintrin.h>
static inline float largest_of_4(__m128 x) {
    x = _mm_max_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_max_ss(x, _mm_shuffle_ps(x, x, 1)));
}
static inline float sum_of_4(__m128 x) {
    x = _mm_add_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_add_ss(x, _mm_shuffle_ps(x, x, 1)));
}
static inline void transpose_4x4(float *to, ptrdiff_t step, const float *m, ptrdiff_t row) {
    __m128 a = _mm_loadu_ps(m), b = _mm_loadu_ps(m + row);
    __m128 c = _mm_loadu_ps(m + 2 * row), d = _mm_loadu_ps(m + 3 * row);
    _MM_TRANSPOSE4_PS(a, b, c, d);
    _mm_storeu_ps(to, a);
    _mm_storeu_ps(to + step, b);
    _mm_storeu_ps(to + 2 * step, c);
    _mm_storeu_ps(to + 3 * step, d);
}

#if defined(__AVX512F__)
#define LANES 16
#define REGISTERS 32
#define X86(name) _mm512_##name
typedef __m512 vec;
typedef __m512d dvec;
typedef __m512i svec;
#define WHOLE(name) _mm512_##name##_si512
#define vat_least(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ)
#define vlargest _mm512_reduce_max_ps
#define vsum _mm512_reduce_add_ps
static inline vec vadd_pairs(vec a, vec b) {
    svec even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    svec odd = _mm512_set_epi32(31, 29, 27, 25, 23, 21, 19, 17, 15, 13, 11, 9, 7, 5, 3, 1);
    return _mm512_add_ps(
        _mm512_permutex2var_ps(a, even, b), _mm512_permutex2var_ps(a, odd, b));
}
#elif defined(__AVX2__)
#define LANES 8
#define REGISTERS 16
#define X86(name) _mm256_##name
typedef __m256 vec;
typedef __m256d dvec;
typedef __m256i svec;
#define WHOLE(name) _mm256_##name##_si256
#define vat_least(a, b) _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GE_OQ))
static inline float vlargest(vec x) {
    return largest_of_4(
        _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1)));
}
static inline float vsum(vec x) {
    return sum_of_4(_mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1)));
}
static inline vec vadd_pairs(vec a, vec b) {
    dvec sums = _mm256_castps_pd(_mm256_hadd_ps(a, b));
    return _mm256_castpd_ps(_mm256_permute4x64_pd(sums, 0xD8));
}
#else
#define LANES 4
#define REGISTERS 16
#define X86(name) _mm_##name
typedef __m128 vec;
typedef __m128d dvec;
typedef __m128i svec;
#define WHOLE(name) _mm_##name##_si128
#define vat_least(a, b) _mm_movemask_ps(_mm_cmpge_ps(a, b))
#define vlargest largest_of_4
#define vsum sum_of_4
static inline vec vadd_pairs(vec a, vec b) {
    return _mm_add_ps(_mm_shuffle_ps(a, b, 0x88), _mm_shuffle_ps(a, b, 0xDD));
}
#endif

#define vload X86(loadu_ps)
#define vstore X86(storeu_ps)
#define vsplat X86(set1_ps)
#define vadd X86(add_ps)
#define vsub X86(sub_ps)
#define vmul X86(mul_ps)
#define vdiv X86(div_ps)
#define vsqrt X86(sqrt_ps)
#define vmin X86(min_ps)
#define vmax X86(max_ps)
#define dload X86(loadu_pd)
#define dstore X86(storeu_pd)
#define dsplat X86(set1_pd)
#define sload(p) WHOLE(loadu)((const svec *)(p))
#define sstore(p, x) WHOLE(storeu)((svec *)(p), x)
#define sadd X86(add_epi16)
#define smax X86(max_epi16)
#define smin X86(min_epi16)
#define ssplat_pair(p) X86(set1_epi32)(read_pair(p))
static inline svec sround(vec a, vec b) {
    svec low = WHOLE(and)(X86(cvtps_epi32)(a), X86(set1_epi32)(0xFFFF));
    return WHOLE(or)(low, X86(slli_epi32)(X86(cvtps_epi32)(b), 16));
}
#if defined(__GNUC__)
/* With the intrinsics' own type, GCC copies every sum at every step. */
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
#define izero() ((ivec){0})
#define ito_float(x) X86(cvtepi32_ps)((svec)(x))
#define sdot(a, b, c) ((ivec)X86(madd_epi16)(a, b) + (c))
#else
typedef svec ivec;
#define izero WHOLE(setzero)
#define ito_float X86(cvtepi32_ps)
#define sdot(a, b, c) X86(add_epi32)(X86(madd_epi16)(a, b), c)
#endif
#if LANES > 4
#define vfma X86(fmadd_ps)
#define dfma X86(fmadd_pd)
#else
#define vfma(a, b, c) _mm_add_ps(_mm_mul_ps(a, b), c)
#define dfma(a, b, c) _mm_add_pd(_mm_mul_pd(a, b), c)
#endif

#endif

/* `sdot` in one instruction. The first AVX-512 processors lack it, so it is written in
 * assembly, and no flag lets the compiler use it elsewhere. */
#if defined(__GNUC__) && defined(__AVX512F__)
#define has_fused_sdot() __builtin_cpu_supports("avx512vnni")
static inline ivec fused_sdot(svec a, svec b, ivec c) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
    return c;
}
#else
#define has_fused_sdot() 0
#define fused_sdot sdot
#endif

#if defined(__GNUC__)
#define INLINED_VOID __attribute__((always_inline)) void
#define prefetch __builtin_prefetch
#define prefetch_to_write(address) __builtin_prefetch(address, 1)
#define lowest_bit __builtin_ctzll
#else
#include <intrin.h>
#define INLINED_VOID void
#define prefetch(address) ((void)0)
#define prefetch_to_write prefetch
static inline int lowest_bit(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return index;
}
#endif
