/* Draws marks from lines and arcs, in millimetres. The first failure is kept in `status`, so check once. */
#ifndef KOSHI_PARSER_IMPORT_PEN_H
#define KOSHI_PARSER_IMPORT_PEN_H

#include "parser/import/regions.h"

enum { KOSHI_MOST_DRAWN_CORNERS = 20000000, KOSHI_FARTHEST_CORNER = 100000 };

/* Takes a point p to origin + p.x x + p.y y. It turns, mirrors or scales, and does not shear. */
typedef struct {
    koshi_xy x, y, origin;
} koshi_placement;

#define KOSHI_IN_PLACE ((koshi_placement){{1, 0}, {0, 1}, {0, 0}})

koshi_xy koshi_place_point(const koshi_placement *placement, koshi_xy point);

/* A frame within another: turned anticlockwise by `degrees`, with its origin at `at`. */
koshi_placement koshi_frame_within(const koshi_placement *outer, koshi_xy at, double degrees);

/* Start from {.arena = ..., .placement = KOSHI_IN_PLACE}. */
typedef struct {
    koshi_arena *arena;
    koshi_placement placement; /* applied as a mark is made */
    koshi_drawing *drawing;    /* that takes the marks */
    bool clears;
    koshi_position where; /* is blamed for passing a limit */
    koshi_status status;
    KOSHI_LIST(koshi_xy) path;
    int corners_drawn;
} koshi_pen;

void koshi_pen_to(koshi_pen *pen, koshi_xy point);

/* Goes on from the path's end, anticlockwise by `sweep` radians. The polygon has the area of the arc. */
void koshi_pen_arc(koshi_pen *pen, koshi_xy centre, double sweep);

/* Goes on from the path's end through `middle` to `end`. */
void koshi_pen_arc_through(koshi_pen *pen, koshi_xy middle, koshi_xy end);

/* Each of these starts a path. */
void koshi_pen_circle(koshi_pen *pen, koshi_xy centre, double diameter);
void koshi_pen_rectangle(koshi_pen *pen, koshi_xy centre, koshi_xy size, double corner_radius);

/* Makes marks of the path, and empties it: its inside if `fills`, and its line if `width` is above 0. */
void koshi_pen_mark(koshi_pen *pen, bool fills, double width);

/* Copies a mark under the pen's placement. A clearing pen swaps drawing and clearing. */
void koshi_pen_stamp(koshi_pen *pen, const koshi_imprint *mark);

#endif
