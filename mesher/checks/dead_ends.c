#include "mesher/checks/dead_ends.h"

#include "common/numbers.h"

#include <math.h>

/* A port's line, followed one way. */
typedef struct {
    const koshi_problem *problem;
    koshi_cell_reader *cells;
    const koshi_branch *branch;
    bool is_guide;
    int direction;
} outlook;

/* What the edge along the line from a node holds: metal as -1, a guide's filling by its first material, and the rest as
 * 0. */
static int edge_from(const outlook *o, const int across[3], int node) {
    const int axis = o->branch->feed.axis;
    int at[3] = {across[0], across[1], across[2]};
    at[axis] = node;
    if (koshi_conducts(o->cells, at, axis, o->direction, false))
        return -1;
    at[axis] -= o->direction < 0;
    return o->is_guide ? koshi_read_sample(o->cells, axis, at).blend.material[0] : 0;
}

/* Compares the cells that follow two nodes, over a guide with its walls, or a strip with the nodes round it. */
static bool same_section(const outlook *o, int first, int second) {
    const koshi_feed *feed = &o->branch->feed;
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        low[a] = a == feed->axis ? 0 : koshi_max(0, feed->low[a] - !o->is_guide);
        high[a] = a == feed->axis ? 1 : 1 + koshi_min(o->problem->mesh.axes[a].cells, feed->high[a] + !o->is_guide);
    }
    KOSHI_FOR_BOX (at, low, high)
        if (edge_from(o, at, first) != edge_from(o, at, second))
            return false;
    return true;
}

/* Whether the line stops dead at a node: a strip ends, or a guide is shorted or opens onto nothing. */
static bool stops_at(const outlook *o, int node) {
    const koshi_problem *problem = o->problem;
    const koshi_branch *branch = o->branch;
    const int axis = branch->feed.axis;
    int at[3] = {branch->at[0], branch->at[1], branch->at[2]};
    at[axis] = node;
    if (!o->is_guide) {
        at[branch->axis] += branch->sign > 0 ? branch->count : 0;
        return edge_from(o, at, node) >= 0;
    }
    bool shorted = true, opens = true;
    for (int n = 0; n < branch->count; n++, at[branch->axis]++)
        shorted = shorted && koshi_conducts(o->cells, at, branch->axis, 1, false);
    const double next = problem->mesh.axes[axis].nodes[node + o->direction];
    for (const koshi_solid *solid = problem->scene.geometry.solids;
         solid < problem->scene.geometry.solids + problem->model.geometry.count; solid++)
        opens = opens && (solid->material == KOSHI_VACUUM ||
                          (o->direction > 0 ? solid->high[axis] < next : solid->low[axis] > next));
    return shorted || opens;
}

static bool meets_any(const outlook *o, const koshi_branch *branches, int count) {
    const int axis = o->branch->feed.axis;
    for (const koshi_branch *other = branches; other < branches + count; other++)
        if ((other->at[axis] - o->branch->at[axis]) * o->direction > 1)
            return true;
    return false;
}

/* The length of a uniform line that leads to nothing; infinite if it leads to something. */
static double dead_end_length(const outlook *o) {
    const koshi_problem *problem = o->problem;
    const koshi_axis *axis = &problem->mesh.axes[o->branch->feed.axis];
    if (meets_any(o, problem->branches.ports, problem->model.ports.count) ||
        meets_any(o, problem->branches.loads, problem->model.loads.count) || axis->wall[0] == KOSHI_WALL_PERIODIC)
        return INFINITY;
    const int start = o->branch->at[o->branch->feed.axis], wall = o->direction > 0 ? axis->cells : 0;
    const int reference =
        o->direction == o->branch->feed.direction ? start : start - o->direction; /* the port's own cell */
    int end = start;
    while (end != wall && same_section(o, reference, end))
        end += o->direction;
    return end == wall || stops_at(o, end) ? fabs(axis->nodes[end] - axis->nodes[start]) : INFINITY;
}

void koshi_check_dead_ends(const koshi_problem *problem, koshi_cell_reader *cells) {
    for (int p = 0; p < problem->model.ports.count; p++) {
        const koshi_lumped *port = &problem->model.ports.items[p];
        const koshi_branch *branch = &problem->branches.ports[p];
        if (port->type == KOSHI_PORT_LUMPED || port->mode > 0)
            continue;
        const bool is_guide = koshi_has_corners(port);
        const double ahead = dead_end_length(&(outlook){problem, cells, branch, is_guide, branch->feed.direction});
        if (isfinite(ahead) &&
            dead_end_length(&(outlook){problem, cells, branch, is_guide, -branch->feed.direction}) > 2 * ahead)
            koshi_warn(koshi_diagnostics_of(&problem->model), koshi_where(port->origin.node, "travel"),
                       "%s faces %s of line that leads nowhere, and has the rest of the model behind it; 'travel' "
                       "points into the model, so it may be meant as %c%s",
                       koshi_name_of("port", port->name, p).text, koshi_with_prefix(ahead, "m").text,
                       branch->feed.direction > 0 ? '-' : '+', koshi_axis_names[branch->feed.axis]);
    }
}
