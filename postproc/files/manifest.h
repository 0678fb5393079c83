/* The manifest of a result folder, .koshi-files: what koshi wrote there, with checksums, and how far the run got. Lines
 * are only ever added, so the ranks of a run can share it. It also carries the lock that keeps two runs apart.
 *
 *   NAME                      a file, listed before it is begun
 *   /wrote CRC SIZE NAME      contents that koshi gave it
 *   /input FILE VARIANT TIME  a koshi_run_origin, and when the run began or was resumed, in seconds since 1970
 *   /finished, ...            a koshi_mark; /resumed takes back those before it */
#ifndef KOSHI_POSTPROC_FILES_MANIFEST_H
#define KOSHI_POSTPROC_FILES_MANIFEST_H

#include "common/files.h"

#define KOSHI_MANIFEST ".koshi-files"
#define KOSHI_CHECKPOINTS "checkpoints/"

/* What a run was made from, as hashes. Zeros where that is not recorded. */
typedef struct {
    uint64_t file;    /* the input file's place */
    uint64_t variant; /* the command and its --set options */
} koshi_run_origin;

typedef enum {
    KOSHI_MARK_FINISHED,
    KOSHI_MARK_SOLVED,  /* finished by `koshi run`, and no other command */
    KOSHI_MARK_DRAWING, /* pictures of a model that was not solved */
    KOSHI_MARK_EDITED,  /* one of its files was found changed */
    KOSHI_MARK_RESUMED,
    KOSHI_MARKS
} koshi_mark;

typedef struct {
    koshi_arena *arena;
    const char *folder;
    FILE *file;
    long read_to;
    bool holds_lock, ends_mid_line;
    const char **names; /* each once, from the top of the folder; some of the files may be gone */
    int name_count;
    uint64_t *lines; /* the hashes of those that name files: a set with linear probing, in which 0 is a free slot */
    size_t line_count, line_room;
    bool marks[KOSHI_MARKS];
    koshi_run_origin origin;
    double begun;
    bool has_kept_files; /* since it was opened */
} koshi_manifest;

typedef enum {
    KOSHI_LOCK_IF_PRESENT, /* gives NULL for a folder without one */
    KOSHI_LOCK_OR_CREATE,
    KOSHI_SHARE /* another process of this run holds the lock */
} koshi_manifest_access;

/* A folder that another run has locked is KOSHI_EINPUT. `*out` is NULL on failure. */
koshi_status koshi_manifest_open(koshi_arena *arena, const char *folder, koshi_manifest_access access,
                                 koshi_manifest **out);
void koshi_manifest_close(koshi_manifest *manifest); /* accepts NULL, and one that is closed */

/* Empties it, for a new run. */
koshi_status koshi_manifest_reset(koshi_manifest *manifest);

/* Reads the lines that other ranks have added. */
koshi_status koshi_manifest_refresh(koshi_manifest *manifest);

koshi_status koshi_manifest_list(koshi_manifest *manifest, const char *name);
koshi_status koshi_manifest_seal(koshi_manifest *manifest, const char *name, koshi_file_checksum contents);
koshi_status koshi_manifest_mark(koshi_manifest *manifest, koshi_mark mark);
koshi_status koshi_manifest_set_origin(koshi_manifest *manifest, koshi_run_origin origin);

/* Whether koshi wrote these very contents under this name. */
bool koshi_manifest_has_seal(const koshi_manifest *manifest, const char *name, koshi_file_checksum contents);

/* Whether a file, named from the top of a result folder, lies among the checkpoints, at any depth. These have no
 * seals: they are large, are replaced often, and end in checksums of their own. */
bool koshi_is_checkpoint(const char *name);

/* Fails with the cause in errno: "cannot ACTION 'PATH'". */
koshi_status koshi_cannot(koshi_arena *arena, const char *action, const char *path);

#endif
