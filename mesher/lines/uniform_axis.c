#include "mesher/lines/uniform_axis.h"

#include <math.h>

static bool covers(double from, double to, double low, double high) {
    const double slack = 1e-9 * (high - low);
    return fmin(from, to) <= low + slack && fmax(from, to) >= high - slack;
}

static bool is_extruded_along(const koshi_solid *solid, int axis) {
    if (solid->kind == KOSHI_SOLID_BOX)
        return true;
    if (solid->kind != KOSHI_SOLID_CONE && solid->kind != KOSHI_SOLID_PYRAMID && solid->kind != KOSHI_SOLID_PRISM)
        return false;
    return fabs(solid->frame[0][axis]) > 1 - 1e-12 && solid->half[0][1] == solid->half[1][1] &&
           solid->half[0][2] == solid->half[1][2];
}

/* TE10 has E along the guide's narrow side, and does not vary along it. */
static bool drives_uniformly(const koshi_lumped *port, int axis, double low, double high) {
    if (port->type != KOSHI_PORT_WAVEGUIDE || port->travel / 2 == axis)
        return false;
    const int across = 3 - axis - port->travel / 2;
    return covers(port->from[axis], port->to[axis], low, high) &&
           fabs(port->to[across] - port->from[across]) > 1.01 * (high - low);
}

bool koshi_is_uniform_along(const koshi_model *model, const koshi_geometry *geometry, int axis, double low,
                            double high) {
    bool is_uniform = model->walls[axis][0] == KOSHI_WALL_PEC && model->walls[axis][1] == KOSHI_WALL_PEC &&
                      model->ports.count > 0 && model->loads.count == 0 && model->probes.count == 0 &&
                      !model->openfdtd && !koshi_given(&model->mesh.origin, "largest");
    for (int p = 0; is_uniform && p < model->ports.count; p++)
        is_uniform = drives_uniformly(&model->ports.items[p], axis, low, high);
    for (const koshi_solid *solid = geometry->solids; is_uniform && solid < geometry->solids + geometry->count; solid++)
        is_uniform = is_extruded_along(solid, axis) && covers(solid->low[axis], solid->high[axis], low, high);
    return is_uniform;
}
