#include "parser/fit/table_rows.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "parser/fit/column_reader.h"
#include "parser/fit/table_layout.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

typedef struct {
    koshi_table_file *table;
    koshi_table_column *columns;
    int count;
    koshi_table_rows *out;
    koshi_table_reading reading;
    koshi_column_reader *readers;
    koshi_catalogue label_hashes;
    bool labels_come_first;
    koshi_catalogue written_labels; /* if some begin with #: those of all the rows that could be data */
} row_reader;

/* Two hashes and the length: distinct labels do not share all three. */
typedef struct {
    uint64_t hashes[2];
} label_key;

static label_key key_of(koshi_cell cell) {
    const uint64_t hash = koshi_hash(KOSHI_HASH_START, cell.text, (size_t)cell.length);
    return (label_key){{hash, koshi_hash(~hash << 1, cell.text, (size_t)cell.length) + (uint64_t)cell.length}};
}

static koshi_status number_label(row_reader *reader, koshi_cell cell, double *value) {
    koshi_table_rows *out = reader->out;
    const label_key key = key_of(cell);
    uint32_t number;
    KOSHI_TRY(koshi_catalogue_add(&reader->label_hashes, &key, &number));
    *value = number;
    if (number == out->label_count) {
        const char *label = koshi_cell_text(reader->table->arena, cell);
        KOSHI_NEED(label);
        KOSHI_APPEND(reader->table->arena, out->labels, out->label_count, label);
    }
    return KOSHI_OK;
}

/* A row may stop short only of cells that hold no numbers, and only where separators show which cells it has. */
static koshi_status check_width(const koshi_table_file *table) {
    const koshi_row *row = &table->row;
    bool sound = row->filled <= table->width && (row->count >= table->width || table->dialect.separator != ' ');
    for (int c = row->count; c < table->width; c++)
        sound = sound && table->kinds[c] != KOSHI_CELL_NUMBER;
    if (sound)
        return KOSHI_OK;
    const bool longer = row->filled > table->width;
    return koshi_refuse(table->arena->diag, koshi_cell_position(table, longer ? table->width : 0),
                        "this row has %d cell%s where the others have %d; %s, or start the line with #", row->count,
                        row->count == 1 ? "" : "s", table->width,
                        !longer                           ? "write NaN for a missing value"
                        : table->dialect.separator == ',' ? "look for a decimal comma or text without quotes"
                                                          : "remove the extra ones");
}

/* Files that were joined repeat their header. */
static bool repeats_header(const koshi_table_file *table) {
    bool same = table->names && table->row.filled <= table->width && table->row.filled > 1;
    for (int c = 0; same && c < table->row.filled; c++)
        same = koshi_cell_is(table->row.cells[c], table->names[c]);
    return same;
}

/* A row that begins with # is a point that was commented out if what follows the mark names a curve. Otherwise the mark
 * belongs to its label. */
static bool is_labelled_row(const row_reader *reader) {
    if (reader->written_labels.count == 0 || !koshi_reads_as_labelled_row(reader->table, true))
        return false;
    const koshi_cell label = reader->table->row.cells[0];
    const label_key whole = key_of(label), rest = key_of(koshi_trimmed_cell(label.text + 1, label.text + label.length));
    return koshi_catalogue_find(&reader->written_labels, &whole, &(uint32_t){0}) &&
           !koshi_catalogue_find(&reader->written_labels, &rest, &(uint32_t){0});
}

static bool next_data_row(const row_reader *reader, koshi_cursor *cursor) {
    koshi_table_file *table = reader->table;
    while (koshi_next_row(cursor, table->dialect.separator, &table->row))
        if (table->row.is_comment ? is_labelled_row(reader) : !repeats_header(table))
            return true;
    return false;
}

static koshi_status survey_hashes(row_reader *reader) {
    koshi_table_file *table = reader->table;
    koshi_row *row = &table->row;
    if (!strchr(table->data.at, '#') || (!reader->labels_come_first && table->kinds[0]))
        return KOSHI_OK;
    for (koshi_cursor cursor = table->data; koshi_next_row(&cursor, table->dialect.separator, row);) {
        const bool is_marked = row->is_comment;
        if (is_marked && !koshi_reads_as_labelled_row(table, false))
            continue;
        const label_key key = key_of(row->cells[0]);
        if (reader->labels_come_first) {
            KOSHI_TRY(koshi_catalogue_add(&reader->written_labels, &key, &(uint32_t){0}));
        } else if (is_marked && isdigit((unsigned char)row->cells->text[1])) {
            koshi_warn(table->arena->diag, koshi_cell_position(table, 0),
                       "this row and any like it were left out as comments; if '%.*s' is a label put it in quotes, and "
                       "otherwise put a blank after the #",
                       KOSHI_CELL_TEXT_OF(row->cells[0]));
            break;
        }
    }
    return KOSHI_OK;
}

static const koshi_table_column *find_read(const row_reader *reader, int index) {
    for (const koshi_table_column *column = reader->columns; column < reader->columns + reader->count; column++)
        if (column->index == index && !column->as_labels)
            return column;
    return NULL;
}

/* What the cells that can be read with either decimal mark have shown. */
typedef struct {
    koshi_position where;
    koshi_cell example; /* one with a comma, if there is any */
    bool has_whole_numbers, has_mixed_column;
    unsigned char *seen; /* [column] */
} mark_doubt;

enum { SEEN_WHOLE = 1, SEEN_DOUBTFUL = 2 };

/* Sets the mark if the cell can be read with only one. */
static void consider_mark(row_reader *reader, int index, mark_doubt *doubt) {
    const koshi_table_file *table = reader->table;
    koshi_cell unit;
    const koshi_cell cell = table->kinds[index] == KOSHI_CELL_QUANTITY
                                ? koshi_cell_without_unit(table->row.cells[index], &unit)
                                : table->row.cells[index];
    double by_point, by_comma;
    const bool point = koshi_cell_number(cell, '.', true, &by_point);
    if (point != koshi_cell_number(cell, ',', true, &by_comma)) {
        reader->reading.mark = point ? '.' : ',';
        reader->reading.mark_line = table->row.start.line;
    }
    if (reader->reading.mark || !point || !doubt)
        return;
    doubt->seen[index] |= by_point == by_comma ? SEEN_WHOLE : SEEN_DOUBTFUL;
    doubt->has_whole_numbers |= by_point == by_comma;
    doubt->has_mixed_column |= doubt->seen[index] == (SEEN_WHOLE | SEEN_DOUBTFUL);
    const bool is_better = !doubt->where.file || (memchr(cell.text, ',', (size_t)cell.length) &&
                                                  !memchr(doubt->example.text, ',', (size_t)doubt->example.length));
    if (by_point != by_comma && is_better) {
        doubt->where = koshi_cell_position(table, index);
        doubt->example = cell;
    }
}

/* `1,234` and `1.234` can be read with either mark. The first cell that can be read with only one decides, in the
 * columns that are wanted or else in the others. */
static koshi_status find_decimal_mark(row_reader *reader) {
    koshi_table_file *table = reader->table;
    const char separator = table->dialect.separator, *mark = &reader->reading.mark;
    mark_doubt doubt = {0};
    KOSHI_NEW(table->arena, doubt.seen, table->width);
    for (koshi_cursor cursor = table->data; !*mark && next_data_row(reader, &cursor);)
        for (const koshi_table_column *column = reader->columns; !*mark && column < reader->columns + reader->count;
             column++)
            if (!column->as_labels && column->index < table->row.filled)
                consider_mark(reader, column->index, &doubt);
    for (koshi_cursor cursor = table->data; !*mark && doubt.where.file && next_data_row(reader, &cursor);)
        for (int c = 0; !*mark && c < koshi_min(table->row.filled, table->width); c++)
            if (table->kinds[c] == KOSHI_CELL_NUMBER)
                consider_mark(reader, c, NULL);
    if (*mark)
        return KOSHI_OK;
    reader->reading.mark = '.';
    /* A point is taken as decimal, except among whole numbers as a German spreadsheet writes them. */
    if (doubt.where.file && (memchr(doubt.example.text, ',', (size_t)doubt.example.length) ||
                             (separator == ';' ? doubt.has_whole_numbers : separator != ',' && doubt.has_mixed_column)))
        return koshi_refuse(table->arena->diag, doubt.where,
                            "'%.*s' may have a decimal mark or a thousands separator; set 'decimal: comma' or "
                            "'decimal: point' under 'data'",
                            KOSHI_CELL_TEXT_OF(doubt.example));
    return KOSHI_OK;
}

/* A day past the 12th shows which comes first. */
static void survey_dates(row_reader *reader, int index) {
    koshi_table_reading *reading = &reader->reading;
    const koshi_row *row = &reader->table->row;
    koshi_moment moment;
    for (koshi_cursor cursor = reader->table->data; next_data_row(reader, &cursor);) {
        if (index >= row->filled || !koshi_cell_moment(row->cells[index], &moment))
            continue;
        reading->reads_dates |= moment.has_date;
        if (moment.order_is_open && reading->order == KOSHI_ANY_ORDER)
            reading->order = moment.day > 12     ? KOSHI_DAY_FIRST
                             : moment.month > 12 ? KOSHI_MONTH_FIRST
                                                 : KOSHI_ANY_ORDER;
        if (!moment.order_is_open || reading->order != KOSHI_ANY_ORDER)
            return;
    }
}

static bool names_a_total(koshi_cell cell) {
    static const char *const words[] = {"total", "totals", "grand total", "sum", "mean", "average"};
    cell.length -= cell.length > 0 && cell.text[cell.length - 1] == ':';
    for (size_t w = 0; w < KOSHI_COUNT(words); w++)
        if (koshi_cell_is(cell, words[w]))
            return true;
    return false;
}

/* Whether the present row, which is no sound point, begins text that runs to the end. If not, it stays the present row.
 */
static bool starts_footer(const row_reader *reader, koshi_cursor next) {
    koshi_table_file *table = reader->table;
    const koshi_row *row = &table->row;
    koshi_cursor start = row->start;
    const koshi_row_content first = koshi_inspect_row(table, 0);
    const bool has_digits = strcspn(row->cells->text, "0123456789") < (size_t)row->cells->length;
    bool is_footer = reader->out->count > 0 && (first.numbers == 0 || names_a_total(row->cells[0]) ||
                                                (table->kinds[0] && row->cells->length > 0 && !has_digits));
    while (is_footer && next_data_row(reader, &next)) {
        const koshi_row_content content = koshi_inspect_row(table, 0);
        is_footer = !content.fits || content.numbers == 0 || content.words > 0 || names_a_total(row->cells[0]);
    }
    if (is_footer && (first.fits || has_digits))
        koshi_warn(table->arena->diag, (koshi_position){table->path, start.line, 1},
                   "this row has text in place of numbers, so it and any below it were taken for a footer; correct it "
                   "if it is a point, or else start the line with #");
    next_data_row(reader, &start);
    return is_footer;
}

static koshi_status read_cells(row_reader *reader) {
    const koshi_row *row = &reader->table->row;
    KOSHI_TRY(check_width(reader->table));
    for (int c = 0; c < reader->count; c++) {
        const koshi_table_column *column = &reader->columns[c];
        double *value = &column->values[reader->out->count];
        *value = NAN;
        if (!column->as_labels)
            KOSHI_TRY(koshi_read_cell(&reader->readers[c], reader->out->count, value));
        else if (column->index < row->count && row->cells[column->index].length > 0)
            KOSHI_TRY(number_label(reader, row->cells[column->index], value));
    }
    return KOSHI_OK;
}

static koshi_status prepare_text(row_reader *reader) {
    koshi_table_file *table = reader->table;
    int64_t lines = 1;
    for (const char *at = table->data.at; (at = strchr(at, '\n')); at++)
        lines++;
    if (lines > INT_MAX / 2)
        return koshi_refuse(table->arena->diag, ((koshi_position){table->path, 0, 0}),
                            "the file has over a billion lines; save it as a .npy array");
    KOSHI_NEW(table->arena, reader->out->lines, lines);
    KOSHI_NEW(table->arena, reader->readers, reader->count);
    for (int c = 0; c < reader->count; c++) {
        koshi_table_column *column = &reader->columns[c];
        KOSHI_NEW(table->arena, column->values, lines);
        reader->readers[c] = (koshi_column_reader){&reader->reading, column, find_read(reader, column->index + 1)};
        reader->labels_come_first |= column->as_labels && column->index == 0;
    }
    KOSHI_TRY(survey_hashes(reader));
    for (const koshi_table_column *column = reader->columns; column < reader->columns + reader->count; column++)
        if (!column->as_labels && table->kinds[column->index] == KOSHI_CELL_MOMENT)
            survey_dates(reader, column->index);
    return reader->reading.mark ? KOSHI_OK : find_decimal_mark(reader);
}

static koshi_status read_text(row_reader *reader) {
    koshi_table_file *table = reader->table;
    const koshi_row *row = &table->row;
    koshi_table_rows *out = reader->out;
    KOSHI_TRY(prepare_text(reader));
    int joined_line = 0;
    bool may_be_total = !table->kinds[0] && !reader->labels_come_first, has_marked_label = false;
    for (koshi_cursor cursor = table->data; next_data_row(reader, &cursor);) {
        if (may_be_total && names_a_total(row->cells[0])) {
            if (starts_footer(reader, cursor))
                break;
            may_be_total = false; /* it is a label like any other */
        }
        const koshi_status status = read_cells(reader);
        if (status == KOSHI_EINPUT && starts_footer(reader, cursor))
            break;
        KOSHI_TRY(status);
        if (reader->written_labels.count > 0 && !has_marked_label && *row->start.at != '"' &&
            *row->cells->text == '#') {
            has_marked_label = true;
            koshi_warn(table->arena->diag, koshi_cell_position(table, 0),
                       "'%.*s' was read as the label of a curve, not as a comment; put it in quotes if it is one, or "
                       "else start the lines with %%",
                       KOSHI_CELL_TEXT_OF(row->cells[0]));
        }
        out->lines[out->count++] = row->start.line;
        joined_line = !joined_line && cursor.line > row->start.line + 1 ? row->start.line : joined_line;
    }
    if (joined_line)
        koshi_warn(table->arena->diag, (koshi_position){table->path, joined_line, 1},
                   "a quoted cell runs over several lines, which are read as one row; remove the quotes if they are "
                   "separate rows");
    koshi_free(table->arena, table->text.data);
    return KOSHI_OK;
}

static koshi_status read_array(row_reader *reader) {
    const koshi_array *array = &reader->table->array;
    reader->out->count = array->rows;
    for (koshi_table_column *column = reader->columns; column < reader->columns + reader->count; column++) {
        KOSHI_NEW(reader->table->arena, column->values, array->rows);
        for (int64_t r = 0; r < array->rows; r++) {
            const double *value = &array->values[r * array->columns + column->index];
            column->values[r] = *value;
            if (!column->as_labels || !isfinite(*value))
                continue;
            if (r > 0 && *value == value[-array->columns]) {
                column->values[r] = column->values[r - 1];
                continue;
            }
            const koshi_label label = koshi_shortest_number(*value);
            KOSHI_TRY(number_label(reader, (koshi_cell){label.text, (int)strlen(label.text)}, &column->values[r]));
        }
    }
    koshi_free(reader->table->arena, array->values);
    return KOSHI_OK;
}

koshi_status koshi_read_columns(koshi_table_file *table, koshi_table_column *columns, int count,
                                koshi_table_rows *out) {
    *out = (koshi_table_rows){0};
    const koshi_catalogue labels = {.arena = table->arena, .key_size = sizeof(label_key)};
    row_reader reader = {table,
                         columns,
                         count,
                         out,
                         {table, table->dialect.decimal, .order = table->dialect.dates},
                         .label_hashes = labels,
                         .written_labels = labels};
    return table->array.values ? read_array(&reader) : read_text(&reader);
}
