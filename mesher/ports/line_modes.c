#include "mesher/ports/line_modes.h"

#include "common/numbers.h"
#include "mesher/ports/eigenmodes.h"

#include <string.h>

typedef struct {
    koshi_transverse *t;
    int ground, count, conductors[KOSHI_SMALL_ROWS]; /* the terminals come first */
    koshi_mode_block gauges; /* its v sum a conductor's current from the i, and its i the voltage from the v */
} line;

int koshi_count_conductors(const koshi_section *section) {
    int count = 0;
    for (int n = 0; n < section->count; n++)
        count += koshi_bounds_wave(section, n);
    return count;
}

static int conductor_at(const koshi_section *section, const int at[3]) {
    const int n = koshi_section_node(section, at);
    return n < 0 ? KOSHI_NO_METAL : section->spots[n].conductor;
}

static bool add_conductor(line *l, int conductor) {
    bool is_new = conductor != KOSHI_NO_METAL && conductor != l->ground && l->count < KOSHI_SMALL_ROWS &&
                  koshi_bounds_wave(l->t->section, conductor);
    for (int c = 0; c < l->count; c++)
        is_new = is_new && l->conductors[c] != conductor;
    if (is_new)
        l->conductors[l->count++] = conductor;
    return is_new;
}

/* A way's cost is its length. Of equal ways the one nearest the middle wins, and a port's own edges are free. */
static koshi_status price_edges(const line *l, const koshi_terminals *terminals, double **out) {
    const koshi_section *section = l->t->section;
    bool reaches_rim;
    const koshi_window first = koshi_conductor_window(section, l->conductors[0], &reaches_rim);
    double *costs;
    KOSHI_NEW(l->t->arena, costs, l->t->size);
    for (int u = 0; u < l->t->size; u++) {
        const int n = l->t->edges[u] / 2, d = l->t->edges[u] % 2;
        int at[3];
        koshi_mesh_node(section, n, 0, at);
        costs[u] = koshi_edge_length(section, n, d) *
                   (1 + 1e-6 * fabs(at[section->axes[1 - d]] - (first.low[1 - d] + first.high[1 - d]) / 2.0));
        for (const koshi_edge_row *path = terminals->paths; path && path < terminals->paths + terminals->count; path++)
            if (path->axis == section->axes[d] && path->at[section->axes[1 - d]] == at[section->axes[1 - d]] &&
                at[path->axis] >= path->at[path->axis] && at[path->axis] < path->at[path->axis] + path->count)
                costs[u] *= 1e-6;
    }
    *out = costs;
    return KOSHI_OK;
}

/* A conductor is one point of the graph. */
static int point_at(const line *l, int u, int end) {
    const koshi_section *section = l->t->section;
    const int n = l->t->edges[u] / 2 + end * section->stride[l->t->edges[u] % 2];
    return section->spots[n].conductor == KOSHI_NO_METAL ? n : section->spots[n].conductor;
}

/* The shortest ways from the ground, by Bellman and Ford, sweeping to and fro. */
static koshi_status make_gauges(line *l, const koshi_terminals *terminals) {
    const int size = l->t->size, points = l->t->section->count;
    double *costs, *distances;
    int *arrivals; /* 2 edge + the end that is reached */
    KOSHI_TRY(price_edges(l, terminals, &costs));
    KOSHI_NEW(l->t->arena, distances, points);
    KOSHI_NEW(l->t->arena, arrivals, points);
    KOSHI_NEW(l->t->arena, l->gauges.v, 2 * l->count * size);
    l->gauges.i = l->gauges.v + l->count * size;
    l->gauges.count = l->count;
    for (int n = 0; n < points; n++)
        distances[n] = n == l->ground ? 0 : INFINITY;
    for (int sweep = 0, changed = 1; changed; sweep++) {
        changed = 0;
        for (int k = 0; k < 2 * size; k++) {
            const int way = sweep % 2 ? 2 * size - 1 - k : k, to = point_at(l, way / 2, way % 2);
            const double distance = distances[point_at(l, way / 2, 1 - way % 2)] + costs[way / 2];
            if (distance < distances[to]) {
                distances[to] = distance;
                arrivals[to] = way;
                changed = 1;
            }
        }
    }
    for (int c = 0; c < l->count; c++) {
        for (int n = l->conductors[c]; n != l->ground && isfinite(distances[n]);
             n = point_at(l, arrivals[n] / 2, 1 - arrivals[n] % 2))
            l->gauges.i[c * size + arrivals[n] / 2] = arrivals[n] % 2 ? 1 : -1;
        for (int u = 0; u < size; u++)
            l->gauges.v[c * size + u] =
                (point_at(l, u, 1) == l->conductors[c]) - (point_at(l, u, 0) == l->conductors[c]);
    }
    return KOSHI_OK;
}

static void normalise(const line *l, koshi_mode_block *block) {
    koshi_square measured = koshi_inner_products(l->t, l->count, l->gauges.i, NULL, block->v),
                 by = koshi_inverse(&measured);
    koshi_mix_vectors(l->t, block->v, &by);
    measured = koshi_inner_products(l->t, l->count, l->gauges.v, NULL, block->i);
    by = koshi_inverse(&measured);
    koshi_mix_vectors(l->t, block->i, &by);
    measured = koshi_inner_products(l->t, l->count, block->v, NULL, block->i);
    by = koshi_inverse_root(&measured);
    koshi_mix_vectors(l->t, block->i, &by);
    by = koshi_transposed(&by);
    koshi_mix_vectors(l->t, block->v, &by);
}

/* With no voltage on the other conductors, C keeps its first rows, and so does the inverse of L. Those conductors then
 * carry their share of the return current. */
static void ground_the_rest(const koshi_transverse *t, koshi_mode_block *block, int count) {
    const koshi_square inverse = koshi_inverse(&block->l), part = koshi_leading_block(&inverse, count);
    koshi_square padded = {block->count};
    block->l = koshi_inverse(&part);
    for (int n = 0; n < count * count; n++)
        KOSHI_ENTRY(padded, n / count, n % count) = block->l.at[n];
    const koshi_square currents = koshi_matrix_product(&inverse, &padded);
    koshi_mix_vectors(t, block->i, &currents);
    block->c = koshi_leading_block(&block->c, count);
    block->count = count;
}

/* Where the window is a tenth of a wavelength, no other mode comes near the quasi-TEM ones. */
static koshi_status start_static(const line *l, koshi_follower *f, double lowest) {
    const koshi_section *section = l->t->section;
    const double width =
        fmax(koshi_window_span(section, section->filled, 0), koshi_window_span(section, section->filled, 1));
    KOSHI_TRY(koshi_tune_transverse(l->t, lowest));
    l->t->drops_loss = true;
    KOSHI_TRY(koshi_tune_transverse(l->t, fmin(0.99 * lowest, 0.1 * KOSHI_C0 / (width * sqrt(l->t->densest)))));
    KOSHI_TRY(koshi_copy_block(l->t, &l->gauges, &f->block));
    return koshi_start_following(f, 1.02 * l->t->densest * l->t->wavenumber * l->t->wavenumber);
}

/* Where other modes crowd in among them, as between wide plates, the shapes stay as they last were. */
koshi_status koshi_solve_lines(koshi_transverse *t, const koshi_terminals *terminals, const koshi_values *frequencies,
                               koshi_mode_block *blocks, bool *found) {
    const double longest_stride = 2;
    line l = {t, conductor_at(t->section, terminals->ground)};
    koshi_follower f = {t};
    *found = l.ground != KOSHI_NO_METAL;
    for (int n = 0; n < terminals->count && *found; n++)
        *found = add_conductor(&l, conductor_at(t->section, terminals->terminals[n]));
    if (!*found)
        return KOSHI_OK;
    for (int n = 0; n < t->section->count; n++)
        if (t->section->spots[n].conductor == n)
            add_conductor(&l, n);
    KOSHI_TRY(make_gauges(&l, terminals));
    KOSHI_TRY(start_static(&l, &f, frequencies->values[0]));
    KOSHI_TRY(koshi_follow_modes(&f, found));
    t->drops_loss = false;
    bool settled = *found;
    for (int n = 0; n < frequencies->count && *found; n++) {
        while (t->frequency < frequencies->values[n]) {
            KOSHI_TRY(koshi_tune_transverse(t, fmin(frequencies->values[n], longest_stride * t->frequency)));
            if (settled)
                KOSHI_TRY(koshi_follow_modes(&f, &settled));
        }
        KOSHI_TRY(koshi_copy_block(t, &f.block, &blocks[n]));
        normalise(&l, &blocks[n]);
        koshi_measure_block(t, &blocks[n]);
        ground_the_rest(t, &blocks[n], terminals->count);
        *found = isfinite(cabs(blocks[n].l.at[0] * blocks[n].c.at[0]));
    }
    return KOSHI_OK;
}

/* The eigenvectors of L C or, if that is a multiple of the unit matrix, of L. */
koshi_status koshi_modal_voltages(koshi_arena *arena, const koshi_mode_block *block, koshi_square *out) {
    const int count = block->count;
    const koshi_square product = koshi_matrix_product(&block->l, &block->c);
    double complex mean = 0, values[KOSHI_SMALL_ROWS];
    double spread = 0;
    for (int n = 0; n < count; n++)
        mean += KOSHI_ENTRY(product, n, n) / count;
    for (int n = 0; n < count * count; n++)
        spread = fmax(spread, cabs(product.at[n] / mean - (n / count == n % count)));
    koshi_square by_columns = koshi_transposed(spread > 5e-3 ? &product : &block->l), vectors = {count};
    KOSHI_TRY(koshi_complex_eigenvectors(arena, count, by_columns.at, values, vectors.at));
    out->size = count;
    for (int m = 0; m < count; m++) {
        int best = 0, first = 0;
        for (int n = 1; n < count; n++)
            best = creal(values[n]) > creal(values[best]) ? n : best;
        values[best] = -INFINITY;
        while (first + 1 < count && cabs(KOSHI_ENTRY(vectors, best, first)) < 0.3 / count)
            first++;
        for (int n = 0; n < count; n++) /* the first terminal that has a voltage to speak of is positive */
            KOSHI_ENTRY(*out, n, m) =
                KOSHI_ENTRY(vectors, best, n) * cexp(-I * carg(KOSHI_ENTRY(vectors, best, first)));
    }
    return KOSHI_OK;
}

static koshi_square congruent(const koshi_square *a, const koshi_square *by, int count) {
    const koshi_square turned = koshi_transposed(by), right = koshi_matrix_product(a, by),
                       whole = koshi_matrix_product(&turned, &right);
    return koshi_leading_block(&whole, count);
}

void koshi_turn_to_modes(const koshi_transverse *t, const koshi_square *voltages, int count, koshi_mode_block *block) {
    const koshi_square inverse = koshi_inverse(voltages), currents = koshi_transposed(&inverse);
    koshi_mix_vectors(t, block->v, voltages);
    koshi_mix_vectors(t, block->i, &currents);
    block->l = congruent(&block->l, &currents, count);
    block->c = congruent(&block->c, voltages, count);
    block->count = count;
}
