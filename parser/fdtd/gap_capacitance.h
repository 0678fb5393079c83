/* The edge of a port or load stands for the whole area of its cell, and so puts that area's capacitance across the
 * element. Between plates that is real. On a wire it is not, since the gap's field is confined to the wire, so there
 * the edge's permittivity is lowered as far as stability allows. */
#ifndef KOSHI_PARSER_FDTD_GAP_CAPACITANCE_H
#define KOSHI_PARSER_FDTD_GAP_CAPACITANCE_H

#include "parser/fdtd/problem.h"

/* Shortens the time step, by half at most, where too much of that capacitance would be left. Needs no ids. */
koshi_status koshi_slow_for_gaps(koshi_problem *problem);

/* Whether the gap's edges are to be lowered. This and what follows need the painted ids. */
bool koshi_gap_is_on_wire(const koshi_problem *problem, const koshi_gap *gap);

/* The least relative permittivity that is stable on an edge of a gap, even if every other gap's is lowered too. */
double koshi_least_permittivity(const koshi_problem *problem, int axis, const int at[3]);

/* Warns if what is left still shunts the element. */
void koshi_check_gap_capacitance(const koshi_problem *problem, const koshi_lumped *item, const char *label,
                                 const koshi_gap *gap, bool is_port);

#endif
