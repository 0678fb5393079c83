/* Shapes as regions of space, snapped to the mesh where they are flat. */
#ifndef KOSHI_PARSER_FDTD_SOLID_H
#define KOSHI_PARSER_FDTD_SOLID_H

#include "parser/fdtd/body.h"
#include "parser/fdtd/mesh.h"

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
    bool flat;              /* a sheet or a wire */
    bool thin;              /* metal that may itself pass between the midpoints of edges; see seal.h */
    bool hollowed;          /* metal of which a later solid may leave such a wall */
    double low[3], high[3]; /* its bounding box */
    /* All but boxes have their own axes, the first of which runs along a cone, pyramid or prism. */
    double origin[3], frame[3][3];
    double length;
    double half[2][3]; /* half widths along its own axes, at each end; an ellipsoid uses half[0] */
    const koshi_shape *shape;
    /* A wire that is oblique or has a radius holds a staircase of mesh edges: `steps` of them, between these nodes. */
    int steps;
    double (*path)[3];
    int squashed; /* 1 + the axis along which a thin body was made a sheet, or 0 */
} koshi_solid;

/* How far past its surface a point still counts as inside; negative to leave the surface out. */
typedef struct {
    double distance;
    double square;   /* OpenFDTD's: (u - low)(u - high) may be this large */
    double relative; /* for curved and sloping surfaces */
} koshi_slack;

/* fmax and fmin are calls into the C library, for the sake of NaNs that painting never meets. */
static inline double koshi_larger(double a, double b) {
    return a > b ? a : b;
}

static inline double koshi_smaller(double a, double b) {
    return a < b ? a : b;
}

/* One solid for each of the model's shapes. Warns of those that it moves. With no mesh, nothing is snapped. */
koshi_status koshi_make_solids(const koshi_model *model, const koshi_mesh *mesh, koshi_solid **out);

bool koshi_solid_contains(const koshi_solid *solid, const double point[3], koshi_slack slack);

/* For a box that meets the bounds of a solid other than a box, and if `in_bounds` lies within them. */
koshi_relation koshi_relate_within_bounds(const koshi_solid *solid, const double low[3], const double high[3],
                                          bool in_bounds);

/* Painting asks this most of all. Which side fails is a toss-up, so all are tested with one branch. */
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

static inline bool koshi_is_flat_cut(const koshi_solid *solid) {
    return solid->flat && solid->material != KOSHI_CONDUCTOR && solid->kind != KOSHI_SOLID_ELLIPSOID &&
           solid->kind < KOSHI_SOLID_BODY;
}

/* Lets a flat cut-out reach to both sides of its plane, so that it also goes through metal with a little thickness. */
void koshi_deepen_cut(koshi_solid *solid, double reach);

/* The thickness that a tilted sheet of metal is given, and a tilted flat cut-out of air, which must reach through it.
 * In units of the mesh's slack. */
enum { KOSHI_TILTED_SHEET = 8, KOSHI_TILTED_CUT = 12 };

/* Whether its own axes lie along the model's. */
bool koshi_is_aligned(const koshi_solid *solid);

/* A solid's three widths, the least first, and the directions in which they are taken. An outline has its length along
 * its longest side, and its mean width across that. Not for bodies and paths. */
typedef struct {
    double size, direction[3];
} koshi_width;
void koshi_measure_solid(const koshi_solid *solid, koshi_width widths[3]);

/* Whether it has a concave outline, which those widths say little about, and which can be narrow anywhere. */
bool koshi_may_bend(const koshi_solid *solid);

/* Whether it is a plane slab, more than twice as wide as it is thick, that lies across no axis. */
bool koshi_is_tilted_plate(const koshi_solid *solid, koshi_width *thickness);

/* The largest cell in a solid's bounding box, on one axis or on any. */
double koshi_largest_cell_along(const koshi_mesh *mesh, const koshi_solid *solid, int a);
double koshi_largest_cell_in(const koshi_mesh *mesh, const koshi_solid *solid);

/* The nodes round a solid: from `low` up to but not including `high`. */
void koshi_nodes_around(const koshi_mesh *mesh, const koshi_solid *solid, int low[3], int high[3]);

/* Gives the solid the mesh edges nearest the line between two points, as far as that is in the mesh. In staircase.c. */
koshi_status koshi_lay_path(koshi_arena *arena, const koshi_mesh *mesh, const double from[3], const double to[3],
                            koshi_solid *solid);

/* A wire with a larger radius, in cells, is painted as a cylinder. */
#define KOSHI_THICKEST_THIN_WIRE 0.5

#endif
