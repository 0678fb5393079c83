#include "parser/fit/table_layout.h"

#include "common/files.h"
#include "common/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_ROWS = 1000 };

static koshi_position at_line(const koshi_table_file *table, int line) {
    return (koshi_position){table->path, line, line > 0};
}

/* Every label of a grouped table may begin with #, so there a row counts unless a blank follows the mark. */
static bool next_row(koshi_table_file *table, koshi_cursor *cursor) {
    koshi_row *row = &table->row;
    while (koshi_next_row(cursor, table->dialect.separator, row)) {
        if (row->is_comment && table->dialect.is_grouped && row->start.at[0] == '#' && row->start.at[1] != ' ')
            koshi_reread_as_data(table->dialect.separator, row);
        if (!row->is_comment)
            return true;
    }
    return false;
}

/* The later half of the first rows, which is past any titles. Returns how many rows that is. */
static int find_sample(koshi_table_file *table, koshi_cursor *sample) {
    int rows = 0;
    for (koshi_cursor cursor = table->data; rows < SAMPLE_ROWS && next_row(table, &cursor);)
        rows++;
    *sample = table->data;
    for (int r = 0; r < rows / 2; r++)
        next_row(table, sample);
    return rows - rows / 2;
}

/* A comma at the end of a cell is the separator, if a blank follows it, rather than a decimal mark. */
static int digits_in(koshi_cell cell) {
    const koshi_cell_kind kind =
        cell.length > 0 && cell.text[cell.length - 1] == ',' ? KOSHI_CELL_TEXT : koshi_kind_of_cell(cell);
    koshi_cell unit;
    return kind == KOSHI_CELL_QUANTITY ? koshi_cell_without_unit(cell, &unit).length + 1 : kind ? cell.length : 0;
}

/* How many characters of the sample the present separator turns into numbers, in rows of the best width. */
static long rate_separator(koshi_table_file *table, long *by_width, int *width) {
    const koshi_row *row = &table->row;
    koshi_cursor cursor;
    memset(by_width, 0, (KOSHI_MAX_CELLS + 1) * sizeof *by_width);
    *width = 0;
    for (int rows = find_sample(table, &cursor); rows > 0 && next_row(table, &cursor); rows--) {
        for (int c = 0; row->count <= KOSHI_MAX_CELLS && c < row->count; c++)
            by_width[row->count] += digits_in(row->cells[c]);
        *width = row->count <= KOSHI_MAX_CELLS && by_width[row->count] > by_width[*width] ? row->count : *width;
    }
    /* Commas and blanks also occur within cells, so they need more evidence; `1,5` is two cells rather than one. */
    return by_width[*width] * (*width == 1 ? 1 : strchr(", ", table->dialect.separator) ? 16 : 32);
}

static koshi_status choose_separator(koshi_table_file *table) {
    const char given[] = {table->dialect.separator, '\0'};
    long *by_width, best = 0;
    KOSHI_NEW(table->arena, by_width, KOSHI_MAX_CELLS + 1);
    char chosen = ' ';
    for (const char *candidate = given[0]                        ? given
                                 : table->dialect.decimal == ',' ? "\t;| ,"
                                                                 : "\t;|, ";
         *candidate; candidate++) {
        int width;
        table->dialect.separator = *candidate;
        const long rating = rate_separator(table, by_width, &width);
        if (rating > best && (width > 1 || *candidate == ' ' || given[0])) {
            best = rating;
            chosen = *candidate;
            table->width = width;
        }
    }
    table->dialect.separator = chosen;
    koshi_free(table->arena, by_width);
    return best > 0 ? KOSHI_OK
                    : koshi_refuse(table->arena->diag, at_line(table, 0),
                                   "no rows of numbers were found; give one point on each line, in at most %d columns, "
                                   "or set 'skip_lines' or 'separator' under 'data'",
                                   KOSHI_MAX_CELLS);
}

static koshi_status find_column_kinds(koshi_table_file *table) {
    const koshi_row *row = &table->row;
    int(*votes)[KOSHI_CELL_KINDS];
    KOSHI_NEW(table->arena, votes, table->width);
    KOSHI_NEW(table->arena, table->kinds, KOSHI_MAX_CELLS);
    koshi_cursor cursor;
    for (int rows = find_sample(table, &cursor); rows > 0 && next_row(table, &cursor); rows--)
        for (int c = 0; row->count == table->width && c < row->count; c++) {
            const koshi_cell_kind kind = koshi_kind_of_cell(row->cells[c]);
            votes[c][kind] += kind != KOSHI_CELL_TEXT ? 2 : !koshi_cell_is_missing(row->cells[c]);
        }
    for (int c = 0; c < table->width; c++)
        for (koshi_cell_kind kind = KOSHI_CELL_NUMBER; kind < KOSHI_CELL_KINDS; kind++)
            table->kinds[c] = votes[c][kind] > votes[c][table->kinds[c]] ? kind : table->kinds[c];
    return KOSHI_OK;
}

koshi_row_content koshi_inspect_row(const koshi_table_file *table, int first) {
    const koshi_row *row = &table->row;
    koshi_row_content content = {.fits = row->filled <= table->width && row->count >= table->width};
    for (int c = first; c < koshi_min(row->filled, table->width); c++) {
        const koshi_cell_kind kind = table->kinds[c] ? koshi_kind_of_cell(row->cells[c]) : KOSHI_CELL_TEXT;
        if (kind && (kind == table->kinds[c] || kind == KOSHI_CELL_NUMBER))
            content.numbers++;
        else if (table->kinds[c] && !koshi_cell_is_missing(row->cells[c]))
            content.words++;
    }
    return content;
}

static bool begins_with_hash(const koshi_row *row) {
    return row->start.at[strspn(row->start.at, " \t")] == '#';
}

bool koshi_reads_as_labelled_row(koshi_table_file *table, bool may_be_damaged) {
    koshi_cursor start = table->row.start;
    if (!begins_with_hash(&table->row))
        return false;
    koshi_reread_as_data(table->dialect.separator, &table->row);
    const koshi_row_content content = koshi_inspect_row(table, 1);
    if ((content.fits && content.numbers > 0 && content.words == 0) || (may_be_damaged && content.numbers > 0))
        return true;
    koshi_next_row(&start, table->dialect.separator, &table->row);
    return false;
}

koshi_position koshi_cell_position(const koshi_table_file *table, int cell) {
    const koshi_row *row = &table->row;
    const char *end = cell < koshi_min(row->count, KOSHI_MAX_CELLS) ? row->cells[cell].text : row->start.at;
    return koshi_advance((koshi_position){table->path, row->start.line, 1}, row->start.at, end);
}

/* The column that a header with one name too few leaves without one, judged by the present row of data: R's row names,
 * or a time that a blank has parted from its date. Negative if there is none. */
static int find_untitled_column(const koshi_table_file *table) {
    const koshi_row *row = &table->row;
    if (row->count != table->width || table->width < 2)
        return -1;
    for (int c = 1; table->dialect.separator == ' ' && c < table->width; c++)
        if (table->kinds[c - 1] == KOSHI_CELL_MOMENT && table->kinds[c] == KOSHI_CELL_MOMENT)
            return c;
    const koshi_cell last = row->cells[table->width - 1];
    const bool quotes_numbers = last.text[-1] == '"' && koshi_cell_is_number(last);
    return row->start.at[strspn(row->start.at, " ")] == '"' && !quotes_numbers ? 0 : -1;
}

/* Gives such a header an empty cell there. R puts its names in quotes too. */
static bool widen_header(koshi_table_file *table, int untitled) {
    koshi_row *row = &table->row;
    bool is_short = untitled >= 0 && row->count == table->width - 1 && row->filled == row->count &&
                    (untitled > 0 || *row->start.at == '"');
    for (int c = 0; is_short && c < row->count; c++)
        is_short = koshi_kind_of_cell(row->cells[c]) == KOSHI_CELL_TEXT;
    if (!is_short)
        return false;
    memmove(row->cells + untitled + 1, row->cells + untitled, (size_t)(row->count - untitled) * sizeof *row->cells);
    row->cells[untitled] = (koshi_cell){row->start.at, 0};
    row->filled = ++row->count;
    return true;
}

static int count_likely_names(const koshi_table_file *table) {
    int found = 0;
    for (int c = 0; c < koshi_min(table->row.filled, KOSHI_MAX_CELLS); c++)
        for (int n = 0; n < table->dialect.likely_name_count; n++)
            found += koshi_cell_is(table->row.cells[c], table->dialect.likely_names[n]);
    return found;
}

/* Zero if the row cannot be the header. A header may name columns that the rows leave off at their ends. */
static int rate_header(const koshi_table_file *table, koshi_row_content content) {
    const koshi_row *row = &table->row;
    const int names = count_likely_names(table);
    const bool wider = row->filled > table->width && row->filled <= KOSHI_MAX_CELLS && names > 0 &&
                       table->dialect.separator != ' ' && !row->is_comment;
    const bool fits = content.fits || (row->filled < table->width && !table->kinds[table->width - 1] && names > 0 &&
                                       row->filled == table->width - 1 && table->dialect.separator != ' ');
    if (!(fits || wider) || content.words == 0 || (content.numbers > 0 && names == 0))
        return 0;
    return 4 * names + (row->is_comment ? 1 : 2);
}

static koshi_status keep_header(koshi_table_file *table) {
    const koshi_row *row = &table->row;
    table->width = koshi_max(table->width, row->filled);
    KOSHI_NEW(table->arena, table->names, table->width);
    for (int c = 0; c < table->width; c++)
        KOSHI_NEED(table->names[c] = c < row->filled ? koshi_cell_text(table->arena, row->cells[c]) : "");
    return KOSHI_OK;
}

/* A row above the first sound one that has a number in it may be damaged data, and must not pass for a title. */
static bool may_be_data(const koshi_table_file *table, koshi_row_content content, bool under_header) {
    if (content.words == 0 || (under_header && content.numbers > 0))
        return true;
    const bool is_phrase =
        table->dialect.separator == ' ' && table->kinds[0] && !koshi_kind_of_cell(table->row.cells[0]);
    return content.numbers > 0 && content.fits && !is_phrase; /* as in `Run 5` */
}

/* Units in brackets, or a rule of dashes: no measurement looks like that. */
static bool is_ornament(const koshi_row *row) {
    for (const koshi_cell *cell = row->cells; cell < row->cells + koshi_min(row->filled, KOSHI_MAX_CELLS); cell++)
        if (cell->length > 0 && !strchr("([", *cell->text) && (int)strspn(cell->text, "-=_:+") < cell->length)
            return false;
    return true;
}

/* Whether each cell over a column of numbers starts like one, as in `1.5V, 2.O`. */
static bool resembles_numbers(const koshi_table_file *table) {
    const koshi_row *row = &table->row;
    for (int c = 0; c < koshi_min(row->filled, table->width); c++) {
        const char *text = row->cells[c].text;
        if (table->kinds[c] && row->cells[c].length > 0 && !isdigit((unsigned char)text[strspn(text, "+-.<>~")]))
            return false;
    }
    return true;
}

/* pandas heads columns that have no names 0, 1, 2 and so on, and its index with nothing. */
static bool counts_columns(const koshi_row *row) {
    const int first = row->cells->length == 0;
    for (int c = first; c < koshi_min(row->filled, KOSHI_MAX_CELLS); c++)
        if (!koshi_cell_is(row->cells[c], koshi_shortest_number(c - first).text))
            return false;
    return row->filled > 1;
}

/* What the rows above the data have shown so far. Lines count from 1, and 0 is none. */
typedef struct {
    koshi_cursor header, suspect; /* the suspect is the first row that may be data, though damaged */
    koshi_cursor labelled;        /* the first of the rows just above that begin with # and may be data */
    char header_separator;
    int rating, words;             /* of the header */
    int narrow_line, narrow_cells; /* of words just above, too few for a header */
    int doubtful_line;             /* of text that will be left out, but could be a point that went wrong */
} preamble;

static void consider_row(const koshi_table_file *table, koshi_row_content content, char separator, preamble *p) {
    const koshi_row *row = &table->row;
    const int rating = rate_header(table, content);
    const bool under_header = p->header.at && p->rating > 1, names_columns = rating >= 4;
    if (rating > 0 && rating >= p->rating) {
        const bool follows_rival =
            under_header && p->header.line + 1 == row->start.line && !names_columns && p->words >= content.words;
        const bool doubtful = follows_rival || (!names_columns && resembles_numbers(table));
        p->doubtful_line = doubtful && !row->is_comment && !is_ornament(row) ? row->start.line : 0;
        p->rating = rating;
        p->words = content.words;
        p->header = row->start;
        p->header_separator = separator;
        p->suspect = row->is_comment ? p->suspect : (koshi_cursor){0};
    } else if (!row->is_comment && !p->suspect.at && may_be_data(table, content, p->rating >= 4)) {
        p->suspect = row->start;
    } else if (!row->is_comment && !p->suspect.at && !p->doubtful_line && !is_ornament(row) &&
               (under_header || p->rating >= 4 || content.fits)) {
        p->doubtful_line = row->start.line;
    }
    if (!row->is_comment && content.numbers == 0 && content.words > 0) {
        const bool is_header =
            separator != ' ' || (row->count == table->width - 1 && count_likely_names(table) == row->count);
        p->narrow_line = is_header && row->count > 1 && row->count < table->width ? row->start.line : 0;
        p->narrow_cells = row->count;
    }
}

static koshi_status find_header_and_data(koshi_table_file *table) {
    koshi_diagnostics *diag = table->arena->diag;
    koshi_row *row = &table->row;
    const char separator = table->dialect.separator;
    preamble p = {0};
    koshi_cursor sample;
    const int untitled = find_sample(table, &sample) && next_row(table, &sample) ? find_untitled_column(table) : -1;
    for (koshi_cursor cursor = table->data; koshi_next_row(&cursor, separator, row);) {
        if (row->is_comment && koshi_reads_as_labelled_row(table, table->dialect.is_grouped && p.rating >= 4)) {
            p.labelled = p.labelled.at ? p.labelled : row->start;
            continue;
        }
        koshi_cursor again = row->start;
        const bool spaced = row->is_comment && row->filled == 1; /* `# x y` may head any table */
        if (spaced)
            koshi_next_row(&again, ' ', row);
        widen_header(table, untitled);
        const koshi_row_content content = koshi_inspect_row(table, 0);
        if (!row->is_comment && content.fits && content.numbers > 0 && content.words == 0)
            break;
        consider_row(table, content, (char)(spaced ? ' ' : separator), &p);
        p.labelled = row->is_comment && p.header.line != row->start.line ? p.labelled : (koshi_cursor){0};
    }
    table->data = p.suspect.at ? p.suspect : row->start;
    table->data = p.labelled.at && p.labelled.line < table->data.line ? p.labelled : table->data;
    if (p.narrow_line && p.narrow_line != p.header.line && p.rating < 4)
        return koshi_refuse(diag, at_line(table, p.narrow_line),
                            "this header has %d names but the rows have %d cells; %s, or set 'skip_lines' if the "
                            "line is a title",
                            p.narrow_cells, table->width,
                            separator == ',' ? "if the numbers have decimal commas, save the file with semicolons"
                                             : "name every column, also one of row names");
    if (p.doubtful_line)
        koshi_warn(diag, at_line(table, p.doubtful_line),
                   "this row has text in place of numbers, so it was taken for %s and not as a point; correct it if it "
                   "is one, or else start the line with #",
                   p.doubtful_line == p.header.line ? "the header" : "units or a title");
    if (!p.header.at && !p.suspect.at && separator == ',' && table->dialect.skip_lines == 0 && counts_columns(row))
        koshi_warn(diag, at_line(table, row->start.line),
                   "this row was read as a point, but may only number the columns; set 'skip_lines: %d' under 'data' "
                   "if it does, or else put a header above it",
                   row->start.line);
    if (!p.header.at || !koshi_next_row(&p.header, p.header_separator, row))
        return KOSHI_OK;
    table->has_row_names = widen_header(table, untitled) && untitled == 0;
    return keep_header(table);
}

koshi_status koshi_read_table_text(koshi_table_file *table, koshi_position where) {
    koshi_text bytes;
    KOSHI_TRY(koshi_read_file(table->arena, table->path, (size_t)(koshi_available_memory() / 4), where, &bytes));
    if (bytes.length >= 4 && memcmp(bytes.data, "PK\3\4", 4) == 0)
        return koshi_refuse(table->arena->diag, where,
                            "'%s' is a workbook or an archive; save the table as CSV, or as one .npy array",
                            table->path);
    KOSHI_TRY(koshi_decode_text(table->arena, table->path, bytes.data, bytes.length, &table->text));
    koshi_free(table->arena, bytes.data);
    return KOSHI_OK;
}

static koshi_status open_text(koshi_table_file *table, koshi_position where) {
    KOSHI_TRY(koshi_read_table_text(table, where));
    KOSHI_NEW(table->arena, table->row.cells, KOSHI_MAX_CELLS);
    koshi_cursor *start = &table->data;
    *start = (koshi_cursor){table->text.data, 1};
    int skipped = table->dialect.skip_lines;
    if (strncmp(start->at, "sep=", 4) == 0 && start->at[4] && strchr(",;\t|", start->at[4])) { /* Excel's note */
        table->dialect.separator = (char)(table->dialect.separator ? table->dialect.separator : start->at[4]);
        skipped = koshi_max(skipped, 1);
    }
    while (start->line <= skipped && *start->at)
        start->line += *start->at++ == '\n';
    KOSHI_TRY(choose_separator(table));
    KOSHI_TRY(find_column_kinds(table));
    return find_header_and_data(table);
}

koshi_status koshi_open_table(koshi_arena *arena, const char *path, koshi_position where, const koshi_dialect *dialect,
                              koshi_table_file *out) {
    *out = (koshi_table_file){.arena = arena, .path = path, .dialect = *dialect};
    if (!koshi_is_npy(path))
        return open_text(out, where);
    KOSHI_TRY(koshi_read_npy_table(arena, path, where, KOSHI_MAX_CELLS, &out->array));
    out->width = (int)out->array.columns;
    return KOSHI_OK;
}

static koshi_status refuse_name(const koshi_table_file *table, const char *wanted, koshi_position where) {
    koshi_diagnostics *diag = table->arena->diag;
    if (!table->names)
        return koshi_refuse(diag, where, "'%s' has no header that names its %d columns; give a number in place of '%s'",
                            table->path, table->width, wanted);
    koshi_speller speller = {.word = wanted};
    koshi_text all = {.arena = table->arena};
    for (int c = 0; c < table->width; c++) {
        koshi_consider_spelling(&speller, table->names[c]);
        koshi_append(&all, "%s'%.40s'", c ? ", " : "", table->names[c]);
    }
    KOSHI_TRY(koshi_text_status(&all));
    return speller.best ? koshi_refuse(diag, where, "'%s' has no column '%.80s'; did you mean '%s'?", table->path,
                                       wanted, speller.best)
                        : koshi_refuse(diag, where, "'%s' has no column '%.80s'; give a number, or one of %.300s",
                                       table->path, wanted, all.data);
}

koshi_status koshi_find_column(const koshi_table_file *table, const char *wanted, koshi_position where, int *index) {
    koshi_diagnostics *diag = table->arena->diag;
    int matches = 0;
    for (int exact = 1; exact >= 0 && matches == 0; exact--)
        for (int c = 0; table->names && c < table->width; c++)
            if (exact ? strcmp(table->names[c], wanted) == 0 : koshi_same_word(table->names[c], wanted)) {
                matches++;
                *index = c;
            }
    char *end;
    const long number = strtol(wanted, &end, 10);
    const bool is_number = end > wanted && !*end, in_range = is_number && number >= 1 && number <= table->width;
    if (matches > 1 || (matches == 1 && in_range && number != *index + 1))
        return koshi_refuse(diag, where, "'%.80s' could mean more than one column of '%s'; %s", wanted, table->path,
                            is_number ? "rename the one that is headed so" : "give its number");
    if (matches == 0 && in_range)
        *index = (int)number - 1;
    else if (matches == 0 && is_number)
        return koshi_refuse(diag, where, "'%s' has no column %ld; its columns count from 1 to %d", table->path, number,
                            table->width);
    return matches == 1 || in_range ? KOSHI_OK : refuse_name(table, wanted, where);
}
