#include "mesher/ports/eigenmodes.h"

#include "common/numbers.h"

#include <string.h>

/* L and C are stationary, so their error is the square of the fields'. */
static const double TOLERANCE = 1e-5;

static double complex overlap(const double complex *a, const double complex *b, int size) {
    double complex sum = 0;
    for (int u = 0; u < size; u++)
        sum += conj(a[u]) * b[u];
    return sum;
}

/* Makes vector `number` orthonormal to those before it. A vector in their span, or of zeros, gives way to noise. */
static void orthonormalise(double complex *basis, int number, int size) {
    double complex *x = basis + (size_t)number * (size_t)size;
    for (int attempt = 0; attempt < 2; attempt++) {
        const double before = sqrt(creal(overlap(x, x, size)));
        for (int n = 0; n < 2 * number; n++) {
            const double complex *earlier = basis + (size_t)(n % number) * (size_t)size,
                                 share = overlap(earlier, x, size);
            for (int u = 0; u < size; u++)
                x[u] -= share * earlier[u];
        }
        const double length = sqrt(creal(overlap(x, x, size)));
        const bool is_new = length > 1e-10 * before;
        for (int u = 0; u < size; u++)
            x[u] = is_new ? x[u] / length : fmod(43758.5453 * sin(u + 0.37 * number * (u + 7)), 1);
        if (is_new)
            return;
    }
}

koshi_status koshi_search_modes(koshi_transverse *t, int count, double complex *squares, double complex *voltages) {
    const int size = t->size, width = count > 3 ? 4 : 2, depth = koshi_min(size, 6 * width + 5 * count);
    const double shift = 1.02 * t->densest * t->wavenumber * t->wavenumber;
    double complex *basis, *small;
    KOSHI_NEW(t->arena, basis, 2 * (size_t)depth * (size_t)size);
    KOSHI_NEW(t->arena, small, depth * (2 * depth + 1));
    double complex *images = basis + (size_t)depth * (size_t)size, *vectors = small + depth * depth,
                   *values = vectors + depth * depth;
    KOSHI_TRY(koshi_factorise_transverse(t, shift));
    for (size_t n = 0; n < (size_t)depth; n++) {
        if (n >= (size_t)width)
            memcpy(basis + n * (size_t)size, images + (n - (size_t)width) * (size_t)size, (size_t)size * sizeof *basis);
        orthonormalise(basis, (int)n, size);
        memcpy(images + n * (size_t)size, basis + n * (size_t)size, (size_t)size * sizeof *basis);
        KOSHI_TRY(koshi_solve_band(t->arena, &t->band, false, 1, images + n * (size_t)size));
    }
    for (int n = 0; n < depth * depth; n++)
        small[n] =
            overlap(basis + (size_t)(n % depth) * (size_t)size, images + (size_t)(n / depth) * (size_t)size, size);
    KOSHI_TRY(koshi_complex_eigenvectors(t->arena, depth, small, values, vectors));
    for (int m = 0; m < count; m++) {
        int best = 0;
        for (int n = 1; n < depth; n++)
            best = cabs(values[n]) > cabs(values[best]) ? n : best;
        squares[m] = shift - 1 / values[best];
        for (int u = 0; u < size; u++) {
            voltages[m * size + u] = 0;
            for (int n = 0; n < depth; n++)
                voltages[m * size + u] += vectors[best * depth + n] * images[(size_t)n * (size_t)size + (size_t)u];
            voltages[m * size + u] /= values[best];
        }
        values[best] = 0;
    }
    koshi_free(t->arena, basis);
    koshi_free(t->arena, small);
    return KOSHI_OK;
}

/* x -= along (dual' x) */
static void project_out(const koshi_transverse *t, int count, const double complex *along, const double complex *dual,
                        double complex *x) {
    const koshi_square shares = koshi_inner_products(t, count, dual, NULL, x);
    for (int n = 0; n < count * count; n++)
        for (int u = 0; u < t->size; u++)
            x[n % count * t->size + u] -= shares.at[n] * along[n / count * t->size + u];
}

/* The largest distance between the vectors a and b, over the size of a, in the norm of their energy. */
static double distance(const koshi_transverse *t, int count, bool are_currents, const double complex *a,
                       const double complex *b) {
    double largest = 0;
    for (int m = 0; m < count; m++) {
        double size = 0, change = 0;
        for (int u = 0; u < t->size; u++) {
            const double complex x = a[m * t->size + u], step = x - b[m * t->size + u];
            const double weight = fabs(creal(t->l[u]));
            size += creal(x * conj(x)) * (are_currents ? weight : 1 / weight);
            change += creal(step * conj(step)) * (are_currents ? weight : 1 / weight);
        }
        largest = change <= largest * size ? largest : change / size;
    }
    return sqrt(largest);
}

/* One round for the voltages or the currents, into `next`. With factors of this very frequency it is inverse iteration.
 * Older ones serve Neumaier's residual inverse iteration, between projections that take out their own modes. */
static koshi_status improve(const koshi_follower *f, bool of_currents, double complex *next) {
    const koshi_transverse *t = f->t;
    const int count = f->block.count, length = count * t->size;
    const double complex *own = of_currents ? f->block.i : f->block.v, *dual = of_currents ? f->block.v : f->block.i;
    const double complex *old = of_currents ? f->anchor.i : f->anchor.v,
                         *old_dual = of_currents ? f->anchor.v : f->anchor.i;
    if (f->factorised_at == t->frequency) {
        memcpy(next, own, (size_t)length * sizeof *next);
        KOSHI_TRY(koshi_solve_band(t->arena, &t->band, of_currents, count, next));
    } else {
        for (int m = 0; m < count; m++)
            koshi_apply_transverse(t, of_currents, own + m * t->size, next + m * t->size);
        project_out(t, count, own, dual, next);
        project_out(t, count, old, old_dual, next);
        KOSHI_TRY(koshi_solve_band(t->arena, &t->band, of_currents, count, next));
        project_out(t, count, old, old_dual, next);
        for (int n = 0; n < length; n++)
            next[n] += own[n];
    }
    const koshi_square products = koshi_inner_products(t, count, dual, NULL, next), inverse = koshi_inverse(&products);
    koshi_mix_vectors(t, next, &inverse);
    return KOSHI_OK;
}

/* Takes the round unless it would move the block by more than `most`. */
static koshi_status take_round(koshi_follower *f, double most, double *change) {
    const size_t length = (size_t)f->block.count * (size_t)f->t->size;
    if (!f->work)
        KOSHI_NEW(f->t->arena, f->work, 2 * length);
    KOSHI_TRY(improve(f, false, f->work));
    KOSHI_TRY(improve(f, true, f->work + length));
    *change = distance(f->t, f->block.count, false, f->block.v, f->work) +
              distance(f->t, f->block.count, true, f->block.i, f->work + length);
    if (!(*change <= most))
        return KOSHI_OK;
    memcpy(f->block.v, f->work, length * sizeof *f->work);
    memcpy(f->block.i, f->work + length, length * sizeof *f->work);
    koshi_pair_block(f->t, &f->block);
    return f->factorised_at == f->t->frequency ? koshi_copy_block(f->t, &f->block, &f->anchor) : KOSHI_OK;
}

koshi_status koshi_start_following(koshi_follower *f, double complex shift) {
    double change;
    KOSHI_TRY(koshi_factorise_transverse(f->t, shift));
    f->factorised_at = f->t->frequency;
    koshi_pair_block(f->t, &f->block);
    KOSHI_TRY(koshi_copy_block(f->t, &f->block, &f->anchor)); /* a round that is not a number is not taken */
    for (int round = 0; round < 2; round++)
        KOSHI_TRY(take_round(f, INFINITY, &change));
    return KOSHI_OK;
}

/* Just above the block's mean Rayleigh quotient. */
static koshi_status factorise_near(koshi_follower *f) {
    const koshi_transverse *t = f->t;
    double complex mean = 0;
    for (int m = 0; m < f->block.count; m++) {
        koshi_apply_transverse(t, false, f->block.v + m * t->size, f->work);
        mean += koshi_inner_products(t, 1, f->block.i + m * t->size, NULL, f->work).at[0] / f->block.count;
    }
    f->factorised_at = t->frequency;
    return koshi_factorise_transverse(f->t, (fabs(cimag(mean)) < 1e-6 * cabs(mean) ? creal(mean) : mean) +
                                                1e-5 * t->wavenumber * t->wavenumber);
}

/* Old factors are kept while they gain a digit in three rounds, since new ones cost as much as ten rounds or more. */
koshi_status koshi_follow_modes(koshi_follower *f, bool *settled) {
    enum { MOST_ROUNDS = 40 };
    const double farthest = 0.6;
    koshi_mode_block start = {0};
    KOSHI_TRY(koshi_copy_block(f->t, &f->block, &start));
    double change = INFINITY, last = farthest;
    for (int round = 0; round < MOST_ROUNDS && !(change < TOLERANCE); round++) {
        const bool is_fresh = f->factorised_at == f->t->frequency;
        KOSHI_TRY(take_round(f, is_fresh ? INFINITY : last, &change));
        if (!is_fresh && !(change < TOLERANCE) && !(change < 0.45 * last))
            KOSHI_TRY(factorise_near(f));
        last = change;
    }
    *settled = change < 100 * TOLERANCE && distance(f->t, start.count, false, start.v, f->block.v) < farthest;
    if (!*settled)
        KOSHI_TRY(koshi_copy_block(f->t, &start, &f->block));
    koshi_free(f->t->arena, start.v);
    return KOSHI_OK;
}
