#include "parser/fdtd/mesh.h"

#include "common/numbers.h"

#include <math.h>

double koshi_cell_width(const koshi_axis *axis, int cell) {
    cell = koshi_clamp(cell, 0, axis->cells - 1);
    return axis->nodes[cell + 1] - axis->nodes[cell];
}

double koshi_dual_width(const koshi_model *model, const koshi_axis *axis, int node) {
    if (node == 0 || node == axis->cells) {
        const koshi_wall wall = axis->wall[node != 0];
        if (wall == KOSHI_WALL_PMC)
            return koshi_cell_width(axis, node) / 2;
        if (wall == KOSHI_WALL_PERIODIC && !model->rules.samples_shapes)
            return (koshi_cell_width(axis, 0) + koshi_cell_width(axis, axis->cells)) / 2;
    }
    return (koshi_cell_width(axis, node - 1) + koshi_cell_width(axis, node)) / 2;
}

int koshi_nearest(const koshi_axis *axis, bool centred, double position) {
    int low = 0, high = axis->cells - centred;
    /* Where the cells are even, the place in proportion is the right one. */
    const double guess = (position - axis->nodes[0]) / koshi_extent(axis) * axis->cells - 0.5 * centred;
    if (guess > 0 && guess < high && koshi_position_of(axis, centred, (int)guess) < position &&
        position <= koshi_position_of(axis, centred, (int)guess + 1))
        high = 1 + (low = (int)guess);
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        const bool is_above = koshi_position_of(axis, centred, middle) < position;
        low = is_above ? middle : low;
        high = is_above ? high : middle;
    }
    return fabs(koshi_position_of(axis, centred, high) - position) + axis->tie <
                   fabs(koshi_position_of(axis, centred, low) - position)
               ? high
               : low;
}

double koshi_mesh_slack(const koshi_mesh *mesh) {
    return 5e-4 * fmin(mesh->axes[0].smallest, fmin(mesh->axes[1].smallest, mesh->axes[2].smallest));
}

bool koshi_within_mesh(const koshi_mesh *mesh, int axis, double position) {
    const koshi_axis *a = &mesh->axes[axis];
    return position >= a->nodes[0] - koshi_mesh_slack(mesh) && position <= a->nodes[a->cells] + koshi_mesh_slack(mesh);
}

double koshi_mesh_diagonal(const koshi_mesh *mesh) {
    return hypot(koshi_extent(&mesh->axes[0]), hypot(koshi_extent(&mesh->axes[1]), koshi_extent(&mesh->axes[2])));
}

double koshi_cell_count(const koshi_mesh *mesh) {
    return (double)mesh->axes[0].cells * mesh->axes[1].cells * mesh->axes[2].cells;
}

koshi_stencil koshi_node_stencil(const koshi_model *model, const koshi_axis *axis, int field, int node) {
    const bool plain = model->rules.surface_on_walls;
    if (node == 0 || node == axis->cells) {
        const koshi_wall wall = axis->wall[node != 0];
        const int end = node ? node - 1 : 0, next = node ? node - 2 : 1;
        /* Normal E and tangential h are even about a conductor, and odd about a magnetic wall. */
        if (koshi_wall_reflects(wall))
            return (koshi_stencil){{end, end}, {wall == KOSHI_WALL_PEC, 0}};
        if (field == KOSHI_E && (plain || wall != KOSHI_WALL_PML))
            return axis->cells == 1 ? (koshi_stencil){{end, end}, {1, 0}} : (koshi_stencil){{end, next}, {1.5, -0.5}};
    }
    const double below = koshi_cell_width(axis, node - 1), above = koshi_cell_width(axis, node);
    const double share = plain ? 0.5 : above / (below + above);
    return (koshi_stencil){{node - 1, node}, {share, 1 - share}};
}

static koshi_status place_nodes(const koshi_model *model, const koshi_mesh_axis *given, double refinement,
                                koshi_axis *axis) {
    koshi_diagnostics *diag = model->scope.arena->diag;
    const koshi_position at_lines = koshi_where(given->origin.node, "lines"),
                         at_cells = koshi_where(given->origin.node, "cells");
    const int segments = given->lines.count - 1;
    if (segments < 1)
        return koshi_refuse(diag, at_lines, "a mesh axis needs two lines or more; write [low, high]");
    if (given->cells.count && given->cells.count != segments)
        return koshi_refuse(
            diag, at_cells, "%d lines bound %d segment%s, but 'cells' has %d number%s; give one for each segment",
            segments + 1, segments, segments == 1 ? "" : "s", given->cells.count, given->cells.count == 1 ? "" : "s");
    KOSHI_NEW(model->scope.arena, axis->nodes, KOSHI_MAX_AXIS_CELLS + 1);
    axis->smallest = INFINITY;
    for (int s = 0; s < segments; s++) {
        const double from = given->lines.values[s], to = given->lines.values[s + 1];
        const double asked = given->cells.count ? given->cells.values[s] : 1;
        const double count = ceil(round(asked) * refinement - 1e-9), width = (to - from) / count;
        if (!(width > 1e-12 * fmax(fabs(from), fabs(to))) || !isfinite(width))
            return koshi_refuse(diag, at_lines, "mesh lines must rise, but %g is followed by %g; reorder or merge them",
                                from / model->scope.unit[KOSHI_LENGTH], to / model->scope.unit[KOSHI_LENGTH]);
        if (fabs(asked - round(asked)) > 1e-9)
            return koshi_refuse(diag, at_cells, "a segment cannot have %g cells; give a whole number, or use ceil()",
                                asked);
        if (axis->cells + count > KOSHI_MAX_AXIS_CELLS)
            return koshi_refuse(diag, at_cells, "this axis has over %d cells; use fewer", KOSHI_MAX_AXIS_CELLS);
        for (int i = 0; i < (int)round(count); i++)
            axis->nodes[axis->cells++] = from + i * width;
        axis->nodes[axis->cells] = to;
        axis->smallest = fmin(axis->smallest, width);
        axis->largest = fmax(axis->largest, width);
    }
    return KOSHI_OK;
}

double koshi_top_speed(const koshi_model *model) {
    double least_epsilon = 1, least_permeability = 1;
    for (int s = 0; s < model->geometry.count; s++) {
        const koshi_material *material = &model->materials.items[model->geometry.items[s].material_number];
        least_epsilon = fmin(least_epsilon, material->epsilon);
        least_permeability = fmin(least_permeability, material->permeability);
    }
    return 1 / sqrt(least_epsilon * least_permeability);
}

static koshi_status choose_time_step(const koshi_model *model, koshi_mesh *mesh) {
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += 1 / (mesh->axes[a].smallest * mesh->axes[a].smallest);
    const double limit = 1 / (koshi_top_speed(model) * KOSHI_C0 * sqrt(sum));
    mesh->dt = model->run.time_step > 0 ? model->run.time_step : model->rules.fixed_pulse ? limit : 0.99 * limit;
    if (!(limit > 0 && isfinite(limit)))
        return koshi_refuse(model->scope.arena->diag, koshi_where(model->origin.node, "mesh"),
                            "the cells are too small or too large to compute with; check 'units'");
    if (mesh->dt > 1.0001 * limit) /* the limit copied with five digits is accepted */
        return koshi_refuse(
            model->scope.arena->diag, koshi_where(model->run.origin.node, "time_step"),
            "a time step of %.5g s is over the stability (Courant) limit of %.5g s; lower it, or leave it out",
            mesh->dt, limit);
    mesh->dt = fmin(mesh->dt, limit);
    return KOSHI_OK;
}

/* Rows run along the axis that wastes least on padding and row ends. Turning the axes keeps them right-handed. */
static void choose_row_axis(koshi_mesh *mesh) {
    int best = 2;
    double least = INFINITY;
    for (int a = 2; a >= 0; a--) {
        const koshi_axis *axis = &mesh->axes[a];
        const double waste = (double)(koshi_round_up(axis->slots, KOSHI_ROW_ALIGNMENT) + 24) / axis->slots *
                             (axis->wall[0] == KOSHI_WALL_PERIODIC ? 1.2 : 1);
        if (waste < 0.97 * least) {
            least = waste;
            best = a;
        }
    }
    for (int a = 0; a < 3; a++)
        mesh->axes[a].plan_axis = (a + 5 - best) % 3;
}

koshi_status koshi_make_mesh(koshi_model *model, koshi_mesh *mesh, koshi_grid *grid) {
    koshi_values chosen[3] = {{0}};
    if (koshi_is_automatic(model, 0) || koshi_is_automatic(model, 1) || koshi_is_automatic(model, 2))
        KOSHI_TRY(koshi_choose_lines(model, chosen));
    for (int a = 0; a < 3; a++) {
        koshi_axis *axis = &mesh->axes[a];
        const koshi_mesh_axis automatic = {model->origin, chosen[a]};
        KOSHI_TRY(
            koshi_is_automatic(model, a)
                ? place_nodes(model, &automatic, 1, axis)
                : place_nodes(model, &model->mesh.axes[a], model->mesh.refinement * model->variation.refinement, axis));
        for (int side = 0; side < 2; side++) {
            axis->wall[side] = model->walls[a][side];
            axis->layers[side] = axis->wall[side] == KOSHI_WALL_PML ? model->pml.layers : 0;
        }
        axis->first = koshi_max(1, axis->layers[0]);
        axis->slots = axis->first + axis->cells + 1 + axis->layers[1];
    }
    /* Rounding must not send the two sides of a joint to different nodes. No round dimension lies this far off. */
    for (int a = 0; a < 3; a++)
        mesh->axes[a].tie = model->rules.samples_shapes ? 0 : 0.93 * koshi_mesh_slack(mesh);
    KOSHI_TRY(choose_time_step(model, mesh));
    choose_row_axis(mesh);
    for (koshi_axis *axis = mesh->axes; axis < mesh->axes + 3; axis++) {
        const int p = axis->plan_axis;
        if (p == 2) {
            grid->used_columns = axis->slots;
            axis->slots = (int)koshi_round_up(axis->slots, KOSHI_ROW_ALIGNMENT);
        }
        grid->size[p] = axis->slots;
        grid->first[p] = axis->first;
        grid->cells[p] = axis->cells;
        grid->periodic[p] = axis->wall[0] == KOSHI_WALL_PERIODIC;
        for (int side = 0; side < 2; side++)
            grid->mur[p][side] = axis->wall[side] == KOSHI_WALL_MUR;
        grid->layer_low[p] = axis->layers[0];
        grid->layer_high[p] = axis->layers[1] ? axis->first + axis->cells : axis->slots;
        grid->line_stride = koshi_max(grid->line_stride, (int)koshi_round_up(axis->slots, KOSHI_ROW_ALIGNMENT));
    }
    grid->id_count = KOSHI_IDS;
    koshi_lay_out_fields(grid);
    mesh->volume = grid->volume;
    for (int a = 0; a < 3; a++)
        mesh->axes[a].stride = grid->stride[mesh->axes[a].plan_axis];
    return KOSHI_OK;
}

/* `depth` is in cells beyond the mesh, and `width` is theirs. */
static void grade_layer(const koshi_model *model, double dt, double depth, double width, float *loss, float *shift) {
    const double layers = model->pml.layers, order = model->pml.order;
    const double deepest = KOSHI_C0 * dt / width * (order + 1) / (2 * layers) * log(1 / model->pml.reflection);
    if (model->rules.split_field_pml) {
        *loss = depth >= 1 ? (float)(deepest * pow((depth - 0.5) / layers, order)) : 0;
        return;
    }
    *loss = (float)(deepest * pow(depth / layers, order));
    /* A pole well below the band keeps charge from building up in the layer over long runs. */
    *shift = (float)(0.1 * 2 * KOSHI_PI * model->lowest_frequency * dt * (1 - 0.8 * depth / layers));
}

void koshi_fill_wall_lines(const koshi_model *model, const koshi_mesh *mesh, const koshi_grid *grid, float *lines) {
    for (const koshi_axis *axis = mesh->axes; axis < mesh->axes + 3; axis++)
        for (int field = 0; field < 2; field++) {
            float *own = lines + (axis->plan_axis * KOSHI_LINES + field) * grid->line_stride + axis->first;
            const bool closed[2] = {axis->wall[0] == KOSHI_WALL_PEC || axis->layers[0],
                                    axis->wall[1] == KOSHI_WALL_PEC || axis->layers[1]};
            const int first = -axis->layers[0] + (field == KOSHI_E && closed[0]);
            const int last = axis->cells + axis->layers[1] - (field == KOSHI_H || closed[1]);
            for (int i = first; i <= last; i++) {
                const double width = field == KOSHI_E ? koshi_dual_width(model, axis, i) : koshi_cell_width(axis, i);
                const double place = field == KOSHI_E ? i : i + 0.5, depth = fmax(-place, place - axis->cells);
                own[KOSHI_LINE_METRIC * grid->line_stride + i] = (float)(KOSHI_C0 * mesh->dt / width);
                if (depth > 0)
                    grade_layer(model, mesh->dt, depth, width, &own[KOSHI_LINE_LOSS * grid->line_stride + i],
                                &own[KOSHI_LINE_SHIFT * grid->line_stride + i]);
            }
        }
}
