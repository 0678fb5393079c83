#include "solver/release1/wires.h"

#include "common/numbers.h"
#include "solver/release1/staircase.h"

typedef struct {
    int nodes[2][3], low[3], axis;
    double cell[3];
    double scale[2], end_scale; /* for E and h, and for E at a free end */
} wire_edge;

typedef struct {
    r1_problem *problem;
    koshi_catalogue slopes; /* of staircases already measured */
    r1_staircase *staircases;
    koshi_catalogue scaled; /* samples */
} wiring;

static koshi_status look_up_staircase(wiring *w, const double direction[3], const double cell[3], r1_staircase *out) {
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
        KOSHI_APPEND(w->slopes.arena, w->staircases, known,
                     r1_measure_staircase((double[]){rounded[0][0] / norm, rounded[0][1] / norm, rounded[0][2] / norm},
                                          rounded[1]));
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

static koshi_status describe_edge(wiring *w, const r1_solid *solid, int step, wire_edge *edge) {
    const r1_shape *wire = solid->shape;
    const double length = koshi_distance(wire->from, wire->to);
    double direction[3], *cell = edge->cell;
    *edge = (wire_edge){0};
    for (int a = 0; a < 3; a++) {
        const r1_axis *axis = &w->problem->mesh.axes[a];
        const int from = edge->nodes[0][a] = r1_nearest(axis, false, solid->path[step][a]),
                  to = edge->nodes[1][a] = r1_nearest(axis, false, solid->path[step + 1][a]);
        edge->low[a] = koshi_min(from, to);
        edge->axis = from == to ? edge->axis : a;
        cell[a] = (r1_wrapped_width(axis, edge->low[a] - (from == to)) + r1_wrapped_width(axis, edge->low[a])) / 2;
        direction[a] = (wire->to[a] - wire->from[a]) / length;
    }
    const double b = cell[(edge->axis + 1) % 3], c = cell[(edge->axis + 2) % 3], own = r1_edge_radius(b, c);
    const bool has_radius = wire->radius[0] > 0, oblique = r1_axis_along(direction) < 0;
    r1_staircase stairs = {{own, own}, {2 * (b / c + c / b), 2 * (b / c + c / b)}};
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

/* A sample is scaled once, by the first edge to ask. */
static koshi_status scale_copy(wiring *w, int component, const int at[3], double scale) {
    for (int a = 0; a < 3; a++)
        if (at[a] < 0 || at[a] > w->problem->mesh.axes[a].cells - ((a == component % 3) == (component < 3)))
            return KOSHI_OK;
    const int64_t index = r1_id_index(&w->problem->mesh, component, at);
    const int id = w->problem->ids[index];
    uint32_t number, known = w->scaled.count;
    KOSHI_TRY(koshi_catalogue_add(&w->scaled, &index, &number));
    if (number < known || id == KOSHI_CONDUCTOR)
        return KOSHI_OK;
    r1_blend blend = w->problem->media.blends[component / 3][id];
    for (int part = 0; part < R1_BLEND_PARTS; part++)
        blend.weight[part] *= (float)scale;
    return r1_request_blend(w->problem, component, at, &blend);
}

/* A sample past a periodic seam lies at the other end, and one in the seam lies at both. */
static koshi_status scale_sample(wiring *w, int component, const int at[3], double scale) {
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        const r1_axis *axis = &w->problem->mesh.axes[a];
        const bool centred = (a == component % 3) == (component < 3);
        const bool in_seam = !centred && axis->wall[0] == KOSHI_WALL_PERIODIC && at[a] % axis->cells == 0;
        low[a] = centred || in_seam ? r1_wrapped_cell(axis, at[a]) : at[a];
        high[a] = in_seam ? axis->cells : low[a];
    }
    for (int copy = 0; copy < 8; copy++)
        KOSHI_TRY(scale_copy(
            w, component, (int[]){(copy & 1 ? high : low)[0], (copy & 2 ? high : low)[1], (copy & 4 ? high : low)[2]},
            scale));
    return KOSHI_OK;
}

static bool conducts_round_seam(const wiring *w, const int node[3], int a, int step) {
    const r1_axis *axis = &w->problem->mesh.axes[a];
    int from[3] = {node[0], node[1], node[2]};
    from[a] = r1_wrapped_cell(axis, node[a] - (step < 0)) + (step < 0);
    return r1_conducts(w->problem, from, a, step, true);
}

static koshi_status scale_node(wiring *w, const wire_edge *edge, const int node[3]) {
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

static koshi_status scale_edge(wiring *w, const wire_edge *edge) {
    if (!r1_is_metal_at(w->problem, edge->axis, edge->low)) /* a later shape has cut it out */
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

koshi_status r1_paint_wires(r1_problem *problem) {
    koshi_arena *arena = problem->model.scope.arena;
    wiring w = {problem, {arena, 6 * sizeof(int)}, .scaled = {arena, sizeof(int64_t)}};
    for (const r1_solid *solid = problem->solids; solid < problem->solids + problem->model.geometry.count; solid++)
        for (int step = 0; solid->kind == R1_SOLID_PATH && solid->material == KOSHI_CONDUCTOR && step < solid->steps;
             step++) {
            wire_edge edge;
            KOSHI_TRY(describe_edge(&w, solid, step, &edge));
            KOSHI_TRY(scale_edge(&w, &edge));
        }
    r1_make_changes(problem, r1_id_for);
    return KOSHI_OK;
}
