#include "common/catalogue.h"

#include "common/numbers.h"

#include <string.h>

/* Eight bytes at a time: keys can be kilobytes long. */
static uint64_t hash_key(const unsigned char *key, size_t size) {
    uint64_t hash = KOSHI_HASH_START, word;
    for (; size >= sizeof word; key += sizeof word, size -= sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return koshi_hash(hash, key, size);
}

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *slot_of(const koshi_catalogue *catalogue, const void *key) {
    for (size_t at = hash_key(key, catalogue->key_size);; at++) {
        uint32_t *slot = &catalogue->slots[at & (catalogue->slot_count - 1)];
        if (*slot == 0 || memcmp(koshi_catalogue_key(catalogue, *slot - 1), key, catalogue->key_size) == 0)
            return slot;
    }
}

bool koshi_catalogue_find(const koshi_catalogue *catalogue, const void *key, uint32_t *number) {
    const uint32_t found = catalogue->count ? *slot_of(catalogue, key) : 0;
    *number = found - 1;
    return found != 0;
}

koshi_status koshi_catalogue_add(koshi_catalogue *catalogue, const void *key, uint32_t *number) {
    if (koshi_catalogue_find(catalogue, key, number))
        return KOSHI_OK;
    if (2 * (size_t)catalogue->count >= catalogue->slot_count) {
        koshi_free(catalogue->arena, catalogue->slots);
        catalogue->slot_count = catalogue->slot_count ? 2 * catalogue->slot_count : 64;
        KOSHI_NEW(catalogue->arena, catalogue->slots, catalogue->slot_count);
        for (uint32_t old = 0; old < catalogue->count; old++)
            *slot_of(catalogue, koshi_catalogue_key(catalogue, old)) = old + 1;
    }
    KOSHI_NEED(catalogue->keys =
                   koshi_reserve(catalogue->arena, catalogue->keys, (size_t)catalogue->count + 1, catalogue->key_size));
    *number = catalogue->count++;
    memcpy(catalogue->keys + *number * catalogue->key_size, key, catalogue->key_size);
    *slot_of(catalogue, key) = catalogue->count;
    return KOSHI_OK;
}
