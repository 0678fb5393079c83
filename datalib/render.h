/* A document as the files that it stands for. */
#ifndef KOSHI_DATALIB_RENDER_H
#define KOSHI_DATALIB_RENDER_H

#include "datalib/tree.h"
#include "postproc/files/folder.h"

/* What a document is called in messages and results when it is not a file. */
#define KOSHI_DOCUMENT_NAME "model.yaml"

typedef struct {
    const char *name;
    const koshi_ndarray *array;
} koshi_array_file;

typedef struct {
    koshi_text yaml;
    KOSHI_LIST(koshi_array_file) arrays;
} koshi_rendering;

/* Arrays are named after `file`. If that is an absolute path, files in or below its folder get relative names. */
koshi_status koshi_render(koshi_arena *arena, const koshi_document *document, const char *file, koshi_rendering *out);

koshi_status koshi_write_arrays(const koshi_rendering *rendering, koshi_folder *folder);

/* As koshi_end_call. Nobody has seen the lines of a rendering, so an error that points at one of them quotes it. */
koshi_status koshi_end_call_on(koshi_call *call, const koshi_rendering *rendering, koshi_status status,
                               koshi_error *error);

#endif
