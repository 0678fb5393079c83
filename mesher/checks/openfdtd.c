#include "mesher/checks/openfdtd.h"

#include "common/numbers.h"
#include "mesher/checks/walls.h"

#define WARN(where, ...) koshi_warn(koshi_diagnostics_of(&problem->model), where, __VA_ARGS__)
#define CONVERT "'koshi convert' the file and remove 'rules: openfdtd'"

static int fewest_cells_across(const koshi_problem *problem, const koshi_solid *solid) {
    int fewest = KOSHI_MAX_AXIS_CELLS;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        const int cells = koshi_nearest(axis, false, solid->high[a]) - koshi_nearest(axis, false, solid->low[a]);
        if (cells < axis->cells && solid->high[a] > solid->low[a])
            fewest = koshi_min(fewest, cells);
    }
    return fewest;
}

void koshi_check_openfdtd_faults(const koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    bool told_loss = false, told_interface = false, told_staircase = false;
    for (const koshi_solid *solid = problem->scene.geometry.solids;
         solid < problem->scene.geometry.solids + model->geometry.count; solid++) {
        const koshi_material *material = &model->materials.items[solid->material];
        const koshi_position where = solid->shape->origin.node->where;
        const double false_share = material->conductivity * problem->mesh.dt / (2 * KOSHI_EPSILON0 * material->epsilon);
        const int cells = fewest_cells_across(problem, solid);
        if (!told_loss && (koshi_material_is_dispersive(material) || (false_share > 0.01 && false_share < 10))) {
            told_loss = true;
            WARN(where,
                 "OpenFDTD's rules step the loss in %s to first order only, which can move results by several per "
                 "cent; " CONVERT,
                 koshi_shape_label(solid->shape).text);
        }
        if (!told_staircase && solid->kind != KOSHI_SOLID_BOX && cells < 50) {
            told_staircase = true;
            WARN(
                where,
                "OpenFDTD's rules make %s a staircase %d cell%s across, which can move results by decibels; refine the "
                "mesh%s",
                koshi_shape_label(solid->shape).text, cells, cells == 1 ? "" : "s",
                solid->material == KOSHI_CONDUCTOR ? "" : ", or " CONVERT);
        } else if (!told_interface && solid->material > KOSHI_CONDUCTOR && !solid->flat && cells < 50) {
            told_interface = true;
            WARN(where,
                 "OpenFDTD's rules make %s, which is %d cell%s thick, act half a cell larger on each face; " CONVERT,
                 koshi_shape_label(solid->shape).text, cells, cells == 1 ? "" : "s");
        }
    }
    const koshi_solid *medium =
        koshi_solid_near_wall(problem, KOSHI_CONDUCTOR + 1, koshi_mesh_slack(&problem->mesh), KOSHI_WALL_PML);
    if (medium)
        WARN(medium->shape->origin.node->where,
             "%s runs into the PML, which under OpenFDTD's rules reflects from a lossy medium and can grow in a long "
             "run beside any; " CONVERT,
             koshi_shape_label(medium->shape).text);
    if (problem->plan.grid.wave_count && problem->sources.pulse.rate * problem->sources.pulse.middle < 2.5)
        WARN(koshi_where(problem->model.origin.node, "plane_wave"),
             "the mesh is small against the wavelength, so OpenFDTD's rules cut off the start of the pulse, "
             "which moves results by several per cent; " CONVERT);
}
