#include "mesher/cells/wire_edges.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "mesher/cells/staircase.h"

#include <math.h>

typedef struct {
    const koshi_mesh *mesh;
    koshi_arena *arena, scratch;
    koshi_catalogue slopes; /* of staircases already measured */
    koshi_staircase *staircases;
    koshi_wires *out;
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
        KOSHI_APPEND(&w->scratch, w->staircases, known,
                     koshi_measure_staircase(
                         (double[]){rounded[0][0] / norm, rounded[0][1] / norm, rounded[0][2] / norm}, rounded[1]));
    *out = w->staircases[number];
    out->radius[0] *= size;
    out->radius[1] *= size;
    return KOSHI_OK;
}

/* A wire that is thick for its cells would otherwise take the inductance round it to zero. */
static double limited(double inductance) {
    return fmax(0.04, inductance);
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
        const koshi_axis *axis = &w->mesh->axes[a];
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
    edge->scale[KOSHI_E] = 1 / limited(1 + stairs.shell[0] * lack[0] / (2 * KOSHI_PI));
    edge->scale[KOSHI_H] = limited(1 + stairs.shell[1] * lack[1] / (2 * KOSHI_PI));
    edge->is_oblique = oblique;
    edge->end_scale = edge->scale[KOSHI_E];
    if (has_radius && (step == 0 || step == solid->steps - 1)) {
        const double reach = along * fmax(0.5, fabs(direction[edge->axis]));
        const double shell = (2 * (b / c + c / b) * along + b * c / along) / reach;
        edge->end_scale = 1 / limited(1 + shell * (lack[0] + end_rise(reach / radius)) / (2 * KOSHI_PI));
    }
    return KOSHI_OK;
}

/* A wire along an axis and without a radius is a box that is flat twice, and nothing is scaled for it. */
static koshi_status list_bare_wire(const wiring *w, const koshi_solid *solid) {
    const koshi_mesh *mesh = w->mesh;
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
        KOSHI_APPEND(w->arena, w->out->edges, w->out->count, edge);
    }
    return KOSHI_OK;
}

static koshi_status list_edges(wiring *w, const koshi_geometry *geometry) {
    koshi_wires *out = w->out;
    KOSHI_NEW(w->arena, out->first, geometry->count + 1);
    for (int s = 0; s < geometry->count; out->first[++s] = out->count) {
        const koshi_solid *solid = &geometry->solids[s];
        if (solid->material == KOSHI_CONDUCTOR && solid->kind == KOSHI_SOLID_BOX && solid->flat)
            KOSHI_TRY(list_bare_wire(w, solid));
        for (int step = 0; step < solid->steps && solid->material == KOSHI_CONDUCTOR && solid->kind == KOSHI_SOLID_PATH;
             step++) {
            koshi_wire_edge edge;
            KOSHI_TRY(describe_edge(w, solid, step, &edge));
            KOSHI_APPEND(w->arena, out->edges, out->count, edge);
        }
    }
    return KOSHI_OK;
}

koshi_status koshi_list_wires(koshi_arena *arena, const koshi_geometry *geometry, const koshi_mesh *mesh,
                              koshi_wires *out) {
    wiring w = {mesh, arena, {.diag = arena->diag}, .out = out};
    w.slopes = (koshi_catalogue){&w.scratch, 6 * sizeof(int)};
    *out = (koshi_wires){0};
    const koshi_status status = list_edges(&w, geometry);
    koshi_arena_release(&w.scratch);
    return status;
}
