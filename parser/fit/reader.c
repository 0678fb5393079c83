
#include "parser/fit/reader.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "parser/fit/formulas.h"
#include "parser/fit/observations.h"
#include "parser/fit/points.h"
#include "parser/fit/starts.h"
#include "parser/fit/variables.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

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

/* Shared unknowns come last in the plan. A batch of one curve has nothing to share them with. */
static koshi_status number_unknowns(koshi_fit_problem *problem) {
    const koshi_unknown_keys *keys = problem->keys.unknowns.items;
    koshi_diagnostics *diag = problem->data.scope->arena->diag;
    int next = 0;
    for (int shared = 0; shared < 2; shared++)
        for (int u = 0; u < problem->unknown_count; u++) {
            koshi_fit_unknown *unknown = &problem->unknowns[u];
            if (keys[u].shared && !problem->data.is_batch)
                return koshi_refuse(diag, koshi_where(keys[u].origin.node, "shared"),
                                    "'%s' is shared, but the data are one curve; add 'group' under 'data'",
                                    unknown->name);
            if (keys[u].shared && problem->keys.method == KOSHI_NELDER_MEAD)
                return koshi_refuse(diag, where_is(problem, "method"),
                                    "shared unknowns need 'method: levenberg_marquardt'; remove this line");
            unknown->is_shared = keys[u].shared && !keys[u].fixed && problem->data.curves > 1;
            if (!keys[u].fixed && unknown->is_shared == shared) {
                unknown->index = next++;
                problem->plan.shared += shared;
            }
        }
    return KOSHI_OK;
}

/* `number` is each name's in the plan, or negative for a fixed unknown. */
static void renumber(const koshi_fit_problem *problem, const int *number, koshi_formula *formula) {
    for (koshi_instruction *step = formula->code; step < formula->code + formula->length; step++)
        if (step->operation == KOSHI_OP_VARIABLE)
            *step = number[step->variable] >= 0
                        ? (koshi_instruction){KOSHI_OP_VARIABLE, number[step->variable], 0}
                        : (koshi_instruction){KOSHI_OP_CONSTANT, 0, problem->unknowns[step->variable].start};
}

/* Renumbers the variables of the model and of the derived quantities as the plan has them, and gives it their columns.
 */
static koshi_status bind_model(koshi_fit_problem *problem, koshi_formula *derived) {
    enum { OTHER_COLUMNS = 3 };
    koshi_arena *arena = problem->data.scope->arena;
    koshi_fit_plan *plan = &problem->plan;
    koshi_formula *model = &problem->residual.model;
    const int count = problem->unknown_count + problem->data.variable_count;
    int *number; /* at first, whether the model uses the name */
    KOSHI_NEW(arena, number, count);
    KOSHI_NEW(arena, plan->columns, count + OTHER_COLUMNS);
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
        number[u] = unknown->index;
    }
    for (int v = 0; v < problem->data.variable_count; v++) {
        const koshi_variable *variable = &problem->data.variables[v];
        if (!number[problem->unknown_count + v])
            continue;
        number[problem->unknown_count + v] = plan->unknowns + plan->column_count;
        problem->variable_names[plan->column_count] = variable->name;
        problem->variable_labels[plan->column_count] = variable->label;
        plan->columns[plan->column_count++] = (koshi_fit_column){variable->values, NULL, variable->shared};
    }
    problem->variable_count = plan->column_count;
    renumber(problem, number, model);
    for (int d = 0; d < problem->derived_count; d++) {
        renumber(problem, number, &derived[d]);
        const koshi_fit_residual bare = koshi_fit_bare(derived[d], plan->unknowns, 0);
        KOSHI_TRY(koshi_fit_translate(arena, &bare, true, &problem->derived[d].program));
    }
    return KOSHI_OK;
}

enum { NARROWED_AT_ONCE = 1 << 18 };

typedef struct {
    const koshi_fit_column *column;
    int64_t count;
} narrowing;

static void narrow_piece(void *context, int64_t piece, int thread) {
    const narrowing *n = context;
    (void)thread;
    for (int64_t i = piece * NARROWED_AT_ONCE; i < (piece + 1) * NARROWED_AT_ONCE && i < n->count; i++)
        ((float *)n->column->narrow)[i] = (float)n->column->values[i];
}

static koshi_status narrow_columns(const koshi_fit_problem *problem) {
    for (int c = 0; c < problem->plan.column_count; c++) {
        narrowing n = {&problem->plan.columns[c], koshi_fit_column_length(&problem->plan, c)};
        KOSHI_NEW(problem->data.scope->arena, problem->plan.columns[c].narrow, n.count);
        koshi_parallel_for(problem->data.threads, koshi_divide_up(n.count, NARROWED_AT_ONCE), narrow_piece, &n);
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
    return plan->precision == KOSHI_FLOAT32 ? narrow_columns(problem) : KOSHI_OK;
}

static koshi_status refuse_start(const koshi_fit_problem *problem, int64_t point, const char *slope_of,
                                 bool is_negative) {
    const koshi_fit_data *data = &problem->data;
    koshi_text at = {.arena = data->scope->arena};
    const int64_t row = point / koshi_parts(problem);
    koshi_append(&at, "point %" PRId64, row + 1);
    if (data->lines)
        koshi_append(&at, " (line %d of '%s')", data->lines[row], data->table.path);
    for (int v = 0; v < problem->variable_count && v < 4; v++)
        koshi_append(&at, ", %s = %g", problem->variable_names[v], problem->plan.columns[v].values[point]);
    KOSHI_TRY(koshi_text_status(&at));
    if (is_negative)
        return koshi_refuse(at.arena->diag, where_is(problem, "model"),
                            "at the start the model is negative at %s, and no mean count can be; change the starts",
                            at.data);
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
    const koshi_fit_residual bare = koshi_fit_bare(problem->residual.model, plan->unknowns, problem->variable_count);
    koshi_fit_program mean;
    if (program->has_deviance)
        KOSHI_TRY(koshi_fit_translate(arena, &bare, false, &mean));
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
                    return refuse_start(problem, begin + i, names[o], false);
        if (!program->has_deviance)
            continue;
        KOSHI_TRY(koshi_fit_tabulate(arena, &mean, plan->columns, 0, begin, count, start, outputs));
        for (int64_t i = 0; i < count; i++)
            if (outputs[i] < 0)
                return refuse_start(problem, begin + i, NULL, true);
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

/* Every definition is checked, used or not. Those of `derive` must follow from the unknowns alone. */
static koshi_status compile_definitions(koshi_fit_problem *problem, koshi_fit_names names, koshi_formula **derived) {
    const koshi_fit_data *data = &problem->data;
    koshi_arena *arena = data->scope->arena;
    KOSHI_NEW(arena, *derived, data->definition_count - data->defined);
    KOSHI_NEW(arena, problem->derived, data->definition_count - data->defined);
    for (int d = 0; d < data->definition_count; d++) {
        const koshi_entry *entry = &data->definitions[d];
        koshi_formula formula;
        names.definitions = d + 1;
        names.may_be_complex = d < data->defined;
        KOSHI_TRY(koshi_compile_fit_formula(data, &names, entry->key, entry->where, &formula));
        if (d < data->defined) {
            koshi_free(arena, formula.code);
            continue;
        }
        for (const koshi_instruction *step = formula.code; step < formula.code + formula.length; step++)
            if (step->operation == KOSHI_OP_VARIABLE && step->variable >= problem->unknown_count)
                return koshi_refuse(arena->diag, entry->value->where,
                                    "'%s' depends on the variable '%s', so it has no one value; derive it from the "
                                    "unknowns and parameters",
                                    entry->key, data->variables[step->variable - problem->unknown_count].name);
        problem->derived[problem->derived_count].name = entry->key;
        (*derived)[problem->derived_count++] = formula;
    }
    return KOSHI_OK;
}

static koshi_status declare_data(koshi_fit_problem *problem) {
    const koshi_fit_keys *keys = &problem->keys;
    koshi_text words = {.arena = problem->data.scope->arena};
    const char *const texts[] = {keys->model, keys->response, keys->sigma, keys->sigma_x, keys->data.where};
    for (size_t t = 0; t < KOSHI_COUNT(texts); t++)
        koshi_append(&words, "%s ", texts[t] ? texts[t] : "");
    for (int d = 0; d < problem->data.defined; d++)
        koshi_append(&words, "%s ", problem->data.definitions[d].value->text);
    KOSHI_TRY(koshi_text_status(&words));
    return koshi_declare_data(&problem->data, words.data, (const char *[]){"x", "y", NULL});
}

koshi_status koshi_read_fit_model(koshi_fit_problem *problem) {
    const koshi_fit_keys *keys = &problem->keys;
    koshi_fit_data *data = &problem->data;
    koshi_diagnostics *diag = data->scope->arena->diag;
    if (!keys->model)
        return koshi_refuse(
            diag, keys->origin.node->where,
            "a fit needs 'model'; add one such as 'model: a * x + b', or 'material' for a permittivity");
    if (koshi_given(&keys->origin, "confidence") && !keys->profile)
        return koshi_refuse(diag, where_is(problem, "confidence"),
                            "'confidence' is that of profile intervals; add 'profile: true' or remove it");
    KOSHI_TRY(koshi_add_definitions(data, keys->define, "define"));
    data->defined = data->definition_count;
    KOSHI_TRY(koshi_add_definitions(data, keys->derive, "derive"));
    KOSHI_TRY(declare_data(problem));
    koshi_formula *starts, *derived;
    koshi_observations observations;
    const char **unknowns;
    KOSHI_TRY(read_unknowns(problem, &starts, &unknowns));
    const koshi_fit_names names = {unknowns, problem->unknown_count, data->defined, .may_be_complex = true};
    KOSHI_TRY(compile_definitions(problem, names, &derived));
    KOSHI_TRY(
        koshi_compile_fit_formula(data, &names, keys->model, where_is(problem, "model"), &problem->residual.model));
    koshi_use_variables(data, &problem->residual.model, problem->unknown_count);
    KOSHI_TRY(koshi_compile_observations(problem, &observations));
    KOSHI_TRY(koshi_load_data(data));
    problem->plan.curves = data->curves;
    problem->plan.first = data->first;
    KOSHI_TRY(number_unknowns(problem));
    KOSHI_TRY(bind_model(problem, derived));
    KOSHI_TRY(koshi_add_observations(problem, &observations));
    KOSHI_TRY(koshi_find_starts(problem, starts));
    if (problem->is_complex)
        KOSHI_TRY(koshi_split_complex_points(problem, &observations));
    KOSHI_TRY(koshi_complete_fit_plan(problem));
    return data->is_batch ? KOSHI_OK : check_start(problem);
}
