/* Bloch walls: the field one period on is exp(-j k L) times the field here. Coefficients are real, so the real and the
 * imaginary part are two ordinary copies of the cell, which meet only at the seam. Each is a window with a halo of one
 * slot round its periodic axes. E is carried there at every step, and h and its state follow by their own updates. */
#ifndef KOSHI_SOLVER_FDTD_BLOCH_CELL_H
#define KOSHI_SOLVER_FDTD_BLOCH_CELL_H

#include "kernels/fdtd/backend.h"
#include "kernels/fdtd/window.h"
#include "parser/text/schema.h"

/* Part of the halo, and the slots of which it is the image. */
typedef struct {
    koshi_piece halo, home;
    int axis, periods;
} koshi_seam;

typedef struct {
    koshi_window window;
    KOSHI_LIST(koshi_seam) seams; /* in the order in which they are filled */
} koshi_bloch_cell;

koshi_status koshi_make_bloch_cell(koshi_arena *arena, const koshi_plan *whole, koshi_bloch_cell *out);

/* The window's plan with its PML tuned to a frequency, which is `turn` radians in each step. */
koshi_status koshi_tune_bloch_plan(koshi_arena *arena, const koshi_bloch_cell *cell, double turn, koshi_plan *out);

/* Fills the halos of both parts, whose fields are in host memory. `turns` is k L along each axis of the plan, and
 * `step` the one just taken. `is_read` says that monitors or a stop test will look at the fields. */
void koshi_join_seams(const koshi_bloch_cell *cell, koshi_stepper *const parts[2], const double turns[3], int step,
                      bool is_read);

#endif
