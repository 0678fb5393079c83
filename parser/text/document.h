/* An input file as a tree of text with positions. Both formats are read into this, and the schema gives it types. */
#ifndef KOSHI_PARSER_TEXT_DOCUMENT_H
#define KOSHI_PARSER_TEXT_DOCUMENT_H

#include "common/text.h"

typedef enum { KOSHI_NODE_SCALAR, KOSHI_NODE_LIST, KOSHI_NODE_MAP } koshi_node_kind;

typedef struct koshi_node koshi_node;

typedef struct {
    const char *key; /* NULL in a list */
    koshi_position where;
    const koshi_node *value;
} koshi_entry;

struct koshi_node {
    koshi_node_kind kind;
    koshi_position where;
    const char *text; /* scalars; empty for a key with no value */
    koshi_entry *entries;
    int count;
};

enum { KOSHI_MAX_INPUT_BYTES = 256 << 20, KOSHI_MAX_NESTING = 32, KOSHI_MAX_NODES = 50000000 };

/* `text` is UTF-8 from koshi_decode_text. Refuses repeated keys and more than one document. */
koshi_status koshi_read_yaml(koshi_arena *arena, const char *path, const koshi_text *text, const koshi_node **root);

/* YAML for people: one line for each shape, port and output. */
void koshi_write_yaml(koshi_text *out, const koshi_node *root);

/* `text` as a YAML scalar in double quotes. */
void koshi_write_quoted(koshi_text *out, const char *text);

/* The code of the character at `text` if YAML forbids it or takes it for a line break, and otherwise 0. */
unsigned koshi_unprintable(const char *text);

/* NULL when `map` is NULL, is no map or lacks the key. */
const koshi_node *koshi_lookup(const koshi_node *map, const char *key);

/* Where the key's value stands, or else where the map does. */
koshi_position koshi_where(const koshi_node *map, const char *key);

/* A copy of a map with one key's value replaced or, if `value` is NULL, left out. NULL when memory runs out. */
const koshi_node *koshi_with_entry(koshi_arena *arena, const koshi_node *map, const char *key, const koshi_node *value);

#endif
