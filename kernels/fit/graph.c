/* From a formula to the graph of its residual, and by reverse-mode differentiation to those of its derivatives. */
#include "kernels/fit/graph.h"

#include "common/numbers.h"

#include <math.h>

enum { NONE = -1, LARGEST_MULTIPLIED_POWER = 32 };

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

static int constant(koshi_graph *g, double value) {
    return intern(g, (koshi_graph_node){value, KOSHI_OP_CONSTANT, {NONE, NONE, NONE}}, 0);
}

static int variable(koshi_graph *g, int number) {
    return intern(g, (koshi_graph_node){number, KOSHI_OP_VARIABLE, {NONE, NONE, NONE}},
                  number < g->unknowns ? KOSHI_NEEDS_UNKNOWN : KOSHI_NEEDS_COLUMN);
}

/* NaN unless the node is a constant. */
static double known(const koshi_graph *g, int node) {
    return node != NONE && koshi_graph_at(g, node).operation == KOSHI_OP_CONSTANT ? koshi_graph_at(g, node).value : NAN;
}

static unsigned own_traits(int operation) {
    const bool infinite = operation == KOSHI_OP_DIVIDE || operation == KOSHI_OP_POWER || operation == KOSHI_OP_SINH ||
                          operation == KOSHI_OP_COSH || (operation >= KOSHI_OP_EXP && operation <= KOSHI_OP_LOG10);
    return infinite ? KOSHI_MAY_BE_INFINITE : 0;
}

static int apply(koshi_graph *g, int operation, int a, int b);

#define OF(operation, a) apply(g, KOSHI_OP_##operation, a, NONE)
#define PLUS(a, b) apply(g, KOSHI_OP_ADD, a, b)
#define MINUS(a, b) apply(g, KOSHI_OP_SUBTRACT, a, b)
#define TIMES(a, b) apply(g, KOSHI_OP_MULTIPLY, a, b)
#define OVER(a, b) apply(g, KOSHI_OP_DIVIDE, a, b)
#define NUMBER(value) constant(g, value)
#define ONE NUMBER(1)

static int whole_power(koshi_graph *g, int base, int exponent) {
    if (exponent <= 0)
        return exponent == 0 ? ONE : OVER(ONE, whole_power(g, base, -exponent));
    const int root = whole_power(g, base, exponent / 2), square = TIMES(root, root);
    return exponent % 2 ? TIMES(square, base) : square;
}

/* A cheaper form of the operation, or NONE. */
static int simplify(koshi_graph *g, int operation, int a, int b) {
    const double left = known(g, a), right = known(g, b);
    if (!isnan(left) && (b == NONE || !isnan(right)))
        return NUMBER(koshi_apply((koshi_operation)operation, left, right));
    switch (operation) {
    case KOSHI_OP_NEGATE:
        return koshi_graph_at(g, a).operation == KOSHI_OP_NEGATE ? koshi_graph_at(g, a).operand[0] : NONE;
    case KOSHI_OP_MULTIPLY:
        return left == 1 ? b : right == 1 ? a : left == -1 ? OF(NEGATE, b) : right == -1 ? OF(NEGATE, a) : NONE;
    case KOSHI_OP_DIVIDE: /* one reciprocal serves all the points */
        return !g->literal && g->traits[a] & ~g->traits[b] & KOSHI_NEEDS_COLUMN ? TIMES(a, OVER(ONE, b)) : NONE;
    case KOSHI_OP_POWER:
        if (right == round(right) && fabs(right) <= LARGEST_MULTIPLIED_POWER)
            return whole_power(g, a, (int)right);
        return right == 0.5 ? OF(SQRT, a) : right == -0.5 ? OVER(ONE, OF(SQRT, a)) : NONE;
    default:
        return NONE;
    }
}

static int apply(koshi_graph *g, int operation, int a, int b) {
    const int simpler = g->status == KOSHI_OK ? simplify(g, operation, a, b) : 0;
    if (simpler != NONE)
        return simpler;
    const bool swap = (operation == KOSHI_OP_ADD || operation == KOSHI_OP_MULTIPLY) && a > b;
    return intern(g, (koshi_graph_node){0, operation, {swap ? b : a, swap ? a : b, NONE}},
                  g->traits[a] | (b == NONE ? 0 : g->traits[b]) | own_traits(operation));
}

static int chain(koshi_graph *g, int a, int b) {
    const bool safe =
        isfinite(known(g, a)) || isfinite(known(g, b)) || !((g->traits[a] | g->traits[b]) & KOSHI_MAY_BE_INFINITE);
    return safe ? TIMES(a, b) : apply(g, KOSHI_FIT_CHAIN, a, b);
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
        return second ? chain(g, v, OF(LOG, a)) : TIMES(b, apply(g, KOSHI_OP_POWER, a, MINUS(b, ONE)));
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
    default:
        return NONE;
    }
}

static koshi_status differentiate(koshi_graph *g, int result, int *derivatives) {
    int *slope; /* of the result with respect to each node */
    KOSHI_NEW(g->nodes.arena, slope, result + 1);
    for (int v = 0; v <= result; v++)
        slope[v] = v == result ? ONE : NONE;
    for (int k = 0; k < g->unknowns; k++)
        derivatives[k] = NUMBER(0);
    for (int v = result; v >= 0 && g->status == KOSHI_OK; v--) {
        const koshi_graph_node node = koshi_graph_at(g, v);
        if (slope[v] == NONE || !(g->traits[v] & KOSHI_NEEDS_UNKNOWN))
            continue;
        if (node.operation == KOSHI_OP_VARIABLE)
            derivatives[(int)node.value] = slope[v];
        for (int side = 0; side < 2; side++) {
            const int operand = node.operand[side];
            const int local = operand != NONE && g->traits[operand] & KOSHI_NEEDS_UNKNOWN ? partial(g, v, side) : NONE;
            if (local != NONE) {
                const int term = chain(g, slope[v], local);
                slope[operand] = slope[operand] == NONE ? term : PLUS(slope[operand], term);
            }
        }
    }
    koshi_free(g->nodes.arena, slope);
    return KOSHI_OK;
}

/* r sqrt(loss(z) / z) with z = (r / scale)^2, written so that neither it nor its slope is 0 / 0 at r = 0. */
static int soften(koshi_graph *g, int r, koshi_fit_loss loss, double scale) {
    const int u = OVER(r, NUMBER(scale)), one_plus_z = PLUS(ONE, TIMES(u, u));
    if (loss == KOSHI_LOSS_HUBER) { /* z, then 2 sqrt(z) - 1 */
        const int reach = apply(g, KOSHI_OP_MAX, OF(ABS, u), ONE);
        return TIMES(r, OVER(OF(SQRT, MINUS(PLUS(reach, reach), ONE)), reach));
    }
    if (loss == KOSHI_LOSS_SOFT_L1) /* 2 (sqrt(1 + z) - 1) */
        return TIMES(r, OF(SQRT, OVER(NUMBER(2), PLUS(ONE, OF(SQRT, one_plus_z)))));
    const int above_one = apply(g, KOSHI_OP_MAX, one_plus_z, NUMBER(1 + 0x1p-23)); /* log(1 + z) */
    return TIMES(r, OF(SQRT, OVER(OF(LOG, above_one), MINUS(above_one, ONE))));
}

static void find_edges(koshi_graph *g, const koshi_formula *formula) {
    for (int i = 1; i < formula->length; i++) {
        const koshi_operation operation = formula->code[i].operation;
        const koshi_instruction *before = &formula->code[i - 1];
        const bool whole = before->operation == KOSHI_OP_CONSTANT && before->value == round(before->value);
        g->has_jumps |= operation == KOSHI_OP_SIGN || operation == KOSHI_OP_MOD ||
                        (operation >= KOSHI_OP_FLOOR && operation <= KOSHI_OP_ROUND);
        g->literal |= g->has_jumps || operation == KOSHI_OP_SQRT || operation == KOSHI_OP_ASIN ||
                      operation == KOSHI_OP_ACOS || (operation == KOSHI_OP_POWER && !whole);
    }
}

koshi_status koshi_graph_build(koshi_arena *arena, const koshi_fit_residual *residual, bool with_derivatives,
                               koshi_graph *g, int *outputs) {
    const koshi_formula *model = &residual->model;
    *g = (koshi_graph){.nodes = {.arena = arena, .key_size = sizeof(koshi_graph_node)}, .unknowns = residual->unknowns};
    find_edges(g, model);
    (void)ONE; /* node 0, which stands in for any that cannot be allocated */
    KOSHI_TRY(g->status);
    int stack[KOSHI_MAX_FORMULA_DEPTH + 2] = {0}, height = 0;
    for (const koshi_instruction *step = model->code; step < model->code + model->length; step++) {
        const int operands = koshi_operand_count(step->operation);
        height -= operands;
        stack[height] = step->operation == KOSHI_OP_CONSTANT ? NUMBER(step->value)
                        : step->operation == KOSHI_OP_VARIABLE
                            ? variable(g, step->variable)
                            : apply(g, (int)step->operation, stack[height], operands == 2 ? stack[height + 1] : NONE);
        height++;
    }
    int r = stack[0];
    if (residual->response >= 0)
        r = MINUS(r, variable(g, g->unknowns + residual->response));
    if (residual->weight >= 0)
        r = TIMES(r, variable(g, g->unknowns + residual->weight));
    if (residual->loss != KOSHI_LOSS_SQUARES)
        r = soften(g, r, residual->loss, residual->loss_scale);
    outputs[with_derivatives ? g->unknowns : 0] = r;
    if (with_derivatives)
        KOSHI_TRY(differentiate(g, r, outputs));
    return g->status;
}
