#include "mesher/stages.h"

#include "mesher/checks/branches.h"
#include "mesher/checks/dead_ends.h"
#include "mesher/checks/magnitudes.h"
#include "mesher/checks/openfdtd.h"
#include "mesher/checks/resolution.h"
#include "mesher/checks/shapes.h"
#include "mesher/checks/symmetry.h"
#include "mesher/checks/thin_shapes.h"
#include "mesher/checks/unresolved.h"
#include "mesher/checks/walls.h"
#include "mesher/checks/wire_spacing.h"
#include "mesher/geometry/conductors.h"
#include "mesher/lines/make_mesh.h"
#include "mesher/plan/axis_tables.h"
#include "mesher/plan/choose_lighting.h"
#include "mesher/plan/coefficients.h"
#include "mesher/plan/signals.h"
#include "mesher/plan/time_step.h"
#include "mesher/ports/branches.h"
#include "mesher/ports/feeds.h"
#include "mesher/ports/halved_modes.h"
#include "mesher/ports/openfdtd.h"
#include "mesher/ports/strands.h"
#include "parser/read_model.h"

#include <math.h>

static bool ends_are_alike(const koshi_mesh *mesh, const koshi_sources *sources) {
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        const double ratio = koshi_dual_width(axis, 0) / koshi_dual_width(axis, axis->cells);
        if (axis->wall[0] == KOSHI_WALL_PERIODIC &&
            (fabs(ratio - 1) > 1e-7 || (sources->wave_count && sources->waves[0].travel[a] != 0)))
            return false;
    }
    return true;
}

static koshi_status outline_plan(const koshi_problem *problem, koshi_plan *plan) {
    const koshi_monitors *monitors = &problem->monitors;
    koshi_sources in_plan = problem->sources;
    in_plan.wave_count *= !problem->lighting.has_wave;
    *plan = (koshi_plan){koshi_grid_of(&problem->mesh),
                         .monitors = monitors->items,
                         .monitor_count = monitors->count,
                         .frequency_count = monitors->frequencies.count,
                         .spectra_size = monitors->spectra_size,
                         .seamless = ends_are_alike(&problem->mesh, &in_plan),
                         .stays_whole = problem->lighting.is_bloch};
    plan->grid.drive_count = problem->model.ports.count;
    koshi_bound_poles(&problem->scene, &plan->grid);
    return koshi_make_axis_tables(&problem->model, &problem->mesh, &in_plan, &plan->grid, &plan->tables.lines);
}

koshi_status koshi_outline_varied_problem(const koshi_scope *scope, const koshi_node *root, koshi_variation variation,
                                          koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    const koshi_mesh *mesh = &problem->mesh;
    const koshi_scene *scene = &problem->scene;
    koshi_geometry geometry;
    KOSHI_TRY(koshi_read_varied_model(scope, root, variation, &problem->model));
    KOSHI_TRY(koshi_make_geometry_with_metals(&problem->model, &geometry));
    KOSHI_TRY(koshi_orient_widths(&problem->model, &geometry));
    KOSHI_TRY(koshi_require_symmetry(model, &geometry));
    KOSHI_TRY(koshi_make_mesh(model, &geometry, &problem->mesh));
    KOSHI_TRY(koshi_make_scene(model, &geometry, mesh, &problem->scene));
    koshi_free(scope->arena, geometry.solids);
    koshi_check_shapes(problem);
    KOSHI_TRY(koshi_require_period(problem));
    KOSHI_TRY(koshi_place_branches(scene, &problem->branches));
    KOSHI_TRY(koshi_list_gaps(model, &problem->branches, &problem->scene.fixtures));
    KOSHI_TRY(koshi_choose_time_step(scene, &problem->branches, &problem->mesh.dt));
    KOSHI_TRY(koshi_make_sources(model, mesh, &problem->sources));
    KOSHI_TRY(koshi_require_energy(problem));
    KOSHI_TRY(koshi_place_monitors(scene, &problem->monitors));
    KOSHI_TRY(
        koshi_choose_lighting(scene, &problem->branches, &problem->monitors, &problem->sources, &problem->lighting));
    problem->schedule = koshi_choose_schedule(scene, &problem->sources, &problem->monitors);
    KOSHI_TRY(outline_plan(problem, &problem->plan));
    koshi_check_resolution(problem);
    koshi_check_thin_shapes(problem);
    koshi_check_magnitudes(problem);
    return koshi_check_unresolved(problem);
}

static koshi_status connect_circuits(koshi_problem *problem, koshi_cell_reader *cells) {
    koshi_plan *plan = &problem->plan;
    plan->seamless = plan->seamless && (!problem->model.openfdtd || koshi_ends_are_painted_alike(cells));
    KOSHI_TRY(koshi_make_circuits(cells, &problem->branches, plan->seamless, &problem->circuits));
    plan->tables.edges = problem->circuits.edges;
    plan->grid.drive_count = problem->branches.drive_count;
    plan->grid.edge_count = problem->circuits.edge_count;
    KOSHI_TRY(koshi_make_readout(problem, &plan->readout));
    koshi_check_branches(problem, cells);
    koshi_check_dead_ends(problem, cells);
    return koshi_check_wire_spacing(problem, cells);
}

koshi_status koshi_connect_problem(koshi_problem *problem, int threads) {
    const koshi_branches placed = problem->branches;
    koshi_fixtures fixtures = problem->scene.fixtures;
    koshi_cell_reader cells;
    koshi_open_reader(&problem->scene, &cells);
    koshi_status status = koshi_inspect_ports(&cells, threads, &placed, &problem->branches, &fixtures);
    if (status == KOSHI_OK && fixtures.stamps.count + fixtures.closures.count) { /* which the tiles read so far lack */
        KOSHI_TRY(koshi_close_reader(&cells, status));
        problem->scene.fixtures = fixtures;
        koshi_open_reader(&problem->scene, &cells);
    }
    KOSHI_TRY(koshi_close_reader(&cells, status == KOSHI_OK ? connect_circuits(problem, &cells) : status));
    KOSHI_TRY(koshi_require_same_modes(&problem->scene, &problem->branches));
    koshi_check_walls(problem);
    if (problem->model.openfdtd)
        koshi_check_openfdtd_faults(problem);
    return KOSHI_OK;
}

koshi_status koshi_finish_plan(koshi_problem *problem, const koshi_media *media, const uint8_t *seen) {
    koshi_check_unseen(problem, seen);
    return koshi_tabulate_media(&problem->scene, media, &problem->plan);
}

static koshi_status pack(koshi_problem *problem, koshi_painted_block *block, koshi_arena *scratch) {
    koshi_media media;
    int precision = 0;
    do {
        KOSHI_TRY(koshi_start_media(scratch, &problem->scene, precision++, &media));
        KOSHI_TRY(koshi_add_media_of(block, &media));
    } while (!koshi_media_fit(&media));
    KOSHI_TRY(koshi_sort_media(&media));
    KOSHI_TRY(koshi_pack_ids(block, &media));
    problem->plan.ids = block->ids;
    return koshi_finish_plan(problem, &media, block->seen);
}

koshi_status koshi_paint_problem(koshi_problem *problem, int threads, const koshi_progress *progress) {
    const koshi_block_place whole = koshi_place_block(&problem->plan.grid, &(koshi_division){{1, 1, 1}}, 0);
    koshi_arena scratch = {.diag = koshi_diagnostics_of(&problem->model)};
    koshi_painted_block block;
    koshi_status status =
        koshi_paint_block(&(koshi_painter){&problem->scene, threads, progress}, &problem->plan.grid, &whole, &block);
    status = status == KOSHI_OK ? pack(problem, &block, &scratch) : status;
    koshi_close_painted_block(&block);
    koshi_arena_release(&scratch);
    return status;
}
