/* Gives every sample its id. */
#ifndef KOSHI_PARSER_FDTD_PAINT_H
#define KOSHI_PARSER_FDTD_PAINT_H

#include "parser/fdtd/media.h"
#include "parser/fdtd/solid.h"

typedef struct {
    const koshi_model *model;
    const koshi_mesh *mesh;
    const koshi_solid *solids;
    koshi_media *media;
    uint8_t *ids; /* starts as vacuum */
    int threads;
    int kept_ids; /* left unused, for what is painted later */
} koshi_canvas;

/* Paints the samples of the mesh itself, and warns of shapes that decide none. */
koshi_status koshi_paint_shapes(const koshi_canvas *canvas);

/* OpenFDTD's last pass: an edge beside a conducting or dispersive face takes that face's id. */
void koshi_grow_conductors(const koshi_canvas *canvas);

/* Gives the two ends of each periodic axis the same ids, unless the rules keep them apart. Returns whether they agree.
 */
bool koshi_join_seams(const koshi_canvas *canvas);

/* Carries the outermost ids on through the PML and the padding. */
void koshi_extend_ids(const koshi_canvas *canvas);

/* The nodes round a solid: from `low` up to but not including `high`. */
void koshi_nodes_around(const koshi_mesh *mesh, const koshi_solid *solid, int low[3], int high[3]);

#endif
