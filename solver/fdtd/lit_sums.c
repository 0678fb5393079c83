#include "solver/fdtd/lit_sums.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "solver/fdtd/field_factors.h"

static koshi_status tune(koshi_lit_sums *lit, double frequency) {
    if (lit->frequency == frequency)
        return KOSHI_OK;
    koshi_arena_release(&lit->arena);
    lit->frequency = frequency;
    return koshi_solve_incident(&lit->arena, &lit->problem->lighting, frequency, frequency, &lit->wave);
}

/* In the model's terms: a monitor's own samples, or with `paired` those that it adds to them. */
static koshi_patch samples_of(const koshi_problem *problem, const koshi_monitor *monitor, bool paired) {
    koshi_patch patch = koshi_monitor_patch(&problem->mesh, monitor);
    for (int a = 0; a < 3 && paired; a++) {
        const koshi_index stride = problem->mesh.axes[a].stride;
        patch.low[a] += (monitor->pair == stride) - (monitor->pair == -stride);
    }
    return patch;
}

static koshi_status remove_held(koshi_lit_sums *lit, const koshi_monitor *monitor, int number, float complex *sums) {
    const koshi_problem *problem = lit->problem;
    const double complex pulse = lit->pulses[monitor->first_frequency + number];
    KOSHI_TRY(tune(lit, problem->monitors.frequencies.values[monitor->first_frequency + number]));
    for (int n = 0; n < 2 && monitor->weight[n] != 0; n++) {
        const koshi_patch patch = samples_of(problem, monitor, n);
        KOSHI_TRY(
            koshi_add_incident(&lit->arena, &lit->wave, KOSHI_HELD_WAVE, -pulse * monitor->weight[n], &patch, sums));
    }
    return KOSHI_OK;
}

/* Whole frequencies of one monitor. */
static koshi_status read_scattered(void *context, koshi_index offset, koshi_index count, float *out) {
    koshi_lit_sums *lit = context;
    const koshi_plan *plan = &lit->problem->plan;
    const koshi_monitor *monitor = plan->monitors;
    while (monitor + 1 < plan->monitors + plan->monitor_count && monitor[1].offset <= offset)
        monitor++;
    KOSHI_TRY(lit->stepper->backend->read_spectra(lit->stepper, offset, count, out));
    const koshi_index slots = koshi_monitor_slots(monitor);
    for (koshi_index done = 0; done < count; done += slots)
        KOSHI_TRY(
            remove_held(lit, monitor, (int)((offset + done - monitor->offset) / slots), (float complex *)out + done));
    return KOSHI_OK;
}

static double complex read_incident(void *context, int component, const int at[3]) {
    const koshi_lit_sums *lit = context;
    return koshi_incident_sample(&lit->wave, component, at) *
           koshi_bloch_phase(&lit->problem->mesh, lit->wave.bloch, component, at);
}

static double read_bare_factor(void *context, int component, const int at[3]) {
    const koshi_problem *problem = ((const koshi_lit_sums *)context)->problem;
    const koshi_background *background = &problem->lighting.background;
    if (component >= 3 || background->is_uniform || background->is_cell)
        return 1;
    const int slot = koshi_clamp(at[background->normal], 0, problem->mesh.axes[background->normal].cells);
    return koshi_field_factor(&background->samples[slot][component]);
}

koshi_status koshi_attach_lit_sums(koshi_lit_sums *lit, koshi_sums *sums) {
    const koshi_problem *problem = lit->problem;
    const koshi_values *frequencies = &problem->monitors.frequencies;
    KOSHI_NEW(problem->model.scope.arena, lit->pulses, frequencies->count);
    for (int f = 0; f < frequencies->count; f++)
        lit->pulses[f] =
            koshi_pulse_spectrum(&problem->sources.pulse, problem->mesh.dt, INT32_MAX, frequencies->values[f]);
    sums->read = read_scattered;
    sums->incident = read_incident;
    sums->bare_factor = read_bare_factor;
    sums->context = lit;
    return KOSHI_OK;
}

/* The real part of E h* over a face, less that of the scattered field, for an E and the h at the same points. */
static double cross_flow(koshi_lit_sums *lit, int normal, const koshi_patch *e, const koshi_patch *h, int node,
                         float complex *const values[2], double complex per_pulse) {
    const koshi_problem *problem = lit->problem;
    const koshi_surface *surface = &problem->monitors.surface;
    const koshi_stencil stencil = koshi_node_stencil(&problem->model, &problem->mesh.axes[normal], KOSHI_H, node);
    double sum = 0;
    KOSHI_FOR_BOX (offset, ((int[]){0, 0, 0}), e->size) {
        int at[3];
        koshi_index index = 0;
        double area = 1;
        for (int a = 0; a < 3; a++) {
            at[a] = e->low[a] + offset[a];
            index += offset[a] * e->stride[a];
            const double *place = problem->mesh.axes[a].nodes + at[a];
            if (a != normal)
                area *= koshi_is_centred(e->component, a)
                            ? place[1] - place[0]
                            : (place[at[a] < surface->high[a]] - place[-(at[a] > surface->low[a])]) / 2;
        }
        const double complex incident_e = read_incident(lit, e->component, at);
        double complex incident_h = 0;
        for (int n = 0; n < 2; n++) {
            at[normal] = stencil.cell[n];
            incident_h += stencil.weight[n] * read_incident(lit, h->component, at);
        }
        sum += area * creal((incident_e + values[0][index] * per_pulse) * conj(incident_h) +
                            incident_e * conj(values[1][index] * per_pulse));
    }
    return sum;
}

static koshi_status add_face(koshi_lit_sums *lit, const koshi_recording *recording, int face, int f, double *taken) {
    const koshi_surface *surface = &recording->surface;
    const koshi_patch *patches = surface->patches[face / 2][face % 2];
    const double complex per_pulse = 1 / koshi_recorded_pulse(recording, surface->frequencies.values[f]);
    koshi_arena *arena = lit->problem->model.scope.arena;
    for (int field = 0; field < 2; field++) {
        const koshi_patch *pair[2] = {&patches[field], &patches[3 - field]};
        const koshi_index slots = (koshi_index)pair[0]->size[0] * pair[0]->size[1] * pair[0]->size[2];
        float complex *values[2];
        for (int n = 0; n < 2; n++) {
            KOSHI_NEW(arena, values[n], slots);
            KOSHI_TRY(read_scattered(lit, pair[n]->offset + f * slots, slots, (float *)values[n]));
        }
        *taken += (face % 2 == field ? 1 : -1) * cross_flow(lit, face / 2, pair[0], pair[1],
                                                            (face % 2 ? surface->high : surface->low)[face / 2], values,
                                                            per_pulse);
        koshi_free(arena, values[0]);
        koshi_free(arena, values[1]);
    }
    return KOSHI_OK;
}

koshi_status koshi_measure_extinction(koshi_lit_sums *lit, const koshi_recording *recording, koshi_run_record *run) {
    const koshi_surface *surface = &recording->surface;
    KOSHI_NEW(lit->problem->model.scope.arena, run->extinction, surface->frequencies.count);
    for (int f = 0; f < surface->frequencies.count && koshi_has_output(&lit->problem->model, KOSHI_LOSSES); f++)
        for (int face = 0; face < 6; face++)
            if (surface->has_face[face / 2][face % 2])
                KOSHI_TRY(add_face(lit, recording, face, f, &run->extinction[f]));
    return KOSHI_OK;
}
