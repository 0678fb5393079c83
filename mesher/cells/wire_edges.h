/* Wires thinner than a cell. A row of metal edges acts as a wire of some radius that the mesh dictates. Scaling the
 * permittivity of the edges that leave it, and the permeability of the faces that circle it, makes up the difference
 * in capacitance and inductance to the radius that is wanted (Noda and Yokoyama's method). */
#ifndef KOSHI_MESHER_CELLS_WIRE_EDGES_H
#define KOSHI_MESHER_CELLS_WIRE_EDGES_H

#include "mesher/geometry/geometry.h"
#include "mesher/layout/mesh.h"

typedef struct {
    const koshi_solid *solid;
    int step, steps; /* its place in that wire, and how many edges the wire has */
    int nodes[2][3], low[3], axis;
    double cell[3];
    double scale[2], end_scale; /* for E and h, and for E at a free end */
    bool is_oblique;
} koshi_wire_edge;

/* With the wires that have no radius, and the edges that a later shape cuts out. */
typedef struct {
    koshi_wire_edge *edges;
    int count;
    int *first; /* [solid], and one more: where its edges start */
} koshi_wires;

koshi_status koshi_list_wires(koshi_arena *arena, const koshi_geometry *geometry, const koshi_mesh *mesh,
                              koshi_wires *out);

#endif
