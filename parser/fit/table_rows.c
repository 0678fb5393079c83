/* Reads the rows of a table whose layout is known. Declared in table.h. */
#include "common/catalogue.h"
#include "common/numbers.h"
#include "parser/fit/table.h"

#include <limits.h>
#include <math.h>
#include <string.h>

typedef struct {
    koshi_table_file *table;
    koshi_table_column *columns;
    int count;
    koshi_table_rows *out;
    char mark;
    int mark_line; /* where the file showed its decimal mark */
    koshi_catalogue label_hashes;
} row_reader;

static koshi_position position_of(const koshi_table_file *table, int cell) {
    const koshi_row *row = &table->row;
    const char *end = cell < koshi_min(row->count, KOSHI_MAX_CELLS) ? row->cells[cell].text : row->start.at;
    return koshi_advance((koshi_position){table->path, row->start.line, 1}, row->start.at, end);
}

#define CELL_TEXT(cell) koshi_min((cell).length, 60), (cell).text

static koshi_status number_label(row_reader *reader, koshi_cell cell, double *value) {
    koshi_table_rows *out = reader->out;
    /* Two hashes and the length: distinct labels do not share all three. */
    const uint64_t hash = koshi_hash(KOSHI_HASH_START, cell.text, (size_t)cell.length);
    const uint64_t key[] = {hash, koshi_hash(~hash << 1, cell.text, (size_t)cell.length) + (uint64_t)cell.length};
    uint32_t number;
    KOSHI_TRY(koshi_catalogue_add(&reader->label_hashes, key, &number));
    *value = number;
    if (number == out->label_count) {
        const char *label = koshi_cell_text(reader->table->arena, cell);
        KOSHI_NEED(label);
        KOSHI_APPEND(reader->table->arena, out->labels, out->label_count, label);
    }
    return KOSHI_OK;
}

/* `1,234` and `1.234` can be read with either mark. The first cell that can be read with only one decides. */
static koshi_status find_decimal_mark(row_reader *reader) {
    koshi_table_file *table = reader->table;
    koshi_row *row = &table->row;
    koshi_position doubt = KOSHI_NOWHERE;
    koshi_cell doubtful = {0};
    bool has_whole_numbers = false;
    for (koshi_cursor cursor = table->data; koshi_next_row(&cursor, table->dialect.separator, row);)
        for (const koshi_table_column *column = reader->columns; column < reader->columns + reader->count; column++) {
            if (row->is_comment || column->as_labels || column->index >= row->filled)
                continue;
            const koshi_cell cell = row->cells[column->index];
            double by_point, by_comma;
            const bool point = koshi_cell_number(cell, '.', true, &by_point);
            if (point != koshi_cell_number(cell, ',', true, &by_comma)) {
                reader->mark = point ? '.' : ',';
                reader->mark_line = row->start.line;
                return KOSHI_OK;
            }
            has_whole_numbers = has_whole_numbers || (point && by_point == by_comma);
            if (point && by_point != by_comma && (!doubt.file || memchr(cell.text, ',', (size_t)cell.length)) &&
                !(doubt.file && memchr(doubtful.text, ',', (size_t)doubtful.length))) {
                doubt = position_of(table, column->index);
                doubtful = cell;
            }
        }
    reader->mark = '.';
    /* A point is taken as decimal, except among whole numbers and semicolons, as a German spreadsheet writes them. */
    if (doubt.file &&
        (memchr(doubtful.text, ',', (size_t)doubtful.length) || (table->dialect.separator == ';' && has_whole_numbers)))
        return koshi_refuse(table->arena->diag, doubt,
                            "'%.*s' may have a decimal mark or a thousands separator; set 'decimal: comma' or "
                            "'decimal: point' under 'data'",
                            CELL_TEXT(doubtful));
    return KOSHI_OK;
}

static koshi_status read_unusual_cell(const row_reader *reader, int index, koshi_cell cell, double *value) {
    const koshi_table_file *table = reader->table;
    koshi_diagnostics *diag = table->arena->diag;
    double unused;
    const bool by_other_mark = koshi_cell_number(cell, reader->mark == '.' ? ',' : '.', true, &unused);
    if ((table->dialect.decimal || !by_other_mark) && koshi_cell_number(cell, reader->mark, true, value))
        return KOSHI_OK;
    *value = NAN;
    if (koshi_cell_is_missing(cell))
        return KOSHI_OK;
    const char *mark = reader->mark == '.' ? "point" : "comma";
    if (table->dialect.decimal && koshi_cell_is_number(cell))
        return koshi_refuse(diag, position_of(table, index),
                            "'%.*s' does not go with 'decimal: %s'; change the one or the other", CELL_TEXT(cell),
                            mark);
    if (koshi_cell_is_number(cell))
        return koshi_refuse(diag, position_of(table, index),
                            "'%.*s' does not go with the decimal %s of line %d; use one mark throughout, or set "
                            "'decimal: %s' under 'data' if the other separates thousands",
                            CELL_TEXT(cell), mark, reader->mark_line, mark);
    return koshi_refuse(diag, position_of(table, index), "'%.*s' in column %d is not a number; %s", CELL_TEXT(cell),
                        index + 1,
                        reader->out->count < 3 ? "correct it, choose another column, or set 'skip_lines' under 'data' "
                                                 "if the line is a title"
                                               : "correct it, empty the cell, or start the line with #");
}

/* A row may stop short only of cells that hold no numbers, and only where separators show which cells it has. */
static koshi_status check_width(const koshi_table_file *table) {
    const koshi_row *row = &table->row;
    bool sound = row->filled <= table->width && (row->count >= table->width || table->dialect.separator != ' ');
    for (int c = row->count; c < table->width; c++)
        sound = sound && !table->numeric[c];
    if (sound)
        return KOSHI_OK;
    const bool longer = row->filled > table->width;
    return koshi_refuse(table->arena->diag, position_of(table, longer ? table->width : 0),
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

static koshi_status read_cells(row_reader *reader) {
    const koshi_row *row = &reader->table->row;
    for (const koshi_table_column *column = reader->columns; column < reader->columns + reader->count; column++) {
        const koshi_cell cell = column->index < row->count ? row->cells[column->index] : (koshi_cell){"", 0};
        double *value = &column->values[reader->out->count];
        *value = NAN;
        if (column->as_labels && cell.length > 0)
            KOSHI_TRY(number_label(reader, cell, value));
        else if (!column->as_labels && !koshi_cell_number(cell, reader->mark, false, value))
            KOSHI_TRY(read_unusual_cell(reader, column->index, cell, value));
    }
    return KOSHI_OK;
}

static koshi_status read_text(row_reader *reader) {
    koshi_table_file *table = reader->table;
    koshi_table_rows *out = reader->out;
    int64_t lines = 1;
    for (const char *at = table->data.at; (at = strchr(at, '\n')); at++)
        lines++;
    if (lines > INT_MAX / 2)
        return koshi_refuse(table->arena->diag, ((koshi_position){table->path, 0, 0}),
                            "the file has over a billion lines; save it as a .npy array");
    KOSHI_NEW(table->arena, out->lines, lines);
    for (int c = 0; c < reader->count; c++)
        KOSHI_NEW(table->arena, reader->columns[c].values, lines);
    if (!reader->mark)
        KOSHI_TRY(find_decimal_mark(reader));
    int joined_line = 0;
    for (koshi_cursor cursor = table->data; koshi_next_row(&cursor, table->dialect.separator, &table->row);) {
        if (table->row.is_comment || repeats_header(table))
            continue;
        KOSHI_TRY(check_width(table));
        KOSHI_TRY(read_cells(reader));
        out->lines[out->count++] = table->row.start.line;
        joined_line = !joined_line && cursor.line > table->row.start.line + 1 ? table->row.start.line : joined_line;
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
    row_reader reader = {table,
                         columns,
                         count,
                         out,
                         table->dialect.decimal,
                         .label_hashes = {.arena = table->arena, .key_size = 2 * sizeof(uint64_t)}};
    return table->array.values ? read_array(&reader) : read_text(&reader);
}
