#include "solver/ising/sampling.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "solver/ising/course.h"
#include "solver/team/helpers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef koshi_ising_ensemble ensemble;

/* As many ensembles as fit on the device at once. */
typedef struct {
    koshi_job *job;
    koshi_ising_machine *machine;
    double all_updates, updates_done; /* of all waves, for the progress */
    ensemble *all;                    /* that this process runs */
    int all_count;
    koshi_checkpoint_clock clock;
    bool saves_finished; /* for the leader, or for a resumed run if this one is stopped while it waits */

    koshi_arena arena;
    ensemble *ensembles;
    int count;
    koshi_ising_plan plan;
    koshi_ising_chains chains;
    koshi_ising_sample *samples;
    int64_t step;
    int batch;
} wave;

static int64_t sites_of(const ensemble *one) {
    return one->study->records->series.lattice.sites;
}

static int64_t total_steps(const ensemble *one) {
    return koshi_ising_total_steps(&one->study->model);
}

static double updates_per_step(const ensemble *one) {
    return (double)sites_of(one) * koshi_ising_chain_count(&one->study->model);
}

/* A wave's ensembles are all at one step, so those of a resumed run are grouped by that. */
static int largest_first(const void *left, const void *right) {
    const ensemble *a = left, *b = right;
    if (a->finished != b->finished || a->step != b->step)
        return (a->finished != b->finished ? a->finished : a->step > b->step) ? -1 : 1;
    const int64_t a_sites = sites_of(a), b_sites = sites_of(b);
    const int packing =
        koshi_ising_is_packed(&a->study->model.setting) - koshi_ising_is_packed(&b->study->model.setting);
    return packing ? packing : a_sites != b_sites ? (a_sites < b_sites ? 1 : -1) : a->order - b->order;
}

static void record_batch(void *context, int64_t index, int thread) {
    (void)thread;
    const wave *run = context;
    koshi_ising_take_samples(&run->ensembles[index], run->batch, run->samples);
}

/* Readies the chains for the next batch, and gives the most steps that it may have; 0 at the end. */
static koshi_status steer(wave *run, int64_t *steps) {
    int64_t end = run->step, stop = INT64_MAX;
    bool changed = false;
    for (ensemble *one = run->ensembles; one < run->ensembles + run->count; one++) {
        KOSHI_TRY(koshi_ising_take_frames(one, &run->chains));
        changed = koshi_ising_steer(one, &run->chains) || changed;
        const int64_t own = koshi_ising_next_stop(one);
        stop = own < stop ? own : stop;
        end = total_steps(one) > end ? total_steps(one) : end;
    }
    *steps = (stop < end ? stop : end) - run->step;
    return changed && run->chains.backend->reload ? run->chains.backend->reload(run->chains.engine) : KOSHI_OK;
}

static koshi_status take_outputs(wave *run) {
    for (ensemble *one = run->ensembles; one < run->ensembles + run->count; one++)
        if (one->step == run->step)
            KOSHI_TRY(koshi_ising_take_outputs(&run->arena, one, &run->chains));
    return KOSHI_OK;
}

/* Fewer than the batch has, if the ensemble ends within it. */
static int64_t steps_in_batch(const wave *run, const ensemble *one) {
    return (int64_t)fmin(run->batch, (double)(total_steps(one) - one->step));
}

/* Books the batch that has just been recorded, and says whether to go on. */
static bool account_for_batch(wave *run, double seconds) {
    double updates = 0;
    for (const ensemble *one = run->ensembles; one < run->ensembles + run->count; one++)
        updates += updates_per_step(one) * (double)steps_in_batch(run, one);
    for (ensemble *one = run->ensembles; one < run->ensembles + run->count; one++) {
        const int64_t steps = steps_in_batch(run, one);
        one->seconds += seconds * updates_per_step(one) * (double)steps / updates;
        one->step += steps;
        one->is_saved = one->is_saved && steps == 0;
    }
    const koshi_ising_series *first =
        &koshi_ising_record_of(run->ensembles, 0, koshi_max(run->ensembles->leg, 0))->series;
    const int64_t latest = run->ensembles->step - 1 - run->step; /* in the batch */
    run->updates_done += updates;
    run->step += run->batch;
    const double speed = 1e-9 * updates / seconds;
    koshi_progress_point point = {"speed", (double)run->step, speed};
    char energy[40] = "", detail[96];
    if (latest >= 0) {
        point.curve = "energy";
        point.y = koshi_ising_energy(first, &run->samples[latest]) / (double)first->lattice.sites;
        snprintf(energy, sizeof energy, "energy %.5g, ", point.y);
    }
    snprintf(detail, sizeof detail, "%s%.3g flips/ns", energy, speed);
    return koshi_send_progress(&run->job->options.progress,
                               (koshi_progress_report){run->updates_done / run->all_updates, detail, point});
}

/* Brings the checkpoints of this wave and of those before it up to date. */
static koshi_status save(wave *run, koshi_status (*act)(const koshi_checkpoint *)) {
    for (ensemble *one = run->all; one < run->ensembles + run->count; one++) {
        if (!one->is_saved)
            KOSHI_TRY(koshi_ising_use_checkpoint(&run->arena, one, &run->chains, act));
        /* An offer may have come to nothing. */
        one->is_saved = one->is_saved || act == koshi_write_checkpoint;
    }
    koshi_restart_checkpoint_clock(&run->clock);
    return KOSHI_OK;
}

static koshi_status stop_early(wave *run) {
    if (run->clock.interval > 0)
        KOSHI_TRY(save(run, koshi_write_checkpoint));
    char at[48];
    snprintf(at, sizeof at, "step %.0f", (double)run->step);
    return koshi_job_interrupted(run->arena.diag, at, run->clock.interval > 0);
}

/* Batches grow until they last long enough to hide the wait between them, and stay short enough to heed Ctrl-C. */
static koshi_status step_to_the_end(wave *run) {
    const double batch_seconds = 0.1, most_growth = 32;
    for (double wanted = 1;;) {
        const double started = koshi_seconds();
        int64_t left;
        KOSHI_TRY(steer(run, &left));
        if (left == 0)
            return KOSHI_OK;
        run->batch = (int)fmin(fmin(wanted, (double)left), run->plan.longest_batch);
        KOSHI_TRY(run->machine->backend->advance(run->chains.engine, run->step, run->batch, run->samples));
        koshi_parallel_for(run->batch * run->plan.chain_count > 10000 ? run->machine->threads : 1, run->count,
                           record_batch, run);
        const double seconds = fmax(koshi_seconds() - started, 1e-9);
        const bool goes_on = account_for_batch(run, seconds);
        wanted = fmax(1, run->batch * fmin(most_growth, batch_seconds / seconds));
        KOSHI_TRY(take_outputs(run));
        if (!goes_on)
            return stop_early(run);
        if (koshi_checkpoint_is_due(&run->clock))
            KOSHI_TRY(save(run, koshi_offer_checkpoint));
    }
}

static bool is_worth_keeping(const wave *run, const ensemble *one) {
    const double bytes_for_a_file = 100e3;
    const koshi_ising_model *model = &one->study->model;
    const double lattices = koshi_ising_lanes(model) * (double)koshi_ising_lattice_count(model) * (double)sites_of(one);
    return koshi_is_worth_keeping(koshi_ising_chain_count(model) * koshi_ising_spin_bytes(&model->setting) + lattices +
                                      bytes_for_a_file,
                                  one->seconds, run->all_count);
}

/* The checkpoint of the last step, from which a longer run goes on. Others are left to be saved without their spins. */
static koshi_status keep_for_extension(wave *run, ensemble *one) {
    if (one->is_saved || !(run->clock.interval > 0 && is_worth_keeping(run, one)))
        return KOSHI_OK;
    one->is_saved = true;
    return koshi_ising_use_checkpoint(&run->arena, one, &run->chains,
                                      run->job->helping ? koshi_write_checkpoint : koshi_offer_checkpoint);
}

static koshi_status run_wave(wave *run, int chain_count) {
    koshi_job *job = run->job;
    const double started = koshi_seconds();
    koshi_ising_setting *settings;
    KOSHI_NEW(&run->arena, settings, chain_count);
    run->chains.settings = settings;
    for (ensemble *one = run->ensembles; one < run->ensembles + run->count; one++)
        koshi_ising_write_settings(one, settings);
    KOSHI_TRY(koshi_ising_make_plan(&run->arena, settings, chain_count, run->machine->threads, &run->plan));
    run->plan.gpu = &run->machine->gpu;
    KOSHI_NEW(&run->arena, run->samples, (size_t)chain_count * run->plan.longest_batch);
    KOSHI_TRY(run->machine->backend->open(&run->arena, &run->plan, &run->chains.engine));
    for (ensemble *one = run->ensembles; one < run->ensembles + run->count && run->step > 0; one++)
        KOSHI_TRY(koshi_ising_use_checkpoint(&run->arena, one, &run->chains, koshi_read_checkpoint));

    job->setup_s += koshi_seconds() - started;
    KOSHI_TRY(step_to_the_end(run));
    for (ensemble *one = run->ensembles; one < run->ensembles + run->count; one++) {
        KOSHI_TRY(keep_for_extension(run, one));
        KOSHI_TRY(koshi_ising_take_last_state(&run->arena, one, &run->chains));
    }
    return run->saves_finished ? save(run, koshi_write_checkpoint) : KOSHI_OK;
}

static koshi_status run_waves(wave *run, int count) {
    ensemble *const end = run->all + count;
    qsort(run->all, (size_t)count, sizeof *run->all, largest_first);
    run->all_updates = run->updates_done = 0;
    for (const ensemble *one = run->all; one < end; one++) {
        run->all_updates += updates_per_step(one) * (double)total_steps(one);
        run->updates_done += updates_per_step(one) * (double)one->step;
    }
    for (run->ensembles = run->all; run->ensembles < end && run->ensembles->finished;)
        run->ensembles++;
    for (; run->ensembles < end; run->ensembles += run->count) {
        int chains = 0;
        double bytes = 0;
        run->step = run->ensembles->step;
        for (run->count = 0; run->ensembles + run->count < end; run->count++) {
            ensemble *next = &run->ensembles[run->count];
            bytes += koshi_ising_ensemble_bytes(run->machine, next->study);
            if (run->count > 0 && (next->step != run->step || bytes > run->machine->chain_memory / 2 ||
                                   chains + koshi_ising_chain_count(&next->study->model) > KOSHI_ISING_MAX_CHAINS))
                break;
            next->first_chain = chains;
            chains += koshi_ising_chain_count(&next->study->model);
        }
        run->chains = (koshi_ising_chains){run->machine->backend, .plan = &run->plan};
        const koshi_status status = run_wave(run, chains);
        if (run->machine->backend->close)
            run->machine->backend->close(run->chains.engine);
        koshi_arena_release(&run->arena);
        KOSHI_TRY(status);
    }
    return KOSHI_OK;
}

/* Takes up the records of those that have a checkpoint. */
static koshi_status recall(koshi_job *job, ensemble *ensembles, int count) {
    for (ensemble *one = ensembles; one < ensembles + count; one++)
        if (!one->finished)
            KOSHI_TRY(koshi_ising_recall(job->arena, one));
    return KOSHI_OK;
}

/* The last state of a shorter run must not pass for this one's. */
static koshi_status remove_outdated_snapshots(const ensemble *ensembles, int count) {
    static const char *const endings[] = {"png", "npy", "txt"};
    for (const ensemble *one = ensembles; one < ensembles + count; one++)
        for (size_t e = 0; !one->finished && e < KOSHI_COUNT(endings) * koshi_ising_lanes(&one->study->model); e++) {
            const int lane = (int)(e / KOSHI_COUNT(endings));
            char name[sizeof(koshi_label) + sizeof ".png"];
            snprintf(name, sizeof name, "%s.%.3s", koshi_ising_file_stem("snapshot", one->temperature + lane).text,
                     endings[e % KOSHI_COUNT(endings)]);
            KOSHI_TRY(koshi_folder_remove(&one->study->job->folder, name));
        }
    return KOSHI_OK;
}

static koshi_status run_own(koshi_job *job, const koshi_assignment *assignment, void *context) {
    wave *run = context;
    int own = 0;
    for (const koshi_task *task = assignment->tasks; task < assignment->tasks + assignment->count; task++)
        for (ensemble *one = run->all + own; task->rank == assignment->rank && one < run->all + run->all_count; one++)
            if (one->study->job->point == task->point && one->temperature == task->first) {
                const ensemble displaced = run->all[own];
                run->all[own++] = *one;
                *one = displaced;
                break;
            }
    if (job->helping && job->resumed)
        KOSHI_TRY(recall(job, run->all, own));
    run->saves_finished = job->helping || run->clock.interval > 0;
    return run_waves(run, own);
}

static koshi_status share(wave *run) {
    koshi_job *job = run->job;
    koshi_task *tasks;
    double *costs;
    KOSHI_NEW(job->arena, tasks, run->all_count);
    KOSHI_NEW(job->arena, costs, run->all_count);
    qsort(run->all, (size_t)run->all_count, sizeof *run->all, largest_first);
    int count = 0;
    for (const ensemble *one = run->all; one < run->all + run->all_count; one++)
        if (!one->finished) {
            costs[count] = updates_per_step(one) * (double)(total_steps(one) - one->step);
            tasks[count++] = (koshi_task){0, one->study->job->point, one->temperature, one->temperature + 1};
        }
    KOSHI_TRY(koshi_deal_tasks(job->arena, tasks, costs, count, job->options.team->size));
    const koshi_status status = koshi_share_tasks(job, &(koshi_assignment){tasks, count}, run_own, run);
    if (status != KOSHI_OK && status != KOSHI_EINTERRUPTED)
        return status;
    if (status == KOSHI_OK || run->clock.interval > 0)
        KOSHI_TRY(recall(job, run->all, run->all_count));
    KOSHI_TRY(status);
    run->saves_finished = false;
    return run_waves(run, run->all_count); /* any that a helper had no room for, or left with their spins */
}

static double seconds_of(const ensemble *ensembles, int count) {
    double seconds = 0;
    for (int e = 0; e < count; e++)
        seconds += ensembles[e].seconds;
    return seconds;
}

static void settle_accounts(koshi_job *job, const ensemble *ensembles, int count) {
    double flips = 0;
    for (const ensemble *one = ensembles; one < ensembles + count; one++) {
        const double own = one->finished ? one->flips : updates_per_step(one) * (double)one->step;
        one->study->flips += own;
        for (int lane = 0; lane < koshi_ising_lanes(&one->study->model); lane++)
            one->study->steps_taken[one->temperature + lane] = one->step;
        flips += own;
    }
    for (const ensemble *one = ensembles; one < ensembles + count; one++)
        if (one->study->job != job) {
            one->study->job->setup_s = job->setup_s * one->study->flips / flips;
            one->study->job->solve_s = job->solve_s * one->study->flips / flips;
        }
    job->started = koshi_seconds() - job->setup_s - job->solve_s; /* a resumed run counts its earlier time */
}

koshi_status koshi_ising_sample_studies(koshi_job *job, koshi_ising_machine *machine, koshi_ising_study *const *studies,
                                        int count) {
    wave run = {.job = job, .machine = machine, .clock.interval = job->options.checkpoint_s};
    run.arena.diag = job->arena->diag;
    for (int s = 0; s < count; s++)
        for (int t = 0; t < studies[s]->model.beta.count; t += koshi_ising_lanes(&studies[s]->model))
            KOSHI_APPEND(job->arena, run.all, run.all_count, (ensemble){studies[s], t, run.all_count});
    if (!run.all)
        return KOSHI_OK;
    if (job->helping)
        return run_own(job, job->helping, &run);
    if (job->resumed) {
        KOSHI_TRY(recall(job, run.all, run.all_count));
        KOSHI_TRY(remove_outdated_snapshots(run.all, run.all_count));
    }
    const int ranks = koshi_team_is_free(job->options.team) ? koshi_min(job->options.team->size, run.all_count) : 1;
    const double ready = koshi_seconds();
    job->setup_s = ready - job->started;
    const koshi_status status = ranks > 1 ? share(&run) : run_waves(&run, run.all_count);
    job->solve_s = seconds_of(run.all, run.all_count);
    if (ranks > 1) {
        job->solve_s = fmax(koshi_seconds() - ready, job->solve_s / ranks);
        koshi_job_name_team(job, ranks);
    }
    settle_accounts(job, run.all, run.all_count);
    return status;
}
