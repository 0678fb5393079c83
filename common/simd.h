/* Vector width chosen at run time. The Makefile compiles each *.simd.c file once per instruction set. */
#ifndef KOSHI_COMMON_SIMD_H
#define KOSHI_COMMON_SIMD_H

typedef enum { KOSHI_SIMD_PORTABLE, KOSHI_SIMD_AVX2, KOSHI_SIMD_AVX512 } koshi_simd;

/* The widest set that this processor has, or a narrower one named by the KOSHI_SIMD environment variable. */
koshi_simd koshi_simd_level(void);
const char *koshi_simd_name(koshi_simd level);

/* Subnormal floats, which decaying fields pass through, are many times slower than zero. Per thread. */
unsigned koshi_flush_subnormals(void);
void koshi_restore_subnormals(unsigned saved);

/* In a header: declares the three builds of something, given a typedef of its type. */
#define KOSHI_SIMD_DECLARE(type, name) extern type name##_portable, name##_avx2, name##_avx512
/* In a caller: a pointer to the build for this processor. */
#define KOSHI_SIMD_PICK(name)                                                                                          \
    (koshi_simd_level() == KOSHI_SIMD_AVX512 ? &name##_avx512                                                          \
     : koshi_simd_level() == KOSHI_SIMD_AVX2 ? &name##_avx2                                                            \
                                             : &name##_portable)

/* In a *.simd.c file: the name of this build, and the bytes in one of its vectors. */
#ifndef KOSHI_SIMD_SUFFIX
#define KOSHI_SIMD_SUFFIX portable
#endif
#define KOSHI_SIMD_JOIN(name, suffix) name##_##suffix
#define KOSHI_SIMD_EXPAND(name, suffix) KOSHI_SIMD_JOIN(name, suffix)
#define KOSHI_SIMD_NAME(name) KOSHI_SIMD_EXPAND(name, KOSHI_SIMD_SUFFIX)
#if defined(__AVX512F__)
#define KOSHI_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define KOSHI_VECTOR_BYTES 32
#else
#define KOSHI_VECTOR_BYTES 16
#endif

#endif
