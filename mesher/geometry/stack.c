#include "mesher/geometry/stack.h"

#include <stdlib.h>

static int compare_numbers(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

koshi_status koshi_gather_stack(koshi_arena *arena, const koshi_geometry *geometry, koshi_bounds box,
                                koshi_stack *stack) {
    stack->solids = geometry->solids;
    stack->count = 0;
    KOSHI_FOR_NEAR (n, &geometry->tree, box)
        if (koshi_bounds_meet(&box, geometry->solids[n].low, geometry->solids[n].high))
            KOSHI_APPEND(arena, stack->numbers, stack->count, n);
    if (stack->count > 1)
        qsort(stack->numbers, (size_t)stack->count, sizeof(int), compare_numbers);
    return KOSHI_OK;
}

const koshi_solid *koshi_metal_at(const koshi_stack *stack, const double point[3], double slack) {
    const koshi_slack closed = {slack, 0, 1e-6}, open = {-slack, 0, -1e-6};
    int covering = -1;
    for (int level = stack->count - 1; level >= 0; level--) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        if (koshi_is_far_from(solid, point, point, slack) || !koshi_solid_contains(solid, point, closed))
            continue;
        if (solid->material == KOSHI_CONDUCTOR && (covering < 0 || solid->flat)) {
            koshi_mark_seen(stack, level);
            return solid;
        }
        if (solid->material == KOSHI_CONDUCTOR) {
            koshi_mark_seen(stack, covering);
        } else if (covering < 0 || solid->flat || koshi_solid_contains(solid, point, open)) {
            covering = level;
            if (solid->flat || koshi_solid_contains(solid, point, open))
                break;
        }
    }
    for (int level = covering - 1; level >= 0 && stack->seen;
         level--) /* a cut-out counts as painted where it removes metal */
        if (koshi_stacked(stack, level)->material == KOSHI_CONDUCTOR &&
            koshi_solid_contains(koshi_stacked(stack, level), point, closed))
            koshi_mark_seen(stack, covering);
    return NULL;
}

int koshi_material_at(const koshi_stack *stack, const double point[3]) {
    for (int level = stack->count - 1; level >= 0; level--)
        if (!koshi_stacked(stack, level)->flat && !koshi_is_far_from(koshi_stacked(stack, level), point, point, 0) &&
            koshi_solid_contains(koshi_stacked(stack, level), point, (koshi_slack){0}))
            return koshi_stacked(stack, level)->material;
    return KOSHI_VACUUM;
}

static bool is_clear_of_metal(const koshi_stack *stack, const double point[3], double distance) {
    for (int level = stack->count - 1; level >= 0; level--) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        const double sign = solid->material == KOSHI_CONDUCTOR ? 1 : -1;
        if (koshi_solid_contains(solid, point, (koshi_slack){sign * distance, 0, sign * 1e-6}))
            return sign < 0;
    }
    return true;
}

/* Looking just beside the edge keeps the rim of a cut-out, except where that is also the metal's outer rim. */
const koshi_solid *koshi_metal_on_line(const koshi_stack *stack, int axis, const double point[3], double slack) {
    bool any_metal = false, covered = false;
    for (int level = 0; level < stack->count; level++) {
        covered = covered || (any_metal && koshi_stacked(stack, level)->cuts_metal);
        any_metal = any_metal || koshi_stacked(stack, level)->material == KOSHI_CONDUCTOR;
    }
    static const int offsets[3] = {0, -3, 3};
    for (int probe = 0; any_metal && probe < (covered ? 9 : 1); probe++) {
        double beside[3] = {point[0], point[1], point[2]};
        const int row = probe / 3;
        beside[(axis + 1) % 3] += offsets[probe % 3] * slack;
        beside[(axis + 2) % 3] += offsets[row] * slack;
        const koshi_solid *metal = koshi_metal_at(stack, beside, slack);
        if (metal || (probe == 0 && covered && is_clear_of_metal(stack, point, 6 * slack)))
            return metal;
    }
    return NULL;
}
