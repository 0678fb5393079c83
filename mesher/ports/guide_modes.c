#include "mesher/ports/guide_modes.h"

#include "common/numbers.h"
#include "mesher/ports/eigenmodes.h"

#include <string.h>

/* What the search gave, and the weights of the edges in the sum of E^2. */
typedef struct {
    koshi_transverse *t;
    int count;
    double complex *squares, *voltages, *weights;
    double top; /* of all beta^2 */
} candidates;

/* From 0 to 1 across the filled part. */
static double share_across(const koshi_section *section, int edge, int direction) {
    const double *places = section->places[direction];
    const int place = koshi_place_in(section, edge / 2, direction);
    return ((places[place] + places[place + (edge % 2 == direction)]) / 2 -
            places[section->filled.low[direction] - section->window.low[direction]]) /
           koshi_window_span(section, section->filled, direction);
}

/* Along an axis where the mesh allows for no change, a mode with E across that axis is never driven. */
static bool can_be_driven(const candidates *c, int m) {
    const koshi_section *section = c->t->section;
    double across = 0, all = 0;
    for (int u = 0; u < c->t->size; u++) {
        const double energy = cabs(c->weights[u] * c->voltages[m * c->t->size + u] * c->voltages[m * c->t->size + u]);
        all += energy;
        across += section->cells->scene->mesh->axes[section->axes[1 - c->t->edges[u] % 2]].is_uniform ? energy : 0;
    }
    return across < 0.01 * all;
}

/* How many candidates from `first` on share a beta, to within what the mesh may have parted. */
static int count_alike(const candidates *c, int first) {
    int count = 1;
    while (first + count < c->count &&
           cabs(c->squares[first + count] - c->squares[first]) < 5e-3 * cabs(c->top - c->squares[first]))
        count++;
    return count;
}

/* Diagonalises a form that tells the block's modes apart, and makes a lopsided sum of each one's E positive. */
static koshi_status choose_polarisations(const candidates *c, double complex square, koshi_mode_block *block) {
    const koshi_transverse *t = c->t;
    const int count = block->count;
    double complex *liking, values[KOSHI_SMALL_ROWS];
    KOSHI_NEW(t->arena, liking, t->size);
    for (int u = 0; u < t->size; u++)
        liking[u] = c->weights[u] * (t->edges[u] % 2 + 0.2 * pow(2 * share_across(t->section, t->edges[u], 0) - 1, 2));
    const koshi_square gram = koshi_inner_products(t, count, block->v, c->weights, block->v),
                       inverse = koshi_inverse(&gram), curls = koshi_star_products(t, 0, count, block->v);
    koshi_square form = koshi_inner_products(t, count, block->v, liking, block->v), vectors = {count}, by = {count};
    for (int n = 0; n < count * count; n++)
        form.at[n] += 10 * curls.at[n] / cabs(c->top - square);
    form = koshi_matrix_product(&form, &inverse); /* by columns, this is the inverse times the form */
    KOSHI_TRY(koshi_complex_eigenvectors(t->arena, count, form.at, values, vectors.at));
    for (int m = 0; m < count; m++) {
        int best = 0;
        for (int n = 1; n < count; n++)
            best = creal(values[n]) > creal(values[best]) ? n : best;
        values[best] = -INFINITY;
        for (int n = 0; n < count; n++)
            KOSHI_ENTRY(by, n, m) = KOSHI_ENTRY(vectors, best, n);
    }
    koshi_mix_vectors(t, block->v, &by);
    for (int m = 0; m < count; m++) {
        double complex *v = block->v + m * t->size, sum = 0;
        const double complex size = csqrt(koshi_inner_products(t, 1, v, c->weights, v).at[0]);
        for (int u = 0; u < t->size; u++) {
            const int edge = t->edges[u];
            sum += v[u] / size * c->weights[u] * koshi_edge_length(t->section, edge / 2, edge % 2) *
                   exp(0.9 * share_across(t->section, edge, 0) + 0.7 * share_across(t->section, edge, 1) +
                       0.5 * (edge % 2));
        }
        for (int u = 0; u < t->size; u++) {
            v[u] /= creal(sum) < 0 ? -size : size;
            v[u] = fabs(cimag(square)) < 1e-9 * c->top && t->band.is_real ? creal(v[u]) : v[u];
            block->i[m * t->size + u] = v[u] * c->weights[u];
        }
    }
    return KOSHI_OK;
}

static void normalise(const candidates *c, koshi_mode_block *block) {
    const koshi_square gram = koshi_inner_products(c->t, block->count, block->v, c->weights, block->v),
                       by = koshi_inverse_root(&gram);
    koshi_mix_vectors(c->t, block->v, &by);
    koshi_pair_block(c->t, block);
}

/* Puts as many of a cluster's modes as there is room for into a block, from its mode `first` on. */
static void place_cluster(const koshi_transverse *t, const koshi_mode_block *cluster, int first,
                          koshi_mode_block *block) {
    const int count = koshi_min(cluster->count, block->count - first);
    memcpy(block->v + first * t->size, cluster->v, (size_t)(count * t->size) * sizeof *block->v);
    memcpy(block->i + first * t->size, cluster->i, (size_t)(count * t->size) * sizeof *block->i);
    for (int n = 0; n < count * count; n++) {
        KOSHI_ENTRY(block->l, first + n / count, first + n % count) = KOSHI_ENTRY(cluster->l, n / count, n % count);
        KOSHI_ENTRY(block->c, first + n / count, first + n % count) = KOSHI_ENTRY(cluster->c, n / count, n % count);
    }
}

static koshi_status tune_to_top(koshi_transverse *t, const koshi_guide_search *search) {
    t->drops_loss = true;
    const koshi_status status = koshi_tune_transverse(t, search->top);
    t->drops_loss = false;
    return status;
}

/* Into blocks that start with candidate `start`. */
static koshi_status follow_cluster(const candidates *c, koshi_guide_search *search, int first, int start,
                                   const koshi_values *frequencies, koshi_mode_block *blocks) {
    koshi_transverse *t = c->t;
    double complex *voltages = c->voltages + first * t->size;
    const double complex square = c->squares[first];
    koshi_follower f = {t};
    KOSHI_TRY(tune_to_top(t, search));
    KOSHI_TRY(koshi_copy_block(t, &(koshi_mode_block){count_alike(c, first), voltages, voltages}, &f.block));
    KOSHI_TRY(choose_polarisations(c, square, &f.block));
    KOSHI_TRY(koshi_start_following(&f, (t->band.is_real ? creal(square) : square) + 1e-3 * cabs(c->top - square)));
    bool settled = true;
    for (int n = frequencies->count - 1; n >= 0; n--) {
        KOSHI_TRY(koshi_tune_transverse(t, frequencies->values[n]));
        if (settled)
            KOSHI_TRY(koshi_follow_modes(&f, &settled));
        normalise(c, &f.block);
        koshi_measure_block(t, &f.block);
        place_cluster(t, &f.block, first - start, &blocks[n]);
        search->found = search->found && isfinite(cabs(f.block.l.at[0] * f.block.c.at[0]));
    }
    return KOSHI_OK;
}

/* k^2 times the mean of eps mu over a mode's field: about as fast as beta^2 grows with the square of the frequency. */
static double mean_square(const candidates *c, int m) {
    double sum = 0, all = 0;
    for (int u = 0; u < c->t->size; u++) {
        const double energy = cabs(c->weights[u] * c->voltages[m * c->t->size + u] * c->voltages[m * c->t->size + u]);
        all += energy;
        sum += energy * creal(c->t->l[u] * c->t->c[u]);
    }
    return c->t->wavenumber * c->t->wavenumber * sum / all;
}

/* In an open window, only a mode that is slower than light is the guide's own. */
static void count_left_out(const candidates *c, koshi_guide_search *search) {
    const double least = c->t->section->is_closed ? 0 : 1.01 * c->t->wavenumber * c->t->wavenumber;
    for (int m = c->count - 1; m >= search->lines + search->count; m--)
        if (creal(c->squares[m]) > least && can_be_driven(c, m)) {
            search->left_out++;
            search->next_cutoff = search->top * sqrt(fmax(0, 1 - creal(c->squares[m]) / mean_square(c, m)));
        }
}

/* Gives a block of some candidates for each frequency. */
static koshi_status follow_modes(const candidates *c, koshi_guide_search *search, int start, int count,
                                 const koshi_values *frequencies, koshi_mode_block *blocks) {
    for (int n = 0; n < frequencies->count && count; n++) {
        blocks[n] = (koshi_mode_block){count, .l.size = count, .c.size = count};
        KOSHI_NEW(c->t->arena, blocks[n].v, count * c->t->size);
        KOSHI_NEW(c->t->arena, blocks[n].i, count * c->t->size);
    }
    for (int first = start; first < start + count; first += count_alike(c, first))
        KOSHI_TRY(follow_cluster(c, search, first, start, frequencies, blocks));
    return KOSHI_OK;
}

/* As with one filling. Otherwise a port's source, which has one shape, drives the cut-off modes itself, and what they
 * carry cannot be told from an echo. */
static bool keeps_its_shape(const candidates *c, const koshi_mode_block *blocks, int count) {
    double change = 0;
    for (int u = 0; u < blocks->count * c->t->size; u++)
        change += cabs(c->weights[u % c->t->size]) * pow(cabs(blocks[count - 1].v[u] - blocks[0].v[u]), 2);
    return change < 1e-4;
}

/* The whole clusters after the wanted modes that are cut off at the top, but fade by under a neper in a radian. */
static koshi_status follow_fringes(const candidates *c, koshi_guide_search *search, const koshi_values *frequencies) {
    int start = search->lines, end;
    KOSHI_TRY(tune_to_top(c->t, search));
    while (start < c->count && (start < search->lines + search->count || creal(c->squares[start]) > 0))
        start += count_alike(c, start);
    for (end = start; end < c->count && -creal(c->squares[end]) < mean_square(c, end);) {
        const int next = end + count_alike(c, end);
        if (next - start > KOSHI_MOST_FRINGES || (next == c->count && next < c->t->size))
            break;
        end = next;
    }
    if (end == start)
        return KOSHI_OK;
    koshi_guide_search own = *search;
    KOSHI_NEW(c->t->arena, own.fringes, frequencies->count);
    KOSHI_TRY(follow_modes(c, &own, start, end - start, frequencies, own.fringes));
    search->fringes = own.found ? own.fringes : NULL;
    return KOSHI_OK;
}

koshi_status koshi_solve_guide(koshi_transverse *t, koshi_guide_search *search, const koshi_values *frequencies,
                               koshi_mode_block *blocks) {
    const int wanted = search->lines + search->count;
    const bool has_fringes = search->count > 0 && search->lines == 0 && t->section->is_closed;
    candidates c = {t, koshi_min(t->size, wanted + (has_fringes ? KOSHI_MOST_FRINGES + 1 : 2))};
    search->found = wanted <= t->size;
    if (!search->found)
        return KOSHI_OK;
    KOSHI_NEW(t->arena, c.squares, c.count);
    KOSHI_NEW(t->arena, c.voltages, c.count * t->size);
    KOSHI_NEW(t->arena, c.weights, t->size);
    KOSHI_TRY(tune_to_top(t, search));
    c.top = t->densest * t->wavenumber * t->wavenumber;
    for (int u = 0; u < t->size; u++) { /* the open area over the square of the open length */
        const int n = t->edges[u] / 2, d = t->edges[u] % 2;
        c.weights[u] = t->section->duals[1 - d][koshi_place_in(t->section, n, 1 - d)] /
                       (koshi_edge_length(t->section, n, d) *
                        koshi_numbered_sample(t->section->cells, t->section->spots[n].h[1 - d]).scale);
    }
    KOSHI_TRY(koshi_search_modes(t, c.count, c.squares, c.voltages));
    count_left_out(&c, search);
    KOSHI_TRY(follow_modes(&c, search, search->lines, search->count, frequencies, blocks));
    return has_fringes && keeps_its_shape(&c, blocks, frequencies->count) ? follow_fringes(&c, search, frequencies)
                                                                          : KOSHI_OK;
}
