/* Subpixel averaging: the mean medium of the cell round one sample. */
#ifndef KOSHI_MESHER_CELLS_AVERAGE_H
#define KOSHI_MESHER_CELLS_AVERAGE_H

#include "mesher/cells/sample.h"
#include "mesher/geometry/stack.h"

/* The medium that a field along `axis` sees in the box: the harmonic mean along a surface's normal, and the
 * arithmetic mean across it. Metal takes no part. */
koshi_blend koshi_average_cell(const koshi_stack *stack, const koshi_material_responses *media, int field, int axis,
                               const double low[3], const double high[3]);

#endif
