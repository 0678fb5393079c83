#include "mesher/checks/magnitudes.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"

#include <math.h>

#define WARN(where, ...) koshi_warn(koshi_diagnostics_of(&problem->model), where, __VA_ARGS__)

/* In a file of millimetres and gigahertz, a bare 2 is easily meant as picofarads. */
static void check_load(const koshi_problem *problem, const koshi_lumped *load) {
    const double open_ohm = 1e8, short_ohm = 1e-7, omega = 2 * KOSHI_PI * problem->model.highest_frequency;
    if (omega * load->inductance > open_ohm)
        WARN(koshi_where(load->origin.node, "inductance"),
             "%s is an open circuit in this band; a bare number is in henries, so give its unit, as in 10 nH",
             koshi_with_prefix(load->inductance, "H").text);
    if (omega * load->capacitance * short_ohm > 1)
        WARN(koshi_where(load->origin.node, "capacitance"),
             "%s is a short circuit in this band; a bare number is in farads, so give its unit, as in 2 pF",
             koshi_with_prefix(load->capacitance, "F").text);
}

static void check_poles(const koshi_problem *problem, const koshi_resonance *poles, int count) {
    const double x_rays_hz = 1e17, most_periods = 1e7;
    for (const koshi_resonance *pole = poles; pole && pole < poles + count; pole++)
        if (pole->origin.node && fmax(pole->frequency, pole->linewidth) > x_rays_hz)
            WARN(pole->origin.node->where,
                 "this pole has a frequency of %.3g Hz, among X-rays; a bare number is in the file's unit, so give "
                 "its own, as in 2e15 Hz",
                 fmax(pole->frequency, pole->linewidth));
        else if (pole->origin.node && pole->relaxation_time * problem->model.lowest_frequency > most_periods)
            WARN(pole->origin.node->where,
                 "a relaxation time of %s has no effect in this band; give its unit, as in 8 ps",
                 koshi_with_prefix(pole->relaxation_time, "s").text);
}

/* The law of a loss tangent carries `epsilon` over any distance from its frequency, and changes it on the way. */
static void check_datum(const koshi_problem *problem, const koshi_material *material) {
    const double most_decades = 5, centre = koshi_band_centre(&problem->model);
    if (koshi_given(&material->origin, "frequency") && material->loss_tangent > 0 &&
        fabs(log10(material->frequency / centre)) > most_decades)
        WARN(koshi_where(material->origin.node, "frequency"),
             "%.3g Hz is so far from the band that the permittivity there is %.3g; a bare number is in the file's "
             "unit, so give its own, as in 10 GHz",
             material->frequency, creal(koshi_permittivity(material, centre)));
}

static double smallest_cell_in(const koshi_mesh *mesh, const koshi_solid *solid) {
    int low[3], high[3];
    double smallest = INFINITY;
    koshi_nodes_around(mesh, solid, low, high);
    for (int a = 0; a < 3; a++)
        for (int cell = low[a]; cell < koshi_min(high[a], mesh->axes[a].cells); cell++)
            smallest = fmin(smallest, koshi_cell_width(&mesh->axes[a], cell));
    return smallest;
}

/* A metal's loss comes from its surface resistance, but that of any other conductor from the field inside it. */
static bool check_skin(const koshi_problem *problem, const koshi_solid *solid) {
    const koshi_material *material = &problem->model.materials.items[solid->material];
    const double frequency = koshi_band_centre(&problem->model);
    const double complex index = csqrt(koshi_permittivity(material, frequency) * material->permeability);
    const double depth = KOSHI_C0 / (2 * KOSHI_PI * frequency * fabs(cimag(index)));
    for (int a = 0; a < 3; a++)
        if (!(solid->high[a] - solid->low[a] > depth))
            return false;
    const double cell = smallest_cell_in(&problem->mesh, solid);
    if (!(cell > 1.5 * depth && isfinite(cell)))
        return false;
    WARN(solid->shape->origin.node->where,
         "the skin depth in %s is %s at %s, under a cell, so its loss comes out too low; refine the mesh at its "
         "surface",
         material->origin.name, koshi_with_prefix(depth, "m").text, koshi_with_prefix(frequency, "Hz").text);
    return true;
}

void koshi_check_magnitudes(const koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    bool has_warned[KOSHI_IDS] = {false};
    for (int n = 0; n < model->loads.count; n++)
        if (!model->loads.items[n].is_incidental)
            check_load(problem, &model->loads.items[n]);
    for (const koshi_material *m = model->materials.items; m < model->materials.items + model->materials.count; m++) {
        check_datum(problem, m);
        check_poles(problem, m->debye.items, m->debye.count);
        check_poles(problem, m->drude.items, m->drude.count);
        check_poles(problem, m->lorentz.items, m->lorentz.count);
    }
    for (const koshi_solid *solid = problem->scene.geometry.solids;
         solid < problem->scene.geometry.solids + model->geometry.count; solid++)
        if (solid->material > KOSHI_CONDUCTOR && !model->openfdtd && !has_warned[solid->material])
            has_warned[solid->material] = check_skin(problem, solid);
}
