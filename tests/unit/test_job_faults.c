/* Whole jobs in which memory runs out or the user interrupts. */
#include "solver/job.h"
#include "tests/support/testing.h"

#include <ftw.h>
#include <stdlib.h>

static char scratch[KOSHI_PATH_SIZE / 2], input[KOSHI_PATH_SIZE], output[KOSHI_PATH_SIZE];

static const char sweep[] =
    "{koshi: 1, kind: ising, parameters: {L: 4}, sweep: {L: [3, 4]}, lattice: {size: L}, beta: 0.4,"
    " run: {steps: 4}, outputs: [{type: snapshot, format: [npy, text]}]}";

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place) {
    (void)about, (void)type, (void)place;
    return remove(path);
}

static koshi_options write_input(const char *text) {
    FILE *file = fopen(input, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return (koshi_options){.output = output, .device = {KOSHI_DEVICE_CPU, 0, 1}};
}

static const char antenna[] =
    "{koshi: 1, kind: fdtd, frequencies: [1e7, 2e7], mesh: {x: &axis {lines: [0, 4], cells: 4}, y: *axis, z: *axis},"
    " boundary: {x: pml, y: mur, z: [pec, pml]}, pml: {layers: 1},"
    " materials: {wet: {epsilon: 2, debye: {delta_epsilon: 1, relaxation_time: 1 ns}}},"
    " geometry: [{shape: sphere, material: wet, center: [1, 1, 1], radius: 0.9}],"
    " ports: [{at: [2, 2, 0.5], axis: z}, {at: [3, 2, 0.5], axis: z}], loads: {at: [2, 3, 0.5], axis: z, resistance: "
    "9},"
    " probes: {at: [1, 3, 1.5], axis: z}, run: {steps: 6},"
    " outputs: [{type: far_field, step: 90}, {type: near_field, plane: {y: 2}}]}";

static const char tissue[] =
    "{koshi: 1, kind: fdtd, frequencies: 1e7, mesh: {x: &axis {lines: [0, 3], cells: 3}, y: *axis, z: *axis},"
    " boundary: pec, materials: {wet: {conductivity: 1e-3, density: 1}}, ports: {at: [2, 2, 0.5], axis: z},"
    " geometry: [{shape: box, material: wet, x: [0, 1], y: [0, 1], z: [0, 2]},"
    " {shape: box, material: pec, x: [1, 2], y: [1, 2], z: 1}], run: {steps: 4},"
    " outputs: [{type: losses}, {type: sar, masses: 0.5}, {type: surface_current}]}";

static const char lines[] =
    "{koshi: 1, kind: fdtd, frequencies: 4.5e7, mesh: {x: &axis {lines: [0, 4], cells: 4}, y: *axis, z: *axis},"
    " boundary: pec, geometry: {shape: box, material: pec, x: [0, 2], y: [1, 3], z: 1}, run: {steps: 2}, excite: [1],"
    " ports: [{type: microstrip, from: [1, 2, 0], to: [1, 2, 1], travel: +x},"
    " {type: mode, from: [3, 0, 0], to: [3, 4, 4], travel: -x, modes: 2}]}";

static const char scatterer[] = "OpenFDTD 4 2\nxmesh = 0 4 4\nymesh = 0 4 4\nzmesh = 0 4 4\nmaterial = 1 2 0 1 0\n"
                                "geometry = 2 11 1 3 1 3 1 3\nplanewave = 90 0 1\nfrequency2 = 1e7 1e7 0\n"
                                "solver = 4 2 0\nplotfar1d = X 4\nplotnear1d = E X 2 2\nend\n";

static const char curve[] = "{koshi: 1, kind: fit, data: {generate: {x: {from: 0, to: 1, points: 9}, y: 1 + x^2}},"
                            " model: a + b * x, unknowns: {a: 0, b: 1}}";

static void fail_each_allocation(const char *text) {
    const koshi_options options = write_input(text);
    for (long index = 0;; index++) {
        koshi_job job;
        nftw(output, remove_entry, 8, FTW_DEPTH | FTW_PHYS); /* or else each failed run would be kept */
        memset(&test_diag, 0, sizeof test_diag);
        koshi_test_fail_allocation(index);
        const koshi_status status = koshi_run(&test_arena, input, &options, &job);
        const bool fired = koshi_test_allocation_failed();
        koshi_arena_release(&test_arena);
        assert_int_equal(koshi_test_live_blocks(), 0);
        if (!fired) {
            assert_ok(status);
            assert_true(index > 30);
            return;
        }
        if (status == KOSHI_OK || !(strstr(test_diag.error, "out of memory") || test_warned("out of memory")))
            test_fail(__FILE__, __LINE__, "allocation %ld gave status %d, '%s'", index, status, test_diag.error);
    }
}

DEFINE_TEST(every_failed_allocation_is_reported_and_leaks_nothing) {
    const char *const texts[] = {sweep, antenna, tissue, lines, scatterer, curve};
    for (size_t t = 0; t < KOSHI_COUNT(texts); t++)
        fail_each_allocation(texts[t]);
}

static bool stop_at_once(void *listener, koshi_progress_report report) {
    (void)listener, (void)report;
    return false;
}

DEFINE_TEST(an_interruption_ends_every_point_and_says_so) {
    koshi_options options = write_input(sweep);
    options.progress.report = stop_at_once;
    koshi_job job;
    assert_int_equal(koshi_run(&test_arena, input, &options, &job), KOSHI_EINTERRUPTED);
    const char *const summaries[] = {"summary.json", "points/0001/summary.json", "points/0002/summary.json"};
    for (size_t s = 0; s < KOSHI_COUNT(summaries); s++) {
        koshi_text text;
        assert_ok(koshi_read_file(&test_arena, koshi_format(&test_arena, "%s/%s", output, summaries[s]), SIZE_MAX,
                                  KOSHI_NOWHERE, &text));
        assert_non_null(strstr(text.data, "\"status\": \"interrupted\""));
    }
}

int main(void) {
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/koshi-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch))
        return 1;
    snprintf(input, sizeof input, "%s/model.yaml", scratch);
    snprintf(output, sizeof output, "%s/results", scratch);
    const struct CMUnitTest tests[] = {TEST(every_failed_allocation_is_reported_and_leaks_nothing),
                                       TEST(an_interruption_ends_every_point_and_says_so)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures;
}
