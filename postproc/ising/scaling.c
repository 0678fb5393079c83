#include "postproc/ising/scaling.h"

#include "common/numbers.h"
#include "postproc/ising/cholesky.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_SIZES = 3, TERMS = 4, NUMBERS = KOSHI_ISING_CRITICAL_NUMBERS, WHOLE_RUN = -1 };

double koshi_ising_linear_size(const koshi_ising_result *row) {
    return pow((double)row->lattice.sites, 1.0 / row->lattice.dimensions);
}

double koshi_ising_scaled_distance(const koshi_ising_result *row, const double *critical) {
    return (row->setting.beta / critical[KOSHI_ISING_BETA_C] - 1) *
           pow(koshi_ising_linear_size(row), critical[KOSHI_ISING_ONE_OVER_NU]);
}

/* Linear least squares in up to four unknowns, by the normal equations. */
typedef struct {
    int terms;
    double matrix[TERMS * TERMS], solution[TERMS];
} linear_fit;

static void add_equation(linear_fit *fit, const double *basis, double value, double error) {
    for (int i = 0; i < fit->terms; i++) {
        fit->solution[i] += basis[i] * value / (error * error);
        for (int j = 0; j <= i; j++)
            fit->matrix[i * fit->terms + j] += basis[i] * basis[j] / (error * error);
    }
}

static void solve(linear_fit *fit) {
    if (!koshi_ising_factorise(fit->terms, fit->matrix))
        fit->matrix[0] = NAN;
    koshi_ising_solve(fit->terms, fit->matrix, fit->solution);
}

static double error_of(const linear_fit *fit, int unknown) {
    double column[TERMS] = {0};
    column[unknown] = 1;
    koshi_ising_solve(fit->terms, fit->matrix, column);
    return sqrt(column[unknown]);
}

static double combine(const double *coefficients, const double *basis) {
    double sum = 0;
    for (int term = 0; term < TERMS; term++)
        sum += coefficients[term] * basis[term];
    return sum;
}

/* Rows of one size, by rising beta. */
typedef struct {
    const koshi_ising_result **rows;
    int count;
} curve;

/* The cumulant runs from 0 to 2/3. Through this it is nearly straight in beta. */
static double logit(double binder) {
    return log(binder / (2.0 / 3 - binder));
}

static double logit_at(const curve *own, int r) {
    return logit(own->rows[r]->value[KOSHI_ISING_ORDER_BINDER]);
}

static int by_size_and_beta(const void *left, const void *right) {
    const koshi_ising_result *a = *(const koshi_ising_result *const *)left,
                             *b = *(const koshi_ising_result *const *)right;
    if (a->lattice.sites != b->lattice.sites)
        return a->lattice.sites < b->lattice.sites ? -1 : 1;
    if (a->setting.beta != b->setting.beta)
        return a->setting.beta < b->setting.beta ? -1 : 1;
    return (a > b) - (a < b);
}

static koshi_status sort_usable(koshi_arena *arena, koshi_ising_results rows, curve *all) {
    *all = (curve){koshi_allocate(arena, (size_t)rows.count + 1, sizeof(const koshi_ising_result *))};
    KOSHI_NEED(all->rows);
    for (int r = 0; r < rows.count; r++) {
        const koshi_ising_result *row = &rows.items[r];
        if (row->error[KOSHI_ISING_ORDER_BINDER] > 0 && row->error[KOSHI_ISING_ORDER] > 0 &&
            isfinite(logit(row->value[KOSHI_ISING_ORDER_BINDER])) && koshi_ising_is_in_equilibrium(row))
            all->rows[all->count++] = row;
    }
    qsort((void *)all->rows, (size_t)all->count, sizeof(const koshi_ising_result *), by_size_and_beta);
    return KOSHI_OK;
}

static curve of_size(const curve *all, int64_t sites) {
    curve own = {all->rows};
    for (int r = 0; r < all->count; r++) {
        own.rows += all->rows[r]->lattice.sites < sites;
        own.count += all->rows[r]->lattice.sites == sites;
    }
    return own;
}

/* Interpolated; NaN outside the curve. */
static double logit_between(const curve *own, double beta) {
    for (int r = 0; r + 1 < own->count; r++) {
        const double low = own->rows[r]->setting.beta, high = own->rows[r + 1]->setting.beta;
        if (low <= beta && beta <= high && low < high)
            return logit_at(own, r) + (logit_at(own, r + 1) - logit_at(own, r)) * (beta - low) / (high - low);
    }
    return NAN;
}

/* Where the largest lattice's cumulant rises through the smallest's: it is lower when hot and higher when cold. Of the
 * crossings, the one that best fits this is taken, so that noise far from the transition is harmless. NaN if none. */
static double find_crossing(const curve *smallest, const curve *largest) {
    double hot_sum = 0, least = INFINITY, crossing = NAN, before = NAN;
    for (int r = 0; r < largest->count; r++) {
        const double beta = largest->rows[r]->setting.beta, gap = logit_at(largest, r) - logit_between(smallest, beta);
        if (before < 0 && gap >= 0 && hot_sum < least) {
            least = hot_sum;
            crossing = beta - (beta - largest->rows[r - 1]->setting.beta) * gap / (gap - before);
        }
        hot_sum += isnan(gap) ? 0 : gap;
        before = gap;
    }
    return crossing;
}

/* The rows round the place where a curve rises through `level`, nearest to `beta`. None if they are too far apart for a
 * cubic to follow the curve. */
static curve rows_around(const curve *own, double level, double beta) {
    const double widest_gap = 2.5, window = own->count && own->rows[0]->piece ? 0.4 : 1.5; /* of the logit */
    int low = -1;
    for (int r = 0; r + 1 < own->count; r++)
        if (logit_at(own, r) <= level && level < logit_at(own, r + 1) &&
            own->rows[r]->piece == own->rows[r + 1]->piece &&
            (low < 0 || fabs(own->rows[r]->setting.beta - beta) < fabs(own->rows[low]->setting.beta - beta)))
            low = r;
    if (low < 0 || logit_at(own, low + 1) - logit_at(own, low) > widest_gap)
        return (curve){0};
    for (int high = low + 1, piece = own->rows[low]->piece;;) {
        const double below = low > 0 && own->rows[low - 1]->piece == piece ? level - logit_at(own, low - 1) : INFINITY;
        const double above =
            high + 1 < own->count && own->rows[high + 1]->piece == piece ? logit_at(own, high + 1) - level : INFINITY;
        if (fmin(below, above) > (high - low + 1 < TERMS ? 2 * widest_gap : window))
            return (curve){own->rows + low, high - low + 1 < TERMS - 1 ? 0 : high - low + 1};
        if (below < above)
            low--;
        else
            high++;
    }
}

/* Fits cubics in beta to the logit of U and to the logarithms of <m^2> and <|m|>. Gives, where the first is at `level`,
 * beta and the logarithms of its slope, of N <m^2> and of 1 / <|m|>: one for each critical number. */
static void read_off(const curve *near, double level, int resample, double *out) {
    enum { NEWTON_STEPS = 12, CURVES = 3 };
    static const koshi_ising_quantity quantities[CURVES] = {KOSHI_ISING_ORDER_BINDER, KOSHI_ISING_ORDER2,
                                                            KOSHI_ISING_ORDER};
    const double first = near->rows[0]->setting.beta, half = (near->rows[near->count - 1]->setting.beta - first) / 2;
    linear_fit fits[CURVES];
    for (int c = 0; c < CURVES; c++) {
        fits[c] = (linear_fit){koshi_min(near->count, TERMS)};
        for (int r = 0; r < near->count; r++) {
            const koshi_ising_result *row = near->rows[r];
            const double u = (row->setting.beta - first) / half - 1, whole = row->value[quantities[c]];
            const double value = resample == WHOLE_RUN ? whole : row->resampled[resample][quantities[c]];
            const double error = row->error[quantities[c]] * (1 / whole + (c == 0 ? 1 / (2.0 / 3 - whole) : 0));
            add_equation(&fits[c], (const double[]){1, u, u * u, u * u * u}, c == 0 ? logit(value) : log(value), error);
        }
        solve(&fits[c]);
    }
    double u = 0, slope = 0;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        slope = combine(fits[0].solution, (const double[]){0, 1, 2 * u, 3 * u * u});
        u -= (combine(fits[0].solution, (const double[]){1, u, u * u, u * u * u}) - level) / slope;
    }
    const double powers[] = {1, u, u * u, u * u * u};
    out[KOSHI_ISING_BETA_C] = first + (u + 1) * half;
    out[KOSHI_ISING_ONE_OVER_NU] = log(slope / half);
    out[KOSHI_ISING_GAMMA_OVER_NU] = combine(fits[1].solution, powers) + log((double)near->rows[0]->lattice.sites);
    out[KOSHI_ISING_BETA_OVER_NU] = -combine(fits[2].solution, powers);
}

typedef struct {
    double side, value[NUMBERS], error[NUMBERS];
    bool is_reweighted;
} size_point;

static bool measure_size(const curve *own, double level, double beta, size_point *point) {
    const curve near = rows_around(own, level, beta);
    if (!near.count)
        return false;
    double values[KOSHI_ISING_RESAMPLES][NUMBERS];
    *point = (size_point){koshi_ising_linear_size(near.rows[0]), .is_reweighted = near.rows[0]->piece};
    read_off(&near, level, WHOLE_RUN, point->value);
    for (int part = 0; part < KOSHI_ISING_RESAMPLES; part++)
        read_off(&near, level, part, values[part]);
    bool is_sound = true;
    for (int n = 0; n < NUMBERS; n++) {
        point->error[n] = koshi_jackknife_error(&values[0][0] + n, KOSHI_ISING_RESAMPLES, NUMBERS);
        is_sound = is_sound && isfinite(point->value[n]) && point->error[n] > 0;
    }
    return is_sound;
}

/* The critical number is the factor of the first, and the corrections are the last two. A correction to the cumulant
 * moves beta_L by that over the slope. */
static void basis_of(const size_point *point, int number, double omega, double *basis) {
    const bool is_beta = number == KOSHI_ISING_BETA_C;
    const double unit = is_beta ? exp(-point->value[KOSHI_ISING_ONE_OVER_NU]) : 1, fading = pow(point->side, -omega);
    memcpy(basis, (const double[TERMS]){is_beta ? 1 : log(point->side), unit, unit * fading, unit * fading * fading},
           TERMS * sizeof *basis);
}

static void extrapolate(const size_point *points, int number, double amplitude, koshi_ising_scaling *out) {
    linear_fit plain = {2}, corrected = {TERMS};
    double basis[TERMS];
    for (const size_point *point = points; point < points + out->size_count; point++) {
        basis_of(point, number, out->omega, basis);
        add_equation(&plain, basis, point->value[number], point->error[number]);
        add_equation(&corrected, basis, point->value[number], point->error[number]);
    }
    add_equation(&corrected, (const double[]){0, 0, 1, 0}, 0, amplitude);
    add_equation(&corrected, (const double[]){0, 0, 0, 1}, 0, amplitude * amplitude);
    solve(&plain);
    solve(&corrected);
    double chi2 = pow(corrected.solution[2] / amplitude, 2) + pow(corrected.solution[3] / (amplitude * amplitude), 2);
    for (const size_point *point = points; point < points + out->size_count; point++) {
        basis_of(point, number, out->omega, basis);
        chi2 += pow((combine(corrected.solution, basis) - point->value[number]) / point->error[number], 2);
    }
    const double chi2_per_dof = chi2 / (out->size_count - 2), enlargement = sqrt(fmax(1, chi2_per_dof));
    out->chi2_per_dof = fmax(out->chi2_per_dof, chi2_per_dof);
    out->value[number] = corrected.solution[0];
    out->error[number] = enlargement * error_of(&corrected, 0);
    out->statistical[number] = enlargement * error_of(&plain, 0);
    out->systematic[number] = sqrt(fmax(0, pow(out->error[number], 2) - pow(out->statistical[number], 2)));
    out->found = out->found && isfinite(out->value[number] + out->error[number]);
}

/* omega is 1.75 on the square lattice without edges, 1 with them, and 0.83 in three dimensions. Edges shift the side by
 * about a site at each end, so their corrections are larger. */
static void fit_sizes(const koshi_ising_lattice *lattice, const size_point *points, koshi_ising_scaling *out) {
    const bool open = lattice->boundary == KOSHI_ISING_OPEN;
    out->omega = lattice->dimensions > 2 ? 0.83 : open ? 1 : 1.75;
    out->smallest_size = points->side;
    out->found = true;
    for (int n = 0; n < NUMBERS; n++)
        extrapolate(points, n, open ? 2 : 1, out);
}

/* One model with a transition, on lattices of one shape. A field removes that of a ferromagnet. */
static bool are_alike(const koshi_ising_result *a, const koshi_ising_result *b) {
    bool alike =
        a->lattice.dimensions >= 2 && a->lattice.dimensions == b->lattice.dimensions &&
        a->lattice.boundary == b->lattice.boundary && a->setting.coupling == b->setting.coupling &&
        a->setting.field == b->setting.field &&
        (a->setting.coupling > 0 ? a->setting.field == 0 : a->setting.coupling < 0 && a->lattice.has_two_colours);
    for (int axis = 1; axis < a->lattice.dimensions; axis++)
        alike = alike && (int64_t)a->lattice.size[axis] * b->lattice.size[0] ==
                             (int64_t)b->lattice.size[axis] * a->lattice.size[0];
    return alike;
}

/* False, with any obstacle, unless the rows are of three or more sizes of one model. */
static bool is_study_of_sizes(koshi_ising_results rows, koshi_ising_scaling *out) {
    int64_t fewest_sites = INT64_MAX, most_sites = 0;
    bool alike = true, has_third_size = false;
    for (const koshi_ising_result *row = rows.items; row < rows.items + rows.count; row++) {
        fewest_sites = row->lattice.sites < fewest_sites ? row->lattice.sites : fewest_sites;
        most_sites = row->lattice.sites > most_sites ? row->lattice.sites : most_sites;
        alike = alike && are_alike(row, rows.items);
    }
    if (fewest_sites >= most_sites || rows.items->stage)
        return false;
    for (const koshi_ising_result *row = rows.items; row < rows.items + rows.count; row++)
        has_third_size = has_third_size || (row->lattice.sites != fewest_sites && row->lattice.sites != most_sites);
    if (!alike)
        out->obstacle = "the points are not one ferromagnet without a field, or one antiferromagnet that is not "
                        "frustrated, on lattices of one shape; sweep over the size alone";
    else if (!has_third_size)
        out->obstacle = "there are only two sizes; add a third";
    else if (isnan(rows.items->value[KOSHI_ISING_ORDER]))
        out->obstacle = "the run began under a release that did not record the staggered order; run it again";
    return !out->obstacle;
}

koshi_status koshi_ising_fit_scaling(koshi_arena *arena, koshi_ising_results rows, koshi_ising_results reweighted,
                                     koshi_ising_scaling *out) {
    *out = (koshi_ising_scaling){0};
    if (!is_study_of_sizes(rows, out))
        return KOSHI_OK;
    curve all, smooth;
    KOSHI_TRY(sort_usable(arena, rows, &all));
    KOSHI_TRY(sort_usable(arena, reweighted, &smooth));
    const curve smallest = of_size(&all, all.count ? all.rows[0]->lattice.sites : 0),
                largest = of_size(&all, all.count ? all.rows[all.count - 1]->lattice.sites : 0);
    const double beta = find_crossing(&smallest, &largest), level = logit_between(&smallest, beta);
    if (isnan(level)) {
        out->obstacle =
            "the Binder cumulants of the sizes do not cross; choose temperatures on both sides of the transition";
        return KOSHI_OK;
    }
    out->binder = 2.0 / 3 / (1 + exp(-level));
    size_point *points;
    KOSHI_NEW(arena, points, all.count);
    for (int r = 0; r < all.count;) {
        const curve own = of_size(&all, all.rows[r]->lattice.sites),
                    finer = of_size(&smooth, all.rows[r]->lattice.sites);
        size_point *point = &points[out->size_count];
        if (measure_size(&finer, level, beta, point) || measure_size(&own, level, beta, point)) {
            out->size_count++;
            out->reweighted_count += point->is_reweighted;
        }
        r += own.count;
    }
    if (out->size_count >= FEWEST_SIZES)
        fit_sizes(&rows.items->lattice, points, out);
    if (!out->found)
        out->obstacle =
            "too few temperatures lie close to the transition for these sizes; space them more finely there";
    return KOSHI_OK;
}
