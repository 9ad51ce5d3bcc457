"""What the processor and the operating system can run."""

cdef extern from *:
    """
    #if defined(_M_X64)
    #include <windows.h>
    #define has_avx2() IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)
    #define has_avx512() IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE)
    #elif defined(__x86_64__)
    #define has(feature) __builtin_cpu_supports(feature)
    #define has_avx2() (has("avx2") && has("fma"))
    #define has_avx512() (has("avx512f") && has("avx512bw"))
    #else
    #define has_avx2() 0
    #define has_avx512() 0
    #endif
    """
    bint has_avx2()
    bint has_avx512()


def instruction_sets():
    """The kernel builds that this machine can run, fastest first."""
    usable = {"avx512": has_avx512(), "avx2": has_avx2(), "baseline": True}
    return [name for name in usable if usable[name]]
