/* The yardstick for the CPU: chequerboard Metropolis as anyone would first write it, a byte a spin, with a table of
 * thresholds and a quick generator. Usage: ising_plain_loop SIDE STEPS THREADS. Prints flips/ns and the last |m|. */
#include "common/system.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void update_row(int8_t *spins, int side, int y, int colour, const uint32_t *threshold, uint64_t random) {
    int8_t *row = spins + (size_t)y * side;
    const int8_t *above = spins + (size_t)(y ? y - 1 : side - 1) * side,
                 *below = spins + (size_t)(y + 1 < side ? y + 1 : 0) * side;
    for (int x = (y + colour) & 1; x < side; x += 2) {
        const int around = above[x] + below[x] + row[x ? x - 1 : side - 1] + row[x + 1 < side ? x + 1 : 0];
        random = random * 6364136223846793005U + 1442695040888963407U;
        if (random >> 32 <= threshold[(row[x] * around + 4) / 2])
            row[x] = (int8_t)-row[x];
    }
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    const int side = (int)strtol(argv[1], NULL, 10), steps = (int)strtol(argv[2], NULL, 10);
    const double beta = 0.44, sites = (double)side * side;
    uint32_t threshold[5];
    for (int aligned = 0; aligned <= 4; aligned++)
        threshold[aligned] = (uint32_t)(UINT32_MAX * fmin(1, exp(-4 * beta * (aligned - 2))));
    int8_t *spins = malloc((size_t)sites);
    if (!spins)
        return 1;
    memset(spins, 1, (size_t)sites);

    const double started = koshi_seconds();
    for (int pass = 0; pass < 2 * steps; pass++) {
#pragma omp parallel for num_threads((int)strtol(argv[3], NULL, 10))
        for (int y = 0; y < side; y++) {
            const uint64_t seed = ((uint64_t)pass * side + y + 1) * 0x9e3779b97f4a7c15U;
            update_row(spins, side, y, pass & 1, threshold, (seed ^ seed >> 31) * 0xbf58476d1ce4e5b9U);
        }
    }
    const double seconds = koshi_seconds() - started;
    double total = 0;
    for (size_t site = 0; site < (size_t)sites; site++)
        total += spins[site];
    printf("%g %g\n", 1e-9 * sites * steps / seconds, fabs(total) / sites);
    free(spins);
    return 0;
}
