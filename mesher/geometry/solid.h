/* A shape as a region of space: what it contains, and how it lies to a box. */
#ifndef KOSHI_MESHER_GEOMETRY_SOLID_H
#define KOSHI_MESHER_GEOMETRY_SOLID_H

#include "kernels/fdtd/grid.h"
#include "mesher/geometry/body.h"
#include "mesher/geometry/polygon.h"

typedef enum {
    KOSHI_SOLID_BOX,
    KOSHI_SOLID_ELLIPSOID,
    KOSHI_SOLID_CONE,
    KOSHI_SOLID_PYRAMID,
    KOSHI_SOLID_PRISM,
    KOSHI_SOLID_BODY,
    KOSHI_SOLID_PATH /* nothing but its path */
} koshi_solid_kind;

typedef struct {
    koshi_solid_kind kind;
    int material;
    bool flat;              /* a sheet or a wire; or a flat cut-out, which may reach through thin metal */
    bool cuts_metal;        /* it is no metal, and its box meets that of earlier metal */
    bool hollowed;          /* metal that such a solid reaches into */
    double low[3], high[3]; /* its bounding box */
    /* All but boxes have their own axes, the first of which runs along a cone, pyramid or prism. */
    double origin[3], frame[3][3];
    double length;
    double half[2][3]; /* half widths along its own axes, at each end; an ellipsoid uses half[0] */
    const koshi_shape *shape;
    const koshi_polygon *polygon;
    const koshi_body *body;

    /* Set only when it is fitted to a mesh. */
    bool thin;         /* metal that may itself pass between the midpoints of edges */
    int squashed;      /* 1 + the axis along which a thin body was made a sheet, or 0 */
    double moved;      /* how far, to reach a mesh line that should have been there */
    int steps;         /* a wire that is oblique or has a radius holds so many mesh edges, */
    double (*path)[3]; /* between these nodes */
    double slopes;     /* of a dielectric, from 0 to 1: how far its surface takes the weights of a sloping one */
} koshi_solid;

/* How far past its surface a point still counts as inside; negative to leave the surface out. */
typedef struct {
    double distance;
    double square;   /* OpenFDTD's: (u - low)(u - high) may be this large */
    double relative; /* for curved and sloping surfaces */
} koshi_slack;

bool koshi_solid_contains(const koshi_solid *solid, const double point[3], koshi_slack slack);

/* Whether a box is so far from a solid's bounds that it holds no point of it, even with this slack and a relative one
 * of a millionth. Most of a long stack is. */
static inline bool koshi_is_far_from(const koshi_solid *solid, const double low[3], const double high[3],
                                     double slack) {
    const double reach = 2 * slack + 2e-6 * (solid->high[0] - solid->low[0] + solid->high[1] - solid->low[1] +
                                             solid->high[2] - solid->low[2]);
    int apart = 0;
    for (int a = 0; a < 3; a++)
        apart |= (high[a] + reach < solid->low[a]) | (low[a] - reach > solid->high[a]);
    return apart;
}

/* For a box that meets the bounds of a solid other than a box, and if `in_bounds` lies within them. */
koshi_relation koshi_relate_within_bounds(const koshi_solid *solid, const double low[3], const double high[3],
                                          bool in_bounds);

/* Painting asks this most of all. What is certain for a box is certain for every part of it. */
static inline koshi_relation koshi_relate_box(const koshi_solid *solid, const double low[3], const double high[3]) {
    int apart = 0, in_bounds = 1;
    for (int a = 0; a < 3; a++)
        apart |= (high[a] < solid->low[a]) | (low[a] > solid->high[a]);
    if (apart)
        return KOSHI_OUTSIDE;
    for (int a = 0; a < 3; a++)
        in_bounds &= (low[a] >= solid->low[a]) & (high[a] <= solid->high[a]);
    return solid->kind != KOSHI_SOLID_BOX ? koshi_relate_within_bounds(solid, low, high, in_bounds)
           : in_bounds                    ? KOSHI_INSIDE
                                          : KOSHI_CUT;
}

/* The unit normal of the curved or sloping surface that cuts a small box. False if an end or a flat face does. */
bool koshi_solid_normal(const koshi_solid *solid, const double low[3], const double high[3], double normal[3]);

/* Visits the faces of a body that meet a box, in the model's axes. False if other surface meets it too. */
bool koshi_body_faces(const koshi_solid *solid, const double low[3], const double high[3], koshi_face_visitor *visit,
                      void *context);

/* Moves the two ends of a box or an ellipsoid along any axis, or those of another solid along its own. */
void koshi_set_extent(koshi_solid *solid, int axis, double low, double high);

/* Whether it is a wire that is nothing but a row of edges. */
static inline bool koshi_is_thin_wire(const koshi_solid *solid) {
    const int flat_axes =
        (solid->low[0] == solid->high[0]) + (solid->low[1] == solid->high[1]) + (solid->low[2] == solid->high[2]);
    return solid->kind == KOSHI_SOLID_PATH || (solid->kind == KOSHI_SOLID_BOX && flat_axes > 1);
}

/* Whether it is a plain round cylinder of metal that is long enough to be taken as a wire where it is thin. */
bool koshi_is_pin(const koshi_solid *solid);

/* Whether any of its surface is curved, or lies across no axis. */
bool koshi_has_slopes(const koshi_solid *solid);

/* Whether its own axes lie along the model's. */
bool koshi_is_aligned(const koshi_solid *solid);

/* A solid's three widths, the least first, and the directions in which they are taken. An outline has its length along
 * its longest side, and its mean width across that. Not for bodies and paths. */
typedef struct {
    double size, direction[3];
} koshi_width;
void koshi_measure_solid(const koshi_solid *solid, koshi_width widths[3]);

/* Whether it has a concave outline, which those widths say little about, and which can be narrow anywhere. */
static inline bool koshi_may_bend(const koshi_solid *solid) {
    return solid->polygon && solid->polygon->is_concave;
}

/* Whether it is a plane slab, more than twice as wide as it is thick, that lies across no axis. */
bool koshi_is_tilted_plate(const koshi_solid *solid, koshi_width *thickness);

#endif
