/* The model's shapes as solids, with an index over them. This stage knows no mesh. */
#ifndef KOSHI_MESHER_GEOMETRY_GEOMETRY_H
#define KOSHI_MESHER_GEOMETRY_GEOMETRY_H

#include "mesher/geometry/solid.h"

typedef struct {
    koshi_solid *solids; /* one for each shape; later ones win */
    int count;
    koshi_box_tree tree;
} koshi_geometry;

koshi_status koshi_make_geometry(const koshi_model *model, koshi_geometry *out);

/* Makes the tree anew, after solids have moved. */
koshi_status koshi_index_geometry(koshi_arena *arena, koshi_geometry *geometry);

/* The box between two corners. */
koshi_solid koshi_box_between(const koshi_shape *shape, const double from[3], const double to[3]);

/* A wire as the cylinder that its radius gives. */
koshi_solid koshi_rod_of(const koshi_shape *wire);

/* The one axis along which a wire's or a rod's ends differ by `flatness` or more; -1 if several, and `fallback` if
 * none. */
int koshi_axis_between(const koshi_shape *shape, double flatness, int fallback);

/* The wire or pin that a lumped element is drawn along, with its middle on it; or NULL. */
const koshi_solid *koshi_wire_under(const koshi_geometry *geometry, const koshi_lumped *item);

#endif
