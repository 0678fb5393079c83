#include "solver/fdtd/field_factors.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "kernels/fdtd/parts.h"
#include "mesher/cells/paint.h"
#include "mesher/cells/wire_field.h"

typedef struct {
    koshi_catalogue samples, nodes; /* that are listed */
    koshi_sums *sums;
    int *distances; /* squared, from each node to its wire */
} factor_list;

double koshi_field_factor(const koshi_sample *edge) {
    return edge->is_gap || edge->is_metal ? 1 : edge->covered != 0 ? 1 / (1 - edge->covered) : edge->scale;
}

static koshi_status add_edges(void *context, const koshi_cells *cells, int thread) {
    (void)thread;
    factor_list *list = context;
    for (int a = 0; a < 3 && cells->uniform[KOSHI_E] < 0; a++)
        KOSHI_FOR_BOX (at, cells->core.low, cells->core.high) {
            const koshi_sample *edge = koshi_sample_at(cells, a, at);
            uint32_t number, known = list->samples.count;
            if (edge->scale == 1 || edge->is_gap || edge->is_metal || at[a] == cells->scene->mesh->axes[a].cells)
                continue;
            KOSHI_TRY(koshi_catalogue_add(&list->samples, (int[]){a, at[0], at[1], at[2]}, &number));
            if (number == known)
                KOSHI_APPEND(list->samples.arena, list->sums->factors.items, list->sums->factors.count,
                             (koshi_sample_factor){a, {at[0], at[1], at[2]}, koshi_field_factor(edge)});
        }
    return KOSHI_OK;
}

/* A node takes the factor of its nearest wire. */
static koshi_status add_node(factor_list *list, koshi_sample_factor factor, int distance) {
    uint32_t number, known = list->nodes.count;
    KOSHI_TRY(koshi_catalogue_add(&list->nodes, (int[]){factor.component, factor.at[0], factor.at[1], factor.at[2]},
                                  &number));
    if (number == known) {
        KOSHI_APPEND(list->nodes.arena, list->sums->node_factors.items, list->sums->node_factors.count, factor);
        KOSHI_APPEND(list->nodes.arena, list->distances, known, distance);
    } else if (distance < list->distances[number]) {
        list->sums->node_factors.items[number] = factor;
        list->distances[number] = distance;
    }
    return KOSHI_OK;
}

/* For the planes of nodes within one wire, whose edges start at `first`. */
static koshi_status add_wire(factor_list *list, const koshi_mesh *mesh, const koshi_region *region,
                             const koshi_wire_edge *first) {
    const int a = first->axis, b = (a + 1) % 3, c = (a + 2) % 3, other_end = first[first->steps - 1].low[a];
    koshi_slots near;
    for (int u = 0; u < 3; u++) {
        near.low[u] = koshi_max(region->low[u],
                                u == a ? koshi_min(first->low[a], other_end) + 1 : first->low[u] - KOSHI_WIRE_REACH);
        near.high[u] = 1 + koshi_min(region->high[u],
                                     u == a ? koshi_max(first->low[a], other_end) : first->low[u] + KOSHI_WIRE_REACH);
        if (near.low[u] >= near.high[u])
            return KOSHI_OK;
    }
    koshi_wire_field ratios;
    koshi_measure_wire_field(mesh, first, ratios);
    KOSHI_FOR_BOX (at, near.low, near.high)
        for (int way = 0; way < 2; way++) {
            const int i = at[b] - first->low[b], j = at[c] - first->low[c], axis = (way ^ region->field) ? c : b;
            KOSHI_TRY(add_node(list,
                               (koshi_sample_factor){3 * region->field + axis,
                                                     {at[0], at[1], at[2]},
                                                     ratios[way][KOSHI_WIRE_REACH + i][KOSHI_WIRE_REACH + j]},
                               i * i + j * j));
        }
    return KOSHI_OK;
}

koshi_status koshi_list_field_factors(koshi_arena *arena, const koshi_problem *problem, koshi_sums *sums) {
    const koshi_wires *wires = &problem->scene.wires;
    factor_list list = {{arena, 4 * sizeof(int)}, {arena, 4 * sizeof(int)}, sums};
    for (int r = 0; r < problem->monitors.region_count && !problem->model.openfdtd; r++) {
        const koshi_region *region = &problem->monitors.regions[r];
        koshi_slots nodes;
        for (int a = 0; a < 3; a++) {
            nodes.low[a] = koshi_max(0, region->low[a] - 1);
            nodes.high[a] = region->high[a] + 1;
        }
        if (region->field == KOSHI_E)
            KOSHI_TRY(koshi_paint_tiles(&(koshi_painter){&problem->scene, 1}, nodes, add_edges, &list));
        for (int n = 0; n < wires->count; n += wires->edges[n].steps)
            if (!wires->edges[n].is_oblique)
                KOSHI_TRY(add_wire(&list, &problem->mesh, region, &wires->edges[n]));
    }
    return KOSHI_OK;
}
