/* Reads back the three formats that koshi writes its numbers in: CSV, .npy and Touchstone. */
#include "datalib/results.h"
#include "datalib/tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Ends the cell at *at with a zero byte and unquotes it, in place. Gives the comma or line end that followed it, or 0
 * if the text stops short. */
static char cut_cell(char **at, const char **cell) {
    char *from = *at, *to = *at;
    const bool quoted = *from == '"';
    *cell = to;
    if (quoted && from[1] == '\'' && from[2] && strchr("=+-@ \t\r\n", from[2]))
        from++; /* the apostrophe that keeps a spreadsheet from running the text */
    for (from += quoted; quoted && *from && (*from != '"' || *++from == '"'); from++)
        *to++ = *from;
    for (; *from && *from != ',' && *from != '\n'; from++)
        if (*from != '\r')
            *to++ = *from;
    const char ending = *from;
    *to = '\0';
    *at = from + (ending != '\0');
    return ending;
}

static bool read_column(koshi_arena *arena, const char **cells, int stride, koshi_column *column) {
    double *numbers = koshi_allocate(arena, column->count, sizeof *numbers);
    bool has_text = strcmp(column->name, "name") == 0; /* which stays text when every name is a number, or empty */
    for (size_t row = 0; numbers && row < column->count; row++) {
        char *end;
        const char *cell = cells[row * (size_t)stride];
        const double value = strtod(cell, &end);
        numbers[row] = end > cell && !*end ? value : NAN;
        has_text = has_text || (*cell && !isfinite(numbers[row]));
    }
    const char **texts = has_text ? koshi_allocate(arena, column->count, sizeof *texts) : NULL;
    for (size_t row = 0; texts && row < column->count; row++)
        texts[row] = cells[row * (size_t)stride];
    column->numbers = numbers;
    column->texts = texts;
    return numbers && (texts || !has_text);
}

bool koshi_decode_table(koshi_arena *arena, koshi_text *bytes, koshi_reading *out) {
    const char **cells = NULL;
    size_t count = 0, width = 0;
    char ending = '\0';
    for (char *at = bytes->data; at < bytes->data + bytes->length; count++) {
        cells = koshi_reserve(arena, cells, count + 1, sizeof *cells);
        if (!cells)
            return false;
        ending = cut_cell(&at, &cells[count]);
        width = width == 0 && ending == '\n' ? count + 1 : width;
        if (!ending || (ending == '\n') != (width && (count + 1) % width == 0))
            return false;
    }
    out->column_count = (int)width;
    out->columns = ending == '\n' ? koshi_allocate(arena, width, sizeof *out->columns) : NULL;
    for (size_t c = 0; out->columns && c < width; c++) {
        out->columns[c] = (koshi_column){cells[c], count / width - 1};
        if (!read_column(arena, cells + width + c, out->column_count, &out->columns[c]))
            return false;
    }
    koshi_free(arena, cells);
    return out->columns != NULL;
}

bool koshi_decode_array(koshi_arena *arena, koshi_text *bytes, koshi_reading *out) {
    enum { PREAMBLE = 10 };
    koshi_ndarray *array = &out->array;
    if (bytes->length < PREAMBLE || memcmp(bytes->data, "\x93NUMPY\x01", 7) != 0)
        return false;
    const size_t start = PREAMBLE + (size_t)(unsigned char)bytes->data[8] + 256 * (size_t)(unsigned char)bytes->data[9];
    char type[3] = "";
    int used = 0;
    if (start > bytes->length || start % 8 != 0)
        return false;
    bytes->data[start - 1] = '\0';
    sscanf(bytes->data + PREAMBLE, "{'descr': '%*1[<|]%2[a-z0-9]', 'fortran_order': False, 'shape': (%n", type, &used);
    double size = (double)koshi_element_size(type);
    char *at = bytes->data + PREAMBLE + used;
    for (; used && *at >= '0' && *at <= '9' && array->rank < (int)KOSHI_COUNT(array->shape); at += strspn(at, ", ")) {
        array->shape[array->rank] = strtoull(at, &at, 10);
        size *= (double)array->shape[array->rank++];
    }
    array->data = bytes->data + start;
    array->type = koshi_copy_text(arena, type, strlen(type));
    return array->type && koshi_element_size(type) && *at == ')' && size == (double)(bytes->length - start);
}

static bool read_numbers(char **at, double *out, size_t count) {
    for (size_t n = 0; n < count; n++) {
        const char *start = *at;
        out[n] = strtod(start, at);
        if (*at == start)
            return false;
    }
    return true;
}

static char *after(char *text, const char *mark) {
    char *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

bool koshi_decode_network(koshi_arena *arena, koshi_text *bytes, koshi_reading *out) {
    const size_t ports = (size_t)out->network.ports, row = 2 * ports * ports;
    double *impedances = koshi_allocate(arena, ports, sizeof *impedances), *frequencies = NULL, *s = NULL;
    char *own_references = after(bytes->data, "[Reference]");
    char *at = own_references ? own_references : after(bytes->data, "# Hz S RI R");
    if (!impedances || !at || !read_numbers(&at, impedances, own_references ? ports : 1))
        return false;
    for (size_t p = 1; !own_references && p < ports; p++)
        impedances[p] = impedances[0];
    at = own_references ? after(at, "[Network Data]") : at;
    size_t count = 0;
    for (double frequency; at && read_numbers(&at, &frequency, 1); count++) {
        frequencies = koshi_reserve(arena, frequencies, count + 1, sizeof *frequencies);
        s = frequencies ? koshi_reserve(arena, s, (count + 1) * row, sizeof *s) : NULL;
        if (!s || !read_numbers(&at, s + count * row, row))
            return false;
        frequencies[count] = frequency;
        for (double *part = s + count * row + 2; ports == 2 && part < s + count * row + 4; part++) {
            const double s21 = part[0]; /* two ports alone go by columns */
            part[0] = part[2];
            part[2] = s21;
        }
    }
    out->network = (koshi_network){(int)ports, count, frequencies, s, impedances};
    return at && count > 0 && strchr("[", at[strspn(at, " \r\n")]);
}
