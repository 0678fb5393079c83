#include "parser/fit/cell_values.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_UNIT = 12 };

/* Bytes at `at` that may belong to a number or to the blank after it, or 0. */
static int number_part_length(const char *at, const char *end) {
    static const char *const wide[] = {"\u2212", "\u00a0", "\u2009", "\u202f"};
    for (size_t w = 0; w < KOSHI_COUNT(wide); w++)
        if ((size_t)(end - at) >= strlen(wide[w]) && memcmp(at, wide[w], strlen(wide[w])) == 0)
            return (int)strlen(wide[w]);
    if ((*at | 0x20) == 'e')
        return at + 1 < end && strchr("+-0123456789", at[1]);
    return strchr("+-0123456789.,' ", *at) != NULL;
}

koshi_cell koshi_cell_without_unit(koshi_cell cell, koshi_cell *unit) {
    const char *at = cell.text, *end = cell.text + cell.length, *number_end = at;
    for (int length; at < end && (length = number_part_length(at, end)); at += length)
        number_end = isdigit((unsigned char)*at) || *at == '.' ? at + 1 : number_end;
    bool is_unit = at < end && end - at <= LONGEST_UNIT && number_end > cell.text &&
                   !memchr(number_end, '-', (size_t)(at - number_end)) &&
                   !memchr(number_end, ',', (size_t)(at - number_end));
    for (const char *c = at; is_unit && c < end; c++)
        is_unit = isalpha((unsigned char)*c) || *c == '%' || *c & 0x80 || (c > at && strchr("/^*-0123456789", *c));
    *unit = (koshi_cell){at, is_unit ? (int)(end - at) : 0};
    return is_unit ? (koshi_cell){cell.text, (int)(number_end - cell.text)} : cell;
}

koshi_cell_kind koshi_kind_of_cell(koshi_cell cell) {
    koshi_cell unit;
    return koshi_cell_is_number(cell)                                   ? KOSHI_CELL_NUMBER
           : koshi_cell_moment(cell, &(koshi_moment){0})                ? KOSHI_CELL_MOMENT
           : koshi_cell_is_number(koshi_cell_without_unit(cell, &unit)) ? KOSHI_CELL_QUANTITY
                                                                        : KOSHI_CELL_TEXT;
}

static koshi_cell whole(const char *text) {
    return (koshi_cell){text, (int)strlen(text)};
}

koshi_cell_unit koshi_read_cell_unit(koshi_cell text) {
    static const char *const bases[KOSHI_DIMENSIONS] = {
        [KOSHI_LENGTH] = "m",       [KOSHI_FREQUENCY] = "Hz",     [KOSHI_TIME] = "s",
        [KOSHI_RESISTANCE] = "ohm", [KOSHI_INDUCTANCE] = "H",     [KOSHI_CAPACITANCE] = "F",
        [KOSHI_VOLTAGE] = "V",      [KOSHI_CONDUCTIVITY] = "S/m", [KOSHI_ANGLE] = "deg"};
    static const char *const further_bases[] = {"A", "W",  "J", "N", "Pa", "bar", "T", "K",
                                                "S", "eV", "g", "L", "l",  "mol", "M"};
    koshi_unit unit;
    if (koshi_find_unit(text.text, (size_t)text.length, &unit) && unit.dimension < KOSHI_DIMENSIONS &&
        bases[unit.dimension])
        return (koshi_cell_unit){whole(bases[unit.dimension]), unit.size, unit.dimension};
    if (koshi_same_cell(text, whole("min")) || koshi_same_cell(text, whole("h")))
        return (koshi_cell_unit){whole("s"), text.length == 1 ? 3600 : 60, KOSHI_TIME};
    for (size_t b = 0; b < KOSHI_COUNT(further_bases); b++) {
        const koshi_cell base = whole(further_bases[b]);
        const int prefix = text.length - base.length;
        char in_volts[4] = ""; /* the same prefix, on a unit that expressions know */
        if (prefix < 1 || prefix > 2 || !koshi_same_cell((koshi_cell){text.text + prefix, base.length}, base))
            continue;
        memcpy(in_volts, text.text, (size_t)prefix);
        in_volts[prefix] = 'V';
        if (koshi_find_unit(in_volts, (size_t)prefix + 1, &unit))
            return (koshi_cell_unit){base, unit.size};
    }
    return (koshi_cell_unit){text, 1};
}
