#include "postproc/files/folder.h"

#include <errno.h>
#include <string.h>

#define MANIFEST ".koshi-files"
#define FINISHED "/finished" /* manifest lines that no file can have as its name */
#define SOLVED "/solved"
#define RESUMED "/resumed"

static koshi_status cannot(koshi_arena *arena, const char *action, const char *path) {
    return koshi_fail(arena->diag, KOSHI_EIO, KOSHI_NOWHERE,
                      "cannot %s '%s': %s; check its permissions and the free disk space, or choose another with -o",
                      action, path, strerror(errno));
}

/* Leaves `manifest` NULL if the folder has none and `create` is false. */
static koshi_status lock(koshi_folder *folder, bool create) {
    const char *path = koshi_format(folder->arena, "%s/" MANIFEST, folder->path);
    KOSHI_NEED(path);
    if (!create && koshi_inspect_path(path) != KOSHI_PATH_FILE)
        return KOSHI_OK;
    folder->manifest = koshi_open_file(path, "a+b");
    if (!folder->manifest)
        return cannot(folder->arena, "write in", folder->path);
    if (koshi_lock_file(folder->manifest))
        return KOSHI_OK;
    koshi_folder_close(folder);
    return koshi_refuse(folder->arena->diag, KOSHI_NOWHERE,
                        "another run is writing to '%s'; wait for it, or choose another folder with -o", folder->path);
}

static bool next_line(FILE *manifest, char line[KOSHI_PATH_SIZE]) {
    if (!fgets(line, KOSHI_PATH_SIZE, manifest))
        return false;
    line[strcspn(line, "\r\n")] = '\0';
    return true;
}

static bool has_mark(const koshi_folder *folder, const char *mark) {
    char line[KOSHI_PATH_SIZE];
    bool marked = false;
    rewind(folder->manifest);
    while (next_line(folder->manifest, line))
        marked = strcmp(line, mark) == 0 || (marked && strcmp(line, RESUMED) != 0);
    return marked;
}

bool koshi_folder_is_finished(const koshi_folder *folder) {
    return has_mark(folder, FINISHED);
}

bool koshi_folder_is_solved(const koshi_folder *folder) {
    return has_mark(folder, SOLVED);
}

bool koshi_is_checkpoint(const char *name) {
    return strncmp(name, KOSHI_CHECKPOINTS, strlen(KOSHI_CHECKPOINTS)) == 0 || strstr(name, "/" KOSHI_CHECKPOINTS);
}

koshi_status koshi_folder_visit(koshi_folder *folder,
                                koshi_status (*visit)(koshi_folder *folder, const char *name, void *context),
                                void *context) {
    const char *prefix = folder->prefix ? folder->prefix : "";
    char name[KOSHI_PATH_SIZE];
    if (folder->manifest)
        rewind(folder->manifest);
    while (folder->manifest && next_line(folder->manifest, name))
        if (name[0] && name[0] != '/' && !strstr(name, "..") && strncmp(name, prefix, strlen(prefix)) == 0)
            KOSHI_TRY(visit(folder, name + strlen(prefix), context));
    return KOSHI_OK;
}

koshi_status koshi_folder_remove(koshi_folder *folder, const char *name) {
    char *path = koshi_format(folder->arena, "%s/%s" KOSHI_PARTIAL_ENDING, folder->path, name);
    KOSHI_NEED(path);
    koshi_remove_file(path);
    path[strlen(path) - strlen(KOSHI_PARTIAL_ENDING)] = '\0';
    if (!koshi_remove_file(path) && errno != ENOENT)
        return cannot(folder->arena, "remove", path);
    for (char *slash; (slash = strrchr(path, '/')) > path + strlen(folder->path);) {
        *slash = '\0';
        koshi_remove_empty_folder(path);
    }
    koshi_free(folder->arena, path);
    return KOSHI_OK;
}

static koshi_status remove_unless_kept(koshi_folder *folder, const char *name, void *context) {
    const char *const *kept = context;
    bool keep = kept && koshi_is_checkpoint(name);
    for (int k = 0; kept && kept[k]; k++)
        keep = keep || strcmp(name, kept[k]) == 0;
    return keep ? KOSHI_OK : koshi_folder_remove(folder, name);
}

koshi_status koshi_folder_clear(koshi_folder *folder, const char *const *kept) {
    return koshi_folder_visit(folder, remove_unless_kept, (void *)kept);
}

static koshi_status delete_run(koshi_folder *folder) {
    if (!folder->manifest)
        return KOSHI_OK;
    const char *manifest = koshi_format(folder->arena, "%s/" MANIFEST, folder->path);
    KOSHI_NEED(manifest);
    KOSHI_TRY(koshi_folder_clear(folder, NULL));
    return koshi_remove_file(manifest) ? KOSHI_OK : cannot(folder->arena, "remove", manifest);
}

/* Frees the name `path`. Files of the user's there move on to PATH-N. */
static koshi_status vacate(koshi_arena *arena, const char *path) {
    koshi_folder older = {.arena = arena, .path = path};
    KOSHI_TRY(lock(&older, false));
    const koshi_status deleted = delete_run(&older);
    koshi_folder_close(&older);
    KOSHI_TRY(deleted);
    if (koshi_inspect_path(path) == KOSHI_PATH_ABSENT || koshi_remove_empty_folder(path))
        return KOSHI_OK;
    for (int number = 1;; number++) {
        const char *aside = koshi_format(arena, "%s-%d", path, number);
        KOSHI_NEED(aside);
        if (koshi_inspect_path(aside) != KOSHI_PATH_ABSENT)
            continue;
        koshi_warn(arena->diag, KOSHI_NOWHERE, "'%s' held files that koshi did not write; they are now in '%s'", path,
                   aside);
        return koshi_rename(path, aside) ? KOSHI_OK : cannot(arena, "move", path);
    }
}

static koshi_status look_for_checkpoint(koshi_folder *folder, const char *name, void *found) {
    if (!koshi_is_checkpoint(name))
        return KOSHI_OK;
    char *path = koshi_format(folder->arena, "%s/%s", folder->path, name);
    KOSHI_NEED(path);
    *(bool *)found |= koshi_inspect_path(path) == KOSHI_PATH_FILE;
    koshi_free(folder->arena, path);
    return KOSHI_OK;
}

static koshi_status retire_run(koshi_folder *folder) {
    const bool finished = koshi_folder_is_finished(folder);
    bool resumable = false;
    if (!finished)
        KOSHI_TRY(koshi_folder_visit(folder, look_for_checkpoint, &resumable));
    if (!finished && !resumable)
        return delete_run(folder);
    char absolute[KOSHI_PATH_SIZE], working[KOSHI_PATH_SIZE];
    if (!koshi_absolute_path(folder->path, absolute))
        return cannot(folder->arena, "find", folder->path);
    if (koshi_absolute_path(".", working) && strncmp(working, absolute, strlen(absolute)) == 0 &&
        (working[strlen(absolute)] == '\0' || working[strlen(absolute)] == '/'))
        return koshi_refuse(folder->arena->diag, KOSHI_NOWHERE,
                            "'%s' holds an earlier run and cannot be moved aside while you are in it; run koshi from "
                            "outside it, or choose another folder with -o",
                            folder->path);
    const char *previous = koshi_format(folder->arena, "%s.%s", absolute, finished ? "previous" : "unfinished");
    KOSHI_NEED(previous);
    KOSHI_TRY(vacate(folder->arena, previous));
    if (resumable)
        koshi_warn(folder->arena->diag, KOSHI_NOWHERE,
                   "'%s' held an unfinished run, which is now in '%s'; to go on with it, name that folder with -o and "
                   "add --resume",
                   folder->path, previous);
    bool moved = koshi_rename(absolute, previous);
    if (!moved) { /* Windows moves no folder that has an open file, so there the lock ends a moment early */
        koshi_folder_close(folder);
        moved = koshi_rename(absolute, previous);
    }
    return moved && koshi_make_folders(absolute) ? KOSHI_OK : cannot(folder->arena, "move", absolute);
}

static koshi_status name_folder(koshi_arena *arena, const char *path, koshi_folder *folder) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    *folder = (koshi_folder){.arena = arena, .path = koshi_copy_text(arena, path, length)};
    return folder->path ? KOSHI_OK : KOSHI_ENOMEM;
}

koshi_status koshi_folder_start(koshi_arena *arena, const char *path, koshi_folder *folder) {
    KOSHI_TRY(name_folder(arena, path, folder));
    KOSHI_TRY(lock(folder, false));
    const koshi_path_kind kind = koshi_inspect_path(folder->path);
    if (folder->manifest) {
        const koshi_status retired = retire_run(folder);
        koshi_folder_close(folder);
        KOSHI_TRY(retired);
    } else if (kind == KOSHI_PATH_FILE || kind == KOSHI_PATH_FOLDER) {
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'%s' %s; choose a new or empty folder with -o", folder->path,
                            kind == KOSHI_PATH_FILE ? "is a file" : "holds files that koshi did not write");
    }
    return koshi_make_folders(folder->path) ? lock(folder, true) : cannot(arena, "create", folder->path);
}

koshi_status koshi_folder_reopen(koshi_arena *arena, const char *path, koshi_folder *folder) {
    KOSHI_TRY(name_folder(arena, path, folder));
    KOSHI_TRY(lock(folder, false));
    if (!folder->manifest && koshi_inspect_path(folder->path) != KOSHI_PATH_FOLDER)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'%s' is not a result folder; name one that 'koshi run' wrote",
                            path);
    return KOSHI_OK;
}

koshi_status koshi_folder_join(koshi_arena *arena, const char *path, koshi_folder *folder) {
    KOSHI_TRY(name_folder(arena, path, folder));
    const char *manifest = koshi_format(arena, "%s/" MANIFEST, folder->path);
    KOSHI_NEED(manifest);
    if (koshi_inspect_path(folder->path) != KOSHI_PATH_FOLDER || koshi_inspect_path(manifest) != KOSHI_PATH_FILE)
        return koshi_fail(arena->diag, KOSHI_EIO, KOSHI_NOWHERE,
                          "cannot see '%s'; choose a folder that all hosts share with -o", folder->path);
    folder->manifest = koshi_open_file(manifest, "a+b");
    return folder->manifest ? KOSHI_OK : cannot(arena, "write in", folder->path);
}

koshi_status koshi_folder_within(koshi_folder *folder, const char *name, koshi_folder *inner) {
    *inner = *folder;
    KOSHI_NEED(inner->path = koshi_format(folder->arena, "%s/%s", folder->path, name));
    KOSHI_NEED(inner->prefix = koshi_format(folder->arena, "%s%s/", folder->prefix ? folder->prefix : "", name));
    return koshi_make_folders(inner->path) ? KOSHI_OK : cannot(folder->arena, "create", inner->path);
}

static koshi_status add_line(koshi_folder *folder, const char *line) {
    if (!folder->manifest)
        return KOSHI_OK;
    fseek(folder->manifest, 0, SEEK_END);
    fprintf(folder->manifest, "%s%s\n", folder->prefix ? folder->prefix : "", line);
    return fflush(folder->manifest) == 0 ? KOSHI_OK : cannot(folder->arena, "write in", folder->path);
}

koshi_status koshi_folder_mark_finished(koshi_folder *folder) {
    return folder->prefix ? KOSHI_OK : add_line(folder, FINISHED);
}

koshi_status koshi_folder_mark_solved(koshi_folder *folder) {
    return add_line(folder, SOLVED);
}

koshi_status koshi_folder_mark_resumed(koshi_folder *folder) {
    return folder->prefix ? KOSHI_OK : add_line(folder, RESUMED);
}

void koshi_folder_close(koshi_folder *folder) {
    if (folder->manifest)
        fclose(folder->manifest);
    folder->manifest = NULL;
}

koshi_status koshi_folder_claim(koshi_folder *folder, const char *name, const char **path) {
    KOSHI_NEED(*path = name[0] == '/' ? name : koshi_format(folder->arena, "%s/%s", folder->path, name));
    return add_line(folder, name);
}

koshi_status koshi_folder_create(koshi_folder *folder, const char *name, koshi_file *file) {
    const char *path;
    KOSHI_TRY(koshi_folder_claim(folder, name, &path));
    return koshi_file_create(path, file, folder->arena->diag);
}

koshi_status koshi_folder_write(koshi_folder *folder, const char *name, const koshi_text *text) {
    koshi_file file;
    KOSHI_TRY(koshi_text_status(text));
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    if (text->length)
        fwrite(text->data, 1, text->length, file.stream);
    return koshi_file_commit(&file, folder->arena->diag);
}
