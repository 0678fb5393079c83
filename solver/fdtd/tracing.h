/* Traces the outline of a model, and sections through it, from its painted cells. */
#ifndef KOSHI_SOLVER_FDTD_TRACING_H
#define KOSHI_SOLVER_FDTD_TRACING_H

#include "mesher/plan/problem.h"
#include "postproc/fdtd/outline.h"

koshi_status koshi_trace_outline(const koshi_problem *problem, int threads, koshi_outline *out);

/* The cells on both sides of a plane of nodes. */
koshi_status koshi_cut_section(const koshi_problem *problem, const koshi_outline *outline, int normal, int node,
                               koshi_material_grid *out);

#endif
