/* The files of a folder or a zip archive, or one file alone. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_BUNDLE_H
#define KOSHI_PARSER_IMPORT_BOARD_BUNDLE_H

#include "parser/text/schema.h"

enum { KOSHI_MOST_BUNDLED_FILES = 1000 };

typedef struct {
    const char *name, *path; /* without folders; and as messages give it */
    koshi_text bytes;
} koshi_member;

typedef struct {
    enum { KOSHI_ONE_FILE, KOSHI_FOLDER, KOSHI_ZIP } form;
    KOSHI_LIST(koshi_member) members; /* by name */
} koshi_bundle;

/* False for hidden files, and for those whose names show them to be pictures, documents and the like. */
bool koshi_is_bundled(const char *name);

/* Passes over those, and over the subfolders of a folder. A file that cannot be read is blamed on `where`. */
koshi_status koshi_open_bundle(koshi_arena *arena, const char *path, koshi_position where, koshi_bundle *out);

#endif
