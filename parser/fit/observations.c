#include "parser/fit/observations.h"

#include "parser/fit/formulas.h"
#include "parser/fit/points.h"
#include "parser/fit/variables.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static koshi_position where_is(const koshi_fit_problem *problem, const char *key) {
    return koshi_where(problem->keys.origin.node, key);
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

static koshi_status compile_response(koshi_fit_problem *problem, koshi_formula *response) {
    const koshi_fit_keys *keys = &problem->keys;
    koshi_fit_data *data = &problem->data;
    koshi_diagnostics *diag = data->scope->arena->diag;
    if (!koshi_given(&keys->origin, "response") && koshi_find_variable(data, "y") < 0)
        return koshi_refuse(diag, where_is(problem, "data"),
                            "the data have no variable 'y' to compare the model with; %s",
                            data->variable_count > 1 && data->variables[1].is_part ? "add one such as 'response: s11'"
                                                                                   : "name one so, or add 'response'");
    KOSHI_TRY(koshi_compile_fit_formula(data, &(koshi_fit_names){.definitions = data->defined, .may_be_complex = true},
                                        keys->response, where_is(problem, "response"), response));
    koshi_use_variables(data, response, 0);
    problem->is_complex = koshi_formula_is_complex(response);
    if (problem->is_complex != koshi_formula_is_complex(&problem->residual.model))
        return koshi_refuse(diag, where_is(problem, "model"),
                            "the %s is complex and the %s is real; take the abs(), real(), imag() or arg() of the %s",
                            problem->is_complex ? "response" : "model", problem->is_complex ? "model" : "response",
                            problem->is_complex ? "response" : "model");
    return KOSHI_OK;
}

static koshi_status check_counting(const koshi_fit_problem *problem) {
    const koshi_fit_keys *keys = &problem->keys;
    const char *unsuited = keys->sigma                        ? "sigma"
                           : keys->sigma_x                    ? "sigma_x"
                           : keys->loss != KOSHI_LOSS_SQUARES ? "loss"
                           : problem->is_complex              ? "response"
                                                              : NULL;
    return unsuited ? koshi_refuse(problem->data.scope->arena->diag, where_is(problem, unsuited),
                                   "%s'%s' does not go with 'likelihood: poisson', where the model gives each count's "
                                   "variance; remove one of them",
                                   problem->is_complex ? "a complex " : "", unsuited)
                    : KOSHI_OK;
}

/* The variable `x` if the model has it, or else its only one; negative if there is no such. */
static int find_abscissa(const koshi_fit_problem *problem) {
    const koshi_formula *model = &problem->residual.model;
    const int x = koshi_find_variable(&problem->data, "x");
    int found = -1;
    bool several = false;
    for (const koshi_instruction *step = model->code; step < model->code + model->length; step++) {
        const int variable = step->operation == KOSHI_OP_VARIABLE ? step->variable - problem->unknown_count : -1;
        if (variable >= 0 && variable == x)
            return x;
        several = several || (variable >= 0 && found >= 0 && variable != found);
        found = variable >= 0 ? variable : found;
    }
    return several ? -1 : found;
}

/* A variable called sigma_x serves unless the file has a use of its own for it. */
static koshi_status compile_sigma_x(koshi_fit_problem *problem, koshi_observations *out) {
    koshi_fit_data *data = &problem->data;
    koshi_diagnostics *diag = data->scope->arena->diag;
    const char *given = problem->keys.sigma_x;
    const int variable = koshi_find_variable(data, "sigma_x");
    if (!given && (variable < 0 || data->variables[variable].used))
        return KOSHI_OK;
    out->x = find_abscissa(problem);
    const char *obstacle = problem->is_complex   ? "they do not go with a complex model; fit its magnitude or one part"
                           : !problem->has_sigma ? "they must be weighed against those of the response; add 'sigma'"
                           : out->x < 0          ? "it is not clear which variable has them; call that one x"
                                                 : NULL;
    if (obstacle && given)
        return koshi_refuse(diag, where_is(problem, "sigma_x"), "'sigma_x' gives errors in x, but %s", obstacle);
    if (obstacle) {
        koshi_warn(diag, where_is(problem, "data"), "the errors in the column 'sigma_x' are not used, since %s",
                   obstacle);
        return KOSHI_OK;
    }
    problem->residual.has_sigma_x = true;
    return koshi_compile_over_data(data, given ? given : "sigma_x", where_is(problem, "sigma_x"), &out->sigma_x);
}

koshi_status koshi_compile_observations(koshi_fit_problem *problem, koshi_observations *out) {
    const koshi_fit_keys *keys = &problem->keys;
    koshi_fit_data *data = &problem->data;
    *out = (koshi_observations){0};
    KOSHI_TRY(compile_response(problem, &out->response));
    problem->residual.likelihood = keys->likelihood;
    if (keys->likelihood == KOSHI_POISSON)
        return check_counting(problem);
    problem->has_sigma = keys->sigma || koshi_find_variable(data, "sigma") >= 0;
    if (problem->has_sigma)
        KOSHI_TRY(koshi_compile_over_data(data, keys->sigma ? keys->sigma : "sigma", where_is(problem, "sigma"),
                                          &out->sigma));
    if (problem->has_sigma && !keys->sigma && out->response.length > 1 && !koshi_is_name(keys->response))
        koshi_warn(data->scope->arena->diag, where_is(problem, "response"),
                   "the variable 'sigma' is taken as the error of '%.80s'; if it is that of a column, convert it with "
                   "the key 'sigma', as in 'sigma: sigma / y' for log(y)",
                   keys->response);
    KOSHI_TRY(compile_sigma_x(problem, out));
    if (!problem->has_sigma && koshi_find_variable(data, "sigma_x") < 0)
        warn_of_unused_errors(problem);
    return KOSHI_OK;
}

/* Of the response, or if it is complex, of what `operation` takes from it. */
static koshi_status evaluate_response(const koshi_fit_problem *problem, const koshi_formula *response,
                                      koshi_operation operation, koshi_fit_column *out) {
    koshi_formula taken = {0};
    KOSHI_TRY(koshi_extend_formula(problem->data.scope->arena, &taken, *response));
    if (problem->is_complex)
        KOSHI_TRY(koshi_extend_formula(problem->data.scope->arena, &taken, KOSHI_CODE({operation})));
    return koshi_evaluate_over_data(&problem->data, &taken, out);
}

/* A bad value is an error in a single curve. In a batch it fails that curve alone. */
static koshi_status check_response(const koshi_fit_problem *problem) {
    const koshi_fit_data *data = &problem->data;
    koshi_diagnostics *diag = data->scope->arena->diag;
    const double *values = problem->plan.columns[problem->residual.response].values;
    const bool counts = problem->keys.likelihood == KOSHI_POISSON;
    const int64_t length =
        counts || !data->is_batch ? koshi_fit_column_length(&problem->plan, problem->residual.response) : 0;
    int64_t fraction = -1;
    for (int64_t i = 0; i < length; i++) {
        if (!data->is_batch && !isfinite(values[i]))
            return koshi_refuse(diag, koshi_point_position(data, i, where_is(problem, "response")),
                                "the response '%.80s' has no value at point %" PRId64 "; leave the point out, or fit "
                                "another response",
                                problem->keys.response, i + 1);
        if (!data->is_batch && counts && values[i] < 0)
            return koshi_refuse(diag, koshi_point_position(data, i, where_is(problem, "response")),
                                "the count at point %" PRId64
                                " is %g; fit the counts as they were recorded, with any background in the model",
                                i + 1, values[i]);
        fraction = counts && fraction < 0 && fabs(values[i] - rint(values[i])) > 1e-6 * values[i] && values[i] > 0
                       ? i
                       : fraction;
    }
    if (fraction >= 0)
        koshi_warn(diag, koshi_point_position(data, fraction, where_is(problem, "likelihood")),
                   "the count %g is not whole; if these are rates or scaled counts the errors are wrong, so fit the "
                   "counts themselves, with the scale in the model",
                   values[fraction]);
    return KOSHI_OK;
}

/* Weighting each count by its own root pulls a fit down by about one count a point, which is the root of the sum of
 * 1 / count in standard errors. */
static void warn_of_weights_from_counts(const koshi_fit_problem *problem, const koshi_fit_column *sigma) {
    enum { MOST_POINTS = 100000 };
    const koshi_fit_plan *plan = &problem->plan;
    const koshi_fit_column *response = &plan->columns[problem->residual.response];
    double pull = 0, largest = 0, curves = 0;
    for (int64_t curve = 0; curve < plan->curves && plan->first[curve] < MOST_POINTS; curve++, curves++)
        for (int64_t i = 0; i < koshi_fit_points(plan, curve); i++) {
            const double count = koshi_fit_datum(plan, response, curve, i),
                         error = koshi_fit_datum(plan, sigma, curve, i);
            if (!(count >= 0 && count == round(count) && fabs(error * error - count) <= 1.01 + 0.05 * count))
                return;
            pull += 1 / fmax(count, 1);
            largest = fmax(largest, count);
        }
    if (largest > 2 && pull > curves / 4)
        koshi_warn(problem->data.scope->arena->diag, where_is(problem, "sigma"),
                   "sigma is the root of each count, which pulls the fit low by about %.2g standard errors; use "
                   "'likelihood: poisson' in its place",
                   sqrt(pull / curves));
}

static koshi_status add_weights(koshi_fit_problem *problem, const koshi_formula *sigma) {
    const koshi_fit_data *data = &problem->data;
    koshi_arena *arena = data->scope->arena;
    koshi_fit_plan *plan = &problem->plan;
    koshi_fit_column *column = &plan->columns[problem->residual.weight = plan->column_count++];
    KOSHI_TRY(koshi_evaluate_over_data(data, sigma, column));
    const int64_t count = koshi_fit_column_length(plan, problem->residual.weight);
    double *weights;
    KOSHI_NEW(arena, weights, count);
    for (int64_t i = 0; i < count; i++) {
        weights[i] = column->values[i] > 0 && isfinite(column->values[i]) ? 1 / column->values[i] : NAN;
        if (!isfinite(weights[i]) && !data->is_batch)
            return koshi_refuse(arena->diag, koshi_point_position(data, i, where_is(problem, "sigma")),
                                "sigma is %g at point %" PRId64 "; it must be above zero, so correct it, or for counts "
                                "use 'likelihood: poisson' in its place",
                                column->values[i], i + 1);
    }
    warn_of_weights_from_counts(problem, column);
    column->values = weights;
    return KOSHI_OK;
}

static koshi_status add_sigma_x(koshi_fit_problem *problem, const koshi_observations *observations) {
    const koshi_fit_data *data = &problem->data;
    koshi_fit_residual *residual = &problem->residual;
    koshi_fit_column *column = &problem->plan.columns[residual->sigma_x = problem->plan.column_count++];
    while (problem->variable_names[residual->x] != data->variables[observations->x].name)
        residual->x++;
    KOSHI_TRY(koshi_evaluate_over_data(data, &observations->sigma_x, column));
    for (int64_t i = 0; !data->is_batch && i < data->first[1]; i++)
        if (!(column->values[i] >= 0 && isfinite(column->values[i])))
            return koshi_refuse(data->scope->arena->diag, koshi_point_position(data, i, where_is(problem, "sigma_x")),
                                "sigma_x is %g at point %" PRId64 "; it must be zero or more, so correct it",
                                column->values[i], i + 1);
    return KOSHI_OK;
}

koshi_status koshi_add_observations(koshi_fit_problem *problem, const koshi_observations *observations) {
    const koshi_formula *response = &observations->response;
    koshi_fit_plan *plan = &problem->plan;
    problem->response_label = response->length == 1 && response->code->operation == KOSHI_OP_VARIABLE
                                  ? problem->data.variables[response->code->variable].label
                                  : problem->keys.response;
    problem->residual.response = plan->column_count++;
    problem->residual.weight = -1;
    KOSHI_TRY(evaluate_response(problem, response, KOSHI_OP_ABS, &plan->columns[problem->residual.response]));
    KOSHI_TRY(check_response(problem));
    if (problem->has_sigma)
        KOSHI_TRY(add_weights(problem, &observations->sigma));
    return problem->residual.has_sigma_x ? add_sigma_x(problem, observations) : KOSHI_OK;
}

static koshi_status interleave(koshi_arena *arena, int64_t count, const double *even, const double *odd,
                               koshi_fit_column *column) {
    double *both;
    KOSHI_NEW(arena, both, 2 * count);
    for (int64_t i = 0; i < count; i++) {
        both[2 * i] = even ? even[i] : 0;
        both[2 * i + 1] = odd ? odd[i] : 1;
    }
    column->values = both;
    return KOSHI_OK;
}

/* if(part, imag(model), real(model)); the two copies are one graph. */
static koshi_status choose_part(koshi_arena *arena, int part, koshi_formula *model) {
    koshi_formula chosen = {0};
    for (int imaginary = 0; imaginary < 2; imaginary++) {
        KOSHI_TRY(koshi_extend_formula(arena, &chosen, KOSHI_CODE({KOSHI_OP_VARIABLE, part})));
        KOSHI_TRY(koshi_extend_formula(arena, &chosen, *model));
        KOSHI_TRY(koshi_extend_formula(arena, &chosen,
                                       imaginary ? KOSHI_CODE({KOSHI_OP_IMAGINARY}, {KOSHI_OP_WHEN}, {KOSHI_OP_ADD})
                                                 : KOSHI_CODE({KOSHI_OP_REAL}, {KOSHI_OP_UNLESS})));
    }
    *model = chosen;
    return KOSHI_OK;
}

koshi_status koshi_split_complex_points(koshi_fit_problem *problem, const koshi_observations *observations) {
    koshi_arena *arena = problem->data.scope->arena;
    koshi_fit_plan *plan = &problem->plan;
    koshi_fit_residual *residual = &problem->residual;
    const int part = problem->variable_count++;
    memmove(plan->columns + part + 1, plan->columns + part,
            (size_t)(plan->column_count++ - part) * sizeof *plan->columns);
    residual->response++;
    residual->weight += residual->weight >= 0;
    problem->variable_names[part] = problem->variable_labels[part] = "part";
    plan->columns[part] = (koshi_fit_column){.shared = plan->curves == 1};
    for (int c = 0; c < plan->column_count; c++) {
        koshi_fit_column even = plan->columns[c], odd = even;
        if (c == residual->response) {
            KOSHI_TRY(evaluate_response(problem, &observations->response, KOSHI_OP_REAL, &even));
            KOSHI_TRY(evaluate_response(problem, &observations->response, KOSHI_OP_IMAGINARY, &odd));
        }
        KOSHI_TRY(interleave(arena, koshi_fit_column_length(plan, c), even.values, odd.values, &plan->columns[c]));
    }
    int64_t *first;
    KOSHI_NEW(arena, first, plan->curves + 1);
    for (int64_t curve = 0; curve <= plan->curves; curve++)
        first[curve] = 2 * plan->first[curve];
    plan->first = first;
    return choose_part(arena, plan->unknowns + part, &residual->model);
}
