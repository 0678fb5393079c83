/* The edges of thin wires, and how the samples round them are scaled. */
#ifndef KOSHI_PARSER_FDTD_WIRES_H
#define KOSHI_PARSER_FDTD_WIRES_H

#include "parser/fdtd/problem.h"

typedef struct {
    const koshi_solid *solid;
    int step, steps; /* its place in that wire, and how many edges the wire has */
    int nodes[2][3], low[3], axis;
    double cell[3];
    double scale[2], end_scale; /* for E and h, and for E at a free end */
} koshi_wire_edge;

typedef koshi_status koshi_wire_visitor(void *context, const koshi_wire_edge *edge);

/* Includes the wires that have no radius, and the edges that a later shape cuts out. */
koshi_status koshi_visit_wires(const koshi_problem *problem, koshi_wire_visitor *visit, void *context);

/* Warns of a wire whose cells are wrong for its radius or for the conductor beside it, and of wires that only the mesh
 * joins. Needs the painted ids. */
koshi_status koshi_check_wire_spacing(const koshi_problem *problem);

#endif
