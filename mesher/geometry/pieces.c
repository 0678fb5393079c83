#include "mesher/geometry/pieces.h"

#include <math.h>
#include <string.h>

static void find_in_box(const koshi_solid *box, const koshi_pieces *pieces, const uint32_t *wanted, uint32_t *out) {
    uint32_t inside[3] = {0, 0, 0};
    for (int d = 0; d < 3; d++)
        for (int n = 0, a = pieces->axis[d]; n < pieces->count[d]; n++)
            inside[d] |= (uint32_t)(pieces->centre[d][n] >= box->low[a] && pieces->centre[d][n] <= box->high[a]) << n;
    for (int layer = 0; layer < pieces->count[0]; layer++)
        for (int row = 0; row < pieces->count[1]; row++)
            *out++ = *wanted++ & (inside[0] >> layer & inside[1] >> row & 1 ? inside[2] : 0);
}

/* A solid in which sign v0² + v1² + v2² < limit, where v = scale * (a point on the solid's own axes) + offset. */
typedef struct {
    double scale[3], offset, sign, limit;
} quadric;

/* Ellipsoids, cylinders, and cones whose two ends have the same proportions. */
static bool as_quadric(const koshi_solid *solid, quadric *out) {
    const double(*half)[3] = solid->half;
    const int wide = solid->kind == KOSHI_SOLID_CONE && half[1][1] > half[0][1];
    if ((solid->kind != KOSHI_SOLID_ELLIPSOID && solid->kind != KOSHI_SOLID_CONE) || !(half[wide][1] > 0) ||
        !(half[wide][2] > 0))
        return false;
    *out = (quadric){{0, 1 / half[wide][1], 1 / half[wide][2]}, 0, 1, 1};
    if (solid->kind == KOSHI_SOLID_ELLIPSOID) {
        out->scale[0] = 1 / half[0][0];
        return half[0][0] > 0;
    }
    out->scale[0] = (half[1][1] - half[0][1]) * out->scale[1] / solid->length;
    out->offset = half[0][1] * out->scale[1];
    out->sign = -1;
    out->limit = 0;
    return solid->length > 0 && half[0][1] * half[1][2] == half[0][2] * half[1][1];
}

/* A solid's own axes as seen from the first piece: own[u] = first[u] + the sum over d of slope[d][u] * offset[d]. */
typedef struct {
    double first[3], slope[3][3], offset[3][KOSHI_MOST_PIECES];
} view;

static void look_from_pieces(const koshi_solid *solid, const koshi_pieces *pieces, view *out) {
    for (int u = 0; u < 3; u++) {
        out->first[u] = 0;
        for (int d = 0; d < 3; d++) {
            out->slope[d][u] = solid->frame[u][pieces->axis[d]];
            out->first[u] += out->slope[d][u] * (pieces->centre[d][0] - solid->origin[pieces->axis[d]]);
        }
    }
    for (int d = 0; d < 3; d++)
        for (int n = 0; n < pieces->count[d]; n++)
            out->offset[d][n] = pieces->centre[d][n] - pieces->centre[d][0];
}

/* Along each row a function is bend z² + rise z - room. Keeps the pieces at which it is negative. The differences
 * within a cell need no more than single precision, in which several rows go at once. */
typedef struct {
    float room[KOSHI_MOST_PIECES * KOSHI_MOST_PIECES], rise[KOSHI_MOST_PIECES * KOSHI_MOST_PIECES];
    double bend;
} parabolas;

static void keep_negative(const parabolas *rows, const koshi_pieces *pieces, const double *offsets, uint32_t *kept) {
    const int count = pieces->count[0] * pieces->count[1];
    for (int n = 0; n < pieces->count[2]; n++) {
        const float z = (float)offsets[n], bent = (float)(rows->bend * offsets[n] * offsets[n]);
        const uint32_t bit = 1U << n;
#pragma omp simd
        for (int row = 0; row < count; row++)
            kept[row] &= bent + rows->rise[row] * z < rows->room[row] ? ~0U : ~bit;
    }
}

static double product(const quadric *shape, const double a[3], const double b[3]) {
    return shape->sign * a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void keep_in_quadric(const quadric *shape, const koshi_pieces *pieces, const view *seen, uint32_t *kept) {
    double start[3], step[3][3];
    for (int u = 0; u < 3; u++) {
        start[u] = seen->first[u] * shape->scale[u] + (u == 0 ? shape->offset : 0);
        for (int d = 0; d < 3; d++)
            step[d][u] = seen->slope[d][u] * shape->scale[u];
    }
    parabolas rows;
    rows.bend = product(shape, step[2], step[2]);
    const double bend = product(shape, step[1], step[1]), twist = 2 * product(shape, step[1], step[2]);
    for (int layer = 0, row = 0; layer < pieces->count[0]; layer++) {
        const double x = seen->offset[0][layer];
        const double v[3] = {start[0] + step[0][0] * x, start[1] + step[0][1] * x, start[2] + step[0][2] * x};
        const double room = shape->limit - product(shape, v, v), lean = 2 * product(shape, v, step[1]),
                     rise = 2 * product(shape, v, step[2]);
        for (const double *y = seen->offset[1]; y < seen->offset[1] + pieces->count[1]; y++, row++) {
            rows.room[row] = (float)(room - *y * (lean + bend * *y));
            rows.rise[row] = (float)(rise + twist * *y);
        }
    }
    keep_negative(&rows, pieces, seen->offset[2], kept);
}

/* The slab between a cone's ends is a quadric too. */
static void keep_between_ends(const koshi_solid *cone, const koshi_pieces *pieces, const view *seen, uint32_t *kept) {
    double lowest = seen->first[0], highest = lowest;
    for (int d = 0; d < 3; d++) {
        const double change = seen->slope[d][0] * seen->offset[d][pieces->count[d] - 1];
        *(change < 0 ? &lowest : &highest) += change;
    }
    if (lowest < 0 || highest > cone->length)
        keep_in_quadric(&(quadric){{2 / cone->length, 0, 0}, -1, 1, 1}, pieces, seen, kept);
}

static void find_in_quadric(const koshi_solid *solid, const quadric *shape, const koshi_pieces *pieces,
                            const uint32_t *wanted, uint32_t *out) {
    view seen;
    look_from_pieces(solid, pieces, &seen);
    memcpy(out, wanted, (size_t)pieces->count[0] * (size_t)pieces->count[1] * sizeof *out);
    keep_in_quadric(shape, pieces, &seen, out);
    if (solid->kind == KOSHI_SOLID_CONE)
        keep_between_ends(solid, pieces, &seen, out);
}

static void find_one_by_one(const koshi_solid *solid, const koshi_pieces *pieces, const uint32_t *wanted,
                            uint32_t *out) {
    double point[3];
    for (int layer = 0; layer < pieces->count[0]; layer++)
        for (int row = 0; row < pieces->count[1]; row++, wanted++, out++) {
            point[pieces->axis[0]] = pieces->centre[0][layer];
            point[pieces->axis[1]] = pieces->centre[1][row];
            *out = 0;
            for (uint32_t left = *wanted; left; left &= left - 1) {
                point[pieces->axis[2]] = pieces->centre[2][__builtin_ctz(left)];
                *out |= koshi_solid_contains(solid, point, (koshi_slack){0}) ? left & -left : 0;
            }
        }
}

/* A prism along an axis holds a whole column of pieces between its ends, or none of it. `along` is that axis's index.
 */
static void find_in_columns(const koshi_solid *prism, int along, const koshi_pieces *pieces, const uint32_t *wanted,
                            uint32_t *out) {
    const int a = pieces->axis[along], rows = pieces->count[1];
    uint32_t between = 0;
    for (int n = 0; n < pieces->count[along]; n++) {
        const double own = prism->frame[0][a] * (pieces->centre[along][n] - prism->origin[a]);
        between |= (uint32_t)(own >= 0 && own <= prism->length) << n;
    }
    koshi_pieces section = *pieces;
    koshi_piece_set all = {0}, held = {0};
    section.count[along] = 1;
    section.centre[along][0] = prism->origin[a] + prism->frame[0][a] * prism->length / 2;
    for (int row = 0; row < section.count[0] * section.count[1] && between; row++)
        all[row] = (1U << section.count[2]) - 1;
    find_one_by_one(prism, &section, all, held);
    for (int layer = 0; layer < pieces->count[0]; layer++)
        for (int row = 0; row < rows; row++)
            *out++ = *wanted++ & (along == 2   ? (held[layer * rows + row] ? between : 0)
                                  : along == 1 ? (between >> row & 1 ? held[layer] : 0)
                                               : (between >> layer & 1 ? held[row] : 0));
}

void koshi_find_pieces(const koshi_solid *solid, const koshi_pieces *pieces, const koshi_piece_set wanted,
                       koshi_piece_set out) {
    quadric shape;
    int along = -1;
    for (int d = 0; d < 3 && solid->kind == KOSHI_SOLID_PRISM; d++)
        along = fabs(solid->frame[0][pieces->axis[d]]) == 1 ? d : along;
    if (along >= 0)
        find_in_columns(solid, along, pieces, wanted, out);
    else if (solid->kind == KOSHI_SOLID_BOX)
        find_in_box(solid, pieces, wanted, out);
    else if (as_quadric(solid, &shape))
        find_in_quadric(solid, &shape, pieces, wanted, out);
    else
        find_one_by_one(solid, pieces, wanted, out);
}
