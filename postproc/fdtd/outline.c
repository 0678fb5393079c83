#include "postproc/fdtd/outline.h"

#include "common/numbers.h"
#include "common/parallel.h"

typedef struct {
    const koshi_problem *problem;
    koshi_outline *outline;
} tracer;

static size_t cell_index(const koshi_outline *outline, const int at[3]) {
    size_t index = 0;
    for (int a = 0; a < 3; a++)
        index = index * (size_t)(outline->high[a] - outline->low[a]) + (size_t)(at[a] - outline->low[a]);
    return index;
}

int koshi_cell_material(const koshi_outline *outline, const int at[3]) {
    for (int a = 0; a < 3; a++)
        if (at[a] < outline->low[a] || at[a] >= outline->high[a])
            return KOSHI_VACUUM;
    return outline->cells[cell_index(outline, at)];
}

/* The cell's twelve edges vote; metal ones abstain, unless all are metal. */
static int elect_material(const koshi_problem *problem, const int at[3]) {
    int ids[12];
    bool alike = true;
    for (int e = 0; e < 12; e++) {
        const koshi_axis *axes = problem->mesh.axes;
        const int a = e / 4;
        ids[e] = problem->plan.ids[koshi_id_index(&problem->mesh, a, at) + (e & 1) * axes[(a + 1) % 3].stride +
                                   (e >> 1 & 1) * axes[(a + 2) % 3].stride];
        ids[e] = problem->media.metal[ids[e]] ? KOSHI_CONDUCTOR : ids[e];
        alike = alike && ids[e] == ids[0];
    }
    if (alike && ids[0] < problem->model.materials.count)
        return ids[0];
    float votes[KOSHI_IDS] = {0};
    int winner = KOSHI_VACUUM;
    for (int e = 0; e < 12; e++) {
        const koshi_blend *blend = &problem->media.blends[KOSHI_E][ids[e]];
        const float total = blend->weight[0] + blend->weight[1] + blend->weight[2] + blend->weight[3];
        for (int part = 0; part < KOSHI_BLEND_PARTS && ids[e] != KOSHI_CONDUCTOR && blend->weight[part] != 0; part++) {
            votes[blend->material[part]] += blend->weight[part] / total;
            winner = votes[blend->material[part]] > votes[winner] ? blend->material[part] : winner;
        }
    }
    return winner;
}

static void elect_plane(void *context, int64_t plane, int thread) {
    (void)thread;
    const tracer *t = context;
    const koshi_outline *outline = t->outline;
    const int low[3] = {outline->low[0] + (int)plane, outline->low[1], outline->low[2]},
              high[3] = {low[0] + 1, outline->high[1], outline->high[2]};
    KOSHI_FOR_BOX (at, low, high)
        outline->cells[cell_index(outline, at)] = (uint8_t)elect_material(t->problem, at);
}

/* What shows on the face of cell `at` that looks down `normal`; vacuum if nothing does. */
static int face_material(const tracer *t, int normal, const int at[3]) {
    int behind[3] = {at[0], at[1], at[2]};
    behind[normal]--;
    const int above = koshi_cell_material(t->outline, at), below = koshi_cell_material(t->outline, behind);
    if (above == KOSHI_CONDUCTOR && below == KOSHI_CONDUCTOR)
        return KOSHI_VACUUM;
    return koshi_face_is_metal(t->problem, normal, at) ? KOSHI_CONDUCTOR
           : above == below                            ? KOSHI_VACUUM
                                                       : koshi_max(above, below);
}

static bool row_is(const uint8_t *row, int length, int material) {
    while (length > 0 && row[length - 1] == material)
        length--;
    return length == 0;
}

/* Covers one plane of faces with rectangles, each as long and then as wide as it can be. */
static koshi_status trace_plane(const tracer *t, int normal, int node, uint8_t *labels) {
    koshi_outline *outline = t->outline;
    const int v = koshi_other_axis(normal, 0), w = koshi_other_axis(normal, 1);
    const int rows = outline->high[v] - outline->low[v], columns = outline->high[w] - outline->low[w];
    int low[3] = {outline->low[0], outline->low[1], outline->low[2]},
        high[3] = {outline->high[0], outline->high[1], outline->high[2]};
    low[normal] = node;
    high[normal] = node + 1;
    uint8_t *next = labels;
    KOSHI_FOR_BOX (at, low, high)
        *next++ = (uint8_t)face_material(t, normal, at);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            uint8_t *first = labels + (size_t)row * columns + column;
            koshi_facet facet = {*first};
            int length = 1, width = 1;
            if (facet.material == KOSHI_VACUUM)
                continue;
            while (column + length < columns && first[length] == facet.material)
                length++;
            while (row + width < rows && row_is(first + (size_t)width * columns, length, facet.material))
                width++;
            for (size_t n = 0; n < (size_t)width * length; n++)
                first[n / length * columns + n % length] = KOSHI_VACUUM;
            facet.low[normal] = facet.high[normal] = node;
            facet.high[v] = (facet.low[v] = low[v] + row) + width;
            facet.high[w] = (facet.low[w] = low[w] + column) + length;
            KOSHI_APPEND(t->problem->model.scope.arena, outline->facets, outline->count, facet);
        }
    return KOSHI_OK;
}

/* A metal edge that borders no metal face. */
static bool is_wire(const koshi_problem *problem, int axis, const int at[3]) {
    if (at[axis] < 0 || at[axis] >= problem->mesh.axes[axis].cells || !koshi_is_metal_at(problem, axis, at))
        return false;
    for (int side = 0; side < 4; side++) {
        const int normal = (axis + 1 + side / 2) % 3;
        int face[3] = {at[0], at[1], at[2]};
        face[3 - axis - normal] -= side % 2;
        if (koshi_face_is_metal(problem, normal, face))
            return false;
    }
    return true;
}

static koshi_status trace_wires(const tracer *t, int axis) {
    koshi_outline *outline = t->outline;
    KOSHI_FOR_BOX (at, outline->low, ((int[]){outline->high[0] + 1, outline->high[1] + 1, outline->high[2] + 1})) {
        koshi_facet wire = {KOSHI_CONDUCTOR, {at[0], at[1], at[2]}, {at[0], at[1], at[2]}};
        if (!is_wire(t->problem, axis, at) || (wire.high[axis]--, is_wire(t->problem, axis, wire.high)))
            continue;
        do
            wire.high[axis]++;
        while (is_wire(t->problem, axis, wire.high));
        KOSHI_APPEND(t->problem->model.scope.arena, outline->facets, outline->count, wire);
    }
    return KOSHI_OK;
}

koshi_status koshi_trace_outline(const koshi_problem *problem, int threads, koshi_outline *out) {
    *out = (koshi_outline){0};
    for (int s = 0; s < problem->model.geometry.count; s++) {
        int low[3], high[3];
        koshi_nodes_around(&problem->mesh, &problem->solids[s], low, high);
        for (int a = 0; a < 3; a++) {
            out->low[a] = s ? koshi_min(out->low[a], low[a]) : low[a];
            out->high[a] = koshi_max(out->high[a], high[a] - 1);
        }
    }
    const size_t size[3] = {out->high[0] - out->low[0], out->high[1] - out->low[1], out->high[2] - out->low[2]};
    uint8_t *labels;
    KOSHI_NEW(problem->model.scope.arena, out->cells, size[0] * size[1] * size[2]);
    KOSHI_NEW(problem->model.scope.arena, labels, size[0] * size[1] + size[1] * size[2] + size[0] * size[2]);
    tracer t = {problem, out};
    koshi_parallel_for(threads, (int64_t)size[0], elect_plane, &t);
    for (int axis = 0; axis < 3 && problem->model.geometry.count; axis++) {
        for (int node = out->low[axis]; node <= out->high[axis]; node++)
            KOSHI_TRY(trace_plane(&t, axis, node, labels));
        KOSHI_TRY(trace_wires(&t, axis));
    }
    return KOSHI_OK;
}
