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
typedef struct {
    void *home; /* the allocation; of a small block its slabs, or once it is freed the next that is */
    size_t size;
} label;

typedef struct koshi_block {
    struct koshi_block *next, *previous;
    label label;
} koshi_block;

/* A large input is millions of small blocks, so these are cut from slabs. The address sanitizer must see each. */
enum { GRAIN = 16, SMALL_GRAINS = 16, FIRST_SLAB = 4 << 10, LARGEST_SLAB = 8 << 20 };
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define IS_SMALL(bytes) false
#endif
#endif
#if !defined(IS_SMALL) && defined(__SANITIZE_ADDRESS__)
#define IS_SMALL(bytes) false
#elif !defined(IS_SMALL)
#define IS_SMALL(bytes) ((bytes) <= GRAIN * SMALL_GRAINS)
#endif

/* Lies at the start of an arena's first slab. */
typedef struct koshi_slabs {
    _Alignas(GRAIN) label *freed[SMALL_GRAINS + 1]; /* by their grains */
    char *next;
    size_t left, last_size;
    long counted; /* among the live blocks: the small ones, in place of the later slabs */
} koshi_slabs;

static atomic_long allocations_until_fault = -1, live_blocks;
static atomic_bool fault_fired;

static bool fault_is_due(void) {
    if (atomic_load(&allocations_until_fault) < 0 || atomic_fetch_sub(&allocations_until_fault, 1) != 0)
        return false;
    atomic_store(&fault_fired, true);
    return true;
}

static size_t grains_of(size_t bytes) {
    return (bytes + GRAIN - 1) / GRAIN;
}

static void *allocate_block(koshi_arena *arena, size_t bytes) {
    const size_t slack = bytes >= ALIGNED_FROM ? CACHE_LINE : 0;
    char *allocation = calloc(1, sizeof(koshi_block) + slack + bytes);
    if (!allocation)
        return NULL;
    char *memory = allocation + sizeof(koshi_block);
    if (slack)
        memory += -(uintptr_t)memory % CACHE_LINE;
    koshi_prefer_huge_pages(memory, bytes);
    koshi_block *block = (koshi_block *)memory - 1;
    *block = (koshi_block){arena->blocks, NULL, {allocation, bytes}};
    if (arena->blocks)
        arena->blocks->previous = block;
    arena->blocks = block;
    atomic_fetch_add_explicit(&live_blocks, 1, memory_order_relaxed);
    return memory;
}

static void count_live(koshi_slabs *slabs, long change) {
    slabs->counted += change;
    atomic_fetch_add_explicit(&live_blocks, change, memory_order_relaxed);
}

static bool add_slab(koshi_arena *arena) {
    const size_t last = arena->slabs ? arena->slabs->last_size : FIRST_SLAB / 2;
    const size_t size = last < LARGEST_SLAB ? 2 * last : last, head = arena->slabs ? 0 : sizeof(koshi_slabs);
    char *slab = allocate_block(arena, size);
    if (!slab)
        return false;
    if (arena->slabs)
        count_live(arena->slabs, -1);
    else
        arena->slabs = (koshi_slabs *)slab;
    arena->slabs->next = slab + head;
    arena->slabs->left = size - head;
    arena->slabs->last_size = size;
    return true;
}

static void *allocate_small(koshi_arena *arena, size_t bytes) {
    const size_t grains = grains_of(bytes), span = GRAIN * (grains + 1);
    label *own = arena->slabs ? arena->slabs->freed[grains] : NULL;
    if (own) {
        arena->slabs->freed[grains] = own->home;
        memset(own + 1, 0, bytes);
    } else if ((arena->slabs && arena->slabs->left >= span) || add_slab(arena)) {
        own = (label *)(arena->slabs->next + GRAIN) - 1;
        arena->slabs->next += span;
        arena->slabs->left -= span;
    } else {
        return NULL;
    }
    *own = (label){arena->slabs, bytes};
    count_live(arena->slabs, 1);
    return own + 1;
}

void *koshi_allocate(koshi_arena *arena, size_t count, size_t size) {
    size_t bytes;
    const bool overflows = __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2;
    void *memory = overflows || fault_is_due() ? NULL
                   : IS_SMALL(bytes)           ? allocate_small(arena, bytes)
                                               : allocate_block(arena, bytes);
    if (!memory && arena->diag)
        koshi_set_error(arena->diag, KOSHI_NOWHERE,
                        "out of memory asking for %.3g MB; close other programs or make the job smaller",
                        (double)count * (double)size / 1e6);
    return memory;
}

static void free_block(koshi_block *block) {
    free(block->label.home);
    atomic_fetch_sub_explicit(&live_blocks, 1, memory_order_relaxed);
}

void koshi_free(koshi_arena *arena, void *memory) {
    if (!memory)
        return;
    label *own = (label *)memory - 1;
    if (IS_SMALL(own->size)) {
        label **freed = &((koshi_slabs *)own->home)->freed[grains_of(own->size)];
        count_live(own->home, -1);
        own->home = *freed;
        *freed = own;
        return;
    }
    koshi_block *block = (koshi_block *)memory - 1;
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    free_block(block);
}

void koshi_arena_release(koshi_arena *arena) {
    if (arena->slabs)
        count_live(arena->slabs, -arena->slabs->counted);
    arena->slabs = NULL;
    while (arena->blocks) {
        koshi_block *block = arena->blocks;
        arena->blocks = block->next;
        free_block(block);
    }
}

void *koshi_reserve(koshi_arena *arena, void *items, size_t needed, size_t size) {
    const size_t held = items ? ((label *)items - 1)->size : 0;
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
