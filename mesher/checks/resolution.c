#include "mesher/checks/resolution.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"

#include <math.h>

#define WARN(where, ...) koshi_warn(koshi_diagnostics_of(&problem->model), where, __VA_ARGS__)

static koshi_position key_position(const koshi_problem *problem, const char *key) {
    return koshi_where(problem->model.origin.node, key);
}

static double fewest_per_wavelength(const koshi_problem *problem, int *coarsest) {
    const koshi_model *model = &problem->model;
    const double wavelength = KOSHI_C0 / model->highest_frequency;
    double largest = 0;
    for (const koshi_axis *axis = problem->mesh.axes; axis < problem->mesh.axes + 3; axis++)
        largest = fmax(largest, koshi_must_resolve(axis) ? axis->largest : 0);
    double fewest = wavelength / largest;
    *coarsest = KOSHI_VACUUM;
    for (const koshi_solid *solid = problem->scene.geometry.solids;
         solid < problem->scene.geometry.solids + model->geometry.count; solid++) {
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
        if (koshi_pulse_strength(&problem->sources.pulse, frequency) < 1e-3)
            WARN(key_position(problem, "frequencies"),
                 "the pulse has almost no energy at %s, so results there are noise; narrow the band, or change the "
                 "pulse",
                 koshi_with_prefix(frequency, "Hz").text);
    }
    bool blamed_delay = false;
    for (const koshi_lumped *port = model->ports.items; port && port < model->ports.items + model->ports.count;
         port++) {
        const double periods = port->delay * model->highest_frequency;
        if (port->delay < -0.25 * problem->sources.pulse.middle)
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
    if (!blamed_delay && problem->schedule.step_limit * problem->mesh.dt <
                             problem->sources.pulse.end - 0.25 * problem->sources.pulse.middle)
        WARN(key_position(problem, "run"),
             "the run ends after %d steps, before the pulse does (at step %.0f); raise the step limit",
             problem->schedule.step_limit, problem->sources.pulse.end / problem->mesh.dt);
}

koshi_status koshi_require_energy(const koshi_problem *problem) {
    enum { LOOKS = 64 };
    const double faintest = 1e-4; /* of the spectrum's peak; single precision leaves little of that */
    const koshi_model *model = &problem->model;
    const koshi_pulse *pulse = &problem->sources.pulse;
    if (!model->pulse.origin.node || koshi_has_plane_wave(model))
        return KOSHI_OK;
    if (pulse->middle < 2 * problem->mesh.dt)
        return koshi_refuse(koshi_diagnostics_of(model), koshi_where(model->pulse.origin.node, "width"),
                            "a pulse of %s falls between time steps of %s, so it drives nothing; check its unit, or "
                            "leave 'width' out",
                            koshi_with_prefix(pulse->middle, "s").text, koshi_with_prefix(problem->mesh.dt, "s").text);
    const double low = model->lowest_frequency, high = model->highest_frequency;
    double strongest =
        pulse->carrier >= low && pulse->carrier <= high ? koshi_pulse_strength(pulse, pulse->carrier) : 0;
    for (int n = 0; n <= LOOKS; n++)
        strongest = fmax(strongest, koshi_pulse_strength(pulse, low + (high - low) * n / LOOKS));
    return strongest >= faintest
               ? KOSHI_OK
               : koshi_refuse(koshi_diagnostics_of(model), koshi_where(model->pulse.origin.node, "width"),
                              "a pulse of %s has no energy from %s to %s; check its unit, or leave 'width' out",
                              koshi_with_prefix(pulse->middle, "s").text, koshi_with_prefix(low, "Hz").text,
                              koshi_with_prefix(high, "Hz").text);
}

void koshi_check_resolution(const koshi_problem *problem) {
    check_wavelength(problem);
    check_slivers(problem);
    check_pulse(problem);
}
