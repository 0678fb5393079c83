#include "solver/fdtd/lit_stepper.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "common/simd.h"
#include "kernels/fdtd/host_fields.h"
#include "kernels/fdtd/sample.h"
#include "mesher/plan/coefficients.h"
#include "mesher/plan/incident.h"
#include "mesher/plan/synthesis.h"
#include "solver/fdtd/bloch_cell.h"
#include "solver/team/split.h"

#include <string.h>

/* A sample that has a source. */
typedef struct {
    koshi_index place;  /* in the fields, or else among the packed floats of the slabs */
    koshi_index column; /* of the waveforms */
    float gain[2];      /* its medium's, times its Bloch phase */
} source_tap;

typedef struct {
    koshi_stepper **parts; /* the real one, and with Bloch walls the imaginary one */
    koshi_waveforms waveforms;
    KOSHI_LIST(source_tap) taps;
    double turns[3];
    float *row, *moment, *slabs; /* of one step */
    float *records;              /* of one batch: [step][edge of its plan][E, curl] */
    double peak[2];
    bool has_died_away;
    koshi_status status;
} channel;

typedef struct {
    koshi_stepper stepper;
    const koshi_problem *problem;
    koshi_bloch_cell cell;
    channel *channels;
    int channel_count, part_count;
    int threads; /* among which the channels are shared */
    koshi_piece slabs[6];
    int slab_count;
    bool is_in_place; /* the fields lie in this process's memory */
    const koshi_batch *batch;
    double now; /* when the last step ended, from the middle of the pulse */
} lit_stepper;

static double time_of(const lit_stepper *self, int step) {
    return (self->batch->first_step + step + 0.5) * self->problem->mesh.dt - self->problem->sources.pulse.middle;
}

static bool is_before(const channel *c, double time) {
    return time < c->waveforms.start - 3 * c->waveforms.interval;
}

static bool is_after(const channel *c, double time) {
    return time > c->waveforms.start + (c->waveforms.rows + 2) * c->waveforms.interval;
}

static koshi_status add_sources(const lit_stepper *self, const channel *c, int part) {
    koshi_stepper *stepper = c->parts[part];
    float *values = self->is_in_place ? ((koshi_host_fields *)stepper)->fields : c->slabs;
    const float *real = c->row, *imaginary = c->row + (c->waveforms.parts - 1) * c->waveforms.columns;
    if (!self->is_in_place)
        KOSHI_TRY(koshi_stepper_move(stepper, self->slabs, self->slab_count, (koshi_packed){values}, false));
    for (const source_tap *tap = c->taps.items; tap < c->taps.items + c->taps.count; tap++)
        values[tap->place] += part ? tap->gain[1] * real[tap->column] + tap->gain[0] * imaginary[tap->column]
                                   : tap->gain[0] * real[tap->column] - tap->gain[1] * imaginary[tap->column];
    return self->is_in_place ? KOSHI_OK
                             : koshi_stepper_move(stepper, self->slabs, self->slab_count, (koshi_packed){values}, true);
}

/* The real part goes last, so that its records stay. */
static koshi_status take_step(const lit_stepper *self, const channel *c, int step, bool is_read) {
    const koshi_grid *grid = &c->parts[0]->plan.grid;
    const bool is_on = koshi_read_waveforms(&c->waveforms, time_of(self, step), c->row);
    memcpy(c->moment, self->batch->timeline + step * koshi_timeline_width(grid), KOSHI_TIMELINE_DRIVES * sizeof(float));
    for (int part = self->part_count - 1; part >= 0; part--) {
        for (int port = 0; port < self->problem->model.ports.count; port++)
            c->moment[KOSHI_TIMELINE_DRIVES + port] =
                is_on ? (float)koshi_port_amplitude(&self->problem->model, self->batch->excitation, port) *
                            c->row[part * c->waveforms.columns + port]
                      : 0;
        const koshi_batch one = {1, c->moment, .sample_interval = 1, .phases = self->batch->phases,
                                 .records = c->records + 2 * (size_t)step * (size_t)grid->edge_count};
        KOSHI_TRY(c->parts[part]->backend->advance(c->parts[part], &one));
        if (is_on && c->taps.count)
            KOSHI_TRY(add_sources(self, c, part));
    }
    return self->part_count > 1
               ? koshi_join_seams(&self->cell, c->parts, c->turns, self->batch->first_step + step, is_read)
               : KOSHI_OK;
}

static koshi_status advance_channel(const lit_stepper *self, const channel *c) {
    const koshi_batch *batch = self->batch;
    koshi_stepper *real = c->parts[0];
    memset(c->records, 0, 2 * (size_t)batch->steps * (size_t)real->plan.grid.edge_count * sizeof(float));
    if (c->has_died_away || is_before(c, time_of(self, batch->steps)))
        return KOSHI_OK;
    for (int sample = 0, step = 0; sample <= batch->samples; sample++) {
        for (; step < koshi_steps_before_sample(batch, sample); step++)
            KOSHI_TRY(take_step(self, c, step, step + 1 == koshi_steps_before_sample(batch, sample)));
        if (sample < batch->samples)
            KOSHI_TRY(real->backend->advance(
                real,
                &(koshi_batch){.samples = 1,
                               .sample_interval = 1,
                               .phases = batch->phases + 4 * (size_t)sample * (size_t)real->plan.frequency_count}));
    }
    return KOSHI_OK;
}

static void advance_task(void *context, int64_t index, int thread) {
    (void)thread;
    lit_stepper *self = context;
    const unsigned saved = koshi_flush_subnormals();
    self->channels[index].status = advance_channel(self, &self->channels[index]);
    koshi_restore_subnormals(saved);
}

static void add_records(const lit_stepper *self, const channel *c) {
    const size_t own = (size_t)c->parts[0]->plan.grid.edge_count, all = (size_t)self->stepper.plan.grid.edge_count;
    for (size_t edge = 0; edge < own; edge++) {
        const int number = self->part_count > 1 ? self->cell.window.edge_numbers[edge] : (int)edge;
        for (size_t n = 0; number >= 0 && n < 2 * (size_t)self->batch->steps; n++)
            self->batch->records[2 * (n / 2 * all + (size_t)number) + n % 2] +=
                c->records[2 * (n / 2 * own + edge) + n % 2];
    }
}

static koshi_status advance(koshi_stepper *stepper, const koshi_batch *batch) {
    lit_stepper *self = (lit_stepper *)stepper;
    self->batch = batch;
    self->now = batch->steps ? time_of(self, batch->steps) : self->now;
    if (self->part_count == 1 && (batch->steps == 0 || is_after(self->channels, time_of(self, 0))))
        return stepper->members[0]->backend->advance(stepper->members[0], batch);
    if (self->threads > 1)
        koshi_parallel_for(self->threads, self->channel_count, advance_task, self);
    if (batch->steps)
        memset(batch->records, 0, 2 * (size_t)batch->steps * (size_t)stepper->plan.grid.edge_count * sizeof(float));
    for (channel *c = self->channels; c < self->channels + self->channel_count; c++) {
        if (self->threads == 1)
            advance_task(self, c - self->channels, 0);
        KOSHI_TRY(c->status);
        add_records(self, c);
    }
    return KOSHI_OK;
}

/* A channel whose waves have died away takes no more steps, so one that rings does not hold up the rest. */
static koshi_status measure(koshi_stepper *stepper, double sums[2]) {
    const lit_stepper *self = (lit_stepper *)stepper;
    const double faint = stepper->member_count > 2 ? self->problem->model.run.decay / 100 : 0;
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (channel *c = self->channels; c < self->channels + self->channel_count; c++) {
        double own[2] = {0, 0};
        for (int part = 0; part < self->part_count && !c->has_died_away; part++) {
            double of_part[2];
            KOSHI_TRY(c->parts[part]->backend->measure(c->parts[part], of_part));
            own[KOSHI_E] += of_part[KOSHI_E] / self->part_count;
            own[KOSHI_H] += of_part[KOSHI_H] / self->part_count;
        }
        for (int field = 0; field < 2; field++) {
            sums[field] += own[field];
            c->peak[field] = fmax(c->peak[field], own[field]);
            c->has_died_away = c->has_died_away || (is_after(c, self->now) && own[field] < faint * c->peak[field]);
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
        largest = c->peak[KOSHI_E] > largest->peak[KOSHI_E] ? c : largest;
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
    lit_stepper *self = (lit_stepper *)stepper;
    for (channel *c = self->channels; c < self->channels + self->channel_count; c++) {
        c->has_died_away = false;
        c->peak[KOSHI_E] = c->peak[KOSHI_H] = 0;
    }
    for (int m = 0; m < stepper->member_count; m++)
        KOSHI_TRY(stepper->members[m]->backend->reset(stepper->members[m]));
    return KOSHI_OK;
}

static void close_members(koshi_stepper *stepper) {
    for (int m = 0; m < stepper->member_count; m++)
        koshi_stepper_close(stepper->members[m]);
}

/* Only the samples that lie in a face of the box, or just outside it, have a source. */
static bool has_source(const koshi_lighting *lighting, int axis, const int at[3]) {
    const koshi_mesh *mesh = lighting->scene->mesh;
    bool is_near = false;
    for (int a = 0; a < 3; a++)
        is_near = is_near || at[a] + (a == axis) <= lighting->low[a] || at[a] >= lighting->high[a];
    return is_near && at[axis] < mesh->axes[axis].cells && !koshi_lies_in_pec_wall(mesh, axis, at);
}

/* `gains` is [slot along the background's normal][axis]. */
static koshi_status list_taps(lit_stepper *self, channel *c, const double bloch[3], const float *gains) {
    const koshi_lighting *lighting = &self->problem->lighting;
    const koshi_mesh *mesh = &self->problem->mesh;
    const koshi_source_columns columns = koshi_list_source_columns(lighting);
    koshi_index packed = 0;
    self->slab_count = columns.slab_count;
    for (int s = 0; s < columns.slab_count; packed += koshi_piece_floats(&self->slabs[s++])) {
        const koshi_source_slab *slab = &columns.slabs[s];
        koshi_piece *piece = &self->slabs[s];
        *piece = (koshi_piece){KOSHI_PART_FIELDS, 0, 3, 1};
        for (int a = 0; a < 3; a++) {
            piece->box.low[mesh->axes[a].plan_axis] = slab->nodes.low[a] + mesh->axes[a].first;
            piece->box.high[mesh->axes[a].plan_axis] = slab->nodes.high[a] + mesh->axes[a].first;
        }
        koshi_index place = packed;
        for (int component = 0; component < 3; component++)
            KOSHI_FOR_BOX (slot, piece->box.low, piece->box.high) {
                const int axis = koshi_model_axis(mesh, component);
                const koshi_grid *grid = &c->parts[0]->plan.grid;
                source_tap tap = {place++, slab->first + axis * slab->volume};
                int at[3];
                for (int a = 0; a < 3; a++) {
                    at[a] = slot[mesh->axes[a].plan_axis] - mesh->axes[a].first;
                    tap.column += (at[a] - slab->nodes.low[a]) * slab->stride[a];
                }
                if (!has_source(lighting, axis, at))
                    continue;
                if (self->is_in_place)
                    tap.place = grid->origin + component * grid->component_stride + koshi_slot(grid, slot);
                const double complex gain =
                    gains[3 * at[lighting->background.normal] + axis] * koshi_bloch_phase(mesh, bloch, axis, at);
                tap.gain[0] = (float)creal(gain);
                tap.gain[1] = (float)cimag(gain);
                KOSHI_APPEND(&self->stepper.arena, c->taps.items, c->taps.count, tap);
            }
    }
    KOSHI_NEW(&self->stepper.arena, c->slabs, self->is_in_place ? 0 : packed);
    return KOSHI_OK;
}

static koshi_status equip_channel(lit_stepper *self, int number, const float *gains) {
    const koshi_problem *problem = self->problem;
    const koshi_channel *given = &problem->lighting.channels.items[number];
    koshi_arena *arena = &self->stepper.arena;
    channel *c = &self->channels[number];
    double bloch[3] = {0, 0, 0};
    c->parts = self->stepper.members + number * self->part_count;
    for (int a = 0; a < 3 && self->part_count > 1; a++) {
        bloch[a] = koshi_bloch_wavenumber(&problem->lighting, a, given->frequency);
        c->turns[problem->mesh.axes[a].plan_axis] = bloch[a] * koshi_extent(&problem->mesh.axes[a]);
    }
    KOSHI_TRY(koshi_make_waveforms(arena, &problem->lighting, &problem->sources.pulse, given,
                                   koshi_max(1, self->stepper.device.threads), &c->waveforms));
    KOSHI_NEW(arena, c->row, c->waveforms.columns * c->waveforms.parts);
    KOSHI_NEW(arena, c->moment, koshi_timeline_width(&problem->plan.grid));
    KOSHI_NEW(arena, c->records, KOSHI_MAX_BATCH * 2 * (size_t)c->parts[0]->plan.grid.edge_count);
    return list_taps(self, c, bloch, gains);
}

static koshi_status open_plain(const koshi_problem *problem, koshi_device device, koshi_stepper **out) {
    return problem->spread ? koshi_open_split(problem, device, out)
                           : koshi_stepper_open(&problem->plan, device, koshi_diagnostics_of(&problem->model), out);
}

/* On the CPU, threads take whole channels if there are enough of them. The imaginary parts need no monitors. */
static koshi_status open_members(lit_stepper *self) {
    koshi_stepper *stepper = &self->stepper;
    koshi_device device = stepper->device;
    const int count = self->channel_count * self->part_count;
    KOSHI_NEED(stepper->members = koshi_allocate(&stepper->arena, (size_t)count, sizeof(koshi_stepper *)));
    stepper->member_count = count;
    if (self->part_count == 1)
        return open_plain(self->problem, device, stepper->members);
    if (device.kind < KOSHI_DEVICE_CUDA && device.threads > 1 && self->channel_count >= koshi_min(device.threads, 4)) {
        self->threads = device.threads;
        device.threads = 1;
    }
    KOSHI_TRY(koshi_make_bloch_cell(&stepper->arena, &self->problem->plan, &self->cell));
    koshi_plan *plans;
    KOSHI_NEW(&stepper->arena, plans, count);
    stepper->member_plans = plans;
    for (int m = 0; m < count; m++) {
        const double turn =
            2 * KOSHI_PI * self->problem->lighting.channels.items[m / 2].frequency * self->problem->mesh.dt;
        KOSHI_TRY(koshi_tune_bloch_plan(&stepper->arena, &self->cell, turn, &plans[m]));
        if (m % 2)
            plans[m].spectra_size = plans[m].monitor_count = plans[m].frequency_count = 0;
        KOSHI_TRY(koshi_stepper_open(&plans[m], device, stepper->arena.diag, &stepper->members[m]));
    }
    return KOSHI_OK;
}

static koshi_status open_lit(koshi_stepper *stepper) {
    lit_stepper *self = (lit_stepper *)stepper;
    const koshi_problem *problem = self->problem;
    const koshi_background *background = &problem->lighting.background;
    const int slots = problem->mesh.axes[background->normal].cells + 1;
    KOSHI_TRY(open_members(self));
    const koshi_stepper *first = stepper->members[0];
    self->is_in_place = first->backend->move_spans == koshi_host_move;
    stepper->form = first->form;
    stepper->bytes = koshi_waveform_bytes(&problem->lighting, &problem->sources.pulse);
    for (int m = 0; m < stepper->member_count; m++)
        stepper->bytes += stepper->members[m]->bytes;
    if (self->part_count == 1)
        memcpy(stepper->description, first->description, sizeof stepper->description);
    else
        snprintf(stepper->description, sizeof stepper->description, "%.140s at %d Bloch wavenumber%s",
                 first->description, self->channel_count, self->channel_count > 1 ? "s" : "");
    float *gains;
    KOSHI_NEW(&stepper->arena, gains, 3 * slots);
    for (int n = 0; n < 3 * slots; n++)
        KOSHI_TRY(koshi_gain_of(&problem->scene, &background->samples[n / 3][n % 3], &gains[n]));
    KOSHI_NEW(&stepper->arena, self->channels, self->channel_count);
    for (int c = 0; c < self->channel_count; c++)
        KOSHI_TRY(equip_channel(self, c, gains));
    return KOSHI_OK;
}

koshi_status koshi_open_problem_stepper(const koshi_problem *problem, koshi_device device, koshi_stepper **out) {
    static const koshi_backend backend = {sizeof(lit_stepper), open_lit, advance,       measure,     read_plane,
                                          read_spectra,        reset,    close_members, .move = move};
    if (problem->lighting.channels.count == 0)
        return open_plain(problem, device, out);
    koshi_arena arena = {.diag = koshi_diagnostics_of(&problem->model)};
    lit_stepper *self = koshi_allocate(&arena, 1, sizeof *self);
    KOSHI_NEED(*out = (koshi_stepper *)self);
    *self = (lit_stepper){{.backend = &backend, .plan = problem->plan, .device = device, .arena = arena},
                          problem,
                          .channel_count = problem->lighting.channels.count,
                          .part_count = 1 + problem->lighting.is_bloch,
                          .threads = 1};
    return open_lit(*out);
}
