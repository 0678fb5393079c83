/* Solids that lie over one another, and where they leave metal. */
#ifndef KOSHI_SOLVER_RELEASE1_STACK_H
#define KOSHI_SOLVER_RELEASE1_STACK_H

#include "solver/release1/solid.h"

/* The solids that matter in some region, in the model's order. Under them lies vacuum. */
typedef struct {
    const r1_solid *solids;
    const int *numbers;
    int count;
} r1_stack;

static inline const r1_solid *r1_stacked(const r1_stack *stack, int level) {
    return &stack->solids[stack->numbers[level]];
}

/* A later solid removes metal inside it, and thick metal on its surface; a sheet or wire on its surface stays. */
bool r1_point_is_metal(const r1_stack *stack, const double point[3], double slack);

/* Whether the edge along `axis` through `point` touches metal that later shapes have left. */
bool r1_edge_is_metal(const r1_stack *stack, int axis, const double point[3], double slack);

#endif
