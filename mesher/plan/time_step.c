#include "mesher/plan/time_step.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"
#include "mesher/ports/gap_capacitance.h"

#include <math.h>

/* Shares of the stability limit. What the second leaves over keeps the changes that stabilise.h makes at rims, round
 * wires and in slivers of cells below the mesh's own error. */
static const double PLAIN_SHARE = 0.99, METAL_SHARE = 0.85;

/* The edges round a tilted plate reach up to twice their length (thin_walls.h), which makes them that much quicker. */
static const double PLATE_SHARE = 0.7;

/* The faces round an oblique wire all carry its field, so none can be slowed, and the step follows the root of its
 * least scale. That scale covers only a part of each edge's faces, which leaves this much room. */
static const double OBLIQUE_ROOM = 1.3;

/* In the slivers of a curved body those changes are of first order in the cells, and fall steeply with the time step.
 * So the share falls as the body gets more cells, across it and for each wavelength, to keep them of second order. */
static double share_for_slivers(const koshi_scene *scene, const koshi_solid *solid) {
    const double usual_cells = 12, per_doubling = 0.08, least = 0.6;
    if (!koshi_has_slopes(solid))
        return METAL_SHARE;
    const double most =
        solid->thin && !solid->body && koshi_is_tilted_plate(solid, &(koshi_width){0}) ? PLATE_SHARE : METAL_SHARE;
    double size = 0.8 * KOSHI_C0 / scene->model->highest_frequency;
    for (int a = 0; a < 3; a++)
        size = fmin(size, solid->high[a] - solid->low[a]);
    const double cells = size / koshi_largest_cell_in(scene->mesh, solid);
    return fmin(most, fmax(least, METAL_SHARE - per_doubling * log2(cells / usual_cells)));
}

static double share_of_limit(const koshi_scene *scene) {
    double share = PLAIN_SHARE;
    for (const koshi_solid *solid = scene->geometry.solids; solid < scene->geometry.solids + scene->geometry.count;
         solid++)
        if ((solid->material == KOSHI_CONDUCTOR && !koshi_is_thin_wire(solid)) ||
            (solid->cuts_metal && share < PLAIN_SHARE))
            share = fmin(share, share_for_slivers(scene, solid));
    for (int n = 0; n < scene->wires.count; n++) {
        const koshi_wire_edge *edge = &scene->wires.edges[n];
        const double least = fmin(fmin(edge->scale[KOSHI_E], edge->end_scale), edge->scale[KOSHI_H]);
        if (least < 1)
            share = fmin(share, fmin(METAL_SHARE, edge->is_oblique ? sqrt(least * OBLIQUE_ROOM) : 1));
    }
    return share;
}

koshi_status koshi_choose_time_step(const koshi_scene *scene, const koshi_branches *branches, double *dt) {
    const koshi_model *model = scene->model;
    const koshi_stiffness *stiffness = &scene->stiffness;
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += 1 / (scene->mesh->axes[a].smallest * scene->mesh->axes[a].smallest);
    /* Courant's limit takes the three smallest spacings together, and on even cells differs only by rounding. */
    if (!model->openfdtd && stiffness->largest / 4 < 0.999 * sum)
        sum = stiffness->largest / 4;
    const double speed = 1 / sqrt(stiffness->least[KOSHI_E] * stiffness->least[KOSHI_H]);
    const double limit = 1 / (speed * KOSHI_C0 * sqrt(sum)), given = model->run.time_step;
    if (!(limit > 0 && isfinite(limit)))
        return koshi_refuse(koshi_diagnostics_of(model), koshi_where(model->origin.node, "mesh"),
                            "the cells are too small or too large to compute with; check 'units'");
    if (given > 1.0001 * limit) /* the limit copied with five digits is accepted */
        return koshi_refuse(
            koshi_diagnostics_of(model), koshi_where(model->run.origin.node, "time_step"),
            "a time step of %.5g s is over the stability (Courant) limit of %.5g s; lower it, or leave it out", given,
            limit);
    if (given > 0 || model->openfdtd)
        *dt = given > 0 ? fmin(given, limit) : limit;
    else
        *dt = koshi_step_for_gaps(scene, branches, share_of_limit(scene) * limit);
    return KOSHI_OK;
}
