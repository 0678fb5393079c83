#include "common/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void koshi_discard_pages(void *memory, size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)memory % page;
    if (bytes > skipped + page)
        madvise((char *)memory + skipped, (bytes - skipped) / page * page, MADV_DONTNEED);
}
