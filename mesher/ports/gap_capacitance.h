/* The edge of a port or load stands for the whole area of its cell, and so puts that area's capacitance across the
 * element. Between plates that is real. On a wire it is not, since the gap's field is confined to the wire, so there
 * the edge's permittivity is lowered as far as stability allows. */
#ifndef KOSHI_MESHER_PORTS_GAP_CAPACITANCE_H
#define KOSHI_MESHER_PORTS_GAP_CAPACITANCE_H

#include "mesher/cells/reader.h"
#include "mesher/ports/branch.h"

/* The usual time step; or a shorter one, by half at most, where too much of that capacitance would be left. */
double koshi_step_for_gaps(const koshi_scene *scene, const koshi_branches *branches, double usual);

/* Whether the gap's edges are to be lowered. */
bool koshi_gap_is_on_wire(koshi_cell_reader *cells, const koshi_branch *branch);

/* The least relative permittivity that is stable on an edge of a gap, even if every other gap's is lowered too. */
double koshi_least_permittivity(koshi_cell_reader *cells, int axis, const int at[3]);

/* Warns if what is left still shunts the element. */
void koshi_check_gap_capacitance(koshi_cell_reader *cells, const koshi_lumped *item, const char *label,
                                 const koshi_branch *branch, bool is_port);

#endif
