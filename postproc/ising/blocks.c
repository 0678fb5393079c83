#include "postproc/ising/blocks.h"

#include "common/numbers.h"

#include <string.h>

/* A full block has 2^this measurements. */
static int doublings(int64_t taken) {
    return taken > KOSHI_ISING_BLOCKS ? 64 - __builtin_clzll((uint64_t)(taken - 1) / KOSHI_ISING_BLOCKS) : 0;
}

double *koshi_ising_next_block(koshi_ising_blocks *blocks) {
    const size_t width = blocks->width, half = KOSHI_ISING_BLOCKS / 2;
    const int shift = doublings(blocks->taken + 1);
    if (shift > doublings(blocks->taken)) {
        for (size_t b = 0; b < half; b++)
            for (size_t v = 0; v < width; v++)
                blocks->sums[b * width + v] = blocks->sums[2 * b * width + v] + blocks->sums[(2 * b + 1) * width + v];
        memset(blocks->sums + half * width, 0, half * width * sizeof(double));
    }
    return blocks->sums + (size_t)(blocks->taken++ >> shift) * width;
}

int koshi_ising_block_count(const koshi_ising_blocks *blocks) {
    return (int)koshi_divide_up(blocks->taken, (int64_t)1 << doublings(blocks->taken));
}

int64_t koshi_ising_block_length(const koshi_ising_blocks *blocks, int block) {
    const int64_t full = (int64_t)1 << doublings(blocks->taken), left = blocks->taken - block * full;
    return left < full ? left : full;
}

void koshi_ising_transfer_blocks(koshi_archive *archive, koshi_ising_blocks *blocks, int64_t most) {
    if (!blocks->width)
        return;
    KOSHI_ARCHIVE(archive, blocks->taken);
    if (blocks->taken < 0 || blocks->taken > most) {
        archive->status = KOSHI_EIO;
        blocks->taken = 0;
    }
    koshi_archive_bytes(archive, blocks->sums,
                        (size_t)koshi_ising_block_count(blocks) * blocks->width * sizeof(double));
}

double koshi_jackknife_error(const double *values, int count, int stride) {
    double mean = 0, squares = 0;
    for (int v = 0; v < count; v++)
        mean += (values[v * stride] - values[0]) / count;
    for (int v = 0; v < count; v++)
        squares += pow(values[v * stride] - values[0] - mean, 2);
    return count > 1 ? sqrt(squares * (count - 1) / count) : NAN;
}
