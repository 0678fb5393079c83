/* A uniform grid over a polygon's sides, which answers questions about a point from the few sides of its square,
 * however many a ray from it would cross. */
#ifndef KOSHI_PARSER_IMPORT_SIDE_GRID_H
#define KOSHI_PARSER_IMPORT_SIDE_GRID_H

#include "common/arena.h"

typedef struct {
    double from[2], to[2];
    int hole; /* 0 on the outline; else what a turn anticlockwise counts as: -1 for a hole that runs clockwise */
} koshi_side;

/* How often the outline winds round a point, and how many holes it lies in. */
typedef struct {
    int outline, holes;
} koshi_winding;

typedef struct {
    double middle;        /* along the first axis */
    int first;            /* of its sides in `numbers`; they end where the next square's start */
    koshi_winding others; /* what all other sides add to a winding, which is the same all over the square */
} koshi_grid_square;

typedef struct {
    const koshi_side *sides;
    double low[2], pitch, per_pitch;
    double margin; /* a square lists every side that comes this near */
    int counts[2];
    koshi_grid_square *squares; /* by rows */
    int *numbers;               /* rising within each square */
} koshi_side_grid;

/* The sides form closed rings, and must be kept. */
koshi_status koshi_make_side_grid(koshi_arena *arena, const koshi_side *sides, int count, koshi_side_grid *out);

/* NULL if the point is outside the rings' bounds by more than the margin. */
static inline const koshi_grid_square *koshi_grid_square_at(const koshi_side_grid *grid, const double point[2]) {
    const double column = (point[0] - grid->low[0]) * grid->per_pitch,
                 row = (point[1] - grid->low[1]) * grid->per_pitch;
    return column >= 0 && column < grid->counts[0] && row >= 0 && row < grid->counts[1]
               ? &grid->squares[(int)row * grid->counts[0] + (int)column]
               : NULL;
}

/* Exactly what a ray along the first axis gives, for a point in the square or within the margin of it. */
koshi_winding koshi_winding_at(const koshi_side_grid *grid, const koshi_grid_square *square, const double point[2]);

#endif
