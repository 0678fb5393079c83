#include "solver/fdtd/partial.h"

#include "postproc/fdtd/writers.h"

#include <string.h>

static void add_fields(koshi_json *json, const void *context) {
    const koshi_answers *answers = context;
    const koshi_recording *recording = answers->recording;
    const koshi_axis *axes = answers->problem->mesh.axes;
    double steps = 0;
    for (const koshi_run_record *run = recording->runs; run < recording->runs + recording->run_count; run++)
        steps += run->steps;
    koshi_json_numbers(json, "cells", (double[]){axes[0].cells, axes[1].cells, axes[2].cells}, 3);
    koshi_json_number(json, "steps", steps);
    koshi_json_number(json, "dt_s", recording->dt);
    koshi_json_number(json, "cells_per_s", koshi_cell_count(&answers->problem->mesh) * steps / recording->solve_s);
    koshi_json_number(json, "memory_bytes", recording->memory_bytes);
}

/* A run that was cut short earns every warning about short runs, and none of their advice applies. */
static koshi_status answer_quietly(koshi_job *job, const koshi_problem *problem, const koshi_recording *recording,
                                   koshi_answers *out) {
    koshi_diagnostics *diag = job->arena->diag, *before;
    KOSHI_NEW(job->arena, before, 1);
    *before = *diag;
    diag->on_warning = NULL;
    const koshi_status status = koshi_work_out_answers(problem, recording, job->options.device.threads, out);
    memcpy(before->error, diag->error, sizeof before->error);
    *diag = *before;
    return status;
}

koshi_status koshi_publish_partial_fdtd(koshi_job *job, const koshi_problem *problem, koshi_recording *recording) {
    koshi_problem *begun; /* the other ports are then only the loads that they were */
    KOSHI_NEW(job->arena, begun, 1);
    *begun = *problem;
    if (recording->run_count < problem->excitations) {
        begun->excitations = begun->model.ports.count = recording->run_count;
        begun->probe_count = begun->model.probes.count = 0;
        if (recording->run_count == 1) /* its fields would take the names of a model with one port */
            begun->model.outputs.count = 0;
    }
    koshi_answers answers;
    KOSHI_TRY(answer_quietly(job, begun, recording, &answers));
    KOSHI_TRY(koshi_write_tables(&answers, &job->folder));
    if (recording->run_count == problem->excitations)
        KOSHI_TRY(koshi_write_touchstone(&answers, &job->folder));
    koshi_report_fact(&job->report, "Interrupted", "at step %d", recording->runs[recording->run_count - 1].steps);
    if (problem->excitations > 1)
        koshi_report_fact(&job->report, "Ports begun", "%d of %d", recording->run_count, problem->excitations);
    return koshi_job_finish(job, "interrupted", add_fields, &answers);
}
