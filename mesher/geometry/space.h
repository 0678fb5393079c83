/* Points, boxes and line segments, in metres. */
#ifndef KOSHI_MESHER_GEOMETRY_SPACE_H
#define KOSHI_MESHER_GEOMETRY_SPACE_H

#include <stdbool.h>

typedef struct {
    double low[3], high[3];
} koshi_bounds;

/* The points from + share * run, for shares from 0 to 1. */
typedef struct {
    double from[3], run[3];
} koshi_segment;

/* A flat piece of surface, normal to an axis, by its bounding box. */
typedef struct {
    int axis;
    double low[3], high[3];
} koshi_face;

/* How a box lies to a solid. INSIDE and OUTSIDE are certain; CUT may be either. */
typedef enum { KOSHI_OUTSIDE, KOSHI_CUT, KOSHI_INSIDE } koshi_relation;

typedef void koshi_face_visitor(void *context, const koshi_face *face);
typedef void koshi_crossing_visitor(void *context, double share, const double normal[3]);

/* fmax and fmin are calls into the C library, for the sake of NaNs that geometry never meets. */
static inline double koshi_larger(double a, double b) {
    return a > b ? a : b;
}

static inline double koshi_smaller(double a, double b) {
    return a < b ? a : b;
}

static inline double koshi_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void koshi_cross(const double a[3], const double b[3], double out[3]) {
    for (int n = 0; n < 3; n++)
        out[n] = a[(n + 1) % 3] * b[(n + 2) % 3] - a[(n + 2) % 3] * b[(n + 1) % 3];
}

static inline void koshi_point_on(const koshi_segment *line, double share, double point[3]) {
    for (int a = 0; a < 3; a++)
        point[a] = line->from[a] + share * line->run[a];
}

static inline koshi_bounds koshi_bounds_of(const double low[3], const double high[3], double margin) {
    return (koshi_bounds){{low[0] - margin, low[1] - margin, low[2] - margin},
                          {high[0] + margin, high[1] + margin, high[2] + margin}};
}

static inline koshi_bounds koshi_bounds_of_segment(const koshi_segment *line, double margin) {
    koshi_bounds box;
    for (int a = 0; a < 3; a++) {
        box.low[a] = line->from[a] + koshi_smaller(0, line->run[a]) - margin;
        box.high[a] = line->from[a] + koshi_larger(0, line->run[a]) + margin;
    }
    return box;
}

static inline void koshi_widen_bounds(koshi_bounds *box, const double low[3], const double high[3]) {
    for (int a = 0; a < 3; a++) {
        box->low[a] = koshi_smaller(box->low[a], low[a]);
        box->high[a] = koshi_larger(box->high[a], high[a]);
    }
}

/* Which side fails is a toss-up, so all are tested with one branch. */
static inline bool koshi_bounds_meet(const koshi_bounds *box, const double low[3], const double high[3]) {
    int apart = 0;
    for (int a = 0; a < 3; a++)
        apart |= (high[a] < box->low[a]) | (low[a] > box->high[a]);
    return !apart;
}

#endif
