#include "kernels/fdtd/skin.h"

#include "kernels/fdtd/sample.h"

/* A wall sets these, so they take no update of their own. */
static bool is_set_by_wall(const koshi_grid *grid, int axis, int slot) {
    return koshi_is_mur_ghost(grid, axis, slot) || (grid->periodic[axis] && (slot == koshi_ghost_slot(grid, axis, 0) ||
                                                                             slot == koshi_ghost_slot(grid, axis, 1)));
}

koshi_status koshi_list_skin(koshi_arena *arena, koshi_plan *plan) {
    koshi_grid *grid = &plan->grid;
    const koshi_slots all = koshi_all_slots(grid);
    koshi_skin_sample *samples = NULL;
    plan->skin = NULL;
    grid->skin_count = 0;
    if (grid->skin_pole_count == 0)
        return KOSHI_OK;
    KOSHI_FOR_BOX (at, all.low, all.high)
        for (int a = 0; a < 3; a++) {
            const int id = koshi_id(plan, 3 + a, koshi_slot(grid, at)), b = (a + 1) % 3, c = (a + 2) % 3;
            if (plan->skin_poles[id * grid->skin_pole_count].used && !is_set_by_wall(grid, b, at[b]) &&
                !is_set_by_wall(grid, c, at[c]))
                KOSHI_APPEND(arena, samples, grid->skin_count,
                             (koshi_skin_sample){at[0] * grid->size[1] + at[1], at[2], (uint16_t)id, (uint16_t)a});
        }
    plan->skin = samples;
    return KOSHI_OK;
}

int koshi_first_skin_sample(const koshi_plan *plan, int i, int j, int k) {
    const int row = i * plan->grid.size[1] + j;
    int first = 0;
    for (int end = plan->grid.skin_count; first < end;) {
        const int middle = first + (end - first) / 2;
        const koshi_skin_sample *sample = &plan->skin[middle];
        if (sample->row < row || (sample->row == row && sample->column < k))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

koshi_piece koshi_skin_range(const koshi_grid *grid, int first, int end) {
    return (koshi_piece){KOSHI_SKIN_RANGE, first, end - first, koshi_skin_floats(grid), {{0, 0, 0}, {1, 1, 1}}};
}

koshi_status koshi_append_skin_ranges(koshi_arena *arena, const koshi_plan *plan, koshi_slots box, koshi_piece **pieces,
                                      int *count) {
    int last_end = -1;
    for (int i = box.low[0]; plan->grid.skin_count && i < box.high[0]; i++)
        for (int j = box.low[1]; j < box.high[1]; j++) {
            const int first = koshi_first_skin_sample(plan, i, j, box.low[2]),
                      end = koshi_first_skin_sample(plan, i, j, box.high[2]);
            if (first == end)
                continue;
            if (first == last_end)
                (*pieces)[*count - 1].values += end - first;
            else
                KOSHI_APPEND(arena, *pieces, *count, koshi_skin_range(&plan->grid, first, end));
            last_end = end;
        }
    return KOSHI_OK;
}

void koshi_copy_skin(const koshi_plan *plan, const koshi_piece *range, float *listed, const koshi_piece *piece,
                     float *packed, bool into_list) {
    const koshi_index slots = koshi_slot_count(piece->box);
    for (int n = 0; n < range->values; n++) {
        const koshi_skin_sample *sample = &plan->skin[range->first_value + n];
        const int at[3] = {sample->row / plan->grid.size[1], sample->row % plan->grid.size[1], sample->column};
        koshi_index place = 0;
        bool inside = true;
        for (int axis = 0; axis < 3; axis++) {
            inside = inside && at[axis] >= piece->box.low[axis] && at[axis] < piece->box.high[axis];
            place = place * (piece->box.high[axis] - piece->box.low[axis]) + at[axis] - piece->box.low[axis];
        }
        for (int own = 0; inside && own < range->width; own++) {
            const int value = sample->axis * range->width + own - piece->first_value;
            if (value < 0 || value >= piece->values)
                continue;
            float *in_list = listed + (koshi_index)n * range->width + own, *in_box = packed + value * slots + place;
            *(into_list ? in_list : in_box) = *(into_list ? in_box : in_list);
        }
    }
}
