#include "solver/fdtd/describe.h"

#include "parser/fdtd/wires.h"
#include "postproc/fdtd/draw_sections.h"
#include "postproc/fdtd/pictures.h"
#include "postproc/fdtd/regions.h"
#include "postproc/fdtd/surface.h"
#include "solver/fdtd/saved_run.h"
#include "solver/fdtd/spread.h"
#include "solver/fdtd/tracing.h"

#include <string.h>

static koshi_edge_row edges_of(const koshi_gap *gap) {
    return (koshi_edge_row){gap->axis, {gap->at[0], gap->at[1], gap->at[2]}, gap->count};
}

static koshi_status describe_port(const koshi_problem *problem, int port, koshi_recorded_port *out) {
    const koshi_lumped *given = &problem->model.ports.items[port];
    const koshi_feed_line *line = &problem->ports[port].line;
    *out = (koshi_recorded_port){given->type, edges_of(&problem->ports[port]), given->impedance, given->amplitude};
    out->feed = (koshi_recorded_feed){line->axis,
                                      line->direction,
                                      line->first_signal,
                                      .reference_plane = given->from[line->axis] + line->direction * given->deembed,
                                      .is_lumped = line->is_lumped,
                                      .cutoff = line->cutoff};
    memcpy(out->feed.stations, line->stations, sizeof line->stations);
    if (given->type == KOSHI_PORT_WAVEGUIDE)
        out->feed.filling = problem->model.materials.items[line->filling];
    for (int n = 0; n < line->statics_count; n++) {
        const koshi_strip_statics *s = &line->statics[n];
        KOSHI_APPEND(problem->model.scope.arena, out->feed.statics.items, out->feed.statics.count,
                     (koshi_quasi_static){s->frequency, s->impedance, s->permittivity, s->series_loss, s->shunt_loss});
    }
    return KOSHI_OK;
}

koshi_status koshi_begin_recording(const koshi_problem *problem, koshi_recording *out) {
    const koshi_model *model = &problem->model;
    koshi_arena *arena = model->scope.arena;
    *out = (koshi_recording){.fingerprint = koshi_fingerprint(model->origin.node),
                             .band = {model->variation.band[0], model->variation.band[1]},
                             .refinement = model->variation.refinement,
                             .mesh = problem->mesh,
                             .step_limit = problem->step_limit,
                             .pulse = problem->pulse,
                             .pulse_steps = model->openfdtd ? problem->step_limit : INT32_MAX,
                             .wave_count = problem->plan.grid.wave_count,
                             .ports.count = model->ports.count,
                             .hidden_probes = problem->probe_count - model->probes.count,
                             .together = model->together,
                             .signal_count = problem->signal_count,
                             .surface = problem->surface,
                             .regions = problem->regions,
                             .region_count = problem->region_count,
                             .run_count = problem->excitations};
    memcpy(out->waves, problem->waves, sizeof out->waves);
    for (int w = 0; w < arena->diag->warning_count && w < KOSHI_MAX_WARNINGS - 1; w++)
        KOSHI_APPEND(arena, out->warnings.items, out->warnings.count, arena->diag->warnings[w]);
    KOSHI_NEW(arena, out->runs, out->run_count);
    KOSHI_NEW(arena, out->ports.items, out->ports.count);
    for (int n = 0; n < model->ports.count; n++)
        KOSHI_TRY(describe_port(problem, n, &out->ports.items[n]));
    for (int n = 0; n < model->loads.count; n++)
        KOSHI_APPEND(arena, out->loads.items, out->loads.count, edges_of(&problem->loads[n]));
    for (int n = 0; n < model->probes.count; n++)
        KOSHI_APPEND(arena, out->probes.items, out->probes.count, edges_of(&problem->probes[n]));
    return KOSHI_OK;
}

/* An edge that leaves a thin wire holds the voltage from the wire's surface, most of which falls close to the wire.
 * Times the scale of its permittivity, it is the field that the flux gives, as on every other edge. */
typedef struct {
    int axis, at[3];
} spoke;

typedef struct {
    const koshi_problem *problem;
    koshi_catalogue spokes;
    koshi_sums *sums;
    int *cutters, cutter_count; /* the solids that are not metal */
} spoke_list;

static bool is_cut_out(const spoke_list *list, const koshi_wire_edge *edge) {
    const koshi_problem *problem = list->problem;
    double point[3];
    for (int a = 0; a < 3; a++)
        point[a] = koshi_position_of(&problem->mesh.axes[a], a == edge->axis, edge->low[a]);
    for (int n = list->cutter_count - 1; n >= 0 && problem->solids + list->cutters[n] > edge->solid; n--)
        if (koshi_solid_contains(&problem->solids[list->cutters[n]], point,
                                 (koshi_slack){-koshi_mesh_slack(&problem->mesh)}))
            return true;
    return false;
}

static koshi_status add_spokes(void *context, const koshi_wire_edge *edge) {
    spoke_list *list = context;
    const koshi_mesh *mesh = &list->problem->mesh;
    if (edge->scale[KOSHI_E] == 1 || is_cut_out(list, edge))
        return KOSHI_OK;
    for (int n = 0; n < 12; n++) {
        const int *node = edge->nodes[n / 6], a = n % 6 / 2;
        spoke s = {a, {node[0], node[1], node[2]}};
        s.at[a] = koshi_wrapped_cell(&mesh->axes[a], node[a] - n % 2);
        const koshi_index index = koshi_id_index(mesh, a, s.at);
        uint32_t number, known = list->spokes.count;
        if (s.at[a] < 0 || s.at[a] == mesh->axes[a].cells ||
            koshi_catalogue_find(&list->problem->circuit_edges, &index, &number))
            continue;
        KOSHI_TRY(koshi_catalogue_add(&list->spokes, &s, &number));
        if (number == known)
            KOSHI_APPEND(list->spokes.arena, list->sums->factors.items, list->sums->factors.count,
                         (koshi_sample_factor){a, {s.at[0], s.at[1], s.at[2]}, edge->scale[KOSHI_E]});
    }
    return KOSHI_OK;
}

static koshi_status list_spokes(spoke_list *list) {
    const koshi_problem *problem = list->problem;
    for (int s = 0; s < problem->model.geometry.count; s++)
        if (problem->solids[s].material != KOSHI_CONDUCTOR)
            KOSHI_APPEND(list->spokes.arena, list->cutters, list->cutter_count, s);
    return koshi_visit_wires(problem, add_spokes, list);
}

static koshi_status read_sums(void *context, koshi_index offset, koshi_index count, float *out) {
    koshi_stepper *stepper = context;
    return stepper->backend->read_spectra(stepper, offset, count, out);
}

koshi_status koshi_collect_fields(const koshi_problem *problem, koshi_stepper *stepper, koshi_recording *recording,
                                  koshi_run_record *run) {
    koshi_sums sums = {&problem->model, stepper->device.threads, read_sums, stepper};
    KOSHI_TRY(koshi_collect_surface(&sums, recording, run));
    koshi_arena scratch = {.diag = koshi_diagnostics_of(problem)};
    spoke_list spokes = {problem, {&scratch, sizeof(spoke)}, &sums};
    koshi_status status = problem->region_count ? list_spokes(&spokes) : KOSHI_OK;
    status = status == KOSHI_OK ? koshi_collect_regions(&sums, recording, run) : status;
    koshi_arena_release(&scratch);
    return status;
}

koshi_status koshi_record_outline(const koshi_problem *problem, koshi_recording *recording) {
    KOSHI_NEW(problem->model.scope.arena, recording->outline, 1);
    return koshi_trace_outline(problem, recording->outline);
}

static koshi_status describe_job(koshi_job *job, koshi_variation variation, bool with_outline, koshi_recording *out,
                                 uint64_t *plan_fingerprint) {
    koshi_problem *problem;
    KOSHI_NEW(job->arena, problem, 1);
    KOSHI_TRY(koshi_outline_varied_problem(&job->scope, job->input.root, variation, problem));
    KOSHI_TRY(koshi_paint_fdtd(job, problem, false, NULL));
    KOSHI_TRY(koshi_begin_recording(problem, out));
    if (plan_fingerprint)
        *plan_fingerprint = koshi_problem_fingerprint(problem);
    return with_outline ? koshi_record_outline(problem, out) : KOSHI_OK;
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

koshi_status koshi_draw_problem(const koshi_problem *problem, koshi_report *report) {
    koshi_recording recording;
    koshi_material_grid sections[3];
    KOSHI_TRY(koshi_begin_recording(problem, &recording));
    KOSHI_TRY(koshi_record_outline(problem, &recording));
    recording.memory_bytes = koshi_plan_bytes(&problem->plan);
    for (int normal = 0; normal < 3; normal++)
        KOSHI_TRY(koshi_cut_section(problem, recording.outline, normal, koshi_section_plane(&recording, normal),
                                    &sections[normal]));
    return koshi_draw_model(&problem->model, &recording, sections, report);
}
