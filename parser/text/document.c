#include "parser/text/document.h"

#include <string.h>

const koshi_node *koshi_lookup(const koshi_node *map, const char *key) {
    for (int e = 0; map && map->kind == KOSHI_NODE_MAP && e < map->count; e++)
        if (strcmp(map->entries[e].key, key) == 0)
            return map->entries[e].value;
    return NULL;
}

koshi_position koshi_where(const koshi_node *map, const char *key) {
    const koshi_node *value = koshi_lookup(map, key);
    return value ? value->where : map ? map->where : KOSHI_NOWHERE;
}

const koshi_node *koshi_with_entry(koshi_arena *arena, const koshi_node *map, const char *key,
                                   const koshi_node *value) {
    koshi_node *copy = koshi_allocate(arena, 1, sizeof *copy);
    koshi_entry *entries = koshi_allocate(arena, (size_t)map->count, sizeof *entries);
    if (!copy || !entries)
        return NULL;
    *copy = (koshi_node){KOSHI_NODE_MAP, map->where, .entries = entries};
    for (int e = 0; e < map->count; e++) {
        entries[copy->count] = map->entries[e];
        if (strcmp(map->entries[e].key, key) == 0)
            entries[copy->count].value = value;
        copy->count += entries[copy->count].value != NULL;
    }
    return copy;
}
