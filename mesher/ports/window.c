#include "mesher/ports/window.h"

#include "common/numbers.h"

static koshi_status place_corners(const koshi_model *model, const koshi_mesh *mesh, int port, koshi_branch *branch) {
    const koshi_lumped *item = &model->ports.items[port];
    const koshi_label label = koshi_name_of("port", item->name, port);
    koshi_feed *feed = &branch->feed;
    double spans[3];
    KOSHI_TRY(koshi_require_inside(model, mesh, item, label.text, "from", item->from));
    KOSHI_TRY(koshi_require_inside(model, mesh, item, label.text, "to", item->to));
    for (int a = 0; a < 3; a++) {
        feed->low[a] = branch->at[a] = koshi_nearest(&mesh->axes[a], false, fmin(item->from[a], item->to[a]));
        feed->high[a] = koshi_nearest(&mesh->axes[a], false, fmax(item->from[a], item->to[a]));
        spans[a] = mesh->axes[a].nodes[feed->high[a]] - mesh->axes[a].nodes[feed->low[a]];
        if ((feed->low[a] == feed->high[a]) != (a == feed->axis))
            return KOSHI_REFUSE_PORT(model, port,
                                     "must be a rectangle across its travel; give 'from' and 'to' the same %s, and "
                                     "make them opposite corners",
                                     koshi_axis_names[feed->axis]);
    }
    const int first = koshi_other_axis(feed->axis, 0), second = koshi_other_axis(feed->axis, 1);
    const int broad = spans[first] > spans[second] * (1 - 1e-9) ? first : second;
    branch->axis = first + second - broad;
    branch->at[broad] = (feed->low[broad] + feed->high[broad]) / 2;
    branch->count = feed->high[branch->axis] - feed->low[branch->axis];
    branch->length = spans[branch->axis];
    branch->sign = 1;
    return feed->high[broad] - feed->low[broad] < 4
               ? KOSHI_REFUSE_PORT(model, port, "%s", "is under four cells wide; refine the mesh")
               : KOSHI_OK;
}

/* The edges in a wall cannot be driven, so a port there starts a cell in. */
koshi_status koshi_place_feed(const koshi_model *model, const koshi_mesh *mesh, int port, koshi_branch *branch) {
    const koshi_lumped *item = &model->ports.items[port];
    koshi_feed *feed = &branch->feed;
    *feed = (koshi_feed){item->travel / 2, item->travel % 2 ? -1 : 1};
    if (item->type != KOSHI_PORT_MICROSTRIP)
        KOSHI_TRY(place_corners(model, mesh, port, branch));
    const int cells = mesh->axes[feed->axis].cells;
    feed->node = koshi_clamp(branch->at[feed->axis], 1, koshi_max(1, cells - 1));
    if (branch->axis != feed->axis)
        branch->at[feed->axis] = feed->node;
    return feed->node + feed->direction < 1 || feed->node + feed->direction >= cells
               ? KOSHI_REFUSE_PORT(model, port, "%s", "travels out of the mesh; reverse its 'travel'")
               : KOSHI_OK;
}

koshi_window koshi_window_of(const koshi_feed *feed) {
    const int u = koshi_other_axis(feed->axis, 0), v = koshi_other_axis(feed->axis, 1);
    return (koshi_window){{feed->low[u], feed->low[v]}, {feed->high[u], feed->high[v]}};
}

/* Whether the edges along one axis hold other metal or dielectrics at two places on the line. */
static bool planes_differ(koshi_cell_reader *cells, int axis, koshi_window window, int component, int first,
                          int second) {
    int low[3] = {0, 0, 0}, high[3] = {1, 1, 1};
    for (int d = 0; d < 2; d++) {
        const int a = koshi_other_axis(axis, d);
        low[a] = window.low[d];
        high[a] = window.high[d] + (a != component);
    }
    KOSHI_FOR_BOX (node, low, high) {
        int at[3] = {node[0], node[1], node[2]};
        at[axis] = first;
        const koshi_sample one = koshi_read_sample(cells, component, at);
        at[axis] = second;
        const koshi_sample other = koshi_read_sample(cells, component, at);
        if (one.is_metal != other.is_metal || (component == axis && one.blend.material[0] != other.blend.material[0]))
            return true;
    }
    return false;
}

koshi_cut koshi_choose_cut(koshi_cell_reader *cells, const koshi_feed *feed, koshi_window window, bool irises_count) {
    enum { END_CELLS = 3 }; /* over which a rim scales the samples */
    const int axis = feed->axis, step = feed->direction, first_cell = feed->node - (step < 0);
    const int room = step > 0 ? cells->scene->mesh->axes[axis].cells - feed->node : feed->node;
    int uniform = 1;
    for (; uniform < koshi_min(room - 1, 2 * END_CELLS + 1); uniform++) {
        const int plane = feed->node + step * uniform;
        bool differs = planes_differ(cells, axis, window, axis, first_cell, first_cell + step * uniform);
        for (int d = 0; d < 2 && irises_count; d++)
            differs = differs || planes_differ(cells, axis, window, koshi_other_axis(axis, d), plane, plane + step);
        if (differs)
            break;
    }
    const int ahead = (uniform - 1) / 2, plane = koshi_max(1, ahead);
    return (koshi_cut){axis,
                       first_cell + step * ahead,
                       {feed->node + step * plane, feed->node + step * (plane + 1 < uniform ? plane + 1 : plane - 1)},
                       uniform};
}

koshi_status koshi_read_wide_section(koshi_port_site *site, koshi_cut cut, koshi_window window, double reach,
                                     const koshi_edge_row *seed) {
    enum { ATTEMPTS = 8 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const koshi_window widened =
            koshi_widen_window(site->cells->scene->mesh, cut.axis, window, ldexp(reach, -attempt), true);
        KOSHI_TRY(koshi_read_section(site->cells, cut, widened, site->scratch, &site->wide));
        KOSHI_TRY(koshi_fill_section(&site->wide, koshi_section_node(&site->wide, seed->at),
                                     seed->axis == site->wide.axes[1], site->scratch));
        if (koshi_count_conductors(&site->wide) <= KOSHI_SMALL_ROWS)
            return KOSHI_OK;
    }
    return KOSHI_REFUSE_PORT(site->model, site->ports[0],
                             "has over %d conductors in its cross-section; narrow it, or use lumped ports",
                             KOSHI_SMALL_ROWS);
}

/* The largest conductor is the ground, as is any other that leaves the window. If that leaves no terminal, as in a slot
 * line, all but the largest are terminals. */
static koshi_status find_terminals(koshi_port_site *site) {
    const koshi_section *section = &site->driven;
    int ground = KOSHI_NO_METAL, inner = 0;
    double largest = -1;
    bool leaves, ground_leaves = true;
    for (int n = 0; n < section->count; n++) {
        if (!koshi_bounds_wave(section, n))
            continue;
        const koshi_window bounds = koshi_conductor_window(section, n, &leaves);
        const double size = koshi_window_span(section, bounds, 0) + koshi_window_span(section, bounds, 1);
        inner += !leaves;
        if (size > largest * (1 + 1e-6) || largest < 0)
            ground = n, largest = size, ground_leaves = leaves;
    }
    inner -= !ground_leaves;
    koshi_mesh_node(section, koshi_max(0, ground), 0, site->terminals.ground);
    for (int n = 0; n < section->count; n++) {
        if (n == ground || !koshi_bounds_wave(section, n))
            continue;
        koshi_conductor_window(section, n, &leaves);
        if (site->terminals.count == KOSHI_MOST_MODES)
            return KOSHI_REFUSE_PORT(site->model, site->ports[0],
                                     "has over %d conductors in its window; divide them among several ports",
                                     KOSHI_MOST_MODES);
        if (!leaves || inner == 0)
            koshi_mesh_node(section, n, 0, site->terminals.terminals[site->terminals.count++]);
    }
    return KOSHI_OK;
}

/* Whether the wave meets no metal on one side of the filled part. */
static bool is_open_side(const koshi_section *section, int d, int side) {
    const int place = (side ? section->filled.high : section->filled.low)[d] - section->window.low[d];
    for (int k = 0; k + 1 < section->size[1 - d]; k++) {
        const int n = place * section->stride[d] + k * section->stride[1 - d];
        if (!section->spots[n].conducts[1 - d] && section->spots[koshi_face_beside(section, n, 1 - d, !side)].is_filled)
            return true;
    }
    return false;
}

/* Mur's wall works from the h just inside it, and a PML repeats the last cell. So an open window stays two cells off.
 */
koshi_status koshi_read_driven_section(koshi_port_site *site, koshi_cut cut, koshi_window window,
                                       const koshi_edge_row *seed) {
    enum { CLEARANCE = 2 };
    koshi_section *section = &site->driven;
    for (bool shrinks = true; shrinks;) {
        KOSHI_TRY(koshi_read_section(site->cells, cut, window, site->scratch, section));
        KOSHI_TRY(koshi_fill_section(section, seed ? koshi_section_node(section, seed->at) : -1,
                                     seed && seed->axis == section->axes[1], site->scratch));
        shrinks = false;
        for (int way = 0; way < 4; way++) {
            const int d = way / 2, side = way % 2;
            const koshi_axis *axis = &site->cells->scene->mesh->axes[section->axes[d]];
            const int room = side ? axis->cells - section->filled.high[d] : section->filled.low[d];
            if (axis->wall[side] > KOSHI_WALL_PML || room >= CLEARANCE ||
                window.high[d] - window.low[d] <= 2 * CLEARANCE || !is_open_side(section, d, side))
                continue;
            (side ? window.high : window.low)[d] = side ? axis->cells - CLEARANCE : CLEARANCE;
            shrinks = true;
        }
    }
    return KOSHI_OK;
}

/* An open edge of the filled part, on the window's rim if `on_rim`. False if there is none. */
static bool find_open_edge(const koshi_section *section, bool on_rim, koshi_edge_row *out) {
    for (int edge = 0; edge < 2 * section->count; edge++) {
        const int n = edge / 2, d = edge % 2;
        if (!koshi_has_edge(section, n, d) || section->spots[n].conducts[d])
            continue;
        const int below = koshi_face_beside(section, n, d, 0), above = koshi_face_beside(section, n, d, 1);
        if (section->spots[koshi_max(below, above)].is_filled && (!on_rim || below < 0 || above < 0)) {
            *out = (koshi_edge_row){section->axes[d], .count = 1};
            koshi_mesh_node(section, n, section->cut.planes[0], out->at);
            return true;
        }
    }
    return false;
}

static koshi_status check_open_window(const koshi_port_site *site) {
    const koshi_model *model = site->model;
    const koshi_section *section = &site->driven;
    const koshi_axis *axes = site->cells->scene->mesh->axes;
    const double unit = model->scope.unit[KOSHI_LENGTH];
    const int port = site->ports[0];
    koshi_edge_row edge;
    if (model->ports.items[port].type == KOSHI_PORT_WAVEGUIDE && find_open_edge(section, true, &edge))
        return KOSHI_REFUSE_PORT(model, port,
                                 "has no metal wall at (%g, %g, %g); make its corners those of the guide's inside, or "
                                 "use 'type: mode'",
                                 axes[0].nodes[edge.at[0]] / unit, axes[1].nodes[edge.at[1]] / unit,
                                 axes[2].nodes[edge.at[2]] / unit);
    for (int d = 0; d < 2; d++)
        if (axes[section->axes[d]].period &&
            (section->filled.low[d] == 0 || section->filled.high[d] == axes[section->axes[d]].cells))
            return KOSHI_REFUSE_PORT(model, port, "is open to the periodic wall along %s; narrow its window",
                                     koshi_axis_names[section->axes[d]]);
    return KOSHI_OK;
}

/* A wall that cuts the cells may lie up to one outside the corners' nodes. */
koshi_status koshi_survey_window(koshi_port_site *site, int port) {
    const koshi_mesh *mesh = site->cells->scene->mesh;
    const koshi_feed *feed = &site->branches[port].feed;
    const koshi_window given = koshi_window_of(feed);
    const koshi_cut cut = koshi_choose_cut(site->cells, feed, given, true);
    koshi_edge_row seed;
    for (site->count = 0; site->count < site->model->ports.items[port].modes; site->count++)
        site->ports[site->count] = port + site->count;
    KOSHI_TRY(koshi_read_driven_section(
        site, cut, koshi_widen_window(mesh, feed->axis, given, koshi_mesh_slack(mesh), false), NULL));
    if (!site->driven.is_closed)
        KOSHI_TRY(koshi_read_driven_section(site, cut, given, NULL));
    if (!find_open_edge(&site->driven, false, &seed))
        return KOSHI_REFUSE_PORT(site->model, port, "%s",
                                 "has only metal ahead of it; check its corners and its 'travel'");
    KOSHI_TRY(find_terminals(site));
    if (site->driven.is_closed)
        return KOSHI_OK;
    KOSHI_TRY(check_open_window(site));
    const double span = fmax(koshi_window_span(&site->driven, site->driven.window, 0),
                             koshi_window_span(&site->driven, site->driven.window, 1));
    return site->terminals.count ? koshi_read_wide_section(site, cut, given, 3 * span, &seed) : KOSHI_OK;
}
