#include "postproc/fit/results.h"

#include "common/minimise.h"
#include "common/numbers.h"
#include "common/parallel.h"
#include "postproc/fit/structure.h"
#include "postproc/fit/warnings.h"

#include <math.h>

const char *const koshi_curve_state_names[] = {"converged", "max_steps", "stalled", "not_finite", "too_few_points"};
const char *const koshi_fit_doubt_names[] = {"", "structure", "chi_square"};

/* The terms of g' C g cancel by as much as the variances are inflated, and past this only rounding is left. */
static const double most_inflation = 1e13;

koshi_curve_state koshi_state_of_curve(const koshi_fit_results *results, int64_t curve) {
    const koshi_fit_plan *plan = &results->problem->plan;
    const koshi_stop stop = results->solution.outcomes[curve].stop;
    return koshi_curve_dof(plan, curve) < 0 || koshi_fit_points(plan, curve) == 0 ? KOSHI_CURVE_TOO_FEW_POINTS
           : koshi_converged(stop)                                                ? KOSHI_CURVE_CONVERGED
           : stop == KOSHI_STOP_MAX_STEPS                                         ? KOSHI_CURVE_MAX_STEPS
           : stop == KOSHI_STOP_STALLED                                           ? KOSHI_CURVE_STALLED
                                                                                  : KOSHI_CURVE_NOT_FINITE;
}

koshi_fit_doubt koshi_doubt_of(const koshi_fit_results *results, int64_t curve, double score) {
    const double dof = (double)koshi_curve_dof(&results->problem->plan, curve);
    const bool misses = koshi_knows_its_noise(results->problem) && dof > 0 &&
                        results->solution.outcomes[curve].squares / dof > 2 + 5 * sqrt(2 / dof);
    return koshi_state_of_curve(results, curve) >= KOSHI_CURVE_NOT_FINITE ? KOSHI_NO_DOUBT
           : score > KOSHI_STRUCTURE_LIMIT                                ? KOSHI_DOUBT_STRUCTURE
           : misses                                                       ? KOSHI_DOUBT_CHI_SQUARE
                                                                          : KOSHI_NO_DOUBT;
}

bool koshi_is_no_better_than_mean(const koshi_fit_problem *problem, double squares) {
    if (koshi_knows_its_noise(problem) || problem->variable_count == problem->is_complex ||
        problem->keys.loss != KOSHI_LOSS_SQUARES)
        return false;
    const double about_mean = koshi_squares_about_mean(problem, &problem->plan, 0, NULL);
    return about_mean > 0 && squares > 0.9 * about_mean;
}

double koshi_variance_scale(const koshi_fit_results *results, int64_t curve) {
    const koshi_fit_plan *plan = &results->problem->plan;
    const int64_t dof = plan->shared ? results->dof : koshi_curve_dof(plan, curve);
    const double squares = plan->shared ? results->rss : results->solution.outcomes[curve].squares;
    return koshi_knows_its_noise(results->problem) ? 1 : dof > 0 ? squares / (double)dof : NAN;
}

const char *koshi_fit_status(const koshi_fit_results *results) {
    const int64_t curves = results->problem->plan.curves, *in = results->curves_in;
    if (in[KOSHI_CURVE_NOT_FINITE] + in[KOSHI_CURVE_TOO_FEW_POINTS] == curves)
        return "failed";
    for (koshi_curve_state state = 0; state < KOSHI_CURVE_NOT_FINITE; state++)
        if (in[state] == curves)
            return koshi_curve_state_names[state];
    return "complete";
}

double koshi_fit_quantile(double *values, int64_t count, double rank) { /* Hoare's selection */
    const int64_t wanted = (int64_t)(rank * (double)(count - 1) + 0.5);
    for (int64_t low = 0, high = count - 1; low < high;) {
        const double pivot = values[wanted];
        int64_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                const double held = values[i];
                values[i++] = values[j];
                values[j--] = held;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
    return count > 0 ? values[wanted] : NAN;
}

double koshi_estimate(const koshi_fit_results *results, int64_t curve, int estimate, koshi_estimate_field field) {
    const koshi_fit_problem *problem = results->problem;
    if (koshi_state_of_curve(results, curve) >= KOSHI_CURVE_NOT_FINITE)
        return NAN;
    if (estimate >= problem->unknown_count)
        return field > KOSHI_ERROR
                   ? NAN
                   : results->derived[2 * (curve * problem->derived_count + estimate - problem->unknown_count) + field];
    const koshi_fit_unknown *unknown = &problem->unknowns[estimate];
    const int64_t at = curve * problem->plan.unknowns + unknown->index;
    if (unknown->index < 0)
        return field == KOSHI_VALUE ? unknown->start : field == KOSHI_ERROR ? 0 : NAN;
    return field == KOSHI_VALUE   ? results->solution.values[at]
           : field == KOSHI_ERROR ? sqrt(results->solution.variances[at] * koshi_variance_scale(results, curve))
           : results->intervals   ? results->intervals[2 * at + (field == KOSHI_HIGH)]
                                  : NAN;
}

int64_t koshi_gather_estimate(const koshi_fit_results *results, int estimate, koshi_estimate_field field, double *out) {
    const bool none_converged = results->curves_in[KOSHI_CURVE_CONVERGED] == 0;
    int64_t count = 0;
    for (int64_t curve = 0; curve < results->problem->plan.curves; curve++) {
        out[count] = koshi_estimate(results, curve, estimate, field);
        count +=
            isfinite(out[count]) && (none_converged || koshi_state_of_curve(results, curve) == KOSHI_CURVE_CONVERGED);
    }
    return count;
}

koshi_status koshi_sample_curve(koshi_arena *arena, const koshi_fit_problem *problem, int64_t curve, int64_t most_rows,
                                koshi_fit_column **columns, int64_t *points) {
    const koshi_fit_plan *plan = &problem->plan;
    const int parts = koshi_parts(problem);
    const int64_t rows = koshi_fit_points(plan, curve) / parts, count = rows < most_rows ? rows : most_rows;
    *points = count * parts;
    KOSHI_NEW(arena, *columns, plan->column_count);
    for (int c = 0; c < plan->column_count; c++) {
        double *values;
        KOSHI_NEW(arena, values, *points);
        for (int64_t i = 0; i < count; i++) { /* one from each stretch, unevenly, so that periodic data do not alias */
            const int64_t begin = i * rows / count, length = (i + 1) * rows / count - begin;
            const int64_t row = begin + (int64_t)(koshi_hash(KOSHI_HASH_START, &i, sizeof i) >> 20) % length;
            for (int part = 0; part < parts; part++)
                values[i * parts + part] = koshi_fit_datum(plan, &plan->columns[c], curve, row * parts + part);
        }
        (*columns)[c].values = values;
    }
    return KOSHI_OK;
}

koshi_status koshi_translate_model(koshi_fit_results *results) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_residual alone =
        koshi_fit_bare(problem->residual.model, problem->plan.unknowns, problem->variable_count);
    return koshi_fit_translate(results->arena, &alone, true, &results->model);
}

koshi_status koshi_predict(const koshi_fit_results *results, int64_t curve, const koshi_fit_column *columns,
                           int64_t begin, int64_t count, double *values, double *errors) {
    const koshi_fit_solution *solution = &results->solution;
    const int n = results->problem->plan.unknowns;
    double *table;
    KOSHI_NEW(results->arena, table, count * (n + 1));
    KOSHI_TRY(koshi_fit_tabulate(results->arena, &results->model, columns, 0, begin, count,
                                 solution->values + curve * n, table));
    const bool is_worked_out = !solution->covariance && results->benches;
    const double inflation = is_worked_out          ? koshi_fit_curve_covariance(results->benches, solution, curve)
                             : solution->covariance ? solution->outcomes->inflation
                                                    : INFINITY;
    const double *covariance = is_worked_out ? results->benches->covariance : solution->covariance;
    const bool is_known = covariance && inflation < most_inflation;
    const double scale = is_known ? koshi_variance_scale(results, curve) : NAN;
    for (int64_t i = 0; i < count; i++) {
        double variance = 0;
        for (int k = 0; is_known && k < n; k++)
            for (int j = 0; j < n; j++)
                variance += table[k * count + i] * covariance[k * n + j] * table[j * count + i];
        values[i] = table[n * count + i];
        errors[i] = sqrt(variance * scale);
    }
    koshi_free(results->arena, table);
    return KOSHI_OK;
}

static koshi_status judge_material(koshi_fit_results *results) {
    const koshi_fit_plan *plan = &results->problem->plan;
    double sum = 0;
    for (int64_t i = 0; i < plan->first[1]; i += 2) {
        const double *measured = plan->columns[KOSHI_MATERIAL_VALUE].values + i;
        double fitted[2], errors[2];
        KOSHI_TRY(koshi_predict(results, 0, plan->columns, i, 2, fitted, errors));
        sum +=
            pow(hypot(fitted[0] - measured[0], fitted[1] - measured[1]) / fmax(hypot(measured[0], measured[1]), 1), 2);
    }
    results->relative_error = sqrt(2 * sum / (double)plan->first[1]);
    if (results->relative_error > fmax(0.03, results->problem->keys.material.accuracy))
        koshi_warn(results->arena->diag, results->problem->keys.material.origin.node->where,
                   "the poles miss the table by %.2g %% (RMS); allow more of them, or check the columns",
                   100 * results->relative_error);
    return KOSHI_OK;
}

static void count_totals(koshi_fit_results *results) {
    const koshi_fit_plan *plan = &results->problem->plan;
    results->dof = -plan->shared;
    results->evaluations = results->restarts.evaluations;
    for (int64_t curve = 0; curve < plan->curves; curve++) {
        const koshi_fit_outcome *outcome = &results->solution.outcomes[curve];
        const koshi_curve_state state = koshi_state_of_curve(results, curve);
        results->curves_in[state]++;
        if (state >= KOSHI_CURVE_NOT_FINITE)
            continue;
        results->rss += outcome->squares;
        results->dof += koshi_curve_dof(plan, curve);
        results->evaluations += outcome->evaluations;
        results->steps = outcome->steps > results->steps ? outcome->steps : results->steps;
    }
}

typedef struct {
    koshi_fit_results *results;
    koshi_structure_test *tests;
    double *room; /* [thread][stride] */
    int64_t stride;
} examiner;

/* The error of a derived quantity with the slopes g is |R^-T g|, in which no digits cancel. */
static void derive(const koshi_fit_results *results, int64_t curve, koshi_fit_workbench *bench, double *slots) {
    const koshi_fit_problem *problem = results->problem;
    const int n = problem->plan.unknowns;
    koshi_fit_curve_covariance(bench, &results->solution, curve);
    for (int d = 0; d < problem->derived_count; d++) {
        const koshi_fit_program *program = &problem->derived[d].program;
        double *slopes = slots + program->first_output,
               *out = results->derived + 2 * (curve * problem->derived_count + d);
        koshi_copy_reals(slots, results->solution.values + curve * n, n);
        koshi_fit_run_program(program, slots);
        bool is_determined = true;
        for (int k = 0; k < n; k++)
            is_determined = is_determined && (slopes[k] == 0 || !isnan(bench->variances[k]));
        const double variance = koshi_triangle_solve_transposed(bench->search.marquardt.factor, n, slopes);
        out[KOSHI_VALUE] = slopes[n];
        out[KOSHI_ERROR] = is_determined ? sqrt(variance * koshi_variance_scale(results, curve)) : NAN;
    }
}

static void examine_curve(void *context, int64_t curve, int thread) {
    const examiner *e = context;
    const koshi_fit_results *results = e->results;
    const koshi_fit_solution *solution = &results->solution;
    if (koshi_state_of_curve(results, curve) >= KOSHI_CURVE_NOT_FINITE)
        return;
    if (!results->material) /* tables of permittivity are smooth, and so is what a few poles leave of them */
        results->scores[curve] = (float)koshi_structure_score(
            &e->tests[thread], curve, solution->values + curve * results->problem->plan.unknowns,
            solution->outcomes[curve].squares);
    if (results->problem->derived_count > 0)
        derive(results, curve, &results->benches[thread], e->room + thread * e->stride);
}

static void find_median(void *context, int64_t index, int thread) {
    const examiner *e = context;
    double *gathered = e->room + thread * e->stride;
    const int64_t count =
        koshi_gather_estimate(e->results, (int)(index / 2), index % 2 ? KOSHI_ERROR : KOSHI_VALUE, gathered);
    (index % 2 ? e->results->errors : e->results->values)[index / 2] = koshi_fit_quantile(gathered, count, 0.5);
}

koshi_status koshi_judge_fit(const koshi_fit_crew *crew, koshi_fit_results *results) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    const int estimates = koshi_estimate_count(problem);
    const int threads = plan->curves < crew->threads ? (int)plan->curves : crew->threads;
    count_totals(results);
    examiner e = {results};
    for (int d = 0; d < problem->derived_count; d++)
        e.stride = koshi_max((int)e.stride, problem->derived[d].program.slot_count + 16);
    KOSHI_TRY(koshi_fit_make_workbenches(results->arena, plan, threads, &results->benches));
    KOSHI_TRY(koshi_make_structure_tests(results->arena, problem, results->benches, threads, &e.tests));
    KOSHI_NEW(results->arena, e.room, threads * e.stride);
    KOSHI_NEW(results->arena, results->scores, plan->curves);
    KOSHI_NEW(results->arena, results->derived, 2 * plan->curves * problem->derived_count);
    KOSHI_TRY(koshi_fit_for_each(
        &(koshi_fit_crew){crew->arena, crew->progress, threads}, "testing the residuals", plan->curves,
        koshi_fit_evaluation_cost(plan, (double)plan->first[plan->curves] / (double)plan->curves), examine_curve, &e));
    for (int64_t curve = 0; curve < plan->curves; curve++)
        results->curves_with[koshi_doubt_of(results, curve, results->scores[curve])]++;

    const int sorters = koshi_min(threads, 2 * estimates);
    e.stride = plan->curves;
    KOSHI_NEW(results->arena, e.room, sorters * e.stride);
    KOSHI_NEW(results->arena, results->values, estimates);
    KOSHI_NEW(results->arena, results->errors, estimates);
    koshi_parallel_for(sorters, 2 * estimates, find_median, &e);
    koshi_free(results->arena, e.room);
    KOSHI_TRY(koshi_translate_model(results));
    koshi_warn_of_fit(results);
    return results->material ? judge_material(results) : KOSHI_OK;
}
