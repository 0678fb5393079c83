/* The plan's tables along each axis: the metric, the PML's grading and the plane wave's delays. */
#ifndef KOSHI_MESHER_PLAN_AXIS_TABLES_H
#define KOSHI_MESHER_PLAN_AXIS_TABLES_H

#include "mesher/plan/sources.h"

/* Also gives the grid its waves. */
koshi_status koshi_make_axis_tables(const koshi_model *model, const koshi_mesh *mesh, const koshi_sources *sources,
                                    koshi_grid *grid, const float **out);

#endif
