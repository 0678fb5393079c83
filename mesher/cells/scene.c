#include "mesher/cells/scene.h"

#include "mesher/cells/fitting.h"

koshi_status koshi_make_scene(const koshi_model *model, const koshi_geometry *geometry, const koshi_mesh *mesh,
                              koshi_scene *out) {
    *out = (koshi_scene){model, mesh};
    koshi_list_responses(model, &out->responses);
    for (int m = 0; m < model->materials.count; m++)
        out->any_magnetic = out->any_magnetic || koshi_material_is_magnetic(&model->materials.items[m]);
    KOSHI_TRY(koshi_fit_geometry(model, geometry, mesh, &out->geometry));
    return koshi_list_wires(model->scope.arena, &out->geometry, mesh, &out->wires);
}
