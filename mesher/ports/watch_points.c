#include "mesher/ports/watch_points.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"

/* The R3 sequence fills a box evenly, and has no symmetry that a mode could share. It counts cells and not lengths, so
 * the points crowd where the mesh does. An edge in a wall is left out. */
static koshi_edge_row quasi_random_edge(const koshi_mesh *mesh, const int low[3], const int high[3], int number) {
    static const double steps[3] = {0.8191725134, 0.6710436067, 0.5497004779};
    koshi_edge_row edge = {number % 3, .count = 1};
    for (int a = 0; a < 3; a++) {
        const int cells = mesh->axes[a].cells, first = koshi_max(low[a] - 1, a != edge.axis);
        const int width = koshi_min(high[a] + 1, cells) - first;
        edge.at[a] = koshi_clamp(first + (int)(fmod(0.5 + steps[a] * number, 1) * width), 0, cells - 1);
    }
    return edge;
}

/* By the shapes alone, since painting round each point would cost more than a small model's run. */
static bool lies_in_metal(const koshi_scene *scene, const koshi_edge_row *edge) {
    const double slack = koshi_mesh_slack(scene->mesh);
    koshi_bounds place;
    double point[3];
    int last = -1;
    for (int a = 0; a < 3; a++) {
        point[a] = koshi_position_of(&scene->mesh->axes[a], a == edge->axis, edge->at[a]);
        place.low[a] = point[a] - slack;
        place.high[a] = point[a] + slack;
    }
    KOSHI_FOR_NEAR (solid, &scene->geometry.tree, place)
        if (solid > last && koshi_solid_contains(&scene->geometry.solids[solid], point, (koshi_slack){slack}))
            last = solid;
    return last >= 0 && scene->geometry.solids[last].material == KOSHI_CONDUCTOR;
}

/* Some lie on loads, which may ring by themselves. Of the rest, half lie round the shapes, so that a small resonator
 * has its share, and half anywhere. */
int koshi_choose_watch_points(const koshi_scene *scene, const koshi_branches *branches,
                              koshi_edge_row out[KOSHI_WATCH_POINTS]) {
    enum { MOST_LOADS = 12, TRIES = 16 };
    const koshi_model *model = scene->model;
    const int loads = koshi_min(model->loads.count, MOST_LOADS), solids = scene->geometry.count;
    const int round_shapes = (KOSHI_WATCH_POINTS - loads) / 2;
    if (model->openfdtd || model->run.decay == 0 || model->variation.is_unwatched)
        return 0;
    for (int n = 0; n < loads; n++) {
        const koshi_branch *load = &branches->loads[(int64_t)n * model->loads.count / loads];
        out[n] = (koshi_edge_row){load->axis, {load->at[0], load->at[1], load->at[2]}, 1};
    }
    for (int n = 0, drawn = 0; loads + n < KOSHI_WATCH_POINTS; n++) {
        const koshi_axis *axes = scene->mesh->axes;
        int low[3] = {0, 0, 0}, high[3] = {axes[0].cells, axes[1].cells, axes[2].cells};
        if (n % 2 && solids) {
            const int64_t solid = solids <= round_shapes ? n / 2 % solids : (int64_t)(n / 2) * solids / round_shapes;
            koshi_nodes_around(scene->mesh, &scene->geometry.solids[solid], low, high);
        }
        int tries = 0;
        do
            out[loads + n] = quasi_random_edge(scene->mesh, low, high, ++drawn);
        while (++tries < TRIES && lies_in_metal(scene, &out[loads + n]));
    }
    return KOSHI_WATCH_POINTS;
}
