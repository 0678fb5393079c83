/* The inner volumes over which E and h are transformed for power budgets, SAR and surface currents. */
#ifndef KOSHI_MESHER_PLAN_INTERIOR_H
#define KOSHI_MESHER_PLAN_INTERIOR_H

#include "mesher/cells/scene.h"
#include "mesher/layout/patches.h"

/* The nodes round all the solids that outputs of one type read a field in. Empty, with low above high, if none. */
koshi_region koshi_bound_interior(const koshi_scene *scene, koshi_output_type type, int field);

/* The box and the frequencies that all the outputs need of a field; no frequencies if they need nothing. */
koshi_status koshi_join_interiors(const koshi_scene *scene, int field, koshi_region *out);

#endif
