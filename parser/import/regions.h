/* Plane regions, and the operations on them that GEOS does. Lengths are in millimetres. */
#ifndef KOSHI_PARSER_IMPORT_REGIONS_H
#define KOSHI_PARSER_IMPORT_REGIONS_H

#include "parser/import/side_grid.h"
#include "parser/text/schema.h"

/* The most by which a polygon strays from the curve that it stands for. */
#define KOSHI_CHORD_ERROR 2e-3

typedef struct {
    double x, y;
} koshi_xy;

/* A polygon's outline and then its holes, none of which repeats its first corner. In a region, the inside is on the
 * left of every side. */
typedef struct {
    koshi_xy *corners;
    int *hole_starts;
    int corner_count, hole_count;
    koshi_xy low, high;
} koshi_area;

/* Areas that do not overlap. */
typedef struct {
    koshi_area *items;
    int count;
    const koshi_side_grid *grid; /* NULL until koshi_index_region makes it; no operation's result has one */
} koshi_polygons;

typedef struct {
    koshi_area area; /* it may touch or cross itself */
    double width;    /* if not 0, the corners are an open path, which a round pen of this width follows */
    bool clears;     /* it rubs out what was drawn before */
} koshi_imprint;

typedef KOSHI_LIST(koshi_imprint) koshi_drawing;

typedef enum { KOSHI_UNION, KOSHI_INTERSECTION, KOSHI_DIFFERENCE, KOSHI_EXCLUSIVE_OR } koshi_set_operation;

/* Failures, and a build without GEOS, are blamed on `where`. `out` may be an input. */
koshi_status koshi_flatten_drawing(koshi_arena *arena, koshi_position where, const koshi_drawing *drawing,
                                   koshi_polygons *out);
koshi_status koshi_combine_regions(koshi_arena *arena, koshi_position where, koshi_set_operation operation,
                                   const koshi_polygons *first, const koshi_polygons *second, koshi_polygons *out);

/* Moves every side outwards, or inwards if the distance is negative. Corners stay sharp. */
koshi_status koshi_offset_region(koshi_arena *arena, koshi_position where, const koshi_polygons *region,
                                 double distance, koshi_polygons *out);

/* Closes the hairline cracks between pieces that abut, and drops corners that are none. */
koshi_status koshi_heal_region(koshi_arena *arena, koshi_position where, koshi_polygons *region);

/* Ring 0 is the outline, and ring `hole_count + 1` gives the end of the last. */
static inline int koshi_ring_start(const koshi_area *area, int ring) {
    return ring == 0 ? 0 : ring <= area->hole_count ? area->hole_starts[ring - 1] : area->corner_count;
}

/* Declares the indices of each side's two corners. */
#define FOR_SIDES(area, p, q)                                                                                          \
    for (int ring = 0; ring <= (area)->hole_count; ring++)                                                             \
        for (int end = koshi_ring_start(area, ring + 1), (p) = end - 1, (q) = koshi_ring_start(area, ring); (q) < end; \
             (p) = (q)++)

void koshi_bound_area(koshi_area *area);
double koshi_size_of_area(const koshi_area *area);
bool koshi_area_holds(const koshi_area *area, koshi_xy point);

/* Lets koshi_area_at answer in a time that does not grow with the region. */
koshi_status koshi_index_region(koshi_arena *arena, koshi_polygons *region);

/* The index of the area that holds a point, or -1. */
int koshi_area_at(const koshi_polygons *region, koshi_xy point);

/* How far a ray goes before it crosses a side, if that is more than `after`; or infinity. `direction` is a unit. */
double koshi_cast_ray(const koshi_area *area, koshi_xy from, koshi_xy direction, double after);

/* The distance at which a ray crosses the side from p to q, negative if behind; or infinity. */
double koshi_ray_meets_side(koshi_xy from, koshi_xy direction, koshi_xy p, koshi_xy q);

#endif
