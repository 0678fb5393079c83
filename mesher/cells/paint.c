#include "mesher/cells/paint.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/parts.h"
#include "kernels/fdtd/sample.h"
#include "mesher/cells/accurate.h"
#include "mesher/cells/damping.h"
#include "mesher/cells/openfdtd.h"

#include <math.h>
#include <string.h>

/* In nodes: the longest side of a tile; how far stability depends on the media round a sample; and how far those depend
 * on the metal in turn, by way of its rims. */
enum { TILE = 64, MARGIN = 4, METAL_MARGIN = 7 };

/* Each end of a periodic axis sees half of the seam's cell; `share` is the first end's. */
static koshi_sample joined(const koshi_sample *first, const koshi_sample *last, double share) {
    if (first->is_metal || last->is_metal || memcmp((const char *)first, (const char *)last, sizeof *first) == 0)
        return last->is_metal ? *last : *first;
    koshi_sample sum = {
        {.relative = (float)(share * first->blend.relative + (1 - share) * last->blend.relative),
         .conductivity = (float)(share * first->blend.conductivity + (1 - share) * last->blend.conductivity)},
        1};
    sum.covered = fmaxf(first->covered, last->covered);
    sum.scale = 1 / (1 - sum.covered);
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++) {
        koshi_blend_in(&sum.blend, first->blend.material[part], share * first->blend.weight[part]);
        koshi_blend_in(&sum.blend, last->blend.material[part], (1 - share) * last->blend.weight[part]);
    }
    return sum;
}

static koshi_status paint_shapes(const koshi_brush *brush, koshi_cells *cells, koshi_slots box, const int shift[3],
                                 int a);

/* `plane` is held at the first node of periodic axis `a`, and has been painted as that. */
static koshi_status join_seam(const koshi_brush *brush, koshi_cells *cells, koshi_slots plane, const int shift[3],
                              int a, koshi_cells *far) {
    const koshi_axis *axis = &cells->scene->mesh->axes[a];
    const double share = koshi_cell_width(axis, 0) / (koshi_cell_width(axis, 0) + koshi_cell_width(axis, axis->cells));
    int far_shift[3] = {shift[0], shift[1], shift[2]};
    far_shift[a] -= axis->period;
    KOSHI_TRY(koshi_clear_cells(far));
    KOSHI_TRY(paint_shapes(brush, far, plane, far_shift, a + 1));
    for (int component = 0; component < 6; component++)
        if (!koshi_is_centred(component, a))
            KOSHI_FOR_BOX (at, plane.low, plane.high)
                KOSHI_TRY(koshi_set_sample(
                    cells, koshi_cell_index(cells, component, at),
                    joined(koshi_sample_at(cells, component, at), koshi_sample_at(far, component, at), share)));
    return KOSHI_OK;
}

/* Paints the held nodes of a box period by period, along the axes from `a` on. */
static koshi_status paint_shapes(const koshi_brush *brush, koshi_cells *cells, koshi_slots box, const int shift[3],
                                 int a) {
    if (a == 3)
        return koshi_walk_nodes(brush, cells, koshi_shifted_slots(box, shift, -1), shift);
    const koshi_axis *axis = &cells->scene->mesh->axes[a];
    koshi_slots run = box;
    if (!axis->period) {
        run.low[a] = koshi_max(box.low[a], 0);
        run.high[a] = koshi_min(box.high[a], axis->cells + 1);
        return paint_shapes(brush, cells, run, shift, a + 1);
    }
    for (int own[3] = {shift[0], shift[1], shift[2]}; run.low[a] < box.high[a]; run.low[a] = run.high[a]) {
        own[a] = run.low[a] - koshi_wrapped_cell(axis, run.low[a]);
        run.high[a] = koshi_min(box.high[a], own[a] + axis->period);
        KOSHI_TRY(paint_shapes(brush, cells, run, own, a + 1));
        if (run.low[a] != own[a])
            continue;
        koshi_cells far = {cells->scene, cells->arena,        cells->seen,
                           .held = run,  .near = cells->near, .averaged = cells->averaged};
        far.held.high[a] = run.low[a] + 1;
        KOSHI_TRY(join_seam(brush, cells, far.held, own, a, &far));
        koshi_free_cells(&far);
    }
    return KOSHI_OK;
}

/* The mesh's own nodes that the held ones stand for; along a periodic axis whose seam they cross, all of them. */
static koshi_slots home_nodes(const koshi_cells *cells) {
    koshi_slots home;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &cells->scene->mesh->axes[a];
        const bool wraps = axis->period && (cells->held.low[a] <= 0 || cells->held.high[a] > axis->cells);
        home.low[a] = wraps ? 0 : koshi_max(cells->held.low[a], 0);
        home.high[a] = wraps ? axis->cells + 1 : koshi_min(cells->held.high[a], axis->cells + 1);
    }
    return home;
}

static bool has_fixtures(const koshi_cells *cells) {
    const koshi_fixtures *fixtures = &cells->scene->fixtures;
    bool found = false;
    for (int n = -fixtures->closures.count; n < fixtures->stamps.count && !found; n++) {
        const koshi_stamp *stamp = n < 0 ? &fixtures->closures.items[-1 - n] : &fixtures->stamps.items[n];
        found = koshi_slot_count(koshi_images_held(cells, stamp->low, stamp->high));
    }
    for (int n = 0; n < fixtures->gaps.count && !found; n++) {
        const koshi_edge_row *gap = &fixtures->gaps.items[n];
        int high[3] = {gap->at[0] + 1, gap->at[1] + 1, gap->at[2] + 1};
        high[gap->axis] += gap->count;
        found = koshi_slot_count(koshi_images_held(cells, gap->at, high));
    }
    return found;
}

static bool reaches_layers(const koshi_cells *cells) {
    bool reaches = false;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &cells->scene->mesh->axes[a];
        reaches = reaches || (axis->layers[0] && cells->core.low[a] < 0) ||
                  (axis->layers[1] && cells->core.high[a] > axis->cells);
    }
    return reaches;
}

/* Sets the held nodes and the solids near them. What lies past a wall follows the samples just inside it. */
static koshi_status hold(koshi_cells *cells, const koshi_brush *brush, int margin) {
    const koshi_scene *scene = cells->scene;
    for (int a = 0; a < 3; a++) {
        cells->held.low[a] = koshi_min(cells->core.low[a], scene->mesh->axes[a].cells - 1) - margin;
        cells->held.high[a] = koshi_max(cells->core.high[a], 1) + margin;
    }
    return koshi_gather_stack(cells->arena, &scene->geometry,
                              koshi_space_round(scene->mesh, home_nodes(cells), 2, 2, brush->margin), &cells->near);
}

koshi_status koshi_paint_cells(koshi_cells *cells, koshi_slots nodes) {
    const koshi_scene *scene = cells->scene;
    const bool as_openfdtd = scene->model->openfdtd;
    const koshi_brush brush = as_openfdtd ? koshi_openfdtd_brush(scene) : koshi_accurate_brush(scene);
    cells->core = nodes;
    KOSHI_TRY(hold(cells, &brush, MARGIN));
    cells->averaged = cells->held;
    bool has_metal = false;
    for (int level = 0; level < cells->near.count; level++)
        has_metal = has_metal || koshi_stacked(&cells->near, level)->material == KOSHI_CONDUCTOR;
    if (has_metal && !as_openfdtd)
        KOSHI_TRY(hold(cells, &brush, METAL_MARGIN));
    const koshi_slots home = home_nodes(cells);
    cells->near.seen = cells->seen;
    const int filling = koshi_filling_material(&brush, cells, home);
    const bool is_uniform = filling >= 0 && !scene->model->materials.items[filling].is_anisotropic &&
                            !koshi_needs_damping(cells, filling) && !has_fixtures(cells) &&
                            !(as_openfdtd && filling > KOSHI_CONDUCTOR && reaches_layers(cells));
    for (int field = 0; field < 2; field++)
        cells->uniform[field] = is_uniform ? brush.plain[field][filling] : -1;
    if (is_uniform)
        return KOSHI_OK;
    KOSHI_TRY(koshi_clear_cells(cells));
    KOSHI_TRY(paint_shapes(&brush, cells, cells->held, (int[]){0, 0, 0}, 0));
    return as_openfdtd ? koshi_finish_as_openfdtd(cells) : koshi_finish_accurately(cells);
}

static int tiles_along(koshi_slots nodes, int a) {
    return (int)koshi_divide_up(koshi_max(0, nodes.high[a] - nodes.low[a]), TILE);
}

static int64_t tile_count(koshi_slots nodes) {
    return (int64_t)tiles_along(nodes, 0) * tiles_along(nodes, 1) * tiles_along(nodes, 2);
}

typedef struct {
    koshi_arena arena;
    koshi_cells cells;
} workplace;

typedef struct {
    const koshi_painter *painter;
    koshi_slots nodes;
    koshi_tile_visitor *visit;
    void *context;
    workplace *places; /* [thread] */
    atomic_int status;
} tiling;

static void paint_tile(void *context, int64_t tile, int thread) {
    tiling *t = context;
    const koshi_progress *progress = t->painter->progress;
    if (thread == 0 && progress && !koshi_report_progress(progress, 0, "meshing"))
        atomic_store(&t->status, KOSHI_EINTERRUPTED);
    if (atomic_load(&t->status) != KOSHI_OK)
        return;
    koshi_slots nodes;
    int64_t rest = tile;
    for (int a = 2; a >= 0; a--) {
        const int64_t count = koshi_max(1, tiles_along(t->nodes, a)), length = t->nodes.high[a] - t->nodes.low[a];
        nodes.low[a] = t->nodes.low[a] + (int)(length * (rest % count) / count);
        nodes.high[a] = t->nodes.low[a] + (int)(length * (rest % count + 1) / count);
        rest /= count;
    }
    koshi_cells *cells = &t->places[thread].cells;
    if (koshi_paint_cells(cells, nodes) != KOSHI_OK || t->visit(t->context, cells, thread) != KOSHI_OK)
        atomic_store(&t->status, KOSHI_ENOMEM);
}

koshi_status koshi_paint_tiles(const koshi_painter *painter, koshi_slots nodes, koshi_tile_visitor *visit,
                               void *context) {
    koshi_arena *arena = painter->scene->model->scope.arena;
    tiling t = {painter, nodes, visit, context};
    KOSHI_NEW(arena, t.places, painter->threads);
    for (workplace *place = t.places; place < t.places + painter->threads; place++)
        place->cells = (koshi_cells){painter->scene, &place->arena, painter->seen};
    koshi_parallel_for(painter->threads, tile_count(nodes), paint_tile, &t);
    for (int thread = 0; thread < painter->threads; thread++)
        koshi_arena_release(&t.places[thread].arena);
    koshi_free(arena, t.places);
    const koshi_status status = (koshi_status)atomic_load(&t.status);
    return status == KOSHI_OK
               ? KOSHI_OK
               : koshi_fail(arena->diag, status, KOSHI_NOWHERE, "%s",
                            status == KOSHI_ENOMEM
                                ? "out of memory painting the shapes; close other programs or use a coarser mesh"
                                : "interrupted while meshing");
}
