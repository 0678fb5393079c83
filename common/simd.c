#include "common/simd.h"

#include "common/switches.h"

#include <stdlib.h>
#include <string.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

const char *koshi_simd_name(koshi_simd level) {
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[level];
}

static koshi_simd widest_level(void) {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return KOSHI_SIMD_PORTABLE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return KOSHI_SIMD_AVX512;
    return KOSHI_SIMD_AVX2;
#else
    return KOSHI_SIMD_PORTABLE;
#endif
}

koshi_simd koshi_simd_level(void) {
    const koshi_simd widest = widest_level();
    for (koshi_simd level = KOSHI_SIMD_PORTABLE; level < widest; level++)
        if (koshi_switch_is(KOSHI_SWITCH_SIMD, koshi_simd_name(level)))
            return level;
    return widest;
}

unsigned koshi_flush_subnormals(void) {
#if defined(__x86_64__)
    enum { FLUSH_RESULTS = 0x8000, FLUSH_OPERANDS = 0x0040 };
    const unsigned saved = _mm_getcsr();
    _mm_setcsr(saved | FLUSH_RESULTS | FLUSH_OPERANDS);
    return saved;
#else
    return 0;
#endif
}

void koshi_restore_subnormals(unsigned saved) {
#if defined(__x86_64__)
    _mm_setcsr(saved);
#else
    (void)saved;
#endif
}
