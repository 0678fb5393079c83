#include "mesher/plan/monitors.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/cells/fitting.h"
#include "mesher/layout/folding.h"
#include "mesher/plan/background.h"
#include "mesher/plan/interior.h"

#include <math.h>

typedef struct {
    const koshi_scene *scene;
    const koshi_model *model;
    const koshi_mesh *mesh;
    koshi_monitors *out;
    int first_frequency, frequency_count; /* of the monitors being added */
} monitor_list;

static koshi_status use_frequencies(monitor_list *list, const koshi_values *frequencies) {
    list->first_frequency = list->out->frequencies.count;
    list->frequency_count = frequencies->count;
    for (int f = 0; f < frequencies->count; f++)
        KOSHI_APPEND(list->model->scope.arena, list->out->frequencies.values, list->out->frequencies.count,
                     frequencies->values[f]);
    return KOSHI_OK;
}

koshi_patch koshi_monitor_patch(const koshi_mesh *mesh, const koshi_monitor *monitor) {
    const koshi_index strides[3] = {(koshi_index)monitor->size[1] * monitor->size[2], monitor->size[2], 1};
    koshi_patch patch = {.component = monitor->component / 3 * 3 + koshi_model_axis(mesh, monitor->component % 3),
                         .offset = monitor->offset};
    for (int a = 0; a < 3; a++) {
        const int p = mesh->axes[a].plan_axis;
        patch.low[a] = monitor->low[p] - mesh->axes[a].first;
        patch.size[a] = monitor->size[p];
        patch.stride[a] = strides[p];
    }
    return patch;
}

/* Covers what is needed to know a component on the nodes from `low` to `high`; without `to_nodes`, only its samples
 * between them. Along `normal`, if that is an axis, the device carries it to the node. */
static koshi_status add_patch(monitor_list *list, int component, const int low[3], const int high[3], bool to_nodes,
                              int normal, koshi_patch *patch) {
    koshi_monitor monitor = {.offset = list->out->spectra_size,
                             .component = koshi_plan_component(list->mesh, component),
                             .first_frequency = list->first_frequency,
                             .frequency_count = list->frequency_count,
                             .weight = {1, 0}};
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &list->mesh->axes[a];
        const koshi_stencil first = koshi_node_stencil(list->model, axis, component / 3, low[a]);
        const koshi_stencil last = koshi_node_stencil(list->model, axis, component / 3, high[a]);
        int from = low[a], to = high[a];
        if (koshi_is_centred(component, a) && a == normal) {
            from = to = first.cell[0];
            monitor.pair = (first.cell[1] - first.cell[0]) * axis->stride;
            monitor.weight[0] = (float)first.weight[0];
            monitor.weight[1] = (float)first.weight[1];
        } else if (koshi_is_centred(component, a)) {
            from = to_nodes ? koshi_min(first.cell[0], first.cell[1]) : from;
            to = to_nodes ? koshi_max(last.cell[0], last.cell[1]) : to - 1;
        }
        monitor.low[axis->plan_axis] = from + axis->first;
        monitor.size[axis->plan_axis] = to - from + 1;
    }
    *patch = koshi_monitor_patch(list->mesh, &monitor);
    list->out->spectra_size += koshi_monitor_slots(&monitor) * monitor.frequency_count;
    KOSHI_APPEND(list->model->scope.arena, list->out->items, list->out->count, monitor);
    return KOSHI_OK;
}

static koshi_status add_region(monitor_list *list, const koshi_output *output) {
    koshi_mesh whole;
    KOSHI_TRY(koshi_unfold_mesh(list->model, list->mesh, &whole));
    for (int a = 0; a < 3; a++)
        if (koshi_fixed_coordinate(output, a) && !koshi_within_mesh(&whole, a, *koshi_fixed_coordinate(output, a)))
            koshi_warn(koshi_diagnostics_of(list->model), output->origin.node->where,
                       "this near field lies outside the mesh along %s, so it is taken on the wall; check its position",
                       koshi_axis_names[a]);
    koshi_region region = {.field = koshi_output_field(output), .frequencies = output->frequencies};
    /* A whole plane costs little, and lets `koshi post` zoom elsewhere. */
    koshi_output_nodes(&whole, output, !output->plane.origin.node && !output->line.origin.node, region.low,
                       region.high);
    koshi_fold_nodes(list->model, list->mesh, region.low, region.high);
    KOSHI_TRY(use_frequencies(list, &region.frequencies));
    for (int a = 0; a < 3; a++)
        KOSHI_TRY(add_patch(list, 3 * region.field + a, region.low, region.high, true, -1, &region.patches[a]));
    KOSHI_APPEND(list->model->scope.arena, list->out->regions, list->out->region_count, region);
    return KOSHI_OK;
}

static koshi_status add_interior(monitor_list *list, int field) {
    koshi_region *region = &list->out->interiors[field];
    KOSHI_TRY(koshi_join_interiors(list->scene, field, region));
    KOSHI_TRY(use_frequencies(list, &region->frequencies));
    for (int a = 0; a < 3 && region->frequencies.count; a++)
        KOSHI_TRY(add_patch(list, 3 * field + a, region->low, region->high, false, -1, &region->patches[a]));
    return KOSHI_OK;
}

static koshi_status gather_surface_frequencies(const koshi_model *model, koshi_values *all) {
    const koshi_values *of_wave = koshi_cross_section_frequencies(model);
    for (int f = 0; f < of_wave->count && koshi_has_plane_wave(model); f++)
        KOSHI_APPEND(model->scope.arena, all->values, all->count, of_wave->values[f]);
    if (koshi_has_plane_wave(model) && koshi_has_wall(model, KOSHI_WALL_PERIODIC) && !model->openfdtd)
        for (int f = 0; f < model->frequencies.count; f++) /* for the orders */
            KOSHI_APPEND(model->scope.arena, all->values, all->count, model->frequencies.values[f]);
    KOSHI_TRY(koshi_add_output_frequencies(model, KOSHI_FAR_FIELD, all));
    return koshi_add_output_frequencies(model, KOSHI_LOSSES, all);
}

/* Cells between a wall and the surface: clear of the wall's own errors, unless the model leaves no room. */
static int surface_inset(const monitor_list *list, int a, int side) {
    const koshi_axis *axis = &list->mesh->axes[a];
    int inset = list->model->openfdtd ? 0 : axis->wall[side] == KOSHI_WALL_MUR ? 2 : axis->wall[side] == KOSHI_WALL_PML;
    for (int s = 0; s < list->model->geometry.count && inset > 0; s++) {
        int low[3], high[3];
        koshi_nodes_around(list->mesh, &list->scene->geometry.solids[s], low, high);
        bool is_layer = false; /* which the surface may cut, unless it must hold all that `losses` counts */
        for (int normal = 0; normal < 3 && !koshi_has_output(list->model, KOSHI_LOSSES); normal++)
            is_layer = is_layer || ((normal != a || (side ? high[a] > axis->cells : low[a] == 0)) &&
                                    koshi_is_layer(list->mesh, &list->scene->geometry.solids[s], normal));
        if (list->scene->geometry.solids[s].material != KOSHI_VACUUM && !is_layer)
            inset = koshi_min(inset, side ? axis->cells + 1 - high[a] : low[a]);
    }
    for (int g = 0; g < list->scene->fixtures.gaps.count; g++) {
        const koshi_edge_row *branch = &list->scene->fixtures.gaps.items[g];
        inset = koshi_min(inset, side ? axis->cells - 1 - branch->at[a] - (a == branch->axis ? branch->count : 0)
                                      : branch->at[a] - 1);
    }
    return koshi_clamp(inset, 0, (axis->cells - 1) / 2);
}

static koshi_status add_surface(monitor_list *list) {
    koshi_surface *surface = &list->out->surface;
    KOSHI_TRY(gather_surface_frequencies(list->model, &surface->frequencies));
    KOSHI_TRY(use_frequencies(list, &surface->frequencies));
    const bool on_walls = list->model->openfdtd;
    for (int a = 0; a < 3; a++) {
        surface->low[a] = surface_inset(list, a, 0);
        surface->high[a] = list->mesh->axes[a].cells - surface_inset(list, a, 1);
    }
    for (int face = 0; face < 6 && surface->frequencies.count; face++) {
        const int normal = face / 2, side = face % 2;
        const koshi_wall wall = list->mesh->axes[normal].wall[side];
        surface->has_face[normal][side] = wall == KOSHI_WALL_PERIODIC ? on_walls : !koshi_wall_reflects(wall);
        int low[3] = {surface->low[0], surface->low[1], surface->low[2]},
            high[3] = {surface->high[0], surface->high[1], surface->high[2]};
        low[normal] = high[normal] = side ? high[normal] : low[normal];
        for (int n = 0; n < 4 && surface->has_face[normal][side]; n++)
            KOSHI_TRY(add_patch(list, n / 2 * 3 + (normal + 1 + n % 2) % 3, low, high, on_walls, normal,
                                &surface->patches[normal][side][n]));
    }
    return KOSHI_OK;
}

koshi_status koshi_place_monitors(const koshi_scene *scene, koshi_monitors *out) {
    enum { MOST_MONITORS = 60000 };
    const koshi_model *model = scene->model;
    monitor_list list = {scene, model, scene->mesh, out};
    *out = (koshi_monitors){0};
    KOSHI_TRY(add_surface(&list));
    for (int o = 0; o < model->outputs.count; o++)
        if (model->outputs.items[o].type == KOSHI_NEAR_FIELD)
            KOSHI_TRY(add_region(&list, &model->outputs.items[o]));
    for (int field = 0; field < 2; field++)
        KOSHI_TRY(add_interior(&list, field));
    if (out->count > MOST_MONITORS || out->frequencies.count > KOSHI_MAX_FREQUENCIES)
        return koshi_refuse(koshi_diagnostics_of(model), koshi_where(model->origin.node, "outputs"),
                            "the outputs ask for over %d fields or %d frequencies; use fewer", MOST_MONITORS / 3,
                            KOSHI_MAX_FREQUENCIES);
    return KOSHI_OK;
}
