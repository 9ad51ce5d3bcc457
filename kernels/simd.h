/* Portable vector helpers. The compiler's flags choose the instruction set.
 *
 * `vec` holds LANES floats and `dvec` LANES / 2 doubles. No pointer needs to be
 * aligned. */
#pragma once

#if defined(__aarch64__) || defined(_M_ARM64)

#include <arm_neon.h>
#define LANES 4
typedef float32x4_t vec;
typedef float64x2_t dvec;
#define vload vld1q_f32
#define vstore vst1q_f32
#define vsplat vdupq_n_f32
#define vadd vaddq_f32
#define vmul vmulq_f32
#define vmax vmaxq_f32
#define vmin vminq_f32
#define vfma(a, b, c) vfmaq_f32(c, a, b)
#define vlargest vmaxvq_f32
#define dload vld1q_f64
#define dstore vst1q_f64
#define dsplat vdupq_n_f64
#define dfma(a, b, c) vfmaq_f64(c, a, b)

#else

#include <immintrin.h>
static inline float largest_of_4(__m128 x) {
    x = _mm_max_ps(x, _mm_movehl_ps(x, x));
    return _mm_cvtss_f32(_mm_max_ss(x, _mm_shuffle_ps(x, x, 1)));
}

#if defined(__AVX512F__)
#define LANES 16
#define X86(name) _mm512_##name
typedef __m512 vec;
typedef __m512d dvec;
#define vlargest _mm512_reduce_max_ps
#elif defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name
typedef __m256 vec;
typedef __m256d dvec;
static inline float vlargest(vec x) {
    return largest_of_4(
        _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1)));
}
#else
#define LANES 4
#define X86(name) _mm_##name
typedef __m128 vec;
typedef __m128d dvec;
#define vlargest largest_of_4
#endif

#define vload X86(loadu_ps)
#define vstore X86(storeu_ps)
#define vsplat X86(set1_ps)
#define vadd X86(add_ps)
#define vmul X86(mul_ps)
#define vmax X86(max_ps)
#define vmin X86(min_ps)
#define dload X86(loadu_pd)
#define dstore X86(storeu_pd)
#define dsplat X86(set1_pd)
#if LANES > 4
#define vfma X86(fmadd_ps)
#define dfma X86(fmadd_pd)
#else
#define vfma(a, b, c) _mm_add_ps(_mm_mul_ps(a, b), c)
#define dfma(a, b, c) _mm_add_pd(_mm_mul_pd(a, b), c)
#endif

#endif

#if defined(__GNUC__)
#define prefetch __builtin_prefetch
#else
#define prefetch(address) ((void)0)
#endif
