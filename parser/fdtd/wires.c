/* Wires thinner than a cell. A row of metal edges acts as a wire of some radius that the mesh dictates. Scaling the
 * permittivity of the edges that leave it, and the permeability of the faces that circle it, makes up the difference
 * in capacitance and inductance to the radius that is wanted. Declared in wires.h, paint.h and problem.h. */
#include "parser/fdtd/wires.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "parser/fdtd/paint.h"
#include "parser/fdtd/staircase.h"

#include <math.h>

enum { SAMPLES_ROUND_EDGE = 2 * 6 + 4 };

typedef struct {
    const koshi_problem *problem;
    koshi_arena arena;
    koshi_catalogue slopes; /* of staircases already measured */
    koshi_staircase *staircases;
    koshi_canvas *canvas;          /* NULL unless it is to be painted */
    uint8_t *scaled;               /* a bit for each of its samples */
    koshi_turn turn;               /* counts the solids, and the samples that one has met */
    double least[2], longest_step; /* of the scales of E and h; stable in vacuum wherever a wire is */
} wiring;

static koshi_status look_up_staircase(wiring *w, const double direction[3], const double cell[3],
                                      koshi_staircase *out) {
    enum { DIRECTIONS = 24, ASPECTS = 12 };
    const double size = cbrt(cell[0] * cell[1] * cell[2]);
    int key[6];
    double rounded[2][3];
    for (int a = 0; a < 3; a++) {
        rounded[0][a] = key[a] = (int)round(DIRECTIONS * fabs(direction[a]));
        key[3 + a] = koshi_clamp((int)round(ASPECTS * log(cell[a] / size)), -ASPECTS, ASPECTS);
        rounded[1][a] = exp((double)key[3 + a] / ASPECTS);
    }
    const double norm = koshi_norm(rounded[0]);
    uint32_t number, known = w->slopes.count;
    KOSHI_TRY(koshi_catalogue_add(&w->slopes, key, &number));
    if (number == known)
        KOSHI_APPEND(&w->arena, w->staircases, known,
                     koshi_measure_staircase(
                         (double[]){rounded[0][0] / norm, rounded[0][1] / norm, rounded[0][2] / norm}, rounded[1]));
    *out = w->staircases[number];
    out->radius[0] *= size;
    out->radius[1] *= size;
    return KOSHI_OK;
}

/* In steps of half a per cent or more, so that few ids are needed. */
static double stepped(double scale, bool oblique) {
    const double steps = oblique ? 32 : 128;
    return exp(round(steps * log(fmax(0.2, scale))) / steps);
}

/* The end node holds half a cell's charge. Over that cell, a real wire's potential rises above the half of the endless
 * wire's that the mesh gives the node. This is the mean rise times 4 pi epsilon, for unit charge per length. */
static double end_rise(double slenderness) {
    enum { POINTS = 32 };
    double sum = 0;
    for (int p = 0; p < POINTS; p++)
        sum += 2 * (1 - (p + 0.5) / POINTS) * asinh((p + 0.5) / POINTS * slenderness) / POINTS;
    return sum;
}

static koshi_status describe_edge(wiring *w, const koshi_solid *solid, int step, koshi_wire_edge *edge) {
    const koshi_shape *wire = solid->shape;
    const double length = koshi_distance(wire->from, wire->to);
    double direction[3], *cell = edge->cell;
    *edge = (koshi_wire_edge){solid, step, solid->steps};
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &w->problem->mesh.axes[a];
        const int from = edge->nodes[0][a] = koshi_nearest(axis, false, solid->path[step][a]),
                  to = edge->nodes[1][a] = koshi_nearest(axis, false, solid->path[step + 1][a]);
        edge->low[a] = koshi_min(from, to);
        edge->axis = from == to ? edge->axis : a;
        cell[a] =
            (koshi_wrapped_width(axis, edge->low[a] - (from == to)) + koshi_wrapped_width(axis, edge->low[a])) / 2;
        direction[a] = (wire->to[a] - wire->from[a]) / length;
    }
    const double b = cell[(edge->axis + 1) % 3], c = cell[(edge->axis + 2) % 3], own = koshi_edge_radius(b, c);
    const bool has_radius = wire->radius[0] > 0, oblique = koshi_axis_along(direction) < 0;
    koshi_staircase stairs = {{own, own}, {2 * (b / c + c / b), 2 * (b / c + c / b)}};
    if (oblique)
        KOSHI_TRY(look_up_staircase(w, direction, cell, &stairs));
    const double radius = has_radius ? wire->radius[0] : own, along = cell[edge->axis];
    const double lack[2] = {log(stairs.radius[0] / radius), log(stairs.radius[1] / radius)};
    edge->scale[KOSHI_E] = 1 / stepped(1 + stairs.shell[0] * lack[0] / (2 * KOSHI_PI), oblique);
    edge->scale[KOSHI_H] = stepped(1 + stairs.shell[1] * lack[1] / (2 * KOSHI_PI), oblique);
    edge->end_scale = edge->scale[KOSHI_E];
    if (has_radius && (step == 0 || step == solid->steps - 1)) {
        const double reach = along * fmax(0.5, fabs(direction[edge->axis]));
        const double shell = (2 * (b / c + c / b) * along + b * c / along) / reach;
        edge->end_scale = 1 / stepped(1 + shell * (lack[0] + end_rise(reach / radius)) / (2 * KOSHI_PI), oblique);
    }
    return KOSHI_OK;
}

static bool is_of_interest(const wiring *w, const koshi_solid *solid) {
    if (solid->kind != KOSHI_SOLID_PATH || solid->material != KOSHI_CONDUCTOR)
        return false;
    int low[3], high[3];
    koshi_nodes_around(&w->problem->mesh, solid, low, high);
    return !w->canvas || koshi_canvas_meets(w->canvas, low, high);
}

static koshi_status visit_edges(wiring *w, koshi_wire_visitor *visit, void *context) {
    for (int s = 0; s < w->problem->model.geometry.count; s++) {
        const koshi_solid *solid = &w->problem->solids[s];
        for (int step = 0, steps = is_of_interest(w, solid) ? solid->steps : 0; step < steps; step++) {
            koshi_wire_edge edge;
            w->turn = (koshi_turn){s, step * SAMPLES_ROUND_EDGE};
            KOSHI_TRY(describe_edge(w, solid, step, &edge));
            KOSHI_TRY(visit(context, &edge));
        }
    }
    return KOSHI_OK;
}

/* A wire along an axis and without a radius is a box that is flat twice, and nothing is scaled for it. */
static koshi_status visit_bare_wire(const koshi_mesh *mesh, const koshi_solid *solid, koshi_wire_visitor *visit,
                                    void *context) {
    koshi_wire_edge edge = {solid, .scale = {1, 1}, .end_scale = 1};
    int flat_axes = 0;
    for (int a = 0; a < 3; a++) {
        edge.low[a] = koshi_nearest(&mesh->axes[a], false, solid->low[a]);
        flat_axes += solid->high[a] <= solid->low[a];
        edge.axis = solid->high[a] <= solid->low[a] ? edge.axis : a;
    }
    edge.steps = koshi_nearest(&mesh->axes[edge.axis], false, solid->high[edge.axis]) - edge.low[edge.axis];
    for (; flat_axes == 2 && edge.step < edge.steps; edge.step++, edge.low[edge.axis]++) {
        for (int a = 0; a < 3; a++) {
            const koshi_axis *axis = &mesh->axes[a];
            edge.nodes[0][a] = edge.low[a];
            edge.nodes[1][a] = edge.low[a] + (a == edge.axis);
            edge.cell[a] =
                (koshi_wrapped_width(axis, edge.low[a] - (a != edge.axis)) + koshi_wrapped_width(axis, edge.low[a])) /
                2;
        }
        KOSHI_TRY(visit(context, &edge));
    }
    return KOSHI_OK;
}

static void begin(wiring *w, const koshi_problem *problem, koshi_canvas *canvas) {
    *w = (wiring){
        problem, {.diag = koshi_diagnostics_of(problem)}, .canvas = canvas, .least = {1, 1}, .longest_step = INFINITY};
    w->slopes = (koshi_catalogue){&w->arena, 6 * sizeof(int)};
}

koshi_status koshi_visit_wires(const koshi_problem *problem, koshi_wire_visitor *visit, void *context) {
    wiring w;
    begin(&w, problem, NULL);
    const koshi_status status = visit_edges(&w, visit, context);
    koshi_arena_release(&w.arena);
    KOSHI_TRY(status);
    for (const koshi_solid *solid = problem->solids; solid < problem->solids + problem->model.geometry.count; solid++)
        if (solid->kind == KOSHI_SOLID_BOX && solid->material == KOSHI_CONDUCTOR)
            KOSHI_TRY(visit_bare_wire(&problem->mesh, solid, visit, context));
    return KOSHI_OK;
}

static koshi_status bound_step(void *context, const koshi_wire_edge *edge) {
    wiring *w = context;
    double sum = 0;
    for (int a = 0; a < 3; a++) {
        double least = INFINITY;
        for (int cell = edge->low[a] - 1; cell <= edge->low[a] + (a == edge->axis); cell++)
            least = fmin(least, koshi_wrapped_width(&w->problem->mesh.axes[a], cell));
        sum += 1 / (least * least);
    }
    w->longest_step = fmin(w->longest_step, 1 / (KOSHI_C0 * sqrt(sum)));
    w->least[KOSHI_E] = fmin(w->least[KOSHI_E], fmin(edge->scale[KOSHI_E], edge->end_scale));
    w->least[KOSHI_H] = fmin(w->least[KOSHI_H], edge->scale[KOSHI_H]);
    return KOSHI_OK;
}

/* Where a scale is below 1, waves are faster than in vacuum. */
koshi_status koshi_slow_for_wires(koshi_problem *problem) {
    wiring w;
    begin(&w, problem, NULL);
    const koshi_status status = visit_edges(&w, bound_step, &w);
    koshi_arena_release(&w.arena);
    KOSHI_TRY(status);
    const koshi_model *model = &problem->model;
    const double limit = w.longest_step * sqrt(w.least[KOSHI_E] * w.least[KOSHI_H]) / koshi_top_speed(model);
    if (model->run.time_step > limit)
        return koshi_refuse(
            koshi_diagnostics_of(problem), koshi_where(model->run.origin.node, "time_step"),
            "with these wires the stability limit of the time step is %.5g s; lower it, or leave it out", limit);
    problem->mesh.dt = model->run.time_step > 0 ? problem->mesh.dt : fmin(problem->mesh.dt, 0.99 * limit);
    return KOSHI_OK;
}

/* A sample is scaled once, by the first edge to ask. */
static koshi_status scale_copy(wiring *w, int component, const int at[3], double scale) {
    koshi_canvas *canvas = w->canvas;
    for (int a = 0; a < 3; a++)
        if (at[a] < 0 || at[a] > canvas->mesh->axes[a].cells - ((a == component % 3) == (component < 3)))
            return KOSHI_OK;
    if (!koshi_within_margin(canvas, at, KOSHI_CHANGE_MARGIN))
        return KOSHI_OK;
    const koshi_index index = koshi_canvas_index(canvas, component, at);
    if (!w->scaled)
        KOSHI_NEW(&w->arena, w->scaled, 6 * canvas->volume / 8 + 1);
    if (w->scaled[index / 8] >> index % 8 & 1 || canvas->ids[index] == KOSHI_CONDUCTOR)
        return KOSHI_OK;
    w->scaled[index / 8] |= (uint8_t)(1 << index % 8);
    koshi_blend blend = w->problem->media.blends[component / 3][canvas->ids[index]];
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
        blend.weight[part] *= (float)scale;
    return koshi_wish_for(canvas, component, at, &blend, w->turn);
}

/* A sample past a periodic seam lies at the other end, and one in the seam lies at both. */
static koshi_status scale_sample(wiring *w, int component, const int at[3], double scale) {
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &w->problem->mesh.axes[a];
        const bool centred = (a == component % 3) == (component < 3);
        const bool in_seam = !centred && axis->wall[0] == KOSHI_WALL_PERIODIC && at[a] % axis->cells == 0;
        low[a] = centred || in_seam ? koshi_wrapped_cell(axis, at[a]) : at[a];
        high[a] = in_seam ? axis->cells : low[a];
    }
    w->turn.minor++;
    for (int copy = 0; copy < 8; copy++)
        KOSHI_TRY(scale_copy(
            w, component, (int[]){(copy & 1 ? high : low)[0], (copy & 2 ? high : low)[1], (copy & 4 ? high : low)[2]},
            scale));
    return KOSHI_OK;
}

/* A canvas that lacks the far side of a seam keeps no sample that this decides. */
static bool conducts_round_seam(const wiring *w, const int node[3], int a, int step) {
    const koshi_axis *axis = &w->problem->mesh.axes[a];
    int from[3] = {node[0], node[1], node[2]};
    from[a] = koshi_wrapped_cell(axis, node[a] - (step < 0)) + (step < 0);
    return (from[a] == node[a] || koshi_within_margin(w->canvas, from, KOSHI_WIRE_MARGIN)) &&
           koshi_conducts(w->problem, from, a, step, true);
}

static koshi_status scale_node(wiring *w, const koshi_wire_edge *edge, const int node[3]) {
    bool conducts[6], on_wall = false;
    int count = 0;
    for (int way = 0; way < 6; way++) {
        conducts[way] = conducts_round_seam(w, node, way / 2, way % 2 ? 1 : -1);
        count += conducts[way];
        on_wall = on_wall || (way / 2 == edge->axis && node[way / 2] % w->problem->mesh.axes[way / 2].cells == 0);
    }
    for (int way = 0; way < 6; way++) {
        int at[3] = {node[0], node[1], node[2]};
        at[way / 2] -= way % 2 == 0;
        if (!conducts[way])
            KOSHI_TRY(scale_sample(w, way / 2, at, count == 1 && !on_wall ? edge->end_scale : edge->scale[KOSHI_E]));
    }
    return KOSHI_OK;
}

static koshi_status scale_edge(void *context, const koshi_wire_edge *edge) {
    wiring *w = context;
    if (!koshi_within_margin(w->canvas, edge->low, KOSHI_WIRE_MARGIN) ||
        !koshi_is_metal_at(w->problem, edge->axis, edge->low)) /* a later shape has cut it out */
        return KOSHI_OK;
    for (int end = 0; end < 2; end++)
        KOSHI_TRY(scale_node(w, edge, edge->nodes[end]));
    for (int side = 0; side < 4; side++) {
        const int normal = (edge->axis + 1 + side / 2) % 3;
        int face[3] = {edge->low[0], edge->low[1], edge->low[2]};
        face[3 - edge->axis - normal] -= side % 2;
        KOSHI_TRY(scale_sample(w, 3 + normal, face, edge->scale[KOSHI_H]));
    }
    return KOSHI_OK;
}

koshi_status koshi_scale_round_wires(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    (void)order;
    wiring w;
    begin(&w, problem, problem->canvas);
    const koshi_status status = visit_edges(&w, scale_edge, &w);
    koshi_arena_release(&w.arena);
    KOSHI_TRY(status);
    koshi_write_queue(answer, &problem->canvas->wishes);
    return KOSHI_OK;
}

koshi_status koshi_paint_wires(koshi_problem *problem, koshi_arena *scratch) {
    koshi_replies replies;
    KOSHI_TRY(koshi_ask(problem, koshi_scale_round_wires, &(koshi_archive){scratch}, &replies));
    return koshi_grant_wishes(problem, replies, koshi_id_for);
}
