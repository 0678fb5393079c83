#include "mesher/cells/thin_walls.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/cells/seal.h"
#include "mesher/geometry/trace.h"

#include <math.h>

/* In widths of a sample: how far from its centre the wall is looked for, and the bounds of its open share. A sample
 * that would be longer lies almost along the wall, and holds little field. */
static const double SIGHT = 4, LEAST_SHARE = 0.05, LONGEST_EDGE = 2, LARGEST_FACE = 2.5;

typedef struct {
    koshi_cells *cells;
    koshi_stack nearby; /* the solids on the line in hand */
} wall_finder;

/* A sample, in the mesh and as it is held. */
typedef struct {
    int component, at[3];
    double centre[3], width[3];
} place;

/* Where the open space on a line through a sample ends, below and above. */
typedef struct {
    double distance[2]; /* from its centre, in its widths; infinite where no metal is met */
    double normal[2][3];
    const koshi_solid *metal[2];
} clearing;

bool koshi_is_on_stairs(const koshi_cells *cells, const int at[3]) {
    for (int way = 0; way < 6; way++)
        if (koshi_is_stair(cells, koshi_cell_index(cells, way / 2, at) - way % 2 * cells->stride[way / 2]))
            return true;
    return false;
}

/* `step` is at most one node either way. */
static place place_near(const koshi_mesh *mesh, const koshi_metal_node *own, int component, const int step[3]) {
    place p = {component};
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        p.at[a] = own->at[a] + step[a];
        p.width[a] = koshi_extended_width(axis, own->node[a] + step[a]);
        p.centre[a] = axis->nodes[own->node[a]] + koshi_is_centred(component, a) * p.width[a] / 2 +
                      step[a] * koshi_extended_width(axis, own->node[a] - (step[a] < 0));
    }
    return p;
}

/* How far from its centre a sample may reach on one side: over its closed neighbours, to the centre of an open one. */
static double room_beside(const koshi_cells *cells, const place *p, int a, int side) {
    int at[3] = {p->at[0], p->at[1], p->at[2]};
    for (int step = 1; step <= 2; step++) {
        at[a] += side ? 1 : -1;
        if (!(p->component < 3 ? koshi_sample_at(cells, p->component, at)->is_metal
                               : koshi_face_is_metal(cells, p->component - 3, at)))
            return step;
    }
    return SIGHT;
}

/* A centre that lies in the metal looks for the space on a side that is open. */
static koshi_status look_along(wall_finder *f, const place *p, int a, const bool is_closed[2], clearing *out) {
    const koshi_scene *scene = f->cells->scene;
    const double slack = koshi_mesh_slack(scene->mesh);
    koshi_segment line = {{p->centre[0], p->centre[1], p->centre[2]}};
    koshi_bounds reach = koshi_bounds_of(p->centre, p->centre, 4 * slack);
    reach.low[a] = line.from[a] -= SIGHT * p->width[a];
    reach.high[a] += SIGHT * p->width[a];
    line.run[a] = 2 * SIGHT * p->width[a];
    KOSHI_TRY(koshi_gather_stack(f->cells->arena, &scene->geometry, reach, &f->nearby));
    koshi_trace t;
    koshi_trace_metal(&f->nearby, line, a, slack, &t);
    int stretch = 0;
    while (stretch < t.count && t.at[stretch].share < 0.5)
        stretch++;
    stretch += t.metal[stretch] ? is_closed[0] - is_closed[1] : 0;
    *out = (clearing){{INFINITY, INFINITY}};
    for (int side = 0; side < 2 && stretch >= 0 && stretch <= t.count && !t.metal[stretch]; side++) {
        const int n = stretch - 1 + side;
        if (n < 0 || n == t.count)
            continue;
        const double distance = (side ? 2 : -2) * SIGHT * (t.at[n].share - 0.5);
        if (distance > 1 && distance > room_beside(f->cells, p, a, side) + 1e-3)
            continue;
        out->distance[side] = distance;
        out->metal[side] = t.metal[n + side];
        for (int b = 0; b < 3; b++)
            out->normal[side][b] = t.at[n].normal[b];
    }
    return KOSHI_OK;
}

static koshi_status reach_with_edge(wall_finder *f, const place *p, koshi_index index) {
    koshi_cells *cells = f->cells;
    const koshi_sample *old = &cells->samples[cells->numbers[index]];
    if (old->is_metal || old->is_gap || old->covered > 0.5F)
        return KOSHI_OK;
    int end[3] = {p->at[0], p->at[1], p->at[2]};
    end[p->component]++;
    const bool is_closed[2] = {koshi_is_on_stairs(cells, p->at), koshi_is_on_stairs(cells, end)};
    clearing open;
    KOSHI_TRY(look_along(f, p, p->component, is_closed, &open));
    double length = 0;
    for (int side = 0; side < 2; side++)
        length += is_closed[side] && open.metal[side] ? open.distance[side] : koshi_smaller(0.5, open.distance[side]);
    length = koshi_larger(LEAST_SHARE, koshi_smaller(length, LONGEST_EDGE));
    koshi_sample *edge = koshi_edit_sample(cells, index);
    KOSHI_NEED(edge);
    edge->scale = (float)(1 / length);
    edge->covered = (float)(1 - length);
    return KOSHI_OK;
}

/* Columns run along the axis of the face on which the wall is nearest. */
static bool ends_column(const place *p, int along, const double normal[3]) {
    const int other = 3 - p->component % 3 - along;
    const double lead = along < other ? 1 + 1e-6 : 1 - 1e-6;
    return lead * fabs(normal[along]) * p->width[along] > fabs(normal[other]) * p->width[other];
}

static koshi_status reach_with_face(wall_finder *f, const place *p, koshi_index index) {
    koshi_cells *cells = f->cells;
    const int normal = p->component % 3;
    if (koshi_face_is_metal(cells, normal, p->at))
        return KOSHI_OK;
    double depth[2] = {0, 0}, wall[2] = {0, 0}; /* the second is how fast the first grows as the metal recedes */
    const koshi_solid *lossy = NULL;
    bool has_wall = false;
    for (int turn = 0; turn < 2; turn++) {
        const int a = (normal + 1 + turn) % 3;
        const koshi_index below = koshi_cell_index(cells, 3 - normal - a, p->at);
        const bool is_closed[2] = {koshi_is_stair(cells, below), koshi_is_stair(cells, below + cells->stride[a])};
        clearing open;
        KOSHI_TRY(look_along(f, p, a, is_closed, &open));
        for (int side = 0; side < 2; side++) {
            const bool ends = open.metal[side] && ends_column(p, a, open.normal[side]) &&
                              (is_closed[side] || open.distance[side] < 0.5 + 1e-3);
            depth[turn] += ends ? open.distance[side] : 0.5;
            has_wall = has_wall || (ends && is_closed[side]);
            if (ends && open.metal[side]->shape->conductivity > 0) {
                lossy = open.metal[side];
                wall[turn] += 1 / (p->width[a] * koshi_larger(1 / SIGHT, fabs(open.normal[side][a])));
            }
        }
    }
    if (!has_wall)
        return KOSHI_OK;
    const double area = koshi_larger(LEAST_SHARE, koshi_smaller(depth[0] * depth[1], LARGEST_FACE));
    koshi_sample *face = koshi_edit_sample(cells, index);
    KOSHI_NEED(face);
    face->scale = (float)area;
    face->covered = (float)(1 - area);
    face->wall = (float)(wall[0] * depth[1] + wall[1] * depth[0]);
    face->metal = lossy ? 1 + (uint32_t)(lossy - f->nearby.solids) : 0;
    return KOSHI_OK;
}

static koshi_status visit(wall_finder *f, const koshi_metal_node *own, int component, const int step[3]) {
    koshi_cells *cells = f->cells;
    const place p = place_near(cells->scene->mesh, own, component, step);
    const koshi_index index = koshi_cell_index(cells, component, p.at);
    if (!koshi_holds(cells, p.at, 3) || cells->marks[index] & KOSHI_BY_STAIRS)
        return KOSHI_OK;
    cells->marks[index] |= KOSHI_BY_STAIRS;
    return (component < 3 ? reach_with_edge : reach_with_face)(f, &p, index);
}

/* The edges that meet one stair at its ends, and the faces that it borders. */
static koshi_status visit_round(wall_finder *f, const koshi_metal_node *own, int axis) {
    for (int way = 0; way < 6; way++) {
        const int a = way / 2;
        int step[3] = {0, 0, 0};
        step[a] -= way % 2;
        if (a != axis)
            KOSHI_TRY(visit(f, own, 6 - axis - a, step));
        for (int end = 0; end < 2; end++, step[axis]++)
            KOSHI_TRY(visit(f, own, a, step));
    }
    return KOSHI_OK;
}

/* An edge's average has taken in the media behind the wall. It keeps its own, unless others lie on its side too. */
static koshi_status keep_own_medium(wall_finder *f, const koshi_metal_node *own, int axis) {
    koshi_cells *cells = f->cells;
    const koshi_scene *scene = cells->scene;
    const koshi_index index = koshi_cell_index(cells, axis, own->at);
    const koshi_stack stack = koshi_stack_of(cells, own);
    if (koshi_sole_material(&cells->samples[cells->numbers[index]].blend) >= 0 || !koshi_may_need_sealing(&stack))
        return KOSHI_OK;
    const place p = place_near(scene->mesh, own, axis, (int[3]){0});
    const double widest = koshi_larger(p.width[0], koshi_larger(p.width[1], p.width[2]));
    KOSHI_TRY(
        koshi_gather_stack(cells->arena, &scene->geometry, koshi_bounds_of(p.centre, p.centre, widest), &f->nearby));
    const int medium = koshi_material_at(&f->nearby, p.centre);
    bool is_walled_off = false;
    for (int n = 0; n < 8 && medium != KOSHI_CONDUCTOR; n++) {
        double corner[3];
        for (int a = 0; a < 3; a++)
            corner[a] =
                p.centre[a] +
                (n >> a & 1 ? p.width[a] : -koshi_extended_width(&scene->mesh->axes[a], own->node[a] - (a != axis))) /
                    2;
        const int other = koshi_material_at(&f->nearby, corner);
        if (other == medium || other == KOSHI_CONDUCTOR)
            continue;
        is_walled_off = koshi_wall_parts(&f->nearby, p.centre, corner, koshi_mesh_slack(scene->mesh));
        if (!is_walled_off)
            break;
    }
    if (is_walled_off) /* a blend has a record of its own */
        cells->samples[cells->numbers[index]].blend =
            koshi_plain_sample(scene->model->materials.items[medium].along[axis]).blend;
    return KOSHI_OK;
}

koshi_status koshi_reach_thin_walls(koshi_cells *cells) {
    wall_finder f = {cells};
    koshi_status status = KOSHI_OK;
    for (int n = 0; n < 3 * cells->metal_node_count && status == KOSHI_OK; n++) {
        const koshi_metal_node *own = &cells->metal_nodes[n / 3];
        const koshi_index edge = koshi_cell_index(cells, n % 3, own->at);
        if (cells->marks[edge] & KOSHI_STAIRCASE)
            status = koshi_is_stair(cells, edge) ? visit_round(&f, own, n % 3) : visit(&f, own, n % 3, (int[3]){0});
        if (status == KOSHI_OK)
            status = keep_own_medium(&f, own, n % 3);
    }
    koshi_free(cells->arena, f.nearby.numbers);
    return status;
}
