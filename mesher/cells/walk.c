#include "mesher/cells/walk.h"

#include "common/numbers.h"

#include <string.h>

typedef struct {
    const koshi_brush *brush;
    koshi_cells *cells;
    const int *shift;
    int *stacks; /* the solids at each level of halving, one after another */
} walker;

koshi_bounds koshi_space_round(const koshi_mesh *mesh, koshi_slots nodes, int below, int above, double margin) {
    koshi_bounds space;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        space.low[a] = axis->nodes[koshi_clamp(nodes.low[a] - below, 0, axis->cells)] - margin;
        space.high[a] = axis->nodes[koshi_clamp(nodes.high[a] - 1 + above, 0, axis->cells)] + margin;
    }
    return space;
}

/* A sample's cell reaches half a cell below its node, and a whole one above. Sealing looks across all four faces of an
 * edge for what cuts metal, and one cell further for thin metal, as does the average at a sloping surface. */
typedef struct {
    koshi_bounds usual, for_cuts, for_thin;
} surroundings;

static surroundings surround(const koshi_brush *brush, const koshi_mesh *mesh, koshi_slots nodes) {
    surroundings space = {.for_cuts = koshi_space_round(mesh, nodes, 1, 1, brush->margin),
                          .for_thin = koshi_space_round(mesh, nodes, 2, 2, brush->margin)};
    space.usual = space.for_cuts;
    for (int a = 0; a < 3; a++)
        space.usual.low[a] = (space.usual.low[a] + mesh->axes[a].nodes[nodes.low[a]] - brush->margin) / 2;
    return space;
}

static koshi_relation relate(const koshi_solid *solid, const surroundings *space) {
    const koshi_bounds *box = solid->thin || solid->slopes > 0 ? &space->for_thin
                              : solid->cuts_metal              ? &space->for_cuts
                                                               : &space->usual;
    return koshi_relate_box(solid, box->low, box->high);
}

int koshi_filling_material(const koshi_brush *brush, const koshi_cells *cells, koshi_slots nodes) {
    const surroundings space = surround(brush, cells->scene->mesh, nodes);
    for (int level = cells->near.count - 1; level >= 0; level--) {
        const koshi_relation relation = relate(koshi_stacked(&cells->near, level), &space);
        if (relation == KOSHI_INSIDE)
            koshi_mark_seen(&cells->near, level);
        if (relation != KOSHI_OUTSIDE)
            return relation == KOSHI_INSIDE ? koshi_stacked(&cells->near, level)->material : -1;
    }
    return KOSHI_VACUUM;
}

static void fill(const walker *w, koshi_slots nodes, int material) {
    const int rows = koshi_model_axis(w->cells->scene->mesh, 2), length = nodes.high[rows] - nodes.low[rows];
    nodes.high[rows] = nodes.low[rows] + 1;
    for (int component = 0; component < 6; component++) {
        const uint32_t number = w->brush->plain[component / 3][material];
        if (number == KOSHI_VACUUM)
            continue;
        KOSHI_FOR_BOX (node, nodes.low, nodes.high) {
            const int at[3] = {node[0] + w->shift[0], node[1] + w->shift[1], node[2] + w->shift[2]};
            uint32_t *row = w->cells->numbers + koshi_cell_index(w->cells, component, at);
            for (int n = 0; n < length; n++)
                row[n] = number;
        }
    }
}

/* Paints some nodes with the `count` solids at `first` in the stacks. */
static koshi_status walk(walker *w, koshi_slots nodes, size_t first, int count) {
    koshi_cells *cells = w->cells;
    const surroundings space = surround(w->brush, cells->scene->mesh, nodes);
    const size_t own_first = first + (size_t)count;
    KOSHI_NEED(w->stacks = koshi_reserve(cells->arena, w->stacks, own_first + (size_t)count + 1, sizeof(int)));
    koshi_stack stack = {cells->near.solids, w->stacks + own_first, 0, cells->seen};
    bool cut = false;
    for (const int *number = w->stacks + first; number < stack.numbers; number++) {
        const koshi_relation relation = relate(&stack.solids[*number], &space);
        if (relation == KOSHI_OUTSIDE)
            continue;
        cut = relation == KOSHI_CUT;
        stack.count = cut ? stack.count : 0;
        stack.numbers[stack.count++] = *number;
    }
    if (!cut) {
        if (stack.count) {
            koshi_mark_seen(&stack, 0);
            fill(w, nodes, koshi_stacked(&stack, 0)->material);
        }
        return KOSHI_OK;
    }
    const int *node = nodes.low;
    int longest = 0;
    for (int a = 1; a < 3; a++)
        longest = nodes.high[a] - node[a] > nodes.high[longest] - node[longest] ? a : longest;
    if (nodes.high[longest] - node[longest] == 1)
        return w->brush->paint_node(w->brush, cells, &stack, node,
                                    (int[]){node[0] + w->shift[0], node[1] + w->shift[1], node[2] + w->shift[2]});
    koshi_slots lower = nodes, upper = nodes;
    lower.high[longest] = upper.low[longest] = (node[longest] + nodes.high[longest]) / 2;
    KOSHI_TRY(walk(w, lower, own_first, stack.count));
    return walk(w, upper, own_first, stack.count);
}

koshi_status koshi_walk_nodes(const koshi_brush *brush, koshi_cells *cells, koshi_slots nodes, const int shift[3]) {
    walker w = {brush, cells, shift};
    const int count = cells->near.count;
    if (count == 0 || nodes.low[0] >= nodes.high[0] || nodes.low[1] >= nodes.high[1] || nodes.low[2] >= nodes.high[2])
        return KOSHI_OK;
    KOSHI_NEW(cells->arena, w.stacks, 4 * (size_t)count);
    memcpy(w.stacks, cells->near.numbers, (size_t)count * sizeof(int));
    const koshi_status status = walk(&w, nodes, 0, count);
    koshi_free(cells->arena, w.stacks);
    return status;
}
