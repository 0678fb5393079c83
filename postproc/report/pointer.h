/* What lets the reader of a report take values off a plot and hide its curves. pointer.js does the rest. */
#ifndef KOSHI_POSTPROC_REPORT_POINTER_H
#define KOSHI_POSTPROC_REPORT_POINTER_H

#include "postproc/report/plot.h"

/* Whether a plot has curves, and few enough points for a page. */
bool koshi_suits_pointer(const koshi_plot *plot);

/* Its labels and numbers, as an element of the page. */
void koshi_append_plot_data(koshi_text *html, const koshi_plot *plot);

/* Adds the drawing that gnuplot made from koshi_svg_commands. False, with nothing added, if that is not whole. */
bool koshi_append_drawing(koshi_text *html, const char *svg);

/* Once, after the last plot. */
void koshi_append_pointer_script(koshi_text *html);

#endif
