#include "solver/release1/ports.h"

#include "common/numbers.h"
#include "solver/release1/metals.h"
#include "solver/release1/paint.h"
#include "solver/release1/shapes.h"
#include "solver/release1/strips.h"
#include "solver/release1/wires.h"

#include <stdlib.h>

static r1_gap gap_of(const r1_mesh *mesh, const r1_lumped *item) {
    const bool single = koshi_given(&item->origin, "at");
    r1_gap gap = {.axis = item->axis, .count = 1, .sign = 1, .line = {item->travel / 2, item->travel % 2 ? -1 : 1}};
    for (int a = 0; a < 3; a++) {
        const r1_axis *axis = &mesh->axes[a];
        const int from =
            single ? r1_nearest(axis, a == item->axis, item->at[a]) : r1_nearest(axis, false, item->from[a]);
        const int to = single ? from : r1_nearest(axis, false, item->to[a]);
        gap.at[a] = gap.line.low[a] = koshi_min(from, to);
        gap.line.high[a] = koshi_max(from, to);
        if (from != to)
            gap.axis = a, gap.count = abs(to - from), gap.sign = to > from ? 1 : -1;
    }
    return gap;
}

static double span_of(const r1_mesh *mesh, const r1_feed_line *line, int axis) {
    return mesh->axes[axis].nodes[line->high[axis]] - mesh->axes[axis].nodes[line->low[axis]];
}

/* A guide's port runs across its narrow side, in the middle of the broad one. One in a wall starts a cell in. */
static void place_guide(const r1_mesh *mesh, r1_gap *gap) {
    r1_feed_line *line = &gap->line;
    const int first = koshi_other_axis(line->axis, 0), second = koshi_other_axis(line->axis, 1);
    const int broad = span_of(mesh, line, first) > span_of(mesh, line, second) * (1 - 1e-9) ? first : second;
    line->stations[0] = koshi_clamp(line->low[line->axis], 1, koshi_max(1, mesh->axes[line->axis].cells - 1));
    line->stations[1] = line->stations[0] + line->direction;
    gap->axis = first + second - broad;
    gap->at[line->axis] = line->stations[0];
    gap->at[broad] = (line->low[broad] + line->high[broad]) / 2;
    gap->count = line->high[gap->axis] - line->low[gap->axis];
    gap->sign = 1;
}

static koshi_status place_list(r1_problem *problem, const r1_lumped *items, int count, r1_gap **out) {
    const r1_mesh *mesh = &problem->mesh;
    KOSHI_NEW(problem->model.scope.arena, *out, count);
    for (int n = 0; n < count; n++) {
        r1_gap *gap = *out + n;
        *gap = gap_of(mesh, &items[n]);
        if (items[n].type == KOSHI_PORT_WAVEGUIDE)
            place_guide(mesh, gap);
        int at[3] = {gap->at[0], gap->at[1], gap->at[2]};
        for (; at[gap->axis] < gap->at[gap->axis] + gap->count; at[gap->axis]++) {
            const int64_t edge = r1_id_index(mesh, gap->axis, at);
            if (out != &problem->probes)
                KOSHI_TRY(koshi_catalogue_add(&problem->circuit_edges, &edge, &(uint32_t){0}));
        }
        gap->length = mesh->axes[gap->axis].nodes[at[gap->axis]] - mesh->axes[gap->axis].nodes[gap->at[gap->axis]];
    }
    return KOSHI_OK;
}

koshi_status r1_place_gaps(r1_problem *problem) {
    const r1_model *model = &problem->model;
    problem->circuit_edges = (koshi_catalogue){model->scope.arena, sizeof(int64_t)};
    KOSHI_TRY(place_list(problem, model->ports.items, model->ports.count, &problem->ports));
    KOSHI_TRY(place_list(problem, model->loads.items, model->loads.count, &problem->loads));
    return place_list(problem, model->probes.items, model->probes.count, &problem->probes);
}

/* The cutoff is the Rayleigh quotient of the half sine across the guide, on this mesh. */
static koshi_status inspect_guide(const r1_problem *problem, r1_gap *gap) {
    r1_feed_line *line = &gap->line;
    const int broad = 3 - gap->axis - line->axis;
    const r1_axis *axis = &problem->mesh.axes[broad];
    int inside[3] = {line->low[0] + 1, line->low[1] + 1, line->low[2] + 1};
    inside[line->axis] = koshi_min(line->stations[0], line->stations[1]);
    line->filling = r1_id_at(problem, line->axis, inside);
    const double rate = KOSHI_PI / span_of(&problem->mesh, line, broad), start = axis->nodes[line->low[broad]];
    double bending = 0, mass = 0;
    for (int node = line->low[broad]; node < line->high[broad]; node++) {
        const double here = sin(rate * (axis->nodes[node] - start)), next = sin(rate * (axis->nodes[node + 1] - start));
        mass += here * here * r1_dual_width(axis, node);
        bending += (next - here) * (next - here) / r1_cell_width(axis, node);
    }
    line->cutoff = sqrt(bending / mass);
    return line->filling < problem->model.materials.count ? KOSHI_OK : KOSHI_EINPUT;
}

koshi_status r1_inspect_feeds(r1_problem *problem) {
    const r1_model *model = &problem->model;
    bool wires = false, metals = false;
    KOSHI_TRY(r1_make_solids(model, &problem->mesh, &problem->solids));
    for (const r1_solid *solid = problem->solids; solid < problem->solids + model->geometry.count; solid++) {
        wires = wires || solid->kind == R1_SOLID_PATH;
        metals = metals || solid->shape->conductivity > 0;
    }
    r1_list_media(model, &problem->media);
    KOSHI_TRY(r1_paint_shapes(problem, 64 * wires + 32 * metals));
    KOSHI_TRY(r1_paint_wires(problem));
    KOSHI_TRY(r1_paint_metals(problem));
    for (int port = 0; port < model->ports.count; port++) {
        if (model->ports.items[port].type == KOSHI_PORT_MICROSTRIP)
            KOSHI_TRY(r1_inspect_strip(problem, port));
        if (model->ports.items[port].type == KOSHI_PORT_WAVEGUIDE)
            KOSHI_TRY(inspect_guide(problem, &problem->ports[port]));
    }
    return KOSHI_OK;
}
