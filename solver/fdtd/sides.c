#include "solver/fdtd/sides.h"

#include "common/numbers.h"
#include "mesher/cells/paint.h"

bool koshi_holds_slopes(const koshi_stack *stack) {
    bool found = false;
    for (int level = 0; level < stack->count; level++)
        found = found || koshi_stacked(stack, level)->slopes > 0;
    return found;
}

/* Of some nodes, with a cell to spare. */
static koshi_status gather_near(koshi_arena *arena, const koshi_problem *problem, const int low[3], const int high[3],
                                koshi_stack *stack) {
    koshi_bounds box;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        box.low[a] = axis->nodes[koshi_max(0, low[a] - 1)];
        box.high[a] = axis->nodes[koshi_min(axis->cells, high[a] + 1)];
    }
    return koshi_gather_stack(arena, &problem->scene.geometry, box, stack);
}

/* A sample holds a material's field if it acts nearly as that does, or is where that is piled up under its surface. */
static int side_of(const koshi_material_responses *media, const koshi_sample *sample) {
    const koshi_blend *blend = &sample->blend;
    if (sample->is_metal || sample->is_gap || sample->scale != 1)
        return KOSHI_SHAPED_BY_METAL;
    double complex response = blend->relative;
    int heaviest = 0;
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++) {
        response += blend->weight[part] * media->response[KOSHI_E][blend->material[part]];
        heaviest = blend->weight[part] > blend->weight[heaviest] ? part : heaviest;
    }
    const int material = blend->material[heaviest];
    const bool is_piled = blend->weight[0] >= 1 && blend->weight[1] == 0;
    return is_piled || cabs(response / media->response[KOSHI_E][material] - 1) < 0.2 ? material : KOSHI_OF_NO_SIDE;
}

static koshi_status map_tile(void *context, const koshi_cells *cells, int thread) {
    (void)thread;
    const koshi_sides *sides = context;
    for (int a = 0; a < 3; a++) {
        const koshi_patch *patch = sides[a].patch;
        koshi_slots box = cells->core;
        for (int b = 0; b < 3; b++) {
            box.low[b] = koshi_max(box.low[b], patch->low[b]);
            box.high[b] = koshi_min(box.high[b], patch->low[b] + patch->size[b]);
        }
        const koshi_sample plain = koshi_plain_sample(koshi_max(0, cells->uniform[KOSHI_E]));
        KOSHI_FOR_BOX (at, box.low, box.high)
            sides[a].materials[koshi_patch_slot(patch, at)] = (int16_t)side_of(
                &cells->scene->responses[a], cells->uniform[KOSHI_E] < 0 ? koshi_sample_at(cells, a, at) : &plain);
    }
    return KOSHI_OK;
}

koshi_status koshi_map_sides(koshi_arena *arena, const koshi_problem *problem, const koshi_region *region,
                             koshi_sides out[3]) {
    koshi_stack near = {0};
    koshi_slots nodes;
    KOSHI_TRY(gather_near(arena, problem, region->low, region->high, &near));
    const bool is_needed = region->field == KOSHI_E && !problem->model.openfdtd && koshi_holds_slopes(&near);
    for (int a = 0; a < 3; a++) {
        const koshi_patch *patch = &region->patches[a];
        out[a] = (koshi_sides){&problem->mesh, patch};
        if (is_needed)
            KOSHI_NEW(arena, out[a].materials, (koshi_index)patch->size[0] * patch->size[1] * patch->size[2]);
        nodes.low[a] = koshi_max(0, region->low[a] - 1);
        nodes.high[a] = region->high[a] + 1;
    }
    return is_needed ? koshi_paint_tiles(&(koshi_painter){&problem->scene, 1}, nodes, map_tile, out) : KOSHI_OK;
}

/* Whether the edges that meet at a node are all of one side. */
static bool is_plain_node(const koshi_sides sides[3], const int at[3]) {
    int found[6];
    bool is_plain = true;
    for (int n = 0; n < 6; n++) {
        int edge[3] = {at[0], at[1], at[2]};
        edge[n / 2] = koshi_clamp(at[n / 2] - n % 2, 0, sides->mesh->axes[n / 2].cells - 1);
        const koshi_index slot = koshi_patch_slot(sides[n / 2].patch, edge);
        found[n] = slot < 0 ? KOSHI_OF_NO_SIDE : sides[n / 2].materials[slot];
        is_plain = is_plain && found[n] == found[0] && found[n] != KOSHI_OF_NO_SIDE;
    }
    return is_plain;
}

/* With the solids grown by `distance`. */
static int material_within(const koshi_stack *near, const double point[3], double distance) {
    for (int level = near->count - 1; level >= 0; level--) {
        const koshi_solid *solid = koshi_stacked(near, level);
        if (!solid->flat && koshi_solid_contains(solid, point, (koshi_slack){distance, 0, copysign(1e-6, distance)}))
            return solid->material;
    }
    return KOSHI_VACUUM;
}

/* A node on a curved surface counts as outside it. One on a face in a plane of the mesh keeps the mean of both sides,
 * as on a box: the surface then goes on along two axes. */
static int side_of_node(const koshi_mesh *mesh, const koshi_stack *near, const koshi_sided_point *node) {
    const double slack = koshi_mesh_slack(mesh);
    const int outer = material_within(near, node->point, -slack), inner = material_within(near, node->point, slack);
    int flat_axes = 0;
    for (int a = 0; a < 3 && inner != outer; a++) {
        bool goes_on = false;
        for (int way = -1; way <= 1; way += 2) {
            double beside[3] = {node->point[0], node->point[1], node->point[2]};
            beside[a] += way * koshi_cell_width(&mesh->axes[a], node->at[a] - (way < 0)) / 2;
            goes_on = goes_on || material_within(near, beside, -slack) != material_within(near, beside, slack);
        }
        flat_axes += goes_on;
    }
    return flat_axes < 2 ? outer : KOSHI_OF_NO_SIDE;
}

koshi_status koshi_list_sided_nodes(koshi_arena *arena, const koshi_problem *problem, koshi_sums *sums) {
    koshi_stack near = {0};
    KOSHI_NEW(arena, sums->sided, problem->monitors.region_count);
    for (int r = 0; r < problem->monitors.region_count; r++) {
        const koshi_region *region = &problem->monitors.regions[r];
        koshi_sided_region *sided = &sums->sided[r];
        KOSHI_TRY(koshi_map_sides(arena, problem, region, sided->sides));
        if (!sided->sides[0].materials)
            continue;
        KOSHI_FOR_NODES (at, region) {
            if (is_plain_node(sided->sides, at))
                continue;
            koshi_sided_point node = {{at[0], at[1], at[2]}};
            for (int a = 0; a < 3; a++)
                node.point[a] = problem->mesh.axes[a].nodes[at[a]];
            KOSHI_TRY(gather_near(arena, problem, at, at, &near));
            node.material = side_of_node(&problem->mesh, &near, &node);
            if (koshi_holds_slopes(&near) && node.material != KOSHI_OF_NO_SIDE)
                KOSHI_APPEND(arena, sided->nodes.items, sided->nodes.count, node);
        }
    }
    return KOSHI_OK;
}
