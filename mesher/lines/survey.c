#include "mesher/lines/survey.h"

#include "mesher/lines/absorbers.h"

double koshi_wall_position(const koshi_model *model, const koshi_survey *survey, int axis, int side) {
    const koshi_mesh_axis *given = &model->mesh.axes[axis];
    if (given->lines.count)
        return given->lines.values[side ? given->lines.count - 1 : 0];
    if (koshi_given(&given->origin, "range"))
        return given->range[side];
    const koshi_wall wall = model->walls[axis][side];
    const double margin = wall > KOSHI_WALL_PML ? 0
                          : koshi_given(&model->mesh.origin, "margin")
                              ? model->mesh.margin
                              : koshi_default_margin(model, wall, survey->largest * survey->refinement);
    return side ? survey->high[axis] + margin : survey->low[axis] - margin;
}
