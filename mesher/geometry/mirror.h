/* Whether the shapes are their own mirror image. What counts is the matter that they leave, not how it was drawn. */
#ifndef KOSHI_MESHER_GEOMETRY_MIRROR_H
#define KOSHI_MESHER_GEOMETRY_MIRROR_H

#include "mesher/geometry/geometry.h"

/* A place beside a solid's surface whose image holds other matter. No solid: there is none. */
typedef struct {
    const koshi_solid *solid;
    double point[3];
} koshi_asymmetry;

koshi_status koshi_find_asymmetry(const koshi_model *model, const koshi_geometry *geometry, int axis, double plane,
                                  koshi_asymmetry *out);

#endif
