#include "kernels/fit/residual.h"

#include "kernels/fit/complex_graph.h"

#include <math.h>

/* The real part of the model, with the node `x` in place of the column of that name unless it is NONE. */
static int add_model(koshi_graph *g, const koshi_fit_residual *residual, int x) {
    koshi_complex_node stack[KOSHI_MAX_FORMULA_DEPTH + 2] = {0};
    int height = 0;
    for (int i = 0; i < residual->model.length; i++) {
        const koshi_instruction *step = &residual->model.code[i];
        const int operands = koshi_operand_count(step->operation);
        height -= operands;
        if (operands > 0)
            stack[height] = koshi_graph_apply_complex(g, step->operation, stack[height],
                                                      operands == 2 ? stack[height + 1] : KOSHI_REAL_NODE(NONE));
        else if (step->operation == KOSHI_OP_CONSTANT)
            stack[height] = KOSHI_REAL_NODE(NUMBER(step->value));
        else
            stack[height] = KOSHI_REAL_NODE(
                x != NONE && step->variable == g->unknowns + residual->x ? x : koshi_graph_variable(g, step->variable));
        height++;
    }
    return stack[0].re;
}

static int column(koshi_graph *g, int index) {
    return koshi_graph_variable(g, g->unknowns + index);
}

static int weighted_misfit(koshi_graph *g, const koshi_fit_residual *residual, int x) {
    int r = add_model(g, residual, x);
    if (residual->response >= 0)
        r = MINUS(r, column(g, residual->response));
    return residual->weight >= 0 ? TIMES(r, column(g, residual->weight)) : r;
}

/* Fisher scoring for counts y of mean m. With the weight 1 / sqrt(m) held, J'r is half the slope of the deviance
 * 2 (m - y - y log(m / y)), and J'J is the Fisher information. An empty bin's weight is bounded, so that a model which
 * touches zero can leave it again. A negative mean has no likelihood. */
static int score_counts(koshi_graph *g, const koshi_fit_residual *residual, int *deviance) {
    const int m = add_model(g, residual, NONE), y = column(g, residual->response), is_empty = WITH(EQUAL, y, NUMBER(0));
    const int mean = WITH(MAX, m, PLUS(NUMBER(1e-30), TIMES(is_empty, NUMBER(1e-6))));
    const int ratio = OVER(mean, PLUS(y, is_empty)); /* rounded once, so that large counts lose no digits below */
    const int half = PLUS(TIMES(y, MINUS(MINUS(ratio, ONE), OF(LOG, ratio))), TIMES(is_empty, m));
    *deviance = PLUS(PLUS(half, half), WITH(WHEN, WITH(LESS, m, NUMBER(0)), NUMBER(INFINITY)));
    const int excess = PLUS(MINUS(m, y), koshi_graph_hold(g, TIMES(is_empty, MINUS(mean, m))));
    return TIMES(excess, koshi_graph_hold(g, OVER(ONE, OF(SQRT, mean))));
}

/* A point on the curve, u errors in x from the measured one, where the weighted misfit is e with slope e'. */
typedef struct {
    int u, e, slope;
} foot;

static foot foot_at(koshi_graph *g, const koshi_fit_residual *residual, int u) {
    const int sigma_x = column(g, residual->sigma_x);
    const int x = koshi_graph_hold(g, PLUS(column(g, residual->x), TIMES(sigma_x, u)));
    foot f = {u, weighted_misfit(g, residual, x)};
    koshi_graph_differentiate(g, f.e, &x, 1, &f.slope);
    f.slope = WITH(WHEN, sigma_x, TIMES(f.slope, sigma_x));
    return f;
}

static int squared_distance(koshi_graph *g, foot f) {
    return PLUS(TIMES(f.e, f.e), TIMES(f.u, f.u));
}

static int half_gradient(koshi_graph *g, foot f) {
    return PLUS(TIMES(f.e, f.slope), f.u);
}

static int gauss_newton_curvature(koshi_graph *g, foot f) {
    return PLUS(ONE, TIMES(f.slope, f.slope));
}

/* Orthogonal distance regression. Each point finds its own foot, the u that minimises e^2 + u^2, by secant steps that
 * are cut back where they do not help. The residual is then the distance from the tangent there. The distance is
 * stationary in u, so its slopes are taken with the foot held. */
static int distance_from_curve(koshi_graph *g, const koshi_fit_residual *residual) {
    enum { STEPS = 14 };
    const foot first = foot_at(g, residual, NUMBER(0));
    int u = first.u, distance = squared_distance(g, first), gradient = half_gradient(g, first);
    int step = OVER(OF(NEGATE, gradient), gauss_newton_curvature(g, first));
    for (int s = 0; s < STEPS; s++) {
        const foot trial = foot_at(g, residual, PLUS(u, step));
        const int helps = WITH(AT_MOST, squared_distance(g, trial), distance), there = half_gradient(g, trial);
        const int secant = OVER(MINUS(there, gradient), step);
        const int least = TIMES(NUMBER(0.1), gauss_newton_curvature(g, trial));
        step = IF(helps, OVER(OF(NEGATE, there), IF(WITH(GREATER, secant, least), secant, least)),
                  TIMES(step, NUMBER(0.25)));
        u = IF(helps, trial.u, u);
        distance = IF(helps, squared_distance(g, trial), distance);
        gradient = IF(helps, there, gradient);
    }
    const foot f = foot_at(g, residual, u);
    return TIMES(MINUS(f.e, koshi_graph_hold(g, TIMES(f.slope, u))),
                 koshi_graph_hold(g, OVER(ONE, OF(SQRT, gauss_newton_curvature(g, f)))));
}

/* r sqrt(loss(z) / z) with z = (r / scale)^2, written so that neither it nor its slope is 0 / 0 at r = 0. */
static int soften(koshi_graph *g, int r, koshi_fit_loss loss, double scale) {
    const int u = OVER(r, NUMBER(scale)), one_plus_z = PLUS(ONE, TIMES(u, u));
    if (loss == KOSHI_LOSS_HUBER) { /* z, then 2 sqrt(z) - 1 */
        const int reach = WITH(MAX, OF(ABS, u), ONE);
        return TIMES(r, OVER(OF(SQRT, MINUS(PLUS(reach, reach), ONE)), reach));
    }
    if (loss == KOSHI_LOSS_SOFT_L1) /* 2 (sqrt(1 + z) - 1) */
        return TIMES(r, OF(SQRT, OVER(NUMBER(2), PLUS(ONE, OF(SQRT, one_plus_z)))));
    const int above_one = WITH(MAX, one_plus_z, NUMBER(1 + 0x1p-23)); /* log(1 + z) */
    return TIMES(r, OF(SQRT, OVER(OF(LOG, above_one), MINUS(above_one, ONE))));
}

static void find_edges(koshi_graph *g, const koshi_formula *formula) {
    for (int i = 1; i < formula->length; i++) {
        const koshi_operation operation = formula->code[i].operation;
        const koshi_instruction *before = &formula->code[i - 1];
        const bool whole = before->operation == KOSHI_OP_CONSTANT && before->value == round(before->value);
        g->has_jumps |= operation == KOSHI_OP_SIGN || operation == KOSHI_OP_MOD ||
                        (operation >= KOSHI_OP_FLOOR && operation <= KOSHI_OP_ROUND) ||
                        (operation >= KOSHI_OP_LESS && operation <= KOSHI_OP_UNEQUAL);
        g->literal |= g->has_jumps || operation == KOSHI_OP_SQRT || operation == KOSHI_OP_ASIN ||
                      operation == KOSHI_OP_ACOS || (operation == KOSHI_OP_POWER && !whole);
    }
}

koshi_status koshi_graph_of_residual(koshi_arena *arena, const koshi_fit_residual *residual, bool with_derivatives,
                                     koshi_graph *g, int *outputs) {
    *g = (koshi_graph){.nodes = {.arena = arena, .key_size = sizeof(koshi_graph_node)},
                       .unknowns = residual->unknowns,
                       .literal = residual->literal};
    find_edges(g, &residual->model);
    (void)ONE; /* node 0, which stands in for any that cannot be allocated */
    KOSHI_TRY(g->status);
    const int n = with_derivatives ? g->unknowns : 0;
    int r = residual->likelihood == KOSHI_POISSON ? score_counts(g, residual, &outputs[n + 1])
            : residual->has_sigma_x               ? distance_from_curve(g, residual)
                                                  : weighted_misfit(g, residual, NONE);
    if (residual->loss != KOSHI_LOSS_SQUARES)
        r = soften(g, r, residual->loss, residual->loss_scale);
    outputs[n] = r;
    for (int k = 0; k < n; k++)
        outputs[k] = koshi_graph_variable(g, k);
    if (with_derivatives)
        koshi_graph_differentiate(g, r, outputs, n, outputs);
    return g->status;
}
