/* What becomes of the run that a result folder holds when another begins there. It moves to FOLDER.previous, or to
 * FOLDER.unfinished, and what had that name takes the next free number, as FOLDER.previous-2. Where nothing can move
 * out of the folder, as from a mount point, these are FOLDER/previous and so on.
 *
 * One rule decides every deletion: a run goes only if a later, finished solve of the same input has superseded it, and
 * all its files are as koshi wrote them. Files that koshi did not write never move. */
#ifndef KOSHI_POSTPROC_FILES_EARLIER_RUNS_H
#define KOSHI_POSTPROC_FILES_EARLIER_RUNS_H

#include "postproc/files/manifest.h"

typedef struct {
    koshi_run_origin origin;
    bool is_drawing;
    const char *const *inputs; /* absolute paths of the files that it reads, which stay where they are */
    int input_count;
} koshi_new_run;

/* Swaps the folder's locked manifest for an empty one. Close `*manifest` whatever the outcome. */
koshi_status koshi_set_run_aside(koshi_manifest **manifest, const koshi_new_run *next);

/* Puts back the files of a run whose move was cut short. Call it before the manifest is opened. */
koshi_status koshi_undo_broken_move(koshi_arena *arena, const char *folder);

/* Deletes a file, named from the top of `folder`, with any partial one and the subfolders that this leaves empty. */
koshi_status koshi_delete_result(koshi_arena *arena, const char *folder, const char *name);

/* Renames a file, making the folders that its new place needs. */
koshi_status koshi_move_result(koshi_arena *arena, const char *from_folder, const char *name, const char *to_folder);

#endif
