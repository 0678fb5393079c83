#include "mesher/ports/branches.h"

#include "common/numbers.h"
#include "mesher/layout/folding.h"
#include "mesher/ports/strands.h"
#include "mesher/ports/window.h"
#include "parser/fdtd/symmetry.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Branches are placed with signed indices, and then folded into the part that is solved. */
static koshi_status span_branch(const koshi_scene *scene, const koshi_lumped *item, const char *label, bool drives,
                                koshi_branch *branch) {
    const koshi_model *model = scene->model;
    const koshi_mesh *mesh = scene->mesh;
    KOSHI_TRY(koshi_require_inside(model, mesh, item, label, "from", item->from));
    KOSHI_TRY(koshi_require_inside(model, mesh, item, label, "to", item->to));
    const koshi_solid *wire = koshi_wire_under(&scene->geometry, item);
    if (drives && wire && wire->shape->shape == KOSHI_SHAPE_WIRE && wire->kind == KOSHI_SOLID_CONE && !wire->hollowed)
        return koshi_refuse(koshi_diagnostics_of(model), item->origin.node->where,
                            "%s lies on %s, which is so thick for the cells that it is a solid rod and would short it; "
                            "draw two wires, with a gap between them",
                            label, koshi_shape_label(wire->shape).text);
    int directions = 0;
    for (int a = 0; a < 3; a++) {
        const int from = koshi_nearest_signed(model, mesh, a, false, item->from[a]),
                  to = koshi_nearest_signed(model, mesh, a, false, item->to[a]);
        branch->at[a] = from < to ? from : to;
        if (from != to) {
            directions++;
            branch->axis = a;
            branch->count = abs(to - from);
            branch->sign = to > from ? 1 : -1;
        }
    }
    if (item->type == KOSHI_PORT_LUMPED && !model->openfdtd &&
        (directions > 1 || item->width > 0 || koshi_oblique_wire_under(scene, item)))
        return koshi_lay_strands(scene, item, label, branch);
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

/* An edge whose middle would lie in a plane of symmetry is two, one on each side. */
static void take_nearest_edge(const koshi_model *model, const koshi_mesh *mesh, const koshi_lumped *item,
                              koshi_branch *branch) {
    for (int a = 0; a < 3; a++)
        branch->at[a] = koshi_nearest_signed(model, mesh, a, a == item->axis, item->at[a]);
    if (koshi_is_halved(model, item->axis) &&
        koshi_side_of_plane(model, item, item->axis, model->symmetry.planes[item->axis].at) == 0) {
        branch->at[item->axis] = -1;
        branch->count = 2;
    }
}

static koshi_status place_branch(const koshi_scene *scene, const char *noun, const koshi_lumped *item, int index,
                                 bool drives, koshi_branch *branch) {
    const koshi_model *model = scene->model;
    const koshi_mesh *mesh = scene->mesh;
    const koshi_label label = koshi_name_of(noun, item->name, index);
    const bool single = koshi_given(&item->origin, "at");
    *branch = (koshi_branch){.axis = item->axis, .count = 1, .sign = item->reversed ? -1 : 1};
    KOSHI_TRY(single ? koshi_require_inside(model, mesh, item, label.text, "at", item->at)
                     : span_branch(scene, item, label.text, drives, branch));
    if (single)
        take_nearest_edge(model, mesh, item, branch);
    for (int a = 0; a < 3 && drives; a++) {
        const int node = abs(branch->at[a]);
        const koshi_wall wall = mesh->axes[a].wall[node != 0];
        if (a != branch->axis && node % mesh->axes[a].cells == 0 && wall != KOSHI_WALL_PMC &&
            wall != KOSHI_WALL_PERIODIC && (node || !koshi_is_halved(model, a)))
            return refuse_in_wall(model, mesh, koshi_where(item->origin.node, single ? "at" : "from"), label.text, a,
                                  node != 0);
    }
    return KOSHI_OK;
}

static bool share_an_edge(const koshi_branch *a, const koshi_branch *b) {
    bool shares = a->axis == b->axis;
    for (int d = 0; d < 3; d++)
        shares = shares && (d == a->axis ? a->at[d] < b->at[d] + b->count && b->at[d] < a->at[d] + a->count
                                         : a->at[d] == b->at[d]);
    return shares;
}

/* Far from the signals a part may be shorter than a cell. It takes the nearest edge, and none if that is taken. */
static void place_incidental(const koshi_model *model, const koshi_mesh *mesh, int index, koshi_branches *out) {
    const koshi_lumped *part = &model->loads.items[index];
    koshi_branch *branch = &out->loads[index];
    const int a = part->from[0] != part->to[0] ? 0 : part->from[1] != part->to[1] ? 1 : 2;
    *branch = (koshi_branch){.axis = a, .sign = part->to[a] > part->from[a] ? 1 : -1};
    bool is_inside = true;
    for (int d = 0; d < 3; d++) {
        branch->at[d] = koshi_nearest(&mesh->axes[d], false, fmin(part->from[d], part->to[d]));
        is_inside = is_inside && branch->at[d] % mesh->axes[d].cells != 0;
    }
    branch->count = koshi_nearest(&mesh->axes[a], false, fmax(part->from[a], part->to[a])) - branch->at[a];
    if (branch->count == 0) {
        branch->at[a] = koshi_nearest(&mesh->axes[a], true, (part->from[a] + part->to[a]) / 2);
        branch->count = 1;
    }
    branch->length = mesh->axes[a].nodes[branch->at[a] + branch->count] - mesh->axes[a].nodes[branch->at[a]];
    for (int n = -model->ports.count; n < index; n++)
        if (!is_inside || share_an_edge(branch, n < 0 ? &out->ports[n + model->ports.count] : &out->loads[n]))
            branch->count = 0;
}

static koshi_status place_hidden_probes(const koshi_model *model, const koshi_mesh *mesh, koshi_branches *out) {
    const koshi_lumped *first = model->probes.items;
    if (!first || !koshi_given(&first->origin, "travel"))
        return KOSHI_OK;
    const int a = first->travel / 2, at = out->probes[0].at[a];
    const koshi_axis *axis = &mesh->axes[a];
    const bool along = a == out->probes[0].axis;
    if (out->probes[0].is_spread || at < 1 || at + (along ? out->probes[0].count : 0) >= axis->cells) {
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

/* Takes a row of edges with a signed index into the part that is solved. Gives the factor that its voltage gains. */
static int fold_row(const koshi_model *model, int axis, int at[3], int *count, bool *is_moved) {
    int parity = 1;
    for (int a = 0; a < 3; a++) {
        const int first = at[a], last = first + (a == axis ? *count : 0);
        if (first >= 0)
            continue;
        *is_moved = true;
        at[a] = koshi_max(0, -last);
        *count = last > 0 ? last : *count;
        parity *= last > 0 ? 1 : koshi_parity(model, a, axis);
    }
    return parity;
}

static koshi_status list_row(const koshi_model *model, const koshi_mesh *mesh, koshi_branch *branch) {
    const koshi_axis *axis = &mesh->axes[branch->axis];
    const int first = branch->at[branch->axis];
    branch->length = koshi_signed_position(axis, first + branch->count) - koshi_signed_position(axis, first);
    for (int cell = first; cell < first + branch->count; cell++) {
        koshi_branch_edge edge = {branch->axis,
                                  {branch->at[0], branch->at[1], branch->at[2]},
                                  branch->sign,
                                  koshi_cell_width(axis, koshi_folded_index(true, cell)) / branch->length,
                                  1};
        edge.at[edge.axis] = cell;
        KOSHI_APPEND(model->scope.arena, branch->edges.items, branch->edges.count, edge);
    }
    return KOSHI_OK;
}

/* Lists the edges of a row, and folds them and the row. An edge in an electric plane has no field to act on. */
static koshi_status fold_branch(const koshi_model *model, const koshi_mesh *mesh, const koshi_lumped *item,
                                koshi_branch *branch) {
    if (!branch->is_spread)
        KOSHI_TRY(list_row(model, mesh, branch));
    branch->is_image = true;
    for (koshi_branch_edge *edge = branch->edges.items; edge < branch->edges.items + branch->edges.count; edge++) {
        edge->sign *= fold_row(model, edge->axis, edge->at, &(int){1}, &edge->is_image);
        for (int a = 0; a < 3; a++) {
            const koshi_mirror *plane = &model->symmetry.planes[a];
            if (!koshi_is_halved(model, a) || a == edge->axis || edge->at[a] > 0)
                continue;
            edge->halvings++;
            edge->is_image =
                edge->is_image || !plane->is_magnetic || koshi_side_of_plane(model, item, a, plane->at) < 0;
        }
        branch->is_image = branch->is_image && edge->is_image;
    }
    branch->sign *= fold_row(model, branch->axis, branch->at, &branch->count, &branch->is_folded);
    return KOSHI_OK;
}

koshi_status koshi_place_branches(const koshi_scene *scene, koshi_branches *out) {
    const koshi_model *model = scene->model;
    const koshi_mesh *mesh = scene->mesh;
    KOSHI_NEW(model->scope.arena, out->ports, model->ports.count);
    KOSHI_NEW(model->scope.arena, out->loads, model->loads.count);
    KOSHI_NEW(model->scope.arena, out->probes, model->probes.count + 2);
    for (int n = 0; n < model->ports.count; n++) {
        const koshi_lumped *port = &model->ports.items[n];
        if (!koshi_has_corners(port))
            KOSHI_TRY(place_branch(scene, "port", port, n, port->type == KOSHI_PORT_LUMPED, &out->ports[n]));
    }
    for (int n = 0; n < model->loads.count; n++)
        if (model->loads.items[n].is_incidental && koshi_symmetric_copies(model) == 1)
            place_incidental(model, mesh, n, out);
        else
            KOSHI_TRY(place_branch(scene, "load", &model->loads.items[n], n, true, &out->loads[n]));
    for (int n = 0; n < model->probes.count; n++)
        KOSHI_TRY(place_branch(scene, "probe", &model->probes.items[n], n, false, &out->probes[n]));
    out->probe_count = model->probes.count;
    KOSHI_TRY(place_hidden_probes(model, mesh, out));
    for (int n = 0; n < model->ports.count; n++) {
        if (!koshi_has_corners(&model->ports.items[n]))
            KOSHI_TRY(fold_branch(model, mesh, &model->ports.items[n], &out->ports[n]));
        if (model->ports.items[n].type != KOSHI_PORT_LUMPED)
            KOSHI_TRY(koshi_place_feed(model, mesh, n, &out->ports[n]));
    }
    for (int n = 0; n < model->loads.count; n++)
        KOSHI_TRY(fold_branch(model, mesh, &model->loads.items[n], &out->loads[n]));
    for (int n = 0; n < out->probe_count; n++)
        KOSHI_TRY(fold_branch(model, mesh, &model->probes.items[n < model->probes.count ? n : 0], &out->probes[n]));
    out->signal_count = 2 * model->ports.count + out->probe_count;
    out->drive_count = model->ports.count;
    return KOSHI_OK;
}

koshi_status koshi_list_gaps(const koshi_model *model, const koshi_branches *branches, koshi_fixtures *out) {
    for (int n = -model->ports.count; n < model->loads.count; n++) {
        const koshi_branch *branch = n < 0 ? &branches->ports[n + model->ports.count] : &branches->loads[n];
        const bool is_gap = n >= 0 || model->ports.items[n + model->ports.count].type == KOSHI_PORT_LUMPED;
        KOSHI_APPEND(model->scope.arena, out->gaps.items, out->gaps.count,
                     (koshi_edge_row){branch->axis,
                                      {branch->at[0], branch->at[1], branch->at[2]},
                                      !is_gap || branch->is_spread || branch->is_image ? 0 : branch->count});
    }
    out->joined_gaps = out->gaps.count;
    for (int n = -model->ports.count; n < model->loads.count; n++) {
        const koshi_branch *branch = n < 0 ? &branches->ports[n + model->ports.count] : &branches->loads[n];
        for (int e = 0; e < branch->edges.count && branch->is_spread; e++) {
            const koshi_branch_edge *edge = &branch->edges.items[e];
            if (!edge->is_image)
                KOSHI_APPEND(model->scope.arena, out->gaps.items, out->gaps.count,
                             (koshi_edge_row){edge->axis, {edge->at[0], edge->at[1], edge->at[2]}, 1});
        }
    }
    return KOSHI_OK;
}
