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
static bool is_in_open_space(const koshi_model *model) {
    bool is_open = !model->openfdtd;
    for (int a = 0; a < 3; a++)
        is_open = is_open && (absorbs(model->walls[a][0]) || absorbs(model->walls[a][1]));
    return is_open;
}

static bool may_fit_layers(const koshi_model *model) {
    return is_in_open_space(model) && !model->pml.origin.node;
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

/* From the model's middle, or from the wall that mirrors it, to a face. In m. */
static double reach_of(const koshi_axis *axis) {
    return koshi_extent(axis) / (absorbs(axis->wall[0]) + absorbs(axis->wall[1]));
}

/* That reach in radians at the foot of the band, if an answer depends on the power that is radiated. */
static double radiator_reach(const koshi_model *model, const koshi_axis *axis) {
    const bool radiates = model->ports.count == 1 || koshi_has_plane_wave(model) ||
                          koshi_has_output(model, KOSHI_FAR_FIELD) || koshi_has_output(model, KOSHI_LOSSES);
    return radiates && is_in_open_space(model) && model->lowest_frequency > 0
               ? 2 * KOSHI_PI * model->lowest_frequency / KOSHI_C0 * reach_of(axis)
               : INFINITY;
}

/* By the Sommerfeld integral over the grid's own reflection, these layers and poles keep a small dipole's radiation
 * resistance within 1 % down to a reach of 0.015 radians. */
static int general_layers(const koshi_model *model, const koshi_axis *axis) {
    const double more = model->pml.origin.node ? 0 : ceil(3 * log(0.2 / radiator_reach(model, axis)));
    return model->pml.layers + (int)fmax(0, fmin(8, more));
}

double koshi_layer_pole(const koshi_model *model, const koshi_axis *axis, int side, double depth) {
    const double lowest = 2 * KOSHI_PI * model->lowest_frequency, share = depth / axis->layers[side];
    const double reach = radiator_reach(model, axis);
    return axis->layers[side] < 8 || reach > 1 ? 0.1 * lowest * (1 - 0.8 * share)
                                               : 0.3 * lowest * pow(10 / reach, 1 - share);
}

double koshi_layer_rate(const koshi_model *model, const koshi_axis *axis, int side, double depth) {
    const double order = model->pml.order;
    return KOSHI_C0 / koshi_cell_width(axis, side ? axis->cells - 1 : 0) * (order + 1) / (2 * model->pml.layers) *
           log(1 / model->pml.reflection) * pow(fmin(depth / axis->layers[side], 1), order);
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
    axis->layers[side] = axis->is_fitted[side] ? KOSHI_FITTED_LAYERS : general_layers(model, axis);
}
