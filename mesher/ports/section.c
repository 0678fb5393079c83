#include "mesher/ports/section.h"

#include "common/numbers.h"

#include <math.h>

static const koshi_axis *axis_of(const koshi_section *section, int k) {
    return &section->cells->scene->mesh->axes[section->axes[k]];
}

static int place_along(const koshi_section *section, int n, int k) {
    return n / section->stride[k] % section->size[k];
}

int koshi_section_node(const koshi_section *section, const int at[3]) {
    const int i = at[section->axes[0]] - section->low[0], j = at[section->axes[1]] - section->low[1];
    return i < 0 || j < 0 || i >= section->size[0] || j >= section->size[1] ? -1 : i * section->stride[0] + j;
}

/* The first and the last node within `reach` of the strip and the port. */
static void bound(const koshi_section *section, int k, double reach, int *first, int *last) {
    const koshi_branch *branch = section->branch;
    const koshi_axis *axis = axis_of(section, k);
    const int a = section->axes[k];
    *first = koshi_nearest(axis, false, axis->nodes[koshi_min(branch->feed.low[a], branch->at[a])] - reach);
    *last = koshi_nearest(axis, false,
                          axis->nodes[koshi_max(branch->feed.high[a], branch->at[a] + k * branch->count)] + reach);
}

static bool is_in_wall(const koshi_section *section, int n, int k) {
    const koshi_axis *axis = axis_of(section, k);
    const int node = section->low[k] + place_along(section, n, k);
    return node % axis->cells == 0 && axis->wall[node != 0] == KOSHI_WALL_PEC;
}

static bool has_link(const koshi_section *section, int n, int link) {
    return place_along(section, n, link) + 1 < section->size[link];
}

bool koshi_is_metal_in(const koshi_section *section, uint32_t number) {
    koshi_sample edge = koshi_numbered_sample(section->cells, number);
    edge.is_gap = false;
    return koshi_sample_conducts(section->cells->scene->model, &edge, false);
}

static bool is_metal_link(const koshi_section *section, int n, int link) {
    return n >= 0 && has_link(section, n, link) && koshi_is_metal_in(section, section->spots[n].e[link]);
}

/* Gives the name to all metal that is joined to node `n` and has none. */
static void spread_name(koshi_section *section, int n, int name) {
    koshi_spot *spots = section->spots;
    if (spots[n].conductor != KOSHI_NO_METAL || !(koshi_is_metal_in(section, spots[n].e[KOSHI_ALONG]) ||
                                                  is_metal_link(section, n, 0) || is_metal_link(section, n, 1)))
        return;
    spots[n].conductor = name;
    section->stack[0] = n;
    for (int depth = 1; depth > 0;) {
        const int here = section->stack[--depth];
        for (int way = 0; way < 4; way++) {
            const int link = way / 2, next = here + (way % 2 ? 1 : -1) * section->stride[link];
            if (is_metal_link(section, koshi_min(here, next), link) && spots[next].conductor == KOSHI_NO_METAL) {
                spots[next].conductor = name;
                section->stack[depth++] = next;
            }
        }
    }
}

static void name_conductors(koshi_section *section) {
    for (int n = 0; n < section->count; n++)
        section->spots[n].conductor = KOSHI_NO_METAL;
    spread_name(section, section->ground, section->ground);
    spread_name(section, section->lid, section->ground);
    for (int n = 0; n < section->count; n++)
        if (is_in_wall(section, n, 0) || is_in_wall(section, n, 1))
            spread_name(section, n, section->ground);
    spread_name(section, section->strip, section->strip);
    for (int n = 0; n < section->count; n++)
        spread_name(section, n, n);
}

/* Parts are E on the two links and along the line, then h through the two links. */
static void read_part(koshi_section *section, int part, int n, const int at[3]) {
    koshi_spot *spot = &section->spots[n];
    const int link = part % 3;
    if (link != KOSHI_ALONG && !has_link(section, n, link))
        return;
    if (part > KOSHI_ALONG)
        spot->h[link] = koshi_read_number(section->cells, 3 + section->axes[1 - link], at);
    else if ((link != 0 && is_in_wall(section, n, 0)) || (link != 1 && is_in_wall(section, n, 1)))
        spot->e[link] = KOSHI_CONDUCTOR;
    else
        spot->e[link] = koshi_read_number(section->cells,
                                          link == KOSHI_ALONG ? section->branch->feed.axis : section->axes[link], at);
}

void koshi_move_section(koshi_section *section, int node, double reach) {
    const koshi_feed *feed = &section->branch->feed;
    int low[3], high[3];
    for (int k = 0; k < 2; k++) {
        bound(section, k, reach, &low[section->axes[k]], &high[section->axes[k]]);
        high[section->axes[k]]++;
    }
    for (int part = 0; part < (5); part++) {
        low[feed->axis] = node - (part >= KOSHI_ALONG && feed->direction < 0);
        high[feed->axis] = low[feed->axis] + 1;
        KOSHI_FOR_BOX (at, low, high)
            read_part(section, part, koshi_section_node(section, at), at);
    }
    name_conductors(section);
}

/* The first metal past the strip, if it overhangs both rims by the port's length; a narrower one is a strip. */
static int find_lid(const koshi_section *section) {
    const koshi_spot *spots = section->spots;
    int first, last;
    bound(section, 0, section->branch->length, &first, &last);
    const int row = section->strip - place_along(section, section->strip, 1);
    for (int j = section->strip - row; j >= 0 && j < section->size[1]; j += section->branch->sign) {
        const int name = spots[row + j].conductor;
        if (name == KOSHI_NO_METAL || name == section->strip)
            continue;
        for (int i = first; i <= last; i++)
            if (spots[(i - section->low[0]) * section->stride[0] + j].conductor != name)
                return section->ground;
        return row + j;
    }
    return section->ground;
}

koshi_status koshi_open_section(koshi_cell_reader *cells, const koshi_branch *branch, int node, double reach,
                                koshi_arena *arena, koshi_section *out) {
    *out = (koshi_section){cells, branch, {3 - branch->axis - branch->feed.axis, branch->axis}};
    for (int k = 0; k < 2; k++) {
        bound(out, k, reach, &out->low[k], &out->size[k]);
        out->size[k] += 1 - out->low[k];
    }
    out->stride[0] = out->size[1];
    out->stride[1] = 1;
    out->count = out->size[0] * out->size[1];
    out->ground = out->lid = koshi_section_node(out, branch->at) + (branch->sign < 0) * branch->count;
    out->strip = out->ground + branch->sign * branch->count;
    KOSHI_NEW(arena, out->spots, out->count);
    KOSHI_NEW(arena, out->stack, out->count);
    koshi_move_section(out, node, reach);
    out->lid = find_lid(out);
    name_conductors(out);
    return KOSHI_OK;
}

double complex koshi_response_in(const koshi_section *section, int field, uint32_t number) {
    const koshi_sample sample = koshi_numbered_sample(section->cells, number);
    if (number <= KOSHI_CONDUCTOR || (field == KOSHI_E && koshi_is_metal_in(section, number)))
        return 1;
    return koshi_sample_response(section->cells->scene, field, &sample, section->frequency);
}

/* No flux crosses the section's border, which so acts as a magnetic wall, and halves the cells on it. */
static double dual_width(const koshi_section *section, int n, int k) {
    const double *nodes = axis_of(section, k)->nodes + section->low[k];
    const int place = place_along(section, n, k);
    return (nodes[koshi_min(place + 1, section->size[k] - 1)] - nodes[koshi_max(place - 1, 0)]) / 2;
}

double koshi_link_shape(const koshi_section *section, int n, int link) {
    return has_link(section, n, link)
               ? dual_width(section, n, 1 - link) /
                     koshi_cell_width(axis_of(section, link), section->low[link] + place_along(section, n, link))
               : 0;
}

double koshi_edge_resistance(const koshi_section *section, int n) {
    const koshi_sample edge = koshi_numbered_sample(section->cells, section->spots[n].e[KOSHI_ALONG]);
    const double loss = -cimag(
                     koshi_blend_response(section->cells->scene->model, KOSHI_E, &edge.blend, section->frequency)),
                 wavenumber = 2 * KOSHI_PI * section->frequency / KOSHI_C0;
    return !(loss > 0) ? 0
                       : 1 / (wavenumber * wavenumber * loss * dual_width(section, n, 0) * dual_width(section, n, 1));
}

/* The flux along a link is its weight times the fall in potential. A metal node is tied to its conductor's potential
 * by one more weight, its hold. */
typedef struct {
    double complex links[2], hold, inverse_pivot;
} equation;

/* The pivots are those of a modified incomplete factorisation, which moves nearly all that it drops to the diagonal. */
static void write_equations(const koshi_section *section, int field, equation *rows) {
    const double perfect = 1e9, moved = 0.995; /* the first is a hold, against links of about 1 */
    for (int n = 0; n < section->count; n++) {
        const koshi_spot *spot = &section->spots[n];
        double complex pivot = 0;
        for (int k = 0; k < 2; k++) {
            rows[n].links[k] = koshi_link_shape(section, n, k) *
                               (field == KOSHI_E ? koshi_response_in(section, KOSHI_E, spot->e[k])
                                                 : 1 / koshi_response_in(section, KOSHI_H, spot->h[k]));
            pivot += rows[n].links[k];
            if (n < section->stride[k])
                continue;
            const equation *before = &rows[n - section->stride[k]];
            pivot += before->links[k] * (1 - (before->links[k] + moved * before->links[1 - k]) * before->inverse_pivot);
        }
        if (koshi_is_metal_in(section, spot->e[KOSHI_ALONG])) {
            const double resistance = field == KOSHI_H ? koshi_edge_resistance(section, n) : 0;
            rows[n].hold = resistance > 0 ? I / resistance : perfect;
        }
        rows[n].inverse_pivot = 1 / (pivot + rows[n].hold);
    }
}

static void find_flux(const koshi_section *section, const equation *rows, const double complex *potential,
                      double complex *flux) {
    for (int n = 0; n < section->count; n++)
        flux[n] = 0;
    for (int k = 0; k < 2; k++)
        for (int n = 0, next = section->stride[k]; next < section->count; n++, next++) {
            const double complex along = rows[n].links[k] * (potential[n] - potential[next]);
            flux[n] += along;
            flux[next] -= along;
        }
}

static void precondition(const koshi_section *section, const equation *rows, const double complex *residual,
                         double complex *out) {
    const int row = section->stride[0], count = section->count;
    for (int n = 0; n < count; n++)
        out[n] = rows[n].inverse_pivot * (residual[n] + (n >= row ? rows[n - row].links[0] * out[n - row] : 0) +
                                          (n > 0 ? rows[n - 1].links[1] * out[n - 1] : 0));
    for (int n = count - 2; n >= 0; n--)
        out[n] += rows[n].inverse_pivot *
                  ((n + row < count ? rows[n].links[0] * out[n + row] : 0) + rows[n].links[1] * out[n + 1]);
}

/* COCG, the conjugate orthogonal conjugate gradient method, as the matrix is complex and symmetric. `flux` is only work
 * space. */
static bool relax(const koshi_section *section, const equation *rows, double complex *residual, double complex *search,
                  koshi_statics *out) {
    double complex previous = 1;
    for (int round = 0; round < 20 * (section->size[0] + section->size[1]); round++) {
        double complex product = 0, curvature = 0;
        double size = 0; /* about the error in the total, which is of order 1 */
        precondition(section, rows, residual, out->flux);
        for (int n = 0; n < section->count; n++) {
            const double complex term = residual[n] * out->flux[n];
            product += term;
            size += fabs(creal(term)) + fabs(cimag(term));
        }
        if (!(size > 1e-8))
            return isfinite(size);
        const double complex kept = product / previous;
        for (int n = 0; n < section->count; n++)
            search[n] = out->flux[n] + kept * search[n];
        find_flux(section, rows, search, out->flux);
        for (int n = 0; n < section->count; n++) {
            out->flux[n] += rows[n].hold * search[n];
            curvature += search[n] * out->flux[n];
        }
        const double complex step = product / curvature;
        for (int n = 0; n < section->count; n++) {
            out->potential[n] += step * search[n];
            residual[n] -= step * out->flux[n];
        }
        previous = product;
    }
    return false;
}

koshi_status koshi_solve_section(const koshi_section *section, int field, int conductor, koshi_arena *arena,
                                 koshi_statics *out) {
    equation *rows;
    double complex *residual, *search;
    KOSHI_NEW(arena, rows, section->count);
    KOSHI_NEW(arena, residual, section->count);
    KOSHI_NEW(arena, search, section->count);
    if (!out->potential) {
        KOSHI_NEW(arena, out->potential, section->count);
        KOSHI_NEW(arena, out->flux, section->count);
        for (int n = 0; n < section->count; n++)
            out->potential[n] = section->spots[n].conductor == conductor;
    }
    write_equations(section, field, rows);
    find_flux(section, rows, out->potential, out->flux);
    for (int n = 0; n < section->count; n++)
        residual[n] = rows[n].hold * ((section->spots[n].conductor == conductor) - out->potential[n]) - out->flux[n];
    out->converged = relax(section, rows, residual, search, out);
    find_flux(section, rows, out->potential, out->flux);
    out->total = 0;
    for (int n = 0; n < section->count; n++) { /* as an energy, whose error is of second order in the potential's */
        const double complex slip = out->potential[n] - (section->spots[n].conductor == conductor);
        out->total += out->potential[n] * out->flux[n] + rows[n].hold * slip * slip;
    }
    koshi_free(arena, rows);
    koshi_free(arena, residual);
    koshi_free(arena, search);
    return KOSHI_OK;
}
