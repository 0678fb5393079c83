/* What every kind of input file shares: the format version, `kind`, `title`, `units` and `parameters`. */
#ifndef KOSHI_PARSER_TEXT_INPUT_H
#define KOSHI_PARSER_TEXT_INPUT_H

#include "parser/text/schema.h"

enum { KOSHI_FORMAT_VERSION = 1 };

typedef enum { KOSHI_KIND_FDTD, KOSHI_KIND_ISING, KOSHI_KIND_FIT } koshi_kind;
extern const char *const koshi_kind_names[];

typedef struct {
    const char *path;
    koshi_text bytes; /* the file as saved */
    bool is_ofd;
    const koshi_node *root;
    koshi_kind kind;
    const char *title; /* the file's name when it has no title */
} koshi_input;

/* Reads `units` and `parameters`. Each setting is NAME=VALUE and replaces that parameter; the last one wins. */
koshi_status koshi_make_scope(koshi_arena *arena, const koshi_input *input, const char *const *settings,
                              int setting_count, koshi_scope *out);

/* The VALUE of the last setting NAME=VALUE with this name, or NULL. */
const char *koshi_setting_for(const char *name, const char *const *settings, int setting_count);

/* Warns if nothing in the file depends on a parameter that is about to be set, swept or varied. */
void koshi_warn_if_unused(koshi_diagnostics *diag, const koshi_node *root, const char *name, koshi_position where);

/* The first rows of every kind's table. */
extern const koshi_table koshi_units_table;
// clang-format off
#define KOSHI_ENVELOPE_KEYS \
    {"koshi", KOSHI_KEY_ENVELOPE, .help = "the format version", .required = true, .form = "`1`"}, \
    {"kind", KOSHI_KEY_ENVELOPE, .help = "what the file describes", .required = true, .words = koshi_kind_names}, \
    {"title", KOSHI_KEY_ENVELOPE, .help = "shown in the report; by default the file's name", .form = "text"}, \
    {"units", KOSHI_KEY_ENVELOPE, .help = "what bare numbers mean", .form = "map", .table = &koshi_units_table}, \
    {"parameters", KOSHI_KEY_ENVELOPE, .help = "names for use in expressions; each may use those before it", \
     .form = "named numbers"}
// clang-format on

/* For a kind that a command or a call names. */
koshi_status koshi_parse_kind(koshi_arena *arena, const char *name, koshi_kind *out);

#endif
