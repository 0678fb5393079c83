/* Chooses between the plan's own sources and those of lighting.h, and lays the second out. */
#ifndef KOSHI_MESHER_PLAN_CHOOSE_LIGHTING_H
#define KOSHI_MESHER_PLAN_CHOOSE_LIGHTING_H

#include "mesher/plan/lighting.h"
#include "mesher/plan/monitors.h"
#include "mesher/plan/sources.h"

/* Moves the pulse, to leave room for the sources that it makes. */
koshi_status koshi_choose_lighting(const koshi_scene *scene, const koshi_branches *branches,
                                   const koshi_monitors *monitors, koshi_sources *sources, koshi_lighting *out);

#endif
