#include "parser/fit/starts.h"

#include "common/files.h"
#include "common/numbers.h"
#include "common/parallel.h"
#include "parser/fit/formulas.h"
#include "parser/fit/table_layout.h"
#include "parser/fit/table_rows.h"

#include <inttypes.h>
#include <math.h>

enum { FIRST, MIN, MAX, MEAN, AT_MIN, AT_MAX, STATISTICS, CURVES_AT_ONCE = 256 };

koshi_status koshi_compile_start(koshi_fit_data *data, const koshi_unknown_keys *unknown, koshi_formula *out) {
    static const char *const endings[STATISTICS] = {"", "_min", "_max", "_mean", "_at_min", "_at_max"};
    koshi_arena *arena = data->scope->arena;
    const koshi_position where = koshi_where(unknown->origin.node, "start");
    /* A parameter that happens to be called x_max is the one that is meant. */
    koshi_quantity unused;
    if (koshi_evaluate(data->scope, unknown->start, where, &unused) == KOSHI_OK)
        return koshi_compile(data->scope, unknown->start, where, NULL, 0, out);
    const int count = STATISTICS * data->variable_count;
    const char **names;
    KOSHI_NEW(arena, names, count);
    for (int n = 0; n < count; n++)
        KOSHI_NEED(names[n] = data->variables[n / STATISTICS].is_complex
                                  ? ""
                                  : koshi_format(arena, "%s%s", data->variables[n / STATISTICS].name,
                                                 endings[n % STATISTICS]));
    KOSHI_TRY(koshi_compile(data->scope, unknown->start, where, names, count, out));
    for (int i = 0; i < out->length; i++) {
        koshi_formula use;
        if (out->code[i].operation == KOSHI_OP_VARIABLE)
            KOSHI_TRY(
                koshi_compile_over_data(data, data->variables[out->code[i].variable / STATISTICS].name, where, &use));
    }
    return KOSHI_OK;
}

static void summarise(const double *values, const double *response, int64_t count, double *statistics) {
    int64_t least = 0, greatest = 0;
    double low = values[0], high = values[0], sum = 0;
    for (int64_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
        sum += values[i];
        least = response[i] < response[least] ? i : least;
        greatest = response[i] > response[greatest] ? i : greatest;
    }
    const double all[STATISTICS] = {values[0], low, high, sum / (double)count, values[least], values[greatest]};
    for (int s = 0; s < STATISTICS; s++)
        statistics[s] = all[s];
}

typedef struct {
    const koshi_fit_problem *problem;
    const koshi_formula *formulas;
    bool *needed; /* by variable */
    double *starts;
    double *statistics; /* [thread][stride] */
    int stride;
} start_finder;

static void evaluate_starts(void *context, int64_t piece, int thread) {
    const start_finder *finder = context;
    const koshi_fit_problem *problem = finder->problem;
    const koshi_fit_plan *plan = &problem->plan;
    const koshi_fit_column *response = &plan->columns[problem->residual.response];
    double *statistics = finder->statistics + thread * finder->stride;
    for (int64_t curve = piece * CURVES_AT_ONCE; curve < (piece + 1) * CURVES_AT_ONCE && curve < plan->curves;
         curve++) {
        const int64_t origin = plan->first[curve], points = koshi_fit_points(plan, curve);
        for (int v = 0; points > 0 && v < problem->data.variable_count; v++) {
            const koshi_variable *variable = &problem->data.variables[v];
            if (finder->needed[v])
                summarise(variable->values + (variable->shared ? 0 : origin),
                          response->values + (response->shared ? 0 : origin), points, statistics + STATISTICS * v);
        }
        for (int u = 0; u < problem->unknown_count; u++) {
            const koshi_formula *formula = &finder->formulas[u];
            if (problem->unknowns[u].index >= 0)
                finder->starts[curve * plan->unknowns + problem->unknowns[u].index] =
                    formula->length == 1 && formula->code->operation == KOSHI_OP_CONSTANT
                        ? formula->code->value
                        : koshi_formula_value(formula, statistics);
        }
    }
}

/* An empty cell leaves the start that the unknown has under `unknowns`. */
static koshi_status read_start_table(const koshi_fit_problem *problem, double *starts) {
    const koshi_fit_data *data = &problem->data;
    const koshi_fit_plan *plan = &problem->plan;
    koshi_arena *arena = data->scope->arena;
    const koshi_position where = koshi_where(data->keys->origin.node, "starts");
    const char *path = koshi_locate_data(arena, data->input_path, data->keys->starts), **names;
    KOSHI_NEED(path);
    KOSHI_NEW(arena, names, plan->unknowns);
    int *indices; /* in the plan, of the unknowns in the order in which they are listed */
    KOSHI_NEW(arena, indices, plan->unknowns);
    for (int u = 0, k = 0; u < problem->unknown_count; u++)
        if (problem->unknowns[u].index >= 0) {
            indices[k] = problem->unknowns[u].index;
            names[k++] = problem->unknowns[u].name;
        }
    koshi_table_file table;
    const koshi_dialect dialect = {
        0, KOSHI_DECIMAL_MARKS[data->keys->decimal], 0, names, plan->unknowns, .unit = data->scope->unit};
    KOSHI_TRY(koshi_open_table(arena, path, where, &dialect, &table));

    koshi_table_column *columns;
    int *unknown_of, count = 0;
    KOSHI_NEW(arena, columns, plan->unknowns);
    KOSHI_NEW(arena, unknown_of, plan->unknowns);
    for (int k = 0; k < plan->unknowns; k++) {
        columns[count].index = k;
        unknown_of[count] = indices[k];
        count += table.names ? koshi_find_column(&table, names[k], where, &columns[count].index) == KOSHI_OK
                             : table.width == plan->unknowns;
    }
    if (count == 0)
        return koshi_refuse(arena->diag, where,
                            "the columns of '%s' do not match the unknowns; head them with the unknowns' names, or "
                            "give just one for each of the %d that are not fixed",
                            path, plan->unknowns);
    koshi_table_rows rows;
    KOSHI_TRY(koshi_read_columns(&table, columns, count, &rows));
    if (rows.count != plan->curves)
        return koshi_refuse(arena->diag, where, "'%s' has %" PRId64 " rows for %" PRId64 " curves; give one for each",
                            path, rows.count, plan->curves);
    for (int c = 0; c < count; c++)
        for (int64_t curve = 0; curve < plan->curves; curve++)
            if (isfinite(columns[c].values[curve]))
                starts[curve * plan->unknowns + unknown_of[c]] = columns[c].values[curve];
    return KOSHI_OK;
}

koshi_status koshi_find_starts(koshi_fit_problem *problem, const koshi_formula *formulas) {
    const koshi_fit_data *data = &problem->data;
    koshi_arena *arena = data->scope->arena;
    start_finder finder = {problem, formulas, .stride = STATISTICS * data->variable_count + 16};
    KOSHI_NEW(arena, finder.needed, data->variable_count);
    KOSHI_NEW(arena, finder.starts, data->curves * problem->plan.unknowns);
    KOSHI_NEW(arena, finder.statistics, data->threads * finder.stride);
    for (const koshi_formula *formula = formulas; formula < formulas + problem->unknown_count; formula++)
        for (int i = 0; i < formula->length; i++)
            if (formula->code[i].operation == KOSHI_OP_VARIABLE)
                finder.needed[formula->code[i].variable / STATISTICS] = true;
    koshi_parallel_for(data->threads, koshi_divide_up(data->curves, CURVES_AT_ONCE), evaluate_starts, &finder);
    if (data->keys->starts)
        KOSHI_TRY(read_start_table(problem, finder.starts));
    problem->plan.starts = finder.starts;
    for (koshi_fit_unknown *unknown = problem->unknowns; unknown < problem->unknowns + problem->unknown_count;
         unknown++)
        if (unknown->index >= 0) {
            const double start = finder.starts[unknown->index];
            unknown->start = start < unknown->lower ? unknown->lower : start > unknown->upper ? unknown->upper : start;
        }
    return KOSHI_OK;
}
