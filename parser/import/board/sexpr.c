#include "parser/import/board/sexpr.h"

#include <string.h>

enum { DEEPEST = 64, NODES_IN_BLOCK = 4096 };
#define BLANKS " \t\n\r\f\v"

typedef struct {
    koshi_arena *arena;
    const char *at;
    koshi_position where;
    char *words; /* where the next word is put */
    koshi_sexpr *spare;
    int spare_count;
} scanner;

static void move_to(scanner *s, const char *to) {
    s->where = koshi_advance(s->where, s->at, to);
    s->at = to;
}

static koshi_status read_word(scanner *s, const char **word) {
    const char *c = s->at;
    *word = s->words;
    if (*c != '"') {
        for (; *c && !strchr(BLANKS "()", *c); c++)
            *s->words++ = *c;
    } else {
        for (c++; *c && *c != '"'; c++)
            *s->words++ = *(c += *c == '\\' && c[1]);
        if (!*c++)
            return koshi_refuse(s->arena->diag, s->where, "this quotation is not closed; save the board again");
    }
    *s->words++ = 0;
    move_to(s, c);
    return KOSHI_OK;
}

static koshi_status read_node(scanner *s, int depth, koshi_sexpr **out) {
    if (s->spare_count == 0)
        KOSHI_NEW(s->arena, s->spare, s->spare_count = NODES_IN_BLOCK);
    koshi_sexpr *node = *out = &s->spare[--s->spare_count];
    const koshi_position start = s->where;
    *node = (koshi_sexpr){.line = start.line, .column = (unsigned)start.column, .is_list = *s->at == '('};
    if (!node->is_list)
        return read_word(s, &node->text);
    if (depth == DEEPEST)
        return koshi_refuse(s->arena->diag, start, "lists are nested over %d deep; save the board again", DEEPEST);
    move_to(s, s->at + 1 + strspn(s->at + 1, BLANKS));
    KOSHI_TRY(read_word(s, &node->text));
    for (const koshi_sexpr **link = &node->first;;) {
        koshi_sexpr *child;
        move_to(s, s->at + strspn(s->at, BLANKS));
        if (*s->at == ')')
            break;
        if (!*s->at)
            return koshi_refuse(s->arena->diag, start, "the file ends inside this '%.40s'; it may be cut short",
                                node->text);
        KOSHI_TRY(read_node(s, depth + 1, &child));
        *link = child;
        link = &child->next;
    }
    move_to(s, s->at + 1);
    return KOSHI_OK;
}

koshi_status koshi_read_sexpr(koshi_arena *arena, const char *path, const koshi_text *text, const koshi_sexpr **root) {
    scanner s = {arena, text->data ? text->data : "", {path, 1, 1}};
    koshi_sexpr *first;
    KOSHI_NEW(arena, s.words, text->length + 2);
    move_to(&s, s.at + strspn(s.at, BLANKS));
    KOSHI_TRY(read_node(&s, 0, &first));
    *root = first;
    move_to(&s, s.at + strspn(s.at, BLANKS "\x1a"));
    if (first->is_list && *s.at)
        return koshi_refuse(arena->diag, s.where, "text follows the board's last bracket; save the board again");
    return KOSHI_OK;
}

bool koshi_is_list_of(const koshi_sexpr *node, const char *name) {
    return node && node->is_list && strcmp(node->text, name) == 0;
}

const koshi_sexpr *koshi_child(const koshi_sexpr *list, const char *name) {
    const koshi_sexpr *child = list ? list->first : NULL;
    while (child && !koshi_is_list_of(child, name))
        child = child->next;
    return child;
}

const char *koshi_word_at(const koshi_sexpr *list, int index) {
    for (const koshi_sexpr *child = list ? list->first : NULL; child; child = child->next)
        if (!child->is_list && index-- == 0)
            return child->text;
    return "";
}

bool koshi_has_flag(const koshi_sexpr *list, const char *word) {
    for (const koshi_sexpr *child = list ? list->first : NULL; child; child = child->next)
        if (strcmp(child->text, word) == 0)
            return strcmp(koshi_word_at(child, 0), "no") != 0;
    return false;
}
