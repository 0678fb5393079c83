#include "mesher/plan/axis_tables.h"

#include "common/numbers.h"
#include "mesher/lines/absorbers.h"

#include <math.h>

/* The update's stretch is 1 + loss / (shift + 1 - exp(-j omega dt)), nearly 1 + loss / 2 + loss / (shift + j omega dt).
 * What that lacks of kappa goes into the metric. */
static void fit_layer(double depth, float *metric, float *loss) {
    const koshi_layer_stretch stretch = koshi_fitted_stretches[(int)(2 * depth)];
    const double sigma = stretch.sigma * *metric, widening = stretch.kappa - sigma / 2;
    *metric = (float)(*metric / widening);
    *loss = (float)(sigma / widening);
}

static void fill_wall_lines(const koshi_model *model, const koshi_mesh *mesh, const koshi_grid *grid, float *lines) {
    for (const koshi_axis *axis = mesh->axes; axis < mesh->axes + 3; axis++)
        for (int field = 0; field < 2; field++) {
            float *own = lines + (axis->plan_axis * KOSHI_LINES + field) * grid->line_stride + axis->first;
            const bool closed[2] = {axis->wall[0] == KOSHI_WALL_PEC || axis->layers[0],
                                    axis->wall[1] == KOSHI_WALL_PEC || axis->layers[1]};
            const int first = -axis->layers[0] + (field == KOSHI_E && closed[0]);
            const int last = axis->cells + axis->layers[1] - (field == KOSHI_H || closed[1]);
            for (int i = first; i <= last; i++) {
                const double width = field == KOSHI_E ? koshi_dual_width(axis, i) : koshi_cell_width(axis, i);
                const double place = field == KOSHI_E ? i : i + 0.5, depth = fmax(-place, place - axis->cells);
                float *metric = &own[KOSHI_LINE_METRIC * grid->line_stride + i],
                      *loss = &own[KOSHI_LINE_LOSS * grid->line_stride + i],
                      *shift = &own[KOSHI_LINE_SHIFT * grid->line_stride + i];
                *metric = (float)(KOSHI_C0 * mesh->dt / width);
                const int side = place > 0;
                if (depth < 0 || (depth == 0 && !axis->is_fitted[side]))
                    continue;
                if (model->openfdtd) {
                    *loss = depth >= 1 ? (float)(mesh->dt * koshi_layer_rate(model, axis, side, depth - 0.5)) : 0;
                    continue;
                }
                *shift = (float)(mesh->dt * koshi_layer_pole(model, axis, side, depth));
                if (axis->is_fitted[side])
                    fit_layer(depth, metric, loss);
                else
                    *loss = (float)(mesh->dt * koshi_layer_rate(model, axis, side, depth));
            }
        }
}

static void fill_wave_lines(const koshi_model *model, const koshi_mesh *mesh, const koshi_pulse *pulse,
                            const koshi_wave *waves, koshi_grid *grid, float *lines) {
    grid->wave_step = (float)(pulse->rate * mesh->dt);
    grid->wave_slope_share = model->openfdtd;
    for (int w = 0; w < grid->wave_count; w++)
        for (int component = 0; component < 6; component++) {
            const int a = component % 3, centred = component / 3;
            const koshi_axis *axis = &mesh->axes[a];
            float *delays =
                lines + (axis->plan_axis * KOSHI_LINES + KOSHI_LINE_DELAY + 2 * w + centred) * grid->line_stride;
            grid->wave[w][koshi_plan_component(mesh, component)] = (float)waves[w].amplitude[component];
            for (int i = -axis->first; i < axis->slots - axis->first; i++)
                delays[axis->first + i] =
                    i < 0 || i > axis->cells - centred
                        ? 1e30F
                        : (float)(pulse->rate * waves[w].travel[a] *
                                  (koshi_position_of(axis, centred, i) - waves[w].reference[a]) / KOSHI_C0);
        }
}

koshi_status koshi_make_axis_tables(const koshi_model *model, const koshi_mesh *mesh, const koshi_sources *sources,
                                    koshi_grid *grid, const float **out) {
    float *lines;
    KOSHI_NEW(model->scope.arena, lines, 3 * KOSHI_LINES * grid->line_stride);
    grid->wave_count = sources->wave_count;
    fill_wall_lines(model, mesh, grid, lines);
    fill_wave_lines(model, mesh, &sources->pulse, sources->waves, grid, lines);
    *out = lines;
    return KOSHI_OK;
}
