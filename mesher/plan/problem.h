/* A model made ready to solve: what each stage gave. mesher/stages.c is the only file that fills it. */
#ifndef KOSHI_MESHER_PLAN_PROBLEM_H
#define KOSHI_MESHER_PLAN_PROBLEM_H

#include "mesher/plan/lighting.h"
#include "mesher/plan/schedule.h"
#include "mesher/ports/circuits.h"

/* Its members refer to each other, so it stays where it was made. */
typedef struct {
    koshi_model model;
    koshi_mesh mesh;
    koshi_scene scene;
    koshi_branches branches;
    koshi_sources sources;
    koshi_monitors monitors;
    koshi_lighting lighting;
    koshi_schedule schedule;
    koshi_circuits circuits;
    koshi_plan plan;
    struct koshi_spread *spread; /* the solver's, if the ids lie on several ranks and not in the plan */
} koshi_problem;

#endif
