/* The one place where the time step is chosen. */
#ifndef KOSHI_MESHER_PLAN_TIME_STEP_H
#define KOSHI_MESHER_PLAN_TIME_STEP_H

#include "mesher/cells/scene.h"
#include "mesher/ports/branch.h"

/* In seconds. */
koshi_status koshi_choose_time_step(const koshi_scene *scene, const koshi_branches *branches, double *dt);

#endif
