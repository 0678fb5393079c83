/* A polygon with holes, and indexes over its sides. Its points are (v, w); boxes and lines leave their first axis at
 * zero, as a prism's own axes have it. */
#ifndef KOSHI_MESHER_GEOMETRY_POLYGON_H
#define KOSHI_MESHER_GEOMETRY_POLYGON_H

#include "mesher/geometry/box_tree.h"
#include "parser/fdtd/model.h"
#include "parser/import/side_grid.h"

typedef struct {
    koshi_side *sides;
    int count;
    koshi_box_tree tree;        /* for lines and boxes */
    koshi_side_grid grid;       /* for points */
    double area;                /* without the holes */
    double longest, heading[2]; /* the length of its longest side, and that side's direction */
    double length;              /* along that direction */
    bool is_concave;            /* or has holes */
} koshi_polygon;

/* From a prism's corners, which must have been checked. */
koshi_status koshi_make_polygon(koshi_arena *arena, const koshi_shape *prism, const koshi_polygon **out);

/* An outline that crosses itself follows the even-odd rule. Holes may overlap each other and the outline. */
bool koshi_polygon_encloses(const koshi_polygon *polygon, const double point[2]);

/* The nearest side within `reach` of the point, or NULL. */
const koshi_side *koshi_nearest_side(const koshi_polygon *polygon, const double point[2], double reach);

/* With `slack` past its sides, or short of them if that is negative. */
bool koshi_polygon_contains(const koshi_polygon *polygon, const double point[2], double slack);

/* Visits the sides that a line crosses or, within `slack`, touches. Normals have any length. */
void koshi_cross_polygon(const koshi_polygon *polygon, const koshi_segment *line, double slack,
                         koshi_crossing_visitor *visit, void *context);

#endif
