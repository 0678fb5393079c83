/* `koshi refine`: the same model on finer meshes, and where its figures are heading. */
#ifndef KOSHI_SOLVER_FDTD_REFINE_H
#define KOSHI_SOLVER_FDTD_REFINE_H

#include "parser/fdtd/model.h"
#include "solver/job.h"

/* Like koshi_run. The folder gets the results of the finest mesh, and the study's own files. */
koshi_status koshi_refine(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job);

/* The table of a refinement, from its list in a summary. */
koshi_status koshi_retabulate_refinement(koshi_job *job, const koshi_model *model, const koshi_node *list);

#endif
