/* How many runs a model takes, how long they may last, and how often they are sampled and tested. */
#ifndef KOSHI_MESHER_PLAN_SCHEDULE_H
#define KOSHI_MESHER_PLAN_SCHEDULE_H

#include "mesher/plan/monitors.h"
#include "mesher/plan/sources.h"

typedef struct {
    int excitations; /* runs: one for each port that is driven, or one in all */
    int step_limit, check_every, first_check;
    int least_steps;                     /* before which no stop test ends a run */
    int sample_interval, watch_interval; /* of the monitors and of the watch points, in steps */
} koshi_schedule;

koshi_schedule koshi_choose_schedule(const koshi_scene *scene, const koshi_sources *sources,
                                     const koshi_monitors *monitors);

#endif
