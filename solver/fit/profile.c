/* An unknown is held at one value after another, and the others are fitted again. An end of its interval is where rss
 * has risen by t^2 times the variance of a residual, with Student's t where that variance is estimated (the F test).
 * The root of the rise is nearly linear in the unknown, so secants find it in a few fits. */
#include "solver/fit/profile.h"

#include "kernels/fit/joint.h"
#include "postproc/fit/student.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

typedef struct {
    const koshi_fit_crew *crew;
    koshi_fit_results *results;
    koshi_fit_workbench *benches;
    double *insides;       /* [thread][unknown] */
    atomic_llong undercut; /* ends on whose way the fit improved */
    koshi_status status;
} profiler;

/* One end of one interval. */
typedef struct path {
    profiler *profiler;
    int64_t curve;
    int unknown, thread;
    double least, scale, factor; /* rss; the variance of a residual; t */
    /* The least rss with the unknown at `value`. A fit under `limit` is the next one's start. */
    double (*squares_at)(const struct path *path, double value, double limit);
    koshi_fit_plan *joint_plan;
} path;

static double refit_curve(const path *p, double value, double limit) {
    koshi_fit_workbench *bench = &p->profiler->benches[p->thread];
    const int n = bench->plan->unknowns, k = p->unknown;
    double *inside = p->profiler->insides + p->thread * n;
    koshi_copy_reals(bench->values, inside, n);
    bench->values[k] = bench->lower[k] = bench->upper[k] = value;
    const koshi_fit_outcome outcome = koshi_fit_minimise(bench, p->curve);
    bench->lower[k] = bench->plan->lower[k];
    bench->upper[k] = bench->plan->upper[k];
    if (outcome.squares < limit)
        koshi_copy_reals(inside, bench->values, n);
    return outcome.squares;
}

static double refit_jointly(const path *p, double value, double limit) {
    profiler *self = p->profiler;
    const koshi_fit_plan *plan = p->joint_plan;
    koshi_arena scratch = {.diag = self->crew->arena->diag};
    koshi_fit_solution found;
    ((double *)plan->lower)[p->unknown] = ((double *)plan->upper)[p->unknown] = value;
    if (self->status == KOSHI_OK)
        self->status = koshi_fit_allocate_solution(&scratch, plan, &found);
    if (self->status == KOSHI_OK)
        self->status = koshi_fit_jointly(self->crew, plan, &found);
    double squares = self->status == KOSHI_OK ? 0 : NAN;
    for (int64_t curve = 0; self->status == KOSHI_OK && curve < plan->curves; curve++)
        if (koshi_state_of_curve(self->results, curve) < KOSHI_CURVE_NOT_FINITE)
            squares += found.outcomes[curve].stop == KOSHI_STOP_NOT_FINITE ? NAN : found.outcomes[curve].squares;
    if (self->status == KOSHI_OK && squares < limit)
        memcpy((double *)plan->starts, found.values, (size_t)plan->curves * (size_t)plan->unknowns * sizeof(double));
    koshi_arena_release(&scratch);
    return squares;
}

/* A bound ends the interval if it comes first, and so does the edge of the model's domain. Infinite if nothing does. */
static double find_end(const path *p, int direction) {
    enum { MOST_FITS = 80 };
    const koshi_fit_results *results = p->profiler->results;
    const koshi_fit_plan *plan = &results->problem->plan;
    const int64_t at = p->curve * plan->unknowns + p->unknown;
    const double best = results->solution.values[at], error = sqrt(results->solution.variances[at] * p->scale);
    const double bound = (direction < 0 ? plan->lower : plan->upper)[p->unknown], room = fabs(bound - best);
    if (!(p->scale * p->factor > 0))
        return p->scale == 0 ? best : NAN;
    /* Distances from the best value, and the root of the rise there less t. */
    double inside = 0, below = -p->factor, outside = INFINITY, above = NAN;
    double next = isfinite(error) && error > 0 ? p->factor * error : best != 0 ? fabs(best) / 10 : 1;
    next = fmin(next, fmax(fabs(best) / 2, next / 16)); /* not at one stride past zero, where many models have a pole */
    const double farthest = 1e8 * fmax(next, fabs(best));
    bool was_undercut = false;
    for (int fit = 0, last_side = 0; fit < MOST_FITS && inside < room && inside < farthest; fit++) {
        next = fmin(next, room);
        const double squares = p->squares_at(p, next == room ? bound : best + direction * next,
                                             p->least + p->scale * p->factor * p->factor);
        const double rise = (squares - p->least) / p->scale, excess = sqrt(fmax(rise, 0)) - p->factor;
        if (rise < -0.1 && !was_undercut) {
            was_undercut = true;
            atomic_fetch_add(&p->profiler->undercut, 1);
        }
        if (!isfinite(rise)) {
            next = (inside + next) / 2;
            continue;
        }
        if (fabs(excess) < 1e-6 * p->factor)
            return best + direction * next;
        const int side = excess < 0 ? -1 : 1;
        const double slope = (excess - below) / (next - inside);
        *(side < 0 ? &inside : &outside) = next;
        *(side < 0 ? &below : &above) = excess;
        *(side < 0 ? &above : &below) /= side == last_side && isfinite(outside) ? 2 : 1; /* the Illinois rule */
        last_side = side;
        next = isfinite(outside) ? inside + (outside - inside) * below / (below - above)
                                 : inside + (slope > 0 ? fmin(-below / slope, 3 * inside) : 3 * inside);
    }
    return inside >= room ? bound : inside >= farthest ? direction * INFINITY : best + direction * inside;
}

static double factor_for(const koshi_fit_problem *problem, int64_t dof) {
    return koshi_coverage_factor(problem->keys.confidence, koshi_knows_its_noise(problem) ? INFINITY : (double)dof);
}

static void profile_end(void *context, int64_t end, int thread) {
    profiler *self = context;
    const koshi_fit_results *results = self->results;
    const koshi_fit_plan *plan = &results->problem->plan;
    const int n = plan->unknowns;
    const int64_t curve = end / 2 / n;
    if (koshi_state_of_curve(results, curve) >= KOSHI_CURVE_NOT_FINITE)
        return;
    /* Measured again, since the solution's may come from float32. */
    const double *best = results->solution.values + curve * n;
    const double least = KOSHI_TRIANGLE_SQUARES(koshi_fit_linearise(&self->benches[thread], curve, best), n);
    const path p = {self,
                    curve,
                    (int)(end / 2 % n),
                    thread,
                    least,
                    koshi_variance_scale(results, curve),
                    factor_for(results->problem, koshi_curve_dof(plan, curve)),
                    refit_curve};
    koshi_copy_reals(self->insides + thread * n, best, n);
    results->intervals[end] = find_end(&p, end % 2 ? 1 : -1);
}

static koshi_status profile_shared(profiler *self) {
    const koshi_fit_results *results = self->results;
    const koshi_fit_plan *whole = &results->problem->plan;
    const int n = whole->unknowns;
    koshi_fit_plan plan = *whole;
    double *starts, *limits;
    KOSHI_NEW(self->crew->arena, starts, plan.curves * n);
    KOSHI_NEW(self->crew->arena, limits, 2 * n);
    plan.starts = starts;
    plan.lower = limits;
    plan.upper = limits + n;
    path p = {self,
              .least = results->rss,
              .scale = koshi_variance_scale(results, 0),
              .factor = factor_for(results->problem, results->dof),
              .squares_at = refit_jointly,
              .joint_plan = &plan};
    while (p.curve + 1 < plan.curves && koshi_state_of_curve(results, p.curve) >= KOSHI_CURVE_NOT_FINITE)
        p.curve++;
    for (int end = 2 * (n - plan.shared); end < 2 * n; end++) {
        memcpy(starts, results->solution.values, (size_t)plan.curves * (size_t)n * sizeof(double));
        koshi_copy_reals(limits, whole->lower, n);
        koshi_copy_reals(limits + n, whole->upper, n);
        p.unknown = end / 2;
        const double value = find_end(&p, end % 2 ? 1 : -1);
        KOSHI_TRY(self->status);
        for (int64_t curve = 0; curve < plan.curves; curve++)
            results->intervals[2 * curve * n + end] = value;
    }
    return KOSHI_OK;
}

koshi_status koshi_find_profile_intervals(const koshi_fit_crew *crew, koshi_fit_results *results) {
    const koshi_fit_plan *plan = &results->problem->plan;
    const int64_t ends = 2 * plan->curves * plan->unknowns;
    profiler self = {crew, results};
    KOSHI_NEW(crew->arena, results->intervals, ends);
    for (int64_t end = 0; end < ends; end++)
        results->intervals[end] = NAN;
    KOSHI_TRY(koshi_fit_make_workbenches(crew->arena, plan, crew->threads, &self.benches));
    KOSHI_NEW(crew->arena, self.insides, crew->threads * plan->unknowns);
    KOSHI_TRY(plan->shared ? profile_shared(&self)
                           : koshi_fit_for_each(crew, "profiling", ends,
                                                4 * koshi_fit_cost(plan) / (double)plan->curves, profile_end, &self));
    if (self.undercut > 0)
        koshi_warn(
            crew->arena->diag, koshi_where(results->problem->keys.origin.node, "profile"),
            "%" PRId64
            " of the profiles passed through a better fit, so the result is not the least minimum; try other starts",
            (int64_t)self.undercut);
    return KOSHI_OK;
}
