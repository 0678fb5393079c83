/* The part of system.h that is the same everywhere. */
#include "common/system.h"
#include "common/switches.h"

#include <errno.h>
#include <string.h>

bool koshi_lies_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    length -= length > 0 && folder[length - 1] == '/';
    return strncmp(path, folder, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

bool koshi_is_out_of_bounds(const char *path) {
    char named[KOSHI_PATH_SIZE], bounds[KOSHI_PATH_SIZE], absolute[KOSHI_PATH_SIZE];
    if (!koshi_switch_text(KOSHI_SWITCH_CONFINE, named) || koshi_inspect_path(path) == KOSHI_PATH_ABSENT)
        return false;
    if (koshi_absolute_path(named, bounds) && koshi_absolute_path(path, absolute) &&
        koshi_lies_within(absolute, bounds))
        return false;
    errno = EACCES;
    return true;
}

static bool note_entry(void *is_empty, const char *name) {
    (void)name;
    return *(bool *)is_empty = false;
}

bool koshi_is_empty_folder(const char *path) {
    bool is_empty = true;
    return koshi_list_folder(path, note_entry, &is_empty) && is_empty;
}

bool koshi_make_folders(const char *path) {
    char partial[KOSHI_PATH_SIZE];
    const size_t length = strlen(path);
    if (length >= sizeof partial) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(partial, path, length + 1);
    if (koshi_inspect_path(partial) != KOSHI_PATH_ABSENT)
        return true;
    /* From the end backwards, since the start of a path may be no folder, as the server in //server/share is not. */
    size_t parent = length;
    while (parent > 0 && !strchr(KOSHI_PATH_SEPARATORS, partial[parent - 1]))
        parent--;
    partial[parent > 0 ? parent - 1 : 0] = '\0';
    return (!partial[0] || koshi_make_folders(partial)) && (koshi_make_folder(path) || errno == EEXIST);
}
