#include "mesher/cells/rims.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "kernels/fdtd/parts.h"
#include "kernels/fdtd/sample.h"
#include "mesher/cells/cut_cells.h"
#include "mesher/cells/rim_scale.h"
#include "mesher/geometry/rim.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

/* In cells: how far from a rim, and how far along it from where it was found, samples are scaled; and the thickest
 * plate that is not taken as two wedges. */
static const double REACH = 1.6, REACH_ALONG = 0.8, THICKEST = 3;

typedef struct {
    koshi_index sample;
    uint32_t rim;
    float square; /* of their distance */
} offer;

typedef struct {
    koshi_cells *cells;
    koshi_catalogue rims;
    koshi_stack around;
    double permittivity[KOSHI_MAX_MATERIALS + 2];
    uint32_t *nearest; /* [component][node]: 1 + the number of its offer */
    offer *offers;
    size_t offer_count;
    koshi_edge_memo *memo;
} rim_list;

static float rounded(double value, double unit) {
    return (float)(round(value / unit * 0x1p16) * 0x1p-16 * unit) + 0.0F;
}

/* Past a wall the metal goes on, or has its image; only a sheet can lie in a magnetic or periodic one. */
static bool has_space_round(const koshi_mesh *mesh, const koshi_rim *rim) {
    const double clear = 6 * koshi_mesh_slack(mesh);
    for (int wall = 0; wall < 6; wall++) {
        const int a = wall / 2;
        const koshi_axis *axis = &mesh->axes[a];
        const double depth = (wall % 2 ? -1 : 1) * (rim->point[a] - axis->nodes[wall % 2 * axis->cells]);
        const bool goes_on = axis->wall[wall % 2] == KOSHI_WALL_PMC || axis->period;
        const bool runs_into_it = fabs(rim->outward[a]) + fabs(rim->upward[a]) < 0.5;
        if (depth < -clear ||
            (depth < clear && !runs_into_it && !(goes_on && rim->thickness == 0 && rim->outward[a] == 0)))
            return false;
    }
    return true;
}

static koshi_status add_rim(rim_list *list, const koshi_metal_node *own, const koshi_rim *rim, double cell) {
    const koshi_mesh *mesh = list->cells->scene->mesh;
    if (!has_space_round(mesh, rim))
        return KOSHI_OK;
    const double slack = koshi_mesh_slack(mesh), unit = 2000 * slack;
    koshi_held_rim held = {.thickness = rounded(rim->thickness, unit),
                           .radius = rounded(rim->radius, unit),
                           .angle = rounded(rim->angle, 1),
                           .base_height = rounded(rim->base_height, unit),
                           .cover = (float)rim->cover,
                           .metal = (uint32_t)(rim->metal - list->around.solids),
                           .is_tilted = rim->thickness < 1.5 * cell && koshi_axis_along(rim->upward) < 0};
    for (int a = 0; a < 3; a++) {
        const int node = koshi_nearest(&mesh->axes[a], false, rim->point[a]);
        const int first = koshi_max(0, node - (rim->point[a] < mesh->axes[a].nodes[node] - slack));
        held.cell[a] = first + own->at[a] - own->node[a];
        held.offset[a] = rounded(rim->point[a] - mesh->axes[a].nodes[first], unit);
        held.outward[a] = rounded(rim->outward[a], 1);
        held.upward[a] = rounded(rim->upward[a], 1);
        held.base[a] = rounded(rim->base[a], 1);
    }
    return koshi_catalogue_add(&list->rims, &held, &(uint32_t){0});
}

/* The node's own solids tell cheaply where there is no rim. Where there may be one, all that lie round it are asked. */
static koshi_status find_rims_from(rim_list *list, const koshi_metal_node *own, const double point[3],
                                   const double normal[3]) {
    const koshi_cells *cells = list->cells;
    const koshi_mesh *mesh = cells->scene->mesh;
    koshi_stack stack = koshi_stack_of(cells, own);
    koshi_rim_search search = {&stack, list->permittivity, koshi_mesh_slack(mesh)};
    koshi_rim rims[KOSHI_MOST_RIMS];
    double cell = 0;
    stack.seen = NULL;
    for (int a = 0; a < 3; a++) {
        const double below = koshi_cell_width(&mesh->axes[a], own->node[a] - 1),
                     above = koshi_cell_width(&mesh->axes[a], own->node[a]);
        search.reach[a] = 0.99 * koshi_smaller(below, above);
        cell = koshi_larger(cell, search.reach[a]);
    }
    search.thickest = THICKEST * cell;
    int count = koshi_find_rims(&search, point, normal, rims);
    if (count) {
        KOSHI_TRY(koshi_gather_stack(cells->arena, &cells->scene->geometry,
                                     koshi_bounds_of(point, point, (THICKEST + 1) * cell), &list->around));
        search.stack = &list->around;
        if (list->around.count != stack.count)
            count = koshi_find_rims(&search, point, normal, rims);
    }
    for (int n = 0; n < count; n++)
        KOSHI_TRY(add_rim(list, own, &rims[n], cell));
    return KOSHI_OK;
}

static koshi_status find_rims_at(rim_list *list, const koshi_metal_node *own) {
    const koshi_cells *cells = list->cells;
    const koshi_mesh *mesh = cells->scene->mesh;
    koshi_stack stack = koshi_stack_of(cells, own);
    stack.seen = NULL;
    for (int a = 0; a < 3; a++) {
        if (!(cells->marks[koshi_cell_index(cells, a, own->at)] & KOSHI_LEAVES_METAL))
            continue;
        koshi_trace t;
        koshi_trace_edge(mesh, &stack, a, own->node, &t);
        for (int n = 0; n < t.count; n++) {
            const koshi_solid *surface = koshi_stacked(&stack, t.at[n].level);
            const bool leaves =
                t.metal[n] ? t.at[n].share >= 0 && t.at[n].share < 1 : t.at[n].share > 0 && t.at[n].share <= 1;
            double point[3];
            koshi_point_on(&t.line, t.at[n].share, point);
            if (leaves && (surface->kind != KOSHI_SOLID_ELLIPSOID || surface->flat || stack.count > 1))
                KOSHI_TRY(find_rims_from(list, own, point, t.at[n].normal));
        }
    }
    return KOSHI_OK;
}

static koshi_rim_frame frame_of(const koshi_mesh *mesh, const koshi_held_rim *rim) {
    koshi_rim_frame f = {rim};
    koshi_cross((double[]){rim->outward[0], rim->outward[1], rim->outward[2]},
                (double[]){rim->upward[0], rim->upward[1], rim->upward[2]}, f.along);
    for (int a = 0; a < 3; a++) {
        double *nodes = f.nodes[a] + KOSHI_FRAME_BEFORE;
        nodes[0] = -rim->offset[a];
        for (int n = 0; n + 1 < KOSHI_FRAME_PLACES - KOSHI_FRAME_BEFORE; n++)
            nodes[n + 1] = nodes[n] + koshi_extended_width(&mesh->axes[a], rim->cell[a] + n);
        for (int n = 0; n > -KOSHI_FRAME_BEFORE; n--)
            nodes[n - 1] = nodes[n] - koshi_extended_width(&mesh->axes[a], rim->cell[a] + n - 1);
        const double width = koshi_larger(nodes[1] - nodes[0], nodes[0] - nodes[-1]);
        f.cell = koshi_larger(f.cell, fabs(f.along[a]) < 0.99 ? width : 0);
        f.cell_along += fabs(f.along[a]) * width;
    }
    return f;
}

/* Each sample takes the nearest rim. Of two equally near, it takes the same one in any tile. */
static koshi_status bid(rim_list *list, uint32_t number, koshi_index index, float square) {
    const offer made = {index, number, square};
    if (!list->nearest[index]) {
        KOSHI_APPEND(list->cells->arena, list->offers, list->offer_count, made);
        list->nearest[index] = (uint32_t)list->offer_count;
        return KOSHI_OK;
    }
    offer *best = &list->offers[list->nearest[index] - 1];
    const size_t skipped = offsetof(koshi_held_rim, offset);
    if (square < best->square ||
        (square == best->square && memcmp((const char *)koshi_catalogue_key(&list->rims, number) + skipped,
                                          (const char *)koshi_catalogue_key(&list->rims, best->rim) + skipped,
                                          sizeof(koshi_held_rim) - skipped) < 0))
        *best = made;
    return KOSHI_OK;
}

static koshi_status bid_round(rim_list *list, const koshi_rim_frame *f, uint32_t number) {
    const koshi_cells *cells = list->cells;
    const double reach = REACH * f->cell, reach_along = REACH_ALONG * f->cell_along;
    koshi_slots box;
    for (int a = 0; a < 3; a++) {
        box.low[a] = f->rim->cell[a] - (fabs(f->along[a]) < 0.99 ? 2 : 1);
        box.high[a] = f->rim->cell[a] + (fabs(f->along[a]) < 0.99 ? 3 : 2);
    }
    box = koshi_common_slots(box, cells->averaged);
    for (int component = 0; component < 6; component++) {
        double offsets[3][KOSHI_FRAME_PLACES];
        if (fabs(f->along[component % 3]) > 0.9999)
            continue;
        for (int a = 0; a < 3; a++)
            for (int node = box.low[a]; node < box.high[a]; node++)
                offsets[a][node - box.low[a]] = koshi_place_in_frame(f, a, node, koshi_is_centred(component, a));
        KOSHI_FOR_BOX (at, box.low, box.high) {
            const double offset[3] = {offsets[0][at[0] - box.low[0]], offsets[1][at[1] - box.low[1]],
                                      offsets[2][at[2] - box.low[2]]};
            const double square = koshi_dot(offset, offset), along = koshi_dot(offset, f->along);
            if (fabs(along) <= reach_along && square - along * along <= reach * reach)
                KOSHI_TRY(bid(list, number, koshi_cell_index(cells, component, at), (float)square));
        }
    }
    return KOSHI_OK;
}

static koshi_status scale_with(rim_list *list, koshi_rim_frame **frames) {
    koshi_cells *cells = list->cells;
    for (int n = 0; n < cells->metal_node_count; n++)
        KOSHI_TRY(find_rims_at(list, &cells->metal_nodes[n]));
    if (list->rims.count == 0)
        return KOSHI_OK;
    KOSHI_NEW(cells->arena, *frames, list->rims.count);
    KOSHI_NEED(list->nearest = koshi_fresh_work(cells));
    for (uint32_t n = 0; n < list->rims.count; n++) {
        (*frames)[n] = frame_of(cells->scene->mesh, koshi_catalogue_key(&list->rims, n));
        KOSHI_TRY(bid_round(list, &(*frames)[n], n));
    }
    KOSHI_NEW(cells->arena, list->memo, 1);
    for (size_t n = 0; n < list->offer_count; n++)
        KOSHI_TRY(koshi_scale_by_rim(cells, &(*frames)[list->offers[n].rim], list->offers[n].sample, list->memo));
    return KOSHI_OK;
}

koshi_status koshi_scale_at_rims(koshi_cells *cells) {
    const koshi_scene *scene = cells->scene;
    rim_list list = {cells, {cells->arena, sizeof(koshi_held_rim)}};
    koshi_rim_frame *frames = NULL;
    for (int m = 0; m < scene->model->materials.count; m++)
        list.permittivity[m] =
            cbrt(cabs(scene->responses[0].response[KOSHI_E][m] * scene->responses[1].response[KOSHI_E][m] *
                      scene->responses[2].response[KOSHI_E][m]));
    const koshi_status status = scale_with(&list, &frames);
    void *const arrays[] = {frames, list.rims.keys, list.rims.slots, list.around.numbers, list.offers, list.memo};
    for (size_t n = 0; n < KOSHI_COUNT(arrays); n++)
        koshi_free(cells->arena, arrays[n]);
    return status;
}
