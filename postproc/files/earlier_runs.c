#include "postproc/files/earlier_runs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A run is gathered here file by file, and leaves by one rename. So a kill finds it whole in one place or the other,
 * or on a way that can be retraced. None of this writes data, so it also works on a full disk. */
#define STAGE ".koshi-moving"

static const char *const shelf_names[] = {"unfinished", "previous"}; /* by whether the run finished */

typedef struct {
    char text[2 * KOSHI_PATH_SIZE];
} path_buffer;

static path_buffer path_of(const char *folder, const char *name, const char *ending) {
    path_buffer path;
    if (snprintf(path.text, sizeof path.text, "%s/%s%s", folder, name, ending) >= (int)sizeof path.text)
        path.text[0] = '\0'; /* longer than any system takes */
    return path;
}

static bool is_file(const char *folder, const char *name) {
    return koshi_inspect_path(path_of(folder, name, "").text) == KOSHI_PATH_FILE;
}

static void remove_leftovers(const char *folder, const char *name) {
    path_buffer path = path_of(folder, name, KOSHI_PARTIAL_ENDING);
    koshi_remove_file(path.text);
    for (char *slash; (slash = strrchr(path.text, '/')) > path.text + strlen(folder);) {
        *slash = '\0';
        koshi_remove_empty_folder(path.text);
    }
}

koshi_status koshi_delete_result(koshi_arena *arena, const char *folder, const char *name) {
    const path_buffer path = path_of(folder, name, "");
    if (!koshi_remove_file(path.text) && errno != ENOENT)
        return koshi_cannot(arena, "remove", path.text);
    remove_leftovers(folder, name);
    return KOSHI_OK;
}

static bool make_folder_of(path_buffer file) {
    char *slash = strrchr(file.text, '/');
    if (slash)
        *slash = '\0';
    return koshi_make_folders(file.text);
}

koshi_status koshi_move_result(koshi_arena *arena, const char *from_folder, const char *name, const char *to_folder) {
    const path_buffer from = path_of(from_folder, name, ""), to = path_of(to_folder, name, "");
    return make_folder_of(to) && koshi_rename(from.text, to.text) ? KOSHI_OK : koshi_cannot(arena, "move", from.text);
}

static koshi_status move_back(const koshi_manifest *run, const char *stage, const char *folder) {
    for (int n = 0; n < run->name_count; n++) {
        const char *name = run->names[n];
        if (is_file(stage, name) && !is_file(folder, name))
            KOSHI_TRY(koshi_move_result(run->arena, stage, name, folder));
        KOSHI_TRY(koshi_delete_result(run->arena, stage, name)); /* the copy of an input that stayed */
    }
    if (is_file(stage, KOSHI_MANIFEST))
        KOSHI_TRY(koshi_move_result(run->arena, stage, KOSHI_MANIFEST, folder));
    koshi_remove_empty_folder(stage);
    return KOSHI_OK;
}

koshi_status koshi_undo_broken_move(koshi_arena *arena, const char *folder) {
    const char *stage = koshi_format(arena, "%s/" STAGE, folder);
    KOSHI_NEED(stage);
    if (koshi_inspect_path(stage) == KOSHI_PATH_ABSENT)
        return KOSHI_OK;
    koshi_manifest *here, *staged = NULL;
    koshi_status status = koshi_manifest_open(arena, folder, KOSHI_LOCK_IF_PRESENT, &here);
    if (status == KOSHI_OK)
        status = koshi_manifest_open(arena, stage, KOSHI_LOCK_IF_PRESENT, &staged);
    if (staged) /* the other is still empty, and gives way */
        koshi_manifest_close(here);
    if (status == KOSHI_OK && (here || staged))
        status = move_back(staged ? staged : here, stage, folder);
    koshi_manifest_close(here);
    koshi_manifest_close(staged);
    return status;
}

static bool holds_input(const koshi_new_run *next, const char *path) {
    char absolute[KOSHI_PATH_SIZE];
    const bool exists = koshi_absolute_path(path, absolute);
    for (int i = 0; exists && i < next->input_count; i++)
        if (koshi_lies_within(next->inputs[i], absolute))
            return true;
    return false;
}

/* A drawing has none, and neither has a run that left only its input and the summary of its failure. */
static bool has_results(const koshi_manifest *run) {
    for (int n = 0; n < run->name_count && !run->marks[KOSHI_MARK_DRAWING]; n++) {
        const char *name = koshi_base_name(run->names[n]);
        const bool describes_input = strncmp(name, "input", 5) == 0 || strcmp(name, "settings.txt") == 0 ||
                                     strcmp(name, "checksums.txt") == 0 || strcmp(name, "sources.txt") == 0 ||
                                     strncmp(run->names[n], KOSHI_INPUT_COPIES, strlen(KOSHI_INPUT_COPIES)) == 0;
        if (!describes_input && strcmp(name, "summary.json") != 0 && is_file(run->folder, run->names[n]))
            return true;
    }
    return run->marks[KOSHI_MARK_FINISHED] && !run->marks[KOSHI_MARK_DRAWING];
}

static bool has_checkpoints(const koshi_manifest *run) {
    for (int n = 0; n < run->name_count; n++)
        if (koshi_is_checkpoint(run->names[n]) && is_file(run->folder, run->names[n]))
            return true;
    return false;
}

static bool is_unchanged(const koshi_manifest *run) {
    for (int n = 0; n < run->name_count; n++) {
        const char *name = run->names[n];
        const path_buffer path = path_of(run->folder, name, "");
        if (!koshi_is_checkpoint(name) && koshi_inspect_path(path.text) != KOSHI_PATH_ABSENT &&
            !koshi_manifest_has_seal(run, name, koshi_checksum_file(path.text)))
            return false;
    }
    return true;
}

static bool is_superseded(const koshi_manifest *run, const koshi_manifest *newer) {
    return newer->marks[KOSHI_MARK_FINISHED] && !newer->marks[KOSHI_MARK_DRAWING] && run->origin.file &&
           run->origin.file == newer->origin.file && run->begun < newer->begun &&
           (run->origin.variant == newer->origin.variant || !has_results(run));
}

static koshi_status delete_files(const koshi_manifest *run, const koshi_new_run *next) {
    for (int n = 0; n < run->name_count; n++)
        if (!holds_input(next, path_of(run->folder, run->names[n], "").text))
            KOSHI_TRY(koshi_delete_result(run->arena, run->folder, run->names[n]));
    return KOSHI_OK;
}

/* The place of the runs that have left one folder. Each is `folder`/`prefix`NAME[-NUMBER]. */
typedef struct {
    koshi_arena *arena;
    const char *folder, *prefix;
    const char *shown; /* what stands before NAME in messages */
    const char **runs; /* NAME[-NUMBER] */
    int run_count;
    long highest[2]; /* number, for each of shelf_names */
    koshi_status status;
} shelf;

static koshi_status consider_entry(shelf *self, const char *entry) {
    if (strncmp(entry, self->prefix, strlen(self->prefix)) != 0)
        return KOSHI_OK;
    const char *name = entry + strlen(self->prefix);
    for (int s = 0; s < 2; s++) {
        if (strncmp(name, shelf_names[s], strlen(shelf_names[s])) != 0)
            continue;
        const char *rest = name + strlen(shelf_names[s]);
        const size_t digits = *rest == '-' ? strspn(rest + 1, "0123456789") : 0;
        if (*rest && (digits == 0 || digits > 9 || rest[1 + digits]))
            continue;
        const long number = digits ? strtol(rest + 1, NULL, 10) : 0;
        self->highest[s] = number > self->highest[s] ? number : self->highest[s];
        const char *copy = koshi_copy_text(self->arena, name, strlen(name));
        KOSHI_NEED(copy);
        KOSHI_APPEND(self->arena, self->runs, self->run_count, copy);
    }
    return KOSHI_OK;
}

static bool note_entry(void *context, const char *entry) {
    shelf *self = context;
    self->status = consider_entry(self, entry);
    return self->status == KOSHI_OK;
}

static path_buffer shelved_path(const shelf *self, const char *name) {
    return path_of(self->folder, self->prefix, name);
}

static koshi_label numbered_name(const shelf *self, bool finished) {
    koshi_label name;
    snprintf(name.text, sizeof name.text, "%s-%ld", shelf_names[finished], self->highest[finished] + 1);
    return name;
}

static koshi_status find_shelf(koshi_arena *arena, const char *folder, bool inside, shelf *out) {
    char absolute[KOSHI_PATH_SIZE];
    if (!koshi_absolute_path(folder, absolute))
        return koshi_cannot(arena, "find", folder);
    const char *name = koshi_base_name(absolute);
    *out = (shelf){arena, inside ? folder : koshi_path_beside(arena, absolute, "."),
                   inside ? "" : koshi_format(arena, "%s.", name),
                   koshi_format(arena, "%s%c", inside || strcmp(koshi_base_name(folder), name) == 0 ? folder : absolute,
                                inside ? '/' : '.')};
    KOSHI_NEED(out->folder && out->prefix && out->shown);
    koshi_list_folder(out->folder, note_entry, out);
    return out->status;
}

/* Gives NULL for a run that must be left alone: another process has it, it holds an input, or it is not koshi's. */
static koshi_status open_shelved(const shelf *self, const char *name, const koshi_new_run *next, koshi_manifest **run) {
    *run = NULL;
    const char *path = koshi_format(self->arena, "%s", shelved_path(self, name).text);
    KOSHI_NEED(path);
    if (holds_input(next, path))
        return KOSHI_OK;
    if (koshi_manifest_open(self->arena, path, KOSHI_LOCK_IF_PRESENT, run) == KOSHI_ENOMEM)
        return KOSHI_ENOMEM;
    self->arena->diag->error[0] = '\0';
    return KOSHI_OK;
}

static koshi_status delete_if_superseded(const shelf *self, const char *name, koshi_manifest *run,
                                         const koshi_manifest *newer, const koshi_new_run *next) {
    if (!is_superseded(run, newer) || run->marks[KOSHI_MARK_EDITED])
        return KOSHI_OK;
    if (!is_unchanged(run))
        return koshi_manifest_mark(run, KOSHI_MARK_EDITED); /* which spares later runs the reading */
    KOSHI_TRY(delete_files(run, next));
    koshi_note(self->arena->diag, "deleted the run in '%s%s': a later solve of the same input supersedes it",
               self->shown, name);
    /* Beside files of the user's the manifest stays, so that the folder can still make way for the next run. */
    const path_buffer manifest = path_of(run->folder, KOSHI_MANIFEST, "");
    koshi_manifest_close(run);
    if (koshi_remove_file(manifest.text) && !koshi_remove_empty_folder(run->folder)) {
        KOSHI_TRY(koshi_manifest_open(self->arena, run->folder, KOSHI_LOCK_OR_CREATE, &run));
        koshi_manifest_close(run);
    }
    return KOSHI_OK;
}

static koshi_status delete_superseded(const shelf *self, const koshi_manifest *newer, const koshi_new_run *next) {
    for (int r = 0; r < self->run_count && newer->marks[KOSHI_MARK_FINISHED]; r++) {
        koshi_manifest *run;
        KOSHI_TRY(open_shelved(self, self->runs[r], next, &run));
        const koshi_status status = run ? delete_if_superseded(self, self->runs[r], run, newer, next) : KOSHI_OK;
        koshi_manifest_close(run);
        KOSHI_TRY(status);
    }
    return KOSHI_OK;
}

/* Gives the run that has just arrived under `name` the name without a number, if what has that can make way. */
static koshi_status take_plain_name(const shelf *self, bool finished, const koshi_new_run *next, koshi_label *name) {
    const char *plain = shelf_names[finished];
    const path_buffer wanted = shelved_path(self, plain), arrived = shelved_path(self, name->text);
    koshi_manifest *older;
    KOSHI_TRY(open_shelved(self, plain, next, &older));
    koshi_manifest_close(older);
    if (older) {
        shelf later = *self;
        later.highest[finished]++;
        const path_buffer spare = shelved_path(self, numbered_name(&later, finished).text);
        if (!koshi_rename(wanted.text, spare.text))
            return KOSHI_OK;
        if (!koshi_rename(arrived.text, wanted.text))
            return koshi_cannot(self->arena, "move", arrived.text);
        if (!koshi_rename(spare.text, arrived.text))
            return koshi_cannot(self->arena, "move", spare.text);
        koshi_note(self->arena->diag, "moved '%s%s' to '%s%s'", self->shown, plain, self->shown, name->text);
    } else if (koshi_inspect_path(wanted.text) != KOSHI_PATH_ABSENT || !koshi_rename(arrived.text, wanted.text)) {
        return KOSHI_OK;
    }
    snprintf(name->text, sizeof name->text, "%s", plain);
    return KOSHI_OK;
}

/* The earlier run gets a copy of a file that the next one reads. */
static koshi_status gather(koshi_manifest *run, const char *stage, const koshi_new_run *next) {
    for (int n = 0; n < run->name_count; n++) {
        const char *name = run->names[n];
        const path_buffer from = path_of(run->folder, name, ""), to = path_of(stage, name, "");
        if (koshi_inspect_path(from.text) == KOSHI_PATH_FILE && holds_input(next, from.text)) {
            if (!make_folder_of(to))
                return koshi_cannot(run->arena, "write in", run->folder);
            KOSHI_TRY(koshi_copy_file(from.text, to.text, run->arena->diag));
            KOSHI_TRY(koshi_manifest_seal(run, name, koshi_checksum_file(to.text)));
        } else if (koshi_inspect_path(from.text) == KOSHI_PATH_FILE) {
            KOSHI_TRY(koshi_move_result(run->arena, run->folder, name, stage));
        }
        remove_leftovers(run->folder, name);
    }
    return koshi_move_result(run->arena, run->folder, KOSHI_MANIFEST, stage);
}

/* The old manifest stays locked until the new one is. Windows then moves no folder that has an open file. */
static koshi_status renew(koshi_manifest **manifest) {
    koshi_manifest *old = *manifest, *fresh;
    KOSHI_TRY(koshi_manifest_open(old->arena, old->folder, KOSHI_LOCK_OR_CREATE, &fresh));
    koshi_manifest_close(old);
    *manifest = fresh;
    return KOSHI_OK;
}

static koshi_status shelve(const koshi_manifest *run, const char *stage, bool can_resume, const koshi_new_run *next) {
    koshi_arena *arena = run->arena;
    const bool finished = run->marks[KOSHI_MARK_FINISHED];
    shelf place = {arena, "", "", ""};
    KOSHI_TRY(find_shelf(arena, run->folder, false, &place));
    koshi_label name = numbered_name(&place, finished);
    if (!koshi_rename(stage, shelved_path(&place, name.text).text)) {
        KOSHI_TRY(find_shelf(arena, run->folder, true, &place));
        name = numbered_name(&place, finished);
        if (!koshi_rename(stage, shelved_path(&place, name.text).text))
            return koshi_cannot(arena, "move the earlier run in", run->folder);
    }
    KOSHI_TRY(delete_superseded(&place, run, next));
    KOSHI_TRY(take_plain_name(&place, finished, next, &name));
    if (can_resume)
        koshi_warn(
            arena->diag, KOSHI_NOWHERE,
            "'%s' held an unfinished run, which is now in '%s%s'; to go on with it, name that folder with -o and "
            "add --resume",
            run->folder, place.shown, name.text);
    else
        koshi_note(arena->diag, "moved the earlier run in '%s' to '%s%s'", run->folder, place.shown, name.text);
    return KOSHI_OK;
}

koshi_status koshi_set_run_aside(koshi_manifest **manifest, const koshi_new_run *next) {
    koshi_manifest *run = *manifest;
    bool has_files = false;
    for (int n = 0; n < run->name_count && !has_files; n++)
        has_files = is_file(run->folder, run->names[n]);
    if (!has_files || (run->origin.file == next->origin.file && !has_results(run) && is_unchanged(run))) {
        KOSHI_TRY(delete_files(run, next));
        if (has_files)
            koshi_note(run->arena->diag, "replaced %s in '%s'",
                       run->marks[KOSHI_MARK_DRAWING] ? "the pictures of the same input"
                                                      : "a run of the same input that had no results",
                       run->folder);
        return koshi_manifest_reset(run);
    }
    const char *stage = koshi_format(run->arena, "%s/" STAGE, run->folder);
    KOSHI_NEED(stage);
    const bool can_resume =
        !run->marks[KOSHI_MARK_FINISHED] && (has_checkpoints(run) || is_file(run->folder, "search.txt"));
    const koshi_status gathered = gather(run, stage, next);
    if (gathered != KOSHI_OK) {
        (void)move_back(run, stage, run->folder); /* failing that, the next command does it */
        return gathered;
    }
    KOSHI_TRY(renew(manifest));
    return shelve(run, stage, can_resume, next);
}
