/* DXF's arcs, ellipses, splines and polylines as lists of points, in an entity's own coordinates. */
#ifndef KOSHI_PARSER_IMPORT_DXF_CURVES_H
#define KOSHI_PARSER_IMPORT_DXF_CURVES_H

#include "parser/import/dxf/groups.h"

enum { KOSHI_MOST_DXF_POINTS = 5000000 };

typedef struct {
    double at[3];
} koshi_dxf_point;

/* Each function below goes on from the path's end. */
typedef struct {
    koshi_arena *arena;
    koshi_position where; /* of the entity in hand */
    KOSHI_LIST(koshi_dxf_point) points;
    int drawn; /* in all */
} koshi_dxf_path;

/* The point whose x has this code. */
koshi_dxf_point koshi_dxf_point_of(koshi_dxf_span span, int code);

koshi_status koshi_dxf_line_to(koshi_dxf_path *path, koshi_dxf_point point);

/* centre + u cos t + v sin t, for t from `start` on by `sweep`. In radians. */
koshi_status koshi_dxf_ellipse(koshi_dxf_path *path, koshi_dxf_point centre, koshi_dxf_point u, koshi_dxf_point v,
                               double start, double sweep);

/* A polyline's piece, both ends included. `bulge` is the tangent of a quarter of its arc's angle. */
koshi_status koshi_dxf_bulge(koshi_dxf_path *path, koshi_dxf_point from, koshi_dxf_point to, double bulge);

/* A SPLINE, or a hatch's edge of that kind, whose codes differ. */
koshi_status koshi_dxf_spline(koshi_dxf_path *path, koshi_dxf_span spline, bool is_of_hatch);

#endif
