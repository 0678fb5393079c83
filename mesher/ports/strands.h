/* The edges of a port, load or probe that is oblique or has a width.
 *
 * A *strand* is a staircase of edges from one terminal to the other, and a width is many strands side by side. An
 * edge's portion is the part of them that runs through it, so the current has no divergence. Its share is the step
 * along it of a potential that is 0 on one terminal and 1 on the other. With those, the edges add up to the element's
 * own impedance and source, whatever the mesh. */
#ifndef KOSHI_MESHER_PORTS_STRANDS_H
#define KOSHI_MESHER_PORTS_STRANDS_H

#include "mesher/cells/scene.h"
#include "mesher/ports/branch.h"

/* Sets `across` of each port and load that has a width: as given, or along the metal at its two ends. */
koshi_status koshi_orient_widths(koshi_model *model, const koshi_geometry *geometry);

/* The thin, oblique wire that an element is drawn on, whose edges it then takes; or NULL. */
const koshi_solid *koshi_oblique_wire_under(const koshi_scene *scene, const koshi_lumped *item);

/* Fills in a branch, with signed indices. Its row is the first straight stretch of the middle strand. */
koshi_status koshi_lay_strands(const koshi_scene *scene, const koshi_lumped *item, const char *label,
                               koshi_branch *out);

#endif
