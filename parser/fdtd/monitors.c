/* Which fields are transformed while the model runs: only those that an output needs. */
#include "parser/fdtd/problem.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <stdlib.h>

const koshi_values *koshi_cross_section_frequencies(const koshi_model *model) {
    return model->field_frequencies.count ? &model->field_frequencies : &model->frequencies;
}

/* The coordinate that an output's plane or line fixes along an axis, or NULL. */
static const double *fixed_coordinate(const koshi_output *output, int axis) {
    const koshi_coordinates *fixed = output->plane.origin.node ? &output->plane : &output->line;
    return koshi_given(&fixed->origin, koshi_axis_names[axis]) ? &fixed->at[axis] : NULL;
}

void koshi_output_nodes(const koshi_mesh *mesh, const koshi_output *output, bool zoomed, int low[3], int high[3]) {
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        const double *fixed = fixed_coordinate(output, a), *span = output->span[a];
        const bool limited = zoomed && koshi_given(&output->origin, koshi_axis_names[a]);
        low[a] = fixed     ? koshi_nearest(axis, false, *fixed)
                 : limited ? koshi_nearest(axis, false, fmin(span[0], span[1]))
                           : 0;
        high[a] = fixed ? low[a] : limited ? koshi_nearest(axis, false, fmax(span[0], span[1])) : axis->cells;
    }
}

typedef struct {
    koshi_problem *problem;
    koshi_monitor *monitors;
    int first_frequency, frequency_count; /* of the monitors being added */
} monitor_list;

static koshi_status use_frequencies(monitor_list *list, const koshi_values *frequencies) {
    koshi_problem *problem = list->problem;
    list->first_frequency = problem->plan.frequency_count;
    list->frequency_count = frequencies->count;
    for (int f = 0; f < frequencies->count; f++)
        KOSHI_APPEND(problem->model.scope.arena, problem->monitor_frequencies, problem->plan.frequency_count,
                     frequencies->values[f]);
    return KOSHI_OK;
}

/* Covers what is needed to know a component on the nodes from `low` to `high`; without `to_nodes`, only its samples
 * between them. Along `normal`, if that is an axis, the device carries it to the node. */
static koshi_status add_patch(monitor_list *list, int component, const int low[3], const int high[3], bool to_nodes,
                              int normal, koshi_patch *patch) {
    koshi_problem *problem = list->problem;
    koshi_monitor monitor = {.offset = problem->plan.spectra_size,
                             .component = koshi_plan_component(&problem->mesh, component),
                             .first_frequency = list->first_frequency,
                             .frequency_count = list->frequency_count,
                             .weight = {1, 0}};
    *patch = (koshi_patch){.component = component, .offset = monitor.offset};
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        const koshi_stencil first = koshi_node_stencil(&problem->model, axis, component / 3, low[a]);
        const koshi_stencil last = koshi_node_stencil(&problem->model, axis, component / 3, high[a]);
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
        patch->low[a] = from;
        monitor.low[axis->plan_axis] = from + axis->first;
        monitor.size[axis->plan_axis] = patch->size[a] = to - from + 1;
    }
    const koshi_index strides[3] = {(koshi_index)monitor.size[1] * monitor.size[2], monitor.size[2], 1};
    for (int a = 0; a < 3; a++)
        patch->stride[a] = strides[problem->mesh.axes[a].plan_axis];
    problem->plan.spectra_size += koshi_monitor_slots(&monitor) * monitor.frequency_count;
    KOSHI_APPEND(problem->model.scope.arena, list->monitors, problem->plan.monitor_count, monitor);
    return KOSHI_OK;
}

static koshi_status add_region(monitor_list *list, const koshi_output *output) {
    koshi_problem *problem = list->problem;
    for (int a = 0; a < 3; a++)
        if (fixed_coordinate(output, a) && !koshi_within_mesh(&problem->mesh, a, *fixed_coordinate(output, a)))
            koshi_warn(koshi_diagnostics_of(problem), output->origin.node->where,
                       "this near field lies outside the mesh along %s, so it is taken on the wall; check its position",
                       koshi_axis_names[a]);
    koshi_region region = {.field = koshi_output_field(output), .frequencies = output->frequencies};
    /* A whole plane costs little, and lets `koshi post` zoom elsewhere. */
    koshi_output_nodes(&problem->mesh, output, !output->plane.origin.node && !output->line.origin.node, region.low,
                       region.high);
    KOSHI_TRY(use_frequencies(list, &region.frequencies));
    for (int a = 0; a < 3; a++)
        KOSHI_TRY(add_patch(list, 3 * region.field + a, region.low, region.high, true, -1, &region.patches[a]));
    KOSHI_APPEND(problem->model.scope.arena, problem->regions, problem->region_count, region);
    return KOSHI_OK;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static koshi_status gather_surface_frequencies(const koshi_model *model, koshi_values *all) {
    for (int o = -1; o < model->outputs.count; o++) {
        if (o < 0 ? !koshi_has_plane_wave(model) : model->outputs.items[o].type != KOSHI_FAR_FIELD)
            continue;
        const koshi_values *list =
            o < 0 ? koshi_cross_section_frequencies(model) : &model->outputs.items[o].frequencies;
        for (int f = 0; f < list->count; f++)
            KOSHI_APPEND(model->scope.arena, all->values, all->count, list->values[f]);
    }
    if (!all->values)
        return KOSHI_OK;
    qsort(all->values, (size_t)all->count, sizeof(double), compare_numbers);
    int distinct = 1;
    for (int f = 1; f < all->count; f++)
        if (all->values[f] > all->values[distinct - 1] * (1 + 1e-12))
            all->values[distinct++] = all->values[f];
    all->count = distinct;
    return KOSHI_OK;
}

/* Cells between a wall and the surface: clear of the wall's own errors, unless the model leaves no room. */
static int surface_inset(const koshi_problem *problem, int a, int side) {
    const koshi_axis *axis = &problem->mesh.axes[a];
    int inset = problem->model.rules.surface_on_walls ? 0
                : axis->wall[side] == KOSHI_WALL_MUR  ? 2
                                                      : axis->wall[side] == KOSHI_WALL_PML;
    for (int s = 0; s < problem->model.geometry.count && inset > 0; s++) {
        int low[3], high[3];
        koshi_nodes_around(&problem->mesh, &problem->solids[s], low, high);
        if (problem->solids[s].material != KOSHI_VACUUM)
            inset = koshi_min(inset, side ? axis->cells + 1 - high[a] : low[a]);
    }
    for (int g = 0; g < problem->model.ports.count + problem->model.loads.count; g++) {
        const koshi_gap *gap =
            g < problem->model.ports.count ? &problem->ports[g] : &problem->loads[g - problem->model.ports.count];
        inset =
            koshi_min(inset, side ? axis->cells - 1 - gap->at[a] - (a == gap->axis ? gap->count : 0) : gap->at[a] - 1);
    }
    return koshi_clamp(inset, 0, (axis->cells - 1) / 2);
}

static koshi_status add_surface(monitor_list *list) {
    koshi_problem *problem = list->problem;
    koshi_surface *surface = &problem->surface;
    KOSHI_TRY(gather_surface_frequencies(&problem->model, &surface->frequencies));
    KOSHI_TRY(use_frequencies(list, &surface->frequencies));
    const bool on_walls = problem->model.rules.surface_on_walls;
    for (int a = 0; a < 3; a++) {
        surface->low[a] = surface_inset(problem, a, 0);
        surface->high[a] = problem->mesh.axes[a].cells - surface_inset(problem, a, 1);
    }
    for (int face = 0; face < 6 && surface->frequencies.count; face++) {
        const int normal = face / 2, side = face % 2;
        const koshi_wall wall = problem->mesh.axes[normal].wall[side];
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

koshi_status koshi_place_monitors(koshi_problem *problem) {
    enum { MOST_MONITORS = 60000 };
    monitor_list list = {problem};
    KOSHI_TRY(add_surface(&list));
    for (int o = 0; o < problem->model.outputs.count; o++)
        if (problem->model.outputs.items[o].type == KOSHI_NEAR_FIELD)
            KOSHI_TRY(add_region(&list, &problem->model.outputs.items[o]));
    problem->plan.monitors = list.monitors;
    if (problem->plan.monitor_count > MOST_MONITORS || problem->plan.frequency_count > KOSHI_MAX_FREQUENCIES)
        return koshi_refuse(koshi_diagnostics_of(problem), koshi_where(problem->model.origin.node, "outputs"),
                            "the outputs ask for over %d fields or %d frequencies; use fewer", MOST_MONITORS / 3,
                            KOSHI_MAX_FREQUENCIES);
    return KOSHI_OK;
}
