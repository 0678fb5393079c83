/* Solves a plan on the CPU: threads share the points of a long curve, or take short curves whole. A curve is cut into
 * pieces by its length alone and the pieces are merged in order, so the number of threads changes no digit. */
#include "common/numbers.h"
#include "common/parallel.h"
#include "common/system.h"
#include "kernels/fit/curve_search.h"
#include "kernels/fit/reduce.h"

#include <float.h>
#include <limits.h>

enum {
    CACHE_LINE = 64,
    SHORTEST_PIECE = 2048, /* points; a whole number of blocks */
    MOST_PIECES = 256,
    WORK_FOR_A_THREAD = 30000, /* steps times points, below which waking another thread costs more than it saves */
    POINTS_BETWEEN_REPORTS = 1 << 20
};

typedef struct {
    void *scratch;
    double *space, *piece, *row;
    atomic_int *claimed; /* the last round in which some thread took this worker's share of a curve */
} worker;

typedef struct {
    const koshi_fit_plan *plan;
    const koshi_progress *progress;
    koshi_fit_solution *solution;
    koshi_fit_reducer *reduce;
    koshi_search_rules rules;
    bool refining;
    int threads;
    worker *workers;
    double *pieces;        /* triangles, when threads share a curve */
    const int64_t *chosen; /* the curves to solve; NULL for all */
    int64_t count, done;
} host_solver;

/* One curve, and the threads that work on it. Each evaluation is a round. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_int round;
    koshi_fit_stretch stretch;
    _Alignas(CACHE_LINE) atomic_int shares_done;
    _Alignas(CACHE_LINE) const host_solver *solver;
    int64_t curve, piece_length;
    int pieces;
    bool reports, interrupted;
} crew;

static crew make_crew(const host_solver *solver, int64_t index) {
    crew c = {.solver = solver, .curve = solver->chosen ? solver->chosen[index] : index};
    const int64_t points = koshi_fit_points(solver->plan, c.curve);
    c.stretch = (koshi_fit_stretch){NULL, solver->plan->columns, solver->plan->first[c.curve], 0, points};
    c.piece_length = koshi_round_up(koshi_divide_up(points + 1, MOST_PIECES), SHORTEST_PIECE);
    c.pieces = koshi_max(1, (int)koshi_divide_up(points, c.piece_length));
    return c;
}

static void reduce_piece(const crew *c, int piece, const worker *by, double *triangle) {
    koshi_fit_stretch stretch = c->stretch;
    stretch.begin = piece * c->piece_length;
    stretch.end = piece + 1 < c->pieces ? stretch.begin + c->piece_length : c->stretch.end;
    stretch.scratch = by->scratch;
    const unsigned saved = koshi_flush_subnormals();
    c->solver->reduce(&stretch, triangle);
    koshi_restore_subnormals(saved);
}

/* Only a triangle's own size apart, so that the leader has few cache lines to collect. */
static double *piece_triangle(const crew *c, int piece) {
    return c->solver->pieces + piece * KOSHI_TRIANGLE_SIZE(c->stretch.program->output_count - 1);
}

/* A thread takes the same share in every round, and so finds it in its own cache. The leader takes any that is still
 * waiting when it has done its own, so a thread that has lost its processor to another program holds nothing up. */
static void take_share(crew *c, int share, int team, int round, const worker *by) {
    int previous = round - 1;
    if (!atomic_compare_exchange_strong(c->solver->workers[share].claimed, &previous, round))
        return;
    for (int piece = c->pieces * share / team; piece < c->pieces * (share + 1) / team; piece++) {
        reduce_piece(c, piece, by, by->piece);
        koshi_copy_reals(piece_triangle(c, piece), by->piece,
                         KOSHI_TRIANGLE_SIZE(c->stretch.program->output_count - 1));
    }
    atomic_fetch_add(&c->shares_done, 1);
}

static void measure(crew *c, int team, const worker *by, koshi_curve_search *search) {
    const koshi_fit_plan *plan = c->solver->plan;
    c->stretch.program = search->wants_derivatives ? &plan->gradient : &plan->value;
    c->stretch.unknowns = koshi_curve_search_trial(search);
    if (plan->partners) {
        plan->partners->reduce(plan->partners, &c->stretch, c->piece_length, c->pieces, c->solver->pieces);
    } else if (team > 1) {
        atomic_store(&c->shares_done, 0);
        const int round = atomic_fetch_add(&c->round, 1) + 1;
        for (int share = 0; share < team && atomic_load(&c->shares_done) < team; share++)
            take_share(c, share, team, round, by);
        koshi_await(&c->shares_done, team);
    }
    const int n = c->stretch.program->output_count - 1;
    double *total = search->marquardt.measured + KOSHI_TRIANGLE_SIZE(plan->unknowns) - KOSHI_TRIANGLE_SIZE(n);
    for (int piece = 0; piece < c->pieces; piece++) {
        double *part = team > 1 || plan->partners ? piece_triangle(c, piece) : by->piece;
        if (part == by->piece)
            reduce_piece(c, piece, by, part);
        if (piece == 0)
            koshi_copy_reals(total, part, KOSHI_TRIANGLE_SIZE(n));
        else
            koshi_triangle_merge(total, n, part, NULL, by->row);
    }
}

static bool report(const host_solver *solver, double share_of_curve) {
    return koshi_report_progress(solver->progress, ((double)solver->done + share_of_curve) / (double)solver->count,
                                 solver->refining ? "refining in float64" : "fitting");
}

/* Squares that overflowed, or fell where float32 has lost digits, leave nothing to resume from. */
static bool left_the_range(const koshi_fit_plan *plan, const koshi_fit_outcome *outcome) {
    return outcome->stop == KOSHI_STOP_NOT_FINITE ||
           (plan->precision == KOSHI_FLOAT32 && outcome->squares < FLT_MIN / FLT_EPSILON);
}

static void lead(crew *c, int team, const worker *by) {
    const host_solver *solver = c->solver;
    const koshi_fit_plan *plan = solver->plan;
    const int64_t at = c->curve * plan->unknowns;
    koshi_fit_solution *solution = solver->solution;
    koshi_fit_outcome *outcome = &solution->outcomes[c->curve];
    const bool resumes = solver->refining && !left_the_range(plan, outcome);
    const koshi_fit_outcome before = resumes ? *outcome : (koshi_fit_outcome){0};
    /* A simplex that ran its course is not run again; only its errors are. */
    const bool errors_only = resumes && plan->method == KOSHI_NELDER_MEAD && before.stop == KOSHI_STOP_MAX_STEPS;
    koshi_search_rules rules = solver->rules;
    rules.max_steps -= before.steps;

    koshi_curve_search search = {0};
    koshi_curve_search_bind(&search, &rules, plan->method == KOSHI_NELDER_MEAD && !errors_only, by->space);
    koshi_curve_search_start(&search, (resumes ? solution->values : plan->starts) + at, plan->offset);
    int64_t unreported = 0;
    do {
        measure(c, team, by, &search);
        unreported += c->stretch.end + SHORTEST_PIECE;
        if (c->reports && unreported > POINTS_BETWEEN_REPORTS) {
            unreported = 0;
            const int steps = search.by_simplex ? search.simplex.tally.steps : search.marquardt.tally.steps;
            c->interrupted = !report(solver, (double)steps / (rules.max_steps + 1.0));
        }
    } while (koshi_curve_search_advance(&search) && !c->interrupted);
    if (c->interrupted)
        return;
    koshi_curve_search_finish(&search, outcome, solution->values + at, solution->variances + at, solution->covariance);
    outcome->steps += before.steps;
    outcome->evaluations = before.evaluations + (errors_only ? 0 : outcome->evaluations);
    outcome->stop = errors_only ? before.stop : outcome->stop;
}

static void work_in_crew(void *context, int thread, int team) {
    crew *c = context;
    const worker *self = &c->solver->workers[thread];
    if (thread == 0) {
        lead(c, team, self);
        atomic_store(&c->round, INT_MAX);
    }
    for (int round = 0; thread > 0 && round < INT_MAX;) {
        koshi_await(&c->round, round + 1);
        round = atomic_load(&c->round);
        take_share(c, thread, team, round, self);
    }
}

/* Returns false if it was interrupted. */
static bool solve_together(const host_solver *solver) {
    const koshi_fit_plan *plan = solver->plan;
    crew c = make_crew(solver, solver->done);
    c.reports = true;
    const koshi_fit_program *program = plan->method == KOSHI_NELDER_MEAD ? &plan->value : &plan->gradient;
    const int64_t useful = c.stretch.end * (program->step_count + program->output_count) / WORK_FOR_A_THREAD;
    const int threads = koshi_clamp(useful < solver->threads ? (int)useful : solver->threads, 1, c.pieces);
    for (int t = 0; t < threads; t++)
        atomic_store(solver->workers[t].claimed, 0);
    koshi_parallel(threads, work_in_crew, &c);
    return !c.interrupted;
}

static void solve_alone(void *context, int64_t index, int thread) {
    const host_solver *solver = context;
    crew c = make_crew(solver, solver->done + index);
    lead(&c, 1, &solver->workers[thread]);
}

static koshi_status equip(koshi_arena *arena, host_solver *solver) {
    const koshi_fit_plan *plan = solver->plan;
    const int n = plan->unknowns;
    const size_t scratch = koshi_fit_plan_scratch_bytes(plan);
    const size_t piece_size = (size_t)KOSHI_TRIANGLE_SIZE(n);
    KOSHI_NEW(arena, solver->pieces, MOST_PIECES * piece_size);
    KOSHI_NEW(arena, solver->workers, solver->threads);
    for (worker *w = solver->workers; w < solver->workers + solver->threads; w++) {
        const size_t numbers = piece_size + (size_t)(KOSHI_CURVE_SEARCH_SPACE(n) + n + 1);
        KOSHI_NEED(w->scratch = koshi_allocate(arena, scratch + CACHE_LINE + numbers * sizeof(double), 1));
        w->claimed = (atomic_int *)((char *)w->scratch + scratch);
        w->piece = (double *)((char *)w->scratch + scratch + CACHE_LINE);
        w->row = w->piece + piece_size;
        w->space = w->row + n + 1;
    }
    return KOSHI_OK;
}

static koshi_status solve(koshi_arena *arena, host_solver *solver, koshi_fit_precision precision) {
    const koshi_fit_plan *plan = solver->plan;
    const bool narrow = precision == KOSHI_FLOAT32;
    solver->rules = koshi_fit_host_rules(plan, precision);
    if (!solver->reduce)
        solver->reduce = narrow ? KOSHI_SIMD_PICK(koshi_fit_reduce_floats) : KOSHI_SIMD_PICK(koshi_fit_reduce_doubles);
    KOSHI_TRY(equip(arena, solver));

    const double started = koshi_seconds();
    const int64_t length = plan->first[plan->curves] / plan->curves + 64;
    const bool one_at_a_time =
        solver->count == 1 || (solver->count < 4 * solver->threads && length > 16 * SHORTEST_PIECE);
    const int64_t at_once = one_at_a_time ? 1 : solver->threads * (4 + POINTS_BETWEEN_REPORTS / length);
    bool going = true;
    while (going && solver->done < solver->count) {
        const int64_t count = at_once < solver->count - solver->done ? at_once : solver->count - solver->done;
        if (one_at_a_time)
            going = solve_together(solver);
        else
            koshi_parallel_for(solver->threads, count, solve_alone, solver);
        solver->done += count;
        going = going && report(solver, 0);
    }
    solver->solution->solve_s += koshi_seconds() - started;
    return going ? KOSHI_OK : koshi_fit_interrupted(arena->diag);
}

koshi_status koshi_fit_on_host(koshi_arena *arena, const koshi_fit_plan *plan, const koshi_device *device,
                               const koshi_progress *progress, koshi_fit_solution *solution) {
    const bool plain = device->kind == KOSHI_DEVICE_REFERENCE;
    host_solver solver = {plan,
                          progress,
                          solution,
                          plain ? koshi_fit_reduce_reference : NULL,
                          .threads = plain ? 1 : device->threads,
                          .count = plan->curves};
    return solve(arena, &solver, plain ? KOSHI_FLOAT64 : plan->precision);
}

static bool is_doubtful(const koshi_fit_plan *plan, const koshi_fit_outcome *outcome) {
    /* Normal equations give a variance to about epsilon times its inflation: five digits in float64, three in float32.
     */
    const double limit = plan->precision == KOSHI_FLOAT32 ? 1e4 : 1e11;
    return !(outcome->inflation <= limit) || outcome->stop == KOSHI_STOP_STALLED || left_the_range(plan, outcome);
}

koshi_status koshi_fit_refine(koshi_arena *arena, const koshi_fit_plan *plan, int threads,
                              const koshi_progress *progress, koshi_fit_solution *solution) {
    int64_t *chosen = NULL;
    for (int64_t curve = 0; curve < plan->curves; curve++)
        if (is_doubtful(plan, &solution->outcomes[curve]))
            KOSHI_APPEND(arena, chosen, solution->refined, curve);
    host_solver solver = {
        plan, progress, solution, .refining = true, .threads = threads, .chosen = chosen, .count = solution->refined};
    return chosen ? solve(arena, &solver, KOSHI_FLOAT64) : KOSHI_OK;
}

koshi_status koshi_fit_tabulate(koshi_arena *arena, const koshi_fit_program *program, const koshi_fit_column *columns,
                                int64_t origin, int64_t begin, int64_t count, const double *unknowns, double *outputs) {
    const size_t scratch_bytes = koshi_fit_scratch_bytes(program);
    char *scratch;
    KOSHI_NEW(arena, scratch, scratch_bytes + (size_t)KOSHI_TRIANGLE_SIZE(program->output_count) * sizeof(double));
    const koshi_fit_stretch stretch = {program, columns, origin, begin, begin + count, unknowns, scratch, outputs};
    KOSHI_SIMD_PICK(koshi_fit_reduce_doubles)(&stretch, (double *)(scratch + scratch_bytes));
    koshi_free(arena, scratch);
    return KOSHI_OK;
}
