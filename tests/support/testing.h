/* What every C test needs: cmocka, a place for errors, and comparisons that a NaN fails. */
#ifndef KOSHI_TESTS_SUPPORT_TESTING_H
#define KOSHI_TESTS_SUPPORT_TESTING_H

#include "common/arena.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Emptied between the tests that are listed with TEST. */
extern koshi_diagnostics test_diag;
extern koshi_arena test_arena;
int test_clean_up(void **state);

#define TEST(name) cmocka_unit_test_teardown(name, test_clean_up)
#define DEFINE_TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        if ((call) != KOSHI_OK)                                                                                        \
            test_fail(__FILE__, __LINE__, "%s", test_diag.error);                                                      \
    } while (0)

#define assert_refused(call, fragment)                                                                                 \
    do {                                                                                                               \
        if ((call) != KOSHI_EINPUT || !strstr(test_diag.error, fragment))                                              \
            test_fail(__FILE__, __LINE__, "expected a refusal with '%s', got '%s'", fragment, test_diag.error);        \
    } while (0)

#define assert_near(value, expected, tolerance) test_near(__FILE__, __LINE__, #value, value, expected, tolerance)
#define assert_below(value, limit) test_below(__FILE__, __LINE__, #value, value, limit)

_Noreturn void test_fail(const char *file, int line, const char *format, ...) KOSHI_PRINTF(3);
void test_near(const char *file, int line, const char *what, double value, double expected, double tolerance);
void test_below(const char *file, int line, const char *what, double value, double limit);

bool test_warned(const char *fragment);

/* Seeded random numbers: uniform in [0, 1), and whole from `low` to `high`, both included. */
double test_random(uint64_t *seed);
int test_random_between(uint64_t *seed, int low, int high);

/* Under the sanitizers, loops over seeded models take one in so many. */
#ifdef KOSHI_QUICK_TESTS
enum { TEST_THINNING = 4 };
#else
enum { TEST_THINNING = 1 };
#endif

#endif
