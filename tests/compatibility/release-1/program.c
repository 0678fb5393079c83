/* Calls every function of release 1's library. Takes the folder that holds the stored results. */
#include <koshi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static koshi_error error;

static void require(bool holds, int line) {
    if (holds)
        return;
    fprintf(stderr, "line %d fails: %s\n", line, error.message);
    exit(1);
}
#define REQUIRE(condition) require(condition, __LINE__)
#define SUCCEEDS(call) REQUIRE((call) == KOSHI_OK)

/* Programs that are already compiled rely on these. */
_Static_assert(KOSHI_OK == 0 && KOSHI_EINPUT == 1 && KOSHI_EINTERRUPTED == 6, "statuses");
_Static_assert(sizeof(koshi_error) == 1024, "errors");
_Static_assert(sizeof(void *) != 8 || (sizeof(koshi_ndarray) == 88 && sizeof(koshi_solve_options) == 120 &&
                                       sizeof(koshi_column) == 32 && sizeof(koshi_network) == 40),
               "structures");

static void fit_a_line(void) {
    const double x[] = {0, 1, 2, 3}, y[] = {1, 3, 5, 7};
    const koshi_ndarray arrays[] = {{"f8", x, 1, {4}}, {"f8", y, 1, {4}}};
    koshi_document *fit;
    koshi_results *results;
    SUCCEEDS(koshi_document_create("fit", &fit, &error));
    SUCCEEDS(koshi_set(fit, "", "{model: %s, unknowns: {a: %d, b: %g}}", "a + b * x", 0, 0.5));
    SUCCEEDS(koshi_set(fit, "data.generate.x", "%p", (const void *)&arrays[0]));
    SUCCEEDS(koshi_set_with(fit, "data.generate.y", "%p", &arrays[1], 1));
    REQUIRE(koshi_get_count(fit, "data.generate.y") == 4 && !koshi_get_array(fit, "model"));
    REQUIRE(koshi_is_map(fit, "unknowns") && strcmp(koshi_get_key(fit, "unknowns", 1), "b") == 0);
    SUCCEEDS(koshi_solve(fit, NULL, &results, &error));
    REQUIRE(strcmp(koshi_results_text(results, "status"), "converged") == 0);
    REQUIRE(fabs(koshi_results_number(results, "unknowns.b.value") - 2) < 1e-8);
    koshi_results_destroy(results);
    koshi_document_destroy(fit);
}

static void count_warning(void *count, const char *text) {
    *(int *)count += strstr(text, "warning") != NULL;
}

static bool cancel(void *listener, double share, const char *detail) {
    (void)listener, (void)share, (void)detail;
    return false;
}

static void edit(koshi_document *model) {
    koshi_document *copy;
    double gap;
    size_t length;
    SUCCEEDS(koshi_document_copy(model, &copy, &error));
    SUCCEEDS(koshi_set(copy, "parameters", "{gap: 1 cm / 4}"));
    SUCCEEDS(koshi_get_number(copy, "parameters.gap", &gap, &error));
    REQUIRE(fabs(gap - 2.5) < 1e-12);
    SUCCEEDS(koshi_remove(copy, "ports.-1"));
    SUCCEEDS(koshi_add(copy, "probes", "{at: [3, 9, %g], axis: z}", 1.5));
    SUCCEEDS(koshi_add_with(copy, "probes", "{at: [3, 9, 4.5], axis: z}", NULL, 0));
    REQUIRE(koshi_get_count(copy, "probes") == 2 && strcmp(koshi_get_text(copy, "ports.0.axis"), "z") == 0);
    REQUIRE(koshi_set(copy, "run.stpes", "1") == KOSHI_EINPUT);
    REQUIRE(koshi_document_take_error(copy, &error) == KOSHI_EINPUT && strstr(error.message, "stpes"));
    SUCCEEDS(koshi_document_text(copy, NULL, 0, &length, &error));
    REQUIRE(length > 0);
    SUCCEEDS(koshi_document_write(copy, "edited.yaml", &error));
    koshi_solve_options options = {.device = "cpu", .settings = (const char *[]){"gap=3", NULL}, .threads = 1};
    SUCCEEDS(koshi_validate(copy, &options, NULL, &error));
    REQUIRE(koshi_solve_optimized(copy, &options, NULL, &error) == KOSHI_EINPUT); /* it has no goal */
    options.on_progress = cancel;
    REQUIRE(koshi_solve_refined(copy, &options, NULL, &error) == KOSHI_EINTERRUPTED);
    koshi_document_destroy(copy);
}

static void compare(koshi_results *stored, koshi_results *fresh) {
    koshi_network before, after;
    koshi_column column;
    const koshi_column *columns;
    koshi_ndarray field;
    int count;
    SUCCEEDS(koshi_results_network(stored, &before, &error));
    SUCCEEDS(koshi_results_network(fresh, &after, &error));
    REQUIRE(before.ports == 2 && after.ports == 2 && after.count == 3 && after.frequencies[1] == 4e9);
    for (int n = 0; n < 3 * 2 * 2 * 2; n++)
        REQUIRE(fabs(before.s[n] - after.s[n]) < 1e-4);
    SUCCEEDS(koshi_results_table(stored, "ports", &columns, &count, &error));
    REQUIRE(count >= 6 && strcmp(columns[1].name, "frequency_hz") == 0);
    SUCCEEDS(koshi_results_column(fresh, "ports", "r_ohm", &column, &error));
    REQUIRE(column.count == 6);
    SUCCEEDS(koshi_results_array(stored, "near_field_2_port1", &field, &error));
    REQUIRE(strcmp(field.type, "c8") == 0 && koshi_results_count(stored, "cells") == 3);
    REQUIRE(strstr(koshi_results_folder(fresh), "fresh") && koshi_results_headline(fresh)[0]);
}

int main(int count, char **arguments) {
    REQUIRE(count == 2 && koshi_version()[0]);
    fit_a_line();

    char folder[4000], input[4096];
    snprintf(folder, sizeof folder, "%s/fdtd", arguments[1]);
    snprintf(input, sizeof input, "%s/input.yaml", folder);
    koshi_document *model;
    koshi_results *stored, *fresh;
    int warnings = 0;
    SUCCEEDS(koshi_document_load(input, &model, &error));
    edit(model);
    koshi_document_on_warning(model, count_warning, &warnings);
    const koshi_solve_options options = {.output = "fresh", .device = "cpu", .threads = 1, .no_plots = true};
    SUCCEEDS(koshi_solve(model, &options, &fresh, &error));
    REQUIRE(warnings > 0); /* of the step limit, at least */
    SUCCEEDS(koshi_results_open(folder, &stored, &error));
    compare(stored, fresh);
    koshi_results_destroy(stored);
    koshi_results_destroy(fresh);
    koshi_document_destroy(model);
    puts("all is as it was");
    return 0;
}
