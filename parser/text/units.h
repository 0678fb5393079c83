/* Physical units in input files. */
#ifndef KOSHI_PARSER_TEXT_UNITS_H
#define KOSHI_PARSER_TEXT_UNITS_H

#include <stdbool.h>
#include <stddef.h>

/* Each is independent of the others: with lengths in mm and frequencies in GHz, 1/frequency is not a time. */
typedef enum {
    KOSHI_PLAIN,
    KOSHI_LENGTH,
    KOSHI_FREQUENCY,
    KOSHI_TIME,
    KOSHI_RESISTANCE,
    KOSHI_INDUCTANCE,
    KOSHI_CAPACITANCE,
    KOSHI_VOLTAGE,
    KOSHI_CONDUCTIVITY,
    KOSHI_ANGLE,
    KOSHI_MASS,
    KOSHI_DIMENSIONS
} koshi_dimension;

typedef struct {
    koshi_dimension dimension;
    double size; /* in SI units; angles in degrees */
} koshi_unit;

/* The unit spelt by exactly `length` bytes of `text`. */
bool koshi_find_unit(const char *text, size_t length, koshi_unit *unit);

const char *koshi_dimension_name(koshi_dimension dimension); /* "a length" */

#endif
