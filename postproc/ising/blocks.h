/* Sums over consecutive blocks of measurements, for a jackknife. Blocks start one measurement long, and are joined in
 * pairs whenever they are all full, so the sums so far do not depend on how long the run is to be. */
#ifndef KOSHI_POSTPROC_ISING_BLOCKS_H
#define KOSHI_POSTPROC_ISING_BLOCKS_H

#include "common/archive.h"

enum { KOSHI_ISING_BLOCKS = 32 };

typedef struct {
    size_t width;  /* of a block; 0 if nothing is recorded */
    int64_t taken; /* measurements */
    double *sums;  /* [BLOCKS][width] */
} koshi_ising_blocks;

/* Counts a measurement, and gives the block to add it to. */
double *koshi_ising_next_block(koshi_ising_blocks *blocks);

int koshi_ising_block_count(const koshi_ising_blocks *blocks);
int64_t koshi_ising_block_length(const koshi_ising_blocks *blocks, int block); /* the last may be short */

/* Reading refuses more than `most` measurements. */
void koshi_ising_transfer_blocks(koshi_archive *archive, koshi_ising_blocks *blocks, int64_t most);

/* The error of a quantity from its `count` values, `stride` apart, each of which leaves out one part of the data. */
double koshi_jackknife_error(const double *values, int count, int stride);

#endif
