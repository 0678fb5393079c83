/* Numbers read against the C library, damaged tables, and running out of memory. */
#include "common/files.h"
#include "common/process.h"
#include "parser/fit/table_layout.h"
#include "parser/fit/table_rows.h"
#include "parser/fit/touchstone.h"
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

static const char network[] =
    "! bench\n# MHz S DB R 50\n1 -1 10 -2 20 -3 30 -4 40\n2 -1 15 -3 25 -3 35 -4 45\n1 2 0.5 9 1\n";

DEFINE_TEST(damaged_dates_units_labels_and_networks_are_read_or_refused) {
    static const char *const texts[] = {"s,t,v\n#1,13/02/2024 1:02:03.5 PM,1.5 mV\n#1,14 Feb 2024,2 "
                                        "V\nB,2024-02-15T00:00+01:00,3 \u00b5V\nTotal,,6\nEnd\n",
                                        "\"t\" \"v\"\n\"1\" 0:00:01 1.200\n\"2\" 0:00:02 600\n",
                                        "s t v\na 1.2.2024 12:00 3 mA\na 2.2.2024 12:00 4 mA\n", network,
                                        "[Version] 2.0\n# Hz Z RI\n[Number of Ports] 2\n[Matrix Format] "
                                        "Upper\n[Network Data]\n1 1 0 2 0\n4 0\n[End]\n"};
    static const char marks[] = "\"\n,;\t #.-/:e019[]!m";
    uint64_t seed = 4;
    for (int i = 0; i < 3000; i++) {
        char text[200];
        const int kind = i % (int)KOSHI_COUNT(texts), length = snprintf(text, sizeof text, "%s", texts[kind]);
        for (int changes = i / (int)KOSHI_COUNT(texts) % 5; changes > 0; changes--)
            text[test_random_between(&seed, 0, length - 1)] = marks[test_random_between(&seed, 0, sizeof marks - 1)];
        const char *path = write_file(kind < 3 ? "table.csv" : "table.s2p", text);
        koshi_table_file table;
        koshi_status status =
            kind < 3 ? koshi_open_table(&test_arena, path, KOSHI_NOWHERE, &(koshi_dialect){.is_grouped = i % 2}, &table)
                     : koshi_open_touchstone(&test_arena, path, KOSHI_NOWHERE, 1, &table);
        if (status == KOSHI_OK)
            status = koshi_read_columns(&table, (koshi_table_column[]){{table.width / 2}, {table.width - 1}, {0, true}},
                                        2 + i % 2, &(koshi_table_rows){0});
        assert_true(status == KOSHI_OK || (status == KOSHI_EINPUT && strstr(test_diag.error, "table.")));
        test_clean_up(NULL);
    }
}

DEFINE_TEST(every_allocation_may_fail) {
    static const char *const inputs[] = {
        "data: {file: table.csv, group: run}\nmodel: a * exp(-x / b)\nunknowns: {a: y_max, b: 1}\nprecision: float32",
        "data: {file: table.csv, generate: {s: 1 + x}}\nmodel: a * x + b\nunknowns: {a: 1, b: 1}\nsigma: s\nloss: "
        "huber",
        "data: {file: table.csv, columns: {frequency: x, real: y, imaginary: y}}\nmaterial: {debye: 1}",
        "data: {file: table.csv, group: run, where: x < 9}\nmodel: a * x + b\nunknowns: {a: {start: 1, shared: true}, "
        "b: 1}\n"
        "likelihood: poisson\nderive: {c: a * b}\nprofile: true",
        "data: log.csv\ndefine: {u: x - c}\nmodel: if(u < 9, a * u, 0)\nunknowns: {a: 1, c: 1}\nsigma: 1\nsigma_x: 1\n"
        "run: {restarts: 2}\nprofile: true",
        "data: table.s2p\nresponse: s21\nmodel: a * exp(j * b * f)\nunknowns: {a: 1, b: 1e-7}"};
    static const int strides[] = {1, 1, 7, 3, 11, 3};
    write_file("table.s2p", network);
    write_file("log.csv", "x,y\n2024-02-01 0:00:01,1 V\n2024-02-01 0:00:02,2 V\n2024-02-01 0:00:04,5 V\n");
    write_file("table.csv", "run,x,y\na,1,5\na,2,3\nb,1,\na,3,2\nb,2,4\nb,3,3\n");
    char text[300], output[100];
    snprintf(output, sizeof output, "%s/results", folder);
    for (size_t i = 0; i < KOSHI_COUNT(inputs); i++) {
        snprintf(text, sizeof text, "koshi: 1\nkind: fit\n%s\n", inputs[i]);
        const char *path = write_file("fit.yaml", text);
        for (long failing = 0;; failing += strides[i]) {
            koshi_job job;
            koshi_test_fail_allocation(failing);
            const koshi_status status =
                koshi_run(&test_arena, path, &(koshi_options){output, .device = {KOSHI_DEVICE_CPU, 0, 1}}, &job);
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
        TEST(damaged_dates_units_labels_and_networks_are_read_or_refused),
        TEST(every_allocation_may_fail),
    };
    if (!mkdtemp(folder))
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    char said[100];
    koshi_run_program((const char *[]){"rm", "-r", folder, NULL}, ".", "", said, sizeof said);
    return failures;
}
