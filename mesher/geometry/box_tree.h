/* A bounding volume hierarchy: finds the items near a box or a ray in logarithmic time. It indexes triangles, the sides
 * of polygons, solids and the features of a mesh alike. */
#ifndef KOSHI_MESHER_GEOMETRY_BOX_TREE_H
#define KOSHI_MESHER_GEOMETRY_BOX_TREE_H

#include "common/arena.h"
#include "mesher/geometry/space.h"

/* A node's first child follows it; `after` is the first node that is not below it. Only leaves count items. */
typedef struct {
    koshi_bounds bounds;
    int first, count, after;
} koshi_tree_node;

typedef struct {
    koshi_tree_node *nodes;
    int *items;
    int node_count;
} koshi_box_tree;

/* Item n has boxes[n], which need not be kept. */
koshi_status koshi_grow_tree(koshi_arena *arena, const koshi_bounds *boxes, int count, koshi_box_tree *out);

typedef struct {
    const koshi_box_tree *tree;
    koshi_bounds box;
    const koshi_segment *line; /* if not NULL, it must be met too */
    int node, next, end;
} koshi_tree_search;

bool koshi_line_meets(const koshi_segment *line, const koshi_bounds *box);

/* Every item that meets the search, in no order, and a few that only lie near; then -1. */
static inline int koshi_next_item(koshi_tree_search *search) {
    while (search->next == search->end) {
        if (search->node == search->tree->node_count)
            return -1;
        const koshi_tree_node *node = &search->tree->nodes[search->node];
        const bool meets = koshi_bounds_meet(&node->bounds, search->box.low, search->box.high) &&
                           (!search->line || koshi_line_meets(search->line, &node->bounds));
        search->next = node->first;
        search->end = node->first + (meets ? node->count : 0);
        search->node = meets ? search->node + 1 : node->after;
    }
    return search->tree->items[search->next++];
}

/* Declares `item`. The other arguments are the tree, the box and perhaps the line. */
#define KOSHI_FOR_NEAR(item, ...)                                                                                      \
    for (struct {                                                                                                      \
             koshi_tree_search search;                                                                                 \
             bool done;                                                                                                \
         } item##_walk = {{__VA_ARGS__}};                                                                              \
         !item##_walk.done; item##_walk.done = true)                                                                   \
        /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */                                                \
        for (int item; ((item) = koshi_next_item(&item##_walk.search)) >= 0;)

#endif
