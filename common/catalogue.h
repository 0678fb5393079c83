/* Numbers distinct keys of one fixed size, in the order in which they first appear. */
#ifndef KOSHI_COMMON_CATALOGUE_H
#define KOSHI_COMMON_CATALOGUE_H

#include "common/arena.h"

#include <stdint.h>

/* Start from {.arena = ..., .key_size = ...}. Keys are compared as bytes, so zero any padding. */
typedef struct {
    koshi_arena *arena;
    size_t key_size;
    unsigned char *keys; /* `count` keys, by number */
    uint32_t count;
    uint32_t *slots; /* open addressing: a key's number plus one */
    size_t slot_count;
} koshi_catalogue;

/* The key's number, which is the old `count` if it is new. */
koshi_status koshi_catalogue_add(koshi_catalogue *catalogue, const void *key, uint32_t *number);

bool koshi_catalogue_find(const koshi_catalogue *catalogue, const void *key, uint32_t *number);

static inline const void *koshi_catalogue_key(const koshi_catalogue *catalogue, uint32_t number) {
    return catalogue->keys + number * catalogue->key_size;
}

#endif
