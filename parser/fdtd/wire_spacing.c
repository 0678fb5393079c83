/* Warns of wires whose cells are wrong for them. Declared in wires.h. */
#include "parser/fdtd/wires.h"

#include "common/numbers.h"
#include "parser/fdtd/paint.h"

#include <math.h>

/* Follows an axis from an edge to the next conductor that runs beside it, and leaves `node` there. Gives the distance;
 * infinite if that is beyond `reach`, or if the two are joined. */
static double distance_beside(const koshi_problem *problem, const koshi_wire_edge *edge, int a, int step, double reach,
                              int node[3]) {
    const koshi_axis *axis = &problem->mesh.axes[a];
    while (node[a] + step >= 0 && node[a] + step <= axis->cells) {
        const double distance = fabs(axis->nodes[node[a] + step] - axis->nodes[edge->low[a]]);
        if (distance >= reach || koshi_conducts(problem, node, a, step, false))
            break;
        node[a] += step;
        if (koshi_conducts(problem, node, edge->axis, 1, false))
            return distance;
    }
    return INFINITY;
}

/* A row of edges acts as a round wire only from farther off than its cells are wide. Its current is even all round,
 * which makes a line's impedance 8 % too high when the other wire, or the image in a plane, is 3.5 radii away. */
static bool warn_of_neighbour(const koshi_problem *problem, const koshi_wire_edge *edge, int a, int step) {
    const koshi_shape *wire = edge->solid->shape;
    const int other = 3 - a - edge->axis;
    const double width = problem->mesh.axes[other].cells > 1 ? edge->cell[other] : 0;
    const double unresolved = width / 1.6, crowded = edge->solid->kind == KOSHI_SOLID_PATH ? 3.5 * wire->radius[0] : 0;
    int node[3] = {edge->low[0], edge->low[1], edge->low[2]};
    const double distance = distance_beside(problem, edge, a, step, fmax(unresolved, crowded), node);
    if (!isfinite(distance) || !koshi_is_metal_at(problem, edge->axis, edge->low))
        return false;
    if (distance < unresolved) {
        koshi_warn(koshi_diagnostics_of(problem), wire->origin.node->where,
                   "%s runs %s from another conductor, but its cells are %s wide along %s, which spoils its impedance; "
                   "make them a third of that distance%s",
                   koshi_shape_label(wire).text, koshi_with_prefix(distance, "m").text,
                   koshi_with_prefix(width, "m").text, koshi_axis_names[other],
                   koshi_is_automatic(&problem->model, other) ? ", with the mesh's 'smallest' or 'largest'" : "");
        return true;
    }
    const bool is_flat = koshi_conducts(problem, node, other, 1, false);
    if (is_flat && 2 * distance >= crowded)
        return false;
    koshi_warn(koshi_diagnostics_of(problem), wire->origin.node->where,
               "%s is too thick for a thin wire %s from another conductor, so its impedance comes out too high; draw "
               "it as a cylinder",
               koshi_shape_label(wire).text, koshi_with_prefix(distance, "m").text);
    return true;
}

typedef struct {
    const koshi_problem *problem;
    bool told;
} inspection;

/* The middle of each wire stands for all of it. */
static koshi_status check_spacing(void *context, const koshi_wire_edge *edge) {
    inspection *in = context;
    for (int way = 0; way < 4 && !in->told && edge->steps >= 3 && edge->step == edge->steps / 2; way++)
        in->told = warn_of_neighbour(in->problem, edge, (edge->axis + 1 + way / 2) % 3, way % 2 ? 1 : -1);
    return KOSHI_OK;
}

/* A wire that is too thick to be corrected, but that reaches no other line, is left as a bare row of edges. */
static bool warn_if_bare(const koshi_problem *problem, const koshi_solid *solid) {
    const koshi_shape *wire = solid->shape;
    if (!solid->steps || solid->kind == KOSHI_SOLID_PATH || solid->material != KOSHI_CONDUCTOR)
        return false;
    double least = INFINITY;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        const int node = koshi_nearest(axis, false, solid->path[solid->steps / 2][a]);
        if (fabs(wire->to[a] - wire->from[a]) < 0.99 * koshi_distance(wire->from, wire->to))
            least = fmin(least, (koshi_wrapped_width(axis, node - 1) + koshi_wrapped_width(axis, node)) / 2);
    }
    if (wire->radius[0] < 0.99 * least)
        koshi_warn(koshi_diagnostics_of(problem), wire->origin.node->where,
                   "%s has a radius of between a half and one of its cells of %s, so it acts as a much thinner wire; "
                   "make the cells across it over twice its radius, or under half",
                   koshi_shape_label(wire).text, koshi_with_prefix(least, "m").text);
    return wire->radius[0] < 0.99 * least;
}

koshi_status koshi_check_wire_spacing(const koshi_problem *problem) {
    for (int s = 0; s < problem->model.geometry.count && !warn_if_bare(problem, &problem->solids[s]);)
        s++;
    return problem->model.rules.samples_shapes ? KOSHI_OK
                                               : koshi_visit_wires(problem, check_spacing, &(inspection){problem});
}
