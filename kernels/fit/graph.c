#include "kernels/fit/graph.h"

#include "common/numbers.h"

#include <math.h>

static int intern(koshi_graph *g, koshi_graph_node node, unsigned traits) {
    uint32_t number = 0;
    if (g->status == KOSHI_OK) {
        unsigned char *grown = koshi_reserve(g->nodes.arena, g->traits, (size_t)g->nodes.count + 1, 1);
        g->traits = grown ? grown : g->traits;
        g->status = grown ? koshi_catalogue_add(&g->nodes, &node, &number) : KOSHI_ENOMEM;
    }
    if (g->status != KOSHI_OK)
        return 0;
    g->traits[number] = (unsigned char)traits;
    return (int)number;
}

int koshi_graph_constant(koshi_graph *g, double value) {
    return intern(g, (koshi_graph_node){value, KOSHI_OP_CONSTANT, {NONE, NONE, NONE}}, 0);
}

int koshi_graph_variable(koshi_graph *g, int number) {
    return intern(g, (koshi_graph_node){number, KOSHI_OP_VARIABLE, {NONE, NONE, NONE}},
                  number < g->unknowns ? KOSHI_NEEDS_UNKNOWN : KOSHI_NEEDS_COLUMN);
}

int koshi_graph_hold(koshi_graph *g, int node) {
    const unsigned traits = g->status == KOSHI_OK ? g->traits[node] | KOSHI_NEEDS_UNKNOWN : 0;
    return intern(g, (koshi_graph_node){0, KOSHI_FIT_COPY, {node, NONE, NONE}}, traits);
}

double koshi_graph_known(const koshi_graph *g, int node) {
    return node != NONE && koshi_graph_at(g, node).operation == KOSHI_OP_CONSTANT ? koshi_graph_at(g, node).value : NAN;
}

static unsigned own_traits(int operation) {
    const bool infinite = operation == KOSHI_OP_DIVIDE || operation == KOSHI_OP_POWER || operation == KOSHI_OP_SINH ||
                          operation == KOSHI_OP_COSH || (operation >= KOSHI_OP_EXP && operation <= KOSHI_OP_LOG10) ||
                          operation >= KOSHI_OP_LESS; /* a branch that is not taken may have no value at all */
    return infinite ? KOSHI_MAY_BE_INFINITE : 0;
}

static int whole_power(koshi_graph *g, int base, int exponent) {
    if (exponent <= 0)
        return exponent == 0 ? ONE : OVER(ONE, whole_power(g, base, -exponent));
    const int root = whole_power(g, base, exponent / 2), square = TIMES(root, root);
    return exponent % 2 ? TIMES(square, base) : square;
}

/* A cheaper form of the operation, or NONE. */
static int simplify(koshi_graph *g, int operation, int a, int b) {
    const double left = koshi_graph_known(g, a), right = koshi_graph_known(g, b);
    if (!isnan(left) && (b == NONE || !isnan(right)))
        return NUMBER(koshi_fit_apply(operation, left, right, 0));
    switch (operation) {
    case KOSHI_OP_NEGATE:
        return koshi_graph_at(g, a).operation == KOSHI_OP_NEGATE ? koshi_graph_at(g, a).operand[0] : NONE;
    case KOSHI_OP_MULTIPLY:
        return left == 1 ? b : right == 1 ? a : left == -1 ? OF(NEGATE, b) : right == -1 ? OF(NEGATE, a) : NONE;
    case KOSHI_OP_DIVIDE: /* one reciprocal serves all the points */
        return !g->literal && g->traits[a] & ~g->traits[b] & KOSHI_NEEDS_COLUMN ? TIMES(a, OVER(ONE, b)) : NONE;
    case KOSHI_OP_POWER:
        if (right == round(right) && fabs(right) <= KOSHI_LARGEST_MULTIPLIED_POWER)
            return whole_power(g, a, (int)right);
        return right == 0.5 ? OF(SQRT, a) : right == -0.5 ? OVER(ONE, OF(SQRT, a)) : NONE;
    default:
        return NONE;
    }
}

int koshi_graph_apply(koshi_graph *g, int operation, int a, int b) {
    const int simpler = g->status == KOSHI_OK ? simplify(g, operation, a, b) : 0;
    if (simpler != NONE)
        return simpler;
    const bool swap = (operation == KOSHI_OP_ADD || operation == KOSHI_OP_MULTIPLY) && a > b;
    return intern(g, (koshi_graph_node){0, operation, {swap ? b : a, swap ? a : b, NONE}},
                  g->traits[a] | (b == NONE ? 0 : g->traits[b]) | own_traits(operation));
}

static int chain(koshi_graph *g, int a, int b) {
    const bool safe = isfinite(koshi_graph_known(g, a)) || isfinite(koshi_graph_known(g, b)) ||
                      !((g->traits[a] | g->traits[b]) & KOSHI_MAY_BE_INFINITE);
    return safe ? TIMES(a, b) : koshi_graph_apply(g, KOSHI_FIT_CHAIN, a, b);
}

/* With z = a + jb, dw/da = -2 z w + 2j / sqrt(pi), and dw/db is j times that. */
static int faddeeva_partial(koshi_graph *g, int a, int b, bool imaginary, bool second) {
    const int re = WITH(FADDEEVA_REAL, a, b), im = WITH(FADDEEVA_IMAGINARY, a, b);
    if (imaginary == second)
        return TIMES(NUMBER(2), MINUS(TIMES(b, im), TIMES(a, re)));
    return TIMES(NUMBER(second ? -2 : 2), MINUS(NUMBER(1 / sqrt(KOSHI_PI)), PLUS(TIMES(a, im), TIMES(b, re))));
}

/* From the orders on either side: half their difference for J and Y, and plus or minus half their sum for I and K. */
static int bessel_partial(koshi_graph *g, int operation, int order, int x) {
    const int below = koshi_graph_apply(g, operation, MINUS(order, ONE), x),
              above = koshi_graph_apply(g, operation, PLUS(order, ONE), x);
    return TIMES(NUMBER(operation == KOSHI_OP_BESSEL_K ? -0.5 : 0.5),
                 operation < KOSHI_OP_BESSEL_I ? MINUS(below, above) : PLUS(below, above));
}

/* The derivative of node v with respect to its first operand, or its second; NONE where it is zero. */
static int partial(koshi_graph *g, int v, bool second) {
    const koshi_graph_node node = koshi_graph_at(g, v);
    const int a = node.operand[0], b = node.operand[1];
    switch (node.operation) {
    case KOSHI_OP_ADD:
        return ONE;
    case KOSHI_OP_SUBTRACT:
        return NUMBER(second ? -1 : 1);
    case KOSHI_OP_MULTIPLY:
        return second ? a : b;
    case KOSHI_OP_DIVIDE:
        return second ? TIMES(v, OF(NEGATE, OVER(ONE, b))) : OVER(ONE, b);
    case KOSHI_OP_POWER:
        return second ? chain(g, v, OF(LOG, a)) : TIMES(b, WITH(POWER, a, MINUS(b, ONE)));
    case KOSHI_OP_NEGATE:
        return NUMBER(-1);
    case KOSHI_OP_ABS:
        return OF(SIGN, a);
    case KOSHI_OP_SQRT:
        return OVER(NUMBER(0.5), v);
    case KOSHI_OP_EXP:
        return v;
    case KOSHI_OP_LOG:
        return OVER(ONE, a);
    case KOSHI_OP_LOG2:
    case KOSHI_OP_LOG10:
        return OVER(NUMBER(1 / log(node.operation == KOSHI_OP_LOG2 ? 2 : 10)), a);
    case KOSHI_OP_SIN:
        return OF(COS, a);
    case KOSHI_OP_COS:
        return OF(NEGATE, OF(SIN, a));
    case KOSHI_OP_TAN:
        return PLUS(ONE, TIMES(v, v));
    case KOSHI_OP_ASIN:
    case KOSHI_OP_ACOS:
        return OVER(NUMBER(node.operation == KOSHI_OP_ASIN ? 1 : -1), OF(SQRT, TIMES(MINUS(ONE, a), PLUS(ONE, a))));
    case KOSHI_OP_ATAN:
        return OVER(ONE, PLUS(ONE, TIMES(a, a)));
    case KOSHI_OP_SINH:
        return OF(COSH, a);
    case KOSHI_OP_COSH:
        return OF(SINH, a);
    case KOSHI_OP_TANH:
        return whole_power(g, OF(COSH, a), -2);
    case KOSHI_OP_ERF:
    case KOSHI_OP_ERFC:
        return TIMES(NUMBER((node.operation == KOSHI_OP_ERF ? 2 : -2) / sqrt(KOSHI_PI)),
                     OF(EXP, OF(NEGATE, TIMES(a, a))));
    case KOSHI_OP_ATAN2:
        return OVER(second ? OF(NEGATE, a) : b, PLUS(TIMES(a, a), TIMES(b, b)));
    case KOSHI_OP_HYPOT:
        return OVER(second ? b : a, v);
    case KOSHI_OP_MIN:
    case KOSHI_OP_MAX:
        return PLUS(NUMBER(0.5),
                    TIMES(NUMBER((node.operation == KOSHI_OP_MIN) == second ? 0.5 : -0.5), OF(SIGN, MINUS(a, b))));
    case KOSHI_OP_MOD:
        return second ? OF(NEGATE, OF(FLOOR, OVER(a, b))) : ONE;
    case KOSHI_OP_WHEN:
        return second ? WITH(UNEQUAL, a, NUMBER(0)) : NONE;
    case KOSHI_OP_UNLESS:
        return second ? WITH(EQUAL, a, NUMBER(0)) : NONE;
    case KOSHI_OP_GAMMA:
        return TIMES(v, OF(DIGAMMA, a));
    case KOSHI_OP_LOG_GAMMA:
        return OF(DIGAMMA, a);
    case KOSHI_OP_BESSEL_J:
    case KOSHI_OP_BESSEL_Y:
    case KOSHI_OP_BESSEL_I:
    case KOSHI_OP_BESSEL_K:
        return second ? bessel_partial(g, node.operation, a, b) : NONE;
    case KOSHI_OP_FADDEEVA_REAL:
    case KOSHI_OP_FADDEEVA_IMAGINARY:
        return faddeeva_partial(g, a, b, node.operation == KOSHI_OP_FADDEEVA_IMAGINARY, second);
    default:
        return NONE;
    }
}

/* Reverse mode. */
void koshi_graph_differentiate(koshi_graph *g, int result, const int *nodes, int count, int *derivatives) {
    int *slope = koshi_allocate(g->nodes.arena, (size_t)result + 1, sizeof *slope); /* with respect to each node */
    g->status = slope ? g->status : KOSHI_ENOMEM;
    for (int v = 0; slope && v <= result; v++)
        slope[v] = v == result ? ONE : NONE;
    for (int v = result; slope && v >= 0 && g->status == KOSHI_OK; v--) {
        const koshi_graph_node node = koshi_graph_at(g, v);
        for (int side = 0; slope[v] != NONE && side < 2; side++) {
            const int operand = node.operand[side];
            const int local = operand != NONE && g->traits[operand] & KOSHI_NEEDS_UNKNOWN ? partial(g, v, side) : NONE;
            if (local != NONE) {
                const int term = chain(g, slope[v], local);
                slope[operand] = slope[operand] == NONE ? term : PLUS(slope[operand], term);
            }
        }
    }
    for (int k = 0; k < count; k++)
        derivatives[k] = slope && nodes[k] <= result && slope[nodes[k]] != NONE ? slope[nodes[k]] : NUMBER(0);
    koshi_free(g->nodes.arena, slope);
}
