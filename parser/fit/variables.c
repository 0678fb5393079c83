#include "parser/fit/variables.h"

#include "common/files.h"
#include "parser/fit/formulas.h"
#include "parser/fit/table_layout.h"
#include "parser/fit/touchstone.h"

#include <ctype.h>
#include <string.h>

int koshi_find_variable(const koshi_fit_data *data, const char *name) {
    int v = data->variable_count - 1;
    while (v >= 0 && strcmp(data->variables[v].name, name) != 0)
        v--;
    return v;
}

static koshi_status declare(koshi_fit_data *data, koshi_variable variable) {
    koshi_arena *arena = data->scope->arena;
    if (!koshi_is_name(variable.name))
        return koshi_refuse(arena->diag, variable.where,
                            "'%.80s' cannot name a variable; start with a letter, then use letters, digits and _",
                            variable.name);
    if (koshi_find_variable(data, variable.name) >= 0)
        return koshi_refuse(arena->diag, variable.where, "there are two variables called '%s'; rename one%s",
                            variable.name, data->keys->file && !data->keys->columns ? ", or list the 'columns'" : "");
    const bool headed = variable.column >= 0 && data->table.names && data->table.names[variable.column][0];
    variable.label = headed ? data->table.names[variable.column] : variable.name;
    KOSHI_APPEND(arena, data->variables, data->variable_count, variable);
    return KOSHI_OK;
}

/* `example` shows one entry. With `of_text`, each value must be a scalar. */
static koshi_status check_map(const koshi_fit_data *data, const koshi_node *map, const char *key, const char *example,
                              bool of_text) {
    enum { MOST_LISTED = 1000 };
    if (map && map->count > MOST_LISTED)
        return koshi_refuse(data->scope->arena->diag, map->where, "'%s' names over %d variables; use fewer", key,
                            MOST_LISTED);
    const koshi_node *wrong = map && map->kind != KOSHI_NODE_MAP ? map : NULL;
    for (int e = 0; map && !wrong && e < map->count; e++) {
        const koshi_node *value = map->entries[e].value;
        wrong = (value->kind == KOSHI_NODE_SCALAR ? !value->text[0] : of_text) ? value : NULL;
    }
    return wrong ? koshi_refuse(data->scope->arena->diag, wrong->where, "'%s' takes a value for each name; write {%s}",
                                key, example)
                 : KOSHI_OK;
}

koshi_status koshi_add_definitions(koshi_fit_data *data, const koshi_node *map, const char *key) {
    koshi_arena *arena = data->scope->arena;
    KOSHI_TRY(check_map(data, map, key, "rate: 1 / tau", true));
    for (int e = 0; map && e < map->count; e++) {
        if (!koshi_is_name(map->entries[e].key))
            return koshi_refuse(
                arena->diag, map->entries[e].where,
                "'%.80s' cannot be a name; start with a letter, then use letters, digits and _ (and put "
                "quotes round an expression that has a comma)",
                map->entries[e].key);
        KOSHI_APPEND(arena, data->definitions, data->definition_count, map->entries[e]);
    }
    return KOSHI_OK;
}

static koshi_status gather_likely_names(koshi_fit_data *data, const char *expressions, koshi_dialect *dialect) {
    koshi_arena *arena = data->scope->arena;
    const koshi_node *columns = data->keys->columns;
    const char **names = NULL;
    for (int e = 0; columns && e < columns->count; e++)
        if (!koshi_cell_is_number(
                (koshi_cell){columns->entries[e].value->text, (int)strlen(columns->entries[e].value->text)}))
            KOSHI_APPEND(arena, names, dialect->likely_name_count, columns->entries[e].value->text);
    if (data->keys->group && !isdigit((unsigned char)data->keys->group[0]))
        KOSHI_APPEND(arena, names, dialect->likely_name_count, data->keys->group);
    for (const char *at = expressions; !columns && *at; at += *at != '\0') {
        const size_t length = strcspn(at, " \t\n+-*/^(),<>=!");
        const char *word = length > 0 ? koshi_copy_text(arena, at, length) : "";
        KOSHI_NEED(word);
        if (koshi_is_name(word))
            KOSHI_APPEND(arena, names, dialect->likely_name_count, word);
        at += length;
    }
    dialect->likely_names = names;
    return KOSHI_OK;
}

/* Without `columns`: the header's names, and the positional ones wherever no name contradicts them. */
static koshi_status declare_default_columns(koshi_fit_data *data, const char *const *positional) {
    const koshi_table_file *table = &data->table;
    const koshi_position where = koshi_where(data->keys->origin.node, "file");
    int count = 0, named = 0;
    for (int c = 0; table->names && c < table->width; c++)
        if (koshi_is_name(table->names[c]))
            KOSHI_TRY(declare(data, (koshi_variable){table->names[c], .where = where, .column = c}));
    for (; positional[count]; count++)
        for (int c = 0; table->names && c < table->width; c++)
            if (koshi_same_word(table->names[c], positional[count])) {
                named++;
                if (koshi_find_variable(data, positional[count]) < 0)
                    KOSHI_TRY(declare(data, (koshi_variable){positional[count], .where = where, .column = c}));
            }
    /* A header in other words may also mean another order, or other units, if it heads more than an x and a y. */
    const bool by_position =
        named == 0 && table->width - table->has_row_names == count && (!table->names || count == 2);
    for (int c = 0; by_position && c < count; c++)
        if (!koshi_lookup(data->keys->generate, positional[c]))
            KOSHI_TRY(
                declare(data, (koshi_variable){positional[c], .where = where, .column = c + table->has_row_names}));
    if (data->variable_count == 0)
        return koshi_refuse(data->scope->arena->diag, where,
                            "'%s' has %d column%s and no header to name them; add 'columns: {%s: 1, %s: 2, ...}'%s",
                            table->path, table->width, table->width == 1 ? "" : "s", positional[0], positional[1],
                            table->array.values ? ", or list it under 'curves' if each row is a curve" : "");
    return KOSHI_OK;
}

/* Each parameter is a complex variable, made of two columns. */
static koshi_status declare_network(koshi_fit_data *data, const char *path, koshi_position where) {
    koshi_arena *arena = data->scope->arena;
    const double hertz = data->scope->unit[KOSHI_FREQUENCY];
    KOSHI_TRY(koshi_open_touchstone(arena, path, where, hertz, &data->table));
    for (int c = 0; c < data->table.width; c++)
        KOSHI_TRY(declare(data, (koshi_variable){data->table.names[c], .where = where, .is_part = c > 0, .column = c}));
    const koshi_label unit = koshi_with_prefix(hertz, "Hz");
    KOSHI_NEED(data->variables[0].label =
                   koshi_format(arena, "f (%s)", unit.text + (strncmp(unit.text, "1 ", 2) ? 0 : 2)));
    for (int c = 1; c < data->table.width; c += 2) {
        const char *part = data->table.names[c];
        koshi_variable variable = {koshi_copy_text(arena, part, strlen(part) - strlen("_real")), .where = where,
                                   .is_complex = true, .column = -1};
        KOSHI_NEED(variable.name);
        KOSHI_TRY(
            koshi_extend_formula(arena, &variable.formula,
                                 KOSHI_CODE({KOSHI_OP_VARIABLE, c}, {KOSHI_OP_VARIABLE, c + 1}, {KOSHI_OP_COMPLEX})));
        KOSHI_TRY(declare(data, variable));
    }
    return KOSHI_OK;
}

static koshi_status declare_table(koshi_fit_data *data, const char *expressions, const char *const *positional) {
    koshi_arena *arena = data->scope->arena;
    const koshi_data_keys *keys = data->keys;
    koshi_dialect dialect = {
        KOSHI_SEPARATORS[keys->separator], KOSHI_DECIMAL_MARKS[keys->decimal], keys->skip_lines, .dates = keys->dates,
        .is_grouped = keys->group,         .unit = data->scope->unit};
    KOSHI_TRY(gather_likely_names(data, expressions, &dialect));
    const char *path = koshi_locate_data(arena, data->input_path, keys->file);
    KOSHI_NEED(path);
    if (koshi_is_touchstone(path) && !keys->columns)
        return declare_network(data, path, koshi_where(keys->origin.node, "file"));
    KOSHI_TRY(koshi_open_table(arena, path, koshi_where(keys->origin.node, "file"), &dialect, &data->table));
    if (!keys->columns)
        return declare_default_columns(data, positional);
    for (const koshi_entry *entry = keys->columns->entries; entry < keys->columns->entries + keys->columns->count;
         entry++) {
        koshi_variable variable = {entry->key, .where = entry->where};
        KOSHI_TRY(koshi_find_column(&data->table, entry->value->text, entry->value->where, &variable.column));
        KOSHI_TRY(declare(data, variable));
    }
    return KOSHI_OK;
}

/* The dimension of the first number in a list or range, so that `{from: 1 GHz, ...}` can be read. */
static koshi_dimension dimension_of(const koshi_fit_data *data, const koshi_node *values) {
    koshi_quantity quantity;
    for (int e = 0; e < values->count; e++) {
        const koshi_node *value = values->entries[e].value;
        if (value->kind != KOSHI_NODE_SCALAR ||
            koshi_evaluate(data->scope, value->text, value->where, &quantity) != KOSHI_OK)
            break;
        for (koshi_dimension d = KOSHI_LENGTH; d < KOSHI_DIMENSIONS; d++)
            if (quantity.power[d] != 0)
                return d;
    }
    return KOSHI_PLAIN;
}

static koshi_status declare_generated(koshi_fit_data *data, const koshi_entry *entry) {
    koshi_variable variable = {entry->key, .where = entry->where, .column = -1};
    if (entry->value->kind == KOSHI_NODE_SCALAR) {
        KOSHI_TRY(koshi_compile_fit_formula(data, &(koshi_fit_names){.may_be_complex = true}, entry->value->text,
                                            entry->value->where, &variable.formula));
        variable.is_complex = koshi_formula_is_complex(&variable.formula);
    } else {
        enum { MOST_POINTS = 100000000 };
        const koshi_key key = {entry->key, KOSHI_KEY_VALUES, .dimension = dimension_of(data, entry->value),
                               .most = MOST_POINTS};
        KOSHI_TRY(koshi_read_value(data->scope, &key, entry->value, &variable.listed));
        for (int v = 0; v < variable.listed.count; v++) /* expressions work in the file's units */
            variable.listed.values[v] /= data->scope->unit[key.dimension];
    }
    return declare(data, variable);
}

koshi_status koshi_declare_data(koshi_fit_data *data, const char *expressions, const char *const *positional) {
    static const char *const table_keys[] = {"columns", "group", "separator", "decimal", "dates", "skip_lines"};
    koshi_arena *arena = data->scope->arena;
    const koshi_data_keys *keys = data->keys;
    const koshi_node *node = keys->origin.node;
    if (keys->file && keys->curves)
        return koshi_refuse(arena->diag, koshi_where(node, "curves"),
                            "'data' has both 'file' and 'curves'; remove one");
    if (!keys->file && !keys->curves && !keys->generate)
        return koshi_refuse(arena->diag, node->where, "'data' has no points; add 'file', 'curves' or 'generate'");
    for (size_t k = 0; !keys->file && k < KOSHI_COUNT(table_keys); k++)
        if (koshi_lookup(node, table_keys[k]))
            return koshi_refuse(arena->diag, koshi_where(node, table_keys[k]),
                                "'%s' describes a 'file'; add one or remove it", table_keys[k]);
    KOSHI_TRY(check_map(data, keys->columns, "columns", "x: time, y: 2", true));
    KOSHI_TRY(check_map(data, keys->curves, "curves", "y: curves.npy", true));
    KOSHI_TRY(check_map(data, keys->generate, "generate", "x: [1, 2, 3], y: 2 * x", false));
    if (keys->file)
        KOSHI_TRY(declare_table(data, expressions, positional));
    for (int e = 0; keys->curves && e < keys->curves->count; e++) {
        const koshi_entry *entry = &keys->curves->entries[e];
        koshi_variable variable = {entry->key, .where = entry->value->where, .column = -1};
        KOSHI_NEED(variable.array_path = koshi_locate_data(arena, data->input_path, entry->value->text));
        KOSHI_TRY(declare(data, variable));
    }
    for (int e = 0; keys->generate && e < keys->generate->count; e++)
        KOSHI_TRY(declare_generated(data, &keys->generate->entries[e]));
    return KOSHI_OK;
}
