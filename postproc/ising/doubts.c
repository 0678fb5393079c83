#include "postproc/ising/doubts.h"

#include "postproc/ising/exact.h"

#include <math.h>
#include <stdio.h>

enum { TAUS_FOR_ERRORS = 200, TAUS_FOR_WARMUP = 5, ALARMING_DEVIATION = 6 };

/* Each test gives how far a row is past its limit: over 1 is a doubt. */
typedef double doubt_test(const koshi_ising_result *row);

static double measured_steps(const koshi_ising_result *row) {
    return (double)row->setting.steps * row->replicas;
}

static double needed_steps(const koshi_ising_result *row) {
    return TAUS_FOR_ERRORS * fmax(row->tau, 0.5);
}

static double shortness(const koshi_ising_result *row) {
    return needed_steps(row) / measured_steps(row);
}

static double haste(const koshi_ising_result *row) {
    return TAUS_FOR_WARMUP * row->tau / fmax((double)row->setting.warmup, 1e-3);
}

static double drift(const koshi_ising_result *row) {
    return row->drift / ALARMING_DEVIATION;
}

static double stillness(const koshi_ising_result *row) {
    const bool has_energy = (row->setting.coupling != 0 && row->lattice.bonds > 0) || row->setting.field != 0;
    return has_energy && row->error[KOSHI_ISING_E] == 0 ? 2 : 0;
}

static double distance_from_exact(const koshi_ising_result *row) {
    const double miss = fabs(row->value[KOSHI_ISING_E] - koshi_ising_exact_finite(&row->setting, KOSHI_ISING_E));
    return row->error[KOSHI_ISING_E] > 0 ? miss / row->error[KOSHI_ISING_E] / ALARMING_DEVIATION : 0;
}

/* Local updates can take far longer than any run to remove a domain wall, or to turn a magnet towards a weak field,
 * and show no trend while they wait. Well below the transition a compact ferromagnet has |m| over 0.7. */
static double trapping(const koshi_ising_result *row) {
    const koshi_ising_setting *setting = &row->setting;
    const koshi_ising_lattice *lattice = &row->lattice;
    bool compact = true;
    for (int axis = 0; axis < lattice->dimensions; axis++)
        compact = compact && lattice->size[axis] >= 16 &&
                  pow(2.0 * lattice->size[axis], lattice->dimensions) >= (double)lattice->sites;
    const bool ordered = setting->beta * setting->coupling > 1.3 * koshi_ising_critical_coupling(lattice->dimensions);
    const bool has_walls = compact && ordered && row->value[KOSHI_ISING_ABS_M] < 0.6;
    const bool opposes_field =
        row->value[KOSHI_ISING_M] * copysign(1, setting->field) < -ALARMING_DEVIATION * row->error[KOSHI_ISING_M];
    /* In equilibrium <m> = <|m| tanh(beta h N |m|)>, which a magnet that never turns over exceeds. */
    const double allowed =
        tanh(setting->beta * fabs(setting->field) * (double)lattice->sites) * row->value[KOSHI_ISING_ABS_M];
    const bool never_turns = setting->field != 0 && fabs(row->value[KOSHI_ISING_M]) - allowed >
                                                        ALARMING_DEVIATION * row->error[KOSHI_ISING_M] + 1e-9;
    return has_walls || opposes_field || never_turns ? 2 : 0;
}

typedef struct {
    const koshi_ising_result *row; /* NULL if none is in doubt */
    char place[120];
} doubt;

static doubt find_worst(const koshi_ising_model *model, const koshi_ising_result *results, doubt_test *test) {
    doubt found = {0};
    double worst = 1;
    int count = 0;
    for (const koshi_ising_result *row = results; row < results + model->beta.count; row++) {
        const double excess = test(row);
        count += excess > 1;
        if (excess > worst) {
            worst = excess;
            found.row = row;
        }
    }
    if (found.row) {
        const int length = snprintf(found.place, sizeof found.place, "T = %.5g (beta = %.5g)", found.row->temperature,
                                    found.row->setting.beta);
        if (count > 1)
            snprintf(found.place + length, sizeof found.place - (size_t)length, ", the worst of %d temperatures,",
                     count);
    }
    return found;
}

void koshi_ising_raise_doubts(koshi_diagnostics *diag, const koshi_ising_model *model,
                              const koshi_ising_result *results) {
    const koshi_ising_algorithm algorithm = model->setting.algorithm;
    const bool clusters_help =
        (algorithm == KOSHI_ISING_METROPOLIS || algorithm == KOSHI_ISING_HEAT_BATH) && model->setting.coupling > 0;
    const char *remedy = clusters_help ? ", or use 'algorithm: swendsen_wang'" : "";
    doubt found = find_worst(model, results, shortness);
    if (found.row)
        koshi_warn(diag, model->steps_where,
                   "the run is too short to trust its error bars: at %s it spans under %d autocorrelation times; raise "
                   "'steps' to %.0f or more%s",
                   found.place, TAUS_FOR_ERRORS, 1.1 * needed_steps(found.row) / model->replicas, remedy);

    if ((found = find_worst(model, results, haste)).row)
        koshi_warn(
            diag, model->warmup_where,
            "the lattice may not be thermalised: at %s the autocorrelation time is %.3g steps; raise 'warmup' to "
            "%.0f or more%s",
            found.place, found.row->tau, ceil(4 * TAUS_FOR_WARMUP * found.row->tau), remedy);
    else if ((found = find_worst(model, results, drift)).row)
        koshi_warn(
            diag, model->warmup_where,
            "the lattice is not yet thermalised: at %s the start of the measurements is %.0f standard errors from "
            "their second half; raise 'warmup'%s",
            found.place, found.row->drift, remedy);

    if ((found = find_worst(model, results, trapping)).row)
        koshi_warn(diag, model->warmup_where,
                   "the lattice is not thermalised: at %s it is caught in a long-lived state, with domain walls or a "
                   "magnetisation that does not answer the field; use '%s'",
                   found.place, clusters_help ? "algorithm: swendsen_wang" : "start: cold");
    else if ((found = find_worst(model, results, distance_from_exact)).row)
        koshi_warn(
            diag, model->warmup_where,
            "the lattice is not thermalised: at %s e = %.6g, but exactly it is %.6g; raise 'warmup' and 'steps'%s",
            found.place, found.row->value[KOSHI_ISING_E], koshi_ising_exact_finite(&found.row->setting, KOSHI_ISING_E),
            remedy);

    if ((found = find_worst(model, results, stillness)).row)
        koshi_warn(diag, model->steps_where,
                   "at %s the energy never changed, so errors of zero mean only that no excitation was seen; raise "
                   "'steps' or the temperature",
                   found.place);
}
