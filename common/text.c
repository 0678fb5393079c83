#include "common/text.h"

#include "common/numbers.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where `count` more bytes go, or NULL. */
static char *extend(koshi_text *text, size_t count) {
    char *data = text->failed ? NULL : koshi_reserve(text->arena, text->data, text->length + count + 1, 1);
    if (!data) {
        text->failed = true;
        return NULL;
    }
    text->data = data;
    text->length += count;
    data[text->length] = '\0';
    return data + text->length - count;
}

void koshi_append_bytes(koshi_text *text, const void *bytes, size_t count) {
    char *place = extend(text, count);
    if (place && count)
        memcpy(place, bytes, count);
}

void koshi_append(koshi_text *text, const char *format, ...) {
    char brief[256];
    va_list arguments;
    va_start(arguments, format);
    const size_t count = (size_t)vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);
    if (count < sizeof brief) {
        koshi_append_bytes(text, brief, count);
        return;
    }
    char *place = extend(text, count);
    if (place) {
        va_start(arguments, format);
        vsnprintf(place, count + 1, format, arguments);
        va_end(arguments);
    }
}

void koshi_append_base64(koshi_text *text, const void *bytes, size_t count) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    const unsigned char *in = bytes;
    char *out = extend(text, (count + 2) / 3 * 4);
    for (size_t at = 0; out && at < count; at += 3) {
        unsigned group = 0;
        for (size_t b = 0; b < 3; b++)
            group = group << 8 | (at + b < count ? in[at + b] : 0U);
        for (size_t d = 0; d < 4; d++)
            *out++ = digits[at + d <= count ? group >> (18 - 6 * d) & 63 : 64];
    }
}

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool koshi_same_word(const char *a, const char *b) {
    while (*a && lower(*a) == lower(*b))
        a++, b++;
    return lower(*a) == lower(*b);
}

bool koshi_ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) && koshi_same_word(text + strlen(text) - strlen(ending), ending);
}

enum { LONGEST_SPELLING = 40 };

/* Insertions, deletions, replacements and swaps of neighbours. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int d[LONGEST_SPELLING + 1][LONGEST_SPELLING + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            const int replaced = d[i - 1][j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            d[i][j] = koshi_min(replaced, 1 + koshi_min(d[i - 1][j], d[i][j - 1]));
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) && lower(a[i - 2]) == lower(b[j - 1]))
                d[i][j] = koshi_min(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[a_length][b_length];
}

void koshi_consider_spelling(koshi_speller *speller, const char *candidate) {
    const size_t length = strlen(speller->word), other = strlen(candidate);
    if (length > LONGEST_SPELLING || other > LONGEST_SPELLING)
        return;
    const int distance = edit_distance(speller->word, (int)length, candidate, (int)other);
    const bool close = distance <= ((int)length + 1) / 3 || (length >= 3 && strstr(candidate, speller->word));
    if (close && (!speller->best || distance < speller->distance)) {
        speller->best = candidate;
        speller->distance = distance;
    }
}

koshi_label koshi_with_prefix(double value, const char *unit) {
    static const char *const prefixes[] = {"a", "f", "p", "n", "µ", "m", "", "k", "M", "G", "T", "P"};
    enum { NO_PREFIX = 6, LAST = KOSHI_COUNT(prefixes) - 1 };
    /* The factor keeps 999.99 from printing as 1000. */
    const double power = value != 0 && isfinite(value) ? floor(log10(fabs(value) * 1.00005) / 3) : 0;
    const int index = (int)fmax(0, fmin(LAST, power + NO_PREFIX));
    koshi_label label;
    snprintf(label.text, sizeof label.text, "%.4g %s%s", value / pow(1000, index - NO_PREFIX), prefixes[index], unit);
    return label;
}

koshi_label koshi_shortest_number(double value) {
    koshi_label label;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(label.text, sizeof label.text, "%.*g", digits, value);
        if (strtod(label.text, NULL) == value)
            break;
    }
    return label;
}
