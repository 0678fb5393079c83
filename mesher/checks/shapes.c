#include "mesher/checks/shapes.h"

#include "common/numbers.h"

static void check_surface(const koshi_model *model, const koshi_solid *solid) {
    const koshi_body *body = solid->body;
    const koshi_position where = koshi_where(solid->shape->origin.node, "file");
    const double unit = model->scope.unit[KOSHI_LENGTH];
    if (body->open_sides)
        koshi_warn(koshi_diagnostics_of(model), where,
                   "%s has a hole: %d sides of its triangles border no other, one of them at (%.5g, %.5g, %.5g), so "
                   "its inside is a guess; close the surface",
                   koshi_shape_label(solid->shape).text, body->open_sides, body->hole[0] / unit, body->hole[1] / unit,
                   body->hole[2] / unit);
    if (body->has_inward_normals)
        koshi_warn(koshi_diagnostics_of(model), where,
                   "some triangles of %s face inwards, so where its bodies overlap they cancel; mend its normals",
                   koshi_shape_label(solid->shape).text);
}

void koshi_check_shapes(const koshi_problem *problem) {
    const koshi_geometry *geometry = &problem->scene.geometry;
    for (const koshi_solid *solid = geometry->solids; solid < geometry->solids + geometry->count; solid++) {
        if (solid->body && (solid == geometry->solids || solid[-1].body != solid->body))
            check_surface(&problem->model, solid);
        if (solid->moved > 0 && !koshi_is_meshed_as_board(&problem->model, solid->shape))
            koshi_warn(koshi_diagnostics_of(&problem->model), solid->shape->origin.node->where,
                       "%s lies between mesh lines and was moved %s to the nearest; put a mesh line through it",
                       koshi_shape_label(solid->shape).text, koshi_with_prefix(solid->moved, "m").text);
    }
}

/* A piece of a curved wire may be shorter than a cell. */
static bool continues_a_wire(const koshi_model *model, int s) {
    const koshi_shape *shapes = model->geometry.items;
    bool joined = false;
    for (int first = koshi_max(0, s - 1); first <= s && first + 1 < model->geometry.count; first++) {
        const double *end = shapes[first].to, *start = shapes[first + 1].from;
        joined = joined || (shapes[first].shape == KOSHI_SHAPE_WIRE && shapes[first + 1].shape == KOSHI_SHAPE_WIRE &&
                            koshi_distance(start, end) <= 1e-6 * koshi_norm(end));
    }
    return joined;
}

void koshi_check_unseen(const koshi_problem *problem, const uint8_t *seen) {
    const koshi_model *model = &problem->model;
    const koshi_axis *axes = problem->mesh.axes;
    for (int s = 0; s < model->geometry.count; s++) {
        const koshi_shape *shape = &model->geometry.items[s];
        const koshi_solid *solid = &problem->scene.geometry.solids[s];
        if (seen[s] || koshi_is_meshed_as_board(model, shape) ||
            (shape->material_number == KOSHI_VACUUM && shape->number == 0))
            continue;
        bool outside = false, is_image = false;
        for (int a = 0; a < 3; a++)
            is_image =
                is_image || (koshi_is_halved(model, a) &&
                             solid->low[a] + solid->high[a] < 2 * axes[a].nodes[0] - koshi_mesh_slack(&problem->mesh));
        if (is_image)
            continue;
        for (int a = 0; a < 3; a++)
            outside = outside || solid->high[a] < axes[a].nodes[0] || solid->low[a] > axes[a].nodes[axes[a].cells];
        if (!outside && solid->kind == KOSHI_SOLID_PATH && continues_a_wire(model, s))
            continue;
        koshi_warn(model->scope.arena->diag, shape->origin.node->where, "%s paints nothing: %s",
                   koshi_shape_label(shape).text,
                   outside ? "it lies outside the mesh; check its position and the units"
                   : solid->flat && shape->material_number != KOSHI_CONDUCTOR && !model->openfdtd
                       ? "a flat dielectric only cuts metal, and there is none here; give it a thickness"
                       : "it falls between mesh lines, or later shapes cover it; refine the mesh there, or reorder the "
                         "shapes");
    }
}
