#include "mesher/lines/make_mesh.h"

#include "common/numbers.h"
#include "mesher/lines/absorbers.h"
#include "mesher/lines/automatic_mesh.h"
#include "mesher/lines/uniform_axis.h"

#include <math.h>
#include <string.h>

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

/* Keeps the nodes above the plane of symmetry, which becomes a wall. A cell that the plane runs through is cut. */
static void halve_axis(const koshi_mirror *plane, koshi_axis *axis) {
    int below = koshi_nearest(axis, false, plane->at);
    if (axis->nodes[below] > plane->at + 1e-3 * axis->smallest || below == axis->cells)
        below = koshi_max(0, below - 1);
    axis->cells -= below;
    memmove(axis->nodes, axis->nodes + below, ((size_t)axis->cells + 1) * sizeof *axis->nodes);
    axis->nodes[0] = plane->at;
    axis->smallest = INFINITY;
    axis->largest = 0;
    for (int cell = 0; cell < axis->cells; cell++) {
        axis->smallest = fmin(axis->smallest, koshi_cell_width(axis, cell));
        axis->largest = fmax(axis->largest, koshi_cell_width(axis, cell));
    }
    axis->wall[0] = plane->is_magnetic ? KOSHI_WALL_PMC : KOSHI_WALL_PEC;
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

static int used_slots(const koshi_axis *axis) {
    return axis->first + axis->cells + 1 + axis->layers[1];
}

koshi_grid koshi_grid_of(const koshi_mesh *mesh) {
    koshi_grid grid = {.id_count = KOSHI_IDS};
    for (const koshi_axis *axis = mesh->axes; axis < mesh->axes + 3; axis++) {
        const int p = axis->plan_axis;
        if (p == 2)
            grid.used_columns = used_slots(axis);
        grid.size[p] = axis->slots;
        grid.first[p] = axis->first;
        grid.cells[p] = axis->cells;
        grid.periodic[p] = axis->wall[0] == KOSHI_WALL_PERIODIC;
        for (int side = 0; side < 2; side++)
            grid.mur[p][side] = axis->wall[side] == KOSHI_WALL_MUR;
        grid.layer_low[p] = axis->layers[0] + axis->is_fitted[0]; /* which also stretches the wall's node */
        grid.layer_high[p] = axis->layers[1] ? axis->first + axis->cells : axis->slots;
        grid.line_stride = koshi_max(grid.line_stride, (int)koshi_round_up(axis->slots, KOSHI_ROW_ALIGNMENT));
    }
    koshi_lay_out_fields(&grid);
    return grid;
}

koshi_status koshi_make_mesh(const koshi_model *model, const koshi_geometry *geometry, koshi_mesh *mesh) {
    koshi_values chosen[3] = {{0}};
    double air[3][2] = {{0}};
    *mesh = (koshi_mesh){0};
    if (koshi_is_automatic(model, 0) || koshi_is_automatic(model, 1) || koshi_is_automatic(model, 2))
        KOSHI_TRY(koshi_choose_lines(model, geometry, chosen, air));
    for (int a = 0; a < 3; a++) {
        koshi_axis *axis = &mesh->axes[a];
        koshi_mesh_axis automatic = {model->origin, chosen[a]};
        double *lines = chosen[a].values, cells = KOSHI_UNIFORM_CELLS;
        axis->is_uniform = lines && koshi_is_uniform_along(model, geometry, a, lines[0], lines[chosen[a].count - 1]);
        if (axis->is_uniform) {
            lines[1] = lines[chosen[a].count - 1];
            automatic.lines.count = 2;
            automatic.cells = (koshi_values){.values = &cells, .count = 1};
        }
        KOSHI_TRY(
            koshi_is_automatic(model, a)
                ? place_nodes(model, &automatic, 1, axis)
                : place_nodes(model, &model->mesh.axes[a], model->mesh.refinement * model->variation.refinement, axis));
        memcpy(axis->wall, model->walls[a], sizeof axis->wall);
        if (koshi_is_halved(model, a))
            halve_axis(&model->symmetry.planes[a], axis);
        for (int side = 0; side < 2; side++)
            koshi_choose_layers(model, geometry, a, side, air[a][side], axis);
        axis->first = koshi_max(1, axis->layers[0]);
        axis->slots = used_slots(axis);
        axis->period = axis->wall[0] == KOSHI_WALL_PERIODIC && !model->openfdtd ? axis->cells : 0;
    }
    /* Rounding must not send the two sides of a joint to different nodes. No round dimension lies this far off. */
    for (int a = 0; a < 3; a++)
        mesh->axes[a].tie = model->openfdtd ? 0 : 0.93 * koshi_mesh_slack(mesh);
    choose_row_axis(mesh);
    koshi_axis *rows = &mesh->axes[koshi_model_axis(mesh, 2)];
    rows->slots = (int)koshi_round_up(rows->slots, KOSHI_ROW_ALIGNMENT);
    const koshi_grid grid = koshi_grid_of(mesh);
    mesh->volume = grid.volume;
    for (int a = 0; a < 3; a++)
        mesh->axes[a].stride = grid.stride[mesh->axes[a].plan_axis];
    return KOSHI_OK;
}
