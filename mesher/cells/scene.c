#include "mesher/cells/scene.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"
#include "mesher/cells/sloping.h"

/* Rods and loaded guides have backward waves from a contrast of about 10, but weak ones, and every laminate and
 * semiconductor lies under this. */
bool koshi_is_dense(const koshi_material *material) {
    const double dense = 13;
    double epsilon = material->epsilon;
    for (int p = 0; p < material->debye.count; p++)
        epsilon += material->debye.items[p].delta_epsilon;
    return epsilon * material->permeability > dense || material->drude.count || material->lorentz.count ||
           material->kernel.origin.node;
}

static bool reaches_wall(const koshi_mesh *mesh, const koshi_solid *solid, int a, int side) {
    const koshi_axis *axis = &mesh->axes[a];
    const double slack = koshi_mesh_slack(mesh);
    return side ? solid->high[a] > axis->nodes[axis->cells] - slack : solid->low[a] < axis->nodes[0] + slack;
}

/* Metal, or a body of twice the index of air, can trap a mode that reaches through a wall from a few cells away. */
static bool nears_wall(const koshi_scene *scene, const koshi_solid *solid, int a, int side) {
    const koshi_mesh *mesh = scene->mesh;
    const koshi_material *material = &scene->model->materials.items[solid->material];
    const bool traps = solid->material == KOSHI_CONDUCTOR || koshi_is_dense(material) ||
                       material->epsilon * material->permeability > 4;
    const koshi_axis *axis = &mesh->axes[a];
    const int near = axis->is_fitted[side] || !traps ? 0 : koshi_min(4, axis->cells / 2);
    return reaches_wall(mesh, solid, a, side) ||
           (side ? solid->high[a] > axis->nodes[axis->cells - near] : solid->low[a] < axis->nodes[near]);
}

static bool is_uneven(const koshi_scene *scene, int a, int side) {
    const koshi_geometry *geometry = &scene->geometry;
    const koshi_mesh *mesh = scene->mesh;
    for (const koshi_solid *solid = geometry->solids; solid < geometry->solids + geometry->count; solid++) {
        bool is_layer = false;
        for (int turn = 1; turn < 3 && solid->kind == KOSHI_SOLID_BOX; turn++)
            is_layer = is_layer ||
                       (reaches_wall(mesh, solid, (a + turn) % 3, 0) && reaches_wall(mesh, solid, (a + turn) % 3, 1));
        if (!is_layer && (!solid->flat || koshi_has_slopes(solid)) && nears_wall(scene, solid, a, side))
            return true;
    }
    return false;
}

koshi_status koshi_make_scene(const koshi_model *model, const koshi_geometry *geometry, const koshi_mesh *mesh,
                              koshi_scene *out) {
    *out = (koshi_scene){model, mesh};
    for (int a = 0; a < 3; a++)
        koshi_list_responses(model, a, &out->responses[a]);
    for (int m = 0; m < model->materials.count; m++) {
        out->any_anisotropic = out->any_anisotropic || model->materials.items[m].is_anisotropic;
        out->any_magnetic = out->any_magnetic || koshi_material_is_magnetic(&model->materials.items[m]);
    }
    KOSHI_TRY(koshi_bound_stiffness(model, mesh, &out->stiffness));
    KOSHI_TRY(koshi_fit_geometry(model, geometry, mesh, &out->geometry));
    for (int s = 0; s < out->geometry.count && !model->openfdtd; s++)
        out->geometry.solids[s].slopes = koshi_rate_slopes(mesh, &out->geometry.solids[s]);
    for (int wall = 0; wall < 6 && !model->openfdtd; wall++)
        out->is_uneven[wall / 2][wall % 2] =
            mesh->axes[wall / 2].layers[wall % 2] && is_uneven(out, wall / 2, wall % 2);
    KOSHI_TRY(koshi_list_metal_surfaces(model, &out->geometry, &out->surfaces));
    return koshi_list_wires(model->scope.arena, &out->geometry, mesh, &out->wires);
}

double complex koshi_sample_response(const koshi_scene *scene, int field, const koshi_sample *sample,
                                     double frequency) {
    const double complex medium = sample->scale * koshi_blend_response(scene->model, field, &sample->blend, frequency);
    if (!(sample->wall > 0))
        return medium;
    return medium + sample->wall * koshi_surface_permeability(
                                       &scene->surfaces.list.items[koshi_surface_of(scene, sample)], frequency);
}
