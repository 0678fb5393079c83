/* The samples of a canvas that lie in several materials, from when the shapes are sampled until they have their ids. */
#ifndef KOSHI_PARSER_FDTD_MIXTURE_H
#define KOSHI_PARSER_FDTD_MIXTURE_H

#include "parser/fdtd/canvas.h"

/* A column is this many nodes wide along the plan's first two axes, and runs through the mesh along the third. */
enum { KOSHI_COLUMN_WIDTH = 16 };

/* Compared as bytes. */
typedef struct {
    float weight[KOSHI_BLEND_PARTS];
    uint8_t material[KOSHI_BLEND_PARTS];
    int field;
} koshi_recipe;

/* What some samples of one column have in common. */
typedef struct {
    koshi_recipe recipe;
    float size, angle; /* the logarithm of its response */
    uint32_t turn;     /* of the first, within the column */
    uint32_t members;  /* that this canvas answers for */
    uint32_t bin;
} koshi_mix;

typedef struct {
    uint16_t along; /* its node on the plan's third axis */
    uint8_t across; /* its two nodes within the column, as digits */
    uint8_t component;
    uint32_t mix;
} koshi_mixed_sample;

typedef struct {
    koshi_mix *mixes; /* in turn */
    koshi_mixed_sample *samples;
    uint32_t mix_count, sample_count;
} koshi_column;

typedef struct koshi_mixture {
    int axes[3]; /* the model's, in the plan's order */
    koshi_column *columns;
    int64_t column_count;
    int columns_across;
    koshi_queue bins;     /* at the resolution that was tried last */
    uint32_t *bin_number; /* of each, among those of the whole mesh */
} koshi_mixture;

static inline void koshi_column_corner(const koshi_mixture *mixture, int64_t column, int at[3]) {
    at[mixture->axes[0]] = KOSHI_COLUMN_WIDTH * (int)(column / mixture->columns_across);
    at[mixture->axes[1]] = KOSHI_COLUMN_WIDTH * (int)(column % mixture->columns_across);
    at[mixture->axes[2]] = 0;
}

#endif
