#include "mesher/checks/symmetry.h"

#include "common/numbers.h"
#include "mesher/geometry/mirror.h"
#include "mesher/ports/halved_modes.h"
#include "parser/fdtd/symmetry.h"

#include <math.h>

/* The plane is a perfect conductor, so nothing in it can take power. */
static void check_metal_in_plane(const koshi_model *model, const koshi_geometry *geometry, int a) {
    const koshi_mirror *plane = &model->symmetry.planes[a];
    for (const koshi_solid *solid = geometry->solids; solid < geometry->solids + geometry->count; solid++)
        if (!plane->is_magnetic && solid->shape->conductivity > 0 && !koshi_is_thin_wire(solid) &&
            solid->low[a] == solid->high[a] && fabs(solid->low[a] - plane->at) <= 1e-9 * fabs(plane->at))
            koshi_warn(koshi_diagnostics_of(model), solid->shape->origin.node->where,
                       "%s lies in an electric plane of symmetry, where it has no loss; give it its thickness",
                       koshi_shape_label(solid->shape).text);
}

koshi_status koshi_require_symmetry(const koshi_model *model, const koshi_geometry *geometry) {
    const double unit = model->scope.unit[KOSHI_LENGTH];
    for (int a = 0; a < 3; a++) {
        const koshi_mirror *plane = &model->symmetry.planes[a];
        koshi_asymmetry found;
        if (!koshi_is_halved(model, a))
            continue;
        KOSHI_TRY(koshi_require_symmetric_sources(model, a, plane));
        KOSHI_TRY(koshi_find_asymmetry(model, geometry, a, plane->at, &found));
        if (found.solid)
            return koshi_refuse(koshi_diagnostics_of(model), found.solid->shape->origin.node->where,
                                "the model is not symmetric about %s = %g: %s has no mirror image near (%.5g, %.5g, "
                                "%.5g); draw the whole model, move the plane, or remove 'symmetry'",
                                koshi_axis_names[a], plane->at / unit, koshi_shape_label(found.solid->shape).text,
                                found.point[0] / unit, found.point[1] / unit, found.point[2] / unit);
        check_metal_in_plane(model, geometry, a);
    }
    return KOSHI_OK;
}

/* Where a plane would have to lie: amid the ports or, under a plane wave, amid the shapes. */
static double likely_plane(const koshi_model *model, const koshi_geometry *geometry, int a) {
    double low = INFINITY, high = -INFINITY, centring = 1e-9;
    for (int n = 0; n < model->ports.count; n++) {
        double from[3], to[3];
        koshi_ends_of(&model->ports.items[n], from, to);
        low = fmin(low, fmin(from[a], to[a]));
        high = fmax(high, fmax(from[a], to[a]));
    }
    for (int s = 0; s < geometry->count && model->ports.count == 0; s++)
        if (geometry->solids[s].material != KOSHI_VACUUM) {
            low = fmin(low, geometry->solids[s].low[a]);
            high = fmax(high, geometry->solids[s].high[a]);
            centring = geometry->solids[s].shape->triangles ? 1e-2 : centring; /* facets shift the bounds */
        }
    return low > high || fabs(low + high) < centring * (high - low) ? 0 : (low + high) / 2;
}

static bool modes_fit(const koshi_problem *problem, int a, const koshi_mirror *plane) {
    bool fit = true;
    for (int s = 0; s < problem->branches.sheets.count; s++)
        fit = fit && koshi_mode_fits_plane(&problem->mesh, &problem->branches.sheets.items[s].modes, a, plane);
    return fit;
}

/* `model` is a copy whose arena and messages are thrown away. Gives each plane that fits an origin. */
static koshi_status find_planes(const koshi_problem *problem, koshi_model *model) {
    koshi_geometry geometry = {0};
    bool has_geometry = false;
    for (int n = 0; n < 6; n++) {
        const int a = n / 2;
        if (koshi_is_halved(model, a))
            continue;
        if (!has_geometry && model->ports.count == 0) {
            KOSHI_TRY(koshi_make_geometry(model, &geometry));
            has_geometry = true;
        }
        const koshi_mirror plane = {model->origin, n % 2, likely_plane(model, &geometry, a)};
        if (koshi_require_symmetric_sources(model, a, &plane) != KOSHI_OK || !modes_fit(problem, a, &plane))
            continue;
        if (!has_geometry)
            KOSHI_TRY(koshi_make_geometry(model, &geometry));
        has_geometry = true;
        koshi_asymmetry found;
        KOSHI_TRY(koshi_find_asymmetry(model, &geometry, a, plane.at, &found));
        if (!found.solid)
            model->symmetry.planes[a] = plane;
    }
    return KOSHI_OK;
}

koshi_status koshi_describe_symmetry(const koshi_problem *problem, koshi_text *out) {
    const koshi_model *model = &problem->model;
    static const char *const parts[] = {"", "half", "a quarter", "", "an eighth"};
    const int used = koshi_symmetric_copies(model);
    if (used > 1)
        koshi_append(out, "by symmetry, these cells are %s of the model\n", parts[used / 2]);
    koshi_diagnostics *unheard;
    KOSHI_NEW(model->scope.arena, unheard, 1);
    koshi_arena scratch = {.diag = unheard};
    koshi_model trial = *model;
    trial.scope.arena = &scratch;
    const koshi_status status = find_planes(problem, &trial);
    koshi_arena_release(&scratch);
    KOSHI_NEED(status == KOSHI_OK);
    if (koshi_symmetric_copies(&trial) == used)
        return KOSHI_OK;
    koshi_append(out, "the model is symmetric, so %s of it would do: write symmetry: {",
                 parts[koshi_symmetric_copies(&trial) / 2]);
    for (int a = 0, written = 0; a < 3; a++) {
        const koshi_mirror *plane = &trial.symmetry.planes[a];
        if (!koshi_is_halved(&trial, a))
            continue;
        koshi_append(out, "%s%s: ", written++ ? ", " : "", koshi_axis_names[a]);
        if (plane->at == 0)
            koshi_append(out, "%s", koshi_mirror_names[plane->is_magnetic]);
        else
            koshi_append(out, "{kind: %s, at: %.10g}", koshi_mirror_names[plane->is_magnetic],
                         plane->at / model->scope.unit[KOSHI_LENGTH]);
    }
    koshi_append(out, "}\n");
    return KOSHI_OK;
}
