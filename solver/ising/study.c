#include "solver/ising/study.h"

#include "common/numbers.h"

#include <string.h>

#define STORE_FILE "samples.bin"

koshi_status koshi_ising_read_study(koshi_job *job, koshi_ising_study *study) {
    *study = (koshi_ising_study){.job = job};
    const koshi_ising_model *model = &study->model;
    KOSHI_TRY(koshi_read_ising(&job->scope, job->input.root, &study->model));
    job->keeps_checkpoints = true; /* so that the run can be extended */
    KOSHI_NEW(job->arena, study->series, model->beta.count);
    KOSHI_NEW(job->arena, study->stills, model->beta.count);
    KOSHI_NEW(job->arena, study->steps_taken, model->beta.count);
    if (model->frames && job->options.plots)
        KOSHI_NEW(job->arena, study->animations, model->beta.count);
    koshi_ising_setting setting = model->setting;
    for (int t = 0; t < model->beta.count; t++) {
        setting.beta = model->beta.values[t];
        study->series[t] = koshi_ising_make_series(&setting, model->replicas);
        study->stills[t] = koshi_ising_make_film(&study->series[t].lattice, 1);
        if (study->animations)
            study->animations[t] = koshi_ising_make_film(&study->series[t].lattice, model->frames);
    }
    return KOSHI_OK;
}

koshi_status koshi_ising_allocate_study(koshi_ising_study *study) {
    koshi_arena *arena = study->job->arena;
    for (int t = 0; t < study->model.beta.count; t++) {
        KOSHI_TRY(koshi_ising_allocate_bins(arena, &study->series[t]));
        KOSHI_NEW(arena, study->stills[t].bits, study->stills[t].frame_bytes);
        if (study->animations)
            KOSHI_NEW(arena, study->animations[t].bits, study->animations[t].frames * study->animations[t].frame_bytes);
    }
    return KOSHI_OK;
}

double koshi_ising_study_bytes(const koshi_ising_study *study) {
    const koshi_ising_model *model = &study->model;
    const double frames = 1 + (study->animations ? model->frames : 0);
    return model->beta.count *
           ((double)koshi_ising_bin_bytes(study->series) + frames * (double)study->stills->frame_bytes);
}

/* The file is this header, each temperature's records in this machine's own layout, and a checksum of all that. */
typedef struct {
    char format[24];
    uint64_t model; /* a fingerprint of all that fixes the chains */
    double flips, setup_s, solve_s;
    char device[sizeof((koshi_job *)0)->device];
} store_header;

static const char store_format[] = "koshi ising samples 1";

static uint64_t hash_model(const koshi_ising_model *model, int64_t warmup, int64_t steps) {
    const koshi_ising_setting *s = &model->setting;
    const double facts[] = {s->size[0],   s->size[1], s->size[2],     s->boundary,   s->coupling,     s->field,
                            s->algorithm, s->cold,    (double)warmup, (double)steps, (double)s->seed, model->replicas};
    return koshi_hash(koshi_hash(KOSHI_HASH_START, facts, sizeof facts), model->beta.values,
                      (size_t)model->beta.count * sizeof(double));
}

uint64_t koshi_ising_fingerprint(const koshi_ising_study *study) {
    const koshi_ising_series *series = study->series;
    const uint64_t hash = hash_model(&study->model, series->setting.warmup, series->setting.steps);
    return series->bin_steps > 1 ? koshi_hash(hash, &series->bin_steps, sizeof series->bin_steps) : hash;
}

uint64_t koshi_ising_fingerprint_of_any_length(const koshi_ising_study *study) {
    return hash_model(&study->model, 0, 0);
}

typedef struct {
    FILE *stream;
    bool reading, complete;
    uint64_t checksum;
} store;

static void transfer(store *file, void *data, size_t bytes) {
    file->complete = file->complete && (file->reading ? fread(data, 1, bytes, file->stream)
                                                      : fwrite(data, 1, bytes, file->stream)) == bytes;
    file->checksum = koshi_hash(file->checksum, data, bytes);
}

static void transfer_records(store *file, const koshi_ising_study *study) {
    for (int t = 0; t < study->model.beta.count; t++) {
        transfer(file, study->series[t].origin, sizeof study->series[t].origin);
        transfer(file, study->series[t].bins, koshi_ising_bin_bytes(&study->series[t]));
        transfer(file, study->stills[t].bits, study->stills[t].frame_bytes);
    }
    const uint64_t expected = file->checksum;
    uint64_t checksum = expected;
    transfer(file, &checksum, sizeof checksum);
    file->complete = file->complete && checksum == expected;
}

koshi_status koshi_ising_store_study(const koshi_ising_study *study) {
    koshi_job *job = study->job;
    store_header header = {"", koshi_ising_fingerprint(study), study->flips, job->setup_s, job->solve_s};
    memcpy(header.format, store_format, sizeof store_format);
    memcpy(header.device, job->device, sizeof header.device);
    koshi_file output;
    KOSHI_TRY(koshi_folder_create(&job->folder, STORE_FILE, &output));
    store file = {output.stream, false, true, KOSHI_HASH_START};
    transfer(&file, &header, sizeof header);
    transfer_records(&file, study);
    return koshi_file_commit(&output, job->arena->diag);
}

koshi_status koshi_ising_load_study(koshi_ising_study *study) {
    koshi_job *job = study->job;
    const char *path = koshi_format(job->arena, "%s/" STORE_FILE, job->folder.path);
    KOSHI_NEED(path);
    const koshi_position where = {path, 0, 0};
    store file = {koshi_open_file(path, "rb"), true, true, KOSHI_HASH_START};
    if (!file.stream)
        return koshi_refuse(job->arena->diag, where, "the run left no samples to redraw; use 'koshi run'");
    store_header header = {0};
    transfer(&file, &header, sizeof header);
    const bool readable = file.complete && memcmp(header.format, store_format, sizeof store_format) == 0;
    const bool same_model = header.model == koshi_ising_fingerprint(study);
    if (readable && same_model)
        transfer_records(&file, study);
    fclose(file.stream);
    if (readable && !same_model)
        return koshi_refuse(
            job->arena->diag, where,
            "these samples are of another lattice, temperature or run than the file's; use 'koshi run'");
    if (!readable || !file.complete)
        return koshi_refuse(job->arena->diag, where,
                            "the file is damaged, or from another version of koshi; use 'koshi run'");
    study->flips = header.flips;
    job->setup_s = header.setup_s;
    job->solve_s = header.solve_s;
    job->started -= job->setup_s + job->solve_s;
    snprintf(job->device, sizeof job->device, "%.*s", (int)sizeof header.device - 1, header.device);
    return KOSHI_OK;
}
