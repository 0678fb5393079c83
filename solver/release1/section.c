#include "solver/release1/section.h"

#include "common/numbers.h"
#include "parser/fdtd/materials.h"

static const r1_axis *axis_of(const r1_section *section, int k) {
    return &section->problem->mesh.axes[section->axes[k]];
}

static int place_along(const r1_section *section, int n, int k) {
    return n / section->stride[k] % section->size[k];
}

int r1_section_node(const r1_section *section, const int at[3]) {
    const int i = at[section->axes[0]] - section->low[0], j = at[section->axes[1]] - section->low[1];
    return i < 0 || j < 0 || i >= section->size[0] || j >= section->size[1] ? -1 : i * section->stride[0] + j;
}

/* The first and the last node within `reach` of the strip and the port. */
static void bound(const r1_section *section, int k, double reach, int *first, int *last) {
    const r1_gap *gap = section->gap;
    const r1_axis *axis = axis_of(section, k);
    const int a = section->axes[k];
    *first = r1_nearest(axis, false, axis->nodes[koshi_min(gap->line.low[a], gap->at[a])] - reach);
    *last = r1_nearest(axis, false, axis->nodes[koshi_max(gap->line.high[a], gap->at[a] + k * gap->count)] + reach);
}

static bool is_in_wall(const r1_section *section, int n, int k) {
    const r1_axis *axis = axis_of(section, k);
    const int node = section->low[k] + place_along(section, n, k);
    return node % axis->cells == 0 && axis->wall[node != 0] == KOSHI_WALL_PEC;
}

static bool has_link(const r1_section *section, int n, int link) {
    return place_along(section, n, link) + 1 < section->size[link];
}

static bool is_metal_link(const r1_section *section, int n, int link) {
    return n >= 0 && has_link(section, n, link) && section->is_metal[section->spots[n].e[link]];
}

/* Gives the name to all metal that is joined to node `n` and has none. */
static void spread_name(r1_section *section, int n, int name) {
    r1_spot *spots = section->spots;
    if (spots[n].conductor != R1_NO_METAL ||
        !(section->is_metal[spots[n].e[R1_ALONG]] || is_metal_link(section, n, 0) || is_metal_link(section, n, 1)))
        return;
    spots[n].conductor = name;
    section->stack[0] = n;
    for (int depth = 1; depth > 0;) {
        const int here = section->stack[--depth];
        for (int way = 0; way < 4; way++) {
            const int link = way / 2, next = here + (way % 2 ? 1 : -1) * section->stride[link];
            if (is_metal_link(section, koshi_min(here, next), link) && spots[next].conductor == R1_NO_METAL) {
                spots[next].conductor = name;
                section->stack[depth++] = next;
            }
        }
    }
}

static void name_conductors(r1_section *section) {
    for (int n = 0; n < section->count; n++)
        section->spots[n].conductor = R1_NO_METAL;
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
static void read_part(r1_section *section, int part, int n, const int at[3]) {
    r1_spot *spot = &section->spots[n];
    const int link = part % 3;
    if (link != R1_ALONG && !has_link(section, n, link))
        return;
    if (part > R1_ALONG)
        spot->h[link] = (uint8_t)r1_id_at(section->problem, 3 + section->axes[1 - link], at);
    else if ((link != 0 && is_in_wall(section, n, 0)) || (link != 1 && is_in_wall(section, n, 1)))
        spot->e[link] = KOSHI_CONDUCTOR;
    else
        spot->e[link] =
            (uint8_t)r1_id_at(section->problem, link == R1_ALONG ? section->gap->line.axis : section->axes[link], at);
}

void r1_move_section(r1_section *section, int node, double reach) {
    const r1_feed_line *line = &section->gap->line;
    int low[3], high[3];
    for (int k = 0; k < 2; k++) {
        bound(section, k, reach, &low[section->axes[k]], &high[section->axes[k]]);
        high[section->axes[k]]++;
    }
    for (int part = 0; part < (section->is_magnetic ? 5 : 3); part++) {
        low[line->axis] = node - (part >= R1_ALONG && line->direction < 0);
        high[line->axis] = low[line->axis] + 1;
        KOSHI_FOR_BOX (at, low, high)
            read_part(section, part, r1_section_node(section, at), at);
    }
    name_conductors(section);
}

/* The first metal past the strip, if it overhangs both rims by the port's length; a narrower one is a strip. */
static int find_lid(const r1_section *section) {
    const r1_spot *spots = section->spots;
    int first, last;
    bound(section, 0, section->gap->length, &first, &last);
    const int row = section->strip - place_along(section, section->strip, 1);
    for (int j = section->strip - row; j >= 0 && j < section->size[1]; j += section->gap->sign) {
        const int name = spots[row + j].conductor;
        if (name == R1_NO_METAL || name == section->strip)
            continue;
        for (int i = first; i <= last; i++)
            if (spots[(i - section->low[0]) * section->stride[0] + j].conductor != name)
                return section->ground;
        return row + j;
    }
    return section->ground;
}

koshi_status r1_open_section(const r1_problem *problem, const r1_gap *gap, int node, double reach, koshi_arena *arena,
                             r1_section *out) {
    const r1_media *media = &problem->media;
    *out = (r1_section){problem, gap, {3 - gap->axis - gap->line.axis, gap->axis}};
    for (int k = 0; k < 2; k++) {
        bound(out, k, reach, &out->low[k], &out->size[k]);
        out->size[k] += 1 - out->low[k];
    }
    out->stride[0] = out->size[1];
    out->stride[1] = 1;
    out->count = out->size[0] * out->size[1];
    out->ground = out->lid = r1_section_node(out, gap->at) + (gap->sign < 0) * gap->count;
    out->strip = out->ground + gap->sign * gap->count;
    for (int m = 0; m < problem->model.materials.count; m++)
        out->is_magnetic = out->is_magnetic || r1_material_is_magnetic(&problem->model.materials.items[m]);
    for (int id = 0; id < media->count[KOSHI_E]; id++) /* as r1_conducts has it */
        out->is_metal[id] =
            media->metal[id] || -cimag(r1_blend_response(media, KOSHI_E, &media->blends[KOSHI_E][id])) > 1e3;
    KOSHI_NEW(arena, out->spots, out->count);
    KOSHI_NEW(arena, out->stack, out->count);
    r1_move_section(out, node, reach);
    out->lid = find_lid(out);
    name_conductors(out);
    return KOSHI_OK;
}

static double complex response_of(const r1_section *section, int field, int id) {
    const r1_blend *blend = &section->problem->media.blends[field][id];
    const double complex conduction =
        1 / (I * 2 * KOSHI_PI * section->frequency * (field == KOSHI_E ? KOSHI_EPSILON0 : KOSHI_MU0));
    double complex sum = blend->relative + blend->conductivity * conduction;
    for (int part = 0; part < R1_BLEND_PARTS && blend->weight[part] != 0; part++) {
        const koshi_material *material = &section->problem->model.materials.items[blend->material[part]];
        sum += blend->weight[part] * (field == KOSHI_E
                                          ? koshi_permittivity(material, section->frequency)
                                          : material->permeability + material->magnetic_conductivity * conduction);
    }
    return sum;
}

void r1_tune_section(r1_section *section, double frequency) {
    section->frequency = frequency;
    for (int field = 0; field < 2; field++)
        for (int id = 0; id < section->problem->media.count[field]; id++)
            section->response[field][id] = id == KOSHI_CONDUCTOR || (field == KOSHI_E && section->is_metal[id])
                                               ? 1
                                               : response_of(section, field, id);
}

/* No flux crosses the section's border, which so acts as a magnetic wall, and halves the cells on it. */
static double dual_width(const r1_section *section, int n, int k) {
    const double *nodes = axis_of(section, k)->nodes + section->low[k];
    const int place = place_along(section, n, k);
    return (nodes[koshi_min(place + 1, section->size[k] - 1)] - nodes[koshi_max(place - 1, 0)]) / 2;
}

double r1_link_shape(const r1_section *section, int n, int link) {
    return has_link(section, n, link)
               ? dual_width(section, n, 1 - link) /
                     r1_cell_width(axis_of(section, link), section->low[link] + place_along(section, n, link))
               : 0;
}

double r1_edge_resistance(const r1_section *section, int n) {
    const int id = section->spots[n].e[R1_ALONG];
    const double loss = -cimag(response_of(section, KOSHI_E, id)),
                 wavenumber = 2 * KOSHI_PI * section->frequency / KOSHI_C0;
    return id == KOSHI_CONDUCTOR || !(loss > 0)
               ? 0
               : 1 / (wavenumber * wavenumber * loss * dual_width(section, n, 0) * dual_width(section, n, 1));
}

/* The flux along a link is its weight times the fall in potential. A metal node is tied to its conductor's potential
 * by one more weight, its hold. */
typedef struct {
    double complex links[2], hold, inverse_pivot;
} equation;

/* The pivots are those of a modified incomplete factorisation, which moves nearly all that it drops to the diagonal. */
static void write_equations(const r1_section *section, int field, equation *rows) {
    const double perfect = 1e9, moved = 0.995; /* the first is a hold, against links of about 1 */
    for (int n = 0; n < section->count; n++) {
        const r1_spot *spot = &section->spots[n];
        double complex pivot = 0;
        for (int k = 0; k < 2; k++) {
            rows[n].links[k] =
                r1_link_shape(section, n, k) * (field == KOSHI_E ? section->response[KOSHI_E][spot->e[k]]
                                                                 : 1 / section->response[KOSHI_H][spot->h[k]]);
            pivot += rows[n].links[k];
            if (n < section->stride[k])
                continue;
            const equation *before = &rows[n - section->stride[k]];
            pivot += before->links[k] * (1 - (before->links[k] + moved * before->links[1 - k]) * before->inverse_pivot);
        }
        if (section->is_metal[spot->e[R1_ALONG]]) {
            const double resistance = field == KOSHI_H ? r1_edge_resistance(section, n) : 0;
            rows[n].hold = resistance > 0 ? I / resistance : perfect;
        }
        rows[n].inverse_pivot = 1 / (pivot + rows[n].hold);
    }
}

static void find_flux(const r1_section *section, const equation *rows, const double complex *potential,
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

static void precondition(const r1_section *section, const equation *rows, const double complex *residual,
                         double complex *out) {
    const int row = section->stride[0], count = section->count;
    for (int n = 0; n < count; n++)
        out[n] = rows[n].inverse_pivot * (residual[n] + (n >= row ? rows[n - row].links[0] * out[n - row] : 0) +
                                          (n > 0 ? rows[n - 1].links[1] * out[n - 1] : 0));
    for (int n = count - 2; n >= 0; n--)
        out[n] += rows[n].inverse_pivot *
                  ((n + row < count ? rows[n].links[0] * out[n + row] : 0) + rows[n].links[1] * out[n + 1]);
}

/* COCG, as the matrix is complex and symmetric. `flux` is only work space. */
static bool relax(const r1_section *section, const equation *rows, double complex *residual, double complex *search,
                  r1_statics *out) {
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

koshi_status r1_solve_section(const r1_section *section, int field, int conductor, koshi_arena *arena,
                              r1_statics *out) {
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
