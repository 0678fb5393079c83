#include "mesher/cells/damping.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/lines/absorbers.h"

#include <math.h>

/* Of the PML's rate. A backward wave gains that rate times its group velocity over its phase velocity; the tail of a
 * trapped mode gains far less, unless it is trapped in the slivers that oblique metal leaves at the wall itself. */
static const double DENSE_SHARE = 0.5, OBLIQUE_SHARE = 0.15, USUAL_SHARE = 0.03;

/* Whether the part of the PML that a tile holds past one wall has a section that is no stack of plane layers. */
static bool is_damped(const koshi_cells *cells, int a, int side) {
    const koshi_axis *axis = &cells->scene->mesh->axes[a];
    return cells->scene->is_uneven[a][side] && (side ? cells->held.high[a] > axis->cells : cells->held.low[a] < 0);
}

bool koshi_needs_damping(const koshi_cells *cells, int material) {
    bool found = false;
    for (int wall = 0; wall < 6; wall++)
        found = found || is_damped(cells, wall / 2, wall % 2);
    return found && material != KOSHI_CONDUCTOR;
}

static koshi_status damp_sample(koshi_cells *cells, int component, const int at[3], double rate, double least_share) {
    const int field = component / 3;
    const koshi_scene *scene = cells->scene;
    const koshi_blend *blend = &koshi_sample_at(cells, component, at)->blend;
    double size = 0;
    for (int part = 0; part < KOSHI_BLEND_PARTS && blend->weight[part] != 0; part++) {
        const koshi_material *material = &scene->model->materials.items[blend->material[part]];
        if (blend->material[part] != KOSHI_CONDUCTOR)
            size += (koshi_is_dense(material) ? DENSE_SHARE : least_share) * blend->weight[part] *
                    fmax(fabs(creal(scene->responses[component % 3].response[field][blend->material[part]])),
                         field == KOSHI_E ? material->epsilon : material->permeability);
    }
    if (size == 0)
        return KOSHI_OK;
    koshi_sample *sample = koshi_edit_sample(cells, koshi_cell_index(cells, component, at));
    KOSHI_NEED(sample);
    sample->blend.conductivity += (float)(rate * size * (field == KOSHI_E ? KOSHI_EPSILON0 : KOSHI_MU0));
    return KOSHI_OK;
}

/* Whether metal meets a wall that does not run straight on through it. */
static bool has_oblique_metal(const koshi_scene *scene, int a, int side) {
    const koshi_axis *axis = &scene->mesh->axes[a];
    const double wall = axis->nodes[side ? axis->cells : 0];
    for (const koshi_solid *solid = scene->geometry.solids; solid < scene->geometry.solids + scene->geometry.count;
         solid++) {
        const bool is_straight = solid->kind == KOSHI_SOLID_BOX || solid->kind == KOSHI_SOLID_PATH || solid->flat ||
                                 (solid->kind == KOSHI_SOLID_BODY && koshi_is_aligned(solid)) ||
                                 (solid->kind != KOSHI_SOLID_ELLIPSOID && koshi_axis_along(solid->frame[0]) == a) ||
                                 (solid->kind == KOSHI_SOLID_PRISM && koshi_axis_along(solid->frame[0]) >= 0 &&
                                  solid->length < koshi_cell_width(axis, side ? axis->cells - 1 : 0) / 4);
        if (solid->material == KOSHI_CONDUCTOR && !is_straight && solid->low[a] < wall && solid->high[a] > wall)
            return true;
    }
    return false;
}

/* The cut cells of oblique metal, drawn out through the layers, would be a dense body too. They become a staircase. */
static koshi_status drop_scale(koshi_cells *cells, int component, const int at[3]) {
    if (koshi_sample_at(cells, component, at)->scale == 1)
        return KOSHI_OK;
    koshi_sample *sample = koshi_edit_sample(cells, koshi_cell_index(cells, component, at));
    KOSHI_NEED(sample);
    sample->scale = 1;
    return KOSHI_OK;
}

koshi_status koshi_damp_layers(koshi_cells *cells) {
    for (int wall = 0; wall < 6; wall++) {
        const int a = wall / 2, side = wall % 2;
        const koshi_axis *axis = &cells->scene->mesh->axes[a];
        const bool is_oblique = is_damped(cells, a, side) && has_oblique_metal(cells->scene, a, side);
        for (int component = 0; component < 6 && is_damped(cells, a, side); component++) {
            koshi_slots outside = cells->held;
            (side ? outside.low : outside.high)[a] = side * axis->cells;
            KOSHI_FOR_BOX (at, outside.low, outside.high) {
                const double place = at[a] + koshi_is_centred(component, a) / 2.0;
                const double rate =
                    koshi_layer_rate(cells->scene->model, axis, side, side ? place - axis->cells : -place);
                if (rate > 0 && is_oblique)
                    KOSHI_TRY(drop_scale(cells, component, at));
                if (rate > 0)
                    KOSHI_TRY(damp_sample(cells, component, at, rate, is_oblique ? OBLIQUE_SHARE : USUAL_SHARE));
            }
        }
    }
    return KOSHI_OK;
}
