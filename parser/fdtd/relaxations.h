/* Debye relaxations whose loss follows a power of the frequency across a band. */
#ifndef KOSHI_PARSER_FDTD_RELAXATIONS_H
#define KOSHI_PARSER_FDTD_RELAXATIONS_H

#include "common/arena.h"

#include <complex.h>

enum { KOSHI_MOST_RELAXATIONS = 10 };

/* The sum of strength / (1 + j f / corner). No strength is negative, so it is passive. */
typedef struct {
    int count;
    double corner[KOSHI_MOST_RELAXATIONS], strength[KOSHI_MOST_RELAXATIONS];
} koshi_relaxations;

double complex koshi_relaxed_susceptibility(const koshi_relaxations *poles, double frequency);

/* The fewest, since each costs time, whose loss is (f / reference)^-power to about 1 %. */
koshi_status koshi_fit_relaxations(koshi_arena *arena, const double band[2], double reference, double power,
                                   koshi_relaxations *out);

#endif
