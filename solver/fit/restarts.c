/* Basin hopping. Each start is the best fit so far with something changed, and is followed down to its minimum. The
 * most useful change moves one term of a sum, such as a peak, to where the residuals are largest. */
#include "solver/fit/restarts.h"

#include "common/minimise.h"
#include "common/numbers.h"
#include "common/system.h"
#include "postproc/fit/structure.h"
#include "solver/fit/terms.h"

enum {
    USUAL_TRIES = 400,
    ROUND = 8,             /* starts that are drawn from one best fit, and followed at once */
    TRIES_TO_BE_SURE = 96, /* without a gain, once the residuals look like noise */
    MOST_ROWS = 4096,      /* of a longer curve, the search sees a sample */
    STEPS_FOR_A_TRY = 80
};
static const double most_cycles = 6e9; /* about two seconds of one core */
static const double suspect_score = 1; /* far below the limit for a warning, since a search costs little */

typedef struct {
    koshi_fit_crew crew;
    const koshi_fit_problem *problem;
    koshi_fit_plan plan; /* on the sample */
    koshi_model_terms terms;
    koshi_fit_workbench *benches;
    koshi_structure_test *test;
    uint64_t random;
    double *start, *best, squares;
    double *residuals, *misfit; /* at `best`: each point's, and the running total of their smoothed squares */
    double *tries;              /* [ROUND][unknown] */
    koshi_fit_outcome outcomes[ROUND];
} hopper;

/* SplitMix64. */
static double uniform(hopper *h) {
    uint64_t z = h->random += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static int pick(hopper *h, int count) {
    return (int)(uniform(h) * count);
}

static double decades(hopper *h, double low, double high) {
    return pow(10, low + (high - low) * uniform(h));
}

static void weigh_points(hopper *h) {
    const int points = (int)h->plan.first[1], parts = koshi_parts(h->problem), reach = parts * (1 + points / 200);
    koshi_fit_residuals(h->benches, 0, h->best, 0, points, h->residuals);
    for (int i = 0; i < points; i++) {
        double sum = 0;
        for (int near = i - reach; near <= i + reach; near += parts)
            sum += near >= 0 && near < points ? h->residuals[near] : 0;
        h->misfit[i] = (i ? h->misfit[i - 1] : 0) + sum * sum;
    }
}

/* Mostly where the best fit misses, and sometimes anywhere. */
static double draw_place(hopper *h, int axis) {
    const int points = (int)h->plan.first[1];
    int point = pick(h, points);
    if (uniform(h) < 0.8) {
        const double wanted = uniform(h) * h->misfit[points - 1];
        for (point = 0; point + 1 < points && h->misfit[point] < wanted;)
            point++;
    }
    return h->plan.columns[axis].values[point];
}

/* Anywhere between bounds; else within `reach` decades of the start or of the best value, or on the scale of 1 for an
 * unknown that starts at zero, such as a phase. */
static double draw_value(hopper *h, int k, double reach) {
    const double lower = h->plan.lower[k], upper = h->plan.upper[k];
    if (h->terms.axis[k] >= 0 && uniform(h) < 0.8)
        return draw_place(h, h->terms.axis[k]);
    if (isfinite(upper - lower) && uniform(h) < 0.5)
        return lower + (upper - lower) * uniform(h);
    const double base = uniform(h) < 0.7 ? h->start[k] : h->best[k];
    if (base == 0)
        return lower >= 0 ? KOSHI_PI * uniform(h) : KOSHI_PI * (2 * uniform(h) - 1);
    return base * decades(h, -reach, reach) * (lower < 0 && upper > 0 && uniform(h) < 0.1 ? -1 : 1);
}

static bool are_alike(const koshi_model_term *a, const koshi_model_term *b) {
    return a->count == b->count && a->place == b->place;
}

/* Its other unknowns start smaller than they were given, or than those of a like term: a peak that is too narrow and
 * low grows into place, while one that is too wide spreads over its neighbours. */
static void move_term(hopper *h, const koshi_model_term *term, double *values) {
    const koshi_model_term *other = &h->terms.terms[pick(h, h->terms.count)];
    const bool copies = are_alike(term, other) && uniform(h) < 0.7;
    for (int m = 0; m < term->count; m++) {
        const int k = term->members[m];
        const double like = copies ? copysign(h->best[other->members[m]], h->start[k]) : h->start[k];
        values[k] = m == term->place ? draw_place(h, h->terms.axis[k])
                    : like == 0      ? draw_value(h, k, 1)
                                     : like * decades(h, copies ? -0.7 : -1.3, 0.2);
    }
}

static void draw_start(hopper *h, double *values) {
    const int n = h->plan.unknowns;
    const koshi_model_term *term = &h->terms.terms[pick(h, h->terms.count)];
    const double kind = uniform(h);
    koshi_copy_reals(values, kind < 0.75 ? h->best : h->start, n);
    if (kind < 0.65 && term->place >= 0) {
        move_term(h, term, values);
    } else if (kind < 0.75) {
        for (int m = 0; m < term->count; m++)
            values[term->members[m]] =
                uniform(h) < 0.7 ? draw_value(h, term->members[m], 1.3) : h->start[term->members[m]];
    } else {
        const double reach = decades(h, -0.5, 0.5);
        for (int k = 0; k < n; k++)
            values[k] = draw_value(h, k, reach);
        for (term = h->terms.terms; kind < 0.9 && term < h->terms.terms + h->terms.count; term++)
            if (term->place >= 0)
                move_term(h, term, values);
    }
}

static void follow(void *context, int64_t index, int thread) {
    hopper *h = context;
    koshi_fit_workbench *bench = &h->benches[thread];
    double *values = h->tries + index * h->plan.unknowns;
    koshi_copy_reals(bench->values, values, h->plan.unknowns);
    h->outcomes[index] = koshi_fit_minimise(bench, 0);
    koshi_copy_reals(values, bench->values, h->plan.unknowns);
}

static double squares_at(hopper *h, const double *values) {
    for (int k = 0; k < h->plan.unknowns; k++)
        if (values[k] < h->plan.lower[k] || values[k] > h->plan.upper[k])
            return INFINITY;
    return KOSHI_TRIANGLE_SQUARES(koshi_fit_linearise(h->benches, 0, values), h->plan.unknowns);
}

static void keep_if_same_curve(hopper *h, const double *values) {
    if (squares_at(h, values) <= h->squares * (1 + 1e-9))
        koshi_copy_reals(h->best, values, h->plan.unknowns);
}

/* The size of a term, for putting like ones in order: its place, or else its last unknown, such as a lifetime. */
static double rank_of(const koshi_model_term *term, const double *values) {
    return values[term->members[term->place >= 0 ? term->place : term->count - 1]];
}

/* Of the fits that draw one curve, takes that whose signs and whose order of terms are those of the start. */
static void follow_the_start(hopper *h) {
    const int n = h->plan.unknowns;
    const koshi_model_term *terms = h->terms.terms, *end = terms + h->terms.count;
    for (const koshi_model_term *term = terms; term < end; term++)
        for (int first = 0; first < term->count; first++)
            for (int second = first; second < term->count; second++) {
                const int k = term->members[first], j = term->members[second];
                koshi_copy_reals(h->tries, h->best, n);
                h->tries[k] = -h->best[k];
                h->tries[j] = -h->best[j];
                if (h->best[k] * h->start[k] < 0 && h->best[j] * h->start[j] < 0)
                    keep_if_same_curve(h, h->tries);
            }
    for (int pass = 0; pass < h->terms.count; pass++)
        for (const koshi_model_term *a = terms; a < end; a++)
            for (const koshi_model_term *b = a + 1; b < end; b++) {
                if (!are_alike(a, b) ||
                    (rank_of(a, h->start) <= rank_of(b, h->start)) == (rank_of(a, h->best) <= rank_of(b, h->best)))
                    continue;
                koshi_copy_reals(h->tries, h->best, n);
                for (int m = 0; m < a->count; m++) {
                    h->tries[a->members[m]] = h->best[b->members[m]];
                    h->tries[b->members[m]] = h->best[a->members[m]];
                }
                keep_if_same_curve(h, h->tries);
            }
}

static koshi_status prepare(hopper *h, const koshi_fit_solution *solution) {
    koshi_arena *arena = h->crew.arena;
    const koshi_fit_plan *whole = &h->problem->plan;
    const int n = whole->unknowns;
    int64_t *first;
    KOSHI_NEW(arena, first, 2);
    KOSHI_TRY(koshi_sample_curve(arena, h->problem, 0, MOST_ROWS, &h->plan.columns, &first[1]));
    h->plan.first = first;
    h->plan.precision = KOSHI_FLOAT64;
    h->plan.max_steps = STEPS_FOR_A_TRY * (whole->method == KOSHI_NELDER_MEAD ? 3 * n : 1);
    h->plan.tolerance = 1e-4;
    KOSHI_TRY(koshi_find_terms(arena, &h->problem->residual, &h->terms));
    KOSHI_TRY(koshi_fit_make_workbenches(arena, &h->plan, h->crew.threads, &h->benches));
    KOSHI_TRY(koshi_make_structure_tests(arena, h->problem, h->benches, 1, &h->test));
    KOSHI_NEW(arena, h->start, (2 + ROUND) * n);
    KOSHI_NEW(arena, h->residuals, 2 * first[1]);
    h->best = h->start + n;
    h->tries = h->best + n;
    h->misfit = h->residuals + first[1];
    for (int k = 0; k < n; k++)
        h->start[k] = koshi_within_bounds(&h->benches->rules, k, whole->starts[k]);
    koshi_copy_reals(h->best, solution->values, n);
    h->squares = squares_at(h, h->best);
    return KOSHI_OK;
}

static koshi_status hop(hopper *h, koshi_fit_restarts *record) {
    const koshi_fit_run_keys *run = &h->problem->keys.run;
    const bool is_told = koshi_given(&run->origin, "restarts");
    const int n = h->plan.unknowns, most = is_told ? run->restarts : USUAL_TRIES;
    const double evaluation = koshi_fit_evaluation_cost(&h->plan, (double)h->plan.first[1]) + 10.0 * n * n * n;
    double cycles = 0;
    bool is_sure = false;
    for (int since_gain = 0; record->tried < most && (is_told || cycles < most_cycles) && !is_sure;) {
        const int count = koshi_min(ROUND, most - record->tried);
        weigh_points(h);
        for (int t = 0; t < count; t++)
            draw_start(h, h->tries + t * n);
        KOSHI_TRY(koshi_fit_for_each(&(koshi_fit_crew){h->crew.arena, &(koshi_progress){0}, h->crew.threads}, "", count,
                                     30 * evaluation, follow, h));
        record->tried += count;
        since_gain += count;
        for (int t = 0; t < count; t++) {
            cycles += h->outcomes[t].evaluations * evaluation;
            record->evaluations += h->outcomes[t].evaluations;
            if (h->outcomes[t].stop == KOSHI_STOP_NOT_FINITE || !(h->outcomes[t].squares < h->squares * (1 - 1e-6)))
                continue;
            since_gain = h->outcomes[t].squares < h->squares * (1 - 1e-4) ? 0 : since_gain;
            h->squares = h->outcomes[t].squares;
            koshi_copy_reals(h->best, h->tries + t * n, n);
        }
        is_sure = !is_told && since_gain >= TRIES_TO_BE_SURE &&
                  koshi_structure_score(h->test, 0, h->best, h->squares) < suspect_score;
        if (!koshi_report_progress(h->crew.progress,
                                   fmax((double)record->tried / most, is_told ? 0 : fmin(cycles / most_cycles, 1)),
                                   "trying other starts"))
            return koshi_fit_interrupted(h->crew.arena->diag);
    }
    return KOSHI_OK;
}

typedef enum { TRUSTED, SUSPECT, FAILED } verdict;

/* A fit is suspect when an unknown could as well be zero and belongs to a term with a place: a peak that fits noise. */
static koshi_status judge(const koshi_fit_crew *crew, const koshi_fit_results *results, verdict *out) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_solution *solution = &results->solution;
    const double squares = solution->outcomes->squares, dof = (double)(problem->plan.first[1] - problem->plan.unknowns);
    koshi_fit_workbench *bench;
    koshi_structure_test *test;
    koshi_model_terms terms;
    KOSHI_TRY(koshi_fit_make_workbenches(crew->arena, &problem->plan, 1, &bench));
    KOSHI_TRY(koshi_make_structure_tests(crew->arena, problem, bench, 1, &test));
    KOSHI_TRY(koshi_find_terms(crew->arena, &problem->residual, &terms));
    const double score = koshi_structure_score(test, 0, solution->values, squares);
    bool suspect = score > suspect_score || (koshi_knows_its_noise(problem) && squares > dof + 2 * sqrt(2 * dof));
    for (const koshi_model_term *term = terms.terms; term < terms.terms + terms.count; term++)
        for (int m = 0; m < term->count; m++) {
            const int k = term->members[m];
            const double error = sqrt(solution->variances[k] * koshi_variance_scale(results, 0));
            suspect = suspect || isnan(solution->variances[k]) ||
                      (term->place >= 0 && m != term->place && 4 * error > fabs(solution->values[k]));
        }
    const bool failed =
        !koshi_converged(solution->outcomes->stop) || koshi_doubt_of(results, 0, score) != KOSHI_NO_DOUBT;
    *out = failed ? FAILED : suspect || koshi_is_no_better_than_mean(problem, squares) ? SUSPECT : TRUSTED;
    return KOSHI_OK;
}

static koshi_status search(const koshi_fit_crew *crew, koshi_fit_results *results) {
    const koshi_fit_problem *problem = results->problem;
    koshi_fit_solution *solution = &results->solution, found;
    const int n = problem->plan.unknowns;
    verdict first;
    KOSHI_TRY(judge(crew, results, &first));
    if (first == TRUSTED && problem->keys.run.restarts == 0)
        return KOSHI_OK;
    hopper h = {*crew, problem, problem->plan};
    KOSHI_TRY(prepare(&h, solution));
    const double sampled = h.squares;
    results->restarts.first_rss = solution->outcomes->squares;
    KOSHI_TRY(hop(&h, &results->restarts));
    if (!(h.squares < sampled))
        return KOSHI_OK;
    follow_the_start(&h);
    koshi_fit_plan again = problem->plan;
    again.starts = h.best;
    again.precision = KOSHI_FLOAT64;
    KOSHI_TRY(koshi_fit_allocate_solution(crew->arena, &again, &found));
    KOSHI_TRY(koshi_fit_on_host(crew->arena, &again, &(koshi_device){KOSHI_DEVICE_CPU, .threads = crew->threads},
                                crew->progress, &found));
    /* A fit that passed its tests gives way only to one that is better by three standard deviations. */
    const double squares = found.outcomes->squares, dof = (double)(again.first[1] - n);
    const double noise = koshi_knows_its_noise(problem) ? 1 : squares / fmax(dof, 1);
    const double rounding = problem->plan.precision == KOSHI_FLOAT32 ? 1e-4 : 1e-6;
    const double gain = solution->outcomes->squares * (1 - rounding) - squares;
    if (!(gain > (first == FAILED ? 0 : 9 * noise + 1e-12 * koshi_squares_about_mean(problem, &again, 0, NULL))))
        return KOSHI_OK;
    results->restarts.improved = true;
    found.outcomes->evaluations += solution->outcomes->evaluations;
    *solution->outcomes = *found.outcomes;
    koshi_copy_reals(solution->values, found.values, n);
    koshi_copy_reals(solution->variances, found.variances, n);
    koshi_copy_reals(solution->covariance, found.covariance, n * n);
    return KOSHI_OK;
}

koshi_status koshi_search_from_other_starts(const koshi_fit_crew *crew, koshi_fit_results *results) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_run_keys *run = &problem->keys.run;
    const koshi_stop stop = results->solution.outcomes->stop;
    const bool took_its_steps =
        stop == KOSHI_STOP_MAX_STEPS && (koshi_given(&run->origin, "steps") || problem->plan.tolerance == 0);
    if (problem->data.is_batch || results->material || stop == KOSHI_STOP_NOT_FINITE ||
        (koshi_given(&run->origin, "restarts") ? run->restarts == 0 : took_its_steps))
        return KOSHI_OK;
    const double started = koshi_seconds();
    koshi_arena scratch = {.diag = crew->arena->diag};
    const koshi_status status = search(&(koshi_fit_crew){&scratch, crew->progress, crew->threads}, results);
    koshi_arena_release(&scratch);
    results->solution.solve_s += results->restarts.tried ? koshi_seconds() - started : 0;
    return status;
}
