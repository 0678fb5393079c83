/* The solids that matter in some region, and where they leave metal. */
#ifndef KOSHI_MESHER_GEOMETRY_STACK_H
#define KOSHI_MESHER_GEOMETRY_STACK_H

#include "mesher/geometry/geometry.h"

/* In the model's order. Under them lies vacuum. */
typedef struct {
    const koshi_solid *solids;
    int *numbers;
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

/* Fills a stack with the solids whose bounds meet a box. Its numbers are NULL, or those of an earlier call. */
koshi_status koshi_gather_stack(koshi_arena *arena, const koshi_geometry *geometry, koshi_bounds box,
                                koshi_stack *stack);

/* The metal at a point, or NULL. A later solid removes metal inside it, and thick metal on its surface; a sheet or wire
 * on its surface stays. */
const koshi_solid *koshi_metal_at(const koshi_stack *stack, const double point[3], double slack);

static inline bool koshi_point_is_metal(const koshi_stack *stack, const double point[3], double slack) {
    return koshi_metal_at(stack, point, slack) != NULL;
}

/* The material of the last solid with a volume that holds the point. */
int koshi_material_at(const koshi_stack *stack, const double point[3]);

/* The metal that a line along `axis` touches at a point, of what later shapes have left; or NULL. */
const koshi_solid *koshi_metal_on_line(const koshi_stack *stack, int axis, const double point[3], double slack);

static inline bool koshi_edge_is_metal(const koshi_stack *stack, int axis, const double point[3], double slack) {
    return koshi_metal_on_line(stack, axis, point, slack) != NULL;
}

#endif
