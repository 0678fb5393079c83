/* The CPU back end. walk.h gives the order in which threads take the rows, and rows.h what a step does to one. */
#include "kernels/fdtd/cpu/monitors.h"
#include "kernels/fdtd/cpu/team_size.h"
#include "kernels/fdtd/cpu/walk.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "common/switches.h"
#include "common/system.h"

#include <string.h>

typedef struct {
    koshi_host_fields host;
    koshi_cpu_tables tables;
    koshi_walk walk;
    const koshi_monitor_code *monitors;
    float *held; /* samples that wait, of one monitor after another */
    koshi_walker *walkers;
    koshi_team_size team;
    int first_step, end_step;     /* of the batch, that the team takes at this call */
    int first_sample, end_sample; /* likewise */
    double (*plane_sums)[2];
} cpu_stepper;

static koshi_index held_floats(const koshi_monitor *monitor) {
    return koshi_monitor_slots(monitor) * koshi_samples_held(monitor);
}

static void run_steps(void *context, int thread, int team) {
    cpu_stepper *cpu = context;
    const koshi_plan *plan = &cpu->host.stepper.plan;
    const koshi_batch *batch = cpu->walk.batch;
    const unsigned saved = koshi_flush_subnormals();
    const double started = koshi_seconds();
    koshi_walker *walker = &cpu->walkers[thread];
    *walker = (koshi_walker){walker->work, thread, team};
    int step = cpu->first_step;
    for (int sample = cpu->first_sample; sample < cpu->end_sample; sample++) {
        koshi_take_steps(&cpu->walk, walker, step, koshi_steps_before_sample(batch, sample));
        step = koshi_steps_before_sample(batch, sample);
        float *held = cpu->held;
        for (int m = 0; m < plan->monitor_count; held += held_floats(&plan->monitors[m++]))
            cpu->monitors->sample(&cpu->host, &plan->monitors[m], held, batch, sample, thread, team);
        koshi_await_team(walker);
    }
    koshi_take_steps(&cpu->walk, walker, step, cpu->end_step);
    walker->worked = koshi_seconds() - started - walker->waited;
    koshi_restore_subnormals(saved);
}

/* Returns the seconds for which the mean thread worked. */
static double call_team(cpu_stepper *cpu) {
    koshi_prepare_walk(&cpu->walk, cpu->team.size, cpu->end_step - cpu->first_step);
    koshi_parallel(cpu->team.size, run_steps, cpu);
    double worked = 0;
    for (int thread = 0; thread < cpu->walkers->team; thread++)
        worked += cpu->walkers[thread].worked / cpu->walkers->team;
    return worked;
}

static koshi_status advance(koshi_stepper *stepper, const koshi_batch *batch) {
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    koshi_set_batch(&cpu->walk, batch);
    cpu->end_step = cpu->end_sample = 0;
    do {
        koshi_prepare_walk(&cpu->walk, cpu->team.size, 0);
        const int left = batch->steps - cpu->end_step, least = koshi_steps_worth_a_call(&cpu->walk);
        const int wanted = koshi_steps_to_time(&cpu->team, least);
        cpu->first_step = cpu->end_step;
        cpu->first_sample = cpu->end_sample;
        cpu->end_step += wanted > left - least / 2 ? left : wanted - wanted % cpu->walk.depth;
        while (cpu->end_sample < batch->samples && koshi_steps_before_sample(batch, cpu->end_sample) <= cpu->end_step)
            cpu->end_sample++;
        const double started = koshi_seconds(), worked = call_team(cpu);
        if (cpu->walk.early_steps == 0 && cpu->end_step > cpu->first_step)
            koshi_time_team(&cpu->team, cpu->end_step - cpu->first_step, koshi_seconds() - started, worked);
    } while (cpu->end_step < batch->steps);
    cpu->walk.early_steps = 0;
    return KOSHI_OK;
}

static koshi_status advance_with_mail(koshi_stepper *stepper, const koshi_batch *batch, const koshi_mail *mail) {
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    float *const arrays[] = {cpu->host.fields, cpu->host.state};
    koshi_copy_listed_mail(mail, arrays, true);
    if (!batch) {
        koshi_copy_mail_in_rows(mail, arrays, koshi_all_slots(&stepper->plan.grid), true);
        return KOSHI_OK;
    }
    cpu->walk.mail = mail;
    const koshi_status status = advance(stepper, batch);
    cpu->walk.mail = NULL;
    koshi_copy_listed_mail(mail, arrays, false);
    return status;
}

/* Monitors need every slot at one time, so the box stops at their first sample. */
static void start_early(koshi_stepper *stepper, const koshi_batch *batch, const koshi_head_start *head_start) {
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    cpu->first_step = cpu->first_sample = cpu->end_sample = 0;
    cpu->end_step = cpu->walk.early_steps = koshi_steps_before_sample(batch, 0);
    koshi_set_batch(&cpu->walk, batch);
    cpu->walk.head_start = head_start;
    call_team(cpu);
    cpu->walk.head_start = NULL;
}

static void measure_plane(void *context, int64_t plane, int thread) {
    (void)thread;
    cpu_stepper *cpu = context;
    const unsigned saved = koshi_flush_subnormals();
    cpu->monitors->measure(&cpu->host, (int)plane, cpu->plane_sums[plane]);
    koshi_restore_subnormals(saved);
}

static koshi_status measure(koshi_stepper *stepper, double sums[2]) {
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    koshi_parallel_for(cpu->team.size, stepper->plan.grid.cells[0], measure_plane, cpu);
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (int plane = 0; plane < stepper->plan.grid.cells[0]; plane++) /* in order, so threads change nothing */
        for (int field = 0; field < 2; field++)
            sums[field] += cpu->plane_sums[plane][field];
    return KOSHI_OK;
}

/* Writing the zeros now takes the page faults out of the time loop, and spreads them over the threads. */
static void touch_fields(void *context, int thread, int team) {
    const koshi_host_fields *host = context;
    const koshi_index floats = koshi_field_floats(&host->stepper.plan.grid), first = floats * thread / team;
    memset(host->fields + first, 0, (size_t)(floats * (thread + 1) / team - first) * sizeof(float));
}

static koshi_status open_cpu(koshi_stepper *stepper) {
    enum { SLOTS_WORTH_A_THREAD = 5000 };
    cpu_stepper *cpu = (cpu_stepper *)stepper;
    const koshi_grid *grid = &stepper->plan.grid;
    const koshi_row_code *code = KOSHI_SIMD_PICK(koshi_rows);
    KOSHI_TRY(koshi_host_allocate(&cpu->host, code->lanes));
    KOSHI_TRY(koshi_make_cpu_tables(&cpu->host, code->lanes, &cpu->tables));
    const int useful = (int)(koshi_slot_count(cpu->tables.live) / SLOTS_WORTH_A_THREAD) + 1;
    const int threads =
        koshi_clamp(koshi_switch_number(KOSHI_SWITCH_CPU_THREADS_WORTH, useful), 1, stepper->device.threads);
    cpu->team = (koshi_team_size){threads, threads};
    cpu->monitors = KOSHI_SIMD_PICK(koshi_monitors);
    koshi_index held = 0;
    for (int m = 0; m < stepper->plan.monitor_count; m++)
        held += held_floats(&stepper->plan.monitors[m]);
    KOSHI_NEW(&stepper->arena, cpu->held, held);
    stepper->bytes += (double)held * sizeof(float);
    cpu->walk = (koshi_walk){&cpu->tables, code};
    KOSHI_TRY(koshi_open_walk(&cpu->walk, &stepper->arena, threads));
    KOSHI_NEW(&stepper->arena, cpu->plane_sums, grid->cells[0]);
    KOSHI_NEW(&stepper->arena, cpu->walkers, threads + 16); /* blocks are aligned from a kilobyte on */
    for (koshi_walker *walker = cpu->walkers; walker < cpu->walkers + threads; walker++) {
        walker->work.tables = &cpu->tables;
        KOSHI_NEW(&stepper->arena, walker->work.pattern, koshi_pattern_vectors(grid) * code->lanes + 256);
    }
    koshi_parallel(threads, touch_fields, &cpu->host);
    snprintf(stepper->description, sizeof stepper->description, "cpu (%d thread%s, %s)", threads,
             threads == 1 ? "" : "s", koshi_simd_name(koshi_simd_level()));
    return KOSHI_OK;
}

const koshi_backend koshi_backend_cpu = {.size = sizeof(cpu_stepper),
                                         .open = open_cpu,
                                         .advance = advance,
                                         .measure = measure,
                                         .read_plane = koshi_host_read_plane,
                                         .read_spectra = koshi_host_read_spectra,
                                         .reset = koshi_host_reset,
                                         .move_spans = koshi_host_move,
                                         .advance_with_mail = advance_with_mail,
                                         .start_early = start_early};
