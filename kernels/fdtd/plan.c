#include "kernels/fdtd/plan.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

void koshi_lay_out_fields(koshi_grid *grid) {
    enum { PAGE = 1024, SKEW = 160 }; /* floats: the six components then start in different sets of a cache */
    grid->stride[2] = 1;
    grid->stride[1] = grid->size[2];
    grid->stride[0] = grid->stride[1] * grid->size[1];
    grid->volume = grid->stride[0] * grid->size[0];
    grid->origin = koshi_round_up(grid->stride[0], 32);
    grid->component_stride = koshi_round_up(grid->volume, PAGE) + SKEW;
}

koshi_index koshi_field_floats(const koshi_grid *grid) {
    return 2 * koshi_round_up(grid->stride[0], 32) + 6 * grid->component_stride + 32;
}

void koshi_lay_out_state(koshi_grid *grid, int alignment) {
    grid->layer_low[2] = (int)koshi_round_up(grid->layer_low[2], alignment);
    grid->layer_high[2] = koshi_max(grid->layer_low[2], grid->layer_high[2] / alignment * alignment);
    const int pole_end = (int)koshi_round_up(grid->pole_low[2] + grid->pole_size[2], alignment);
    grid->pole_low[2] -= grid->pole_low[2] % alignment;
    grid->pole_size[2] = pole_end - grid->pole_low[2];

    koshi_index used = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int thickness = grid->size[axis] - (grid->layer_high[axis] - grid->layer_low[axis]);
        grid->layer_offset[axis] = used;
        grid->layer_volume[axis] = grid->volume / grid->size[axis] * thickness;
        used += 4 * grid->layer_volume[axis];
    }
    grid->pole_offset = used;
    grid->pole_volume = (koshi_index)grid->pole_size[0] * grid->pole_size[1] * grid->pole_size[2];
    grid->edge_offset = koshi_round_up(used + 6 * grid->pole_volume * grid->pole_count, 4);
    grid->skin_offset = grid->edge_offset + 4 * (koshi_index)grid->edge_count;
    grid->state_size = grid->skin_offset + (koshi_index)grid->skin_count * koshi_skin_floats(grid);
}

int koshi_compare_edges(const void *left, const void *right) {
    const koshi_edge *a = left, *b = right;
    for (int axis = 0; axis < 3; axis++)
        if (a->at[axis] != b->at[axis])
            return a->at[axis] - b->at[axis];
    return a->component - b->component;
}

double koshi_plan_bytes(const koshi_plan *plan) {
    koshi_grid grid = plan->grid;
    koshi_lay_out_state(&grid, 4);
    return 4 * ((double)koshi_field_floats(&grid) + (double)grid.state_size + 2 * (double)plan->spectra_size) +
           6 * (double)grid.volume * (double)koshi_id_bytes(&grid) +
           (double)grid.skin_count * sizeof(koshi_skin_sample);
}
