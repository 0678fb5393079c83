/* OpenFDTD's .ofd format, translated into the document that the same model would be in YAML. */
#ifndef KOSHI_PARSER_IMPORT_OFD_OFD_H
#define KOSHI_PARSER_IMPORT_OFD_OFD_H

#include "parser/text/document.h"

bool koshi_has_ofd_header(const char *text);

/* `text` is UTF-8 from koshi_decode_text. Nodes keep their positions in the .ofd file. */
koshi_status koshi_read_ofd(koshi_arena *arena, const char *path, const koshi_text *text, const koshi_node **root);

#endif
