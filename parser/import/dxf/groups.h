/* A DXF file, text or binary, as the list of its groups: each a code and a value. */
#ifndef KOSHI_PARSER_IMPORT_DXF_GROUPS_H
#define KOSHI_PARSER_IMPORT_DXF_GROUPS_H

#include "parser/text/schema.h"

typedef struct {
    int code, line;   /* a binary file has no lines */
    const char *text; /* never NULL */
    double number;    /* finite, if its code is that of a number; otherwise 0 */
} koshi_dxf_group;

/* The groups from `first` up to but not including `end`. An entity's first has code 0, and names its kind. */
typedef struct {
    const koshi_dxf_group *first, *end;
} koshi_dxf_span;

/* Up to the file's EOF. `where` is blamed if it cannot be read. */
koshi_status koshi_read_dxf_groups(koshi_arena *arena, const char *path, koshi_position where, koshi_dxf_span *out);

/* The first group of a code, or the span's end. */
const koshi_dxf_group *koshi_find_group(koshi_dxf_span span, int code);
double koshi_dxf_number(koshi_dxf_span span, int code, double otherwise);
const char *koshi_dxf_text(koshi_dxf_span span, int code, const char *otherwise);

/* Takes from `rest` its next group of a code, with all up to the one after. False if there is none. */
bool koshi_take_span(koshi_dxf_span *rest, int code, koshi_dxf_span *out);

static inline bool koshi_dxf_is(koshi_dxf_span entity, const char *kind) {
    return koshi_same_word(entity.first->text, kind);
}

/* Flags and counts. */
static inline int koshi_dxf_integer(koshi_dxf_span span, int code, int otherwise) {
    const double number = koshi_dxf_number(span, code, otherwise);
    return number > 1e9 ? 1000000000 : number < -1e9 ? -1000000000 : (int)number;
}

#endif
