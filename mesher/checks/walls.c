#include "mesher/checks/walls.h"

#include "common/numbers.h"

#include <math.h>

#define WARN(where, ...) koshi_warn(koshi_diagnostics_of(&problem->model), where, __VA_ARGS__)

static void check_periodic(const koshi_problem *problem) {
    bool any = false;
    for (int a = 0; a < 3; a++) {
        if (problem->model.walls[a][0] != KOSHI_WALL_PERIODIC)
            continue;
        any = true;
        if (problem->plan.grid.wave_count && problem->sources.waves[0].travel[a] != 0) {
            WARN(koshi_where(problem->model.origin.node, "plane_wave"),
                 "the wave travels partly along the periodic axis %s, which has no phase shift under OpenFDTD's rules, "
                 "so the fields "
                 "are wrong; remove 'rules: openfdtd'",
                 koshi_axis_names[a]);
            return;
        }
    }
    if (any && !problem->plan.seamless)
        WARN(koshi_where(problem->model.origin.node, "boundary"),
             "the cells or the geometry differ at the two ends of a periodic axis; make them match");
    if (any && koshi_has_output(&problem->model, KOSHI_FAR_FIELD) && !problem->model.scan.origin.node)
        WARN(koshi_where(problem->model.origin.node, "boundary"),
             "the far field is that of one period only, not of the array%s",
             problem->model.openfdtd ? ", and patterns count the periodic faces while cross sections do not" : "");
}

static bool is_background(const koshi_problem *problem, const koshi_solid *solid) {
    const koshi_background *background = &problem->lighting.background;
    return !background->is_vacuum && koshi_is_layer(&problem->mesh, solid, background->normal);
}

const koshi_solid *koshi_solid_near_wall(const koshi_problem *problem, int least, double distance, koshi_wall wall) {
    for (const koshi_solid *solid = problem->scene.geometry.solids;
         solid < problem->scene.geometry.solids + problem->model.geometry.count; solid++)
        for (int face = 0; face < 6 && solid->material >= least && !is_background(problem, solid); face++) {
            const koshi_axis *axis = &problem->mesh.axes[face / 2];
            const double branch =
                face % 2 ? axis->nodes[axis->cells] - solid->high[face / 2] : solid->low[face / 2] - axis->nodes[0];
            if (axis->wall[face % 2] == wall && branch < distance)
                return solid;
        }
    return NULL;
}

static bool absorbs(koshi_wall wall) {
    return wall == KOSHI_WALL_MUR || wall == KOSHI_WALL_PML;
}

/* A ground plane is mostly meant to lie at 0, wherever the model above it begins. */
static void check_mirrors(const koshi_problem *problem) {
    for (int face = 0; face < 6; face++) {
        const int a = face / 2, side = face % 2;
        const koshi_axis *axis = &problem->mesh.axes[a];
        const koshi_mesh_axis *given = &problem->model.mesh.axes[a];
        const double place = axis->nodes[side * axis->cells];
        if (koshi_wall_reflects(axis->wall[side]) && absorbs(axis->wall[1 - side]) && given->lines.count == 0 &&
            !koshi_is_halved(&problem->model, a) && !koshi_given(&given->origin, "range") &&
            fabs(place) > koshi_mesh_slack(&problem->mesh))
            WARN(koshi_where(problem->model.origin.node, "boundary"),
                 "the %s wall lies against the model, at %s = %g; to say where it belongs, write mesh: {%s: {range: "
                 "[low, high]}}",
                 koshi_wall_names[axis->wall[side]], koshi_axis_names[a],
                 place / problem->model.scope.unit[KOSHI_LENGTH], koshi_axis_names[a]);
    }
}

/* The far field takes a wall as real, which is right for a ground plane but not for a plane of symmetry. */
static void check_symmetry(const koshi_problem *problem) {
    int planes = 0;
    for (int face = 0; face < 6; face++)
        planes += problem->model.walls[face / 2][face % 2] == KOSHI_WALL_PMC &&
                  absorbs(problem->model.walls[face / 2][1 - face % 2]);
    if (planes && problem->model.ports.count && problem->monitors.surface.frequencies.count)
        WARN(koshi_where(problem->model.origin.node, "boundary"),
             "the gain is that of the part in front of the pmc wall%s, over its own power; for the whole antenna "
             "subtract %.2f dB, and 3.01 dB more for each pec wall that is a plane of symmetry; or draw it all, and "
             "write 'symmetry'",
             planes > 1 ? "s" : "", planes * 10 * log10(2));
}

static void check_distances(const koshi_problem *problem) {
    const double wavelength = KOSHI_C0 / koshi_band_centre(&problem->model),
                 touching = koshi_mesh_slack(&problem->mesh);
    const bool chosen = !problem->model.openfdtd; /* rather than left at OpenFDTD's default */
    const koshi_solid *solid =
        koshi_solid_near_wall(problem, KOSHI_CONDUCTOR, (chosen ? 0.25 : 1) * wavelength, KOSHI_WALL_MUR);
    if (solid)
        WARN(solid->shape->origin.node->where,
             "%s is within %s wavelength of a Mur wall, whose reflections can move results by 5 %% or more; use %s",
             koshi_shape_label(solid->shape).text, chosen ? "a quarter" : "a",
             problem->model.openfdtd ? "a PML (abc = 1 8 3 1e-6)" : "'boundary: pml'");
    solid = NULL;
    const bool has_far_field = koshi_has_output(&problem->model, KOSHI_FAR_FIELD) || problem->sources.wave_count;
    for (koshi_wall wall = KOSHI_WALL_MUR; absorbs(wall) && !solid && has_far_field; wall++)
        solid = koshi_solid_near_wall(problem, KOSHI_CONDUCTOR, touching, wall);
    if (solid)
        WARN(solid->shape->origin.node->where,
             "%s reaches the boundary, so the %s; keep it inside, or model a ground plane as a pec wall",
             koshi_shape_label(solid->shape).text,
             problem->plan.grid.wave_count ? "plane wave and the far field see it cut off there"
                                           : "far field sees it cut off there");
    for (int a = 0; a < 3 && has_far_field && !problem->sources.wave_count; a++)
        if (koshi_wall_reflects(problem->model.walls[a][0]) && koshi_wall_reflects(problem->model.walls[a][1]))
            WARN(koshi_where(problem->model.origin.node, "boundary"),
                 "both %s walls reflect, so the model has no true far field; open one of them", koshi_axis_names[a]);
}

static bool spans_the_cell(const koshi_mesh *mesh, const koshi_solid *solid) {
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        const double slack = koshi_mesh_slack(mesh);
        if (axis->period &&
            (solid->low[a] > axis->nodes[0] + slack || solid->high[a] < axis->nodes[axis->cells] - slack))
            return false;
    }
    return true;
}

/* Whether it is metal that fills the whole of its box. */
static bool is_plate(const koshi_solid *solid) {
    if (solid->material != KOSHI_CONDUCTOR || solid->hollowed || !solid->polygon)
        return solid->material == KOSHI_CONDUCTOR && !solid->hollowed && solid->kind == KOSHI_SOLID_BOX;
    const int v = koshi_other_axis(solid->shape->axis, 0), w = koshi_other_axis(solid->shape->axis, 1);
    return solid->polygon->area > (1 - 1e-9) * (solid->high[v] - solid->low[v]) * (solid->high[w] - solid->low[w]);
}

koshi_status koshi_require_period(const koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    const koshi_geometry *geometry = &problem->scene.geometry;
    int periodic = 0, guessed = -1;
    for (int a = 2; a >= 0; a--) {
        const bool wraps = problem->mesh.axes[a].period > 0;
        periodic += wraps;
        guessed =
            wraps && koshi_is_automatic(model, a) && !koshi_given(&model->mesh.axes[a].origin, "range") ? a : guessed;
    }
    if (periodic < 2 || guessed < 0 || geometry->count == 0)
        return KOSHI_OK;
    for (const koshi_solid *solid = geometry->solids; solid < geometry->solids + geometry->count; solid++)
        if (!is_plate(solid) || !spans_the_cell(&problem->mesh, solid))
            return KOSHI_OK;
    return koshi_refuse(koshi_diagnostics_of(model), koshi_where(model->origin.node, "boundary"),
                        "the period would be taken from %s, whose copies then join into an unbroken sheet; give it on "
                        "each periodic axis, as in mesh: {%s: {range: [low, high]}}",
                        koshi_shape_label(geometry->solids->shape).text, koshi_axis_names[guessed]);
}

void koshi_check_walls(const koshi_problem *problem) {
    check_periodic(problem);
    check_distances(problem);
    check_mirrors(problem);
    check_symmetry(problem);
}
