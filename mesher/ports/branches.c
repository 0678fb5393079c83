#include "mesher/ports/branches.h"

#include "mesher/ports/waveguide.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static koshi_status span_branch(const koshi_model *model, const koshi_mesh *mesh, const koshi_lumped *item,
                                const char *label, koshi_branch *branch) {
    KOSHI_TRY(koshi_require_inside(model, mesh, item, label, "from", item->from));
    KOSHI_TRY(koshi_require_inside(model, mesh, item, label, "to", item->to));
    int directions = 0;
    for (int a = 0; a < 3; a++) {
        const int from = koshi_nearest(&mesh->axes[a], false, item->from[a]),
                  to = koshi_nearest(&mesh->axes[a], false, item->to[a]);
        branch->at[a] = from < to ? from : to;
        if (from != to) {
            directions++;
            branch->axis = a;
            branch->count = abs(to - from);
            branch->sign = to > from ? 1 : -1;
        }
    }
    if (directions != 1)
        return koshi_refuse(
            koshi_diagnostics_of(model), koshi_where(item->origin.node, "to"), "%s %s", label,
            directions ? "must run along x, y or z; make 'from' and 'to' differ in one coordinate"
                       : "is shorter than a cell, so both ends fall on one node; put mesh lines through its ends");
    return KOSHI_OK;
}

/* An automatic pec wall follows the geometry, so moving the port would not help. */
static koshi_status refuse_in_wall(const koshi_model *model, const koshi_mesh *mesh, koshi_position where,
                                   const char *label, int a, int side) {
    const koshi_wall wall = mesh->axes[a].wall[side];
    const char *const name = koshi_axis_names[a];
    char advice[160] = "; move it inwards, or enlarge the mesh";
    if (wall == KOSHI_WALL_PEC && koshi_is_automatic(model, a) && !koshi_given(&model->mesh.axes[a].origin, "range"))
        snprintf(advice, sizeof advice,
                 ", which lies against the model; to say where it belongs, write mesh: {%s: {range: [low, high]}}",
                 name);
    return koshi_refuse(koshi_diagnostics_of(model), where, "%s lies in the mesh's %s wall at %s %s%s", label,
                        koshi_wall_names[wall], side ? "high" : "low", name, advice);
}

static koshi_status place_branch(const koshi_model *model, const koshi_mesh *mesh, const char *noun,
                                 const koshi_lumped *item, int index, bool drives, koshi_branch *branch) {
    const koshi_label label = koshi_name_of(noun, item->name, index);
    const bool single = koshi_given(&item->origin, "at");
    *branch = (koshi_branch){.axis = item->axis, .count = 1, .sign = item->reversed ? -1 : 1};
    KOSHI_TRY(single ? koshi_require_inside(model, mesh, item, label.text, "at", item->at)
                     : span_branch(model, mesh, item, label.text, branch));
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        if (single)
            branch->at[a] = koshi_nearest(axis, a == branch->axis, item->at[a]);
        const koshi_wall wall = axis->wall[branch->at[a] != 0];
        if (a == branch->axis)
            branch->length = axis->nodes[branch->at[a] + branch->count] - axis->nodes[branch->at[a]];
        else if (drives && branch->at[a] % axis->cells == 0 && wall != KOSHI_WALL_PMC && wall != KOSHI_WALL_PERIODIC)
            return refuse_in_wall(model, mesh, koshi_where(item->origin.node, single ? "at" : "from"), label.text, a,
                                  branch->at[a] != 0);
    }
    return KOSHI_OK;
}

static koshi_status place_hidden_probes(const koshi_model *model, const koshi_mesh *mesh, koshi_branches *out) {
    const koshi_lumped *first = model->probes.items;
    if (!first || !koshi_given(&first->origin, "travel"))
        return KOSHI_OK;
    const int a = first->travel / 2, at = out->probes[0].at[a];
    const koshi_axis *axis = &mesh->axes[a];
    const bool along = a == out->probes[0].axis;
    if (at < 1 || at + (along ? out->probes[0].count : 0) >= axis->cells) {
        koshi_warn(
            koshi_diagnostics_of(model), first->origin.node->where,
            "the first probe has no cell on each side along its travel, so there are no S-parameters; move it inwards");
        return KOSHI_OK;
    }
    if (fabs(koshi_cell_width(axis, at - 1) / koshi_cell_width(axis, at) - 1) > 0.01)
        koshi_warn(
            koshi_diagnostics_of(model), first->origin.node->where,
            "the cells on the two sides of the first probe differ, which spoils its S-parameters; make them equal");
    for (int behind = 0; behind < 2; behind++) {
        koshi_branch *hidden = &out->probes[out->probe_count++];
        *hidden = out->probes[0];
        hidden->at[a] += behind == first->travel % 2 ? 1 : -1;
    }
    return KOSHI_OK;
}

koshi_status koshi_place_branches(const koshi_model *model, const koshi_mesh *mesh, koshi_branches *out) {
    KOSHI_NEW(model->scope.arena, out->ports, model->ports.count);
    KOSHI_NEW(model->scope.arena, out->loads, model->loads.count);
    KOSHI_NEW(model->scope.arena, out->probes, model->probes.count + 2);
    for (int n = 0; n < model->ports.count; n++)
        KOSHI_TRY(model->ports.items[n].type == KOSHI_PORT_WAVEGUIDE
                      ? koshi_place_guide(model, mesh, n, &out->ports[n])
                      : place_branch(model, mesh, "port", &model->ports.items[n], n, true, &out->ports[n]));
    for (int n = 0; n < model->loads.count; n++)
        KOSHI_TRY(place_branch(model, mesh, "load", &model->loads.items[n], n, true, &out->loads[n]));
    for (int n = 0; n < model->probes.count; n++)
        KOSHI_TRY(place_branch(model, mesh, "probe", &model->probes.items[n], n, false, &out->probes[n]));
    out->probe_count = model->probes.count;
    KOSHI_TRY(place_hidden_probes(model, mesh, out));
    out->signal_count = 2 * model->ports.count + out->probe_count;
    for (int n = 0; n < model->ports.count; n++) {
        const koshi_lumped *port = &model->ports.items[n];
        koshi_feed *feed = &out->ports[n].feed;
        feed->axis = port->travel / 2;
        feed->direction = port->travel % 2 ? -1 : 1;
        feed->first_signal = out->signal_count;
        out->signal_count +=
            port->type == KOSHI_PORT_MICROSTRIP ? 2 * KOSHI_STATIONS : port->type == KOSHI_PORT_WAVEGUIDE;
    }
    return KOSHI_OK;
}

koshi_status koshi_list_gaps(const koshi_model *model, const koshi_branches *branches, koshi_fixtures *out) {
    for (int n = -model->ports.count; n < model->loads.count; n++) {
        const koshi_branch *branch = n < 0 ? &branches->ports[n + model->ports.count] : &branches->loads[n];
        KOSHI_APPEND(model->scope.arena, out->gaps.items, out->gaps.count,
                     (koshi_edge_row){branch->axis, {branch->at[0], branch->at[1], branch->at[2]}, branch->count});
    }
    return KOSHI_OK;
}
