#include "common/pages.h"

#include <stdint.h>
#include <windows.h>

void koshi_discard_pages(void *memory, size_t bytes) {
    const size_t page = 1 << 16, skipped = -(uintptr_t)memory % page; /* a multiple of every page size there */
    if (bytes > skipped + page)
        VirtualAlloc((char *)memory + skipped, (bytes - skipped) / page * page, MEM_RESET, PAGE_READWRITE);
}
