/* Where ports, loads and probes sit. */
#ifndef KOSHI_MESHER_PORTS_BRANCHES_H
#define KOSHI_MESHER_PORTS_BRANCHES_H

#include "mesher/cells/scene.h"
#include "mesher/ports/branch.h"

koshi_status koshi_place_branches(const koshi_scene *scene, koshi_branches *out);

/* The edges of the ports and loads. */
koshi_status koshi_list_gaps(const koshi_model *model, const koshi_branches *branches, koshi_fixtures *out);

#endif
