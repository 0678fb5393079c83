/* The series of one Ising plot, in memory that is released once the plot is in the report. */
#ifndef KOSHI_POSTPROC_ISING_CANVAS_H
#define KOSHI_POSTPROC_ISING_CANVAS_H

#include "postproc/ising/correlation.h"
#include "postproc/report/report.h"

typedef struct {
    koshi_arena arena;
    koshi_series *series;
    int count;
    bool keeps_order;                  /* of the marks, which are otherwise sorted by x */
    double x_min, x_max, y_min, y_max; /* of the measurements */
} koshi_ising_canvas;

koshi_ising_canvas koshi_ising_blank_canvas(const koshi_report *report);

/* Leaves out marks that are not finite, and the whole series if none is left. */
koshi_status koshi_ising_add_series(koshi_ising_canvas *page, koshi_ising_point *marks, int count, koshi_series series,
                                    bool measured);

/* Draws the plot unless `status` is a failure, releases the canvas, and returns `status`. */
koshi_status koshi_ising_finish_plot(koshi_report *report, koshi_ising_canvas *page, koshi_status status,
                                     const char *file, koshi_plot plot, const char *caption);

#endif
