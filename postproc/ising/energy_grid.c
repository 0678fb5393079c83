#include "postproc/ising/energy_grid.h"

#include <string.h>

enum { MIDDLE = KOSHI_ISING_NODES / 2 };

/* `place` counts nodes, and lies from 1 up to NODES - 2. */
static inline void share(double *restrict block, double place, const double *restrict moments) {
    const int below = (int)place;
    const double t = place - below, inner = t * (t - 1) * (1.0 / 6), outer = (t + 1) * (t - 2) * 0.5;
    const double weights[4] = {inner * (2 - t), outer * (t - 1), -outer * t, inner * (t + 1)};
#pragma GCC unroll 4
    for (int n = 0; n < 4; n++)
        for (int k = 0; k < KOSHI_ISING_MOMENTS; k++)
            block[(below - 1 + n) * KOSHI_ISING_MOMENTS + k] += weights[n] * moments[k];
}

static void widen(koshi_ising_energy_grid *grid) {
    grid->spacing *= 2;
    for (int b = 0; b < koshi_ising_block_count(&grid->blocks); b++) {
        double *block = grid->blocks.sums + b * grid->blocks.width, before[KOSHI_ISING_NODES][KOSHI_ISING_MOMENTS];
        memcpy(before, block, sizeof before);
        memset(block, 0, sizeof before);
        for (int node = 0; node < KOSHI_ISING_NODES; node++)
            share(block, (node + MIDDLE) / 2.0, before[node]);
    }
}

void koshi_ising_add_to_grid(koshi_ising_energy_grid *grid, double *block, double energy, double order) {
    double place;
    while ((place = MIDDLE + (energy - grid->middle) / grid->spacing) < 1 || place >= KOSHI_ISING_NODES - 2)
        widen(grid);
    const double square = order * order;
    share(block, place, (const double[KOSHI_ISING_MOMENTS]){1, order, square, square * square});
}
