/* Variable projection. Levenberg-Marquardt searches the shared unknowns alone, and at each of its trials every curve is
 * fitted in its own. The shared ones come last, so the last rows of a curve's triangle are its problem with its own
 * unknowns eliminated; merged over the curves, they are the Schur complement's factor. Time and memory are linear in
 * the curves, which are merged in order, so the number of threads changes no digit. */
#include "kernels/fit/joint.h"

#include "common/minimise.h"
#include "common/system.h"

#include <string.h>

typedef struct {
    const koshi_fit_plan *plan;
    koshi_fit_solution *solution; /* at the best trial so far */
    koshi_fit_workbench *benches;
    koshi_marquardt outer;
    int own; /* unknowns of each curve */
    /* At the trial in hand, for each curve. */
    double *values, *triangles;
    koshi_fit_outcome *outcomes;
} joint_search;

/* Those that have no value at the first trial are left out for good. */
static bool takes_part(const joint_search *j, int64_t curve) {
    return j->solution->outcomes[curve].stop != KOSHI_STOP_NOT_FINITE;
}

/* An unknown on a bound, or one that the curve does not determine, cannot follow the shared ones. */
static const double *eliminate_own(koshi_fit_workbench *bench, int own) {
    koshi_marquardt *m = &bench->search.marquardt;
    const int n = m->rules.unknowns;
    for (int k = 0; k < n; k++)
        m->held[k] = k < own && koshi_marquardt_blocked(m, k, -koshi_triangle_product(m->linearised, n, k, n));
    koshi_triangle_omit(m->factor, n, m->linearised, m->held, m->row);
    for (int k = 0; k < own; k++)
        if (m->held[k] == KOSHI_FREE && KOSHI_TRIANGLE_ROW(m->factor, n, k)[k] <= m->rules.resolution * m->length[k]) {
            m->held[k] = KOSHI_DEPENDENT;
            koshi_triangle_omit(m->factor, n, m->linearised, m->held, m->row);
        }
    return m->factor + KOSHI_TRIANGLE_SIZE(n) - KOSHI_TRIANGLE_SIZE(n - own);
}

static void fit_curve(void *context, int64_t curve, int thread) {
    const joint_search *j = context;
    koshi_fit_workbench *bench = &j->benches[thread];
    const int n = j->plan->unknowns, shared = j->plan->shared, size = KOSHI_TRIANGLE_SIZE(shared);
    if (!takes_part(j, curve))
        return;
    koshi_copy_reals(bench->values, j->solution->values + curve * n, n);
    for (int k = j->own; k < n; k++)
        bench->values[k] = bench->lower[k] = bench->upper[k] = j->outer.trial[k - j->own];
    j->outcomes[curve] = koshi_fit_minimise(bench, curve);
    koshi_copy_reals(j->values + curve * n, bench->values, n);
    koshi_copy_reals(j->triangles + curve * size, eliminate_own(bench, j->own), size);
}

static void merge_curves(joint_search *j) {
    const int shared = j->plan->shared;
    koshi_triangle_clear(j->outer.measured, shared);
    for (int64_t curve = 0; curve < j->plan->curves; curve++) {
        koshi_fit_outcome *kept = &j->solution->outcomes[curve];
        if (j->outer.tally.evaluations == 0 && j->outcomes[curve].stop == KOSHI_STOP_NOT_FINITE)
            kept->stop = KOSHI_STOP_NOT_FINITE;
        if (!takes_part(j, curve))
            continue;
        kept->evaluations += j->outcomes[curve].evaluations;
        koshi_triangle_merge(j->outer.measured, shared, j->triangles + curve * KOSHI_TRIANGLE_SIZE(shared), NULL,
                             j->outer.row);
    }
}

static void keep_trial(const joint_search *j) {
    const int n = j->plan->unknowns;
    for (int64_t curve = 0; curve < j->plan->curves; curve++)
        if (takes_part(j, curve)) {
            koshi_copy_reals(j->solution->values + curve * n, j->values + curve * n, n);
            j->solution->outcomes[curve].squares = j->outcomes[curve].squares;
            j->solution->outcomes[curve].stop = j->outcomes[curve].stop;
        }
}

static void finish_curve(void *context, int64_t curve, int thread) {
    const joint_search *j = context;
    const int n = j->plan->unknowns;
    koshi_fit_outcome *outcome = &j->solution->outcomes[curve];
    if (!takes_part(j, curve))
        return;
    outcome->inflation = (float)koshi_fit_curve_covariance(&j->benches[thread], j->solution, curve);
    koshi_copy_reals(j->solution->variances + curve * n, j->benches[thread].variances, n);
    outcome->steps = j->outer.tally.steps;
    outcome->stop = koshi_converged(j->outer.tally.stop) ? outcome->stop : j->outer.tally.stop;
}

static void start(joint_search *j, double *space) {
    const koshi_fit_plan *plan = j->plan;
    koshi_search_rules rules = koshi_fit_host_rules(plan, KOSHI_FLOAT64);
    rules.unknowns = plan->shared;
    rules.lower += j->own;
    rules.upper += j->own;
    koshi_marquardt_bind(&j->outer, &rules, space);
    memcpy(j->solution->values, plan->starts, (size_t)plan->curves * (size_t)plan->unknowns * sizeof(double));
    double *mean = j->outer.step, counted = 0;
    for (int64_t curve = 0; curve < plan->curves; curve++) {
        const double *own = plan->starts + curve * plan->unknowns + j->own;
        bool is_sound = koshi_fit_points(plan, curve) >= (j->own ? j->own : 1);
        for (int k = 0; k < plan->shared; k++)
            is_sound = is_sound && isfinite(own[k]);
        j->solution->outcomes[curve] =
            (koshi_fit_outcome){.stop = is_sound ? KOSHI_STOP_RUNNING : KOSHI_STOP_NOT_FINITE};
        counted += is_sound;
        for (int k = 0; is_sound && k < plan->shared; k++)
            mean[k] += (own[k] - mean[k]) / counted;
    }
    koshi_marquardt_start(&j->outer, mean);
}

static koshi_status search(const koshi_fit_crew *crew, const koshi_fit_plan *plan, koshi_fit_solution *solution) {
    const int size = KOSHI_TRIANGLE_SIZE(plan->shared);
    const double cycles = koshi_fit_cost(plan) / (double)plan->curves;
    joint_search j = {plan, solution, .own = plan->unknowns - plan->shared};
    double *space, *tried;
    KOSHI_TRY(koshi_fit_make_workbenches(crew->arena, plan, crew->threads, &j.benches));
    KOSHI_NEW(crew->arena, space, KOSHI_MARQUARDT_SPACE(plan->shared));
    KOSHI_NEW(crew->arena, tried, plan->shared);
    KOSHI_NEW(crew->arena, j.values, plan->curves * plan->unknowns);
    KOSHI_NEW(crew->arena, j.triangles, plan->curves * size);
    KOSHI_NEW(crew->arena, j.outcomes, plan->curves);
    start(&j, space);
    for (bool going = true; going;) {
        KOSHI_TRY(koshi_fit_for_each(crew, "fitting", plan->curves, cycles, fit_curve, &j));
        merge_curves(&j);
        koshi_copy_reals(tried, j.outer.trial, plan->shared);
        going = koshi_marquardt_advance(&j.outer);
        bool was_accepted = true;
        for (int k = 0; k < plan->shared; k++)
            was_accepted = was_accepted && tried[k] == j.outer.best[k];
        if (was_accepted)
            keep_trial(&j);
    }
    koshi_copy_reals(solution->shared_triangle, j.outer.linearised, size);
    return koshi_fit_for_each(crew, "fitting", plan->curves, cycles / 8, finish_curve, &j);
}

koshi_status koshi_fit_jointly(const koshi_fit_crew *crew, const koshi_fit_plan *plan, koshi_fit_solution *solution) {
    const double started = koshi_seconds();
    koshi_arena scratch = {.diag = crew->arena->diag};
    const koshi_status status = search(&(koshi_fit_crew){&scratch, crew->progress, crew->threads}, plan, solution);
    koshi_arena_release(&scratch);
    solution->solve_s += koshi_seconds() - started;
    return status;
}
