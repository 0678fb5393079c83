#include "kernels/fit/complex_graph.h"

#include <math.h>

typedef koshi_complex_node number;

/* In these, NONE is a part that is known to be zero, and costs nothing. */
static int plus(koshi_graph *g, int a, int b) {
    return a == NONE ? b : b == NONE ? a : PLUS(a, b);
}

static int minus(koshi_graph *g, int a, int b) {
    return b == NONE ? a : a == NONE ? OF(NEGATE, b) : MINUS(a, b);
}

static int times(koshi_graph *g, int a, int b) {
    return a == NONE || b == NONE ? NONE : TIMES(a, b);
}

static int over(koshi_graph *g, int a, int b) {
    return a == NONE ? NONE : OVER(a, b);
}

static int part(koshi_graph *g, int node) {
    return node == NONE ? NUMBER(0) : node;
}

static number product(koshi_graph *g, number a, number b) {
    return (number){minus(g, times(g, a.re, b.re), times(g, a.im, b.im)),
                    plus(g, times(g, a.re, b.im), times(g, a.im, b.re))};
}

static int squared_magnitude(koshi_graph *g, number a) {
    return plus(g, times(g, a.re, a.re), times(g, a.im, a.im));
}

static number quotient(koshi_graph *g, number a, number b) {
    const number above = b.im == NONE ? a : product(g, a, (number){b.re, OF(NEGATE, b.im)});
    const int below = b.im == NONE ? b.re : squared_magnitude(g, b);
    return (number){over(g, above.re, below), over(g, above.im, below)};
}

static number exponential(koshi_graph *g, number a) {
    const int size = OF(EXP, part(g, a.re));
    return (number){TIMES(size, OF(COS, part(g, a.im))), TIMES(size, OF(SIN, part(g, a.im)))};
}

static number logarithm(koshi_graph *g, number a) {
    return (number){TIMES(NUMBER(0.5), OF(LOG, squared_magnitude(g, a))), WITH(ATAN2, part(g, a.im), part(g, a.re))};
}

static number power(koshi_graph *g, number a, number b) {
    const double n = b.im == NONE ? koshi_graph_known(g, b.re) : NAN;
    if (n != round(n) || fabs(n) > KOSHI_LARGEST_MULTIPLIED_POWER)
        return exponential(g, product(g, b, logarithm(g, a)));
    number result = KOSHI_REAL_NODE(ONE);
    for (int left = (int)fabs(n); left > 0; left /= 2, a = product(g, a, a))
        result = left % 2 ? product(g, result, a) : result;
    return n < 0 ? quotient(g, KOSHI_REAL_NODE(ONE), result) : result;
}

/* The tangents are by their addition theorems, which do not overflow as a ratio of sines and cosines would. */
static number trigonometric(koshi_graph *g, koshi_operation operation, int x, int y) {
    switch (operation) {
    case KOSHI_OP_SIN:
        return (number){TIMES(OF(SIN, x), OF(COSH, y)), TIMES(OF(COS, x), OF(SINH, y))};
    case KOSHI_OP_COS:
        return (number){TIMES(OF(COS, x), OF(COSH, y)), OF(NEGATE, TIMES(OF(SIN, x), OF(SINH, y)))};
    case KOSHI_OP_SINH:
        return (number){TIMES(OF(SINH, x), OF(COS, y)), TIMES(OF(COSH, x), OF(SIN, y))};
    case KOSHI_OP_COSH:
        return (number){TIMES(OF(COSH, x), OF(COS, y)), TIMES(OF(SINH, x), OF(SIN, y))};
    case KOSHI_OP_TAN:
        return quotient(g, (number){OF(TAN, x), OF(TANH, y)},
                        (number){ONE, OF(NEGATE, TIMES(OF(TAN, x), OF(TANH, y)))});
    default:
        return quotient(g, (number){OF(TANH, x), OF(TAN, y)}, (number){ONE, TIMES(OF(TANH, x), OF(TAN, y))});
    }
}

koshi_complex_node koshi_graph_apply_complex(koshi_graph *g, koshi_operation operation, number a, number b) {
    if (operation == KOSHI_OP_COMPLEX)
        return (number){koshi_graph_known(g, a.re) == 0 ? NONE : a.re, b.re};
    if (operation == KOSHI_OP_REAL || operation == KOSHI_OP_IMAGINARY)
        return KOSHI_REAL_NODE(part(g, operation == KOSHI_OP_REAL ? a.re : a.im));
    if (a.im == NONE && b.im == NONE)
        return KOSHI_REAL_NODE(koshi_graph_apply(g, (int)operation, a.re, b.re));
    switch (operation) {
    case KOSHI_OP_ADD:
        return (number){plus(g, a.re, b.re), plus(g, a.im, b.im)};
    case KOSHI_OP_SUBTRACT:
        return (number){minus(g, a.re, b.re), minus(g, a.im, b.im)};
    case KOSHI_OP_NEGATE:
        return (number){minus(g, NONE, a.re), OF(NEGATE, a.im)};
    case KOSHI_OP_MULTIPLY:
        return product(g, a, b);
    case KOSHI_OP_DIVIDE:
        return quotient(g, a, b);
    case KOSHI_OP_POWER:
        return power(g, a, b);
    case KOSHI_OP_SQRT:
        return power(g, a, KOSHI_REAL_NODE(NUMBER(0.5)));
    case KOSHI_OP_ABS:
        return KOSHI_REAL_NODE(WITH(HYPOT, part(g, a.re), a.im));
    case KOSHI_OP_EXP:
        return exponential(g, a);
    case KOSHI_OP_LOG:
        return logarithm(g, a);
    case KOSHI_OP_LOG2:
    case KOSHI_OP_LOG10:
        return quotient(g, logarithm(g, a), KOSHI_REAL_NODE(NUMBER(log(operation == KOSHI_OP_LOG2 ? 2 : 10))));
    case KOSHI_OP_WHEN:
    case KOSHI_OP_UNLESS:
        return (number){koshi_graph_apply(g, (int)operation, a.re, part(g, b.re)),
                        koshi_graph_apply(g, (int)operation, a.re, b.im)};
    default:
        return trigonometric(g, operation, part(g, a.re), a.im);
    }
}
