/* libyaml's events to a document tree. */
#include "parser/document.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "parser/value_limit.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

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
} yaml_reader;

static koshi_position position(const yaml_reader *reader, yaml_mark_t mark) {
    return (koshi_position){reader->path, (int)mark.line + 1, (int)mark.column + 1};
}

static bool is_indented_with_tab(const koshi_text *text, size_t line) {
    const char *start = text->data;
    while (line-- > 0 && (start = strchr(start, '\n')))
        start++;
    return start && start[strspn(start, " -")] == '\t';
}

/* The name of the character at `text`, if it looks like a space but is none to YAML. */
static const char *false_space(const char *text) {
    return strncmp(text, "\u00a0", 2) == 0   ? "a no-break space (U+00A0)"
           : strncmp(text, "\u3000", 3) == 0 ? "an ideographic space (U+3000)"
                                             : NULL;
}

/* One in a line's indentation or after the colon of a key, where a real space means something; or NULL. */
static const char *find_false_space(const char *line) {
    const char *at = line + strspn(line, " -");
    for (bool in_braces = false; !false_space(at); at++) {
        const size_t length = strcspn(at, "{:#\"'\n");
        in_braces = in_braces || at[length] == '{';
        at += length;
        if ((*at != '{' && *at != ':') || (!in_braces && at[1] == ' '))
            return NULL;
    }
    return at;
}

/* Text pasted from a page brings things along that libyaml often stumbles over only on a later line. */
static koshi_status refuse_pasted_marks(const yaml_reader *reader, int last_line) {
    const char *line = reader->text->data;
    for (koshi_position where = {reader->path, 1, 1}; *line && where.line <= last_line; where.line++) {
        const char *start = line + strspn(line, " "), *space = find_false_space(line);
        if (strncmp(start, "```", 3) == 0 || strncmp(start, "~~~", 3) == 0)
            return koshi_refuse(reader->arena->diag, where,
                                "this line is a Markdown code fence, not YAML; remove the %.3s lines round the text",
                                start);
        for (; space && line < space; line++)
            where.column += (*line & 0xc0) != 0x80;
        if (space)
            return koshi_refuse(reader->arena->diag, where,
                                "this is %s, which YAML does not take for a space; replace each by an ordinary space",
                                false_space(space));
        line += strcspn(line, "\n");
        line += *line != '\0';
    }
    return KOSHI_OK;
}

static koshi_status syntax_error(const yaml_reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    koshi_diagnostics *diag = reader->arena->diag;
    koshi_position where = position(reader, parser->problem_mark);
    if (parser->error == YAML_MEMORY_ERROR)
        return koshi_fail(diag, KOSHI_ENOMEM, where, "out of memory while reading; use a smaller file");
    if (parser->error == YAML_READER_ERROR) {
        for (size_t at = 0; at < parser->problem_offset && at < reader->text->length; at++)
            where = reader->text->data[at] == '\n' ? (koshi_position){where.file, where.line + 1, 1}
                                                   : (koshi_position){where.file, where.line, where.column + 1};
        return koshi_refuse(diag, where, "%s; remove the invisible character here", parser->problem);
    }
    KOSHI_TRY(refuse_pasted_marks(reader, where.line));
    if (is_indented_with_tab(reader->text, parser->problem_mark.line))
        return koshi_refuse(diag, where, "this line is indented with a tab, which YAML forbids; indent with spaces");
    if (parser->context && strstr(parser->context, "flow"))
        return koshi_refuse(diag, where, "%s; check the brackets and commas from line %d on", parser->problem,
                            (int)parser->context_mark.line + 1);
    if (strstr(parser->problem, "could not find expected ':'"))
        return koshi_refuse(diag, position(reader, parser->context_mark),
                            "this line is not 'key: value'; put a colon and a space after the key");
    return koshi_refuse(diag, where,
                        "%s; check the indentation, that each key is followed by ': ', and that text holding ': ' or "
                        "starting with a symbol is in quotes",
                        parser->problem);
}

static koshi_status next_event(yaml_reader *reader) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ? KOSHI_OK : syntax_error(reader);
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

static koshi_status read_node(yaml_reader *reader, int depth, const koshi_node **out);

static koshi_status read_entries(yaml_reader *reader, int depth, bool flow, koshi_node *node) {
    koshi_diagnostics *diag = reader->arena->diag;
    for (const koshi_node *cut = NULL;;) {
        KOSHI_TRY(next_event(reader));
        if (reader->event.type == YAML_SEQUENCE_END_EVENT || reader->event.type == YAML_MAPPING_END_EVENT)
            break;
        if (cut && reader->event.type == YAML_SCALAR_EVENT && strchr((char *)reader->event.data.scalar.value, ')'))
            return koshi_refuse(diag, cut->where,
                                "the comma after '%s' ends the value; put the whole expression in quotes", cut->text);
        koshi_entry entry = {.where = position(reader, reader->event.start_mark)};
        KOSHI_TRY(read_node(reader, depth + 1, &entry.value));
        if (node->kind == KOSHI_NODE_MAP) {
            if (entry.value->kind != KOSHI_NODE_SCALAR)
                return koshi_refuse(diag, entry.where, "a key must be a word; check the brackets and colons here");
            entry.key = entry.value->text;
            if (!reader->has_odd_key && find_false_space(entry.key)) { /* good YAML, with a key that only looks right */
                reader->has_odd_key = true;
                KOSHI_TRY(refuse_pasted_marks(reader, entry.where.line));
            }
            KOSHI_TRY(next_event(reader));
            KOSHI_TRY(read_node(reader, depth + 1, &entry.value));
        }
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

/* Reads the node that the current event starts. */
static koshi_status read_node(yaml_reader *reader, int depth, const koshi_node **out) {
    const yaml_event_t *event = &reader->event;
    const koshi_position where = position(reader, event->start_mark);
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
        KOSHI_NEED(node->text = koshi_copy_text(reader->arena, (char *)event->data.scalar.value, bytes));
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        name = name_hash(event->data.sequence_start.anchor);
        node->kind = KOSHI_NODE_LIST;
        KOSHI_TRY(read_entries(reader, depth, event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE, node));
    } else {
        name = name_hash(event->data.mapping_start.anchor);
        node->kind = KOSHI_NODE_MAP;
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

koshi_status koshi_read_yaml(koshi_arena *arena, const char *path, const koshi_text *text, const koshi_node **root) {
    yaml_reader reader = {.arena = arena, .path = path, .text = text};
    reader.anchor_names = (koshi_catalogue){.arena = arena, .key_size = sizeof(uint64_t)};
    KOSHI_TRY(koshi_limit_values(arena->diag, path, text, ",:\n"));
    if (!yaml_parser_initialize(&reader.parser))
        return koshi_fail(arena->diag, KOSHI_ENOMEM, KOSHI_NOWHERE, "out of memory; close other programs");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text->data, text->length);
    const koshi_status status = read_stream(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return status;
}
