#include "parser/text/value_limit.h"

koshi_status koshi_limit_values(koshi_diagnostics *diag, const char *path, const koshi_text *text,
                                const char *separators) {
    if (text->length <= KOSHI_MAX_NODES)
        return KOSHI_OK;
    bool separates[256] = {false};
    for (; *separators; separators++)
        separates[(unsigned char)*separators] = true;
    const unsigned char *bytes = (const unsigned char *)text->data;
    size_t pieces = 0;
    for (size_t at = 1; at < text->length; at++)
        pieces += separates[bytes[at]] && !separates[bytes[at - 1]];
    return pieces > KOSHI_MAX_NODES ? koshi_refuse(diag, (koshi_position){path, 0, 0},
                                                   "the file has over %d values; use fewer", KOSHI_MAX_NODES)
                                    : KOSHI_OK;
}
