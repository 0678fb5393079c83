#include "solver/fdtd/tracing.h"

#include "common/numbers.h"
#include "kernels/fdtd/parts.h"
#include "mesher/cells/fitting.h"
#include "mesher/cells/paint.h"
#include "mesher/geometry/stack.h"
#include "postproc/fdtd/unfold.h"

#include <stdlib.h>
#include <string.h>

/* Of one tile. */
typedef struct {
    const koshi_cells *cells;
    koshi_material_grid materials;
    koshi_facets *found;
} tracer;

static bool is_metal(const koshi_cells *cells, int axis, const int at[3]) {
    return cells->uniform[KOSHI_E] >= 0 ? cells->uniform[KOSHI_E] == KOSHI_CONDUCTOR
                                        : koshi_is_mostly_metal(koshi_sample_at(cells, axis, at));
}

static bool face_is_metal(const koshi_cells *cells, int normal, const int at[3]) {
    for (int turn = 1; turn < 3; turn++) {
        const int along = (normal + turn) % 3, across = 3 - normal - along;
        int opposite[3] = {at[0], at[1], at[2]};
        opposite[across]++;
        if (at[along] < 0 || at[along] >= cells->scene->mesh->axes[along].cells || !is_metal(cells, along, at) ||
            !is_metal(cells, along, opposite))
            return false;
    }
    return true;
}

/* The cell's twelve edges vote; metal ones abstain, unless all are metal. */
static int elect_material(const koshi_cells *cells, const int at[3]) {
    if (cells->uniform[KOSHI_E] >= 0)
        return cells->uniform[KOSHI_E];
    const uint32_t *first = cells->numbers + koshi_cell_index(cells, 0, at);
    uint32_t numbers[12];
    bool alike = true;
    for (int e = 0; e < 12; e++) {
        const int a = e / 4;
        numbers[e] =
            first[a * cells->volume + (e & 1) * cells->stride[(a + 1) % 3] + (e >> 1 & 1) * cells->stride[(a + 2) % 3]];
        numbers[e] = koshi_is_mostly_metal(&cells->samples[numbers[e]]) ? KOSHI_CONDUCTOR : numbers[e];
        alike = alike && numbers[e] == numbers[0];
    }
    if (alike && numbers[0] < cells->plain_count)
        return (int)numbers[0];
    float votes[KOSHI_MAX_MATERIALS + 2] = {0};
    int winner = KOSHI_VACUUM;
    for (int e = 0; e < 12; e++) {
        const koshi_blend *blend = &cells->samples[numbers[e]].blend;
        const float total = blend->weight[0] + blend->weight[1] + blend->weight[2] + blend->weight[3];
        for (int part = 0; part < KOSHI_BLEND_PARTS && numbers[e] != KOSHI_CONDUCTOR && blend->weight[part] != 0;
             part++) {
            votes[blend->material[part]] += blend->weight[part] / total;
            winner = votes[blend->material[part]] > votes[winner] ? blend->material[part] : winner;
        }
    }
    return winner;
}

static koshi_slots box_of(const koshi_material_grid *grid) {
    return (koshi_slots){{grid->low[0], grid->low[1], grid->low[2]}, {grid->high[0], grid->high[1], grid->high[2]}};
}

/* Elects those cells of a grid that lie in a box. */
static void elect(const koshi_cells *cells, koshi_slots box, const koshi_material_grid *grid) {
    box = koshi_common_slots(box, box_of(grid));
    KOSHI_FOR_BOX (at, box.low, box.high)
        grid->materials[koshi_material_index(grid, at)] = (uint8_t)elect_material(cells, at);
}

/* What shows on the face of cell `at` that looks down `normal`; vacuum if nothing does. */
static int face_material(const tracer *t, int normal, const int at[3]) {
    int behind[3] = {at[0], at[1], at[2]};
    behind[normal] -= at[normal] > 0 || !koshi_is_halved(t->cells->scene->model, normal); /* its image is alike */
    const int above = koshi_cell_material(&t->materials, at), below = koshi_cell_material(&t->materials, behind);
    if (above == KOSHI_CONDUCTOR && below == KOSHI_CONDUCTOR)
        return KOSHI_VACUUM;
    return face_is_metal(t->cells, normal, at) ? KOSHI_CONDUCTOR
           : above == below                    ? KOSHI_VACUUM
                                               : koshi_max(above, below);
}

static koshi_status trace_planes(tracer *t, int normal) {
    const koshi_slots *nodes = &t->cells->core;
    koshi_material_grid faces = {0};
    koshi_facet area = {0};
    for (int a = 0; a < 3; a++) {
        faces.low[a] = area.low[a] = nodes->low[a];
        faces.high[a] = area.high[a] = a == normal ? area.low[a] + 1 : t->materials.high[a];
    }
    KOSHI_NEW(t->found->arena, faces.materials, koshi_material_count(&faces));
    for (; area.low[normal] < nodes->high[normal]; area.low[normal]++, area.high[normal]++) {
        uint8_t *next = faces.materials;
        KOSHI_FOR_BOX (at, area.low, area.high)
            *next++ = (uint8_t)face_material(t, normal, at);
        KOSHI_TRY(koshi_cover_area(&area, normal, faces.materials, t->found));
    }
    koshi_free(t->found->arena, faces.materials);
    return KOSHI_OK;
}

/* A metal edge that borders no metal face. */
static bool is_wire(const koshi_cells *cells, int axis, const int at[3]) {
    if (at[axis] < 0 || at[axis] >= cells->scene->mesh->axes[axis].cells || !is_metal(cells, axis, at))
        return false;
    for (int side = 0; side < 4; side++) {
        const int normal = (axis + 1 + side / 2) % 3;
        int face[3] = {at[0], at[1], at[2]};
        face[3 - axis - normal] -= side % 2;
        if (face_is_metal(cells, normal, face))
            return false;
    }
    return true;
}

static koshi_status trace_wires(tracer *t, int axis) {
    KOSHI_FOR_BOX (at, t->cells->core.low, t->cells->core.high) {
        koshi_facet wire = {KOSHI_CONDUCTOR, {at[0], at[1], at[2]}, {at[0], at[1], at[2]}};
        if (!is_wire(t->cells, axis, at) ||
            (wire.high[axis]-- > t->cells->core.low[axis] && is_wire(t->cells, axis, wire.high)))
            continue;
        do
            wire.high[axis]++;
        while (wire.high[axis] < t->cells->core.high[axis] && is_wire(t->cells, axis, wire.high));
        KOSHI_APPEND(t->found->arena, t->found->items, t->found->count, wire);
    }
    return KOSHI_OK;
}

typedef struct {
    koshi_material_grid extent; /* without materials */
    struct {
        koshi_arena arena;
        koshi_facets facets;
    } * threads;
} outliner;

static koshi_status trace_tile(void *context, const koshi_cells *cells, int thread) {
    const outliner *o = context;
    if (cells->uniform[KOSHI_E] == KOSHI_VACUUM)
        return KOSHI_OK;
    tracer t = {cells, .found = &o->threads[thread].facets};
    t.found->arena = &o->threads[thread].arena;
    for (int a = 0; a < 3; a++) { /* with the cells behind its first faces */
        t.materials.low[a] = koshi_max(o->extent.low[a], cells->core.low[a] - 1);
        t.materials.high[a] = koshi_min(o->extent.high[a], cells->core.high[a]);
    }
    KOSHI_NEW(t.found->arena, t.materials.materials, koshi_material_count(&t.materials));
    elect(cells, box_of(&t.materials), &t.materials);
    for (int axis = 0; axis < 3; axis++) {
        KOSHI_TRY(trace_planes(&t, axis));
        KOSHI_TRY(trace_wires(&t, axis));
    }
    koshi_free(t.found->arena, t.materials.materials);
    return KOSHI_OK;
}

static koshi_material_grid cells_of(const koshi_outline *outline) {
    koshi_material_grid cells = {0};
    memcpy(cells.low, outline->low, sizeof cells.low);
    memcpy(cells.high, outline->high, sizeof cells.high);
    return cells;
}

static koshi_status gather_facets(const koshi_problem *problem, int threads, const outliner *o, koshi_arena *scratch,
                                  koshi_outline *out) {
    koshi_slots nodes = box_of(&o->extent);
    for (int a = 0; a < 3; a++)
        nodes.high[a]++;
    KOSHI_TRY(koshi_paint_tiles(&(koshi_painter){&problem->scene, threads}, nodes, trace_tile, (void *)o));
    koshi_facets pieces = {scratch}, whole = {problem->model.scope.arena};
    for (int thread = 0; thread < threads; thread++)
        for (int n = 0; n < o->threads[thread].facets.count; n++)
            KOSHI_APPEND(scratch, pieces.items, pieces.count, o->threads[thread].facets.items[n]);
    KOSHI_TRY(koshi_join_facets(&pieces, &whole));
    out->facets = whole.items;
    out->count = whole.count;
    return KOSHI_OK;
}

koshi_status koshi_trace_outline(const koshi_problem *problem, int threads, koshi_outline *out) {
    *out = (koshi_outline){0};
    for (int s = 0; s < problem->model.geometry.count; s++) {
        int low[3], high[3];
        koshi_nodes_around(&problem->mesh, &problem->scene.geometry.solids[s], low, high);
        for (int a = 0; a < 3; a++) {
            out->low[a] = s ? koshi_min(out->low[a], low[a]) : low[a];
            out->high[a] = koshi_max(out->high[a], high[a] - 1);
        }
    }
    koshi_arena scratch = {.diag = koshi_diagnostics_of(&problem->model)};
    outliner o = {cells_of(out)};
    threads = koshi_max(1, threads);
    KOSHI_NEW(&scratch, o.threads, threads);
    const koshi_status status = gather_facets(problem, threads, &o, &scratch, out);
    for (int thread = 0; thread < threads; thread++)
        koshi_arena_release(&o.threads[thread].arena);
    koshi_arena_release(&scratch);
    return status;
}

static koshi_cell_kind kind_of(const koshi_cells *cells, const int at[3]) {
    koshi_cell_kind kind = KOSHI_WHOLE_CELL;
    for (int e = 0; e < 12 && cells->uniform[KOSHI_E] < 0 && !cells->scene->model->openfdtd; e++) {
        int corner[3] = {at[0], at[1], at[2]};
        corner[(e / 4 + 1) % 3] += e & 1;
        corner[(e / 4 + 2) % 3] += e >> 1 & 1;
        const koshi_sample *edge = koshi_sample_at(cells, e / 4, corner);
        const koshi_cell_kind own = edge->is_metal                          ? KOSHI_STAIRCASE_CELL
                                    : edge->covered != 0                    ? KOSHI_CONFORMAL_CELL
                                    : koshi_sole_material(&edge->blend) < 0 ? KOSHI_BLENDED_CELL
                                                                            : KOSHI_WHOLE_CELL;
        kind = own > kind ? own : kind;
    }
    return kind;
}

static koshi_status cut_tile(void *context, const koshi_cells *cells, int thread) {
    (void)thread;
    const koshi_plane_cut *cut = context;
    const koshi_slots box = koshi_common_slots(cells->core, box_of(&cut->kinds));
    elect(cells, box, &cut->materials);
    KOSHI_FOR_BOX (at, box.low, box.high)
        cut->kinds.materials[koshi_material_index(&cut->kinds, at)] = (uint8_t)kind_of(cells, at);
    return KOSHI_OK;
}

typedef struct {
    const koshi_problem *problem;
    koshi_stack near;
} prober;

/* On a surface in the plane, such as a board's, the later of the two materials shows. */
static koshi_status material_near(void *context, const double point[3], int normal, double reach, int *out) {
    prober *p = context;
    const koshi_model *model = &p->problem->model;
    koshi_bounds box;
    double folded[3];
    for (int a = 0; a < 3; a++) {
        const double plane = p->problem->mesh.axes[a].nodes[0];
        folded[a] = koshi_is_halved(model, a) ? plane + fabs(point[a] - plane) : point[a];
        box.low[a] = folded[a] - reach;
        box.high[a] = folded[a] + reach;
    }
    KOSHI_TRY(koshi_gather_stack(model->scope.arena, &p->problem->scene.geometry, box, &p->near));
    *out = KOSHI_CONDUCTOR;
    if (koshi_point_is_metal(&p->near, folded, reach))
        return KOSHI_OK;
    *out = KOSHI_VACUUM;
    for (int side = 0; side < 2; side++) {
        folded[normal] = side ? box.high[normal] : box.low[normal];
        *out = koshi_max(*out, koshi_material_at(&p->near, folded));
    }
    return KOSHI_OK;
}

koshi_status koshi_cut_section(const koshi_problem *problem, const koshi_outline *outline, int normal, int node,
                               koshi_plane_cut *out) {
    koshi_arena *arena = problem->model.scope.arena;
    const int own = koshi_is_halved(&problem->model, normal) ? abs(node - problem->mesh.axes[normal].cells) : node;
    koshi_material_grid cells = cells_of(outline);
    cells.low[normal] = koshi_max(cells.low[normal], own - 1);
    cells.high[normal] = koshi_min(cells.high[normal], own + 1);
    prober *context;
    KOSHI_NEW(arena, context, 1);
    context->problem = problem;
    *out = (koshi_plane_cut){cells, cells, material_near, context};
    KOSHI_NEW(arena, out->materials.materials, koshi_material_count(&cells));
    KOSHI_NEW(arena, out->kinds.materials, koshi_material_count(&cells));
    KOSHI_TRY(koshi_paint_tiles(&(koshi_painter){&problem->scene, 1}, box_of(&cells), cut_tile, out));
    KOSHI_TRY(koshi_unfold_materials(&problem->model, &problem->mesh, &out->materials));
    return koshi_unfold_materials(&problem->model, &problem->mesh, &out->kinds);
}
