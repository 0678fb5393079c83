#include "postproc/ising/correlation.h"

#include "common/numbers.h"

int koshi_ising_reach_along(const koshi_ising_record *record, int axis) {
    return koshi_min(record->reach, record->series.lattice.size[axis] / 2);
}

static size_t place_of(const koshi_ising_record *record, koshi_ising_function function, int axis, int index) {
    return (size_t)(2 * axis + function) * (record->reach + 1) + index;
}

/* |sum over x of spin_sum(x) exp(i k x)|^2 */
static double power_of(const int64_t *ups, int length, double slice_sites, double k) {
    const double turn[2] = {cos(k), sin(k)};
    double real = 0, imaginary = 0;
    for (int x = 0; x < length; x++) { /* Horner's rule */
        const double next = real * turn[0] - imaginary * turn[1] + (2 * (double)ups[x] - slice_sites);
        imaginary = real * turn[1] + imaginary * turn[0];
        real = next;
    }
    return real * real + imaginary * imaginary;
}

void koshi_ising_record_correlations(koshi_ising_record *record, const int64_t *sums) {
    const koshi_ising_lattice *lattice = &record->series.lattice;
    const double sites = (double)lattice->sites, replicas = record->series.replicas;
    double *block = koshi_ising_next_block(&record->correlations);
    for (int replica = 0; replica < record->series.replicas; replica++)
        for (int axis = 0; axis < lattice->dimensions; sums += lattice->size[axis++] + record->reach + 1) {
            const int length = lattice->size[axis];
            for (int n = 0; n <= koshi_ising_reach_along(record, axis); n++) {
                const double pairs = sites / length * (lattice->boundary == KOSHI_ISING_OPEN ? length - n : length);
                block[place_of(record, KOSHI_ISING_CORRELATION, axis, n)] +=
                    (1 - 2 * (double)sums[length + n] / pairs) / replicas;
                block[place_of(record, KOSHI_ISING_STRUCTURE_FACTOR, axis, n)] +=
                    power_of(sums, length, sites / length, 2 * KOSHI_PI * n / length) / sites / replicas;
            }
        }
}

koshi_ising_point koshi_ising_function_at(const koshi_ising_record *record, koshi_ising_function function, int axis,
                                          int index) {
    const koshi_ising_blocks *blocks = &record->correlations;
    const double *sums = blocks->sums + place_of(record, function, axis, index);
    const int count = koshi_ising_block_count(blocks);
    double total = 0, without[KOSHI_ISING_BLOCKS] = {0};
    for (int b = 0; b < count; b++)
        total += sums[b * blocks->width];
    for (int b = 0; b < count; b++)
        without[b] = (total - sums[b * blocks->width]) / (double)(blocks->taken - koshi_ising_block_length(blocks, b));
    const double unit = function == KOSHI_ISING_CORRELATION ? 1 : 2 * KOSHI_PI / record->series.lattice.size[axis];
    return (koshi_ising_point){index * unit, total / (double)blocks->taken, koshi_jackknife_error(without, count, 1)};
}
