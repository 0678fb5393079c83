/* The passes over painted ids: growing conductors, joining periodic seams, and filling what lies outside the mesh.
 * Declared in paint.h. */
#include "parser/fdtd/paint.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/sample.h"

#include <math.h>

typedef struct {
    const koshi_canvas *canvas;
    bool dispersive[KOSHI_IDS];
    int low[3], high[3];
} grower;

static void grow_plane(void *context, int64_t plane, int thread) {
    (void)thread;
    const grower *g = context;
    const koshi_canvas *canvas = g->canvas;
    const koshi_axis *axes = canvas->mesh->axes;
    uint8_t *ids = canvas->ids;
    const int low[3] = {g->low[0] + (int)plane, g->low[1], g->low[2]}, high[3] = {low[0] + 1, g->high[1], g->high[2]};
    KOSHI_FOR_HELD (canvas, at, low, high)
        for (int u = 0; u < 3 && koshi_within_margin(canvas, at, 0); u++) {
            const int v = (u + 1) % 3, w = (u + 2) % 3;
            if (at[u] == axes[u].cells || at[v] % axes[v].cells == 0 || at[w] % axes[w].cells == 0)
                continue;
            const koshi_index hv = koshi_canvas_index(canvas, 3 + v, at), hw = koshi_canvas_index(canvas, 3 + w, at);
            const uint8_t faces[4] = {ids[hv], ids[hv - canvas->axes[w].stride], ids[hw],
                                      ids[hw - canvas->axes[v].stride]};
            uint8_t *edge = &ids[koshi_canvas_index(canvas, u, at)];
            for (int f = 3; f >= 0; f--) /* backwards, so that the first dispersive face wins */
                if (faces[f] == KOSHI_CONDUCTOR || (g->dispersive[faces[f]] && *edge != KOSHI_CONDUCTOR))
                    *edge = faces[f];
        }
}

koshi_status koshi_grow_conductors(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    (void)order, (void)answer;
    const koshi_model *model = &problem->model;
    grower g = {problem->canvas};
    for (int m = 0; m < model->materials.count; m++)
        g.dispersive[m] = koshi_material_is_dispersive(&model->materials.items[m]);
    for (const koshi_solid *solid = problem->solids; solid < problem->solids + model->geometry.count; solid++)
        if (solid->material == KOSHI_CONDUCTOR || g.dispersive[solid->material]) {
            koshi_nodes_around(&problem->mesh, solid, g.low, g.high);
            const double nodes = (double)(g.high[0] - g.low[0]) * (g.high[1] - g.low[1]) * (g.high[2] - g.low[2]);
            koshi_parallel_for(nodes > 1e5 ? g.canvas->threads : 1, g.high[0] - g.low[0], grow_plane, &g);
        }
    return KOSHI_OK;
}

/* Each end saw half of the seam's cell; `share` is the first half's. */
static koshi_blend joined_blend(const koshi_blend *first, const koshi_blend *second, double share) {
    koshi_blend blend = {0};
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++) {
        koshi_blend_in(&blend, first->material[part], share * first->weight[part]);
        koshi_blend_in(&blend, second->material[part], (1 - share) * second->weight[part]);
    }
    return blend;
}

static koshi_status join_ends(const koshi_problem *problem, int a, int component, const int at[3], bool *agree) {
    koshi_canvas *canvas = problem->canvas;
    const koshi_axis *axis = &problem->mesh.axes[a];
    int end[3] = {at[0], at[1], at[2]};
    end[a] = axis->cells;
    uint8_t *first = canvas->ids + koshi_canvas_index(canvas, component, at),
            *last = canvas->ids + koshi_canvas_index(canvas, component, end);
    if (*first == *last || problem->model.rules.samples_shapes) {
        *agree = *agree && *first == *last;
        return KOSHI_OK;
    }
    if (*first == KOSHI_CONDUCTOR || *last == KOSHI_CONDUCTOR) {
        *first = *last = KOSHI_CONDUCTOR;
        return KOSHI_OK;
    }
    if (component < 3 && (problem->media.metal[*first] || problem->media.metal[*last])) {
        *first = *last = problem->media.metal[*first] ? *first : *last;
        return KOSHI_OK;
    }
    const koshi_blend *blends = problem->media.blends[component / 3];
    const double share = koshi_cell_width(axis, 0) / (koshi_cell_width(axis, 0) + koshi_cell_width(axis, axis->cells));
    const koshi_blend blend = joined_blend(&blends[*first], &blends[*last], share);
    const koshi_turn turn = {component, koshi_turn_at(&problem->mesh, at)};
    KOSHI_TRY(koshi_wish_for(canvas, component, at, &blend, turn));
    return koshi_wish_for(canvas, component, end, &blend, turn);
}

/* The order names an axis. Answers whether its ends will agree, and with the wishes that make them. */
koshi_status koshi_compare_ends(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    const koshi_canvas *canvas = problem->canvas;
    int a = 0;
    bool agree = true;
    KOSHI_ARCHIVE(order, a);
    for (int component = 0; component < 6; component++) {
        int low[3] = {0, 0, 0}, high[3];
        for (int b = 0; b < 3; b++)
            high[b] = b == a ? 1 : problem->mesh.axes[b].cells + !koshi_is_centred(component, b);
        if (!koshi_is_centred(component, a))
            KOSHI_FOR_HELD (canvas, at, low, high)
                if (koshi_within_margin(canvas, at, 0))
                    KOSHI_TRY(join_ends(problem, a, component, at, &agree));
    }
    KOSHI_ARCHIVE(answer, agree);
    koshi_write_queue(answer, &canvas->wishes);
    return KOSHI_OK;
}

koshi_status koshi_join_seams(koshi_problem *problem, koshi_arena *scratch) {
    for (int a = 0; a < 3; a++) {
        if (problem->mesh.axes[a].wall[0] != KOSHI_WALL_PERIODIC)
            continue;
        koshi_archive order = {scratch};
        koshi_replies replies;
        KOSHI_ARCHIVE(&order, a);
        KOSHI_TRY(koshi_ask(problem, koshi_compare_ends, &order, &replies));
        for (int r = 0; r < replies.count; r++) {
            bool agree = false;
            KOSHI_ARCHIVE(&replies.items[r], agree);
            problem->plan.seamless = problem->plan.seamless && agree;
        }
        KOSHI_TRY(koshi_grant_wishes(problem, replies, koshi_id_for));
    }
    return KOSHI_OK;
}

/* The axes in the plan's order, and for one component the range of the canvas's places that lie in the mesh. */
typedef struct {
    const koshi_canvas_axis *axes[3];
    const int *layers[3];
    uint8_t *ids; /* of that component */
    int first[3], last[3];
    const uint8_t *in_layers; /* the id that each becomes in the PML */
} extender;

static void copy_ids(const extender *e, uint8_t *to, const uint8_t *from, koshi_index count, bool into_layers) {
    for (koshi_index n = 0; n < count; n++) {
        const uint8_t id = into_layers ? e->in_layers[from[n]] : from[n];
        if (to[n] != id) /* pages of vacuum stay untouched */
            to[n] = id;
    }
}

/* Along one axis of the plan, within the block of slots at `ids`. */
static void extend_along(const extender *e, int p, uint8_t *ids) {
    const koshi_index stride = e->axes[p]->stride;
    for (int place = 0; place < e->first[p]; place++)
        copy_ids(e, ids + place * stride, ids + e->first[p] * stride, stride, e->layers[p][0] > 0);
    for (int place = e->last[p] + 1; place < e->axes[p]->size; place++)
        copy_ids(e, ids + place * stride, ids + e->last[p] * stride, stride, e->layers[p][1] > 0);
}

static void extend_plane(void *context, int64_t number, int thread) {
    (void)thread;
    const extender *e = context;
    uint8_t *plane = e->ids + (e->first[0] + number) * e->axes[0]->stride;
    for (int row = e->first[1]; row <= e->last[1]; row++)
        extend_along(e, 2, plane + row * e->axes[1]->stride);
    extend_along(e, 1, plane);
}

/* The order gives, by field, the id that each becomes in the PML. */
koshi_status koshi_extend_ids(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    (void)answer;
    const koshi_canvas *canvas = problem->canvas;
    uint8_t in_layers[2][KOSHI_IDS] = {{0}};
    KOSHI_ARCHIVE(order, in_layers);
    for (int component = 0; component < 6; component++) {
        extender e = {.ids = canvas->ids + component * canvas->volume, .in_layers = in_layers[component / 3]};
        for (int p = 0; p < 3; p++) {
            const int a = koshi_model_axis(&problem->mesh, p);
            e.axes[p] = &canvas->axes[a];
            e.layers[p] = problem->mesh.axes[a].layers;
            e.first[p] = e.axes[p]->before[0];
            e.last[p] = e.axes[p]->before[problem->mesh.axes[a].cells + !koshi_is_centred(component, p)] - 1;
        }
        koshi_parallel_for(canvas->threads, e.last[0] - e.first[0] + 1, extend_plane, &e);
        extend_along(&e, 0, e.ids);
    }
    return KOSHI_OK;
}

/* OpenFDTD's PML ignores conductivity, and takes a dispersive medium as vacuum. */
static int id_in_layers(koshi_media *media, int field, int id) {
    const koshi_model *model = media->model;
    if (!model->rules.split_field_pml || id < 2 || id >= model->materials.count)
        return id;
    const koshi_material *material = &model->materials.items[id];
    if (koshi_material_is_dispersive(material))
        return KOSHI_VACUUM;
    if ((field == KOSHI_E ? material->conductivity : material->magnetic_conductivity) == 0)
        return id;
    const koshi_blend lossless = {.relative = (float)(field == KOSHI_E ? material->epsilon : material->permeability),
                                  .slowness = (float)sqrt(material->epsilon * material->permeability)};
    return koshi_id_for(media, field, &lossless);
}

koshi_status koshi_paint_outside(koshi_problem *problem, koshi_arena *scratch) {
    uint8_t in_layers[2][KOSHI_IDS] = {{0}};
    bool any_layers = false;
    for (const koshi_axis *axis = problem->mesh.axes; axis < problem->mesh.axes + 3; axis++)
        any_layers = any_layers || axis->layers[0] || axis->layers[1];
    for (int field = 0; field < 2 && any_layers; field++)
        for (int id = 0; id < KOSHI_IDS; id++)
            in_layers[field][id] = (uint8_t)id_in_layers(&problem->media, field, id);
    koshi_archive order = {scratch};
    KOSHI_ARCHIVE(&order, in_layers);
    return koshi_ask(problem, koshi_extend_ids, &order, &(koshi_replies){0});
}
