#include "mesher/lines/survey.h"

#include "common/numbers.h"

#include <math.h>

double koshi_wall_position(const koshi_model *model, const koshi_survey *survey, int axis, int side) {
    const koshi_mesh_axis *given = &model->mesh.axes[axis];
    if (given->lines.count)
        return given->lines.values[side ? given->lines.count - 1 : 0];
    if (koshi_given(&given->origin, "range"))
        return given->range[side];
    const koshi_wall wall = model->walls[axis][side];
    const double wavelength = KOSHI_C0 / koshi_band_centre(model), cell = survey->largest * survey->refinement;
    double margin = wall == KOSHI_WALL_MUR ? fmin(wavelength / 2, 40 * cell) : fmin(wavelength / 4, 12 * cell);
    margin = wall > KOSHI_WALL_PML ? 0 : koshi_given(&model->mesh.origin, "margin") ? model->mesh.margin : margin;
    return side ? survey->high[axis] + margin : survey->low[axis] - margin;
}
