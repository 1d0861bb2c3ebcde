#include "sim/core/simd.h"

static simd_level widest(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw"))
        return SIMD_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        return SIMD_AVX2;
#endif
    return SIMD_PORTABLE;
}

simd_level simd_available(simd_level wanted)
{
    return wanted == SIMD_AUTO || wanted > widest() ? widest() : wanted;
}

const char *simd_name(simd_level level)
{
    static const char *const NAMES[] = {"auto", "scalar", "avx2", "avx512"};
    return NAMES[level];
}
