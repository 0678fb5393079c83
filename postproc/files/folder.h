/* The result folder. A manifest lists the files that koshi wrote there, so that it deletes no others, and carries the
 * lock that keeps two runs apart. */
#ifndef KOSHI_POSTPROC_FILES_FOLDER_H
#define KOSHI_POSTPROC_FILES_FOLDER_H

#include "common/files.h"

typedef struct {
    koshi_arena *arena;
    const char *path;
    const char *prefix; /* of a subfolder: its path from the manifest, with a final slash */
    FILE *manifest;     /* NULL in a folder that koshi does not manage */
} koshi_folder;

#define KOSHI_CHECKPOINTS "checkpoints/"

/* Whether a file, named from the top of a result folder, lies in such a subfolder at any depth. */
bool koshi_is_checkpoint(const char *name);

/* An empty folder for a new run. A finished run there moves to PATH.previous. An unfinished one moves to
 * PATH.unfinished if it has checkpoints, and is otherwise deleted. */
koshi_status koshi_folder_start(koshi_arena *arena, const char *path, koshi_folder *folder);

/* A folder that holds a run, to draw its results again. */
koshi_status koshi_folder_reopen(koshi_arena *arena, const char *path, koshi_folder *folder);

/* The folder that another process of the same run has started, and holds the lock of. */
koshi_status koshi_folder_join(koshi_arena *arena, const char *path, koshi_folder *folder);

/* Deletes koshi's files. With `kept`, which ends in NULL, it spares those and the checkpoints. */
koshi_status koshi_folder_clear(koshi_folder *folder, const char *const *kept);

/* Calls `visit` with the name of each file that koshi has listed in the folder, some of which may be gone. */
koshi_status koshi_folder_visit(koshi_folder *folder,
                                koshi_status (*visit)(koshi_folder *folder, const char *name, void *context),
                                void *context);

/* Deletes one of koshi's files, if it is there, and the subfolders that this leaves empty. */
koshi_status koshi_folder_remove(koshi_folder *folder, const char *name);

/* A subfolder, such as "points/0001", that shares the manifest. Do not close it. */
koshi_status koshi_folder_within(koshi_folder *folder, const char *name, koshi_folder *inner);

koshi_status koshi_folder_mark_finished(koshi_folder *folder);
koshi_status koshi_folder_mark_solved(koshi_folder *folder);  /* finished by `koshi run`, and no other command */
koshi_status koshi_folder_mark_resumed(koshi_folder *folder); /* and so neither of those any more */
bool koshi_folder_is_finished(const koshi_folder *folder);
bool koshi_folder_is_solved(const koshi_folder *folder);
void koshi_folder_close(koshi_folder *folder);

/* Lists a file that is about to be written, and gives its path. */
koshi_status koshi_folder_claim(koshi_folder *folder, const char *name, const char **path);
koshi_status koshi_folder_create(koshi_folder *folder, const char *name, koshi_file *file);
koshi_status koshi_folder_write(koshi_folder *folder, const char *name, const koshi_text *text);

#endif
