/* Damage to the files that a run stores, with the checksum made good again. Declared in fuzz_targets.h. */
#include "tests/support/fuzz_targets.h"

#include "common/numbers.h"
#include "solver/job.h"

#include <string.h>
#include <zlib.h>

typedef struct {
    const char *model, *file;
    int reports; /* of progress, after which the run is interrupted; 0 lets it end */
} stored_run;

#define ISING(rest) "{koshi: 1, kind: ising, beta: 0.4, " rest "}"
static const char packed_lattice[] = ISING("lattice: {size: [64, 2]}, run: {steps: 6, warmup: 2}");
static const char clusters[] = ISING("lattice: {size: 3}, algorithm: wolff, run: {steps: 6, warmup: 10}");
static const char ladder[] =
    "{koshi: 1, kind: ising, beta: [0.3, 0.4], lattice: {size: 3}, tempering: true,"
    " run: {steps: 4, warmup: 0, exchange_every: 1}, outputs: [series, {type: correlation, every: 1}]}";
static const char two_sizes[] =
    "{koshi: 1, kind: fdtd, boundary: mur, frequencies: 1e7, parameters: {R: 50}, sweep: {R: [50, 75]},"
    " mesh: {x: &axis {lines: [0, 4], cells: 4}, y: *axis, z: *axis}, run: {steps: 3},"
    " ports: {at: [2, 2, 1.5], axis: z, impedance: R}}";

static const stored_run interrupted[] = {{fuzz_antenna, "checkpoints/excitation-0001.koshi", 1},
                                         {packed_lattice, "checkpoints/temperature-0001.koshi", 1},
                                         {clusters, "checkpoints/temperature-0001.koshi", 1},
                                         {ladder, "checkpoints/temperature-0001.koshi", 1},
                                         {two_sizes, "checkpoints/point-0001.koshi"}};
static const stored_run finished[] = {{fuzz_antenna, "recording.koshi"},
                                      {fuzz_scatterer, "recording.koshi"},
                                      {clusters, "samples.bin"},
                                      {ladder, "samples.bin"}};

static bool count_down(void *reports, koshi_progress_report report) {
    return (report.detail && strcmp(report.detail, "meshing") == 0) || --*(int *)reports != 0;
}

static koshi_status solve(koshi_arena *arena, const stored_run *run, bool resume) {
    int reports = resume ? 0 : run->reports;
    const koshi_options options = {.output = fuzz_path(arena, "results"),
                                   .device = {KOSHI_DEVICE_CPU, 0, 1},
                                   .resume = resume,
                                   .checkpoint_s = resume ? 0 : 1e6,
                                   .progress = {count_down, &reports},
                                   .text = &(koshi_text){.data = (char *)run->model, .length = strlen(run->model)}};
    KOSHI_NEED(options.output);
    return koshi_run(arena, "model.yaml", &options, &(koshi_job){0});
}

static koshi_status seed(koshi_arena *arena, const stored_run *runs, size_t count, fuzz_inputs *out) {
    for (size_t r = 0; r < count; r++) {
        const char *folder = fuzz_path(arena, "results"), *path = koshi_format(arena, "%s/%s", folder, runs[r].file);
        KOSHI_NEED(folder && path);
        fuzz_remove(folder);
        const koshi_status status = solve(arena, &runs[r], false);
        KOSHI_TRY(status == KOSHI_EINTERRUPTED ? KOSHI_OK : status);
        koshi_text stored, input = {.arena = arena};
        KOSHI_TRY(koshi_read_file(arena, path, 1 << 20, KOSHI_NOWHERE, &stored));
        koshi_append_bytes(&input, &(char){(char)r}, 1);
        koshi_append_bytes(&input, stored.data, stored.length);
        KOSHI_APPEND(arena, out->items, out->count, input);
    }
    return KOSHI_OK;
}

koshi_status fuzz_seed_checkpoints(koshi_arena *arena, fuzz_inputs *out) {
    return seed(arena, interrupted, KOSHI_COUNT(interrupted), out);
}

koshi_status fuzz_seed_recordings(koshi_arena *arena, fuzz_inputs *out) {
    return seed(arena, finished, KOSHI_COUNT(finished), out);
}

static void repair_checksum(char *bytes, size_t size) {
    if (size >= 4)
        memcpy(bytes + size - 4, &(uint32_t){(uint32_t)crc32_z(0, (const Bytef *)bytes, size - 4)}, 4);
}

/* Makes a result folder of the run's input and the given file. */
static koshi_status lay_out(koshi_arena *arena, const stored_run *run, const koshi_text *bytes) {
    const char *path = fuzz_path(arena, "results"), *checkpoints = fuzz_path(arena, "results/" KOSHI_CHECKPOINTS);
    KOSHI_NEED(path && checkpoints);
    fuzz_remove(path);
    const koshi_text model = {.data = (char *)run->model, .length = strlen(run->model)};
    const koshi_text stored = {.data = bytes->data + 1, .length = bytes->length ? bytes->length - 1 : 0};
    repair_checksum(stored.data, stored.length);
    koshi_folder folder;
    KOSHI_TRY(koshi_folder_start(arena, path, &(koshi_new_run){0}, &folder));
    (void)koshi_make_folders(checkpoints); /* a failure shows when the file is made */
    koshi_status status =
        koshi_folder_write(&folder, run->model == fuzz_scatterer ? "input.ofd" : "input.yaml", &model);
    if (status == KOSHI_OK)
        status = koshi_folder_write(&folder, run->file, &stored);
    koshi_folder_close(&folder);
    return status;
}

koshi_status fuzz_read_checkpoint(koshi_arena *arena, const koshi_text *bytes) {
    const stored_run *run = &interrupted[(unsigned char)bytes->data[0] % KOSHI_COUNT(interrupted)];
    KOSHI_TRY(lay_out(arena, run, bytes));
    const koshi_status status = solve(arena, run, true);
    return status == KOSHI_EDIVERGED ? KOSHI_EINPUT : status; /* as fields that are not numbers must */
}

koshi_status fuzz_read_recording(koshi_arena *arena, const koshi_text *bytes) {
    KOSHI_TRY(lay_out(arena, &finished[(unsigned char)bytes->data[0] % KOSHI_COUNT(finished)], bytes));
    const char *folder = fuzz_path(arena, "results");
    KOSHI_NEED(folder);
    return koshi_post(arena, folder, NULL, &(koshi_options){.device = {KOSHI_DEVICE_CPU, 0, 1}}, &(koshi_job){0});
}
