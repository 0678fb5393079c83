#include "solver/fdtd/describe.h"

#include "common/numbers.h"
#include "mesher/stages.h"
#include "postproc/fdtd/draw_sections.h"
#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/pictures.h"
#include "postproc/fdtd/regions.h"
#include "postproc/fdtd/surface.h"
#include "postproc/fdtd/unfold.h"
#include "solver/fdtd/board_pictures.h"
#include "solver/fdtd/dissipation.h"
#include "solver/fdtd/field_factors.h"
#include "solver/fdtd/floquet.h"
#include "solver/fdtd/metal_currents.h"
#include "solver/fdtd/saved_run.h"
#include "solver/fdtd/sides.h"
#include "solver/fdtd/spread.h"
#include "solver/fdtd/tissue.h"
#include "solver/fdtd/tracing.h"

#include <stdlib.h>
#include <string.h>

static koshi_edge_row edges_of(const koshi_branch *branch) {
    return (koshi_edge_row){branch->axis, {branch->at[0], branch->at[1], branch->at[2]}, branch->count};
}

static koshi_recorded_port describe_port(const koshi_problem *problem, int port) {
    const koshi_lumped *given = &problem->model.ports.items[port];
    const koshi_feed *feed = &problem->branches.ports[port].feed;
    return (koshi_recorded_port){given->type == KOSHI_PORT_LUMPED ? KOSHI_PORT_LUMPED : KOSHI_PORT_MODE,
                                 edges_of(&problem->branches.ports[port]), given->impedance, given->amplitude,
                                 .feed.reference_plane = given->from[feed->axis] + feed->direction * given->deembed};
}

static koshi_status describe_layers(const koshi_problem *problem, koshi_layers *out) {
    const koshi_background *background = &problem->lighting.background;
    const koshi_values *frequencies = &problem->monitors.surface.frequencies;
    if (background->is_vacuum)
        return KOSHI_OK;
    *out = (koshi_layers){background->normal, background->is_cell};
    for (int f = 0; f < frequencies->count; f++)
        for (int slot = 0; slot <= problem->mesh.axes[background->normal].cells; slot++)
            KOSHI_APPEND(problem->model.scope.arena, out->strata.items, out->strata.count,
                         koshi_stratum_at(&problem->scene, background, slot, frequencies->values[f]));
    return KOSHI_OK;
}

koshi_status koshi_begin_recording(const koshi_problem *problem, koshi_recording *out) {
    const koshi_model *model = &problem->model;
    koshi_arena *arena = model->scope.arena;
    *out = (koshi_recording){.fingerprint = koshi_fingerprint(model->origin.node),
                             .band = {model->variation.band[0], model->variation.band[1]},
                             .refinement = model->variation.refinement,
                             .mesh = problem->mesh,
                             .step_limit = problem->schedule.step_limit,
                             .pulse = problem->sources.pulse,
                             .pulse_steps = model->openfdtd ? problem->schedule.step_limit : INT32_MAX,
                             .wave_count = problem->sources.wave_count,
                             .has_exact_wave = problem->lighting.has_wave,
                             .has_bloch_walls = problem->lighting.is_bloch,
                             .signal_band = {problem->lighting.band[0], problem->lighting.band[1]},
                             .ports.count = model->ports.count,
                             .hidden_probes = problem->branches.probe_count - model->probes.count,
                             .together = model->together,
                             .signal_count = problem->branches.signal_count,
                             .surface = problem->monitors.surface,
                             .restores_h = !problem->model.openfdtd,
                             .regions = problem->monitors.regions,
                             .region_count = problem->monitors.region_count,
                             .run_count = problem->schedule.excitations};
    const int interval = problem->schedule.watch_interval;
    if (problem->circuits.watched_count)
        out->watch = (koshi_watch){problem->circuits.watched_count,
                                   (problem->schedule.first_check - 1) % interval + 1,
                                   interval,
                                   {problem->circuits.gauges.items, problem->circuits.gauges.count}};
    memcpy(out->waves, problem->sources.waves, sizeof out->waves);
    for (int w = 0; w < arena->diag->warning_count && w < KOSHI_MAX_WARNINGS - 1; w++)
        KOSHI_APPEND(arena, out->warnings.items, out->warnings.count, arena->diag->warnings[w]);
    KOSHI_TRY(describe_layers(problem, &out->layers));
    KOSHI_NEW(arena, out->runs, out->run_count);
    KOSHI_NEW(arena, out->ports.items, out->ports.count);
    for (int n = 0; n < model->ports.count; n++)
        out->ports.items[n] = describe_port(problem, n);
    for (int n = 0; n < problem->branches.sheets.count; n++)
        KOSHI_APPEND(arena, out->modes.items, out->modes.count, problem->branches.sheets.items[n].modes);
    for (int n = 0; n < model->loads.count; n++)
        KOSHI_APPEND(arena, out->loads.items, out->loads.count, edges_of(&problem->branches.loads[n]));
    for (int n = 0; n < model->probes.count; n++)
        KOSHI_APPEND(arena, out->probes.items, out->probes.count, edges_of(&problem->branches.probes[n]));
    return KOSHI_OK;
}

/* Beside metal an edge holds its voltage over its whole length. Times the scale of its permittivity, that is the field
 * that the flux gives, as on every other edge. */
static koshi_status read_sums(void *context, koshi_index offset, koshi_index count, float *out) {
    koshi_stepper *stepper = context;
    return stepper->backend->read_spectra(stepper, offset, count, out);
}

static koshi_status measure_interior(koshi_inner_fields *fields, koshi_interior *interior, koshi_run_record *run) {
    const koshi_model *model = &fields->problem->model;
    if (koshi_has_output(model, KOSHI_LOSSES))
        KOSHI_TRY(koshi_measure_losses(fields, &interior->losses, run));
    if (koshi_has_output(model, KOSHI_SAR))
        KOSHI_TRY(koshi_measure_tissue(fields, &interior->tissue, run));
    return koshi_has_output(model, KOSHI_SURFACE_CURRENT) ? koshi_measure_currents(fields, &interior->metal, run)
                                                          : KOSHI_OK;
}

koshi_status koshi_collect_fields(const koshi_problem *problem, koshi_stepper *stepper, koshi_recording *recording,
                                  koshi_run_record *run) {
    koshi_sums sums = {&problem->model, stepper->device.threads, read_sums, stepper};
    koshi_arena scratch = {.diag = koshi_diagnostics_of(&problem->model)};
    koshi_lit_sums lit = {problem, stepper, scratch};
    if (problem->lighting.has_wave)
        KOSHI_TRY(koshi_attach_lit_sums(&lit, &sums));
    koshi_status status = koshi_collect_surface(&sums, recording, run);
    if (status == KOSHI_OK && problem->lighting.has_wave)
        status = koshi_measure_extinction(&lit, recording, run);
    status = status == KOSHI_OK ? koshi_collect_orders(&lit, &sums, recording) : status;
    status = status == KOSHI_OK ? koshi_list_field_factors(&scratch, problem, &sums) : status;
    status = status == KOSHI_OK ? koshi_list_sided_nodes(&scratch, problem, &sums) : status;
    status = status == KOSHI_OK ? koshi_collect_regions(&sums, recording, run) : status;
    if (status == KOSHI_OK) {
        koshi_inner_fields fields = {problem, &sums, recording, &scratch};
        koshi_open_reader(&problem->scene, &fields.cells);
        status = koshi_close_reader(&fields.cells, measure_interior(&fields, &recording->interior, run));
    }
    koshi_arena_release(&lit.arena);
    koshi_arena_release(&scratch);
    return status;
}

koshi_status koshi_record_outline(const koshi_problem *problem, int threads, koshi_recording *recording) {
    KOSHI_NEW(problem->model.scope.arena, recording->outline, 1);
    return koshi_trace_outline(problem, threads, recording->outline);
}

static koshi_status describe_job(koshi_job *job, koshi_variation variation, bool with_outline, koshi_recording *out,
                                 uint64_t *plan_fingerprint) {
    koshi_problem *problem;
    KOSHI_NEW(job->arena, problem, 1);
    /* The shapes do not depend on the pulse, which a stored input may give in a way that is now refused. */
    const koshi_node *root =
        with_outline ? koshi_with_entry(job->arena, job->input.root, "pulse", NULL) : job->input.root;
    KOSHI_NEED(root);
    KOSHI_TRY(koshi_outline_varied_problem(&job->scope, root, variation, problem));
    KOSHI_TRY(koshi_paint_fdtd(job, problem, false, NULL));
    KOSHI_TRY(koshi_begin_recording(problem, out));
    if (plan_fingerprint)
        *plan_fingerprint = koshi_problem_fingerprint(problem);
    return with_outline ? koshi_record_outline(problem, job->options.device.threads, out) : KOSHI_OK;
}

koshi_status koshi_describe_quietly(koshi_job *job, koshi_variation variation, bool with_outline, koshi_recording *out,
                                    uint64_t *plan_fingerprint) {
    koshi_diagnostics *diag = job->arena->diag, *before;
    KOSHI_NEW(job->arena, before, 1);
    *before = *diag;
    diag->on_warning = NULL;
    const koshi_status status = describe_job(job, variation, with_outline, out, plan_fingerprint);
    if (status != KOSHI_EINPUT)
        memcpy(before->error, diag->error, sizeof before->error);
    *diag = *before;
    return status;
}

koshi_status koshi_draw_problem(const koshi_problem *problem, int threads, koshi_report *report) {
    koshi_recording recording;
    koshi_plane_cut sections[3];
    KOSHI_TRY(koshi_begin_recording(problem, &recording));
    KOSHI_TRY(koshi_record_outline(problem, threads, &recording));
    recording.memory_bytes = koshi_plan_bytes(&problem->plan);
    const koshi_recording *whole;
    KOSHI_TRY(koshi_unfold_recording(&problem->model, &recording, &whole));
    for (int normal = 0; normal < 3; normal++)
        KOSHI_TRY(koshi_cut_section(problem, recording.outline, normal,
                                    koshi_section_plane(&problem->model, whole, normal), &sections[normal]));
    KOSHI_TRY(koshi_draw_model(&problem->model, whole, sections, report));
    return koshi_draw_board(problem, report);
}
