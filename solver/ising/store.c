#include "solver/ising/store.h"

#include "common/numbers.h"
#include "parser/ising/dynamics.h"

#include <string.h>

#define STORE_FILE "samples.bin"

static uint64_t hash_numbers(uint64_t hash, const double *numbers, size_t count) {
    for (size_t n = 0; n < count; n++) {
        unsigned char bytes[sizeof *numbers];
        memcpy(bytes, &numbers[n], sizeof bytes);
        hash = koshi_hash(hash, bytes, sizeof bytes);
    }
    return hash;
}

static uint64_t hash_basics(const koshi_ising_study *study, bool with_length) {
    const koshi_ising_model *model = &study->model;
    const koshi_ising_setting *s = &model->setting;
    const double warmup = with_length ? (double)s->warmup : 0, steps = with_length ? (double)s->steps : 0;
    const double facts[] = {s->size[0],   s->size[1], s->size[2], s->boundary, s->coupling,     s->field,
                            s->algorithm, s->cold,    warmup,     steps,       (double)s->seed, model->replicas};
    const uint64_t hash = hash_numbers(hash_numbers(KOSHI_HASH_START, facts, KOSHI_COUNT(facts)), model->beta.values,
                                       (size_t)model->beta.count);
    const int64_t bin_steps = study->records->series.bin_steps;
    return with_length && bin_steps > 1 ? koshi_hash(hash, &bin_steps, sizeof bin_steps) : hash;
}

uint64_t koshi_ising_fingerprint(const koshi_ising_study *study, koshi_ising_layout layout) {
    const koshi_ising_model *model = &study->model;
    uint64_t hash = hash_basics(study, layout == KOSHI_ISING_SAMPLES || layout == KOSHI_ISING_RELEASE_1_SAMPLES);
    if (layout >= KOSHI_ISING_RELEASE_1_SAMPLES)
        return hash;
    const double facts[] = {model->chooses_start,
                            model->chooses_turns,
                            model->setting.unpacked,
                            (double)model->exchange_every,
                            model->start_file != NULL,
                            (double)model->correlation_every,
                            model->reach,
                            model->histograms};
    hash = hash_numbers(hash, facts, KOSHI_COUNT(facts));
    for (int l = 0; koshi_ising_has_schedule(model) && l < model->legs.count; l++) {
        const koshi_ising_leg *leg = &model->legs.items[l];
        const double course[] = {isnan(leg->beta) ? -1 : leg->beta, leg->field, (double)leg->warmup,
                                 (double)leg->steps};
        hash = hash_numbers(hash, course, KOSHI_COUNT(course));
    }
    return hash;
}

static koshi_ising_layout find_layout(const koshi_ising_study *study, uint64_t fingerprint, koshi_ising_layout end) {
    for (koshi_ising_layout layout = 0; layout < end; layout++)
        if (koshi_ising_fingerprint(study, layout) == fingerprint)
            return layout;
    return KOSHI_ISING_LAYOUTS;
}

koshi_ising_layout koshi_ising_recognise(koshi_ising_study *study, uint64_t fingerprint) {
    const koshi_ising_model *model = &study->model;
    koshi_ising_layout layout = find_layout(study, fingerprint, KOSHI_ISING_RELEASE_1_SAMPLES);
    if (layout != KOSHI_ISING_LAYOUTS || koshi_ising_has_schedule(model) || model->exchange_every ||
        model->start_file || model->correlation_every || model->histograms)
        return layout;
    koshi_ising_study plain = *study;
    koshi_ising_keep_plain_dynamics(&plain.model);
    layout = find_layout(&plain, fingerprint, KOSHI_ISING_LAYOUTS);
    if (layout == KOSHI_ISING_LAYOUTS || model->setting.unpacked)
        return layout;
    study->model = plain.model;
    for (int row = 0; row < koshi_ising_row_count(model); row++) {
        koshi_ising_series *series = &study->records[row].series;
        series->setting = koshi_ising_setting_of(model, row);
        series->lattice = koshi_ising_make_lattice(&series->setting);
        series->mode_interval = koshi_ising_mode_interval(&series->setting);
    }
    return layout;
}

/* The file is this header, each temperature's records, and a checksum of all that: a CRC-32, or in format 1 an FNV-1a
 * hash. */
typedef struct {
    char format[24];
    uint64_t fingerprint;
    double flips, setup_s, solve_s;
    char device[200];
} store_header;

static const char store_format[] = "koshi ising samples 2", release_1_format[] = "koshi ising samples 1";

static void transfer_records(koshi_archive *archive, const koshi_ising_study *study, bool from_release_1) {
    const int legs = study->model.legs.count;
    for (int t = 0; t < study->model.beta.count; t++) {
        for (koshi_ising_record *record = &study->records[t * legs]; record < &study->records[(t + 1) * legs];
             record++) {
            koshi_ising_series *series = &record->series;
            koshi_ising_transfer_bins(archive, series, from_release_1 ? series->bin_room : series->bin_count,
                                      from_release_1);
            if (!from_release_1)
                koshi_ising_transfer_extras(archive, record, series->setting.steps);
        }
        koshi_archive_bytes(archive, study->stills[t].bits, study->stills[t].frame_bytes);
    }
}

koshi_status koshi_ising_store_study(const koshi_ising_study *study) {
    koshi_job *job = study->job;
    store_header header = {"", koshi_ising_fingerprint(study, KOSHI_ISING_SAMPLES), study->flips, job->setup_s,
                           job->solve_s};
    memcpy(header.format, store_format, sizeof store_format);
    snprintf(header.device, sizeof header.device, "%.*s", (int)sizeof header.device - 1, job->device);
    koshi_file output;
    KOSHI_TRY(koshi_folder_create(&job->folder, STORE_FILE, &output));
    koshi_archive archive = {job->arena, output.stream};
    KOSHI_ARCHIVE(&archive, header);
    transfer_records(&archive, study, false);
    uint32_t checksum = archive.checksum;
    KOSHI_ARCHIVE(&archive, checksum);
    return koshi_file_commit(&output, job->arena->diag);
}

/* Once all before the checksum has been read. */
static bool is_whole(koshi_archive *archive, bool from_release_1) {
    uint64_t expected = from_release_1 ? KOSHI_HASH_START : archive->checksum, found = 0;
    const size_t length = archive->position;
    if (from_release_1)
        rewind(archive->file);
    unsigned char piece[1 << 12];
    for (size_t at = 0; from_release_1 && archive->status == KOSHI_OK && at < length; at += sizeof piece) {
        const size_t count = length - at < sizeof piece ? length - at : sizeof piece;
        koshi_archive_bytes(archive, piece, count);
        expected = koshi_hash(expected, piece, count);
    }
    koshi_archive_bytes(archive, &found, from_release_1 ? sizeof(uint64_t) : sizeof(uint32_t));
    return archive->status == KOSHI_OK && found == expected;
}

koshi_status koshi_ising_load_study(koshi_ising_study *study) {
    koshi_job *job = study->job;
    const char *path = koshi_format(job->arena, "%s/" STORE_FILE, job->folder.path);
    KOSHI_NEED(path);
    const koshi_position where = {path, 0, 0};
    koshi_archive archive = {job->arena, koshi_open_file(path, "rb"), .length = SIZE_MAX, .reading = true};
    if (!archive.file)
        return koshi_refuse(job->arena->diag, where, "the run left no samples to redraw; use 'koshi run'");
    store_header header = {0};
    KOSHI_ARCHIVE(&archive, header);
    const bool from_release_1 = memcmp(header.format, release_1_format, sizeof release_1_format) == 0;
    const bool readable =
        archive.status == KOSHI_OK && (from_release_1 || memcmp(header.format, store_format, sizeof store_format) == 0);
    const bool same_model = koshi_ising_recognise(study, header.fingerprint) ==
                            (from_release_1 ? KOSHI_ISING_RELEASE_1_SAMPLES : KOSHI_ISING_SAMPLES);
    if (readable && same_model)
        transfer_records(&archive, study, from_release_1);
    const bool whole = readable && same_model && is_whole(&archive, from_release_1);
    fclose(archive.file);
    if (readable && !same_model)
        return koshi_refuse(
            job->arena->diag, where,
            "these samples are of another lattice, temperature, run or measurements than the file's; use 'koshi run'");
    if (!whole)
        return koshi_refuse(job->arena->diag, where,
                            "the file is damaged, or from another version of koshi; use 'koshi run'");
    study->flips = header.flips;
    job->setup_s = header.setup_s;
    job->solve_s = header.solve_s;
    job->started -= job->setup_s + job->solve_s;
    snprintf(job->device, sizeof job->device, "%.*s", (int)sizeof header.device - 1, header.device);
    return KOSHI_OK;
}
