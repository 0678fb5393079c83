/* How a staircase of metal edges in a Yee mesh differs from the straight wire that it stands for. */
#ifndef KOSHI_MESHER_CELLS_STAIRCASE_H
#define KOSHI_MESHER_CELLS_STAIRCASE_H

#include "mesher/geometry/solid.h"
#include "mesher/layout/mesh.h"

/* Gives the solid the mesh edges nearest the line between two points, as far as that is in the mesh. */
koshi_status koshi_lay_path(koshi_arena *arena, const koshi_mesh *mesh, const double from[3], const double to[3],
                            koshi_solid *solid);

/* The first of each pair is for charge, and the second for current. */
typedef struct {
    double radius[2]; /* of the round wire with the same capacitance, or inductance, for its length */
    /* The capacitance over epsilon, or the inverse inductance times mu, of the samples next to the edges alone. */
    double shell[2];
} koshi_staircase;

/* For an endless wire along a unit vector, in cells of these sizes. */
koshi_staircase koshi_measure_staircase(const double direction[3], const double cell[3]);

#endif
