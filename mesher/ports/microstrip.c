#include "mesher/ports/microstrip.h"

#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

/* In a line's scales: how far its fields are solved, which leaves out 0.1 % of its impedance, and the least and the
 * most that they are driven. What the driven window leaves out lengthens the line by a tenth of a scale, and radiates.
 * But the window also absorbs and scatters what the model sends onto it, so it goes no further than a tenth of a
 * wavelength. */
enum { WIDE_REACH = 20, LEAST_REACH = 4, MOST_REACH = 10 };
static const double ANTENNA_REACH = 1.1;

/* Whether the metal along the line from `at` goes on to the next node in direction `step` of axis `a`. A gap or a
 * substrate of one cell has metal on both sides too, but none across. */
static bool strip_goes_on(koshi_cell_reader *cells, const koshi_feed *feed, const int at[3], int a, int step) {
    int beside[3] = {at[0], at[1], at[2]}, ahead[3] = {at[0], at[1], at[2]};
    beside[a] += step;
    ahead[feed->axis] += feed->direction;
    return beside[a] >= 0 && beside[a] <= cells->scene->mesh->axes[a].cells &&
           koshi_conducts(cells, beside, feed->axis, feed->direction, false) &&
           koshi_conducts(cells, ahead, a, step, false);
}

static void end_of(const koshi_branch *branch, bool is_strip, int at[3]) {
    memcpy(at, branch->at, sizeof branch->at);
    at[branch->axis] += is_strip == (branch->sign > 0) ? branch->count : 0;
}

/* A curved surface may lie just past the node nearest to an end. */
static bool reach_metal(koshi_cell_reader *cells, koshi_branch *branch, bool is_strip) {
    for (int attempt = 0; attempt < 2; attempt++) {
        int at[3];
        end_of(branch, is_strip, at);
        const int step = is_strip == (branch->sign > 0) ? 1 : -1, next = at[branch->axis] + step;
        if (koshi_conducts(cells, at, branch->feed.axis, branch->feed.direction, false))
            return true;
        at[branch->axis] -= step < 0;
        if (next < 0 || next > cells->scene->mesh->axes[branch->axis].cells ||
            !(koshi_read_sample(cells, branch->axis, at).covered > 0))
            break;
        branch->at[branch->axis] -= step < 0;
        branch->count++;
    }
    return false;
}

koshi_status koshi_find_strip(koshi_cell_reader *cells, int port, koshi_branch *branch) {
    const koshi_model *model = cells->scene->model;
    koshi_feed *feed = &branch->feed;
    if (feed->axis == branch->axis || !reach_metal(cells, branch, false) || !reach_metal(cells, branch, true))
        return KOSHI_REFUSE_PORT(
            model, port, "%s",
            "finds no strip over a ground along its 'travel'; put 'from' on the ground and 'to' on the strip");
    for (int way = 0; way < 6; way++) {
        const int a = way / 2, step = way % 2 ? 1 : -1;
        int at[3];
        end_of(branch, true, at);
        while (a != feed->axis && strip_goes_on(cells, feed, at, a, step))
            at[a] += step;
        (step > 0 ? feed->high : feed->low)[a] = at[a];
    }
    const int across = 3 - branch->axis - feed->axis;
    const koshi_axis *axis = &cells->scene->mesh->axes[across];
    if (feed->low[across] == 0 && feed->high[across] == axis->cells && axis->wall[0] <= KOSHI_WALL_PEC)
        return KOSHI_REFUSE_PORT(
            model, port, "%s",
            "ends on metal that spans the whole mesh; put 'from' on the ground and 'to' on the strip");
    return KOSHI_OK;
}

static const koshi_mesh *mesh_of(const koshi_port_site *site) {
    return site->cells->scene->mesh;
}

static double strip_width(const koshi_port_site *site, const koshi_branch *branch) {
    const int across = 3 - branch->axis - branch->feed.axis;
    const double *nodes = mesh_of(site)->axes[across].nodes;
    return nodes[branch->feed.high[across]] - nodes[branch->feed.low[across]];
}

/* Over which the fields fade: the port's length, or a third of a wide strip's width. */
static double scale_of(const koshi_port_site *site, const koshi_branch *branch) {
    return fmax(branch->length, strip_width(site, branch) / 3);
}

static bool may_be_antenna(const koshi_model *model) {
    return (koshi_has_wall(model, KOSHI_WALL_PML) || koshi_has_wall(model, KOSHI_WALL_MUR)) &&
           (model->ports.count == 1 || koshi_has_output(model, KOSHI_FAR_FIELD));
}

/* A window at the edge of an antenna's ground would take several per cent of the power, so there it is small. */
static double reach_of(const koshi_port_site *site, double scale) {
    if (may_be_antenna(site->model))
        return ANTENNA_REACH * scale;
    return fmax(LEAST_REACH * scale, fmin(MOST_REACH * scale, KOSHI_C0 / site->model->variation.band[1] / 10));
}

static koshi_window window_round(int axis, const int at[3]) {
    const int u = at[koshi_other_axis(axis, 0)], v = at[koshi_other_axis(axis, 1)];
    return (koshi_window){{u, v}, {u, v}};
}

/* Round the strip and the port's foot. */
static koshi_window hull_of(const koshi_branch *branch) {
    int foot[3];
    end_of(branch, false, foot);
    return koshi_join_windows(koshi_window_of(&branch->feed), window_round(branch->feed.axis, foot));
}

static bool windows_meet(koshi_window a, koshi_window b) {
    const koshi_window common = koshi_common_window(a, b);
    return common.low[0] <= common.high[0] && common.low[1] <= common.high[1];
}

/* The ports of a site, taken together. */
typedef struct {
    koshi_port_site *site;
    koshi_window hull, window;
    double scale;
} group;

static void measure_group(group *g) {
    const koshi_port_site *site = g->site;
    g->hull = hull_of(&site->branches[site->ports[0]]);
    g->scale = 0;
    for (int m = 0; m < site->count; m++) {
        g->hull = koshi_join_windows(g->hull, hull_of(&site->branches[site->ports[m]]));
        g->scale = fmax(g->scale, scale_of(site, &site->branches[site->ports[m]]));
    }
    g->window = koshi_widen_window(mesh_of(site), koshi_feed_of(site)->axis, g->hull, reach_of(site, g->scale), false);
}

static bool is_member(const koshi_port_site *site, int port) {
    bool found = false;
    for (int m = 0; m < site->count; m++)
        found = found || site->ports[m] == port;
    return found;
}

/* Ports on the same plane whose windows would overlap. */
static void gather_ports(group *g, const bool *is_taken) {
    koshi_port_site *site = g->site;
    const koshi_feed *feed = koshi_feed_of(site);
    measure_group(g);
    for (int port = 0; port < site->model->ports.count && site->count < KOSHI_MOST_MODES; port++) {
        const koshi_branch *other = &site->branches[port];
        if (site->model->ports.items[port].type != KOSHI_PORT_MICROSTRIP || is_taken[port] || is_member(site, port) ||
            other->feed.axis != feed->axis || other->feed.direction != feed->direction ||
            other->feed.node != feed->node ||
            !windows_meet(g->window, koshi_widen_window(mesh_of(site), feed->axis, hull_of(other),
                                                        reach_of(site, scale_of(site, other)), false)))
            continue;
        site->ports[site->count++] = port;
        measure_group(g);
        port = 0; /* the wider window may reach ports that were passed over */
    }
}

static int conductor_at_end(const koshi_section *section, const koshi_branch *branch, bool is_strip) {
    int at[3];
    end_of(branch, is_strip, at);
    const int n = koshi_section_node(section, at);
    return n < 0 ? KOSHI_NO_METAL : section->spots[n].conductor;
}

static bool is_terminal(const koshi_port_site *site, int conductor, int count) {
    bool found = false;
    for (int m = 0; m < count; m++)
        found = found || conductor == conductor_at_end(&site->wide, &site->branches[site->ports[m]], true);
    return found;
}

/* The port's edge that is nearest to its strip and not in metal. */
static koshi_edge_row open_edge_of(koshi_cell_reader *cells, const koshi_branch *branch, koshi_cut cut) {
    koshi_edge_row edge = {branch->axis, {branch->at[0], branch->at[1], branch->at[2]}, 1};
    edge.at[cut.axis] = cut.planes[0];
    for (int n = 0; n < branch->count; n++) {
        edge.at[edge.axis] = branch->at[edge.axis] + (branch->sign > 0 ? branch->count - 1 - n : n);
        if (!koshi_read_sample(cells, edge.axis, edge.at).is_metal)
            break;
    }
    return edge;
}

/* Those that a ground screens off, or that share a strip, get windows of their own. */
static void keep_coupled_ports(group *g) {
    koshi_port_site *site = g->site;
    const koshi_section *wide = &site->wide;
    const int ground = conductor_at_end(wide, &site->branches[site->ports[0]], false);
    int kept = 1;
    for (int m = 1; m < site->count; m++) {
        const koshi_branch *branch = &site->branches[site->ports[m]];
        const koshi_edge_row edge = open_edge_of(site->cells, branch, wide->cut);
        const int n = koshi_section_node(wide, edge.at), d = edge.axis == wide->axes[1],
                  strip = conductor_at_end(wide, branch, true);
        if (wide->spots[koshi_max(koshi_face_beside(wide, n, d, 0), koshi_face_beside(wide, n, d, 1))].is_filled &&
            strip != ground && !is_terminal(site, strip, kept) &&
            !is_terminal(site, conductor_at_end(wide, branch, false), kept))
            site->ports[kept++] = site->ports[m];
    }
    site->count = kept;
    measure_group(g);
}

static bool is_within(const koshi_section *section, int n, koshi_window window) {
    int at[3];
    koshi_mesh_node(section, n, 0, at);
    return windows_meet(window, window_round(section->cut.axis, at));
}

/* Draws into the wide section a via that goes from node `n` to the ground, if there is one on that plane. */
static bool copy_via(koshi_port_site *site, int n, int plane, int ground) {
    koshi_section *wide = &site->wide;
    const koshi_branch *branch = &site->branches[site->ports[0]];
    const int d = branch->axis == wide->axes[1], step = -branch->sign, stride = step * wide->stride[d];
    int at[3], end = n;
    koshi_mesh_node(wide, n, plane, at);
    do {
        const int place = koshi_place_in(wide, end, d) + step;
        if (place < 0 || place >= wide->size[d] ||
            (end == n && wide->spots[n + stride].conductor == wide->spots[n].conductor) ||
            !koshi_conducts(site->cells, at, branch->axis, step, false))
            return false;
        at[branch->axis] += step;
        end += stride;
    } while (wide->spots[end].conductor == KOSHI_NO_METAL);
    if (wide->spots[end].conductor != ground)
        return false;
    for (koshi_spot *spot = &wide->spots[koshi_min(n, end)]; spot < &wide->spots[koshi_max(n, end)];
         spot += abs(stride))
        spot->is_metal[d] = spot->is_perfect[d] = spot->conducts[d] = true;
    return true;
}

/* Metal beside the line with a via within a quarter wavelength is stitched to the ground, and the via stands for a
 * wall. */
static koshi_status stitch_neighbours(const group *g, const koshi_edge_row *seed) {
    enum { MOST_PLANES = 96 };
    koshi_port_site *site = g->site;
    koshi_section *wide = &site->wide;
    const koshi_feed *feed = koshi_feed_of(site);
    const koshi_axis *axis = &mesh_of(site)->axes[feed->axis];
    const double reach = KOSHI_C0 / site->model->variation.band[1] / 4;
    bool any_loose = true;
    for (int cells = 1, plane = feed->node + feed->direction;
         any_loose && cells <= MOST_PLANES && plane > 0 && plane < axis->cells &&
         fabs(axis->nodes[plane] - axis->nodes[feed->node]) < reach;
         cells++, plane += feed->direction) {
        const int ground = conductor_at_end(wide, &site->branches[site->ports[0]], false);
        bool stitched = any_loose = false;
        for (int n = 0; n < wide->count; n++) {
            const int conductor = wide->spots[n].conductor;
            if (conductor == KOSHI_NO_METAL || conductor == ground || !wide->spots[n].touches_filled ||
                !is_within(wide, n, g->window) || is_terminal(site, conductor, site->count))
                continue;
            any_loose = true;
            stitched |= copy_via(site, n, plane, ground);
        }
        if (stitched)
            koshi_name_conductors(wide);
    }
    return koshi_fill_section(wide, koshi_section_node(wide, seed->at), seed->axis == wide->axes[1], site->scratch);
}

/* Pulls in the side of the window from which a thing lies farthest, to half way there. */
static void keep_clear_of(group *g, koshi_window thing) {
    const int axis = koshi_feed_of(g->site)->axis;
    double farthest = 0;
    int way = -1;
    for (int n = 0; n < 4 && windows_meet(g->window, thing); n++) {
        const double *nodes = mesh_of(g->site)->axes[koshi_other_axis(axis, n / 2)].nodes;
        const koshi_window near = koshi_common_window(g->window, thing);
        const double gap = n % 2 ? nodes[near.low[n / 2]] - nodes[g->hull.high[n / 2]]
                                 : nodes[g->hull.low[n / 2]] - nodes[near.high[n / 2]];
        way = gap > farthest ? n : way;
        farthest = fmax(farthest, gap);
    }
    if (way < 0)
        return;
    const koshi_window half = koshi_widen_window(mesh_of(g->site), axis, g->hull, farthest / 2, false);
    const int d = way / 2; /* the last node of `half` lies past half way */
    if (way % 2)
        g->window.high[d] = koshi_min(g->window.high[d], half.high[d] - 1);
    else
        g->window.low[d] = koshi_max(g->window.low[d], half.low[d] + 1);
}

/* A plane about as wide as the ground is a ground too. Any other metal may be a resonator, or a line with ends of its
 * own. */
static koshi_status avoid_neighbours(group *g) {
    koshi_port_site *site = g->site;
    const koshi_section *wide = &site->wide;
    const koshi_branch *branch = &site->branches[site->ports[0]];
    const int across = branch->axis == wide->axes[0], ground = conductor_at_end(wide, branch, false);
    bool leaves;
    const double plane = fmax(3 * fmax(strip_width(site, branch), branch->length),
                              0.4 * koshi_window_span(wide, koshi_conductor_window(wide, ground, &leaves), across));
    for (int n = 0; n < wide->count; n++) {
        if (!koshi_bounds_wave(wide, n) || is_terminal(site, n, site->count))
            continue;
        const koshi_window bounds = koshi_conductor_window(wide, n, &leaves);
        bool is_ground = leaves || koshi_window_span(wide, bounds, across) > plane;
        for (int m = 0; m < site->count; m++)
            is_ground = is_ground || n == conductor_at_end(wide, &site->branches[site->ports[m]], false);
        if (is_ground || !windows_meet(bounds, g->window))
            continue;
        keep_clear_of(g, bounds);
        KOSHI_APPEND(site->scratch, site->strips.items, site->strips.count, bounds);
    }
    return KOSHI_OK;
}

/* Windows on one plane must not overlap, and those on planes at right angles must not cross. */
static void avoid_other_ports(group *g) {
    const koshi_port_site *site = g->site;
    const koshi_feed *feed = koshi_feed_of(site);
    const double *nodes = mesh_of(site)->axes[feed->axis].nodes;
    for (int port = 0; port < site->model->ports.count; port++) {
        const koshi_branch *other = &site->branches[port];
        const koshi_port_type type = site->model->ports.items[port].type;
        if (type == KOSHI_PORT_LUMPED || is_member(site, port))
            continue;
        const double reach = type == KOSHI_PORT_MICROSTRIP ? 2 * reach_of(site, scale_of(site, other)) : 0;
        const bool is_near = other->feed.axis == feed->axis
                                 ? abs(other->feed.node - feed->node) <= (other->feed.direction != feed->direction)
                                 : nodes[feed->node] >= nodes[other->feed.low[feed->axis]] - reach &&
                                       nodes[feed->node] <= nodes[other->feed.high[feed->axis]] + reach;
        koshi_window thing =
            koshi_join_windows(window_round(feed->axis, other->feed.low), window_round(feed->axis, other->feed.high));
        thing = koshi_join_windows(thing, window_round(feed->axis, other->at));
        if (!is_near || !windows_meet(koshi_widen_window(mesh_of(site), feed->axis, g->window, reach, false), thing))
            continue;
        const koshi_window window = g->window;
        g->window = koshi_join_windows(window, thing);
        keep_clear_of(g, thing);
        g->window = koshi_common_window(g->window, window);
    }
}

/* Metal that begins just ahead of the plane, such as the patch at the end of a short feed, would lose its
 * stray field to the window. Posts in the substrate are passed over. */
static void avoid_changes(group *g) {
    const koshi_port_site *site = g->site;
    const koshi_section *wide = &site->wide;
    const koshi_branch *branch = &site->branches[site->ports[0]];
    const koshi_feed *feed = &branch->feed;
    const koshi_axis *axis = &mesh_of(site)->axes[feed->axis];
    for (int cell = feed->node - (feed->direction < 0); cell >= 0 && cell < axis->cells; cell += feed->direction) {
        const double distance = fabs(koshi_position_of(axis, true, cell) - axis->nodes[feed->node]);
        for (int n = 0; n < wide->count && distance < 2 * reach_of(site, g->scale); n++) {
            int at[3];
            koshi_mesh_node(wide, n, cell, at);
            if (wide->spots[n].conductor == KOSHI_NO_METAL && wide->spots[n].touches_filled &&
                is_within(wide, n, g->window) &&
                (at[branch->axis] <= branch->at[branch->axis] ||
                 at[branch->axis] >= branch->at[branch->axis] + branch->count) &&
                koshi_conducts(site->cells, at, feed->axis, 1, false))
                g->window = koshi_common_window(
                    g->window, koshi_widen_window(mesh_of(site), feed->axis, g->hull, distance / 2, false));
        }
    }
}

static koshi_status name_terminals(koshi_port_site *site) {
    koshi_edge_row *paths;
    KOSHI_NEW(site->scratch, paths, site->count);
    site->terminals = (koshi_terminals){site->count, .paths = paths};
    end_of(&site->branches[site->ports[0]], false, site->terminals.ground);
    for (int m = 0; m < site->count; m++) {
        const koshi_branch *branch = &site->branches[site->ports[m]];
        paths[m] = (koshi_edge_row){branch->axis, {branch->at[0], branch->at[1], branch->at[2]}, branch->count};
        end_of(branch, true, site->terminals.terminals[m]);
        KOSHI_APPEND(site->scratch, site->strips.items, site->strips.count, koshi_window_of(&branch->feed));
    }
    return KOSHI_OK;
}

static bool holds(koshi_window outer, koshi_window inner) {
    const koshi_window both = koshi_join_windows(outer, inner);
    return memcmp(&both, &outer, sizeof both) == 0;
}

koshi_status koshi_survey_strips(koshi_port_site *site, int port, const bool *is_taken) {
    const koshi_branch *branch = &site->branches[port];
    const koshi_section *wide = &site->wide;
    group g = {site};
    site->ports[site->count++] = port;
    gather_ports(&g, is_taken);
    const koshi_cut cut =
        koshi_choose_cut(site->cells, &branch->feed,
                         koshi_widen_window(mesh_of(site), branch->feed.axis, g.hull, g.scale, false), false);
    const koshi_edge_row seed = open_edge_of(site->cells, branch, cut);
    KOSHI_TRY(koshi_read_wide_section(site, cut, g.hull, WIDE_REACH * g.scale, &seed));
    if (conductor_at_end(wide, branch, true) == conductor_at_end(wide, branch, false) ||
        conductor_at_end(wide, branch, true) == KOSHI_NO_METAL ||
        conductor_at_end(wide, branch, false) == KOSHI_NO_METAL)
        return KOSHI_REFUSE_PORT(
            site->model, port, "%s",
            "ends on metal that is joined to the ground; put 'from' on the ground and 'to' on the strip");
    keep_coupled_ports(&g);
    KOSHI_TRY(name_terminals(site));
    KOSHI_TRY(stitch_neighbours(&g, &seed));
    /* A shield that is not much wider than the window is driven whole. */
    const koshi_window roomy = koshi_widen_window(mesh_of(site), cut.axis, g.window, LEAST_REACH * g.scale, false);
    const bool is_shielded = wide->is_closed && holds(roomy, wide->filled);
    g.window = is_shielded ? wide->filled : koshi_common_window(g.window, wide->filled);
    g.window = koshi_join_windows(g.window, g.hull);
    KOSHI_TRY(avoid_neighbours(&g));
    avoid_other_ports(&g);
    if (!is_shielded || site->strips.count > site->count)
        avoid_changes(&g);
    KOSHI_TRY(koshi_read_driven_section(site, cut, g.window, &seed));
    if (site->strips.count > site->count && site->model->ports.items[port].deembed != 0)
        KOSHI_WARN_PORT(site->model, port, "%s",
                        "is de-embedded as if the metal beside its line were grounded; give that metal vias or a "
                        "microstrip port on this plane, or remove 'deembed'");
    site->loads_gaps_only = may_be_antenna(site->model) && !site->driven.is_closed;
    if (site->driven.is_closed)
        site->wide.spots = NULL;
    return KOSHI_OK;
}
