#include "kernels/fit/workbench.h"

#include "common/numbers.h"
#include "common/parallel.h"

#include <string.h>

koshi_status koshi_fit_make_workbenches(koshi_arena *arena, const koshi_fit_plan *plan, int threads,
                                        koshi_fit_workbench **out) {
    const size_t n = (size_t)plan->unknowns;
    KOSHI_NEW(arena, *out, threads);
    for (koshi_fit_workbench *bench = *out; bench < *out + threads; bench++) {
        const size_t scratch = koshi_fit_plan_scratch_bytes(plan);
        KOSHI_NEED(bench->scratch = koshi_allocate(
                       arena, scratch + (n * (n + 4) + KOSHI_CURVE_SEARCH_SPACE(n)) * sizeof(double), 1));
        bench->plan = plan;
        bench->reduce = KOSHI_SIMD_PICK(koshi_fit_reduce_doubles);
        bench->lower = memcpy((char *)bench->scratch + scratch, plan->lower, n * sizeof(double));
        bench->upper = memcpy(bench->lower + n, plan->upper, n * sizeof(double));
        bench->values = bench->upper + n;
        bench->variances = bench->values + n;
        bench->covariance = bench->variances + n;
        bench->space = bench->covariance + n * n;
        bench->rules = koshi_fit_host_rules(plan, KOSHI_FLOAT64);
        bench->rules.lower = bench->lower;
        bench->rules.upper = bench->upper;
    }
    return KOSHI_OK;
}

static void reduce(const koshi_fit_workbench *bench, int64_t curve, koshi_fit_stretch stretch, double *triangle) {
    stretch.columns = bench->plan->columns;
    stretch.origin = bench->plan->first[curve];
    stretch.scratch = bench->scratch;
    const unsigned saved = koshi_flush_subnormals();
    bench->reduce(&stretch, triangle);
    koshi_restore_subnormals(saved);
}

static void measure(koshi_fit_workbench *bench, int64_t curve, const double *values, bool with_derivatives) {
    const koshi_fit_plan *plan = bench->plan;
    double *triangle = bench->search.marquardt.measured;
    reduce(bench, curve,
           (koshi_fit_stretch){with_derivatives ? &plan->gradient : &plan->value, .end = koshi_fit_points(plan, curve),
                               .unknowns = values},
           with_derivatives ? triangle : &KOSHI_TRIANGLE_SQUARES(triangle, plan->unknowns));
}

koshi_fit_outcome koshi_fit_minimise(koshi_fit_workbench *bench, int64_t curve) {
    koshi_curve_search *search = &bench->search;
    koshi_curve_search_bind(search, &bench->rules, bench->plan->method == KOSHI_NELDER_MEAD, bench->space);
    koshi_curve_search_start(search, bench->values, bench->plan->offset);
    do
        measure(bench, curve, koshi_curve_search_trial(search), search->wants_derivatives);
    while (koshi_curve_search_advance(search));
    koshi_fit_outcome outcome;
    koshi_curve_search_finish(search, &outcome, bench->values, bench->variances, NULL);
    return outcome;
}

double *koshi_fit_linearise(koshi_fit_workbench *bench, int64_t curve, const double *values) {
    koshi_marquardt *m = &bench->search.marquardt;
    koshi_marquardt_bind(m, &bench->rules, bench->space);
    koshi_marquardt_start(m, values);
    measure(bench, curve, values, true);
    koshi_marquardt_accept(m);
    return m->linearised;
}

/* With shared unknowns, what all the curves together know of them takes the place of this curve's last rows. */
double koshi_fit_curve_covariance(koshi_fit_workbench *bench, const koshi_fit_solution *solution, int64_t curve) {
    const int n = bench->plan->unknowns, shared = bench->plan->shared;
    koshi_marquardt *m = &bench->search.marquardt;
    koshi_fit_linearise(bench, curve, solution->values + curve * n);
    if (shared > 0) {
        koshi_copy_reals(m->measured + KOSHI_TRIANGLE_SIZE(n) - KOSHI_TRIANGLE_SIZE(shared), solution->shared_triangle,
                         KOSHI_TRIANGLE_SIZE(shared));
        koshi_marquardt_accept(m);
    }
    const double inflation = koshi_marquardt_variances(m, bench->variances);
    koshi_marquardt_covariance(m, bench->variances, bench->covariance);
    return inflation;
}

void koshi_fit_residuals(koshi_fit_workbench *bench, int64_t curve, const double *values, int64_t begin, int64_t end,
                         double *out) {
    reduce(bench, curve,
           (koshi_fit_stretch){&bench->plan->value, .begin = begin, .end = end, .unknowns = values, .table = out},
           &(double){0});
}

typedef struct {
    void (*work)(void *context, int64_t index, int thread);
    void *context;
    int64_t begin, end, grain;
} batch;

static void work_on_grain(void *context, int64_t grain, int thread) {
    const batch *b = context;
    for (int64_t index = b->begin + grain * b->grain; index < b->end && index < b->begin + (grain + 1) * b->grain;
         index++)
        b->work(b->context, index, thread);
}

koshi_status koshi_fit_for_each(const koshi_fit_crew *crew, const char *doing, int64_t count, double cycles,
                                void (*work)(void *context, int64_t index, int thread), void *context) {
    const double grain_cycles = 3e5, batch_cycles = 3e8; /* on each thread: 0.1 ms and 0.1 s */
    batch b = {work, context, .grain = 1 + (int64_t)(grain_cycles / (cycles + 100))};
    const int64_t at_once = crew->threads * (1 + (int64_t)(batch_cycles / (cycles + 100)));
    for (; b.begin < count; b.begin = b.end) {
        b.end = b.begin + at_once < count ? b.begin + at_once : count;
        const int64_t grains = koshi_divide_up(b.end - b.begin, b.grain);
        koshi_parallel_for(grains < crew->threads ? (int)grains : crew->threads, grains, work_on_grain, &b);
        if (!koshi_report_progress(crew->progress, (double)b.end / (double)count, doing))
            return koshi_fit_interrupted(crew->arena->diag);
    }
    return KOSHI_OK;
}
