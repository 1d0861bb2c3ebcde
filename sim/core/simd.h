/* Vector kernels: one source, compiled for each instruction set, chosen at run time.
 *
 * On x86-64 the Makefile compiles each *.kernel.c three times, with SIMD_LANES 4, 8 and 16; elsewhere only the first.
 *
 *     in a header:      SIMD_DECLARE(void, steer, const batch *);
 *     in the kernel:    void SIMD_NAME(steer)(const batch *work) { ... }
 *     at the call:      SIMD_CHOOSE(level, steer)(&work);
 */
#ifndef SIM_CORE_SIMD_H
#define SIM_CORE_SIMD_H

typedef enum simd_level {
    SIMD_AUTO,     /* The widest that the processor has. */
    SIMD_PORTABLE, /* What every processor of its family has. */
    SIMD_AVX2,
    SIMD_AVX512,
} simd_level;

enum {
    SIMD_MAX_LANES = 16
};

/* The level itself if this processor has it, else the widest that it has. Never SIMD_AUTO. */
simd_level simd_available(simd_level wanted);

/* "auto", "scalar", "avx2" or "avx512". */
const char *simd_name(simd_level level);

#define SIMD_JOIN_(name, lanes) name##_x##lanes
#define SIMD_JOIN(name, lanes) SIMD_JOIN_(name, lanes)
#define SIMD_NAME(name) SIMD_JOIN(name, SIMD_LANES)

#ifdef __x86_64__
#define SIMD_DECLARE(result, name, ...)                                                                                \
    result name##_x4(__VA_ARGS__);                                                                                     \
    result name##_x8(__VA_ARGS__);                                                                                     \
    result name##_x16(__VA_ARGS__)
#define SIMD_CHOOSE(level, name) ((level) == SIMD_AVX512 ? name##_x16 : (level) == SIMD_AVX2 ? name##_x8 : name##_x4)
#else
#define SIMD_DECLARE(result, name, ...) result name##_x4(__VA_ARGS__)
#define SIMD_CHOOSE(level, name) ((void)(level), name##_x4)
#endif

#endif
