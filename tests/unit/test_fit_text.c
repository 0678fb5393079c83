/* Numbers read against the C library, damaged tables, and running out of memory. */
#include "common/files.h"
#include "common/process.h"
#include "parser/fit/table.h"
#include "solver/fit/driver.h"
#include "tests/support/testing.h"

#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/tmp/koshi-fit-XXXXXX";

static double any_number(uint64_t *seed) {
    const double size = pow(10, test_random_between(seed, -35, 35));
    return size * (test_random(seed) < 0.2 ? test_random_between(seed, -1000, 1000) : test_random(seed) - 0.5);
}

DEFINE_TEST(numbers_are_read_as_strtod_reads_them) {
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        char text[64];
        double value;
        const int length = snprintf(text, sizeof text, "%.*g", test_random_between(&seed, 1, 21), any_number(&seed));
        assert_true(koshi_cell_number((koshi_cell){text, length}, '.', false, &value));
        assert_near(value, strtod(text, NULL), 0);
    }
    static const char *const wrong[] = {"",      "-",     ".",     "1e",        "e5",  "1.2.3", "0x10",
                                        "1e999", "12,34", "0,123", "1,234.5,6", "1 2", "--1"};
    for (size_t w = 0; w < KOSHI_COUNT(wrong); w++)
        assert_false(koshi_cell_number((koshi_cell){wrong[w], (int)strlen(wrong[w])}, '.', true, &(double){0}));
}

static const char *write_file(const char *name, const char *text) {
    static char path[100];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path;
}

DEFINE_TEST(a_damaged_table_is_read_or_refused) {
    static const char marks[] = "\"\n,;\t #.-e1x|";
    uint64_t seed = 3;
    for (int i = 0; i < 1500; i++) {
        char text[] = "A title\n# x y\nx;y;\"a note\"\n1,5;2;\"b\"\"\"\n2;1.234,5;c\n;;\n3;NaN;\n4;5e-1 # d\n";
        for (int changes = test_random_between(&seed, 1, 12); changes > 0; changes--)
            text[test_random_between(&seed, 0, sizeof text - 2)] =
                marks[test_random_between(&seed, 0, sizeof marks - 1)];
        koshi_table_file table;
        koshi_table_rows rows = {0};
        const koshi_dialect dialect = {.likely_names = (const char *[]){"x"}, .likely_name_count = i % 2};
        koshi_status status =
            koshi_open_table(&test_arena, write_file("table.csv", text), KOSHI_NOWHERE, &dialect, &table);
        if (status == KOSHI_OK)
            status = koshi_read_columns(&table, (koshi_table_column[]){{0}, {table.width - 1, true}}, 2, &rows);
        assert_true(status == KOSHI_OK || (status == KOSHI_EINPUT && strstr(test_diag.error, "table.csv")));
        test_clean_up(NULL);
    }
}

DEFINE_TEST(every_allocation_may_fail) {
    static const char *const inputs[] = {
        "data: {file: table.csv, group: run}\nmodel: a * exp(-x / b)\nunknowns: {a: y_max, b: 1}\nprecision: float32",
        "data: {file: table.csv, generate: {s: 1 + x}}\nmodel: a * x + b\nunknowns: {a: 1, b: 1}\nsigma: s\nloss: "
        "huber",
        "data: {file: table.csv, columns: {frequency: x, real: y, imaginary: y}}\nmaterial: {debye: 1}"};
    write_file("table.csv", "run,x,y\na,1,5\na,2,3\nb,1,\na,3,2\nb,2,4\nb,3,3\n");
    char text[300], output[100];
    snprintf(output, sizeof output, "%s/results", folder);
    for (size_t i = 0; i < KOSHI_COUNT(inputs); i++) {
        snprintf(text, sizeof text, "koshi: 1\nkind: fit\n%s\n", inputs[i]);
        const char *path = write_file("fit.yaml", text);
        for (long failing = 0;; failing += i == 2 ? 7 : 1) {
            koshi_job job;
            koshi_test_fail_allocation(failing);
            const koshi_status status =
                koshi_run(&test_arena, path, &(koshi_options){output, {KOSHI_DEVICE_CPU, 0, 1}}, &job);
            const bool failed = koshi_test_allocation_failed();
            if (status != (failed ? KOSHI_ENOMEM : KOSHI_OK))
                test_fail(__FILE__, __LINE__, "input %zu, allocation %ld: status %d, %s", i, failing, status,
                          test_diag.error);
            test_clean_up(NULL);
            assert_int_equal(koshi_test_live_blocks(), 0);
            if (!failed)
                break;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(numbers_are_read_as_strtod_reads_them),
        TEST(a_damaged_table_is_read_or_refused),
        TEST(every_allocation_may_fail),
    };
    if (!mkdtemp(folder))
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    char said[100];
    koshi_run_program((const char *[]){"rm", "-r", folder, NULL}, ".", "", said, sizeof said);
    return failures;
}
