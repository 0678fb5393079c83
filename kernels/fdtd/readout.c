#include "kernels/fdtd/readout.h"

#include "common/numbers.h"

#include <string.h>

static void project(const koshi_readout *readout, const koshi_projection *projection, const float *record,
                    float *readings) {
    float sums[KOSHI_PROJECTION_ROWS][KOSHI_LANES], values[KOSHI_LANES];
    memset(sums, 0, (size_t)projection->rows * sizeof *sums);
    for (int first = 0; first < projection->count; first += KOSHI_LANES) {
        const int count = koshi_min(KOSHI_LANES, projection->count - first);
        for (int lane = 0; lane < count; lane++)
            values[lane] = record[readout->sources[projection->first_source + first + lane]];
        for (int row = 0; row < projection->rows; row++) {
            const float *weights = readout->weights + projection->first_weight + row * projection->count + first;
#pragma omp simd
            for (int lane = 0; lane < count; lane++)
                sums[row][lane] += koshi_projected_term(weights[lane], values[lane]);
        }
    }
    for (int row = 0; row < projection->rows; row++) {
        for (int half = KOSHI_LANES / 2; half > 0; half /= 2)
#pragma omp simd
            for (int lane = 0; lane < half; lane++)
                sums[row][lane] += sums[row][lane + half];
        readings[projection->first_reading + row] = sums[row][0];
    }
}

void koshi_take_readings(const koshi_readout *readout, const float *record, float *readings) {
    for (int n = 0; n < readout->pick_count; n++)
        readings[n] = record[readout->sources[n]];
    for (int p = 0; p < readout->projection_count; p++)
        project(readout, &readout->projections[p], record, readings);
}
