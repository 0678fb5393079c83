/* Philox on vectors, for *.simd.c files. Each 32-bit word sits in the low half of a 64-bit lane, whose high half does
 * not matter, so that the widening multiply needs no shuffles. */
#ifndef KOSHI_KERNELS_ISING_CPU_RANDOM_H
#define KOSHI_KERNELS_ISING_CPU_RANDOM_H

#include "common/simd.h"
#include "kernels/ising/philox.h"

#include <string.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

typedef uint32_t word __attribute__((vector_size(KOSHI_VECTOR_BYTES)));
typedef uint64_t wide __attribute__((vector_size(KOSHI_VECTOR_BYTES)));
enum { LANES = sizeof(word) / sizeof(uint32_t), WIDE_LANES = LANES / 2 };

/* GROUP_ORDER puts the groups in the lanes from which EVEN_PAIRS and ODD_PAIRS bring them out in order. */
#if defined(__AVX512F__)
#define MULTIPLY(a, b) (wide) _mm512_mul_epu32((__m512i)(a), _mm512_set1_epi64(b))
#define EVEN_PAIRS(a, b) (word) _mm512_unpacklo_epi64((__m512i)(a), (__m512i)(b))
#define ODD_PAIRS(a, b) (word) _mm512_unpackhi_epi64((__m512i)(a), (__m512i)(b))
#define HIGH_HALVES(a) (word) _mm512_shuffle_epi32((__m512i)(a), _MM_PERM_CDAB)
#define GROUP_ORDER ((wide){0, 4, 1, 5, 2, 6, 3, 7})
#elif defined(__AVX2__)
#define MULTIPLY(a, b) (wide) _mm256_mul_epu32((__m256i)(a), _mm256_set1_epi64x(b))
#define EVEN_PAIRS(a, b) (word) _mm256_unpacklo_epi64((__m256i)(a), (__m256i)(b))
#define ODD_PAIRS(a, b) (word) _mm256_unpackhi_epi64((__m256i)(a), (__m256i)(b))
#define HIGH_HALVES(a) (word) _mm256_shuffle_epi32((__m256i)(a), _MM_SHUFFLE(2, 3, 0, 1))
#define GROUP_ORDER ((wide){0, 2, 1, 3})
#else
#if defined(__x86_64__)
#define MULTIPLY(a, b) (wide) _mm_mul_epu32((__m128i)(a), _mm_set1_epi64x(b))
#else
#define MULTIPLY(a, b) (((a)&UINT32_MAX) * (b))
#endif
#define EVEN_PAIRS(a, b) (word)((wide){(a)[0], (b)[0]})
#define ODD_PAIRS(a, b) (word)((wide){(a)[1], (b)[1]})
#define HIGH_HALVES(a) (word)((a) >> 32)
#define GROUP_ORDER ((wide){0, 1})
#endif

KOSHI_ISING_INLINE void mix_lanes(int count, word key[2], wide c[][4]) {
    for (int v = 0; v < count; v++) {
        const wide a = MULTIPLY(c[v][0], KOSHI_PHILOX_M0), b = MULTIPLY(c[v][2], KOSHI_PHILOX_M1);
        c[v][0] = (wide)(HIGH_HALVES(b) ^ (word)c[v][1] ^ key[0]);
        c[v][1] = b;
        c[v][2] = (wide)(HIGH_HALVES(a) ^ (word)c[v][3] ^ key[1]);
        c[v][3] = a;
    }
    key[0] += KOSHI_PHILOX_W0;
    key[1] += KOSHI_PHILOX_W1;
}

/* koshi_ising_draw for the group in each lane of `count` vectors, which keep each other's latency hidden. */
KOSHI_ISING_INLINE void draw_lanes(const koshi_ising_stream *stream, int count, const wide *groups, uint32_t draw,
                                   wide c[][4]) {
    const wide zero = {0};
    for (int v = 0; v < count; v++) {
        c[v][0] = groups[v];
        c[v][1] = zero + stream->time_high;
        c[v][2] = zero + stream->time_low;
        c[v][3] = zero + (draw * KOSHI_ISING_PURPOSES + stream->purpose);
    }
    word key[2] = {(word){0} + stream->key[0], (word){0} + stream->key[1]};
    /* The first rounds are partly the same for all draws, which the compiler sees. The rest stay a loop: unrolled,
     * their keys would crowd the numbers out of the registers. */
    enum { SHARED_ROUNDS = 3 };
    KOSHI_ISING_UNROLL
    for (int round = 0; round < SHARED_ROUNDS; round++)
        mix_lanes(count, key, c);
#pragma GCC unroll 1
    for (int round = SHARED_ROUNDS; round < KOSHI_PHILOX_ROUNDS; round++)
        mix_lanes(count, key, c);
}

/* The four words of each of LANES groups from `group` on, in order. */
KOSHI_ISING_INLINE void draw_words(const koshi_ising_stream *stream, uint32_t group, uint32_t draw, word out[4]) {
    const wide groups[2] = {GROUP_ORDER + group, GROUP_ORDER + group + (uint64_t)WIDE_LANES};
    wide c[2][4];
    draw_lanes(stream, 2, groups, draw, c);
    for (int v = 0; v < 2; v++) {
        const wide first = (c[v][0] & UINT32_MAX) | c[v][1] << 32, second = (c[v][2] & UINT32_MAX) | c[v][3] << 32;
        out[2 * v] = EVEN_PAIRS(first, second);
        out[2 * v + 1] = ODD_PAIRS(first, second);
    }
}

/* The first draw of `count` groups. `out` has room for a multiple of LANES of them. */
KOSHI_ISING_INLINE void draw_groups(const koshi_ising_stream *stream, uint32_t group, int count, uint32_t *out) {
    for (int done = 0; done < count; done += LANES) {
        word random[4];
        draw_words(stream, group + done, 0, random);
        memcpy(out + 4 * done, random, sizeof random);
    }
}

#endif
