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

/* The least order that a lattice without domain walls has below 1 / 1.3 of its critical temperature; 0 where that is
 * not known. The critical temperature of an antiferromagnet falls about as 1 - (h / hc)^2, with hc = 2 dimensions |J|.
 */
static double least_order(const koshi_ising_setting *setting, const koshi_ising_lattice *lattice) {
    bool compact = setting->coupling > 0 || (setting->coupling < 0 && lattice->has_two_colours);
    for (int axis = 0; axis < lattice->dimensions; axis++)
        compact = compact && lattice->size[axis] >= 16 &&
                  pow(2.0 * lattice->size[axis], lattice->dimensions) >= (double)lattice->sites;
    const double strain =
        setting->coupling < 0 ? fabs(setting->field / (2 * lattice->dimensions * setting->coupling)) : 0;
    if (!compact || !(setting->beta * fabs(setting->coupling) * (1 - strain * strain) >
                      1.3 * koshi_ising_critical_coupling(lattice->dimensions)))
        return 0;
    return (lattice->boundary == KOSHI_ISING_OPEN ? 0.6 : lattice->dimensions == 2 ? 0.9 : 0.75) * (1 - 0.3 * strain);
}

/* Local updates can take far longer than any run to remove a domain wall, or to turn a magnet towards a weak field,
 * and show no trend while they wait. */
static double trapping(const koshi_ising_result *row) {
    const koshi_ising_setting *setting = &row->setting;
    const koshi_ising_lattice *lattice = &row->lattice;
    const bool has_walls = row->value[KOSHI_ISING_ORDER] < least_order(setting, lattice);
    const bool opposes_field = setting->field != 0 && row->value[KOSHI_ISING_M] * copysign(1, setting->field) <
                                                          -ALARMING_DEVIATION * row->error[KOSHI_ISING_M];
    /* In equilibrium <m> = <|m| tanh(beta h N |m|)>, which a magnet that never turns over exceeds. */
    const double allowed =
        tanh(setting->beta * fabs(setting->field) * (double)lattice->sites) * row->value[KOSHI_ISING_ABS_M];
    const bool never_turns = setting->field != 0 && fabs(row->value[KOSHI_ISING_M]) - allowed >
                                                        ALARMING_DEVIATION * row->error[KOSHI_ISING_M] + 1e-9;
    return has_walls || opposes_field || never_turns ? 2 : 0;
}

static const struct {
    doubt_test *test;
    const char *reason;
} doubts[KOSHI_ISING_DOUBTS] = {{shortness, "too short"},
                                {haste, "short warm-up"},
                                {drift, "still drifting"},
                                {trapping, "trapped in a long-lived state"},
                                {distance_from_exact, "far from the exact energy"},
                                {stillness, "the energy never changed"}};

void koshi_ising_judge(koshi_ising_result *row) {
    row->doubts = 0;
    for (int d = 0; d < KOSHI_ISING_DOUBTS; d++)
        row->doubts |= (unsigned)(doubts[d].test(row) > 1) << d;
}

koshi_ising_reasons koshi_ising_reasons_of(const koshi_ising_result *row) {
    koshi_ising_reasons reasons = {""};
    for (int d = 0, length = 0; d < KOSHI_ISING_DOUBTS; d++)
        if (row->doubts >> d & 1)
            length += snprintf(reasons.text + length, sizeof reasons.text - (size_t)length, "%s%s", length ? "; " : "",
                               doubts[d].reason);
    return reasons;
}

static double isolation(const koshi_ising_result *row) {
    const double least_rate = 0.02;
    return least_rate / (row->exchange_rate + 1e-9);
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
    if (koshi_ising_has_schedule(model))
        return;
    const koshi_ising_algorithm algorithm = model->setting.algorithm;
    const bool clusters_help =
        (algorithm == KOSHI_ISING_METROPOLIS || algorithm == KOSHI_ISING_HEAT_BATH) &&
        (model->setting.coupling > 0 || (model->setting.field == 0 && results->lattice.has_two_colours));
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

    if ((found = find_worst(model, results, isolation)).row)
        koshi_warn(diag, model->tempering_where,
                   "tempering does little: at %s only %.2g %% of the exchanges with the next colder temperature "
                   "succeed; add temperatures between them",
                   found.place, 100 * found.row->exchange_rate);
}
