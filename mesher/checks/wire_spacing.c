#include "mesher/checks/wire_spacing.h"

#include "common/numbers.h"
#include "mesher/geometry/routes.h"

#include <math.h>
#include <string.h>

typedef struct {
    const koshi_problem *problem;
    koshi_cell_reader *cells;
    koshi_arena arena;
    koshi_routes routes;
    int *leg_of, *solid_of; /* a solid's leg, or -1; a leg's solid, or -1 for a port or load */
    koshi_catalogue nodes;  /* that wires pass through */
    int *owners;            /* the first leg at each of those */
    bool told;
} inspection;

static void add_leg(inspection *in, const double from[3], const double to[3], double radius, int solid) {
    koshi_leg *leg = &in->routes.legs[in->routes.count];
    memcpy(leg->from, from, sizeof leg->from);
    memcpy(leg->to, to, sizeof leg->to);
    /* A joint may be typed with few digits. */
    leg->reach = radius + 20 * koshi_mesh_slack(&in->problem->mesh);
    in->solid_of[in->routes.count++] = solid;
}

static koshi_status link_wires(inspection *in) {
    const koshi_model *model = &in->problem->model;
    const int most = model->geometry.count + model->ports.count + model->loads.count + 1;
    KOSHI_NEW(&in->arena, in->routes.legs, most);
    KOSHI_NEW(&in->arena, in->leg_of, most);
    KOSHI_NEW(&in->arena, in->solid_of, most);
    for (int s = 0; s < model->geometry.count; s++) {
        const koshi_shape *shape = &model->geometry.items[s];
        const bool is_wire = shape->shape == KOSHI_SHAPE_WIRE && shape->material_number == KOSHI_CONDUCTOR;
        in->leg_of[s] = is_wire ? in->routes.count : -1;
        if (is_wire)
            add_leg(in, shape->from, shape->to, shape->radius[0], s);
    }
    for (int n = -model->ports.count; n < model->loads.count; n++) {
        const koshi_lumped *item = n < 0 ? &model->ports.items[n + model->ports.count] : &model->loads.items[n];
        if (item->type == KOSHI_PORT_LUMPED && !koshi_given(&item->origin, "at"))
            add_leg(in, item->from, item->to, 0, -1);
    }
    return koshi_link_legs(&in->arena, &in->routes);
}

static void locate(const koshi_mesh *mesh, const int node[3], double point[3]) {
    for (int a = 0; a < 3; a++)
        point[a] = mesh->axes[a].nodes[node[a]];
}

/* Whether a leg at a node is only the continuation of an edge's own wire. Two places that snap to one node are up to a
 * cell's diagonal apart, and more round a bend. */
static bool is_same_stretch(inspection *in, const koshi_wire_edge *edge, int leg, const int node[3]) {
    const int own = in->leg_of[edge->solid - in->problem->scene.geometry.solids];
    const double limit = 2 * koshi_norm(edge->cell);
    double point[3];
    locate(&in->problem->mesh, node, point);
    koshi_follow_wires(&in->routes, own, point, limit);
    return koshi_route_length(&in->routes, leg, point) <= limit;
}

/* Wires that meet on a wall or on other metal are joined there in any case, and wires that are cut out are not. */
static bool is_bare_joint(const inspection *in, const int node[3]) {
    const koshi_problem *problem = in->problem;
    bool conducts = false;
    for (int way = 0; way < 6; way++) {
        const koshi_axis *axis = &problem->mesh.axes[way / 2];
        if (node[way / 2] == way % 2 * axis->cells && axis->wall[way % 2] == KOSHI_WALL_PEC)
            return false;
        conducts = conducts || koshi_conducts(in->cells, node, way / 2, way % 2 ? 1 : -1, false);
    }
    double point[3];
    locate(&problem->mesh, node, point);
    const koshi_slack slack = {koshi_mesh_slack(&problem->mesh), 0, 1e-6};
    for (int s = problem->model.geometry.count - 1; s >= 0 && conducts; s--)
        if (in->leg_of[s] < 0 && koshi_solid_contains(&problem->scene.geometry.solids[s], point, slack))
            return problem->scene.geometry.solids[s].material != KOSHI_CONDUCTOR;
    return conducts;
}

static void warn_of_joint(const inspection *in, const koshi_wire_edge *edge, int leg, const int node[3]) {
    const koshi_model *model = &in->problem->model;
    const koshi_shape *wire = edge->solid->shape, *other = &model->geometry.items[in->solid_of[leg]];
    const double unit = model->scope.unit[KOSHI_LENGTH];
    double point[3];
    locate(&in->problem->mesh, node, point);
    koshi_warn(koshi_diagnostics_of(&in->problem->model), wire->origin.node->where,
               "the mesh joins %s to %s at [%.4g, %.4g, %.4g], where they do not touch, which shorts them; make the "
               "cells there a third of the distance between the wires",
               koshi_shape_label(wire).text,
               other->number == wire->number ? "another of its copies" : koshi_shape_label(other).text, point[0] / unit,
               point[1] / unit, point[2] / unit);
}

static koshi_status check_joints(inspection *in, const koshi_wire_edge *edge) {
    const int own = in->leg_of[edge->solid - in->problem->scene.geometry.solids];
    for (int end = edge->step > 0; end < 2 && own >= 0 && !in->told; end++) {
        uint32_t number, known = in->nodes.count;
        KOSHI_TRY(koshi_catalogue_add(&in->nodes, edge->nodes[end], &number));
        if (number == known)
            KOSHI_APPEND(&in->arena, in->owners, known, own);
        const int other = in->owners[number];
        in->told = other != own && !koshi_legs_touch(&in->routes, own, other) &&
                   !is_same_stretch(in, edge, other, edge->nodes[end]) && is_bare_joint(in, edge->nodes[end]);
        if (in->told)
            warn_of_joint(in, edge, other, edge->nodes[end]);
    }
    return KOSHI_OK;
}

/* Whether the conductor at a node is a neighbour of an edge's wire, and not a step of its own staircase. A piece of
 * under three edges may be a stub on a plate, so for it only another wire counts. */
static bool is_neighbour(inspection *in, const koshi_wire_edge *edge, const int node[3]) {
    uint32_t number;
    if (in->leg_of[edge->solid - in->problem->scene.geometry.solids] < 0 ||
        !koshi_catalogue_find(&in->nodes, node, &number))
        return edge->steps >= 3;
    return !is_same_stretch(in, edge, in->owners[number], node);
}

/* Follows an axis from an edge to the next conductor that runs beside it, and leaves `node` there. Gives the distance;
 * infinite if that is beyond `reach`, or if the two are joined. */
static double distance_beside(const inspection *in, const koshi_wire_edge *edge, int a, int step, double reach,
                              int node[3]) {
    const koshi_axis *axis = &in->problem->mesh.axes[a];
    while (node[a] + step >= 0 && node[a] + step <= axis->cells) {
        const double distance = fabs(axis->nodes[node[a] + step] - axis->nodes[edge->low[a]]);
        if (distance >= reach || koshi_conducts(in->cells, node, a, step, false))
            break;
        node[a] += step;
        if (koshi_conducts(in->cells, node, edge->axis, 1, false))
            return distance;
    }
    return INFINITY;
}

/* A row of edges acts as a round wire only from farther off than its cells are wide. Its current is even all round,
 * which makes a line's impedance 8 % too high when the other wire, or the image in a plane, is 3.5 radii away. */
static bool warn_of_neighbour(inspection *in, const koshi_wire_edge *edge, int a, int step) {
    const koshi_problem *problem = in->problem;
    const koshi_shape *wire = edge->solid->shape;
    const int other = 3 - a - edge->axis;
    const double width = problem->mesh.axes[other].cells > 1 ? edge->cell[other] : 0;
    const double unresolved = width / 1.6, crowded = edge->solid->kind == KOSHI_SOLID_PATH ? 3.5 * wire->radius[0] : 0;
    int node[3] = {edge->low[0], edge->low[1], edge->low[2]};
    const double distance = distance_beside(in, edge, a, step, fmax(unresolved, crowded), node);
    if (!isfinite(distance) || !koshi_read_sample(in->cells, edge->axis, edge->low).is_metal ||
        !is_neighbour(in, edge, node))
        return false;
    if (distance < unresolved) {
        koshi_warn(koshi_diagnostics_of(&problem->model), wire->origin.node->where,
                   "%s runs %s from another conductor, but its cells are %s wide along %s, which spoils its impedance; "
                   "make them a third of that distance%s",
                   koshi_shape_label(wire).text, koshi_with_prefix(distance, "m").text,
                   koshi_with_prefix(width, "m").text, koshi_axis_names[other],
                   koshi_is_automatic(&problem->model, other) ? ", with the mesh's 'smallest' or 'largest'" : "");
        return true;
    }
    const bool is_flat = koshi_conducts(in->cells, node, other, 1, false);
    if (is_flat && 2 * distance >= crowded)
        return false;
    koshi_warn(koshi_diagnostics_of(&problem->model), wire->origin.node->where,
               "%s is too thick for a thin wire %s from another conductor, so its impedance comes out too high; draw "
               "it as a cylinder",
               koshi_shape_label(wire).text, koshi_with_prefix(distance, "m").text);
    return true;
}

/* The middle of each wire stands for all of it. */
static void check_spacing(inspection *in, const koshi_wire_edge *edge) {
    for (int way = 0; way < 4 && !in->told && edge->step == edge->steps / 2; way++)
        in->told = warn_of_neighbour(in, edge, (edge->axis + 1 + way / 2) % 3, way % 2 ? 1 : -1);
}

static koshi_status inspect(inspection *in) {
    in->nodes = (koshi_catalogue){&in->arena, 3 * sizeof(int)};
    KOSHI_TRY(link_wires(in));
    const koshi_wires *wires = &in->problem->scene.wires;
    for (int n = 0; n < wires->count; n++)
        if (!koshi_is_meshed_as_board(&in->problem->model, wires->edges[n].solid->shape))
            KOSHI_TRY(check_joints(in, &wires->edges[n]));
    for (int n = 0; n < wires->count; n++)
        if (!koshi_is_meshed_as_board(&in->problem->model, wires->edges[n].solid->shape))
            check_spacing(in, &wires->edges[n]);
    return KOSHI_OK;
}

koshi_status koshi_check_wire_spacing(const koshi_problem *problem, koshi_cell_reader *cells) {
    inspection in = {problem, cells, {.diag = koshi_diagnostics_of(&problem->model)}};
    const koshi_status status = problem->model.openfdtd ? KOSHI_OK : inspect(&in);
    koshi_arena_release(&in.arena);
    return status;
}
