/* The surfaces of a model's real metals, each with the network that stands for its impedance. */
#ifndef KOSHI_MESHER_CELLS_SURFACES_H
#define KOSHI_MESHER_CELLS_SURFACES_H

#include "mesher/cells/surface_impedance.h"
#include "mesher/geometry/geometry.h"

typedef struct {
    koshi_surface_network network;
    double resistance; /* of its series branch, at the centre of the band */
} koshi_metal_surface;

typedef struct {
    KOSHI_LIST(koshi_metal_surface) list;
    /* By solid, for real metal: the number of its surface where it has one side, and where it is a film or a wire that
     * a field may fill. The second is another only if one does. */
    int (*of_solid)[2];
} koshi_metal_surfaces;

/* A wire or a rod has a radius; a box, prism or disc a thickness; any other shape is thick. */
koshi_conductor koshi_conductor_of(const koshi_shape *shape);

koshi_status koshi_list_metal_surfaces(const koshi_model *model, const koshi_geometry *geometry,
                                       koshi_metal_surfaces *out);

/* The relative permeability that a square metre of surface adds to a cubic metre: Z / (j omega mu0), without the shunt
 * branch. */
double complex koshi_surface_permeability(const koshi_metal_surface *surface, double frequency);

#endif
