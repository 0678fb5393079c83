#include "common/trust_region.h"

#include "common/linear_algebra.h"
#include "common/minimise.h"
#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

static const double FIRST_RADIUS = 0.1, LARGEST_RADIUS = 0.4;

typedef struct {
    double *x, *responses;
    double value;
    double distance; /* from the best point, in the unknown that differs most */
} point;

typedef struct {
    koshi_arena *arena;
    const koshi_costly_function *function;
    int n, response_count;
    point *points; /* the best first, then by distance from it */
    int count;
    double radius; /* of the trust region, a box round the best point */
    double *trial;
} search;

static int compare_distances(const void *left, const void *right) {
    const point *a = left, *b = right;
    return a->distance != b->distance ? (a->distance > b->distance) - (a->distance < b->distance)
                                      : (a->value > b->value) - (a->value < b->value);
}

static double distance(const search *s, const double *a, const double *b) {
    double largest = 0;
    for (int k = 0; k < s->n; k++)
        largest = fmax(largest, fabs(a[k] - b[k]));
    return largest;
}

/* Evaluates the trial point. One that has no value counts as infinitely bad. */
static koshi_status add_point(search *s, bool *is_better) {
    point added = {0};
    const double *responses = NULL;
    int count = 0;
    KOSHI_NEW(s->arena, added.x, s->n);
    memcpy(added.x, s->trial, (size_t)s->n * sizeof(double));
    KOSHI_TRY(s->function->evaluate(s->function->context, added.x, &added.value, &responses, &count));
    added.value = isfinite(added.value) && (count == s->response_count || !s->response_count) ? added.value : INFINITY;
    if (isfinite(added.value)) {
        KOSHI_NEW(s->arena, added.responses, s->response_count = count);
        memcpy(added.responses, responses, (size_t)count * sizeof(double));
    }
    *is_better = s->count > 0 && added.value < s->points[0].value;
    KOSHI_APPEND(s->arena, s->points, s->count, added);
    const double *best = *is_better ? added.x : s->points[0].x;
    for (int p = 0; p < s->count; p++)
        s->points[p].distance = distance(s, s->points[p].x, best);
    qsort(s->points, (size_t)s->count, sizeof(point), compare_distances);
    return KOSHI_OK;
}

/* Each response as a quadratic through the best point, fitted to the points nearest to that. */
typedef struct {
    const search *search;
    const point **points;
    int count;
    double *weights; /* [response][point] */
    double *responses, *x;
} model;

/* The covariance of a response's change at two points, if its Taylor terms of order k are independent and of size
 * (distance / reach)^k / k!. With it kriging gives the quadratic of least curvature, as in Powell's methods. */
static double covariance(const search *s, const double *a, const double *b, bool with_cubic) {
    const double reach = fmax(0.25, s->radius);
    double product = 0;
    for (int k = 0; k < s->n; k++)
        product += (a[k] - s->points[0].x[k]) * (b[k] - s->points[0].x[k]) / (reach * reach);
    return product + product * product / 4 + (with_cubic ? pow(product, 3) / 36 : 0);
}

static koshi_status fit_model(const search *s, koshi_arena *scratch, model *m) {
    const int most = koshi_min(s->count, 4 * s->n + 4);
    *m = (model){s};
    KOSHI_NEED(m->points = koshi_allocate(scratch, (size_t)most, sizeof(point *)));
    for (int p = 1; p < s->count && m->count < most; p++)
        if (s->points[p].responses && s->points[p].distance > 0)
            m->points[m->count++] = &s->points[p];
    double *matrix;
    KOSHI_NEW(scratch, matrix, m->count * m->count);
    KOSHI_NEW(scratch, m->weights, m->count * s->response_count);
    KOSHI_NEW(scratch, m->responses, s->response_count);
    KOSHI_NEW(scratch, m->x, s->n);
    for (int p = 0; p < m->count; p++) {
        /* The cubic term counts as a point's own error, so far points give way to near ones. */
        for (int q = 0; q < m->count; q++)
            matrix[p * m->count + q] = covariance(s, m->points[p]->x, m->points[q]->x, p == q) * (1 + 1e-8 * (p == q));
        for (int r = 0; r < s->response_count; r++)
            m->weights[r * m->count + p] = m->points[p]->responses[r] - s->points[0].responses[r];
    }
    return m->count ? koshi_least_squares(scratch, m->count, m->count, matrix, s->response_count, m->weights)
                    : KOSHI_OK;
}

/* The simplex has a relative tolerance, so it sees the step in radii, plus two. */
static koshi_status predict(void *context, const double *shifted, double *value) {
    const model *m = context;
    const search *s = m->search;
    for (int k = 0; k < s->n; k++)
        m->x[k] = s->points[0].x[k] + (shifted[k] - 2) * s->radius;
    memcpy(m->responses, s->points[0].responses, (size_t)s->response_count * sizeof(double));
    for (int p = 0; p < m->count; p++) {
        const double share = covariance(s, m->x, m->points[p]->x, false);
        for (int r = 0; r < s->response_count; r++)
            m->responses[r] += share * m->weights[r * m->count + p];
    }
    return s->function->combine(s->function->context, m->responses, s->response_count, value);
}

/* Sets the trial point to the model's best within the trust region. */
static koshi_status choose_step(search *s, koshi_arena *scratch) {
    const int n = s->n;
    const double *best = s->points[0].x;
    model m;
    double *shifted;
    KOSHI_TRY(fit_model(s, scratch, &m));
    KOSHI_NEW(scratch, shifted, 4 * n);
    double *lower = shifted + n, *upper = lower + n, *offset = upper + n;
    for (int k = 0; k < n; k++) {
        shifted[k] = 2;
        lower[k] = 2 - fmin(1, best[k] / s->radius);
        upper[k] = 2 + fmin(1, (1 - best[k]) / s->radius);
        offset[k] = 0.3;
    }
    koshi_minimum found;
    KOSHI_TRY(koshi_nelder_mead(scratch, &(koshi_minimiser){n, lower, upper, 400 * n, 1e-5, offset, .restarts = 3},
                                predict, &m, shifted, &found));
    for (int k = 0; k < n; k++)
        s->trial[k] = fmax(0, fmin(1, best[k] + (shifted[k] - 2) * s->radius));
    return KOSHI_OK;
}

/* Removes from `v` its parts along orthonormal rows, and returns the length that is left. */
static double orthogonalise(const double *basis, int rows, int n, double *v) {
    for (const double *row = basis; row < basis + rows * n; row += n) {
        double along = 0;
        for (int k = 0; k < n; k++)
            along += row[k] * v[k];
        for (int k = 0; k < n; k++)
            v[k] -= along * row[k];
    }
    double square = 0;
    for (int k = 0; k < n; k++)
        square += v[k] * v[k];
    return sqrt(square);
}

static bool was_tried(const search *s) {
    for (int p = 0; p < s->count; p++)
        if (distance(s, s->points[p].x, s->trial) < s->function->tolerance / 8)
            return true;
    return false;
}

/* The model's slopes are sure if the points near the best one span every direction. If they do not, this sets the trial
 * point to a step along the axis that they cover least, of those steps that are still to be tried. */
static koshi_status find_gap(search *s, koshi_arena *scratch, double near, bool *has_gap) {
    const int n = s->n;
    const double *best = s->points[0].x;
    double *basis, widest = 0.1;
    int rank = 0, axis = -1, side = 0;
    KOSHI_NEW(scratch, basis, (n + 1) * n);
    for (const point *p = s->points + 1; p < s->points + s->count && p->distance <= near && rank < n; p++) {
        double *v = basis + rank * n;
        for (int k = 0; k < n; k++)
            v[k] = p->x[k] - best[k];
        const double left = orthogonalise(basis, rank, n, v);
        if (!p->responses || left <= 0.15 * fmax(p->distance, s->radius))
            continue;
        for (int k = 0; k < n; k++)
            v[k] /= left;
        rank++;
    }
    for (int choice = 0; choice < 2 * n && rank < n; choice++) {
        const int k = choice / 2, sign = choice % 2 ? -1 : 1;
        double *v = memset(basis + rank * n, 0, (size_t)n * sizeof(double));
        v[k] = 1;
        const double left = orthogonalise(basis, rank, n, v);
        memcpy(s->trial, best, (size_t)n * sizeof(double));
        s->trial[k] += sign * s->radius;
        if (left > widest && s->trial[k] >= 0 && s->trial[k] <= 1 && !was_tried(s))
            widest = left, axis = k, side = sign;
    }
    memcpy(s->trial, best, (size_t)n * sizeof(double));
    if ((*has_gap = axis >= 0))
        s->trial[axis] += side * s->radius;
    return KOSHI_OK;
}

/* One step of the model's choosing. If that fails or is short, then one to improve the model, or a smaller region. */
static koshi_status iterate(search *s, koshi_arena *scratch, bool *is_done) {
    const double tolerance = s->function->tolerance;
    bool is_better = false, has_gap;
    KOSHI_TRY(choose_step(s, scratch));
    const double length = distance(s, s->trial, s->points[0].x);
    if (!was_tried(s))
        KOSHI_TRY(add_point(s, &is_better));
    if (is_better && length > tolerance / 2) {
        s->radius = fmin(LARGEST_RADIUS, fmax(s->radius / 2, 2 * length));
        return KOSHI_OK;
    }
    const bool was_least = length < 1.01 * tolerance;
    s->radius = fmax(tolerance, length / 2);
    KOSHI_TRY(find_gap(s, scratch, 3 * s->radius, &has_gap));
    *is_done = was_least && !has_gap;
    return has_gap ? add_point(s, &is_better) : KOSHI_OK;
}

static koshi_status run_search(search *s, const double *start) {
    const size_t bytes = (size_t)s->n * sizeof(double);
    bool is_better, is_done = false;
    KOSHI_NEW(s->arena, s->trial, s->n);
    memcpy(s->trial, start, bytes);
    KOSHI_TRY(add_point(s, &is_better));
    for (int k = 0; k < s->n; k++) {
        memcpy(s->trial, s->points[0].x, bytes);
        s->trial[k] += s->trial[k] + s->radius <= 1 ? s->radius : -s->radius;
        KOSHI_TRY(add_point(s, &is_better));
    }
    while (!is_done) {
        koshi_arena scratch = {.diag = s->arena->diag};
        bool has_gap = false;
        koshi_status status = find_gap(s, &scratch, INFINITY, &has_gap); /* only where points had no value */
        if (status == KOSHI_OK && has_gap)
            status = add_point(s, &is_better);
        else if (status == KOSHI_OK && s->points[0].responses)
            status = iterate(s, &scratch, &is_done);
        else
            is_done = true;
        koshi_arena_release(&scratch);
        KOSHI_TRY(status);
    }
    return KOSHI_OK;
}

koshi_status koshi_trust_region(koshi_arena *arena, const koshi_costly_function *function, double *x) {
    koshi_arena own = {.diag = arena->diag};
    search s = {&own, function, function->unknowns, .radius = fmax(FIRST_RADIUS, function->tolerance)};
    const koshi_status status = run_search(&s, x);
    if (s.count)
        memcpy(x, s.points[0].x, (size_t)s.n * sizeof(double));
    koshi_arena_release(&own);
    return status;
}
