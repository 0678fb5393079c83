#include "mesher/cells/accurate.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/cells/average.h"
#include "mesher/cells/cut_cells.h"
#include "mesher/cells/damping.h"
#include "mesher/cells/metal_loss.h"
#include "mesher/cells/rims.h"
#include "mesher/cells/sloping.h"
#include "mesher/cells/stabilise.h"
#include "mesher/cells/thin_walls.h"
#include "mesher/cells/wires.h"

/* Along one axis: where a node's samples lie, and the ends of their cells. Index 1 is for those at a cell's centre. */
typedef struct {
    double point[2], low[2], high[2];
    bool is_last; /* the node has no cell after it */
} neighbourhood;

static neighbourhood look_around(const koshi_axis *axis, int node) {
    const double here = axis->nodes[node], next = axis->nodes[koshi_min(node + 1, axis->cells)];
    const double before = (axis->nodes[koshi_max(node - 1, 0)] + here) / 2, after = (here + next) / 2;
    return (neighbourhood){{here, after}, {before, here}, {after, next}, node == axis->cells};
}

/* What the solids at a node are made of, besides air. */
typedef struct {
    bool metal, media;
} contents;

static bool is_among(koshi_slots nodes, const int at[3]) {
    return at[0] >= nodes.low[0] && at[0] < nodes.high[0] && at[1] >= nodes.low[1] && at[1] < nodes.high[1] &&
           at[2] >= nodes.low[2] && at[2] < nodes.high[2];
}

static koshi_status average_media(const koshi_brush *brush, koshi_cells *cells, const koshi_stack *stack,
                                  const koshi_sample_cell *cell, koshi_blend *blend) {
    const koshi_material_responses *media = &cells->scene->responses[cell->axis];
    *blend = koshi_average_cell(stack, media, cell->field, cell->axis, cell->low, cell->high);
    const double slopes = koshi_slopes_near(stack, cell);
    bool overshoots = false;
    if (slopes > 0) {
        KOSHI_TRY(
            koshi_gather_stack(cells->arena, &cells->scene->geometry, koshi_sloping_sight(cell), &cells->sighted));
        overshoots = koshi_average_sloping(&cells->sighted, media, cell, slopes, blend);
    }
    const uint8_t *plain = brush->plain[cell->field];
    bool is_mixed = blend->relative != 0 || (overshoots && koshi_sole_material(blend) < 0);
    for (int part = 1; part < KOSHI_BLEND_PARTS && blend->weight[part] != 0; part++)
        is_mixed = is_mixed || plain[blend->material[part]] != plain[blend->material[0]];
    if (!is_mixed)
        *blend = koshi_plain_sample(plain[blend->material[0]]).blend;
    return KOSHI_OK;
}

static koshi_status paint_sample(const koshi_brush *brush, koshi_cells *cells, const koshi_stack *stack, int component,
                                 const int node[3], const int at[3], const neighbourhood around[3], contents has) {
    const koshi_scene *scene = cells->scene;
    const int field = component / 3;
    koshi_sample_cell cell = {field, component % 3};
    for (int a = 0; a < 3; a++) {
        const bool centred = koshi_is_centred(component, a);
        if (centred && around[a].is_last)
            return KOSHI_OK;
        cell.point[a] = around[a].point[centred];
        cell.low[a] = around[a].low[centred];
        cell.high[a] = around[a].high[centred];
    }
    const koshi_index index = koshi_cell_index(cells, component, at);
    koshi_sample sample = koshi_plain_sample(KOSHI_VACUUM);
    if (field == KOSHI_E && has.metal) {
        koshi_trace edge;
        koshi_trace_edge(scene->mesh, stack, component, node, &edge);
        sample.covered = (float)koshi_covered_share(&edge, &cells->marks[index]);
        cells->marks[index] |= edge.count && sample.covered < 1 ? KOSHI_LEAVES_METAL : 0;
        if (sample.covered == 1) {
            cells->numbers[index] = KOSHI_CONDUCTOR;
            return KOSHI_OK;
        }
        sample.scale = 1 / (1 - sample.covered);
    }
    if (has.media && is_among(cells->averaged, at))
        KOSHI_TRY(average_media(brush, cells, stack, &cell, &sample.blend));
    return koshi_set_sample(cells, index, sample);
}

static koshi_status list_metal_node(koshi_cells *cells, const koshi_stack *stack, const int node[3], const int at[3]) {
    KOSHI_APPEND(
        cells->arena, cells->metal_nodes, cells->metal_node_count,
        (koshi_metal_node){{node[0], node[1], node[2]}, {at[0], at[1], at[2]}, cells->pool_size, stack->count});
    for (int level = 0; level < stack->count; level++)
        KOSHI_APPEND(cells->arena, cells->pool, cells->pool_size, stack->numbers[level]);
    return KOSHI_OK;
}

static koshi_status paint_node(const koshi_brush *brush, koshi_cells *cells, const koshi_stack *stack,
                               const int node[3], const int at[3]) {
    const koshi_axis *axes = cells->scene->mesh->axes;
    const neighbourhood around[3] = {look_around(&axes[0], node[0]), look_around(&axes[1], node[1]),
                                     look_around(&axes[2], node[2])};
    contents has = {false, false};
    for (int level = 0; level < stack->count; level++) {
        has.metal = has.metal || koshi_stacked(stack, level)->material == KOSHI_CONDUCTOR;
        has.media = has.media || koshi_stacked(stack, level)->material > KOSHI_CONDUCTOR;
    }
    for (int component = 0; component < (cells->scene->any_magnetic ? 6 : 3); component++)
        KOSHI_TRY(paint_sample(brush, cells, stack, component, node, at, around, has));
    return has.metal ? list_metal_node(cells, stack, node, at) : KOSHI_OK;
}

/* h is left as vacuum wherever its update is vacuum's, which leaves the back ends more uniform regions. */
koshi_brush koshi_accurate_brush(const koshi_scene *scene) {
    koshi_brush brush = {5 * koshi_mesh_slack(scene->mesh), .paint_node = paint_node};
    for (int m = 0; m < scene->model->materials.count; m++) {
        brush.plain[KOSHI_E][m] = (uint8_t)m;
        brush.plain[KOSHI_H][m] =
            koshi_material_is_magnetic(&scene->model->materials.items[m]) ? (uint8_t)m : KOSHI_VACUUM;
    }
    return brush;
}

/* Puts in the place of each anisotropic material what the sample's own axis sees of it. */
static void resolve_anisotropy(koshi_cells *cells) {
    const koshi_material *materials = cells->scene->model->materials.items;
    for (int component = 0; component < 6; component++)
        for (koshi_index n = component * cells->volume; n < (component + 1) * cells->volume; n++) {
            koshi_blend *blend = &cells->samples[cells->numbers[n]].blend;
            if (cells->numbers[n] < cells->plain_count)
                cells->numbers[n] = (uint32_t)materials[cells->numbers[n]].along[component % 3];
            else
                for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
                    blend->material[part] = (uint8_t)materials[blend->material[part]].along[component % 3];
        }
}

koshi_status koshi_finish_accurately(koshi_cells *cells) {
    const koshi_axis *axes = cells->scene->mesh->axes;
    if (cells->scene->any_anisotropic)
        resolve_anisotropy(cells);
    KOSHI_TRY(koshi_cut_faces(cells));
    KOSHI_TRY(koshi_reach_thin_walls(cells));
    KOSHI_TRY(koshi_scale_at_rims(cells));
    KOSHI_TRY(koshi_scale_round_wires(cells));
    KOSHI_TRY(koshi_paint_metal_loss(cells));
    KOSHI_TRY(koshi_apply_stamps(cells, &cells->scene->fixtures.stamps));
    /* Stability is judged with what the field meets past each wall. The plan has the outermost samples there. */
    for (int wall = 0; wall < 6; wall++)
        if (!axes[wall / 2].period)
            KOSHI_TRY(koshi_extend_past(cells, wall / 2, wall % 2, koshi_wall_reflects(axes[wall / 2].wall[wall % 2])));
    if (cells->metal_node_count || cells->scene->fixtures.gaps.count)
        KOSHI_TRY(koshi_stabilise(cells));
    KOSHI_TRY(koshi_apply_stamps(cells, &cells->scene->fixtures.closures));
    for (int wall = 0; wall < 6; wall++)
        if (!axes[wall / 2].layers[wall % 2])
            KOSHI_TRY(koshi_extend_past(cells, wall / 2, wall % 2, false));
    return koshi_damp_layers(cells);
}
