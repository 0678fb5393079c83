/* Finds the convex edges of metal, at which the field is singular: the rims of sheets and plates, and the edges of
 * solids, in any direction and whichever shapes make them. */
#ifndef KOSHI_MESHER_GEOMETRY_RIM_H
#define KOSHI_MESHER_GEOMETRY_RIM_H

#include "mesher/geometry/trace.h"

/* Near `point`, the metal is a plate that ends there, or else a wedge. */
typedef struct {
    double point[3];
    double outward[3]; /* along a plate, or a wedge's bisector; away from the metal */
    double upward[3];  /* at right angles to that and to the rim; a plate lies below the point */
    double thickness;  /* of a plate; infinite for a wedge */
    double radius;     /* of a slender rod, whose side is no rim but has as steep a field; otherwise 0 */
    double angle;      /* of the space round a wedge, in radians */
    /* Where a denser medium lies against one face: that face's outward normal and its height above the point, and the
     * permittivity beside the metal. Otherwise the last is 0. */
    double base[3], base_height, cover;
    const koshi_solid *metal;
} koshi_rim;

/* How to look for rims from one place. */
typedef struct {
    const koshi_stack *stack;
    const double *permittivity; /* by material */
    double slack;
    double reach[3]; /* along each axis: how far the rim may be */
    double thickest; /* plate */
} koshi_rim_search;

enum { KOSHI_MOST_RIMS = 5 };

/* The rims near a point on the surface of metal, whose outward normal is given. Returns how many there are. */
int koshi_find_rims(const koshi_rim_search *search, const double point[3], const double normal[3],
                    koshi_rim rims[KOSHI_MOST_RIMS]);

#endif
