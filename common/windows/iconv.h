/* Stands in for the <iconv.h> that Windows lacks, as far as encoding.c uses it: whole texts, into UTF-8. */
#ifndef KOSHI_COMMON_WINDOWS_ICONV_H
#define KOSHI_COMMON_WINDOWS_ICONV_H

#include <stddef.h>
#include <stdint.h>

typedef intptr_t iconv_t; /* a code page */

#define iconv_open koshi_iconv_open
#define iconv koshi_iconv
#define iconv_close(converter) ((void)(converter))

iconv_t iconv_open(const char *to, const char *from);
size_t iconv(iconv_t page, char **from, size_t *size, char **to, size_t *room);

#endif
