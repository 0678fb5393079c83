/* Writes NumPy's .npy format, version 1.0. */
#ifndef KOSHI_POSTPROC_FILES_NPY_H
#define KOSHI_POSTPROC_FILES_NPY_H

#include "postproc/files/folder.h"

/* `type` is NumPy's code for a little-endian element, such as "<f8", "<c8" or "|i1". The last axis varies fastest. */
koshi_status koshi_write_npy(koshi_folder *folder, const char *name, const char *type, int rank, const size_t *shape,
                             const void *data);

#endif
