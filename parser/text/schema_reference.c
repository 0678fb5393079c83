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

static bool has_sibling_table(const koshi_table *table, const koshi_key *key) {
    for (const koshi_key *earlier = table->keys; earlier < key; earlier++)
        if (earlier->table == key->table)
            return true;
    return false;
}

static void describe(koshi_text *out, const koshi_table *table, const char *path) {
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
    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++) {
        if (!key->table || has_sibling_table(table, key))
            continue;
        koshi_append(out, "\n## ");
        for (const koshi_key *same = key; same < table->keys + table->key_count; same++)
            if (same->table == key->table)
                koshi_append(out, "%s`%s%s`", same == key ? "" : ", ", path, same->name);
        koshi_append(out, "\n\n");
        const char *inner = koshi_format(out->arena, "%s%s.", path, key->name);
        if (inner)
            describe(out, key->table, inner);
        else
            out->failed = true;
    }
}

void koshi_describe_table(koshi_text *out, const koshi_table *table) {
    describe(out, table, "");
}
