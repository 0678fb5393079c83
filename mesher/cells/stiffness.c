#include "mesher/cells/stiffness.h"

#include "common/numbers.h"

#include <math.h>

/* Each iteration reaches one sample further, so half the margin is past the reach of both the wall and its own end. */
enum { ITERATIONS = 8, MARGIN = 24 };

double koshi_extended_width(const koshi_axis *axis, int cell) {
    const int side = cell >= axis->cells;
    if ((cell < 0 || side) && koshi_wall_reflects(axis->wall[side]))
        cell = 2 * side * axis->cells - 1 - cell;
    return koshi_wrapped_width(axis, cell);
}

/* The distance from a sample to the next. */
static double spacing(const koshi_axis *axis, bool centred, int node) {
    return centred ? (koshi_extended_width(axis, node) + koshi_extended_width(axis, node + 1)) / 2
                   : koshi_extended_width(axis, node);
}

/* `weights` has room for twice the samples, with their margins. */
static void bound_axis(const koshi_axis *axis, bool centred, double *weights, double *shares) {
    const int count = axis->cells + 1 + 2 * MARGIN;
    double *next = weights + count;
    for (int n = 0; n < count; n++)
        weights[n] = 1;
    for (int round = 0; round <= ITERATIONS; round++) {
        for (int n = 0; n < count; n++) {
            const double below = spacing(axis, centred, n - MARGIN - 1), above = spacing(axis, centred, n - MARGIN);
            const double own = centred ? koshi_extended_width(axis, n - MARGIN) : (below + above) / 2;
            const double product = ((weights[n] + weights[koshi_max(n - 1, 0)]) / below +
                                    (weights[n] + weights[koshi_min(n + 1, count - 1)]) / above) /
                                   own;
            shares[n] = product / weights[n];
            next[n] = product * axis->smallest * axis->smallest;
        }
        for (int n = 0; n < count; n++)
            weights[n] = next[n];
    }
}

koshi_status koshi_bound_stiffness(const koshi_model *model, const koshi_mesh *mesh, koshi_stiffness *out) {
    koshi_arena *arena = model->scope.arena;
    double largest[3][2] = {{0}}, *weights;
    *out = (koshi_stiffness){.least = {1, 1}};
    const koshi_material *materials = model->materials.items;
    for (int n = 0; n < 3 * model->geometry.count; n++) {
        const koshi_material *material =
            &materials[materials[model->geometry.items[n / 3].material_number].along[n % 3]];
        out->least[KOSHI_E] = fmin(out->least[KOSHI_E], material->epsilon);
        out->least[KOSHI_H] = fmin(out->least[KOSHI_H], material->permeability);
    }
    for (int n = 0; n < 6; n++) {
        const koshi_axis *axis = &mesh->axes[n / 2];
        const int count = axis->cells + 1 + 2 * MARGIN;
        double **shares = &out->along[n / 2][n % 2];
        KOSHI_NEW(arena, weights, 2 * count);
        KOSHI_NEW(arena, *shares, count);
        bound_axis(axis, n % 2, weights, *shares);
        koshi_free(arena, weights);
        *shares += MARGIN;
        for (int node = -MARGIN / 2; node <= axis->cells + MARGIN / 2; node++)
            largest[n / 2][n % 2] = fmax(largest[n / 2][n % 2], koshi_stiffness_along(out, mesh, n / 2, n % 2, node));
    }
    for (int a = 0; a < 3; a++)
        out->largest = fmax(out->largest, largest[0][a == 0] + largest[1][a == 1] + largest[2][a == 2]);
    return KOSHI_OK;
}

double koshi_stiffness_along(const koshi_stiffness *stiffness, const koshi_mesh *mesh, int axis, bool centred,
                             int node) {
    const koshi_axis *own = &mesh->axes[axis];
    return stiffness
        ->along[axis][centred][koshi_clamp(koshi_wrapped_cell(own, node), -MARGIN / 2, own->cells + MARGIN / 2)];
}
