#include "parser/fit/column_reader.h"

#include "common/numbers.h"
#include "parser/fit/table_layout.h"

#include <math.h>

#define REFUSE(reader, ...)                                                                                            \
    koshi_refuse((reader)->reading->table->arena->diag,                                                                \
                 koshi_cell_position((reader)->reading->table, (reader)->column->index), __VA_ARGS__)

static koshi_cell cell_at(const koshi_column_reader *reader, int offset) {
    const koshi_row *row = &reader->reading->table->row;
    const int index = reader->column->index + offset;
    return index < koshi_min(row->count, KOSHI_MAX_CELLS) ? row->cells[index] : (koshi_cell){"", 0};
}

static koshi_status refuse_text(const koshi_column_reader *reader, int64_t number, const char *wanted) {
    return REFUSE(reader, "'%.*s' in column %d is not %s; %s", KOSHI_CELL_TEXT_OF(cell_at(reader, 0)),
                  reader->column->index + 1, wanted,
                  number < 3
                      ? "correct it, choose another column, or set 'skip_lines' under 'data' if the line is a title"
                      : "correct it, empty the cell, or start the line with #");
}

static koshi_status read_number(const koshi_column_reader *reader, koshi_cell cell, int64_t number, double *value) {
    const koshi_table_reading *reading = reader->reading;
    const bool is_told = reading->table->dialect.decimal;
    if (koshi_cell_number(cell, reading->mark, false, value))
        return KOSHI_OK;
    const bool by_other_mark = koshi_cell_number(cell, reading->mark == '.' ? ',' : '.', true, &(double){0});
    if ((is_told || !by_other_mark) && koshi_cell_number(cell, reading->mark, true, value))
        return KOSHI_OK;
    *value = NAN;
    if (koshi_cell_is_missing(cell))
        return KOSHI_OK;
    const char *mark = reading->mark == '.' ? "point" : "comma";
    if (is_told && koshi_cell_is_number(cell))
        return REFUSE(reader, "'%.*s' does not go with 'decimal: %s'; change the one or the other",
                      KOSHI_CELL_TEXT_OF(cell), mark);
    if (koshi_cell_is_number(cell))
        return REFUSE(reader,
                      "'%.*s' does not go with the decimal %s of line %d; use one mark throughout, or set "
                      "'decimal: %s' under 'data' if the other separates thousands",
                      KOSHI_CELL_TEXT_OF(cell), mark, reading->mark_line, mark);
    if (koshi_kind_of_cell(cell) == KOSHI_CELL_QUANTITY)
        return REFUSE(reader,
                      "'%.*s' in column %d has a unit or a stray letter, unlike the other cells; write them alike",
                      KOSHI_CELL_TEXT_OF(cell), reader->column->index + 1);
    return refuse_text(reader, number, "a number");
}

/* A unit in a cell of its own is not read, so it must not change from row to row. */
static koshi_status check_unit_beside(koshi_column_reader *reader) {
    const koshi_cell beside = cell_at(reader, 1);
    if (beside.length == 0 || koshi_same_cell(beside, reader->first_unit))
        return KOSHI_OK;
    const koshi_cell_unit unit = koshi_read_cell_unit(beside);
    if (reader->first_unit.length && koshi_same_cell(unit.base, reader->unit.base) && unit.size != reader->unit.size)
        return REFUSE(reader,
                      "the unit beside this number is '%.*s', and was '%.*s' above; put each number and its unit "
                      "in one cell, between commas or tabs, or use one unit",
                      KOSHI_CELL_TEXT_OF(beside), KOSHI_CELL_TEXT_OF(reader->first_unit));
    if (!reader->first_unit.length) {
        reader->first_unit = beside;
        reader->unit = unit;
    }
    return KOSHI_OK;
}

/* Such as "mV" for the file's unit of voltage. */
static const char *name_unit(const koshi_table_file *table, koshi_cell_unit unit) {
    const double size = koshi_dialect_unit(&table->dialect, unit.dimension);
    const char *base = koshi_cell_text(table->arena, unit.base);
    return size == 1 || !base ? base : koshi_format(table->arena, "units of %s", koshi_with_prefix(size, base).text);
}

static koshi_status read_quantity(koshi_column_reader *reader, koshi_cell cell, int64_t number, double *value) {
    const koshi_table_file *table = reader->reading->table;
    koshi_cell text;
    const koshi_cell digits = koshi_cell_without_unit(cell, &text);
    if (text.length == 0)
        return refuse_text(reader, number, "a number with a unit, as the other cells are");
    const koshi_cell_unit unit = koshi_same_cell(text, reader->first_unit) ? reader->unit : koshi_read_cell_unit(text);
    if (!reader->first_unit.length) {
        reader->first_unit = text;
        reader->unit = unit;
        KOSHI_NEED(reader->column->unit = name_unit(table, unit));
    }
    if (!koshi_same_cell(unit.base, reader->unit.base))
        return REFUSE(reader, "'%.*s' cannot be converted to the '%.*s' of the cells above; use one unit",
                      KOSHI_CELL_TEXT_OF(cell), KOSHI_CELL_TEXT_OF(reader->first_unit));
    KOSHI_TRY(read_number(reader, digits, number, value));
    *value *= unit.size / koshi_dialect_unit(&table->dialect, unit.dimension);
    return KOSHI_OK;
}

static koshi_status read_date(koshi_column_reader *reader, koshi_cell cell, koshi_moment moment, double *seconds) {
    koshi_table_reading *reading = reader->reading;
    koshi_moment clock;
    const bool joins =
        !moment.has_clock && !reader->next_is_read && koshi_cell_moment(cell_at(reader, 1), &clock) && !clock.has_date;
    moment.seconds = joins ? clock.seconds : moment.seconds;
    if (moment.year_is_short)
        return REFUSE(reader, "in '%.*s' any of the numbers may be the year; save the dates like 2024-02-01",
                      KOSHI_CELL_TEXT_OF(cell));
    if (moment.order_is_open && reading->order == KOSHI_ANY_ORDER)
        return REFUSE(
            reader,
            "'%.*s' may have the day or the month first; set 'dates: day_first' or 'dates: month_first' under 'data'",
            KOSHI_CELL_TEXT_OF(cell));
    const bool swaps = moment.order_is_open && reading->order == KOSHI_MONTH_FIRST;
    long day;
    if (!koshi_day_number(moment.year, swaps ? moment.day : moment.month, swaps ? moment.month : moment.day, &day))
        return REFUSE(reader, "'%.*s' is no date%s; correct it", KOSHI_CELL_TEXT_OF(cell),
                      !moment.order_is_open ? ""
                      : swaps               ? " with the month first"
                                            : " with the day first");
    if (!reading->origin) {
        KOSHI_NEED(reading->origin =
                       koshi_format(reading->table->arena, "%.*s%s%.*s", KOSHI_CELL_TEXT_OF(cell), joins ? " " : "",
                                    joins ? cell_at(reader, 1).length : 0, cell_at(reader, 1).text));
        reading->origin_day = day;
        reading->origin_seconds = moment.seconds;
    }
    *seconds = 86400.0 * (double)(day - reading->origin_day) + (moment.seconds - reading->origin_seconds);
    return KOSHI_OK;
}

static koshi_status read_clock(koshi_column_reader *reader, koshi_cell cell, koshi_moment moment, double *seconds) {
    const double hour = 3600, before = reader->last_clock;
    *seconds = reader->last_clock = moment.seconds;
    if (reader->reading->reads_dates)
        return KOSHI_OK;
    if (moment.clock_is_short)
        return REFUSE(reader, "'%.*s' may be hours and minutes, or minutes and seconds; write all three, like 0:12:30",
                      KOSHI_CELL_TEXT_OF(cell));
    if (before <= 24 * hour && before - *seconds > 12 * hour && !reader->reading->table->dialect.is_grouped)
        return REFUSE(
            reader, "the time goes back to '%.*s', as if midnight had passed; add the dates, or count on past 24:00:00",
            KOSHI_CELL_TEXT_OF(cell));
    return KOSHI_OK;
}

static koshi_status read_moment(koshi_column_reader *reader, koshi_cell cell, int64_t number, double *value) {
    const koshi_table_file *table = reader->reading->table;
    koshi_moment moment;
    if (!koshi_cell_moment(cell, &moment))
        return refuse_text(reader, number, "a date or a time, as the other cells are");
    KOSHI_TRY((moment.has_date ? read_date : read_clock)(reader, cell, moment, value));
    *value /= koshi_dialect_unit(&table->dialect, KOSHI_TIME);
    if (reader->column->unit)
        return KOSHI_OK;
    const char *unit = name_unit(table, koshi_read_cell_unit((koshi_cell){"s", 1}));
    KOSHI_NEED(unit);
    KOSHI_NEED(reader->column->unit =
                   moment.has_date ? koshi_format(table->arena, "%s since %s", unit, reader->reading->origin) : unit);
    return KOSHI_OK;
}

koshi_status koshi_read_cell(koshi_column_reader *reader, int64_t number, double *value) {
    const koshi_table_file *table = reader->reading->table;
    const koshi_cell cell = cell_at(reader, 0);
    const int index = reader->column->index;
    if (table->kinds[index] <= KOSHI_CELL_NUMBER) {
        if (index + 1 < table->width && !table->kinds[index + 1] && !reader->next_is_read)
            KOSHI_TRY(check_unit_beside(reader));
        return read_number(reader, cell, number, value);
    }
    *value = NAN;
    if (koshi_cell_is_missing(cell))
        return KOSHI_OK;
    return (table->kinds[index] == KOSHI_CELL_MOMENT ? read_moment : read_quantity)(reader, cell, number, value);
}
