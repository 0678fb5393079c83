#include "mesher/cells/metal_loss.h"

#include "common/numbers.h"
#include "kernels/fdtd/parts.h"
#include "mesher/cells/fitting.h"
#include "mesher/cells/seal.h"

#include <math.h>

/* One image of the mesh in some cells, and the surface resistance of the solid in hand. */
typedef struct {
    koshi_cells *cells;
    const koshi_mesh *mesh;
    double resistance;
    int shift[3];
} view;

static koshi_index index_of(const view *v, int component, const int at[3]) {
    return koshi_cell_index(v->cells, component,
                            (int[]){at[0] + v->shift[0], at[1] + v->shift[1], at[2] + v->shift[2]});
}

static bool is_metal_at(const view *v, int axis, const int at[3]) {
    return v->cells->samples[v->cells->numbers[index_of(v, axis, at)]].is_metal;
}

static bool face_is_metal(const view *v, int normal, const int at[3]) {
    for (int turn = 1; turn < 3; turn++)
        if (at[(normal + turn) % 3] < 0 || at[(normal + turn) % 3] >= v->mesh->axes[(normal + turn) % 3].cells)
            return false;
    return koshi_face_is_metal(v->cells, normal,
                               (int[]){at[0] + v->shift[0], at[1] + v->shift[1], at[2] + v->shift[2]});
}

/* Those of some nodes whose neighbours are held. */
static koshi_slots inner_part(const view *v, const int low[3], const int high[3]) {
    koshi_slots part;
    for (int a = 0; a < 3; a++) {
        part.low[a] = koshi_max(low[a], v->cells->held.low[a] + 1 - v->shift[a]);
        part.high[a] = koshi_min(high[a], v->cells->held.high[a] - 1 - v->shift[a]);
    }
    return part;
}

static double staircase_excess(const koshi_shape *wire) {
    const double run[3] = {wire->to[0] - wire->from[0], wire->to[1] - wire->from[1], wire->to[2] - wire->from[2]};
    return (fabs(run[0]) + fabs(run[1]) + fabs(run[2])) / koshi_norm(run);
}

/* The width of metal surface that an edge stands for, over the area of its cell. Zero inside the metal. A sheet is
 * taken to carry its current on one side, as a microstrip does. */
static double surface_density(const view *v, const koshi_solid *solid, int axis, const int at[3]) {
    double density = 0, widths[2];
    bool any_face = false;
    for (int turn = 0; turn < 2; turn++) {
        const int normal = (axis + 1 + turn) % 3;
        int before[3] = {at[0], at[1], at[2]}, above[3] = {at[0], at[1], at[2]}, below[3] = {at[0], at[1], at[2]};
        before[3 - axis - normal]--;
        const koshi_axis *across = &v->mesh->axes[normal];
        const bool at_low = at[normal] == 0, at_high = at[normal] == across->cells;
        above[normal] += at_high ? -1 : 1; /* past a wall lies the mirror image */
        below[normal] -= at_low ? -1 : 1;
        widths[turn] = koshi_dual_width(across, at[normal]) *
                       ((at_low || at_high) && across->wall[at_high] == KOSHI_WALL_PMC ? 2 : 1);
        const bool in_face = face_is_metal(v, normal, at) || face_is_metal(v, normal, before);
        any_face = any_face || in_face;
        if (in_face && !(is_metal_at(v, axis, above) && is_metal_at(v, axis, below)))
            density = fmax(density, 1 / widths[turn]);
    }
    if (any_face)
        return density;
    const bool has_path = solid->kind == KOSHI_SOLID_PATH;
    const double radius =
        has_path && solid->shape->radius[0] > 0 ? solid->shape->radius[0] : koshi_edge_radius(widths[0], widths[1]);
    return 2 * KOSHI_PI * radius / (widths[0] * widths[1]) * (has_path ? staircase_excess(solid->shape) : 1);
}

/* The edges along an axis that stand for a tilted plate fill a layer of this depth, over which its conductance is
 * spread. That also allows for the greater length of their staircase. Zero if the plate is thicker than the layer. */
static double layer_depth(const view *v, const koshi_width *plate, int axis, const int at[3]) {
    const double least_slope = 0.05; /* edges almost along the normal are few */
    double depth = 0;
    bool is_double = false; /* as it is where the plate passes half way between two edges */
    for (int turn = 1; turn < 3; turn++) {
        const int a = (axis + turn) % 3;
        const koshi_axis *across = &v->mesh->axes[a];
        const double width = (koshi_cell_width(across, at[a] - 1) + koshi_cell_width(across, at[a])) / 2;
        const double reach = fmax(least_slope, fabs(plate->direction[a])) * width;
        if (reach <= depth)
            continue;
        depth = reach;
        is_double = false;
        for (int step = -1; step <= 1; step += 2) {
            int next[3] = {at[0], at[1], at[2]};
            next[a] += step;
            is_double = is_double || (next[a] >= 0 && next[a] <= across->cells && is_metal_at(v, axis, next));
        }
    }
    return plate->size < depth ? (1 + is_double) * depth : 0;
}

static bool model_goes_on_past(koshi_wall wall) {
    return wall == KOSHI_WALL_PMC || wall == KOSHI_WALL_PERIODIC;
}

static koshi_status find_surface(const view *v, const koshi_solid *solid, int axis) {
    const koshi_mesh *mesh = v->mesh;
    const koshi_slack slack = {4 * koshi_mesh_slack(mesh), 0, 1e-6};
    koshi_width plate;
    const bool is_tilted = solid->thin && koshi_is_tilted_plate(solid, &plate);
    int low[3], high[3];
    koshi_nodes_around(mesh, solid, low, high);
    for (int a = 0; a < 3; a++) { /* edges in the other walls stay perfect, and with them the PML's */
        const koshi_axis *own = &mesh->axes[a];
        low[a] = koshi_max(low[a], a == axis ? own->layers[0] > 0 : !model_goes_on_past(own->wall[0]));
        high[a] =
            koshi_min(high[a], own->cells + (a == axis ? -(own->layers[1] > 0) : model_goes_on_past(own->wall[1])));
    }
    const koshi_slots part = inner_part(v, low, high);
    KOSHI_FOR_BOX (at, part.low, part.high) {
        if (!is_metal_at(v, axis, at))
            continue;
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = koshi_position_of(&mesh->axes[a], a == axis, at[a]);
        const double depth = is_tilted ? layer_depth(v, &plate, axis, at) : 0;
        const double density = depth > 0 ? 1 / depth : surface_density(v, solid, axis, at);
        if (density == 0 || !(koshi_solid_contains(solid, point, slack) || koshi_may_seal(solid, mesh, axis, at)))
            continue;
        koshi_sample *edge = koshi_edit_sample(v->cells, index_of(v, axis, at));
        KOSHI_NEED(edge);
        edge->blend = (koshi_blend){.relative = 1, .conductivity = (float)(density / v->resistance)};
    }
    return KOSHI_OK;
}

/* Of the one or two pec walls that the face of an h sample stands on: the sum of 1 / the face's height over those that
 * metal lies on there. Zero unless some of that metal is this solid. */
static double lining_density(const view *v, const koshi_solid *solid, int axis, const int at[3]) {
    const koshi_mesh *mesh = v->mesh;
    double density = 0;
    bool is_own = false;
    for (int side = 0; side < 4; side++) {
        const int normal = (axis + 1 + side / 2) % 3, along = 3 - axis - normal, end = side % 2;
        const koshi_axis *across = &mesh->axes[normal];
        int edge[3] = {at[0], at[1], at[2]};
        edge[normal] += end;
        if (across->wall[end] != KOSHI_WALL_PEC || edge[normal] != end * across->cells ||
            !is_metal_at(v, along, edge) || face_is_metal(v, axis, at))
            continue;
        double point[3];
        for (int a = 0; a < 3; a++)
            point[a] = koshi_position_of(&mesh->axes[a], a == along, edge[a]);
        is_own = is_own || koshi_solid_contains(solid, point, (koshi_slack){4 * koshi_mesh_slack(mesh), 0, 1e-6});
        density += 1 / koshi_cell_width(across, at[normal]);
    }
    return is_own ? density : 0;
}

/* A pec wall holds the edges in it at zero. On metal they would be its resistance times the tangential h, and in
 * Faraday's law that is a magnetic conductivity of the h samples half a cell away. */
static koshi_status line_wall(const view *v, const koshi_solid *solid, int wall, int axis) {
    const koshi_mesh *mesh = v->mesh;
    int low[3], high[3];
    koshi_nodes_around(mesh, solid, low, high);
    for (int a = 0; a < 3; a++) { /* the PML's stay lossless */
        const koshi_axis *own = &mesh->axes[a];
        low[a] = koshi_max(low[a], a == wall / 2 ? wall % 2 * (own->cells - 1) : own->layers[0] > 0);
        high[a] = koshi_min(high[a], a != wall / 2 ? own->cells + (a == axis) - (own->layers[1] > 0)
                                     : wall % 2    ? own->cells
                                                   : 1);
        if (low[a] >= high[a])
            return KOSHI_OK;
    }
    const koshi_slots part = inner_part(v, low, high);
    KOSHI_FOR_BOX (at, part.low, part.high) {
        const double density = lining_density(v, solid, axis, at);
        if (density == 0)
            continue;
        koshi_sample *face = koshi_edit_sample(v->cells, index_of(v, 3 + axis, at));
        KOSHI_NEED(face);
        face->blend.conductivity = (float)(density * v->resistance / face->scale);
    }
    return KOSHI_OK;
}

koshi_status koshi_paint_metal_loss(koshi_cells *cells) {
    const koshi_mesh *mesh = cells->scene->mesh;
    for (int level = 0; level < cells->near.count; level++) {
        const koshi_solid *solid = koshi_stacked(&cells->near, level);
        int low[3], high[3];
        if (!(solid->shape->conductivity > 0))
            continue;
        koshi_nodes_around(mesh, solid, low, high);
        const koshi_slots images = koshi_images_held(cells, low, high);
        KOSHI_FOR_BOX (image, images.low, images.high) {
            view v = {cells, mesh, koshi_surface_resistance(solid->shape, koshi_band_centre(cells->scene->model))};
            koshi_move_to_image(cells, image, (int[]){0, 0, 0}, v.shift);
            for (int axis = 0; axis < 3; axis++) {
                KOSHI_TRY(find_surface(&v, solid, axis));
                for (int wall = 0; wall < 6; wall++)
                    if (wall / 2 != axis && mesh->axes[wall / 2].wall[wall % 2] == KOSHI_WALL_PEC)
                        KOSHI_TRY(line_wall(&v, solid, wall, axis));
            }
        }
    }
    return KOSHI_OK;
}
