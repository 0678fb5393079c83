/* Nelder and Mead's downhill simplex, with the standard coefficients 1, 2, 1/2 and 1/2. Trial points are moved onto any
 * bound that they cross. A simplex can collapse short of a minimum, so one that has converged is built afresh around
 * its best vertex until that no longer helps.
 *
 *     koshi_simplex_start(&s, start, offset);
 *     while (koshi_simplex_advance(&s, function(s.trial))) {}
 */
#ifndef KOSHI_COMMON_SEARCH_SIMPLEX_H
#define KOSHI_COMMON_SEARCH_SIMPLEX_H

#include "common/search/rules.h"

#define KOSHI_SIMPLEX_SPACE(n) (((n) + 1) * ((n) + 1) + 4 * (n))

typedef enum {
    KOSHI_BUILDING,
    KOSHI_REFLECTING,
    KOSHI_EXPANDING,
    KOSHI_CONTRACTING_OUTSIDE,
    KOSHI_CONTRACTING_INSIDE,
    KOSHI_SHRINKING
} koshi_simplex_move;

typedef struct {
    koshi_search_rules rules;
    koshi_search_tally tally;
    koshi_real *vertices, *values; /* n + 1 of each */
    koshi_real *trial, *centre, *reflected, *offset;
    koshi_real reflected_value;
    koshi_real value_at_restart;
    koshi_simplex_move move;
    int best, worst, second_worst;
    int pending; /* the vertex at `trial` while building or shrinking */
    int restarts;
} koshi_simplex;

/* `space` holds KOSHI_SIMPLEX_SPACE numbers. */
KOSHI_SEARCH_FUNCTION void koshi_simplex_bind(koshi_simplex *s, const koshi_search_rules *rules, koshi_real *space) {
    const int n = rules->unknowns;
    s->rules = *rules;
    s->trial = space;
    s->centre = s->trial + n;
    s->reflected = s->centre + n;
    s->offset = s->reflected + n;
    s->values = s->offset + n;
    s->vertices = s->values + n + 1;
}

KOSHI_SEARCH_FUNCTION koshi_real *koshi_simplex_vertex(const koshi_simplex *s, int vertex) {
    return s->vertices + vertex * s->rules.unknowns;
}

/* `offset` gives the edges of the first simplex. Where it is null or zero, an edge is a tenth of its start, or 0.1. */
KOSHI_SEARCH_FUNCTION void koshi_simplex_start(koshi_simplex *s, const koshi_real *start, const koshi_real *offset) {
    for (int k = 0; k < s->rules.unknowns; k++) {
        s->trial[k] = s->vertices[k] = koshi_within_bounds(&s->rules, k, start[k]);
        s->offset[k] = offset && offset[k] != 0 ? offset[k] : (s->trial[k] != 0 ? s->trial[k] : 1) / 10;
    }
    s->tally.stop = KOSHI_STOP_RUNNING;
    s->tally.steps = s->tally.evaluations = 0;
    s->move = KOSHI_BUILDING;
    s->best = s->pending = s->restarts = 0;
    s->values[0] = s->value_at_restart = INFINITY;
}

KOSHI_SEARCH_FUNCTION void koshi_simplex_replace(koshi_simplex *s, int vertex, const koshi_real *point,
                                                 koshi_real value) {
    koshi_copy_reals(koshi_simplex_vertex(s, vertex), point, s->rules.unknowns);
    s->values[vertex] = value;
}

/* While building or shrinking: makes the next vertex the trial, if one is left. Vertex 0 is the best. */
KOSHI_SEARCH_FUNCTION bool koshi_simplex_next_vertex(koshi_simplex *s) {
    const int n = s->rules.unknowns, edge = s->pending++;
    if (edge == n)
        return false;
    const koshi_real *base = s->vertices, *old = koshi_simplex_vertex(s, s->pending);
    for (int k = 0; k < n; k++)
        s->trial[k] = s->move == KOSHI_SHRINKING ? base[k] + (old[k] - base[k]) / 2 : base[k];
    if (s->move == KOSHI_BUILDING) {
        const koshi_real ahead = koshi_within_bounds(&s->rules, edge, base[edge] + s->offset[edge]);
        const koshi_real behind = koshi_within_bounds(&s->rules, edge, base[edge] - s->offset[edge]);
        s->trial[edge] = 2 * fabs(ahead - base[edge]) >= fabs(behind - base[edge]) ? ahead : behind;
    }
    return true;
}

/* Starts to replace every vertex but the best. */
KOSHI_SEARCH_FUNCTION void koshi_simplex_renew(koshi_simplex *s, koshi_simplex_move move) {
    const koshi_real best_value = s->values[s->best];
    koshi_copy_reals(s->centre, koshi_simplex_vertex(s, s->best), s->rules.unknowns);
    koshi_simplex_replace(s, s->best, s->vertices, s->values[0]);
    koshi_simplex_replace(s, 0, s->centre, best_value);
    s->best = s->pending = 0;
    s->move = move;
    koshi_simplex_next_vertex(s);
}

/* The trial becomes centre + reach (centre - worst). */
KOSHI_SEARCH_FUNCTION void koshi_simplex_try(koshi_simplex *s, koshi_simplex_move move, koshi_real reach) {
    const koshi_real *worst = koshi_simplex_vertex(s, s->worst), *centre = s->centre;
    for (int k = 0; k < s->rules.unknowns; k++)
        s->trial[k] = koshi_within_bounds(&s->rules, k, centre[k] + reach * (centre[k] - worst[k]));
    s->move = move;
}

KOSHI_SEARCH_FUNCTION void koshi_simplex_rank(koshi_simplex *s) {
    const int n = s->rules.unknowns;
    const koshi_real *values = s->values;
    int best = 0, worst = 0;
    for (int v = 1; v <= n; v++) {
        best = values[v] < values[best] ? v : best;
        worst = values[v] >= values[worst] ? v : worst;
    }
    int second_worst = best;
    for (int v = 0; v <= n; v++)
        second_worst = v != worst && values[v] > values[second_worst] ? v : second_worst;
    s->best = best;
    s->worst = worst;
    s->second_worst = second_worst;
}

KOSHI_SEARCH_FUNCTION bool koshi_simplex_is_small(const koshi_simplex *s) {
    const int n = s->rules.unknowns;
    const koshi_real *best = koshi_simplex_vertex(s, s->best);
    const koshi_real tolerance = fmax(s->rules.tolerance, 4 * s->rules.epsilon);
    for (int k = 0; k < n; k++)
        for (int v = 0; v <= n; v++)
            if (fabs(s->vertices[v * n + k] - best[k]) > tolerance * (fabs(best[k]) + fabs(s->offset[k]) / 100))
                return false;
    return true;
}

KOSHI_SEARCH_FUNCTION koshi_stop koshi_simplex_begin_step(koshi_simplex *s) {
    const int n = s->rules.unknowns;
    koshi_simplex_rank(s);
    const koshi_real least = s->values[s->best];
    if (!isfinite(least))
        return KOSHI_STOP_NOT_FINITE;
    if (s->rules.tolerance > 0 && koshi_simplex_is_small(s)) {
        if (s->restarts == s->rules.restarts || s->value_at_restart - least <= s->rules.tolerance * fabs(least))
            return KOSHI_STOP_TOLERANCE;
        s->restarts++;
        s->value_at_restart = least;
        koshi_simplex_renew(s, KOSHI_BUILDING);
        return KOSHI_STOP_RUNNING;
    }
    if (s->tally.steps >= s->rules.max_steps)
        return KOSHI_STOP_MAX_STEPS;
    const koshi_real *vertices = s->vertices, share = 1 / (koshi_real)n;
    const int worst = s->worst;
    for (int k = 0; k < n; k++) {
        koshi_real sum = 0;
        for (int v = 0; v <= n; v++)
            sum += v == worst ? 0 : vertices[v * n + k];
        s->centre[k] = sum * share;
    }
    koshi_simplex_try(s, KOSHI_REFLECTING, 1);
    return KOSHI_STOP_RUNNING;
}

/* Acts on the value at the trial point. Returns whether that completes the simplex. */
KOSHI_SEARCH_FUNCTION bool koshi_simplex_take(koshi_simplex *s, koshi_real value) {
    const koshi_real half = (koshi_real)0.5;
    if (s->move == KOSHI_BUILDING || s->move == KOSHI_SHRINKING) {
        koshi_simplex_replace(s, s->pending, s->trial, value);
        return !koshi_simplex_next_vertex(s);
    }
    if (s->move == KOSHI_REFLECTING) {
        s->reflected_value = value;
        if (value < s->values[s->best]) {
            koshi_copy_reals(s->reflected, s->trial, s->rules.unknowns);
            koshi_simplex_try(s, KOSHI_EXPANDING, 2);
            return false;
        }
        if (value >= s->values[s->second_worst]) {
            const bool outside = value < s->values[s->worst];
            koshi_simplex_try(s, outside ? KOSHI_CONTRACTING_OUTSIDE : KOSHI_CONTRACTING_INSIDE,
                              outside ? half : -half);
            return false;
        }
    } else if (s->move == KOSHI_EXPANDING) {
        if (value >= s->reflected_value) {
            koshi_simplex_replace(s, s->worst, s->reflected, s->reflected_value);
            return true;
        }
    } else if (s->move == KOSHI_CONTRACTING_OUTSIDE ? value > s->reflected_value : value >= s->values[s->worst]) {
        koshi_simplex_renew(s, KOSHI_SHRINKING);
        return false;
    }
    koshi_simplex_replace(s, s->worst, s->trial, value);
    return true;
}

/* Takes in the value at `trial`, where NaN counts as worse than any number. Returns whether there is another trial. */
KOSHI_SEARCH_FUNCTION bool koshi_simplex_advance(koshi_simplex *s, koshi_real value) {
    s->tally.evaluations++;
    if (koshi_simplex_take(s, isnan(value) ? INFINITY : value)) {
        s->tally.steps += s->move != KOSHI_BUILDING;
        s->tally.stop = koshi_simplex_begin_step(s);
    }
    return s->tally.stop == KOSHI_STOP_RUNNING;
}

#endif
