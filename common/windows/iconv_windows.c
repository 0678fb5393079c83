#include "common/windows/iconv.h"

#include "common/diagnostics.h"
#include "common/windows/win32.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Windows numbers these four, odd for big-endian, but does not convert them. */
enum { UTF_16LE = 1200, UTF_16BE, UTF_32LE = 12000, UTF_32BE };

iconv_t iconv_open(const char *to, const char *from) {
    static const struct {
        const char *name;
        iconv_t page;
    } pages[] = {{"UTF-16LE", UTF_16LE}, {"UTF-16BE", UTF_16BE}, {"UTF-32LE", UTF_32LE}, {"UTF-32BE", UTF_32BE},
                 {"CP932", 932},         {"CP1252", 1252},       {"ISO-8859-1", 28591}};
    for (size_t p = 0; p < KOSHI_COUNT(pages); p++)
        if (strcmp(to, "UTF-8") == 0 && strcmp(from, pages[p].name) == 0)
            return pages[p].page;
    return -1;
}

/* The count of UTF-16 units, which is at most `size`; 0 for damaged text. */
static int to_utf16(iconv_t page, const unsigned char *bytes, int size, wchar_t *out) {
    const int width = page / 2 == UTF_16LE / 2 ? 2 : page / 2 == UTF_32LE / 2 ? 4 : 0;
    if (!width)
        return MultiByteToWideChar((UINT)page, MB_ERR_INVALID_CHARS, (const char *)bytes, size, out, size);
    int count = 0;
    for (int at = 0; size % width == 0 && at < size; at += width) {
        uint32_t code = 0;
        for (int b = 0; b < width; b++)
            code = code << 8 | bytes[at + (page % 2 ? b : width - 1 - b)];
        if (code > 0x10ffff)
            return 0;
        if (code > 0xffff)
            out[count++] = (wchar_t)(0xd800 + ((code - 0x10000) >> 10));
        out[count++] = (wchar_t)(code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
    }
    return count;
}

size_t iconv(iconv_t page, char **from, size_t *size, char **to, size_t *room) {
    wchar_t *wide = *size > 0 && *size <= INT_MAX ? malloc(*size * sizeof *wide) : NULL;
    const int count = wide ? to_utf16(page, (const unsigned char *)*from, (int)*size, wide) : 0;
    const int most = *room < INT_MAX ? (int)*room : INT_MAX;
    const int written =
        count ? WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count, *to, most, NULL, NULL) : 0;
    free(wide);
    if (written <= 0)
        return (size_t)-1;
    *from += *size;
    *size = 0;
    *to += written;
    *room -= (size_t)written;
    return 0;
}
