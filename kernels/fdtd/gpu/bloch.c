#include "kernels/fdtd/gpu/bloch.h"

#include "common/embedded.h"
#include "kernels/fdtd/gpu/bloch_layout.h"
#include "kernels/fdtd/gpu/launches.h"
#include "kernels/fdtd/gpu/mover.h"
#include "kernels/fdtd/gpu/state.h"
#include "kernels/fdtd/sample.h"
#include "kernels/fdtd/skin.h"

#include <stdio.h>

KOSHI_EMBEDDED(bloch_fatbin);
KOSHI_EMBEDDED(bloch_opencl);

struct koshi_bloch_gpu {
    koshi_gpu_stepper all; /* its arrays hold one copy after another */
    koshi_bloch_layout layout;
    koshi_gpu_buffer listed, channels, seam_slots;
    void *join_seams;
    int copy_count, seam_count;
};

typedef struct {
    koshi_stepper stepper;
    koshi_bloch_gpu *cell;
    int number;
} copy_stepper;

#define CELL_ARGUMENTS                                                                                                 \
    KOSHI_ARGUMENT(GRID), KOSHI_ARGUMENT(cell->layout), KOSHI_ARGUMENT(cell->listed), KOSHI_ARGUMENT(self->fields[0])
#define COPY_ARGUMENTS                                                                                                 \
    CELL_ARGUMENTS, KOSHI_ARGUMENT(self->state[0]), KOSHI_ARGUMENT(self->media), KOSHI_ARGUMENT(self->lines),          \
        KOSHI_ARGUMENT(self->poles), KOSHI_ARGUMENT(self->timeline)

static void queue_step(koshi_bloch_gpu *cell, int channels, bool has_currents) {
    koshi_gpu_stepper *self = &cell->all;
    const koshi_index quads = (koshi_index)GRID.size[0] * GRID.size[1] * koshi_divide_up(GRID.used_columns, KOSHI_QUAD);
    for (int field = KOSHI_H; field >= KOSHI_E; field--) {
        RUN(self->update[0][field], quads, 2 * channels, COPY_ARGUMENTS, KOSHI_ARGUMENT(self->ids));
        if (field == KOSHI_H && GRID.skin_count)
            RUN(self->update_skin, GRID.skin_count, 2 * channels, COPY_ARGUMENTS, KOSHI_ARGUMENT(self->skin),
                KOSHI_ARGUMENT(self->skin_poles));
    }
    if (GRID.edge_count)
        RUN(self->update_edges, GRID.edge_count, 2 * channels, COPY_ARGUMENTS, KOSHI_ARGUMENT(self->edges),
            KOSHI_ARGUMENT(self->records));
    if (has_currents)
        RUN(self->add_currents, self->stepper.plan.currents.count, channels, CELL_ARGUMENTS,
            KOSHI_ARGUMENT(cell->channels), KOSHI_ARGUMENT(self->currents),
            KOSHI_ARGUMENT(self->stepper.plan.currents.count), KOSHI_ARGUMENT(self->current_table),
            KOSHI_ARGUMENT(self->knots));
    RUN(cell->join_seams, cell->seam_count, channels, CELL_ARGUMENTS, KOSHI_ARGUMENT(cell->channels),
        KOSHI_ARGUMENT(cell->seam_slots), KOSHI_ARGUMENT(cell->seam_count));
}

koshi_status koshi_advance_bloch_gpu(koshi_bloch_gpu *cell, const koshi_batch *batch, const int *listed, int count) {
    koshi_gpu_stepper *self = &cell->all;
    const koshi_plan *plan = &self->stepper.plan;
    const size_t channels = (size_t)count;
    const int blocks = (int)koshi_divide_up(self->largest_monitor, KOSHI_BLOCK_THREADS);
    self->is_measured = false;
    koshi_gpu_upload(&self->gpu, cell->listed, 0, listed, channels * sizeof *listed);
    koshi_gpu_upload(&self->gpu, self->timeline, 0, batch->timeline, 2 * channels * timeline_bytes(plan, batch->steps));
    koshi_gpu_upload(&self->gpu, self->knots, 0, batch->knots, channels * (size_t)batch->steps * sizeof(koshi_knots));
    koshi_gpu_upload(&self->gpu, self->phases, 0, batch->phases, phase_bytes(plan, batch->samples));
    cell->layout.step = 0;
    cell->layout.steps = batch->steps;
    for (int sample = 0; sample <= batch->samples; sample++) {
        for (; cell->layout.step < koshi_steps_before_sample(batch, sample); cell->layout.step++) {
            bool is_on = false;
            for (int n = 0; n < count; n++)
                is_on = is_on || batch->knots[n * batch->steps + cell->layout.step].is_on;
            queue_step(cell, count, is_on && plan->currents.count);
        }
        if (sample < batch->samples && plan->monitor_count)
            RUN(self->sample, (koshi_index)blocks * count * KOSHI_BLOCK_THREADS, plan->monitor_count, CELL_ARGUMENTS,
                KOSHI_ARGUMENT(self->monitors), KOSHI_ARGUMENT(self->spectra), KOSHI_ARGUMENT(self->phases),
                KOSHI_ARGUMENT(plan->frequency_count), KOSHI_ARGUMENT(sample), KOSHI_ARGUMENT(blocks));
    }
    koshi_gpu_download(&self->gpu, self->records, 0, batch->records, channels * record_bytes(&GRID, batch->steps));
    return koshi_gpu_wait(&self->gpu);
}

/* One copy, as a stepper. */

/* In floats. */
static koshi_index start_of(const copy_stepper *copy, int array) {
    const koshi_bloch_layout *layout = &copy->cell->layout;
    return array == KOSHI_IN_SPECTRA ? copy->number / 2 * 2 * layout->spectra
                                     : copy->number * (array == KOSHI_IN_FIELDS ? layout->fields : layout->state);
}

/* The first copy that is asked has all of them measured. */
static koshi_status measure(koshi_stepper *stepper, double sums[2]) {
    const copy_stepper *copy = (copy_stepper *)stepper;
    koshi_bloch_gpu *cell = copy->cell;
    koshi_gpu_stepper *self = &cell->all;
    const int blocks = measuring_blocks(&GRID);
    if (!self->is_measured) {
        RUN(self->measure, blocks * KOSHI_BLOCK_THREADS, cell->copy_count, KOSHI_ARGUMENT(GRID),
            KOSHI_ARGUMENT(cell->layout), KOSHI_ARGUMENT(self->fields[0]), KOSHI_ARGUMENT(self->sums));
        koshi_gpu_download(&self->gpu, self->sums, 0, self->landing,
                           2 * (size_t)blocks * (size_t)cell->copy_count * sizeof(float));
        self->is_measured = true;
    }
    add_up_measures(&GRID, self->landing + 2 * blocks * copy->number, sums);
    return self->gpu.status;
}

static koshi_status read_spectra(koshi_stepper *stepper, koshi_index first, koshi_index count, float *out) {
    const copy_stepper *copy = (copy_stepper *)stepper;
    koshi_gpu_stepper *self = &copy->cell->all;
    koshi_gpu_download(&self->gpu, self->spectra, (size_t)(start_of(copy, KOSHI_IN_SPECTRA) + 2 * first) * sizeof *out,
                       out, 2 * (size_t)count * sizeof *out);
    return self->gpu.status;
}

static koshi_status reset(koshi_stepper *stepper) {
    const copy_stepper *copy = (copy_stepper *)stepper;
    koshi_gpu_stepper *self = &copy->cell->all;
    const koshi_gpu_buffer arrays[] = {self->fields[0], self->state[0], self->spectra};
    const koshi_index floats[] = {copy->cell->layout.fields, copy->cell->layout.state, 2 * stepper->plan.spectra_size};
    self->is_measured = false;
    for (int array = KOSHI_IN_FIELDS; array <= KOSHI_IN_SPECTRA; array++)
        koshi_gpu_zero(&self->gpu, arrays[array], (size_t)start_of(copy, array) * sizeof(float),
                       (size_t)floats[array] * sizeof(float));
    return self->gpu.status;
}

static koshi_status move_spans(koshi_stepper *stepper, const koshi_span *spans, int count, koshi_packed packed,
                               koshi_index floats, bool inward) {
    const copy_stepper *copy = (copy_stepper *)stepper;
    koshi_span *shifted;
    KOSHI_NEW(&stepper->arena, shifted, count);
    for (int s = 0; s < count; s++) {
        shifted[s] = spans[s];
        shifted[s].offset += start_of(copy, spans[s].array);
    }
    const koshi_status status = koshi_gpu_move(&copy->cell->all.stepper, shifted, count, packed, floats, inward);
    koshi_free(&stepper->arena, shifted);
    return status;
}

static koshi_status open_copy(koshi_bloch_gpu *cell, int number, koshi_stepper **out) {
    static const koshi_backend backend = {sizeof(copy_stepper), .measure = measure, .read_spectra = read_spectra,
                                          .reset = reset, .move_spans = move_spans};
    koshi_arena arena = {.diag = cell->all.stepper.arena.diag};
    copy_stepper *copy = koshi_allocate(&arena, 1, sizeof *copy);
    KOSHI_NEED(*out = (koshi_stepper *)copy);
    *copy = (copy_stepper){cell->all.stepper, cell, number};
    copy->stepper.backend = &backend;
    copy->stepper.arena = arena;
    copy->stepper.bytes /= cell->copy_count;
    if (number % 2)
        copy->stepper.plan.spectra_size = copy->stepper.plan.monitor_count = 0;
    return KOSHI_OK;
}

/* Setting up. */

static koshi_status store_seams(koshi_bloch_gpu *cell, const int periods[3]) {
    koshi_gpu_stepper *self = &cell->all;
    const koshi_slots all = koshi_all_slots(&GRID);
    koshi_seam_slot *slots = NULL;
    KOSHI_FOR_BOX (at, all.low, all.high) {
        koshi_seam_slot slot = {koshi_slot(&GRID, at), koshi_slot(&GRID, at)};
        for (int axis = 0; axis < 3; axis++) {
            const int shift = periods[axis] ? (at[axis] > periods[axis]) - (at[axis] == 0) : 0;
            slot.home -= shift * periods[axis] * GRID.stride[axis];
            slot.shift = 3 * slot.shift + 1 + shift;
        }
        if (slot.home != slot.halo)
            KOSHI_APPEND(&self->stepper.arena, slots, cell->seam_count, slot);
    }
    cell->seam_slots = koshi_stepper_buffer(self, slots, (size_t)cell->seam_count * sizeof *slots);
    koshi_free(&self->stepper.arena, slots);
    return KOSHI_OK;
}

static void store_channels(koshi_bloch_gpu *cell, const koshi_bloch_plans *given) {
    koshi_gpu_stepper *self = &cell->all;
    const size_t count = (size_t)given->channel_count,
                 lines = 3 * KOSHI_LINES * (size_t)GRID.line_stride * sizeof(float),
                 currents = (size_t)given->plans->currents.count * sizeof(koshi_current);
    koshi_index table_floats = 0;
    for (size_t c = 0; c < count; c++)
        table_floats += given->plans[2 * c].currents.table_floats;
    self->lines = koshi_stepper_buffer(self, NULL, count * lines);
    self->currents = koshi_stepper_buffer(self, NULL, count * currents);
    self->current_table = koshi_stepper_buffer(self, NULL, (size_t)table_floats * sizeof(float));
    cell->channels = koshi_stepper_buffer(self, NULL, count * sizeof(koshi_bloch_channel));
    koshi_bloch_channel channel = {0};
    for (size_t c = 0; c < count; c++) {
        const koshi_plan *plan = &given->plans[2 * c];
        for (int shift = 0; shift < KOSHI_SEAM_SHIFTS; shift++) {
            double angle = 0;
            for (int axis = 2, rest = shift; axis >= 0; axis--, rest /= 3)
                angle -= given->turns[3 * c + (size_t)axis] * (rest % 3 - 1);
            channel.turns[shift][0] = (float)cos(angle);
            channel.turns[shift][1] = (float)sin(angle);
        }
        koshi_gpu_upload(&self->gpu, cell->channels, c * sizeof channel, &channel, sizeof channel);
        koshi_gpu_upload(&self->gpu, self->lines, c * lines, plan->tables.lines, lines);
        koshi_gpu_upload(&self->gpu, self->currents, c * currents, plan->currents.items, currents);
        koshi_gpu_upload(&self->gpu, self->current_table, (size_t)channel.table * sizeof(float), plan->currents.table,
                         (size_t)plan->currents.table_floats * sizeof(float));
        channel.table += plan->currents.table_floats;
    }
}

static koshi_status make_room(koshi_bloch_gpu *cell) {
    koshi_gpu_stepper *self = &cell->all;
    const koshi_plan *plan = &self->stepper.plan;
    const size_t copies = (size_t)cell->copy_count, sums = 2 * (size_t)measuring_blocks(&GRID) * copies;
    cell->layout = (koshi_bloch_layout){koshi_field_floats(&GRID), koshi_round_up(GRID.state_size, 32),
                                        plan->spectra_size, plan->currents.columns};
    self->fields[0] = koshi_stepper_buffer(self, NULL, copies * (size_t)cell->layout.fields * sizeof(float));
    self->state[0] = koshi_stepper_buffer(self, NULL, copies * (size_t)cell->layout.state * sizeof(float));
    self->spectra = koshi_stepper_buffer(self, NULL, copies * (size_t)plan->spectra_size * sizeof(float));
    self->timeline = koshi_stepper_buffer(self, NULL, copies * timeline_bytes(plan, KOSHI_MAX_BATCH));
    self->phases = koshi_stepper_buffer(self, NULL, phase_bytes(plan, KOSHI_MAX_BATCH));
    self->knots = koshi_stepper_buffer(self, NULL, copies / 2 * KOSHI_MAX_BATCH * sizeof(koshi_knots));
    self->records = koshi_stepper_buffer(self, NULL, copies / 2 * record_bytes(&GRID, KOSHI_MAX_BATCH + 1));
    self->sums = koshi_stepper_buffer(self, NULL, sums * sizeof(float));
    cell->listed = koshi_stepper_buffer(self, NULL, copies / 2 * sizeof(int));
    KOSHI_NEW(&self->stepper.arena, self->landing, sums);
    return KOSHI_OK;
}

static void find_kernels(koshi_bloch_gpu *cell) {
    koshi_gpu_stepper *self = &cell->all;
    koshi_gpu *gpu = &self->gpu;
    void *module =
        koshi_gpu_load(gpu, gpu->kind == KOSHI_DEVICE_CUDA ? koshi_embedded_bloch_fatbin : koshi_embedded_bloch_opencl);
    const bool wide = koshi_has_wide_ids(&GRID);
    self->update[0][KOSHI_E] = koshi_gpu_kernel(gpu, module,
                                                wide              ? "koshi_bloch_wide_e"
                                                : GRID.pole_count ? "koshi_bloch_dispersive_e"
                                                                  : "koshi_bloch_e");
    self->update[0][KOSHI_H] = koshi_gpu_kernel(gpu, module, wide ? "koshi_bloch_wide_h" : "koshi_bloch_h");
    self->update_skin = koshi_gpu_kernel(gpu, module, "koshi_bloch_skin");
    self->update_edges = koshi_gpu_kernel(gpu, module, "koshi_bloch_edges");
    self->add_currents = koshi_gpu_kernel(gpu, module, "koshi_bloch_currents");
    self->sample = koshi_gpu_kernel(gpu, module, "koshi_bloch_sample");
    self->measure = koshi_gpu_kernel(gpu, module, "koshi_bloch_measure");
    cell->join_seams = koshi_gpu_kernel(gpu, module, "koshi_bloch_seams");
}

koshi_status koshi_open_bloch_gpu(const koshi_bloch_plans *plans, koshi_device device, koshi_diagnostics *diag,
                                  koshi_stepper **copies, koshi_bloch_gpu **out) {
    koshi_arena arena = {.diag = diag};
    koshi_bloch_gpu *cell = *out = koshi_allocate(&arena, 1, sizeof *cell);
    KOSHI_NEED(cell);
    koshi_gpu_stepper *self = &cell->all;
    self->stepper = (koshi_stepper){.plan = *plans->plans, .device = device, .arena = arena, .form = KOSHI_FORM_GPU};
    cell->copy_count = 2 * plans->channel_count;
    KOSHI_TRY(koshi_list_skin(&self->stepper.arena, &self->stepper.plan));
    koshi_lay_out_state(&GRID, KOSHI_QUAD);
    KOSHI_TRY(koshi_gpu_open(device.kind, device.index, diag, &self->gpu));
    find_kernels(cell);
    KOSHI_TRY(make_room(cell));
    koshi_store_tables(self);
    self->ids = koshi_stepper_buffer(self, self->stepper.plan.ids, 6 * (size_t)GRID.volume * koshi_id_bytes(&GRID));
    store_channels(cell, plans);
    KOSHI_TRY(store_seams(cell, plans->periods));
    snprintf(self->stepper.description, sizeof self->stepper.description, "%s:%d (%.100s, in place)",
             koshi_device_kind_name(device.kind), device.index, self->gpu.properties.name);
    for (int number = 0; number < cell->copy_count; number++)
        KOSHI_TRY(open_copy(cell, number, &copies[number]));
    return koshi_gpu_wait(&self->gpu);
}

void koshi_close_bloch_gpu(koshi_bloch_gpu *cell) {
    if (!cell)
        return;
    koshi_gpu_close(&cell->all.gpu);
    koshi_arena arena = cell->all.stepper.arena; /* the cell itself lives in it */
    koshi_arena_release(&arena);
}
