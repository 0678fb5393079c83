/* A body bounded by triangles, held in a tree of boxes. A point is inside if the surface winds round it, so bodies that
 * overlap in one file add up. */
#ifndef KOSHI_SOLVER_RELEASE1_HULL_H
#define KOSHI_SOLVER_RELEASE1_HULL_H

#include "solver/release1/body.h"

typedef struct {
    double corners[3][3];
} r1_triangle;

/* Reorders and keeps the triangles. */
koshi_status r1_make_hull(koshi_arena *arena, r1_triangle *triangles, int count, const r1_body **out);

#endif
