#include "kernels/fdtd/cuda/pipeline_host.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "common/switches.h"
#include "common/system.h"
#include "kernels/fdtd/cuda/tiling.h"

#include <math.h>

KOSHI_EMBEDDED(pipeline_fatbin);

void koshi_run_pipeline(koshi_gpu_stepper *self, int first_step, int steps, bool lit, koshi_portion portion) {
    const koshi_grid *grid = &self->stepper.plan.grid;
    koshi_trip *trip = &self->trip;
    const koshi_job_list *list =
        portion == KOSHI_WHOLE_STEP ? &self->whole_trip : &self->portions[first_step / KOSHI_PIPELINE_DEPTH][portion];
    trip->jobs = list->jobs;
    trip->job_count = list->count;
    trip->ticket = self->current;
    if (portion == KOSHI_LATE_PORTION) /* the early one has used this counter */
        koshi_gpu_zero(&self->gpu, trip->tickets, (size_t)trip->ticket * sizeof(int), sizeof(int));
    for (int component = 0; component < 6; component++) {
        const size_t start = sizeof(float) * (size_t)(grid->origin + component * grid->component_stride);
        trip->fields_in[component] = self->fields[self->current] + start;
        trip->fields_out[component] = self->fields[1 - self->current] + start;
    }
    trip->state_in = self->state[self->current];
    self->current = 1 - self->current;

    trip->state_out = self->state[self->current];
    trip->timeline = self->timeline + sizeof(float) * (size_t)first_step * (size_t)koshi_timeline_width(grid);
    trip->records = self->records + 2 * sizeof(float) * (size_t)first_step * (size_t)grid->edge_count;
    trip->steps = steps;
    trip->lit = lit;
    koshi_gpu_run(&self->gpu,
                  &(koshi_gpu_launch){self->pipeline,
                                      {(unsigned)koshi_min(trip->job_count, self->gpu.properties.multiprocessors)},
                                      {32, (unsigned)self->warps},
                                      (unsigned)self->shared_bytes,
                                      .arguments = {KOSHI_ARGUMENT(*trip)}});
}

/* Shared memory goes first to warps, and then to shelves for the PML. */
static void choose_shape(koshi_gpu_stepper *self) {
    koshi_trip *trip = &self->trip;
    const int supply = koshi_shared_bytes(&self->gpu.properties);
    self->warps = koshi_clamp((supply - KOSHI_PIPELINE_TABLE_BYTES) / KOSHI_WARP_BYTES, 1, KOSHI_PIPELINE_WARPS);
    self->shared_bytes = KOSHI_PIPELINE_TABLE_BYTES + self->warps * KOSHI_WARP_BYTES;
    if (self->stepper.plan.grid.pole_offset > 0)
        trip->shelves = koshi_clamp((supply - self->shared_bytes) / KOSHI_SHELF_BYTES, 0, KOSHI_MOST_SHELVES);
    self->shared_bytes += trip->shelves * KOSHI_SHELF_BYTES;
    trip->has_cache = supply - self->shared_bytes >= self->shared_bytes;
}

static void store_jobs(koshi_gpu *gpu, const koshi_schedule *schedule, koshi_job_list *list) {
    koshi_gpu_release(gpu, list->jobs);
    list->jobs = koshi_gpu_store(gpu, schedule->jobs, (size_t)schedule->job_count * sizeof *schedule->jobs);
    list->count = schedule->job_count;
}

/* Seconds for the faster of two trips. The fields and sources are still zero, and stay so. */
static double time_schedule(koshi_gpu_stepper *self, const koshi_schedule *schedule) {
    double best = INFINITY;
    store_jobs(&self->gpu, schedule, &self->whole_trip);
    for (int trial = 0; trial < 2; trial++) {
        koshi_gpu_wait(&self->gpu);
        const double start = koshi_seconds();
        koshi_run_pipeline(self, 0, KOSHI_PIPELINE_DEPTH, false, KOSHI_WHOLE_STEP);
        koshi_gpu_wait(&self->gpu);
        best = fmin(best, koshi_seconds() - start);
    }
    return best;
}

static koshi_status choose_schedule(koshi_gpu_stepper *self, koshi_arena *arena, const koshi_tiling *tiling) {
    enum { SLOTS_WORTH_TIMING = 500000 };
    koshi_schedule schedules[KOSHI_MOST_SCHEDULES];
    int count, chosen = 0;
    KOSHI_TRY(koshi_propose_schedules(arena, tiling, self->gpu.properties.multiprocessors, schedules, &count));
    double best = INFINITY;
    for (int s = 0; count > 1 && s < count && tiling->plan->grid.volume >= SLOTS_WORTH_TIMING; s++) {
        const double seconds = time_schedule(self, &schedules[s]);
        chosen = seconds < best ? s : chosen;
        best = fmin(best, seconds);
    }
    store_jobs(&self->gpu, &schedules[koshi_switch_number(KOSHI_SWITCH_GPU_SCHEDULE, chosen) % count],
               &self->whole_trip);
    return self->gpu.status;
}

/* A trip reads its depth beyond what it stores, so each early portion lies that far within the one before. It then also
 * leaves alone what the late portion of the trip before has yet to read, in the buffer that they share. */
static koshi_status schedule_portions(koshi_gpu_stepper *self, koshi_arena *arena, const koshi_tiling *tiling) {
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
            KOSHI_TRY(koshi_propose_schedules(arena, &portions[portion], self->gpu.properties.multiprocessors,
                                              schedules, &count));
            store_jobs(&self->gpu, &schedules[0], &self->portions[trip][portion]);
        }
        self->most_early_steps += KOSHI_PIPELINE_DEPTH;
    }
    return KOSHI_OK;
}

static koshi_status set_up(koshi_gpu_stepper *self, koshi_arena *arena) {
    koshi_grid *grid = &self->stepper.plan.grid;
    koshi_trip *trip = &self->trip;
    trip->lanes = KOSHI_LANE_POLES + 6 * KOSHI_LANE_COPIES * grid->pole_count;
    const size_t scratch_bytes =
        (size_t)self->gpu.properties.multiprocessors * (size_t)trip->lanes * 32 * KOSHI_PIPELINE_WARPS * 16;
    const double room = koshi_room_beside_second_copy(self) - (double)scratch_bytes;
    if (room < 0)
        return KOSHI_OK;
    koshi_tiling tiling;
    KOSHI_TRY(koshi_make_tiling(arena, &self->stepper.plan, self->warps, self->stepper.device.threads, &tiling));
    const size_t sheet_bytes = tiling.sheets.count * tiling.sheets.key_size;
    const size_t fill_bytes = 2 * (size_t)tiling.tile_count * (size_t)grid->size[0] * sizeof *tiling.fills;
    if (room < (double)(sheet_bytes + fill_bytes) || tiling.sheets.count > UINT32_MAX >> KOSHI_FILL_SHIFT)
        return KOSHI_OK;

    self->pipeline =
        koshi_gpu_kernel(&self->gpu, koshi_gpu_load(&self->gpu, koshi_embedded_pipeline_fatbin), "koshi_pipeline");
    koshi_make_second_copy(self);
    /* A tile's stored columns start one rim after its first, which on a periodic axis lies a rim before the grid. This
     * puts them on whole sectors of memory. */
    grid->origin += grid->periodic[2] ? 0 : KOSHI_TILE_RIM_COLUMNS;
    trip->grid = *grid;
    trip->plane_slots = (int)grid->stride[0];
    for (int axis = 0; axis < 3; axis++)
        trip->layer_plane_slots[axis] = axis == 0 ? trip->plane_slots : (int)(grid->layer_volume[axis] / grid->size[0]);
    trip->media = self->media;
    trip->lines = self->lines;
    trip->poles = self->poles;
    trip->edges = self->edges;
    trip->first_edge = koshi_stepper_buffer(self, tiling.first_edge, ((size_t)grid->size[0] + 1) * sizeof(int));
    trip->fills = koshi_stepper_buffer(self, tiling.fills, fill_bytes);
    trip->sheets = koshi_stepper_buffer(self, tiling.sheets.keys, sheet_bytes);
    trip->scratch = koshi_stepper_buffer(self, NULL, scratch_bytes);
    trip->tickets = koshi_stepper_buffer(self, NULL, 2 * sizeof(int));
    KOSHI_TRY(schedule_portions(self, arena, &tiling));
    return choose_schedule(self, arena, &tiling);
}

koshi_status koshi_open_pipeline(koshi_gpu_stepper *self, koshi_arena *scratch) {
    /* Its tables in shared memory hold ids of one byte, and it steps no skin. */
    if (koshi_has_wide_ids(&self->stepper.plan.grid) || self->stepper.plan.grid.skin_pole_count)
        return KOSHI_OK;
    choose_shape(self);
    /* Offsets within a plane are 32-bit, and a tile must be wider than its two rims. */
    if (!self->stepper.plan.seamless || self->stepper.plan.grid.stride[0] > INT32_MAX ||
        self->warps <= KOSHI_PIPELINE_DEPTH + 1)
        return KOSHI_OK;
    return set_up(self, scratch);
}
