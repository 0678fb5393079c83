/* Reading whole files, and writing files that appear whole or not at all. */
#ifndef KOSHI_COMMON_FILES_H
#define KOSHI_COMMON_FILES_H

#include "common/system.h"
#include "common/text.h"

#include <stdint.h>

/* Refuses a file that cannot be read or has more than `limit` bytes, blaming `where`. */
koshi_status koshi_read_file(koshi_arena *arena, const char *path, size_t limit, koshi_position where, koshi_text *out);

/* A file being written under a temporary name. Write to `stream` unchecked: koshi_file_commit finds any failure. */
typedef struct {
    FILE *stream;
    char path[KOSHI_PATH_SIZE];
    koshi_status (*install)(void *keeper, const char *path); /* if set, gives the whole file its name */
    void *keeper;
} koshi_file;

#define KOSHI_PARTIAL_ENDING ".partial"

koshi_status koshi_file_create(const char *path, koshi_file *file, koshi_diagnostics *diag);
koshi_status koshi_file_commit(koshi_file *file, koshi_diagnostics *diag); /* closes it, whatever the outcome */
void koshi_file_discard(koshi_file *file);

koshi_status koshi_copy_file(const char *from, const char *to, koshi_diagnostics *diag);

typedef struct {
    bool is_known; /* it is an ordinary file, and was read to its end */
    uint32_t crc;  /* CRC-32 */
    uint64_t size;
} koshi_file_checksum;
koshi_file_checksum koshi_checksum_file(const char *path);

/* What follows the last separator. */
const char *koshi_base_name(const char *path);

/* `path` as seen from the folder that holds `file`; NULL when memory runs out. */
const char *koshi_path_beside(koshi_arena *arena, const char *file, const char *path);

/* A result folder holds copies of a fit's data in this subfolder, and this gives their names. NULL when memory runs
 * out. */
#define KOSHI_INPUT_COPIES "inputs/"
const char *koshi_name_of_copy(koshi_arena *arena, const char *given);

/* As koshi_path_beside; but the input.yaml of a result folder reads the copy there, if the file itself is not found. */
const char *koshi_locate_data(koshi_arena *arena, const char *input, const char *given);

#endif
