#include "common/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { DIGITS = 12, ROOM = 40 };

/* All exact in a double. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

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

void koshi_print_number(FILE *out, double value) {
    int decimals = 0;
    while (decimals < DIGITS + 3 && fabs(value) * powers_of_ten[decimals] < powers_of_ten[DIGITS - 1])
        decimals++;
    uint64_t whole;
    if ((value != 0 && fabs(value) < 1e-4) || !round_safely(value, decimals, &whole)) {
        fprintf(out, "%.12g", value);
        return;
    }
    for (; decimals > 0 && whole % 10 == 0; whole /= 10)
        decimals--;
    char text[ROOM];
    const char *start = spell(text + ROOM, signbit(value), whole, decimals);
    fwrite(start, 1, (size_t)(text + ROOM - start), out);
}

void koshi_print_fixed(FILE *out, int width, int decimals, double value) {
    uint64_t whole;
    if (width > ROOM || !round_safely(value, decimals, &whole)) {
        fprintf(out, "%*.*f", width, decimals, value);
        return;
    }
    char text[ROOM], *start = spell(text + ROOM, signbit(value), whole, decimals);
    while (text + ROOM - start < width)
        *--start = ' ';
    fwrite(start, 1, (size_t)(text + ROOM - start), out);
}
