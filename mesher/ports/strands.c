#include "mesher/ports/strands.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "mesher/cells/seal.h"
#include "mesher/cells/walk.h"
#include "mesher/geometry/stack.h"
#include "mesher/layout/folding.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STRANDS_IN_CELL = 8, MOST_STRANDS = 20000 };

/* The part of `direction` that is normal to the element, as a unit vector. False if there is none. */
static bool make_normal(const koshi_lumped *item, const double direction[3], double out[3]) {
    const double length = koshi_distance(item->from, item->to), size = koshi_norm(direction);
    double run[3], normal[3];
    for (int a = 0; a < 3; a++)
        run[a] = (item->to[a] - item->from[a]) / length;
    for (int a = 0; a < 3; a++)
        normal[a] = direction[a] - koshi_dot(direction, run) * run[a];
    if (!(koshi_norm(normal) > 1e-3 * size))
        return false;
    for (int a = 0; a < 3; a++)
        out[a] = normal[a] / koshi_norm(normal);
    return true;
}

/* Metal at the ends counts for a direction within the width. Beyond, it counts a little against it, since a strip ends
 * sooner across than along. */
static int rate_direction(const koshi_stack *stack, const koshi_lumped *item, const double across[3]) {
    static const double offsets[] = {0.2, 0.45, 0.6, 1, 2, 4};
    int score = 0;
    for (size_t n = 0; n < 4 * KOSHI_COUNT(offsets); n++) {
        const double offset = offsets[n / 4], *end = n / 2 % 2 ? item->to : item->from;
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = end[a] + (n % 2 ? offset : -offset) * item->width * across[a];
        if (koshi_point_is_metal(stack, point, 1e-3 * fmin(item->width, koshi_distance(item->from, item->to))))
            score += offset < 0.5 ? 100 : -1;
    }
    return score;
}

static koshi_status orient(const koshi_model *model, const koshi_geometry *geometry, koshi_lumped *item) {
    koshi_diagnostics *diag = koshi_diagnostics_of(model);
    const koshi_position where = koshi_where(item->origin.node, "width");
    if (item->width == 0)
        return koshi_given(&item->origin, "across")
                   ? koshi_refuse(diag, where, "'across' is the direction of a 'width'; add that")
                   : KOSHI_OK;
    if (item->type != KOSHI_PORT_LUMPED || koshi_given(&item->origin, "at") || model->openfdtd)
        return koshi_refuse(diag, where,
                            "'width' is for a lumped port or a load with 'from' and 'to', under the accurate rules");
    if (koshi_given(&item->origin, "across"))
        return make_normal(item, item->across, item->across)
                   ? KOSHI_OK
                   : koshi_refuse(diag, koshi_where(item->origin.node, "across"),
                                  "'across' must point away from the line between 'from' and 'to'; turn it");
    koshi_stack stack = {0};
    const double reach = 5 * item->width + koshi_distance(item->from, item->to);
    KOSHI_TRY(koshi_gather_stack(model->scope.arena, geometry, koshi_bounds_of(item->from, item->from, reach), &stack));
    int best = 0;
    bool is_tie = true;
    for (int a = 0; a < 3; a++) {
        double across[3];
        const int score = make_normal(item, item->own_axes[a], across) ? rate_direction(&stack, item, across) : -1;
        if (score == best && fabs(koshi_dot(across, item->across)) < 0.999)
            is_tie = true;
        if (score > best) {
            memcpy(item->across, across, sizeof across);
            best = score;
            is_tie = false;
        }
    }
    koshi_free(model->scope.arena, stack.numbers);
    return is_tie ? koshi_refuse(diag, where,
                                 "the metal at its ends does not show which way this width runs; add a direction, as "
                                 "in across: [0, 1, 0]")
                  : KOSHI_OK;
}

koshi_status koshi_orient_widths(koshi_model *model, const koshi_geometry *geometry) {
    for (int n = 0; n < model->ports.count; n++)
        KOSHI_TRY(orient(model, geometry, &model->ports.items[n]));
    for (int n = 0; n < model->loads.count; n++)
        KOSHI_TRY(orient(model, geometry, &model->loads.items[n]));
    return KOSHI_OK;
}

typedef struct {
    const koshi_scene *scene;
    const koshi_lumped *item;
    koshi_arena *scratch;
    double run[3]; /* from its first end to its second */
    koshi_stack stack;
    int (*path)[3];        /* the nodes of the strand in hand */
    koshi_catalogue known; /* of the branch's edges, as axis and node */
    koshi_branch *out;
} layer;

static void position_of(const layer *l, const int node[3], double point[3]) {
    for (int a = 0; a < 3; a++)
        point[a] = koshi_signed_position(&l->scene->mesh->axes[a], node[a]);
}

/* A thin, tilted wall holds few nodes itself, but its staircase does. */
static koshi_status test_stairs(layer *l, const int node[3], bool *is_metal) {
    const koshi_mesh *mesh = l->scene->mesh;
    const koshi_slots own = {{node[0], node[1], node[2]}, {node[0] + 1, node[1] + 1, node[2] + 1}};
    KOSHI_TRY(koshi_gather_stack(l->scratch, &l->scene->geometry, koshi_space_round(mesh, own, 2, 2, 0), &l->stack));
    for (int way = 0; way < 6 && !*is_metal && koshi_may_need_sealing(&l->stack); way++) {
        const int axis = way / 2;
        int at[3] = {node[0], node[1], node[2]};
        at[axis] -= way % 2;
        *is_metal = at[axis] >= 0 && at[axis] < mesh->axes[axis].cells && koshi_edge_seals(&l->stack, mesh, axis, at);
    }
    return KOSHI_OK;
}

static koshi_status test_node(layer *l, const int node[3], bool *is_metal) {
    const koshi_mesh *mesh = l->scene->mesh;
    double point[3];
    *is_metal = false;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        const int folded = abs(node[a]);
        point[a] = axis->nodes[folded];
        *is_metal =
            *is_metal || (folded % axis->cells == 0 && l->scene->model->walls[a][folded > 0] == KOSHI_WALL_PEC &&
                          (folded > 0 || !koshi_is_halved(l->scene->model, a)));
    }
    const double slack = koshi_mesh_slack(mesh);
    KOSHI_TRY(koshi_gather_stack(l->scratch, &l->scene->geometry, koshi_bounds_of(point, point, slack), &l->stack));
    *is_metal = *is_metal || koshi_point_is_metal(&l->stack, point, slack);
    return *is_metal ? KOSHI_OK : test_stairs(l, (int[]){abs(node[0]), abs(node[1]), abs(node[2])}, is_metal);
}

/* A corner of the cell round a strand's end. */
typedef struct {
    int node[3];
    double distance; /* from the end, in cells */
    bool is_metal;
} corner;

static koshi_status list_corners(layer *l, const double point[3], corner corners[8]) {
    const koshi_model *model = l->scene->model;
    const koshi_mesh *mesh = l->scene->mesh;
    for (int n = 0; n < 8; n++) {
        corners[n].distance = 0;
        for (int a = 0; a < 3; a++) {
            const koshi_axis *axis = &mesh->axes[a];
            const int nearest = koshi_nearest_signed(model, mesh, a, false, point[a]);
            const double miss = point[a] - koshi_signed_position(axis, nearest);
            const int step = n >> a & 1 && fabs(miss) > koshi_mesh_slack(mesh) ? (miss > 0 ? 1 : -1) : 0;
            const int node = koshi_clamp(nearest + step, koshi_is_halved(model, a) ? -axis->cells : 0, axis->cells);
            corners[n].node[a] = node;
            corners[n].distance += pow((point[a] - koshi_signed_position(axis, node)) /
                                           koshi_cell_width(axis, koshi_folded_index(true, nearest - (miss < 0))),
                                       2);
        }
        KOSHI_TRY(test_node(l, corners[n].node, &corners[n].is_metal));
    }
    return KOSHI_OK;
}

/* The nearest two corners, in metal if any is, between which a strand never runs backwards or sideways. */
static koshi_status choose_ends(layer *l, double points[2][3], corner ends[2]) {
    corner corners[2][8];
    double least = INFINITY;
    for (int end = 0; end < 2; end++) {
        KOSHI_TRY(list_corners(l, points[end], corners[end]));
        ends[end] = corners[end][0];
    }
    for (int n = 0; n < 64; n++) {
        const corner *p = &corners[0][n % 8], *q = &corners[1][n / 8];
        const double cost = p->distance + q->distance + 10 * (!p->is_metal + !q->is_metal);
        bool goes_forwards = memcmp(p->node, q->node, sizeof p->node) != 0;
        for (int a = 0; a < 3; a++)
            goes_forwards = goes_forwards && (p->node[a] == q->node[a] || (q->node[a] - p->node[a]) * l->run[a] > 0);
        if (goes_forwards && cost < least)
            least = cost, ends[0] = *p, ends[1] = *q;
    }
    return KOSHI_OK;
}

/* How far along the element a node lies, from 0 to 1, and how far from the line through `start`. */
static double project(const layer *l, const int node[3], const double start[3], double *distance) {
    double point[3], normal[3];
    position_of(l, node, point);
    for (int a = 0; a < 3; a++)
        point[a] -= start[a];
    koshi_cross(point, l->run, normal);
    *distance = koshi_norm(normal);
    return koshi_dot(point, l->run) / koshi_dot(l->run, l->run);
}

static koshi_status climb(layer *l, const corner ends[2], const double start[3], int *steps) {
    const int *last = ends[1].node;
    *steps = abs(last[0] - ends[0].node[0]) + abs(last[1] - ends[0].node[1]) + abs(last[2] - ends[0].node[2]);
    KOSHI_NEED(l->path = koshi_reserve(l->scratch, l->path, (size_t)*steps + 1, sizeof *l->path));
    memcpy(l->path[0], ends[0].node, sizeof *l->path);
    for (int step = 0; step < *steps; step++) {
        double least = INFINITY, distance;
        for (int a = 0; a < 3; a++) {
            int next[3] = {l->path[step][0], l->path[step][1], l->path[step][2]};
            if (next[a] == last[a])
                continue;
            next[a] += last[a] > next[a] ? 1 : -1;
            project(l, next, start, &distance);
            if (distance < least) {
                least = distance;
                memcpy(l->path[step + 1], next, sizeof next);
            }
        }
    }
    return KOSHI_OK;
}

/* Leaves out the steps at each end that stay within a terminal. A strand that is all metal cuts its wire, as drawn. */
static koshi_status trim(layer *l, int range[2]) {
    int open[2] = {-1, -1}; /* the first and the last node that is not metal */
    for (int n = range[0]; n <= range[1]; n++) {
        bool is_metal;
        KOSHI_TRY(test_node(l, l->path[n], &is_metal));
        open[0] = open[0] < 0 && !is_metal ? n : open[0];
        open[1] = is_metal ? open[1] : n;
    }
    if (open[0] >= 0) {
        range[0] = koshi_max(range[0], open[0] - 1);
        range[1] = koshi_min(range[1], open[1] + 1);
    }
    return KOSHI_OK;
}

/* Until all strands are laid, an edge's share is the sum of theirs, each times its portion. */
static koshi_status add_step(layer *l, const int from[3], const int to[3], double share, double portion) {
    koshi_branch_edge edge = {0};
    for (int a = 0; a < 3; a++) {
        edge.at[a] = koshi_min(from[a], to[a]);
        if (from[a] != to[a])
            edge.axis = a, edge.sign = to[a] - from[a];
    }
    uint32_t number;
    koshi_branch *out = l->out;
    KOSHI_TRY(koshi_catalogue_add(&l->known, (int[]){edge.axis, edge.at[0], edge.at[1], edge.at[2]}, &number));
    if ((int)number == out->edges.count)
        KOSHI_APPEND(l->scene->model->scope.arena, out->edges.items, out->edges.count, edge);
    out->edges.items[number].portion += portion;
    out->edges.items[number].share += portion * share;
    return KOSHI_OK;
}

static void take_row(layer *l, const int range[2]) {
    koshi_branch *out = l->out;
    const int *first = l->path[range[0]];
    for (int a = 0; a < 3; a++)
        out->axis = l->path[range[0] + 1][a] != first[a] ? a : out->axis;
    out->sign = l->path[range[0] + 1][out->axis] - first[out->axis];
    out->count = 1;
    while (range[0] + out->count < range[1] &&
           l->path[range[0] + out->count + 1][out->axis] != l->path[range[0] + out->count][out->axis])
        out->count++;
    for (int end = 0; end < 2; end++)
        memcpy(out->terminals[end], l->path[range[end]], sizeof out->at);
    memcpy(out->at, out->sign > 0 ? first : l->path[range[0] + out->count], sizeof out->at);
}

/* On an oblique wire any other staircase would be shorted by the wire's own. So the element takes the edges of that,
 * each by how much of it they cover. One that is shorter than a step is stretched to it, which keeps its centre. */
static koshi_status follow_wire(layer *l, const koshi_solid *wire) {
    const double least_share = 0.02;
    const bool is_reversed = koshi_dot(wire->path[wire->steps], l->run) < koshi_dot(wire->path[0], l->run);
    double *places, half = 0.5, distance; /* along the element, from its middle, in its lengths */
    KOSHI_NEW(l->scratch, l->path, wire->steps + 1);
    KOSHI_NEW(l->scratch, places, wire->steps + 1);
    for (int n = 0; n <= wire->steps; n++) {
        const double *point = wire->path[is_reversed ? wire->steps - n : n];
        for (int a = 0; a < 3; a++)
            l->path[n][a] = koshi_nearest(&l->scene->mesh->axes[a], false, point[a]);
        places[n] = project(l, l->path[n], l->item->from, &distance) - 0.5;
        if (n && places[n - 1] <= 0 && places[n] >= 0)
            half = fmax(half, (places[n] - places[n - 1]) / 2);
    }
    int range[2] = {0, wire->steps};
    while (range[1] - range[0] > 1 && places[range[0] + 1] < (2 * least_share - 1) * half)
        range[0]++;
    while (range[1] - range[0] > 1 && places[range[1] - 1] > (1 - 2 * least_share) * half)
        range[1]--;
    for (int n = range[0]; n < range[1]; n++) {
        const double start = n == range[0] ? -half : places[n], end = n + 1 == range[1] ? half : places[n + 1];
        KOSHI_TRY(add_step(l, l->path[n], l->path[n + 1], (end - start) / (2 * half), 1));
    }
    take_row(l, range);
    return KOSHI_OK;
}

static koshi_status lay_strand(layer *l, int number, int count, int *steps) {
    const koshi_lumped *item = l->item;
    double points[2][3], before = 0, distance;
    for (int a = 0; a < 3; a++) {
        const double aside = ((number + 0.5) / count - 0.5) * item->width * item->across[a];
        points[0][a] = item->from[a] + aside;
        points[1][a] = item->to[a] + aside;
    }
    corner ends[2];
    KOSHI_TRY(choose_ends(l, points, ends));
    KOSHI_TRY(climb(l, ends, points[0], steps));
    int range[2] = {0, *steps};
    KOSHI_TRY(trim(l, range));
    for (int n = range[0]; n < range[1]; n++) {
        const double potential =
            n + 1 == range[1] ? 1 : fmax(0, fmin(1, project(l, l->path[n + 1], points[0], &distance)));
        KOSHI_TRY(add_step(l, l->path[n], l->path[n + 1], potential - before, 1.0 / count));
        before = potential;
    }
    l->out->loose_ends = koshi_max(l->out->loose_ends, !ends[0].is_metal + !ends[1].is_metal);
    if (*steps && number == count / 2)
        take_row(l, range);
    return KOSHI_OK;
}

const koshi_solid *koshi_oblique_wire_under(const koshi_scene *scene, const koshi_lumped *item) {
    const koshi_solid *wire = koshi_wire_under(&scene->geometry, item);
    const bool is_oblique = wire && wire->kind == KOSHI_SOLID_PATH && wire->steps &&
                            koshi_axis_between(wire->shape, koshi_mesh_slack(scene->mesh), 0) < 0;
    return is_oblique ? wire : NULL;
}

static koshi_status lay_all(layer *l, const char *label) {
    const koshi_model *model = l->scene->model;
    const koshi_mesh *mesh = l->scene->mesh;
    const koshi_lumped *item = l->item;
    double cells = 0; /* that the width could span */
    for (int a = 0; a < 3; a++) {
        l->run[a] = fabs(item->to[a] - item->from[a]) > koshi_mesh_slack(mesh) ? item->to[a] - item->from[a] : 0;
        cells += item->width * fabs(item->across[a]) / mesh->axes[a].smallest;
    }
    for (int n = 0; n < 4; n++) {
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = (n / 2 ? item->to : item->from)[a] + (n % 2 - 0.5) * item->width * item->across[a];
        KOSHI_TRY(koshi_require_inside(model, mesh, item, label, "width", point));
    }
    const int count = 1 + 2 * (int)ceil(fmin(MOST_STRANDS, STRANDS_IN_CELL * cells) / 2);
    const koshi_solid *wire = koshi_oblique_wire_under(l->scene, item);
    if (wire)
        KOSHI_TRY(follow_wire(l, wire));
    for (int n = 0, steps; n < count && !wire; n++) {
        KOSHI_TRY(lay_strand(l, n, count, &steps));
        if (steps == 0)
            return koshi_refuse(koshi_diagnostics_of(model), koshi_where(item->origin.node, "to"),
                                "%s is shorter than a cell, so both ends fall on one node; refine the mesh there",
                                label);
    }
    for (int n = 0; n < l->out->edges.count; n++) { /* an edge with none of the voltage is all but a short */
        koshi_branch_edge *edge = &l->out->edges.items[n];
        edge->share = fmax(1e-4, edge->share / edge->portion);
    }
    return KOSHI_OK;
}

koshi_status koshi_lay_strands(const koshi_scene *scene, const koshi_lumped *item, const char *label,
                               koshi_branch *out) {
    koshi_arena scratch = {.diag = koshi_diagnostics_of(scene->model)};
    *out = (koshi_branch){.length = koshi_distance(item->from, item->to), .is_spread = true};
    const koshi_status status =
        lay_all(&(layer){scene, item, &scratch, .known = {&scratch, 4 * sizeof(int)}, .out = out}, label);
    koshi_arena_release(&scratch);
    return status;
}
