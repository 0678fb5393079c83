#include "parser/text/input.h"

#include <string.h>

enum { MAX_PARAMETERS = 10000 };

const char *const koshi_kind_names[] = {"fdtd", "ising", "fit", NULL};

typedef struct {
    koshi_origin origin;
    const char *length, *frequency, *time;
} unit_names;

static const koshi_key unit_keys[] = {
    {KOSHI_KEY(unit_names, length, TEXT), "such as `mm`, `um`, `mil` or `in`", .fallback = "m"},
    {KOSHI_KEY(unit_names, frequency, TEXT), "such as `MHz` or `GHz`", .fallback = "Hz"},
    {KOSHI_KEY(unit_names, time, TEXT), "such as `ns` or `ps`", .fallback = "s"},
};
const koshi_table koshi_units_table = KOSHI_TABLE("'units'", unit_names, unit_keys);

static koshi_status read_units(const koshi_node *node, koshi_scope *scope) {
    unit_names names = {0};
    KOSHI_TRY(koshi_read_record(scope, &koshi_units_table, node, &names));
    const char *const given[] = {names.length, names.frequency, names.time};
    for (int u = 0; u < 3; u++) {
        const koshi_dimension dimension = KOSHI_LENGTH + u;
        koshi_unit unit;
        if (!koshi_find_unit(given[u], strlen(given[u]), &unit) || unit.dimension != dimension)
            return koshi_refuse(scope->arena->diag, koshi_where(node, unit_keys[u].name),
                                "'%s' is not a unit of %s; use one %s, minding the letter case", given[u],
                                unit_keys[u].name, unit_keys[u].help);
        scope->unit[dimension] = unit.size;
    }
    return KOSHI_OK;
}

const char *koshi_setting_for(const char *name, const char *const *settings, int setting_count) {
    const size_t length = strlen(name);
    for (int s = setting_count - 1; s >= 0; s--)
        if (strncmp(settings[s], name, length) == 0 && settings[s][length] == '=')
            return settings[s] + length + 1;
    return NULL;
}

static koshi_status check_setting(koshi_arena *arena, const koshi_node *parameters, const char *setting) {
    const char *name = koshi_copy_text(arena, setting, strcspn(setting, "="));
    KOSHI_NEED(name);
    if (!strchr(setting, '='))
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "--set %s has no value; write --set NAME=VALUE", setting);
    if (koshi_lookup(parameters, name))
        return KOSHI_OK;
    koshi_speller speller = {.word = name};
    for (int p = 0; parameters && p < parameters->count; p++)
        koshi_consider_spelling(&speller, parameters->entries[p].key);
    if (speller.best)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "--set: the file has no parameter '%s'; did you mean '%s'?",
                            name, speller.best);
    return koshi_refuse(arena->diag, KOSHI_NOWHERE, "--set: the file has no parameter '%s'; add it under 'parameters'",
                        name);
}

koshi_status koshi_make_scope(koshi_arena *arena, const koshi_input *input, const char *const *settings,
                              int setting_count, koshi_scope *out) {
    *out = koshi_empty_scope(arena);
    KOSHI_TRY(read_units(koshi_lookup(input->root, "units"), out));
    const koshi_node *parameters = koshi_lookup(input->root, "parameters");
    if (parameters && parameters->kind != KOSHI_NODE_MAP && (!parameters->text || parameters->text[0]))
        return koshi_refuse(arena->diag, parameters->where, "'parameters' takes names with values; write {name: 1.5}");
    if (parameters && parameters->count > MAX_PARAMETERS)
        return koshi_refuse(arena->diag, parameters->where, "there are over %d parameters; use fewer", MAX_PARAMETERS);
    for (int s = 0; s < setting_count; s++)
        KOSHI_TRY(check_setting(arena, parameters, settings[s]));

    for (int p = 0; parameters && p < parameters->count; p++) {
        const koshi_entry *entry = &parameters->entries[p];
        if (!koshi_is_name(entry->key))
            return koshi_refuse(arena->diag, entry->where,
                                "'%s' cannot name a parameter; start with a letter, then use letters, digits and _ "
                                "(and a comma is not a decimal point)",
                                entry->key);
        const char *set = koshi_setting_for(entry->key, settings, setting_count),
                   *text = set ? set : entry->value->text;
        const koshi_position where = set ? (koshi_position){"--set", 0, 0} : entry->value->where;
        if (!text || !text[0])
            return koshi_refuse(arena->diag, where, "parameter '%s' takes one number or expression; give one",
                                entry->key);
        koshi_parameter parameter = {.name = entry->key};
        KOSHI_TRY(koshi_evaluate(out, text, where, &parameter.quantity));
        KOSHI_TRY(koshi_define_parameter(out, parameter));
    }
    return KOSHI_OK;
}

koshi_status koshi_parse_kind(koshi_arena *arena, const char *name, koshi_kind *out) {
    const koshi_scope scope = koshi_empty_scope(arena);
    const koshi_key key = {"kind", KOSHI_KEY_WORD, .words = koshi_kind_names};
    int index;
    KOSHI_TRY(koshi_read_value(&scope, &key, &(koshi_node){.text = name}, &index));
    *out = (koshi_kind)index;
    return KOSHI_OK;
}

static bool mentions(const koshi_node *node, const char *name) {
    for (int e = 0; e < node->count; e++)
        if (mentions(node->entries[e].value, name))
            return true;
    return node->kind == KOSHI_NODE_SCALAR && koshi_text_mentions(node->text, name);
}

void koshi_warn_if_unused(koshi_diagnostics *diag, const koshi_node *root, const char *name, koshi_position where) {
    for (const koshi_entry *entry = root->entries; entry < root->entries + root->count; entry++)
        if (strcmp(entry->key, "title") != 0 && strcmp(entry->key, "sweep") != 0 && mentions(entry->value, name))
            return;
    koshi_warn(diag, where,
               "nothing in the file uses the parameter '%.80s', so its value changes nothing; write its name where "
               "the number belongs",
               name);
}
