/* Loads the variables that are used, leaves out points with gaps or outside `where`, and gathers each curve's points
 * together. */

#include "parser/fit/points.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "parser/fit/formulas.h"
#include "parser/fit/table_layout.h"
#include "parser/fit/table_rows.h"

#include <inttypes.h>
#include <math.h>

/* Until the points are arranged, there are `curves` rows of `length` points; a table is one row. */
typedef struct {
    koshi_fit_data *data;
    koshi_arena *arena;
    int64_t length;
    const double *groups; /* each point's curve, or NaN */
    int64_t group_count;
    koshi_formula condition; /* from `where`; empty without it */
} loader;

enum { POINTS_AT_ONCE = 1 << 14, CACHE_LINE_NUMBERS = 8 };

typedef struct {
    const koshi_fit_data *data;
    koshi_fit_program program;
    int64_t count, period; /* of the points, and of the variables that the curves share */
    double *results;
    double *slots; /* [thread][stride] */
    int stride;
} tabulation;

static void tabulate(void *context, int64_t piece, int thread) {
    const tabulation *t = context;
    double *slots = t->slots + thread * t->stride;
    for (int64_t i = piece * POINTS_AT_ONCE; i < (piece + 1) * POINTS_AT_ONCE && i < t->count; i++) {
        for (int v = 0; v < t->data->variable_count; v++) {
            const koshi_variable *variable = &t->data->variables[v];
            slots[t->program.first_column + v] =
                variable->values ? variable->values[variable->shared ? i % t->period : i] : 0;
        }
        koshi_fit_run_program(&t->program, slots);
        t->results[i] = slots[t->program.first_output];
    }
}

static koshi_status evaluate(const koshi_fit_data *data, const koshi_formula *formula, int64_t count, int64_t period,
                             double **out) {
    koshi_arena *arena = data->scope->arena;
    koshi_fit_residual bare = koshi_fit_bare(*formula, 0, data->variable_count);
    bare.literal = true;
    tabulation t = {data, .count = count, .period = period};
    KOSHI_TRY(koshi_fit_translate(arena, &bare, false, &t.program));
    t.stride = t.program.slot_count + 2 * CACHE_LINE_NUMBERS;
    KOSHI_NEW(arena, t.results, count);
    KOSHI_NEW(arena, t.slots, data->threads * t.stride);
    koshi_parallel_for(data->threads, koshi_divide_up(count, POINTS_AT_ONCE), tabulate, &t);
    *out = t.results;
    return KOSHI_OK;
}

static koshi_status load_table(loader *l) {
    koshi_fit_data *data = l->data;
    koshi_table_column *columns;
    int count = 0;
    KOSHI_NEW(l->arena, columns, data->variable_count + 1);
    for (int v = 0; v < data->variable_count; v++)
        if (data->variables[v].used && data->variables[v].column >= 0)
            columns[count++].index = data->variables[v].column;
    if (data->keys->group) {
        columns[count].as_labels = data->is_batch = true;
        KOSHI_TRY(koshi_find_column(&data->table, data->keys->group, koshi_where(data->keys->origin.node, "group"),
                                    &columns[count++].index));
    }
    koshi_table_rows rows;
    KOSHI_TRY(koshi_read_columns(&data->table, columns, count, &rows));
    for (koshi_variable *variable = data->variables; variable < data->variables + data->variable_count; variable++) {
        if (!variable->used || variable->column < 0)
            continue;
        variable->values = columns->values;
        variable->unit = (columns++)->unit;
        if (variable->unit)
            KOSHI_NEED(variable->label = koshi_format(l->arena, "%s, in %s", variable->label, variable->unit));
    }
    l->length = rows.count;
    l->groups = data->keys->group ? columns->values : NULL;
    l->group_count = rows.label_count;
    data->lines = rows.lines;
    data->labels = rows.labels;
    return KOSHI_OK;
}

static koshi_status take_values(loader *l, koshi_variable *variable, double *values, int64_t length) {
    if (l->length > 0 && length != l->length)
        return koshi_refuse(l->arena->diag, variable->where,
                            "'%s' has %" PRId64 " points to a curve where the rest of the data have %" PRId64
                            "; make them alike",
                            variable->name, length, l->length);
    l->length = length;
    variable->values = variable->used ? values : NULL;
    return KOSHI_OK;
}

static koshi_status load_array(loader *l, koshi_variable *variable) {
    koshi_fit_data *data = l->data;
    koshi_array array;
    KOSHI_TRY(koshi_read_npy(l->arena, variable->array_path, variable->where, &array));
    variable->shared = array.rank == 1;
    if (array.rank == 2 && data->is_batch && array.rows != data->curves)
        return koshi_refuse(l->arena->diag, variable->where,
                            "'%s' has %" PRId64 " curves where the rest of the data have %" PRId64 "; make them alike",
                            variable->name, array.rows, data->curves);
    data->is_batch = data->is_batch || array.rank == 2;
    data->curves = array.rank == 2 ? array.rows : data->curves;
    return take_values(l, variable, array.values, array.rank == 2 ? array.columns : array.rows);
}

enum { MISSING = -1, EXCLUDED = -2 };

static double value_at(const loader *l, const koshi_variable *variable, int64_t point) {
    return variable->values ? variable->values[variable->shared ? point % l->length : point] : 0;
}

/* A point that fails `where` is not missed, unless a gap is the reason. */
static bool is_excluded(const loader *l, const double *meets, int64_t point) {
    bool excluded = meets && meets[point] == 0;
    for (int i = 0; excluded && i < l->condition.length; i++)
        excluded = l->condition.code[i].operation != KOSHI_OP_VARIABLE ||
                   isfinite(value_at(l, &l->data->variables[l->condition.code[i].variable], point));
    return excluded;
}

/* Sets each point's curve, or why it has none. `*curve_of` stays NULL if the points can stay as they are. */
static koshi_status assign_points(const loader *l, int64_t **curve_of) {
    const koshi_fit_data *data = l->data;
    const int64_t total = data->curves * l->length;
    bool any_gap = false;
    for (koshi_variable *variable = data->variables; variable < data->variables + data->variable_count; variable++)
        for (int64_t i = 0, count = variable->shared ? l->length : total; variable->values && i < count; i++)
            any_gap |= !isfinite(variable->values[i]);
    if (!any_gap && !l->groups && !l->condition.length)
        return KOSHI_OK;
    double *meets = NULL;
    if (l->condition.length)
        KOSHI_TRY(evaluate(data, &l->condition, total, l->length, &meets));
    KOSHI_NEW(l->arena, *curve_of, total);
    for (int64_t i = 0; i < total; i++) {
        bool whole = (!l->groups || isfinite(l->groups[i])) && (!meets || !isnan(meets[i]));
        for (koshi_variable *variable = data->variables; variable < data->variables + data->variable_count; variable++)
            whole = whole && isfinite(value_at(l, variable, i));
        (*curve_of)[i] = is_excluded(l, meets, i) ? EXCLUDED
                         : !whole                 ? MISSING
                         : l->groups              ? (int64_t)l->groups[i]
                                                  : i / l->length;
    }
    koshi_free(l->arena, meets);
    return KOSHI_OK;
}

/* A group that `where` leaves out whole is no curve. The rows of an array keep their numbers. */
static koshi_status drop_excluded_groups(loader *l, int64_t *curve_of, int64_t total) {
    int64_t *number, kept = 0; /* each group's, plus one */
    KOSHI_NEW(l->arena, number, l->group_count);
    for (int64_t i = 0; i < total; i++)
        if (curve_of[i] != EXCLUDED && isfinite(l->groups[i]))
            number[(int64_t)l->groups[i]] = 1;
    for (int64_t group = 0; group < l->group_count; group++)
        if (number[group]) {
            l->data->labels[kept] = l->data->labels[group];
            number[group] = ++kept;
        }
    for (int64_t i = 0; i < total; i++)
        curve_of[i] = curve_of[i] < 0 ? curve_of[i] : number[curve_of[i]] - 1;
    l->group_count = kept;
    return KOSHI_OK;
}

static void warn_of_gaps(const loader *l, const int64_t *curve_of) {
    const koshi_fit_data *data = l->data;
    int64_t first = 0;
    while (curve_of[first] != MISSING)
        first++;
    koshi_warn(l->arena->diag, koshi_point_position(data, first, data->keys->origin.node->where),
               "%" PRId64 " %s%s with missing values %s left out%s", data->missing, data->keys->file ? "row" : "point",
               data->missing == 1 ? "" : "s", data->missing == 1 ? "was" : "were",
               data->lines && data->missing > 1 ? ", of which this is the first" : "");
}

/* A stable counting sort by curve. `place` holds each point's curve, and then its new position. */
static koshi_status gather_curves(const loader *l, int64_t *place, int64_t total) {
    koshi_fit_data *data = l->data;
    int64_t *next;
    KOSHI_NEW(l->arena, next, data->curves);
    for (int64_t i = 0; i < total; i++)
        *(place[i] == MISSING ? &data->missing : place[i] == EXCLUDED ? &data->excluded : &next[place[i]]) += 1;
    for (int64_t c = 0; c < data->curves; c++) {
        data->first[c + 1] = data->first[c] + next[c];
        next[c] = data->first[c];
    }
    if (data->missing > 0)
        warn_of_gaps(l, place);
    int *lines = NULL;
    if (data->lines)
        KOSHI_NEW(l->arena, lines, total);
    for (int64_t i = 0; i < total; i++) {
        place[i] = place[i] < 0 ? -1 : next[place[i]]++;
        if (lines && place[i] >= 0)
            lines[place[i]] = data->lines[i];
    }
    koshi_free(l->arena, data->lines);
    data->lines = lines;
    for (koshi_variable *variable = data->variables; variable < data->variables + data->variable_count; variable++) {
        if (!variable->values)
            continue;
        double *gathered;
        KOSHI_NEW(l->arena, gathered, data->first[data->curves]);
        for (int64_t i = 0; i < total; i++)
            if (place[i] >= 0)
                gathered[place[i]] = value_at(l, variable, i);
        koshi_free(l->arena, variable->values);
        variable->values = gathered;
        variable->shared = false;
    }
    koshi_free(l->arena, place);
    return KOSHI_OK;
}

static koshi_status arrange_points(loader *l) {
    koshi_fit_data *data = l->data;
    const int64_t total = data->curves * l->length;
    int64_t *curve_of = NULL;
    KOSHI_TRY(assign_points(l, &curve_of));
    if (l->groups && l->condition.length)
        KOSHI_TRY(drop_excluded_groups(l, curve_of, total));
    data->curves = l->groups ? l->group_count : data->curves;
    KOSHI_NEW(l->arena, data->first, data->curves + 1);
    if (curve_of)
        return gather_curves(l, curve_of, total);
    for (int64_t c = 0; c <= data->curves; c++)
        data->first[c] = c * l->length;
    return KOSHI_OK;
}

koshi_status koshi_load_data(koshi_fit_data *data) {
    loader l = {data, data->scope->arena};
    const koshi_position condition_is = koshi_where(data->keys->origin.node, "where");
    data->curves = 1;
    if (data->keys->where)
        KOSHI_TRY(koshi_compile_fit_formula(data,
                                            &(koshi_fit_names){.definitions = data->defined, .only_measured = true},
                                            data->keys->where, condition_is, &l.condition));
    koshi_use_variables(data, &l.condition, 0);
    if (data->keys->file)
        KOSHI_TRY(load_table(&l));
    for (koshi_variable *variable = data->variables; variable < data->variables + data->variable_count; variable++) {
        if (variable->array_path)
            KOSHI_TRY(load_array(&l, variable));
        if (variable->listed.count > 0) {
            variable->shared = true;
            KOSHI_TRY(take_values(&l, variable, variable->listed.values, variable->listed.count));
        }
    }
    KOSHI_TRY(arrange_points(&l));
    if (data->first[data->curves] == 0 && data->excluded > 0)
        return koshi_refuse(l.arena->diag, condition_is, "no point meets '%.80s'; check the condition and its units",
                            data->keys->where);
    if (data->first[data->curves] == 0)
        return koshi_refuse(l.arena->diag, data->keys->origin.node->where, "the data have no %s",
                            data->missing ? "point without a missing value; check the columns"
                                          : "points; give a list or {from, to, points} for a variable");
    for (koshi_variable *variable = data->variables; variable < data->variables + data->variable_count; variable++) {
        if (!variable->used || !variable->formula.code)
            continue;
        koshi_fit_column column;
        KOSHI_TRY(koshi_evaluate_over_data(data, &variable->formula, &column));
        variable->values = (double *)column.values;
        variable->shared = column.shared;
    }
    return KOSHI_OK;
}

koshi_status koshi_evaluate_over_data(const koshi_fit_data *data, const koshi_formula *formula, koshi_fit_column *out) {
    *out = (koshi_fit_column){.shared = data->missing + data->excluded == 0 && !data->keys->group};
    for (const koshi_instruction *step = formula->code; step < formula->code + formula->length; step++)
        if (step->operation == KOSHI_OP_VARIABLE) {
            out->values = data->variables[step->variable].values;
            out->shared = out->shared && data->variables[step->variable].shared;
        }
    if (formula->length == 1 && out->values)
        return KOSHI_OK;
    double *values;
    KOSHI_TRY(evaluate(data, formula, data->first[out->shared ? 1 : data->curves], data->first[1], &values));
    out->values = values;
    return KOSHI_OK;
}

koshi_position koshi_point_position(const koshi_fit_data *data, int64_t point, koshi_position otherwise) {
    return data->lines ? (koshi_position){data->table.path, data->lines[point], 1} : otherwise;
}
