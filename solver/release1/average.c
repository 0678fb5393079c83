#include "solver/release1/average.h"

#include "common/numbers.h"

enum { CURVE_PIECES = 6, MOST_CUTS = 24, MOST_PRESENT = 16 };

typedef struct {
    double at[MOST_CUTS];
    int count;
} cuts;

static void add_cut(cuts *list, double at) {
    const double least = 1e-4 * (list->at[list->count - 1] - list->at[0]);
    for (int c = 1; c < list->count && list->count < MOST_CUTS; c++)
        if (at > list->at[c - 1] + least && at < list->at[c] - least) {
            memmove(list->at + c + 1, list->at + c, (size_t)(list->count++ - c) * sizeof at);
            list->at[c] = at;
            return;
        }
}

static void cut_at_face(void *along, const r1_face *face) {
    add_cut((cuts *)along + face->axis, face->low[face->axis]);
}

/* How much of each material the cell holds, in each of its layers along the field. */
typedef struct {
    int material[MOST_PRESENT], count;
    double share[MOST_CUTS][MOST_PRESENT];
    int layers;
} census;

static void count_material(census *found, int material, int layer, double share) {
    int m = 0;
    while (m < found->count && found->material[m] != material)
        m++;
    if (m == found->count && m < MOST_PRESENT)
        found->material[found->count++] = material;
    found->share[layer][m % MOST_PRESENT] += share;
}

/* The solids of the stack that reach a cell, from the top down to the one that fills it. */
typedef struct {
    int floor;     /* its level, or -1 */
    bool is_plain; /* no surface but metal's lies in the cell */
    int curved;    /* the highest level whose surface here is curved or oblique, or -1 */
} survey;

static int material_at_level(const r1_stack *stack, int level) {
    return level < 0 ? KOSHI_VACUUM : r1_stacked(stack, level)->material;
}

/* Cuts the cell at every flat face, so that boxes are measured exactly, and finely where a surface is not flat. */
static survey survey_cell(const r1_stack *stack, const double low[3], const double high[3], cuts along[3]) {
    survey seen = {.floor = stack->count - 1, .is_plain = true, .curved = -1};
    for (int a = 0; a < 3; a++)
        along[a].at[0] = low[a], along[a].at[1] = high[a], along[a].count = 2;
    for (; seen.floor >= 0; seen.floor--) {
        const r1_solid *solid = r1_stacked(stack, seen.floor);
        const r1_relation relation = solid->flat ? R1_OUTSIDE : r1_relate_box(solid, low, high);
        if (relation == R1_INSIDE)
            break;
        if (relation == R1_OUTSIDE)
            continue;
        seen.is_plain = seen.is_plain && solid->material == KOSHI_CONDUCTOR;
        for (int a = 0; a < 3; a++) {
            add_cut(&along[a], solid->low[a]);
            add_cut(&along[a], solid->high[a]);
        }
        if (solid->kind != R1_SOLID_BOX && seen.curved < 0 &&
            !(solid->kind == R1_SOLID_BODY && r1_body_faces(solid, low, high, cut_at_face, along)))
            seen.curved = seen.floor;
    }
    return seen;
}

/* The first level under `above` whose solid holds a point, or else the floor. */
static int level_at(const r1_stack *stack, const survey *seen, int above, const double point[3]) {
    int level = above - 1;
    while (level > seen->floor &&
           (r1_stacked(stack, level)->flat || !r1_solid_contains(r1_stacked(stack, level), point, (r1_slack){0})))
        level--;
    return level;
}

/* Gives each piece between the cuts to the solid at its centre. Returns the solid whose curved surface parts two of the
 * cell's dielectrics, if there is one. */
static const r1_solid *take_census(const r1_stack *stack, const survey *seen, cuts along[3], int axis, census *found) {
    for (int n = 0; seen->curved >= 0 && n < 3 * CURVE_PIECES; n++) {
        cuts *list = &along[n / CURVE_PIECES];
        add_cut(list,
                list->at[0] + (list->at[list->count - 1] - list->at[0]) * (n % CURVE_PIECES * (1.0 / CURVE_PIECES)));
    }
    const int first[3] = {0, 0, 0}, end[3] = {along[0].count - 1, along[1].count - 1, along[2].count - 1};
    int lowest = stack->count, parting = -1;
    found->layers = end[axis];
    KOSHI_FOR_BOX (piece, first, end) {
        double centre[3], share = 1;
        for (int a = 0; a < 3; a++) {
            const double *at = along[a].at;
            centre[a] = (at[piece[a]] + at[piece[a] + 1]) / 2;
            share *= (at[piece[a] + 1] - at[piece[a]]) / (at[end[a]] - at[0]);
        }
        const int level = level_at(stack, seen, stack->count, centre), material = material_at_level(stack, level);
        lowest = koshi_min(lowest, level);
        if (material == KOSHI_CONDUCTOR)
            continue;
        count_material(found, material, piece[axis], share);
        if (level > koshi_max(parting, seen->floor) && level <= seen->curved &&
            r1_stacked(stack, level)->kind != R1_SOLID_BOX &&
            material_at_level(stack, level_at(stack, seen, level, centre)) != material)
            parting = level;
    }
    return parting > lowest ? r1_stacked(stack, parting) : NULL;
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
static int plain_material(const r1_stack *stack, const double low[3], const double high[3]) {
    for (int level = stack->count - 1; level >= 0; level--) {
        const r1_solid *solid = r1_stacked(stack, level);
        const r1_relation relation =
            solid->flat || solid->material == KOSHI_CONDUCTOR ? R1_OUTSIDE : r1_relate_box(solid, low, high);
        if (relation != R1_OUTSIDE)
            return relation == R1_INSIDE ? solid->material : -1;
    }
    return KOSHI_VACUUM;
}

/* Gives what take_census does. */
static const r1_solid *count_cell(const r1_stack *stack, int axis, const double low[3], const double high[3],
                                  census *found) {
    cuts along[3];
    const survey seen = survey_cell(stack, low, high, along);
    const bool on_metal = material_at_level(stack, seen.floor) == KOSHI_CONDUCTOR;
    const int plain = seen.is_plain || on_metal ? plain_material(stack, low, high) : -1;
    if (plain < 0)
        return take_census(stack, &seen, along, axis, found);
    found->material[found->count++] = plain;
    return NULL;
}

r1_blend r1_average_cell(const r1_stack *stack, const r1_model *model, const r1_media *media, int field, int axis,
                         const double low[3], const double high[3]) {
    census found = {0};
    const r1_solid *curved = count_cell(stack, axis, low, high, &found);
    if (found.count <= 1)
        return (r1_blend){{1}, {(uint8_t)(found.count ? found.material[0] : KOSHI_VACUUM)}};

    double size[MOST_PRESENT], whole[MOST_PRESENT], layer_total[MOST_CUTS], total = 0, normal[3];
    for (int m = 0; m < found.count; m++) {
        const koshi_material *material = &model->materials.items[found.material[m]];
        /* A plasma's permittivity passes through zero, which must not count as a thin medium. */
        const double complex response = media->response[field][found.material[m]];
        size[m] = fmax(sqrt(creal(response) * creal(response) + cimag(response) * cimag(response)),
                       field == KOSHI_E ? material->epsilon : material->permeability);
        whole[m] = 0;
        for (int l = 0; l < found.layers; l++) {
            whole[m] += found.share[l][m];
            layer_total[l] = (m ? layer_total[l] : 0) + found.share[l][m];
            total += found.share[l][m];
        }
    }
    series sum = {0};
    if (curved && r1_solid_normal(curved, low, high, normal)) {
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
    /* In order of material, and rounded, so that equal cells give equal bytes. */
    r1_blend blend = {0};
    for (int last = -1, m;; last = found.material[m]) {
        m = -1;
        for (int candidate = 0; candidate < found.count; candidate++)
            if (found.material[candidate] > last && (m < 0 || found.material[candidate] < found.material[m]))
                m = candidate;
        if (m < 0)
            return blend;
        r1_blend_in(&blend, found.material[m], to_14_bits(sum.weight[m] / (sum.inverse * sum.inverse)));
    }
}
