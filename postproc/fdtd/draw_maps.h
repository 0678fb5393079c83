/* Near fields on lines and planes. */
#ifndef KOSHI_POSTPROC_FDTD_DRAW_MAPS_H
#define KOSHI_POSTPROC_FDTD_DRAW_MAPS_H

#include "postproc/fdtd/raster.h"

/* A raster's pixels as levels of a scale, or as KOSHI_GRID_INK where there is no value. */
typedef struct {
    koshi_palette palette;
    double range[2];
    const char *quantity;
    uint8_t *pixels;
} koshi_shading;

/* Draws it with its axes and scale, and frees the pixels. `caption` may be empty. */
koshi_status koshi_draw_shading(const koshi_raster *r, const koshi_shading *shading, const char *name,
                                const char *title, const char *caption, koshi_report *report);

/* Outlines what the plane cuts, and the shadow of all metal, which tells where a plane beside the model lies. */
koshi_status koshi_outline_model(const koshi_raster *r);

koshi_status koshi_draw_map(const koshi_answers *answers, const koshi_field_map *map, koshi_report *report);

/* The drawn value of a map, in V/m or A/m or their decibels, and the ends of its scale. */
double koshi_shown_field(const koshi_field_map *map, int frequency, size_t node);
koshi_label koshi_field_label(const koshi_output *output);
void koshi_shown_range(const koshi_field_map *map, int frequency, double range[2]);

#endif
