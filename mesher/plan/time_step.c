#include "mesher/plan/time_step.h"

#include "common/numbers.h"
#include "mesher/ports/gap_capacitance.h"

#include <math.h>

/* Of waves in any of the model's materials, over that of light; at least 1. */
static double top_speed(const koshi_model *model) {
    double least_epsilon = 1, least_permeability = 1;
    const koshi_material *materials = model->materials.items;
    for (int n = 0; n < 3 * model->geometry.count; n++) {
        const koshi_material *material =
            &materials[materials[model->geometry.items[n / 3].material_number].along[n % 3]];
        least_epsilon = fmin(least_epsilon, material->epsilon);
        least_permeability = fmin(least_permeability, material->permeability);
    }
    return 1 / sqrt(least_epsilon * least_permeability);
}

/* Where a scale round a wire is below 1, waves are faster than in vacuum. */
static double limit_by_wires(const koshi_scene *scene) {
    double least[2] = {1, 1}, longest = INFINITY;
    for (int n = 0; n < scene->wires.count; n++) {
        const koshi_wire_edge *edge = &scene->wires.edges[n];
        double sum = 0;
        for (int a = 0; a < 3; a++) {
            double width = INFINITY;
            for (int cell = edge->low[a] - 1; cell <= edge->low[a] + (a == edge->axis); cell++)
                width = fmin(width, koshi_wrapped_width(&scene->mesh->axes[a], cell));
            sum += 1 / (width * width);
        }
        longest = edge->solid->kind == KOSHI_SOLID_PATH ? fmin(longest, 1 / (KOSHI_C0 * sqrt(sum))) : longest;
        least[KOSHI_E] = fmin(least[KOSHI_E], fmin(edge->scale[KOSHI_E], edge->end_scale));
        least[KOSHI_H] = fmin(least[KOSHI_H], edge->scale[KOSHI_H]);
    }
    return longest * sqrt(least[KOSHI_E] * least[KOSHI_H]) / top_speed(scene->model);
}

koshi_status koshi_choose_time_step(const koshi_scene *scene, const koshi_branches *branches, double *dt) {
    const koshi_model *model = scene->model;
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += 1 / (scene->mesh->axes[a].smallest * scene->mesh->axes[a].smallest);
    const double limit = 1 / (top_speed(model) * KOSHI_C0 * sqrt(sum)), given = model->run.time_step;
    if (!(limit > 0 && isfinite(limit)))
        return koshi_refuse(koshi_diagnostics_of(model), koshi_where(model->origin.node, "mesh"),
                            "the cells are too small or too large to compute with; check 'units'");
    if (given > 1.0001 * limit) /* the limit copied with five digits is accepted */
        return koshi_refuse(
            koshi_diagnostics_of(model), koshi_where(model->run.origin.node, "time_step"),
            "a time step of %.5g s is over the stability (Courant) limit of %.5g s; lower it, or leave it out", given,
            limit);
    if (given > limit_by_wires(scene))
        return koshi_refuse(
            koshi_diagnostics_of(model), koshi_where(model->run.origin.node, "time_step"),
            "with these wires the stability limit of the time step is %.5g s; lower it, or leave it out",
            limit_by_wires(scene));
    *dt = given > 0 ? fmin(given, limit) : model->openfdtd ? limit : 0.99 * fmin(limit, limit_by_wires(scene));
    return given > 0 || model->openfdtd ? KOSHI_OK : koshi_slow_for_gaps(scene, branches, dt);
}
