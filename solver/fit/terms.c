#include "solver/fit/terms.h"

enum { NO_PLACE = -1, SEVERAL_PLACES = -2 };

/* The part of a formula that ends at an instruction. */
typedef struct {
    int first;
    int place; /* the one unknown in it that is a place */
    bool is_reached, is_term;
} subformula;

static void find_places(const koshi_fit_residual *residual, int *axis) {
    const koshi_instruction *code = residual->model.code;
    const int n = residual->unknowns;
    for (int k = 0; k < n; k++)
        axis[k] = -1;
    for (int i = 2; i < residual->model.length; i++) {
        const int a = code[i - 2].variable, b = code[i - 1].variable;
        if (code[i].operation == KOSHI_OP_SUBTRACT && code[i - 2].operation == KOSHI_OP_VARIABLE &&
            code[i - 1].operation == KOSHI_OP_VARIABLE && (a < n) != (b < n))
            axis[a < n ? a : b] = (a < n ? b : a) - n;
    }
}

static void outline(const koshi_fit_residual *residual, const int *axis, subformula *parts) {
    for (int i = 0; i < residual->model.length; i++) {
        const koshi_instruction *step = &residual->model.code[i];
        const bool is_place =
            step->operation == KOSHI_OP_VARIABLE && step->variable < residual->unknowns && axis[step->variable] >= 0;
        parts[i] = (subformula){i, is_place ? step->variable : NO_PLACE};
        for (int operand = 0; operand < koshi_operand_count(step->operation); operand++) {
            const subformula *inner = &parts[parts[i].first - 1];
            if (inner->place != NO_PLACE && inner->place != parts[i].place)
                parts[i].place = parts[i].place == NO_PLACE ? inner->place : SEVERAL_PLACES;
            parts[i].first = inner->first;
        }
    }
}

/* From the whole downwards, through sums and through whatever holds several places. */
static void mark_terms(const koshi_formula *model, subformula *parts) {
    parts[model->length - 1].is_reached = true;
    for (int i = model->length - 1; i >= 0; i--) {
        const koshi_operation operation = model->code[i].operation;
        const bool divides = operation == KOSHI_OP_ADD || operation == KOSHI_OP_SUBTRACT ||
                             operation == KOSHI_OP_WHEN || operation == KOSHI_OP_UNLESS || operation == KOSHI_OP_REAL ||
                             operation == KOSHI_OP_IMAGINARY || parts[i].place == SEVERAL_PLACES;
        parts[i].is_term = parts[i].is_reached && !divides;
        for (int operand = 0, at = i - 1; parts[i].is_reached && divides && operand < koshi_operand_count(operation);
             operand++) {
            parts[at].is_reached = true;
            at = parts[at].first - 1;
        }
    }
}

koshi_status koshi_find_terms(koshi_arena *arena, const koshi_fit_residual *residual, koshi_model_terms *out) {
    const koshi_formula *model = &residual->model;
    subformula *parts;
    bool *is_taken;
    int *members;
    *out = (koshi_model_terms){0};
    KOSHI_NEW(arena, parts, model->length);
    KOSHI_NEW(arena, is_taken, residual->unknowns);
    KOSHI_NEW(arena, members, residual->unknowns);
    KOSHI_NEW(arena, out->axis, residual->unknowns);
    KOSHI_NEW(arena, out->terms, residual->unknowns);
    find_places(residual, out->axis);
    outline(residual, out->axis, parts);
    mark_terms(model, parts);
    for (int i = 0; i < model->length; i++) {
        koshi_model_term term = {members, 0, -1};
        for (const koshi_instruction *step = model->code + parts[i].first; parts[i].is_term && step <= model->code + i;
             step++)
            if (step->operation == KOSHI_OP_VARIABLE && step->variable < residual->unknowns &&
                !is_taken[step->variable]) {
                is_taken[step->variable] = true;
                term.place = step->variable == parts[i].place ? term.count : term.place;
                members[term.count++] = step->variable;
            }
        members += term.count;
        if (term.count > 0)
            out->terms[out->count++] = term;
    }
    return KOSHI_OK;
}
