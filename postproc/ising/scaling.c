#include "postproc/ising/scaling.h"

#include "common/minimise.h"
#include "common/numbers.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_SIZES = 3,
    MOST_TERMS = 7,
    USUAL_TERMS = 5,
    FEWEST_TERMS = 3,
    CURVES = 3,
    NUMBERS = KOSHI_ISING_CRITICAL_NUMBERS
};
enum { WHOLE_RUN = -1, NARROW_WINDOW = 2, WIDE_WINDOW = 3 };

double koshi_ising_linear_size(const koshi_ising_result *row) {
    return pow((double)row->lattice.sites, 1.0 / row->lattice.dimensions);
}

double koshi_ising_scaled_distance(const koshi_ising_result *row, const double *critical) {
    return (row->setting.beta / critical[KOSHI_ISING_BETA_C] - 1) *
           pow(koshi_ising_linear_size(row), critical[KOSHI_ISING_ONE_OVER_NU]);
}

typedef struct {
    koshi_arena *arena;
    const koshi_ising_result *all;
    int all_count;
    double window;

    const koshi_ising_result **rows; /* those chosen */
    int count, size_count, terms;
    int64_t fewest_sites;

    int resample;
    koshi_ising_quantity quantity; /* being fitted */
    double critical[NUMBERS], bend;
} collapse;

/* The unknowns are those of `quantity`, then a polynomial in x. The Binder cumulant gives beta_c, as a multiple of its
 * guess, and 1/nu; the logarithms of chi / beta and |m| then each give their power of L. Each fit has one more, for the
 * leading effect of t = beta / beta_c - 1 itself: the true scaling field is t (1 + bend t), and amplitudes vary with t.
 */
static int leading_unknowns(koshi_ising_quantity quantity) {
    return quantity == KOSHI_ISING_BINDER ? 3 : 2;
}

static koshi_status evaluate(void *context, const double *unknowns, double *residuals, double *jacobian) {
    (void)jacobian;
    const collapse *fit = context;
    const bool binder = fit->quantity == KOSHI_ISING_BINDER;
    const double trial[] = {unknowns[0] * fit->critical[KOSHI_ISING_BETA_C], unknowns[1]};
    const double *critical = binder ? trial : fit->critical, bend = binder ? unknowns[2] : fit->bend;
    for (int r = 0; r < fit->count; r++) {
        const koshi_ising_result *row = fit->rows[r];
        const double t = row->setting.beta / critical[KOSHI_ISING_BETA_C] - 1;
        const double x = koshi_ising_scaled_distance(row, critical) * (1 + bend * t) / fit->window;
        const double value = (fit->resample == WHOLE_RUN ? row->value : row->resampled[fit->resample])[fit->quantity];
        double curve = 0;
        for (int term = fit->terms - 1; term >= 0; term--)
            curve = curve * x + unknowns[leading_unknowns(fit->quantity) + term];
        if (binder) {
            residuals[r] = (curve - value) / row->error[fit->quantity];
            continue;
        }
        curve += unknowns[0] * log(koshi_ising_linear_size(row)) + unknowns[1] * t;
        residuals[r] = (curve - log(fit->quantity == KOSHI_ISING_CHI ? value / (1 + t) : value)) *
                       row->value[fit->quantity] / row->error[fit->quantity];
    }
    return KOSHI_OK;
}

/* Improves fit->critical. `chi2_per_dof` is NaN if a fit fails. */
static koshi_status fit_curves(collapse *fit, double *chi2_per_dof) {
    static const koshi_ising_quantity quantities[CURVES] = {KOSHI_ISING_BINDER, KOSHI_ISING_CHI, KOSHI_ISING_ABS_M};
    *chi2_per_dof = 0;
    for (int curve = 0; curve < CURVES; curve++) {
        fit->quantity = quantities[curve];
        const koshi_minimiser how = {.unknowns = leading_unknowns(fit->quantity) + fit->terms, .tolerance = 1e-8};
        double unknowns[3 + MOST_TERMS] = {1, fit->critical[KOSHI_ISING_ONE_OVER_NU]};
        for (int u = 2; u < how.unknowns; u++)
            unknowns[u] = 0.1;
        koshi_minimum minimum;
        KOSHI_TRY(koshi_levenberg_marquardt(fit->arena, &how, &(koshi_residuals){(size_t)fit->count, evaluate, fit},
                                            unknowns, NULL, &minimum));
        if (!koshi_converged(minimum.stop)) {
            *chi2_per_dof = NAN;
            return KOSHI_OK;
        }
        *chi2_per_dof = fmax(*chi2_per_dof, minimum.value / (fit->count - how.unknowns));
        if (curve == 0) {
            fit->critical[KOSHI_ISING_BETA_C] *= unknowns[0];
            fit->critical[KOSHI_ISING_ONE_OVER_NU] = unknowns[1];
            fit->bend = unknowns[2];
        } else {
            fit->critical[KOSHI_ISING_ONE_OVER_NU + curve] = curve == 1 ? unknowns[0] : -unknowns[0];
        }
    }
    return KOSHI_OK;
}

static bool is_usable(const koshi_ising_result *row) {
    return row->error[KOSHI_ISING_BINDER] > 0 && row->error[KOSHI_ISING_CHI] > 0 && row->error[KOSHI_ISING_ABS_M] > 0;
}

/* The usable rows in the window that have over `too_few_sites`. False if they cannot carry a fit. */
static bool choose_rows(collapse *fit, int64_t too_few_sites) {
    fit->count = fit->size_count = 0;
    fit->fewest_sites = INT64_MAX;
    for (const koshi_ising_result *row = fit->all; row < fit->all + fit->all_count; row++) {
        if (!is_usable(row) || row->lattice.sites <= too_few_sites ||
            !(fabs(koshi_ising_scaled_distance(row, fit->critical)) <= fit->window))
            continue;
        bool new_size = true;
        for (int r = fit->count - 1; new_size && r >= 0; r--)
            new_size = fit->rows[r]->lattice.sites != row->lattice.sites;
        fit->size_count += new_size;
        fit->fewest_sites = row->lattice.sites < fit->fewest_sites ? row->lattice.sites : fit->fewest_sites;
        fit->rows[fit->count++] = row;
    }
    fit->terms = koshi_min(koshi_clamp(1 + fit->count / 3, USUAL_TERMS, MOST_TERMS),
                           fit->count - leading_unknowns(KOSHI_ISING_BINDER) - 1);
    return fit->size_count >= 2 && fit->terms >= FEWEST_TERMS;
}

/* The Binder cumulant of the rows with so many sites, interpolated at `beta`; NaN outside their range. */
static double binder_at(const collapse *fit, int64_t sites, double beta) {
    const koshi_ising_result *below = NULL, *above = NULL;
    for (const koshi_ising_result *row = fit->all; row < fit->all + fit->all_count; row++) {
        if (row->lattice.sites == sites && row->setting.beta <= beta &&
            (!below || row->setting.beta > below->setting.beta))
            below = row;
        if (row->lattice.sites == sites && row->setting.beta >= beta &&
            (!above || row->setting.beta < above->setting.beta))
            above = row;
    }
    if (!below || !above)
        return NAN;
    const double span = above->setting.beta - below->setting.beta,
                 share = span > 0 ? (beta - below->setting.beta) / span : 0;
    return (1 - share) * below->value[KOSHI_ISING_BINDER] + share * above->value[KOSHI_ISING_BINDER];
}

/* Where the largest lattice's cumulant rises through the smallest's: it is lower when hot and higher when cold. Of the
 * splits of its rows by beta, the one that best fits this is taken, so that noise far from the transition is harmless.
 * NaN if they do not cross. */
static double find_crossing(const collapse *fit, int64_t fewest_sites, int64_t most_sites) {
    const koshi_ising_result *end = fit->all + fit->all_count;
    double best = 0, crossing = NAN;
    for (const koshi_ising_result *split = fit->all; split < end; split++) {
        if (split->lattice.sites != most_sites)
            continue;
        double hot = 0, cold = 0, next_beta = INFINITY, gap_before = 0, gap_after = 0;
        for (const koshi_ising_result *row = fit->all; row < end; row++) {
            const double gap = row->lattice.sites == most_sites
                                   ? row->value[KOSHI_ISING_BINDER] - binder_at(fit, fewest_sites, row->setting.beta)
                                   : NAN;
            if (isnan(gap))
                continue;
            *(row->setting.beta <= split->setting.beta ? &hot : &cold) += gap;
            gap_before = row == split ? gap : gap_before;
            if (row->setting.beta > split->setting.beta && row->setting.beta < next_beta) {
                next_beta = row->setting.beta;
                gap_after = gap;
            }
        }
        if (gap_before < 0 && gap_after >= 0 && isfinite(next_beta) && cold - hot > best) {
            best = cold - hot;
            crossing = split->setting.beta + (next_beta - split->setting.beta) * gap_before / (gap_before - gap_after);
        }
    }
    return crossing;
}

/* One ferromagnet without a field, in lattices of one shape. */
static bool are_alike(const koshi_ising_result *a, const koshi_ising_result *b) {
    bool alike = a->lattice.dimensions >= 2 && a->lattice.dimensions == b->lattice.dimensions &&
                 a->lattice.boundary == b->lattice.boundary && a->setting.coupling > 0 &&
                 a->setting.coupling == b->setting.coupling && a->setting.field == 0;
    for (int axis = 1; axis < a->lattice.dimensions; axis++)
        alike = alike && (int64_t)a->lattice.size[axis] * b->lattice.size[0] ==
                             (int64_t)b->lattice.size[axis] * a->lattice.size[0];
    return alike;
}

/* Fits the sizes with over `too_few_sites`, with statistical errors. The window depends on the fit, so the two are
 * found in turn. */
static koshi_status fit_sizes(collapse *fit, int64_t too_few_sites, koshi_ising_scaling *out) {
    enum { ROUNDS = 3 };
    *out = (koshi_ising_scaling){.window = fit->window};
    fit->resample = WHOLE_RUN;
    for (int round = 0; round < ROUNDS; round++) {
        if (!choose_rows(fit, too_few_sites))
            return KOSHI_OK;
        KOSHI_TRY(fit_curves(fit, &out->chi2_per_dof));
        if (isnan(out->chi2_per_dof) || !(fit->critical[KOSHI_ISING_ONE_OVER_NU] > 0))
            return KOSHI_OK;
    }
    double values[KOSHI_ISING_RESAMPLES][NUMBERS];
    for (int part = 0; part < KOSHI_ISING_RESAMPLES; part++) {
        collapse again = *fit;
        double chi2_per_dof;
        again.resample = part;
        KOSHI_TRY(fit_curves(&again, &chi2_per_dof));
        if (isnan(chi2_per_dof))
            return KOSHI_OK;
        memcpy(values[part], again.critical, sizeof again.critical);
    }
    for (int n = 0; n < NUMBERS; n++) {
        out->value[n] = fit->critical[n];
        out->statistical[n] =
            koshi_jackknife_error(&values[0][0] + n, KOSHI_ISING_RESAMPLES, NUMBERS) * sqrt(fmax(1, out->chi2_per_dof));
    }
    out->found = true;
    out->size_count = fit->size_count;
    out->row_count = fit->count;
    out->smallest_size = pow((double)fit->fewest_sites, 1.0 / fit->all->lattice.dimensions);
    return KOSHI_OK;
}

/* Corrections to scaling fall as L^-omega: omega is 1.75 on the square lattice without edges, 1 with them, and 0.83 in
 * three dimensions. The shift on dropping the smallest size, extrapolated so, allows for them. */
static void allow_for_corrections(const koshi_ising_lattice *lattice, koshi_ising_scaling *whole,
                                  const koshi_ising_scaling *larger) {
    const double omega = lattice->dimensions > 2 ? 0.83 : lattice->boundary == KOSHI_ISING_OPEN ? 1 : 1.75;
    for (int n = 0; n < NUMBERS; n++) {
        const double shift = fabs(larger->value[n] - whole->value[n]);
        whole->systematic[n] =
            larger->found ? shift / (1 - pow(whole->smallest_size / larger->smallest_size, omega)) : NAN;
        whole->error[n] = larger->found ? hypot(whole->statistical[n], whole->systematic[n]) : whole->statistical[n];
    }
}

/* Small lattices bend the curves, so they are dropped while the fit is poor and enough others remain. */
static koshi_status fit_largest_sizes(collapse *fit, koshi_ising_scaling *out) {
    const double good_chi2_per_dof = 2;
    koshi_ising_scaling larger;
    KOSHI_TRY(fit_sizes(fit, 0, &larger));
    while (larger.found && larger.size_count >= FEWEST_SIZES &&
           !(out->found && out->chi2_per_dof <= good_chi2_per_dof)) {
        *out = larger;
        KOSHI_TRY(fit_sizes(fit, fit->fewest_sites, &larger));
        allow_for_corrections(&fit->all->lattice, out, &larger);
    }
    return KOSHI_OK;
}

koshi_status koshi_ising_fit_scaling(koshi_arena *arena, const koshi_ising_result *rows, int count,
                                     koshi_ising_scaling *out) {
    *out = (koshi_ising_scaling){0};
    int64_t fewest_sites = INT64_MAX, most_sites = 0;
    bool alike = true, has_third_size = false;
    for (int r = 0; r < count; r++) {
        fewest_sites = rows[r].lattice.sites < fewest_sites ? rows[r].lattice.sites : fewest_sites;
        most_sites = rows[r].lattice.sites > most_sites ? rows[r].lattice.sites : most_sites;
        alike = alike && are_alike(&rows[r], rows);
    }
    if (fewest_sites >= most_sites)
        return KOSHI_OK;
    for (int r = 0; r < count; r++)
        has_third_size =
            has_third_size || (rows[r].lattice.sites != fewest_sites && rows[r].lattice.sites != most_sites);
    out->obstacle =
        !alike
            ? "the points are not one ferromagnet without a field on lattices of one shape; sweep over the size alone"
        : !has_third_size ? "there are only two sizes; add a third"
                          : NULL;
    if (out->obstacle)
        return KOSHI_OK;

    collapse start = {.arena = arena, .all = rows, .all_count = count};
    start.critical[KOSHI_ISING_ONE_OVER_NU] = rows->lattice.dimensions / 2.0; /* only to place the first window */
    start.critical[KOSHI_ISING_BETA_C] = find_crossing(&start, fewest_sites, most_sites);
    if (isnan(start.critical[KOSHI_ISING_BETA_C])) {
        out->obstacle =
            "the Binder cumulants of the sizes do not cross; choose temperatures on both sides of the transition";
        return KOSHI_OK;
    }
    KOSHI_NEED(start.rows = koshi_allocate(arena, (size_t)count, sizeof(const koshi_ising_result *)));
    /* Polynomials suit a narrow window best; a wider one serves where temperatures are few. */
    for (int window = NARROW_WINDOW; window <= WIDE_WINDOW && !(out->found && isfinite(out->systematic[0])); window++) {
        collapse fit = start;
        koshi_ising_scaling attempt = {0};
        fit.window = window;
        KOSHI_TRY(fit_largest_sizes(&fit, &attempt));
        if (attempt.found && (!out->found || isfinite(attempt.systematic[0])))
            *out = attempt;
    }

    if (!out->found)
        out->obstacle =
            "too few temperatures lie close to the transition for these sizes; space them more finely there";
    return KOSHI_OK;
}
