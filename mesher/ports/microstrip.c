#include "mesher/ports/microstrip.h"

#include "common/numbers.h"
#include "mesher/ports/section.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define REFUSE(s, format, ...)                                                                                         \
    koshi_refuse(koshi_diagnostics_of((s)->model), (s)->item->origin.node->where, "%s " format, (s)->label.text,       \
                 __VA_ARGS__)
#define WARN(s, format, ...)                                                                                           \
    koshi_warn(koshi_diagnostics_of((s)->model), (s)->item->origin.node->where, "%s " format, (s)->label.text,         \
               __VA_ARGS__)

/* In a line's scales: how far to the sides its fields are solved, and its changes looked for; and the lengths that the
 * stations can do with, need, and use at most. */
enum { FIELD_REACH = 20, CHANGE_REACH = 5, LEAST_LENGTH = 4, GOOD_LENGTH = 8, FULL_LENGTH = 48 };

enum { END_CELLS = 3 }; /* over which the rim at a strip's end scales the samples */

/* Of the strip's magnetic potential: where it is less, things hardly touch the line. That is about seven heights to the
 * side of a 50 ohm microstrip. */
static const double FAINT_POTENTIAL = 0.03;

/* Metal that runs beside the strip. Distances are from the port. */
typedef struct {
    double last_via, longest_span; /* where it was last joined to the ground, and the longest way without */
    double complex flux[2]; /* the charge and the current that it takes while it is held at the ground's potential */
} neighbour;

typedef struct {
    koshi_cell_reader *reader;
    const koshi_model *model;
    const koshi_mesh *mesh;
    const koshi_branches *branches;
    const koshi_lumped *item;
    koshi_label label;
    koshi_branch *branch;
    koshi_arena *scratch;
    double scale;            /* over which stray fields fade: the port's length, or a third of a wide strip's width */
    double wavelength;       /* on the line, at the top of the band */
    koshi_section section;   /* that stands for the line */
    koshi_statics fields[2]; /* of that section */
    neighbour *neighbours;   /* [conductor] */
    int cells;               /* of uniform line */
    const char *obstacle;    /* that ends it */
} survey;

static int node_ahead(const survey *s, int cells) {
    return s->branch->at[s->branch->feed.axis] + s->branch->feed.direction * cells;
}

static double distance_ahead(const survey *s, int cells) {
    const double *nodes = s->mesh->axes[s->branch->feed.axis].nodes;
    return fabs(nodes[node_ahead(s, cells)] - nodes[node_ahead(s, 0)]);
}

/* Whether the metal along the line from `at` goes on to the next node in direction `step` of axis `a`. A gap or a
 * substrate of one cell has metal on both sides too, but none across. */
static bool strip_goes_on(koshi_cell_reader *reader, const koshi_feed *feed, const int at[3], int a, int step) {
    int beside[3] = {at[0], at[1], at[2]}, ahead[3] = {at[0], at[1], at[2]};
    beside[a] += step;
    ahead[feed->axis] += feed->direction;
    return beside[a] >= 0 && beside[a] <= reader->scene->mesh->axes[a].cells &&
           koshi_conducts(reader, beside, feed->axis, feed->direction, false) &&
           koshi_conducts(reader, ahead, a, step, false);
}

/* The nodes that bound the strip in the cell ahead of `node`. False if there is no strip over a ground there. */
static bool find_strip(koshi_cell_reader *reader, const koshi_branch *branch, int node, int low[3], int high[3]) {
    const koshi_feed *feed = &branch->feed;
    int ground[3] = {branch->at[0], branch->at[1], branch->at[2]}, centre[3];
    ground[feed->axis] = node;
    memcpy(centre, ground, sizeof ground);
    (branch->sign > 0 ? centre : ground)[branch->axis] += branch->count;
    if (node + feed->direction < 0 || node + feed->direction > reader->scene->mesh->axes[feed->axis].cells ||
        !koshi_conducts(reader, centre, feed->axis, feed->direction, false) ||
        !koshi_conducts(reader, ground, feed->axis, feed->direction, false))
        return false;
    for (int way = 0; way < 6; way++) {
        int at[3] = {centre[0], centre[1], centre[2]};
        const int a = way / 2, step = way % 2 ? 1 : -1;
        while (a != feed->axis && strip_goes_on(reader, feed, at, a, step))
            at[a] += step;
        (step > 0 ? high : low)[a] = a == feed->axis ? 0 : at[a];
    }
    return true;
}

/* Whether the strip is as it is at the port, so many cells ahead. */
static bool has_own_strip(const survey *s, int cells) {
    int low[3], high[3];
    return find_strip(s->reader, s->branch, node_ahead(s, cells), low, high) &&
           memcmp(low, s->branch->feed.low, sizeof low) == 0 && memcmp(high, s->branch->feed.high, sizeof high) == 0;
}

/* The square of the field on a link, times the area that it stands for. */
static double link_energy(const survey *s, int field, int n, int link) {
    const double shape = koshi_link_shape(&s->section, n, link);
    const double complex *potential = s->fields[field].potential + n;
    return shape > 0 ? shape * pow(cabs(potential[0] - potential[s->section.stride[link]]), 2) : 0;
}

/* Fields without loss are the same at every frequency, and are solved once. */
static koshi_status solve_at(survey *s, double frequency, koshi_strip_statics *out) {
    s->section.frequency = frequency;
    for (int field = 0; field < 2; field++)
        if (!s->fields[field].converged || cimag(s->fields[field].total) != 0)
            KOSHI_TRY(koshi_solve_section(&s->section, field, s->section.strip, s->scratch, &s->fields[field]));
    const double complex c = s->fields[KOSHI_E].total, l = 1 / s->fields[KOSHI_H].total; /* over eps0 and mu0 */
    if (!s->fields[KOSHI_E].converged || !s->fields[KOSHI_H].converged || !(creal(c) > 0 && creal(l) > 0))
        return REFUSE(s, "finds no wave that its line could carry at %s; check its materials, or use a lumped port",
                      koshi_with_prefix(frequency, "Hz").text);
    *out = (koshi_strip_statics){frequency, KOSHI_MU0 * KOSHI_C0 * sqrt(creal(l) / creal(c)), creal(l) * creal(c),
                                 -cimag(l) / creal(l), -cimag(c) / creal(c)};
    return KOSHI_OK;
}

/* Three frequencies in two octaves. The fields that stay are those at the top of the band. */
static koshi_status describe_line(survey *s) {
    const double *band = s->model->variation.band;
    koshi_feed *feed = &s->branch->feed;
    const int steps = (int)fmin(16, ceil(1.5 * log2(band[1] / band[0])));
    feed->statics_count = steps + 1;
    KOSHI_NEW(s->model->scope.arena, feed->statics, feed->statics_count);
    for (int n = 0; n <= steps; n++)
        KOSHI_TRY(solve_at(s, band[0] * pow(band[1] / band[0], (double)n / koshi_max(1, steps)), &feed->statics[n]));
    s->wavelength = KOSHI_C0 / (band[1] * sqrt(feed->statics[steps].permittivity));
    KOSHI_NEW(s->scratch, s->neighbours, s->section.count);
    for (int n = 0; n < s->section.count; n++)
        for (int field = 0; field < 2 && s->section.spots[n].conductor != KOSHI_NO_METAL; field++)
            s->neighbours[s->section.spots[n].conductor].flux[field] += s->fields[field].flux[n];
    return KOSHI_OK;
}

/* By what share the media at a node change the line's capacitance and inductance, to first order. */
static double change_of_media(const survey *s, const koshi_section *here, int n) {
    const koshi_spot *old = &s->section.spots[n], *new = &here->spots[n];
    double change = 0;
    for (int link = 0; link < 2; link++) {
        if (old->e[link] != new->e[link] && !koshi_is_metal_in(here, old->e[link]))
            change +=
                cabs(koshi_response_in(here, KOSHI_E, old->e[link]) -
                     (koshi_is_metal_in(here, new->e[link]) ? 0 : koshi_response_in(here, KOSHI_E, new->e[link]))) *
                link_energy(s, KOSHI_E, n, link) / cabs(s->fields[KOSHI_E].total);
        if (old->h[link] != new->h[link])
            change += cabs(1 / koshi_response_in(here, KOSHI_H, old->h[link]) -
                           1 / koshi_response_in(here, KOSHI_H, new->h[link])) *
                      link_energy(s, KOSHI_H, n, link) / cabs(s->fields[KOSHI_H].total);
    }
    return change;
}

/* The same for a whole section, with its metal; infinite for what is no small change. New metal that is grounded counts
 * as half the square of the potential that it shorts. Any other may resonate, so even a weak field is too much. */
static double change_of_section(const survey *s, const koshi_section *here) {
    const double most_cut = 0.1, total = cabs(s->fields[KOSHI_H].total);
    double change = 0, shorted = 0, cut = 0; /* the last is the share of the current whose path is gone */
    if (here->spots[here->strip].conductor != here->strip)
        return INFINITY;
    for (int n = 0; n < here->count; n++) {
        const koshi_spot *old = &s->section.spots[n], *new = &here->spots[n];
        if (old->conductor == KOSHI_NO_METAL && new->conductor != KOSHI_NO_METAL) {
            if (new->conductor != here->ground && cabs(s->fields[KOSHI_H].potential[n]) > FAINT_POTENTIAL)
                return INFINITY;
            const int field = koshi_is_metal_in(here, new->e[KOSHI_ALONG]) ? KOSHI_H : KOSHI_E;
            shorted = fmax(shorted, cabs(s->fields[field].potential[n]));
        }
        change += change_of_media(s, here, n);
        if (old->e[KOSHI_ALONG] == new->e[KOSHI_ALONG] || !koshi_is_metal_in(here, old->e[KOSHI_ALONG]))
            continue;
        const double share = cabs(s->fields[KOSHI_H].flux[n]) / total;
        if (koshi_is_metal_in(here, new->e[KOSHI_ALONG]))
            change +=
                share * share * total * fabs(koshi_edge_resistance(here, n) - koshi_edge_resistance(&s->section, n));
        else
            cut += share;
    }
    return cut > most_cut ? INFINITY : change + shorted * shorted / 2 + cut * cut;
}

/* The node of the section that is in line with one end of a branch, or -1. */
static int node_at_end(const survey *s, const koshi_branch *branch, int end) {
    int at[3] = {branch->at[0], branch->at[1], branch->at[2]};
    at[branch->axis] += end * branch->count;
    return koshi_section_node(&s->section, at);
}

/* The cells from the port to the first of these gaps that has an end on its strip, or in its field. */
static int cells_to_first(const survey *s, const koshi_branch *branches, int count) {
    const koshi_feed *feed = &s->branch->feed;
    int least = INT32_MAX;
    for (int end = 0; end < 2 * count; end++) {
        const koshi_branch *other = &branches[end / 2];
        const int n = node_at_end(s, other, end % 2),
                  node = other->at[feed->axis] + (other->axis == feed->axis) * (end % 2) * other->count;
        const int cells = (node - node_ahead(s, 0)) * feed->direction;
        if (other != s->branch && cells >= 0 && n >= 0 && cabs(s->fields[KOSHI_H].potential[n]) > FAINT_POTENTIAL)
            least = koshi_min(least, cells);
    }
    return least;
}

static void note_vias(survey *s, const koshi_section *here, double distance) {
    for (int n = 0; n < here->count; n++) {
        neighbour *metal = &s->neighbours[n];
        if (s->section.spots[n].conductor != n)
            continue;
        metal->longest_span = fmax(metal->longest_span, distance - metal->last_via);
        metal->last_via = here->spots[n].conductor == here->ground ? distance : metal->last_via;
    }
}

/* A change ends the line once it adds up, over its length, to 3 % of the scale, which reflects about 0.5 % if that is a
 * twentieth of a wavelength. Each via of a fence stays under it, and the stations see their mean effect. */
static koshi_status follow_line(survey *s) {
    const int to_port = cells_to_first(s, s->branches->ports, s->model->ports.count),
              to_load = cells_to_first(s, s->branches->loads, s->model->loads.count);
    koshi_section here = s->section;
    KOSHI_NEW(s->scratch, here.spots, here.count);
    memcpy(here.spots, s->section.spots, (size_t)here.count * sizeof *here.spots);
    double sum = 0;
    for (; s->cells < 4 * KOSHI_STATIONS || distance_ahead(s, s->cells) < FULL_LENGTH * s->scale; s->cells++) {
        s->obstacle = s->cells == to_port ? "another port" : s->cells == to_load ? "a load" : NULL;
        if (!s->obstacle && !has_own_strip(s, s->cells))
            s->obstacle = "a change in the strip or its ground";
        if (!s->obstacle && s->cells >= END_CELLS) {
            const double distance = distance_ahead(s, s->cells);
            koshi_move_section(&here, node_ahead(s, s->cells), CHANGE_REACH * s->scale);
            note_vias(s, &here, distance);
            const double change = change_of_section(s, &here);
            sum = change < 5e-4 ? 0 : sum + change * (distance_ahead(s, s->cells + 1) - distance);
            s->obstacle = sum > 0.03 * s->scale ? "a change in the materials or the metal round the strip" : NULL;
        }
        if (s->obstacle)
            break;
    }
    return KOSHI_OK;
}

/* Whether node `n` names a conductor with a wave of its own: not the strip, the ground, or one stitched to that. */
static bool is_second_line(const survey *s, int n) {
    return n != s->section.strip && n != s->section.ground && s->section.spots[n].conductor == n &&
           !(s->neighbours[n].longest_span < fmin(s->wavelength / 4, distance_ahead(s, s->cells) / 2));
}

/* The share of the strip's charge, or of its current, that a conductor takes. */
static double share_taken(const survey *s, int field, int conductor) {
    return cabs(s->neighbours[conductor].flux[field] / s->fields[field].total);
}

/* The largest coupling to another line, as the mean of the electric and the magnetic coefficient. */
static koshi_status find_coupling(const survey *s, double *coupling) {
    *coupling = 0;
    for (int n = 0; n < s->section.count; n++) {
        if (!is_second_line(s, n) || share_taken(s, KOSHI_E, n) + share_taken(s, KOSHI_H, n) < 0.02)
            continue;
        double mean = 0;
        for (int field = 0; field < 2; field++) {
            koshi_statics other = {0};
            KOSHI_TRY(koshi_solve_section(&s->section, field, n, s->scratch, &other));
            mean += share_taken(s, field, n) * sqrt(cabs(s->fields[field].total / other.total)) / 2;
        }
        *coupling = fmax(*coupling, mean);
    }
    return KOSHI_OK;
}

/* Weak coupling hardly moves a line's own figures, but it may be all that there is between two ports. */
static void warn_of_crosstalk(const survey *s, double stretch) {
    const koshi_model *model = s->model;
    for (int port = 0; port < model->ports.count; port++)
        for (int end = 0; end < 2; end++) {
            const int n = node_at_end(s, &s->branches->ports[port], end),
                      name = n < 0 ? KOSHI_NO_METAL : s->section.spots[n].conductor;
            if (name == KOSHI_NO_METAL || !is_second_line(s, name) || share_taken(s, KOSHI_H, name) < 1e-4)
                continue;
            WARN(s,
                 "leaves out the crosstalk with the line of %s over the first %s of its own; use lumped ports to "
                 "measure that, or 'deembed' that length",
                 koshi_name_of("port", model->ports.items[port].name, port).text, koshi_with_prefix(stretch, "m").text);
            return;
        }
}

/* The stations keep clear of the fields that the source and the first discontinuity leave round themselves. */
static void place_stations(const survey *s) {
    koshi_feed *feed = &s->branch->feed;
    const koshi_axis *axis = &s->mesh->axes[feed->axis];
    const int start = node_ahead(s, 0), direction = feed->direction;
    const double length = distance_ahead(s, s->cells);
    if (length < GOOD_LENGTH * s->scale)
        WARN(s,
             "has only %s of uniform line ahead of it, up to %s, so stray fields spoil its figures; make the line %s "
             "or longer",
             koshi_with_prefix(length, "m").text, s->obstacle, koshi_with_prefix(GOOD_LENGTH * s->scale, "m").text);
    const double spacing = fmin(fmin(length / 6, 8 * s->scale), s->wavelength / 4);
    const double middle = axis->nodes[start] + direction * fmin(length / 2, 16 * s->scale + spacing);
    const int centre = koshi_clamp((koshi_nearest(axis, false, middle) - start) * direction, 3, s->cells - 3);
    feed->stations[1] = node_ahead(s, centre);
    for (int side = -1; side <= 1; side += 2) {
        const int node = koshi_nearest(axis, false, axis->nodes[feed->stations[1]] + side * direction * spacing);
        feed->stations[1 + side] = node_ahead(s, koshi_clamp((node - start) * direction, side < 0 ? 2 : centre + 1,
                                                             side < 0 ? centre - 1 : s->cells - 2));
    }
    if (s->item->deembed < distance_ahead(s, centre))
        warn_of_crosstalk(s, distance_ahead(s, centre));
}

/* Waves can be carried back from the stations only along a line that is uniform and alone. De-embedding is meant to
 * remove the lines, crosstalk and all, so it bears more coupling. */
static koshi_status choose_measurement(const survey *s) {
    const double most_coupling = s->item->deembed > 0 ? 0.1 : 0.03, length = distance_ahead(s, s->cells);
    koshi_feed *feed = &s->branch->feed;
    double coupling;
    KOSHI_TRY(find_coupling(s, &coupling));
    if (coupling <= most_coupling && s->cells >= 2 * KOSHI_STATIONS &&
        (length >= LEAST_LENGTH * s->scale || s->item->deembed != 0)) {
        place_stations(s);
        return KOSHI_OK;
    }
    char cause[160], remedy[128];
    if (coupling > most_coupling)
        snprintf(cause, sizeof cause, "has a line that is coupled to the metal beside it, by %.0f dB",
                 20 * log10(coupling));
    else
        snprintf(cause, sizeof cause, "has only %d cells (%s) of uniform line ahead of it, up to %s", s->cells,
                 koshi_with_prefix(length, "m").text, s->obstacle);
    snprintf(remedy, sizeof remedy, "give it %s, and at least %d cells, of line on its own",
             koshi_with_prefix(GOOD_LENGTH * s->scale, "m").text, 2 * KOSHI_STATIONS);
    if (s->item->deembed != 0)
        return REFUSE(s, "%s, so it cannot be de-embedded; %s, or remove 'deembed'", cause, remedy);
    WARN(s,
         "%s, so it is measured as a lumped port, and its line's figures are static estimates; %s, or make it lumped",
         cause, remedy);
    feed->is_lumped = true;
    for (int station = 0; station < KOSHI_STATIONS; station++)
        feed->stations[station] = node_ahead(s, 1);
    return KOSHI_OK;
}

/* The port's own plane is often the board's edge, and the next may cut a via. So the line's section is the first with
 * the least metal across the substrate. */
static koshi_status choose_section(survey *s) {
    koshi_section *section = &s->section;
    KOSHI_TRY(koshi_open_section(s->reader, s->branch, node_ahead(s, 1), FIELD_REACH * s->scale, s->scratch, section));
    const int bottom = koshi_min(section->ground, section->strip) % section->stride[0];
    int best = 1, least = INT32_MAX;
    while (best < END_CELLS && has_own_strip(s, best + 1))
        best++;
    for (int cells = best; least > 0 && has_own_strip(s, cells) && distance_ahead(s, cells) < 2 * s->scale; cells++) {
        int count = 0;
        koshi_move_section(section, node_ahead(s, cells), CHANGE_REACH * s->scale);
        for (int n = bottom; n < section->count; n += section->stride[0])
            count += koshi_is_metal_in(section, section->spots[n].e[1]);
        best = count < least ? cells : best;
        least = koshi_min(least, count);
    }
    koshi_move_section(section, node_ahead(s, best), FIELD_REACH * s->scale);
    return KOSHI_OK;
}

static koshi_status inspect(survey *s) {
    const koshi_branch *branch = s->branch;
    koshi_feed *feed = &s->branch->feed;
    int low[3], high[3];
    if (feed->axis == branch->axis || !find_strip(s->reader, branch, node_ahead(s, 0), feed->low, feed->high) ||
        !find_strip(s->reader, branch, node_ahead(s, 1), low, high))
        return REFUSE(
            s, "%s", "finds no strip over a ground along its 'travel'; put 'from' on the ground and 'to' on the strip");
    const int across = 3 - branch->axis - feed->axis;
    const koshi_axis *axis = &s->mesh->axes[across];
    if (feed->low[across] == 0 && feed->high[across] == axis->cells && axis->wall[0] <= KOSHI_WALL_PEC)
        return REFUSE(s, "%s",
                      "ends on metal that spans the whole mesh; put 'from' on the ground and 'to' on the strip");
    s->scale = fmax(branch->length, (axis->nodes[feed->high[across]] - axis->nodes[feed->low[across]]) / 3);
    KOSHI_TRY(choose_section(s));
    if (s->section.spots[s->section.strip].conductor != s->section.strip)
        return REFUSE(s, "%s",
                      "ends on metal that is joined to the ground; put 'from' on the ground and 'to' on the strip");
    KOSHI_TRY(describe_line(s));
    KOSHI_TRY(follow_line(s));
    return choose_measurement(s);
}

koshi_status koshi_inspect_strip(koshi_cell_reader *cells, koshi_branches *branches, int port) {
    const koshi_model *model = cells->scene->model;
    const koshi_lumped *item = &model->ports.items[port];
    koshi_arena scratch = {.diag = koshi_diagnostics_of(model)};
    survey s = {cells,
                model,
                cells->scene->mesh,
                branches,
                item,
                koshi_name_of("port", item->name, port),
                &branches->ports[port],
                &scratch};
    const koshi_status status = inspect(&s);
    koshi_arena_release(&scratch);
    return status;
}
