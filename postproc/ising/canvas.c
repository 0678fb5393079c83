#include "postproc/ising/canvas.h"

#include <math.h>
#include <stdlib.h>

koshi_ising_canvas koshi_ising_blank_canvas(const koshi_report *report) {
    return (koshi_ising_canvas){.arena.diag = report->folder->arena->diag,
                                .x_min = INFINITY,
                                .x_max = -INFINITY,
                                .y_min = INFINITY,
                                .y_max = -INFINITY};
}

static int by_x(const void *a, const void *b) {
    return (((const koshi_ising_point *)a)->x > ((const koshi_ising_point *)b)->x) -
           (((const koshi_ising_point *)a)->x < ((const koshi_ising_point *)b)->x);
}

koshi_status koshi_ising_add_series(koshi_ising_canvas *page, koshi_ising_point *marks, int count, koshi_series series,
                                    bool measured) {
    double *columns;
    KOSHI_NEW(&page->arena, columns, 3 * count);
    if (!page->keeps_order)
        qsort(marks, (size_t)count, sizeof *marks, by_x);
    double *x = columns, *y = columns + count, *error = columns + 2 * count;
    for (const koshi_ising_point *at = marks; at < marks + count; at++) {
        if (!isfinite(at->x) || !isfinite(at->value))
            continue;
        x[series.count] = at->x;
        y[series.count] = at->value;
        error[series.count++] = at->error;
        if (measured) {
            page->x_min = fmin(page->x_min, at->x);
            page->x_max = fmax(page->x_max, at->x);
            page->y_min = fmin(page->y_min, at->value);
            page->y_max = fmax(page->y_max, at->value);
        }
    }
    series.x = x;
    series.y = y;
    series.error =
        series.style == KOSHI_MARKERS || series.style == KOSHI_BAND || series.style == KOSHI_LINE_WITH_MARKERS ? error
                                                                                                               : NULL;
    if (series.count)
        KOSHI_APPEND(&page->arena, page->series, page->count, series);
    return KOSHI_OK;
}

koshi_status koshi_ising_finish_plot(koshi_report *report, koshi_ising_canvas *page, koshi_status status,
                                     const char *file, koshi_plot plot, const char *caption) {
    const double margin = 0.03 * (page->x_max - page->x_min);
    char setup[400];
    snprintf(setup, sizeof setup, "set key outside right top vertical\n%s", plot.setup ? plot.setup : "");
    plot.setup = setup;
    plot.series = page->series;
    plot.series_count = page->count;
    plot.x.min = page->x_min - margin;
    plot.x.max = page->x_max + margin;
    plot.y.logarithmic = plot.y.logarithmic && page->y_min > 0 && page->y_max > 20 * page->y_min;
    if (status == KOSHI_OK && page->x_max > page->x_min)
        koshi_report_plot(report, file, &plot, caption);
    koshi_arena_release(&page->arena);
    return status;
}
