#include "postproc/fdtd/recording.h"

#include "common/archive.h"
#include "common/numbers.h"
#include "postproc/fdtd/far_field.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };
static const char MAGIC[16] = "koshi recording\n";

static bool is_at(const koshi_values *list, int place, double frequency) {
    return place >= 0 && place < list->count && fabs(list->values[place] - frequency) <= 1e-9 * frequency;
}

int koshi_find_frequency_near(const koshi_values *list, double frequency, int start) {
    for (int below = start, above = start + 1; below >= 0 || above < list->count; below--, above++) {
        if (is_at(list, below, frequency))
            return below;
        if (is_at(list, above, frequency))
            return above;
    }
    return -1;
}

double complex koshi_incident_phasor(const koshi_recording *recording, int component, const int at[3], bool centred,
                                     double frequency) {
    double point[3];
    for (int a = 0; a < 3; a++)
        point[a] = koshi_position_of(&recording->mesh.axes[a], centred && a == component, at[a]);
    double complex sum = 0;
    for (const koshi_wave *wave = recording->waves; wave < recording->waves + recording->wave_count; wave++)
        if (wave->amplitude[component] != 0)
            sum += wave->amplitude[component] * cexp(-2 * I * KOSHI_PI * frequency * koshi_wave_delay(wave, point));
    return sum;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return text ? koshi_hash(hash, text, strlen(text) + 1) : hash;
}

static uint64_t hash_node(uint64_t hash, const koshi_node *node) {
    hash = hash_text(hash, node->kind == KOSHI_NODE_SCALAR ? node->text : "[");
    for (int e = 0; e < node->count; e++)
        hash = hash_node(hash_text(hash, node->entries[e].key), node->entries[e].value);
    return hash_text(hash, "]");
}

uint64_t koshi_fingerprint(const koshi_node *root) {
    static const char *const keys[] = {"units",     "parameters", "mesh",  "boundary", "pml",
                                       "materials", "geometry",   "ports", "excite",   "plane_wave",
                                       "loads",     "probes",     "rules"};
    uint64_t hash = KOSHI_HASH_START;
    for (size_t k = 0; k < KOSHI_COUNT(keys); k++)
        if (koshi_lookup(root, keys[k]))
            hash = hash_node(hash_text(hash, keys[k]), koshi_lookup(root, keys[k]));
    return hash;
}

static void check(koshi_archive *s, bool is_sound) {
    if (!is_sound && s->status == KOSHI_OK)
        s->status = KOSHI_EIO;
}

static void transfer_count(koshi_archive *s, int *count, int most) {
    KOSHI_ARCHIVE(s, *count);
    check(s, *count >= 0 && *count <= most);
    if (s->reading && s->status != KOSHI_OK)
        *count = 0;
}

/* Room for `count` items that each stand for at least `stored_size` bytes of the file. */
static void *room(koshi_archive *s, void *items, double count, size_t size, size_t stored_size) {
    if (!s->reading)
        return items;
    check(s, count * (double)stored_size <= (double)(s->length - s->position));
    if (s->status != KOSHI_OK)
        return NULL;
    if (!(items = koshi_allocate(s->arena, (size_t)count + KOSHI_MOMENT_SLACK, size)))
        s->status = KOSHI_ENOMEM;
    return items;
}

static void *transfer_array(koshi_archive *s, void *items, double count, size_t size) {
    items = room(s, items, count, size, size);
    if (items)
        koshi_archive_bytes(s, items, (size_t)count * size);
    return items;
}

static void transfer_box(koshi_archive *s, koshi_values *frequencies, int low[3], int high[3], const koshi_mesh *mesh) {
    transfer_count(s, &frequencies->count, KOSHI_MAX_FREQUENCIES);
    frequencies->values = transfer_array(s, frequencies->values, frequencies->count, sizeof(double));
    for (int a = 0; a < 3; a++) {
        transfer_count(s, &high[a], mesh ? mesh->axes[a].cells : INT32_MAX);
        transfer_count(s, &low[a], high[a]);
    }
}

static void transfer_run(koshi_archive *s, const koshi_recording *recording, koshi_run_record *run) {
    transfer_count(s, &run->steps, INT32_MAX);
    transfer_count(s, &run->converged, 1);
    transfer_count(s, &run->test_count, INT32_MAX);
    run->tests = transfer_array(s, run->tests, run->test_count, sizeof *run->tests);
    run->signals = transfer_array(s, run->signals, (double)run->steps * recording->signal_count, sizeof(double));
    run->moments = transfer_array(s, run->moments, (double)koshi_moment_count(recording), sizeof *run->moments);
    run->outflow = transfer_array(s, run->outflow, recording->surface.frequencies.count, sizeof(double));
    run->regions = room(s, run->regions, recording->region_count, sizeof(float complex *), 1);
    for (int r = 0; r < recording->region_count && s->status == KOSHI_OK; r++) {
        const koshi_region *region = &recording->regions[r];
        run->regions[r] = transfer_array(
            s, run->regions[r], 3.0 * region->frequencies.count * (double)koshi_node_count(region->low, region->high),
            sizeof(float complex));
    }
}

static void transfer_body(koshi_archive *s, koshi_recording *r, const koshi_mesh *mesh) {
    KOSHI_ARCHIVE(s, r->band);
    KOSHI_ARCHIVE(s, r->refinement);
    KOSHI_ARCHIVE(s, r->device);
    r->device[sizeof r->device - 1] = '\0';
    double *const numbers[] = {
        &r->setup_s,      &r->solve_s,       &r->memory_bytes, &r->mesh.dt,   &r->pulse.rate,
        &r->pulse.middle, &r->pulse.carrier, &r->pulse.peak,   &r->pulse.end, &r->pulse.top_frequency};
    for (size_t n = 0; n < KOSHI_COUNT(numbers); n++)
        KOSHI_ARCHIVE(s, *numbers[n]);
    transfer_count(s, (int *)&r->pulse.shape, KOSHI_PULSE_GAUSSIAN);
    transfer_count(s, &r->pulse_steps, INT32_MAX);
    transfer_count(s, &r->signal_count, INT32_MAX);
    transfer_count(s, &r->run_count, INT32_MAX);
    transfer_count(s, &r->region_count, INT32_MAX);
    transfer_box(s, &r->surface.frequencies, r->surface.low, r->surface.high, mesh);
    for (int face = 0; face < 6; face++) {
        int present = r->surface.has_face[face / 2][face % 2];
        transfer_count(s, &present, 1);
        r->surface.has_face[face / 2][face % 2] = present;
    }
    for (int a = 0; a < 3; a++)
        transfer_count(s, &r->orders[a], KOSHI_MOST_MOMENTS);
    r->regions = room(s, r->regions, r->region_count, sizeof *r->regions, 32);
    for (int n = 0; n < r->region_count && s->status == KOSHI_OK; n++) {
        transfer_count(s, &r->regions[n].field, KOSHI_H);
        transfer_box(s, &r->regions[n].frequencies, r->regions[n].low, r->regions[n].high, mesh);
    }
    r->runs = room(s, r->runs, r->run_count, sizeof *r->runs, 12);
    for (int n = 0; n < r->run_count && s->status == KOSHI_OK; n++)
        transfer_run(s, r, &r->runs[n]);
    const uint32_t computed = s->checksum;
    uint32_t stored = computed;
    KOSHI_ARCHIVE(s, stored);
    check(s, stored == computed);
}

koshi_status koshi_save_recording(koshi_folder *folder, const char *name, koshi_recording *recording) {
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    koshi_archive s = {folder->arena, file.stream};
    int version = FORMAT_VERSION;
    koshi_archive_bytes(&s, (void *)MAGIC, sizeof MAGIC);
    KOSHI_ARCHIVE(&s, version);
    KOSHI_ARCHIVE(&s, recording->fingerprint);
    transfer_body(&s, recording, NULL);
    return koshi_file_commit(&file, folder->arena->diag);
}

static koshi_status read_recording(koshi_archive *s, koshi_position where, const koshi_model *model,
                                   koshi_recording *out) {
    koshi_diagnostics *diag = s->arena->diag;
    char magic[sizeof MAGIC] = "";
    int version = 0;
    KOSHI_ARCHIVE(s, magic);
    KOSHI_ARCHIVE(s, version);
    KOSHI_ARCHIVE(s, out->fingerprint);
    if (s->status != KOSHI_OK || memcmp(magic, MAGIC, sizeof magic) != 0)
        return koshi_refuse(diag, where, "this is not a recording that koshi wrote; solve the model again");
    if (version != FORMAT_VERSION)
        return koshi_refuse(diag, where,
                            "this recording has format %d, which this koshi does not read; solve the model again",
                            version);
    if (out->fingerprint != koshi_fingerprint(model->origin.node))
        return koshi_refuse(diag, model->origin.node->where,
                            "this model differs from the one that was solved in more than its outputs, "
                            "frequencies and plots; solve it with 'koshi run'");
    const int signals = out->signal_count, runs = out->run_count;
    transfer_body(s, out, &out->mesh);
    if (s->status == KOSHI_ENOMEM)
        return KOSHI_ENOMEM;
    if (s->status != KOSHI_OK || out->signal_count != signals || out->run_count != runs)
        return koshi_refuse(diag, where, "this recording is damaged or cut short; solve the model again");
    return KOSHI_OK;
}

koshi_variation koshi_recorded_variation(const char *path) {
    FILE *file = koshi_open_file(path, "rb");
    double stored[3] = {0, 0, 0};
    int version = 0;
    const bool read = file && fseek(file, sizeof MAGIC, SEEK_SET) == 0 && fread(&version, sizeof version, 1, file) &&
                      fseek(file, sizeof(uint64_t), SEEK_CUR) == 0 && fread(stored, sizeof stored, 1, file);
    if (file)
        fclose(file);
    const bool sound =
        stored[0] > 0 && stored[1] >= stored[0] && stored[1] < 1e30 && stored[2] >= 0.1 && stored[2] <= 100;
    return read && version == FORMAT_VERSION && sound ? (koshi_variation){stored[2], {stored[0], stored[1]}}
                                                      : (koshi_variation){0};
}

koshi_status koshi_load_recording(const char *path, const koshi_model *model, koshi_recording *out) {
    const koshi_position where = {path, 0, 0};
    koshi_archive s = {model->scope.arena, koshi_open_file(path, "rb"), .reading = true};
    if (!s.file)
        return koshi_refuse(s.arena->diag, where, "cannot read the recording: %s; solve the model first",
                            strerror(errno));
    fseeko(s.file, 0, SEEK_END);
    s.length = (size_t)ftello(s.file);
    rewind(s.file);
    const koshi_status status = read_recording(&s, where, model, out);
    fclose(s.file);
    return status;
}
