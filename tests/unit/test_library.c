/* koshi.h, as a C program uses it. */
#include "tests/support/testing.h"

#include "datalib/host.h"
#include "solver/koshi.h"

#include <pthread.h>
#include <stdatomic.h>

static const koshi_solve_options one_thread = {.threads = 1, .device = "cpu"};

static koshi_document *create(const char *kind) {
    koshi_document *document;
    assert_int_equal(koshi_document_create(kind, &document, NULL), KOSHI_OK);
    return document;
}

static void expect_text(const koshi_document *document, const char *expected) {
    char text[2000];
    size_t length;
    koshi_error error;
    koshi_document_text(document, text, sizeof text, &length, &error);
    assert_string_equal(error.message, "");
    assert_string_equal(strstr(text, "kind:") + strcspn(strstr(text, "kind:"), "\n") + 1, expected);
    assert_int_equal(length, strlen(text));
}

static void expect_failure(koshi_document *document, koshi_status status, const char *fragment) {
    koshi_error error;
    assert_int_equal(status, KOSHI_EINPUT);
    assert_int_equal(koshi_document_take_error(document, &error), KOSHI_EINPUT);
    if (!strstr(error.message, fragment))
        test_fail(__FILE__, __LINE__, "expected '%s' in '%s'", fragment, error.message);
}

static void build_dipole(koshi_document *model, double length) {
    koshi_set(model, "", "units: {length: mm, frequency: GHz}\nfrequencies: [2, 2.5]\nrun: {steps: 240, decay: 0}");
    koshi_set(model, "mesh", "{x: &a {lines: [-30, 30], cells: 6}, y: *a}");
    koshi_set(model, "mesh.z", "{lines: [-40, %g, %g, 40], cells: [2, 5, 2]}", -length / 2, length / 2);
    koshi_add(model, "geometry", "{shape: wire, material: pec, from: [0, 0, %g], to: [0, 0, %g]}", -length / 2,
              length / 2);
    koshi_add(model, "ports", "{at: [0, 0, 0], axis: z}");
    koshi_add(model, "outputs", "{type: near_field, line: {x: 10, y: 0}}");
}

DEFINE_TEST(formats_keep_digits_and_text) {
    koshi_document *model = create("fdtd");
    const int16_t cells[2][2] = {{-3, 4}, {5, -32768}};
    koshi_set(model, "title", "%s", "a: {b}, \"c\" 100%s\n");
    koshi_set(model, "parameters", "{third: %g, h%d: %g mm, twice: 2 * third}", 1.0 / 3, 7, 1e-300);
    koshi_add(model, "geometry", "{name: 5%%, points: %p}", (void *)&(koshi_ndarray){"i2", cells, 2, {2, 2}});
    expect_text(model, "title: \"a: {b}, \\\"c\\\" 100%s\\x0a\"\n"
                       "parameters: {third: 0.3333333333333333, h7: 1e-300 mm, twice: 2 * third}\n\n"
                       "geometry:\n  - {name: 5%, points: [[-3, 4], [5, -32768]]}\n");
    double value;
    assert_int_equal(koshi_get_number(model, "parameters.twice", &value, NULL), KOSHI_OK);
    assert_near(value, 2.0 / 3, 0);
    assert_int_equal(koshi_get_number(model, "parameters", &value, NULL), KOSHI_EINPUT);
    koshi_document_destroy(model);
}

DEFINE_TEST(paths_reach_every_part) {
    koshi_document *model = create("fdtd");
    koshi_set(model, "mesh", "{x: &a {lines: [0, 1], cells: 6}, y: *a}");
    koshi_set(model, "mesh.x.lines.-1", "2"); /* an alias is a copy */
    koshi_set(model, "materials.FR4\\.1.epsilon", "4.3");
    koshi_set(model, "pulse", "gaussian"); /* a shorthand is written out, so that more can follow */
    koshi_set(model, "pulse.width", "1 ns");
    koshi_set(model, "ports", "{name: a}");
    koshi_add(model, "ports", "{name: b}");
    koshi_add(model, "ports", "name: c");
    koshi_remove(model, "ports.1");
    koshi_remove(model, "mesh.y.cells");
    expect_text(model, "\nmesh:\n  x: {lines: [0, 2], cells: 6}\n  y: {lines: [0, 1]}\n\n"
                       "materials:\n  FR4.1: {epsilon: 4.3}\n\npulse: {shape: gaussian, width: 1 ns}\n\n"
                       "ports:\n  - {name: a}\n  - {name: c}\n");
    assert_int_equal(koshi_get_count(model, "ports"), 2);
    assert_int_equal(koshi_get_count(model, "ports.2"), -1);
    assert_string_equal(koshi_get_key(model, "materials", 0), "FR4.1");
    assert_string_equal(koshi_get_text(model, "ports.-1.name"), "c");
    assert_null(koshi_get_text(model, "ports.0.name.more"));
    koshi_document_destroy(model);
}

DEFINE_TEST(a_wrong_call_says_why_and_changes_nothing) {
    koshi_document *m = create("fdtd");
    const char *rounded = "%.3f"; /* not a literal, which the compiler would check */
    koshi_set(m, "title", "kept");
    expect_failure(m, koshi_set(m, "run.step", "1"), "run.step: error: unknown key 'step' in 'run'; did you mean");
    expect_failure(m, koshi_set(m, "", "{title: lost, rules: sloppy}"), "unknown rules 'sloppy'");
    expect_failure(m, koshi_add(m, "geometry", "{shape: box, radius: 1}"), "'radius' does not go with 'shape: box'");
    expect_failure(m, koshi_add(m, "title", "x"), "not a list");
    expect_failure(m, koshi_set(m, "title.x", "1"), "within a single value");
    expect_failure(m, koshi_set(m, "kind", "fit"), "fixed");
    expect_failure(m, koshi_set(m, "run.decay", "%g", NAN), "give a finite one");
    expect_failure(m, koshi_set(m, "run.decay", rounded, 0.1), "the format has '%.3f'");
    expect_failure(m, koshi_set(m, "run", "{steps: 1"), "check the brackets");
    expect_failure(m, koshi_set_with(m, "frequencies", "%p", NULL, 0), "more %p than there are arrays");
    expect_failure(m, koshi_set_with(m, "frequencies", "%p", &(koshi_ndarray){"f3", m, 1, {1}}, 1), "type 'f3'");
    expect_failure(m, koshi_remove(m, "ports"), "there is no 'ports'");
    expect_text(m, "title: kept\n");
    koshi_document_destroy(m);
}

DEFINE_TEST(the_first_failure_is_remembered) {
    koshi_document *model = create("fdtd");
    koshi_results *results;
    koshi_error error;
    koshi_set(model, "boundry", "pml");
    koshi_set(model, "titel", "x");
    build_dipole(model, 50);
    assert_int_equal(koshi_solve(model, &one_thread, &results, &error), KOSHI_EINPUT);
    assert_null(results);
    assert_non_null(strstr(error.message, "did you mean 'boundary'"));
    koshi_document_take_error(model, NULL);
    koshi_add(model, "geometry", "{shape: sphere, material: glass, center: [0, 0, 0], radius: 3}");
    assert_int_equal(koshi_validate(model, &one_thread, NULL, &error), KOSHI_EINPUT);
    assert_non_null(strstr(error.message, "undefined material 'glass'"));
    assert_non_null(strstr(error.message, "\n    {shape: sphere, material: glass,"));
    assert_int_equal(koshi_solve(NULL, NULL, NULL, NULL), KOSHI_EINPUT);
    koshi_document_destroy(model);
}

DEFINE_TEST(replaced_parts_are_freed) {
    koshi_document *model = create("fit");
    const double y[4] = {0};
    long blocks = 0;
    for (int round = 0; round < 3; round++) {
        blocks = koshi_test_live_blocks();
        assert_int_equal(koshi_set_with(model, "data", "{curves: {y: %p}}", &(koshi_ndarray){"f8", y, 1, {4}}, 1), 0);
        assert_int_not_equal(koshi_set(model, "unknowns", "{a: 1, b: {strat: 2}}"), 0);
    }
    assert_int_equal(koshi_test_live_blocks(), blocks);
    koshi_document_destroy(model);
}

typedef struct {
    double length, reactance;
    atomic_int *running;
    bool cancels;
    koshi_status status;
} simulation;

/* Holds each run at its first report until the other is under way too. */
static bool meet(void *listener, double share, const char *detail) {
    (void)share, (void)detail;
    simulation *self = listener;
    if (self->running) {
        atomic_fetch_add(self->running, 1);
        while (atomic_load(self->running) < 2)
            koshi_yield_processor();
    }
    self->running = NULL;
    return !self->cancels;
}

static void *simulate(void *context) {
    simulation *self = context;
    const koshi_solve_options options = {.threads = 2, .device = "cpu", .on_progress = meet, .listener = self};
    koshi_document *model;
    koshi_results *results;
    koshi_column reactance;
    koshi_document_create("fdtd", &model, NULL);
    build_dipole(model, self->length);
    self->status = koshi_solve(model, &options, &results, NULL);
    if (koshi_results_column(results, "ports", "x_ohm", &reactance, NULL) == KOSHI_OK)
        self->reactance = reactance.numbers[1];
    if (self->running) /* it failed before any report */
        atomic_fetch_add(self->running, 1);
    koshi_results_destroy(results);
    koshi_document_destroy(model);
    return NULL;
}

DEFINE_TEST(two_threads_do_not_disturb_each_other) {
    simulation alone[2] = {{.length = 44}, {.length = 60}};
    simulate(&alone[0]);
    simulate(&alone[1]);
    assert_below(alone[0].reactance + 50, alone[1].reactance);
    for (int round = 0; round < 4; round++) {
        atomic_int running = 0;
        simulation both[2] = {{44, NAN, &running}, {60, NAN, &running, .cancels = round % 2}};
        pthread_t other;
        assert_int_equal(pthread_create(&other, NULL, simulate, &both[1]), 0);
        simulate(&both[0]);
        pthread_join(other, NULL);
        assert_near(both[0].reactance, alone[0].reactance, 0);
        assert_int_equal(both[1].status, round % 2 ? KOSHI_EINTERRUPTED : KOSHI_OK);
        if (round % 2 == 0)
            assert_near(both[1].reactance, alone[1].reactance, 0);
    }
}

typedef struct {
    char folder[KOSHI_PATH_SIZE], file[KOSHI_PATH_SIZE + 20];
    koshi_document *model, *copy, *loaded;
    koshi_results *results;
} belongings;

static koshi_status fit_a_line(belongings *own) {
    const float points[4][2] = {{0, 1}, {1, 3}, {2, 5}, {3, 7}};
    koshi_column residuals;
    KOSHI_TRY(koshi_document_create("fit", &own->model, NULL));
    koshi_set_with(own->model, "data", "%p", &(koshi_ndarray){"f4", points, 2, {4, 2}}, 1);
    koshi_set(own->model, "", "{model: a * x + b, unknowns: {a: 1}}");
    koshi_set(own->model, "unknowns.b.start", "0");
    KOSHI_TRY(koshi_document_copy(own->model, &own->copy, NULL));
    KOSHI_TRY(koshi_document_write(own->copy, own->file, NULL));
    KOSHI_TRY(koshi_document_load(own->file, &own->loaded, NULL));
    KOSHI_TRY(koshi_validate(own->loaded, &one_thread, NULL, NULL));
    KOSHI_TRY(koshi_solve(own->model, &one_thread, &own->results, NULL));
    KOSHI_TRY(koshi_results_column(own->results, "residuals", "residual", &residuals, NULL));
    assert_near(koshi_results_number(own->results, "unknowns.a.value"), 2, 1e-9);
    assert_int_equal(residuals.count, 4);
    return KOSHI_OK;
}

DEFINE_TEST(every_allocation_may_fail) {
    static belongings own;
    assert_true(koshi_make_scratch_folder(own.folder));
    snprintf(own.file, sizeof own.file, "%s/line.yaml", own.folder);
    for (long index = 0;; index++) {
        own.model = own.copy = own.loaded = NULL;
        own.results = NULL;
        koshi_test_fail_allocation(index);
        const koshi_status status = fit_a_line(&own);
        koshi_results_destroy(own.results);
        koshi_document_destroy(own.model);
        koshi_document_destroy(own.copy);
        koshi_document_destroy(own.loaded);
        assert_int_equal(koshi_test_live_blocks(), 0);
        if (status != KOSHI_OK && (status != KOSHI_ENOMEM || !koshi_test_allocation_failed()))
            test_fail(__FILE__, __LINE__, "allocation %ld: status %d", index, status);
        if (!koshi_test_allocation_failed())
            break;
    }
    koshi_remove_scratch_folder(own.folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(formats_keep_digits_and_text),
        TEST(paths_reach_every_part),
        TEST(a_wrong_call_says_why_and_changes_nothing),
        TEST(the_first_failure_is_remembered),
        TEST(replaced_parts_are_freed),
        TEST(two_threads_do_not_disturb_each_other),
        TEST(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
