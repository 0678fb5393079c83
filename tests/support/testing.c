#include "tests/support/testing.h"

#include <stdlib.h>

koshi_diagnostics test_diag;
koshi_arena test_arena = {.diag = &test_diag};

int test_clean_up(void **state) {
    (void)state;
    koshi_test_fail_allocation(-1);
    koshi_arena_release(&test_arena);
    memset(&test_diag, 0, sizeof test_diag);
    return 0;
}

void test_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void test_near(const char *file, int line, const char *what, double value, double expected, double tolerance) {
    if (!(fabs(value - expected) <= tolerance))
        test_fail(file, line, "%s is %.10g, not within %g of %.10g", what, value, tolerance, expected);
}

void test_below(const char *file, int line, const char *what, double value, double limit) {
    if (!(value <= limit))
        test_fail(file, line, "%s is %.10g, over %g", what, value, limit);
}

bool test_warned(const char *fragment) {
    for (int w = 0; w < test_diag.warning_count; w++)
        if (strstr(test_diag.warnings[w], fragment))
            return true;
    return false;
}

double test_random(uint64_t *seed) { /* SplitMix64 */
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

int test_random_between(uint64_t *seed, int low, int high) {
    return low + (int)(test_random(seed) * (high - low + 1));
}
