#include "gui/workspace.h"

#include <stdlib.h>
#include <string.h>

/* Parts are joined by single slashes, and none is hidden, which rules out . and .. too. */
static bool is_plain(const char *name) {
    for (const char *c = name; *c; c++) {
        const bool starts_part = c == name || c[-1] == '/';
        if ((unsigned char)*c < ' ' || (starts_part && *c == '.'))
            return false;
        if (strchr(KOSHI_PATH_SEPARATORS, *c) && (*c != '/' || starts_part || !c[1]))
            return false;
    }
    return true;
}

koshi_status workspace_find(request *call, const char *name, place *out) {
    const char *root = call->app->root, *base = koshi_base_name(name);
    if (!is_plain(name))
        return deny(call, FORBIDDEN,
                    "'%s' is hidden, or not below the working folder; use a name such as models/a.yaml", name);
    if (strlen(name) > KOSHI_PATH_SIZE / 2 || strlen(base) > NAME_SIZE - 32)
        return deny(call, BAD_REQUEST, "the name is too long; use a shorter one");
    const char *whole = koshi_format(&call->arena, "%s/%s", root, name);
    const char *folder = koshi_format(&call->arena, "%s/%.*s", root, (int)(base - name), name);
    KOSHI_NEED(whole && folder);
    const bool exists = desktop_inspect(whole).kind != ENTRY_ABSENT;
    const bool resolved = koshi_absolute_path(exists ? whole : folder, out->path);
    if (!resolved && !exists)
        return deny(call, NOT_FOUND, "the folder of '%s' does not exist; choose one that does", name);
    if (!resolved || !koshi_lies_within(out->path, root))
        return deny(call, FORBIDDEN, "'%s' leads out of the working folder by a link; copy the file here instead",
                    name);
    const size_t used = strlen(out->path), room = sizeof out->path - used;
    if (!exists && (size_t)snprintf(out->path + used, room, "/%s", base) >= room)
        return deny(call, BAD_REQUEST, "the path is too long; use a shorter one");
    out->facts = desktop_inspect(out->path);
    return KOSHI_OK;
}

koshi_status workspace_need(request *call, const char *name, entry_kind kind, place *out) {
    KOSHI_TRY(workspace_find(call, name, out));
    return out->facts.kind == kind ? KOSHI_OK
                                   : deny(call, NOT_FOUND, "there is no %s '%s'; choose another",
                                          kind == ENTRY_FILE ? "file" : "folder", name);
}

entry_facts workspace_inspect(request *call, const char *name) {
    place found;
    const bool allowed = name && workspace_find(call, name, &found) == KOSHI_OK;
    call->code = 0;
    return allowed ? found.facts : (entry_facts){ENTRY_ABSENT};
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

koshi_status workspace_list(request *call, const char *name, const char ***paths, int *count) {
    place folder;
    KOSHI_TRY(workspace_need(call, name, ENTRY_FOLDER, &folder));
    KOSHI_TRY(desktop_list(&call->arena, folder.path, paths, count));
    for (int p = 0; name[0] && p < *count; p++)
        KOSHI_NEED((*paths)[p] = koshi_format(&call->arena, "%s/%s", name, (*paths)[p]));
    if (*count)
        qsort(*paths, (size_t)*count, sizeof **paths, by_name);
    return KOSHI_OK;
}

koshi_status workspace_write(koshi_diagnostics *diag, const char *path, const char *bytes, size_t count) {
    char partial[KOSHI_PATH_SIZE + sizeof KOSHI_PARTIAL_ENDING];
    snprintf(partial, sizeof partial, "%s" KOSHI_PARTIAL_ENDING, path);
    koshi_remove_file(partial); /* it might be a link */
    koshi_file file;
    KOSHI_TRY(koshi_file_create(path, &file, diag));
    desktop_copy_permissions(path, file.stream);
    if (count)
        fwrite(bytes, 1, count, file.stream);
    return koshi_file_commit(&file, diag);
}

void workspace_erase(koshi_arena *arena, const char *path) {
    if (!path || koshi_remove_file(path) || desktop_inspect(path).kind != ENTRY_FOLDER)
        return;
    const char **names;
    int count;
    if (desktop_list(arena, path, &names, &count) == KOSHI_OK)
        for (int n = 0; n < count; n++)
            workspace_erase(arena, koshi_format(arena, "%s/%s", path, names[n]));
    koshi_remove_empty_folder(path);
}

bool is_model_name(const char *name) {
    return koshi_ends_with(name, ".yaml") || koshi_ends_with(name, ".yml") || koshi_ends_with(name, ".json") ||
           koshi_ends_with(name, ".ofd");
}
