/* Reads the outline of a model, and sections through it, back from its painted ids. */
#ifndef KOSHI_SOLVER_FDTD_TRACING_H
#define KOSHI_SOLVER_FDTD_TRACING_H

#include "common/archive.h"
#include "parser/fdtd/problem.h"
#include "postproc/fdtd/outline.h"

/* The facets are the same however the mesh is split. */
koshi_status koshi_trace_outline(const koshi_problem *problem, koshi_outline *out);

/* The cells on both sides of a plane of nodes. */
koshi_status koshi_cut_section(const koshi_problem *problem, const koshi_outline *outline, int normal, int node,
                               koshi_material_grid *out);

/* The chores of those two; see parser/fdtd/canvas.h. */
koshi_status koshi_trace_canvas(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer);
koshi_status koshi_elect_cells(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer);

#endif
