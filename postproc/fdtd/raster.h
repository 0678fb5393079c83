/* Pictures of a plane of the mesh: libpng paints them, and gnuplot adds their axes. */
#ifndef KOSHI_POSTPROC_FDTD_RASTER_H
#define KOSHI_POSTPROC_FDTD_RASTER_H

#include "postproc/fdtd/chart.h"
#include "postproc/files/png.h"

/* Entries of the palette: the levels of a scale, then three for drawing over it. */
enum { KOSHI_LEVELS = 250, KOSHI_OUTLINE_INK = KOSHI_LEVELS, KOSHI_GRID_INK, KOSHI_PORT_INK };

/* A node plane as pixels. Index 0 runs across the picture and index 1 up it. */
typedef struct {
    const koshi_recording *recording;
    koshi_arena *arena;
    int normal, node, axes[2], pixels[2];
    double from[2], to[2];
    int *cell[2];     /* under each column and row of pixels */
    double *share[2]; /* of the way across that cell */
    uint8_t *overlay; /* [row][column]: a palette entry, or 0 */
} koshi_raster;

static inline size_t koshi_pixel_index(const koshi_raster *r, int column, int row) {
    return (size_t)(r->pixels[1] - 1 - row) * (size_t)r->pixels[0] + (size_t)column;
}

/* Start from {recording, arena, normal}. The plane is that of node low[normal]. */
koshi_status koshi_make_raster(const int low[3], const int high[3], koshi_raster *r);

/* Narrows a box of nodes in that plane to the shapes and ports that it cuts, with a margin. False if those fill much of
 * it already. */
bool koshi_close_in_on_shapes(const koshi_recording *recording, int normal, int low[3], int high[3]);

/* Sets the pixels under a box of nodes, `reach` wider on each side, and at least one wide. */
void koshi_stamp(const koshi_raster *r, const int low[3], const int high[3], int reach, uint8_t *image, uint8_t value);

bool koshi_touches_plane(const koshi_raster *r, const koshi_facet *facet);

void koshi_stamp_port(const koshi_raster *r, int port);
void koshi_stamp_ports(const koshi_raster *r);

/* Puts axes round NAME_map.png; `legend` holds further gnuplot commands. */
koshi_status koshi_frame_map(const koshi_raster *r, const char *name, const char *title, const char *legend,
                             const char *caption, koshi_report *report);

/* Writes NAME_ENDING.png with the overlay on every frame, and frees the pixels. */
koshi_status koshi_save_raster(const koshi_raster *r, const char *name, const char *ending, koshi_picture *picture,
                               koshi_folder *folder);

#endif
