#include "mesher/ports/transverse.h"

#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

static bool is_unknown(const koshi_section *section, int n, int direction) {
    if (!koshi_has_edge(section, n, direction) || section->spots[n].is_perfect[direction])
        return false;
    const int below = koshi_face_beside(section, n, direction, 0), above = koshi_face_beside(section, n, direction, 1);
    return (below >= 0 && section->spots[below].is_filled) || (above >= 0 && section->spots[above].is_filled);
}

/* `numbers` are those of the unknowns plus one, by edge. */
static koshi_status add_star(koshi_transverse *t, const int *numbers, int kind, int n) {
    const koshi_section *section = t->section;
    koshi_star star = {n};
    for (int way = 0; way < 4; way++) {
        const int d = way / 2, side = way % 2;
        if (kind == 1 && side == 1 && koshi_place_in(section, n, d) == 0)
            continue;
        const int number = numbers[2 * (n + side * (kind ? -section->stride[d] : section->stride[1 - d])) + d] - 1;
        if (number < 0)
            continue;
        star.edges[star.count] = number;
        star.signs[star.count++] = (kind ? side : side == d) ? 1 : -1;
        for (int other = 0; other < star.count; other++)
            t->band.reach = koshi_max(t->band.reach, abs(star.edges[other] - number));
    }
    KOSHI_APPEND(t->arena, t->stars[kind], t->star_count[kind], star);
    return KOSHI_OK;
}

koshi_status koshi_open_transverse(const koshi_section *section, koshi_arena *arena, koshi_transverse *out) {
    *out = (koshi_transverse){section, arena};
    int *numbers;
    KOSHI_NEW(arena, numbers, 2 * section->count);
    KOSHI_NEW(arena, out->edges, 2 * section->count);
    for (int edge = 0; edge < 2 * section->count; edge++)
        if (is_unknown(section, edge / 2, edge % 2)) {
            out->edges[out->size++] = edge;
            numbers[edge] = out->size;
        }
    for (int n = 0; n < section->count; n++) {
        if (section->spots[n].is_filled)
            KOSHI_TRY(add_star(out, numbers, 0, n));
        if (section->spots[n].touches_filled && !section->spots[n].is_perfect[KOSHI_ALONG])
            KOSHI_TRY(add_star(out, numbers, 1, n));
    }
    out->band.size = out->size;
    KOSHI_NEW(arena, out->l, out->size);
    KOSHI_NEW(arena, out->c, out->size);
    return KOSHI_OK;
}

/* Each sample's response is worked out once. A magnetic conductor holds its h at zero. */
static double complex response(const koshi_transverse *t, double complex *known, int field, uint32_t number) {
    double complex *value = &known[2 * number + (uint32_t)field];
    if (*value == 0) {
        const koshi_sample sample = koshi_numbered_sample(t->section->cells, number);
        *value = koshi_sole_material(&sample.blend) == KOSHI_CONDUCTOR
                     ? 1e6
                     : koshi_sample_response(t->section->cells->scene, field, &sample, t->frequency);
        *value = t->drops_loss && fabs(cimag(*value)) < 0.1 * creal(*value) ? creal(*value) : *value;
    }
    return *value;
}

koshi_status koshi_tune_transverse(koshi_transverse *t, double frequency) {
    const koshi_section *section = t->section;
    double complex *known;
    KOSHI_NEW(t->arena, known, 2 * (size_t)section->cells->samples.count);
    t->frequency = frequency;
    t->wavenumber = 2 * KOSHI_PI * frequency / KOSHI_C0;
    t->densest = 0;
    for (int u = 0; u < t->size; u++) {
        const int n = t->edges[u] / 2, d = t->edges[u] % 2;
        const koshi_spot *spot = &section->spots[n];
        const double shape =
            section->duals[1 - d][koshi_place_in(section, n, 1 - d)] / koshi_edge_length(section, n, d);
        t->c[u] = response(t, known, KOSHI_E, spot->e[d]) * shape;
        t->l[u] = response(t, known, KOSHI_H, spot->h[1 - d]) / shape;
        if (!spot->conducts[d] && koshi_numbered_sample(section->cells, spot->e[d]).scale == 1)
            t->densest = fmax(t->densest, creal(t->l[u] * t->c[u]));
    }
    t->densest = t->densest > 0 ? t->densest : 1;
    for (koshi_star *face = t->stars[0]; face && face < t->stars[0] + t->star_count[0]; face++)
        face->weight = 1 / (response(t, known, KOSHI_H, section->spots[face->spot].h[KOSHI_ALONG]) *
                            koshi_edge_length(section, face->spot, 0) * koshi_edge_length(section, face->spot, 1));
    for (koshi_star *node = t->stars[1]; node && node < t->stars[1] + t->star_count[1]; node++)
        node->weight = 1 / (response(t, known, KOSHI_E, section->spots[node->spot].e[KOSHI_ALONG]) *
                            section->duals[0][koshi_place_in(section, node->spot, 0)] *
                            section->duals[1][koshi_place_in(section, node->spot, 1)]);
    koshi_free(t->arena, known);
    return KOSHI_OK;
}

static double complex star_sum(const koshi_star *star, const double complex *factors, const double complex *x) {
    double complex sum = 0;
    for (int k = 0; k < star->count; k++)
        sum += star->signs[k] * (factors ? factors[star->edges[k]] * x[star->edges[k]] : x[star->edges[k]]);
    return sum;
}

/* A = k^2 L C - L D' (1 / Mz) D - G (1 / Ez) G' C */
void koshi_apply_transverse(const koshi_transverse *t, bool transposed, const double complex *x, double complex *y) {
    for (int u = 0; u < t->size; u++)
        y[u] = t->wavenumber * t->wavenumber * t->l[u] * t->c[u] * x[u];
    for (int kind = 0; kind < 2; kind++) {
        const double complex *factors = kind ? t->c : t->l;
        const bool come_first = kind != transposed;
        for (int s = 0; s < t->star_count[kind]; s++) {
            const koshi_star *star = &t->stars[kind][s];
            const double complex sum = star->weight * star_sum(star, come_first ? factors : NULL, x);
            for (int k = 0; k < star->count; k++)
                y[star->edges[k]] -= star->signs[k] * (come_first ? sum : sum * factors[star->edges[k]]);
        }
    }
}

koshi_status koshi_factorise_transverse(koshi_transverse *t, double complex shift) {
    KOSHI_TRY(koshi_clear_band(t->arena, &t->band));
    for (int u = 0; u < t->size; u++)
        *koshi_band_entry(&t->band, u, u) = shift - t->wavenumber * t->wavenumber * t->l[u] * t->c[u];
    for (int kind = 0; kind < 2; kind++)
        for (int s = 0; s < t->star_count[kind]; s++) {
            const koshi_star *star = &t->stars[kind][s];
            for (int n = 0; n < star->count * star->count; n++) {
                const int row = star->edges[n / star->count], column = star->edges[n % star->count];
                *koshi_band_entry(&t->band, row, column) += star->signs[n / star->count] *
                                                            star->signs[n % star->count] * star->weight *
                                                            (kind ? t->c[column] : t->l[row]);
            }
        }
    koshi_factorise_band(&t->band);
    return KOSHI_OK;
}

koshi_square koshi_inner_products(const koshi_transverse *t, int count, const double complex *a,
                                  const double complex *weights, const double complex *b) {
    koshi_square products = {count};
    for (int n = 0; n < count * count; n++) {
        const double complex *left = a + n / count * t->size, *right = b + n % count * t->size;
        for (int u = 0; u < t->size; u++)
            products.at[n] += weights ? left[u] * weights[u] * right[u] : left[u] * right[u];
    }
    return products;
}

koshi_square koshi_star_products(const koshi_transverse *t, int kind, int count, const double complex *x) {
    koshi_square products = {count};
    for (int s = 0; s < t->star_count[kind]; s++) {
        double complex sums[KOSHI_SMALL_ROWS];
        for (int m = 0; m < count; m++)
            sums[m] = star_sum(&t->stars[kind][s], NULL, x + m * t->size);
        for (int n = 0; n < count * count; n++)
            products.at[n] += t->stars[kind][s].weight * sums[n / count] * sums[n % count];
    }
    return products;
}

void koshi_mix_vectors(const koshi_transverse *t, double complex *x, const koshi_square *by) {
    for (int u = 0; u < t->size; u++) {
        double complex sums[KOSHI_SMALL_ROWS];
        for (int column = 0; column < by->size; column++) {
            sums[column] = 0;
            for (int row = 0; row < by->size; row++)
                sums[column] += x[row * t->size + u] * KOSHI_ENTRY(*by, row, column);
        }
        for (int column = 0; column < by->size; column++)
            x[column * t->size + u] = sums[column];
    }
}

koshi_status koshi_copy_block(const koshi_transverse *t, const koshi_mode_block *block, koshi_mode_block *out) {
    const size_t length = (size_t)block->count * (size_t)t->size;
    double complex *room = out->v;
    if (!room)
        KOSHI_NEW(t->arena, room, 2 * length);
    memcpy(room, block->v, length * sizeof *room);
    memcpy(room + length, block->i, length * sizeof *room);
    *out = *block;
    out->v = room;
    out->i = room + length;
    return KOSHI_OK;
}

void koshi_measure_block(const koshi_transverse *t, koshi_mode_block *block) {
    const koshi_square curls = koshi_star_products(t, 0, block->count, block->v),
                       divergences = koshi_star_products(t, 1, block->count, block->i);
    block->l = koshi_inner_products(t, block->count, block->i, t->l, block->i);
    block->c = koshi_inner_products(t, block->count, block->v, t->c, block->v);
    for (int n = 0; n < block->count * block->count; n++) {
        block->l.at[n] -= divergences.at[n] / (t->wavenumber * t->wavenumber);
        block->c.at[n] -= curls.at[n] / (t->wavenumber * t->wavenumber);
    }
}

void koshi_pair_block(const koshi_transverse *t, koshi_mode_block *block) {
    const koshi_square products = koshi_inner_products(t, block->count, block->v, NULL, block->i),
                       inverse = koshi_inverse(&products);
    koshi_mix_vectors(t, block->i, &inverse);
}
