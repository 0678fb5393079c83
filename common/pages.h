/* Giving memory back to the system while keeping its addresses. */
#ifndef KOSHI_COMMON_PAGES_H
#define KOSHI_COMMON_PAGES_H

#include <stddef.h>

/* Whole pages of the range may lose their contents, and then cost nothing until they are written again. */
void koshi_discard_pages(void *memory, size_t bytes);

#endif
