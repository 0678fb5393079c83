/* The tree inside a koshi_document. Unlike a parsed tree it shares no nodes, so that any part can be changed and freed;
 * shorthands are written out; and file names are absolute, so that it means the same wherever it is written. */
#ifndef KOSHI_DATALIB_TREE_H
#define KOSHI_DATALIB_TREE_H

#include "datalib/call.h"
#include "parser/text/input.h"

typedef struct {
    koshi_node node;
    koshi_ndarray *array; /* in place of a file */
    bool names_file;
    char text[];
} koshi_item;

static inline koshi_item *koshi_item_of(const koshi_node *node) {
    return (koshi_item *)node;
}

/* What the schema expects at some place in the tree. */
typedef struct {
    enum { KOSHI_AT_VALUE, KOSHI_AT_RECORD, KOSHI_AT_RECORDS, KOSHI_AT_NAMED, KOSHI_AT_FILE, KOSHI_AT_FILES } form;
    const koshi_table *table;
    bool (*is_file)(const char *text); /* the key's */
} koshi_place;

/* `key` is NULL for an entry of a list. */
koshi_place koshi_place_within(koshi_place place, const char *key);

/* A parsed scalar of this mark and a number stands for that one of a koshi_adopter's arrays. */
#define KOSHI_ARRAY_MARK '\x01'

typedef struct {
    koshi_arena *home;    /* of the new tree */
    koshi_arena *scratch; /* takes errors too */
    const char *source;   /* relative file names start from beside this file */
    const koshi_ndarray *arrays;
    int array_count;
} koshi_adopter;

/* Copies a parsed tree, refusing keys and words that the schema does not know. */
koshi_status koshi_adopt(const koshi_adopter *adopter, koshi_place place, const koshi_node *node, koshi_node **out);

koshi_status koshi_copy_tree(koshi_arena *home, const koshi_node *node, koshi_node **out);
void koshi_free_tree(koshi_arena *home, const koshi_node *node);

/* Copies `key`, and takes `value` over, which it frees on failure. */
koshi_status koshi_graft(koshi_arena *home, koshi_node *parent, const char *key, koshi_node *value);

/* The file need not exist. NULL when memory runs out. */
const char *koshi_anchor_path(koshi_arena *arena, const char *path);

/* 0 for a type that the library does not know. */
size_t koshi_element_size(const char *type);

struct koshi_document {
    koshi_arena arena; /* holds this struct too */
    koshi_kind kind;
    koshi_node *root;
    /* A loaded file is solved as it stands, with its own name and line numbers, until the first change. */
    const char *file, *absolute_file;
    koshi_text bytes;
    koshi_error failure;
    void (*on_warning)(void *listener, const char *text);
    void *listener;
};

koshi_place koshi_root_place(const koshi_document *document);

/* Refuses NULL, and a document that remembers a failure. Sends the call's warnings to the document's listener. */
koshi_status koshi_use_document(koshi_call *call, const koshi_document *document);

#endif
