/* An H-plane circuit is the same all the way from its floor to its ceiling, and so is its field. That axis needs no
 * resolving. */
#ifndef KOSHI_MESHER_LINES_UNIFORM_AXIS_H
#define KOSHI_MESHER_LINES_UNIFORM_AXIS_H

#include "mesher/geometry/geometry.h"

/* Each wall keeps samples of its own, for its loss and for the ports' checks. */
enum { KOSHI_UNIFORM_CELLS = 2 };

/* Whether the field cannot vary along an automatic axis that runs from `low` to `high`. */
bool koshi_is_uniform_along(const koshi_model *model, const koshi_geometry *geometry, int axis, double low,
                            double high);

#endif
