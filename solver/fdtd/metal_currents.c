#include "solver/fdtd/metal_currents.h"

#include "common/numbers.h"
#include "mesher/plan/interior.h"
#include "postproc/fdtd/interior.h"

/* Whether all the edges of a face, which is flat along `normal`, or of a cell, for a `normal` of -1, are metal. */
static bool is_all_metal(koshi_cell_reader *cells, int normal, const int at[3]) {
    for (int a = 0; a < 3; a++)
        if (at[a] < 0 || at[a] > cells->scene->mesh->axes[a].cells - (a != normal))
            return false;
    for (int edge = 0; edge < 12; edge++) {
        const int axis = edge / 4;
        int corner[3] = {at[0], at[1], at[2]};
        corner[(axis + 1) % 3] += edge & 1;
        corner[(axis + 2) % 3] += edge >> 1 & 1;
        if (normal >= 0 && (axis == normal || corner[normal] != at[normal]))
            continue;
        const koshi_sample sample = koshi_read_sample(cells, axis, corner);
        if (!sample.is_metal || sample.is_gap)
            return false;
    }
    return true;
}

/* Whether a metal face has a field on either side. There is none beyond a wall. */
static bool is_exposed(koshi_cell_reader *cells, int normal, const int at[3]) {
    int below[3] = {at[0], at[1], at[2]};
    below[normal]--;
    return (at[normal] < cells->scene->mesh->axes[normal].cells && !is_all_metal(cells, -1, at)) ||
           (at[normal] > 0 && !is_all_metal(cells, -1, below));
}

typedef struct {
    koshi_cell_reader *cells;
    koshi_recorded_metal *metal;
    koshi_catalogue places; /* of the edges, as axis and node */
} tracer;

static koshi_status find_edge(tracer *t, int axis, const int at[3], int *out) {
    uint32_t number;
    KOSHI_TRY(koshi_catalogue_add(&t->places, (int[]){axis, at[0], at[1], at[2]}, &number));
    if ((int)number == t->metal->edges.count)
        KOSHI_APPEND(t->cells->scene->model->scope.arena, t->metal->edges.items, t->metal->edges.count,
                     (koshi_metal_edge){axis, {at[0], at[1], at[2]}});
    *out = (int)number;
    return KOSHI_OK;
}

static koshi_status add_face(tracer *t, int normal, const int at[3]) {
    koshi_metal_face face = {normal, {at[0], at[1], at[2]}};
    for (int n = 0; n < 4; n++) {
        const int along = (normal + 1 + n / 2) % 3, across = 3 - normal - along;
        int corner[3] = {at[0], at[1], at[2]}, *number = &face.edges[n / 2][n % 2];
        corner[across] += n % 2;
        KOSHI_TRY(find_edge(t, along, corner, number));
        t->metal->edges.items[*number].width +=
            (float)(koshi_cell_width(&t->cells->scene->mesh->axes[across], at[across]) / 2);
    }
    KOSHI_APPEND(t->cells->scene->model->scope.arena, t->metal->faces.items, t->metal->faces.count, face);
    return KOSHI_OK;
}

/* Whether a metal face has a corner at a node and, for an `axis` other than -1, holds the edge that leaves it so. */
static bool touches_face(koshi_cell_reader *cells, int axis, const int at[3]) {
    for (int face = 0; face < 12; face++) {
        const int normal = face / 4;
        int corner[3] = {at[0], at[1], at[2]};
        corner[(normal + 1) % 3] -= face & 1;
        corner[(normal + 2) % 3] -= face >> 1 & 1;
        if ((axis < 0 || (normal != axis && corner[axis] == at[axis])) && is_all_metal(cells, normal, corner))
            return true;
    }
    return false;
}

/* Whether an edge stands out of a surface and leads nowhere, as those of a staircase may. */
static bool is_spur(koshi_cell_reader *cells, int axis, const int at[3]) {
    int ends[2][3] = {{at[0], at[1], at[2]}, {at[0], at[1], at[2]}};
    ends[1][axis]++;
    for (int end = 0; end < 2; end++) {
        int paths = 0;
        for (int way = 0; way < 6; way++)
            paths += koshi_conducts(cells, ends[end], way / 2, way % 2 ? 1 : -1, true);
        if (paths == 1 && touches_face(cells, -1, ends[!end]))
            return true;
    }
    return false;
}

/* The face that the edge from a node along an axis makes with the next axis, or that edge alone if it is a wire's. */
static koshi_status trace_from(tracer *t, int axis, const int at[3]) {
    const koshi_sample edge = koshi_read_sample(t->cells, axis, at);
    if (!edge.is_metal || edge.is_gap)
        return KOSHI_OK;
    if (is_all_metal(t->cells, (axis + 2) % 3, at))
        return is_exposed(t->cells, (axis + 2) % 3, at) ? add_face(t, (axis + 2) % 3, at) : KOSHI_OK;
    return touches_face(t->cells, axis, at) || is_spur(t->cells, axis, at) ? KOSHI_OK
                                                                           : find_edge(t, axis, at, &(int){0});
}

static koshi_status trace_metal(koshi_inner_fields *fields, koshi_recorded_metal *metal) {
    const koshi_region box = koshi_bound_interior(&fields->problem->scene, KOSHI_SURFACE_CURRENT, KOSHI_H);
    tracer t = {&fields->cells, metal, {fields->scratch, 4 * sizeof(int)}};
    KOSHI_FOR_NODES (at, &box)
        for (int axis = 0; axis < 3; axis++)
            if (at[axis] < box.high[axis])
                KOSHI_TRY(trace_from(&t, axis, at));
    return koshi_add_output_frequencies(&fields->problem->model, KOSHI_SURFACE_CURRENT, &metal->frequencies);
}

/* How much a component of h grows from one side of a node to the other. At a wall the path runs in the wall: h is zero
 * in a magnetic one and behind an electric one, and goes on unchanged through one that absorbs. */
static double complex rise_across(const koshi_inner_fields *fields, int component, int across, const int at[3]) {
    const koshi_axis *axis = &fields->problem->mesh.axes[across];
    const int node = at[across];
    double complex sides[2];
    for (int side = 0; side < 2; side++) {
        int cell[3] = {at[0], at[1], at[2]};
        cell[across] = koshi_wrapped_cell(axis, node - 1 + side);
        sides[side] = koshi_inner_value(fields, component, cell);
    }
    const double complex rise = sides[1] - sides[0];
    if ((node > 0 && node < axis->cells) || koshi_wall_reflects(axis->wall[node > 0]))
        return rise;
    const double own = koshi_cell_width(axis, node ? node - 1 : 0),
                 other = koshi_cell_width(axis, node ? 0 : axis->cells);
    return axis->period ? rise * own / (own + other) : 0;
}

koshi_status koshi_measure_currents(koshi_inner_fields *fields, koshi_recorded_metal *metal, koshi_run_record *run) {
    const koshi_axis *axes = fields->problem->mesh.axes;
    if (metal->frequencies.count == 0)
        KOSHI_TRY(trace_metal(fields, metal));
    KOSHI_NEW(fields->problem->model.scope.arena, run->currents,
              (size_t)metal->frequencies.count * (size_t)metal->edges.count);
    float complex *next = run->currents;
    for (int f = 0; f < metal->frequencies.count && metal->edges.count; f++) {
        KOSHI_TRY(koshi_load_inner_field(fields, KOSHI_H, metal->frequencies.values[f], &(bool){0}));
        for (int n = 0; n < metal->edges.count; n++) {
            const int *at = metal->edges.items[n].at, b = (metal->edges.items[n].axis + 1) % 3, c = (b + 1) % 3;
            *next++ = (float complex)((rise_across(fields, 3 + c, b, at) * koshi_sample_span(&axes[c], false, at[c]) -
                                       rise_across(fields, 3 + b, c, at) * koshi_sample_span(&axes[b], false, at[b])) /
                                      KOSHI_ETA0);
        }
    }
    return KOSHI_OK;
}
