/* The parts of the .ofd reader: statements.c splits the text, and the others translate statements into nodes. */
#ifndef KOSHI_PARSER_IMPORT_OFD_READER_H
#define KOSHI_PARSER_IMPORT_OFD_READER_H

#include "parser/text/document.h"

typedef struct {
    const char *text;
    koshi_position where;
} ofd_token;

/* One line: key = tokens. */
typedef struct ofd_statement {
    const char *key; /* as the format spells it */
    koshi_position where;
    const char *rest; /* the text after the = */
    ofd_token *tokens;
    int count;
    const struct ofd_statement *next; /* with the same key */
} ofd_statement;

enum { OFD_KEYS = 62 };

/* The first failure is remembered and makes the calls below harmless, so translation reads straight through. */
typedef struct {
    koshi_arena *arena;
    koshi_status status;
    koshi_position header;
    int version;
    bool is_thfd;
    ofd_statement *statements;
    int count;
    const ofd_statement *first[OFD_KEYS]; /* of each key, by ofd_key_number */
    koshi_node spare;                     /* stands in for a node that could not be allocated */
} ofd_reader;

/* In any letter case; OFD_KEYS for a word that is no key. */
int ofd_key_number(const char *word);

koshi_status ofd_split(ofd_reader *reader, const char *path, const koshi_text *text);
void ofd_translate_geometry(ofd_reader *reader, koshi_node *root);
void ofd_translate_outputs(ofd_reader *reader, koshi_node *root);

#define ofd_refuse(reader, where, ...)                                                                                 \
    ((void)((reader)->status == KOSHI_OK &&                                                                            \
            ((reader)->status = koshi_refuse((reader)->arena->diag, where, __VA_ARGS__))))

/* The next statement with this key after `previous`, which may be NULL. */
const ofd_statement *ofd_next(const ofd_reader *reader, const char *key, const ofd_statement *previous);

/* The one statement with this key, or NULL. Of several, the last counts. */
const ofd_statement *ofd_single(ofd_reader *reader, const char *key);

/* Refuses a statement with fewer than `count` fields, quoting `form`. */
bool ofd_need(ofd_reader *reader, const ofd_statement *line, int count, const char *form);

/* The same for a statement that has no more. OpenFDTD passes over any others, and so reads `10 nH` as 10 H. */
bool ofd_need_only(ofd_reader *reader, const ofd_statement *line, int count, const char *form);

double ofd_real(ofd_reader *reader, const ofd_statement *line, int field);
int ofd_whole(ofd_reader *reader, const ofd_statement *line, int field, int min, int max, const char *what);

/* The index in `letters` of the field's first letter, in either case. */
int ofd_letter(ofd_reader *reader, const ofd_statement *line, int field, const char *letters, const char *what);

/* A 0/1 setting, or `fallback` if the file has none. */
bool ofd_flag(ofd_reader *reader, const char *key, int field, bool fallback);

/* Each adds a node under `key` (NULL in a list). */
koshi_node *ofd_add(ofd_reader *reader, koshi_node *parent, const char *key, koshi_node_kind kind,
                    koshi_position where);
void ofd_add_text(ofd_reader *reader, koshi_node *parent, const char *key, const char *text, koshi_position where);
void ofd_add_number(ofd_reader *reader, koshi_node *parent, const char *key, double value, koshi_position where);
void ofd_add_numbers(ofd_reader *reader, koshi_node *parent, const char *key, const double *values, int count,
                     koshi_position where);

/* Copies `count` numeric fields as they were typed: one as a number, more as a list. */
void ofd_add_fields(ofd_reader *reader, koshi_node *parent, const char *key, const ofd_statement *line, int first,
                    int count);

/* The list or map under `key`, which is added if it is not there yet. */
koshi_node *ofd_section(ofd_reader *reader, koshi_node *parent, const char *key, koshi_node_kind kind,
                        koshi_position where);

#endif
