/* Follows a straight line through a stack of solids, and finds where it enters and leaves metal. */
#ifndef KOSHI_MESHER_GEOMETRY_TRACE_H
#define KOSHI_MESHER_GEOMETRY_TRACE_H

#include "mesher/geometry/stack.h"

enum { KOSHI_MOST_CROSSINGS = 48 };

typedef struct {
    double share, normal[3];
    int level; /* of its solid in the stack */
} koshi_crossing;

/* A line, cut into `count + 1` stretches by the surfaces that it crosses. Stretch n ends at crossing n. */
typedef struct {
    const koshi_stack *stack;
    double slack;
    koshi_segment line;
    int count, level;
    koshi_crossing at[KOSHI_MOST_CROSSINGS];
    const koshi_solid *metal[KOSHI_MOST_CROSSINGS + 1]; /* by stretch, or NULL; see koshi_trace_metal */
} koshi_trace;

/* Lists every surface of metal, and of what may cut it, even where it is hidden. A sheet counts only in its plane. */
void koshi_follow_line(const koshi_stack *stack, koshi_segment line, double slack, koshi_trace *out);

/* Keeps only the crossings between metal and open space, with normals that point out of the metal. `axis` is the one
 * along which the line lies, or -1. */
void koshi_trace_metal(const koshi_stack *stack, koshi_segment line, int axis, double slack, koshi_trace *out);

static inline double koshi_start_of(const koshi_trace *t, int stretch) {
    return stretch ? t->at[stretch - 1].share : 0;
}

static inline double koshi_end_of(const koshi_trace *t, int stretch) {
    return stretch < t->count ? t->at[stretch].share : 1;
}

static inline double koshi_middle_of(const koshi_trace *t, int stretch) {
    return (koshi_start_of(t, stretch) + koshi_end_of(t, stretch)) / 2;
}

#endif
