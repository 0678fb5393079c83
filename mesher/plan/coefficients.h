/* The update coefficients of each medium, and the box in which poles have state. */
#ifndef KOSHI_MESHER_PLAN_COEFFICIENTS_H
#define KOSHI_MESHER_PLAN_COEFFICIENTS_H

#include "mesher/plan/media.h"

/* Before any sample is painted: sets the grid's pole box, and the poles of its most dispersive material. */
void koshi_bound_poles(const koshi_scene *scene, koshi_grid *grid);

/* Sets the plan's media and poles, and their counts. */
koshi_status koshi_tabulate_media(const koshi_scene *scene, const koshi_media *media, koshi_plan *plan);

/* What the update of an E sample multiplies its curl by. */
koshi_status koshi_gain_of(const koshi_scene *scene, const koshi_sample *sample, float *out);

#endif
