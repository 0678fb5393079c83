#include "kernels/fdtd/seams.h"

#include "kernels/fdtd/sample.h"

#include <string.h>

/* Between two pieces of one shape. */
static koshi_status copy_piece(koshi_stepper *stepper, const koshi_piece *from, const koshi_piece *to) {
    koshi_packed packed = {0};
    KOSHI_NEW(&stepper->arena, packed.floats, koshi_piece_floats(from));
    KOSHI_TRY(koshi_stepper_move(stepper, from, 1, packed, false));
    KOSHI_TRY(koshi_stepper_move(stepper, to, 1, packed, true));
    koshi_free(&stepper->arena, packed.floats);
    return KOSHI_OK;
}

/* A part's box may hold only one of the two nodes, and then has no state in the wall. */
static koshi_status complete_part(koshi_stepper *stepper, const koshi_plan *plan, int axis, int part) {
    const koshi_piece whole = koshi_whole_part(plan, part);
    int period[3] = {0};
    period[axis] = plan->grid.cells[axis];
    koshi_slots last = whole.box;
    last.low[axis] = koshi_wall_node(&plan->grid, axis, 1);
    last.high[axis] = last.low[axis] + 1;
    last = koshi_common_slots(last, koshi_common_slots(whole.box, koshi_shifted_slots(whole.box, period, 1)));
    for (int value = 0; value < whole.values && koshi_slot_count(last); value++)
        KOSHI_TRY(copy_piece(stepper, &(koshi_piece){part, value, 1, 1, koshi_shifted_slots(last, period, -1)},
                             &(koshi_piece){part, value, 1, 1, last}));
    return KOSHI_OK;
}

/* A port or a load in a periodic wall has an edge at each end. */
static koshi_status complete_edge(koshi_stepper *stepper, const koshi_plan *plan, int axis, int number) {
    const koshi_edge *edges = plan->tables.edges;
    koshi_edge home = edges[number];
    if (home.at[axis] != koshi_wall_node(&plan->grid, axis, 1))
        return KOSHI_OK;
    home.at[axis] = koshi_wall_node(&plan->grid, axis, 0);
    for (int n = 0; n < number; n++)
        if (edges[n].component == home.component && memcmp(edges[n].at, home.at, sizeof home.at) == 0) {
            const koshi_piece from = koshi_whole_part(plan, KOSHI_PART_EDGES + n),
                              to = koshi_whole_part(plan, KOSHI_PART_EDGES + number);
            return copy_piece(stepper, &from, &to);
        }
    return KOSHI_OK;
}

/* Where two seams cross, the later axis copies what the earlier one has completed. */
koshi_status koshi_complete_seams(koshi_stepper *stepper, const koshi_plan *plan) {
    for (int axis = 0; axis < 3; axis++)
        for (int part = 0; part < koshi_first_monitor_part(plan) && plan->grid.periodic[axis]; part++)
            KOSHI_TRY(part < KOSHI_PART_EDGES ? complete_part(stepper, plan, axis, part)
                                              : complete_edge(stepper, plan, axis, part - KOSHI_PART_EDGES));
    return KOSHI_OK;
}
