#include "common/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { DIGITS = 12, EXACT_POWERS = 22, EXPONENT_BYTES = 4, ROOM = 40 };

/* All exact in a double. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double times_power_of_ten(double value, int power) {
    return power < 0              ? value / powers_of_ten[-power]
           : power > EXACT_POWERS ? value * powers_of_ten[EXACT_POWERS] * powers_of_ten[power - EXACT_POWERS]
                                  : value * powers_of_ten[power];
}

/* The power of ten of the first digit of a positive number from 1e-30 to 1e30, or one less. */
static int rough_exponent(double size) {
    return (int)(ilogb(size) * 0.30102999566398120 + 100) - 100;
}

static char *write_exponent(char *to, int exponent) {
    const int size = exponent < 0 ? -exponent : exponent;
    const char ending[EXPONENT_BYTES] = {'e', exponent < 0 ? '-' : '+', (char)('0' + size / 10),
                                         (char)('0' + size % 10)};
    memcpy(to, ending, sizeof ending);
    return to + sizeof ending;
}

/* `digits` are the first `count` significant ones, and the first of them stands for 10^exponent. */
static char *lay_out(char *to, const char *digits, int count, int exponent) {
    const int scientific = exponent < -4 || exponent >= DIGITS, whole = scientific ? 1 : exponent + 1;
    if (whole <= 0) {
        memcpy(to, "0.000", (size_t)(2 - whole));
        to += 2 - whole;
    }
    for (int d = 0; d < count || d < whole; d++) {
        if (d == whole && whole > 0)
            *to++ = '.';
        *to++ = digits[d];
    }
    return scientific ? write_exponent(to, exponent) : to;
}

char *koshi_write_number(char to[KOSHI_LONGEST_NUMBER], double value) {
    const double size = fabs(value);
    if (size > 1e-30 && size < 1e30) {
        int exponent = rough_exponent(size);
        exponent += times_power_of_ten(size, DIGITS - 1 - exponent) >= 1e12;
        const double scaled = times_power_of_ten(size, DIGITS - 1 - exponent);
        uint64_t whole = (uint64_t)(scaled + 0.5);
        /* Near a tie, the rounding of `scaled` could decide the last digit. */
        if (fabs(scaled - (double)whole) < 0.499 && whole < UINT64_C(1000000000000)) {
            char digits[DIGITS];
            int count = 0;
            for (int d = DIGITS - 1; d >= 0; d--, whole /= 10) {
                digits[d] = (char)('0' + whole % 10);
                count = count == 0 && digits[d] != '0' ? d + 1 : count;
            }
            *to = '-';
            return lay_out(to + (value < 0), digits, count, exponent);
        }
    }
    *to = '0';
    return !isfinite(value) ? to : value == 0 ? to + 1 : to + snprintf(to, KOSHI_LONGEST_NUMBER, "%.12g", value);
}

/* False where the product's own rounding, of at most 1e-4, could decide the last digit. */
static bool round_safely(double value, int decimals, uint64_t *whole) {
    const double scaled = fabs(value) * powers_of_ten[decimals];
    if (!(scaled < powers_of_ten[DIGITS] - 1))
        return false;
    *whole = (uint64_t)scaled;
    const double rest = scaled - (double)*whole;
    *whole += rest > 0.5;
    return fabs(rest - 0.5) > 1e-3;
}

/* Writes whole / 10^decimals so that it ends at `end`, and returns its start. */
static char *spell(char *end, bool negative, uint64_t whole, int decimals) {
    for (int place = 0; whole || place <= decimals; place++, whole /= 10) {
        if (place == decimals && place > 0)
            *--end = '.';
        *--end = (char)('0' + whole % 10);
    }
    if (negative)
        *--end = '-';
    return end;
}

/* The text runs from `start` to `end`, and has room before it for the blanks. */
static void print_padded(FILE *out, int width, char *start, const char *end) {
    while (end - start < width)
        *--start = ' ';
    fwrite(start, 1, (size_t)(end - start), out);
}

void koshi_print_fixed(FILE *out, int width, int decimals, double value) {
    uint64_t whole;
    if (width > ROOM || !round_safely(value, decimals, &whole)) {
        fprintf(out, "%*.*f", width, decimals, value);
        return;
    }
    char text[ROOM];
    print_padded(out, width, spell(text + ROOM, signbit(value), whole, decimals), text + ROOM);
}

void koshi_print_scientific(FILE *out, int width, int decimals, double value) {
    const double size = fabs(value);
    const bool in_range = size > 1e-30 && size < 1e21;
    int exponent = in_range ? rough_exponent(size) : 0;
    exponent += in_range && times_power_of_ten(size, -exponent) >= 10;
    uint64_t whole;
    if (width > ROOM || !(in_range || size == 0) ||
        !round_safely(times_power_of_ten(size, -exponent), decimals, &whole) ||
        (double)whole >= powers_of_ten[decimals + 1]) {
        fprintf(out, "%*.*e", width, decimals, value);
        return;
    }
    char text[ROOM], *ending = text + ROOM - EXPONENT_BYTES;
    print_padded(out, width, spell(ending, signbit(value), whole, decimals), write_exponent(ending, exponent));
}
