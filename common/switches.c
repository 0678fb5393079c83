#include "common/switches.h"

#include <stdlib.h>
#include <string.h>

#define SPELT(name) "KOSHI_" #name,

bool koshi_switch_text(koshi_switch which, char value[KOSHI_PATH_SIZE]) {
    static const char *const names[] = {KOSHI_SWITCHES(SPELT)};
    return koshi_get_variable(names[which], value);
}

bool koshi_switch_is(koshi_switch which, const char *word) {
    char value[KOSHI_PATH_SIZE];
    return koshi_switch_text(which, value) && strcmp(value, word) == 0;
}

int koshi_switch_number(koshi_switch which, int fallback) {
    char value[KOSHI_PATH_SIZE];
    return koshi_switch_text(which, value) ? (int)strtol(value, NULL, 10) : fallback;
}
