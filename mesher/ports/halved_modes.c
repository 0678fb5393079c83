#include "mesher/ports/halved_modes.h"

#include "common/numbers.h"
#include "mesher/layout/folding.h"
#include "mesher/ports/branches.h"
#include "mesher/ports/mode_ports.h"
#include "mesher/ports/window.h"

#include <string.h>

bool koshi_mode_fits_plane(const koshi_mesh *mesh, const koshi_port_modes *modes, int axis, const koshi_mirror *plane) {
    const int d = axis == koshi_other_axis(modes->axis, 1);
    const int sizes[2] = {modes->high[0] - modes->low[0], modes->high[1] - modes->low[1]};
    const koshi_axis *across = &mesh->axes[axis], *along = &mesh->axes[koshi_other_axis(modes->axis, !d)];
    double overlap = 0, norm = 0;
    for (int n = 0; n < sizes[0] * sizes[1]; n++) {
        int cell[2] = {n / sizes[1], n % sizes[1]};
        const double area =
            koshi_cell_width(across, modes->low[d] + cell[d]) * koshi_cell_width(along, modes->low[!d] + cell[!d]);
        const double image = 2 * plane->at - koshi_position_of(across, true, modes->low[d] + cell[d]);
        cell[d] = koshi_clamp(koshi_nearest(across, true, image) - modes->low[d], 0, sizes[d] - 1);
        const float *own = modes->pictures + 2 * n, *other = modes->pictures + 2 * (cell[0] * sizes[1] + cell[1]);
        if (isnan(own[0]) || isnan(other[0]))
            continue;
        overlap += area * ((double)own[!d] * other[!d] - (double)own[d] * other[d]);
        norm += area * ((double)own[0] * own[0] + (double)own[1] * own[1]);
    }
    return (plane->is_magnetic ? overlap : -overlap) > 0.7 * norm;
}

static double complex central_impedance(const koshi_model *model, const koshi_port_modes *modes) {
    koshi_square l, c;
    koshi_line_matrices(modes, koshi_band_centre(model), &l, &c);
    return koshi_wave_of(l.at[0], c.at[0], koshi_band_centre(model)).impedance;
}

static koshi_status solve_whole(const koshi_model *model, const koshi_mesh *mesh, koshi_branches *out) {
    koshi_geometry geometry;
    koshi_scene *scene;
    koshi_cell_reader cells;
    KOSHI_NEW(model->scope.arena, scene, 1);
    KOSHI_TRY(koshi_make_geometry(model, &geometry));
    KOSHI_TRY(koshi_make_scene(model, &geometry, mesh, scene));
    KOSHI_TRY(koshi_place_branches(scene, out));
    koshi_open_reader(scene, &cells);
    return koshi_close_reader(&cells, koshi_solve_mode_ports(&cells, 1, out, &(koshi_fixtures){0}));
}

static koshi_status compare_modes(const koshi_model *model, const koshi_mesh *mesh, const koshi_port_modes *part,
                                  const koshi_port_modes *whole) {
    const int port = part->ports[0];
    for (int a = 0; a < 3; a++) {
        const koshi_mirror *plane = &model->symmetry.planes[a];
        if (koshi_is_halved(model, a) && !koshi_mode_fits_plane(mesh, whole, a, plane))
            return KOSHI_REFUSE_PORT(model, port,
                                     "has a mode that the %s plane across %s does not keep; try the other kind, or "
                                     "remove 'symmetry'",
                                     koshi_mirror_names[plane->is_magnetic], koshi_axis_names[a]);
    }
    if (part->lines == whole->lines &&
        cabs(central_impedance(model, part) / central_impedance(model, whole) - 1) < 0.05)
        return KOSHI_OK;
    return KOSHI_REFUSE_PORT(model, port, "%s",
                             "has another mode on a part of its window than on all; remove 'symmetry'");
}

koshi_status koshi_require_same_modes(const koshi_scene *part, const koshi_branches *branches) {
    const koshi_model *model = part->model;
    bool has_mode_port = false;
    for (int n = 0; n < model->ports.count; n++)
        has_mode_port = has_mode_port || model->ports.items[n].type == KOSHI_PORT_MODE;
    if (!has_mode_port || koshi_symmetric_copies(model) == 1)
        return KOSHI_OK;
    koshi_mesh mesh;
    koshi_diagnostics *unheard;
    KOSHI_TRY(koshi_unfold_mesh(model, part->mesh, &mesh));
    KOSHI_NEW(model->scope.arena, unheard, 1);
    koshi_arena scratch = {.diag = unheard};
    koshi_model whole = *model;
    koshi_branches solved = {0};
    whole.scope.arena = &scratch;
    whole.symmetry = (struct koshi_symmetry){0};
    koshi_status status = solve_whole(&whole, &mesh, &solved);
    if (status != KOSHI_OK)
        memcpy(koshi_diagnostics_of(model)->error, unheard->error, sizeof unheard->error);
    for (int s = 0; s < solved.sheets.count && s < branches->sheets.count && status == KOSHI_OK; s++)
        if (model->ports.items[branches->sheets.items[s].modes.ports[0]].type == KOSHI_PORT_MODE)
            status = compare_modes(model, &mesh, &branches->sheets.items[s].modes, &solved.sheets.items[s].modes);
    koshi_arena_release(&scratch);
    return status;
}
