/* Reading the fields of statements, and building nodes from them. */
#include "parser/import/ofd/reader.h"

#include "parser/text/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NO_UNITS "this format takes no units, so write 2e9 for 2 GHz and 0.001 for 1 mm"

const ofd_statement *ofd_next(const ofd_reader *reader, const char *key, const ofd_statement *previous) {
    return reader->status != KOSHI_OK ? NULL : previous ? previous->next : reader->first[ofd_key_number(key)];
}

const ofd_statement *ofd_single(ofd_reader *reader, const char *key) {
    const ofd_statement *last = ofd_next(reader, key, NULL);
    for (const ofd_statement *later; last && (later = ofd_next(reader, key, last)); last = later)
        koshi_warn(reader->arena->diag, last->where,
                   "'%s' is given again on line %d, so this line has no effect; remove one", key, later->where.line);
    reader->first[ofd_key_number(key)] = last;
    return last;
}

bool ofd_need(ofd_reader *reader, const ofd_statement *line, int count, const char *form) {
    if (line->count < count)
        ofd_refuse(reader, line->where,
                   "'%s' needs %d value%s, but has %d; write '%s = %s', with blanks between the values", line->key,
                   count, count == 1 ? "" : "s", line->count, line->key, form);
    return reader->status == KOSHI_OK;
}

static bool is_unit(const ofd_token *token) {
    return koshi_find_unit(token->text, strlen(token->text), &(koshi_unit){0});
}

bool ofd_need_only(ofd_reader *reader, const ofd_statement *line, int count, const char *form) {
    if (!ofd_need(reader, line, count, form) || line->count == count)
        return reader->status == KOSHI_OK;
    const ofd_token *extra = &line->tokens[count];
    koshi_unit unit;
    if (koshi_find_unit(extra->text, strlen(extra->text), &unit) && unit.size != 1)
        ofd_refuse(reader, extra->where, "'%s' would have no effect; " NO_UNITS, extra->text);
    else
        koshi_warn(reader->arena->diag, extra->where,
                   "'%.80s' is past the end of '%s = %s', so it has no effect; remove it, or put # before it",
                   extra->text, line->key, form);
    return reader->status == KOSHI_OK;
}

double ofd_real(ofd_reader *reader, const ofd_statement *line, int field) {
    if (!ofd_need(reader, line, field + 1, "..."))
        return 0;
    const ofd_token *token = &line->tokens[field];
    char *end;
    const double value = strtod(token->text, &end);
    if (!*end && isfinite(value) && !token->text[strspn(token->text, "+-.0123456789eE")])
        return value;
    ofd_refuse(reader, token->where, "'%.80s' is not a number; %s", token->text,
               strchr(token->text, ',')              ? "use a point for decimals and blanks between values"
               : end > token->text || is_unit(token) ? NO_UNITS
                                                     : "write it like 1.5e-3");
    return 0;
}

int ofd_whole(ofd_reader *reader, const ofd_statement *line, int field, int min, int max, const char *what) {
    const double value = ofd_real(reader, line, field);
    if (value >= min && value <= max && value == floor(value))
        return (int)value;
    ofd_refuse(reader, line->tokens[field].where, "%s is %g; it must be a whole number from %d to %d", what, value, min,
               max);
    return min;
}

int ofd_letter(ofd_reader *reader, const ofd_statement *line, int field, const char *letters, const char *what) {
    const ofd_token *token = &line->tokens[field];
    for (int n = 0; letters[n]; n++)
        if (token->text[0] == letters[n] || token->text[0] == letters[n] - 'A' + 'a')
            return n;
    ofd_refuse(reader, token->where, "unknown %s '%.80s'; use one of the letters %s", what, token->text, letters);
    return 0;
}

bool ofd_flag(ofd_reader *reader, const char *key, int field, bool fallback) {
    const ofd_statement *line = ofd_single(reader, key);
    return line && field < line->count ? ofd_real(reader, line, field) != 0 : fallback;
}

koshi_node *ofd_add(ofd_reader *reader, koshi_node *parent, const char *key, koshi_node_kind kind,
                    koshi_position where) {
    koshi_node *node = reader->status == KOSHI_OK ? koshi_allocate(reader->arena, 1, sizeof *node) : NULL;
    koshi_entry *entries =
        node ? koshi_reserve(reader->arena, parent->entries, (size_t)parent->count + 1, sizeof *entries) : NULL;
    if (!entries) {
        reader->status = reader->status == KOSHI_OK ? KOSHI_ENOMEM : reader->status;
        return &reader->spare;
    }
    *node = (koshi_node){.kind = kind, .where = where};
    entries[parent->count++] = (koshi_entry){key, where, node};
    parent->entries = entries;
    return node;
}

void ofd_add_text(ofd_reader *reader, koshi_node *parent, const char *key, const char *text, koshi_position where) {
    if (!text && reader->status == KOSHI_OK)
        reader->status = KOSHI_ENOMEM;
    ofd_add(reader, parent, key, KOSHI_NODE_SCALAR, where)->text = text;
}

/* Fifteen digits drop the rounding noise of sums such as 0.1 + 0.2. */
void ofd_add_number(ofd_reader *reader, koshi_node *parent, const char *key, double value, koshi_position where) {
    if (reader->status == KOSHI_OK)
        ofd_add_text(reader, parent, key, koshi_format(reader->arena, "%.15g", value), where);
}

void ofd_add_numbers(ofd_reader *reader, koshi_node *parent, const char *key, const double *values, int count,
                     koshi_position where) {
    if (count == 2 && key && values[0] == values[1]) {
        ofd_add_number(reader, parent, key, values[0], where);
        return;
    }
    koshi_node *list = ofd_add(reader, parent, key, KOSHI_NODE_LIST, where);
    for (int v = 0; v < count; v++)
        ofd_add_number(reader, list, NULL, values[v], where);
}

void ofd_add_fields(ofd_reader *reader, koshi_node *parent, const char *key, const ofd_statement *line, int first,
                    int count) {
    for (int field = first; field < first + count; field++)
        ofd_real(reader, line, field);
    if (reader->status != KOSHI_OK)
        return;
    if (count > 1)
        parent = ofd_add(reader, parent, key, KOSHI_NODE_LIST, line->tokens[first].where);
    for (int field = first; field < first + count; field++)
        ofd_add_text(reader, parent, count > 1 ? NULL : key, line->tokens[field].text, line->tokens[field].where);
}

koshi_node *ofd_section(ofd_reader *reader, koshi_node *parent, const char *key, koshi_node_kind kind,
                        koshi_position where) {
    const koshi_node *found = koshi_lookup(parent, key);
    return found ? (koshi_node *)found : ofd_add(reader, parent, key, kind, where);
}
