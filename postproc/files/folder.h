/* The result folder. koshi replaces or deletes a file there only if its manifest shows that koshi wrote just those
 * contents. Any other file that is in the way moves to the subfolder kept/. */
#ifndef KOSHI_POSTPROC_FILES_FOLDER_H
#define KOSHI_POSTPROC_FILES_FOLDER_H

#include "postproc/files/earlier_runs.h"

typedef struct {
    koshi_arena *arena;
    const char *path;
    const char *prefix;                /* of a subfolder: its path from the manifest, with a final slash */
    koshi_manifest *manifest;          /* NULL in a folder that koshi does not manage */
    struct koshi_redrawing *redrawing; /* see koshi_folder_spare_pictures */
} koshi_folder;

/* A folder for a new run, with no earlier one in it: see earlier_runs.h. */
koshi_status koshi_folder_start(koshi_arena *arena, const char *path, const koshi_new_run *run, koshi_folder *folder);

/* A folder that holds a run, to go on with it. */
koshi_status koshi_folder_reopen(koshi_arena *arena, const char *path, koshi_folder *folder);

/* Gives a reopened run a manifest, if it has none: that of its sweep, for a point, or else a new one. */
koshi_status koshi_folder_adopt(koshi_folder *folder);

/* The folder that another process of the same run has started, and holds the lock of. */
koshi_status koshi_folder_join(koshi_arena *arena, const char *path, koshi_folder *folder);

/* A subfolder, such as "points/0001", that shares the manifest. Do not close it. */
koshi_status koshi_folder_within(koshi_folder *folder, const char *name, koshi_folder *inner);

void koshi_folder_close(koshi_folder *folder);

/* Calls `visit` with the name of each file that koshi has listed in the folder, some of which may be gone. */
koshi_status koshi_folder_visit(koshi_folder *folder,
                                koshi_status (*visit)(koshi_folder *folder, const char *name, void *context),
                                void *context);

/* Frees a name, and deletes the subfolders that this leaves empty. */
koshi_status koshi_folder_remove(koshi_folder *folder, const char *name);

/* Removes koshi's files, but for the checkpoints and those in `spared`, which ends in NULL. */
koshi_status koshi_folder_clear(koshi_folder *folder, const char *const *spared);

/* From here on, pictures that are to be removed stay. koshi_folder_drop_stale_pictures then removes those that have not
 * been drawn again, provided that gnuplot has drawn others: so without plots, or without gnuplot, none is lost. */
koshi_status koshi_folder_spare_pictures(koshi_folder *folder);
koshi_status koshi_folder_drop_stale_pictures(koshi_folder *folder);

/* These are about the whole run, so in a subfolder they do nothing. */
koshi_status koshi_folder_mark(koshi_folder *folder, koshi_mark mark);
koshi_status koshi_folder_mark_resumed(koshi_folder *folder, koshi_run_origin origin);
bool koshi_folder_has_mark(const koshi_folder *folder, koshi_mark mark);

/* `folder` must last until the file is committed. */
koshi_status koshi_folder_create(koshi_folder *folder, const char *name, koshi_file *file);
koshi_status koshi_folder_write(koshi_folder *folder, const char *name, const koshi_text *text);

/* For gnuplot, which writes NAME.partial itself: list the name before it starts, and install the file once it is whole.
 */
koshi_status koshi_folder_claim(koshi_folder *folder, const char *name);
koshi_status koshi_folder_install_plot(koshi_folder *folder, const char *name);

#endif
