/* Numbers from the environment that make a test longer or larger. */
#ifndef KOSHI_TESTS_SUPPORT_SETTINGS_H
#define KOSHI_TESTS_SUPPORT_SETTINGS_H

#include <stdlib.h>

static inline int test_setting(const char *name, int fallback) {
    const char *text = getenv(name);
    return text && text[0] ? (int)strtol(text, NULL, 10) : fallback;
}

#endif
