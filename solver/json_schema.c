#include "solver/json_schema.h"

#include "solver/job.h"

#include <stdlib.h>
#include <string.h>

/* One object or array, with what the last argument writes inside it. */
#define OBJECT(json, key, ...) (koshi_json_open(json, key, '{'), __VA_ARGS__, koshi_json_close(json, '}'))
#define ARRAY(json, key, ...) (koshi_json_open(json, key, '['), __VA_ARGS__, koshi_json_close(json, ']'))

static void write_record(koshi_json *json, const koshi_table *table);

static void write_list(koshi_json *json, const char *key, const char *const *texts) {
    koshi_json_open(json, key, '[');
    for (; *texts; texts++)
        koshi_json_text(json, NULL, *texts);
    koshi_json_close(json, ']');
}
#define TYPES(json, ...) write_list(json, "type", (const char *const[]){__VA_ARGS__, NULL})

/* A string is an expression, or a number with a unit. */
static void write_number(koshi_json *json, const koshi_key *key) {
    TYPES(json, key->type == KOSHI_KEY_INTEGER || key->type == KOSHI_KEY_COUNT ? "integer" : "number", "string");
    if (key->range == KOSHI_POSITIVE || key->range == KOSHI_NOT_NEGATIVE)
        koshi_json_number(json, key->range == KOSHI_POSITIVE ? "exclusiveMinimum" : "minimum", 0);
    if (key->range == KOSHI_BETWEEN && (key->dimension == KOSHI_PLAIN || key->dimension == KOSHI_ANGLE)) {
        koshi_json_number(json, "minimum", key->min);
        koshi_json_number(json, "maximum", key->max);
    }
}

/* The parser ignores the case of words, and JSON Schema's patterns have no switch for that. */
static void write_pattern(koshi_json *json, const char *const *words, int count) {
    koshi_text pattern = {.arena = json->text.arena};
    for (int w = 0; w < count && words[w]; w++) {
        koshi_append(&pattern, w ? "|" : "^(");
        for (const char *c = words[w]; *c; c++)
            if (*c >= 'a' && *c <= 'z')
                koshi_append(&pattern, "[%c%c]", *c, *c - 'a' + 'A');
            else
                koshi_append(&pattern, "%s%c", strchr("+.*?()[]{}|^$\\", *c) ? "\\" : "", *c);
    }
    koshi_append(&pattern, ")$");
    json->text.failed = json->text.failed || pattern.failed;
    koshi_json_text(json, "type", "string");
    koshi_json_text(json, "pattern", pattern.failed ? "" : pattern.data);
}

static void write_word_choices(koshi_json *json, const char *const *words) {
    OBJECT(json, NULL, write_list(json, "enum", words));
    OBJECT(json, NULL, write_pattern(json, words, INT32_MAX));
}

static void write_word(koshi_json *json, const char *const *words) {
    ARRAY(json, "anyOf", write_word_choices(json, words));
}

static void write_number_list(koshi_json *json, const koshi_key *key, int length) {
    koshi_json_text(json, "type", "array");
    koshi_json_number(json, "minItems", length ? length : 1);
    if (length)
        koshi_json_number(json, "maxItems", length);
    OBJECT(json, "items", write_number(json, key));
}

static void write_numbers(koshi_json *json, const koshi_key *key) {
    static const koshi_key range_keys[] = {
        {"from", KOSHI_KEY_NUMBER, .help = "the first value", .required = true},
        {"to", KOSHI_KEY_NUMBER, .help = "the last value", .required = true},
        {"points", KOSHI_KEY_INTEGER, .help = "how many, evenly spaced", .required = true, .range = KOSHI_POSITIVE}};
    static const koshi_table range = KOSHI_TABLE("a range", koshi_origin, range_keys);
    koshi_json_open(json, "anyOf", '[');
    OBJECT(json, NULL, write_number(json, key));
    OBJECT(json, NULL,
           write_number_list(json, key,
                             key->type == KOSHI_KEY_PAIR     ? 2
                             : key->type == KOSHI_KEY_TRIPLE ? 3
                                                             : 0));
    if (key->type == KOSHI_KEY_VALUES)
        OBJECT(json, NULL, write_record(json, &range));
    koshi_json_close(json, ']');
}

static void write_key(koshi_json *json, const koshi_key *key);

/* The alternatives for one record: its map, and the bare value that may stand for it. */
static void write_record_choices(koshi_json *json, const koshi_table *table) {
    OBJECT(json, NULL, write_record(json, table));
    for (const koshi_key *key = table->keys; table->shorthand && key < table->keys + table->key_count; key++)
        if (strcmp(key->name, table->shorthand) == 0)
            OBJECT(json, NULL, write_key(json, key));
}

static void write_records(koshi_json *json, const koshi_key *key) {
    koshi_json_open(json, "anyOf", '[');
    if (key->type == KOSHI_KEY_RECORDS || key->type == KOSHI_KEY_NAMED) {
        const bool named = key->type == KOSHI_KEY_NAMED;
        koshi_json_open(json, NULL, '{');
        koshi_json_text(json, "type", named ? "object" : "array");
        koshi_json_open(json, named ? "additionalProperties" : "items", '{');
        koshi_json_open(json, "anyOf", '[');
        write_record_choices(json, key->table);
        if (named)
            OBJECT(json, NULL, koshi_json_text(json, "type", "null"));
        koshi_json_close(json, ']');
        koshi_json_close(json, '}');
        koshi_json_close(json, '}');
    }
    if (key->type != KOSHI_KEY_NAMED)
        write_record_choices(json, key->table);
    OBJECT(json, NULL, koshi_json_text(json, "type", "null")); /* all that is under the key is commented out */
    koshi_json_close(json, ']');
}

/* A word, or whatever else the key's own reader takes. */
static void write_custom(koshi_json *json, const koshi_key *key) {
    koshi_json_open(json, "anyOf", '[');
    if (key->words)
        write_word_choices(json, key->words);
    if (key->table)
        write_record_choices(json, key->table);
    koshi_json_open(json, NULL, '{');
    if (key->words && !key->form)
        TYPES(json, "object", "array");
    koshi_json_close(json, '}');
    koshi_json_close(json, ']');
}

static void write_value(koshi_json *json, const koshi_key *key) {
    static const char *const flag_words[] = {"true", "false", "yes", "no", "on", "off", NULL};
    switch (koshi_key_holds_record(key) ? KOSHI_KEY_RECORD : key->type) {
    case KOSHI_KEY_NUMBER:
    case KOSHI_KEY_INTEGER:
    case KOSHI_KEY_COUNT:
        write_number(json, key);
        break;
    case KOSHI_KEY_FLAG:
        koshi_json_open(json, "anyOf", '[');
        OBJECT(json, NULL, koshi_json_text(json, "type", "boolean"));
        OBJECT(json, NULL, write_pattern(json, flag_words, INT32_MAX));
        koshi_json_close(json, ']');
        break;
    case KOSHI_KEY_WORD:
        write_word(json, key->words);
        break;
    case KOSHI_KEY_WORDS:
        koshi_json_open(json, "anyOf", '[');
        write_word_choices(json, key->words);
        koshi_json_open(json, NULL, '{');
        koshi_json_text(json, "type", "array");
        OBJECT(json, "items", write_word(json, key->words));
        koshi_json_close(json, '}');
        koshi_json_close(json, ']');
        break;
    case KOSHI_KEY_TEXT:
        TYPES(json, "string", "number", "boolean", "null");
        if (koshi_key_names_files(key))
            koshi_json_text(json, "format", "path");
        break;
    case KOSHI_KEY_VALUES:
    case KOSHI_KEY_PAIR:
    case KOSHI_KEY_TRIPLE:
        write_numbers(json, key);
        break;
    case KOSHI_KEY_POINT:
        write_number_list(json, key, 3);
        break;
    case KOSHI_KEY_RECORD:
    case KOSHI_KEY_RECORDS:
    case KOSHI_KEY_NAMED:
        write_records(json, key);
        break;
    default:
        if (key->type == KOSHI_KEY_ENVELOPE && key->words)
            write_word(json, key->words);
        else if (strcmp(key->name, "koshi") == 0)
            koshi_json_number(json, "const", KOSHI_FORMAT_VERSION);
        else if (!key->words && key->form && strncmp(key->form, "named ", strlen("named ")) == 0)
            TYPES(json, "object", "null");
        else if (key->words || key->table)
            write_custom(json, key);
    }
}

static void write_key(koshi_json *json, const koshi_key *key) {
    koshi_text help = {.arena = json->text.arena};
    koshi_append(&help, "%s (", key->help ? key->help : key->name);
    koshi_describe_value(&help, key);
    koshi_append(&help, "%s%s)", key->fallback ? "; default " : "", key->fallback ? key->fallback : "");
    json->text.failed = json->text.failed || help.failed;
    koshi_json_text(json, "description", help.failed ? "" : help.data);
    if (key->fallback) {
        char *end;
        const double number = strtod(key->fallback, &end);
        if (key->type == KOSHI_KEY_FLAG)
            koshi_json_flag(json, "default", strcmp(key->fallback, "true") == 0);
        else if (!*end)
            koshi_json_number(json, "default", number);
        else
            koshi_json_text(json, "default", key->fallback);
    }
    write_value(json, key);
}

static bool belongs(const koshi_key *key, int variant) {
    return key->only == 0 || (variant >= 0 && (key->only >> variant & 1));
}

static void write_keys(koshi_json *json, const koshi_table *table, int variant, bool closed) {
    koshi_json_open(json, "properties", '{');
    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++)
        if (belongs(key, variant))
            OBJECT(json, key->name, write_key(json, key));
    koshi_json_close(json, '}');
    koshi_json_open(json, "required", '[');
    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++)
        if (key->required && belongs(key, variant))
            koshi_json_text(json, NULL, key->name);
    koshi_json_close(json, ']');
    if (closed)
        koshi_json_flag(json, "additionalProperties", false);
}

/* The keys that apply when `selector` is one word. */
static void write_variant(koshi_json *json, const char *selector, const char *const *word, const koshi_table *table,
                          int variant) {
    koshi_json_open(json, NULL, '{');
    koshi_json_text(json, "title", *word);
    koshi_json_open(json, "if", '{');
    ARRAY(json, "required", koshi_json_text(json, NULL, selector));
    koshi_json_open(json, "properties", '{');
    OBJECT(json, selector, write_pattern(json, word, 1));
    koshi_json_close(json, '}');
    koshi_json_close(json, '}');
    OBJECT(json, "then", write_keys(json, table, variant, true));
    koshi_json_close(json, '}');
}

static void write_record(koshi_json *json, const koshi_table *table) {
    bool varies = false;
    for (size_t k = 0; k < table->key_count; k++)
        varies = varies || table->keys[k].only;
    koshi_json_text(json, "type", "object");
    write_keys(json, table, -1, !varies);
    if (!varies)
        return;
    koshi_json_open(json, "allOf", '[');
    for (int variant = 0; table->keys[0].words[variant]; variant++)
        write_variant(json, table->keys[0].name, &table->keys[0].words[variant], table, variant);
    koshi_json_close(json, ']');
}

koshi_status koshi_write_json_schema(koshi_arena *arena, koshi_text *out) {
    static const koshi_key shared_keys[] = {KOSHI_ENVELOPE_KEYS};
    koshi_json json = {.text.arena = arena};
    koshi_json_open(&json, NULL, '{');
    koshi_json_text(&json, "$schema", "http://json-schema.org/draft-07/schema#");
    koshi_json_text(&json, "title", "koshi " KOSHI_VERSION " input");
    koshi_json_text(&json, "type", "object");
    write_keys(&json, &(koshi_table)KOSHI_TABLE("an input", koshi_origin, shared_keys), -1, false);
    koshi_json_open(&json, "allOf", '[');
    for (koshi_kind kind = 0; koshi_kind_names[kind]; kind++)
        write_variant(&json, "kind", &koshi_kind_names[kind], koshi_driver_for(kind)->schema, -1);
    koshi_json_close(&json, ']');
    koshi_json_close(&json, '}');
    *out = json.text;
    return koshi_text_status(out);
}
