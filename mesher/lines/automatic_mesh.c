#include "mesher/lines/automatic_mesh.h"

#include "common/numbers.h"
#include "mesher/lines/board_lines.h"
#include "mesher/lines/clearances.h"
#include "mesher/lines/features.h"
#include "mesher/lines/sloping_gaps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 32 }; /* of the wanted size, between two fixed lines */

/* A cell beside a wire may be this share of the wire's `least`; under it, the wire would count as thick. */
static const double SQUEEZE = 0.91;

/* How near, in its own cells, a line that is already fixed must be to serve a feature. The less a feature gains from a
 * line of its own, the sooner it does without, since a thin cell shortens the time step. */
static const struct {
    double face, rim, inner_line, dielectric, rim_to_rim, oblique_end, outer_line, beside_wire;
} MERGE = {0.1, 0.2, 0.4, 0.4, 0.5, 0.5, 0.6, 0.7};

/* In cells. Nearer a rim than these, a wire, and a port or bare wire, leave the lines beside them to it; a dielectric's
 * face, which usually lies under that rim, asks for none. */
static const double WIRE_TO_RIM = 2, PORT_TO_RIM = 4, DIELECTRIC_TO_RIM = 0.3;

typedef struct {
    koshi_arena *arena;
    const koshi_model *model;
    const koshi_survey *survey;
    int axis;
    koshi_values fixed, rims;
    double *places, *sizes;
    double *caps;      /* a binary tree whose leaves are `sizes`; node n limits the sizes under nodes 2n and 2n + 1 */
    double *narrowest; /* cell, for each span between fixed lines */
    double *oblique;   /* likewise, for the oblique wires that pass through it */
    size_t sample_count;
} liner;

/* How many of the rising values are below `position`. */
static size_t count_below(const double *values, size_t count, double position) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (values[middle] < position)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool has_near(const koshi_values *list, double position, double distance) {
    distance *= 0.9993; /* round dimensions must not fall on the boundary */
    const size_t index = count_below(list->values, (size_t)list->count, position - distance);
    return index < (size_t)list->count && list->values[index] < position + distance;
}

static koshi_status insert(const liner *l, koshi_values *list, double position) {
    const size_t index = count_below(list->values, (size_t)list->count, position);
    KOSHI_APPEND(l->arena, list->values, list->count, position);
    memmove(list->values + index + 1, list->values + index, ((size_t)list->count - 1 - index) * sizeof position);
    list->values[index] = position;
    return KOSHI_OK;
}

/* Fixes a line, unless one is already within `merging` of it. */
static koshi_status fix(liner *l, double position, double merging) {
    const bool inside = position > l->fixed.values[0] && position < l->fixed.values[l->fixed.count - 1];
    if (!inside || l->fixed.count > KOSHI_MAX_AXIS_CELLS ||
        has_near(&l->fixed, position, fmax(merging, 0.99 * l->survey->smallest)))
        return KOSHI_OK;
    return insert(l, &l->fixed, position);
}

static double size_of(const liner *l, const koshi_feature *feature) {
    return fmax(feature->size, l->survey->smallest);
}

/* A sheet's last line is set in by a third of a cell, where the bare mesh already has nearly the right field, so that
 * the scales at its rim are near 1. */
static double inner_line(const liner *l, const koshi_feature *rim) {
    return rim->face.low[l->axis] - rim->outward * size_of(l, rim) / 3;
}

static koshi_status fix_rim(liner *l, koshi_feature *rim) {
    const double position = rim->face.low[l->axis], size = size_of(l, rim);
    if (has_near(&l->fixed, position, MERGE.rim * size) || has_near(&l->rims, position, MERGE.rim_to_rim * size)) {
        rim->outward = 0; /* it makes do with that line */
        return KOSHI_OK;
    }
    KOSHI_TRY(insert(l, &l->rims, position));
    return fix(l, inner_line(l, rim), MERGE.inner_line * size);
}

/* Sizes that differ by rounding count as equal, so that the order does not hang on it. */
static int compare_features(const void *a, const void *b) {
    const koshi_feature *f = a, *g = b;
    const double keys[2][4] = {{f->kind, round(20 * log(f->size)), f->solid, f->face.low[f->face.axis]},
                               {g->kind, round(20 * log(g->size)), g->solid, g->face.low[g->face.axis]}};
    for (int k = 0; k < 4; k++)
        if (keys[0][k] != keys[1][k])
            return keys[0][k] < keys[1][k] ? -1 : 1;
    return 0;
}

static koshi_status fix_features(liner *l, koshi_feature *features, int count) {
    for (koshi_feature *f = features; f < features + count && f->kind < KOSHI_FEATURE_SOFT; f++) {
        const double position = f->face.low[l->axis], size = size_of(l, f);
        const bool loose = f->kind == KOSHI_FEATURE_END && f->normal < 0; /* an oblique wire is a staircase anyway */
        if (f->kind == KOSHI_FEATURE_RIM)
            KOSHI_TRY(fix_rim(l, f));
        else if (f->kind == KOSHI_FEATURE_FACE || !has_near(&l->rims, position, l->survey->largest / 100))
            KOSHI_TRY(fix(l, position, (loose ? MERGE.oblique_end : MERGE.face) * size));
    }
    /* The cells beside rims and wires decide how those act, so they must not jump with the rounding of a count. */
    for (const koshi_feature *f = features; f < features + count; f++) {
        const double position = f->face.low[l->axis], size = size_of(l, f);
        if (f->kind == KOSHI_FEATURE_RIM && f->outward)
            KOSHI_TRY(fix(l, inner_line(l, f) + f->outward * size, MERGE.outer_line * size));
        for (int side = -1; side <= 1 && f->kind == KOSHI_FEATURE_WIRE; side += 2)
            if (!has_near(&l->rims, position, WIRE_TO_RIM * size) &&
                (f->least > 0 || !has_near(&l->rims, position, PORT_TO_RIM * size)))
                KOSHI_TRY(fix(l, position + side * size, fmax(MERGE.beside_wire * size, SQUEEZE * f->least)));
        if (f->kind == KOSHI_FEATURE_SOFT)
            KOSHI_TRY(fix(l, position,
                          has_near(&l->rims, position, DIELECTRIC_TO_RIM * size) ? INFINITY : MERGE.dielectric * size));
    }
    return KOSHI_OK;
}

/* Limits the samples from `low` to `high`, and the next one on each side. The tree keeps that cheap for long wires,
 * each of which may cross the lines of all the others. */
static void limit_size(const liner *l, double low, double high, double size, double slope) {
    size_t first = count_below(l->places, l->sample_count, low);
    size_t end = count_below(l->places, l->sample_count, nextafter(high, INFINITY));
    size = fmax(size, l->survey->smallest);
    if (first > 0)
        l->sizes[first - 1] = fmin(l->sizes[first - 1], size + slope * (low - l->places[first - 1]));
    if (end < l->sample_count)
        l->sizes[end] = fmin(l->sizes[end], size + slope * (l->places[end] - high));
    for (first += l->sample_count, end += l->sample_count; first < end; first = (first + 1) / 2, end /= 2) {
        if (first % 2)
            l->caps[first] = fmin(l->caps[first], size);
        if (end % 2)
            l->caps[end - 1] = fmin(l->caps[end - 1], size);
    }
}

/* Cells that follow a size with this slope grow by the factor exp(slope). */
static koshi_status sample_sizes(liner *l, const koshi_feature *features, int count) {
    const double slope = log(l->model->mesh.growth) / l->survey->refinement, *fixed = l->fixed.values;
    l->sample_count = (size_t)(l->fixed.count - 1) * SAMPLES + 1;
    KOSHI_NEW(l->arena, l->places, l->sample_count);
    KOSHI_NEW(l->arena, l->caps, 2 * l->sample_count);
    l->sizes = l->caps + l->sample_count;
    for (size_t n = 0; n < l->sample_count; n++) {
        const double *from = fixed + n / SAMPLES, share = (1 - cos(KOSHI_PI * (double)(n % SAMPLES) / SAMPLES)) / 2;
        l->places[n] = n % SAMPLES ? from[0] + share * (from[1] - from[0]) : from[0];
        l->caps[n] = l->sizes[n] = l->survey->largest;
    }
    for (int n = 0; n + 1 < l->fixed.count; n++)
        limit_size(l, fixed[n], fixed[n + 1], fixed[n + 1] - fixed[n], slope);
    for (const koshi_feature *f = features; f < features + count; f++)
        if (f->face.low[l->axis] >= fixed[0] && f->face.low[l->axis] <= fixed[l->fixed.count - 1])
            limit_size(l, f->face.low[l->axis], f->face.low[l->axis], f->size, slope);
    for (const koshi_stretch *s = l->survey->stretches; s && s < l->survey->stretches + l->survey->stretch_count; s++)
        if (s->axis == l->axis)
            limit_size(l, s->low, s->high, s->size, slope);
    for (size_t n = 2; n < 2 * l->sample_count; n++)
        l->caps[n] = fmin(l->caps[n], l->caps[n / 2]);
    for (size_t n = 1; n < l->sample_count; n++)
        l->sizes[n] = fmin(l->sizes[n], l->sizes[n - 1] + slope * (l->places[n] - l->places[n - 1]));
    for (size_t n = l->sample_count - 1; n > 0; n--)
        l->sizes[n - 1] = fmin(l->sizes[n - 1], l->sizes[n] + slope * (l->places[n] - l->places[n - 1]));
    return KOSHI_OK;
}

static koshi_status protect_wires(liner *l, const koshi_feature *features, int count) {
    const int spans = l->fixed.count - 1;
    KOSHI_NEW(l->arena, l->narrowest, spans);
    for (const koshi_feature *f = features; f < features + count; f++) {
        const double position = f->face.low[l->axis], near = MERGE.face * size_of(l, f);
        if (f->kind != KOSHI_FEATURE_WIRE || !has_near(&l->fixed, position, near))
            continue;
        const int line = (int)count_below(l->fixed.values, (size_t)l->fixed.count, position - near);
        for (int span = koshi_max(0, line - 1); span <= line && span < spans; span++)
            l->narrowest[span] = fmax(l->narrowest[span], SQUEEZE * f->least);
    }
    KOSHI_NEW(l->arena, l->oblique, spans);
    for (int n = 0; n < l->survey->strand_count; n++) {
        const koshi_strand *wire = &l->survey->strands[n];
        const koshi_stretch *s = &l->survey->stretches[wire->first_stretch + l->axis];
        int span = koshi_max(0, (int)count_below(l->fixed.values, (size_t)l->fixed.count, s->low) - 1);
        for (; wire->oblique && span < spans && l->fixed.values[span] <= s->high; span++)
            l->oblique[span] = fmax(l->oblique[span], SQUEEZE * wire->least);
    }
    return KOSHI_OK;
}

/* Divides the span between two fixed lines into cells that are all the same share of the wanted size. */
static koshi_status fill(const liner *l, int span, koshi_values *lines) {
    const double *x = l->places + (size_t)span * SAMPLES, *size = l->sizes + (size_t)span * SAMPLES;
    double cells[SAMPLES + 1] = {0}, finest = size[SAMPLES];
    for (int n = 0; n < SAMPLES; n++) {
        cells[n + 1] = cells[n] + (x[n + 1] - x[n]) / sqrt(size[n] * size[n + 1]);
        finest = fmin(finest, size[n]);
    }
    double wanted = ceil(cells[SAMPLES] - (cells[SAMPLES] < 1.5 ? 0.3 : 0.02));
    /* The count is rounded down if rounding it up is all that would make an oblique wire count as thick. */
    wanted -= finest >= l->oblique[span] && finest * cells[SAMPLES] / wanted < l->oblique[span];
    const double narrowest = fmax(l->survey->smallest, l->narrowest[span]);
    const double count = fmax(1, fmin(wanted, floor((x[SAMPLES] - x[0]) / narrowest)));
    if (!(lines->count + count <= KOSHI_MAX_AXIS_CELLS))
        return koshi_refuse(l->arena->diag, koshi_where(l->model->origin.node, "mesh"),
                            "the mesh would need over %d cells along %s, which spans %s at a wavelength of %s; check "
                            "the units (millimetres typed as metres?)",
                            KOSHI_MAX_AXIS_CELLS, koshi_axis_names[l->axis],
                            koshi_with_prefix(l->fixed.values[l->fixed.count - 1] - l->fixed.values[0], "m").text,
                            koshi_with_prefix(KOSHI_C0 / l->model->variation.band[1], "m").text);
    for (int cell = 1, n = 0; cell < count; cell++) {
        const double target = cells[SAMPLES] * cell / count;
        while (n < SAMPLES - 1 && cells[n + 1] < target)
            n++;
        KOSHI_APPEND(l->arena, lines->values, lines->count,
                     x[n] + (x[n + 1] - x[n]) * (target - cells[n]) / (cells[n + 1] - cells[n]));
    }
    KOSHI_APPEND(l->arena, lines->values, lines->count, x[SAMPLES]);
    return KOSHI_OK;
}

static koshi_status line_axis(liner *l, koshi_values *lines) {
    const koshi_survey *survey = l->survey;
    for (int side = 0; side < 2; side++)
        KOSHI_APPEND(l->arena, l->fixed.values, l->fixed.count,
                     side == 0 && koshi_is_halved(l->model, l->axis)
                         ? l->model->symmetry.planes[l->axis].at
                         : koshi_wall_position(l->model, survey, l->axis, side));
    if (!(l->fixed.values[1] - l->fixed.values[0] > survey->smallest))
        return koshi_refuse(l->arena->diag, koshi_where(l->model->origin.node, "mesh"),
                            "nothing says how far the model reaches along %s; add shapes, or write mesh: {%s: {range: "
                            "[low, high]}}",
                            koshi_axis_names[l->axis], koshi_axis_names[l->axis]);
    koshi_feature *features;
    int count = 0;
    KOSHI_NEW(l->arena, features, survey->feature_count);
    for (int f = 0; f < survey->feature_count; f++)
        if (survey->features[f].face.axis == l->axis)
            features[count++] = survey->features[f];
    qsort(features, (size_t)count, sizeof *features, compare_features);
    KOSHI_TRY(fix_features(l, features, count));
    KOSHI_TRY(sample_sizes(l, features, count));
    KOSHI_TRY(protect_wires(l, features, count));
    koshi_free(l->arena, features);
    KOSHI_APPEND(l->arena, lines->values, lines->count, l->fixed.values[0]);
    for (int span = 0; span + 1 < l->fixed.count; span++)
        KOSHI_TRY(fill(l, span, lines));
    return KOSHI_OK;
}

static koshi_status choose_in(koshi_arena *scratch, const koshi_model *model, const koshi_geometry *geometry,
                              koshi_values lines[3], double air[3][2]) {
    koshi_survey survey;
    KOSHI_TRY(koshi_survey_model(scratch, model, geometry, &survey));
    KOSHI_TRY(koshi_fit_sloping_gaps(scratch, model, geometry, &survey));
    KOSHI_TRY(koshi_fit_clearances(scratch, model, geometry, &survey));
    KOSHI_TRY(koshi_survey_board(scratch, model, geometry, &survey));
    for (int a = 0; a < 3; a++)
        if (koshi_is_automatic(model, a)) {
            koshi_values own = {0};
            KOSHI_TRY(line_axis(&(liner){scratch, model, &survey, a}, &own));
            for (int n = 0; n < own.count; n++)
                KOSHI_APPEND(model->scope.arena, lines[a].values, lines[a].count, own.values[n]);
            air[a][0] = survey.low[a] - koshi_wall_position(model, &survey, a, 0);
            air[a][1] = koshi_wall_position(model, &survey, a, 1) - survey.high[a];
        }
    return KOSHI_OK;
}

koshi_status koshi_choose_lines(const koshi_model *model, const koshi_geometry *geometry, koshi_values lines[3],
                                double air[3][2]) {
    koshi_arena scratch = {.diag = model->scope.arena->diag};
    const koshi_status status = choose_in(&scratch, model, geometry, lines, air);
    koshi_arena_release(&scratch);
    return status;
}
