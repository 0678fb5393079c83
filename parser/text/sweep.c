#include "parser/text/sweep.h"

#include "parser/text/input.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool koshi_has_sweep(const koshi_node *root) {
    const koshi_node *sweep = koshi_lookup(root, "sweep");
    return sweep && (sweep->kind == KOSHI_NODE_SCALAR ? sweep->text[0] != '\0' : sweep->count > 0);
}

static koshi_status find_parameter(const koshi_scope *scope, const koshi_entry *entry, const koshi_parameter **out) {
    koshi_speller speller = {.word = entry->key};
    for (int p = 0; p < scope->parameter_count; p++) {
        *out = &scope->parameters[p];
        if (strcmp((*out)->name, entry->key) == 0)
            return KOSHI_OK;
        koshi_consider_spelling(&speller, (*out)->name);
    }
    if (speller.best)
        return koshi_refuse(scope->arena->diag, entry->where,
                            "there is no parameter '%.80s' to sweep; did you mean '%s'?", entry->key, speller.best);
    return koshi_refuse(scope->arena->diag, entry->where,
                        "there is no parameter '%.80s' to sweep; add it under 'parameters' and use it in the file",
                        entry->key);
}

static koshi_dimension dimension_of(const koshi_quantity *quantity) {
    koshi_dimension dimension = KOSHI_PLAIN;
    while (dimension < KOSHI_DIMENSIONS && !koshi_quantity_fits(quantity, dimension))
        dimension++;
    return dimension < KOSHI_DIMENSIONS ? dimension : KOSHI_PLAIN;
}

/* That of the parameter if it has a unit, or else of the first value that has one. */
static koshi_dimension axis_dimension(const koshi_scope *scope, const koshi_parameter *parameter,
                                      const koshi_node *values) {
    koshi_dimension dimension = dimension_of(&parameter->quantity);
    for (int v = -1; dimension == KOSHI_PLAIN && v < values->count; v++) {
        const koshi_node *value = v < 0 ? values : values->entries[v].value;
        koshi_quantity quantity;
        if (value->kind == KOSHI_NODE_SCALAR && koshi_evaluate(scope, value->text, value->where, &quantity) == KOSHI_OK)
            dimension = dimension_of(&quantity);
    }
    return dimension;
}

static koshi_status read_axis(const koshi_scope *scope, const koshi_entry *entry, bool fixed, koshi_sweep_axis *axis) {
    const koshi_parameter *parameter;
    KOSHI_TRY(find_parameter(scope, entry, &parameter));
    const koshi_key key = {
        .name = entry->key, .type = KOSHI_KEY_VALUES, .dimension = axis_dimension(scope, parameter, entry->value)};
    axis->name = entry->key;
    KOSHI_TRY(koshi_read_value(scope, &key, entry->value, &axis->values));
    if (fixed) {
        axis->values.count = 1;
        axis->values.values[0] = parameter->quantity.value;
    }
    /* Fifteen digits drop the rounding noise of ranges and of the trip through SI units, but not a large seed's end. */
    for (int v = 0; !fixed && v < axis->values.count && v < KOSHI_MAX_SWEEP_POINTS; v++) {
        char digits[40];
        const double value = axis->values.values[v] / scope->unit[key.dimension];
        snprintf(digits, sizeof digits, value < 1e15 ? "%.15g" : "%.17g", value);
        axis->values.values[v] = strtod(digits, NULL);
    }
    return KOSHI_OK;
}

/* Whether the axis's values come out the same in another scope. One in which they have none is left to its point. */
static koshi_status compare_axis(const koshi_scope *other, const koshi_entry *entry, const koshi_sweep_axis *axis,
                                 bool *same) {
    koshi_sweep_axis again;
    const koshi_status status = read_axis(other, entry, false, &again);
    *same = status != KOSHI_OK || again.values.count == axis->values.count;
    for (int v = 0; status == KOSHI_OK && *same && v < axis->values.count; v++)
        *same = again.values.values[v] == axis->values.values[v];
    return status == KOSHI_EINPUT ? KOSHI_OK : status;
}

/* Each axis is read once, with the values under `parameters`, so none can follow another. */
static koshi_status require_independence(const koshi_scope *scope, const koshi_node *root, const char *const *settings,
                                         int setting_count, const koshi_sweep_grid *grid, int moved) {
    const koshi_entry *entries = koshi_lookup(root, "sweep")->entries;
    const koshi_sweep_axis *axis = &grid->axes[moved];
    const koshi_parameter *usual;
    const char **more;
    KOSHI_TRY(find_parameter(scope, &entries[moved], &usual));
    KOSHI_NEW(scope->arena, more, setting_count + 1);
    for (int s = 0; s < setting_count; s++)
        more[s] = settings[s];
    const double value = axis->values.values[axis->values.values[0] == usual->quantity.value];
    KOSHI_NEED(more[setting_count] = koshi_format(scope->arena, "%s=%.17g", axis->name, value));
    koshi_scope other;
    const koshi_status status =
        koshi_make_scope(scope->arena, &(koshi_input){.root = root}, more, setting_count + 1, &other);
    bool same = true;
    for (int a = 0; status == KOSHI_OK && a < grid->axis_count; a++) {
        if (a != moved && !koshi_setting_for(entries[a].key, settings, setting_count))
            KOSHI_TRY(compare_axis(&other, &entries[a], &grid->axes[a], &same));
        if (!same)
            return koshi_refuse(
                scope->arena->diag, entries[a].where,
                "the values of '%.80s' depend on '%.80s', which is swept too; sweep a ratio or an offset, "
                "and work '%.80s' out from it under 'parameters'",
                entries[a].key, axis->name, entries[a].key);
    }
    if (status == KOSHI_ENOMEM)
        return status;
    scope->arena->diag->error[0] = '\0';
    return KOSHI_OK;
}

koshi_status koshi_read_sweep(const koshi_scope *scope, const koshi_node *root, const char *const *settings,
                              int setting_count, koshi_sweep_grid *out) {
    const koshi_node *sweep = koshi_lookup(root, "sweep");
    if (sweep->kind != KOSHI_NODE_MAP)
        return koshi_refuse(scope->arena->diag, sweep->where,
                            "'sweep' takes parameters with their values; write {name: [1, 2, 3]}");
    *out = (koshi_sweep_grid){.axis_count = sweep->count, .point_count = 1};
    KOSHI_NEW(scope->arena, out->axes, out->axis_count);
    for (int a = 0; a < out->axis_count; a++) {
        const koshi_entry *entry = &sweep->entries[a];
        KOSHI_TRY(
            read_axis(scope, entry, koshi_setting_for(entry->key, settings, setting_count) != NULL, &out->axes[a]));
        if ((int64_t)out->point_count * out->axes[a].values.count > KOSHI_MAX_SWEEP_POINTS)
            return koshi_refuse(scope->arena->diag, entry->where, "the sweep has over %d points; use fewer values",
                                KOSHI_MAX_SWEEP_POINTS);
        out->point_count *= out->axes[a].values.count;
    }
    for (int a = 0; a < out->axis_count; a++)
        if (out->axes[a].values.count > 1) {
            koshi_warn_if_unused(scope->arena->diag, root, out->axes[a].name, sweep->entries[a].where);
            KOSHI_TRY(require_independence(scope, root, settings, setting_count, out, a));
        }
    return KOSHI_OK;
}

double koshi_sweep_value(const koshi_sweep_grid *grid, int point, int axis) {
    for (int later = grid->axis_count - 1; later > axis; later--)
        point /= grid->axes[later].values.count;
    return grid->axes[axis].values.values[point % grid->axes[axis].values.count];
}
