/* The S-expressions in which KiCad saves a board. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_SEXPR_H
#define KOSHI_PARSER_IMPORT_BOARD_SEXPR_H

#include "common/text.h"

/* A word, or a list whose first word is its `text` and whose others follow from `first`. */
typedef struct koshi_sexpr {
    const char *text;
    const struct koshi_sexpr *first, *next;
    int line;
    unsigned column : 31, is_list : 1;
} koshi_sexpr;

/* Reads the first list of UTF-8 text. */
koshi_status koshi_read_sexpr(koshi_arena *arena, const char *path, const koshi_text *text, const koshi_sexpr **root);

/* These accept NULL. */
bool koshi_is_list_of(const koshi_sexpr *node, const char *name);
const koshi_sexpr *koshi_child(const koshi_sexpr *list, const char *name);
const char *koshi_word_at(const koshi_sexpr *list, int index); /* "" if there is none */

/* Whether the list holds the bare word, (word) or (word yes). */
bool koshi_has_flag(const koshi_sexpr *list, const char *word);

#endif
