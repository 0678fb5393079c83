/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). A random number is a function of what it is for, so a chain is
 * the same on every device and with any number of threads. */
#ifndef KOSHI_KERNELS_ISING_PHILOX_H
#define KOSHI_KERNELS_ISING_PHILOX_H

#include "kernels/ising/chain.h"

#define KOSHI_PHILOX_M0 0xD2511F53U
#define KOSHI_PHILOX_M1 0xCD9E8D57U
#define KOSHI_PHILOX_W0 0x9E3779B9U
#define KOSHI_PHILOX_W1 0xBB67AE85U
enum { KOSHI_PHILOX_ROUNDS = 10 };

typedef struct {
    uint32_t word[4];
} koshi_philox_block;

KOSHI_ISING_INLINE koshi_philox_block koshi_philox(koshi_philox_block c, uint32_t key0, uint32_t key1) {
    KOSHI_ISING_UNROLL
    for (uint32_t round = 0; round < KOSHI_PHILOX_ROUNDS; round++) {
        const uint64_t a = (uint64_t)KOSHI_PHILOX_M0 * c.word[0], b = (uint64_t)KOSHI_PHILOX_M1 * c.word[2];
        c.word[0] = (uint32_t)(b >> 32) ^ c.word[1] ^ (key0 + round * KOSHI_PHILOX_W0);
        c.word[1] = (uint32_t)b;
        c.word[2] = (uint32_t)(a >> 32) ^ c.word[3] ^ (key1 + round * KOSHI_PHILOX_W1);
        c.word[3] = (uint32_t)a;
    }
    return c;
}

/* A local update's purpose is its colour; these are the others. */
enum {
    KOSHI_ISING_FOR_BONDS = 8,
    KOSHI_ISING_FOR_SEED,
    KOSHI_ISING_FOR_START,
    KOSHI_ISING_FOR_TURN,
    KOSHI_ISING_FOR_EXCHANGE,
    KOSHI_ISING_PURPOSES = 16
};

/* All that the random numbers of one pass over a lattice share. */
typedef struct {
    uint32_t key[2];
    uint32_t time_low, time_high, purpose;
} koshi_ising_stream;

/* `time` is the step, or for Wolff the number of the cluster. */
KOSHI_ISING_INLINE koshi_ising_stream koshi_ising_stream_of(const koshi_ising_chain *chain, int64_t time, int purpose) {
    const koshi_ising_stream stream = {
        {chain->key[0], chain->key[1]}, (uint32_t)time, (uint32_t)(time >> 32), (uint32_t)purpose};
    return stream;
}

/* The draw goes last in the counter, where the first rounds can be shared between the draws of a group. */
KOSHI_ISING_INLINE koshi_philox_block koshi_ising_draw(const koshi_ising_stream *stream, uint32_t group,
                                                       uint32_t draw) {
    const koshi_philox_block counter = {
        {group, stream->time_high, stream->time_low, draw * KOSHI_ISING_PURPOSES + stream->purpose}};
    return koshi_philox(counter, stream->key[0], stream->key[1]);
}

/* Between 0 and 1, for a pass that needs only one number. */
KOSHI_ISING_INLINE double koshi_ising_uniform(const koshi_ising_stream *stream) {
    return (koshi_ising_draw(stream, 0, 0).word[0] + 0.5) / 4294967296.0;
}

#endif
