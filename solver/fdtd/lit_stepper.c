#include "solver/fdtd/lit_stepper.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "common/simd.h"
#include "kernels/fdtd/gpu/bloch.h"
#include "kernels/fdtd/host_fields.h"
#include "mesher/plan/incident.h"
#include "mesher/plan/synthesis.h"
#include "solver/fdtd/bloch_cell.h"
#include "solver/fdtd/lit_sources.h"
#include "solver/team/split.h"

#include <string.h>

/* A channel's notes: the peak of each field at the stop tests, and 1 once it has died away. */
enum { PEAK, HAS_DIED_AWAY = 2, NOTES };

typedef struct {
    koshi_stepper **parts; /* the real one, and with Bloch walls the imaginary one */
    koshi_waveforms waveforms;
    koshi_currents currents;
    const double *turns; /* k L along each axis of the plan */
    float *row, *moment; /* of one step */
    double *notes;       /* its share of the stepper's */
    koshi_status status;
} channel;

typedef struct {
    koshi_stepper stepper;
    const koshi_problem *problem;
    koshi_bloch_cell cell;
    channel *channels;
    int channel_count, part_count;
    int threads;   /* among which the channels are shared */
    double *turns; /* [channel][axis] */
    /* The channels that take this batch, and for each of those its records, and on a GPU its knots and the timelines of
     * its parts. */
    int *listed, listed_count;
    float *records, *timelines;
    koshi_knots *knots;
    bool is_on_gpu; /* all of it on one, which then takes whole batches */
    koshi_bloch_gpu *gpu_cell;
    koshi_piece slabs[6]; /* of a split grid: what is fetched to have the currents added */
    int slab_count;
    float *slab_floats;
    const koshi_batch *batch;
    int steps; /* of the run, after the last batch */
} lit_stepper;

/* From the middle of the pulse to that of a step of the run. */
static double time_in_run(const lit_stepper *self, int step) {
    return (step + 0.5) * self->problem->mesh.dt - self->problem->sources.pulse.middle;
}

static double time_of(const lit_stepper *self, int step) {
    return time_in_run(self, self->batch->first_step + step);
}

static bool is_before(const channel *c, double time) {
    return time < c->waveforms.start - 3 * c->waveforms.interval;
}

static bool is_after(const channel *c, double time) {
    return time > c->waveforms.start + (c->waveforms.rows + 2) * c->waveforms.interval;
}

/* The copy's own. */
static const koshi_grid *grid_of(const lit_stepper *self) {
    return &self->stepper.members[0]->plan.grid;
}

static float *records_of(const lit_stepper *self, int in_list, int step) {
    return self->records + 2 * (size_t)(in_list * self->batch->steps + step) * (size_t)grid_of(self)->edge_count;
}

static void fill_moment(const lit_stepper *self, const channel *c, const koshi_knots *knots, int step, int part,
                        float *moment) {
    const koshi_model *model = &self->problem->model;
    memcpy(moment, self->batch->timeline + step * koshi_timeline_width(grid_of(self)),
           KOSHI_TIMELINE_DRIVES * sizeof(float));
    for (int port = 0; port < model->ports.count; port++)
        moment[KOSHI_TIMELINE_DRIVES + port] =
            knots->is_on ? (float)koshi_port_amplitude(model, self->batch->excitation, port) *
                               koshi_spline_value(c->waveforms.values + part * c->waveforms.columns + port, knots)
                         : 0;
}

/* On the CPU, and over ranks: step by step. */

static koshi_status add_currents(const lit_stepper *self, const channel *c, int part) {
    koshi_stepper *stepper = c->parts[part];
    float *values = self->slab_count ? self->slab_floats : koshi_host_component((koshi_host_fields *)stepper, 0);
    const float *real = c->row, *imaginary = c->row + (c->waveforms.parts - 1) * c->waveforms.columns;
    KOSHI_TRY(koshi_stepper_move(stepper, self->slabs, self->slab_count, (koshi_packed){values}, false));
    for (const koshi_current *own = c->currents.items; own < c->currents.items + c->currents.count; own++)
        values[own->place] += part ? own->gain[1] * real[own->column] + own->gain[0] * imaginary[own->column]
                                   : own->gain[0] * real[own->column] - own->gain[1] * imaginary[own->column];
    return koshi_stepper_move(stepper, self->slabs, self->slab_count, (koshi_packed){values}, true);
}

/* The real part goes last, so that its records stay. */
static koshi_status take_step(const lit_stepper *self, int in_list, int step, bool is_read) {
    const channel *c = &self->channels[self->listed[in_list]];
    const koshi_knots knots = koshi_find_knots(&c->waveforms, time_of(self, step));
    const bool has_currents = knots.is_on && c->currents.count;
    if (has_currents)
        koshi_read_waveforms(&c->waveforms, knots, c->row);
    for (int part = self->part_count - 1; part >= 0; part--) {
        fill_moment(self, c, &knots, step, part, c->moment);
        const koshi_batch one = {1, c->moment, .sample_interval = 1, .phases = self->batch->phases,
                                 .records = records_of(self, in_list, step)};
        KOSHI_TRY(c->parts[part]->backend->advance(c->parts[part], &one));
        if (has_currents)
            KOSHI_TRY(add_currents(self, c, part));
    }
    if (self->part_count > 1)
        koshi_join_seams(&self->cell, c->parts, c->turns, self->batch->first_step + step, is_read);
    return KOSHI_OK;
}

static koshi_status advance_channel(const lit_stepper *self, int in_list) {
    const koshi_batch *batch = self->batch;
    koshi_stepper *real = self->channels[self->listed[in_list]].parts[0];
    for (int sample = 0, step = 0; sample <= batch->samples; sample++) {
        for (; step < koshi_steps_before_sample(batch, sample); step++)
            KOSHI_TRY(take_step(self, in_list, step, step + 1 == koshi_steps_before_sample(batch, sample)));
        if (sample < batch->samples)
            KOSHI_TRY(real->backend->advance(
                real,
                &(koshi_batch){.samples = 1,
                               .sample_interval = 1,
                               .phases = batch->phases + 4 * (size_t)sample * (size_t)real->plan.frequency_count}));
    }
    return KOSHI_OK;
}

/* CUDA keeps subnormal numbers, so the host keeps them too when it adds a split card's currents. */
static void advance_task(void *context, int64_t index, int thread) {
    (void)thread;
    lit_stepper *self = context;
    const unsigned saved = koshi_flush_subnormals();
    if (self->stepper.device.kind == KOSHI_DEVICE_CUDA)
        koshi_restore_subnormals(saved);
    self->channels[self->listed[index]].status = advance_channel(self, (int)index);
    koshi_restore_subnormals(saved);
}

static koshi_status advance_by_steps(lit_stepper *self) {
    koshi_parallel_for(self->threads, self->listed_count, advance_task, self);
    for (int n = 0; n < self->listed_count; n++)
        KOSHI_TRY(self->channels[self->listed[n]].status);
    return KOSHI_OK;
}

static koshi_status advance_on_gpu(const lit_stepper *self) {
    const int steps = self->batch->steps;
    const size_t width = (size_t)koshi_timeline_width(grid_of(self));
    for (int n = 0; n < self->listed_count; n++)
        for (int step = 0; step < steps; step++) {
            const channel *c = &self->channels[self->listed[n]];
            koshi_knots *knots = &self->knots[n * steps + step];
            *knots = koshi_find_knots(&c->waveforms, time_of(self, step));
            for (int part = 0; part < self->part_count; part++)
                fill_moment(self, c, knots, step, part,
                            self->timelines + (size_t)((n * self->part_count + part) * steps + step) * width);
        }
    koshi_batch own = *self->batch;
    own.timeline = self->timelines;
    own.knots = self->gpu_cell || self->channels->currents.count ? self->knots : NULL;
    own.records = self->records;
    return self->gpu_cell ? koshi_advance_bloch_gpu(self->gpu_cell, &own, self->listed, self->listed_count)
                          : self->stepper.members[0]->backend->advance(self->stepper.members[0], &own);
}

static void add_records(const lit_stepper *self, int in_list) {
    const size_t own = (size_t)grid_of(self)->edge_count, all = (size_t)self->stepper.plan.grid.edge_count;
    const float *records = records_of(self, in_list, 0);
    for (size_t edge = 0; edge < own; edge++) {
        const int number = self->part_count > 1 ? self->cell.window.edge_numbers[edge] : (int)edge;
        for (size_t n = 0; number >= 0 && n < 2 * (size_t)self->batch->steps; n++)
            self->batch->records[2 * (n / 2 * all + (size_t)number) + n % 2] +=
                records[2 * (n / 2 * own + edge) + n % 2];
    }
}

static koshi_status advance(koshi_stepper *stepper, const koshi_batch *batch) {
    lit_stepper *self = (lit_stepper *)stepper;
    self->batch = batch;
    self->steps = batch->steps ? batch->first_step + batch->steps : self->steps;
    if (self->part_count == 1 && (batch->steps == 0 || is_after(self->channels, time_of(self, 0))))
        return stepper->members[0]->backend->advance(stepper->members[0], batch);
    self->listed_count = 0;
    for (int c = 0; c < self->channel_count; c++)
        if (self->channels[c].notes[HAS_DIED_AWAY] == 0 && !is_before(&self->channels[c], time_of(self, batch->steps)))
            self->listed[self->listed_count++] = c;
    if (self->listed_count)
        KOSHI_TRY(self->is_on_gpu ? advance_on_gpu(self) : advance_by_steps(self));
    if (batch->steps)
        memset(batch->records, 0, 2 * (size_t)batch->steps * (size_t)stepper->plan.grid.edge_count * sizeof(float));
    for (int n = 0; n < self->listed_count; n++)
        add_records(self, n);
    return KOSHI_OK;
}

/* A channel whose waves have died away takes no more steps, so one that rings does not hold up the rest. A test out of
 * turn, at the step limit, changes nothing, since the run may be extended. */
static koshi_status measure(koshi_stepper *stepper, double sums[2]) {
    const lit_stepper *self = (lit_stepper *)stepper;
    const double faint = stepper->member_count > 2 ? self->problem->model.run.decay / 100 : 0;
    const koshi_schedule *schedule = &self->problem->schedule;
    const bool is_in_turn = (self->steps - schedule->first_check) % schedule->check_every == 0;
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (channel *c = self->channels; c < self->channels + self->channel_count; c++) {
        double own[2] = {0, 0};
        for (int part = 0; part < self->part_count && c->notes[HAS_DIED_AWAY] == 0; part++) {
            double of_part[2];
            KOSHI_TRY(c->parts[part]->backend->measure(c->parts[part], of_part));
            own[KOSHI_E] += of_part[KOSHI_E] / self->part_count;
            own[KOSHI_H] += of_part[KOSHI_H] / self->part_count;
        }
        for (int field = 0; field < 2; field++) {
            sums[field] += own[field];
            if (!is_in_turn)
                continue;
            c->notes[PEAK + field] = fmax(c->notes[PEAK + field], own[field]);
            if (is_after(c, time_in_run(self, self->steps)) && own[field] < faint * c->notes[PEAK + field])
                c->notes[HAS_DIED_AWAY] = 1;
        }
    }
    return KOSHI_OK;
}

/* Of the copy whose E is the largest. */
static koshi_status read_plane(koshi_stepper *stepper, int component, int plane, float *out) {
    lit_stepper *self = (lit_stepper *)stepper;
    koshi_stepper *chosen = stepper->members[0];
    if (self->part_count == 1)
        return chosen->backend->read_plane(chosen, component, plane, out);
    const channel *largest = self->channels;
    for (const channel *c = self->channels; c < self->channels + self->channel_count; c++)
        largest = c->notes[PEAK + KOSHI_E] > largest->notes[PEAK + KOSHI_E] ? c : largest;
    const koshi_grid *grid = &stepper->plan.grid;
    for (int row = 0; row < grid->size[1]; row++) {
        const koshi_piece piece = {
            KOSHI_PART_FIELDS, component, 1, 1, {{plane, row, 0}, {plane + 1, row + 1, grid->used_columns}}};
        KOSHI_TRY(koshi_stepper_move(largest->parts[0], &piece, 1, (koshi_packed){out + row * grid->stride[1]}, false));
    }
    return KOSHI_OK;
}

static koshi_status read_spectra(koshi_stepper *stepper, koshi_index first, koshi_index count, float *out) {
    const lit_stepper *self = (lit_stepper *)stepper;
    KOSHI_TRY(stepper->members[0]->backend->read_spectra(stepper->members[0], first, count, out));
    float *more;
    KOSHI_NEW(&stepper->arena, more, self->channel_count > 1 ? 2 * count : 0);
    for (const channel *c = self->channels + 1; c < self->channels + self->channel_count; c++) {
        KOSHI_TRY(c->parts[0]->backend->read_spectra(c->parts[0], first, count, more));
        for (koshi_index n = 0; n < 2 * count; n++)
            out[n] += more[n];
    }
    koshi_free(&stepper->arena, more);
    return KOSHI_OK;
}

/* With Bloch walls only sums come this way, to take the place of those of all channels. */
static koshi_status move(koshi_stepper *stepper, const koshi_piece *piece, float *packed, bool inward) {
    const lit_stepper *self = (lit_stepper *)stepper;
    koshi_piece own = *piece;
    if (self->part_count > 1)
        koshi_into_window(&self->cell.window, &own);
    float *zeros;
    KOSHI_NEW(&stepper->arena, zeros, self->channel_count > 1 ? koshi_piece_floats(piece) : 0);
    for (int c = 0; c < (inward ? self->channel_count : 1); c++)
        KOSHI_TRY(koshi_stepper_move(self->channels[c].parts[0], &own, 1, (koshi_packed){c ? zeros : packed}, inward));
    koshi_free(&stepper->arena, zeros);
    return KOSHI_OK;
}

static koshi_status reset(koshi_stepper *stepper) {
    memset(stepper->notes, 0, (size_t)stepper->note_count * sizeof *stepper->notes);
    for (int m = 0; m < stepper->member_count; m++)
        KOSHI_TRY(stepper->members[m]->backend->reset(stepper->members[m]));
    return KOSHI_OK;
}

static void close_members(koshi_stepper *stepper) {
    for (int m = 0; m < stepper->member_count; m++)
        koshi_stepper_close(stepper->members[m]);
    koshi_close_bloch_gpu(((lit_stepper *)stepper)->gpu_cell);
}

static koshi_status equip_channel(lit_stepper *self, int number) {
    const koshi_problem *problem = self->problem;
    const koshi_channel *given = &problem->lighting.channels.items[number];
    koshi_arena *arena = &self->stepper.arena;
    channel *c = &self->channels[number];
    double bloch[3] = {0, 0, 0}, *turns = self->turns + 3 * number;
    c->parts = self->stepper.members + number * self->part_count;
    c->turns = turns;
    c->notes = self->stepper.notes + NOTES * number;
    for (int a = 0; a < 3 && self->part_count > 1; a++) {
        bloch[a] = koshi_bloch_wavenumber(&problem->lighting, a, given->frequency);
        turns[problem->mesh.axes[a].plan_axis] = bloch[a] * koshi_extent(&problem->mesh.axes[a]);
    }
    koshi_waveforms *waveforms = &c->waveforms;
    KOSHI_TRY(koshi_make_waveforms(arena, &problem->lighting, &problem->sources.pulse, given,
                                   koshi_max(1, self->stepper.device.threads), waveforms));
    KOSHI_NEW(arena, c->row, waveforms->columns * waveforms->parts);
    KOSHI_NEW(arena, c->moment, koshi_timeline_width(&problem->plan.grid));
    c->currents = (koshi_currents){.table = waveforms->values,
                                   .table_floats = waveforms->rows * waveforms->columns * waveforms->parts,
                                   .columns = waveforms->columns};
    const koshi_grid *grid = self->part_count > 1 ? &self->cell.window.plan.grid : &problem->plan.grid;
    return koshi_list_currents(arena, problem, problem->spread ? NULL : grid, bloch, &c->currents);
}

static koshi_status open_plain(const koshi_problem *problem, koshi_device device, koshi_currents currents,
                               koshi_stepper **out) {
    koshi_plan plan = problem->plan;
    plan.currents = currents;
    return problem->spread ? koshi_open_split(problem, device, out)
                           : koshi_stepper_open(&plan, device, koshi_diagnostics_of(&problem->model), out);
}

/* On the CPU, threads take whole channels if there are enough of them. The imaginary parts need no monitors. */
static koshi_status open_copies(lit_stepper *self) {
    koshi_stepper *stepper = &self->stepper;
    koshi_device device = stepper->device;
    koshi_plan *plans;
    KOSHI_NEW(&stepper->arena, plans, stepper->member_count);
    stepper->member_plans = plans;
    for (int m = 0; m < stepper->member_count; m++) {
        const double turn =
            2 * KOSHI_PI * self->problem->lighting.channels.items[m / 2].frequency * self->problem->mesh.dt;
        KOSHI_TRY(koshi_tune_bloch_plan(&stepper->arena, &self->cell, turn, &plans[m]));
        plans[m].currents = self->channels[m / 2].currents;
        if (m % 2)
            plans[m].spectra_size = plans[m].monitor_count = plans[m].frequency_count = 0;
    }
    const int *periods = self->cell.window.place.period;
    if (self->is_on_gpu)
        return koshi_open_bloch_gpu(
            &(koshi_bloch_plans){plans, self->channel_count, {periods[0], periods[1], periods[2]}, self->turns}, device,
            stepper->arena.diag, stepper->members, &self->gpu_cell);
    if (device.threads > 1 && self->channel_count >= koshi_min(device.threads, 4)) {
        self->threads = device.threads;
        device.threads = 1;
    }
    for (int m = 0; m < stepper->member_count; m++)
        KOSHI_TRY(koshi_stepper_open(&plans[m], device, stepper->arena.diag, &stepper->members[m]));
    return KOSHI_OK;
}

static koshi_status make_room_for_batches(lit_stepper *self) {
    koshi_arena *arena = &self->stepper.arena;
    const size_t steps = KOSHI_MAX_BATCH * (size_t)self->channel_count, on_gpu = self->is_on_gpu ? steps : 0;
    koshi_index packed = 0;
    self->slab_count = self->problem->spread ? koshi_list_source_slabs(self->problem, self->slabs) : 0;
    for (int s = 0; s < self->slab_count; s++)
        packed += koshi_piece_floats(&self->slabs[s]);
    KOSHI_NEW(arena, self->slab_floats, packed);
    KOSHI_NEW(arena, self->listed, self->channel_count);
    KOSHI_NEW(arena, self->records, 2 * steps * (size_t)grid_of(self)->edge_count);
    KOSHI_NEW(arena, self->knots, on_gpu);
    KOSHI_NEW(arena, self->timelines, on_gpu * (size_t)self->part_count * (size_t)koshi_timeline_width(grid_of(self)));
    return KOSHI_OK;
}

static koshi_status open_lit(koshi_stepper *stepper) {
    lit_stepper *self = (lit_stepper *)stepper;
    const koshi_problem *problem = self->problem;
    const int count = self->channel_count * self->part_count;
    KOSHI_NEED(stepper->members = koshi_allocate(&stepper->arena, (size_t)count, sizeof(koshi_stepper *)));
    stepper->member_count = count;
    KOSHI_NEW(&stepper->arena, self->channels, self->channel_count);
    stepper->note_count = NOTES * self->channel_count;
    KOSHI_NEW(&stepper->arena, stepper->notes, stepper->note_count);
    KOSHI_NEW(&stepper->arena, self->turns, 3 * self->channel_count);
    if (self->part_count > 1)
        KOSHI_TRY(koshi_make_bloch_cell(&stepper->arena, &problem->plan, &self->cell));
    for (int c = 0; c < self->channel_count; c++)
        KOSHI_TRY(equip_channel(self, c));
    KOSHI_TRY(self->part_count > 1 ? open_copies(self)
                                   : open_plain(problem, stepper->device, self->channels->currents, stepper->members));
    const koshi_stepper *first = stepper->members[0];
    stepper->form = first->form;
    stepper->bytes = self->is_on_gpu ? 0 : koshi_waveform_bytes(&problem->lighting, &problem->sources.pulse);
    for (int m = 0; m < stepper->member_count; m++)
        stepper->bytes += stepper->members[m]->bytes;
    if (self->part_count == 1)
        memcpy(stepper->description, first->description, sizeof stepper->description);
    else
        snprintf(stepper->description, sizeof stepper->description, "%.140s at %d Bloch wavenumber%s",
                 first->description, self->channel_count, self->channel_count > 1 ? "s" : "");
    return make_room_for_batches(self);
}

koshi_status koshi_open_problem_stepper(const koshi_problem *problem, koshi_device device, koshi_stepper **out) {
    static const koshi_backend backend = {sizeof(lit_stepper), open_lit, advance,       measure,     read_plane,
                                          read_spectra,        reset,    close_members, .move = move};
    if (problem->lighting.channels.count == 0)
        return open_plain(problem, device, (koshi_currents){0}, out);
    koshi_arena arena = {.diag = koshi_diagnostics_of(&problem->model)};
    lit_stepper *self = koshi_allocate(&arena, 1, sizeof *self);
    KOSHI_NEED(*out = (koshi_stepper *)self);
    *self = (lit_stepper){{.backend = &backend, .plan = problem->plan, .device = device, .arena = arena},
                          problem,
                          .channel_count = problem->lighting.channels.count,
                          .part_count = 1 + problem->lighting.is_bloch,
                          .threads = 1,
                          .is_on_gpu = device.kind >= KOSHI_DEVICE_CUDA && !problem->spread};
    return open_lit(*out);
}
