#include "postproc/files/csv.h"

#include "common/decimal.h"
#include "common/numbers.h"
#include "common/parallel.h"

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

enum { BUNDLE_ROWS = 128, MOST_BUNDLES = 64 };

typedef struct {
    char text[BUNDLE_ROWS * KOSHI_MOST_COLUMNS * (KOSHI_LONGEST_NUMBER + 1)], *end;
} bundle;

typedef struct {
    koshi_number_rows rows;
    size_t first;
    bundle *bundles;
} speller;

static void spell_bundle(void *context, int64_t number, int thread) {
    (void)thread;
    const speller *s = context;
    const size_t first = s->first + (size_t)number * BUNDLE_ROWS;
    char *next = s->bundles[number].text;
    for (size_t row = first; row < first + BUNDLE_ROWS && row < s->rows.count; row++) {
        double values[KOSHI_MOST_COLUMNS];
        const int count = s->rows.fill(s->rows.context, row, values);
        for (int v = 0; v < count; v++) {
            next = koshi_write_number(next, values[v]);
            *next++ = v + 1 < count ? ',' : '\n';
        }
    }
    s->bundles[number].end = next;
}

static int bundles_for(size_t rows) {
    return rows < BUNDLE_ROWS * MOST_BUNDLES ? (int)koshi_divide_up((int64_t)rows, BUNDLE_ROWS) : MOST_BUNDLES;
}

koshi_status koshi_csv_rows(koshi_csv *csv, int threads, koshi_number_rows rows) {
    koshi_arena arena = {.diag = csv->diag};
    speller s = {rows, .bundles = koshi_allocate(&arena, (size_t)bundles_for(rows.count), sizeof(bundle))};
    if (!s.bundles) {
        koshi_file_discard(&csv->file);
        return KOSHI_ENOMEM;
    }
    for (; s.first < rows.count; s.first += BUNDLE_ROWS * MOST_BUNDLES) {
        const int count = bundles_for(rows.count - s.first);
        koshi_parallel_for(count > 4 ? threads : 1, count, spell_bundle, &s);
        for (const bundle *b = s.bundles; b < s.bundles + count; b++)
            fwrite(b->text, 1, (size_t)(b->end - b->text), csv->file.stream);
    }
    koshi_arena_release(&arena);
    return KOSHI_OK;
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
