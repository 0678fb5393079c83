/* Serial correlation, in the manner of Durbin and Watson but at several scales: T = the sum over the points of each
 * residual times the sum of the next L, for L = 1, 4, 16, ... For independent noise T has a mean of zero (less, after a
 * fit) and a variance of L times the sum of the points' squared variances. Those are taken both as all alike and, from
 * second differences, as they are from place to place; the excess is added, so uneven noise raises no alarm. */
#include "postproc/fit/structure.h"

#include "common/numbers.h"

#include <stdlib.h>

enum { MOST_ROWS = 1 << 15, PIECE = 4096, SCALES = 6, BLOCK = 8, MOST_VARIABLES = 4 };

typedef struct koshi_placed_residual {
    double x;
    int row;
} placed_residual;

koshi_status koshi_make_structure_tests(koshi_arena *arena, const koshi_fit_problem *problem,
                                        koshi_fit_workbench *benches, int count, koshi_structure_test **out) {
    KOSHI_NEW(arena, *out, count);
    for (int t = 0; t < count; t++) {
        koshi_structure_test *test = &(*out)[t];
        *test = (koshi_structure_test){problem, &benches[t]};
        KOSHI_NEW(arena, test->piece, 2 * MOST_ROWS);
        KOSHI_NEW(arena, test->series, 2 * MOST_ROWS);
        KOSHI_NEW(arena, test->placed, MOST_ROWS);
    }
    return KOSHI_OK;
}

typedef struct {
    double products[SCALES], variance, squares;
} serial_sums;

static void add_series(const double *r, int count, serial_sums *sums) {
    double squares = 0, local = 0;
    for (int first = 0; first < count; first += BLOCK) {
        const int end = koshi_min(first + BLOCK, count), inner = koshi_min(end, count - 1);
        double bends = 0;
        for (int i = first; i < end; i++)
            squares += r[i] * r[i];
        for (int i = first ? first : 1; i < inner; i++)
            bends += (r[i - 1] - 2 * r[i] + r[i + 1]) * (r[i - 1] - 2 * r[i] + r[i + 1]);
        local += bends * bends;
    }
    /* A second difference has 6 times the variance, and the square of a block's estimate is too high by half. What
     * uneven noise adds is counted twice: a few blocks then carry the estimate, and it is lowest just when T is high by
     * chance. */
    const double even = squares * squares / count, uneven = local / (36 * BLOCK * 1.5);
    sums->variance += even + 2 * fmax(uneven - even, 0);
    sums->squares += squares;
    for (int scale = 0, lags = 1; scale < SCALES && (lags == 1 || 6 * lags <= count); scale++, lags *= 4) {
        double window = 0, total = 0;
        for (int i = 0; i < count; i++) {
            total += r[i] * window;
            window += r[i] - (i >= lags ? r[i - lags] : 0);
        }
        sums->products[scale] += total;
    }
}

/* T has the skewness 3 (L - 1) / sqrt(L N), which Wilson and Hilferty's cube root takes out. */
static double largest_score(const serial_sums *sums) {
    const double count = sums->squares * sums->squares / sums->variance; /* N, of which uneven noise leaves fewer */
    double score = sums->products[0] / sqrt(sums->variance);
    for (int scale = 1, lags = 4; scale < SCALES; scale++, lags *= 4) {
        if (!(sums->products[scale] > 0))
            continue;
        const double z = sums->products[scale] / sqrt(lags * sums->variance),
                     skew = 3 * (lags - 1) / sqrt(lags * count);
        score = fmax(score, 6 / skew * (cbrt(1 + z * skew / 2) - 1) + skew / 6);
    }
    return score;
}

static int by_place(const void *first, const void *second) {
    const placed_residual *a = first, *b = second;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : a->row - b->row;
}

static bool is_monotonic(const double *x, int64_t count) {
    bool rises = false, falls = false;
    for (int64_t i = 1; i < count; i++) {
        rises |= x[i] > x[i - 1];
        falls |= x[i] < x[i - 1];
    }
    return !rises || !falls;
}

/* Along `x`, or as the points stand if that is NULL. A long curve is shortened: runs of points are added up if they are
 * in order, and otherwise one of each run is taken. */
static double score_along(const koshi_structure_test *test, int64_t curve, const double *values, const double *x) {
    const int parts = koshi_parts(test->problem);
    const int64_t points = koshi_fit_points(test->bench->plan, curve), run = koshi_divide_up(points / parts, MOST_ROWS);
    const int rows = (int)koshi_divide_up(points / parts, run);
    if (run == 1)
        koshi_fit_residuals(test->bench, curve, values, 0, points, test->series);
    for (int i = 0; run > 1 && i < parts * rows; i++)
        test->series[i] = 0;
    for (int64_t begin = 0; run > 1 && begin < points; begin += PIECE) {
        const int64_t end = begin + PIECE < points ? begin + PIECE : points;
        koshi_fit_residuals(test->bench, curve, values, begin, end, test->piece);
        for (int64_t row = begin / parts, to = row / run, within = row % run; row < end / parts; row++) {
            for (int part = 0; part < parts && (!x || within == 0); part++)
                test->series[to * parts + part] += test->piece[row * parts + part - begin];
            within = within + 1 < run ? within + 1 : 0;
            to += within == 0;
        }
    }
    for (int row = 0; x && row < rows; row++)
        test->placed[row] = (placed_residual){x[row * run * parts], row};
    if (x)
        qsort(test->placed, (size_t)rows, sizeof *test->placed, by_place);
    double largest = 0;
    for (int i = 0; i < parts * rows; i++)
        largest = fabs(test->series[i]) > largest ? fabs(test->series[i]) : largest;
    serial_sums sums = {0};
    for (int part = 0; part < parts; part++) {
        const double scale = 1 / largest; /* so that fourth powers stay in range */
        for (int row = 0; row < rows; row++)
            test->piece[row] = scale * test->series[(x ? test->placed[row].row : row) * parts + part];
        add_series(test->piece, rows, &sums);
    }
    return largest_score(&sums);
}

double koshi_squares_about_mean(const koshi_fit_problem *problem, const koshi_fit_plan *plan, int64_t curve,
                                double *size) {
    const koshi_fit_column *response = &plan->columns[problem->residual.response];
    double total = 0, mean = 0, squares = 0;
    for (int64_t i = 0; i < koshi_fit_points(plan, curve); i++) { /* West's update */
        const double root =
            problem->has_sigma ? koshi_fit_datum(plan, &plan->columns[problem->residual.weight], curve, i) : 1;
        const double y = koshi_fit_datum(plan, response, curve, i), before = y - mean;
        total += root * root;
        mean += before * root * root / total;
        squares += root * root * before * (y - mean);
    }
    if (size)
        *size = squares + total * mean * mean;
    return squares;
}

/* What rounding and the tolerance leave of exact data has structure too. */
static bool is_exact(const koshi_structure_test *test, int64_t curve, double squares) {
    const koshi_fit_plan *plan = &test->problem->plan;
    if (koshi_knows_its_noise(test->problem))
        return squares < 1;
    double size;
    const double spread = koshi_squares_about_mean(test->problem, test->bench->plan, curve, &size);
    const double rounding = plan->precision == KOSHI_FLOAT32 ? 1e-5 : 1e-13, loose = fmax(1e-6, 10 * plan->tolerance);
    return squares <= loose * loose * spread + rounding * rounding * size;
}

double koshi_structure_score(const koshi_structure_test *test, int64_t curve, const double *values, double squares) {
    const koshi_fit_plan *plan = test->bench->plan;
    const int64_t points = koshi_fit_points(plan, curve);
    const int variables = test->problem->variable_count - test->problem->is_complex;
    if (points < 4)
        return 0;
    /* A batch of images or the like is tested as its points stand, which costs no sorting. */
    const int sorted = variables > 1 && plan->curves > 1 ? 0 : koshi_min(variables, MOST_VARIABLES);
    bool as_they_stand = variables != 1;
    double score = 0;
    for (int v = 0; v < sorted; v++) {
        const double *x = plan->columns[v].values + (plan->columns[v].shared ? 0 : plan->first[curve]);
        if (is_monotonic(x, points))
            as_they_stand = true;
        else
            score = fmax(score, score_along(test, curve, values, x));
    }
    score = as_they_stand ? fmax(score, score_along(test, curve, values, NULL)) : score;
    return score > 1 && is_exact(test, curve, squares) ? 0 : score;
}
