#include "kernels/fdtd/parts.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

koshi_slots koshi_all_slots(const koshi_grid *grid) {
    return (koshi_slots){{0, 0, 0}, {grid->size[0], grid->size[1], grid->used_columns}};
}

koshi_slots koshi_common_slots(koshi_slots a, koshi_slots b) {
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = koshi_max(a.low[axis], b.low[axis]);
        a.high[axis] = koshi_max(a.low[axis], koshi_min(a.high[axis], b.high[axis]));
    }
    return a;
}

koshi_slots koshi_shifted_slots(koshi_slots box, const int by[3], int sign) {
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] += sign * by[axis];
        box.high[axis] += sign * by[axis];
    }
    return box;
}

koshi_slots koshi_shrunk_slots(const koshi_grid *grid, koshi_slots box, int low_by, int high_by) {
    const koshi_slots all = koshi_all_slots(grid);
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] += box.low[axis] > 0 ? low_by : 0;
        box.high[axis] -= box.high[axis] < all.high[axis] ? high_by : 0;
    }
    return koshi_common_slots(box, all);
}

koshi_slots koshi_early_slots(const koshi_plan *plan, int step, int field) {
    return koshi_shrunk_slots(&plan->grid, plan->inner, step + (field == KOSHI_E), step);
}

koshi_index koshi_slot_count(koshi_slots box) {
    return (koshi_index)(box.high[0] - box.low[0]) * (box.high[1] - box.low[1]) * (box.high[2] - box.low[2]);
}

static koshi_slots slots_from(const int low[3], const int size[3]) {
    return (koshi_slots){{low[0], low[1], low[2]}, {low[0] + size[0], low[1] + size[1], low[2] + size[2]}};
}

koshi_piece koshi_whole_part(const koshi_plan *plan, int part) {
    const koshi_grid *grid = &plan->grid;
    koshi_piece piece = {part, 0, 6, 1, koshi_all_slots(grid)};
    if (part >= koshi_first_monitor_part(plan)) {
        const koshi_monitor *monitor = &plan->monitors[part - koshi_first_monitor_part(plan)];
        piece = (koshi_piece){part, 0, monitor->frequency_count, 2, slots_from(monitor->low, monitor->size)};
    } else if (part >= KOSHI_PART_EDGES) {
        piece.values = sizeof(koshi_edge_state) / sizeof(float);
        piece.box = slots_from(plan->tables.edges[part - KOSHI_PART_EDGES].at, (int[]){1, 1, 1});
    } else if (part == KOSHI_PART_SKIN) {
        piece.values = grid->skin_pole_count ? 3 * koshi_skin_floats(grid) : 0;
    } else if (part == KOSHI_PART_POLES) {
        piece.values = 6 * grid->pole_count;
        piece.box = slots_from(grid->pole_low, grid->pole_size);
    } else if (part >= KOSHI_PART_LAYERS) {
        const int axis = (part - KOSHI_PART_LAYERS) / 2;
        piece.values = 4;
        if ((part - KOSHI_PART_LAYERS) % 2)
            piece.box.low[axis] = grid->layer_high[axis];
        else
            piece.box.high[axis] = grid->layer_low[axis];
    }
    piece.box = koshi_common_slots(piece.box, koshi_all_slots(grid));
    return piece;
}

/* `inner` in an array that is [value][i][j][k] over `outer`, from `start` on. */
static koshi_span span_in(int array, koshi_index start, koshi_slots outer, const koshi_piece *inner) {
    koshi_span span = {.array = array, .size = {inner->values}};
    koshi_index stride = inner->width;
    for (int axis = 2; axis >= 0; axis--) {
        span.size[axis + 1] = (inner->box.high[axis] - inner->box.low[axis]) * (axis == 2 ? inner->width : 1);
        start += (inner->box.low[axis] - outer.low[axis]) * stride;
        span.stride[axis] = stride *= outer.high[axis] - outer.low[axis];
    }
    span.offset = start + inner->first_value * stride;
    return span;
}

koshi_span koshi_locate_piece(const koshi_plan *plan, const koshi_piece *piece) {
    const koshi_grid *grid = &plan->grid;
    const int part = piece->part;
    koshi_slots outer = slots_from((int[]){0, 0, 0}, grid->size);
    if (part == KOSHI_SKIN_RANGE)
        return (koshi_span){.array = KOSHI_IN_STATE,
                            .offset = grid->skin_offset + (koshi_index)piece->first_value * piece->width,
                            .stride = {0, 0, piece->width},
                            .size = {1, 1, piece->values, piece->width}};
    if (part >= koshi_first_monitor_part(plan)) {
        const koshi_monitor *monitor = &plan->monitors[part - koshi_first_monitor_part(plan)];
        return span_in(KOSHI_IN_SPECTRA, 2 * monitor->offset, slots_from(monitor->low, monitor->size), piece);
    }
    if (part >= KOSHI_PART_EDGES)
        return span_in(KOSHI_IN_STATE, grid->edge_offset + 4 * (koshi_index)(part - KOSHI_PART_EDGES), piece->box,
                       piece);
    if (part == KOSHI_PART_POLES)
        return span_in(KOSHI_IN_STATE, grid->pole_offset, slots_from(grid->pole_low, grid->pole_size), piece);
    if (part >= KOSHI_PART_LAYERS) { /* the grid with its middle cut out */
        const int axis = (part - KOSHI_PART_LAYERS) / 2, cut = grid->layer_high[axis] - grid->layer_low[axis];
        if ((part - KOSHI_PART_LAYERS) % 2)
            outer.low[axis] += cut;
        else
            outer.high[axis] -= cut;
        return span_in(KOSHI_IN_STATE, grid->layer_offset[axis], outer, piece);
    }
    koshi_span span = span_in(KOSHI_IN_FIELDS, grid->origin, outer, piece);
    span.offset += piece->first_value * (grid->component_stride - grid->volume);
    span.stride[0] = grid->component_stride;
    return span;
}

koshi_span koshi_locate_within(const koshi_piece *piece, koshi_slots inner) {
    return span_in(0, 0, piece->box, &(koshi_piece){piece->part, 0, piece->values, piece->width, inner});
}

void koshi_copy_span(const koshi_span *span, float *array, float *packed, bool inward) {
    koshi_span merged = *span; /* whole rows that follow one another move as one */
    if (span->stride[2] == span->size[3] && (koshi_index)span->size[2] * span->size[3] < INT32_MAX) {
        merged.size[3] *= merged.size[2];
        merged.size[2] = 1;
    }
    const size_t bytes = (size_t)merged.size[3] * sizeof(float);
    packed += span->packed;
    for (koshi_index plane = 0; plane < (koshi_index)merged.size[0] * merged.size[1]; plane++) {
        float *row = array + koshi_span_row_start(&merged, plane * merged.size[2]);
        for (int j = 0; j < merged.size[2]; j++, row += merged.stride[2], packed += merged.size[3])
            memcpy(inward ? row : packed, inward ? packed : row, bytes);
    }
}
