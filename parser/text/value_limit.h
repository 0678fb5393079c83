/* The limit on the values in an input file, found without reading them. */
#ifndef KOSHI_PARSER_TEXT_VALUE_LIMIT_H
#define KOSHI_PARSER_TEXT_VALUE_LIMIT_H

#include "parser/text/document.h"

/* Refuses a text that `separators` cut into over KOSHI_MAX_NODES pieces. Reading that far would take gigabytes. */
koshi_status koshi_limit_values(koshi_diagnostics *diag, const char *path, const koshi_text *text,
                                const char *separators);

#endif
