#include "mesher/geometry/box_tree.h"

#include <math.h>

enum { LEAF_ITEMS = 4, MOST_DEPTH = 60 };

/* Splits at the middle of the widest spread of the items' centres, or by count where that parts nothing. */
static void grow(koshi_box_tree *tree, const koshi_bounds *boxes, int first, int count, int depth) {
    koshi_tree_node *own = &tree->nodes[tree->node_count++];
    int *items = tree->items + first, axis = 0, below = 0;
    koshi_bounds centres = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    *own = (koshi_tree_node){centres, first, count <= LEAF_ITEMS ? count : 0};
    for (int n = 0; n < count; n++) {
        const koshi_bounds *box = &boxes[items[n]];
        const double twice[3] = {box->low[0] + box->high[0], box->low[1] + box->high[1], box->low[2] + box->high[2]};
        koshi_widen_bounds(&own->bounds, box->low, box->high);
        koshi_widen_bounds(&centres, twice, twice);
    }
    if (!own->count) {
        for (int a = 1; a < 3; a++)
            axis = centres.high[a] - centres.low[a] > centres.high[axis] - centres.low[axis] ? a : axis;
        for (int n = 0; n < count && depth < MOST_DEPTH; n++) {
            const int item = items[n];
            if (boxes[item].low[axis] + boxes[item].high[axis] < (centres.low[axis] + centres.high[axis]) / 2) {
                items[n] = items[below];
                items[below++] = item;
            }
        }
        below = below > 0 && below < count ? below : count / 2;
        grow(tree, boxes, first, below, depth + 1);
        grow(tree, boxes, first + below, count - below, depth + 1);
    }
    own->after = tree->node_count;
}

koshi_status koshi_grow_tree(koshi_arena *arena, const koshi_bounds *boxes, int count, koshi_box_tree *out) {
    *out = (koshi_box_tree){0};
    KOSHI_NEW(arena, out->items, count);
    KOSHI_NEW(arena, out->nodes, count <= LEAF_ITEMS ? 1 : 2 * (size_t)count);
    for (int n = 0; n < count; n++)
        out->items[n] = n;
    if (count)
        grow(out, boxes, 0, count, 0);
    return KOSHI_OK;
}

/* The slab test. */
bool koshi_line_meets(const koshi_segment *line, const koshi_bounds *box) {
    double enters = 0, leaves = 1;
    for (int a = 0; a < 3; a++) {
        if (line->run[a] == 0)
            continue; /* the search's box holds it in */
        const double low = (box->low[a] - line->from[a]) / line->run[a],
                     high = (box->high[a] - line->from[a]) / line->run[a];
        enters = koshi_larger(enters, koshi_smaller(low, high));
        leaves = koshi_smaller(leaves, koshi_larger(low, high));
    }
    return enters <= leaves * (1 + 1e-12);
}
