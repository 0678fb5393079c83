#include "common/formula.h"

#include "common/special.h"

int koshi_operand_count(koshi_operation operation) {
#define OPERANDS(operation, name, operands, value) operands,
    static const int counts[] = {KOSHI_OPERATIONS(OPERANDS) 0, 0};
    return counts[operation];
}

const char *koshi_operation_name(koshi_operation operation) {
#define NAME(operation, name, operands, value) name,
    static const char *const names[] = {KOSHI_OPERATIONS(NAME) "constant", "variable"};
    return names[operation];
}

double koshi_apply(koshi_operation operation, double a, double b) {
#define CASE(operation, name, operands, value)                                                                         \
    case KOSHI_OP_##operation:                                                                                         \
        return value;
    switch (operation) {
        KOSHI_OPERATIONS(CASE)
    default:
        return NAN;
    }
}

double koshi_formula_value(const koshi_formula *formula, const double *variables) {
    double stack[KOSHI_MAX_FORMULA_DEPTH + 2] = {0};
    int height = 0;
    for (const koshi_instruction *step = formula->code; step < formula->code + formula->length; step++) {
        height -= koshi_operand_count(step->operation);
        stack[height] = step->operation == KOSHI_OP_CONSTANT ? step->value
                        : step->operation == KOSHI_OP_VARIABLE
                            ? variables[step->variable]
                            : koshi_apply(step->operation, stack[height], stack[height + 1]);
        height++;
    }
    return stack[0];
}

int koshi_formula_depth(const koshi_formula *formula) {
    int height = 0, depth = 0;
    for (int i = 0; i < formula->length; i++) {
        height += 1 - koshi_operand_count(formula->code[i].operation);
        depth = height > depth ? height : depth;
    }
    return depth;
}
