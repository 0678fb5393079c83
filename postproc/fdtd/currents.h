/* The currents on the faces of metal, and along wires. */
#ifndef KOSHI_POSTPROC_FDTD_CURRENTS_H
#define KOSHI_POSTPROC_FDTD_CURRENTS_H

#include "postproc/fdtd/answers.h"

/* Start from {output, number, run}. */
koshi_status koshi_fill_current_map(const koshi_answers *answers, koshi_current_map *map);

/* What one picture shows: faces in A/m, or wires in A. Each one's `material` is its level on the scale. */
typedef struct {
    KOSHI_LIST(koshi_facet) facets;
    double range[2];
    const char *quantity, *title;
} koshi_current_picture;

/* The levels count from 0 to `levels` - 1. The caller frees the facets. */
koshi_status koshi_picture_currents(const koshi_answers *answers, const koshi_current_map *map, int frequency,
                                    bool of_wires, int levels, koshi_current_picture *out);

#endif
