/* Describes a plot, and turns it into gnuplot commands in which users' text stays text. */
#ifndef KOSHI_POSTPROC_REPORT_PLOT_H
#define KOSHI_POSTPROC_REPORT_PLOT_H

#include "common/text.h"

typedef enum {
    KOSHI_LINE, /* a series of one point shows as a marker */
    KOSHI_DASHES,
    KOSHI_MARKERS,
    KOSHI_LINE_WITH_MARKERS,
    KOSHI_DOTS,  /* for thousands of points */
    KOSHI_RINGS, /* round the markers of another series */
    KOSHI_BAND   /* shades y - error to y + error */
} koshi_series_style;

typedef struct {
    const char *label; /* NULL keeps it out of the legend */
    const double *x, *y;
    const double *error; /* optional; with markers, draws error bars */
    size_t count;        /* a value that is not finite breaks the line */
    koshi_series_style style;
    int colour;             /* from 0, round the palette; KOSHI_INK for black */
    const double *readings; /* [reading][count], if the plot has readings */
} koshi_series;

enum { KOSHI_INK = -1, KOSHI_MOST_READINGS = 4 };

typedef struct {
    const char *label;
    double min, max; /* automatic when equal */
    int divisions;   /* of a fixed range; automatic when zero */
    bool logarithmic;
} koshi_plot_axis;

typedef struct {
    const char *title;
    koshi_plot_axis x, y;
    const koshi_series *series;
    int series_count;
    int width, height;      /* pixels; a default when zero */
    const char *setup;      /* further gnuplot commands, never holding users' text */
    const char *background; /* a gnuplot plot element to draw first, likewise */
    /* The labels of what the pointer shows in place of x and y, where those are only places on a chart. */
    const char *readings[KOSHI_MOST_READINGS];
} koshi_plot;

void koshi_plot_commands(koshi_text *script, const koshi_plot *plot, const char *output);

/* Follows those commands: the same plot without its key, as SVG that holds no markup from users' text. After the SVG
 * comes a line of numbers: the ends of x and of y, then where those lie, as shares of the width and of the height from
 * below. */
void koshi_svg_commands(koshi_text *script, const koshi_plot *plot, const char *output);

/* Six hexadecimal digits. */
const char *koshi_series_colour(const koshi_series *series);

#endif
