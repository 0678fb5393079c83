#include "postproc/ising/reweighting.h"

#include "common/numbers.h"
#include "postproc/ising/cholesky.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 48, MOMENTS = KOSHI_ISING_MOMENTS, VERSIONS = KOSHI_ISING_BLOCKS + 1, WHOLE = KOSHI_ISING_BLOCKS };

typedef struct {
    const koshi_ising_result *row;
    const koshi_ising_energy_grid *grid;
} run;

/* A node of one run's grid. Each version of the data but the last leaves out one block. */
typedef struct {
    int run;
    double energy, log_sum;  /* the logarithm of the denominator of g(E) */
    double share[MOST_RUNS]; /* of each run in that */
    double sums[VERSIONS][MOMENTS];
} cell;

/* Runs whose energies overlap, by rising beta. */
typedef struct {
    const run *runs;
    int count, blocks, cell_count;
    cell *cells;
    double size[VERSIONS][MOST_RUNS];      /* N_k */
    double f[MOST_RUNS];                   /* f_0 stays 0 */
    double hessian[MOST_RUNS * MOST_RUNS]; /* of the others, factorised */
} pool;

static double mean_energy(const koshi_ising_result *row) {
    return row->value[KOSHI_ISING_E] * (double)row->lattice.sites;
}

static void fill_cells(pool *all) {
    for (int k = 0; k < all->count; k++) {
        const koshi_ising_blocks *blocks = &all->runs[k].grid->blocks;
        const double weight = 0.5 / fmax(all->runs[k].row->tau_e, 0.5);
        all->blocks = koshi_max(all->blocks, koshi_ising_block_count(blocks));
        for (int node = 0; node < KOSHI_ISING_NODES; node++) {
            cell own = {k, koshi_ising_node_energy(all->runs[k].grid, node)};
            bool is_used = false;
            for (int m = 0; m < MOMENTS; m++) {
                const double *sums = blocks->sums + node * MOMENTS + m;
                for (int b = 0; b < KOSHI_ISING_BLOCKS; b++)
                    own.sums[WHOLE][m] += weight * sums[b * blocks->width];
                for (int b = 0; b < KOSHI_ISING_BLOCKS; b++)
                    own.sums[b][m] = own.sums[WHOLE][m] - weight * sums[b * blocks->width];
                is_used = is_used || own.sums[WHOLE][m] != 0;
            }
            for (int version = 0; version < VERSIONS; version++)
                all->size[version][k] += own.sums[version][0];
            if (is_used)
                all->cells[all->cell_count++] = own;
        }
    }
}

static void find_shares(pool *all) {
    double log_size[MOST_RUNS];
    for (int k = 0; k < all->count; k++)
        log_size[k] = log(all->size[WHOLE][k]);
    for (cell *own = all->cells; own < all->cells + all->cell_count; own++) {
        double largest = -INFINITY, sum = 0;
        for (int k = 0; k < all->count; k++) {
            own->share[k] = log_size[k] + all->f[k] - all->runs[k].row->setting.beta * own->energy;
            largest = fmax(largest, own->share[k]);
        }
        for (int k = 0; k < all->count; k++)
            sum += own->share[k] = exp(own->share[k] - largest);
        for (int k = 0; k < all->count; k++)
            own->share[k] /= sum;
        own->log_sum = largest + log(sum);
    }
}

static bool find_hessian(pool *all) {
    const int n = all->count - 1;
    memset(all->hessian, 0, sizeof all->hessian);
    for (const cell *own = all->cells; own < all->cells + all->cell_count; own++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j <= i && own->share[i + 1] > 1e-14; j++)
                all->hessian[i * n + j] += own->sums[WHOLE][0] * own->share[i + 1] * ((i == j) - own->share[j + 1]);
    return koshi_ising_factorise(n, all->hessian);
}

/* The denominator of g(E) over that of the shares, when each run's term is multiplied by its factor. */
static double growth(const pool *all, const cell *own, const double *factors) {
    double sum = 0;
    for (int k = 0; k < all->count; k++)
        sum += own->share[k] * factors[k];
    return sum;
}

/* Newton's change to the f_k. Returns its size, which is NaN if any part of it is. */
static double newton_step(const pool *all, int version, const double *factors, double *change) {
    memcpy(change, all->size[version], sizeof all->size[version]);
    for (const cell *own = all->cells; own < all->cells + all->cell_count; own++) {
        const double weight = own->sums[version][0] / growth(all, own, factors);
        for (int k = 0; k < all->count; k++)
            change[k] -= weight * own->share[k] * factors[k];
    }
    change[0] = 0;
    koshi_ising_solve(all->count - 1, all->hessian, change + 1);
    double size = 0;
    for (int k = 1; k < all->count; k++)
        size += fabs(change[k] - change[k - 1]);
    return size;
}

/* From the trapezoid rule for df / d beta = <E>. */
static bool find_free_energies(pool *all) {
    enum { MOST_STEPS = 30 };
    double ones[MOST_RUNS] = {1}, change[MOST_RUNS];
    for (int k = 1; k < all->count; k++) {
        const koshi_ising_result *a = all->runs[k - 1].row, *b = all->runs[k].row;
        all->f[k] = all->f[k - 1] + (b->setting.beta - a->setting.beta) * (mean_energy(a) + mean_energy(b)) / 2;
        ones[k] = 1;
    }
    for (int step = 0; step < MOST_STEPS; step++) {
        find_shares(all);
        if (!find_hessian(all))
            return false;
        if (newton_step(all, WHOLE, ones, change) < 1e-5)
            return true;
        for (int k = 1; k < all->count; k++)
            all->f[k] += change[k];
    }
    return false;
}

/* Solves a version's own equations, which are close to those of the whole, and divides its sums by their growth. */
static void adjust_version(pool *all, int version) {
    enum { MOST_STEPS = 8 };
    double factors[MOST_RUNS], change[MOST_RUNS];
    for (int k = 0; k < all->count; k++)
        factors[k] = all->size[version][k] / all->size[WHOLE][k];
    for (int step = 0; step < MOST_STEPS && newton_step(all, version, factors, change) > 1e-6; step++)
        for (int k = 0; k < all->count; k++)
            factors[k] *= exp(change[k]);
    for (cell *own = all->cells; own < all->cells + all->cell_count; own++) {
        const double divisor = growth(all, own, factors);
        for (int m = 0; m < MOMENTS; m++)
            own->sums[version][m] /= divisor;
    }
}

enum { ENERGY = MOMENTS, ENERGY_SQUARED, TOTALS };

static void derive(const koshi_ising_result *row, const double *totals, double origin, double *value) {
    const double beta = row->setting.beta, sites = (double)row->lattice.sites, shift = totals[ENERGY] / totals[0];
    for (int q = 0; q < KOSHI_ISING_QUANTITIES; q++)
        value[q] = NAN;
    value[KOSHI_ISING_E] = (origin + shift) / sites;
    value[KOSHI_ISING_C] = beta * (beta * (totals[ENERGY_SQUARED] / totals[0] - shift * shift)) / sites;
    const double order = totals[1] / totals[0], square = totals[2] / totals[0];
    koshi_ising_derive_order(beta * sites, order, square - order * order, totals[3] / totals[0], value);
}

/* Blocks that are not much longer than the autocorrelation time miss part of the variance: for an exponential memory,
 * the share tau (1 - exp(-length / tau)) / length. This is the factor that restores an error. */
static double memory_factor(const run *own) {
    const double length = (double)koshi_ising_block_length(&own->grid->blocks, 0) / fmax(own->row->tau, 0.5);
    return 1 / sqrt(1 + expm1(-length) / length);
}

/* `near` is a run whose energies are like those at `beta`. */
static koshi_ising_result average_at(const pool *all, int near, double beta) {
    const koshi_ising_result *row = all->runs[near].row;
    const double origin = mean_energy(row), free_energy = all->f[near] + (beta - row->setting.beta) * origin;
    koshi_ising_result result = {row->setting,   row->lattice,  1 / (row->boltzmann * beta),
                                 row->boltzmann, row->replicas, all->blocks};
    result.setting.beta = beta;
    double totals[VERSIONS][TOTALS] = {{0}}, values[KOSHI_ISING_BLOCKS][KOSHI_ISING_QUANTITIES];
    for (const cell *own = all->cells; own < all->cells + all->cell_count; own++) {
        const double weight = exp(free_energy - beta * own->energy - own->log_sum), shift = own->energy - origin;
        for (int version = 0; weight * all->size[WHOLE][own->run] > 1e-14 && version < VERSIONS; version++) {
            for (int m = 0; m < MOMENTS; m++)
                totals[version][m] += weight * own->sums[version][m];
            totals[version][ENERGY] += weight * own->sums[version][0] * shift;
            totals[version][ENERGY_SQUARED] += weight * own->sums[version][0] * shift * shift;
        }
    }
    derive(&result, totals[WHOLE], origin, result.value);
    for (int b = 0; b < KOSHI_ISING_BLOCKS; b++)
        derive(&result, totals[b], origin, values[b]);
    /* Blocks that are still empty leave their version whole, and the others are scaled to make up for them. */
    const double memory = memory_factor(&all->runs[near]);
    const double scale = memory * sqrt((1 - 1.0 / all->blocks) / (1 - 1.0 / KOSHI_ISING_RESAMPLES));
    _Static_assert((int)KOSHI_ISING_RESAMPLES == (int)KOSHI_ISING_BLOCKS, "a resample leaves out one block");
    for (int q = 0; q < KOSHI_ISING_QUANTITIES; q++) {
        result.error[q] = memory * koshi_jackknife_error(&values[0][0] + q, all->blocks, KOSHI_ISING_QUANTITIES);
        for (int b = 0; b < KOSHI_ISING_BLOCKS; b++)
            result.resampled[b][q] = result.value[q] + scale * (values[b][q] - result.value[q]);
    }
    return result;
}

static koshi_status add_curve(koshi_arena *arena, pool *all, int per_interval, koshi_ising_results *out) {
    fill_cells(all);
    if (!find_free_energies(all))
        return KOSHI_OK;
    for (int version = 0; version < all->blocks; version++)
        adjust_version(all, version);
    const koshi_ising_result *last = out->count ? &out->items[out->count - 1] : NULL;
    const bool continues = last && last->setting.beta == all->runs->row->setting.beta;
    const int piece = last ? last->piece + !continues : 1;
    for (int point = continues; point <= (all->count - 1) * per_interval; point++) {
        const int below = point / per_interval, part = point % per_interval;
        const double beta = all->runs[below].row->setting.beta;
        const double shift = part ? (all->runs[below + 1].row->setting.beta - beta) * part / per_interval : 0;
        KOSHI_APPEND(arena, out->items, out->count, average_at(all, below, beta + shift));
        out->items[out->count - 1].piece = piece;
    }
    return KOSHI_OK;
}

static int by_beta(const void *left, const void *right) {
    const double a = ((const run *)left)->row->setting.beta, b = ((const run *)right)->row->setting.beta;
    return (a > b) - (a < b);
}

static double energy_spread(const koshi_ising_result *row) {
    return row->spread * (double)row->lattice.sites;
}

/* Their mean energies are at most three standard deviations apart, and neither's weights vary much more than that. */
static bool overlap(const koshi_ising_result *a, const koshi_ising_result *b) {
    const double spread = (energy_spread(a) + energy_spread(b)) / 2;
    return fabs(mean_energy(a) - mean_energy(b)) <= 3 * spread && (b->setting.beta - a->setting.beta) * spread <= 3;
}

koshi_status koshi_ising_reweight(koshi_arena *arena, const koshi_ising_record *records, const koshi_ising_result *rows,
                                  int count, koshi_ising_results *out) {
    enum { FEWEST_STEPS = 100, MOST_PER_INTERVAL = 8, WANTED_POINTS = 320 };
    *out = (koshi_ising_results){0};
    if (!records->grid.blocks.width)
        return KOSHI_OK;
    run *runs;
    cell *cells;
    KOSHI_NEW(arena, runs, count);
    KOSHI_NEW(arena, cells, koshi_min(count, MOST_RUNS) * KOSHI_ISING_NODES);
    int usable = 0, distinct = 0;
    for (int r = 0; r < count; r++)
        if (records[r].grid.blocks.taken >= FEWEST_STEPS && koshi_ising_is_in_equilibrium(&rows[r]))
            runs[usable++] = (run){&rows[r], &records[r].grid};
    qsort(runs, (size_t)usable, sizeof *runs, by_beta);
    for (int r = 0; r < usable; r++) /* a temperature that is listed twice has the same chain twice */
        if (distinct == 0 || by_beta(&runs[distinct - 1], &runs[r]) != 0)
            runs[distinct++] = runs[r];
    for (int first = 0, end; first + 1 < distinct; first = koshi_max(first + 1, end - 1)) {
        for (end = first + 1; end < distinct && end - first < MOST_RUNS && overlap(runs[end - 1].row, runs[end].row);)
            end++;
        if (end - first > 1)
            KOSHI_TRY(add_curve(arena, &(pool){runs + first, end - first, .cells = cells},
                                koshi_clamp(WANTED_POINTS / distinct, 1, MOST_PER_INTERVAL), out));
    }
    koshi_free(arena, cells);
    koshi_free(arena, runs);
    return KOSHI_OK;
}
