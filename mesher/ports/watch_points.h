/* Edges whose field is sampled besides the ports', so that a forecast of the ring-down sees every mode, however weakly
 * the ports are coupled to it. */
#ifndef KOSHI_MESHER_PORTS_WATCH_POINTS_H
#define KOSHI_MESHER_PORTS_WATCH_POINTS_H

#include "mesher/cells/scene.h"
#include "mesher/ports/branch.h"

enum { KOSHI_WATCH_POINTS = 48 };

/* None for a run that forecasts nothing. Each row is one edge. Returns how many. */
int koshi_choose_watch_points(const koshi_scene *scene, const koshi_branches *branches,
                              koshi_edge_row out[KOSHI_WATCH_POINTS]);

#endif
