/* How a staircase of metal edges in a Yee mesh differs from the straight wire that it stands for. */
#ifndef KOSHI_SOLVER_RELEASE1_STAIRCASE_H
#define KOSHI_SOLVER_RELEASE1_STAIRCASE_H

#include "solver/release1/solid.h"

/* The first of each pair is for charge, and the second for current. */
typedef struct {
    double radius[2]; /* of the round wire with the same capacitance, or inductance, for its length */
    /* The capacitance over epsilon, or the inverse inductance times mu, of the samples next to the edges alone. */
    double shell[2];
} r1_staircase;

/* For an endless wire along a unit vector, in cells of these sizes. */
r1_staircase r1_measure_staircase(const double direction[3], const double cell[3]);

/* Gives the solid the mesh edges nearest the line between two points, as far as that is in the mesh. */
koshi_status r1_lay_path(koshi_arena *arena, const r1_mesh *mesh, const double from[3], const double to[3],
                         r1_solid *solid);

#endif
