/* Turns text files, however they were saved, into UTF-8. Declared in text.h. */
#include "common/text.h"

#include <iconv.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

int koshi_utf8_length(const char *text) {
    const unsigned char *c = (const unsigned char *)text;
    if (c[0] < 0x80)
        return 1;
    if (c[0] < 0xc2 || c[0] > 0xf4)
        return 0;
    const int length = c[0] < 0xe0 ? 2 : c[0] < 0xf0 ? 3 : 4;
    unsigned code = c[0] & (0x7fU >> length);
    for (int b = 1; b < length; b++) {
        if ((c[b] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (c[b] & 0x3fU);
    }
    const bool overlong = code < (length == 3 ? 0x800U : length == 4 ? 0x10000U : 0x80U);
    return overlong || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : length;
}

static bool is_utf8(const char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        const int length = koshi_utf8_length(text + at);
        if (length == 0)
            return false;
        at += (size_t)length;
    }
    return true;
}

/* By byte-order mark, or by the zero bytes that an ASCII first character has. NULL for a one-byte encoding. */
static const char *wide_encoding(const unsigned char *b, size_t size) {
    if (size >= 4 && memcmp(b, "\xff\xfe\0\0", 4) == 0)
        return "UTF-32LE";
    if (size >= 4 && memcmp(b, "\0\0\xfe\xff", 4) == 0)
        return "UTF-32BE";
    if (size >= 2 && ((b[0] == 0xff && b[1] == 0xfe) || (b[0] != 0 && b[1] == 0)))
        return "UTF-16LE";
    if (size >= 2 && ((b[0] == 0xfe && b[1] == 0xff) || (b[0] == 0 && b[1] != 0)))
        return "UTF-16BE";
    return NULL;
}

/* Japanese text has runs of high bytes. Western text has them singly (µm, °C), where they often pass for Shift-JIS. */
static bool has_high_pair(const unsigned char *b, size_t size) {
    for (size_t at = 0; at + 1 < size; at++)
        if (b[at] >= 0x81 && b[at] <= 0x9f && (b[at + 1] >= 0x80 || b[at] <= 0x90))
            return true;
    return false;
}

/* `out` has room for three bytes per input byte, which no conversion here exceeds. */
static bool convert(const char *encoding, const char *bytes, size_t size, koshi_text *out) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    char *from = (char *)bytes, *to = out->data;
    size_t room = 3 * size;
    const bool whole = iconv(converter, &from, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    out->length = (size_t)(to - out->data);
    return whole;
}

/* Files that were joined have a byte-order mark at the start of each. */
static void unify_line_ends(koshi_text *text) {
    size_t kept = 0;
    for (size_t at = 0; at < text->length; at++) {
        const char c = text->data[at];
        if (c == '\xef' && (kept == 0 || text->data[kept - 1] == '\n') && memcmp(text->data + at, "\ufeff", 3) == 0)
            at += 2;
        else if (c != '\r')
            text->data[kept++] = c;
        else if (at + 1 == text->length || text->data[at + 1] != '\n')
            text->data[kept++] = '\n';
    }
    if (kept > 0 && text->data[kept - 1] == '\x1a') /* the end-of-file mark of DOS editors */
        kept--;
    text->data[kept] = '\0';
    text->length = kept;
}

koshi_position koshi_advance(koshi_position where, const char *from, const char *to) {
    for (; from < to && where.line < INT_MAX && where.column < INT_MAX; from++) {
        where.line += *from == '\n';
        where.column = *from == '\n' ? 1 : where.column + ((*from & 0xc0) != 0x80);
    }
    return where;
}

koshi_status koshi_decode_text(koshi_arena *arena, const char *path, const char *bytes, size_t size, koshi_text *out) {
    const unsigned char *raw = (const unsigned char *)bytes;
    const char *wide = wide_encoding(raw, size);
    *out = (koshi_text){.arena = arena};
    koshi_append_bytes(out, bytes, size);
    KOSHI_TRY(koshi_text_status(out));
    bool readable = true;
    if (wide || !is_utf8(out->data, size)) {
        KOSHI_NEED(out->data = koshi_reserve(arena, out->data, 3 * size + 1, 1));
        readable = wide ? convert(wide, bytes, size, out)
                        : (has_high_pair(raw, size) && convert("CP932", bytes, size, out)) ||
                              convert("CP1252", bytes, size, out) || convert("ISO-8859-1", bytes, size, out);
    }
    if (!readable)
        return koshi_refuse(arena->diag, ((koshi_position){path, 0, 0}),
                            "this is not a text file, or its encoding is damaged; save it as UTF-8 text");
    const char *zero = memchr(out->data, '\0', out->length);
    if (zero)
        return koshi_refuse(
            arena->diag, koshi_advance((koshi_position){path, 1, 1}, out->data, zero),
            "there is a zero byte here, so this is not a text file, or it is damaged; save it as UTF-8 text");
    unify_line_ends(out);
    return KOSHI_OK;
}
