/* Traces the outline of a model, and sections through it, from its painted cells. */
#ifndef KOSHI_SOLVER_FDTD_TRACING_H
#define KOSHI_SOLVER_FDTD_TRACING_H

#include "mesher/plan/problem.h"
#include "postproc/fdtd/outline.h"

koshi_status koshi_trace_outline(const koshi_problem *problem, int threads, koshi_outline *out);

/* Through a plane of the whole model's nodes, with the cells of the mirror images. */
koshi_status koshi_cut_section(const koshi_problem *problem, const koshi_outline *outline, int normal, int node,
                               koshi_plane_cut *out);

#endif
