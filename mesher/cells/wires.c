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
    const koshi_sample *old = &cells->samples[cells->numbers[index]];
    if (old->is_metal || old->scale != 1 || !lies_in_mesh(cells->scene->mesh, component, at))
        return KOSHI_OK;
    koshi_sample *sample = koshi_edit_sample(cells, index);
    KOSHI_NEED(sample);
    sample->scale = (float)scale;
    return KOSHI_OK;
}

static bool conducts(const koshi_cells *cells, int axis, const int at[3]) {
    const koshi_scene *scene = cells->scene;
    return lies_in_mesh(scene->mesh, axis, at) &&
           (koshi_lies_in_pec_wall(scene->mesh, axis, at) ||
            koshi_sample_conducts(scene->model, koshi_sample_at(cells, axis, at), true));
}

static koshi_status scale_node(koshi_cells *cells, const koshi_wire_edge *edge, int end, const int image[3]) {
    int edges[6][3], count = 0;
    bool is_open[6];
    for (int way = 0; way < 6; way++) {
        koshi_move_to_image(cells, image, edge->nodes[end], edges[way]);
        edges[way][way / 2] -= way % 2 == 0;
        is_open[way] = !conducts(cells, way / 2, edges[way]);
        count += !is_open[way];
    }
    const bool on_wall = edge->nodes[end][edge->axis] % cells->scene->mesh->axes[edge->axis].cells == 0;
    for (int way = 0; way < 6; way++)
        if (is_open[way])
            KOSHI_TRY(scale_sample(cells, way / 2, edges[way],
                                   count == 1 && !on_wall ? edge->end_scale : edge->scale[KOSHI_E]));
    return KOSHI_OK;
}

static koshi_status scale_edge(koshi_cells *cells, const koshi_wire_edge *edge, const int image[3]) {
    int at[3];
    koshi_move_to_image(cells, image, edge->low, at);
    if (!koshi_holds(cells, at, 1) || !koshi_sample_at(cells, edge->axis, at)->is_metal) /* or it has been cut out */
        return KOSHI_OK;
    for (int end = 0; end < 2; end++)
        KOSHI_TRY(scale_node(cells, edge, end, image));
    for (int side = 0; side < 4; side++) {
        const int normal = (edge->axis + 1 + side / 2) % 3;
        int face[3] = {at[0], at[1], at[2]};
        face[3 - edge->axis - normal] -= side % 2;
        KOSHI_TRY(scale_sample(cells, 3 + normal, face, edge->scale[KOSHI_H]));
    }
    return KOSHI_OK;
}

koshi_status koshi_scale_round_wires(koshi_cells *cells) {
    const koshi_wires *wires = &cells->scene->wires;
    for (int level = 0; level < cells->near.count; level++) {
        const int s = cells->near.numbers[level];
        for (int n = wires->first[s]; n < wires->first[s + 1] && cells->near.solids[s].kind == KOSHI_SOLID_PATH; n++) {
            const int *low = wires->edges[n].low;
            const koshi_slots images = koshi_images_held(cells, low, (int[]){low[0] + 1, low[1] + 1, low[2] + 1});
            KOSHI_FOR_BOX (image, images.low, images.high)
                KOSHI_TRY(scale_edge(cells, &wires->edges[n], image));
        }
    }
    return KOSHI_OK;
}
