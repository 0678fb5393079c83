/* Finds the gaps and strips whose sides slope or curve. Such a gap may be a cut-out, or lie between any two shapes, so
 * it is found by looking: a lattice of lines meets each solid's surface, and from there the way to the next one is
 * traced. */
#ifndef KOSHI_MESHER_GEOMETRY_SLOPES_H
#define KOSHI_MESHER_GEOMETRY_SLOPES_H

#include "mesher/geometry/geometry.h"

typedef enum {
    KOSHI_SPAN_GAP,
    KOSHI_SPAN_STRIP, /* across a sheet */
    KOSHI_SPAN_HEIGHT /* from its rim to the metal above or below it */
} koshi_span_kind;

typedef struct {
    koshi_span_kind kind;
    const koshi_solid *solid;
    double point[3], normal[3]; /* on the sloping surface */
    int sheet_axis;             /* across the sheet, or -1 */
    double width;
    bool is_even;        /* it stays about as wide for some way, unlike a wedge or the crevice where two bodies touch */
    koshi_bounds around; /* the space that this one stands for */
} koshi_span;

typedef struct {
    const koshi_geometry *geometry;
    koshi_arena *arena;
    double cell;        /* the spacing of the lattice, where that gives enough lines and not too many */
    double widest;      /* span of interest */
    double foil;        /* metal up to this thickness is a sheet */
    double slack;       /* nearer than this, things touch */
    double walls[3][2]; /* where the pec ones are; infinite for others */
    koshi_status (*visit)(void *context, const koshi_span *span);
    void *context;
} koshi_span_search;

koshi_status koshi_find_spans(const koshi_span_search *search, const koshi_solid *solid);

#endif
