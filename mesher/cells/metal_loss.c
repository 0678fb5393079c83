#include "mesher/cells/metal_loss.h"

#include "common/numbers.h"
#include "kernels/fdtd/parts.h"
#include "mesher/cells/fitting.h"
#include "mesher/cells/seal.h"
#include "mesher/geometry/crossings.h"

#include <math.h>

/* One image of the mesh in some cells. */
typedef struct {
    koshi_cells *cells;
    const koshi_mesh *mesh;
    int shift[3];
    uint8_t *is_done;   /* by sample: whether an edge has its loss from a later solid, and a face its wall from here */
    koshi_stack nearby; /* the solids round the edge in hand */
} view;

/* One of the four faces that meet in an edge. Faces k and k ^ 1 lie in one plane. */
typedef struct {
    int across, side; /* it leaves the edge along this axis, downwards (0) or upwards */
    int at[3];        /* as it is held */
    double depth;     /* its cell's width along `across` */
    double dual;      /* the length of its h sample's dual edge */
    bool is_open;     /* not in metal, nor in or behind a pec wall */
    bool is_image;    /* past a wall, where it mirrors the face opposite */
} face;

typedef struct {
    const koshi_solid *solid;
    int axis, node[3];
    double middle[3];
    face faces[4];
    int open;
} metal_edge;

static bool is_at_wall(const koshi_axis *axis, int node, int side) {
    return !axis->period && node == side * axis->cells;
}

static void look_round(const view *v, metal_edge *edge) {
    const koshi_axis *axes = v->mesh->axes;
    edge->open = 0;
    for (int k = 0; k < 4; k++) {
        face *f = &edge->faces[k];
        const int across = (edge->axis + 1 + k / 2) % 3, normal = 3 - edge->axis - across, side = k % 2;
        *f = (face){across, side, .is_image = is_at_wall(&axes[across], edge->node[across], side)};
        const int cell = edge->node[across] - (side == f->is_image), node = edge->node[normal];
        for (int a = 0; a < 3; a++)
            f->at[a] = (a == across ? cell : edge->node[a]) + v->shift[a];
        f->depth = koshi_wrapped_width(&axes[across], cell);
        f->dual = (koshi_wrapped_width(&axes[normal], node - 1) + koshi_wrapped_width(&axes[normal], node)) / 2;
        f->is_open = !koshi_face_is_metal(v->cells, normal, f->at) &&
                     !(f->is_image && axes[across].wall[side] == KOSHI_WALL_PEC);
        for (int end = 0; end < 2; end++)
            f->is_open =
                f->is_open && !(is_at_wall(&axes[normal], node, end) && axes[normal].wall[end] == KOSHI_WALL_PEC);
        edge->open += f->is_open;
    }
}

/* Where the metal ends, on the way from an edge across one of its faces. */
typedef struct {
    const view *view;
    koshi_segment line;
    double distance; /* negative if the edge lies outside it */
} outline;

static void consider_crossing(void *context, double share, const double normal[3]) {
    (void)normal;
    outline *found = context;
    const double length = koshi_norm(found->line.run), slack = koshi_mesh_slack(found->view->mesh);
    bool is_metal[3];
    if (fabs(share - 0.5) * length >= fabs(found->distance))
        return;
    for (int n = 0; n < 3; n++) {
        double point[3];
        koshi_point_on(&found->line, share + (n - 1) * 40 * slack / length, point);
        is_metal[n] = koshi_point_is_metal(&found->view->nearby, point, slack);
    }
    if (!is_metal[1] || (is_metal[0] && is_metal[2]))
        return;
    found->distance = (share - 0.5) * length;
}

static outline find_outline(const view *v, const metal_edge *edge, const face *f) {
    outline found = {v, {{edge->middle[0], edge->middle[1], edge->middle[2]}}, INFINITY};
    found.line.run[f->across] = (f->side ? 2 : -2) * f->depth;
    found.line.from[f->across] -= found.line.run[f->across] / 2;
    for (int level = 0; level < v->nearby.count; level++)
        koshi_cross_solid(koshi_stacked(&v->nearby, level), &found.line, koshi_mesh_slack(v->mesh), consider_crossing,
                          &found);
    found.distance = isfinite(found.distance) ? found.distance : 0;
    return found;
}

/* The current along an edge is the sum of h times the dual length round it. This is the edge's series impedance over Z
 * for each metre, and each face's share of that current, to within a factor. */
typedef struct {
    double per_width, share[4];
    double width; /* of a film or wire, through which its shunt branch conducts */
} conduction;

static conduction along_wire(const metal_edge *edge) {
    const koshi_shape *wire = edge->solid->shape;
    const face *faces = edge->faces;
    const bool has_path = edge->solid->kind == KOSHI_SOLID_PATH;
    const double radius =
        has_path && wire->radius[0] > 0 ? wire->radius[0] : koshi_edge_radius(faces[0].dual, faces[2].dual);
    double steps = 0;
    for (int a = 0; a < 3; a++)
        steps += fabs(wire->to[a] - wire->from[a]);
    conduction c = {.width = 2 * KOSHI_PI * radius * (has_path ? steps / koshi_distance(wire->from, wire->to) : 1)};
    c.per_width = 1 / c.width;
    for (int k = 0; k < 4; k++)
        c.share[k] = faces[k].dual / faces[k].depth;
    return c;
}

/* The width of a sheet that an edge stands for; 0 if it lies in none. */
static double width_of_sheet(const view *v, const metal_edge *edge) {
    const face *faces = edge->faces;
    int closed = 0;
    for (int k = 0; k < 4; k++)
        closed = faces[k].is_open ? closed : k;
    if (edge->open == 3)
        return faces[closed].depth / 2 + fmax(0, find_outline(v, edge, &faces[closed ^ 1]).distance);
    return edge->open == 2 && faces[0].is_open == faces[1].is_open ? faces[closed ^ 2].dual : 0;
}

/* Where two metals meet in a face, the lossier lends its surface to both. */
static void add_wall(const koshi_scene *scene, koshi_sample *sample, const koshi_sample *added) {
    const koshi_metal_surface *surfaces = scene->surfaces.list.items;
    const double before = sample->wall > 0 ? sample->wall * surfaces[koshi_surface_of(scene, sample)].resistance : 0,
                 more = added->wall * surfaces[koshi_surface_of(scene, added)].resistance;
    if (more >= before) {
        sample->metal = added->metal;
        sample->has_shunt = added->has_shunt;
    }
    sample->wall = (float)((before + more) / surfaces[koshi_surface_of(scene, sample)].resistance);
}

/* The edges along an axis that stand for a tilted plate fill a layer of this depth, over which its conductance is
 * spread. That also allows for the greater length of their staircase. Zero if the plate is thicker than the layer. */
static double layer_depth(const view *v, const metal_edge *edge) {
    const double least_slope = 0.05; /* edges almost along the normal are few */
    koshi_width plate;
    if (!edge->solid->thin || !koshi_is_tilted_plate(edge->solid, &plate))
        return 0;
    double depth = 0;
    bool is_double = false; /* as it is where the plate passes half way between two edges */
    for (const face *f = edge->faces; f < edge->faces + 4; f += 2) {
        const double reach = fmax(least_slope, fabs(plate.direction[f->across])) * (f[0].depth + f[1].depth) / 2;
        if (reach <= depth)
            continue;
        depth = reach;
        is_double = false;
        for (int side = 0; side < 2; side++) {
            int next[3] = {f[side].at[0], f[side].at[1], f[side].at[2]};
            next[f->across] += side;
            is_double = is_double || (!f[side].is_image && koshi_sample_at(v->cells, edge->axis, next)->is_metal);
        }
    }
    return plate.size < depth ? (1 + is_double) * depth : 0;
}

/* Mur's condition takes the medium in its wall for a dielectric. */
static bool lies_in_mur_wall(const view *v, const metal_edge *edge) {
    bool found = false;
    for (const face *f = edge->faces; f < edge->faces + 4; f++)
        found = found || (f->is_image && v->mesh->axes[f->across].wall[f->side] == KOSHI_WALL_MUR);
    return found;
}

static koshi_status give_loss(const view *v, const metal_edge *edge, koshi_index index) {
    const koshi_scene *scene = v->cells->scene;
    const face *faces = edge->faces;
    const double layer = layer_depth(v, edge), area = faces[0].dual * faces[2].dual;
    double total = 0;
    conduction c = {0}; /* for a surface, on which each face has a current of its own */
    if (layer > 0)
        c.width = area / layer;
    else if (edge->open == 4 || (edge->open == 3 && edge->solid->kind == KOSHI_SOLID_PATH))
        c = along_wire(edge);
    else
        c.width = width_of_sheet(v, edge);

    const bool may_fill = c.width > 0 && !lies_in_mur_wall(v, edge);
    const int solid = (int)(edge->solid - scene->geometry.solids), surface = scene->surfaces.of_solid[solid][may_fill];
    const koshi_surface_network *network = &scene->surfaces.list.items[surface].network;
    if (network->conductance > 0) {
        koshi_sample *shunt = koshi_edit_sample(v->cells, index);
        KOSHI_NEED(shunt);
        shunt->blend = (koshi_blend){.relative = (float)(1 + network->capacitance * c.width / area / KOSHI_EPSILON0),
                                     .conductivity = (float)(network->conductance * c.width / area),
                                     .slowness = 1};
    }
    for (int k = 0; k < 4; k++)
        total += faces[k].is_open ? c.share[k] : 0;
    for (int k = 0; k < 4; k++) {
        const face *f = &faces[k];
        const koshi_index place = koshi_cell_index(v->cells, 6 - edge->axis - f->across, f->at);
        if (!f->is_open || f->is_image)
            continue;
        koshi_sample *sample = koshi_edit_sample(v->cells, place);
        KOSHI_NEED(sample);
        v->is_done[place] =
            v->is_done[place] || !(sample->wall > 0 || (c.per_width == 0 && v->cells->marks[place] & KOSHI_BY_STAIRS));
        if (!v->is_done[place]) {
            sample->has_shunt = network->conductance > 0;
            continue;
        }
        const double length = c.per_width > 0 ? c.per_width * f->dual * total / c.share[k] : 1;
        add_wall(scene, sample,
                 &(koshi_sample){.wall = (float)(length / f->depth), 1 + (uint32_t)solid, network->conductance > 0});
    }
    return KOSHI_OK;
}

static koshi_status line_edge(view *v, metal_edge *edge) {
    const koshi_mesh *mesh = v->mesh;
    const int *node = edge->node, at[3] = {node[0] + v->shift[0], node[1] + v->shift[1], node[2] + v->shift[2]};
    const koshi_index index = koshi_cell_index(v->cells, edge->axis, at);
    const koshi_sample *sample = &v->cells->samples[v->cells->numbers[index]];
    if (v->is_done[index] || !sample->is_metal || sample->is_gap)
        return KOSHI_OK;
    look_round(v, edge);
    v->is_done[index] = edge->open == 0;
    for (int a = 0; a < 3; a++)
        edge->middle[a] = koshi_position_of(&mesh->axes[a], a == edge->axis, node[a]);
    if (edge->open == 0 ||
        !(koshi_solid_contains(edge->solid, edge->middle, (koshi_slack){4 * koshi_mesh_slack(mesh), 0, 1e-6}) ||
          koshi_may_seal(edge->solid, mesh, edge->axis, node)))
        return KOSHI_OK;
    v->is_done[index] = true;
    koshi_bounds reach = koshi_bounds_of(edge->middle, edge->middle, 4 * koshi_mesh_slack(mesh));
    for (const face *f = edge->faces; f < edge->faces + 4; f++) {
        reach.low[f->across] -= f->depth;
        reach.high[f->across] += f->depth;
    }
    KOSHI_TRY(koshi_gather_stack(v->cells->arena, &v->cells->scene->geometry, reach, &v->nearby));
    return give_loss(v, edge, index);
}

static koshi_status line_solid(view *v, const koshi_solid *solid) {
    int low[3], high[3];
    koshi_nodes_around(v->mesh, solid, low, high);
    const koshi_slots images = koshi_images_held(v->cells, low, high), held = v->cells->held;
    KOSHI_FOR_BOX (image, images.low, images.high) {
        koshi_move_to_image(v->cells, image, (int[]){0, 0, 0}, v->shift);
        for (int axis = 0; axis < 3; axis++) {
            koshi_slots part; /* the edges whose faces are held */
            for (int a = 0; a < 3; a++) {
                part.low[a] = koshi_max(low[a], held.low[a] + 1 - v->shift[a]);
                part.high[a] =
                    koshi_min(koshi_min(high[a], v->mesh->axes[a].cells + (a != axis)), held.high[a] - 1 - v->shift[a]);
            }
            KOSHI_FOR_BOX (node, part.low, part.high) {
                metal_edge edge = {solid, axis, {node[0], node[1], node[2]}};
                KOSHI_TRY(line_edge(v, &edge));
            }
        }
    }
    return KOSHI_OK;
}

koshi_status koshi_paint_metal_loss(koshi_cells *cells) {
    view v = {cells, cells->scene->mesh};
    for (int level = cells->near.count - 1; level >= 0; level--) {
        const koshi_solid *solid = koshi_stacked(&cells->near, level);
        if (!(solid->shape->conductivity > 0))
            continue;
        if (!v.is_done)
            KOSHI_NEW(cells->arena, v.is_done, 6 * cells->volume);
        KOSHI_TRY(line_solid(&v, solid));
    }
    koshi_free(cells->arena, v.is_done);
    koshi_free(cells->arena, v.nearby.numbers);
    return KOSHI_OK;
}
