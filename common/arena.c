#include "common/arena.h"

#include "common/system.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, ALIGNED_FROM = 1024 };

/* Stands directly before the caller's memory. */
typedef struct koshi_block {
    struct koshi_block *next, *previous;
    void *allocation;
    size_t size;
} koshi_block;

static atomic_long allocations_until_fault = -1, live_blocks;
static atomic_bool fault_fired;

static bool fault_is_due(void) {
    if (atomic_load(&allocations_until_fault) < 0 || atomic_fetch_sub(&allocations_until_fault, 1) != 0)
        return false;
    atomic_store(&fault_fired, true);
    return true;
}

void *koshi_allocate(koshi_arena *arena, size_t count, size_t size) {
    const bool overflows = size != 0 && count > SIZE_MAX / 2 / size;
    const size_t bytes = count * size, slack = bytes >= ALIGNED_FROM ? CACHE_LINE : 0;
    char *allocation = overflows || fault_is_due() ? NULL : calloc(1, sizeof(koshi_block) + slack + bytes);
    if (!allocation) {
        if (arena->diag)
            koshi_set_error(arena->diag, KOSHI_NOWHERE,
                            "out of memory asking for %.3g MB; close other programs or make the job smaller",
                            (double)count * (double)size / 1e6);
        return NULL;
    }
    char *memory = allocation + sizeof(koshi_block);
    if (slack)
        memory += -(uintptr_t)memory % CACHE_LINE;
    koshi_prefer_huge_pages(memory, bytes);
    koshi_block *block = (koshi_block *)memory - 1;
    *block = (koshi_block){arena->blocks, NULL, allocation, bytes};
    if (arena->blocks)
        arena->blocks->previous = block;
    arena->blocks = block;
    atomic_fetch_add_explicit(&live_blocks, 1, memory_order_relaxed);
    return memory;
}

static void free_block(koshi_block *block) {
    free(block->allocation);
    atomic_fetch_sub_explicit(&live_blocks, 1, memory_order_relaxed);
}

void koshi_free(koshi_arena *arena, void *memory) {
    if (!memory)
        return;
    koshi_block *block = (koshi_block *)memory - 1;
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    free_block(block);
}

void koshi_arena_release(koshi_arena *arena) {
    while (arena->blocks) {
        koshi_block *block = arena->blocks;
        arena->blocks = block->next;
        free_block(block);
    }
}

void *koshi_reserve(koshi_arena *arena, void *items, size_t needed, size_t size) {
    const size_t held = items ? ((koshi_block *)items - 1)->size : 0;
    if (items && needed <= held / size)
        return items;
    const size_t doubled = 2 * (held / size);
    void *larger = koshi_allocate(arena, needed > doubled ? needed : doubled, size);
    if (larger && items) {
        memcpy(larger, items, held);
        koshi_free(arena, items);
    }
    return larger;
}

char *koshi_copy_text(koshi_arena *arena, const char *text, size_t length) {
    char *copy = koshi_allocate(arena, length + 1, 1);
    if (copy)
        memcpy(copy, text, length);
    return copy;
}

char *koshi_format(koshi_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = koshi_allocate(arena, size, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void koshi_test_fail_allocation(long index) {
    atomic_store(&fault_fired, false);
    atomic_store(&allocations_until_fault, index);
}

bool koshi_test_allocation_failed(void) {
    return atomic_load(&fault_fired);
}

long koshi_test_live_blocks(void) {
    return atomic_load(&live_blocks);
}
