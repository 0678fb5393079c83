#include "postproc/files/folder.h"

#include <errno.h>
#include <string.h>

#define KEPT "kept"

struct koshi_redrawing {
    const char **stale; /* pictures, named from the manifest; NULL for those drawn since */
    int stale_count;
    bool has_plotted;
};

typedef struct {
    char text[2 * KOSHI_PATH_SIZE];
} name_buffer;

static name_buffer joined(const char *first, const char *second, const char *third) {
    name_buffer name;
    if (snprintf(name.text, sizeof name.text, "%s%s%s", first, second, third) >= (int)sizeof name.text)
        name.text[0] = '\0'; /* longer than any system takes */
    return name;
}

/* As the manifest has it. */
static name_buffer full_name(const koshi_folder *folder, const char *name) {
    return joined(folder->prefix ? folder->prefix : "", name, "");
}

static koshi_status name_folder(koshi_arena *arena, const char *path, koshi_folder *folder) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    *folder = (koshi_folder){.arena = arena, .path = koshi_copy_text(arena, path, length)};
    return folder->path ? KOSHI_OK : KOSHI_ENOMEM;
}

static koshi_status lock_if_managed(koshi_arena *arena, const char *path, koshi_folder *folder) {
    KOSHI_TRY(name_folder(arena, path, folder));
    KOSHI_TRY(koshi_undo_broken_move(arena, folder->path));
    return koshi_manifest_open(arena, folder->path, KOSHI_LOCK_IF_PRESENT, &folder->manifest);
}

/* The root of a new ext4 volume has this one entry. */
static bool note_foreign_entry(void *found, const char *name) {
    *(bool *)found = strcmp(name, "lost+found") != 0;
    return !*(bool *)found;
}

static koshi_status make_room(koshi_folder *folder, const koshi_new_run *run) {
    koshi_arena *arena = folder->arena;
    if (!folder->manifest) {
        const koshi_path_kind kind = koshi_inspect_path(folder->path);
        bool has_files = false;
        if (kind == KOSHI_PATH_FILE ||
            (kind == KOSHI_PATH_FOLDER &&
             (!koshi_list_folder(folder->path, note_foreign_entry, &has_files) || has_files)))
            return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'%s' %s; choose a new or empty folder with -o",
                                folder->path,
                                kind == KOSHI_PATH_FILE ? "is a file" : "holds files that koshi did not write");
        if (!koshi_make_folders(folder->path))
            return koshi_cannot(arena, "create", folder->path);
        KOSHI_TRY(koshi_manifest_open(arena, folder->path, KOSHI_LOCK_OR_CREATE, &folder->manifest));
    }
    KOSHI_TRY(koshi_set_run_aside(&folder->manifest, run));
    KOSHI_TRY(koshi_manifest_set_origin(folder->manifest, run->origin));
    return run->is_drawing ? koshi_manifest_mark(folder->manifest, KOSHI_MARK_DRAWING) : KOSHI_OK;
}

koshi_status koshi_folder_start(koshi_arena *arena, const char *path, const koshi_new_run *run, koshi_folder *folder) {
    KOSHI_TRY(lock_if_managed(arena, path, folder));
    const koshi_status status = make_room(folder, run);
    if (status != KOSHI_OK)
        koshi_folder_close(folder);
    return status;
}

koshi_status koshi_folder_reopen(koshi_arena *arena, const char *path, koshi_folder *folder) {
    KOSHI_TRY(lock_if_managed(arena, path, folder));
    if (!folder->manifest && koshi_inspect_path(folder->path) != KOSHI_PATH_FOLDER)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'%s' is not a result folder; name one that 'koshi run' wrote",
                            path);
    return KOSHI_OK;
}

koshi_status koshi_folder_adopt(koshi_folder *folder) {
    koshi_arena *arena = folder->arena;
    char absolute[KOSHI_PATH_SIZE];
    if (folder->manifest || koshi_inspect_path(joined(folder->path, "/", "summary.json").text) != KOSHI_PATH_FILE)
        return KOSHI_OK;
    if (!koshi_absolute_path(folder->path, absolute))
        return koshi_cannot(arena, "find", folder->path);
    const char *number = koshi_base_name(absolute);
    const ptrdiff_t top_length = number - absolute - (ptrdiff_t)strlen("/points/");
    if (top_length > 0 && strncmp(absolute + top_length, "/points/", strlen("/points/")) == 0) {
        const char *top = koshi_copy_text(arena, absolute, (size_t)top_length);
        const char *prefix = koshi_format(arena, "points/%s/", number);
        KOSHI_NEED(top && prefix);
        KOSHI_TRY(koshi_manifest_open(arena, top, KOSHI_LOCK_IF_PRESENT, &folder->manifest));
        folder->prefix = folder->manifest ? prefix : NULL;
    }
    return folder->manifest ? KOSHI_OK
                            : koshi_manifest_open(arena, folder->path, KOSHI_LOCK_OR_CREATE, &folder->manifest);
}

koshi_status koshi_folder_join(koshi_arena *arena, const char *path, koshi_folder *folder) {
    KOSHI_TRY(name_folder(arena, path, folder));
    if (koshi_inspect_path(folder->path) != KOSHI_PATH_FOLDER ||
        koshi_inspect_path(joined(folder->path, "/", KOSHI_MANIFEST).text) != KOSHI_PATH_FILE)
        return koshi_fail(arena->diag, KOSHI_EIO, KOSHI_NOWHERE,
                          "cannot see '%s'; choose a folder that all hosts share with -o", folder->path);
    return koshi_manifest_open(arena, folder->path, KOSHI_SHARE, &folder->manifest);
}

koshi_status koshi_folder_within(koshi_folder *folder, const char *name, koshi_folder *inner) {
    *inner = *folder;
    KOSHI_NEED(inner->path = koshi_format(folder->arena, "%s/%s", folder->path, name));
    KOSHI_NEED(inner->prefix = koshi_format(folder->arena, "%s/", full_name(folder, name).text));
    return koshi_make_folders(inner->path) ? KOSHI_OK : koshi_cannot(folder->arena, "create", inner->path);
}

void koshi_folder_close(koshi_folder *folder) {
    koshi_manifest_close(folder->manifest);
    folder->manifest = NULL;
}

koshi_status koshi_folder_visit(koshi_folder *folder,
                                koshi_status (*visit)(koshi_folder *folder, const char *name, void *context),
                                void *context) {
    koshi_manifest *manifest = folder->manifest;
    const char *prefix = folder->prefix ? folder->prefix : "";
    const size_t length = strlen(prefix);
    if (manifest)
        KOSHI_TRY(koshi_manifest_refresh(manifest));
    for (int n = 0; manifest && n < manifest->name_count; n++)
        if (strncmp(manifest->names[n], prefix, length) == 0 && strncmp(manifest->names[n], KEPT, strlen(KEPT)) != 0)
            KOSHI_TRY(visit(folder, manifest->names[n] + length, context));
    return KOSHI_OK;
}

/* It is listed, so that it moves with its run, but has no seal, so that run is never deleted. */
static koshi_status keep(koshi_manifest *manifest, const char *name) {
    koshi_label subfolder = {KEPT};
    name_buffer place = joined(manifest->folder, "/", subfolder.text);
    for (int number = 2; koshi_inspect_path(joined(place.text, "/", name).text) != KOSHI_PATH_ABSENT; number++) {
        snprintf(subfolder.text, sizeof subfolder.text, KEPT "-%d", number);
        place = joined(manifest->folder, "/", subfolder.text);
    }
    KOSHI_TRY(koshi_manifest_list(manifest, joined(subfolder.text, "/", name).text));
    KOSHI_TRY(koshi_move_result(manifest->arena, manifest->folder, name, place.text));
    if (manifest->origin.file)
        koshi_note(manifest->arena->diag, "'%s/%s' is not as koshi wrote it, so it is kept as '%s/%s'",
                   manifest->folder, name, place.text, name);
    else if (!manifest->has_kept_files)
        koshi_note(manifest->arena->diag, "'%s' has no checksums to show edits, so the files replaced are kept in '%s'",
                   manifest->folder, place.text);
    manifest->has_kept_files = true;
    return KOSHI_OK;
}

static koshi_status is_own(koshi_manifest *manifest, const char *name, koshi_file_checksum contents, bool *own) {
    KOSHI_TRY(koshi_manifest_refresh(manifest));
    *own = koshi_manifest_has_seal(manifest, name, contents);
    return KOSHI_OK;
}

static koshi_status remove_or_keep(koshi_manifest *manifest, const char *name) {
    const name_buffer path = joined(manifest->folder, "/", name);
    bool own = koshi_is_checkpoint(name) || koshi_inspect_path(path.text) == KOSHI_PATH_ABSENT;
    if (!own)
        KOSHI_TRY(is_own(manifest, name, koshi_checksum_file(path.text), &own));
    return own ? KOSHI_OK : keep(manifest, name);
}

koshi_status koshi_folder_remove(koshi_folder *folder, const char *name) {
    struct koshi_redrawing *redrawing = folder->redrawing;
    koshi_manifest *manifest = folder->manifest;
    if (!manifest)
        return KOSHI_OK;
    if (redrawing && koshi_ends_with(name, ".png")) {
        const char *stale = koshi_format(manifest->arena, "%s", full_name(folder, name).text);
        const char **list =
            koshi_reserve(manifest->arena, redrawing->stale, (size_t)redrawing->stale_count + 1, sizeof *list);
        redrawing->stale = list ? list : redrawing->stale;
        KOSHI_NEED(stale && list);
        list[redrawing->stale_count++] = stale;
        return KOSHI_OK;
    }
    KOSHI_TRY(remove_or_keep(manifest, full_name(folder, name).text));
    return koshi_delete_result(folder->arena, folder->path, name);
}

static koshi_status remove_unless_spared(koshi_folder *folder, const char *name, void *context) {
    bool is_spared = koshi_is_checkpoint(name);
    for (const char *const *spared = context; *spared; spared++)
        is_spared = is_spared || strcmp(name, *spared) == 0;
    return is_spared ? KOSHI_OK : koshi_folder_remove(folder, name);
}

koshi_status koshi_folder_clear(koshi_folder *folder, const char *const *spared) {
    return koshi_folder_visit(folder, remove_unless_spared, (void *)spared);
}

koshi_status koshi_folder_spare_pictures(koshi_folder *folder) {
    KOSHI_NEW(folder->arena, folder->redrawing, 1);
    return KOSHI_OK;
}

koshi_status koshi_folder_drop_stale_pictures(koshi_folder *folder) {
    const struct koshi_redrawing *redrawing = folder->redrawing;
    for (int s = 0; redrawing->has_plotted && s < redrawing->stale_count; s++)
        if (redrawing->stale[s]) {
            KOSHI_TRY(remove_or_keep(folder->manifest, redrawing->stale[s]));
            KOSHI_TRY(koshi_delete_result(folder->arena, folder->manifest->folder, redrawing->stale[s]));
        }
    return KOSHI_OK;
}

koshi_status koshi_folder_mark(koshi_folder *folder, koshi_mark mark) {
    return folder->manifest && !folder->prefix ? koshi_manifest_mark(folder->manifest, mark) : KOSHI_OK;
}

koshi_status koshi_folder_mark_resumed(koshi_folder *folder, koshi_run_origin origin) {
    KOSHI_TRY(koshi_folder_mark(folder, KOSHI_MARK_RESUMED));
    return folder->manifest && !folder->prefix ? koshi_manifest_set_origin(folder->manifest, origin) : KOSHI_OK;
}

bool koshi_folder_has_mark(const koshi_folder *folder, koshi_mark mark) {
    return folder->manifest && folder->manifest->marks[mark];
}

/* The seal comes before the rename, so that a kill leaves no file of koshi's that would pass for an edited one. */
static koshi_status replace(koshi_manifest *manifest, const char *name, const char *partial, const char *path) {
    const koshi_file_checksum fresh = koshi_checksum_file(partial);
    if (koshi_inspect_path(path) != KOSHI_PATH_ABSENT) {
        const koshi_file_checksum old = koshi_checksum_file(path);
        bool own;
        KOSHI_TRY(is_own(manifest, name, old, &own));
        if (!own && old.is_known && old.crc == fresh.crc && old.size == fresh.size)
            return KOSHI_OK; /* such as an input that lies in the folder: it stays the user's */
        if (!own)
            KOSHI_TRY(keep(manifest, name));
    }
    KOSHI_TRY(koshi_manifest_seal(manifest, name, fresh));
    return koshi_rename(partial, path) ? KOSHI_OK : koshi_cannot(manifest->arena, "write", path);
}

static koshi_status install(void *keeper, const char *path) {
    koshi_folder *folder = keeper;
    const name_buffer name = full_name(folder, path + strlen(folder->path) + 1);
    const name_buffer partial = joined(path, KOSHI_PARTIAL_ENDING, "");
    const koshi_status status = replace(folder->manifest, name.text, partial.text, path);
    koshi_remove_file(partial.text);
    struct koshi_redrawing *redrawing = folder->redrawing;
    for (int s = redrawing && koshi_ends_with(path, ".png") ? redrawing->stale_count : 0; s-- > 0;)
        if (redrawing->stale[s] && strcmp(redrawing->stale[s], name.text) == 0)
            redrawing->stale[s] = NULL;
    return status;
}

koshi_status koshi_folder_claim(koshi_folder *folder, const char *name) {
    return folder->manifest ? koshi_manifest_list(folder->manifest, full_name(folder, name).text) : KOSHI_OK;
}

koshi_status koshi_folder_install_plot(koshi_folder *folder, const char *name) {
    const name_buffer path = joined(folder->path, "/", name);
    if (folder->redrawing)
        folder->redrawing->has_plotted = true;
    if (folder->manifest)
        return install(folder, path.text);
    return koshi_rename(joined(path.text, KOSHI_PARTIAL_ENDING, "").text, path.text)
               ? KOSHI_OK
               : koshi_cannot(folder->arena, "write", path.text);
}

koshi_status koshi_folder_create(koshi_folder *folder, const char *name, koshi_file *file) {
    name_buffer path = name[0] == '/' ? joined(name, "", "") : joined(folder->path, "/", name);
    KOSHI_TRY(koshi_folder_claim(folder, name));
    char *slash = strrchr(path.text, '/');
    if (folder->manifest && slash && strchr(name, '/')) {
        *slash = '\0';
        (void)koshi_make_folders(path.text); /* a failure shows when the file is made */
        *slash = '/';
    }
    KOSHI_TRY(koshi_file_create(path.text, file, folder->arena->diag));
    if (folder->manifest && !koshi_is_checkpoint(name)) {
        file->install = install;
        file->keeper = folder;
    }
    return KOSHI_OK;
}

koshi_status koshi_folder_write(koshi_folder *folder, const char *name, const koshi_text *text) {
    koshi_file file;
    KOSHI_TRY(koshi_text_status(text));
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    if (text->length)
        fwrite(text->data, 1, text->length, file.stream);
    return koshi_file_commit(&file, folder->arena->diag);
}
