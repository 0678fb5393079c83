#include "mesher/ports/mode_ports.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "mesher/ports/guide_modes.h"
#include "mesher/ports/microstrip.h"
#include "mesher/ports/sheet.h"

#include <string.h>

typedef struct {
    koshi_port_site site;
    koshi_arena scratch;
    koshi_transverse driven, wide;
    koshi_sheet sheet;
    koshi_mode_block *shapes, *lines; /* by frequency: of the driven window, and of the wide one if there is one */
    koshi_mode_block *fringes;        /* likewise, or NULL */
    koshi_guide_search search;
    bool has_wave;
    koshi_status status; /* of finding the modes, which only memory can fail */
} solver;

/* Five at least, and reaching past the band. Below the floor, beta^2 would be lost in the rounding of the
 * operator, whose largest terms are one over a cell's square. */
static koshi_status choose_frequencies(const koshi_scene *scene, koshi_port_modes *modes) {
    const double *band = scene->model->variation.band, beyond = 1.08, ratio = 1.4;
    const koshi_axis *axes = scene->mesh->axes;
    const double cell = fmin(axes[(modes->axis + 1) % 3].smallest, axes[(modes->axis + 2) % 3].smallest);
    const double low = fmax(band[0] / beyond, 2e-5 / cell * KOSHI_C0 / (2 * KOSHI_PI)),
                 high = beyond * fmax(band[1], beyond * low);
    koshi_values *list = &modes->frequencies;
    list->count = (int)fmax(KOSHI_LEAST_MODE_ROWS, 1 + ceil(log(high / low) / log(ratio)));
    KOSHI_NEW(scene->model->scope.arena, list->values, list->count);
    for (int n = 0; n < list->count; n++)
        list->values[n] = low * pow(high / low, n / (list->count - 1.0));
    return KOSHI_OK;
}

/* A larger band would take many minutes for each factorisation, which cannot be interrupted. */
static koshi_status open_operator(const koshi_port_site *site, const koshi_section *section, koshi_transverse *out) {
    const double most_bytes = 4e9;
    KOSHI_TRY(koshi_open_transverse(section, site->scratch, out));
    if (koshi_band_bytes(&out->band) <= most_bytes)
        return KOSHI_OK;
    return KOSHI_REFUSE_PORT(site->model, site->ports[0],
                             "has %d cells in its plane, whose modes would need %.3g GB; narrow it or use larger cells "
                             "there, and check the materials, since a dense one asks for small cells",
                             section->count, koshi_band_bytes(&out->band) / 1e9);
}

static koshi_status solve_lines(solver *s) {
    const koshi_port_site *site = &s->site;
    koshi_port_modes *modes = &s->sheet.modes;
    bool found = site->wide.spots != NULL;
    KOSHI_TRY(koshi_solve_lines(&s->driven, &site->terminals, &modes->frequencies, s->shapes, &s->has_wave));
    if (!s->has_wave)
        return KOSHI_OK;
    if (found)
        KOSHI_TRY(koshi_solve_lines(&s->wide, &site->terminals, &modes->frequencies, s->lines, &found));
    for (int f = 0; f < modes->frequencies.count && !found; f++)
        s->lines[f] = s->shapes[f];
    modes->lines = koshi_min(site->terminals.count, site->count);
    if (site->strips.count || site->terminals.count == 1)
        return KOSHI_OK;
    koshi_square voltages;
    KOSHI_TRY(koshi_modal_voltages(site->scratch, &s->lines[koshi_nearest_row(modes, koshi_band_centre(site->model))],
                                   &voltages));
    for (int f = 0; f < modes->frequencies.count; f++) {
        koshi_turn_to_modes(&s->driven, &voltages, modes->lines, &s->shapes[f]);
        if (found)
            koshi_turn_to_modes(&s->wide, &voltages, modes->lines, &s->lines[f]);
        else
            s->lines[f] = s->shapes[f];
    }
    return KOSHI_OK;
}

static koshi_square side_by_side(const koshi_square *a, const koshi_square *b) {
    koshi_square both = {a->size + b->size};
    for (int n = 0; n < a->size * a->size; n++)
        KOSHI_ENTRY(both, n / a->size, n % a->size) = a->at[n];
    for (int n = 0; n < b->size * b->size; n++)
        KOSHI_ENTRY(both, a->size + n / b->size, a->size + n % b->size) = b->at[n];
    return both;
}

static koshi_status append_modes(solver *s, int f, const koshi_mode_block *more) {
    koshi_mode_block *block = &s->shapes[f];
    const size_t old = (size_t)block->count * (size_t)s->driven.size,
                 added = (size_t)more->count * (size_t)s->driven.size;
    for (int part = 0; part < 2; part++) {
        double complex **vectors = part ? &block->i : &block->v, *all;
        KOSHI_NEW(s->site.scratch, all, old + added);
        if (old)
            memcpy(all, *vectors, old * sizeof *all);
        memcpy(all + old, part ? more->i : more->v, added * sizeof *all);
        *vectors = all;
    }
    block->count += more->count;
    s->lines[f].l = side_by_side(&s->lines[f].l, &more->l);
    s->lines[f].c = side_by_side(&s->lines[f].c, &more->c);
    return KOSHI_OK;
}

/* A closed line is searched too, for the higher modes that it may carry. None can unless its perimeter is a wavelength.
 */
static koshi_status solve_guide(solver *s) {
    const koshi_port_site *site = &s->site;
    const koshi_section *section = &site->driven;
    const koshi_port_modes *modes = &s->sheet.modes;
    koshi_guide_search search = {koshi_max(0, koshi_count_conductors(section) - 1), site->count - modes->lines,
                                 site->model->variation.band[1]};
    const double perimeter =
        2 * (koshi_window_span(section, section->filled, 0) + koshi_window_span(section, section->filled, 1));
    if (search.count == 0 && (!section->is_closed || 2 * perimeter * sqrt(s->driven.densest) * search.top < KOSHI_C0))
        return KOSHI_OK;
    koshi_mode_block *blocks;
    KOSHI_NEW(site->scratch, blocks, modes->frequencies.count);
    KOSHI_TRY(koshi_solve_guide(&s->driven, &search, &modes->frequencies, blocks));
    s->search = search;
    s->has_wave = search.found;
    if (!search.found)
        return KOSHI_OK;
    for (int f = 0; f < modes->frequencies.count && search.count; f++)
        KOSHI_TRY(append_modes(s, f, &blocks[f]));
    s->fringes = search.fringes;
    return KOSHI_OK;
}

static void warn_of_other_modes(const solver *s) {
    const koshi_port_site *site = &s->site;
    const koshi_port_modes *modes = &s->sheet.modes;
    if (site->strips.count == 0 && site->terminals.count > site->count)
        KOSHI_WARN_PORT(site->model, site->ports[0],
                        "has %d conductors besides the ground, each with a mode, but measures only %d; any power in "
                        "the others counts as lost, so write 'modes: %d'",
                        site->terminals.count, site->count, site->terminals.count);
    if (s->search.left_out)
        KOSHI_WARN_PORT(
            site->model, site->ports[0],
            "measures %d mode%s, but its %s carries more above about %s; any power in those counts as lost, so "
            "use 'type: mode' with 'modes: %d' if the model can drive them",
            site->count, site->count > 1 ? "s" : "", modes->lines ? "line" : "guide",
            koshi_with_prefix(s->search.next_cutoff, "Hz").text, site->count + s->search.left_out);
}

static koshi_status check_cutoffs(const solver *s) {
    const koshi_model *model = s->site.model;
    const koshi_port_modes *modes = &s->sheet.modes;
    for (int m = modes->lines; m < modes->count; m++) {
        const double cutoff = koshi_cutoff_of(modes, m);
        if (koshi_has_output(model, KOSHI_TDR))
            return KOSHI_REFUSE_PORT(model, modes->ports[m], "%s",
                                     "has a cutoff, so it passes no step; use 'type: group_delay' in place of 'tdr'");
        if (m == 0 && !(model->lowest_frequency > 1.01 * cutoff))
            return KOSHI_REFUSE_PORT(model, modes->ports[m],
                                     "carries no wave below %s; start the frequencies above that",
                                     koshi_with_prefix(1.01 * cutoff, "Hz").text);
        if (!(model->lowest_frequency > 1.01 * cutoff))
            KOSHI_WARN_PORT(model, modes->ports[m],
                            "is a mode that is cut off below %s, where it carries no power and its S-parameters are "
                            "only ratios of fields; start the frequencies above that, or lower 'modes'",
                            koshi_with_prefix(cutoff, "Hz").text);
    }
    return KOSHI_OK;
}

static int count_graded_cells(const koshi_port_site *site) {
    const koshi_feed *feed = koshi_feed_of(site);
    const koshi_axis *axis = &site->cells->scene->mesh->axes[feed->axis];
    int count = 0;
    for (int cell = feed->node - (feed->direction < 0);
         count + 1 < site->driven.cut.uniform_cells &&
         koshi_cell_width(axis, cell + feed->direction) > 1.01 * koshi_cell_width(axis, cell);
         cell += feed->direction)
        count++;
    return count;
}

/* Under `symmetry`, makes the shapes measure the whole's voltage and current, and gives the line the whole's L and C.
 * An electric plane doubles a line's voltage, and a magnetic one its current. A guide's two share each doubling. */
static void scale_to_whole(const koshi_model *model, int lines, int size, koshi_mode_block *shapes,
                           koshi_mode_block *line) {
    const double copies = koshi_symmetric_copies(model);
    double voltage = lines ? 1 : sqrt(copies);
    for (int a = 0; a < 3 && lines; a++)
        voltage *= koshi_is_halved(model, a) && !model->symmetry.planes[a].is_magnetic ? 2 : 1;
    const double current = copies / voltage;
    for (int n = 0; n < shapes->count * size; n++) {
        shapes->i[n] *= voltage;
        shapes->v[n] *= current;
    }
    for (int n = 0; n < line->l.size * line->l.size; n++) {
        line->l.at[n] *= voltage / current;
        line->c.at[n] *= current / voltage;
    }
}

static koshi_status survey_site(solver *s, int port, bool *is_taken) {
    koshi_port_site *site = &s->site;
    koshi_port_modes *modes = &s->sheet.modes;
    KOSHI_TRY(site->model->ports.items[port].type == KOSHI_PORT_MICROSTRIP ? koshi_survey_strips(site, port, is_taken)
                                                                           : koshi_survey_window(site, port));
    const koshi_feed *feed = koshi_feed_of(site);
    *modes = (koshi_port_modes){feed->axis, feed->direction, feed->node, .graded_cells = count_graded_cells(site),
                                .count = site->count};
    memcpy(modes->ports, site->ports, sizeof modes->ports);
    KOSHI_TRY(choose_frequencies(site->cells->scene, modes));
    KOSHI_NEW(site->scratch, s->shapes, modes->frequencies.count);
    KOSHI_NEW(site->scratch, s->lines, modes->frequencies.count);
    for (int m = 0; m < modes->count; m++)
        is_taken[modes->ports[m]] = true;
    KOSHI_TRY(open_operator(site, &site->driven, &s->driven));
    return site->terminals.count && site->wide.spots ? open_operator(site, &site->wide, &s->wide) : KOSHI_OK;
}

/* This reads no new cell and gives no message, so sites can have a thread each. */
static void find_modes(void *context, int64_t index, int thread) {
    (void)thread;
    solver *s = (solver *)context + index;
    s->has_wave = true;
    s->status = s->site.terminals.count ? solve_lines(s) : KOSHI_OK;
    if (s->status == KOSHI_OK && s->has_wave)
        s->status = solve_guide(s);
}

static koshi_status add_sheet(solver *s, koshi_branches *branches, koshi_fixtures *fixtures) {
    const koshi_port_site *site = &s->site;
    koshi_port_modes *modes = &s->sheet.modes;
    KOSHI_TRY(s->status);
    if (!s->has_wave)
        return KOSHI_REFUSE_PORT(
            site->model, site->ports[0], "%s",
            "finds no wave that its cross-section could carry; check its place, its 'travel' and the "
            "materials there, or use a lumped port");
    warn_of_other_modes(s);
    s->sheet.first_drive = branches->drive_count;
    for (int f = 0; f < modes->frequencies.count; f++)
        scale_to_whole(site->model, modes->lines, s->driven.size, &s->shapes[f], &s->lines[f]);
    for (int f = 0; f < modes->frequencies.count && s->fringes; f++)
        scale_to_whole(site->model, 0, s->driven.size, &s->fringes[f], &s->fringes[f]);
    KOSHI_TRY(koshi_make_sheet(site, &s->driven, s->shapes, s->lines, s->fringes, &s->sheet));
    KOSHI_TRY(check_cutoffs(s));
    KOSHI_TRY(koshi_stamp_sheet(&s->driven, &s->sheet, fixtures));
    modes->first_signal = branches->signal_count;
    branches->signal_count += modes->voltage_shapes + modes->current_shapes;
    branches->drive_count += s->sheet.mixes ? s->sheet.edge_count : 0;
    KOSHI_APPEND(site->model->scope.arena, branches->sheets.items, branches->sheets.count, s->sheet);
    return KOSHI_OK;
}

/* Solves some of the sites that are left: one for each thread, as long as their bands together stay small. *count
 * grows with each that has an arena to release. */
static koshi_status solve_sites(const koshi_port_site *blank, int threads, bool *is_taken, solver *solvers, int *count,
                                koshi_branches *branches, koshi_fixtures *fixtures) {
    const double small_bytes = 5e8;
    const koshi_model *model = blank->model;
    double bytes = 0;
    for (int port = 0; port < model->ports.count && *count < threads && bytes < small_bytes; port++) {
        if (model->ports.items[port].type == KOSHI_PORT_LUMPED || is_taken[port])
            continue;
        solver *s = &solvers[(*count)++];
        *s = (solver){*blank, {.diag = koshi_diagnostics_of(model)}};
        s->site.scratch = &s->scratch;
        KOSHI_TRY(survey_site(s, port, is_taken));
        bytes += koshi_band_bytes(&s->driven.band) + koshi_band_bytes(&s->wide.band);
    }
    koshi_parallel_for(*count, *count, find_modes, solvers);
    for (int n = 0; n < *count; n++)
        KOSHI_TRY(add_sheet(&solvers[n], branches, fixtures));
    return KOSHI_OK;
}

koshi_status koshi_solve_mode_ports(koshi_cell_reader *cells, int threads, koshi_branches *branches,
                                    koshi_fixtures *fixtures) {
    const koshi_model *model = cells->scene->model;
    const koshi_port_site blank = {cells, model, NULL, branches->ports};
    bool *is_taken;
    solver *solvers;
    threads = koshi_clamp(model->ports.count, 1, koshi_max(1, threads));
    KOSHI_NEW(model->scope.arena, is_taken, model->ports.count);
    KOSHI_NEW(model->scope.arena, solvers, threads);
    for (int port = 0; port < model->ports.count; port++)
        if (model->ports.items[port].type == KOSHI_PORT_MICROSTRIP)
            KOSHI_TRY(koshi_find_strip(cells, port, &branches->ports[port]));
    koshi_status status = KOSHI_OK;
    for (int count = 1; count > 0 && status == KOSHI_OK;) {
        count = 0;
        status = solve_sites(&blank, threads, is_taken, solvers, &count, branches, fixtures);
        for (int n = 0; n < count; n++)
            koshi_arena_release(&solvers[n].scratch);
    }
    koshi_free(model->scope.arena, solvers);
    return status;
}
