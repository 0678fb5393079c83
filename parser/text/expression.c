/* Recursive descent. From the loosest: or, and, not, comparisons, sums, products, signs, powers. A power groups to the
 * right, and -2^2 is -4. */
#include "parser/text/expression.h"

#include "common/numbers.h"
#include "common/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    koshi_quantity quantity;
    bool varies;
} operand;

/* Functions that are written in terms of the others. #1, #2 and #3 are their arguments. */
enum { MOST_MACRO_ARGUMENTS = 3 };
static const struct {
    const char *name;
    int arguments;
    const char *body;
} macros[] = {
    {"if", 3, "_when(#1, #2) + _unless(#1, #3)"},
    {"conj", 1, "complex(real(#1), -imag(#1))"},
    {"arg", 1, "atan2(imag(#1), real(#1))"},
    {"faddeeva", 1, "complex(_w_real(real(#1), imag(#1)), _w_imag(real(#1), imag(#1)))"},
    /* Of unit area. The least sigma keeps the slopes of the Lorentzian limit, and moves its value by under 1e-9. */
    {"voigt", 3, "_voigt(#1, sqrt(2) * max(abs(#2), 1e-5 * (abs(#1) + abs(#3))), abs(#3))"},
    {"_voigt", 3, "_w_real(#1 / #2, #3 / #2) / (sqrt(pi) * #2)"}};

typedef struct {
    operand value;
    koshi_formula code;
} macro_argument;

typedef struct {
    const koshi_scope *scope;
    const char *text, *at;
    koshi_position where;
    const char *const *variables;
    int variable_count;
    koshi_formula *formula; /* NULL when only the value is wanted */
    int depth;
    const macro_argument *arguments; /* while `at` is in a macro's body */
} expression_parser;

#define REFUSE(parser, format, ...)                                                                                    \
    koshi_refuse((parser)->scope->arena->diag, (parser)->where, "in '%.80s': " format, (parser)->text, __VA_ARGS__)

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Bytes in the letter at `c`: ASCII, or a two-byte one such as Greek. Wider characters are mostly pasted symbols. */
static size_t letter_length(const char *c) {
    if ((*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z') || *c == '_')
        return 1;
    return koshi_utf8_length(c) == 2 && strncmp(c, "\u00a0", 2) != 0 && strncmp(c, "\u00d7", 2) != 0 ? 2 : 0;
}

static size_t name_length(const char *text) {
    size_t length = letter_length(text);
    while (length > 0 && (letter_length(text + length) || is_digit(text[length])))
        length += is_digit(text[length]) ? 1 : letter_length(text + length);
    return length;
}

bool koshi_is_name(const char *name) {
    return name[0] && name_length(name) == strlen(name) && strcmp(name, "pi") != 0;
}

bool koshi_text_mentions(const char *text, const char *name) {
    for (size_t length; *text; text += length ? length : 1) {
        length = name_length(text);
        if (length == strlen(name) && strncmp(text, name, length) == 0)
            return true;
    }
    return false;
}

static void skip_blanks(expression_parser *parser) {
    while (*parser->at == ' ' || *parser->at == '\t' || *parser->at == '\n' || strncmp(parser->at, "\u00a0", 2) == 0)
        parser->at += koshi_utf8_length(parser->at);
}

static bool accept(expression_parser *parser, const char *symbol) {
    skip_blanks(parser);
    if (strncmp(parser->at, symbol, strlen(symbol)) != 0)
        return false;
    parser->at += strlen(symbol);
    return true;
}

static bool accept_minus(expression_parser *parser) {
    return accept(parser, "-") || accept(parser, "\u2212"); /* the minus sign of typeset text */
}

static bool is_at_word(const expression_parser *parser, const char *word) {
    return name_length(parser->at) == strlen(word) && strncmp(parser->at, word, strlen(word)) == 0;
}

static bool accept_word(expression_parser *parser, const char *word) {
    skip_blanks(parser);
    return is_at_word(parser, word) && accept(parser, word);
}

static bool is_bare(const koshi_quantity *quantity) {
    for (int d = 0; d < KOSHI_DIMENSIONS; d++)
        if (quantity->power[d] != 0)
            return false;
    return true;
}

bool koshi_quantity_fits(const koshi_quantity *quantity, koshi_dimension dimension) {
    bool exact = true;
    for (koshi_dimension d = KOSHI_LENGTH; d < KOSHI_DIMENSIONS; d++)
        exact = exact && quantity->power[d] == (d == dimension ? 1.0F : 0.0F);
    return exact || is_bare(quantity);
}

static koshi_status emit(expression_parser *parser, koshi_instruction instruction) {
    if (parser->formula && parser->formula->length == KOSHI_MAX_FORMULA_LENGTH)
        return REFUSE(parser, "it takes over %d operations; simplify it", KOSHI_MAX_FORMULA_LENGTH);
    if (parser->formula)
        KOSHI_APPEND(parser->scope->arena, parser->formula->code, parser->formula->length, instruction);
    return KOSHI_OK;
}

static koshi_status emit_constant(expression_parser *parser, const operand *constant) {
    return emit(parser, (koshi_instruction){KOSHI_OP_CONSTANT, 0, constant->quantity.value});
}

/* Leaves the result's units in `a`. In a sum, a bare number takes the units of the other term. */
static koshi_status combine_units(expression_parser *parser, koshi_operation operation, koshi_quantity *a,
                                  const koshi_quantity *b) {
    const bool a_bare = is_bare(a), b_bare = is_bare(b);
    const bool compares = operation >= KOSHI_OP_LESS && operation <= KOSHI_OP_UNEQUAL;
    for (int d = 0; d < KOSHI_DIMENSIONS; d++)
        switch (compares ? KOSHI_OP_ATAN2 : operation) {
        case KOSHI_OP_MULTIPLY:
            a->power[d] += b->power[d];
            break;
        case KOSHI_OP_DIVIDE:
            a->power[d] -= b->power[d];
            break;
        case KOSHI_OP_POWER:
        case KOSHI_OP_SQRT:
            if (!b_bare)
                return REFUSE(parser, "%s", "an exponent cannot have a unit; remove it");
            a->power[d] *= a_bare ? 0 : operation == KOSHI_OP_SQRT ? 0.5F : (float)b->value;
            break;
        case KOSHI_OP_ADD:
        case KOSHI_OP_SUBTRACT:
        case KOSHI_OP_MIN:
        case KOSHI_OP_MAX:
        case KOSHI_OP_MOD:
        case KOSHI_OP_HYPOT:
        case KOSHI_OP_COMPLEX:
        case KOSHI_OP_ATAN2:
            if (!a_bare && !b_bare && a->power[d] != b->power[d])
                return REFUSE(parser, "the two sides of '%s' have different kinds of unit; make them alike",
                              koshi_operation_name(operation));
            a->power[d] = compares || operation == KOSHI_OP_ATAN2 ? 0 : a_bare ? b->power[d] : a->power[d];
            break;
        case KOSHI_OP_SIGN:
        case KOSHI_OP_AND:
        case KOSHI_OP_OR:
            a->power[d] = 0;
            break;
        case KOSHI_OP_WHEN:
        case KOSHI_OP_UNLESS:
            a->power[d] = b->power[d];
            break;
        case KOSHI_OP_REAL:
        case KOSHI_OP_IMAGINARY:
        case KOSHI_OP_NEGATE:
        case KOSHI_OP_ABS:
        case KOSHI_OP_FLOOR:
        case KOSHI_OP_CEIL:
        case KOSHI_OP_ROUND:
            break;
        default:
            if (!a_bare || !b_bare)
                return REFUSE(parser, "%s takes a number without a unit (angles in radians); remove the unit",
                              koshi_operation_name(operation));
        }
    return KOSHI_OK;
}

/* Applies an operation to `a` and, if it has two operands, `b`. */
static koshi_status apply(expression_parser *parser, koshi_operation operation, operand *a, operand b) {
    KOSHI_TRY(combine_units(parser, operation, &a->quantity, &b.quantity));
    /* Only real numbers are folded. */
    a->varies = a->varies || b.varies || (operation == KOSHI_OP_COMPLEX && parser->formula);
    if (a->varies)
        return emit(parser, (koshi_instruction){operation, 0, 0});
    a->quantity.value = koshi_apply(operation, a->quantity.value, b.quantity.value);
    if (parser->formula)
        parser->formula->length -= koshi_operand_count(operation);
    return emit_constant(parser, a);
}

static uint64_t name_hash(const char *name) {
    return koshi_hash(KOSHI_HASH_START, name, strlen(name));
}

koshi_status koshi_define_parameter(koshi_scope *scope, koshi_parameter parameter) {
    KOSHI_APPEND(scope->arena, scope->parameters, scope->parameter_count, parameter);
    return koshi_catalogue_add(&scope->parameter_names, &(uint64_t){name_hash(parameter.name)}, &(uint32_t){0});
}

/* A hash's number is its parameter's, or a lower one once two names have shared a hash. */
static const koshi_parameter *find_parameter(const koshi_scope *scope, const char *name) {
    uint32_t number;
    if (!koshi_catalogue_find(&scope->parameter_names, &(uint64_t){name_hash(name)}, &number))
        return NULL;
    for (int p = (int)number; p < scope->parameter_count; p++)
        if (strcmp(scope->parameters[p].name, name) == 0)
            return &scope->parameters[p];
    return NULL;
}

/* In `2m`, and in a formula also in `2 m`, a name that is a unit too is likelier meant as a factor. */
static bool may_be_factor(const expression_parser *parser, size_t length, bool touches_number) {
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)length, parser->at);
    for (int v = 0; v < parser->variable_count; v++)
        if (strcmp(parser->variables[v], name) == 0)
            return true;
    return (touches_number || parser->variable_count > 0) && find_parameter(parser->scope, name);
}

static koshi_status parse_number(expression_parser *parser, operand *out) {
    char *end;
    *out = (operand){.quantity.value = strtod(parser->at, &end)};
    if (end == parser->at || memchr(parser->at, 'x', (size_t)(end - parser->at)) ||
        memchr(parser->at, 'X', (size_t)(end - parser->at)))
        return REFUSE(parser, "'%.20s' is not a decimal number; write it like 1.5e-3", parser->at);
    parser->at = end;
    skip_blanks(parser);
    size_t length = name_length(parser->at);
    if (length > 0 && !is_at_word(parser, "and") && !is_at_word(parser, "or")) {
        koshi_unit unit;
        if (strncmp(parser->at + length - 1, "S/m", 3) == 0)
            length += 2;
        if (!koshi_find_unit(parser->at, length, &unit))
            return REFUSE(
                parser, "'%.*s' is not a unit; units are case-sensitive (mm, GHz, ohm, nH, pF), and a product needs *",
                (int)length, parser->at);
        if (may_be_factor(parser, length, parser->at == end))
            return REFUSE(parser,
                          "'%.*s' is both a unit and a name here; write * before it for a product, or rename it",
                          (int)length, parser->at);
        parser->at += length;
        out->quantity.value *= unit.size / parser->scope->unit[unit.dimension];
        out->quantity.power[unit.dimension] = 1;
    }
    return emit_constant(parser, out);
}

static koshi_status parse_expression(expression_parser *parser, operand *out);

static koshi_status close_bracket(expression_parser *parser) {
    if (accept(parser, ")"))
        return KOSHI_OK;
    return REFUSE(parser, "%s", "a bracket is left open; add the missing )");
}

static koshi_status parse_added_call(expression_parser *parser, int function, operand *out) {
    const koshi_functions *added = parser->scope->functions;
    koshi_quantity arguments[KOSHI_MOST_ARGUMENTS];
    int count = 0;
    do {
        KOSHI_TRY(parse_expression(parser, out));
        if (count == KOSHI_MOST_ARGUMENTS || parser->formula)
            return REFUSE(parser, "%s cannot take these values; check the commas", added->names[function]);
        arguments[count++] = out->quantity;
    } while (accept(parser, ","));
    KOSHI_TRY(close_bracket(parser));
    *out = (operand){0};
    return added->call(added->context, function, arguments, count, &out->quantity.value);
}

/* Each argument's code is cut from the formula, to be put back wherever the body names it. */
static koshi_status parse_macro_call(expression_parser *parser, size_t macro, operand *out) {
    koshi_arena *arena = parser->scope->arena;
    koshi_formula *formula = parser->formula;
    macro_argument arguments[MOST_MACRO_ARGUMENTS] = {0};
    int count = 0;
    do {
        parser->formula = formula ? &arguments[count].code : NULL;
        const koshi_status status = parse_expression(parser, &arguments[count++].value);
        parser->formula = formula;
        KOSHI_TRY(status);
    } while (count < macros[macro].arguments && accept(parser, ","));
    if (count < macros[macro].arguments || accept(parser, ","))
        return REFUSE(parser, "%s takes %s; check the commas", macros[macro].name,
                      macros[macro].arguments == 1 ? "one value" : "three values");
    KOSHI_TRY(close_bracket(parser));
    expression_parser body = {parser->scope, parser->text,       macros[macro].body,
                              parser->where, .formula = formula, .arguments = arguments};
    KOSHI_TRY(parse_expression(&body, out));
    for (int a = 0; a < count; a++)
        koshi_free(arena, arguments[a].code.code);
    return KOSHI_OK;
}

static koshi_status parse_macro_argument(expression_parser *parser, operand *out) {
    const macro_argument *argument = &parser->arguments[*parser->at++ - '1'];
    *out = argument->value;
    for (int i = 0; i < argument->code.length; i++)
        KOSHI_TRY(emit(parser, argument->code.code[i]));
    return KOSHI_OK;
}

static void consider_function(koshi_speller *speller, const char *name) {
    if (name[0] != '_')
        koshi_consider_spelling(speller, name);
}

static koshi_status parse_call(expression_parser *parser, const char *name, operand *out) {
    koshi_speller speller = {.word = name};
    const koshi_functions *added = parser->arguments ? NULL : parser->scope->functions;
    for (int function = 0; added && added->names[function]; function++) {
        if (strcmp(added->names[function], name) == 0)
            return parse_added_call(parser, function, out);
        consider_function(&speller, added->names[function]);
    }
    for (size_t macro = 0; macro < KOSHI_COUNT(macros); macro++) {
        if (strcmp(macros[macro].name, name) == 0)
            return parse_macro_call(parser, macro, out);
        consider_function(&speller, macros[macro].name);
    }
    koshi_operation operation = 0;
    const char *canonical = strcmp(name, "ln") == 0 ? "log" : name;
    for (; operation < KOSHI_OP_CONSTANT && strcmp(koshi_operation_name(operation), canonical) != 0; operation++)
        consider_function(&speller, koshi_operation_name(operation));
    if (operation == KOSHI_OP_CONSTANT)
        return speller.best ? REFUSE(parser, "unknown function '%s'; did you mean '%s'?", name, speller.best)
                            : REFUSE(parser, "unknown function '%s'; a product needs *", name);
    const int operands = koshi_operand_count(operation);
    const bool any_number = operation == KOSHI_OP_MIN || operation == KOSHI_OP_MAX;
    int given = 1;
    KOSHI_TRY(parse_expression(parser, out));
    if (operation >= KOSHI_OP_BESSEL_J && operation <= KOSHI_OP_BESSEL_K && !out->varies &&
        out->quantity.value != round(out->quantity.value))
        return REFUSE(parser, "%s takes a whole order and then its argument; write it like %s(0, x)", name, name);
    for (; accept(parser, ","); given++) {
        operand next;
        KOSHI_TRY(parse_expression(parser, &next));
        if (operands == 2)
            KOSHI_TRY(apply(parser, operation, out, next));
    }
    KOSHI_TRY(close_bracket(parser));
    if (given < operands || (given > operands && !any_number))
        return REFUSE(parser, "%s takes %s; check the commas", name, operands == 1 ? "one value" : "two values");
    return operands == 1 ? apply(parser, operation, out, (operand){0}) : KOSHI_OK;
}

static koshi_status parse_name(expression_parser *parser, size_t length, operand *out) {
    char name[128];
    if (length >= sizeof name)
        return REFUSE(parser, "a name is over %zu bytes long; shorten it", sizeof name - 1);
    memcpy(name, parser->at, length);
    name[length] = '\0';
    parser->at += length;
    if (accept(parser, "("))
        return parse_call(parser, name, out);

    for (int v = 0; v < parser->variable_count; v++)
        if (strcmp(parser->variables[v], name) == 0) {
            *out = (operand){.varies = true};
            return emit(parser, (koshi_instruction){KOSHI_OP_VARIABLE, v, 0});
        }
    const koshi_parameter *parameter = find_parameter(parser->scope, name);
    if (parameter || strcmp(name, "pi") == 0) {
        *out = (operand){.quantity = parameter ? parameter->quantity : (koshi_quantity){.value = KOSHI_PI}};
        return emit_constant(parser, out);
    }
    if (strcmp(name, "e") == 0 && (accept(parser, "^") || accept(parser, "**")))
        return REFUSE(parser, "%s", "unknown name 'e'; write exp(x) for e^x");
    koshi_speller speller = {.word = name};
    for (int v = 0; v < parser->variable_count; v++)
        koshi_consider_spelling(&speller, parser->variables[v]);
    for (int p = 0; p < parser->scope->parameter_count; p++)
        koshi_consider_spelling(&speller, parser->scope->parameters[p].name);
    koshi_consider_spelling(&speller, "pi");
    return speller.best ? REFUSE(parser, "unknown name '%s'; did you mean '%s'?", name, speller.best)
                        : REFUSE(parser, "unknown name '%s'; " KOSHI_UNKNOWN_NAME_ADVICE, name);
}

static koshi_status parse_atom(expression_parser *parser, operand *out) {
    if (accept(parser, "(")) {
        KOSHI_TRY(parse_expression(parser, out));
        return close_bracket(parser);
    }
    if (parser->arguments && accept(parser, "#"))
        return parse_macro_argument(parser, out);
    if (is_digit(*parser->at) || *parser->at == '.')
        return parse_number(parser, out);
    if (name_length(parser->at) > 0)
        return parse_name(parser, name_length(parser->at), out);
    return *parser->at ? REFUSE(parser, "cannot read '%.20s'; a number, a name or ( belongs there", parser->at)
                       : REFUSE(parser, "%s", "a number is missing at the end; add it");
}

static koshi_status parse_signed_power(expression_parser *parser, operand *out) {
    if (++parser->depth > KOSHI_MAX_FORMULA_DEPTH / 3)
        return REFUSE(parser, "brackets nest over %d deep; simplify it", KOSHI_MAX_FORMULA_DEPTH / 3);
    if (accept_minus(parser)) {
        KOSHI_TRY(parse_signed_power(parser, out));
        KOSHI_TRY(apply(parser, KOSHI_OP_NEGATE, out, (operand){0}));
    } else if (accept(parser, "+")) {
        KOSHI_TRY(parse_signed_power(parser, out));
    } else {
        KOSHI_TRY(parse_atom(parser, out));
        if (accept(parser, "^") || accept(parser, "**")) {
            operand exponent;
            KOSHI_TRY(parse_signed_power(parser, &exponent));
            KOSHI_TRY(apply(parser, KOSHI_OP_POWER, out, exponent));
        }
    }
    parser->depth--;
    return KOSHI_OK;
}

static koshi_status parse_product(expression_parser *parser, operand *out) {
    KOSHI_TRY(parse_signed_power(parser, out));
    for (bool times; (times = accept(parser, "*")) || accept(parser, "/");) {
        operand factor;
        KOSHI_TRY(parse_signed_power(parser, &factor));
        KOSHI_TRY(apply(parser, times ? KOSHI_OP_MULTIPLY : KOSHI_OP_DIVIDE, out, factor));
    }
    return KOSHI_OK;
}

static koshi_status parse_sum(expression_parser *parser, operand *out) {
    KOSHI_TRY(parse_product(parser, out));
    for (bool plus; (plus = accept(parser, "+")) || accept_minus(parser);) {
        operand term;
        KOSHI_TRY(parse_product(parser, &term));
        KOSHI_TRY(apply(parser, plus ? KOSHI_OP_ADD : KOSHI_OP_SUBTRACT, out, term));
    }
    return KOSHI_OK;
}

/* KOSHI_OP_CONSTANT if there is none. */
static koshi_operation accept_comparison(expression_parser *parser) {
    static const koshi_operation longest_first[] = {KOSHI_OP_AT_MOST, KOSHI_OP_AT_LEAST, KOSHI_OP_EQUAL,
                                                    KOSHI_OP_UNEQUAL, KOSHI_OP_LESS,     KOSHI_OP_GREATER};
    for (size_t c = 0; c < KOSHI_COUNT(longest_first); c++)
        if (accept(parser, koshi_operation_name(longest_first[c])))
            return longest_first[c];
    return KOSHI_OP_CONSTANT;
}

static koshi_status parse_comparison(expression_parser *parser, operand *out) {
    KOSHI_TRY(parse_sum(parser, out));
    const koshi_operation comparison = accept_comparison(parser);
    if (comparison != KOSHI_OP_CONSTANT) {
        operand other;
        KOSHI_TRY(parse_sum(parser, &other));
        KOSHI_TRY(apply(parser, comparison, out, other));
    }
    if (accept_comparison(parser) != KOSHI_OP_CONSTANT)
        return REFUSE(parser, "%s", "comparisons cannot be chained; write it like 0 < x and x < 5");
    if (*parser->at == '=')
        return REFUSE(parser, "%s", "a single = does not compare; write ==");
    if (*parser->at == '&' || *parser->at == '|')
        return REFUSE(parser, "%s", "conditions are joined by words; write 'and' or 'or', and abs(x) for |x|");
    return KOSHI_OK;
}

/* A name that is spelt `not` stays a name. */
static koshi_status parse_negation(expression_parser *parser, operand *out) {
    int negations = 0;
    for (skip_blanks(parser); is_at_word(parser, "not") && !may_be_factor(parser, 3, true); skip_blanks(parser))
        negations += accept(parser, "not");
    KOSHI_TRY(parse_comparison(parser, out));
    for (const operand zero = {0}; negations > 0; negations--) {
        KOSHI_TRY(emit_constant(parser, &zero));
        KOSHI_TRY(apply(parser, KOSHI_OP_EQUAL, out, zero));
    }
    return KOSHI_OK;
}

static koshi_status parse_joined(expression_parser *parser, koshi_operation joint, operand *out) {
    for (bool first = true; first || accept_word(parser, koshi_operation_name(joint)); first = false) {
        operand next, *to = first ? out : &next;
        KOSHI_TRY(joint == KOSHI_OP_OR ? parse_joined(parser, KOSHI_OP_AND, to) : parse_negation(parser, to));
        if (!first)
            KOSHI_TRY(apply(parser, joint, out, next));
    }
    return KOSHI_OK;
}

static koshi_status parse_expression(expression_parser *parser, operand *out) {
    return parse_joined(parser, KOSHI_OP_OR, out);
}

static koshi_status parse_whole(expression_parser *parser, operand *out) {
    const char *equals = strchr(parser->at, '=');
    if (equals && equals[1] != '=' && !strpbrk(parser->at, "<>!"))
        return REFUSE(parser, "%s",
                      "this takes an expression, not an equation; write only what follows the =, or == to compare");
    KOSHI_TRY(parse_expression(parser, out));
    if (parser->formula && koshi_formula_depth(parser->formula) > KOSHI_MAX_FORMULA_DEPTH)
        return REFUSE(parser, "%s", "its brackets nest too deeply; simplify it");
    if (*parser->at == ',')
        return REFUSE(parser, "%s", "a comma is not a decimal point; write 2.5, or [2, 5] for a list");
    if (*parser->at)
        return REFUSE(parser, "'%.20s' is left over; add the operator or comma that is missing before it", parser->at);
    if (!out->varies && !isfinite(out->quantity.value))
        return REFUSE(parser, "%s", "the value is not a finite number; look for a division by zero or an overflow");
    return KOSHI_OK;
}

koshi_scope koshi_empty_scope(koshi_arena *arena) {
    koshi_scope scope = {.arena = arena, .parameter_names = {arena, sizeof(uint64_t)}};
    for (int d = 0; d < KOSHI_DIMENSIONS; d++)
        scope.unit[d] = 1;
    return scope;
}

koshi_status koshi_evaluate(const koshi_scope *scope, const char *text, koshi_position where, koshi_quantity *out) {
    expression_parser parser = {.scope = scope, .text = text, .at = text, .where = where};
    operand result;
    KOSHI_TRY(parse_whole(&parser, &result));
    *out = result.quantity;
    return KOSHI_OK;
}

koshi_status koshi_compile(const koshi_scope *scope, const char *text, koshi_position where,
                           const char *const *variables, int variable_count, koshi_formula *out) {
    expression_parser parser = {scope, text, text, where, variables, variable_count, out, 0};
    operand result;
    *out = (koshi_formula){0};
    return parse_whole(&parser, &result);
}
