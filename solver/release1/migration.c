#include "solver/release1/migration.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "postproc/fdtd/far_field.h"
#include "solver/release1/automatic_mesh.h"
#include "solver/release1/ports.h"
#include "solver/release1/reader.h"

#include <string.h>

/* Room for `count` items, each of which stands for a byte of the file at least. */
static void *make_room(koshi_archive *s, int count, size_t size) {
    koshi_archive_require(s, (size_t)count <= s->length - s->position);
    void *items = s->status == KOSHI_OK ? koshi_allocate(s->arena, (size_t)count, size) : NULL;
    s->status = items || s->status != KOSHI_OK ? s->status : KOSHI_ENOMEM;
    return items;
}

static void read_box(koshi_archive *s, koshi_values *frequencies, int low[3], int high[3]) {
    koshi_archive_count(s, &frequencies->count, KOSHI_MAX_VALUES);
    frequencies->values = koshi_archive_array(s, NULL, (size_t)frequencies->count, sizeof(double));
    for (int a = 0; a < 3; a++) {
        koshi_archive_count(s, &high[a], R1_MAX_AXIS_CELLS);
        koshi_archive_count(s, &low[a], high[a]);
    }
}

static void read_run(koshi_archive *s, const koshi_recording *r, koshi_run_record *run) {
    koshi_archive_count(s, &run->steps, INT32_MAX);
    koshi_archive_count(s, &run->converged, 1);
    koshi_archive_count(s, &run->test_count, INT32_MAX);
    run->tests = make_room(s, run->test_count, sizeof *run->tests);
    for (int t = 0; run->tests && t < run->test_count; t++) {
        KOSHI_ARCHIVE(s, run->tests[t].steps);
        KOSHI_ARCHIVE(s, run->tests[t].mean);
    }
    run->signals = koshi_archive_array(s, NULL, (size_t)run->steps, (size_t)r->signal_count * sizeof(double));
    run->moments = koshi_transfer_phasors(s, NULL, (double)koshi_moment_count(r));
    run->outflow = koshi_archive_array(s, NULL, (size_t)r->surface.frequencies.count, sizeof(double));
    run->regions = make_room(s, r->region_count, sizeof(float complex *));
    for (int n = 0; run->regions && n < r->region_count; n++) {
        const double nodes = (double)koshi_node_count(r->regions[n].low, r->regions[n].high);
        run->regions[n] = koshi_transfer_phasors(s, NULL, 3 * nodes * r->regions[n].frequencies.count);
    }
}

void koshi_read_release1_recording(koshi_archive *s, koshi_recording *out) {
    KOSHI_ARCHIVE(s, out->band);
    KOSHI_ARCHIVE(s, out->refinement);
    koshi_archive_bytes(s, out->device, 200);
    out->device[199] = '\0';
    koshi_pulse *pulse = &out->pulse;
    double *const numbers[] = {&out->setup_s, &out->solve_s,        &out->memory_bytes, &out->mesh.dt,
                               &pulse->rate,  &pulse->middle,       &pulse->carrier,    &pulse->peak,
                               &pulse->end,   &pulse->top_frequency};
    for (size_t n = 0; n < KOSHI_COUNT(numbers); n++)
        KOSHI_ARCHIVE(s, *numbers[n]);
    koshi_archive_count(s, (int *)&pulse->shape, 2);
    int *const counts[] = {&out->pulse_steps, &out->signal_count, &out->run_count, &out->region_count};
    for (size_t n = 0; n < KOSHI_COUNT(counts); n++)
        koshi_archive_count(s, counts[n], INT32_MAX);
    out->step_limit = out->pulse_steps; /* so it is under OpenFDTD's rules, whose log alone shows the limit */
    read_box(s, &out->surface.frequencies, out->surface.low, out->surface.high);
    for (int face = 0, present = 0; face < 6; face++) {
        koshi_archive_count(s, &present, 1);
        out->surface.has_face[face / 2][face % 2] = present;
    }
    for (int a = 0; a < 3; a++)
        koshi_archive_count(s, &out->orders[a], KOSHI_MOST_MOMENTS);
    out->regions = make_room(s, out->region_count, sizeof *out->regions);
    for (int n = 0; out->regions && n < out->region_count; n++) {
        koshi_archive_count(s, &out->regions[n].field, KOSHI_H);
        read_box(s, &out->regions[n].frequencies, out->regions[n].low, out->regions[n].high);
    }
    out->runs = make_room(s, out->run_count, sizeof *out->runs);
    for (int n = 0; n < out->run_count && s->status == KOSHI_OK; n++)
        read_run(s, out, &out->runs[n]);
    koshi_archive_checksum(s);
}

static koshi_status copy_mesh(koshi_arena *arena, const r1_mesh *mesh, koshi_mesh *out) {
    for (int a = 0; a < 3; a++) {
        const r1_axis *axis = &mesh->axes[a];
        out->axes[a] = (koshi_axis){.cells = axis->cells,
                                    .smallest = axis->smallest,
                                    .largest = axis->largest,
                                    .tie = axis->tie,
                                    .wall = {axis->wall[0], axis->wall[1]},
                                    .layers = {axis->layers[0], axis->layers[1]}};
        KOSHI_NEW(arena, out->axes[a].nodes, axis->cells + 1);
        memcpy(out->axes[a].nodes, axis->nodes, ((size_t)axis->cells + 1) * sizeof *axis->nodes);
    }
    return KOSHI_OK;
}

/* The plane wave, timed at the mesh's centre, and its image in a reflecting wall that it runs towards. Its phase is
 * zero at the origin, or under OpenFDTD's rules at that centre. */
static void add_waves(const r1_problem *problem, koshi_recording *out) {
    const r1_plane_wave *given = &problem->model.plane_wave;
    koshi_wave *wave = &out->waves[out->wave_count++];
    double basis[3][3];
    koshi_spherical_basis(given->theta, given->phi, basis);
    for (int a = 0; a < 3; a++) {
        wave->travel[a] = -basis[0][a];
        wave->amplitude[a] = given->along_phi ? basis[2][a] : -basis[1][a];
        wave->amplitude[3 + a] = given->along_phi ? basis[1][a] : basis[2][a];
        wave->reference[a] = problem->mesh.axes[a].nodes[0] + r1_extent(&problem->mesh.axes[a]) / 2;
        wave->phase_delay += problem->model.openfdtd ? 0 : basis[0][a] * wave->reference[a] / KOSHI_C0;
    }
    out->pulse.phase_delay = wave->phase_delay;
    for (int face = 0; face < 6 && out->wave_count == 1; face++) {
        const int a = face / 2;
        const r1_axis *axis = &problem->mesh.axes[a];
        if (!koshi_wall_reflects(axis->wall[face % 2]) || wave->travel[a] == 0)
            continue;
        koshi_wave *image = &out->waves[out->wave_count++];
        *image = *wave;
        image->travel[a] = -wave->travel[a];
        image->reference[a] = 2 * axis->nodes[face % 2 * axis->cells] - wave->reference[a];
        for (int component = 0; component < 6; component++)
            if (koshi_is_centred(component, a) == (axis->wall[face % 2] == KOSHI_WALL_PMC))
                image->amplitude[component] = -wave->amplitude[component];
    }
}

static koshi_edge_row edges_of(const r1_gap *gap) {
    return (koshi_edge_row){gap->axis, {gap->at[0], gap->at[1], gap->at[2]}, gap->count};
}

static koshi_status copy_poles(koshi_arena *arena, koshi_resonance **poles, int count) {
    const koshi_resonance *given = *poles;
    KOSHI_NEW(arena, *poles, count);
    for (int p = 0; p < count; p++)
        (*poles)[p] = given[p];
    return KOSHI_OK;
}

static koshi_status add_port(koshi_arena *arena, const r1_problem *problem, int port, koshi_recorded_port *out) {
    const r1_lumped *given = &problem->model.ports.items[port];
    const r1_feed_line *line = &problem->ports[port].line;
    koshi_recorded_feed *feed = &out->feed;
    *out = (koshi_recorded_port){.type = given->type,
                                 .edges = edges_of(&problem->ports[port]),
                                 .impedance = given->impedance,
                                 .amplitude = given->amplitude};
    *feed = (koshi_recorded_feed){.axis = line->axis,
                                  .direction = line->direction,
                                  .stations = {line->stations[0], line->stations[1], line->stations[2]},
                                  .reference_plane = given->from[line->axis] + line->direction * given->deembed,
                                  .is_lumped = line->is_lumped,
                                  .cutoff = line->cutoff};
    for (int n = 0; n < line->statics_count; n++)
        KOSHI_APPEND(arena, feed->statics.items, feed->statics.count, line->statics[n]);
    if (given->type != KOSHI_PORT_WAVEGUIDE)
        return KOSHI_OK;
    feed->filling = problem->model.materials.items[line->filling];
    KOSHI_TRY(copy_poles(arena, &feed->filling.debye.items, feed->filling.debye.count));
    KOSHI_TRY(copy_poles(arena, &feed->filling.drude.items, feed->filling.drude.count));
    return copy_poles(arena, &feed->filling.lorentz.items, feed->filling.lorentz.count);
}

static koshi_status add_circuits(koshi_arena *arena, const r1_problem *problem, koshi_recording *out) {
    const r1_model *model = &problem->model;
    out->together = model->together;
    for (int n = 0; n < model->loads.count; n++)
        KOSHI_APPEND(arena, out->loads.items, out->loads.count, edges_of(&problem->loads[n]));
    for (int n = 0; n < model->probes.count; n++)
        KOSHI_APPEND(arena, out->probes.items, out->probes.count, edges_of(&problem->probes[n]));
    out->ports.count = model->ports.count;
    KOSHI_NEW(arena, out->ports.items, out->ports.count);
    int signal = out->signal_count;
    for (int port = out->ports.count - 1; port >= 0; port--) {
        KOSHI_TRY(add_port(arena, problem, port, &out->ports.items[port]));
        signal -= koshi_feed_signals(out->ports.items[port].type);
        out->ports.items[port].feed.first_signal = signal;
    }
    out->hidden_probes = signal - 2 * out->ports.count - out->probes.count;
    return KOSHI_OK;
}

static koshi_status complete(koshi_arena *scratch, const koshi_model *present, koshi_recording *recording) {
    r1_problem *problem;
    KOSHI_NEW(scratch, problem, 1);
    r1_model *model = &problem->model;
    *model = (r1_model){.scope = present->scope,
                        .band = {recording->band[0], recording->band[1]},
                        .refinement = recording->refinement,
                        .attachments = present->attachments.items,
                        .attachment_count = present->attachments.count};
    model->scope.arena = scratch;
    KOSHI_TRY(r1_read_model(present->origin.node, model));
    bool has_feeds = false;
    for (int port = 0; port < model->ports.count; port++)
        has_feeds = has_feeds || model->ports.items[port].type != KOSHI_PORT_LUMPED;
    if (has_feeds || r1_is_automatic(model, 0) || r1_is_automatic(model, 1) || r1_is_automatic(model, 2))
        KOSHI_TRY(r1_complete_geometry(model));
    KOSHI_TRY(r1_make_mesh(model, &problem->mesh));
    KOSHI_TRY(r1_place_gaps(problem));
    if (has_feeds)
        KOSHI_TRY(r1_inspect_feeds(problem));
    if (model->plane_wave.origin.node)
        add_waves(problem, recording);
    KOSHI_TRY(copy_mesh(present->scope.arena, &problem->mesh, &recording->mesh));
    return add_circuits(present->scope.arena, problem, recording);
}

koshi_status koshi_complete_release1_recording(const koshi_model *model, koshi_recording *recording) {
    if (recording->band[1] == 0) {
        recording->band[0] = model->lowest_frequency;
        recording->band[1] = model->highest_frequency;
        recording->refinement = 1;
    }
    koshi_arena scratch = {.diag = model->scope.arena->diag};
    const koshi_status status = complete(&scratch, model, recording);
    koshi_arena_release(&scratch);
    return status;
}
