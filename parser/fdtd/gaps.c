/* Where ports, loads and probes sit, and whether that makes sense. */
#include "parser/fdtd/problem.h"

#include "parser/fdtd/gap_capacitance.h"

#include <math.h>
#include <stdlib.h>

koshi_status koshi_require_inside(const koshi_problem *problem, const koshi_lumped *item, const char *label,
                                  const char *key, const double point[3]) {
    const double unit = problem->model.scope.unit[KOSHI_LENGTH];
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        if (!koshi_within_mesh(&problem->mesh, a, point[a]))
            return koshi_refuse(koshi_diagnostics_of(problem), koshi_where(item->origin.node, key),
                                "%s: %s = %g is outside the mesh (%g to %g)%s; move it, or check the units", label,
                                koshi_axis_names[a], point[a] / unit, axis->nodes[0] / unit,
                                axis->nodes[axis->cells] / unit,
                                axis->layers[point[a] > axis->nodes[0]] ? ", on the side of the PML" : "");
    }
    return KOSHI_OK;
}

static koshi_status span_gap(const koshi_problem *problem, const koshi_lumped *item, const char *label,
                             koshi_gap *gap) {
    KOSHI_TRY(koshi_require_inside(problem, item, label, "from", item->from));
    KOSHI_TRY(koshi_require_inside(problem, item, label, "to", item->to));
    int directions = 0;
    for (int a = 0; a < 3; a++) {
        const int from = koshi_nearest(&problem->mesh.axes[a], false, item->from[a]),
                  to = koshi_nearest(&problem->mesh.axes[a], false, item->to[a]);
        gap->at[a] = from < to ? from : to;
        if (from != to) {
            directions++;
            gap->axis = a;
            gap->count = abs(to - from);
            gap->sign = to > from ? 1 : -1;
        }
    }
    if (directions != 1)
        return koshi_refuse(
            koshi_diagnostics_of(problem), koshi_where(item->origin.node, "to"), "%s %s", label,
            directions ? "must run along x, y or z; make 'from' and 'to' differ in one coordinate"
                       : "is shorter than a cell, so both ends fall on one node; put mesh lines through its ends");
    return KOSHI_OK;
}

/* An automatic pec wall follows the geometry, so moving the port would not help. */
static koshi_status refuse_in_wall(const koshi_problem *problem, koshi_position where, const char *label, int a,
                                   int side) {
    const koshi_wall wall = problem->mesh.axes[a].wall[side];
    const char *const name = koshi_axis_names[a];
    char advice[160] = "; move it inwards, or enlarge the mesh";
    if (wall == KOSHI_WALL_PEC && koshi_is_automatic(&problem->model, a) &&
        !koshi_given(&problem->model.mesh.axes[a].origin, "range"))
        snprintf(advice, sizeof advice,
                 ", which lies against the model; to say where it belongs, write mesh: {%s: {range: [low, high]}}",
                 name);
    return koshi_refuse(koshi_diagnostics_of(problem), where, "%s lies in the mesh's %s wall at %s %s%s", label,
                        koshi_wall_names[wall], side ? "high" : "low", name, advice);
}

static koshi_status place_gap(const koshi_problem *problem, const char *noun, const koshi_lumped *item, int index,
                              bool drives, koshi_gap *gap) {
    const koshi_label label = koshi_name_of(noun, item->name, index);
    const bool single = koshi_given(&item->origin, "at");
    *gap = (koshi_gap){.axis = item->axis, .count = 1, .sign = item->reversed ? -1 : 1};
    KOSHI_TRY(single ? koshi_require_inside(problem, item, label.text, "at", item->at)
                     : span_gap(problem, item, label.text, gap));
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        if (single)
            gap->at[a] = koshi_nearest(axis, a == gap->axis, item->at[a]);
        const koshi_wall wall = axis->wall[gap->at[a] != 0];
        if (a == gap->axis)
            gap->length = axis->nodes[gap->at[a] + gap->count] - axis->nodes[gap->at[a]];
        else if (drives && gap->at[a] % axis->cells == 0 && wall != KOSHI_WALL_PMC && wall != KOSHI_WALL_PERIODIC)
            return refuse_in_wall(problem, koshi_where(item->origin.node, single ? "at" : "from"), label.text, a,
                                  gap->at[a] != 0);
    }
    return KOSHI_OK;
}

static koshi_status place_hidden_probes(koshi_problem *problem) {
    const koshi_lumped *first = problem->model.probes.items;
    if (!first || !koshi_given(&first->origin, "travel"))
        return KOSHI_OK;
    const int a = first->travel / 2, at = problem->probes[0].at[a];
    const koshi_axis *axis = &problem->mesh.axes[a];
    const bool along = a == problem->probes[0].axis;
    if (at < 1 || at + (along ? problem->probes[0].count : 0) >= axis->cells) {
        koshi_warn(
            koshi_diagnostics_of(problem), first->origin.node->where,
            "the first probe has no cell on each side along its travel, so there are no S-parameters; move it inwards");
        return KOSHI_OK;
    }
    if (fabs(koshi_cell_width(axis, at - 1) / koshi_cell_width(axis, at) - 1) > 0.01)
        koshi_warn(
            koshi_diagnostics_of(problem), first->origin.node->where,
            "the cells on the two sides of the first probe differ, which spoils its S-parameters; make them equal");
    for (int behind = 0; behind < 2; behind++) {
        koshi_gap *hidden = &problem->probes[problem->probe_count++];
        *hidden = problem->probes[0];
        hidden->at[a] += behind == first->travel % 2 ? 1 : -1;
    }
    return KOSHI_OK;
}

static koshi_status list_edges(koshi_problem *problem, const koshi_gap *gaps, int count) {
    for (const koshi_gap *gap = gaps; gap < gaps + count; gap++)
        for (int n = 0, at[3] = {gap->at[0], gap->at[1], gap->at[2]}; n < gap->count; n++, at[gap->axis]++) {
            const koshi_index edge = koshi_id_index(&problem->mesh, gap->axis, at);
            KOSHI_TRY(koshi_catalogue_add(&problem->circuit_edges, &edge, &(uint32_t){0}));
        }
    return KOSHI_OK;
}

koshi_status koshi_place_gaps(koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    KOSHI_NEW(model->scope.arena, problem->ports, model->ports.count);
    KOSHI_NEW(model->scope.arena, problem->loads, model->loads.count);
    KOSHI_NEW(model->scope.arena, problem->probes, model->probes.count + 2);
    for (int n = 0; n < model->ports.count; n++)
        KOSHI_TRY(model->ports.items[n].type == KOSHI_PORT_WAVEGUIDE
                      ? koshi_place_guide(problem, n)
                      : place_gap(problem, "port", &model->ports.items[n], n, true, &problem->ports[n]));
    for (int n = 0; n < model->loads.count; n++)
        KOSHI_TRY(place_gap(problem, "load", &model->loads.items[n], n, true, &problem->loads[n]));
    for (int n = 0; n < model->probes.count; n++)
        KOSHI_TRY(place_gap(problem, "probe", &model->probes.items[n], n, false, &problem->probes[n]));
    problem->circuit_edges = (koshi_catalogue){model->scope.arena, sizeof(koshi_index)};
    KOSHI_TRY(list_edges(problem, problem->ports, model->ports.count));
    KOSHI_TRY(list_edges(problem, problem->loads, model->loads.count));
    problem->probe_count = model->probes.count;
    KOSHI_TRY(place_hidden_probes(problem));
    problem->signal_count = 2 * model->ports.count + problem->probe_count;
    for (int n = 0; n < model->ports.count; n++) {
        const koshi_lumped *port = &model->ports.items[n];
        koshi_feed_line *line = &problem->ports[n].line;
        line->axis = port->travel / 2;
        line->direction = port->travel % 2 ? -1 : 1;
        line->first_signal = problem->signal_count;
        problem->signal_count +=
            port->type == KOSHI_PORT_MICROSTRIP ? 2 * KOSHI_STATIONS : port->type == KOSHI_PORT_WAVEGUIDE;
    }
    return KOSHI_OK;
}

bool koshi_conducts(const koshi_problem *problem, const int node[3], int axis, int step, bool circuits_count) {
    int at[3] = {node[0], node[1], node[2]};
    at[axis] -= step < 0;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *along = &problem->mesh.axes[a];
        if (at[a] < 0 || at[a] > along->cells - (a == axis))
            return circuits_count && along->wall[0] == KOSHI_WALL_PERIODIC;
        if (a != axis && at[a] % along->cells == 0 && along->wall[at[a] != 0] == KOSHI_WALL_PEC)
            return true;
    }
    const int id = koshi_id_at(problem, axis, at);
    const bool metal =
        problem->media.metal[id] ||
        -cimag(koshi_blend_response(&problem->media, KOSHI_E, &problem->media.blends[KOSHI_E][id])) > 1e3;
    if (!metal && !circuits_count)
        return false;
    const koshi_index edge = koshi_id_index(&problem->mesh, axis, at);
    return koshi_catalogue_find(&problem->circuit_edges, &edge, &(uint32_t){0}) ? circuits_count : metal;
}

/* Whether metal joins the gap's two ends along a mesh line next to it. */
static bool is_shorted(const koshi_problem *problem, const koshi_gap *gap) {
    for (int way = 0; way < 4; way++) {
        const int aside = (gap->axis + 1 + way / 2) % 3, step = way % 2 ? 1 : -1;
        int node[3] = {gap->at[0], gap->at[1], gap->at[2]};
        bool joined = koshi_conducts(problem, node, aside, step, false);
        node[aside] += step;
        for (int n = 0; n < gap->count && joined; n++, node[gap->axis]++)
            joined = koshi_conducts(problem, node, gap->axis, 1, false);
        if (joined && koshi_conducts(problem, node, aside, -step, false))
            return true;
    }
    return false;
}

static int loose_ends(const koshi_problem *problem, const koshi_gap *gap) {
    int loose = 0;
    for (int end = 0; end < 2; end++) {
        int node[3] = {gap->at[0], gap->at[1], gap->at[2]};
        node[gap->axis] += end * gap->count;
        bool touches = false;
        for (int way = 0; way < 6; way++)
            if (way / 2 != gap->axis || way % 2 == end)
                touches = touches || koshi_conducts(problem, node, way / 2, way % 2 ? 1 : -1, true);
        loose += !touches;
    }
    return loose;
}

static void check_gap(const koshi_problem *problem, bool is_port, const koshi_lumped *item, int index,
                      const koshi_gap *gap) {
    koshi_diagnostics *diag = koshi_diagnostics_of(problem);
    const koshi_label label = koshi_name_of(is_port ? "port" : "load", item->name, index);
    const koshi_position where = item->origin.node->where;
    const int loose = loose_ends(problem, gap);
    if (is_shorted(problem, gap))
        koshi_warn(diag, where, "%s is shorted by the metal beside it; leave it a gap, or move it onto a wire",
                   label.text);
    else if (loose == 2)
        koshi_warn(diag, where, "%s touches no conductor, so it acts as a dipole of its own length; check its position",
                   label.text);
    else if (loose == 1)
        koshi_warn(diag, where,
                   "%s touches a conductor at one end only; check that it runs along its wire, not across it, and "
                   "spans the whole gap",
                   label.text);
    koshi_check_gap_capacitance(problem, item, label.text, gap, is_port);
    if (gap->is_released)
        koshi_warn(diag, where,
                   "%s is not on a conductor, so OpenFDTD's rules record a false voltage after the pulse, which spoils "
                   "impedance "
                   "and gain; put a wire under it",
                   label.text);
}

void koshi_check_gaps(const koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    for (int n = 0; n < model->ports.count; n++)
        if (model->ports.items[n].type != KOSHI_PORT_WAVEGUIDE)
            check_gap(problem, true, &model->ports.items[n], n, &problem->ports[n]);
    for (int n = 0; n < model->loads.count; n++)
        check_gap(problem, false, &model->loads.items[n], n, &problem->loads[n]);
}
