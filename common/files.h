/* Reading whole files, and writing files that appear whole or not at all. */
#ifndef KOSHI_COMMON_FILES_H
#define KOSHI_COMMON_FILES_H

#include "common/system.h"
#include "common/text.h"

/* Refuses a file that cannot be read or has more than `limit` bytes, blaming `where`. */
koshi_status koshi_read_file(koshi_arena *arena, const char *path, size_t limit, koshi_position where, koshi_text *out);

/* A file being written under a temporary name. Write to `stream` unchecked: koshi_file_commit finds any failure. */
typedef struct {
    FILE *stream;
    char path[KOSHI_PATH_SIZE];
} koshi_file;

#define KOSHI_PARTIAL_ENDING ".partial"

koshi_status koshi_file_create(const char *path, koshi_file *file, koshi_diagnostics *diag);
koshi_status koshi_file_commit(koshi_file *file, koshi_diagnostics *diag); /* closes it, whatever the outcome */
void koshi_file_discard(koshi_file *file);

/* What follows the last separator. */
const char *koshi_base_name(const char *path);

/* `path` as seen from the folder that holds `file`; NULL when memory runs out. */
const char *koshi_path_beside(koshi_arena *arena, const char *file, const char *path);

#endif
