/* Keys as tables. One row gives a key's type, unit, range, default, destination and help, and so drives reading,
 * "did you mean" and the manual's key reference. */
#ifndef KOSHI_PARSER_TEXT_SCHEMA_H
#define KOSHI_PARSER_TEXT_SCHEMA_H

#include "parser/text/document.h"
#include "parser/text/expression.h"

#include <stdint.h>

typedef struct {
    double *values;
    int count;
} koshi_values;

/* Half way from the first to the last, of one or more. */
static inline double koshi_middle_value(const koshi_values *list) {
    return (list->values[0] + list->values[list->count - 1]) / 2;
}

typedef enum {
    KOSHI_KEY_NUMBER,  /* double, in SI units */
    KOSHI_KEY_INTEGER, /* int */
    KOSHI_KEY_COUNT,   /* int64_t */
    KOSHI_KEY_FLAG,    /* bool */
    KOSHI_KEY_WORD,    /* int or enum: the index in `words` */
    KOSHI_KEY_WORDS,   /* unsigned: a word or a list of them, as bits */
    KOSHI_KEY_TEXT,    /* const char * */
    KOSHI_KEY_VALUES,  /* koshi_values: a number, a list, or {from, to, points} */
    KOSHI_KEY_PAIR,    /* double[2]: two numbers, or one for both */
    KOSHI_KEY_POINT,   /* double[3] */
    KOSHI_KEY_TRIPLE,  /* double[3]: three numbers, or one for all */
    KOSHI_KEY_RECORD,  /* a struct, read by `table` */
    KOSHI_KEY_RECORDS, /* KOSHI_LIST of structs: a list of maps, or one map */
    KOSHI_KEY_NAMED,   /* KOSHI_LIST of structs: a map from names to maps */
    KOSHI_KEY_CUSTOM,  /* const koshi_node *, for the caller to read; `form` describes it */
    KOSHI_KEY_ENVELOPE /* read by input.c before the kind is known; nothing is stored */
} koshi_key_type;

typedef enum { KOSHI_ANY, KOSHI_POSITIVE, KOSHI_NOT_NEGATIVE, KOSHI_BETWEEN } koshi_range;

typedef struct koshi_table koshi_table;

typedef struct {
    const char *name;
    koshi_key_type type;
    size_t offset;
    const char *help;
    bool required;
    const char *fallback; /* the default, as it would be typed; an absent key without one stays zero */
    koshi_dimension dimension;
    koshi_range range;
    double min, max;          /* KOSHI_BETWEEN, ends included */
    const char *const *words; /* ends in NULL */
    const koshi_table *table;
    const char *form;
    bool (*is_file)(const char *text); /* picks the paths out of a map of mixed values */
    unsigned only; /* if not zero: bits of the words of the table's first key with which this key may be used */
    int most;      /* entries in a list or a range; 0 for KOSHI_MAX_VALUES or KOSHI_MAX_RECORDS */
} koshi_key;

struct koshi_table {
    const char *noun; /* "a port", for messages */
    size_t record_size;
    const koshi_key *keys;
    size_t key_count;
    const char *shorthand; /* the key that a bare scalar in place of the map gives, or NULL */
};

/* Every record starts with this, so that later checks can point at its keys and see which were given. */
typedef struct {
    const koshi_node *node; /* NULL when the whole record was left out */
    const char *name;       /* KOSHI_KEY_NAMED */
} koshi_origin;

#define KOSHI_LIST(type)                                                                                               \
    struct {                                                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                                                  \
        int count;                                                                                                     \
    }

/* The start of a row, to be followed by its help and any designated fields. */
#define KOSHI_KEY(record, field, key_type) KOSHI_KEY_AS(#field, record, field, key_type)
#define KOSHI_KEY_AS(key, record, field, key_type)                                                                     \
    .name = (key), .type = KOSHI_KEY_##key_type, .offset = offsetof(record, field)
#define KOSHI_TABLE(noun, record, keys)                                                                                \
    { noun, sizeof(record), keys, KOSHI_COUNT(keys), NULL }

enum { KOSHI_MAX_VALUES = 100000, KOSHI_MAX_RECORDS = 2000000 };

/* Fills `record`, which starts zeroed. `node` may be NULL, which gives the defaults. */
koshi_status koshi_read_record(const koshi_scope *scope, const koshi_table *table, const koshi_node *node,
                               void *record);

/* Reads `node` as `key` says into `destination`, for custom keys built from ordinary parts. */
koshi_status koshi_read_value(const koshi_scope *scope, const koshi_key *key, const koshi_node *node,
                              void *destination);

static inline bool koshi_given(const koshi_origin *origin, const char *key) {
    return koshi_lookup(origin->node, key) != NULL;
}

/* Refuses the keys and the enumerated words of one record that `table` does not know. Evaluates nothing. */
koshi_status koshi_check_spelling(koshi_arena *arena, const koshi_table *table, const koshi_node *node);

/* Whether the key's value is one map, which its `table` describes. */
bool koshi_key_holds_record(const koshi_key *key);

/* Whether its value is the path of a file, or a map that holds such paths. */
bool koshi_key_names_files(const koshi_key *key);

/* What a key takes, in a few words: "number (length), > 0". */
void koshi_describe_value(koshi_text *out, const koshi_key *key);

/* The key reference of a kind, as Markdown tables. */
void koshi_describe_table(koshi_text *out, const koshi_table *table);

#endif
