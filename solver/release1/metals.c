#include "solver/release1/metals.h"

#include "common/numbers.h"
#include "solver/release1/materials.h"
#include "solver/release1/seal.h"

static double staircase_excess(const r1_shape *wire) {
    const double run[3] = {wire->to[0] - wire->from[0], wire->to[1] - wire->from[1], wire->to[2] - wire->from[2]};
    return (fabs(run[0]) + fabs(run[1]) + fabs(run[2])) / koshi_norm(run);
}

/* The width of metal surface that an edge stands for, over the area of its cell. Zero inside the metal. A sheet is
 * taken to carry its current on one side, as a microstrip does. */
static double surface_density(const r1_problem *problem, const r1_solid *solid, int axis, const int at[3]) {
    double density = 0, widths[2];
    bool any_face = false;
    for (int turn = 0; turn < 2; turn++) {
        const int normal = (axis + 1 + turn) % 3;
        int before[3] = {at[0], at[1], at[2]}, above[3] = {at[0], at[1], at[2]}, below[3] = {at[0], at[1], at[2]};
        before[3 - axis - normal]--;
        const r1_axis *across = &problem->mesh.axes[normal];
        const bool at_low = at[normal] == 0, at_high = at[normal] == across->cells;
        above[normal] += at_high ? -1 : 1; /* past a wall lies the mirror image */
        below[normal] -= at_low ? -1 : 1;
        widths[turn] = r1_dual_width(across, at[normal]) *
                       ((at_low || at_high) && across->wall[at_high] == KOSHI_WALL_PMC ? 2 : 1);
        const bool in_face = r1_face_is_metal(problem, normal, at) || r1_face_is_metal(problem, normal, before);
        any_face = any_face || in_face;
        if (in_face && !(r1_is_metal_at(problem, axis, above) && r1_is_metal_at(problem, axis, below)))
            density = fmax(density, 1 / widths[turn]);
    }
    if (any_face)
        return density;
    const bool has_path = solid->kind == R1_SOLID_PATH;
    const double radius =
        has_path && solid->shape->radius[0] > 0 ? solid->shape->radius[0] : r1_edge_radius(widths[0], widths[1]);
    return 2 * KOSHI_PI * radius / (widths[0] * widths[1]) * (has_path ? staircase_excess(solid->shape) : 1);
}

/* The edges along an axis that stand for a tilted plate fill a layer of this depth, over which its conductance is
 * spread. That also allows for the greater length of their staircase. Zero if the plate is thicker than the layer. */
static double layer_depth(const r1_problem *problem, const r1_width *plate, int axis, const int at[3]) {
    const double least_slope = 0.05; /* edges almost along the normal are few, and would each need an id */
    double depth = 0;
    bool is_double = false; /* as it is where the plate passes half way between two edges */
    for (int turn = 1; turn < 3; turn++) {
        const int a = (axis + turn) % 3;
        const r1_axis *across = &problem->mesh.axes[a];
        const double width = (r1_cell_width(across, at[a] - 1) + r1_cell_width(across, at[a])) / 2;
        const double reach = fmax(least_slope, fabs(plate->direction[a])) * width;
        if (reach <= depth)
            continue;
        depth = reach;
        is_double = false;
        for (int step = -1; step <= 1; step += 2) {
            int next[3] = {at[0], at[1], at[2]};
            next[a] += step;
            is_double = is_double || (next[a] >= 0 && next[a] <= across->cells && r1_is_metal_at(problem, axis, next));
        }
    }
    return plate->size < depth ? (1 + is_double) * depth : 0;
}

static bool model_goes_on_past(koshi_wall wall) {
    return wall == KOSHI_WALL_PMC || wall == KOSHI_WALL_PERIODIC;
}

static koshi_status find_surface(r1_problem *problem, const r1_solid *solid, int axis) {
    const r1_mesh *mesh = &problem->mesh;
    const double resistance = r1_surface_resistance(solid->shape, problem->media.frequency);
    const r1_slack slack = {4 * r1_mesh_slack(mesh), 1e-6};
    r1_width plate;
    const bool is_tilted = solid->thin && r1_is_tilted_plate(solid, &plate);
    int low[3], high[3];
    r1_nodes_around(mesh, solid, low, high);
    for (int a = 0; a < 3; a++) { /* edges in the other walls stay perfect, and with them the PML's */
        const r1_axis *own = &mesh->axes[a];
        low[a] = koshi_max(low[a], a == axis ? own->layers[0] > 0 : !model_goes_on_past(own->wall[0]));
        high[a] =
            koshi_min(high[a], own->cells + (a == axis ? -(own->layers[1] > 0) : model_goes_on_past(own->wall[1])));
    }
    KOSHI_FOR_BOX (at, low, high) {
        if (!r1_is_metal_at(problem, axis, at))
            continue;
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = r1_position_of(&mesh->axes[a], a == axis, at[a]);
        const double depth = is_tilted ? layer_depth(problem, &plate, axis, at) : 0;
        const double density = depth > 0 ? 1 / depth : surface_density(problem, solid, axis, at);
        if (density == 0 || !(r1_solid_contains(solid, point, slack) || r1_may_seal(solid, mesh, axis, at)))
            continue;
        const r1_blend blend = {.relative = 1, .conductivity = (float)exp(round(log(density / resistance) * 16) / 16)};
        KOSHI_TRY(r1_request_blend(problem, axis, at, &blend));
    }
    return KOSHI_OK;
}

/* Of the one or two pec walls that the face of an h sample stands on: the sum of 1 / the face's height over those that
 * metal lies on there. Zero unless some of that metal is this solid. */
static double lining_density(const r1_problem *problem, const r1_solid *solid, int axis, const int at[3]) {
    const r1_mesh *mesh = &problem->mesh;
    double density = 0;
    bool is_own = false;
    for (int side = 0; side < 4; side++) {
        const int normal = (axis + 1 + side / 2) % 3, along = 3 - axis - normal, end = side % 2;
        const r1_axis *across = &mesh->axes[normal];
        int edge[3] = {at[0], at[1], at[2]};
        edge[normal] += end;
        if (across->wall[end] != KOSHI_WALL_PEC || edge[normal] != end * across->cells ||
            !r1_is_metal_at(problem, along, edge) || r1_face_is_metal(problem, axis, at))
            continue;
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = r1_position_of(&mesh->axes[a], a == along, edge[a]);
        is_own = is_own || r1_solid_contains(solid, point, (r1_slack){4 * r1_mesh_slack(mesh), 1e-6});
        density += 1 / r1_cell_width(across, at[normal]);
    }
    return is_own ? density : 0;
}

/* A pec wall holds the edges in it at zero. On metal they would be its resistance times the tangential h, and in
 * Faraday's law that is a magnetic conductivity of the h samples half a cell away. */
static koshi_status line_wall(r1_problem *problem, const r1_solid *solid, int wall, int axis) {
    const r1_mesh *mesh = &problem->mesh;
    const double resistance = r1_surface_resistance(solid->shape, problem->media.frequency);
    int low[3], high[3];
    r1_nodes_around(mesh, solid, low, high);
    for (int a = 0; a < 3; a++) { /* the PML's stay lossless */
        const r1_axis *own = &mesh->axes[a];
        low[a] = koshi_max(low[a], a == wall / 2 ? wall % 2 * (own->cells - 1) : own->layers[0] > 0);
        high[a] = koshi_min(high[a], a != wall / 2 ? own->cells + (a == axis) - (own->layers[1] > 0)
                                     : wall % 2    ? own->cells
                                                   : 1);
        if (low[a] >= high[a])
            return KOSHI_OK;
    }
    KOSHI_FOR_BOX (at, low, high) {
        const double density = lining_density(problem, solid, axis, at);
        if (density == 0)
            continue;
        r1_blend blend = problem->media.blends[KOSHI_H][r1_id_at(problem, 3 + axis, at)];
        blend.conductivity += (float)exp(round(log(density * resistance) * 64) / 64);
        KOSHI_TRY(r1_request_blend(problem, 3 + axis, at, &blend));
    }
    return KOSHI_OK;
}

/* Once the ids have run out, a surface that is nearest to no other metal's stays perfect. */
static int surface_id(r1_media *media, int field, const r1_blend *blend) {
    const int known = media->count[field], id = r1_id_for(media, field, blend);
    if (field == KOSHI_H)
        return id;
    media->metal[id] = media->metal[id] || id >= known;
    return media->metal[id] ? id : KOSHI_CONDUCTOR;
}

koshi_status r1_paint_metals(r1_problem *problem) {
    for (const r1_solid *solid = problem->solids; solid < problem->solids + problem->model.geometry.count; solid++)
        for (int axis = 0; axis < 3 && solid->shape->conductivity > 0; axis++) {
            KOSHI_TRY(find_surface(problem, solid, axis));
            for (int wall = 0; wall < 6; wall++)
                if (wall / 2 != axis && problem->mesh.axes[wall / 2].wall[wall % 2] == KOSHI_WALL_PEC)
                    KOSHI_TRY(line_wall(problem, solid, wall, axis));
        }
    r1_make_changes(problem, surface_id);
    return KOSHI_OK;
}
