/* Writes CSV tables that spreadsheets open safely. */
#ifndef KOSHI_POSTPROC_FILES_CSV_H
#define KOSHI_POSTPROC_FILES_CSV_H

#include "postproc/files/folder.h"

typedef struct {
    koshi_file file;
    koshi_diagnostics *diag;
    bool in_row;
} koshi_csv;

/* `header` is the first row, without its line end; NULL leaves it to the caller. */
koshi_status koshi_csv_create(koshi_folder *folder, const char *name, const char *header, koshi_csv *csv);

/* Twelve digits. A value that is not finite leaves the cell empty. */
void koshi_csv_number(koshi_csv *csv, double value);
void koshi_csv_numbers(koshi_csv *csv, const double *values, size_t count);

#define KOSHI_CSV_NUMBERS(csv, ...)                                                                                    \
    koshi_csv_numbers(csv, (double[]){__VA_ARGS__}, KOSHI_COUNT(((double[]){__VA_ARGS__})))
#define KOSHI_CSV_ROW(csv, ...) (KOSHI_CSV_NUMBERS(csv, __VA_ARGS__), koshi_csv_end_row(csv))

enum { KOSHI_MOST_COLUMNS = 32 };

typedef struct {
    size_t count;
    int (*fill)(const void *context, size_t row, double values[KOSHI_MOST_COLUMNS]); /* returns how many */
    const void *context;
} koshi_number_rows;

/* Whole rows of numbers, worked out and spelt on several threads. A failure discards the file. */
koshi_status koshi_csv_rows(koshi_csv *csv, int threads, koshi_number_rows rows);

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. */
void koshi_csv_text(koshi_csv *csv, const char *text);

void koshi_csv_end_row(koshi_csv *csv);
koshi_status koshi_csv_commit(koshi_csv *csv);

#endif
