/* Whether the sources, loads and walls of a model have a plane of symmetry. mesher/geometry/mirror.h judges its shapes.
 */
#ifndef KOSHI_PARSER_FDTD_SYMMETRY_H
#define KOSHI_PARSER_FDTD_SYMMETRY_H

#include "parser/fdtd/model.h"

/* Refuses the model, with the reason, unless they are all symmetric about this plane. */
koshi_status koshi_require_symmetric_sources(const koshi_model *model, int axis, const koshi_mirror *plane);

/* The ends of a port, load or probe; both are its `at`, if it has one. */
void koshi_ends_of(const koshi_lumped *item, double from[3], double to[3]);

/* -1 or 1 if its middle lies below or above the plane across an axis; 0 if in it. */
int koshi_side_of_plane(const koshi_model *model, const koshi_lumped *item, int axis, double plane);

#endif
