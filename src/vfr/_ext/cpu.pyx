"""Which of the compiled CPU levels this processor can run."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__)
    #define VFR_HAS(feature) __builtin_cpu_supports(feature)
    #else
    #define VFR_HAS(feature) 0
    #endif
    #define VFR_AVX2 (VFR_HAS("avx2") && VFR_HAS("fma"))
    #define VFR_AVX512 (VFR_AVX2 && VFR_HAS("avx512f") && VFR_HAS("avx512bw") \\
                        && VFR_HAS("avx512dq") && VFR_HAS("avx512vl"))
    """
    bint VFR_AVX2
    bint VFR_AVX512


def levels():
    """The levels that run here, slowest first."""
    return ("baseline", "avx2", "avx512")[: 1 + VFR_AVX2 + VFR_AVX512]
