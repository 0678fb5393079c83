#include "solver/release1/strips.h"

#include "common/numbers.h"
#include "solver/release1/section.h"

/* In a line's scales: how far to the sides its fields are solved, and its changes looked for; and the lengths that the
 * stations can do with and use at most. */
enum { FIELD_REACH = 20, CHANGE_REACH = 5, LEAST_LENGTH = 4, FULL_LENGTH = 48 };

/* Of the strip's magnetic potential: where it is less, things hardly touch the line. That is about seven heights to the
 * side of a 50 ohm microstrip. */
static const double FAINT_POTENTIAL = 0.03;

/* Metal that runs beside the strip. Distances are from the port. */
typedef struct {
    double last_via, longest_span; /* where it was last joined to the ground, and the longest way without */
    double complex flux[2]; /* the charge and the current that it takes while it is held at the ground's potential */
} neighbour;

typedef struct {
    r1_problem *problem;
    const r1_lumped *item;
    r1_gap *gap;
    koshi_arena *scratch;
    double scale;          /* over which stray fields fade: the port's length, or a third of a wide strip's width */
    double wavelength;     /* on the line, at the top of the band */
    r1_section section;    /* that stands for the line */
    r1_statics fields[2];  /* of that section */
    neighbour *neighbours; /* [conductor] */
    int cells;             /* of uniform line */
} survey;

static int node_ahead(const survey *s, int cells) {
    return s->gap->at[s->gap->line.axis] + s->gap->line.direction * cells;
}

static double distance_ahead(const survey *s, int cells) {
    const double *nodes = s->problem->mesh.axes[s->gap->line.axis].nodes;
    return fabs(nodes[node_ahead(s, cells)] - nodes[node_ahead(s, 0)]);
}

/* Whether the metal along the line from `at` goes on to the next node in direction `step` of axis `a`. A gap or a
 * substrate of one cell has metal on both sides too, but none across. */
static bool strip_goes_on(const r1_problem *problem, const r1_feed_line *line, const int at[3], int a, int step) {
    int beside[3] = {at[0], at[1], at[2]}, ahead[3] = {at[0], at[1], at[2]};
    beside[a] += step;
    ahead[line->axis] += line->direction;
    return beside[a] >= 0 && beside[a] <= problem->mesh.axes[a].cells &&
           r1_conducts(problem, beside, line->axis, line->direction, false) &&
           r1_conducts(problem, ahead, a, step, false);
}

/* The nodes that bound the strip in the cell ahead of `node`. False if there is no strip over a ground there. */
static bool find_strip(const r1_problem *problem, const r1_gap *gap, int node, int low[3], int high[3]) {
    const r1_feed_line *line = &gap->line;
    int ground[3] = {gap->at[0], gap->at[1], gap->at[2]}, centre[3];
    ground[line->axis] = node;
    memcpy(centre, ground, sizeof ground);
    (gap->sign > 0 ? centre : ground)[gap->axis] += gap->count;
    if (node + line->direction < 0 || node + line->direction > problem->mesh.axes[line->axis].cells ||
        !r1_conducts(problem, centre, line->axis, line->direction, false) ||
        !r1_conducts(problem, ground, line->axis, line->direction, false))
        return false;
    for (int way = 0; way < 6; way++) {
        int at[3] = {centre[0], centre[1], centre[2]};
        const int a = way / 2, step = way % 2 ? 1 : -1;
        while (a != line->axis && strip_goes_on(problem, line, at, a, step))
            at[a] += step;
        (step > 0 ? high : low)[a] = a == line->axis ? 0 : at[a];
    }
    return true;
}

/* Whether the strip is as it is at the port, so many cells ahead. */
static bool has_own_strip(const survey *s, int cells) {
    int low[3], high[3];
    return find_strip(s->problem, s->gap, node_ahead(s, cells), low, high) &&
           memcmp(low, s->gap->line.low, sizeof low) == 0 && memcmp(high, s->gap->line.high, sizeof high) == 0;
}

/* The square of the field on a link, times the area that it stands for. */
static double link_energy(const survey *s, int field, int n, int link) {
    const double shape = r1_link_shape(&s->section, n, link);
    const double complex *potential = s->fields[field].potential + n;
    return shape > 0 ? shape * pow(cabs(potential[0] - potential[s->section.stride[link]]), 2) : 0;
}

/* Fields without loss are the same at every frequency, and are solved once. */
static koshi_status solve_at(survey *s, double frequency, koshi_quasi_static *out) {
    r1_tune_section(&s->section, frequency);
    for (int field = 0; field < 2; field++)
        if (!s->fields[field].converged || cimag(s->fields[field].total) != 0)
            KOSHI_TRY(r1_solve_section(&s->section, field, s->section.strip, s->scratch, &s->fields[field]));
    const double complex c = s->fields[KOSHI_E].total, l = 1 / s->fields[KOSHI_H].total; /* over eps0 and mu0 */
    if (!s->fields[KOSHI_E].converged || !s->fields[KOSHI_H].converged || !(creal(c) > 0 && creal(l) > 0))
        return KOSHI_EINPUT;
    *out = (koshi_quasi_static){frequency, KOSHI_MU0 * KOSHI_C0 * sqrt(creal(l) / creal(c)), creal(l) * creal(c),
                                -cimag(l) / creal(l), -cimag(c) / creal(c)};
    return KOSHI_OK;
}

/* Three frequencies in two octaves. The fields that stay are those at the top of the band. */
static koshi_status describe_line(survey *s) {
    const double *band = s->problem->model.band;
    r1_feed_line *line = &s->gap->line;
    const int steps = (int)fmin(16, ceil(1.5 * log2(band[1] / band[0])));
    line->statics_count = steps + 1;
    KOSHI_NEW(s->problem->model.scope.arena, line->statics, line->statics_count);
    for (int n = 0; n <= steps; n++)
        KOSHI_TRY(solve_at(s, band[0] * pow(band[1] / band[0], (double)n / koshi_max(1, steps)), &line->statics[n]));
    s->wavelength = KOSHI_C0 / (band[1] * sqrt(line->statics[steps].permittivity));
    KOSHI_NEW(s->scratch, s->neighbours, s->section.count);
    for (int n = 0; n < s->section.count; n++)
        for (int field = 0; field < 2 && s->section.spots[n].conductor != R1_NO_METAL; field++)
            s->neighbours[s->section.spots[n].conductor].flux[field] += s->fields[field].flux[n];
    return KOSHI_OK;
}

/* By what share the media at a node change the line's capacitance and inductance, to first order. */
static double change_of_media(const survey *s, const r1_section *here, int n) {
    const r1_spot *old = &s->section.spots[n], *new = &here->spots[n];
    const double complex *epsilon = here->response[KOSHI_E], *mu = here->response[KOSHI_H];
    double change = 0;
    for (int link = 0; link < 2; link++) {
        if (old->e[link] != new->e[link] && !here->is_metal[old->e[link]])
            change += cabs(epsilon[old->e[link]] - (here->is_metal[new->e[link]] ? 0 : epsilon[new->e[link]])) *
                      link_energy(s, KOSHI_E, n, link) / cabs(s->fields[KOSHI_E].total);
        if (old->h[link] != new->h[link])
            change += cabs(1 / mu[old->h[link]] - 1 / mu[new->h[link]]) * link_energy(s, KOSHI_H, n, link) /
                      cabs(s->fields[KOSHI_H].total);
    }
    return change;
}

/* The same for a whole section, with its metal; infinite for what is no small change. New metal that is grounded counts
 * as half the square of the potential that it shorts. Any other may resonate, so even a weak field is too much. */
static double change_of_section(const survey *s, const r1_section *here) {
    const double most_cut = 0.1, total = cabs(s->fields[KOSHI_H].total);
    double change = 0, shorted = 0, cut = 0; /* the last is the share of the current whose path is gone */
    if (here->spots[here->strip].conductor != here->strip)
        return INFINITY;
    for (int n = 0; n < here->count; n++) {
        const r1_spot *old = &s->section.spots[n], *new = &here->spots[n];
        if (old->conductor == R1_NO_METAL && new->conductor != R1_NO_METAL) {
            if (new->conductor != here->ground && cabs(s->fields[KOSHI_H].potential[n]) > FAINT_POTENTIAL)
                return INFINITY;
            const int field = here->is_metal[new->e[R1_ALONG]] ? KOSHI_H : KOSHI_E;
            shorted = fmax(shorted, cabs(s->fields[field].potential[n]));
        }
        change += change_of_media(s, here, n);
        if (old->e[R1_ALONG] == new->e[R1_ALONG] || !here->is_metal[old->e[R1_ALONG]])
            continue;
        const double share = cabs(s->fields[KOSHI_H].flux[n]) / total;
        if (here->is_metal[new->e[R1_ALONG]])
            change += share * share * total * fabs(r1_edge_resistance(here, n) - r1_edge_resistance(&s->section, n));
        else
            cut += share;
    }
    return cut > most_cut ? INFINITY : change + shorted * shorted / 2 + cut * cut;
}

/* The node of the section that is in line with one end of a gap, or -1. */
static int node_at_end(const survey *s, const r1_gap *gap, int end) {
    int at[3] = {gap->at[0], gap->at[1], gap->at[2]};
    at[gap->axis] += end * gap->count;
    return r1_section_node(&s->section, at);
}

/* The cells from the port to the first of these gaps that has an end on its strip, or in its field. */
static int cells_to_first(const survey *s, const r1_gap *gaps, int count) {
    const r1_feed_line *line = &s->gap->line;
    int least = INT32_MAX;
    for (int end = 0; end < 2 * count; end++) {
        const r1_gap *other = &gaps[end / 2];
        const int n = node_at_end(s, other, end % 2),
                  node = other->at[line->axis] + (other->axis == line->axis) * (end % 2) * other->count;
        const int cells = (node - node_ahead(s, 0)) * line->direction;
        if (other != s->gap && cells >= 0 && n >= 0 && cabs(s->fields[KOSHI_H].potential[n]) > FAINT_POTENTIAL)
            least = koshi_min(least, cells);
    }
    return least;
}

static void note_vias(survey *s, const r1_section *here, double distance) {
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
    const r1_problem *problem = s->problem;
    const int to_port = cells_to_first(s, problem->ports, problem->model.ports.count),
              to_load = cells_to_first(s, problem->loads, problem->model.loads.count);
    r1_section here = s->section;
    KOSHI_NEW(s->scratch, here.spots, here.count);
    memcpy(here.spots, s->section.spots, (size_t)here.count * sizeof *here.spots);
    double sum = 0;
    for (; s->cells < 4 * R1_STATIONS || distance_ahead(s, s->cells) < FULL_LENGTH * s->scale; s->cells++) {
        if (s->cells == to_port || s->cells == to_load || !has_own_strip(s, s->cells))
            break;
        if (s->cells == 0)
            continue;
        const double distance = distance_ahead(s, s->cells);
        r1_move_section(&here, node_ahead(s, s->cells), CHANGE_REACH * s->scale);
        note_vias(s, &here, distance);
        const double change = change_of_section(s, &here);
        sum = change < 5e-4 ? 0 : sum + change * (distance_ahead(s, s->cells + 1) - distance);
        if (sum > 0.03 * s->scale)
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
            r1_statics other = {0};
            KOSHI_TRY(r1_solve_section(&s->section, field, n, s->scratch, &other));
            mean += share_taken(s, field, n) * sqrt(cabs(s->fields[field].total / other.total)) / 2;
        }
        *coupling = fmax(*coupling, mean);
    }
    return KOSHI_OK;
}

/* The stations keep clear of the fields that the source and the first discontinuity leave round themselves. */
static void place_stations(const survey *s) {
    r1_feed_line *line = &s->gap->line;
    const r1_axis *axis = &s->problem->mesh.axes[line->axis];
    const int start = node_ahead(s, 0), direction = line->direction;
    const double length = distance_ahead(s, s->cells);
    const double spacing = fmin(fmin(length / 6, 8 * s->scale), s->wavelength / 4);
    const double middle = axis->nodes[start] + direction * fmin(length / 2, 16 * s->scale + spacing);
    const int centre = koshi_clamp((r1_nearest(axis, false, middle) - start) * direction, 3, s->cells - 3);
    line->stations[1] = node_ahead(s, centre);
    for (int side = -1; side <= 1; side += 2) {
        const int node = r1_nearest(axis, false, axis->nodes[line->stations[1]] + side * direction * spacing);
        line->stations[1 + side] = node_ahead(s, koshi_clamp((node - start) * direction, side < 0 ? 2 : centre + 1,
                                                             side < 0 ? centre - 1 : s->cells - 2));
    }
}

/* Waves can be carried back from the stations only along a line that is uniform and alone. De-embedding is meant to
 * remove the lines, crosstalk and all, so it bears more coupling. */
static koshi_status choose_measurement(const survey *s) {
    const double most_coupling = s->item->deembed > 0 ? 0.1 : 0.03, length = distance_ahead(s, s->cells);
    r1_feed_line *line = &s->gap->line;
    double coupling;
    KOSHI_TRY(find_coupling(s, &coupling));
    if (coupling <= most_coupling && s->cells >= 2 * R1_STATIONS &&
        (length >= LEAST_LENGTH * s->scale || s->item->deembed != 0)) {
        place_stations(s);
        return KOSHI_OK;
    }
    line->is_lumped = true;
    for (int station = 0; station < R1_STATIONS; station++)
        line->stations[station] = node_ahead(s, 1);
    return KOSHI_OK;
}

/* The port's own plane is often the board's edge, and the next may cut a via. So the line's section is the first with
 * the least metal across the substrate. */
static koshi_status choose_section(survey *s) {
    r1_section *section = &s->section;
    KOSHI_TRY(r1_open_section(s->problem, s->gap, node_ahead(s, 1), FIELD_REACH * s->scale, s->scratch, section));
    const int bottom = koshi_min(section->ground, section->strip) % section->stride[0];
    int best = 1, least = INT32_MAX;
    for (int cells = 1; least > 0 && has_own_strip(s, cells) && distance_ahead(s, cells) < 2 * s->scale; cells++) {
        int count = 0;
        r1_move_section(section, node_ahead(s, cells), CHANGE_REACH * s->scale);
        for (int n = bottom; n < section->count; n += section->stride[0])
            count += section->is_metal[section->spots[n].e[1]];
        best = count < least ? cells : best;
        least = koshi_min(least, count);
    }
    r1_move_section(section, node_ahead(s, best), FIELD_REACH * s->scale);
    return KOSHI_OK;
}

static koshi_status inspect(survey *s) {
    const r1_problem *problem = s->problem;
    const r1_gap *gap = s->gap;
    r1_feed_line *line = &s->gap->line;
    int low[3], high[3];
    if (line->axis == gap->axis || !find_strip(problem, gap, node_ahead(s, 0), line->low, line->high) ||
        !find_strip(problem, gap, node_ahead(s, 1), low, high))
        return KOSHI_EINPUT;
    const int across = 3 - gap->axis - line->axis;
    const r1_axis *axis = &problem->mesh.axes[across];
    s->scale = fmax(gap->length, (axis->nodes[line->high[across]] - axis->nodes[line->low[across]]) / 3);
    KOSHI_TRY(choose_section(s));
    KOSHI_TRY(describe_line(s));
    KOSHI_TRY(follow_line(s));
    return choose_measurement(s);
}

koshi_status r1_inspect_strip(r1_problem *problem, int port) {
    return inspect(
        &(survey){problem, &problem->model.ports.items[port], &problem->ports[port], problem->model.scope.arena});
}
