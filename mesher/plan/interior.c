#include "mesher/plan/interior.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"

static bool is_read(const koshi_model *model, const koshi_solid *solid, koshi_output_type type, int field) {
    const koshi_material *material = &model->materials.items[solid->material];
    if (solid->material == KOSHI_CONDUCTOR)
        return type == KOSHI_LOSSES ? solid->shape->conductivity > 0
                                    : type == KOSHI_SURFACE_CURRENT && field == KOSHI_H;
    if (type == KOSHI_LOSSES)
        return field == KOSHI_E ? koshi_material_is_lossy(material) : material->magnetic_conductivity != 0;
    return type == KOSHI_SAR && field == KOSHI_E && material->density > 0;
}

static void take_in(koshi_region *region, const int low[3], const int high[3]) {
    for (int a = 0; a < 3; a++) {
        region->low[a] = koshi_min(region->low[a], low[a]);
        region->high[a] = koshi_max(region->high[a], high[a]);
    }
}

static koshi_region empty_region(int field) {
    return (koshi_region){field, {INT32_MAX, INT32_MAX, INT32_MAX}, {-1, -1, -1}};
}

koshi_region koshi_bound_interior(const koshi_scene *scene, koshi_output_type type, int field) {
    koshi_region region = empty_region(field);
    int low[3], high[3];
    for (int s = 0; s < scene->geometry.count; s++)
        if (is_read(scene->model, &scene->geometry.solids[s], type, field)) {
            koshi_nodes_around(scene->mesh, &scene->geometry.solids[s], low, high);
            take_in(&region, low, high);
        }
    for (int g = 0; g < scene->fixtures.gaps.count; g++) {
        const koshi_edge_row *gap = &scene->fixtures.gaps.items[g];
        for (int a = 0; a < 3; a++) {
            low[a] = gap->at[a];
            high[a] = gap->at[a] + 1 + (a == gap->axis ? gap->count : 0);
        }
        if (type == KOSHI_LOSSES && field == KOSHI_E && scene->model->loads.count)
            take_in(&region, low, high);
        if (type != KOSHI_LOSSES || field != KOSHI_E || g >= scene->model->ports.count ||
            scene->model->ports.items[g].type == KOSHI_PORT_LUMPED)
            continue;
        for (int a = 0; a < 3; a++) /* the port's window is not known yet */
            if (a != scene->model->ports.items[g].travel / 2)
                low[a] = 0, high[a] = scene->mesh->axes[a].cells;
        take_in(&region, low, high);
    }
    for (int a = 0; a < 3 && region.high[a] >= 0; a++) {
        const koshi_axis *axis = &scene->mesh->axes[a];
        const bool wraps = axis->period && (region.low[a] <= 1 || region.high[a] >= axis->cells);
        region.low[a] = wraps ? 0 : koshi_max(0, region.low[a] - 1);
        region.high[a] = wraps ? axis->cells : koshi_min(axis->cells, region.high[a]);
    }
    return region;
}

koshi_status koshi_join_interiors(const koshi_scene *scene, int field, koshi_region *out) {
    *out = empty_region(field);
    for (koshi_output_type type = KOSHI_LOSSES; type <= KOSHI_SURFACE_CURRENT; type++) {
        if (!koshi_has_output(scene->model, type))
            continue;
        const koshi_region own = koshi_bound_interior(scene, type, field);
        if (own.high[0] < 0)
            continue;
        take_in(out, own.low, own.high);
        KOSHI_TRY(koshi_add_output_frequencies(scene->model, type, &out->frequencies));
    }
    return KOSHI_OK;
}
