/* libyaml's events to a document tree. */
#include "parser/text/document.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "parser/text/value_limit.h"
#include "parser/text/yaml_errors.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* How much a node stands for, with its aliases written out. */
typedef struct {
    int64_t nodes, bytes;
    int levels;
} extent;

typedef struct {
    const koshi_node *node;
    extent size;
} anchor;

typedef struct {
    koshi_arena *arena;
    const char *path;
    const koshi_text *text;
    yaml_parser_t parser;
    yaml_event_t event;
    koshi_catalogue anchor_names; /* by hash */
    anchor *anchors;
    extent read; /* so far; its levels are the deepest within the node in hand */
    bool has_odd_key;
    size_t line, line_offset; /* of the line that was last looked at */
} yaml_reader;

static koshi_position event_position(const yaml_reader *reader) {
    return koshi_yaml_position(reader->path, reader->event.start_mark);
}

static koshi_status next_event(yaml_reader *reader) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event)
               ? KOSHI_OK
               : koshi_explain_yaml_error(reader->arena->diag, reader->path, reader->text, &reader->parser);
}

static int compare_entries(const void *a, const void *b) {
    const koshi_entry *first = a, *second = b;
    const int order = strcmp(first->key, second->key);
    if (order != 0)
        return order;
    return first->where.line != second->where.line ? first->where.line - second->where.line
                                                   : first->where.column - second->where.column;
}

static koshi_status refuse_repeated_keys(koshi_arena *arena, const koshi_node *map) {
    if (map->count < 2)
        return KOSHI_OK;
    koshi_entry *sorted;
    KOSHI_NEW(arena, sorted, map->count);
    memcpy(sorted, map->entries, (size_t)map->count * sizeof *sorted);
    qsort(sorted, (size_t)map->count, sizeof *sorted, compare_entries);
    for (int e = 1; e < map->count; e++)
        if (strcmp(sorted[e - 1].key, sorted[e].key) == 0)
            return koshi_refuse(arena->diag, sorted[e].where, "'%s' is already given on line %d; keep one of them",
                                sorted[e].key, sorted[e - 1].where.line);
    koshi_free(arena, sorted);
    return KOSHI_OK;
}

/* A flow list cuts max(a, b) in two, and the first piece has an open bracket. */
static bool has_open_bracket(const char *text) {
    int depth = 0;
    for (; *text; text++)
        depth += (*text == '(') - (*text == ')');
    return depth > 0;
}

/* Past its indentation. Lines count from 0, and must be asked for in order. */
static const char *line_at(yaml_reader *reader, size_t line) {
    const char *at = reader->text->data + reader->line_offset;
    for (const char *end; reader->line < line && (end = strchr(at, '\n')); reader->line++)
        at = end + 1;
    reader->line_offset = (size_t)(at - reader->text->data);
    return at + strspn(at, " \t");
}

/* Whether a later line of the scalar in hand starts with a dash, and for a key's value whether the first has none. */
static bool breaks_at_dash(yaml_reader *reader, bool in_list) {
    const char *first = line_at(reader, reader->event.start_mark.line);
    first += strspn(first, " -");
    for (size_t line = reader->event.start_mark.line + 1; line <= reader->event.end_mark.line; line++)
        if (strncmp(line_at(reader, line), "- ", 2) == 0) {
            const char *dash = strstr(first, " - ");
            return in_list || !dash || dash > first + strcspn(first, "\n");
        }
    return false;
}

/* YAML joins an entry that is indented too far to the line above, and `5 - 2` is a good expression. Only the value of
 * a key, and one whose first line has more than a number, is taken to be meant so. */
static koshi_status refuse_joined_entry(yaml_reader *reader, bool in_list) {
    const yaml_event_t *event = &reader->event;
    if (event->type != YAML_SCALAR_EVENT || event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
        event->start_mark.line == event->end_mark.line)
        return KOSHI_OK;
    const char *text = (const char *)event->data.scalar.value, *dash = strstr(text, " - ");
    if (!dash || !(in_list || text + strspn(text, "+-.0123456789eE") == dash) || !breaks_at_dash(reader, in_list))
        return KOSHI_OK;
    return koshi_refuse(reader->arena->diag, event_position(reader),
                        "the lines from here on are read as one value, '%.80s'; start each entry of a list with a dash "
                        "in the same column, or put an expression in quotes",
                        text);
}

static koshi_status read_node(yaml_reader *reader, int depth, const koshi_node **out);

static koshi_status read_key(yaml_reader *reader, int depth, koshi_entry *entry) {
    koshi_diagnostics *diag = reader->arena->diag;
    const koshi_node *key;
    KOSHI_TRY(read_node(reader, depth, &key));
    if (key->kind != KOSHI_NODE_SCALAR)
        return koshi_refuse(diag, entry->where, "a key must be a word; check the brackets and colons here");
    if (strcmp(key->text, "<<") == 0)
        return koshi_refuse(
            diag, entry->where,
            "koshi does not merge maps with '<<'; write the keys out, or use an alias for a whole value");
    entry->key = key->text;
    if (!reader->has_odd_key && koshi_find_false_space(key->text)) { /* good YAML, with a key that only looks right */
        reader->has_odd_key = true;
        KOSHI_TRY(koshi_refuse_pasted_marks(diag, reader->text, entry->where));
    }
    return next_event(reader);
}

static koshi_status read_entries(yaml_reader *reader, int depth, bool flow, koshi_node *node) {
    koshi_diagnostics *diag = reader->arena->diag;
    for (const koshi_node *cut = NULL;;) {
        KOSHI_TRY(next_event(reader));
        if (reader->event.type == YAML_SEQUENCE_END_EVENT || reader->event.type == YAML_MAPPING_END_EVENT)
            break;
        if (cut && reader->event.type == YAML_SCALAR_EVENT && strchr((char *)reader->event.data.scalar.value, ')'))
            return koshi_refuse(diag, cut->where,
                                "the comma after '%s' ends the value; put the whole expression in quotes", cut->text);
        koshi_entry entry = {.where = event_position(reader)};
        if (node->kind == KOSHI_NODE_MAP)
            KOSHI_TRY(read_key(reader, depth + 1, &entry));
        if (!flow)
            KOSHI_TRY(refuse_joined_entry(reader, node->kind == KOSHI_NODE_LIST));
        KOSHI_TRY(read_node(reader, depth + 1, &entry.value));
        if (!cut && flow && entry.value->kind == KOSHI_NODE_SCALAR && has_open_bracket(entry.value->text))
            cut = entry.value;
        KOSHI_APPEND(reader->arena, node->entries, node->count, entry);
    }
    return node->kind == KOSHI_NODE_MAP ? refuse_repeated_keys(reader->arena, node) : KOSHI_OK;
}

static uint64_t name_hash(const yaml_char_t *name) {
    return name ? koshi_hash(KOSHI_HASH_START, name, strlen((const char *)name)) : 0;
}

/* Counts a node that stands at `depth`, or all that an alias there stands for. */
static koshi_status admit(yaml_reader *reader, koshi_position where, int depth, extent size) {
    koshi_diagnostics *diag = reader->arena->diag;
    extent *read = &reader->read;
    *read = (extent){read->nodes + size.nodes, read->bytes + size.bytes, koshi_max(read->levels, depth + size.levels)};
    if (read->levels > KOSHI_MAX_NESTING)
        return koshi_refuse(diag, where, "lists and maps nest over %d deep; check the brackets", KOSHI_MAX_NESTING);
    if (read->nodes > KOSHI_MAX_NODES)
        return koshi_refuse(diag, where, "the file has over %d values once aliases are written out; use fewer",
                            KOSHI_MAX_NODES);
    if (read->bytes > KOSHI_MAX_INPUT_BYTES)
        return koshi_refuse(diag, where, "the file has over %d MiB once aliases are written out; use fewer",
                            KOSHI_MAX_INPUT_BYTES >> 20);
    return KOSHI_OK;
}

static koshi_status read_alias(yaml_reader *reader, koshi_position where, int depth, const koshi_node **out) {
    const uint64_t name = name_hash(reader->event.data.alias.anchor);
    uint32_t number;
    if (!koshi_catalogue_find(&reader->anchor_names, &name, &number))
        return koshi_refuse(reader->arena->diag, where,
                            "no anchor '&%s' stands before this; quote text that starts with *",
                            (const char *)reader->event.data.alias.anchor);
    *out = reader->anchors[number].node;
    return admit(reader, where, depth, reader->anchors[number].size);
}

/* The schema gives the types, so YAML's own tags change nothing. Any other asks for something that is not done. */
static koshi_status check_tag(const yaml_reader *reader, const yaml_char_t *tag) {
    static const char standard[] = "tag:yaml.org,2002:";
    static const char *const harmless[] = {"str", "int", "float", "bool", "seq", "map", "python/tuple"};
    if (!tag)
        return KOSHI_OK;
    const bool is_standard = strncmp((const char *)tag, standard, strlen(standard)) == 0;
    const char *name = (const char *)tag + (is_standard ? strlen(standard) : 0);
    for (size_t h = 0; is_standard && h < KOSHI_COUNT(harmless); h++)
        if (strcmp(name, harmless[h]) == 0)
            return KOSHI_OK;
    return koshi_refuse(
        reader->arena->diag, event_position(reader),
        "'%s%.80s' is a YAML tag, which koshi does not act on; write a plain value, and quote text that "
        "starts with !",
        is_standard ? "!!" : "", name);
}

/* Reads the node that the current event starts. */
static koshi_status read_node(yaml_reader *reader, int depth, const koshi_node **out) {
    const yaml_event_t *event = &reader->event;
    const koshi_position where = event_position(reader);
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, where, depth, out);
    const extent before = reader->read;
    const size_t bytes = event->type == YAML_SCALAR_EVENT ? event->data.scalar.length : 0;
    reader->read.levels = 0;
    KOSHI_TRY(admit(reader, where, depth, (extent){1, (int64_t)bytes}));

    koshi_node *node;
    KOSHI_NEW(reader->arena, node, 1);
    node->where = where;
    *out = node;
    uint64_t name;
    if (event->type == YAML_SCALAR_EVENT) {
        name = name_hash(event->data.scalar.anchor);
        KOSHI_TRY(check_tag(reader, event->data.scalar.tag));
        if (memchr(event->data.scalar.value, '\0', bytes))
            return koshi_refuse(reader->arena->diag, where, "this text holds a zero byte; " KOSHI_BACKSLASH_ADVICE);
        KOSHI_NEED(node->text = koshi_copy_text(reader->arena, (char *)event->data.scalar.value, bytes));
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        name = name_hash(event->data.sequence_start.anchor);
        node->kind = KOSHI_NODE_LIST;
        KOSHI_TRY(check_tag(reader, event->data.sequence_start.tag));
        KOSHI_TRY(read_entries(reader, depth, event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE, node));
    } else {
        name = name_hash(event->data.mapping_start.anchor);
        node->kind = KOSHI_NODE_MAP;
        KOSHI_TRY(check_tag(reader, event->data.mapping_start.tag));
        KOSHI_TRY(read_entries(reader, depth, event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE, node));
    }
    if (name) {
        uint32_t number;
        KOSHI_TRY(koshi_catalogue_add(&reader->anchor_names, &name, &number));
        KOSHI_NEED(reader->anchors = koshi_reserve(reader->arena, reader->anchors, (size_t)number + 1, sizeof(anchor)));
        reader->anchors[number] = (anchor){
            node, {reader->read.nodes - before.nodes, reader->read.bytes - before.bytes, reader->read.levels - depth}};
    }
    reader->read.levels = koshi_max(reader->read.levels, before.levels);
    return KOSHI_OK;
}

static koshi_status read_stream(yaml_reader *reader, const koshi_node **root) {
    koshi_diagnostics *diag = reader->arena->diag;
    *root = NULL;
    do {
        KOSHI_TRY(next_event(reader));
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const koshi_node *node;
        KOSHI_TRY(next_event(reader));
        KOSHI_TRY(read_node(reader, 0, &node));
        if (node->kind == KOSHI_NODE_SCALAR && !node->text[0])
            continue;
        if (*root)
            return koshi_refuse(diag, node->where, "a second document starts here; keep one model in a file");
        *root = node;
    } while (reader->event.type != YAML_STREAM_END_EVENT);
    if (!*root)
        return koshi_refuse(diag, ((koshi_position){reader->path, 1, 1}),
                            "the file is empty; start it with 'koshi: 1' and 'kind: fdtd'");
    return KOSHI_OK;
}

/* The UTF-16 unit of an escape such as \ud83d, or 0. */
static unsigned escaped_unit(const char *text) {
    char digits[5] = "";
    for (int d = 0; text[0] == '\\' && text[1] == 'u' && d < 4 && isxdigit((unsigned char)text[2 + d]); d++)
        digits[d] = text[2 + d];
    return (unsigned)strtoul(digits, NULL, 16);
}

/* JSON escapes a character past U+FFFF as two surrogates, which libyaml refuses. */
static koshi_status join_surrogates(const koshi_text *text, koshi_text *out) {
    enum { ESCAPE_BYTES = 6 };
    for (const char *at = text->data; *at;) {
        const unsigned high = escaped_unit(at) - 0xd800;
        const unsigned low = high < 0x400 ? escaped_unit(at + ESCAPE_BYTES) - 0xdc00 : 0x400;
        const size_t length = low < 0x400 ? 2 * ESCAPE_BYTES : *at == '\\' ? 1 + (at[1] != '\0') : strcspn(at, "\\");
        if (low < 0x400)
            koshi_append(out, "\\U%08x", 0x10000 + (high << 10 | low));
        else
            koshi_append_bytes(out, at, length);
        at += length;
    }
    return koshi_text_status(out);
}

static koshi_status parse(koshi_arena *arena, const char *path, const koshi_text *text, const koshi_node **root,
                          bool *met_surrogate) {
    yaml_reader reader = {.arena = arena, .path = path, .text = text};
    reader.anchor_names = (koshi_catalogue){.arena = arena, .key_size = sizeof(uint64_t)};
    if (!yaml_parser_initialize(&reader.parser))
        return koshi_fail(arena->diag, KOSHI_ENOMEM, KOSHI_NOWHERE, "out of memory; close other programs");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text->data, text->length);
    const koshi_status status = read_stream(&reader, root);
    *met_surrogate = reader.parser.problem && strstr(reader.parser.problem, "invalid Unicode character escape");
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return status;
}

koshi_status koshi_read_yaml(koshi_arena *arena, const char *path, const koshi_text *text, const koshi_node **root) {
    KOSHI_TRY(koshi_limit_values(arena->diag, path, text, ",:\n"));
    bool met_surrogate = false;
    const koshi_status status = parse(arena, path, text, root, &met_surrogate);
    if (!met_surrogate)
        return status;
    arena->diag->error[0] = '\0';
    koshi_text joined = {.arena = arena};
    KOSHI_TRY(join_surrogates(text, &joined));
    return parse(arena, path, &joined, root, &met_surrogate);
}
