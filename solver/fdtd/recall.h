/* A stored recording, of any release, and the model that asks for its answers. */
#ifndef KOSHI_SOLVER_FDTD_RECALL_H
#define KOSHI_SOLVER_FDTD_RECALL_H

#include "postproc/fdtd/recording.h"
#include "solver/job.h"

typedef struct {
    koshi_model model;
    koshi_recording recording;
    int format; /* of the file */
} koshi_stored_run;

/* Reads the job's model, and the recording at `path`. Refuses one that is damaged, or that was made for another model.
 * The shapes' files are the copies in `folder`, where that has them. */
koshi_status koshi_recall_run(koshi_job *job, const char *folder, const char *path, koshi_stored_run *out);

/* For a run that was stored without an outline: paints the model as it would be solved now, and carries its facets to
 * the nearest recorded nodes. That changes only pictures, and nothing at all if the mesh is still the same. */
koshi_status koshi_retrace_outline(koshi_job *job, koshi_stored_run *run);

#endif
