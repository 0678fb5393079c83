/* Release 1's built-in materials, and what it made of a loss tangent and of a real metal. */
#ifndef KOSHI_SOLVER_RELEASE1_MATERIALS_H
#define KOSHI_SOLVER_RELEASE1_MATERIALS_H

#include "solver/release1/model.h"

/* Puts vacuum and the conductor first. */
koshi_status r1_complete_materials(r1_model *model);

koshi_status r1_assign_material(r1_model *model, const char *name, r1_shape *shape);

/* Of a shape of real metal, in ohm. */
double r1_surface_resistance(const r1_shape *shape, double frequency);

#endif
