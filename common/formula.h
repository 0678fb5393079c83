/* Arithmetic compiled to postfix form: what the parser makes of an expression, and what evaluators run. */
#ifndef KOSHI_COMMON_FORMULA_H
#define KOSHI_COMMON_FORMULA_H

/* X(operation, name in an expression, operands, value from real operands a and b). The values need common/special.h.
 * Names that begin with _ are the parts from which the parser builds other functions. */
#define KOSHI_OPERATIONS(X)                                                                                            \
    X(ADD, "+", 2, a + b)                                                                                              \
    X(SUBTRACT, "-", 2, a - b)                                                                                         \
    X(MULTIPLY, "*", 2, (a) * (b))                                                                                     \
    X(DIVIDE, "/", 2, a / b)                                                                                           \
    X(POWER, "pow", 2, pow(a, b))                                                                                      \
    X(NEGATE, "-", 1, -a)                                                                                              \
    X(ABS, "abs", 1, fabs(a))                                                                                          \
    X(SIGN, "sign", 1, a > 0 ? 1 : a < 0 ? -1 : a)                                                                     \
    X(SQRT, "sqrt", 1, sqrt(a))                                                                                        \
    X(EXP, "exp", 1, exp(a))                                                                                           \
    X(LOG, "log", 1, log(a))                                                                                           \
    X(LOG2, "log2", 1, log2(a))                                                                                        \
    X(LOG10, "log10", 1, log10(a))                                                                                     \
    X(SIN, "sin", 1, sin(a))                                                                                           \
    X(COS, "cos", 1, cos(a))                                                                                           \
    X(TAN, "tan", 1, tan(a))                                                                                           \
    X(ASIN, "asin", 1, asin(a))                                                                                        \
    X(ACOS, "acos", 1, acos(a))                                                                                        \
    X(ATAN, "atan", 1, atan(a))                                                                                        \
    X(SINH, "sinh", 1, sinh(a))                                                                                        \
    X(COSH, "cosh", 1, cosh(a))                                                                                        \
    X(TANH, "tanh", 1, tanh(a))                                                                                        \
    X(ERF, "erf", 1, erf(a))                                                                                           \
    X(ERFC, "erfc", 1, erfc(a))                                                                                        \
    X(FLOOR, "floor", 1, floor(a))                                                                                     \
    X(CEIL, "ceil", 1, ceil(a))                                                                                        \
    X(ROUND, "round", 1, round(a))                                                                                     \
    X(ATAN2, "atan2", 2, atan2(a, b))                                                                                  \
    X(HYPOT, "hypot", 2, hypot(a, b))                                                                                  \
    X(MIN, "min", 2, a < b || a != a ? a : b)                                                                          \
    X(MAX, "max", 2, a > b || a != a ? a : b)                                                                          \
    X(MOD, "mod", 2, a - floor(a / b) * b)                                                                             \
    X(LESS, "<", 2, a < b)                                                                                             \
    X(AT_MOST, "<=", 2, a <= b)                                                                                        \
    X(GREATER, ">", 2, a > b)                                                                                          \
    X(AT_LEAST, ">=", 2, a >= b)                                                                                       \
    X(EQUAL, "==", 2, a == b)                                                                                          \
    X(UNEQUAL, "!=", 2, a != b)                                                                                        \
    X(AND, "and", 2, a != 0 && b != 0)                                                                                 \
    X(OR, "or", 2, a != 0 || b != 0)                                                                                   \
    X(WHEN, "_when", 2, a != 0 ? b : 0)                                                                                \
    X(UNLESS, "_unless", 2, a == 0 ? b : 0)                                                                            \
    X(COMPLEX, "complex", 2, b == 0 ? a : NAN)                                                                         \
    X(REAL, "real", 1, a)                                                                                              \
    X(IMAGINARY, "imag", 1, 0)                                                                                         \
    X(GAMMA, "gamma", 1, tgamma(a))                                                                                    \
    X(LOG_GAMMA, "lgamma", 1, lgamma(a))                                                                               \
    X(DIGAMMA, "_digamma", 1, koshi_digamma(a))                                                                        \
    X(BESSEL_J, "besselj", 2, koshi_bessel_sign(a) * jn(koshi_bessel_order(a), (double)(b)))                           \
    X(BESSEL_Y, "bessely", 2, koshi_bessel_sign(a) * yn(koshi_bessel_order(a), (double)(b)))                           \
    X(BESSEL_I, "besseli", 2, koshi_bessel_i(a, b))                                                                    \
    X(BESSEL_K, "besselk", 2, koshi_bessel_k(a, b))                                                                    \
    X(FADDEEVA_REAL, "_w_real", 2, KOSHI_FADDEEVA(a, b, false))                                                        \
    X(FADDEEVA_IMAGINARY, "_w_imag", 2, KOSHI_FADDEEVA(a, b, true))

#define KOSHI_OPERATION_NAME(operation, name, operands, value) KOSHI_OP_##operation,
typedef enum { KOSHI_OPERATIONS(KOSHI_OPERATION_NAME) KOSHI_OP_CONSTANT, KOSHI_OP_VARIABLE } koshi_operation;

typedef struct {
    koshi_operation operation;
    int variable; /* KOSHI_OP_VARIABLE: its number */
    double value; /* KOSHI_OP_CONSTANT */
} koshi_instruction;

/* The parser refuses an expression that would need a deeper stack, or more instructions. */
enum { KOSHI_MAX_FORMULA_DEPTH = 200, KOSHI_MAX_FORMULA_LENGTH = 1000000 };

typedef struct {
    koshi_instruction *code;
    int length;
} koshi_formula;

int koshi_operand_count(koshi_operation operation);
const char *koshi_operation_name(koshi_operation operation);
double koshi_apply(koshi_operation operation, double a, double b);
double koshi_formula_value(const koshi_formula *formula, const double *variables); /* in real arithmetic */

/* The most values that it leaves waiting on an evaluator's stack. */
int koshi_formula_depth(const koshi_formula *formula);

#endif
