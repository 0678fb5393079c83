#include "parser/document.h"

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
