/* Turns the model's shapes into solids. */
#ifndef KOSHI_SOLVER_RELEASE1_SHAPES_H
#define KOSHI_SOLVER_RELEASE1_SHAPES_H

#include "solver/release1/solid.h"

/* One solid for each of the model's shapes. With no mesh, nothing is snapped. */
koshi_status r1_make_solids(const r1_model *model, const r1_mesh *mesh, r1_solid **out);

/* Lets a flat cut-out reach to both sides of its plane, so that it also goes through metal with a little thickness. */
void r1_deepen_cut(r1_solid *solid, double reach);

#endif
