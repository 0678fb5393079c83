#include "mesher/lines/absorbers.h"

#include "common/numbers.h"

/* They minimise the fourth powers of the reflection R(u), with u = k_normal / k, over 0.05 <= k dx <= 0.34. A dipole's
 * Sommerfeld integral can be taken along u = cos(angle) - j g for g >= 0, so R is weighted there by
 * cos^2(angle) (1 + g)^1.5 exp(-2 g k d), for angles up to 78 degrees and a source at d = max(3 dx, 0.6 / k). */
const koshi_layer_stretch koshi_fitted_stretches[] = {{1.109, 0.0662}, {1.520, 0.2214}, {2.091, 0.4010},
                                                      {2.622, 0.6046}, {3.134, 0.8845}, {3.864, 1.3437},
                                                      {5.070, 2.2608}, {7.232, 5.4749}};

static bool absorbs(koshi_wall wall) {
    return wall == KOSHI_WALL_PML || wall == KOSHI_WALL_MUR;
}

/* In a guide or a periodic cell all that a face reflects comes back, whereas in open space it spreads. */
static bool may_fit_layers(const koshi_model *model) {
    bool is_open = !model->openfdtd && !model->pml.origin.node;
    for (int a = 0; a < 3; a++)
        is_open = is_open && (absorbs(model->walls[a][0]) || absorbs(model->walls[a][1]));
    return is_open;
}

static bool shows_near_fields(const koshi_model *model) {
    for (int o = 0; o < model->outputs.count; o++)
        if (model->outputs.items[o].type == KOSHI_NEAR_FIELD)
            return true;
    return false;
}

double koshi_default_margin(const koshi_model *model, koshi_wall wall, double cell) {
    const double middle = KOSHI_C0 / koshi_band_centre(model), longest = KOSHI_C0 / model->lowest_frequency;
    if (wall == KOSHI_WALL_MUR)
        return fmin(middle / 2, 40 * cell);
    const double general = fmin(middle / 4, 12 * cell);
    const double least = fmax(fmax(middle / 6, longest / 8), 3.6 * cell); /* as suits_fitted_layers asks */
    return may_fit_layers(model) && !shows_near_fields(model) ? fmin(general, least) : general;
}

/* Within these bounds the fitted layers change the radiation resistance of a small dipole, at the least distance and
 * the lowest frequency, by under 0.5 %. */
static bool suits_fitted_layers(const koshi_model *model, double air, double cell) {
    const double low = 2 * KOSHI_PI * model->lowest_frequency / KOSHI_C0,
                 high = 2 * KOSHI_PI * model->highest_frequency / KOSHI_C0; /* wavenumbers, 1/m */
    return low * air >= 0.78 && air >= 3.5 * cell && low * cell >= 0.06 && high * cell <= 0.36;
}

void koshi_choose_layers(const koshi_model *model, const koshi_geometry *geometry, int a, int side, double air,
                         koshi_axis *axis) {
    if (axis->wall[side] != KOSHI_WALL_PML)
        return;
    const double wall = axis->nodes[side ? axis->cells : 0];
    for (const koshi_solid *solid = geometry->solids; solid < geometry->solids + geometry->count; solid++)
        if (solid->material != KOSHI_VACUUM)
            air = fmin(air, side ? wall - solid->high[a] : solid->low[a] - wall);
    axis->is_fitted[side] =
        may_fit_layers(model) && suits_fitted_layers(model, air, koshi_cell_width(axis, side ? axis->cells - 1 : 0));
    axis->layers[side] = axis->is_fitted[side] ? KOSHI_FITTED_LAYERS : model->pml.layers;
}
