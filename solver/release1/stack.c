#include "solver/release1/stack.h"

bool r1_point_is_metal(const r1_stack *stack, const double point[3], double slack) {
    const r1_slack closed = {slack, 1e-6}, open = {-slack, -1e-6};
    bool covered = false;
    for (int level = stack->count - 1; level >= 0; level--) {
        const r1_solid *solid = r1_stacked(stack, level);
        if (!r1_solid_contains(solid, point, closed))
            continue;
        if (solid->material == KOSHI_CONDUCTOR && (!covered || solid->flat))
            return true;
        if (solid->material != KOSHI_CONDUCTOR && (solid->flat || r1_solid_contains(solid, point, open)))
            return false;
        covered = true;
    }
    return false;
}

/* Looking just beside the edge keeps the rim of a cut-out, except where that is also the metal's outer rim. */
bool r1_edge_is_metal(const r1_stack *stack, int axis, const double point[3], double slack) {
    bool any_metal = false, covered = false;
    for (int level = 0; level < stack->count; level++) {
        covered = covered || (any_metal && r1_stacked(stack, level)->material != KOSHI_CONDUCTOR);
        any_metal = any_metal || r1_stacked(stack, level)->material == KOSHI_CONDUCTOR;
    }
    static const int offsets[3] = {0, -3, 3};
    for (int probe = 0; any_metal && probe < (covered ? 9 : 1); probe++) {
        double beside[3] = {point[0], point[1], point[2]};
        const int row = probe / 3;
        beside[(axis + 1) % 3] += offsets[probe % 3] * slack;
        beside[(axis + 2) % 3] += offsets[row] * slack;
        if (r1_point_is_metal(stack, beside, slack))
            return true;
    }
    return false;
}
