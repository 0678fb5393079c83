/* Levenberg-Marquardt as a trust-region method: each step minimises the linearised sum of squares within a ball, in
 * unknowns scaled by the lengths of their Jacobian columns. Unknowns that press against a bound are held there.
 *
 *     koshi_marquardt_start(&m, start);
 *     do { fill m.measured with the triangle at m.trial } while (koshi_marquardt_advance(&m));
 */
#ifndef KOSHI_COMMON_SEARCH_MARQUARDT_H
#define KOSHI_COMMON_SEARCH_MARQUARDT_H

#include "common/search/triangle.h"

#define KOSHI_MARQUARDT_SPACE(n) (3 * KOSHI_TRIANGLE_SIZE(n) + 7 * (n) + 1)

enum { KOSHI_FREE, KOSHI_AT_BOUND, KOSHI_DEPENDENT };

typedef struct {
    koshi_search_rules rules;
    koshi_search_tally tally;
    koshi_real *best, *linearised; /* the best point so far, and the triangle there */
    koshi_real *trial, *measured;
    koshi_real *factor;        /* the triangle from which `step` was solved */
    koshi_real *length;        /* of each Jacobian column at `best` */
    koshi_real *scale;         /* the greatest of those so far */
    koshi_real *held;          /* KOSHI_FREE, or why the unknown takes no part in the step */
    koshi_real *step, *row;    /* scratch */
    koshi_real radius, stride; /* of the trust region and of the step to `trial`, scaled */
    koshi_real damping;        /* the last that was needed */
    koshi_real predicted;      /* fall in the sum of squares from `best` to `trial` */
    koshi_real noise;          /* rounding error of the sum of squares */
    koshi_real unchecked_gain; /* above zero if `trial` is too close for the sum of squares to judge it */
} koshi_marquardt;

/* `space` holds KOSHI_MARQUARDT_SPACE numbers. */
KOSHI_SEARCH_FUNCTION void koshi_marquardt_bind(koshi_marquardt *m, const koshi_search_rules *rules,
                                                koshi_real *space) {
    const int n = rules->unknowns;
    m->rules = *rules;
    m->best = space;
    m->trial = m->best + n;
    m->length = m->trial + n;
    m->scale = m->length + n;
    m->held = m->scale + n;
    m->step = m->held + n;
    m->row = m->step + n;
    m->linearised = m->row + n + 1;
    m->measured = m->linearised + KOSHI_TRIANGLE_SIZE(n);
    m->factor = m->measured + KOSHI_TRIANGLE_SIZE(n);
}

KOSHI_SEARCH_FUNCTION void koshi_marquardt_start(koshi_marquardt *m, const koshi_real *start) {
    for (int k = 0; k < m->rules.unknowns; k++) {
        m->trial[k] = koshi_within_bounds(&m->rules, k, start[k]);
        m->scale[k] = 0;
    }
    m->tally.stop = KOSHI_STOP_RUNNING;
    m->tally.steps = m->tally.evaluations = 0;
    m->damping = m->unchecked_gain = 0;
}

KOSHI_SEARCH_FUNCTION koshi_real koshi_weighted_length(const koshi_real *weight, const koshi_real *v, int n) {
    koshi_real squares = 0;
    for (int k = 0; k < n; k++)
        squares += weight[k] * v[k] * (weight[k] * v[k]);
    return sqrt(squares);
}

/* Leaves in `factor` the problem without the held unknowns, among them any that depend on those before them. */
KOSHI_SEARCH_FUNCTION void koshi_marquardt_factorise(koshi_marquardt *m) {
    const int n = m->rules.unknowns;
    koshi_triangle_omit(m->factor, n, m->linearised, m->held, m->row);
    for (int k = 0; k < n; k++)
        if (m->held[k] == KOSHI_FREE && KOSHI_TRIANGLE_ROW(m->factor, n, k)[k] <= m->rules.resolution * m->length[k]) {
            m->held[k] = KOSHI_DEPENDENT;
            koshi_triangle_omit(m->factor, n, m->linearised, m->held, m->row);
        }
}

/* Solves `factor` for `step`, and returns the fall that it predicts if undamped. */
KOSHI_SEARCH_FUNCTION koshi_real koshi_marquardt_solve(koshi_marquardt *m) {
    const int n = m->rules.unknowns;
    koshi_real gain = 0;
    for (int k = 0; k < n; k++) {
        m->step[k] = -KOSHI_TRIANGLE_ROW(m->factor, n, k)[n];
        gain += m->step[k] * m->step[k];
    }
    koshi_triangle_solve(m->factor, n, m->step);
    return gain;
}

KOSHI_SEARCH_FUNCTION bool koshi_marquardt_blocked(const koshi_marquardt *m, int k, koshi_real direction) {
    return (direction < 0 && m->best[k] <= m->rules.lower[k]) || (direction > 0 && m->best[k] >= m->rules.upper[k]);
}

/* The Gauss-Newton step in the unknowns that can move, and its gain. */
KOSHI_SEARCH_FUNCTION koshi_real koshi_marquardt_full_step(koshi_marquardt *m) {
    const int n = m->rules.unknowns;
    for (int k = 0; k < n; k++)
        m->held[k] = koshi_marquardt_blocked(m, k, -koshi_triangle_product(m->linearised, n, k, n)) ? KOSHI_AT_BOUND
                                                                                                    : KOSHI_FREE;
    for (;;) {
        koshi_marquardt_factorise(m);
        const koshi_real gain = koshi_marquardt_solve(m);
        int blocked = 0;
        while (blocked < n && !koshi_marquardt_blocked(m, blocked, m->step[blocked]))
            blocked++;
        for (int k = 0; k < n; k++)
            m->held[k] = k == blocked || m->held[k] == KOSHI_AT_BOUND ? KOSHI_AT_BOUND : KOSHI_FREE;
        if (blocked == n)
            return gain;
    }
}

/* Finds the damping that brings the step to the edge of the trust region, by Newton's method on 1 / |step|. */
KOSHI_SEARCH_FUNCTION void koshi_marquardt_damped_step(koshi_marquardt *m) {
    const int n = m->rules.unknowns, most_tries = 30;
    koshi_real low = 0, high = 0;
    for (int k = 0; k < n; k++)
        if (m->held[k] == KOSHI_FREE && m->scale[k] > 0) {
            const koshi_real slope = koshi_triangle_product(m->linearised, n, k, n) / m->scale[k];
            high += slope * slope;
        }
    high = sqrt(high) / m->radius;
    for (int tries = 0; tries < most_tries; tries++) {
        if (!(m->damping > low && m->damping <= high))
            m->damping = fmax(high / 1000, sqrt(low * high));
        koshi_triangle_omit(m->factor, n, m->linearised, m->held, m->row);
        for (int k = 0; k < n; k++) {
            for (int j = k; j <= n; j++)
                m->row[j] = 0;
            m->row[k] = sqrt(m->damping) * m->scale[k];
            koshi_triangle_absorb(m->factor, n, m->row, k);
        }
        koshi_marquardt_solve(m);
        const koshi_real stride = koshi_weighted_length(m->scale, m->step, n), excess = stride / m->radius - 1;
        if (!(10 * fabs(excess) > 1) || stride == 0)
            return;
        *(excess > 0 ? &low : &high) = m->damping;
        for (int k = 0; k < n; k++)
            m->row[k] = m->scale[k] * (m->scale[k] * m->step[k] / stride);
        m->damping += excess / koshi_triangle_solve_transposed(m->factor, n, m->row);
    }
}

/* Sets `trial` from `step`, and what the linearised problem expects of it. */
KOSHI_SEARCH_FUNCTION void koshi_marquardt_place_trial(koshi_marquardt *m) {
    const int n = m->rules.unknowns;
    for (int k = 0; k < n; k++) {
        m->trial[k] = koshi_within_bounds(&m->rules, k, m->best[k] + m->step[k]);
        m->step[k] = m->trial[k] - m->best[k];
    }
    m->stride = koshi_weighted_length(m->scale, m->step, n);
    m->predicted = 0;
    for (int k = 0; k < n; k++) {
        const koshi_real *row = KOSHI_TRIANGLE_ROW(m->linearised, n, k);
        koshi_real change = 0;
        for (int j = k; j < n; j++)
            change += row[j] * m->step[j];
        m->predicted -= change * (2 * row[n] + change);
    }
}

/* Convergence is judged by the full step, never by one that the trust region has cut short. Near the minimum the sum of
 * squares stops resolving steps long before the slope does, so there full steps are taken for as long as they shrink.
 */
KOSHI_SEARCH_FUNCTION koshi_stop koshi_marquardt_propose(koshi_marquardt *m) {
    const int n = m->rules.unknowns, most_cuts = 200;
    const koshi_real squares = KOSHI_TRIANGLE_SQUARES(m->linearised, n), tolerance = m->rules.tolerance;
    const koshi_real gain = koshi_marquardt_full_step(m);
    bool settled = true;
    for (int k = 0; k < n; k++)
        settled = settled && fabs(m->step[k]) <= tolerance * fabs(m->best[k]);
    if (settled || gain <= tolerance * tolerance * squares)
        return KOSHI_STOP_TOLERANCE;
    const bool unresolved = gain <= m->noise;
    if (unresolved && m->unchecked_gain > 0 && 10 * gain > 9 * m->unchecked_gain)
        return KOSHI_STOP_ROUNDING;
    if (m->tally.steps >= m->rules.max_steps)
        return KOSHI_STOP_MAX_STEPS;
    m->unchecked_gain = unresolved ? gain : 0;
    bool damped = !unresolved && !(koshi_weighted_length(m->scale, m->step, n) <= m->radius);
    for (int cuts = 0; cuts < most_cuts; cuts++, damped = true) {
        if (damped)
            koshi_marquardt_damped_step(m);
        koshi_marquardt_place_trial(m);
        if (unresolved || m->predicted > m->rules.epsilon * squares)
            return KOSHI_STOP_RUNNING;
        if (!(m->stride > 0) || m->predicted > 0)
            break;
        m->radius = fmin(m->radius, m->stride) / 2; /* a bound has bent the step uphill */
    }
    /* Within a hundredth of a standard error, even with a million points, is as good as there. */
    return gain <= 100 * m->noise + squares * (koshi_real)1e-10 ? KOSHI_STOP_ROUNDING : KOSHI_STOP_STALLED;
}

KOSHI_SEARCH_FUNCTION void koshi_marquardt_accept(koshi_marquardt *m) {
    const int n = m->rules.unknowns;
    koshi_copy_reals(m->best, m->trial, n);
    koshi_copy_reals(m->linearised, m->measured, KOSHI_TRIANGLE_SIZE(n));
    for (int k = 0; k < n; k++) {
        m->length[k] = sqrt(koshi_triangle_product(m->linearised, n, k, k));
        m->scale[k] = fmax(m->scale[k], m->length[k]);
    }
    /* The residuals are differences of terms about as large as each unknown times its column. */
    const koshi_real residual = sqrt(KOSHI_TRIANGLE_SQUARES(m->linearised, n));
    const koshi_real rounding = m->rules.epsilon * (4 * residual + koshi_weighted_length(m->length, m->best, n));
    m->noise = rounding * (2 * residual + rounding);
}

/* Takes in `measured`. Returns whether there is another trial. */
KOSHI_SEARCH_FUNCTION bool koshi_marquardt_advance(koshi_marquardt *m) {
    const int n = m->rules.unknowns;
    const koshi_real squares = KOSHI_TRIANGLE_SQUARES(m->measured, n);
    koshi_real total = 0;
    for (int e = 0; e < KOSHI_TRIANGLE_SIZE(n); e++)
        total += fabs(m->measured[e]);
    const bool finite = isfinite(total);
    if (m->tally.evaluations++ == 0) {
        koshi_marquardt_accept(m);
        m->radius = fmax(koshi_weighted_length(m->scale, m->best, n), sqrt(squares) / 100);
        m->tally.stop = finite ? KOSHI_STOP_RUNNING : KOSHI_STOP_NOT_FINITE;
    } else if (m->unchecked_gain > 0) {
        m->tally.steps++;
        if (finite && squares <= KOSHI_TRIANGLE_SQUARES(m->linearised, n) + 4 * m->noise)
            koshi_marquardt_accept(m);
        else
            m->tally.stop = KOSHI_STOP_ROUNDING;
    } else {
        m->tally.steps++;
        const koshi_real ratio = finite ? (KOSHI_TRIANGLE_SQUARES(m->linearised, n) - squares) / m->predicted : -1;
        if (4 * ratio < 1)
            m->radius = fmin(m->radius, m->stride) / 4;
        else if (4 * ratio > 3)
            m->radius = fmax(m->radius, 2 * m->stride);
        if (ratio > 0)
            koshi_marquardt_accept(m);
    }
    if (m->tally.stop == KOSHI_STOP_RUNNING)
        m->tally.stop = koshi_marquardt_propose(m);
    return m->tally.stop == KOSHI_STOP_RUNNING;
}

/* After the search: the diagonal of the inverse of J'J at `best`, NaN for an unknown that the data do not determine.
 * Returns the largest factor by which correlation inflates a variance, infinite if any is undetermined. */
KOSHI_SEARCH_FUNCTION koshi_real koshi_marquardt_variances(koshi_marquardt *m, koshi_real *variance) {
    const int n = m->rules.unknowns;
    for (int k = 0; k < n; k++)
        m->held[k] = KOSHI_FREE;
    koshi_marquardt_factorise(m);
    koshi_real inflation = 1;
    for (int k = 0; k < n; k++) {
        for (int j = 0; j < n; j++)
            m->row[j] = j == k;
        variance[k] = koshi_triangle_solve_transposed(m->factor, n, m->row);
        inflation = fmax(inflation, variance[k] * m->length[k] * m->length[k]);
    }
    /* A dependent column is a combination of the others, and all that take part in it are undetermined too. */
    for (int k = 0; k < n; k++) {
        if (m->held[k] == KOSHI_FREE)
            continue;
        for (int j = 0; j < n; j++)
            m->row[j] = koshi_triangle_product(m->linearised, n, j < k ? j : k, j < k ? k : j);
        koshi_triangle_solve_transposed(m->factor, n, m->row);
        koshi_triangle_solve(m->factor, n, m->row);
        for (int j = 0; j < n; j++)
            if (j == k || fabs(m->row[j]) * m->length[j] > sqrt(m->rules.resolution) * m->length[k])
                variance[j] = NAN;
        inflation = INFINITY;
    }
    return inflation;
}

/* After koshi_marquardt_variances: the whole n x n inverse, with NaN in the rows and columns of undetermined unknowns.
 */
KOSHI_SEARCH_FUNCTION void koshi_marquardt_covariance(const koshi_marquardt *m, const koshi_real *variance,
                                                      koshi_real *covariance) {
    const int n = m->rules.unknowns;
    for (int k = 0; k < n; k++) {
        koshi_real *row = covariance + k * n;
        for (int j = 0; j < n; j++)
            row[j] = j == k;
        koshi_triangle_solve_transposed(m->factor, n, row);
        koshi_triangle_solve(m->factor, n, row);
        for (int j = 0; j < n; j++)
            row[j] = isnan(variance[j] + variance[k]) ? NAN : row[j];
    }
}

#endif
