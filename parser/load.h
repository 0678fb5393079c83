/* A file, in any of the formats that koshi reads, as an input. */
#ifndef KOSHI_PARSER_LOAD_H
#define KOSHI_PARSER_LOAD_H

#include "parser/text/input.h"

/* Reads YAML, or OpenFDTD's format if the file is named *.ofd or starts with its header. */
koshi_status koshi_load_input(koshi_arena *arena, const char *path, koshi_input *out);
koshi_status koshi_parse_input(koshi_arena *arena, const char *path, const char *bytes, size_t size, koshi_input *out);

#endif
