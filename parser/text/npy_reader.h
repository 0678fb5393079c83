/* Reads NumPy's .npy files of real numbers. */
#ifndef KOSHI_PARSER_TEXT_NPY_READER_H
#define KOSHI_PARSER_TEXT_NPY_READER_H

#include "common/arena.h"

#include <stdint.h>

typedef struct {
    double *values; /* [rows][columns][layers] */
    int rank;
    int64_t rows, columns, layers; /* 1 for each axis that it lacks */
} koshi_array;

/* By its first bytes, or else by its name. */
bool koshi_is_npy(const char *path);

/* The first two take one axis or two. The last takes three, with at most INT32_MAX elements. */
koshi_status koshi_read_npy(koshi_arena *arena, const char *path, koshi_position where, koshi_array *out);
koshi_status koshi_read_npy_table(koshi_arena *arena, const char *path, koshi_position where, int most_columns,
                                  koshi_array *out);
koshi_status koshi_read_npy_volume(koshi_arena *arena, const char *path, koshi_position where, koshi_array *out);

#endif
