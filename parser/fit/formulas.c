#include "parser/fit/formulas.h"

#include <stdio.h>
#include <string.h>

koshi_status koshi_extend_formula(koshi_arena *arena, koshi_formula *formula, koshi_formula more) {
    for (int i = 0; i < more.length; i++)
        KOSHI_APPEND(arena, formula->code, formula->length, more.code[i]);
    return KOSHI_OK;
}

/* Whether the result is complex. `refused` gets the first operation that has a complex operand and cannot take it. */
static bool follow_types(const koshi_formula *formula, koshi_operation *refused) {
    bool stack[KOSHI_MAX_FORMULA_DEPTH + 2] = {0};
    int height = 0;
    *refused = KOSHI_OP_CONSTANT;
    for (int i = 0; i < formula->length; i++, height++) {
        const koshi_operation operation = formula->code[i].operation;
        const int operands = koshi_operand_count(operation);
        height -= operands;
        const bool first = operands > 0 && stack[height], any = first || (operands > 1 && stack[height + 1]);
        const bool to_real = operation == KOSHI_OP_ABS || operation == KOSHI_OP_REAL || operation == KOSHI_OP_IMAGINARY;
        const bool takes = to_real || (operation <= KOSHI_OP_TAN && operation != KOSHI_OP_SIGN) ||
                           (operation >= KOSHI_OP_SINH && operation <= KOSHI_OP_TANH) ||
                           ((operation == KOSHI_OP_WHEN || operation == KOSHI_OP_UNLESS) && !first);
        *refused = any && !takes && *refused == KOSHI_OP_CONSTANT ? operation : *refused;
        stack[height] = operation == KOSHI_OP_COMPLEX || (any && !to_real);
    }
    return stack[0];
}

bool koshi_formula_is_complex(const koshi_formula *formula) {
    return follow_types(formula, &(koshi_operation){0});
}

/* The names are, in order: the unknowns, the variables, the definitions and `j`. */
typedef struct {
    const koshi_fit_data *data;
    const koshi_fit_names *how;
    koshi_arena *arena;
    const char **names;
    int first_definition;
    koshi_formula *expansions; /* of the names that have been written out before */
} compiler;

static int count_meanings(const compiler *c, const char *name) {
    const koshi_scope *scope = c->data->scope;
    int meanings = 0;
    for (int p = 0; p < scope->parameter_count; p++)
        meanings += strcmp(scope->parameters[p].name, name) == 0;
    for (int n = 0; n < c->first_definition + c->how->definitions; n++)
        meanings += strcmp(c->names[n], name) == 0;
    return meanings;
}

static void advise_on_names(const compiler *c) {
    char *error = c->arena->diag->error, *advice = strstr(error, KOSHI_UNKNOWN_NAME_ADVICE);
    koshi_text known = {.arena = c->arena};
    for (int v = 0; advice && v < c->data->variable_count; v++)
        if (!c->data->variables[v].is_part)
            koshi_append(&known, "%s%s", known.length ? ", " : "", c->data->variables[v].name);
    if (advice)
        snprintf(advice, KOSHI_MESSAGE_SIZE - (size_t)(advice - error),
                 "use a variable (%.200s), or add it under 'columns', %s'parameters'", known.data ? known.data : "none",
                 c->how->unknown_count ? "'unknowns' or " : "or under ");
}

static koshi_status compile_text(const compiler *c, const char *text, koshi_position where, int definitions,
                                 koshi_formula *out);
static koshi_status write_out(const compiler *c, const koshi_formula *formula, int shift, koshi_position where,
                              koshi_formula *out);

/* Leaves `out` empty for a name that stands for itself. */
static koshi_status expand_name(const compiler *c, int name, koshi_position where, koshi_formula *out) {
    const int variable = name - c->how->unknown_count;
    if (out->length > 0 || variable < 0)
        return KOSHI_OK;
    if (name >= c->first_definition) {
        const koshi_node *value = c->data->definitions[name - c->first_definition].value;
        return compile_text(c, value->text, value->where, name - c->first_definition, out);
    }
    const koshi_variable *given = &c->data->variables[variable];
    return given->formula.code && (given->is_complex || c->how->only_measured)
               ? write_out(c, &given->formula, c->how->unknown_count, where, out)
               : KOSHI_OK;
}

/* A negative variable is `j`. `shift` is added to the others. */
static koshi_status write_out(const compiler *c, const koshi_formula *formula, int shift, koshi_position where,
                              koshi_formula *out) {
    const koshi_formula unit = KOSHI_CODE({KOSHI_OP_CONSTANT}, {KOSHI_OP_CONSTANT, 0, 1}, {KOSHI_OP_COMPLEX});
    for (int i = 0; i < formula->length; i++) {
        koshi_instruction step = formula->code[i];
        koshi_formula piece = {&step, 1};
        if (step.operation == KOSHI_OP_VARIABLE && step.variable < 0) {
            piece = unit;
        } else if (step.operation == KOSHI_OP_VARIABLE) {
            step.variable += shift;
            KOSHI_TRY(expand_name(c, step.variable, where, &c->expansions[step.variable]));
            piece = c->expansions[step.variable].length ? c->expansions[step.variable] : piece;
        }
        if (out->length + piece.length > KOSHI_MAX_FORMULA_LENGTH)
            return koshi_refuse(c->arena->diag, where, "written out, this takes over %d operations; simplify it",
                                KOSHI_MAX_FORMULA_LENGTH);
        KOSHI_TRY(koshi_extend_formula(c->arena, out, piece));
    }
    /* A complex model is later wrapped in two more levels. */
    return koshi_formula_depth(out) + 2 <= KOSHI_MAX_FORMULA_DEPTH
               ? KOSHI_OK
               : koshi_refuse(c->arena->diag, where, "written out, this nests too deeply; simplify it");
}

static koshi_status compile_text(const compiler *c, const char *text, koshi_position where, int definitions,
                                 koshi_formula *out) {
    const int count = c->first_definition + definitions;
    const bool has_j = koshi_text_mentions(text, "j") && count_meanings(c, "j") == 0;
    const char *hidden = c->names[count];
    koshi_formula formula;
    c->names[count] = "j";
    const koshi_status status = koshi_compile(c->data->scope, text, where, c->names, count + has_j, &formula);
    c->names[count] = hidden;
    if (status == KOSHI_EINPUT)
        advise_on_names(c);
    KOSHI_TRY(status);
    for (koshi_instruction *step = formula.code; step < formula.code + formula.length; step++)
        if (step->operation == KOSHI_OP_VARIABLE && step->variable == count)
            step->variable = -1;
        else if (step->operation == KOSHI_OP_VARIABLE && count_meanings(c, c->names[step->variable]) > 1)
            return koshi_refuse(c->arena->diag, where,
                                "'%s' names more than one of a variable, an unknown, a definition and a parameter; "
                                "rename one, or list only the 'columns' that you need",
                                c->names[step->variable]);
    KOSHI_TRY(write_out(c, &formula, 0, where, out));
    koshi_operation refused;
    follow_types(out, &refused);
    const char *name = koshi_operation_name(refused);
    return refused == KOSHI_OP_CONSTANT
               ? KOSHI_OK
               : koshi_refuse(
                     c->arena->diag, where,
                     "in '%.80s': '%s' takes real values; use real(), imag(), abs() or arg() of the complex one", text,
                     refused == KOSHI_OP_WHEN ? "if"
                     : name[0] == '_'         ? "voigt"
                                              : name);
}

static koshi_status compile(compiler *c, const char *text, koshi_position where, koshi_formula *out) {
    const koshi_fit_names *how = c->how;
    const int count = c->first_definition + how->definitions;
    KOSHI_NEW(c->arena, c->names, count + 1);
    KOSHI_NEW(c->arena, c->expansions, count);
    for (int n = 0; n < count; n++)
        c->names[n] = n < how->unknown_count    ? how->unknowns[n]
                      : n < c->first_definition ? c->data->variables[n - how->unknown_count].name
                                                : c->data->definitions[n - c->first_definition].key;
    koshi_formula formula = {0};
    KOSHI_TRY(compile_text(c, text, where, how->definitions, &formula));
    if (!how->may_be_complex && koshi_formula_is_complex(&formula))
        return koshi_refuse(
            c->arena->diag, where,
            "'%.80s' is complex, and a real value belongs here; take its real(), imag(), abs() or arg()", text);
    return koshi_extend_formula(c->data->scope->arena, out, formula);
}

koshi_status koshi_compile_fit_formula(const koshi_fit_data *data, const koshi_fit_names *names, const char *text,
                                       koshi_position where, koshi_formula *out) {
    koshi_arena scratch = {.diag = data->scope->arena->diag};
    compiler c = {data, names, &scratch, .first_definition = names->unknown_count + data->variable_count};
    *out = (koshi_formula){0};
    const koshi_status status = compile(&c, text, where, out);
    koshi_arena_release(&scratch);
    return status;
}

void koshi_use_variables(koshi_fit_data *data, const koshi_formula *formula, int unknown_count) {
    for (int i = 0; i < formula->length; i++)
        if (formula->code[i].operation == KOSHI_OP_VARIABLE && formula->code[i].variable >= unknown_count) {
            koshi_variable *variable = &data->variables[formula->code[i].variable - unknown_count];
            if (!variable->used)
                koshi_use_variables(data, &variable->formula, 0);
            variable->used = true;
        }
}

koshi_status koshi_compile_over_data(koshi_fit_data *data, const char *text, koshi_position where, koshi_formula *out) {
    KOSHI_TRY(koshi_compile_fit_formula(data, &(koshi_fit_names){.definitions = data->defined}, text, where, out));
    koshi_use_variables(data, out, 0);
    return KOSHI_OK;
}
