#include "postproc/fdtd/one_sided.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <string.h>

/* In cells: how far samples count, the width of their Gaussian weights, and a spread that is added to theirs, so that
 * no slope is taken along a direction in which they all lie together. */
static const double REACH = 2.3, WIDTH = 0.7, LEAST_SPREAD = 0.05;

/* A sample along one axis. Past a reflecting wall it is the image of the one at `index`. */
typedef struct {
    int index;
    double offset, sign; /* from the point, in cells */
} place;

static int list_places(const koshi_sides *sides, const koshi_sided_point *point, int a, place out[6]) {
    const koshi_axis *axis = &sides->mesh->axes[a];
    const koshi_patch *patch = sides->patch;
    const bool centred = koshi_is_centred(patch->component, a);
    const int at = point->at[a];
    const bool is_node = point->point[a] == axis->nodes[at];
    const double cell = (koshi_cell_width(axis, at - is_node) + koshi_cell_width(axis, at)) / 2;
    int count = 0;
    for (int i = at - 2; i <= at + 3 - centred - is_node; i++) {
        const int side = i > 0;
        const bool is_image = i < 0 || i > axis->cells - centred;
        const int index = is_image ? 2 * side * axis->cells - centred - i : i;
        if ((is_image && !koshi_wall_reflects(axis->wall[side])) || index < koshi_max(0, patch->low[a]) ||
            index > koshi_min(axis->cells - centred, patch->low[a] + patch->size[a] - 1))
            continue;
        const double own = koshi_position_of(axis, centred, index),
                     position = is_image ? 2 * axis->nodes[side * axis->cells] - own : own;
        const bool is_odd = is_image && centred != (axis->wall[side] == KOSHI_WALL_PEC);
        out[count++] = (place){index, (position - point->point[a]) / cell, is_odd ? -1 : 1};
    }
    return count;
}

/* The x of `matrix` x = `right`, by Gauss-Jordan elimination. The matrix is positive definite, and is used up. */
static void solve(double matrix[3][3], const double right[3], double x[3]) {
    memcpy(x, right, 3 * sizeof *x);
    for (int pivot = 0; pivot < 3; pivot++)
        for (int row = 0; row < 3; row++) {
            const double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = 0; column < 3; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
            x[row] -= factor * x[pivot];
        }
    for (int row = 0; row < 3; row++)
        x[row] /= matrix[row][row];
}

/* With weights w that sum to 1, mean offset m and covariance C, the fit at offset 0 has the weights
 * w (1 - m . C^-1 (u - m)). */
static bool weigh(koshi_sided_fit *fit, double (*offsets)[3], const double *signs) {
    const double least_total = 0.02, most_gain = 6; /* as of one sample two cells off; and of the samples' errors */
    double total = 0, mean[3] = {0}, covariance[3][3], slope[3], gain = 0;
    for (int n = 0; n < fit->count; n++)
        total += fit->terms[n].weight;
    if (total < least_total)
        return false;
    for (int n = 0; n < 3 * fit->count; n++)
        mean[n % 3] += fit->terms[n / 3].weight / total * offsets[n / 3][n % 3];
    for (int entry = 0; entry < 9; entry++) {
        const int a = entry / 3, b = entry % 3;
        covariance[a][b] = a == b ? LEAST_SPREAD * LEAST_SPREAD : 0;
        for (int n = 0; n < fit->count; n++)
            covariance[a][b] += fit->terms[n].weight / total * (offsets[n][a] - mean[a]) * (offsets[n][b] - mean[b]);
    }
    solve(covariance, mean, slope);
    for (int n = 0; n < fit->count; n++) {
        double lean = 1;
        for (int a = 0; a < 3; a++)
            lean -= slope[a] * (offsets[n][a] - mean[a]);
        fit->terms[n].weight *= signs[n] / total * lean;
        gain += fabs(fit->terms[n].weight);
    }
    return gain < most_gain;
}

bool koshi_fit_one_side(const koshi_sides *sides, const koshi_sided_point *point, koshi_sided_fit *out) {
    place places[3][6];
    int counts[3];
    double offsets[KOSHI_COUNT(out->terms)][3], signs[KOSHI_COUNT(out->terms)];
    for (int a = 0; a < 3; a++)
        counts[a] = list_places(sides, point, a, places[a]);
    out->count = 0;
    KOSHI_FOR_BOX (pick, ((int[]){0, 0, 0}), counts) {
        struct koshi_sided_term term = {0};
        double *offset = offsets[out->count];
        signs[out->count] = 1;
        for (int a = 0; a < 3; a++) {
            const place *along = &places[a][pick[a]];
            term.at[a] = along->index;
            term.slot += (along->index - sides->patch->low[a]) * sides->patch->stride[a];
            offset[a] = along->offset;
            signs[out->count] *= along->sign;
        }
        const double distance = koshi_norm(offset);
        if (distance > REACH)
            continue;
        if (sides->materials[term.slot] == KOSHI_SHAPED_BY_METAL)
            return false;
        if (sides->materials[term.slot] != point->material)
            continue;
        term.weight = exp(-distance * distance / (2 * WIDTH * WIDTH));
        out->terms[out->count++] = term;
    }
    return weigh(out, offsets, signs);
}
