/* The correlation function G(r) = <s(0) s(r)> and the structure factor S(k) = <|sum of s exp(i k x)|^2> / N along each
 * axis. For an antiferromagnet, S is that of the staggered spins. */
#ifndef KOSHI_POSTPROC_ISING_CORRELATION_H
#define KOSHI_POSTPROC_ISING_CORRELATION_H

#include "postproc/ising/record.h"

typedef enum { KOSHI_ISING_CORRELATION, KOSHI_ISING_STRUCTURE_FACTOR } koshi_ising_function;

/* Takes one measurement, from the back end's sums for all replicas. */
void koshi_ising_record_correlations(koshi_ising_record *record, const int64_t *sums);

/* The greatest distance, and the greatest harmonic, along an axis of the lattice. */
int koshi_ising_reach_along(const koshi_ising_record *record, int axis);

typedef struct {
    double x, value, error; /* x is r or k */
} koshi_ising_point;
koshi_ising_point koshi_ising_function_at(const koshi_ising_record *record, koshi_ising_function function, int axis,
                                          int index);

#endif
