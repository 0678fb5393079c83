#include "mesher/cells/cut_cells.h"

#include "common/numbers.h"
#include "mesher/cells/seal.h"

#include <math.h>
#include <stdlib.h>

/* In slacks: how far a line is traced past its ends, so that a surface right at one is seen. */
enum { OVERRUN = 20 };

/* Shares below this are rounding error. A face keeps a least area, which moves its wall by a 20 000th of a cell. */
static const double NOTHING = 1e-3, LEAST_AREA = 0.01;

static void trace_past_ends(const koshi_stack *stack, koshi_segment line, int axis, double slack, koshi_trace *out) {
    const double overrun = OVERRUN * slack / line.run[axis];
    koshi_segment longer = line;
    longer.from[axis] -= OVERRUN * slack;
    longer.run[axis] += 2 * OVERRUN * slack;
    koshi_trace_metal(stack, longer, axis, slack, out);
    out->line = line;
    for (int n = 0; n < out->count; n++) {
        const double share = out->at[n].share * (1 + 2 * overrun) - overrun, near = 2 * slack / line.run[axis];
        out->at[n].share = fabs(share) < near ? 0 : fabs(share - 1) < near ? 1 : share;
    }
}

static koshi_segment edge_at(const koshi_mesh *mesh, int axis, const int node[3]) {
    koshi_segment line = {{mesh->axes[0].nodes[node[0]], mesh->axes[1].nodes[node[1]], mesh->axes[2].nodes[node[2]]}};
    line.run[axis] = koshi_cell_width(&mesh->axes[axis], node[axis]);
    return line;
}

void koshi_trace_edge(const koshi_mesh *mesh, const koshi_stack *stack, int axis, const int node[3], koshi_trace *out) {
    trace_past_ends(stack, edge_at(mesh, axis, node), axis, koshi_mesh_slack(mesh), out);
}

/* Of a stretch, between the line's own ends. */
static double length_within(const koshi_trace *t, int stretch) {
    return koshi_larger(0, koshi_smaller(1, koshi_end_of(t, stretch)) - koshi_larger(0, koshi_start_of(t, stretch)));
}

double koshi_covered_share(const koshi_trace *edge, uint8_t *marks) {
    double covered = 0;
    *marks =
        edge->count > 1 || (edge->count == 1 && (edge->at[0].share <= 0 || edge->at[0].share >= 1)) ? KOSHI_UNCLEAR : 0;
    for (int stretch = 0; stretch <= edge->count; stretch++) {
        const double length = length_within(edge, stretch);
        covered += edge->metal[stretch] ? length : 0;
        if (!edge->metal[stretch] && length > 0)
            *marks |= (koshi_start_of(edge, stretch) <= 0) * KOSHI_OPEN_BELOW |
                      (koshi_end_of(edge, stretch) >= 1) * KOSHI_OPEN_ABOVE;
    }
    return covered < NOTHING ? 0 : covered > 1 - NOTHING ? 1 : covered;
}

static bool has_face(const koshi_cells *cells, const koshi_metal_node *own, int normal) {
    const koshi_axis *axes = cells->scene->mesh->axes;
    const int b = (normal + 1) % 3, c = (normal + 2) % 3;
    return own->node[b] < axes[b].cells && own->node[c] < axes[c].cells && own->at[b] + 1 < cells->held.high[b] &&
           own->at[c] + 1 < cells->held.high[c];
}

/* Edge n of a face runs along the next axis for n < 2, and otherwise along the one after. */
static int side_of_face(int normal, int n, const int at[3], int edge[3]) {
    const int along = (normal + 1 + n / 2) % 3;
    for (int a = 0; a < 3; a++)
        edge[a] = at[a] + (a != normal && a != along ? n % 2 : 0);
    return along;
}

/* Whether a wall lies between any two open stretches of a face's edges. */
static bool is_parted(const koshi_mesh *mesh, const koshi_stack *stack, int normal, const int node[3]) {
    enum { MOST_STRETCHES = 12 };
    double middles[MOST_STRETCHES][3];
    int count = 0;
    for (int n = 0, edge[3]; n < 4; n++) {
        koshi_trace t;
        koshi_trace_edge(mesh, stack, side_of_face(normal, n, node, edge), edge, &t);
        for (int stretch = 0; stretch <= t.count; stretch++) {
            if (t.metal[stretch] || length_within(&t, stretch) == 0)
                continue;
            if (count == MOST_STRETCHES)
                return true;
            koshi_point_on(&t.line, koshi_larger(0, koshi_start_of(&t, stretch)) + length_within(&t, stretch) / 2,
                           middles[count++]);
        }
    }
    for (int first = 0; first < count; first++)
        for (int second = first + 1; second < count; second++)
            if (koshi_wall_parts(stack, middles[first], middles[second], koshi_mesh_slack(mesh)))
                return true;
    return false;
}

/* Whether there may be a wall so thin that the edges' shares do not show it. */
static bool has_film(const koshi_stack *stack, double slack) {
    for (int level = 0; level < stack->count; level++) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        if (solid->thin && (!solid->body || solid->body->wall < OVERRUN * slack))
            return true;
    }
    return false;
}

/* Whether the open stretches of a face's border all join up, as they do where one plain surface cuts it. */
static bool has_one_opening(const koshi_cells *cells, int normal, const int at[3]) {
    static const int round_face[4] = {0, 3, 1, 2};
    int changes = 0;
    bool open[8];
    for (int step = 0, edge[3]; step < 4; step++) {
        const int along = side_of_face(normal, round_face[step], at, edge);
        const koshi_sample *sample = koshi_sample_at(cells, along, edge);
        const uint8_t marks = cells->marks[koshi_cell_index(cells, along, edge)];
        const bool below = marks & KOSHI_OPEN_BELOW, above = marks & KOSHI_OPEN_ABOVE;
        if (marks & KOSHI_UNCLEAR)
            return false;
        open[2 * step + step / 2] = !sample->is_metal && (below || sample->covered == 0);
        open[2 * step + 1 - step / 2] = !sample->is_metal && (above || sample->covered == 0);
    }
    for (int n = 0; n < 8; n++)
        changes += open[n] != open[(n + 1) % 8];
    return changes <= 2;
}

/* Returns whether the node has any. */
static bool mark_parted_faces(const koshi_cells *cells, const koshi_metal_node *own) {
    const koshi_stack stack = koshi_stack_of(cells, own);
    if (!koshi_may_need_sealing(&stack))
        return false;
    bool found = false;
    const bool may_hide = has_film(&stack, koshi_mesh_slack(cells->scene->mesh));
    for (int normal = 0; normal < 3; normal++) {
        if (!has_face(cells, own, normal) || koshi_face_is_metal(cells, normal, own->at) ||
            (!may_hide && has_one_opening(cells, normal, own->at)) ||
            !is_parted(cells->scene->mesh, &stack, normal, own->node))
            continue;
        cells->marks[koshi_cell_index(cells, 3 + normal, own->at)] |= KOSHI_STAIRCASE;
        for (int n = 0, edge[3]; n < 4; n++)
            cells->marks[koshi_cell_index(cells, side_of_face(normal, n, own->at, edge), edge)] |= KOSHI_STAIRCASE;
        found = true;
    }
    return found;
}

/* `opened` keeps, for each edge that is closed only to seal a wall, 1 + the number that it had. */
static void make_stairs(const koshi_cells *cells, const koshi_metal_node *own, uint32_t *opened) {
    const koshi_mesh *mesh = cells->scene->mesh;
    const koshi_stack stack = koshi_stack_of(cells, own);
    for (int a = 0; a < 3; a++) {
        const koshi_index index = koshi_cell_index(cells, a, own->at);
        if (!(cells->marks[index] & KOSHI_STAIRCASE) || own->node[a] == mesh->axes[a].cells)
            continue;
        const koshi_segment edge = edge_at(mesh, a, own->node);
        koshi_sample *sample = &cells->samples[cells->numbers[index]];
        double middle[3];
        koshi_point_on(&edge, 0.5, middle);
        if (sample->covered > 0)
            sample->scale = 1, sample->covered = 0;
        if (koshi_edge_is_metal(&stack, a, middle, koshi_mesh_slack(mesh))) {
            cells->numbers[index] = KOSHI_CONDUCTOR;
        } else if (koshi_edge_seals(&stack, mesh, a, own->node)) {
            opened[index] = 1 + cells->numbers[index];
            cells->numbers[index] = KOSHI_CONDUCTOR;
        }
    }
}

/* Whether a node has a conductor on one edge alone, and is not at a wall, past which that might go on. */
static bool is_dead_end(const koshi_cells *cells, const koshi_metal_node *own, int axis, int end) {
    const koshi_index node = koshi_cell_index(cells, 0, own->at) + end * cells->stride[axis];
    int count = 0;
    for (int way = 0; way < 6; way++) {
        const int a = way / 2, place = own->node[a] + (a == axis) * end;
        const koshi_axis *line = &cells->scene->mesh->axes[a];
        const koshi_sample *edge =
            &cells->samples[cells->numbers[a * cells->volume + node - way % 2 * cells->stride[a]]];
        count += edge->is_metal || edge->is_gap || (!line->period && place == (way % 2 ? 0 : line->cells));
    }
    return count == 1;
}

static bool is_loose(const koshi_cells *cells, const koshi_metal_node *own, int axis) {
    return koshi_holds(cells, own->at, 2) && !koshi_sample_at(cells, axis, own->at)->is_gap &&
           (is_dead_end(cells, own, axis, 0) || is_dead_end(cells, own, axis, 1));
}

/* A stair that leads nowhere holds charge but carries no current, so a row of them along a rim would slow its wave. All
 * are judged before any is opened, so that their order does not matter. */
static void open_loose_stairs(const koshi_cells *cells, uint32_t *opened) {
    for (int n = 0; n < 3 * cells->metal_node_count; n++) {
        const koshi_metal_node *own = &cells->metal_nodes[n / 3];
        const koshi_index index = koshi_cell_index(cells, n % 3, own->at);
        if (opened[index] && !is_loose(cells, own, n % 3))
            opened[index] = 0;
    }
    for (int n = 0; n < 3 * cells->metal_node_count; n++) {
        const koshi_index index = koshi_cell_index(cells, n % 3, cells->metal_nodes[n / 3].at);
        if (opened[index])
            cells->numbers[index] = opened[index] - 1;
    }
}

/* The end of a wire or a gap lies on the nearest node, which may be just outside the metal that it was drawn to. */
static void join_end(const koshi_cells *cells, const int node[3]) {
    const koshi_slots images = koshi_images_held(cells, node, (int[]){node[0] + 1, node[1] + 1, node[2] + 1});
    KOSHI_FOR_BOX (image, images.low, images.high) {
        koshi_index shortest = -1;
        double most = 0.5 - NOTHING;
        int at[3];
        koshi_move_to_image(cells, image, node, at);
        for (int way = 0; way < 6 && koshi_holds(cells, at, 1); way++) {
            const koshi_index index = koshi_cell_index(cells, way / 2, at) - way % 2 * cells->stride[way / 2];
            const koshi_sample *edge = &cells->samples[cells->numbers[index]];
            const bool is_joined = cells->marks[index] & KOSHI_JOINED;
            const double covered = is_joined ? 1 : edge->covered;
            if (covered > most && !edge->is_gap &&
                (cells->marks[index] & (KOSHI_OPEN_BELOW | KOSHI_OPEN_ABOVE)) ==
                    (way % 2 ? KOSHI_OPEN_ABOVE : KOSHI_OPEN_BELOW))
                most = covered, shortest = index;
        }
        if (shortest >= 0) {
            cells->numbers[shortest] = KOSHI_CONDUCTOR;
            cells->marks[shortest] |= KOSHI_JOINED;
        }
    }
}

static void join_ends(const koshi_cells *cells) {
    const koshi_scene *scene = cells->scene;
    for (int n = 0; n < 2 * scene->fixtures.joined_gaps; n++) {
        koshi_edge_row gap = scene->fixtures.gaps.items[n / 2];
        gap.at[gap.axis] += n % 2 * gap.count;
        if (gap.count)
            join_end(cells, gap.at);
    }
    for (int level = 0; level < cells->near.count; level++) {
        const int *first = scene->wires.first + cells->near.numbers[level];
        for (int end = 0; end < 2 && first[0] < first[1]; end++)
            join_end(cells, scene->wires.edges[first[end] - end].nodes[end]);
    }
}

typedef struct {
    double area; /* open, as a share */
    double wall; /* as koshi_sample has it */
    const koshi_solid *metal;
} face_survey;

static void add_wall(face_survey *found, const koshi_solid *metal, double wall) {
    if (!metal || !(metal->shape->conductivity > 0) || koshi_is_thin_wire(metal))
        return;
    found->wall += wall;
    found->metal = metal;
}

/* A wall whose normal is n crosses the face in a chord, and recedes from it 1 / sin times as fast as from itself, with
 * sin^2 = 1 - n_normal^2. The chord's length is the sum over both directions of scanning of |n_along| / sin. */
static void add_walls(const koshi_trace *t, int normal, int along, double weight, face_survey *found) {
    const double least_square = 0.01; /* of that sine; h lies along a wall, so it is small where this is */
    bool ends_at_wall[2] = {false, false};
    weight /= t->line.run[along];
    for (int n = 0; n < t->count; n++) {
        const koshi_crossing *at = &t->at[n];
        const int open = n + !t->metal[n + 1];
        if (at->share < 0 || at->share > 1 || length_within(t, open) == 0)
            continue;
        ends_at_wall[0] = ends_at_wall[0] || at->share == 0;
        ends_at_wall[1] = ends_at_wall[1] || at->share == 1;
        add_wall(found, t->metal[2 * n + 1 - open],
                 weight * fabs(at->normal[along]) /
                     koshi_larger(least_square, 1 - at->normal[normal] * at->normal[normal]));
    }
    for (int stretch = 0; stretch <= t->count; stretch++) /* a sheet on the face's border has no crossing */
        for (int end = 0; end < 2 && !t->metal[stretch] && length_within(t, stretch) > 0; end++) {
            double point[3];
            koshi_point_on(&t->line, end, point);
            if (!ends_at_wall[end] && (end ? koshi_end_of(t, stretch) >= 1 : koshi_start_of(t, stretch) <= 0))
                add_wall(found, koshi_metal_at(t->stack, point, t->slack), weight);
        }
}

static int compare_shares(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Integrates along lines across a face. Their open length bends only where a surface meets one of the two edges that
 * they run between, so two Gauss points between such places are exact for planes, and close for anything smooth. */
static face_survey scan_face(const koshi_mesh *mesh, const koshi_stack *stack, int normal, int along, const int node[3],
                             bool for_walls) {
    const int across = 3 - normal - along;
    double places[2 * KOSHI_MOST_CROSSINGS + 2] = {0, 1};
    int count = 2, edge[3] = {node[0], node[1], node[2]};
    koshi_trace t;
    for (int side = 0; side < 2; side++, edge[along]++) {
        koshi_trace_edge(mesh, stack, across, edge, &t);
        for (int n = 0; n < t.count; n++)
            if (t.at[n].share > 0 && t.at[n].share < 1)
                places[count++] = t.at[n].share;
    }
    if (count > 2)
        qsort(places, (size_t)count, sizeof *places, compare_shares);
    face_survey found = {0};
    for (int n = 0; n < 2 * (count - 1); n++) {
        const double *piece = places + n / 2, weight = (piece[1] - piece[0]) / 2;
        koshi_segment line = edge_at(mesh, along, node);
        if (weight == 0)
            continue;
        line.from[across] += (piece[0] + weight * (1 + (n % 2 ? 1 : -1) / sqrt(3))) *
                             koshi_cell_width(&mesh->axes[across], node[across]);
        trace_past_ends(stack, line, along, koshi_mesh_slack(mesh), &t);
        found.area += weight * (1 - koshi_covered_share(&t, &(uint8_t){0}));
        if (for_walls)
            add_walls(&t, normal, along, weight, &found);
    }
    return found;
}

static bool has_lossy_metal(const koshi_stack *stack) {
    for (int level = 0; level < stack->count; level++)
        if (koshi_stacked(stack, level)->shape->conductivity > 0 && !koshi_is_thin_wire(koshi_stacked(stack, level)))
            return true;
    return false;
}

static koshi_status cut_face(koshi_cells *cells, const koshi_metal_node *own, int normal) {
    const koshi_mesh *mesh = cells->scene->mesh;
    const koshi_index index = koshi_cell_index(cells, 3 + normal, own->at);
    koshi_stack stack = koshi_stack_of(cells, own);
    const bool lossy = has_lossy_metal(&stack);
    int metal = 0, cut = 0;
    for (int n = 0, edge[3]; n < 4; n++) {
        const int along = side_of_face(normal, n, own->at, edge);
        const koshi_sample *sample = koshi_sample_at(cells, along, edge);
        const uint8_t marks = cells->marks[koshi_cell_index(cells, along, edge)];
        metal += sample->is_metal;
        cut += sample->covered > 0 || marks & (KOSHI_JOINED | KOSHI_STAIRCASE);
    }
    const bool is_cut = cut > 0 || metal > 1;
    if (metal == 4 || cells->marks[index] & KOSHI_STAIRCASE || !(is_cut || (lossy && metal > 0)))
        return KOSHI_OK;
    stack.seen = NULL;
    face_survey found = scan_face(mesh, &stack, normal, (normal + 1) % 3, own->node, lossy);
    if (lossy) {
        const face_survey second = scan_face(mesh, &stack, normal, (normal + 2) % 3, own->node, true);
        add_wall(&found, second.metal, second.wall);
    }
    const double area = is_cut && found.area < 1 - NOTHING ? koshi_larger(LEAST_AREA, found.area) : 1;
    if (area == 1 && found.wall == 0)
        return KOSHI_OK;
    koshi_sample *face = koshi_edit_sample(cells, index);
    KOSHI_NEED(face);
    face->scale = (float)area;
    face->covered = (float)(1 - area);
    face->wall = (float)found.wall;
    face->metal = found.wall > 0 && found.metal ? 1 + (uint32_t)(found.metal - stack.solids) : 0;
    return KOSHI_OK;
}

koshi_status koshi_cut_faces(koshi_cells *cells) {
    bool has_stairs = false;
    uint32_t *opened = NULL;
    for (int n = 0; n < cells->metal_node_count; n++)
        has_stairs = mark_parted_faces(cells, &cells->metal_nodes[n]) || has_stairs;
    if (has_stairs)
        KOSHI_NEED(opened = koshi_fresh_work(cells));
    for (int n = 0; opened && n < cells->metal_node_count; n++)
        make_stairs(cells, &cells->metal_nodes[n], opened);
    KOSHI_TRY(koshi_mark_gaps(cells));
    if (opened)
        open_loose_stairs(cells, opened);
    join_ends(cells);
    for (int n = 0; n < cells->metal_node_count; n++)
        for (int normal = 0; normal < 3; normal++)
            if (has_face(cells, &cells->metal_nodes[n], normal))
                KOSHI_TRY(cut_face(cells, &cells->metal_nodes[n], normal));
    return KOSHI_OK;
}
