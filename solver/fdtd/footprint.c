#include "solver/fdtd/footprint.h"

#include "mesher/plan/synthesis.h"
#include "postproc/fdtd/waveforms.h"

enum { COMPLEX = 16, FLOAT_COMPLEX = 8, PRINTED = 17 }; /* bytes of a number; the last with 12 digits in a table */

static double near_field_values(const koshi_monitors *monitors) {
    double values = 0;
    for (const koshi_region *region = monitors->regions; region && region < monitors->regions + monitors->region_count;
         region++)
        values += 3.0 * region->frequencies.count * region->patches->size[0] * region->patches->size[1] *
                  region->patches->size[2];
    return values;
}

/* Each cell's power and its three layers of SAR, at each frequency. */
static double sar_bytes(const koshi_problem *problem) {
    const koshi_region *box = &problem->monitors.interiors[KOSHI_E];
    const double cells = (double)box->patches->size[0] * box->patches->size[1] * box->patches->size[2];
    return koshi_has_output(&problem->model, KOSHI_SAR) ? 4 * sizeof(float) * cells * box->frequencies.count : 0;
}

double koshi_stepping_bytes(const koshi_problem *problem) {
    return koshi_copy_count(&problem->lighting) * koshi_plan_bytes(&problem->plan) +
           koshi_waveform_bytes(&problem->lighting, &problem->sources.pulse);
}

koshi_footprint koshi_forecast_footprint(const koshi_problem *problem, double steps) {
    enum { MOST_FIELD_ROWS = 500000, FIELD_COLUMNS = 12, PORT_COLUMNS = 6, FIELD_COPIES = 3 };
    const koshi_model *model = &problem->model;
    const double runs = problem->schedule.excitations, signals = problem->branches.signal_count;
    const double ports = model->ports.count, frequencies = fmax(1, model->frequencies.count);
    const double samples = runs * steps * signals,
                 entries = !model->together || ports == 1 ? frequencies * ports * ports : 0;
    const double values = runs * near_field_values(&problem->monitors), plan = koshi_plan_bytes(&problem->plan);
    const double tables = fmin(samples + 2 * runs * steps, KOSHI_MOST_WAVEFORM_NUMBERS) + 2 * entries +
                          PORT_COLUMNS * frequencies * (ports + runs * model->probes.count) +
                          FIELD_COLUMNS * fmin(values / 3, runs * problem->monitors.region_count * MOST_FIELD_ROWS);
    const double checkpoints = steps < problem->schedule.step_limit ? 0 : sizeof(double) * samples + runs * plan;
    const double extrapolated =
        model->run.decay > 0 && !model->openfdtd ? FLOAT_COMPLEX * (double)problem->plan.spectra_size : 0;
    const double headroom = 1.5; /* the signals' arrays grow by doubling */
    return (koshi_footprint){headroom * sizeof(double) * samples + COMPLEX * (runs * frequencies * signals + entries),
                             2 * FLOAT_COMPLEX * values + runs * sar_bytes(problem) + extrapolated,
                             sizeof(double) * samples + FIELD_COPIES * FLOAT_COMPLEX * values + PRINTED * tables +
                                 checkpoints + runs * sar_bytes(problem)};
}
