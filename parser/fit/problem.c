#include "parser/fit/problem.h"

#include "parser/fit/starts.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static koshi_position where_is(const koshi_fit_problem *problem, const char *key) {
    return koshi_where(problem->keys.origin.node, key);
}

koshi_status koshi_read_fit_keys(const koshi_scope *scope, const koshi_input *input, int threads,
                                 koshi_fit_problem *problem) {
    *problem = (koshi_fit_problem){.data = {scope, &problem->keys.data, input->path, threads}};
    return koshi_read_record(scope, &koshi_fit_table, input->root, &problem->keys);
}

/* In the file's units, like every number in the model. */
static koshi_status read_setting(const koshi_scope *scope, const koshi_unknown_keys *keys, const char *key,
                                 const char *text, double *out) {
    koshi_quantity quantity = {*out};
    if (text)
        KOSHI_TRY(koshi_evaluate(scope, text, koshi_where(keys->origin.node, key), &quantity));
    *out = quantity.value;
    return KOSHI_OK;
}

static koshi_status read_unknown(koshi_fit_problem *problem, const koshi_unknown_keys *keys, koshi_formula *start,
                                 koshi_fit_unknown *out) {
    const koshi_scope *scope = problem->data.scope;
    koshi_diagnostics *diag = scope->arena->diag;
    *out = (koshi_fit_unknown){keys->origin.name, keys->origin.node->where, .lower = -INFINITY, .upper = INFINITY};
    if (!koshi_is_name(out->name))
        return koshi_refuse(diag, out->where,
                            "'%.80s' cannot name an unknown; start with a letter, then use letters, digits and _ (and "
                            "a comma is not a decimal point)",
                            out->name);
    KOSHI_TRY(read_setting(scope, keys, "min", keys->min, &out->lower));
    KOSHI_TRY(read_setting(scope, keys, "max", keys->max, &out->upper));
    KOSHI_TRY(read_setting(scope, keys, "step", keys->step, &out->step));
    KOSHI_TRY(koshi_compile_start(&problem->data, keys, start));
    const bool constant = start->length == 1 && start->code->operation == KOSHI_OP_CONSTANT;
    out->start = start->code->value;
    if (!(out->lower < out->upper))
        return koshi_refuse(diag, koshi_where(keys->origin.node, "max"), "'max' of '%s' is not above its 'min'; %s",
                            out->name, out->lower == out->upper ? "use 'fixed: true' instead" : "swap them");
    if (constant && koshi_given(&keys->origin, "start") && (out->start < out->lower || out->start > out->upper))
        return koshi_refuse(diag, koshi_where(keys->origin.node, "start"),
                            "'%s' starts at %g, outside its bounds; move the start or the bound", out->name,
                            out->start);
    if (keys->step && out->step == 0)
        return koshi_refuse(diag, koshi_where(keys->origin.node, "step"),
                            "'step' of '%s' is zero; give the size of a first move, or use 'fixed: true'", out->name);
    if (keys->fixed && !(constant && koshi_given(&keys->origin, "start")))
        return koshi_refuse(diag, out->where, "'%s' is fixed but has no number to stay at; give one as its 'start'",
                            out->name);
    out->index = keys->fixed ? -1 : problem->plan.unknowns++;
    return KOSHI_OK;
}

/* Renumbers the model's variables as the plan has them, and gives the plan their columns. */
static koshi_status bind_model(koshi_fit_problem *problem, koshi_formula *model) {
    koshi_arena *arena = problem->data.scope->arena;
    koshi_fit_plan *plan = &problem->plan;
    const int count = problem->unknown_count + problem->data.variable_count;
    int *number; /* of each name in the plan, plus one; zero while it is unused */
    KOSHI_NEW(arena, number, count);
    KOSHI_NEW(arena, plan->columns, count + 2);
    KOSHI_NEW(arena, problem->variable_names, count);
    KOSHI_NEW(arena, problem->variable_labels, count);
    for (int i = 0; i < model->length; i++)
        if (model->code[i].operation == KOSHI_OP_VARIABLE)
            number[model->code[i].variable] = 1;
    for (int u = 0; u < problem->unknown_count; u++) {
        const koshi_fit_unknown *unknown = &problem->unknowns[u];
        if (!number[u] && unknown->index >= 0)
            return koshi_refuse(arena->diag, unknown->where, "the model does not use '%s'; use it there or remove it",
                                unknown->name);
        number[u] = unknown->index + 1;
    }
    for (int v = 0; v < problem->data.variable_count; v++) {
        const koshi_variable *variable = &problem->data.variables[v];
        if (!number[problem->unknown_count + v])
            continue;
        problem->variable_names[plan->column_count] = variable->name;
        problem->variable_labels[plan->column_count] = variable->label;
        plan->columns[plan->column_count++] = (koshi_fit_column){variable->values, NULL, variable->shared};
        number[problem->unknown_count + v] = plan->unknowns + plan->column_count;
    }
    for (koshi_instruction *step = model->code; step < model->code + model->length; step++)
        if (step->operation == KOSHI_OP_VARIABLE)
            *step = number[step->variable]
                        ? (koshi_instruction){KOSHI_OP_VARIABLE, number[step->variable] - 1, 0}
                        : (koshi_instruction){KOSHI_OP_CONSTANT, 0, problem->unknowns[step->variable].start};
    problem->variable_count = plan->column_count;
    return KOSHI_OK;
}

static bool sounds_like_errors(const char *header) {
    static const char *const words[] = {"sigma", "\u03c3", "err",    "error", "errors", "yerr",       "dy",
                                        "std",   "stdev",  "stderr", "sd",    "unc",    "uncertainty"};
    for (size_t length; *header; header += length ? length : 1) {
        char word[16];
        length = strcspn(header, " _-.([");
        snprintf(word, sizeof word, "%.*s", (int)length, header);
        for (size_t w = 0; w < KOSHI_COUNT(words); w++)
            if (koshi_same_word(word, words[w]))
                return true;
    }
    return false;
}

/* A file that lists its `columns` has chosen what to leave out. */
static void warn_of_unused_errors(const koshi_fit_problem *problem) {
    const koshi_fit_data *data = &problem->data;
    for (int c = 0; !data->keys->columns && data->table.names && c < data->table.width; c++) {
        bool used = false;
        for (int v = 0; v < data->variable_count; v++)
            used = used || (data->variables[v].column == c && data->variables[v].used);
        if (!used && sounds_like_errors(data->table.names[c]))
            koshi_warn(data->scope->arena->diag, where_is(problem, "data"),
                       "the column '%.80s' is not used, so all points count alike; if it holds their errors, name it "
                       "'sigma' under 'columns', and otherwise list the 'columns' without it",
                       data->table.names[c]);
    }
}

/* A bad value is an error in a single curve. In a batch it is left as NaN, which fails that curve alone. */
static koshi_status add_response_and_weights(koshi_fit_problem *problem, const koshi_formula *response,
                                             const koshi_formula *sigma) {
    const koshi_fit_data *data = &problem->data;
    koshi_arena *arena = data->scope->arena;
    koshi_fit_plan *plan = &problem->plan;
    koshi_fit_column *column = &plan->columns[problem->residual.response = plan->column_count++];
    KOSHI_TRY(koshi_evaluate_over_data(data, response, column));
    for (int64_t i = 0; !data->is_batch && i < data->first[1]; i++)
        if (!isfinite(column->values[i]))
            return koshi_refuse(arena->diag, koshi_point_position(data, i, where_is(problem, "response")),
                                "the response '%.80s' has no value at point %" PRId64 "; leave the point out, or fit "
                                "another response",
                                problem->keys.response, i + 1);
    problem->residual.weight = problem->has_sigma ? plan->column_count++ : -1;
    if (!problem->has_sigma)
        return KOSHI_OK;
    KOSHI_TRY(koshi_evaluate_over_data(data, sigma, ++column));
    const int64_t count = koshi_fit_column_length(plan, problem->residual.weight);
    double *weights;
    KOSHI_NEW(arena, weights, count);
    for (int64_t i = 0; i < count; i++) {
        weights[i] = column->values[i] > 0 && isfinite(column->values[i]) ? 1 / column->values[i] : NAN;
        if (!isfinite(weights[i]) && !data->is_batch)
            return koshi_refuse(arena->diag, koshi_point_position(data, i, where_is(problem, "sigma")),
                                "sigma is %g at point %" PRId64
                                "; it must be above zero, so correct it or give a floor "
                                "such as 'sigma: max(sigma, 1)'",
                                column->values[i], i + 1);
    }
    column->values = weights;
    return KOSHI_OK;
}

static koshi_status narrow_columns(koshi_arena *arena, const koshi_fit_plan *plan) {
    for (int c = 0; c < plan->column_count; c++) {
        const int64_t count = koshi_fit_column_length(plan, c);
        float *narrow;
        KOSHI_NEW(arena, narrow, count);
        for (int64_t i = 0; i < count; i++)
            narrow[i] = (float)plan->columns[c].values[i];
        plan->columns[c].narrow = narrow;
    }
    return KOSHI_OK;
}

koshi_status koshi_complete_fit_plan(koshi_fit_problem *problem) {
    koshi_arena *arena = problem->data.scope->arena;
    const koshi_fit_keys *keys = &problem->keys;
    koshi_fit_plan *plan = &problem->plan;
    const int n = plan->unknowns;
    double *limits;
    KOSHI_NEW(arena, limits, 3 * n);
    for (const koshi_fit_unknown *u = problem->unknowns; u < problem->unknowns + problem->unknown_count; u++)
        if (u->index >= 0) {
            limits[u->index] = u->lower;
            limits[n + u->index] = u->upper;
            limits[2 * n + u->index] = u->step;
        }
    plan->lower = limits;
    plan->upper = limits + n;
    plan->offset = limits + 2 * n;
    plan->method = keys->method;
    plan->precision = keys->precision;
    plan->max_steps = koshi_given(&keys->run.origin, "steps") ? keys->run.steps
                      : keys->method == KOSHI_NELDER_MEAD     ? 5000 * n
                                                              : 2000;
    plan->tolerance = koshi_given(&keys->run.origin, "tolerance") ? keys->run.tolerance
                      : keys->precision == KOSHI_FLOAT32          ? 1e-6
                                                                  : 1e-10;
    if (keys->loss == KOSHI_LOSS_SQUARES && keys->loss_scale > 0)
        return koshi_refuse(arena->diag, where_is(problem, "loss_scale"),
                            "'loss_scale' belongs to a robust loss; add 'loss: huber' or remove it");
    if (keys->loss != KOSHI_LOSS_SQUARES && !problem->has_sigma && keys->loss_scale == 0)
        return koshi_refuse(arena->diag, where_is(problem, "loss"),
                            "a robust loss must know how large an ordinary residual is; add 'loss_scale' or 'sigma'");
    problem->residual.unknowns = n;
    problem->residual.columns = plan->column_count;
    problem->residual.loss = keys->loss;
    problem->residual.loss_scale = keys->loss_scale > 0 ? keys->loss_scale : 1;
    KOSHI_TRY(koshi_fit_translate(arena, &problem->residual, false, &plan->value));
    KOSHI_TRY(koshi_fit_translate(arena, &problem->residual, true, &plan->gradient));
    return plan->precision == KOSHI_FLOAT32 ? narrow_columns(arena, plan) : KOSHI_OK;
}

static koshi_status refuse_start(const koshi_fit_problem *problem, int64_t point, const char *slope_of) {
    const koshi_fit_data *data = &problem->data;
    koshi_text at = {.arena = data->scope->arena};
    koshi_append(&at, "point %" PRId64, point + 1);
    if (data->lines)
        koshi_append(&at, " (line %d of '%s')", data->lines[point], data->table.path);
    for (int v = 0; v < problem->variable_count && v < 4; v++)
        koshi_append(&at, ", %s = %g", problem->variable_names[v], problem->plan.columns[v].values[point]);
    KOSHI_TRY(koshi_text_status(&at));
    return koshi_refuse(at.arena->diag, where_is(problem, "model"),
                        "at the start the model has no usable %s%s at %s; look for a division by zero, an overflow or "
                        "the root or logarithm of a negative number, and change the starts",
                        slope_of ? "slope in " : "value", slope_of ? slope_of : "", at.data);
}

/* A single curve whose search could not even begin is a mistake in the input. */
static koshi_status check_start(const koshi_fit_problem *problem) {
    enum { POINTS_AT_ONCE = 2048 };
    koshi_arena *arena = problem->data.scope->arena;
    const koshi_fit_plan *plan = &problem->plan;
    if (plan->first[1] < plan->unknowns)
        return koshi_refuse(arena->diag, where_is(problem, "data"),
                            "%d unknowns cannot be found from %" PRId64 " point%s; add points, or fix some unknowns",
                            plan->unknowns, plan->first[1], plan->first[1] == 1 ? "" : "s");
    const koshi_fit_program *program = plan->method == KOSHI_NELDER_MEAD ? &plan->value : &plan->gradient;
    const char **names;
    double *start, *outputs;
    KOSHI_NEW(arena, names, plan->unknowns + 1);
    KOSHI_NEW(arena, start, plan->unknowns);
    KOSHI_NEW(arena, outputs, POINTS_AT_ONCE * program->output_count);
    for (const koshi_fit_unknown *u = problem->unknowns; u < problem->unknowns + problem->unknown_count; u++)
        if (u->index >= 0) {
            start[u->index] = u->start;
            names[u->index] = program == &plan->gradient ? u->name : NULL;
        }
    for (int64_t begin = 0; begin < plan->first[1]; begin += POINTS_AT_ONCE) {
        const int64_t count = plan->first[1] - begin < POINTS_AT_ONCE ? plan->first[1] - begin : POINTS_AT_ONCE;
        KOSHI_TRY(koshi_fit_tabulate(arena, program, plan->columns, 0, begin, count, start, outputs));
        for (int o = program->output_count - 1; o >= 0; o--)
            for (int64_t i = 0; i < count; i++)
                if (!(fabs(outputs[o * count + i]) < sqrt(DBL_MAX) / 1e5)) /* room to add up the squares */
                    return refuse_start(problem, begin + i, names[o]);
    }
    return KOSHI_OK;
}

static koshi_status read_unknowns(koshi_fit_problem *problem, koshi_formula **starts, const char ***names) {
    koshi_arena *arena = problem->data.scope->arena;
    const int count = problem->unknown_count = problem->keys.unknowns.count;
    if (count > KOSHI_MAX_UNKNOWNS)
        return koshi_refuse(arena->diag, where_is(problem, "unknowns"), "there are over %d unknowns; use fewer",
                            KOSHI_MAX_UNKNOWNS);
    KOSHI_NEW(arena, problem->unknowns, count);
    KOSHI_NEW(arena, *starts, count);
    KOSHI_NEW(arena, *names, count);
    for (int u = 0; u < count; u++) {
        KOSHI_TRY(read_unknown(problem, &problem->keys.unknowns.items[u], &(*starts)[u], &problem->unknowns[u]));
        (*names)[u] = problem->unknowns[u].name;
    }
    return problem->plan.unknowns > 0
               ? KOSHI_OK
               : koshi_refuse(arena->diag, where_is(problem, "unknowns"),
                              "there is nothing to fit; add 'unknowns: {a: 1}' with at least one that is not fixed");
}

koshi_status koshi_read_fit_model(koshi_fit_problem *problem) {
    const koshi_fit_keys *keys = &problem->keys;
    koshi_fit_data *data = &problem->data;
    koshi_fit_plan *plan = &problem->plan;
    koshi_diagnostics *diag = data->scope->arena->diag;
    if (!keys->model)
        return koshi_refuse(
            diag, keys->origin.node->where,
            "a fit needs 'model'; add one such as 'model: a * x + b', or 'material' for a permittivity");
    KOSHI_TRY(koshi_declare_data(data, (const char *[]){keys->model, keys->response, keys->sigma, NULL},
                                 (const char *[]){"x", "y", NULL}));
    koshi_formula *starts, response, sigma;
    const char **names;
    KOSHI_TRY(read_unknowns(problem, &starts, &names));
    KOSHI_TRY(koshi_compile_over_data(data, keys->model, where_is(problem, "model"), names, problem->unknown_count,
                                      &problem->residual.model));
    if (!koshi_given(&keys->origin, "response") && koshi_find_variable(data, "y") < 0)
        return koshi_refuse(diag, where_is(problem, "data"),
                            "the data have no variable 'y' to compare the model with; name one so, or add 'response'");
    KOSHI_TRY(koshi_compile_over_data(data, keys->response, where_is(problem, "response"), NULL, 0, &response));
    problem->response_label = response.length == 1 && response.code->operation == KOSHI_OP_VARIABLE
                                  ? data->variables[response.code->variable].label
                                  : keys->response;
    if (!keys->sigma && koshi_find_variable(data, "sigma") < 0)
        warn_of_unused_errors(problem);
    problem->has_sigma = keys->sigma || koshi_find_variable(data, "sigma") >= 0;
    if (problem->has_sigma)
        KOSHI_TRY(koshi_compile_over_data(data, keys->sigma ? keys->sigma : "sigma", where_is(problem, "sigma"), NULL,
                                          0, &sigma));
    if (problem->has_sigma && !keys->sigma && response.length > 1)
        koshi_warn(diag, where_is(problem, "response"),
                   "the variable 'sigma' is taken as the error of '%.80s'; if it is that of a column, convert it with "
                   "the key 'sigma', as in 'sigma: sigma / y' for log(y)",
                   keys->response);
    KOSHI_TRY(koshi_load_data(data));
    plan->curves = data->curves;
    plan->first = data->first;
    KOSHI_TRY(bind_model(problem, &problem->residual.model));
    KOSHI_TRY(add_response_and_weights(problem, &response, &sigma));
    KOSHI_TRY(koshi_find_starts(problem, starts));
    KOSHI_TRY(koshi_complete_fit_plan(problem));
    return data->is_batch ? KOSHI_OK : check_start(problem);
}
