#include "mesher/cells/openfdtd.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>

static double slack_of(const koshi_mesh *mesh) {
    return 1e-6 * koshi_mesh_diagonal(mesh);
}

static int material_at(const koshi_stack *stack, const double point[3], double slack) {
    for (int level = stack->count - 1; level >= 0; level--)
        if (koshi_solid_contains(koshi_stacked(stack, level), point, (koshi_slack){0, slack * slack, 1e-6})) {
            koshi_mark_seen(stack, level);
            return koshi_stacked(stack, level)->material;
        }
    return KOSHI_VACUUM;
}

enum { MARGIN_IN_SLACKS = 5 };

static koshi_status sample_node(const koshi_brush *brush, koshi_cells *cells, const koshi_stack *stack,
                                const int node[3], const int at[3]) {
    const koshi_axis *axes = cells->scene->mesh->axes;
    for (int component = 0; component < 6; component++) {
        double point[3];
        bool exists = true;
        for (int a = 0; a < 3 && exists; a++) {
            const bool centred = koshi_is_centred(component, a);
            exists = node[a] + centred <= axes[a].cells;
            point[a] = exists ? koshi_position_of(&axes[a], centred, node[a]) : 0;
        }
        if (exists)
            cells->numbers[koshi_cell_index(cells, component, at)] =
                brush->plain[component / 3][material_at(stack, point, brush->margin / MARGIN_IN_SLACKS)];
    }
    return KOSHI_OK;
}

static bool grows(const koshi_model *model, uint32_t material) {
    return material == KOSHI_CONDUCTOR || koshi_material_is_dispersive(&model->materials.items[material]);
}

/* h is left as vacuum wherever its update is vacuum's, which leaves the back ends more uniform regions. */
koshi_brush koshi_openfdtd_brush(const koshi_scene *scene) {
    const koshi_model *model = scene->model;
    koshi_brush brush = {MARGIN_IN_SLACKS * slack_of(scene->mesh), .paint_node = sample_node};
    for (int m = 0; m < model->materials.count; m++) {
        const bool matters = koshi_material_is_magnetic(&model->materials.items[m]) || grows(model, (uint32_t)m) ||
                             koshi_has_wall(model, KOSHI_WALL_PML);
        brush.plain[KOSHI_E][m] = (uint8_t)m;
        brush.plain[KOSHI_H][m] = matters ? (uint8_t)m : KOSHI_VACUUM;
    }
    return brush;
}

static void grow_row(const koshi_model *model, const uint32_t *faces[4], uint32_t *edges, int length) {
    uint32_t any = KOSHI_VACUUM;
#pragma omp simd reduction(| : any)
    for (int k = 0; k < length; k++)
        any |= faces[0][k] | faces[1][k] | faces[2][k] | faces[3][k];
    for (int k = 0; k < length && any != KOSHI_VACUUM; k++)
        for (int f = 3; f >= 0; f--) /* backwards, so that the first dispersive face wins */
            if (faces[f][k] != KOSHI_VACUUM && edges[k] != KOSHI_CONDUCTOR && grows(model, faces[f][k]))
                edges[k] = faces[f][k];
}

/* An edge inside the mesh, beside a conducting or dispersive face, takes that face's material. */
static void grow_conductors(koshi_cells *cells) {
    const koshi_axis *axes = cells->scene->mesh->axes;
    const int rows = koshi_model_axis(cells->scene->mesh, 2);
    for (int u = 0; u < 3; u++) {
        const int v = (u + 1) % 3, w = (u + 2) % 3;
        koshi_slots box;
        for (int a = 0; a < 3; a++) {
            box.low[a] = koshi_max(cells->held.low[a] + 1, a != u);
            box.high[a] = koshi_min(cells->held.high[a], axes[a].cells);
        }
        const int length = box.high[rows] - box.low[rows];
        box.high[rows] = koshi_min(box.high[rows], box.low[rows] + 1);
        KOSHI_FOR_BOX (at, box.low, box.high) {
            const uint32_t *hv = cells->numbers + koshi_cell_index(cells, 3 + v, at),
                           *hw = cells->numbers + koshi_cell_index(cells, 3 + w, at);
            grow_row(cells->scene->model, (const uint32_t *[]){hv, hv - cells->stride[w], hw, hw - cells->stride[v]},
                     cells->numbers + koshi_cell_index(cells, u, at), length);
        }
    }
}

koshi_sample koshi_openfdtd_layer(const koshi_model *model, int field, int material) {
    const koshi_material *given = &model->materials.items[material];
    if (koshi_material_is_dispersive(given))
        return koshi_plain_sample(KOSHI_VACUUM);
    if ((field == KOSHI_E ? given->conductivity : given->magnetic_conductivity) == 0)
        return koshi_plain_sample(material);
    return (koshi_sample){{.relative = (float)(field == KOSHI_E ? given->epsilon : given->permeability),
                           .slowness = (float)sqrt(given->epsilon * given->permeability)},
                          1};
}

static koshi_status change_layer(koshi_cells *cells, int axis, int side) {
    for (int component = 0; component < 6; component++) {
        koshi_slots layer = cells->held;
        if (side)
            layer.low[axis] =
                koshi_max(layer.low[axis], cells->scene->mesh->axes[axis].cells + !koshi_is_centred(component, axis));
        else
            layer.high[axis] = koshi_min(layer.high[axis], 0);
        KOSHI_FOR_BOX (at, layer.low, layer.high) {
            const koshi_index index = koshi_cell_index(cells, component, at);
            const uint32_t material = cells->numbers[index];
            if (material > KOSHI_CONDUCTOR && material < cells->plain_count)
                KOSHI_TRY(koshi_set_sample(cells, index,
                                           koshi_openfdtd_layer(cells->scene->model, component / 3, (int)material)));
        }
    }
    return KOSHI_OK;
}

koshi_status koshi_finish_as_openfdtd(koshi_cells *cells) {
    KOSHI_TRY(koshi_apply_stamps(cells, &cells->scene->fixtures.stamps));
    grow_conductors(cells);
    for (int wall = 0; wall < 6; wall++)
        KOSHI_TRY(koshi_extend_past(cells, wall / 2, wall % 2, false));
    for (int wall = 0; wall < 6; wall++)
        if (cells->scene->mesh->axes[wall / 2].layers[wall % 2])
            KOSHI_TRY(change_layer(cells, wall / 2, wall % 2));
    return koshi_mark_gaps(cells);
}
