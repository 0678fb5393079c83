/* Says what is wrong with YAML in words that name the cause, where libyaml names only what it stumbled over. */
#ifndef KOSHI_PARSER_TEXT_YAML_ERRORS_H
#define KOSHI_PARSER_TEXT_YAML_ERRORS_H

#include "common/text.h"

#include <yaml.h>

#define KOSHI_BACKSLASH_ADVICE "a backslash in double quotes starts an escape, so use single quotes, or / in a path"

static inline koshi_position koshi_yaml_position(const char *path, yaml_mark_t mark) {
    return (koshi_position){path, (int)mark.line + 1, (int)mark.column + 1};
}

/* For a parser that has failed on `text`. */
koshi_status koshi_explain_yaml_error(koshi_diagnostics *diag, const char *path, const koshi_text *text,
                                      const yaml_parser_t *parser);

/* A character that only looks like a space, in a line's indentation or after the colon of a key; or NULL. */
const char *koshi_find_false_space(const char *line);

/* Refuses the first false space, code fence or // comment up to the line of `last`. */
koshi_status koshi_refuse_pasted_marks(koshi_diagnostics *diag, const koshi_text *text, koshi_position last);

#endif
