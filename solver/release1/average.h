/* The mean medium of a sample's cell. */
#ifndef KOSHI_SOLVER_RELEASE1_AVERAGE_H
#define KOSHI_SOLVER_RELEASE1_AVERAGE_H

#include "solver/release1/media.h"
#include "solver/release1/stack.h"

/* The medium that a field along `axis` sees in the box: the harmonic mean along a surface's normal, and the
 * arithmetic mean across it. Metal takes no part. */
r1_blend r1_average_cell(const r1_stack *stack, const r1_model *model, const r1_media *media, int field, int axis,
                         const double low[3], const double high[3]);

#endif
