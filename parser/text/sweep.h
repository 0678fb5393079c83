/* The `sweep` key, which every kind of input may have: lists of values for some of the file's parameters. */
#ifndef KOSHI_PARSER_TEXT_SWEEP_H
#define KOSHI_PARSER_TEXT_SWEEP_H

#include "parser/text/schema.h"

enum { KOSHI_MAX_SWEEP_POINTS = 9999 };

typedef struct {
    const char *name;
    koshi_values values; /* in the file's units */
} koshi_sweep_axis;

/* The points are the product of the axes; the last axis varies fastest. */
typedef struct {
    koshi_sweep_axis *axes;
    int axis_count, point_count;
} koshi_sweep_grid;

/* The row to put after KOSHI_ENVELOPE_KEYS in the table of a kind that can be swept. */
// clang-format off
#define KOSHI_SWEEP_KEY \
    {"sweep", KOSHI_KEY_ENVELOPE, .help = "values for some of `parameters`; every combination is solved", \
     .form = "named numbers, lists or ranges"}
// clang-format on

/* False too when every line under the key is commented out. */
bool koshi_has_sweep(const koshi_node *root);

/* A swept parameter that one of the settings (NAME=VALUE) names keeps that one value. */
koshi_status koshi_read_sweep(const koshi_scope *scope, const koshi_node *root, const char *const *settings,
                              int setting_count, koshi_sweep_grid *out);

double koshi_sweep_value(const koshi_sweep_grid *grid, int point, int axis);

#endif
