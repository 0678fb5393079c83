/* The report of an FDTD run: its headline numbers, plots, maps and 3D view. */
#ifndef KOSHI_POSTPROC_FDTD_PICTURES_H
#define KOSHI_POSTPROC_FDTD_PICTURES_H

#include "postproc/fdtd/outline.h"
#include "postproc/fdtd/writers.h"

/* Also adds the headline numbers to `headline`. */
koshi_status koshi_draw_answers(const koshi_answers *answers, koshi_report *report, koshi_text *headline);

/* The meshed model alone, from a recording with an outline and no runs. `sections` has the cells beside each plane. */
koshi_status koshi_draw_model(const koshi_model *model, const koshi_recording *recording,
                              const koshi_material_grid sections[3], koshi_report *report);

/* The node through which the section across an axis is cut. */
int koshi_section_plane(const koshi_recording *recording, int normal);

/* What the files that draw share. */

/* A unit with the prefix that suits values up to `largest`. */
typedef struct {
    double size;
    char label[48]; /* "frequency (GHz)" */
} koshi_axis_unit;
koshi_axis_unit koshi_unit_for(const char *quantity, const char *symbol, double largest);

/* "x = 30 mm" */
koshi_label koshi_node_label(const koshi_mesh *mesh, int axis, int node);

/* A plot being put together. Its series live in the report's arena. */
enum { KOSHI_MOST_SERIES = 16 };
typedef struct {
    koshi_report *report;
    koshi_plot plot;
    koshi_series series[KOSHI_MOST_SERIES];
    char labels[KOSHI_MOST_SERIES][96];
    int left_out; /* series for which there was no room */
} koshi_chart;

/* Adds a series and gives its x and y to be filled, y after x; NULL when the chart is full or memory is out. */
double *koshi_add_series(koshi_chart *chart, size_t count, koshi_series_style style, int colour, const char *format,
                         ...) KOSHI_PRINTF(5);
void koshi_finish_chart(koshi_chart *chart, const char *name, const char *caption);

void koshi_draw_circuits(const koshi_answers *answers, koshi_report *report);           /* draw_circuits.c */
void koshi_draw_histories(const koshi_answers *answers, koshi_report *report);          /* draw_circuits.c */
koshi_status koshi_draw_far_fields(const koshi_answers *answers, koshi_report *report); /* draw_patterns.c */
koshi_status koshi_draw_map(const koshi_answers *answers, const koshi_field_map *map,
                            koshi_report *report); /* draw_maps.c */
koshi_status koshi_draw_sections(const koshi_recording *recording, const koshi_material_grid sections[3],
                                 koshi_report *report); /* draw_sections.c */

/* The drawn value of a map, in V/m or A/m or their decibels, and the ends of its scale. */
double koshi_shown_field(const koshi_field_map *map, int frequency, size_t node);
koshi_label koshi_field_label(const koshi_output *output);
void koshi_shown_range(const koshi_field_map *map, int frequency, double range[2]);

/* Likewise for a pattern, whose powers are multiplied by `scale`. */
double koshi_shown_power(const koshi_far_pattern *pattern, double scale, const koshi_direction *direction,
                         int polarisation);
koshi_label koshi_pattern_label(const koshi_answers *answers, const koshi_output *output);
koshi_plot_axis koshi_pattern_axis(const koshi_far_pattern *pattern);

/* Red, green and blue for a share from 0 to 1 of a scale, and for a material. */
typedef enum { KOSHI_HEAT, KOSHI_GREY, KOSHI_SIGNED } koshi_palette;
void koshi_scale_colour(koshi_palette palette, double share, uint8_t colour[3]);
void koshi_material_colour(int material, uint8_t colour[3]);

/* scene.c; `answers` may be NULL. */
koshi_status koshi_add_viewer(const koshi_model *model, const koshi_recording *recording, const koshi_answers *answers,
                              koshi_report *report);

#endif
