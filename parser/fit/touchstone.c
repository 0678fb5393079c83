#include "parser/fit/touchstone.h"

#include "common/numbers.h"
#include "parser/fit/table_layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PORTS = 32, NOISE_NUMBERS = 5 };

typedef struct {
    koshi_table_file *table;
    const char *at, *line_end; /* the line ends at any comment */
    int line;
    int ports, version, announced_rows;
    char parameter, format, matrix; /* by their first letters */
    double hertz, resistance;
    bool has_options, by_columns, in_data, has_ended;
    double *record; /* the numbers of one frequency, as written */
    int filled;
} reader;

#define REFUSE(r, ...)                                                                                                 \
    koshi_refuse((r)->table->arena->diag, ((koshi_position){(r)->table->path, (r)->line, 1}), __VA_ARGS__)

/* Zero if the name does not say. */
static int ports_by_name(const char *path) {
    const char *dot = strrchr(path, '.');
    char *end = NULL;
    const long ports =
        dot && dot[1] && strchr("syzSYZ", dot[1]) && isdigit((unsigned char)dot[2]) ? strtol(dot + 2, &end, 10) : 0;
    return end && koshi_same_word(end, "p") && ports < 10000 ? (int)ports : 0;
}

bool koshi_is_touchstone(const char *path) {
    return ports_by_name(path) > 0 || koshi_ends_with(path, ".ts");
}

static koshi_cell next_word(reader *r) {
    while (r->at < r->line_end && strchr(" \t", *r->at))
        r->at++;
    const char *word = r->at;
    while (r->at < r->line_end && !strchr(" \t", *r->at))
        r->at++;
    return (koshi_cell){word, (int)(r->at - word)};
}

static koshi_status read_number(const reader *r, koshi_cell word, double *value) {
    if (koshi_cell_number(word, '.', false, value) || koshi_cell_number(word, ',', false, value))
        return KOSHI_OK;
    *value = -INFINITY;
    return r->format == 'd' && r->filled % 2 && koshi_cell_is(word, "-inf")
               ? KOSHI_OK
               : REFUSE(r, "'%.*s' is not a number; correct it, or start the line with !", KOSHI_CELL_TEXT_OF(word));
}

static koshi_status read_options(reader *r) {
    static const char *const units[] = {"hz", "khz", "mhz", "ghz", "thz"};
    r->has_options = true;
    for (koshi_cell word; (word = next_word(r)).length;) {
        size_t unit = 0;
        while (unit < KOSHI_COUNT(units) && !koshi_cell_is(word, units[unit]))
            unit++;
        const char letter = (char)tolower((unsigned char)*word.text);
        if (unit < KOSHI_COUNT(units))
            r->hertz = pow(1000, (double)unit);
        else if (word.length == 1 && strchr("syz", letter))
            r->parameter = letter;
        else if (koshi_cell_is(word, "ri") || koshi_cell_is(word, "ma") || koshi_cell_is(word, "db"))
            r->format = letter;
        else if (koshi_cell_is(word, "r"))
            KOSHI_TRY(read_number(r, next_word(r), &r->resistance));
        else if (!koshi_cell_is_number(word)) /* a further port's resistance */
            return REFUSE(
                r,
                "the option '%.*s' is not one that koshi reads; write the line like '# GHz S MA R 50', with S, Y or Z",
                KOSHI_CELL_TEXT_OF(word));
    }
    return KOSHI_OK;
}

static koshi_status read_keyword(reader *r) {
    const char *close = memchr(r->at, ']', (size_t)(r->line_end - r->at));
    if (!close)
        return REFUSE(r, "this keyword lacks its ]; add it");
    const koshi_cell keyword = {r->at + 1, (int)(close - r->at - 1)};
    r->at = close + 1;
    const koshi_cell word = next_word(r);
    const int number = word.length > 0 && word.length < 9 ? (int)strtol(word.text, NULL, 10) : 0;
    r->has_ended = r->table->array.rows > 0 || r->filled > 0;
    r->in_data = koshi_cell_is(keyword, "network data");
    r->version = 2;
    if (r->has_ended)
        return KOSHI_OK;
    if (koshi_cell_is(keyword, "number of ports"))
        r->ports = number;
    else if (koshi_cell_is(keyword, "number of frequencies"))
        r->announced_rows = number;
    else if (koshi_cell_is(keyword, "reference") && word.length)
        return read_number(r, word, &r->resistance);
    else if (koshi_cell_is(keyword, "two-port data order"))
        r->by_columns = koshi_cell_is(word, "21_12");
    else if (koshi_cell_is(keyword, "matrix format"))
        r->matrix = (char)tolower((unsigned char)*word.text);
    else if (koshi_cell_is(keyword, "mixed-mode order"))
        return REFUSE(
            r, "mixed-mode parameters are not read; save the single-ended ones, and combine them under 'response'");
    return KOSHI_OK;
}

static bool is_stored(const reader *r, int row, int column) {
    return r->matrix == 'l' ? column <= row : r->matrix == 'u' ? column >= row : true;
}

static int record_length(const reader *r) {
    return 1 + r->ports * (r->matrix == 'l' || r->matrix == 'u' ? r->ports + 1 : 2 * r->ports);
}

static koshi_status name_columns(reader *r) {
    koshi_table_file *table = r->table;
    if (r->ports < 1 || r->ports > MOST_PORTS)
        return REFUSE(
            r,
            "the file must have 1 to %d ports; give their number in its name, as in .s2p, or under [Number of Ports]",
            MOST_PORTS);
    table->array.columns = table->width = 1 + 2 * r->ports * r->ports;
    KOSHI_NEW(table->arena, r->record, table->width);
    KOSHI_NEW(table->arena, table->names, table->width);
    table->names[0] = "f";
    for (int c = 0; c + 1 < table->width; c++)
        KOSHI_NEED(table->names[c + 1] =
                       koshi_format(table->arena, "%c%d%s%d_%s", r->parameter, c / 2 / r->ports + 1,
                                    r->ports > 9 ? "_" : "", c / 2 % r->ports + 1, c % 2 ? "imag" : "real"));
    return KOSHI_OK;
}

/* Version 1 gives impedances and admittances in units of its reference. */
static koshi_status keep_record(reader *r, double hertz) {
    koshi_array *array = &r->table->array;
    KOSHI_NEED(array->values = koshi_reserve(r->table->arena, array->values,
                                             (size_t)((array->rows + 1) * array->columns), sizeof(double)));
    double *row = array->values + array->rows++ * array->columns;
    const double scale = r->version == 2 || r->parameter == 's' ? 1
                         : r->parameter == 'z'                  ? r->resistance
                                                                : 1 / r->resistance;
    const double *pair = r->record + 1;
    row[0] = r->record[0] * r->hertz / hertz;
    for (int i = 0; i < r->ports; i++)
        for (int k = 0; k < r->ports; k++) {
            if (!is_stored(r, i, k))
                continue;
            const double size = scale * (r->format == 'd' ? pow(10, pair[0] / 20) : pair[0]);
            const double value[] = {r->format == 'r' ? size : size * cos(pair[1] * KOSHI_DEGREE),
                                    r->format == 'r' ? scale * pair[1] : size * sin(pair[1] * KOSHI_DEGREE)};
            const bool mirrored = !is_stored(r, k, i), transposed = r->ports == 2 && r->by_columns;
            if (mirrored || !transposed)
                memcpy(row + 1 + 2 * (i * r->ports + k), value, sizeof value);
            if (mirrored || transposed)
                memcpy(row + 1 + 2 * (k * r->ports + i), value, sizeof value);
            pair += 2;
        }
    r->filled = 0;
    return KOSHI_OK;
}

static koshi_status read_numbers(reader *r, double hertz) {
    if (!r->record)
        KOSHI_TRY(name_columns(r));
    const koshi_array *array = &r->table->array;
    const int before = r->filled;
    for (koshi_cell word; (word = next_word(r)).length; r->filled++) {
        if (r->filled == record_length(r))
            return REFUSE(r,
                          "a frequency of %d port%s has %d numbers, and these run over; look for a missing one, or a "
                          "wrong number of ports",
                          r->ports, r->ports == 1 ? "" : "s", record_length(r));
        KOSHI_TRY(read_number(r, word, &r->record[r->filled]));
    }
    /* In version 1, noise data begin where the frequency falls back. */
    r->has_ended = r->version == 1 && r->ports == 2 && before == 0 && r->filled == NOISE_NUMBERS && array->rows > 0 &&
                   r->record[0] * r->hertz / hertz <= array->values[(array->rows - 1) * array->columns];
    r->filled = r->has_ended ? 0 : r->filled;
    return r->filled == record_length(r) ? keep_record(r, hertz) : KOSHI_OK;
}

koshi_status koshi_open_touchstone(koshi_arena *arena, const char *path, koshi_position where, double hertz,
                                   koshi_table_file *out) {
    *out = (koshi_table_file){.arena = arena, .path = path, .array.rank = 2};
    KOSHI_TRY(koshi_read_table_text(out, where));
    reader r = {out,
                .ports = ports_by_name(path),
                .version = 1,
                .parameter = 's',
                .format = 'm',
                .hertz = 1e9,
                .resistance = 50,
                .by_columns = true,
                .in_data = true};
    for (const char *line = out->text.data; line && *line && !r.has_ended;
         line += strcspn(line, "\n"), line += *line != '\0') {
        r.line++;
        r.at = line + strspn(line, " \t");
        r.line_end = line + strcspn(line, "!\n");
        if (r.at >= r.line_end || (*r.at == '#' && r.has_options))
            continue;
        if (*r.at == '#' && r.record)
            return REFUSE(&r, "the option line comes after the first numbers; move it above them");
        if (*r.at == '#') {
            r.at++;
            KOSHI_TRY(read_options(&r));
        } else if (*r.at == '[') {
            KOSHI_TRY(read_keyword(&r));
        } else if (r.in_data && !r.has_options) {
            return REFUSE(&r, "there is no option line to give the unit and the format; put one like '# GHz S MA R 50' "
                              "above the numbers");
        } else if (r.in_data) {
            KOSHI_TRY(read_numbers(&r, hertz));
        }
    }
    if (r.filled > 0 || out->array.rows == 0 || (r.announced_rows && r.announced_rows != out->array.rows))
        return REFUSE(&r, "the network data %s; save the file again",
                      r.filled          ? "end within a frequency"
                      : out->array.rows ? "do not have the [Number of Frequencies]"
                                        : "are missing");
    koshi_free(arena, out->text.data);
    out->resistance = r.resistance;
    return KOSHI_OK;
}
