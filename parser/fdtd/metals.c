/* The loss in real metals: their surface resistance at the centre of the band, as a conductivity on the edges that lie
 * in the surface. Declared in problem.h. */
#include "parser/fdtd/problem.h"

#include "common/numbers.h"

#include <math.h>

bool koshi_face_is_metal(const koshi_problem *problem, int normal, const int at[3]) {
    for (int turn = 1; turn < 3; turn++)
        if (at[(normal + turn) % 3] < 0 || at[(normal + turn) % 3] >= problem->mesh.axes[(normal + turn) % 3].cells)
            return false;
    for (int turn = 1; turn < 3; turn++) {
        const int along = (normal + turn) % 3, across = 3 - normal - along;
        const uint8_t *edge = problem->plan.ids + koshi_id_index(&problem->mesh, along, at);
        if (!problem->media.metal[edge[0]] || !problem->media.metal[edge[problem->mesh.axes[across].stride]])
            return false;
    }
    return true;
}

static double staircase_excess(const koshi_shape *wire) {
    const double run[3] = {wire->to[0] - wire->from[0], wire->to[1] - wire->from[1], wire->to[2] - wire->from[2]};
    return (fabs(run[0]) + fabs(run[1]) + fabs(run[2])) / hypot(run[0], hypot(run[1], run[2]));
}

/* The width of metal surface that an edge stands for, over the area of its cell. Zero inside the metal. A sheet is
 * taken to carry its current on one side, as a microstrip does. */
static double surface_density(const koshi_problem *problem, const koshi_solid *solid, int axis, const int at[3]) {
    double density = 0, widths[2];
    bool any_face = false;
    for (int turn = 0; turn < 2; turn++) {
        const int normal = (axis + 1 + turn) % 3;
        int before[3] = {at[0], at[1], at[2]}, above[3] = {at[0], at[1], at[2]}, below[3] = {at[0], at[1], at[2]};
        before[3 - axis - normal]--;
        above[normal]++;
        below[normal]--;
        widths[turn] = koshi_dual_width(&problem->model, &problem->mesh.axes[normal], at[normal]);
        const bool in_face = koshi_face_is_metal(problem, normal, at) || koshi_face_is_metal(problem, normal, before);
        any_face = any_face || in_face;
        if (in_face && !(koshi_is_metal_at(problem, axis, above) && koshi_is_metal_at(problem, axis, below)))
            density = fmax(density, 1 / widths[turn]);
    }
    if (any_face)
        return density;
    const bool has_path = solid->kind == KOSHI_SOLID_PATH;
    const double radius =
        has_path && solid->shape->radius[0] > 0 ? solid->shape->radius[0] : koshi_edge_radius(widths[0], widths[1]);
    return 2 * KOSHI_PI * radius / (widths[0] * widths[1]) * (has_path ? staircase_excess(solid->shape) : 1);
}

static void paint_metal(koshi_problem *problem, const koshi_solid *solid, int axis, uint8_t *ids) {
    const koshi_mesh *mesh = &problem->mesh;
    const double resistance = sqrt(KOSHI_PI * problem->media.frequency * KOSHI_MU0 / solid->shape->conductivity);
    const koshi_slack slack = {4 * koshi_mesh_slack(mesh), 0, 1e-6};
    int low[3], high[3];
    koshi_nodes_around(mesh, solid, low, high);
    for (int a = 0; a < 3; a++) { /* edges in the walls stay perfect, and with them the PML's */
        low[a] = koshi_max(low[a], a != axis || mesh->axes[a].layers[0]);
        high[a] = koshi_min(high[a], mesh->axes[a].cells - (a == axis && mesh->axes[a].layers[1]));
    }
    KOSHI_FOR_BOX (at, low, high) {
        if (!koshi_is_metal_at(problem, axis, at))
            continue;
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = koshi_position_of(&mesh->axes[a], a == axis, at[a]);
        const double density = surface_density(problem, solid, axis, at);
        if (density == 0 || !koshi_solid_contains(solid, point, slack))
            continue;
        const koshi_blend blend = {.relative = 1,
                                   .conductivity = (float)exp(round(log(density / resistance) * 16) / 16)};
        const int known = problem->media.count[KOSHI_E], id = koshi_id_for(&problem->media, KOSHI_E, &blend);
        problem->media.metal[id] = problem->media.metal[id] || id >= known;
        ids[koshi_id_index(mesh, axis, at)] = (uint8_t)(problem->media.metal[id] ? id : KOSHI_CONDUCTOR);
    }
}

void koshi_paint_metals(koshi_problem *problem, uint8_t *ids) {
    for (const koshi_solid *solid = problem->solids; solid < problem->solids + problem->model.geometry.count; solid++)
        for (int axis = 0; axis < 3 && solid->shape->conductivity > 0; axis++)
            paint_metal(problem, solid, axis, ids);
}
