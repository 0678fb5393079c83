#include "mesher/cells/average.h"

#include "mesher/geometry/pieces.h"

#include <math.h>
#include <string.h>

enum { CURVE_PIECES = 6, MOST_CUTS = KOSHI_MOST_PIECES + 1, MOST_PRESENT = 16, MOST_HALVINGS = 9 };

typedef struct {
    double at[MOST_CUTS];
    int count;
} cuts;

static void insert_cut(cuts *list, double at) {
    const double least = 1e-4 * (list->at[list->count - 1] - list->at[0]);
    for (int c = 1; c < list->count && list->count < MOST_CUTS; c++)
        if (at > list->at[c - 1] + least && at < list->at[c] - least) {
            for (; c < list->count; c++) { /* too few for memmove to pay */
                const double next = list->at[c];
                list->at[c] = at;
                at = next;
            }
            list->at[list->count++] = at;
            return;
        }
}

static inline void add_cut(cuts *list, double at) {
    if (at > list->at[0] && at < list->at[list->count - 1])
        insert_cut(list, at);
}

static void cut_at_face(void *along, const koshi_face *face) {
    add_cut((cuts *)along + face->axis, face->low[face->axis]);
}

/* How much of each material the cell holds, in each of its layers along the field. */
typedef struct {
    int material[MOST_PRESENT], count;
    double share[MOST_CUTS][MOST_PRESENT];
    int layers;
    int crowded;  /* if it has more cuts or materials than there is room for, 1 + the axis on which to split it */
    double split; /* where */
} census;

/* The share of a row that some of its pieces make up, run by run. Most rows have one run or none, and telling those
 * apart by a branch would cost more than all else. */
static double share_of_row(const cuts *fractions, uint32_t pieces) {
    const uint32_t end = 1U << (fractions->count - 1);
    double share = 0;
    do {
        const uint32_t carried = pieces + (pieces & -pieces);
        share += fractions->at[__builtin_ctz(carried | end)] - fractions->at[__builtin_ctz(pieces | end)];
        pieces &= carried;
    } while (pieces);
    return share;
}

/* Each layer's share of the cell that these pieces make up. `fractions` are the cuts, from 0 to 1. */
static void measure_pieces(const cuts fractions[3], const uint32_t *pieces, double shares[MOST_CUTS]) {
    for (int l = 0; l + 1 < fractions[0].count; l++) {
        double share = 0;
        for (int row = 1; row < fractions[1].count; row++)
            share += (fractions[1].at[row] - fractions[1].at[row - 1]) * share_of_row(&fractions[2], *pieces++);
        shares[l] = (fractions[0].at[l + 1] - fractions[0].at[l]) * share;
    }
}

static void count_material(census *found, int material, const double *shares) {
    int m = 0;
    while (m < found->count && found->material[m] != material)
        m++;
    const bool is_new = m == found->count && m < MOST_PRESENT;
    if (is_new)
        found->material[found->count++] = material;
    for (int l = 0; l < found->layers; l++)
        found->share[l][m % MOST_PRESENT] = shares[l] + (is_new ? 0 : found->share[l][m % MOST_PRESENT]);
}

static void cut_finely(cuts *list) {
    const double low = list->at[0], high = list->at[list->count - 1];
    const bool uncut = list->count == 2;
    for (int piece = 1; piece < CURVE_PIECES; piece++) {
        const double at = low + (high - low) * (piece * (1.0 / CURVE_PIECES));
        if (uncut)
            list->at[piece] = at;
        else
            add_cut(list, at);
    }
    if (uncut)
        list->at[(list->count = CURVE_PIECES + 1) - 1] = high;
}

/* Turns `along` into fractions of the cell, with the field's axis first. */
static void list_pieces(const cuts along[3], int axis, koshi_pieces *pieces, cuts fractions[3]) {
    for (int d = 0; d < 3; d++) {
        const cuts *list = &along[pieces->axis[d] = (axis + d) % 3];
        const double scale = 1 / (list->at[list->count - 1] - list->at[0]);
        pieces->count[d] = (fractions[d].count = list->count) - 1;
        fractions[d].at[0] = 0;
        for (int n = 1; n < list->count; n++) {
            pieces->centre[d][n - 1] = (list->at[n - 1] + list->at[n]) / 2;
            fractions[d].at[n] = (list->at[n] - list->at[0]) * scale;
        }
    }
}

/* The solids of the stack that reach a cell, from the top down to the one that fills it. */
typedef struct {
    uint64_t absent; /* by depth, for the uppermost */
    int floor;       /* its level, or -1 */
    bool is_plain;   /* no surface but metal's lies in the cell */
    int curved;      /* the highest level whose surface here is curved or oblique, or -1 */
} survey;

static bool is_absent(const koshi_stack *stack, const survey *seen, int level) {
    const int depth = stack->count - 1 - level;
    return koshi_stacked(stack, level)->flat || (depth < 64 && (seen->absent >> depth & 1));
}

static int floor_material(const koshi_stack *stack, const survey *seen) {
    return seen->floor < 0 ? KOSHI_VACUUM : koshi_stacked(stack, seen->floor)->material;
}

/* Cuts the cell at every flat face, so that boxes are measured exactly, and finely where a surface is not flat. */
static survey survey_cell(const koshi_stack *stack, const double low[3], const double high[3], cuts along[3]) {
    survey seen = {.floor = stack->count - 1, .is_plain = true, .curved = -1};
    for (int a = 0; a < 3; a++)
        along[a].at[0] = low[a], along[a].at[1] = high[a], along[a].count = 2;
    for (int depth = 0; seen.floor >= 0; seen.floor--, depth++) {
        const koshi_solid *solid = koshi_stacked(stack, seen.floor);
        const koshi_relation relation = solid->flat ? KOSHI_OUTSIDE : koshi_relate_box(solid, low, high);
        if (relation == KOSHI_INSIDE)
            break;
        if (relation == KOSHI_OUTSIDE) {
            seen.absent |= depth < 64 ? UINT64_C(1) << depth : 0;
            continue;
        }
        seen.is_plain = seen.is_plain && solid->material == KOSHI_CONDUCTOR;
        for (int a = 0; a < 3; a++) {
            add_cut(&along[a], solid->low[a]);
            add_cut(&along[a], solid->high[a]);
        }
        if (solid->kind != KOSHI_SOLID_BOX && seen.curved < 0 &&
            !(solid->kind == KOSHI_SOLID_BODY && koshi_body_faces(solid, low, high, cut_at_face, along)))
            seen.curved = seen.floor;
    }
    return seen;
}

/* Takes some pieces out of `left`. Returns whether there were any. */
static bool remove_pieces(const koshi_piece_set taken, int rows, koshi_piece_set left, uint32_t *any_left) {
    uint32_t any_taken = 0, remaining = 0;
    for (int row = 0; row < rows; row++) {
        any_taken |= taken[row];
        remaining |= left[row] ^= taken[row];
    }
    *any_left = remaining;
    return any_taken;
}

/* Whether some of the pieces that a solid has taken would be of another material without it. Uses up `taken`. */
static bool changes_a_piece(const koshi_stack *stack, const survey *seen, int level, const koshi_pieces *pieces,
                            koshi_piece_set taken) {
    const int material = koshi_stacked(stack, level)->material, rows = pieces->count[0] * pieces->count[1];
    uint32_t any_left = 1;
    for (level--; level > seen->floor && any_left; level--) {
        if (is_absent(stack, seen, level))
            continue;
        koshi_piece_set beneath;
        koshi_find_pieces(koshi_stacked(stack, level), pieces, taken, beneath);
        if (remove_pieces(beneath, rows, taken, &any_left) && koshi_stacked(stack, level)->material != material)
            return true;
    }
    return any_left && floor_material(stack, seen) != material;
}

/* Gives the solid whose curved surface parts two of the cell's dielectrics, if there is one. A surface that is hidden,
 * or has the same material on both sides, must not lend its normal to another. */
static const koshi_solid *take_census(const koshi_stack *stack, const survey *seen, cuts along[3], int axis,
                                      census *found) {
    const koshi_solid *parting = NULL;
    cuts fractions[3] = {0};
    koshi_pieces pieces;
    koshi_piece_set left, taken;
    double shares[MOST_CUTS] = {0}, rest[MOST_CUTS];
    for (int a = 0; seen->curved >= 0 && a < 3; a++)
        cut_finely(&along[a]);
    list_pieces(along, axis, &pieces, fractions);
    const int rows = pieces.count[0] * pieces.count[1];
    for (int row = 0; row < rows; row++)
        left[row] = (1U << pieces.count[2]) - 1;
    found->count = 0;
    found->layers = pieces.count[0];
    for (int l = 0; l < found->layers; l++)
        rest[l] = fractions[0].at[l + 1] - fractions[0].at[l];
    uint32_t any_left = 1;
    for (int level = stack->count - 1; level > seen->floor && any_left; level--) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        if (is_absent(stack, seen, level))
            continue;
        koshi_find_pieces(solid, &pieces, left, taken);
        if (!remove_pieces(taken, rows, left, &any_left))
            continue;
        measure_pieces(fractions, taken, shares);
        for (int l = 0; l < found->layers; l++)
            rest[l] = koshi_larger(0, rest[l] - shares[l]);
        if (solid->material == KOSHI_CONDUCTOR)
            continue;
        koshi_mark_seen(stack, level);
        count_material(found, solid->material, shares);
        if (!parting && any_left && level <= seen->curved && solid->kind != KOSHI_SOLID_BOX &&
            changes_a_piece(stack, seen, level, &pieces, taken))
            parting = solid;
    }
    const int beneath = floor_material(stack, seen);
    if (!any_left || beneath == KOSHI_CONDUCTOR)
        return parting;
    if (seen->floor >= 0)
        koshi_mark_seen(stack, seen->floor);
    count_material(found, beneath, rest);
    return parting;
}

/* The mean is built as a sum of its derivatives: weight[m] = d(mean) / d(size[m]). That sum is exact for lossless
 * materials, and carries loss and dispersion to first order. Each call adds a part that lies in series. */
typedef struct {
    double inverse, weight[MOST_PRESENT];
} series;

static void add_in_series(series *sum, const census *found, const double *size, const double *share, double length) {
    double total = 0, mean = 0;
    for (int m = 0; m < found->count; m++) {
        total += share[m];
        mean += share[m] * size[m];
    }
    if (total == 0 || length == 0)
        return;
    mean /= total;
    sum->inverse += length / mean;
    const double scale = length / (total * mean * mean);
    for (int m = 0; m < found->count; m++)
        sum->weight[m] += scale * share[m];
}

static double to_14_bits(double value) {
    const uint64_t unit = UINT64_C(1) << (53 - 14);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + unit / 2) & -unit;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The material of a cell in which no surface but metal's lies, or else -1. */
static int plain_material(const koshi_stack *stack, const double low[3], const double high[3]) {
    for (int level = stack->count - 1; level >= 0; level--) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        const koshi_relation relation =
            solid->flat || solid->material == KOSHI_CONDUCTOR ? KOSHI_OUTSIDE : koshi_relate_box(solid, low, high);
        if (relation == KOSHI_INSIDE)
            koshi_mark_seen(stack, level);
        if (relation != KOSHI_OUTSIDE)
            return relation == KOSHI_INSIDE ? solid->material : -1;
    }
    return KOSHI_VACUUM;
}

/* The commonest census by far, that of one box in vacuum, needs no pieces: a layer that it reaches, and one that it
 * does not. As with cuts, a face within a ten-thousandth of the cell's side counts as lying on it. */
static void take_census_of_box(const koshi_stack *stack, int axis, const double low[3], const double high[3],
                               census *found) {
    const koshi_solid *box = koshi_stacked(stack, 0);
    double covered[3];
    for (int a = 0; a < 3; a++) {
        const double scale = 1 / (high[a] - low[a]), from = (box->low[a] - low[a]) * scale,
                     to = (box->high[a] - low[a]) * scale;
        covered[a] = (to < 1 - 1e-4 ? to : 1) - (from > 1e-4 ? from : 0);
        covered[a] = covered[a] > 1e-4 ? covered[a] : 0;
    }
    const double inside = covered[0] * covered[1] * covered[2];
    found->count = 0;
    found->layers = 2;
    if (inside > 0) {
        koshi_mark_seen(stack, 0);
        count_material(found, box->material, (double[]){inside, 0});
    }
    if (inside < 1)
        count_material(found, KOSHI_VACUUM, (double[]){covered[axis] - inside, 1 - covered[axis]});
}

/* Gives what take_census does. */
static const koshi_solid *count_cell(const koshi_stack *stack, int axis, const double low[3], const double high[3],
                                     census *found) {
    const koshi_solid *only = stack->count == 1 ? koshi_stacked(stack, 0) : NULL;
    found->count = found->crowded = 0;
    if (only && (only->flat || only->material == KOSHI_CONDUCTOR))
        return NULL;
    if (only && only->kind == KOSHI_SOLID_BOX) {
        take_census_of_box(stack, axis, low, high, found);
        return NULL;
    }
    cuts along[3];
    const survey seen = survey_cell(stack, low, high, along);
    const bool on_metal = floor_material(stack, &seen) == KOSHI_CONDUCTOR;
    const int plain = seen.is_plain || on_metal ? plain_material(stack, low, high) : -1;
    if (plain >= 0) {
        found->material[found->count++] = plain;
        return NULL;
    }
    const koshi_solid *parting = take_census(stack, &seen, along, axis, found);
    int most = 0;
    for (int a = 1; a < 3; a++)
        most = along[a].count > along[most].count ? a : most;
    if (found->count == MOST_PRESENT || (along[most].count == MOST_CUTS && seen.curved < 0)) {
        const bool has_layers = most != axis && along[axis].count > 2 && seen.curved < 0; /* which go first */
        found->crowded = 1 + (has_layers ? axis : most);
        found->split = has_layers ? along[axis].at[along[axis].count / 2] : (low[most] + high[most]) / 2;
    }
    return parting;
}

/* The mean medium of a box, and its size. It has no materials where all is metal. */
typedef struct {
    int count, material[KOSHI_MAX_MATERIALS + 2];
    double weight[KOSHI_MAX_MATERIALS + 2], size;
} mean_medium;

/* A plasma's permittivity passes through zero, which must not count as a thin medium. */
static double size_of(const koshi_material_responses *media, int field, int number) {
    const koshi_material *material = koshi_material_along(media, number);
    const double complex response = media->response[field][number];
    return koshi_larger(sqrt(creal(response) * creal(response) + cimag(response) * cimag(response)),
                        field == KOSHI_E ? material->epsilon : material->permeability);
}

static void add_medium(mean_medium *sum, const mean_medium *part, double factor) {
    for (int m = 0; m < part->count; m++) {
        int place = 0;
        while (place < sum->count && sum->material[place] != part->material[m])
            place++;
        sum->weight[place] = (place < sum->count ? sum->weight[place] : 0) + factor * part->weight[m];
        sum->material[place] = part->material[m];
        sum->count += place == sum->count;
    }
}

static void average_box(const koshi_stack *stack, const koshi_material_responses *media, int field, int axis,
                        koshi_bounds box, int halvings, mean_medium *out);

/* The two parts lie in series if they follow each other along the field, and otherwise side by side. */
static void average_parts(const koshi_stack *stack, const koshi_material_responses *media, int field, int axis,
                          koshi_bounds box, const census *whole, int halvings, mean_medium *out) {
    const int across = whole->crowded - 1;
    mean_medium parts[2];
    double sum = 0, width[2];
    for (int side = 0; side < 2; side++) {
        koshi_bounds part = box;
        (side ? part.low : part.high)[across] = whole->split;
        average_box(stack, media, field, axis, part, halvings + 1, &parts[side]);
        width[side] = parts[side].count > 0 ? part.high[across] - part.low[across] : 0;
        sum += width[side] * (across == axis ? 1 / parts[side].size : parts[side].size);
    }
    const double total = width[0] + width[1];
    out->count = 0;
    out->size = total == 0 ? 1 : across == axis ? total / sum : sum / total;
    for (int side = 0; side < 2 && total > 0; side++)
        add_medium(out, &parts[side],
                   width[side] / total * (across == axis ? pow(out->size / parts[side].size, 2) : 1));
}

static void average_box(const koshi_stack *stack, const koshi_material_responses *media, int field, int axis,
                        koshi_bounds box, int halvings, mean_medium *out) {
    census found;
    const koshi_solid *curved = count_cell(stack, axis, box.low, box.high, &found);
    if (found.crowded && halvings < MOST_HALVINGS) {
        average_parts(stack, media, field, axis, box, &found, halvings, out);
        return;
    }
    out->count = found.count;
    if (found.count <= 1) {
        out->material[0] = found.count ? found.material[0] : KOSHI_VACUUM;
        out->weight[0] = 1;
        out->size = halvings ? size_of(media, field, out->material[0]) : 1;
        return;
    }

    double size[MOST_PRESENT], whole[MOST_PRESENT], layer_total[MOST_CUTS], total = 0, normal[3];
    for (int m = 0; m < found.count; m++) {
        size[m] = size_of(media, field, found.material[m]);
        whole[m] = 0;
        for (int l = 0; l < found.layers; l++) {
            whole[m] += found.share[l][m];
            layer_total[l] = (m ? layer_total[l] : 0) + found.share[l][m];
            total += found.share[l][m];
        }
    }
    series sum = {0};
    if (curved && koshi_solid_normal(curved, box.low, box.high, normal)) {
        const double across = normal[axis] * normal[axis];
        add_in_series(&sum, &found, size, whole, 1 - across);
        for (int m = 0; m < found.count; m++) { /* each material alone */
            const double inverse = across * whole[m] / (total * size[m]);
            sum.inverse += inverse;
            sum.weight[m] += inverse / size[m];
        }
    } else {
        for (int l = 0; l < found.layers; l++)
            add_in_series(&sum, &found, size, found.share[l], layer_total[l] / total);
    }
    out->size = 1 / sum.inverse;
    for (int m = 0; m < found.count; m++) {
        out->material[m] = found.material[m];
        out->weight[m] = sum.weight[m] / (sum.inverse * sum.inverse);
    }
}

koshi_blend koshi_average_cell(const koshi_stack *stack, const koshi_material_responses *media, int field, int axis,
                               const double low[3], const double high[3]) {
    mean_medium mean;
    average_box(stack, media, field, axis, koshi_bounds_of(low, high, 0), 0, &mean);
    if (mean.count <= 1)
        return (koshi_blend){{1}, {(uint8_t)(mean.count ? mean.material[0] : KOSHI_VACUUM)}};
    for (int m = 0; m < mean.count; m++) /* so that equal cells give equal bytes */
        mean.weight[m] = to_14_bits(mean.weight[m]);
    return koshi_make_blend(media, field, mean.count, mean.material, mean.weight);
}
