#include "postproc/fdtd/recording_file.h"

#include "common/numbers.h"
#include "postproc/fdtd/far_field.h"
#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/port_waves.h"

#include <errno.h>
#include <string.h>

static const char MAGIC[16] = "koshi recording\n";

#define NUMBERS(s, ...) transfer_numbers(s, (double *const[]){__VA_ARGS__, NULL})

static void transfer_numbers(koshi_archive *s, double *const *numbers) {
    for (; *numbers; numbers++)
        KOSHI_ARCHIVE(s, **numbers);
}

/* The length of a list and, when reading, room for its items. Each stands for a byte of the file at least. */
static void *transfer_length(koshi_archive *s, void *items, int *count, size_t size) {
    koshi_archive_count(s, count, s->reading ? (int)fmin(1e8, (double)(s->length - s->position)) : INT32_MAX);
    if (s->reading && !(items = koshi_allocate(s->arena, (size_t)*count, size))) {
        s->status = KOSHI_ENOMEM;
        *count = 0;
    }
    return items;
}

/* A list whose items hold neither pointers nor padding. */
static void *transfer_plain(koshi_archive *s, void *items, int *count, size_t size) {
    koshi_archive_count(s, count, INT32_MAX);
    items = koshi_archive_array(s, items, (size_t)*count, size);
    *count = s->reading && !items ? 0 : *count;
    return items;
}

float complex *koshi_transfer_phasors(koshi_archive *s, float complex *items, double count) {
    koshi_archive_require(s, count * sizeof *items <= (double)(s->length - s->position));
    if (s->status != KOSHI_OK)
        return s->reading ? NULL : items;
    if (s->reading && !(items = koshi_allocate(s->arena, (size_t)count + KOSHI_MOMENT_SLACK, sizeof *items)))
        s->status = KOSHI_ENOMEM;
    koshi_archive_bytes(s, items, (size_t)count * sizeof *items);
    return items;
}

static void transfer_mesh(koshi_archive *s, koshi_mesh *mesh) {
    KOSHI_ARCHIVE(s, mesh->dt);
    for (koshi_axis *axis = mesh->axes; axis < mesh->axes + 3; axis++) {
        koshi_archive_count(s, &axis->cells, KOSHI_MAX_AXIS_CELLS);
        axis->nodes = koshi_archive_array(s, axis->nodes, (size_t)axis->cells + 1, sizeof *axis->nodes);
        NUMBERS(s, &axis->smallest, &axis->largest, &axis->tie);
        for (int side = 0; side < 2; side++) {
            koshi_archive_count(s, (int *)&axis->wall[side], KOSHI_WALL_PERIODIC);
            koshi_archive_count(s, &axis->layers[side], INT32_MAX);
        }
    }
}

static void transfer_sources(koshi_archive *s, koshi_recording *r) {
    koshi_pulse *pulse = &r->pulse;
    koshi_archive_count(s, (int *)&pulse->shape, KOSHI_PULSE_GAUSSIAN);
    NUMBERS(s, &pulse->rate, &pulse->middle, &pulse->carrier, &pulse->peak, &pulse->end, &pulse->top_frequency,
            &pulse->phase_delay);
    koshi_archive_count(s, &r->pulse_steps, INT32_MAX);
    koshi_archive_count(s, &r->wave_count, KOSHI_MAX_WAVES);
    for (koshi_wave *wave = r->waves; wave < r->waves + r->wave_count; wave++) {
        KOSHI_ARCHIVE(s, wave->travel);
        KOSHI_ARCHIVE(s, wave->amplitude);
        KOSHI_ARCHIVE(s, wave->reference);
        KOSHI_ARCHIVE(s, wave->phase_delay);
    }
}

/* The line ports of release 1 are never written: solver/release1/ describes them anew each time. */
static void transfer_port(koshi_archive *s, koshi_recorded_port *port) {
    koshi_archive_count(s, (int *)&port->type, KOSHI_PORT_MODE);
    koshi_archive_require(s, port->type == KOSHI_PORT_LUMPED || port->type == KOSHI_PORT_MODE);
    KOSHI_ARCHIVE(s, port->edges);
    NUMBERS(s, &port->impedance, &port->amplitude, &port->feed.reference_plane);
}

static void transfer_values(koshi_archive *s, koshi_values *list) {
    list->values = transfer_plain(s, list->values, &list->count, sizeof(double));
}

static void transfer_modes(koshi_archive *s, koshi_port_modes *modes) {
    koshi_archive_count(s, &modes->axis, 2);
    KOSHI_ARCHIVE(s, modes->direction);
    koshi_archive_count(s, &modes->node, KOSHI_MAX_AXIS_CELLS);
    KOSHI_ARCHIVE(s, modes->depth);
    koshi_archive_count(s, &modes->graded_cells, KOSHI_MAX_AXIS_CELLS);
    koshi_archive_count(s, &modes->count, KOSHI_MOST_MODES);
    koshi_archive_count(s, &modes->lines, modes->count);
    KOSHI_ARCHIVE(s, modes->ports);
    koshi_archive_count(s, &modes->fringes, KOSHI_MOST_FRINGES);
    koshi_archive_count(s, &modes->first_signal, INT32_MAX);
    koshi_archive_count(s, &modes->voltage_shapes, 1000);
    koshi_archive_count(s, &modes->current_shapes, 1000);
    transfer_values(s, &modes->frequencies);
    modes->table = koshi_archive_array(s, modes->table, (size_t)modes->frequencies.count,
                                       (size_t)koshi_row_of(modes).size * sizeof *modes->table);
    for (int d = 0; d < 2; d++) {
        koshi_archive_count(s, &modes->high[d], KOSHI_MAX_AXIS_CELLS);
        koshi_archive_count(s, &modes->low[d], modes->high[d]);
    }
    modes->pictures =
        koshi_archive_array(s, modes->pictures, (size_t)modes->count * koshi_picture_floats(modes), sizeof(float));
}

static void transfer_box(koshi_archive *s, koshi_values *frequencies, int low[3], int high[3]) {
    transfer_values(s, frequencies);
    for (int a = 0; a < 3; a++) {
        koshi_archive_count(s, &high[a], KOSHI_MAX_AXIS_CELLS);
        koshi_archive_count(s, &low[a], high[a]);
    }
}

static void transfer_monitors(koshi_archive *s, koshi_recording *r) {
    transfer_box(s, &r->surface.frequencies, r->surface.low, r->surface.high);
    for (int face = 0; face < 6; face++) {
        int present = r->surface.has_face[face / 2][face % 2];
        koshi_archive_count(s, &present, 1);
        r->surface.has_face[face / 2][face % 2] = present;
    }
    r->regions = transfer_length(s, r->regions, &r->region_count, sizeof *r->regions);
    for (int n = 0; n < r->region_count; n++) {
        koshi_archive_count(s, &r->regions[n].field, KOSHI_H);
        transfer_box(s, &r->regions[n].frequencies, r->regions[n].low, r->regions[n].high);
    }
}

void koshi_transfer_description(koshi_archive *s, koshi_recording *r) {
    NUMBERS(s, &r->band[0], &r->band[1], &r->refinement);
    transfer_mesh(s, &r->mesh);
    koshi_archive_count(s, &r->step_limit, INT32_MAX);
    transfer_sources(s, r);
    koshi_archive_count(s, &r->together, 1);
    r->ports.items = transfer_length(s, r->ports.items, &r->ports.count, sizeof *r->ports.items);
    for (int port = 0; port < r->ports.count; port++)
        transfer_port(s, &r->ports.items[port]);
    r->modes.items = transfer_length(s, r->modes.items, &r->modes.count, sizeof *r->modes.items);
    for (int n = 0; n < r->modes.count && s->status == KOSHI_OK; n++)
        transfer_modes(s, &r->modes.items[n]);
    r->loads.items = transfer_plain(s, r->loads.items, &r->loads.count, sizeof *r->loads.items);
    r->probes.items = transfer_plain(s, r->probes.items, &r->probes.count, sizeof *r->probes.items);
    koshi_archive_count(s, &r->hidden_probes, 2);
    koshi_archive_count(s, &r->signal_count, INT32_MAX);
    koshi_archive_count(s, &r->watch.count, 1000);
    koshi_archive_count(s, &r->watch.interval, 1000);
    koshi_archive_count(s, &r->watch.first, r->watch.interval);
    koshi_archive_require(s, r->watch.count == 0 || r->watch.first > 0);
    koshi_watch *watch = &r->watch;
    watch->gauges.items = transfer_plain(s, watch->gauges.items, &watch->gauges.count, sizeof(koshi_gauge));
    koshi_archive_require(s, watch->gauges.count <= watch->count);
    transfer_monitors(s, r);
}

static void transfer_outline(koshi_archive *s, koshi_recording *r) {
    int present = r->outline != NULL;
    r->outline = transfer_length(s, r->outline, &present, sizeof *r->outline);
    if (!present) {
        r->outline = NULL;
        return;
    }
    KOSHI_ARCHIVE(s, r->outline->low);
    KOSHI_ARCHIVE(s, r->outline->high);
    r->outline->facets = transfer_plain(s, r->outline->facets, &r->outline->count, sizeof *r->outline->facets);
}

static void transfer_interior(koshi_archive *s, koshi_interior *interior) {
    koshi_recorded_losses *losses = &interior->losses;
    koshi_tissue *tissue = &interior->tissue;
    koshi_recorded_metal *metal = &interior->metal;
    transfer_values(s, &losses->frequencies);
    losses->sinks.items = transfer_length(s, losses->sinks.items, &losses->sinks.count, sizeof(koshi_sink));
    for (int n = 0; n < losses->sinks.count; n++) {
        losses->sinks.items[n].name = koshi_archive_text(s, losses->sinks.items[n].name);
        koshi_archive_count(s, (int *)&losses->sinks.items[n].kind, KOSHI_SINK_PORTS);
    }
    transfer_box(s, &tissue->frequencies, tissue->low, tissue->high);
    tissue->masses = koshi_archive_array(s, tissue->masses, koshi_tissue_cells(tissue), sizeof(float));
    tissue->fills = koshi_archive_array(s, tissue->fills, koshi_tissue_cells(tissue), sizeof(float));
    transfer_values(s, &metal->frequencies);
    metal->edges.items = transfer_plain(s, metal->edges.items, &metal->edges.count, sizeof(koshi_metal_edge));
    metal->faces.items = transfer_plain(s, metal->faces.items, &metal->faces.count, sizeof(koshi_metal_face));
}

static void transfer_run(koshi_archive *s, const koshi_recording *r, koshi_run_record *run) {
    koshi_archive_count(s, &run->steps, INT32_MAX);
    koshi_archive_count(s, &run->converged, KOSHI_ENDED_BY_STALL);
    run->tests = transfer_plain(s, run->tests, &run->test_count, sizeof *run->tests);
    run->signals = koshi_archive_array(s, run->signals, (size_t)run->steps, (size_t)r->signal_count * sizeof(double));
    const size_t watched = s->status == KOSHI_OK ? koshi_watched_values(&r->watch, run->steps) : 0;
    run->watched = koshi_archive_array(s, run->watched, watched, sizeof *run->watched);
    koshi_modes *tail = &run->tail;
    tail->channels = r->signal_count;
    koshi_archive_count(s, &tail->step, run->steps);
    tail->poles = transfer_plain(s, tail->poles, &tail->count, sizeof *tail->poles);
    tail->amplitudes = koshi_archive_array(s, tail->amplitudes, (size_t)tail->count,
                                           (size_t)tail->channels * sizeof *tail->amplitudes);
    run->moments = koshi_transfer_phasors(s, run->moments, (double)koshi_moment_count(r));
    run->outflow = koshi_archive_array(s, run->outflow, (size_t)r->surface.frequencies.count, sizeof(double));
    if (r->has_exact_wave)
        run->extinction = koshi_archive_array(s, run->extinction, (size_t)r->surface.frequencies.count, sizeof(double));
    const koshi_interior *inner = &r->interior;
    run->losses = koshi_archive_array(s, run->losses, (size_t)inner->losses.frequencies.count,
                                      (size_t)inner->losses.sinks.count * sizeof(double));
    run->absorbed = koshi_archive_array(s, run->absorbed, (size_t)inner->tissue.frequencies.count,
                                        koshi_tissue_cells(&inner->tissue) * sizeof(float));
    run->currents =
        koshi_transfer_phasors(s, run->currents, (double)inner->metal.frequencies.count * inner->metal.edges.count);
    int regions = r->region_count;
    run->regions = transfer_length(s, run->regions, &regions, sizeof(float complex *));
    koshi_archive_require(s, regions == r->region_count);
    for (int n = 0; n < regions && s->status == KOSHI_OK; n++) {
        const koshi_region *region = &r->regions[n];
        run->regions[n] = koshi_transfer_phasors(
            s, run->regions[n], 3.0 * region->frequencies.count * (double)koshi_node_count(region->low, region->high));
    }
    regions = r->has_exact_wave ? r->region_count : 0;
    run->incident = transfer_length(s, run->incident, &regions, sizeof(float complex *));
    koshi_archive_require(s, regions == (r->has_exact_wave ? r->region_count : 0));
    for (int n = 0; n < regions && s->status == KOSHI_OK; n++) {
        const koshi_region *region = &r->regions[n];
        run->incident[n] = koshi_transfer_phasors(
            s, run->incident[n], 3.0 * region->frequencies.count * (double)koshi_node_count(region->low, region->high));
    }
}

static void transfer_surroundings(koshi_archive *s, koshi_recording *r) {
    koshi_layers *layers = &r->layers;
    koshi_archive_count(s, &r->has_exact_wave, 1);
    koshi_archive_count(s, &r->has_bloch_walls, 1);
    KOSHI_ARCHIVE(s, r->signal_band);
    koshi_archive_count(s, &layers->normal, 2);
    koshi_archive_count(s, &layers->is_cell, 1);
    layers->strata.items = transfer_plain(s, layers->strata.items, &layers->strata.count, sizeof(koshi_stratum));
    r->floquet.items = transfer_plain(s, r->floquet.items, &r->floquet.count, sizeof *r->floquet.items);
}

void koshi_transfer_recording(koshi_archive *s, koshi_recording *r) {
    koshi_transfer_description(s, r);
    KOSHI_ARCHIVE(s, r->device);
    r->device[sizeof r->device - 1] = '\0';
    NUMBERS(s, &r->setup_s, &r->solve_s, &r->memory_bytes);
    r->warnings.items = transfer_length(s, r->warnings.items, &r->warnings.count, sizeof(const char *));
    for (int w = 0; w < r->warnings.count; w++)
        r->warnings.items[w] = koshi_archive_text(s, r->warnings.items[w]);
    transfer_outline(s, r);
    transfer_interior(s, &r->interior);
    transfer_surroundings(s, r);
    for (int a = 0; a < 3; a++)
        koshi_archive_count(s, &r->orders[a],
                            r->layers.strata.count && a == r->layers.normal ? KOSHI_MAX_AXIS_CELLS + 1
                                                                            : KOSHI_MOST_MOMENTS);
    r->runs = transfer_length(s, r->runs, &r->run_count, sizeof *r->runs);
    for (int n = 0; n < r->run_count && s->status == KOSHI_OK; n++)
        transfer_run(s, r, &r->runs[n]);
    koshi_archive_checksum(s);
}

koshi_status koshi_save_recording(koshi_folder *folder, const char *name, koshi_recording *recording) {
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    koshi_archive s = {folder->arena, file.stream, .format = KOSHI_RECORDING_FORMAT};
    koshi_archive_bytes(&s, (void *)MAGIC, sizeof MAGIC);
    KOSHI_ARCHIVE(&s, s.format);
    KOSHI_ARCHIVE(&s, recording->fingerprint);
    koshi_transfer_recording(&s, recording);
    return koshi_file_commit(&file, folder->arena->diag);
}

koshi_status koshi_open_recording(koshi_arena *arena, const char *path, koshi_archive *out, uint64_t *fingerprint) {
    const koshi_position where = {path, 0, 0};
    *out = (koshi_archive){arena, koshi_open_file(path, "rb"), .reading = true};
    if (!out->file)
        return koshi_refuse(arena->diag, where, "cannot read the recording: %s; solve the model first",
                            strerror(errno));
    fseeko(out->file, 0, SEEK_END);
    out->length = (size_t)ftello(out->file);
    rewind(out->file);
    char magic[sizeof MAGIC] = "";
    KOSHI_ARCHIVE(out, magic);
    KOSHI_ARCHIVE(out, out->format);
    KOSHI_ARCHIVE(out, *fingerprint);
    const bool is_recording = out->status == KOSHI_OK && memcmp(magic, MAGIC, sizeof magic) == 0;
    if (is_recording && out->format >= 1 && out->format <= KOSHI_RECORDING_FORMAT)
        return KOSHI_OK;
    fclose(out->file);
    if (!is_recording)
        return koshi_refuse(arena->diag, where, "this is not a recording that koshi wrote; solve the model again");
    return koshi_refuse(arena->diag, where,
                        "this recording has format %d, which this koshi does not read; use a later koshi, or solve the "
                        "model again",
                        out->format);
}

static bool is_node(const koshi_mesh *mesh, int axis, int64_t node) {
    return node >= 0 && node <= mesh->axes[axis].cells;
}

static bool holds_box(const koshi_mesh *mesh, const int low[3], const int high[3]) {
    bool holds = true;
    for (int a = 0; a < 3; a++)
        holds = holds && is_node(mesh, a, low[a]) && is_node(mesh, a, high[a]) && low[a] <= high[a];
    return holds;
}

static bool holds_edges(const koshi_mesh *mesh, const koshi_edge_row *rows, int count) {
    bool holds = true;
    for (int n = 0; n < count; n++)
        holds = holds && rows[n].axis >= 0 && rows[n].axis < 3 && holds_box(mesh, rows[n].at, rows[n].at) &&
                is_node(mesh, rows[n].axis, (int64_t)rows[n].at[rows[n].axis] + rows[n].count);
    return holds;
}

static bool mesh_is_sound(const koshi_mesh *mesh) {
    bool sound = mesh->dt > 0 && isfinite(mesh->dt);
    for (const koshi_axis *axis = mesh->axes; axis < mesh->axes + 3; axis++) {
        sound = sound && axis->cells > 0 && isfinite(koshi_extent(axis));
        for (int cell = 0; sound && cell < axis->cells; cell++)
            sound = axis->nodes[cell] < axis->nodes[cell + 1];
    }
    return sound;
}

static bool modes_are_sound(const koshi_recording *r, const koshi_port_modes *modes) {
    const koshi_values *list = &modes->frequencies;
    bool sound = modes->count > 0 && modes->direction * (int64_t)modes->direction == 1 &&
                 list->count >= KOSHI_LEAST_MODE_ROWS && is_node(&r->mesh, modes->axis, modes->node);
    for (int f = 0; f < list->count; f++)
        sound = sound && list->values[f] > (f ? list->values[f - 1] : 0) && isfinite(list->values[f]);
    for (int d = 0; d < 2; d++)
        sound = sound && modes->low[d] < modes->high[d] &&
                is_node(&r->mesh, koshi_other_axis(modes->axis, d), modes->high[d]);
    for (int m = 0; m < modes->count; m++)
        sound = sound && modes->ports[m] >= 0 && modes->ports[m] < r->ports.count &&
                r->ports.items[modes->ports[m]].type == KOSHI_PORT_MODE;
    return sound;
}

static bool circuits_are_sound(const koshi_recording *r) {
    int signals = 2 * r->ports.count + r->probes.count + r->hidden_probes;
    bool sound = r->hidden_probes == 0 || (r->hidden_probes == 2 && r->probes.count > 0);
    for (int n = 0; n < r->ports.count; n++) {
        const koshi_recorded_port *port = &r->ports.items[n];
        sound = sound && holds_edges(&r->mesh, &port->edges, 1) &&
                (!koshi_feed_signals(port->type) || port->feed.first_signal == signals) &&
                (port->type != KOSHI_PORT_MODE || koshi_modes_of_port(r, n, &(int){0})) &&
                (port->type != KOSHI_PORT_MICROSTRIP || port->feed.statics.count > 0);
        for (int s = 0; s < KOSHI_FEED_STATIONS; s++)
            sound = sound && is_node(&r->mesh, port->feed.axis, port->feed.stations[s]);
        signals += koshi_feed_signals(port->type);
    }
    for (int n = 0; n < r->modes.count && sound; n++) {
        sound = modes_are_sound(r, &r->modes.items[n]) && r->modes.items[n].first_signal == signals;
        signals += r->modes.items[n].voltage_shapes + r->modes.items[n].current_shapes;
    }
    return sound && signals == r->signal_count && holds_edges(&r->mesh, r->loads.items, r->loads.count) &&
           holds_edges(&r->mesh, r->probes.items, r->probes.count);
}

static bool interior_is_sound(const koshi_mesh *mesh, const koshi_interior *interior) {
    const koshi_recorded_metal *metal = &interior->metal;
    bool sound = holds_box(mesh, interior->tissue.low, interior->tissue.high) &&
                 (interior->tissue.frequencies.count == 0 || koshi_tissue_cells(&interior->tissue) > 0);
    for (int n = 0; n < metal->edges.count; n++) {
        const int *at = metal->edges.items[n].at;
        sound = sound && holds_edges(mesh, &(koshi_edge_row){metal->edges.items[n].axis, {at[0], at[1], at[2]}, 1}, 1);
    }
    for (int n = 0; n < metal->faces.count; n++) {
        const koshi_metal_face *face = &metal->faces.items[n];
        sound = sound && face->normal >= 0 && face->normal < 3 && holds_box(mesh, face->at, face->at);
        for (int a = 0; a < 3; a++)
            sound = sound && is_node(mesh, a, (int64_t)face->at[a] + (a != face->normal));
        for (int e = 0; e < 4; e++)
            sound = sound && face->edges[e / 2][e % 2] >= 0 && face->edges[e / 2][e % 2] < metal->edges.count;
    }
    return sound;
}

static bool layers_are_sound(const koshi_recording *r) {
    const int64_t slots = r->mesh.axes[r->layers.normal].cells + 1;
    return r->layers.strata.count == 0 ||
           (r->layers.strata.count == slots * r->surface.frequencies.count && r->orders[r->layers.normal] == slots);
}

bool koshi_recording_is_sound(const koshi_recording *r, const koshi_model *model) {
    bool sound = mesh_is_sound(&r->mesh) && layers_are_sound(r) && r->ports.count == model->ports.count &&
                 r->probes.count == model->probes.count && circuits_are_sound(r) &&
                 r->run_count == koshi_runs_in_all(r) &&
                 (r->ports.count == 0 || koshi_port_of_run(r, 0) < r->ports.count) &&
                 holds_box(&r->mesh, r->surface.low, r->surface.high) && interior_is_sound(&r->mesh, &r->interior);
    for (int n = 0; n < r->region_count; n++)
        sound = sound && holds_box(&r->mesh, r->regions[n].low, r->regions[n].high);
    for (int n = 0; r->outline && n < r->outline->count; n++) {
        const koshi_facet *facet = &r->outline->facets[n];
        sound = sound && holds_box(&r->mesh, facet->low, facet->high) && facet->material >= 0 &&
                facet->material < model->materials.count;
    }
    return sound;
}
