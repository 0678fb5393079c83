#include "mesher/ports/sheet.h"

#include "common/numbers.h"

#include <string.h>

enum { MOST_SHAPES = 12 }; /* for each mode */

typedef struct {
    const koshi_port_site *site;
    koshi_transverse *t;
    const koshi_mesh *mesh;
    const koshi_mode_block *shapes, *central, *fringes;
    koshi_sheet *sheet;
    int *unknowns; /* of the sheet's edges */
} builder;

/* Half a cell makes the end of the line reflect nothing. A cell that is thin among its neighbours borrows their
 * stability, which the closed end must make up for. */
static double depth_of(const koshi_scene *scene, const koshi_port_modes *modes) {
    const koshi_axis *axis = &scene->mesh->axes[modes->axis];
    const double cell = koshi_cell_width(axis, modes->node - (modes->direction < 0));
    const double stiffness = koshi_stiffness_along(&scene->stiffness, scene->mesh, modes->axis, false, modes->node);
    return 0.55 * cell * fmax(1, 4 / (cell * cell * stiffness));
}

/* Edges in a wall are left alone, unless it is a magnetic one. */
static bool lies_in_sheet(const koshi_transverse *t, int u) {
    const koshi_section *section = t->section;
    const int n = t->edges[u] / 2, d = t->edges[u] % 2,
              node = section->window.low[1 - d] + koshi_place_in(section, n, 1 - d);
    const koshi_axis *across = &section->cells->scene->mesh->axes[section->axes[1 - d]];
    return !section->spots[n].conducts[d] && (node % across->cells != 0 || across->wall[node > 0] == KOSHI_WALL_PMC);
}

static koshi_status list_edges(builder *b) {
    const koshi_section *section = b->t->section;
    const koshi_model *model = b->site->model;
    koshi_sheet *sheet = b->sheet;
    KOSHI_NEW(model->scope.arena, sheet->edges, b->t->size);
    KOSHI_NEW(b->site->scratch, b->unknowns, b->t->size);
    for (int u = 0; u < b->t->size; u++) {
        const int n = b->t->edges[u] / 2, d = b->t->edges[u] % 2;
        if (!lies_in_sheet(b->t, u))
            continue;
        const koshi_sample sample = koshi_numbered_sample(section->cells, section->spots[n].e[d]);
        const double complex medium =
            koshi_sample_response(section->cells->scene, KOSHI_E, &sample, koshi_band_centre(model));
        koshi_sheet_edge *edge = &sheet->edges[sheet->edge_count];
        *edge = (koshi_sheet_edge){
            section->axes[d], .drive = sheet->modes.ports[0],
            .permittivity = fmax(creal(medium), sample.scale * koshi_instant_response(model, KOSHI_E, &sample.blend)) +
                            I * cimag(medium)};
        koshi_mesh_node(section, n, sheet->modes.node, edge->at);
        edge->is_taken = koshi_read_sample(section->cells, edge->axis, edge->at).is_gap;
        b->unknowns[sheet->edge_count++] = u;
    }
    return KOSHI_OK;
}

/* The strip that is nearest to a node, or -1 for a node of the ground. */
static int owner_of(const builder *b, int n) {
    const koshi_section *section = b->t->section;
    double least = INFINITY;
    int owner = -1;
    for (int s = 0; s < b->site->strips.count; s++) {
        const koshi_window *strip = &b->site->strips.items[s];
        double square = 0;
        for (int d = 0; d < 2; d++) {
            const koshi_axis *axis = &b->mesh->axes[section->axes[d]];
            const int node = section->window.low[d] + koshi_place_in(section, n, d);
            square += pow(axis->nodes[node] - axis->nodes[koshi_clamp(node, strip->low[d], strip->high[d])], 2);
        }
        owner = square < least * (1 - 1e-6) ? s : square < least * (1 + 1e-6) ? b->site->strips.count : owner;
        least = fmin(least, square);
    }
    return section->spots[n].conductor != KOSHI_NO_METAL && least > 0 ? -1 : owner;
}

/* The terminal that an edge loads, or -1. No current may pass from one's part of the window to another's. */
static int terminal_of(const builder *b, int u) {
    const int n = b->t->edges[u] / 2, first = owner_of(b, n),
              second = owner_of(b, n + b->t->section->stride[b->t->edges[u] % 2]);
    const int owner = first < 0 ? second : second < 0 || second == first ? first : -1;
    return b->site->strips.count == 1 ? 0 : owner < b->sheet->modes.count ? owner : -1;
}

/* The terminal whose strip is at one end of the straight run that an edge is part of, with a ground at the other; or
 * -1. `share` is the edge's part of the terminal's voltage. */
static int terminal_across_gap(const builder *b, int u, double *share) {
    const koshi_section *section = b->t->section;
    const int n = b->t->edges[u] / 2, d = b->t->edges[u] % 2, stride = section->stride[d];
    int ends[2] = {n, n + stride}, owners[2];
    while (section->spots[ends[0]].conductor == KOSHI_NO_METAL && koshi_place_in(section, ends[0], d) > 0)
        ends[0] -= stride;
    while (section->spots[ends[1]].conductor == KOSHI_NO_METAL && koshi_has_edge(section, ends[1], d))
        ends[1] += stride;
    for (int end = 0; end < 2; end++) {
        const int conductor = section->spots[ends[end]].conductor;
        if (conductor == KOSHI_NO_METAL)
            return -1;
        owners[end] = owner_of(b, ends[end]);
        for (int m = 0; m < b->sheet->modes.count; m++)
            if (conductor == section->spots[koshi_section_node(section, b->site->terminals.terminals[m])].conductor)
                owners[end] = m;
    }
    const int owner = owners[0] < 0 ? owners[1] : owners[1] < 0 ? owners[0] : -1;
    *share = (owners[0] < 0 ? 1 : -1) * koshi_edge_length(section, n, d) /
             (section->places[d][koshi_place_in(section, ends[1], d)] -
              section->places[d][koshi_place_in(section, ends[0], d)]);
    return owner < b->sheet->modes.count ? owner : -1;
}

static double impedance_of(const builder *b, int mode) {
    const koshi_port_modes *modes = &b->sheet->modes;
    const double centre = koshi_band_centre(b->site->model);
    koshi_square l, c;
    koshi_line_matrices(modes, centre, &l, &c);
    return mode < modes->lines
               ? b->site->model->ports.items[modes->ports[mode]].impedance
               : cabs(koshi_wave_of(KOSHI_ENTRY(l, mode, mode), KOSHI_ENTRY(c, mode, mode), centre).impedance);
}

/* The conductance under which the sheet's current has the shape of the mode's own, up to a factor: C on a line, and
 * 1 / L in a guide. Where a line has several dielectrics that holds only roughly, and a single mode's i / v is better:
 * the port then gives just the power that it measures, even in a stray field. */
static double matching_conductance(const builder *b, int u) {
    const double least = 0.2, most = 15, plain = fabs(creal(b->t->c[u]));
    if (b->sheet->modes.lines == 0)
        return creal(1 / b->t->l[u]);
    const double ratio = creal(b->central->i[u] * b->central->c.at[0] / b->central->v[u]) / plain;
    return b->sheet->modes.count == 1 && isfinite(ratio) ? plain * fmax(least, fmin(most, ratio)) : plain;
}

/* The sheet is scaled to the port's impedance, or to the first mode's at the band's centre. */
static koshi_status set_conductances(const builder *b) {
    koshi_sheet *sheet = b->sheet;
    const koshi_port_modes *modes = &sheet->modes;
    const bool by_terminal = b->site->strips.count > 0, is_mixed = !by_terminal && modes->count > 1;
    const int copies = koshi_symmetric_copies(b->site->model); /* the shapes measure the whole */
    double totals[KOSHI_MOST_MODES] = {0};
    int *terminals;
    KOSHI_NEW(b->site->scratch, terminals, sheet->edge_count);
    if (is_mixed)
        KOSHI_NEW(b->site->model->scope.arena, sheet->mixes, sheet->edge_count * modes->count);
    for (int e = 0; e < sheet->edge_count; e++) {
        koshi_sheet_edge *edge = &sheet->edges[e];
        const int u = b->unknowns[e];
        double share = 0;
        terminals[e] = edge->is_taken             ? -1
                       : b->site->loads_gaps_only ? terminal_across_gap(b, u, &share)
                       : by_terminal              ? terminal_of(b, u)
                                                  : 0;
        if (terminals[e] < 0)
            continue;
        for (int m = 0; m < modes->count; m++) {
            const double voltage = creal(b->central->v[m * b->t->size + u]) / copies;
            edge->source += by_terminal || m == 0 ? voltage : 0;
            if (is_mixed)
                sheet->mixes[e * modes->count + m] = (float)voltage;
        }
        edge->conductance = matching_conductance(b, u);
        if (b->site->loads_gaps_only) { /* an even sheet across each gap */
            const koshi_section *section = b->t->section;
            const int n = b->t->edges[u] / 2, d = b->t->edges[u] % 2;
            edge->source = share;
            edge->conductance =
                section->duals[1 - d][koshi_place_in(section, n, 1 - d)] / koshi_edge_length(section, n, d);
        }
        edge->drive = is_mixed ? sheet->first_drive + e : modes->ports[terminals[e]];
        totals[terminals[e]] += edge->conductance * edge->source * edge->source;
        edge->source = is_mixed ? 1 : edge->source;
    }
    for (int m = 0; m < modes->count; m++)
        totals[m] *= copies * impedance_of(b, m);
    for (int e = 0; e < sheet->edge_count; e++)
        sheet->edges[e].conductance /= terminals[e] < 0 ? 1 : totals[terminals[e]];
    return KOSHI_OK;
}

/* Real shapes on the sheet's edges, orthonormal under `weights`. */
typedef struct {
    int size, count, most;
    double *weights, *shapes;
} basis;

/* Adds what the basis lacks of a vector's two parts, and gives its coefficients. A mode's own projection errs by the
 * square of what is left out. */
static void expand(basis *s, const double complex *x, double complex *coefficients) {
    const double negligible = 2e-3;
    double size = 0;
    for (int e = 0; e < s->size; e++)
        size += s->weights[e] * creal(x[e] * conj(x[e]));
    for (int part = 0; part < 2; part++) {
        double *rest = s->shapes + (size_t)s->count * (size_t)s->size, length = 0;
        for (int e = 0; e < s->size; e++)
            rest[e] = part ? cimag(x[e]) : creal(x[e]);
        for (int n = 0; n < s->count; n++) {
            const double *shape = s->shapes + (size_t)n * (size_t)s->size;
            double share = 0;
            for (int e = 0; e < s->size; e++)
                share += s->weights[e] * shape[e] * rest[e];
            for (int e = 0; e < s->size; e++)
                rest[e] -= share * shape[e];
            if (coefficients)
                coefficients[n] += part ? I * share : share;
        }
        for (int e = 0; e < s->size; e++)
            length += s->weights[e] * rest[e] * rest[e];
        if (coefficients || !(length > negligible * negligible * size) || s->count == s->most)
            continue;
        for (int e = 0; e < s->size; e++)
            rest[e] /= sqrt(length);
        s->count++;
    }
}

/* Goes through the modes at one frequency. Without a row of the table, it adds to the bases. */
static koshi_status expand_modes(const builder *b, basis bases[2], int f, double complex *x, double complex *row) {
    const koshi_port_modes *modes = &b->sheet->modes;
    const koshi_mode_row places = koshi_row_of(modes);
    KOSHI_TRY(koshi_tune_transverse(b->t, modes->frequencies.values[f]));
    for (int n = 0; n < 3 * (modes->count + modes->fringes); n++) {
        const int kind = n % 3, m = n / 3, first = (int[]){places.voltage, places.charge, places.current}[kind];
        const koshi_mode_block *block = m < modes->count ? &b->shapes[f] : &b->fringes[f];
        const int start = (m < modes->count ? m : m - modes->count) * b->t->size;
        for (int e = 0; e < b->sheet->edge_count; e++) {
            const int u = b->unknowns[e];
            const double complex v = b->sheet->edges[e].is_taken ? 0 : block->v[start + u];
            x[e] = kind == 0 ? block->i[start + u] : kind == 1 ? b->t->c[u] * v : v;
        }
        expand(&bases[kind / 2], x, row ? row + first + m * bases[kind / 2].count : NULL);
    }
    return KOSHI_OK;
}

static koshi_status make_table(const builder *b, const koshi_mode_block *lines, int central, basis bases[2]) {
    koshi_port_modes *modes = &b->sheet->modes;
    const int size = b->sheet->edge_count, count = modes->frequencies.count;
    double complex *x;
    KOSHI_NEW(b->site->scratch, x, size);
    for (int kind = 0; kind < 2; kind++) {
        bases[kind] = (basis){size, 0, MOST_SHAPES * (modes->count + modes->fringes)};
        KOSHI_NEW(b->site->scratch, bases[kind].weights, size);
        KOSHI_NEW(b->site->scratch, bases[kind].shapes, (size_t)size * (size_t)(bases[kind].most + 1));
        for (int e = 0; e < size; e++)
            bases[kind].weights[e] = pow(cabs(b->t->c[b->unknowns[e]]), kind ? 1 : -1);
    }
    for (int n = -3; n < count; n++) /* the ends of the band first, since they differ most */
        KOSHI_TRY(expand_modes(b, bases, n < 0 ? (int[]){central, count - 1, 0}[n + 3] : n, x, NULL));
    modes->voltage_shapes = bases[0].count;
    modes->current_shapes = bases[1].count;
    const koshi_mode_row places = koshi_row_of(modes);
    KOSHI_NEW(b->site->model->scope.arena, modes->table, count * places.size);
    for (int f = 0; f < count; f++) {
        double complex *row = modes->table + f * places.size;
        memcpy(row + places.inductance, lines[f].l.at, (size_t)places.capacitance * sizeof *row);
        memcpy(row + places.capacitance, lines[f].c.at, (size_t)places.capacitance * sizeof *row);
        for (int n = 0; n < modes->fringes; n++) {
            row[places.fringe + 2 * n] = KOSHI_ENTRY(b->fringes[f].l, n, n);
            row[places.fringe + 2 * n + 1] = KOSHI_ENTRY(b->fringes[f].c, n, n);
        }
        KOSHI_TRY(expand_modes(b, bases, f, x, row));
    }
    return koshi_tune_transverse(b->t, modes->frequencies.values[central]);
}

/* The ports' own signals are those of the central shapes. A guide's are scaled to the port's impedance. */
static koshi_status set_taps(const builder *b, const basis bases[2]) {
    koshi_sheet *sheet = b->sheet;
    const koshi_port_modes *modes = &sheet->modes;
    for (int part = 0; part < 2; part++) {
        KOSHI_NEW(b->site->model->scope.arena, sheet->weights[part],
                  (modes->count + bases[part].count) * sheet->edge_count);
        for (int row = 0; row < modes->count + bases[part].count; row++) {
            const bool is_own = row < modes->count;
            const double turns =
                is_own ? sqrt(b->site->model->ports.items[modes->ports[row]].impedance / impedance_of(b, row)) : 1;
            for (int e = 0; e < sheet->edge_count; e++) {
                const koshi_sheet_edge *edge = &sheet->edges[e];
                const koshi_site s = koshi_edge_site(b->mesh, edge->axis, edge->at);
                const double shape =
                    is_own ? creal((part ? b->central->v : b->central->i)[row * b->t->size + b->unknowns[e]])
                           : bases[part].shapes[(row - modes->count) * sheet->edge_count + e];
                sheet->weights[part][row * sheet->edge_count + e] =
                    (float)(part ? !edge->is_taken * shape / (s.charging * turns) : -shape * s.length * turns);
            }
        }
    }
    return KOSHI_OK;
}

/* Each cell's E is the mean over its open edges. */
static koshi_status draw_modes(const builder *b) {
    const koshi_transverse *t = b->t;
    const koshi_section *section = t->section;
    koshi_port_modes *modes = &b->sheet->modes;
    memcpy(modes->low, section->filled.low, sizeof modes->low);
    memcpy(modes->high, section->filled.high, sizeof modes->high);
    const size_t floats = koshi_picture_floats(modes);
    KOSHI_NEW(b->site->model->scope.arena, modes->pictures, (size_t)modes->count * floats);
    for (size_t n = 0; n < (size_t)modes->count * floats; n++)
        modes->pictures[n] = NAN;
    for (int n = 0; n < modes->count * t->star_count[0]; n++) {
        const koshi_star *face = &t->stars[0][n / modes->count];
        double sums[2] = {0, 0}, lengths[2] = {0, 0};
        int at[3];
        for (int k = 0; k < face->count; k++) {
            const int u = face->edges[k], spot = t->edges[u] / 2, d = t->edges[u] % 2;
            sums[d] -= creal(b->central->v[n % modes->count * t->size + u]);
            lengths[d] += koshi_edge_length(section, spot, d) *
                          (1 - koshi_numbered_sample(section->cells, section->spots[spot].e[d]).covered);
        }
        koshi_mesh_node(section, face->spot, 0, at);
        float *cell = modes->pictures + (size_t)(n % modes->count) * floats +
                      2 * ((size_t)(at[section->axes[0]] - modes->low[0]) * (size_t)(modes->high[1] - modes->low[1]) +
                           (size_t)(at[section->axes[1]] - modes->low[1]));
        for (int d = 0; d < 2; d++)
            cell[d] = lengths[d] > 0 ? (float)(sums[d] / lengths[d]) : 0;
    }
    return KOSHI_OK;
}

koshi_status koshi_make_sheet(const koshi_port_site *site, koshi_transverse *t, const koshi_mode_block *shapes,
                              const koshi_mode_block *lines, const koshi_mode_block *fringes, koshi_sheet *sheet) {
    const int central = koshi_nearest_row(&sheet->modes, koshi_band_centre(site->model));
    builder b = {site, t, site->cells->scene->mesh, shapes, &shapes[central], fringes, sheet};
    basis bases[2];
    sheet->modes.fringes = fringes ? fringes->count : 0;
    sheet->modes.depth = depth_of(site->cells->scene, &sheet->modes);
    KOSHI_TRY(koshi_tune_transverse(t, sheet->modes.frequencies.values[central]));
    KOSHI_TRY(list_edges(&b));
    KOSHI_TRY(make_table(&b, lines, central, bases));
    KOSHI_TRY(set_conductances(&b));
    KOSHI_TRY(set_taps(&b, bases));
    return draw_modes(&b);
}

/* A stamp that goes on from the last one joins it. */
static koshi_status stamp(koshi_arena *arena, koshi_stamps *list, int component, const int at[3], koshi_sample sample) {
    koshi_stamp one = {component, {at[0], at[1], at[2]}, {at[0] + 1, at[1] + 1, at[2] + 1}, sample};
    for (int a = 0; a < 3 && list->count; a++) {
        koshi_stamp *last = &list->items[list->count - 1], joined = one;
        joined.low[a] = last->low[a];
        joined.high[a] = one.low[a];
        if (memcmp((const char *)last, (const char *)&joined, sizeof joined) == 0) {
            last->high[a]++;
            return KOSHI_OK;
        }
    }
    KOSHI_APPEND(arena, list->items, list->count, one);
    return KOSHI_OK;
}

/* Where the line ends at the port, its last cells have the singular field of that end. Metal there stays, but on the
 * plane itself. */
static koshi_status even_out(const koshi_section *section, const koshi_port_modes *modes, int field, int d,
                             koshi_stamps *list) {
    koshi_cell_reader *cells = section->cells;
    const int component = 3 * field + section->axes[d];
    const bool is_centred = (d == KOSHI_ALONG) == (field == KOSHI_E);
    const int end = is_centred ? section->cut.cell : section->cut.planes[0];
    for (int place = modes->node - (is_centred && modes->direction < 0); place != end; place += modes->direction)
        for (int n = 0; n < section->count; n++) {
            const koshi_spot *spot = &section->spots[n];
            const uint32_t wanted = field == KOSHI_E ? spot->e[d] : spot->h[d];
            const bool exists = d == KOSHI_ALONG ? field == KOSHI_E || spot->is_filled
                                                 : koshi_has_edge(section, n, field == KOSHI_E ? d : 1 - d);
            int at[3];
            koshi_mesh_node(section, n, place, at);
            if (!exists || !spot->touches_filled || koshi_read_number(cells, component, at) == wanted)
                continue;
            const koshi_sample sample = koshi_numbered_sample(cells, wanted),
                               old = koshi_read_sample(cells, component, at);
            if (field == KOSHI_H || !(sample.is_metal || sample.is_gap || old.is_gap ||
                                      (old.is_metal && (is_centred || place != modes->node))))
                KOSHI_TRY(stamp(cells->scene->model->scope.arena, list, component, at, sample));
        }
    return KOSHI_OK;
}

/* The faces in the plane stand for the sheet's depth too: those that are filled, and those past an open rim. */
static koshi_status thin_faces(const koshi_transverse *t, const koshi_sheet *sheet, koshi_stamps *list) {
    const koshi_section *section = t->section;
    const koshi_scene *scene = section->cells->scene;
    const int axis = sheet->modes.axis;
    const float ratio =
        (float)fmax(1, koshi_dual_width(&scene->mesh->axes[axis], sheet->modes.node) / sheet->modes.depth);
    for (int n = -t->star_count[0]; n < 2 * t->size; n++) {
        const int spot = n < 0 ? t->stars[0][n + t->star_count[0]].spot : t->edges[n / 2] / 2;
        int at[3];
        koshi_mesh_node(section, spot, sheet->modes.node, at);
        if (n >= 0) {
            const int d = t->edges[n / 2] % 2, across = section->axes[1 - d];
            at[across] += n % 2 - 1;
            if (!lies_in_sheet(t, n / 2) || koshi_face_beside(section, spot, d, n % 2) >= 0 || at[across] < 0 ||
                at[across] >= scene->mesh->axes[across].cells)
                continue;
        }
        koshi_sample face = n < 0 ? koshi_numbered_sample(section->cells, section->spots[spot].h[KOSHI_ALONG])
                                  : koshi_read_sample(section->cells, 3 + axis, at);
        face.scale *= ratio;
        face.wall *= ratio;
        if (koshi_sole_material(&face.blend) != KOSHI_CONDUCTOR)
            KOSHI_TRY(stamp(scene->model->scope.arena, list, 3 + axis, at, face));
    }
    return KOSHI_OK;
}

koshi_status koshi_stamp_sheet(const koshi_transverse *t, const koshi_sheet *sheet, koshi_fixtures *fixtures) {
    const koshi_section *section = t->section;
    const koshi_port_modes *modes = &sheet->modes;
    for (int component = 0; component < 6; component++)
        KOSHI_TRY(even_out(section, modes, component / 3, component % 3, &fixtures->stamps));
    for (int d = 0; d < 2; d++)
        for (int u = 0; u < t->size; u++) {
            int at[3];
            koshi_mesh_node(section, t->edges[u] / 2, modes->node - (modes->direction > 0), at);
            if (t->edges[u] % 2 == d && (lies_in_sheet(t, u) || section->spots[t->edges[u] / 2].conducts[d]))
                KOSHI_TRY(stamp(section->cells->scene->model->scope.arena, &fixtures->closures,
                                3 + section->axes[1 - d], at, koshi_plain_sample(KOSHI_CONDUCTOR)));
        }
    return thin_faces(t, sheet, &fixtures->closures);
}
