#include "postproc/files/csv.h"

#include "common/decimal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

koshi_status koshi_csv_create(koshi_folder *folder, const char *name, const char *header, koshi_csv *csv) {
    csv->diag = folder->arena->diag;
    csv->in_row = false;
    KOSHI_TRY(koshi_folder_create(folder, name, &csv->file));
    if (header)
        fprintf(csv->file.stream, "%s\n", header);
    return KOSHI_OK;
}

static FILE *next_cell(koshi_csv *csv) {
    if (csv->in_row)
        fputc(',', csv->file.stream);
    csv->in_row = true;
    return csv->file.stream;
}

void koshi_csv_number(koshi_csv *csv, double value) {
    char text[KOSHI_LONGEST_NUMBER];
    fwrite(text, 1, (size_t)(koshi_write_number(text, value) - text), next_cell(csv));
}

void koshi_csv_numbers(koshi_csv *csv, const double *values, size_t count) {
    for (size_t v = 0; v < count; v++)
        koshi_csv_number(csv, values[v]);
}

/* A Japanese spreadsheet takes the full-width signs for its own. */
static bool starts_formula(const char *text) {
    static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
    char *after_number;
    (void)strtod(text, &after_number);
    if (!*after_number && !text[strspn(text, "+-.0123456789eE")])
        return false;
    text += strspn(text, " \t\r\n");
    for (size_t s = 0; s < KOSHI_COUNT(signs); s++)
        if (strncmp(text, signs[s], strlen(signs[s])) == 0)
            return true;
    return false;
}

void koshi_csv_text(koshi_csv *csv, const char *text) {
    FILE *stream = next_cell(csv);
    const bool formula = starts_formula(text);
    const bool quoted = formula || text[strcspn(text, ",;\"\t\r\n")];
    fputs(formula ? "\"'" : quoted ? "\"" : "", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputs(quoted ? "\"" : "", stream);
}

void koshi_csv_end_row(koshi_csv *csv) {
    fputc('\n', csv->file.stream);
    csv->in_row = false;
}

koshi_status koshi_csv_commit(koshi_csv *csv) {
    return koshi_file_commit(&csv->file, csv->diag);
}
