/* Charts, units and colours. */
#ifndef KOSHI_POSTPROC_FDTD_CHART_H
#define KOSHI_POSTPROC_FDTD_CHART_H

#include "postproc/fdtd/answers.h"
#include "postproc/report/report.h"

/* A unit with the prefix that suits values up to `largest`. */
typedef struct {
    double size;
    char label[48]; /* "frequency (GHz)" */
} koshi_axis_unit;
koshi_axis_unit koshi_unit_for(const char *quantity, const char *symbol, double largest);

/* The ends of a map's scale: the output's own `range`, or else from 0, or from so many decibels down, to the peak. */
void koshi_scale_ends(const koshi_output *output, double peak, double decibels, double range[2]);

/* "x = 30 mm" */
koshi_label koshi_node_label(const koshi_mesh *mesh, int axis, int node);

/* "Port 2 driven."; empty if the model has only one run. */
koshi_label koshi_drive_caption(const koshi_answers *answers, int run);

/* A plot being put together. Its series live in the report's arena. */
enum { KOSHI_MOST_SERIES = 16 };
typedef struct {
    koshi_report *report;
    koshi_plot plot;
    koshi_series series[KOSHI_MOST_SERIES];
    char labels[KOSHI_MOST_SERIES][96];
    int left_out; /* series for which there was no room */
} koshi_chart;

/* Adds a series and gives its x, its y and then the plot's readings to be filled, each after the other; NULL when the
 * chart is full or memory is out. */
double *koshi_add_series(koshi_chart *chart, size_t count, koshi_series_style style, int colour, const char *format,
                         ...) KOSHI_PRINTF(5);
void koshi_finish_chart(koshi_chart *chart, const char *name, const char *caption);

/* Red, green and blue for a share from 0 to 1 of a scale, and for a material. */
typedef enum { KOSHI_HEAT, KOSHI_GREY, KOSHI_SIGNED } koshi_palette;
void koshi_scale_colour(koshi_palette palette, double share, uint8_t colour[3]);
void koshi_material_colour(int material, uint8_t colour[3]);

#endif
