#include "solver/fdtd/lit_sources.h"

#include "kernels/fdtd/sample.h"
#include "mesher/plan/coefficients.h"
#include "mesher/plan/incident.h"
#include "mesher/plan/synthesis.h"

int koshi_list_source_slabs(const koshi_problem *problem, koshi_piece slabs[6]) {
    const koshi_source_columns columns = koshi_list_source_columns(&problem->lighting);
    for (int s = 0; s < columns.slab_count; s++) {
        slabs[s] = (koshi_piece){KOSHI_PART_FIELDS, 0, 3, 1};
        for (int a = 0; a < 3; a++) {
            const koshi_axis *axis = &problem->mesh.axes[a];
            slabs[s].box.low[axis->plan_axis] = columns.slabs[s].nodes.low[a] + axis->first;
            slabs[s].box.high[axis->plan_axis] = columns.slabs[s].nodes.high[a] + axis->first;
        }
    }
    return columns.slab_count;
}

/* Only the samples that lie in a face of the box, or just outside it, have a source. */
static bool has_source(const koshi_lighting *lighting, int axis, const int at[3]) {
    const koshi_mesh *mesh = lighting->scene->mesh;
    bool is_near = false;
    for (int a = 0; a < 3; a++)
        is_near = is_near || at[a] + (a == axis) <= lighting->low[a] || at[a] >= lighting->high[a];
    return is_near && at[axis] < mesh->axes[axis].cells && !koshi_lies_in_pec_wall(mesh, axis, at);
}

koshi_status koshi_list_currents(koshi_arena *arena, const koshi_problem *problem, const koshi_grid *grid,
                                 const double bloch[3], koshi_currents *out) {
    const koshi_lighting *lighting = &problem->lighting;
    const koshi_background *background = &lighting->background;
    const koshi_mesh *mesh = &problem->mesh;
    const koshi_source_columns columns = koshi_list_source_columns(lighting);
    const int slots = mesh->axes[background->normal].cells + 1;
    float *gains; /* [slot along the background's normal][axis] */
    KOSHI_NEW(arena, gains, 3 * slots);
    for (int n = 0; n < 3 * slots; n++)
        KOSHI_TRY(koshi_gain_of(&problem->scene, &background->samples[n / 3][n % 3], &gains[n]));
    koshi_piece slabs[6] = {{0}};
    koshi_current *items = NULL;
    koshi_index packed = 0;
    out->count = 0;
    for (int n = 0, count = koshi_list_source_slabs(problem, slabs); n < 3 * count; n++) {
        const koshi_source_slab *slab = &columns.slabs[n / 3];
        const int component = n % 3, axis = koshi_model_axis(mesh, component);
        KOSHI_FOR_BOX (slot, slabs[n / 3].box.low, slabs[n / 3].box.high) {
            koshi_current current = {packed++, slab->first + axis * slab->volume};
            int at[3];
            for (int a = 0; a < 3; a++) {
                at[a] = slot[mesh->axes[a].plan_axis] - mesh->axes[a].first;
                current.column += (at[a] - slab->nodes.low[a]) * slab->stride[a];
            }
            if (!has_source(lighting, axis, at))
                continue;
            if (grid)
                current.place = component * grid->component_stride + koshi_slot(grid, slot);
            const double complex gain =
                gains[3 * at[background->normal] + axis] * koshi_bloch_phase(mesh, bloch, axis, at);
            current.gain[0] = (float)creal(gain);
            current.gain[1] = (float)cimag(gain);
            KOSHI_APPEND(arena, items, out->count, current);
        }
    }
    out->items = items;
    koshi_free(arena, gains);
    return KOSHI_OK;
}
