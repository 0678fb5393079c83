#include "solver/fdtd/tracing.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "parser/fdtd/canvas.h"

#include <string.h>

typedef struct {
    const koshi_problem *problem;
    koshi_material_grid cells;
    koshi_facet nodes; /* of the outline, that the canvas answers for: up to but not including `high` */
    koshi_facets found;
} tracer;

/* The cell's twelve edges vote; metal ones abstain, unless all are metal. */
static int elect_material(const koshi_problem *problem, const int at[3]) {
    const koshi_canvas *canvas = problem->canvas;
    const uint8_t *first = canvas->ids + koshi_canvas_index(canvas, koshi_model_axis(&problem->mesh, 0), at);
    int ids[12];
    bool alike = true;
    for (int e = 0; e < 12; e++) {
        const int a = e / 4;
        ids[e] = first[problem->mesh.axes[a].plan_axis * canvas->volume + (e & 1) * canvas->axes[(a + 1) % 3].stride +
                       (e >> 1 & 1) * canvas->axes[(a + 2) % 3].stride];
        ids[e] = problem->media.metal[ids[e]] ? KOSHI_CONDUCTOR : ids[e];
        alike = alike && ids[e] == ids[0];
    }
    if (alike && ids[0] < problem->model.materials.count)
        return ids[0];
    float votes[KOSHI_IDS] = {0};
    int winner = KOSHI_VACUUM;
    for (int e = 0; e < 12; e++) {
        const koshi_blend *blend = &problem->media.blends[KOSHI_E][ids[e]];
        const float total = blend->weight[0] + blend->weight[1] + blend->weight[2] + blend->weight[3];
        for (int part = 0; part < KOSHI_BLEND_PARTS && ids[e] != KOSHI_CONDUCTOR && blend->weight[part] != 0; part++) {
            votes[blend->material[part]] += blend->weight[part] / total;
            winner = votes[blend->material[part]] > votes[winner] ? blend->material[part] : winner;
        }
    }
    return winner;
}

static void elect_plane(void *context, int64_t plane, int thread) {
    (void)thread;
    const tracer *t = context;
    const koshi_material_grid *cells = &t->cells;
    const int low[3] = {cells->low[0] + (int)plane, cells->low[1], cells->low[2]},
              high[3] = {low[0] + 1, cells->high[1], cells->high[2]};
    KOSHI_FOR_BOX (at, low, high)
        cells->materials[koshi_material_index(cells, at)] = (uint8_t)elect_material(t->problem, at);
}

/* Narrows the tracer's cells to the canvas's own and `behind` more on each low side, and elects them. */
static koshi_status elect_own_cells(tracer *t, int behind, koshi_arena *arena) {
    const koshi_canvas *canvas = t->problem->canvas;
    for (int a = 0; a < 3; a++) {
        t->cells.low[a] = koshi_max(t->cells.low[a], canvas->axes[a].low - behind);
        t->cells.high[a] = koshi_min(t->cells.high[a], canvas->axes[a].high);
    }
    KOSHI_NEW(arena, t->cells.materials, koshi_material_count(&t->cells));
    koshi_parallel_for(canvas->threads, t->cells.high[0] - t->cells.low[0], elect_plane, t);
    return KOSHI_OK;
}

/* What shows on the face of cell `at` that looks down `normal`; vacuum if nothing does. */
static int face_material(const tracer *t, int normal, const int at[3]) {
    int behind[3] = {at[0], at[1], at[2]};
    behind[normal]--;
    const int above = koshi_cell_material(&t->cells, at), below = koshi_cell_material(&t->cells, behind);
    if (above == KOSHI_CONDUCTOR && below == KOSHI_CONDUCTOR)
        return KOSHI_VACUUM;
    return koshi_face_is_metal(t->problem, normal, at) ? KOSHI_CONDUCTOR
           : above == below                            ? KOSHI_VACUUM
                                                       : koshi_max(above, below);
}

static koshi_status trace_planes(tracer *t, int normal) {
    koshi_material_grid faces = {0};
    koshi_facet area = t->nodes;
    for (int a = 0; a < 3; a++) {
        faces.low[a] = area.low[a];
        faces.high[a] = area.high[a] = a == normal ? area.low[a] + 1 : t->cells.high[a];
    }
    KOSHI_NEW(t->found.arena, faces.materials, koshi_material_count(&faces));
    for (; area.low[normal] < t->nodes.high[normal]; area.low[normal]++, area.high[normal]++) {
        uint8_t *next = faces.materials;
        KOSHI_FOR_BOX (at, area.low, area.high)
            *next++ = (uint8_t)face_material(t, normal, at);
        KOSHI_TRY(koshi_cover_area(&area, normal, faces.materials, &t->found));
    }
    return KOSHI_OK;
}

/* A metal edge that borders no metal face. */
static bool is_wire(const koshi_problem *problem, int axis, const int at[3]) {
    if (at[axis] < 0 || at[axis] >= problem->mesh.axes[axis].cells || !koshi_is_metal_at(problem, axis, at))
        return false;
    for (int side = 0; side < 4; side++) {
        const int normal = (axis + 1 + side / 2) % 3;
        int face[3] = {at[0], at[1], at[2]};
        face[3 - axis - normal] -= side % 2;
        if (koshi_face_is_metal(problem, normal, face))
            return false;
    }
    return true;
}

static koshi_status trace_wires(tracer *t, int axis) {
    KOSHI_FOR_BOX (at, t->nodes.low, t->nodes.high) {
        koshi_facet wire = {KOSHI_CONDUCTOR, {at[0], at[1], at[2]}, {at[0], at[1], at[2]}};
        if (!is_wire(t->problem, axis, at) ||
            (wire.high[axis]-- > t->nodes.low[axis] && is_wire(t->problem, axis, wire.high)))
            continue;
        do
            wire.high[axis]++;
        while (wire.high[axis] < t->nodes.high[axis] && is_wire(t->problem, axis, wire.high));
        KOSHI_APPEND(t->found.arena, t->found.items, t->found.count, wire);
    }
    return KOSHI_OK;
}

/* The order has the cells of the whole outline, and the answer is nothing but facets. */
koshi_status koshi_trace_canvas(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    tracer t = {problem, .found.arena = order->arena};
    KOSHI_ARCHIVE(order, t.cells);
    for (int a = 0; a < 3; a++) {
        t.nodes.low[a] = koshi_max(t.cells.low[a], problem->canvas->axes[a].low);
        t.nodes.high[a] = koshi_min(t.cells.high[a] + 1, problem->canvas->axes[a].high);
    }
    KOSHI_TRY(elect_own_cells(&t, 1, order->arena));
    for (int axis = 0; axis < 3; axis++) {
        KOSHI_TRY(trace_planes(&t, axis));
        KOSHI_TRY(trace_wires(&t, axis));
    }
    koshi_archive_array(answer, t.found.items, (size_t)t.found.count, sizeof(koshi_facet));
    koshi_free(order->arena, t.found.items);
    return KOSHI_OK;
}

/* The order has some cells. Answers with those of them that are the canvas's own, and then their materials. */
koshi_status koshi_elect_cells(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    tracer t = {problem};
    KOSHI_ARCHIVE(order, t.cells);
    KOSHI_TRY(elect_own_cells(&t, 0, order->arena));
    KOSHI_ARCHIVE(answer, t.cells);
    koshi_archive_bytes(answer, t.cells.materials, koshi_material_count(&t.cells));
    return KOSHI_OK;
}

static koshi_material_grid cells_of(const koshi_outline *outline) {
    koshi_material_grid cells = {0};
    memcpy(cells.low, outline->low, sizeof cells.low);
    memcpy(cells.high, outline->high, sizeof cells.high);
    return cells;
}

static koshi_status gather_facets(const koshi_problem *problem, koshi_arena *scratch, koshi_outline *out) {
    koshi_material_grid cells = cells_of(out);
    koshi_archive order = {scratch};
    koshi_replies replies;
    KOSHI_ARCHIVE(&order, cells);
    KOSHI_TRY(koshi_ask(problem, koshi_trace_canvas, &order, &replies));
    koshi_facets pieces = {scratch}, whole = {problem->model.scope.arena};
    koshi_facets *into = replies.count > 1 ? &pieces : &whole;
    for (koshi_archive *reply = replies.items; reply < replies.items + replies.count; reply++) {
        const size_t bytes = reply->length - reply->position, count = (size_t)into->count + bytes / sizeof(koshi_facet);
        KOSHI_NEED(into->items = koshi_reserve(into->arena, into->items, count, sizeof(koshi_facet)));
        koshi_archive_bytes(reply, into->items + into->count, bytes);
        koshi_free(scratch, reply->bytes);
        into->count = (int)count;
    }
    KOSHI_TRY(koshi_join_facets(&pieces, &whole));
    out->facets = whole.items;
    out->count = whole.count;
    return KOSHI_OK;
}

koshi_status koshi_trace_outline(const koshi_problem *problem, koshi_outline *out) {
    *out = (koshi_outline){0};
    for (int s = 0; s < problem->model.geometry.count; s++) {
        int low[3], high[3];
        koshi_nodes_around(&problem->mesh, &problem->solids[s], low, high);
        for (int a = 0; a < 3; a++) {
            out->low[a] = s ? koshi_min(out->low[a], low[a]) : low[a];
            out->high[a] = koshi_max(out->high[a], high[a] - 1);
        }
    }
    koshi_arena scratch = {.diag = koshi_diagnostics_of(problem)};
    const koshi_status status = problem->model.geometry.count ? gather_facets(problem, &scratch, out) : KOSHI_OK;
    koshi_arena_release(&scratch);
    return status;
}

koshi_status koshi_cut_section(const koshi_problem *problem, const koshi_outline *outline, int normal, int node,
                               koshi_material_grid *out) {
    koshi_archive order = {problem->model.scope.arena};
    koshi_replies replies;
    *out = cells_of(outline);
    out->low[normal] = koshi_max(out->low[normal], node - 1);
    out->high[normal] = koshi_min(out->high[normal], node + 1);
    KOSHI_ARCHIVE(&order, *out);
    KOSHI_NEW(order.arena, out->materials, koshi_material_count(out));
    KOSHI_TRY(koshi_ask(problem, koshi_elect_cells, &order, &replies));
    for (koshi_archive *reply = replies.items; reply < replies.items + replies.count; reply++) {
        koshi_material_grid own = {0};
        KOSHI_ARCHIVE(reply, own);
        KOSHI_FOR_BOX (at, own.low, own.high)
            KOSHI_ARCHIVE(reply, out->materials[koshi_material_index(out, at)]);
    }
    return KOSHI_OK;
}
