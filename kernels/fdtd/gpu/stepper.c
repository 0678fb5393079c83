/* The FDTD back end for CUDA and OpenCL. A whole batch is queued at once; the host waits only at its end. */
#include "common/embedded.h"
#include "common/numbers.h"
#include "common/parallel.h"
#include "common/switches.h"
#include "kernels/fdtd/cuda/pipeline_host.h"
#include "kernels/fdtd/cuda/pipeline_launch.h"
#include "kernels/fdtd/cuda/resident_host.h"
#include "kernels/fdtd/gpu/launches.h"
#include "kernels/fdtd/gpu/mover.h"
#include "kernels/fdtd/gpu/results.h"
#include "kernels/fdtd/sample.h"

#include <stdio.h>
#include <string.h>

KOSHI_EMBEDDED(general_fatbin);
KOSHI_EMBEDDED(general_opencl);

/* Wrapping a row twice changes nothing, so it takes no account of portions. */
static void step_in_place(koshi_gpu_stepper *self, int step, int lit, bool has_currents, koshi_portion portion) {
    koshi_row_choice rows;
    for (int field = KOSHI_H; field >= KOSHI_E; field--) {
        rows = koshi_rows_of(&self->stepper.plan, portion, step, field);
        const bool plain = !lit && GRID.pole_offset == 0 && (field == KOSHI_H || GRID.pole_count == 0);
        RUN(self->update[plain][field], GRID.stride[0] / KOSHI_QUAD, GRID.size[0], STEP_ARGUMENTS(step, rows),
            KOSHI_ARGUMENT(self->ids), KOSHI_ARGUMENT(lit));
        if (field == KOSHI_H && GRID.skin_count)
            RUN(self->update_skin, GRID.skin_count, 1, STEP_ARGUMENTS(step, rows), KOSHI_ARGUMENT(self->skin),
                KOSHI_ARGUMENT(self->skin_poles), KOSHI_ARGUMENT(lit));
        if (field == KOSHI_H)
            koshi_wrap_seams(self);
    }
    if (GRID.edge_count)
        RUN(self->update_edges, GRID.edge_count, 1, STEP_ARGUMENTS(step, rows), KOSHI_ARGUMENT(self->edges),
            KOSHI_ARGUMENT(self->records));
    if (has_currents)
        RUN(self->add_currents, self->stepper.plan.currents.count, 1, FIELD_ARGUMENTS, KOSHI_ARGUMENT(self->currents),
            KOSHI_ARGUMENT(self->stepper.plan.currents.count), KOSHI_ARGUMENT(self->current_table),
            KOSHI_ARGUMENT(self->knots), KOSHI_ARGUMENT(step));
}

static void queue_steps(koshi_gpu_stepper *self, const koshi_batch *batch, int step, int until, koshi_portion portion) {
    for (int steps; step < until; step += steps) {
        const koshi_portion own = step < self->early_steps ? portion : KOSHI_WHOLE_STEP;
        steps = self->pipeline ? koshi_min(KOSHI_PIPELINE_DEPTH, until - step) : 1;
        if (self->pipeline)
            koshi_run_pipeline(self, step, steps, batch->lit, batch->knots != NULL, own);
        else
            step_in_place(self, step, batch->lit, batch->knots != NULL, own);
    }
}

static void queue_batch(koshi_gpu_stepper *self, const koshi_batch *batch) {
    const koshi_plan *plan = &self->stepper.plan;
    for (int sample = 0, step = 0; sample <= batch->samples; sample++) {
        queue_steps(self, batch, step, koshi_steps_before_sample(batch, sample), KOSHI_LATE_PORTION);
        step = koshi_steps_before_sample(batch, sample);
        if (sample == batch->samples)
            break;
        if (plan->monitor_count == 0) /* a launch has at least one block */
            continue;
        koshi_wrap_seams(self);
        const int last = sample + 1 == batch->samples;
        RUN(self->sample, self->largest_monitor, plan->monitor_count, MODEL_ARGUMENTS, KOSHI_ARGUMENT(self->wall_ids),
            KOSHI_ARGUMENT(self->face_stride), KOSHI_ARGUMENT(self->monitors), KOSHI_ARGUMENT(self->spectra),
            KOSHI_ARGUMENT(self->phases), KOSHI_ARGUMENT(self->held), KOSHI_ARGUMENT(plan->frequency_count),
            KOSHI_ARGUMENT(self->most_held), KOSHI_ARGUMENT(sample), KOSHI_ARGUMENT(last));
    }
}

/* In a small model a launch costs more than its work, so batches of a recurring shape are replayed as one graph. */
static void queue_or_replay(koshi_gpu_stepper *self, const koshi_batch *batch) {
    const koshi_index largest_small_model = 4000000; /* slots */
    const koshi_batch_shape shape = {batch->steps,   batch->lit,          batch->knots != NULL,
                                     batch->samples, batch->first_sample, batch->sample_interval,
                                     self->current};
    int found = 0;
    while (found < self->seen_count && memcmp(&self->seen[found].shape, &shape, sizeof shape) != 0)
        found++;
    if (found == self->seen_count) {
        if (found < KOSHI_KEPT_GRAPHS && GRID.volume <= largest_small_model)
            self->seen[self->seen_count++].shape = shape;
    } else if (!self->seen[found].graph && koshi_gpu_record(&self->gpu)) {
        queue_batch(self, batch);
        self->seen[found].graph = koshi_gpu_finish_recording(&self->gpu);
        self->seen[found].current_after = self->current;
    }
    if (found == KOSHI_KEPT_GRAPHS || !self->seen[found].graph) {
        queue_batch(self, batch);
        return;
    }
    koshi_gpu_replay(&self->gpu, self->seen[found].graph);
    self->current = self->seen[found].current_after;
}

static void begin_batch(koshi_gpu_stepper *self, const koshi_batch *batch) {
    const koshi_plan *plan = &self->stepper.plan;
    self->is_measured = false;
    koshi_set_readable(self, false);
    koshi_gpu_upload(&self->gpu, self->timeline, 0, batch->timeline, timeline_bytes(plan, batch->steps));
    koshi_gpu_upload(&self->gpu, self->phases, 0, batch->phases, phase_bytes(plan, batch->samples));
    if (batch->knots)
        koshi_gpu_upload(&self->gpu, self->knots, 0, batch->knots, (size_t)batch->steps * sizeof *batch->knots);
}

/* This only queues the work, so the caller is free to attend to the halo. Monitors need every slot at one time, and so
 * the early portions stop at their first sample. */
static void start_early(koshi_stepper *stepper, const koshi_batch *batch, const koshi_head_start *head_start) {
    (void)head_start;
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    self->early_steps = koshi_min(self->most_early_steps, koshi_steps_before_sample(batch, 0));
    if (self->early_steps == 0)
        return;
    const int current = self->current;
    begin_batch(self, batch);
    queue_steps(self, batch, 0, self->early_steps, KOSHI_EARLY_PORTION);
    self->current = current; /* where the halo belongs */
    koshi_gpu_submit(&self->gpu);
}

static void start(koshi_stepper *stepper, const koshi_batch *batch) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    if (self->early_steps > 0) {
        queue_batch(self, batch);
    } else {
        begin_batch(self, batch);
        if (self->resident)
            koshi_run_resident(self, batch);
        else
            queue_or_replay(self, batch);
    }
    self->early_steps = 0;
    koshi_queue_results(self, batch);
    self->is_started = true;
}

static koshi_status advance(koshi_stepper *stepper, const koshi_batch *batch) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    if (!self->is_started)
        start(stepper, batch);
    self->is_started = false;
    return koshi_collect_results(self, batch);
}

static koshi_status read_plane(koshi_stepper *stepper, int component, int plane, float *out) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    const koshi_index first = GRID.origin + component * GRID.component_stride + plane * GRID.stride[0];
    koshi_set_readable(self, true);
    koshi_gpu_download(&self->gpu, self->fields[self->current], (size_t)first * sizeof *out, out,
                       (size_t)GRID.stride[0] * sizeof *out);
    return self->gpu.status;
}

static koshi_status read_spectra(koshi_stepper *stepper, koshi_index first, koshi_index count, float *out) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    koshi_gpu_download(&self->gpu, self->spectra, 2 * (size_t)first * sizeof *out, out,
                       2 * (size_t)count * sizeof *out);
    return self->gpu.status;
}

static koshi_status reset(koshi_stepper *stepper) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    self->is_measured = false;
    koshi_gpu_zero(&self->gpu, self->fields[self->current], 0, (size_t)koshi_field_floats(&GRID) * sizeof(float));
    koshi_gpu_zero(&self->gpu, self->state[self->current], 0, (size_t)GRID.state_size * sizeof(float));
    koshi_gpu_zero(&self->gpu, self->spectra, 0, 2 * (size_t)stepper->plan.spectra_size * sizeof(float));
    return koshi_gpu_wait(&self->gpu);
}

typedef struct {
    const koshi_gpu_stepper *self;
    uint16_t *ids;
} wall_lists;

static void list_wall_ids(void *context, int64_t list, int thread) {
    (void)thread;
    const wall_lists *lists = context;
    const koshi_gpu_stepper *self = lists->self;
    const int axis = (int)list / 4, side = (int)list / 2 % 2, across = (axis + 2 - (int)list % 2) % 3;
    int low[3] = {0, 0, 0}, high[3] = {GRID.size[0], GRID.size[1], GRID.size[2]};
    low[axis] = koshi_wall_node(&GRID, axis, side);
    high[axis] = low[axis] + (GRID.mur[axis][side] != 0);
    uint16_t *next = lists->ids + list * self->face_stride;
    KOSHI_FOR_BOX (at, low, high)
        *next++ = (uint16_t)koshi_id(&self->stepper.plan, across, koshi_slot(&GRID, at));
}

/* The ids of tangential E on the Mur walls, as general.cl's ghost_ratio reads them. */
static koshi_status store_wall_ids(koshi_gpu_stepper *self) {
    for (int axis = 0; axis < 3; axis++)
        if ((GRID.mur[axis][0] || GRID.mur[axis][1]) && face_slots(&GRID, axis) > self->face_stride)
            self->face_stride = face_slots(&GRID, axis);
    uint16_t *ids;
    KOSHI_NEW(&self->stepper.arena, ids, 12 * self->face_stride);
    koshi_parallel_for(self->stepper.device.threads, 12, list_wall_ids, &(wall_lists){self, ids});
    self->wall_ids = koshi_stepper_buffer(self, ids, 12 * (size_t)self->face_stride * sizeof *ids);
    koshi_free(&self->stepper.arena, ids);
    return KOSHI_OK;
}

/* All that changes in a run. */
static koshi_status make_room_for_run(koshi_gpu_stepper *self) {
    const koshi_plan *plan = &self->stepper.plan;
    self->fields[0] = koshi_stepper_buffer(self, NULL, (size_t)koshi_field_floats(&GRID) * sizeof(float));
    self->state[0] = koshi_stepper_buffer(self, NULL, (size_t)GRID.state_size * sizeof(float));
    self->spectra = koshi_stepper_buffer(self, NULL, 2 * (size_t)plan->spectra_size * sizeof(float));
    self->timeline = koshi_stepper_buffer(self, NULL, timeline_bytes(plan, KOSHI_MAX_BATCH));
    self->phases = koshi_stepper_buffer(self, NULL, phase_bytes(plan, KOSHI_MAX_BATCH));
    self->records = koshi_stepper_buffer(self, NULL, record_bytes(&GRID, KOSHI_MAX_BATCH));
    return koshi_make_room_for_results(self);
}

static void store_plan(koshi_gpu_stepper *self) {
    const koshi_plan *plan = &self->stepper.plan;
    const koshi_currents *currents = &plan->currents;
    koshi_store_tables(self);
    koshi_store_readout(self);
    self->lines =
        koshi_stepper_buffer(self, plan->tables.lines, 3 * KOSHI_LINES * (size_t)GRID.line_stride * sizeof(float));
    if (currents->count == 0)
        return;
    self->currents = koshi_stepper_buffer(self, currents->items, (size_t)currents->count * sizeof *currents->items);
    self->current_table = koshi_stepper_buffer(self, currents->table, (size_t)currents->table_floats * sizeof(float));
    self->knots = koshi_stepper_buffer(self, NULL, KOSHI_MAX_BATCH * sizeof(koshi_knots));
}

static void find_kernels(koshi_gpu_stepper *self) {
    koshi_gpu *gpu = &self->gpu;
    void *module = koshi_gpu_load(gpu, gpu->kind == KOSHI_DEVICE_CUDA ? koshi_embedded_general_fatbin
                                                                      : koshi_embedded_general_opencl);
    for (int plain = 0; plain < 2; plain++)
        for (int field = 0; field < 2; field++) {
            char name[32];
            snprintf(name, sizeof name, "koshi_update_%s%s%c", koshi_has_wide_ids(&GRID) ? "wide_" : "",
                     plain ? "plain_" : "", "eh"[field]);
            self->update[plain][field] = koshi_gpu_kernel(gpu, module, name);
        }
    self->update_skin = koshi_gpu_kernel(gpu, module, "koshi_update_skin");
    self->update_edges = koshi_gpu_kernel(gpu, module, "koshi_update_edges");
    self->wrap = koshi_gpu_kernel(gpu, module, "koshi_wrap");
    self->swap_ghosts = koshi_gpu_kernel(gpu, module, "koshi_swap_ghosts");
    self->sample = koshi_gpu_kernel(gpu, module, "koshi_sample");
    self->measure = koshi_gpu_kernel(gpu, module, "koshi_measure");
    self->take_readings = koshi_gpu_kernel(gpu, module, "koshi_read_records");
    self->add_currents = koshi_gpu_kernel(gpu, module, "koshi_add_currents");
}

static bool steps_in_place(const koshi_gpu_stepper *self) {
    return !self->resident && !self->pipeline;
}

/* A trip of the pipeline takes tens of microseconds to fill and drain, which a small model does not win back. */
static bool is_large(const koshi_gpu_stepper *self) {
    enum { SLOTS = 3000, SLOTS_WITH_SEAM_AND_STATE = 7000 }; /* for each multiprocessor */
    const bool is_slow =
        koshi_has_seam(&GRID) && (GRID.pole_offset > 0 || GRID.pole_count || GRID.wave_count || GRID.periodic[2]);
    return GRID.volume >=
           (koshi_index)(is_slow ? SLOTS_WITH_SEAM_AND_STATE : SLOTS) * self->gpu.properties.multiprocessors;
}

/* Takes the faster of CUDA's own kernels that can step the plan. They round alike, so the choice changes no bit. */
static koshi_status choose_kernel(koshi_gpu_stepper *self, koshi_arena *scratch) {
    const int pipeline = koshi_switch_number(KOSHI_SWITCH_GPU_PIPELINE, -1),
              resident = koshi_switch_number(KOSHI_SWITCH_GPU_RESIDENT, -1);
    const bool is_free = pipeline < 0 && resident <= 0, may_pipeline = !self->stepper.device.shuns_pipeline;
    if (may_pipeline && pipeline > 0)
        KOSHI_TRY(koshi_open_pipeline(self, scratch, false));
    if (steps_in_place(self) && (resident > 0 || (is_free && resident < 0)))
        KOSHI_TRY(koshi_open_resident(self, scratch));
    if (steps_in_place(self) && may_pipeline && is_free && is_large(self))
        KOSHI_TRY(koshi_open_pipeline(self, scratch, true));
    return KOSHI_OK;
}

static void set_up_in_place(koshi_gpu_stepper *self) {
    const koshi_plan *plan = &self->stepper.plan;
    self->ids = koshi_stepper_buffer(self, plan->ids, 6 * (size_t)GRID.volume * koshi_id_bytes(&GRID));
    self->most_early_steps = koshi_steps_worth_starting_early(plan);
}

static koshi_status open_gpu(koshi_stepper *stepper) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    KOSHI_TRY(koshi_gpu_open(stepper->device.kind, stepper->device.index, stepper->arena.diag, &self->gpu));
    koshi_lay_out_state(&GRID, KOSHI_QUAD);
    find_kernels(self);
    KOSHI_TRY(make_room_for_run(self));
    store_plan(self);
    KOSHI_TRY(store_wall_ids(self));
    KOSHI_TRY(self->gpu.status);
    koshi_arena scratch = {.diag = stepper->arena.diag};
    const koshi_status status = self->gpu.kind == KOSHI_DEVICE_CUDA ? choose_kernel(self, &scratch) : KOSHI_OK;
    koshi_arena_release(&scratch);
    KOSHI_TRY(status);
    if (steps_in_place(self))
        set_up_in_place(self);
    const size_t held_bytes = (size_t)stepper->plan.spectra_size * sizeof(float);
    self->most_held = !self->resident && stepper->bytes + (double)held_bytes < 0.9 * self->gpu.properties.free_memory
                          ? KOSHI_MOST_HELD
                          : 0;
    self->held = koshi_stepper_buffer(self, NULL, self->most_held ? held_bytes : 0);
    stepper->takes_readings = true;
    stepper->form = self->pipeline ? KOSHI_FORM_PIPELINE : KOSHI_FORM_GPU;
    snprintf(stepper->description, sizeof stepper->description, "%s:%d (%.140s, %s)",
             koshi_device_kind_name(self->gpu.kind), stepper->device.index, self->gpu.properties.name,
             self->resident   ? "resident"
             : self->pipeline ? "pipelined"
                              : "in place");
    return koshi_gpu_wait(&self->gpu);
}

/* Only a resident stepper has twins. They share its context, and so its kernels and tables. */
static koshi_status open_twin(koshi_stepper *twin, const koshi_stepper *first) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)twin;
    const koshi_stepper own = *twin;
    *self = *(const koshi_gpu_stepper *)first;
    *twin = own;
    KOSHI_TRY(koshi_gpu_open(twin->device.kind, twin->device.index, twin->arena.diag, &self->gpu));
    KOSHI_TRY(make_room_for_run(self));
    KOSHI_TRY(koshi_make_resident_twin(self));
    return koshi_gpu_wait(&self->gpu);
}

static void close_gpu(koshi_stepper *stepper) {
    koshi_gpu_stepper *self = (koshi_gpu_stepper *)stepper;
    for (int s = 0; s < self->seen_count; s++)
        koshi_gpu_forget(&self->gpu, self->seen[s].graph);
    koshi_gpu_close(&self->gpu);
}

const koshi_backend koshi_backend_gpu = {.size = sizeof(koshi_gpu_stepper),
                                         .open = open_gpu,
                                         .advance = advance,
                                         .measure = koshi_gpu_measure,
                                         .read_plane = read_plane,
                                         .read_spectra = read_spectra,
                                         .reset = reset,
                                         .close = close_gpu,
                                         .move_spans = koshi_gpu_move,
                                         .advance_with_mail = koshi_gpu_advance_with_mail,
                                         .start_early = start_early,
                                         .start = start,
                                         .open_twin = open_twin};
