/* The working folder. Every path that a request names goes through here, and stays below it. */
#ifndef KOSHI_GUI_WORKSPACE_H
#define KOSHI_GUI_WORKSPACE_H

#include "gui/desktop.h"
#include "gui/launcher.h"

typedef struct {
    char path[KOSHI_PATH_SIZE]; /* absolute, with links followed */
    entry_facts facts;
} place;

/* `name` is relative to the working folder, which is "". It need not exist, but its folder must. Refuses hidden
 * names, .., and links that lead outside or nowhere. */
koshi_status workspace_find(request *call, const char *name, place *out);

/* Likewise, for something that must exist and be of this kind. */
koshi_status workspace_need(request *call, const char *name, entry_kind kind, place *out);

/* What `name` is; ABSENT for what would be refused. */
entry_facts workspace_inspect(request *call, const char *name);

/* The paths in a folder, from the working folder, in the order of their names. */
koshi_status workspace_list(request *call, const char *name, const char ***paths, int *count);

/* Writes a file, given by its absolute path, whole or not at all. */
koshi_status workspace_write(koshi_diagnostics *diag, const char *path, const char *bytes, size_t count);

/* Deletes a file or folder of the launcher's own, following no links. */
void workspace_erase(koshi_arena *arena, const char *path);

/* Whether the name ends as the files that the launcher opens and saves do. */
bool is_model_name(const char *name);

#endif
