#include "solver/fit/sharing.h"

#include "common/numbers.h"
#include "solver/checkpoint.h"
#include "solver/resume.h"
#include "solver/team/helpers.h"

#include <string.h>

typedef struct {
    const koshi_fit_plan *plan;
    koshi_fit_solver *solve;
    void *context;
} batch;

/* Each rank gets two curves or more, since a lone curve is solved with its covariance. */
bool koshi_fit_is_worth_sharing(const koshi_job *job, const koshi_fit_plan *plan) {
    return koshi_team_is_free(job->options.team) && !plan->shared &&
           plan->curves >= 2 * (int64_t)job->options.team->size;
}

static koshi_status slice_plan(koshi_arena *arena, const koshi_fit_plan *plan, const koshi_task *task,
                               koshi_fit_plan *out) {
    const int64_t origin = plan->first[task->first];
    int64_t *first;
    *out = *plan;
    out->curves = task->end - task->first;
    out->starts += task->first * plan->unknowns;
    KOSHI_NEW(arena, first, out->curves + 1);
    for (int64_t curve = 0; curve <= out->curves; curve++)
        first[curve] = plan->first[task->first + curve] - origin;
    out->first = first;
    KOSHI_NEW(arena, out->columns, plan->column_count);
    for (int c = 0; c < plan->column_count; c++) {
        koshi_fit_column *column = memcpy(&out->columns[c], &plan->columns[c], sizeof *column);
        if (!column->shared && column->values)
            column->values += origin;
        if (!column->shared && column->narrow)
            column->narrow += origin;
    }
    return KOSHI_OK;
}

typedef struct {
    koshi_fit_solution *solution;
    int64_t first, count; /* curves */
    int unknowns;
} saved_curves;

static koshi_status transfer(koshi_archive *archive, void *context) {
    const saved_curves *saved = context;
    koshi_fit_solution *solution = saved->solution;
    const size_t bytes = (size_t)saved->count * (size_t)saved->unknowns * sizeof(double);
    int64_t refined = solution->refined;
    KOSHI_ARCHIVE(archive, refined);
    solution->refined += archive->reading ? refined : 0;
    koshi_archive_bytes(archive, solution->outcomes + saved->first, (size_t)saved->count * sizeof *solution->outcomes);
    koshi_archive_bytes(archive, solution->values + saved->first * saved->unknowns, bytes);
    koshi_archive_bytes(archive, solution->variances + saved->first * saved->unknowns, bytes);
    return KOSHI_OK;
}

static koshi_status use_checkpoint(koshi_job *job, const koshi_fit_plan *plan, const koshi_task *task,
                                   saved_curves saved, koshi_status (*act)(const koshi_checkpoint *)) {
    const int64_t shape[] = {task->first, task->end, plan->first[plan->curves], plan->unknowns};
    unsigned char bytes[sizeof shape];
    memcpy(bytes, shape, sizeof shape);
    return act(&(koshi_checkpoint){&job->folder, "curves", task->rank,
                                   koshi_hash(koshi_job_identity(job), bytes, sizeof bytes), transfer, &saved});
}

static koshi_status solve_own(koshi_job *job, const koshi_assignment *assignment, void *context) {
    const batch *work = context;
    const koshi_task *task = &assignment->tasks[assignment->rank];
    if (assignment->fingerprint != (uint64_t)work->plan->first[work->plan->curves] || task->end > work->plan->curves)
        return koshi_refuse(job->arena->diag, koshi_where(job->input.root, "data"),
                            "the data differ between the hosts; keep them in a folder that all share");
    koshi_fit_plan slice;
    koshi_fit_solution solution;
    KOSHI_TRY(slice_plan(job->arena, work->plan, task, &slice));
    KOSHI_TRY(koshi_fit_allocate_solution(job->arena, &slice, &solution));
    KOSHI_TRY(work->solve(&slice, &solution, work->context));
    return use_checkpoint(job, work->plan, task, (saved_curves){&solution, 0, slice.curves, slice.unknowns},
                          koshi_write_checkpoint);
}

koshi_status koshi_share_curves(koshi_job *job, const koshi_fit_plan *plan, koshi_fit_solver *solve, void *context,
                                koshi_fit_solution *solution) {
    batch work = {plan, solve, context};
    if (job->helping)
        return solve_own(job, job->helping, &work);
    const int ranks = job->options.team->size;
    const double started = koshi_seconds();
    koshi_task *tasks;
    KOSHI_NEW(job->arena, tasks, ranks);
    for (int rank = 0; rank < ranks; rank++)
        tasks[rank] = (koshi_task){rank, 0, plan->curves * rank / ranks, plan->curves * (rank + 1) / ranks};
    KOSHI_TRY(koshi_share_tasks(job, &(koshi_assignment){tasks, ranks, 0, (uint64_t)plan->first[plan->curves]},
                                solve_own, &work));
    for (const koshi_task *task = tasks; task < tasks + ranks; task++)
        KOSHI_TRY(use_checkpoint(job, plan, task,
                                 (saved_curves){solution, task->first, task->end - task->first, plan->unknowns},
                                 koshi_read_checkpoint));
    solution->solve_s = koshi_seconds() - started;
    return koshi_remove_checkpoints(&job->folder);
}
