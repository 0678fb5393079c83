#include "kernels/fdtd/cuda/pipeline_jobs.h"

#include "common/numbers.h"
#include "common/switches.h"
#include "common/system.h"
#include "kernels/fdtd/cuda/pipeline_launch.h"

#include <math.h>

static void store_jobs(koshi_gpu *gpu, const koshi_schedule *schedule, koshi_job_list *list) {
    koshi_gpu_release(gpu, list->jobs);
    list->jobs = koshi_gpu_store(gpu, schedule->jobs, (size_t)schedule->job_count * sizeof *schedule->jobs);
    list->count = schedule->job_count;
}

/* Seconds for a trip, as one of several unless it is long. The fields and sources are still zero, and stay so. */
static double time_trips(koshi_gpu_stepper *self, const koshi_schedule *schedule, bool has_currents) {
    static const double COST_WORTH_TIMING = 4000;
    const int trips = koshi_clamp((int)(COST_WORTH_TIMING / schedule->span), 1, 6);
    store_jobs(&self->gpu, schedule, &self->whole_trips[has_currents]);
    koshi_gpu_wait(&self->gpu);
    const double start = koshi_seconds();
    for (int trip = 0; trip < trips; trip++)
        koshi_run_pipeline(self, 0, KOSHI_PIPELINE_DEPTH, false, has_currents, KOSHI_WHOLE_STEP);
    koshi_gpu_wait(&self->gpu);
    return (koshi_seconds() - start) / trips;
}

/* Times a schedule, and corrects the costs by its jobs' times. */
static koshi_status try_schedule(koshi_gpu_stepper *self, koshi_arena *arena, const koshi_tiling *tiling,
                                 const koshi_schedule *schedule, bool has_currents, koshi_plane_estimate *planes,
                                 double *seconds) {
    unsigned *cycles;
    KOSHI_NEW(arena, cycles, schedule->job_count);
    const size_t bytes = (size_t)schedule->job_count * sizeof *cycles;
    self->trip.cycles = koshi_gpu_allocate(&self->gpu, bytes);
    *seconds = time_trips(self, schedule, has_currents);
    koshi_gpu_download(&self->gpu, self->trip.cycles, 0, cycles, bytes);
    koshi_gpu_release(&self->gpu, self->trip.cycles);
    self->trip.cycles = 0;
    KOSHI_TRY(self->gpu.status);
    return koshi_correct_costs(arena, tiling, schedule, cycles, planes);
}

/* Estimates miss by a tenth or more, and a trip lasts as long as its slowest block. So each round of trials proposes
 * its schedules from what the rounds before have measured. */
static koshi_status choose_schedule(koshi_gpu_stepper *self, koshi_arena *arena, const koshi_tiling *tiling,
                                    bool has_currents, koshi_plane_estimate *planes) {
    enum { SLOTS_WORTH_TIMING = 500000, ROUNDS = 3 };
    static const int trials[ROUNDS] = {1, KOSHI_MOST_SCHEDULES, 2};
    const int blocks = self->gpu.properties.multiprocessors,
              wanted = koshi_switch_number(KOSHI_SWITCH_GPU_SCHEDULE,
                                           tiling->plan->grid.volume < SLOTS_WORTH_TIMING ? 0 : -1);
    koshi_schedule schedules[KOSHI_MOST_SCHEDULES];
    int count;
    KOSHI_TRY(koshi_propose_schedules(arena, tiling, planes, blocks, schedules, &count));
    koshi_schedule chosen = schedules[koshi_max(wanted, 0) % count];
    double least = INFINITY, seconds;
    for (int round = 0; round < ROUNDS && wanted < 0; round++) {
        if (round > 0)
            KOSHI_TRY(koshi_propose_schedules(arena, tiling, planes, blocks, schedules, &count));
        for (int s = 0; s < koshi_min(count, trials[round]); s++) {
            KOSHI_TRY(try_schedule(self, arena, tiling, &schedules[s], has_currents, planes, &seconds));
            chosen = seconds < least ? schedules[s] : chosen;
            least = fmin(least, seconds);
        }
    }
    store_jobs(&self->gpu, &chosen, &self->whole_trips[has_currents]);
    return self->gpu.status;
}

/* A trip reads its depth beyond what it stores, so each early portion lies that far within the one before. It then also
 * leaves alone what the late portion of the trip before has yet to read, in the buffer that they share. */
static koshi_status schedule_portions(koshi_gpu_stepper *self, koshi_arena *arena, const koshi_tiling *tiling,
                                      const koshi_plane_estimate *planes) {
    koshi_slots box = tiling->plan->inner;
    for (int trip = 0; trip < KOSHI_EARLY_TRIPS; trip++) {
        box = koshi_shrunk_slots(&tiling->plan->grid, box, KOSHI_PIPELINE_DEPTH, KOSHI_PIPELINE_DEPTH);
        koshi_tiling portions[2];
        KOSHI_TRY(
            koshi_divide_tiling(arena, tiling, &box, &portions[KOSHI_EARLY_PORTION], &portions[KOSHI_LATE_PORTION]));
        if (portions[KOSHI_EARLY_PORTION].tile_count == 0)
            break;
        for (int portion = 0, count; portion < 2; portion++) {
            koshi_schedule schedules[KOSHI_MOST_SCHEDULES];
            KOSHI_TRY(koshi_propose_schedules(arena, &portions[portion], planes, self->gpu.properties.multiprocessors,
                                              schedules, &count));
            store_jobs(&self->gpu, &schedules[0], &self->portions[trip][portion]);
        }
        self->most_early_steps += KOSHI_PIPELINE_DEPTH;
    }
    return KOSHI_OK;
}

koshi_status koshi_choose_jobs(koshi_gpu_stepper *self, koshi_arena *arena, const koshi_tiling *tiling,
                               bool has_currents, koshi_plane_estimate *planes) {
    KOSHI_TRY(choose_schedule(self, arena, tiling, has_currents, planes));
    return has_currents ? KOSHI_OK : schedule_portions(self, arena, tiling, planes);
}
