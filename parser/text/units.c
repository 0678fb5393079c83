#include "parser/text/units.h"

#include "common/text.h"

#include <string.h>

static const char *const dimension_names[KOSHI_DIMENSIONS] = {
    "a plain number", "a length",  "a frequency",    "a time",   "a resistance", "an inductance",
    "a capacitance",  "a voltage", "a conductivity", "an angle", "a mass"};

typedef struct {
    const char *symbol;
    koshi_unit unit;
    bool takes_prefix;
} named_unit;

static const named_unit units[] = {
    {"m", {KOSHI_LENGTH, 1}, true},
    {"mil", {KOSHI_LENGTH, 25.4e-6}, false},
    {"in", {KOSHI_LENGTH, 25.4e-3}, false},
    {"Hz", {KOSHI_FREQUENCY, 1}, true},
    {"s", {KOSHI_TIME, 1}, true},
    {"ohm", {KOSHI_RESISTANCE, 1}, true},
    {"Ohm", {KOSHI_RESISTANCE, 1}, true},
    {"ohms", {KOSHI_RESISTANCE, 1}, true},
    {"\u03a9", {KOSHI_RESISTANCE, 1}, true},
    {"\u2126", {KOSHI_RESISTANCE, 1}, true},
    {"H", {KOSHI_INDUCTANCE, 1}, true},
    {"F", {KOSHI_CAPACITANCE, 1}, true},
    {"V", {KOSHI_VOLTAGE, 1}, true},
    {"S/m", {KOSHI_CONDUCTIVITY, 1}, true},
    {"g", {KOSHI_MASS, 1e-3}, true},
    {"deg", {KOSHI_ANGLE, 1}, false},
    {"\u00b0", {KOSHI_ANGLE, 1}, false},
};

static const struct {
    const char *symbol;
    double size;
} prefixes[] = {{"", 1},     {"a", 1e-18},     {"f", 1e-15},     {"p", 1e-12}, {"n", 1e-9},
                {"u", 1e-6}, {"\u00b5", 1e-6}, {"\u03bc", 1e-6}, {"m", 1e-3},  {"c", 1e-2},
                {"k", 1e3},  {"M", 1e6},       {"G", 1e9},       {"T", 1e12},  {"P", 1e15}};

bool koshi_find_unit(const char *text, size_t length, koshi_unit *unit) {
    for (size_t p = 0; p < KOSHI_COUNT(prefixes); p++) {
        const size_t skipped = strlen(prefixes[p].symbol);
        if (skipped >= length || strncmp(text, prefixes[p].symbol, skipped) != 0)
            continue;
        for (const named_unit *u = units; u < units + KOSHI_COUNT(units); u++)
            if ((u->takes_prefix || skipped == 0) && strlen(u->symbol) == length - skipped &&
                strncmp(text + skipped, u->symbol, length - skipped) == 0) {
                *unit = (koshi_unit){u->unit.dimension, u->unit.size * prefixes[p].size};
                return true;
            }
    }
    return false;
}

const char *koshi_dimension_name(koshi_dimension dimension) {
    return dimension_names[dimension];
}
