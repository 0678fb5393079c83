#include "mesher/cells/scene.h"

#include "mesher/cells/fitting.h"

koshi_status koshi_make_scene(const koshi_model *model, const koshi_geometry *geometry, const koshi_mesh *mesh,
                              koshi_scene *out) {
    *out = (koshi_scene){model, mesh};
    koshi_list_responses(model, &out->responses);
    for (int m = 0; m < model->materials.count; m++)
        out->any_magnetic = out->any_magnetic || koshi_material_is_magnetic(&model->materials.items[m]);
    KOSHI_TRY(koshi_fit_geometry(model, geometry, mesh, &out->geometry));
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
