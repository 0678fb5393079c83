/* The accurate rules for one sample: whether it lies on metal, and otherwise the mean medium of its cell. */
#ifndef KOSHI_PARSER_FDTD_AVERAGE_H
#define KOSHI_PARSER_FDTD_AVERAGE_H

#include "parser/fdtd/media.h"
#include "parser/fdtd/solid.h"

/* The solids that matter in some region, in the model's order. Under them lies vacuum. */
typedef struct {
    const koshi_solid *solids;
    const int *numbers;
    int count;
    uint8_t *seen; /* set for each solid that decides a sample; may be NULL */
} koshi_stack;

static inline const koshi_solid *koshi_stacked(const koshi_stack *stack, int level) {
    return &stack->solids[stack->numbers[level]];
}

static inline void koshi_mark_seen(const koshi_stack *stack, int level) {
    if (stack->seen && !__atomic_load_n(&stack->seen[stack->numbers[level]], __ATOMIC_RELAXED))
        __atomic_store_n(&stack->seen[stack->numbers[level]], 1, __ATOMIC_RELAXED);
}

/* A later solid removes metal inside it, and thick metal on its surface; a sheet or wire on its surface stays. */
bool koshi_point_is_metal(const koshi_stack *stack, const double point[3], double slack);

/* Whether the edge along `axis` through `point` touches metal that later shapes have left. */
bool koshi_edge_is_metal(const koshi_stack *stack, int axis, const double point[3], double slack);

/* The medium that a field along `axis` sees in the box: the harmonic mean along a surface's normal, and the
 * arithmetic mean across it. Metal takes no part. */
koshi_blend koshi_average_cell(const koshi_stack *stack, const koshi_media *media, int field, int axis,
                               const double low[3], const double high[3]);

#endif
