/* The manual's key reference, made from the tables that the parser reads by. */
#include "parser/text/schema.h"

#include <string.h>

static void list_words(koshi_text *out, const char *const *words, unsigned chosen) {
    const char *separator = "";
    for (int w = 0; words[w]; w++)
        if (chosen >> w & 1) {
            koshi_append(out, "%s`%s`", separator, words[w]);
            separator = ", ";
        }
}

void koshi_describe_value(koshi_text *out, const koshi_key *key) {
    static const char *const forms[] = {[KOSHI_KEY_NUMBER] = "number",
                                        [KOSHI_KEY_INTEGER] = "whole number",
                                        [KOSHI_KEY_COUNT] = "whole number",
                                        [KOSHI_KEY_FLAG] = "`true` or `false`",
                                        [KOSHI_KEY_WORD] = "",
                                        [KOSHI_KEY_WORDS] = "any of ",
                                        [KOSHI_KEY_TEXT] = "text",
                                        [KOSHI_KEY_VALUES] = "number, list or range",
                                        [KOSHI_KEY_PAIR] = "one number or two",
                                        [KOSHI_KEY_POINT] = "[x, y, z]",
                                        [KOSHI_KEY_TRIPLE] = "number or [x, y, z]",
                                        [KOSHI_KEY_RECORD] = "map",
                                        [KOSHI_KEY_RECORDS] = "list of maps",
                                        [KOSHI_KEY_NAMED] = "named maps",
                                        [KOSHI_KEY_CUSTOM] = "",
                                        [KOSHI_KEY_ENVELOPE] = ""};
    koshi_append(out, "%s", key->form ? key->form : forms[key->type]);
    if (key->words)
        list_words(out, key->words, ~0U);
    if (key->dimension != KOSHI_PLAIN)
        koshi_append(out, " (%s)", strchr(koshi_dimension_name(key->dimension), ' ') + 1);
    if (key->range == KOSHI_BETWEEN)
        koshi_append(out, ", %g to %g", key->min, key->max);
    else if (key->range != KOSHI_ANY)
        koshi_append(out, key->range == KOSHI_POSITIVE ? ", > 0" : ", ≥ 0");
}

/* A table, and all the places where it is used. */
typedef struct {
    const koshi_table *table;
    koshi_text paths;
} section;
typedef KOSHI_LIST(section) section_list;

static koshi_status gather_sections(koshi_arena *arena, const koshi_table *table, const char *path, section_list *all) {
    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++) {
        if (!key->table)
            continue;
        int s = 0;
        while (s < all->count && all->items[s].table != key->table)
            s++;
        const bool is_new = s == all->count;
        if (is_new)
            KOSHI_APPEND(arena, all->items, all->count, (section){key->table, {.arena = arena}});
        koshi_append(&all->items[s].paths, "%s`%s%s`", is_new ? "" : ", ", path, key->name);
        KOSHI_TRY(koshi_text_status(&all->items[s].paths));
        const char *inner = koshi_format(arena, "%s%s.", path, key->name);
        KOSHI_NEED(inner);
        KOSHI_TRY(is_new ? gather_sections(arena, key->table, inner, all) : KOSHI_OK);
    }
    return KOSHI_OK;
}

static void list_keys(koshi_text *out, const koshi_table *table) {
    koshi_append(out, "| key | value | default | meaning |\n|---|---|---|---|\n");
    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++) {
        koshi_append(out, "| `%s` | ", key->name);
        koshi_describe_value(out, key);
        koshi_append(out, " | %s | ", key->required ? "required" : key->fallback ? key->fallback : "");
        if (key->only) {
            list_words(out, table->keys[0].words, key->only);
            koshi_append(out, ": ");
        }
        koshi_append(out, "%s |\n", key->help);
    }
}

void koshi_describe_table(koshi_text *out, const koshi_table *table) {
    section_list all = {0};
    if (gather_sections(out->arena, table, "", &all) != KOSHI_OK) {
        out->failed = true;
        return;
    }
    list_keys(out, table);
    for (int s = 0; s < all.count; s++) {
        koshi_append(out, "\n## %s\n\n", all.items[s].paths.data);
        list_keys(out, all.items[s].table);
    }
}
