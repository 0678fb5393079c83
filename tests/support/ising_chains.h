/* Checks that an Ising back end gives the reference's chains bit for bit. */
#ifndef KOSHI_TESTS_SUPPORT_ISING_CHAINS_H
#define KOSHI_TESTS_SUPPORT_ISING_CHAINS_H

#include "kernels/ising/plan.h"

typedef struct {
    const koshi_ising_backend *backend;
    int threads;
    koshi_gpu *gpu;
} ising_contender;

/* Runs the chains together, in batches of uneven length, and compares every sample and the last state. */
void assert_same_chains(const ising_contender *contender, const koshi_ising_setting *settings, int count);

/* Small lattices of every shape and boundary, with every algorithm, sign of the coupling and field. */
void assert_same_small_chains(const ising_contender *contender, int count);

/* Lattices large enough to be shared between threads or blocks, one at a time. */
void assert_same_large_chains(const ising_contender *contender, koshi_ising_algorithm algorithm);

#endif
