#include "solver/team/helpers.h"

#include "solver/fdtd/solve.h"
#include "solver/sweep.h"

#include <string.h>

/* After its order each helper sends one report and is sent one byte, which tells it to stop if it has not finished. */
typedef struct {
    int status;
    char error[KOSHI_MESSAGE_SIZE];
} report;

/* All that a helper needs to load the job. */
typedef struct {
    koshi_options options;
    koshi_assignment assignment;
    koshi_text text;
    const char *path, *folder, *subfolder; /* the last is NULL for the top one */
    bool resumed, is_point;
} briefing;

static void archive_briefing(koshi_archive *archive, briefing *b) {
    KOSHI_ARCHIVE(archive, *b);
    b->assignment.tasks =
        koshi_archive_array(archive, b->assignment.tasks, (size_t)b->assignment.count, sizeof(koshi_task));
    b->text.data = koshi_archive_array(archive, b->text.data, b->text.length + 1, 1);
    b->path = koshi_archive_text(archive, b->path);
    b->folder = koshi_archive_text(archive, b->folder);
    b->subfolder = koshi_archive_text(archive, b->subfolder);
    const char **settings =
        koshi_archive_array(archive, b->options.settings, (size_t)b->options.setting_count, sizeof(const char *));
    for (int s = 0; settings && s < b->options.setting_count; s++) {
        const char *setting = koshi_archive_text(archive, settings[s]);
        if (archive->reading)
            settings[s] = setting;
    }
    b->options.settings = settings;
}

typedef struct {
    koshi_team *team;
    koshi_progress outer;
    bool *has_reported; /* [rank] */
    bool have_stopped;
    int failed_rank; /* the first, or 0 */
    report failure;
    atomic_flag is_polling; /* the points of a sweep may report from several threads */
} leader;

static void take_report(leader *self, int rank) {
    report news;
    char stop = 0;
    koshi_team_transfer(self->team, (koshi_transfer[]){{rank, true, &news, sizeof news}, {rank, false, &stop, 1}},
                        self->have_stopped ? 1 : 2);
    self->has_reported[rank] = true;
    if (news.status == KOSHI_OK || (self->failed_rank && self->failure.status != KOSHI_EINTERRUPTED))
        return;
    self->failed_rank = rank;
    self->failure = news;
}

static void stop_helpers(leader *self) {
    char stop = 1;
    for (int rank = 1; rank < self->team->size && !self->have_stopped; rank++)
        if (!self->has_reported[rank])
            koshi_team_transfer(self->team, &(koshi_transfer){rank, false, &stop, 1}, 1);
    self->have_stopped = true;
}

static bool watch_helpers(void *listener, koshi_progress_report progress) {
    leader *self = listener;
    const bool goes_on = koshi_send_progress(&self->outer, progress);
    if (atomic_flag_test_and_set(&self->is_polling))
        return goes_on;
    for (int rank = 1; rank < self->team->size; rank++)
        if (!self->has_reported[rank] && self->team->has_mail(self->team, rank))
            take_report(self, rank);
    if (!goes_on || self->failed_rank)
        stop_helpers(self);
    const bool have_stopped = self->have_stopped;
    atomic_flag_clear(&self->is_polling);
    return !have_stopped;
}

static koshi_status brief_helpers(koshi_job *job, const koshi_assignment *assignment) {
    const koshi_folder *folder = &job->folder;
    const size_t prefix = folder->prefix ? strlen(folder->prefix) : 0;
    briefing b = {job->options,
                  *assignment,
                  job->input.bytes,
                  job->input.path,
                  koshi_copy_text(job->arena, folder->path, strlen(folder->path) - prefix),
                  prefix ? koshi_copy_text(job->arena, folder->prefix, prefix - 1) : NULL,
                  job->resumed,
                  job->sweep != NULL};
    KOSHI_NEED(b.folder && (b.subfolder || !prefix));
    koshi_archive order = koshi_start_order(job->arena, KOSHI_ORDER_HELP);
    archive_briefing(&order, &b);
    KOSHI_TRY(order.status);
    for (int rank = 1; rank < job->options.team->size; rank++)
        koshi_team_send(job->options.team, rank, &order);
    koshi_free(job->arena, order.bytes);
    return KOSHI_OK;
}

koshi_status koshi_share_tasks(koshi_job *job, const koshi_assignment *assignment, koshi_own_tasks *do_own,
                               void *context) {
    koshi_team *team = job->options.team;
    leader self = {team, job->options.progress, .is_polling = ATOMIC_FLAG_INIT};
    KOSHI_NEW(job->arena, self.has_reported, team->size);
    KOSHI_TRY(brief_helpers(job, assignment));
    atomic_store(&team->is_busy, true);
    job->options.progress = (koshi_progress){watch_helpers, &self};
    const koshi_status status = do_own(job, assignment, context);
    job->options.progress = self.outer;
    if (status != KOSHI_OK)
        stop_helpers(&self);
    const double started = koshi_seconds();
    for (int rank = 1; rank < team->size; rank++)
        for (; !self.has_reported[rank]; koshi_team_pause(started))
            watch_helpers(&self, (koshi_progress_report){1, "waiting for the others"});
    atomic_store(&team->is_busy, false);
    team->asked_to_stop = team->asked_to_stop || self.failure.status == KOSHI_EINTERRUPTED;
    /* Ranks that were stopped for another's failure report an interruption. */
    if (!self.failed_rank ||
        (status != KOSHI_OK && (status != KOSHI_EINTERRUPTED || self.failure.status == (int)status)))
        return status;
    return koshi_adopt_error(team, self.failed_rank, (koshi_status)self.failure.status, self.failure.error,
                             job->arena->diag);
}

koshi_status koshi_deal_tasks(koshi_arena *arena, koshi_task *tasks, const double *costs, int count, int ranks) {
    double *loads;
    KOSHI_NEW(arena, loads, ranks);
    for (int t = 0; t < count; t++) {
        tasks[t].rank = 0;
        for (int rank = 1; rank < ranks; rank++)
            tasks[t].rank = loads[rank] < loads[tasks[t].rank] ? rank : tasks[t].rank;
        loads[tasks[t].rank] += costs ? costs[t] : 1;
    }
    koshi_free(arena, loads);
    return KOSHI_OK;
}

typedef struct {
    koshi_team *team;
    const koshi_progress *signals;
    atomic_bool was_stopped;
    atomic_flag is_polling;
} helper;

static bool watch_leader(void *listener, koshi_progress_report progress) {
    helper *self = listener;
    if (!atomic_flag_test_and_set(&self->is_polling)) {
        if (!self->was_stopped && self->team->has_mail(self->team, 0)) {
            koshi_team_transfer(self->team, &(koshi_transfer){0, true, &(char){0}, 1}, 1);
            self->was_stopped = true;
        }
        atomic_flag_clear(&self->is_polling);
    }
    return !self->was_stopped && koshi_send_progress(self->signals, progress);
}

static koshi_status help(koshi_arena *arena, briefing *b, koshi_folder *top) {
    bool has_tasks = false;
    for (int t = 0; t < b->assignment.count; t++)
        has_tasks = has_tasks || b->assignment.tasks[t].rank == b->assignment.rank;
    if (!has_tasks)
        return KOSHI_OK;
    koshi_job job;
    KOSHI_TRY(koshi_job_load(arena, b->path, &b->options, &job));
    KOSHI_TRY(koshi_folder_join(arena, b->folder, top));
    job.folder = *top;
    if (b->subfolder)
        KOSHI_TRY(koshi_folder_within(top, b->subfolder, &job.folder));
    job.report.folder = &job.folder;
    job.resumed = b->resumed;
    job.helping = &b->assignment;
    const koshi_driver *driver = koshi_driver_for(job.input.kind);
    if (!b->is_point && driver->sweeper && koshi_has_sweep(job.input.root))
        return koshi_sweep_help(&job);
    return job.input.kind == KOSHI_KIND_FDTD ? koshi_help_with_fdtd(&job) : driver->run(&job);
}

void koshi_serve_as_helper(koshi_team *team, koshi_archive *order, const koshi_progress *progress) {
    helper self = {team, progress, false, ATOMIC_FLAG_INIT};
    briefing b = {0};
    koshi_folder top = {0};
    archive_briefing(order, &b);
    b.assignment.rank = team->rank;
    b.options = (koshi_options){.device = b.options.device,
                                .settings = b.options.settings,
                                .setting_count = b.options.setting_count,
                                .plots = b.options.plots,
                                .checkpoint_s = b.options.checkpoint_s,
                                .progress = {watch_leader, &self},
                                .text = &b.text,
                                .team = team};
    atomic_store(&team->is_busy, true); /* only the leader gives orders */
    report news = {(int)(order->status == KOSHI_OK ? help(order->arena, &b, &top) : order->status)};
    koshi_folder_close(&top);
    memcpy(news.error, order->arena->diag->error, sizeof news.error);
    koshi_team_transfer(team, (koshi_transfer[]){{0, false, &news, sizeof news}, {0, true, &(char){0}, 1}},
                        self.was_stopped ? 1 : 2);
}
