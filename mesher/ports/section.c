#include "mesher/ports/section.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

static const double GROWTH = 1.6; /* of the cells past a wall */
static const koshi_window NOTHING = {{INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN}};

koshi_window koshi_join_windows(koshi_window a, koshi_window b) {
    return (koshi_window){{koshi_min(a.low[0], b.low[0]), koshi_min(a.low[1], b.low[1])},
                          {koshi_max(a.high[0], b.high[0]), koshi_max(a.high[1], b.high[1])}};
}

koshi_window koshi_common_window(koshi_window a, koshi_window b) {
    return (koshi_window){{koshi_max(a.low[0], b.low[0]), koshi_max(a.low[1], b.low[1])},
                          {koshi_min(a.high[0], b.high[0]), koshi_min(a.high[1], b.high[1])}};
}

static double place_of(const koshi_axis *axis, int node) {
    const int inside = koshi_clamp(node, 0, axis->cells), beyond = node - inside;
    return axis->nodes[inside] +
           copysign(koshi_cell_width(axis, inside) * (pow(GROWTH, fabs((double)beyond)) - 1) / (GROWTH - 1), beyond);
}

koshi_window koshi_widen_window(const koshi_mesh *mesh, int axis, koshi_window window, double reach, bool past_walls) {
    for (int way = 0; way < 4; way++) {
        const koshi_axis *across = &mesh->axes[koshi_other_axis(axis, way / 2)];
        const int side = way % 2, step = 2 * side - 1;
        const bool goes_on = past_walls && across->wall[side] <= KOSHI_WALL_PML;
        int *node = &(side ? window.high : window.low)[way / 2];
        const double start = place_of(across, *node);
        while ((goes_on || *node != side * across->cells) && fabs(place_of(across, *node) - start) < reach)
            *node += step;
    }
    return window;
}

int koshi_section_node(const koshi_section *section, const int at[3]) {
    int n = 0;
    for (int d = 0; d < 2; d++) {
        const int place = at[section->axes[d]] - section->window.low[d];
        if (place < 0 || place >= section->size[d])
            return -1;
        n += place * section->stride[d];
    }
    return n;
}

void koshi_mesh_node(const koshi_section *section, int n, int place, int at[3]) {
    for (int d = 0; d < 2; d++)
        at[section->axes[d]] = section->window.low[d] + koshi_place_in(section, n, d);
    at[section->cut.axis] = place;
}

static uint32_t read_at(const koshi_section *section, int n, int field, int direction, int plane, bool *in_wall) {
    const koshi_mesh *mesh = section->cells->scene->mesh;
    const int component = 3 * field + section->axes[direction];
    int at[3];
    koshi_mesh_node(section, n, koshi_is_centred(component, section->cut.axis) ? section->cut.cell : plane, at);
    for (int a = 0; a < 3; a++)
        at[a] = koshi_clamp(at[a], 0, mesh->axes[a].cells - koshi_is_centred(component, a));
    *in_wall = field == KOSHI_E && koshi_lies_in_pec_wall(mesh, component, at);
    return koshi_read_number(section->cells, component, at);
}

static void read_spot(koshi_section *section, int n) {
    koshi_spot *spot = &section->spots[n];
    for (int d = 0; d < 3; d++)
        for (int second = 0; second <= (d < KOSHI_ALONG && spot->is_metal[d]) && second < 2; second++) {
            bool in_wall;
            spot->h[d] = read_at(section, n, KOSHI_H, d, section->cut.planes[0], &in_wall);
            spot->e[d] = read_at(section, n, KOSHI_E, d, section->cut.planes[second], &in_wall);
            const koshi_sample edge = koshi_numbered_sample(section->cells, spot->e[d]);
            spot->is_metal[d] = in_wall || edge.is_metal;
            spot->is_perfect[d] = in_wall || (edge.is_metal && koshi_sole_material(&edge.blend) == KOSHI_CONDUCTOR);
            spot->conducts[d] =
                in_wall || koshi_sample_conducts(section->cells->scene->model, &edge, false) || spot->is_metal[d];
        }
}

/* A node that a curved surface all but touches is metal, while a hair of the edge to it may be open. */
static void close_hairlines(koshi_section *section) {
    for (int edge = 0; edge < 2 * section->count; edge++) {
        const int d = edge % 2;
        koshi_spot *spot = &section->spots[edge / 2];
        if (koshi_has_edge(section, edge / 2, d) && !spot->is_metal[d] && spot->is_metal[KOSHI_ALONG] &&
            spot[section->stride[d]].is_metal[KOSHI_ALONG] &&
            koshi_numbered_sample(section->cells, spot->e[d]).covered > 0.98F)
            spot->is_metal[d] = spot->is_perfect[d] = spot->conducts[d] = true;
    }
}

static int root_of(koshi_spot *spots, int n) {
    while (spots[n].conductor != n)
        n = spots[n].conductor = spots[spots[n].conductor].conductor;
    return n;
}

/* The ends of a perfect edge are made perfect too, so that no gradient has a curl. */
void koshi_name_conductors(koshi_section *section) {
    koshi_spot *spots = section->spots;
    for (int n = 0; n < 2 * section->count; n++)
        for (int end = 0; end < 2 && koshi_has_edge(section, n / 2, n % 2); end++) {
            koshi_spot *node = &spots[n / 2 + end * section->stride[n % 2]];
            node->is_perfect[KOSHI_ALONG] |= spots[n / 2].is_perfect[n % 2];
            node->conducts[KOSHI_ALONG] |= spots[n / 2].is_metal[n % 2];
        }
    for (int n = 0; n < section->count; n++)
        spots[n].conductor = spots[n].conducts[KOSHI_ALONG] ? n : KOSHI_NO_METAL;
    for (int edge = 0; edge < 2 * section->count; edge++) {
        const int n = edge / 2, next = n + section->stride[edge % 2];
        if (!koshi_has_edge(section, n, edge % 2) || !spots[n].conducts[edge % 2] ||
            spots[n].conductor == KOSHI_NO_METAL || spots[next].conductor == KOSHI_NO_METAL)
            continue;
        const int a = root_of(spots, n), b = root_of(spots, next);
        spots[koshi_max(a, b)].conductor = koshi_min(a, b);
    }
    for (int n = 0; n < section->count; n++)
        if (spots[n].conductor != KOSHI_NO_METAL)
            spots[n].conductor = root_of(spots, n);
}

koshi_status koshi_read_section(koshi_cell_reader *cells, koshi_cut cut, koshi_window window, koshi_arena *arena,
                                koshi_section *out) {
    *out =
        (koshi_section){cells, cut, {koshi_other_axis(cut.axis, 0), koshi_other_axis(cut.axis, 1), cut.axis}, window};
    for (int d = 0; d < 2; d++) {
        const koshi_axis *axis = &cells->scene->mesh->axes[out->axes[d]];
        out->size[d] = window.high[d] - window.low[d] + 1;
        KOSHI_NEW(arena, out->places[d], out->size[d]);
        KOSHI_NEW(arena, out->duals[d], out->size[d]);
        for (int place = 0, node = window.low[d]; place < out->size[d]; place++, node++) {
            out->places[d][place] = place_of(axis, node);
            out->duals[d][place] = node >= 0 && node <= axis->cells
                                       ? koshi_dual_width(axis, node)
                                       : (place_of(axis, node + 1) - place_of(axis, node - 1)) / 2;
        }
    }
    const int shorter = out->size[1] < out->size[0];
    out->stride[shorter] = 1;
    out->stride[1 - shorter] = out->size[shorter];
    out->count = out->size[0] * out->size[1];
    KOSHI_NEW(arena, out->spots, out->count);
    for (int n = 0; n < out->count; n++)
        read_spot(out, n);
    close_hairlines(out);
    koshi_name_conductors(out);
    return cells->status;
}

static koshi_window window_at(const koshi_section *section, int n, int cells) {
    const int u = section->window.low[0] + koshi_place_in(section, n, 0),
              v = section->window.low[1] + koshi_place_in(section, n, 1);
    return (koshi_window){{u, v}, {u + cells, v + cells}};
}

/* Whether the rim that a node lies on, across `direction`, is other than a magnetic wall of the mesh. */
static bool is_on_open_rim(const koshi_section *section, int n, int direction) {
    const koshi_axis *axis = &section->cells->scene->mesh->axes[section->axes[direction]];
    const int place = koshi_place_in(section, n, direction), side = place > 0;
    return (place == 0 || place + 1 == section->size[direction]) &&
           !(section->window.low[direction] + place == side * axis->cells && axis->wall[side] == KOSHI_WALL_PMC);
}

koshi_window koshi_conductor_window(const koshi_section *section, int conductor, bool *reaches_rim) {
    koshi_window bounds = NOTHING;
    *reaches_rim = false;
    for (int n = conductor; n < section->count; n++)
        if (section->spots[n].conductor == conductor) {
            bounds = koshi_join_windows(bounds, window_at(section, n, 0));
            *reaches_rim = *reaches_rim || is_on_open_rim(section, n, 0) || is_on_open_rim(section, n, 1);
        }
    return bounds;
}

bool koshi_bounds_wave(const koshi_section *section, int n) {
    for (int other = n; other < section->count && section->spots[n].conductor == n; other++)
        if (section->spots[other].conductor == n && section->spots[other].touches_filled)
            return true;
    return false;
}

static bool has_face(const koshi_section *section, int n) {
    return n >= 0 && koshi_has_edge(section, n, 0) && koshi_has_edge(section, n, 1);
}

/* Floods from one face, through the edges that are not metal. Gives how likely a port is to mean that space. */
static double flood(koshi_section *section, int first, int *queue, bool *was_met) {
    koshi_spot *spots = section->spots;
    int count = 1, conductor = KOSHI_NO_METAL;
    double area = 0;
    bool has_two = false, has_edges = false;
    queue[0] = first;
    was_met[first] = spots[first].is_filled = section->is_closed = true;
    section->filled = NOTHING;
    for (int next = 0; next < count; next++) {
        const int face = queue[next];
        area += koshi_edge_length(section, face, 0) * koshi_edge_length(section, face, 1);
        section->filled = koshi_join_windows(section->filled, window_at(section, face, 1));
        for (int way = 0; way < 4; way++) {
            const int d = way / 2, side = way % 2, edge = face + side * section->stride[1 - d];
            koshi_spot *corner = &spots[face + d * section->stride[0] + side * section->stride[1]];
            corner->touches_filled = true;
            has_two = has_two || (corner->conductor >= 0 && conductor >= 0 && corner->conductor != conductor);
            conductor = corner->conductor >= 0 ? corner->conductor : conductor;
            if (spots[edge].is_metal[d])
                continue;
            const int beyond = koshi_face_beside(section, edge, d, side);
            has_edges = true;
            if (beyond < 0 && !spots[edge].conducts[d] && is_on_open_rim(section, edge, 1 - d))
                section->is_closed = false;
            if (beyond >= 0 && !spots[beyond].is_filled) {
                was_met[beyond] = spots[beyond].is_filled = true;
                queue[count++] = beyond;
            }
        }
    }
    return has_edges * area * (section->is_closed ? 100 : 1) * (has_two ? 10 : 1);
}

koshi_status koshi_fill_section(koshi_section *section, int seed, int direction, koshi_arena *arena) {
    int *queue, best = 0;
    bool *was_met;
    KOSHI_NEW(arena, queue, section->count);
    KOSHI_NEW(arena, was_met, section->count);
    double highest = 0;
    for (int n = 0; n < section->count; n++)
        section->spots[n].is_filled = false;
    for (int n = 0; n < section->count && seed < 0; n++) {
        const double score = has_face(section, n) && !was_met[n] ? flood(section, n, queue, was_met) : 0;
        best = score > highest ? n : best;
        highest = fmax(highest, score);
    }
    if (seed >= 0)
        best =
            koshi_max(koshi_face_beside(section, seed, direction, 0), koshi_face_beside(section, seed, direction, 1));
    for (int n = 0; n < section->count; n++)
        section->spots[n].is_filled = section->spots[n].touches_filled = false;
    flood(section, koshi_max(0, best), queue, was_met);
    koshi_free(arena, queue);
    koshi_free(arena, was_met);
    return KOSHI_OK;
}
