#include "mesher/checks/branches.h"

#include "common/numbers.h"
#include "mesher/ports/gap_capacitance.h"

#include <math.h>

enum { MOST_NODES = 4096 }; /* among which a short is looked for: those round a straight gap of 450 edges */

typedef struct {
    koshi_cell_reader *cells;
    int low[3], high[3];
    bool is_reached[MOST_NODES];
} flood;

static bool *mark_of(flood *f, const int node[3]) {
    int index = 0;
    for (int a = 0; a < 3; a++)
        index = index * (f->high[a] - f->low[a] + 1) + node[a] - f->low[a];
    return &f->is_reached[index];
}

static void spread_through_metal(flood *f, const int node[3]) {
    bool *is_reached = mark_of(f, node);
    if (*is_reached)
        return;
    *is_reached = true;
    for (int way = 0; way < 6; way++) {
        const int a = way / 2, step = way % 2 ? 1 : -1;
        int next[3] = {node[0], node[1], node[2]};
        next[a] += step;
        if (next[a] >= f->low[a] && next[a] <= f->high[a] && koshi_conducts(f->cells, node, a, step, false))
            spread_through_metal(f, next);
    }
}

/* Whether metal joins the gap's two ends within a cell of it. */
static bool is_shorted(koshi_cell_reader *cells, const koshi_branch *branch) {
    flood f = {cells};
    int ends[2][3];
    int64_t nodes = 1;
    for (int a = 0; a < 3; a++) {
        for (int end = 0; end < 2; end++)
            ends[end][a] = branch->is_spread ? branch->terminals[end][a]
                                             : branch->at[a] + (a == branch->axis) * end * branch->count;
        const int least = koshi_min(ends[0][a], ends[1][a]);
        f.low[a] = koshi_max(0, least - 1);
        f.high[a] = koshi_max(ends[0][a], ends[1][a]) + 1;
        nodes *= f.high[a] - f.low[a] + 1;
        if (least < 0 || nodes > MOST_NODES)
            return false;
    }
    spread_through_metal(&f, ends[0]);
    return *mark_of(&f, ends[1]);
}

static int loose_ends(koshi_cell_reader *cells, const koshi_branch *branch) {
    int loose = 0;
    for (int end = 0; end < 2; end++) {
        int node[3] = {branch->at[0], branch->at[1], branch->at[2]};
        node[branch->axis] += end * branch->count;
        bool touches = node[branch->axis] == 0 && koshi_is_halved(cells->scene->model, branch->axis);
        for (int way = 0; way < 6; way++)
            if (way / 2 != branch->axis || way % 2 == end)
                touches = touches || koshi_conducts(cells, node, way / 2, way % 2 ? 1 : -1, true);
        loose += !touches;
    }
    return loose;
}

/* How far a point is from the mesh line that it was given, along one axis; 0 if that is within a 50th of a cell. */
static double miss(const koshi_axis *axis, double position) {
    const int node = koshi_nearest(axis, false, position);
    const double distance = fabs(axis->nodes[node] - position);
    return distance > 0.02 * koshi_cell_width(axis, node - (position < axis->nodes[node])) ? distance : 0;
}

/* A single edge is the one nearest its point in any case, so only its place across counts. An automatic mesh takes a
 * port on top of a board's copper, or at a rim, to the line that stands for that. */
static void check_place(const koshi_model *model, const koshi_mesh *mesh, const koshi_lumped *item, const char *label,
                        const koshi_branch *branch) {
    const bool single = koshi_given(&item->origin, "at");
    double moved[3] = {0, 0, 0};
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        const double low = single ? item->at[a] : fmin(item->from[a], item->to[a]);
        const double high = single ? item->at[a] : fmax(item->from[a], item->to[a]);
        if (!koshi_is_automatic(model, a) && !(single && a == branch->axis))
            moved[a] = fmax(miss(axis, low), miss(axis, high));
    }
    if (koshi_norm(moved) > 0)
        koshi_warn(koshi_diagnostics_of(model), item->origin.node->where,
                   "%s lies between mesh lines and was moved %s to the nearest; put a mesh line through it", label,
                   koshi_with_prefix(koshi_norm(moved), "m").text);
}

static void check_branch(koshi_cell_reader *cells, bool is_port, const koshi_lumped *item, int index,
                         const koshi_branch *branch) {
    koshi_diagnostics *diag = koshi_diagnostics_of(cells->scene->model);
    const koshi_label label = koshi_name_of(is_port ? "port" : "load", item->name, index);
    const koshi_position where = item->origin.node->where;
    if (branch->is_image)
        return;
    if (!branch->is_spread && !branch->is_folded)
        check_place(cells->scene->model, cells->scene->mesh, item, label.text, branch);
    const int loose = branch->is_spread ? branch->loose_ends : loose_ends(cells, branch);
    if (loose && item->width > 0)
        koshi_warn(diag, where, "%s has no conductor along part of an end; check its 'width' and its 'across'",
                   label.text);
    else if (is_shorted(cells, branch))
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
    koshi_check_gap_capacitance(cells, item, label.text, branch, is_port);
    if (branch->is_released)
        koshi_warn(diag, where,
                   "%s is not on a conductor, so OpenFDTD's rules record a false voltage after the pulse, which spoils "
                   "impedance "
                   "and gain; put a wire under it",
                   label.text);
}

void koshi_check_branches(const koshi_problem *problem, koshi_cell_reader *cells) {
    const koshi_model *model = &problem->model;
    for (int n = 0; n < model->ports.count; n++)
        if (model->ports.items[n].type == KOSHI_PORT_LUMPED)
            check_branch(cells, true, &model->ports.items[n], n, &problem->branches.ports[n]);
    for (int n = 0; n < model->loads.count; n++)
        if (!model->loads.items[n].is_incidental)
            check_branch(cells, false, &model->loads.items[n], n, &problem->branches.loads[n]);
}
