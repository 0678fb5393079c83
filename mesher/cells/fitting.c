#include "mesher/cells/fitting.h"

#include "common/numbers.h"
#include "mesher/cells/staircase.h"
#include "mesher/lines/survey.h"

#include <math.h>

/* The thickness that a tilted sheet of metal is given, and a tilted flat cut-out of air, which must reach through it.
 * In units of the mesh's slack. */
enum { TILTED_SHEET = 8, TILTED_CUT = 12 };

typedef struct {
    const koshi_model *model;
    const koshi_mesh *mesh;
    double flatness; /* a thinner solid is flat */
    double moved[3];
} fitter;

double koshi_largest_cell_along(const koshi_mesh *mesh, const koshi_solid *solid, int a) {
    const koshi_axis *axis = &mesh->axes[a];
    const double inset = koshi_smaller(koshi_mesh_slack(mesh), (solid->high[a] - solid->low[a]) / 2);
    const int last = koshi_nearest(axis, true, solid->high[a] - inset);
    double largest = 0;
    for (int cell = koshi_nearest(axis, true, solid->low[a] + inset); cell <= last && koshi_must_resolve(axis); cell++)
        largest = koshi_larger(largest, koshi_cell_width(axis, cell));
    return largest;
}

double koshi_largest_cell_in(const koshi_mesh *mesh, const koshi_solid *solid) {
    double largest = 0;
    for (int a = 0; a < 3; a++)
        largest = koshi_larger(largest, koshi_largest_cell_along(mesh, solid, a));
    return largest;
}

void koshi_nodes_around(const koshi_mesh *mesh, const koshi_solid *solid, int low[3], int high[3]) {
    for (int a = 0; a < 3; a++) {
        low[a] = koshi_max(0, koshi_nearest(&mesh->axes[a], false, solid->low[a]) - 1);
        high[a] = koshi_min(mesh->axes[a].cells, koshi_nearest(&mesh->axes[a], false, solid->high[a]) + 1) + 1;
    }
}

static double snapped(fitter *f, int axis, double position) {
    const koshi_axis *a = &f->mesh->axes[axis];
    /* OpenFDTD pulls a flat shape in from any distance; otherwise one outside the mesh stays there. */
    if (!f->model->openfdtd && !koshi_within_mesh(f->mesh, axis, position))
        return position;
    const int node = koshi_nearest(a, false, position);
    /* An automatic mesh merges lines, and sets those at a sheet's edge in, on purpose. */
    if (fabs(a->nodes[node] - position) > (koshi_is_automatic(f->model, axis)
                                               ? 0.5 * fmax(koshi_cell_width(a, node - 1), koshi_cell_width(a, node))
                                               : 0.01 * koshi_cell_width(a, node)))
        f->moved[axis] = fmax(f->moved[axis], fabs(a->nodes[node] - position));
    return a->nodes[node];
}

/* Whether a solid ends in two planes across an axis, which can be moved. */
static bool has_ends_along(const koshi_solid *solid, int a) {
    if (solid->body || solid->shape->pose)
        return solid->body || (solid->flat && solid->high[a] == solid->low[a]);
    return solid->kind <= KOSHI_SOLID_ELLIPSOID || koshi_axis_along(solid->frame[0]) == a;
}

static void flatten(koshi_solid *solid, int a, double level) {
    solid->flat = true;
    if (!solid->body && !solid->shape->pose) {
        koshi_set_extent(solid, a, level, level);
        return;
    }
    solid->origin[a] += level - (solid->low[a] + solid->high[a]) / 2;
    solid->low[a] = solid->high[a] = level;
    solid->squashed = solid->body ? 1 + a : 0;
}

/* Metal that holds no plane of nodes would let the field through, so it becomes a sheet too. */
static bool holds_no_plane(const koshi_mesh *mesh, const koshi_solid *solid, int a) {
    const double middle = (solid->low[a] + solid->high[a]) / 2, slack = koshi_mesh_slack(mesh);
    const double nearest = mesh->axes[a].nodes[koshi_nearest(&mesh->axes[a], false, middle)];
    return (nearest < solid->low[a] - slack || nearest > solid->high[a] + slack) && koshi_within_mesh(mesh, a, middle);
}

static void fit_ends(fitter *f, koshi_solid *solid, int a) {
    const bool is_metal = solid->material == KOSHI_CONDUCTOR;
    const double low = solid->low[a], high = solid->high[a];
    if (high - low < f->flatness) {
        flatten(solid, a, snapped(f, a, low));
    } else if (is_metal && holds_no_plane(f->mesh, solid, a)) {
        flatten(solid, a, snapped(f, a, (low + high) / 2));
    } else if (solid->flat && !is_metal && holds_no_plane(f->mesh, solid, a)) { /* it follows the foil that it cuts */
        const double level = f->mesh->axes[a].nodes[koshi_nearest(&f->mesh->axes[a], false, (low + high) / 2)];
        koshi_set_extent(solid, a, fmin(low, level), fmax(high, level));
    }
}

/* The least width across a wire of the cells at its middle. */
static double cell_across(const koshi_mesh *mesh, const koshi_shape *wire, int along) {
    double least = INFINITY;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        const int node = koshi_nearest(axis, false, (wire->from[a] + wire->to[a]) / 2);
        least = a == along ? least : fmin(least, (koshi_cell_width(axis, node - 1) + koshi_cell_width(axis, node)) / 2);
    }
    return least;
}

static bool is_thin_for_cells(const fitter *f, const koshi_shape *wire) {
    const int along = koshi_axis_between(wire, f->flatness, 0);
    return wire->radius[0] <= (along >= 0 ? KOSHI_THICKEST_STRAIGHT_WIRE : KOSHI_THICKEST_OBLIQUE_WIRE) *
                                  cell_across(f->mesh, wire, along);
}

static koshi_status fit_wire(fitter *f, koshi_solid *solid) {
    const koshi_shape *wire = solid->shape;
    const int along = koshi_axis_between(wire, f->flatness, 0);
    if (f->model->openfdtd)
        return koshi_refuse(f->model->scope.arena->diag, koshi_where(wire->origin.node, "to"),
                            "under OpenFDTD's rules %s must run along x, y or z and have no radius; use a cylinder",
                            koshi_shape_label(wire).text);
    for (int a = 0; a < 3; a++)
        if (along >= 0 && a != along)
            snapped(f, a, wire->from[a]);
    if (!is_thin_for_cells(f, wire)) {
        *solid = koshi_rod_of(wire);
        if (along >= 0 && has_ends_along(solid, along))
            fit_ends(f, solid, along);
    }
    return koshi_lay_path(f->model->scope.arena, f->mesh, wire->from, wire->to, solid);
}

/* OpenFDTD's rules only sample, so there a tilted plate needs a thickness at which its staircase has no holes. */
static void thicken_plate(const koshi_mesh *mesh, koshi_solid *solid) {
    const double *normal = solid->frame[0];
    const double least = fmin(fabs(normal[0]), fmin(fabs(normal[1]), fabs(normal[2])));
    const double needed =
        koshi_largest_cell_in(mesh, solid) * (fabs(normal[0]) + fabs(normal[1]) + fabs(normal[2]) - least);
    if (solid->kind == KOSHI_SOLID_ELLIPSOID || solid->length >= needed)
        return;
    for (int a = 0; a < 3; a++) {
        const double growth = (needed - solid->length) / 2 * normal[a];
        solid->origin[a] -= growth;
        solid->low[a] -= fabs(growth);
        solid->high[a] += fabs(growth);
    }
    solid->length = needed;
}

/* A tilted sheet of metal gets two faces, and enough between them to outlast a later solid that only touches it. */
static void thicken_sheet(double thickness, koshi_solid *solid) {
    for (int a = 0; a < 3; a++) {
        solid->low[a] -= thickness / 2;
        solid->high[a] += thickness / 2;
        if (solid->kind == KOSHI_SOLID_ELLIPSOID)
            solid->half[0][a] = solid->half[1][a] = fmax(solid->half[0][a], thickness / 2);
        else
            solid->origin[a] -= thickness / 2 * solid->frame[0][a];
    }
    solid->length += solid->kind == KOSHI_SOLID_ELLIPSOID ? 0 : thickness;
}

static void fit_tilted(const fitter *f, koshi_solid *solid) {
    const double *half = solid->half[0];
    const bool is_sheet = (solid->kind == KOSHI_SOLID_ELLIPSOID ? 2 * fmin(half[0], fmin(half[1], half[2]))
                                                                : solid->length) < f->flatness;
    if (f->model->openfdtd && solid->material == KOSHI_CONDUCTOR)
        thicken_plate(f->mesh, solid);
    else if (!f->model->openfdtd && is_sheet && solid->material <= KOSHI_CONDUCTOR)
        thicken_sheet((solid->material == KOSHI_CONDUCTOR ? TILTED_SHEET : TILTED_CUT) * f->flatness, solid);
}

/* OpenFDTD snaps only what is flat, and of shapes with an axis only cylinders. */
static void fit_for_openfdtd(fitter *f, koshi_solid *solid, int a) {
    const koshi_shape *shape = solid->shape;
    const bool snaps = solid->kind <= KOSHI_SOLID_ELLIPSOID || shape->shape == KOSHI_SHAPE_CYLINDER || shape->pose;
    if (snaps && solid->high[a] - solid->low[a] < f->flatness)
        flatten(solid, a, snapped(f, a, solid->low[a]));
}

/* A wire has the edges whose middles it reaches. */
static void end_on_nodes(const koshi_mesh *mesh, koshi_solid *wire, int a) {
    const koshi_axis *axis = &mesh->axes[a];
    const double slack = koshi_mesh_slack(mesh);
    if (wire->high[a] > axis->nodes[0] && wire->low[a] < axis->nodes[axis->cells])
        koshi_set_extent(wire, a, axis->nodes[koshi_nearest(axis, false, wire->low[a] - slack)],
                         axis->nodes[koshi_nearest(axis, false, wire->high[a] + 2 * slack)]);
}

static koshi_status fit_solid(fitter *f, koshi_solid *solid) {
    const koshi_shape *shape = solid->shape;
    if (!f->model->openfdtd && koshi_is_pin(solid) && is_thin_for_cells(f, shape)) {
        *solid = koshi_box_between(shape, shape->from, shape->to);
        solid->kind = KOSHI_SOLID_PATH;
        solid->flat = true;
    }
    if (solid->kind == KOSHI_SOLID_PATH) {
        if (shape->radius[0] > 0 || koshi_axis_between(shape, f->flatness, 0) < 0)
            return fit_wire(f, solid);
        solid->kind = KOSHI_SOLID_BOX;
    }
    if (shape->pose && !solid->body && !solid->flat)
        fit_tilted(f, solid);
    for (int a = 0; a < 3 && !solid->squashed; a++)
        if (has_ends_along(solid, a))
            (f->model->openfdtd ? fit_for_openfdtd : fit_ends)(f, solid, a);
    for (int a = 0; a < 3 && !f->model->openfdtd && koshi_is_thin_wire(solid); a++)
        if (solid->low[a] < solid->high[a])
            end_on_nodes(f->mesh, solid, a);
    return KOSHI_OK;
}

/* Thin metal that lies across an axis has a plane of nodes already, and a slender rod is no wall. */
static bool is_thin(const koshi_mesh *mesh, const koshi_solid *solid) {
    if (solid->kind == KOSHI_SOLID_BODY)
        return !solid->shape->voxels && !solid->flat;
    if (solid->kind == KOSHI_SOLID_BOX || solid->kind == KOSHI_SOLID_PATH || solid->steps)
        return false;
    if (koshi_may_bend(solid))
        return true;
    koshi_width widths[3];
    koshi_measure_solid(solid, widths);
    const double cell = koshi_largest_cell_in(mesh, solid);
    for (int w = 0; w < 2; w++)
        if (widths[w].size < 2 * cell && koshi_axis_along(widths[w].direction) < 0 &&
            widths[w + 1].size > 2 * widths[w].size)
            return true;
    return false;
}

/* A plate at 45 degrees may lie just half way between two staircases, and would then get both. So each is moved by a
 * hair: away from the middle of the mesh, which keeps a symmetric model so. */
static void break_ties(const koshi_mesh *mesh, koshi_solid *plate, const double normal[3]) {
    const double hair = koshi_mesh_slack(mesh) / 20;
    double height = hair * (normal[0] + 3 * normal[1] + 9 * normal[2]);
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        height += normal[a] * (plate->low[a] + plate->high[a] - axis->nodes[0] - axis->nodes[axis->cells]);
    }
    for (int a = 0; a < 3; a++) {
        const double step = copysign(hair, height) * normal[a];
        plate->origin[a] += step, plate->low[a] += step, plate->high[a] += step;
    }
}

koshi_status koshi_fit_geometry(const koshi_model *model, const koshi_geometry *given, const koshi_mesh *mesh,
                                koshi_geometry *out) {
    const double girth = koshi_extent(&mesh->axes[0]) + koshi_extent(&mesh->axes[1]) + koshi_extent(&mesh->axes[2]);
    *out = (koshi_geometry){.count = given->count};
    KOSHI_NEW(model->scope.arena, out->solids, given->count);
    for (int n = 0; n < given->count; n++) {
        fitter f = {model, mesh, model->openfdtd ? 1e-6 * girth : koshi_mesh_slack(mesh)};
        koshi_solid *solid = &out->solids[n];
        *solid = given->solids[n];
        KOSHI_TRY(fit_solid(&f, solid));
        solid->moved = koshi_norm(f.moved);
        solid->thin = !model->openfdtd && solid->material == KOSHI_CONDUCTOR && is_thin(mesh, solid);
        koshi_width thickness;
        if (solid->thin && koshi_is_tilted_plate(solid, &thickness))
            break_ties(mesh, solid, thickness.direction);
    }
    return koshi_index_geometry(model->scope.arena, out);
}
