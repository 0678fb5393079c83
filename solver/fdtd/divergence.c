#include "solver/fdtd/divergence.h"

#include "common/numbers.h"
#include "parser/fdtd/materials.h"

#include <math.h>

koshi_status koshi_find_blow_up(const koshi_problem *problem, koshi_stepper *stepper, int node[3]) {
    const koshi_grid *grid = &problem->plan.grid;
    float *plane;
    KOSHI_NEW(problem->model.scope.arena, plane, grid->stride[0]);
    double largest = -1, overflowed = 0, slot[3] = {0, 0, 0};
    for (int i = 0; i < 3 * grid->size[0]; i++) {
        KOSHI_TRY(stepper->backend->read_plane(stepper, i % 3, i / 3, plane));
        for (koshi_index n = 0; n < grid->stride[0]; n++) {
            const koshi_index at[3] = {i / 3, n / grid->size[2], n % grid->size[2]};
            overflowed += !isfinite(plane[n]);
            const double share = !isfinite(plane[n]) ? 1 / overflowed : overflowed == 0 && fabsf(plane[n]) > largest;
            largest = fmax(largest, fabsf(plane[n]));
            for (int p = 0; p < 3 && share > 0; p++)
                slot[p] += share * ((double)at[p] - slot[p]);
        }
    }
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        node[a] = koshi_clamp((int)round(slot[axis->plan_axis]) - axis->first, 0, axis->cells);
    }
    return KOSHI_OK;
}

koshi_status koshi_explain_divergence(const koshi_problem *problem, const int blow_up[4]) {
    const int *node = blow_up;
    double place[3];
    bool at_wall = false;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        place[a] = axis->nodes[node[a]];
        at_wall = at_wall || (node[a] <= 1 && axis->wall[0] <= KOSHI_WALL_PML) ||
                  (node[a] >= axis->cells - 1 && axis->wall[1] <= KOSHI_WALL_PML);
    }
    koshi_cell_reader cells;
    koshi_open_reader(&problem->scene, &cells);
    const koshi_sample there =
        koshi_read_sample(&cells, 0, (int[]){koshi_min(node[0], problem->mesh.axes[0].cells - 1), node[1], node[2]});
    KOSHI_TRY(koshi_close_reader(&cells, KOSHI_OK));
    const koshi_material *material = &problem->model.materials.items[there.blend.material[0]];
    for (int s = 0; s < problem->model.geometry.count && !koshi_material_amplifies(material); s++) {
        const koshi_material *used = &problem->model.materials.items[problem->scene.geometry.solids[s].material];
        material =
            koshi_material_amplifies(used) ? used : material; /* its fields may have spread since the last test */
    }
    const double unit = problem->model.scope.unit[KOSHI_LENGTH];
    const bool suspect = koshi_material_is_dispersive(material);
    return koshi_fail(
        koshi_diagnostics_of(&problem->model), KOSHI_EDIVERGED,
        suspect ? material->origin.node->where : koshi_where(problem->model.origin.node, at_wall ? "boundary" : "run"),
        "the fields blew up by step %d, near (%g, %g, %g); the likely cause is %s", blow_up[3], place[0] / unit,
        place[1] / unit, place[2] / unit,
        suspect ? "this material, which amplifies waves; check its dispersion"
        : at_wall && problem->model.openfdtd && problem->model.walls[0][0] == KOSHI_WALL_PML
            ? "OpenFDTD's PML; keep dielectrics out of it, or solve without 'rules: openfdtd'"
        : at_wall
            ? "the absorbing wall there; use a PML, and keep resonant parts and strongly graded cells away from it"
            : "a time step at the edge of stability, or a source too strong for single precision; lower it");
}
