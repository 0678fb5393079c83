#include "solver/fdtd/partial.h"

#include "postproc/fdtd/analysis.h"
#include "postproc/fdtd/tables.h"
#include "postproc/fdtd/touchstone.h"
#include "solver/fdtd/driver.h"

#include <string.h>

/* A run that was cut short earns every warning about short runs, and none of their advice applies. */
static koshi_status answer_quietly(koshi_job *job, const koshi_model *model, const koshi_recording *recording,
                                   koshi_answers *out) {
    koshi_diagnostics *diag = job->arena->diag, *before;
    KOSHI_NEW(job->arena, before, 1);
    *before = *diag;
    diag->on_warning = NULL;
    const koshi_status status = koshi_work_out_answers(model, recording, job->options.device.threads, out);
    memcpy(before->error, diag->error, sizeof before->error);
    *diag = *before;
    return status;
}

koshi_status koshi_publish_partial_fdtd(koshi_job *job, const koshi_model *model, const koshi_recording *recording) {
    const int excitations = koshi_runs_in_all(recording);
    koshi_model asked = *model;
    koshi_recording begun = *recording; /* the other ports are then idle */
    if (begun.run_count < excitations) {
        KOSHI_NEW(job->arena, begun.ports.items, begun.ports.count);
        for (int port = 0; port < begun.ports.count; port++) {
            begun.ports.items[port] = recording->ports.items[port];
            begun.ports.items[port].amplitude *= koshi_run_of_port(recording, port) < begun.run_count;
        }
        if (begun.run_count == 1) /* its fields would take the names of a model with one port */
            asked.outputs.count = 0;
    }
    koshi_answers answers;
    KOSHI_TRY(answer_quietly(job, &asked, &begun, &answers));
    KOSHI_TRY(koshi_write_tables(&answers, &job->folder));
    if (recording->run_count == excitations)
        KOSHI_TRY(koshi_write_touchstone(&answers, &job->folder));
    koshi_report_fact(&job->report, "Interrupted", "at step %d", recording->runs[recording->run_count - 1].steps);
    if (excitations > 1)
        koshi_report_fact(&job->report, "Ports begun", "%d of %d", recording->run_count, excitations);
    return koshi_job_finish(job, "interrupted", koshi_summarise_steps, &answers);
}
