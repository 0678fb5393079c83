#include "mesher/cells/wires.h"

#include "kernels/fdtd/sample.h"

static bool lies_in_mesh(const koshi_mesh *mesh, int component, const int at[3]) {
    for (int a = 0; a < 3; a++)
        if (!mesh->axes[a].period && (at[a] < 0 || at[a] > mesh->axes[a].cells - koshi_is_centred(component, a)))
            return false;
    return true;
}

/* A sample is scaled once, by the first edge to ask. */
static koshi_status scale_sample(koshi_cells *cells, int component, const int at[3], double scale) {
    const koshi_index index = koshi_cell_index(cells, component, at);
    if (cells->samples[cells->numbers[index]].is_metal || !lies_in_mesh(cells->scene->mesh, component, at) ||
        (component >= 3 && koshi_face_is_metal(cells, component - 3, at)) || scale == 1 ||
        cells->marks[index] & KOSHI_BY_WIRE)
        return KOSHI_OK;
    koshi_sample *sample = koshi_edit_sample(cells, index);
    KOSHI_NEED(sample);
    cells->marks[index] |= KOSHI_BY_WIRE;
    sample->scale *= (float)scale;
    return KOSHI_OK;
}

static bool conducts(const koshi_cells *cells, int axis, const int at[3]) {
    const koshi_scene *scene = cells->scene;
    return lies_in_mesh(scene->mesh, axis, at) &&
           (koshi_lies_in_pec_wall(scene->mesh, axis, at) ||
            koshi_sample_conducts(scene->model, koshi_sample_at(cells, axis, at), true));
}

/* The edge that leaves a node in one of the six ways; returns its axis. */
static int edge_from(const int node[3], int way, int edge[3]) {
    for (int a = 0; a < 3; a++)
        edge[a] = node[a] - (a == way / 2 && way % 2 == 0);
    return way / 2;
}

static bool is_free_end(const koshi_cells *cells, int axis, const int node[3]) {
    const koshi_axis *along = &cells->scene->mesh->axes[axis];
    int count = 0;
    for (int way = 0, edge[3]; way < 6; way++)
        count += conducts(cells, edge_from(node, way, edge), edge);
    return count == 1 && (along->period || node[axis] % along->cells != 0);
}

static koshi_status scale_node(koshi_cells *cells, const koshi_wire_edge *wire, const int node[3]) {
    const double scale = is_free_end(cells, wire->axis, node) ? wire->end_scale : wire->scale[KOSHI_E];
    for (int way = 0, edge[3]; way < 6; way++)
        if (!conducts(cells, edge_from(node, way, edge), edge))
            KOSHI_TRY(scale_sample(cells, way / 2, edge, scale));
    return KOSHI_OK;
}

static koshi_status scale_faces_round(koshi_cells *cells, int axis, const int at[3], double scale) {
    for (int side = 0; side < 4; side++) {
        const int normal = (axis + 1 + side / 2) % 3;
        int face[3] = {at[0], at[1], at[2]};
        face[3 - axis - normal] -= side % 2;
        KOSHI_TRY(scale_sample(cells, 3 + normal, face, scale));
    }
    return KOSHI_OK;
}

static koshi_status scale_edge(koshi_cells *cells, const koshi_wire_edge *edge, const int image[3]) {
    int at[3];
    koshi_move_to_image(cells, image, edge->low, at);
    if (!koshi_holds(cells, at, 1) || !koshi_sample_at(cells, edge->axis, at)->is_metal) /* or it has been cut out */
        return KOSHI_OK;
    for (int end = 0, node[3]; end < 2; end++) {
        koshi_move_to_image(cells, image, edge->nodes[end], node);
        KOSHI_TRY(scale_node(cells, edge, node));
    }
    return scale_faces_round(cells, edge->axis, at, edge->scale[KOSHI_H]);
}

/* No field circles a straight wire's own direction, and next to none the edge that leaves its tip, so slowing those
 * faces changes no result. It keeps the edges that leave a thin wire from needing a short time step (Taniguchi, Baba,
 * Nagaoka and Ametani). */
static koshi_status slow_idle_faces(koshi_cells *cells, const koshi_wire_edge *edge, const int image[3]) {
    const int a = edge->axis;
    int at[3];
    koshi_move_to_image(cells, image, edge->low, at);
    if (edge->is_oblique || !koshi_holds(cells, at, 2) || !koshi_sample_at(cells, a, at)->is_metal)
        return KOSHI_OK;
    for (int side = 0; side < 2; side++) {
        int node[3] = {at[0], at[1], at[2]}, next[3] = {at[0], at[1], at[2]};
        node[a] += side;
        next[a] += 2 * side - 1;
        const bool is_tip = is_free_end(cells, a, node);
        const double scale = koshi_larger(1, 1 / (is_tip ? edge->end_scale : edge->scale[KOSHI_E]));
        for (int n = 0; n < 4; n++) {
            int face[3] = {node[0], node[1], node[2]};
            face[(a + 1) % 3] -= n % 2;
            face[(a + 2) % 3] -= n / 2;
            KOSHI_TRY(scale_sample(cells, 3 + a, face, scale));
        }
        if (is_tip)
            KOSHI_TRY(scale_faces_round(cells, a, next, scale));
    }
    return KOSHI_OK;
}

static koshi_status visit_wires(koshi_cells *cells,
                                koshi_status (*visit)(koshi_cells *cells, const koshi_wire_edge *edge,
                                                      const int image[3])) {
    const koshi_wires *wires = &cells->scene->wires;
    for (int level = 0; level < cells->near.count; level++) {
        const int s = cells->near.numbers[level];
        for (int n = wires->first[s]; n < wires->first[s + 1]; n++) {
            const int *low = wires->edges[n].low;
            const koshi_slots images = koshi_images_held(cells, low, (int[]){low[0] + 1, low[1] + 1, low[2] + 1});
            KOSHI_FOR_BOX (image, images.low, images.high)
                KOSHI_TRY(visit(cells, &wires->edges[n], image));
        }
    }
    return KOSHI_OK;
}

koshi_status koshi_scale_round_wires(koshi_cells *cells) {
    KOSHI_TRY(visit_wires(cells, scale_edge));
    return visit_wires(cells, slow_idle_faces);
}
