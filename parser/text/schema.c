#include "parser/text/schema.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef KOSHI_LIST(char) any_list;

static koshi_status require_scalar(const koshi_scope *scope, const koshi_key *key, const koshi_node *node) {
    const bool is_map = node->kind == KOSHI_NODE_MAP;
    if (node->kind != KOSHI_NODE_SCALAR)
        return koshi_refuse(scope->arena->diag, node->where,
                            "'%s' takes a single value here, not a %s; remove the %s%s", key->name,
                            is_map ? "map" : "list", is_map ? "braces" : "brackets",
                            key->type == KOSHI_KEY_NUMBER && node->count > 1
                                ? ", or give it a parameter and list the values under 'sweep'"
                                : "");
    if (!node->text[0] && key->type != KOSHI_KEY_TEXT)
        return koshi_refuse(scope->arena->diag, node->where, "'%s' has no value; give one or remove the key",
                            key->name);
    return KOSHI_OK;
}

static koshi_status check_range(const koshi_scope *scope, const koshi_key *key, koshi_position where, double value) {
    koshi_diagnostics *diag = scope->arena->diag;
    const double unit = scope->unit[key->dimension];
    if (!isfinite(value))
        return koshi_refuse(diag, where, "'%s' is too large; check its unit", key->name);
    if (key->range == KOSHI_POSITIVE && !(value > 0))
        return koshi_refuse(diag, where, "'%s' is %g; it must be above zero", key->name, value / unit);
    if (key->range == KOSHI_NOT_NEGATIVE && !(value >= 0))
        return koshi_refuse(diag, where, "'%s' is %g; it must not be negative", key->name, value / unit);
    if (key->range == KOSHI_BETWEEN && !(value >= key->min && value <= key->max))
        return koshi_refuse(diag, where, "'%s' is %.12g; it must be from %.12g to %.12g", key->name, value / unit,
                            key->min / unit, key->max / unit);
    return KOSHI_OK;
}

static koshi_status read_number(const koshi_scope *scope, const koshi_key *key, const koshi_node *node, double *out) {
    koshi_quantity quantity;
    KOSHI_TRY(require_scalar(scope, key, node));
    KOSHI_TRY(koshi_evaluate(scope, node->text, node->where, &quantity));
    if (!koshi_quantity_fits(&quantity, key->dimension))
        return koshi_refuse(scope->arena->diag, node->where, "'%s' takes %s, which '%.80s' is not; %s its unit",
                            key->name, koshi_dimension_name(key->dimension), node->text,
                            key->dimension == KOSHI_PLAIN ? "remove" : "change");
    *out = quantity.value * scope->unit[key->dimension];
    return check_range(scope, key, node->where, *out);
}

static koshi_status read_whole(const koshi_scope *scope, const koshi_key *key, const koshi_node *node, double largest,
                               double *out) {
    double value;
    KOSHI_TRY(read_number(scope, key, node, &value));
    *out = round(value);
    if (fabs(value - *out) > 1e-9 + 1e-14 * fabs(value))
        return koshi_refuse(scope->arena->diag, node->where, "'%s' is %.12g; it must be a whole number", key->name,
                            value);
    if (fabs(*out) > largest)
        return koshi_refuse(scope->arena->diag, node->where, "'%s' is %g; it must be at most %.0f", key->name, value,
                            largest);
    return KOSHI_OK;
}

static void join(char *list, size_t size, const char *word) {
    const size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", word);
}

static koshi_status read_word(const koshi_scope *scope, const koshi_key *key, const char *const *words,
                              const koshi_node *node, int *out) {
    KOSHI_TRY(require_scalar(scope, key, node));
    for (*out = 0; words[*out]; ++*out)
        if (koshi_same_word(words[*out], node->text))
            return KOSHI_OK;
    koshi_speller speller = {.word = node->text};
    char choices[256] = "";
    for (int w = 0; words[w]; w++) {
        koshi_consider_spelling(&speller, words[w]);
        join(choices, sizeof choices, words[w]);
    }
    if (speller.best)
        return koshi_refuse(scope->arena->diag, node->where, "unknown %s '%.80s'; did you mean '%s'?", key->name,
                            node->text, speller.best);
    return koshi_refuse(scope->arena->diag, node->where, "unknown %s '%.80s'; use one of %s", key->name, node->text,
                        choices);
}

/* A scalar stands for a list of one. */
static int item_count(const koshi_node *node) {
    return node->kind == KOSHI_NODE_LIST ? node->count : 1;
}

static const koshi_node *item(const koshi_node *node, int index) {
    return node->kind == KOSHI_NODE_LIST ? node->entries[index].value : node;
}

/* Comes before the list takes any memory. */
static koshi_status check_length(const koshi_scope *scope, const koshi_key *key, koshi_position where, int count) {
    const int most = key->most ? key->most : key->type == KOSHI_KEY_VALUES ? KOSHI_MAX_VALUES : KOSHI_MAX_RECORDS;
    return count > most
               ? koshi_refuse(scope->arena->diag, where, "'%.80s' has over %d entries; use fewer", key->name, most)
               : KOSHI_OK;
}

static koshi_status read_range(const koshi_scope *scope, const koshi_key *key, const koshi_node *node,
                               koshi_values *out) {
    typedef struct {
        koshi_origin origin;
        double from, to;
        int points;
    } range;
    koshi_key keys[] = {*key, *key, {KOSHI_KEY(range, points, INTEGER), .required = true, .range = KOSHI_POSITIVE}};
    for (int end = 0; end < 2; end++) {
        keys[end].name = end ? "to" : "from";
        keys[end].offset = end ? offsetof(range, to) : offsetof(range, from);
        keys[end].type = KOSHI_KEY_NUMBER;
        keys[end].required = true;
        keys[end].only = 0;
    }
    const koshi_table table = KOSHI_TABLE("a range", range, keys);
    range given = {0};
    KOSHI_TRY(koshi_read_record(scope, &table, node, &given));
    if (given.points == 1 && given.from != given.to)
        return koshi_refuse(scope->arena->diag, koshi_where(node, "points"),
                            "one point cannot reach from 'from' to 'to'; give more points, or a single number");
    KOSHI_TRY(check_length(scope, key, koshi_where(node, "points"), given.points));
    out->count = given.points;
    KOSHI_NEW(scope->arena, out->values, out->count);
    for (int p = 0; p < out->count; p++)
        out->values[p] = p + 1 == out->count ? given.to : given.from + (given.to - given.from) * p / (out->count - 1);
    return KOSHI_OK;
}

static bool is_digits(const char *text) {
    return text[0] && text[strspn(text, "0123456789")] == '\0';
}

/* [2,45] is the two frequencies 2 and 45, but was probably meant as one. */
static void warn_of_decimal_comma(const koshi_scope *scope, const koshi_node *before, const koshi_node *after) {
    if (is_digits(before->text) && after->text[0] >= '0' && after->text[0] <= '9' && !strchr(after->text, '.') &&
        before->where.line == after->where.line &&
        after->where.column == before->where.column + (int)strlen(before->text) + 1)
        koshi_warn(scope->arena->diag, before->where,
                   "'%s,%s' is read as two frequencies; write %s.%s for one, or put a space after the comma",
                   before->text, after->text, before->text, after->text);
}

/* Where a list would do, `0-10` is the number -10, but was probably meant as a range. */
static void warn_of_dashed_range(const koshi_scope *scope, const koshi_node *node, const char *remedy) {
    if (node->kind != KOSHI_NODE_SCALAR)
        return;
    char *dash, *end;
    const double first = strtod(node->text, &dash);
    if (dash > node->text && dash[0] == '-' && !isalpha((unsigned char)dash[1]) && strtod(dash + 1, &end) > first &&
        end > dash + 1 && !strpbrk(end, "+-*/^"))
        koshi_warn(scope->arena->diag, node->where,
                   "'%.80s' is read as a subtraction; write %s for a range, or put spaces round the minus", node->text,
                   remedy);
}

static koshi_status read_values(const koshi_scope *scope, const koshi_key *key, const koshi_node *node,
                                koshi_values *out) {
    if (node->kind == KOSHI_NODE_MAP)
        return read_range(scope, key, node, out);
    warn_of_dashed_range(scope, node, "{from, to, points}");
    out->count = item_count(node);
    if (out->count == 0)
        return koshi_refuse(scope->arena->diag, node->where, "'%s' is an empty list; give a value", key->name);
    KOSHI_TRY(check_length(scope, key, node->where, out->count));
    KOSHI_NEW(scope->arena, out->values, out->count);
    for (int v = 0; v < out->count; v++) {
        KOSHI_TRY(read_number(scope, key, item(node, v), &out->values[v]));
        if (v > 0 && key->dimension == KOSHI_FREQUENCY)
            warn_of_decimal_comma(scope, item(node, v - 1), item(node, v));
    }
    return KOSHI_OK;
}

static koshi_status read_numbers(const koshi_scope *scope, const koshi_key *key, const koshi_node *node, double *out) {
    const int count = key->type == KOSHI_KEY_PAIR ? 2 : 3;
    const bool may_be_one = key->type != KOSHI_KEY_POINT;
    const bool fits =
        node->kind == KOSHI_NODE_LIST ? node->count == count : may_be_one && node->kind == KOSHI_NODE_SCALAR;
    if (!fits)
        return koshi_refuse(scope->arena->diag, node->where, "'%s' takes %s; write %s, with points for decimals",
                            key->name,
                            count == 2   ? "one number or two"
                            : may_be_one ? "one number or three"
                                         : "three numbers",
                            count == 2 ? "[a, b]" : "[x, y, z]");
    if (key->type != KOSHI_KEY_TRIPLE)
        warn_of_dashed_range(scope, node, "[low, high]");
    for (int v = 0; v < count; v++)
        KOSHI_TRY(read_number(scope, key, item(node, v), &out[v]));
    return KOSHI_OK;
}

static bool is_blank(const koshi_node *node) {
    return node->kind == KOSHI_NODE_SCALAR && !node->text[0];
}

static koshi_status read_records(const koshi_scope *scope, const koshi_key *key, const koshi_node *node,
                                 any_list *out) {
    const bool named = key->type == KOSHI_KEY_NAMED;
    if (is_blank(node)) /* every entry under the key is commented out */
        return KOSHI_OK;
    if (named && node->kind != KOSHI_NODE_MAP)
        return koshi_refuse(scope->arena->diag, node->where, "'%s' takes named entries; write each as 'name: {...}'",
                            key->name);
    out->count = named ? node->count : item_count(node);
    KOSHI_TRY(check_length(scope, key, node->where, out->count));
    KOSHI_NEED(out->items = koshi_allocate(scope->arena, (size_t)out->count, key->table->record_size));
    for (int r = 0; r < out->count; r++) {
        koshi_origin *record = (koshi_origin *)(out->items + (size_t)r * key->table->record_size);
        record->name = named ? node->entries[r].key : NULL;
        KOSHI_TRY(koshi_read_record(scope, key->table, named ? node->entries[r].value : item(node, r), record));
    }
    return KOSHI_OK;
}

koshi_status koshi_read_value(const koshi_scope *scope, const koshi_key *key, const koshi_node *node,
                              void *destination) {
    static const char *const flag_words[] = {"false", "true", "no", "yes", "off", "on", NULL};
    double number;
    int word;
    switch (key->type) {
    case KOSHI_KEY_NUMBER:
        return read_number(scope, key, node, destination);
    case KOSHI_KEY_INTEGER:
        KOSHI_TRY(read_whole(scope, key, node, INT_MAX, &number));
        *(int *)destination = (int)number;
        break;
    case KOSHI_KEY_COUNT:
        KOSHI_TRY(read_whole(scope, key, node, 0x1p53 - 1, &number));
        *(int64_t *)destination = (int64_t)number;
        break;
    case KOSHI_KEY_FLAG:
        KOSHI_TRY(read_word(scope, key, flag_words, node, &word));
        *(bool *)destination = word % 2;
        break;
    case KOSHI_KEY_WORD:
        return read_word(scope, key, key->words, node, destination);
    case KOSHI_KEY_WORDS:
        for (int w = 0; w < item_count(node); w++) {
            KOSHI_TRY(read_word(scope, key, key->words, item(node, w), &word));
            *(unsigned *)destination |= 1U << word;
        }
        break;
    case KOSHI_KEY_TEXT:
        KOSHI_TRY(require_scalar(scope, key, node));
        *(const char **)destination = node->text;
        break;
    case KOSHI_KEY_VALUES:
        return read_values(scope, key, node, destination);
    case KOSHI_KEY_PAIR:
    case KOSHI_KEY_POINT:
    case KOSHI_KEY_TRIPLE:
        return read_numbers(scope, key, node, destination);
    case KOSHI_KEY_RECORD:
        return koshi_read_record(scope, key->table, node, destination);
    case KOSHI_KEY_RECORDS:
    case KOSHI_KEY_NAMED:
        return read_records(scope, key, node, destination);
    case KOSHI_KEY_CUSTOM:
        *(const koshi_node **)destination = node;
        break;
    case KOSHI_KEY_ENVELOPE:
        break;
    }
    return KOSHI_OK;
}

static bool applies(const koshi_key *key, int variant) {
    return key->only == 0 || variant < 0 || (key->only >> variant & 1);
}

static koshi_status refuse_unknown_key(const koshi_scope *scope, const koshi_table *table, int variant,
                                       const koshi_entry *entry) {
    koshi_diagnostics *diag = scope->arena->diag;
    koshi_speller speller = {.word = entry->key};
    char choices[400] = "";
    bool elsewhere = false;
    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++)
        if (applies(key, variant)) {
            koshi_consider_spelling(&speller, key->name);
            join(choices, sizeof choices, key->name);
        } else {
            elsewhere = elsewhere || strcmp(key->name, entry->key) == 0;
        }
    if (elsewhere)
        return koshi_refuse(diag, entry->where, "'%s' does not go with '%s: %s'; use %s", entry->key,
                            table->keys[0].name, table->keys[0].words[variant], choices);
    if (strchr(entry->key, ':') || strchr(entry->key, '='))
        return koshi_refuse(diag, entry->where, "'%.80s' is read as one key; write 'key: value', with the space",
                            entry->key);
    if (entry->key[0] >= '0' && entry->key[0] <= '9')
        return koshi_refuse(diag, entry->where,
                            "'%.80s' stands where a key belongs; a comma is not a decimal point, so "
                            "write 2.5, and put lists in [ ]",
                            entry->key);
    if (speller.best)
        return koshi_refuse(diag, entry->where, "unknown key '%.80s' in %s; did you mean '%s'?", entry->key,
                            table->noun, speller.best);
    return koshi_refuse(diag, entry->where, "unknown key '%.80s' in %s; use one of %s", entry->key, table->noun,
                        choices);
}

static koshi_status check_keys(const koshi_scope *scope, const koshi_table *table, int variant, const koshi_node *map) {
    for (int e = 0; map && e < map->count; e++) {
        size_t k = 0;
        while (k < table->key_count &&
               !(applies(&table->keys[k], variant) && strcmp(table->keys[k].name, map->entries[e].key) == 0))
            k++;
        if (k == table->key_count)
            return refuse_unknown_key(scope, table, variant, &map->entries[e]);
    }
    return KOSHI_OK;
}

/* The map that a record's node stands for. */
static koshi_status as_map(const koshi_scope *scope, const koshi_table *table, const koshi_node **node) {
    const koshi_node *given = *node;
    if (!given || given->kind == KOSHI_NODE_MAP)
        return KOSHI_OK;
    if (!table->shorthand && !is_blank(given))
        return koshi_refuse(scope->arena->diag, given->where, "%s takes keys with values; write {%s: ...}", table->noun,
                            table->keys[0].name);
    koshi_node *map;
    KOSHI_NEW(scope->arena, map, 1);
    *map = (koshi_node){.kind = KOSHI_NODE_MAP, .where = given->where};
    if (!is_blank(given))
        KOSHI_APPEND(scope->arena, map->entries, map->count, (koshi_entry){table->shorthand, given->where, given});
    *node = map;
    return KOSHI_OK;
}

static koshi_status open_record(const koshi_scope *scope, const koshi_table *table, const koshi_node **node,
                                int *variant) {
    KOSHI_TRY(as_map(scope, table, node));
    *variant = -1;
    const koshi_node *selector = koshi_lookup(*node, table->keys[0].name);
    if (selector && table->keys[0].type == KOSHI_KEY_WORD)
        KOSHI_TRY(read_word(scope, &table->keys[0], table->keys[0].words, selector, variant));
    return check_keys(scope, table, *variant, *node);
}

koshi_status koshi_check_spelling(koshi_arena *arena, const koshi_table *table, const koshi_node *node) {
    const koshi_scope scope = koshi_empty_scope(arena);
    int variant, word;
    KOSHI_TRY(open_record(&scope, table, &node, &variant));
    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++) {
        const koshi_node *value = key->type == KOSHI_KEY_WORD ? koshi_lookup(node, key->name) : NULL;
        if (value && applies(key, variant))
            KOSHI_TRY(read_word(&scope, key, key->words, value, &word));
    }
    return KOSHI_OK;
}

bool koshi_key_holds_record(const koshi_key *key) {
    return key->type == KOSHI_KEY_RECORD || (key->type == KOSHI_KEY_ENVELOPE && key->table);
}

bool koshi_key_names_files(const koshi_key *key) {
    if (key->type == KOSHI_KEY_TEXT)
        return strcmp(key->name, "file") == 0 || strcmp(key->name, "starts") == 0;
    return key->is_file || (key->form && strcmp(key->form, "named files") == 0);
}

koshi_status koshi_read_record(const koshi_scope *scope, const koshi_table *table, const koshi_node *node,
                               void *record) {
    int variant;
    KOSHI_TRY(open_record(scope, table, &node, &variant));
    ((koshi_origin *)record)->node = node;

    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++) {
        if (!applies(key, variant))
            continue;
        void *destination = (char *)record + key->offset;
        const koshi_node *value = koshi_lookup(node, key->name);
        if (value) {
            KOSHI_TRY(koshi_read_value(scope, key, value, destination));
        } else if (key->required && node) {
            return koshi_refuse(scope->arena->diag, node->where, "%s needs '%s' (%s); add it", table->noun, key->name,
                                key->help ? key->help : "a range is {from, to, points}");
        } else if (key->fallback) {
            const koshi_node fallback = {.text = key->fallback};
            KOSHI_TRY(koshi_read_value(scope, key, &fallback, destination));
        } else if (key->type == KOSHI_KEY_RECORD) {
            KOSHI_TRY(koshi_read_record(scope, key->table, NULL, destination));
        }
    }
    return KOSHI_OK;
}
