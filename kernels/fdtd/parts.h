/* All that a back end carries from one step to the next, as parts that each cover a box of slots. Checkpoints and halos
 * are made of pieces of these, and so do not depend on how a back end lays out its memory. */
#ifndef KOSHI_KERNELS_FDTD_PARTS_H
#define KOSHI_KERNELS_FDTD_PARTS_H

#include "kernels/fdtd/plan.h"
#include "kernels/fdtd/span.h"

koshi_slots koshi_all_slots(const koshi_grid *grid); /* without the padding */
koshi_slots koshi_common_slots(koshi_slots a, koshi_slots b);
koshi_slots koshi_shifted_slots(koshi_slots box, const int by[3], int sign);
/* Moves in the sides of a box that are not ends of the grid. */
koshi_slots koshi_shrunk_slots(const koshi_grid *grid, koshi_slots box, int low_by, int high_by);
/* Where a field can take a step while the halo is on its way: the plan's inner box, less a row at each side for each
 * step. E in its first rows needs h from outside it. */
koshi_slots koshi_early_slots(const koshi_plan *plan, int step, int field);
koshi_index koshi_slot_count(koshi_slots box);

/* The fields, the PML's state at each wall, the poles' state and the skin's, which is zero in slots that are not
 * listed. A part for each edge follows, and one for each monitor. */
enum {
    KOSHI_PART_FIELDS,
    KOSHI_PART_LAYERS,
    KOSHI_PART_POLES = KOSHI_PART_LAYERS + 6,
    KOSHI_PART_SKIN,
    KOSHI_PART_EDGES
};

/* In place of a part: the skin's state as one back end holds it, with a value for each sample of its list. */
enum { KOSHI_SKIN_RANGE = -1 };

static inline int koshi_first_monitor_part(const koshi_plan *plan) {
    return KOSHI_PART_EDGES + plan->grid.edge_count;
}

/* Some of the values that a part has in each slot of a box. Packed, they are [value][i][j][k]. A monitor's values are
 * its frequencies, and take two floats each. */
typedef struct {
    int part, first_value, values;
    int width; /* floats in a value */
    koshi_slots box;
} koshi_piece;

/* `plan` is as the parser made it, before a back end has widened its ranges. The box may be empty. */
koshi_piece koshi_whole_part(const koshi_plan *plan, int part);

static inline koshi_index koshi_piece_floats(const koshi_piece *piece) {
    return koshi_slot_count(piece->box) * piece->values * piece->width;
}

/* Where a piece lies in the arrays of a back end, whose plan this is. Not for KOSHI_PART_SKIN. */
koshi_span koshi_locate_piece(const koshi_plan *plan, const koshi_piece *piece);

/* Where the slots of `inner` lie among the packed floats of `piece`. */
koshi_span koshi_locate_within(const koshi_piece *piece, koshi_slots inner);

/* Copies between a span of `array`, in host memory, and its place in `packed`. */
void koshi_copy_span(const koshi_span *span, float *array, float *packed, bool inward);

#endif
