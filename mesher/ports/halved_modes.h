/* Whether the mode of a line or guide has a plane of symmetry. */
#ifndef KOSHI_MESHER_PORTS_HALVED_MODES_H
#define KOSHI_MESHER_PORTS_HALVED_MODES_H

#include "mesher/cells/scene.h"
#include "mesher/ports/branch.h"

/* Whether the first mode's E is its own image in a plane, with the sign that the plane's kind asks for. */
bool koshi_mode_fits_plane(const koshi_mesh *mesh, const koshi_port_modes *modes, int axis, const koshi_mirror *plane);

/* A part has modes of its own kind, whatever the whole's first one is. So each port of type `mode` is solved on the
 * whole cross-section too, and is refused unless the two agree. */
koshi_status koshi_require_same_modes(const koshi_scene *part, const koshi_branches *branches);

#endif
