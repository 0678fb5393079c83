#include "datalib/path.h"

#include <stdlib.h>
#include <string.h>

const char *koshi_next_step(const char *path, char step[KOSHI_STEP_SIZE]) {
    size_t length = 0;
    for (; *path && *path != '.'; path++) {
        if (length == KOSHI_STEP_SIZE - 1)
            return NULL;
        path += path[0] == '\\' && path[1];
        step[length++] = *path;
    }
    step[length] = '\0';
    return path + (*path == '.');
}

int koshi_find_step(const koshi_node *node, const char *step) {
    if (node->kind == KOSHI_NODE_LIST) {
        char *end;
        const long position = strtol(step, &end, 10), index = position < 0 ? position + node->count : position;
        return end > step && !*end && index >= 0 && index < node->count ? (int)index : -1;
    }
    for (int e = 0; e < node->count; e++)
        if (strcmp(node->entries[e].key, step) == 0)
            return e;
    return -1;
}

const koshi_node *koshi_follow_path(const koshi_node *root, const char *path) {
    char step[KOSHI_STEP_SIZE];
    while (root && path && *path) {
        path = koshi_next_step(path, step);
        const int index = path ? koshi_find_step(root, step) : -1;
        root = index < 0 ? NULL : root->entries[index].value;
    }
    return path ? root : NULL;
}
