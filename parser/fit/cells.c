#include "parser/fit/cells.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is_padding(char c, char separator) {
    return c == ' ' || (c == '\t' && separator != '\t');
}

static bool ends_cell(char c, char separator) {
    return c == separator || c == '\n' || c == '\0' || (c == '\t' && separator == ' ');
}

koshi_cell koshi_trimmed_cell(const char *text, const char *end) {
    for (;;)
        if (text < end && (*text == ' ' || *text == '\t'))
            text++;
        else if (text < end && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        else if (end - text >= 2 && memcmp(text, "\u00a0", 2) == 0)
            text += 2;
        else if (end - text >= 2 && memcmp(end - 2, "\u00a0", 2) == 0)
            end -= 2;
        else
            return (koshi_cell){text, end - text < INT32_MAX ? (int)(end - text) : INT32_MAX};
}

/* The closing quote, or NULL if the opening one is just a character, as in a title. */
static const char *closing_quote(const char *opening, char separator) {
    const char *quote = strchr(opening + 1, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    const char *after = quote ? quote + 1 : NULL;
    while (after && separator != ' ' && is_padding(*after, separator))
        after++;
    return after && ends_cell(*after, separator) ? quote : NULL;
}

/* Leaves the cursor on what ends the cell. A remark after a number, as in `2.5 # checked`, is left out. */
static koshi_cell next_cell(koshi_cursor *cursor, char separator) {
    const char *text = cursor->at, *quote = *text == '"' ? closing_quote(text, separator) : NULL, *end = text;
    for (; quote && end < quote; end++)
        cursor->line += *end == '\n';
    for (; !ends_cell(*end, separator); end++)
        if (*end == '#' && end > text && end[-1] == ' ' && koshi_cell_is_number(koshi_trimmed_cell(text, end))) {
            cursor->at = end + strcspn(end, "\n");
            return koshi_trimmed_cell(text, end);
        }
    cursor->at = end;
    return quote ? koshi_trimmed_cell(text + 1, quote) : koshi_trimmed_cell(text, end);
}

static bool starts_comment(const char *text, char separator) {
    if (*text != '#')
        return *text == '%' || *text == '!' || strncmp(text, "```", 3) == 0 || (text[0] == '/' && text[1] == '/') ||
               strncmp(text, "\"# ", 3) == 0;
    koshi_cursor ahead = {text};
    return !koshi_cell_is_missing(next_cell(&ahead, separator));
}

static void read_row(koshi_cursor *cursor, char separator, bool has_comments, koshi_row *row) {
    *row = (koshi_row){*cursor, row->cells};
    while (is_padding(*cursor->at, separator))
        cursor->at++;
    row->is_comment = has_comments && !isdigit((unsigned char)*cursor->at) && starts_comment(cursor->at, separator);
    if (row->is_comment)
        cursor->at += strspn(cursor->at, "#%!/\"");
    for (bool more = true; more; cursor->at += more) {
        while (is_padding(*cursor->at, separator))
            cursor->at++;
        if (separator == ' ' && (*cursor->at == '\n' || !*cursor->at || strncmp(cursor->at, "# ", 2) == 0))
            break;
        const koshi_cell cell = next_cell(cursor, separator);
        if (row->count < KOSHI_MAX_CELLS)
            row->cells[row->count] = cell;
        row->count++;
        row->filled = cell.length > 0 ? row->count : row->filled;
        more = *cursor->at != '\n' && *cursor->at;
    }
    if (row->is_comment) /* a quote in a comment must not take in the lines below */
        *cursor = row->start;
    while (*cursor->at && *cursor->at++ != '\n') {
    }
    cursor->line++;
}

bool koshi_next_row(koshi_cursor *cursor, char separator, koshi_row *row) {
    while (*cursor->at) {
        read_row(cursor, separator, true, row);
        if (row->filled > 0)
            return true;
    }
    return false;
}

void koshi_reread_as_data(char separator, koshi_row *row) {
    koshi_cursor cursor = row->start;
    read_row(&cursor, separator, false, row);
}

/* digits 10^exponent, if one operation gives it correctly rounded. */
static bool scale_exactly(uint64_t digits, int exponent, double *value) {
    static const long double tens[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
                                       1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
                                       1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (LDBL_MANT_DIG < 64 || exponent >= (int)KOSHI_COUNT(tens) || exponent <= -(int)KOSHI_COUNT(tens))
        return false;
    const long double wide = exponent < 0 ? digits / tens[abs(exponent)] : digits * tens[exponent];
    *value = (double)wide;
    /* Rounding twice errs only if the first lands half way between two doubles: twice the gap then reaches the other.
     */
    const long double other = 2 * wide - *value;
    return wide == *value || (double)other != other;
}

static const char *read_digits(const char *at, const char *end, uint64_t *digits, int *significant) {
    for (; at < end && (unsigned)(*at - '0') < 10; at++) {
        *digits = *digits * 10 + (uint64_t)(*at - '0');
        *significant += *significant > 0 || *at != '0';
    }
    return at;
}

enum { LONGEST_NUMBER = 400 };

/* A sign, digits around `mark`, and an exponent with e or Fortran's d. */
static bool plain_number(const char *text, const char *end, char mark, double *value) {
    uint64_t digits = 0, power = 0;
    int significant = 0, power_digits = 0;
    const char *first = text + (text < end && (*text == '-' || *text == '+'));
    const char *point = read_digits(first, end, &digits, &significant);
    const char *at = point < end && *point == mark ? read_digits(point + 1, end, &digits, &significant) : point;
    int exponent = at > point ? (int)(point + 1 - at) : 0;
    if (point == first && exponent == 0)
        return false;
    const char *letter = at;
    if (at + 1 < end && ((*at | 0x20) == 'e' || (*at | 0x20) == 'd')) {
        const char *power_text = at + 1 + (at[1] == '-' || at[1] == '+');
        at = read_digits(power_text, end, &power, &power_digits);
        if (at == power_text)
            return false;
        exponent += (letter[1] == '-' ? -1 : 1) * (power_digits > 4 ? 9999 : (int)power);
    }
    if (at != end || end - text > LONGEST_NUMBER)
        return false;
    if (significant <= 19 && scale_exactly(digits, exponent, value)) {
        *value = *text == '-' ? -*value : *value;
        return true;
    }
    char copy[LONGEST_NUMBER + 1] = "";
    for (at = text; at < end; at++)
        copy[at - text] = (char)(*at == mark ? '.' : at == letter ? 'e' : *at);
    *value = strtod(copy, NULL);
    return isfinite(*value);
}

/* Bytes in the thousands separator at `at`, or 0. */
static int group_mark_length(const char *at, const char *end, char other_mark) {
    static const char *const marks[] = {" ", "'", "\u00a0", "\u2009", "\u202f", "\u2019"};
    for (size_t m = 0; m < KOSHI_COUNT(marks); m++)
        if ((size_t)(end - at) >= strlen(marks[m]) && memcmp(at, marks[m], strlen(marks[m])) == 0)
            return (int)strlen(marks[m]);
    return *at == other_mark;
}

/* The ASCII character that a typeset minus sign, or a full-width form of Japanese text, stands for; or 0. Each has
 * three bytes. */
static char plain_form(const char *at, const char *end) {
    if (end - at < 3)
        return 0;
    const unsigned char *c = (const unsigned char *)at;
    const int code = (c[0] & 0xf0) == 0xe0 ? (c[0] & 0x0f) << 12 | (c[1] & 0x3f) << 6 | (c[2] & 0x3f) : 0;
    return (char)(code == 0x2212 ? '-' : code > 0xff00 && code < 0xff5f ? code - 0xff00 + ' ' : 0);
}

bool koshi_cell_number(koshi_cell cell, char mark, bool grouped, double *value) {
    const char *end = cell.text + cell.length;
    if (plain_number(cell.text, end, mark, value))
        return true;
    if (cell.length > LONGEST_NUMBER)
        return false;
    /* Again, without thousands separators and with other forms of characters made plain. */
    char plain[LONGEST_NUMBER];
    int length = 0, run = 0, groups = 0;
    bool whole_part = true;
    for (const char *at = cell.text; at < end;) {
        const int skipped = whole_part ? group_mark_length(at, end, (char)(!grouped ? 0 : mark == '.' ? ',' : '.')) : 0;
        if (skipped && (groups++ ? run != 3 : run < 1 || run > 3 || plain[length - run] == '0'))
            return false;
        if (skipped) {
            at += skipped;
            run = 0;
            continue;
        }
        const char form = plain_form(at, end), c = plain[length++] = (char)(form ? form : *at);
        run += whole_part && isdigit((unsigned char)c);
        whole_part = whole_part && (isdigit((unsigned char)c) || at == cell.text) && c != mark;
        at += form ? 3 : 1;
    }
    return (groups == 0 || run == 3) && plain_number(plain, plain + length, mark, value);
}

bool koshi_cell_is_number(koshi_cell cell) {
    double value;
    return koshi_cell_number(cell, '.', true, &value) || koshi_cell_number(cell, ',', true, &value);
}

bool koshi_cell_is(koshi_cell cell, const char *word) {
    int at = 0;
    while (at < cell.length && word[at] && tolower((unsigned char)cell.text[at]) == tolower((unsigned char)word[at]))
        at++;
    return at == cell.length && !word[at];
}

bool koshi_same_cell(koshi_cell a, koshi_cell b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, (size_t)a.length) == 0);
}

bool koshi_cell_is_missing(koshi_cell cell) {
    static const char *const words[] = {"",     "nan",  "-nan",   "na",     "n/a",     "null",  "none",  "missing",
                                        "-",    "--",   "\u2013", "\u2014", "?",       ".",     "<na>",  "inf",
                                        "-inf", "+inf", "#n/a",   "#nv",    "#div/0!", "#num!", "#ref!", "#value!"};
    for (size_t w = 0; w < KOSHI_COUNT(words); w++)
        if (koshi_cell_is(cell, words[w]))
            return true;
    return false;
}

char *koshi_cell_text(koshi_arena *arena, koshi_cell cell) {
    char *text = koshi_copy_text(arena, cell.text, (size_t)cell.length), *to = text;
    for (const char *from = text; text && (*to++ = *from);)
        from += from[0] == '"' && from[1] == '"' ? 2 : 1;
    return text;
}
