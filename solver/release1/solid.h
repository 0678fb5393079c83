/* Shapes as regions of space, snapped to the mesh where they are flat. */
#ifndef KOSHI_SOLVER_RELEASE1_SOLID_H
#define KOSHI_SOLVER_RELEASE1_SOLID_H

#include "solver/release1/body.h"
#include "solver/release1/mesh.h"

typedef enum {
    R1_SOLID_BOX,
    R1_SOLID_ELLIPSOID,
    R1_SOLID_CONE,
    R1_SOLID_PYRAMID,
    R1_SOLID_PRISM,
    R1_SOLID_BODY,
    R1_SOLID_PATH /* nothing but its path */
} r1_solid_kind;

typedef struct {
    r1_solid_kind kind;
    int material;
    bool flat;              /* a sheet or a wire */
    bool thin;              /* metal that may itself pass between the midpoints of edges; see seal.h */
    bool hollowed;          /* metal of which a later solid may leave such a wall */
    double low[3], high[3]; /* its bounding box */
    /* All but boxes have their own axes, the first of which runs along a cone, pyramid or prism. */
    double origin[3], frame[3][3];
    double length;
    double half[2][3]; /* half widths along its own axes, at each end; an ellipsoid uses half[0] */
    const r1_shape *shape;
    /* A wire that is oblique or has a radius holds a staircase of mesh edges: `steps` of them, between these nodes. */
    int steps;
    double (*path)[3];
    int squashed; /* 1 + the axis along which a thin body was made a sheet, or 0 */
} r1_solid;

/* How far past its surface a point still counts as inside; negative to leave the surface out. */
typedef struct {
    double distance;
    double relative; /* for curved and sloping surfaces */
} r1_slack;

bool r1_solid_contains(const r1_solid *solid, const double point[3], r1_slack slack);

/* For a box that meets the bounds of a solid other than a box, and if `in_bounds` lies within them. */
r1_relation r1_relate_within_bounds(const r1_solid *solid, const double low[3], const double high[3], bool in_bounds);

static inline r1_relation r1_relate_box(const r1_solid *solid, const double low[3], const double high[3]) {
    int apart = 0, in_bounds = 1;
    for (int a = 0; a < 3; a++)
        apart |= (high[a] < solid->low[a]) | (low[a] > solid->high[a]);
    if (apart)
        return R1_OUTSIDE;
    for (int a = 0; a < 3; a++)
        in_bounds &= (low[a] >= solid->low[a]) & (high[a] <= solid->high[a]);
    return solid->kind != R1_SOLID_BOX ? r1_relate_within_bounds(solid, low, high, in_bounds)
           : in_bounds                 ? R1_INSIDE
                                       : R1_CUT;
}

/* The unit normal of the curved or sloping surface that cuts a small box. False if an end or a flat face does. */
bool r1_solid_normal(const r1_solid *solid, const double low[3], const double high[3], double normal[3]);

/* Visits the faces of a body that meet a box, in the model's axes. False if other surface meets it too. */
bool r1_body_faces(const r1_solid *solid, const double low[3], const double high[3], r1_face_visitor *visit,
                   void *context);

static inline bool r1_is_flat_cut(const r1_solid *solid) {
    return solid->flat && solid->material != KOSHI_CONDUCTOR && solid->kind != R1_SOLID_ELLIPSOID &&
           solid->kind < R1_SOLID_BODY;
}

/* Whether its own axes lie along the model's. */
bool r1_is_aligned(const r1_solid *solid);

/* A solid's three widths, the least first, and the directions in which they are taken. An outline has its length along
 * its longest side, and its mean width across that. Not for bodies and paths. */
typedef struct {
    double size, direction[3];
} r1_width;
void r1_measure_solid(const r1_solid *solid, r1_width widths[3]);

/* Whether it has a concave outline, which those widths say little about, and which can be narrow anywhere. */
bool r1_may_bend(const r1_solid *solid);

/* Whether it is a plane slab, more than twice as wide as it is thick, that lies across no axis. */
bool r1_is_tilted_plate(const r1_solid *solid, r1_width *thickness);

/* The largest cell in its bounding box. */
double r1_largest_cell_in(const r1_mesh *mesh, const r1_solid *solid);

/* The nodes round a solid: from `low` up to but not including `high`. */
void r1_nodes_around(const r1_mesh *mesh, const r1_solid *solid, int low[3], int high[3]);

/* A wire with a larger radius, in cells, is painted as a cylinder. */
#define R1_THICKEST_THIN_WIRE 0.5

#endif
