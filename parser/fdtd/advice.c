/* Warnings about models that run, but whose numbers may mislead. */
#include "parser/fdtd/problem.h"

#include "common/numbers.h"
#include "parser/fdtd/facing.h"
#include "parser/fdtd/narrows.h"
#include "parser/fdtd/thin_shapes.h"

#include <math.h>

#define WARN(where, ...) koshi_warn(koshi_diagnostics_of(problem), where, __VA_ARGS__)
#define CONVERT "'koshi convert' the file and remove 'rules: openfdtd'"

static koshi_position key_position(const koshi_problem *problem, const char *key) {
    return koshi_where(problem->model.origin.node, key);
}

static double fewest_per_wavelength(const koshi_problem *problem, int *coarsest) {
    const koshi_model *model = &problem->model;
    const double wavelength = KOSHI_C0 / model->highest_frequency;
    double largest = 0;
    for (const koshi_axis *axis = problem->mesh.axes; axis < problem->mesh.axes + 3; axis++)
        largest = fmax(largest, axis->cells > 1 ? axis->largest : 0);
    double fewest = wavelength / largest;
    *coarsest = KOSHI_VACUUM;
    for (const koshi_solid *solid = problem->solids; solid < problem->solids + model->geometry.count; solid++) {
        const koshi_material *material = &model->materials.items[solid->material];
        const double index =
            sqrt(fmax(1, creal(koshi_permittivity(material, model->highest_frequency)) * material->permeability));
        const double cells =
            index > 1 && !solid->flat ? wavelength / index / koshi_largest_cell_in(&problem->mesh, solid) : INFINITY;
        *coarsest = cells < fewest ? solid->material : *coarsest;
        fewest = fmin(fewest, cells);
    }
    return fewest;
}

/* In the file's unit, and without the rounding error of a line that is meant to lie at 0. */
static double shown_position(const koshi_problem *problem, double position) {
    return fabs(position) < koshi_mesh_slack(&problem->mesh) ? 0 : position / problem->model.scope.unit[KOSHI_LENGTH];
}

void koshi_describe_cells(const koshi_problem *problem, koshi_text *out) {
    const koshi_model *model = &problem->model;
    int coarsest, a = 0, cell = 0;
    const double fewest = fewest_per_wavelength(problem, &coarsest);
    for (int b = 1; b < 3; b++)
        a = problem->mesh.axes[b].smallest < problem->mesh.axes[a].smallest ? b : a;
    const koshi_axis *axis = &problem->mesh.axes[a];
    while (cell + 1 < axis->cells && koshi_cell_width(axis, cell) > axis->smallest * (1 + 1e-6))
        cell++;
    koshi_append(out, "at least %.3g cells per wavelength (in %s at %s)\n", fewest,
                 model->materials.items[coarsest].origin.name, koshi_with_prefix(model->highest_frequency, "Hz").text);
    koshi_append(out, "the smallest cell, %s from %s = %.6g to %.6g, sets the time step\n",
                 koshi_with_prefix(axis->smallest, "m").text, koshi_axis_names[a],
                 shown_position(problem, axis->nodes[cell]), shown_position(problem, axis->nodes[cell + 1]));
}

static void check_wavelength(const koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    int coarsest;
    const double wavelength = KOSHI_C0 / model->highest_frequency, fewest = fewest_per_wavelength(problem, &coarsest);
    if (fewest < 9.95)
        WARN(key_position(problem, "mesh"),
             "there are only %.2g cells per wavelength in %s at %s, and results need 10 or more; %s", fewest,
             model->materials.items[coarsest].origin.name, koshi_with_prefix(model->highest_frequency, "Hz").text,
             fewest < 0.5 ? "check the units (millimetres typed as metres?)"
                          : "refine the mesh, or lower the top frequency");
    const bool automatic = koshi_is_automatic(model, 0) || koshi_is_automatic(model, 1) || koshi_is_automatic(model, 2);
    if (automatic && koshi_mesh_diagonal(&problem->mesh) > 100 * wavelength)
        WARN(key_position(problem, "units"),
             "the model is %.0f wavelengths across at %s; check the units (millimetres typed as metres?)",
             koshi_mesh_diagonal(&problem->mesh) / wavelength, koshi_with_prefix(model->highest_frequency, "Hz").text);
    if (koshi_mesh_diagonal(&problem->mesh) < 1e-4 * wavelength)
        WARN(key_position(problem, "frequencies"),
             "the whole mesh is only %.2g of a wavelength at %s, so the run will be very long; check the units",
             koshi_mesh_diagonal(&problem->mesh) / wavelength, koshi_with_prefix(model->highest_frequency, "Hz").text);
}

static void check_slivers(const koshi_problem *problem) {
    const double unit = problem->model.scope.unit[KOSHI_LENGTH];
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        for (int cell = 0; cell < axis->cells && axis->cells > 1; cell++) {
            const double width = koshi_cell_width(axis, cell);
            const double beside = fmin(koshi_cell_width(axis, cell ? cell - 1 : 1),
                                       koshi_cell_width(axis, cell + 1 < axis->cells ? cell + 1 : cell - 1));
            if (width < beside / 10 && width < 2 * KOSHI_C0 * problem->mesh.dt)
                WARN(koshi_is_automatic(&problem->model, a) ? key_position(problem, "mesh")
                                                            : problem->model.mesh.axes[a].origin.node->where,
                     "the cell from %s = %.10g to %.10g is %.0f times thinner than its neighbours and sets the time "
                     "step; merge its two lines if they are meant as one",
                     koshi_axis_names[a], axis->nodes[cell] / unit, axis->nodes[cell + 1] / unit, beside / width);
        }
    }
}

static void check_pulse(const koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    for (int end = 0; end < 2; end++) {
        const double frequency = end ? model->highest_frequency : model->lowest_frequency;
        if (koshi_pulse_strength(&problem->pulse, frequency) < 1e-3)
            WARN(key_position(problem, "frequencies"),
                 "the pulse has almost no energy at %s, so results there are noise; narrow the band, or change the "
                 "pulse",
                 koshi_with_prefix(frequency, "Hz").text);
    }
    bool blamed_delay = false;
    for (const koshi_lumped *port = model->ports.items; port && port < model->ports.items + model->ports.count;
         port++) {
        const double periods = port->delay * model->highest_frequency;
        if (port->delay < -0.25 * problem->pulse.middle)
            WARN(koshi_where(port->origin.node, "delay"),
                 "this negative delay cuts off the start of the pulse; delay the other ports instead");
        if (periods > 1e4) {
            blamed_delay = true;
            WARN(koshi_where(port->origin.node, "delay"),
                 "a delay of %s is %.2g periods; it is a time, not a phase, and each degree at %s is %s",
                 koshi_with_prefix(port->delay, "s").text, periods,
                 koshi_with_prefix(koshi_band_centre(model), "Hz").text,
                 koshi_with_prefix(1 / (360 * koshi_band_centre(model)), "s").text);
        }
    }
    if (!blamed_delay && problem->step_limit * problem->mesh.dt < problem->pulse.end - 0.25 * problem->pulse.middle)
        WARN(key_position(problem, "run"),
             "the run ends after %d steps, before the pulse does (at step %.0f); raise the step limit",
             problem->step_limit, problem->pulse.end / problem->mesh.dt);
}

koshi_status koshi_check_resolution(const koshi_problem *problem) {
    check_wavelength(problem);
    check_slivers(problem);
    koshi_check_thin_shapes(problem);
    KOSHI_TRY(koshi_check_narrows(problem));
    check_pulse(problem);
    koshi_check_magnitudes(problem);
    return KOSHI_OK;
}

static void check_periodic(const koshi_problem *problem) {
    bool any = false;
    for (int a = 0; a < 3; a++) {
        if (problem->model.walls[a][0] != KOSHI_WALL_PERIODIC)
            continue;
        any = true;
        if (problem->plan.grid.wave_count && problem->waves[0].travel[a] != 0) {
            WARN(key_position(problem, "plane_wave"),
                 "the wave travels partly along the periodic axis %s, which has no phase shift, so the fields "
                 "are wrong; use normal incidence",
                 koshi_axis_names[a]);
            return;
        }
    }
    if (any && !problem->plan.seamless)
        WARN(key_position(problem, "boundary"),
             "the cells or the geometry differ at the two ends of a periodic axis; make them match");
    bool has_pattern = false;
    for (int o = 0; o < problem->model.outputs.count; o++)
        has_pattern = has_pattern || problem->model.outputs.items[o].type == KOSHI_FAR_FIELD;
    if (any && has_pattern)
        WARN(key_position(problem, "boundary"), "the far field is that of one period only, not of the array%s",
             problem->model.rules.surface_on_walls
                 ? ", and patterns count the periodic faces while cross sections do not"
                 : "");
}

/* The first solid, of material `least` or a later one, that comes nearer than `distance` to a wall that `counts`. */
static const koshi_solid *solid_near_wall(const koshi_problem *problem, int least, double distance,
                                          bool (*counts)(koshi_wall)) {
    for (const koshi_solid *solid = problem->solids; solid < problem->solids + problem->model.geometry.count; solid++)
        for (int face = 0; face < 6 && solid->material >= least; face++) {
            const koshi_axis *axis = &problem->mesh.axes[face / 2];
            const double gap =
                face % 2 ? axis->nodes[axis->cells] - solid->high[face / 2] : solid->low[face / 2] - axis->nodes[0];
            if (counts(axis->wall[face % 2]) && gap < distance)
                return solid;
        }
    return NULL;
}

static bool is_mur(koshi_wall wall) {
    return wall == KOSHI_WALL_MUR;
}

static bool is_pml(koshi_wall wall) {
    return wall == KOSHI_WALL_PML;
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
            !koshi_given(&given->origin, "range") && fabs(place) > koshi_mesh_slack(&problem->mesh))
            WARN(key_position(problem, "boundary"),
                 "the %s wall lies against the model, at %s = %g; to say where it belongs, write mesh: {%s: {range: "
                 "[low, high]}}",
                 koshi_wall_names[axis->wall[side]], koshi_axis_names[a],
                 place / problem->model.scope.unit[KOSHI_LENGTH], koshi_axis_names[a]);
    }
}

/* The far field takes a wall as real, which is right for a ground plane but not for a plane of symmetry. */
static void check_symmetry(const koshi_problem *problem) {
    int planes = 0;
    for (const koshi_axis *axis = problem->mesh.axes; axis < problem->mesh.axes + 3; axis++)
        planes += (axis->wall[0] == KOSHI_WALL_PMC && absorbs(axis->wall[1])) ||
                  (axis->wall[1] == KOSHI_WALL_PMC && absorbs(axis->wall[0]));
    if (planes && problem->model.ports.count && problem->surface.frequencies.count)
        WARN(key_position(problem, "boundary"),
             "the gain is that of the part in front of the pmc wall%s, over its own power; for the whole antenna "
             "subtract %.2f dB, and 3.01 dB more for each pec wall that is a plane of symmetry",
             planes > 1 ? "s" : "", planes * 10 * log10(2));
}

static void check_walls(const koshi_problem *problem) {
    const double wavelength = KOSHI_C0 / problem->media.frequency, touching = koshi_mesh_slack(&problem->mesh);
    const bool chosen = problem->model.boundary && !problem->model.openfdtd; /* rather than left at the default */
    const koshi_solid *solid = solid_near_wall(problem, KOSHI_CONDUCTOR, (chosen ? 0.25 : 1) * wavelength, is_mur);
    if (solid)
        WARN(solid->shape->origin.node->where,
             "%s is within %s wavelength of a Mur wall, whose reflections can move results by 5 %% or more; use %s",
             koshi_shape_label(solid->shape).text, chosen ? "a quarter" : "a",
             problem->model.openfdtd ? "a PML (abc = 1 8 3 1e-6)" : "'boundary: pml'");
    solid = problem->surface.frequencies.count ? solid_near_wall(problem, KOSHI_CONDUCTOR, touching, absorbs) : NULL;
    if (solid)
        WARN(solid->shape->origin.node->where,
             "%s reaches the boundary, so the %s; keep it inside, or model a ground plane as a pec wall",
             koshi_shape_label(solid->shape).text,
             problem->plan.grid.wave_count ? "plane wave and the far field see it cut off there"
                                           : "far field sees it cut off there");
    for (int a = 0;
         a < 3 && problem->model.outputs.count && problem->surface.frequencies.count && !problem->plan.grid.wave_count;
         a++)
        if (koshi_wall_reflects(problem->model.walls[a][0]) && koshi_wall_reflects(problem->model.walls[a][1]))
            WARN(key_position(problem, "boundary"),
                 "both %s walls reflect, so the model has no true far field; open one of them", koshi_axis_names[a]);
}

static int fewest_cells_across(const koshi_problem *problem, const koshi_solid *solid) {
    int fewest = KOSHI_MAX_AXIS_CELLS;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &problem->mesh.axes[a];
        const int cells = koshi_nearest(axis, false, solid->high[a]) - koshi_nearest(axis, false, solid->low[a]);
        if (cells < axis->cells && solid->high[a] > solid->low[a])
            fewest = koshi_min(fewest, cells);
    }
    return fewest;
}

/* Each of OpenFDTD's faults is named once, at the first shape that it touches. */
static void check_openfdtd_faults(const koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    bool told_loss = false, told_interface = false, told_staircase = false;
    for (const koshi_solid *solid = problem->solids; solid < problem->solids + model->geometry.count; solid++) {
        const koshi_material *material = &model->materials.items[solid->material];
        const koshi_position where = solid->shape->origin.node->where;
        const double false_share = material->conductivity * problem->mesh.dt / (2 * KOSHI_EPSILON0 * material->epsilon);
        const int cells = fewest_cells_across(problem, solid);
        if (!told_loss && (koshi_material_is_dispersive(material) || (false_share > 0.01 && false_share < 10))) {
            told_loss = true;
            WARN(where,
                 "OpenFDTD's rules step the loss in %s to first order only, which can move results by several per "
                 "cent; " CONVERT,
                 koshi_shape_label(solid->shape).text);
        }
        if (!told_staircase && solid->kind != KOSHI_SOLID_BOX && cells < 50) {
            told_staircase = true;
            WARN(
                where,
                "OpenFDTD's rules make %s a staircase %d cell%s across, which can move results by decibels; refine the "
                "mesh%s",
                koshi_shape_label(solid->shape).text, cells, cells == 1 ? "" : "s",
                solid->material == KOSHI_CONDUCTOR ? "" : ", or " CONVERT);
        } else if (!told_interface && solid->material > KOSHI_CONDUCTOR && !solid->flat && cells < 50) {
            told_interface = true;
            WARN(where,
                 "OpenFDTD's rules make %s, which is %d cell%s thick, act half a cell larger on each face; " CONVERT,
                 koshi_shape_label(solid->shape).text, cells, cells == 1 ? "" : "s");
        }
    }
    const koshi_solid *medium = solid_near_wall(problem, KOSHI_CONDUCTOR + 1, koshi_mesh_slack(&problem->mesh), is_pml);
    if (medium)
        WARN(medium->shape->origin.node->where,
             "%s runs into the PML, which under OpenFDTD's rules reflects from a lossy medium and can grow in a long "
             "run beside any; " CONVERT,
             koshi_shape_label(medium->shape).text);
    if (problem->plan.grid.wave_count && problem->pulse.rate * problem->pulse.middle < 2.5)
        WARN(key_position(problem, "plane_wave"),
             "the mesh is small against the wavelength, so OpenFDTD's rules cut off the start of the pulse, "
             "which moves results by several per cent; " CONVERT);
}

void koshi_check_painted(const koshi_problem *problem) {
    koshi_check_gaps(problem);
    koshi_check_facing(problem);
    check_periodic(problem);
    check_walls(problem);
    check_mirrors(problem);
    check_symmetry(problem);
    if (problem->model.openfdtd)
        check_openfdtd_faults(problem);
    if (problem->media.merged)
        WARN(key_position(problem, "materials"), "the 256 ids ran out, so some averaged media were merged with their "
                                                 "nearest; use fewer materials for full accuracy");
}
