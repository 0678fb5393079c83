/* All host memory comes from arenas: one release frees everything that a task allocated, however far it got. */
#ifndef KOSHI_COMMON_ARENA_H
#define KOSHI_COMMON_ARENA_H

#include "common/diagnostics.h"

#include <stdbool.h>

/* Start from {.diag = ...}. One thread at a time. */
typedef struct {
    struct koshi_block *blocks;
    koshi_diagnostics *diag; /* receives the out-of-memory error; may be NULL */
    struct koshi_slabs *slabs;
} koshi_arena;

/* Zeroed memory, or NULL with the error recorded. Blocks of a kilobyte or more start on a cache line. */
void *koshi_allocate(koshi_arena *arena, size_t count, size_t size);

/* Returns one block early. Accepts NULL. */
void koshi_free(koshi_arena *arena, void *memory);

void koshi_arena_release(koshi_arena *arena);

/* `items`, or a larger copy, with room for `needed` of them; NULL when memory runs out. */
void *koshi_reserve(koshi_arena *arena, void *items, size_t needed, size_t size);

char *koshi_copy_text(koshi_arena *arena, const char *text, size_t length);
char *koshi_format(koshi_arena *arena, const char *format, ...) KOSHI_PRINTF(2);

/* Leaves the calling function with KOSHI_ENOMEM when an allocating call gave NULL. */
#define KOSHI_NEED(allocation)                                                                                         \
    do {                                                                                                               \
        if (!(allocation))                                                                                             \
            return KOSHI_ENOMEM;                                                                                       \
    } while (0)

#define KOSHI_NEW(arena, pointer, count)                                                                               \
    KOSHI_NEED((pointer) = koshi_allocate(arena, (size_t)(count), sizeof(__typeof__(*(pointer)))))

/* Adds one element, given as an expression, to a growing array. */
#define KOSHI_APPEND(arena, items, count, ...)                                                                         \
    do {                                                                                                               \
        KOSHI_NEED((items) = koshi_reserve(arena, items, (size_t)(count) + 1, sizeof(__typeof__(*(items)))));          \
        (items)[count] = __VA_ARGS__;                                                                                  \
        (count)++;                                                                                                     \
    } while (0)

/* For tests: allocation number `index` from now fails (negative: none does). */
void koshi_test_fail_allocation(long index);
bool koshi_test_allocation_failed(void);
long koshi_test_live_blocks(void);

#endif
