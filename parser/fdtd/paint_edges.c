/* The passes over painted ids: growing conductors, joining periodic seams, and filling what lies outside the mesh.
 * Declared in paint.h. */
#include "parser/fdtd/paint.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/sample.h"

#include <math.h>

void koshi_nodes_around(const koshi_mesh *mesh, const koshi_solid *solid, int low[3], int high[3]) {
    for (int a = 0; a < 3; a++) {
        low[a] = koshi_max(0, koshi_nearest(&mesh->axes[a], false, solid->low[a]) - 1);
        high[a] = koshi_min(mesh->axes[a].cells, koshi_nearest(&mesh->axes[a], false, solid->high[a]) + 1) + 1;
    }
}

typedef struct {
    const koshi_canvas *canvas;
    bool dispersive[KOSHI_IDS];
    int low[3], high[3];
} grower;

static void grow_plane(void *context, int64_t plane, int thread) {
    (void)thread;
    const grower *g = context;
    const koshi_mesh *mesh = g->canvas->mesh;
    uint8_t *ids = g->canvas->ids;
    const int low[3] = {g->low[0] + (int)plane, g->low[1], g->low[2]}, high[3] = {low[0] + 1, g->high[1], g->high[2]};
    KOSHI_FOR_BOX (at, low, high)
        for (int u = 0; u < 3; u++) {
            const int v = (u + 1) % 3, w = (u + 2) % 3;
            if (at[u] == mesh->axes[u].cells || at[v] % mesh->axes[v].cells == 0 || at[w] % mesh->axes[w].cells == 0)
                continue;
            const koshi_index hv = koshi_id_index(mesh, 3 + v, at), hw = koshi_id_index(mesh, 3 + w, at);
            const uint8_t faces[4] = {ids[hv], ids[hv - mesh->axes[w].stride], ids[hw], ids[hw - mesh->axes[v].stride]};
            uint8_t *edge = &ids[koshi_id_index(mesh, u, at)];
            for (int f = 3; f >= 0; f--) /* backwards, so that the first dispersive face wins */
                if (faces[f] == KOSHI_CONDUCTOR || (g->dispersive[faces[f]] && *edge != KOSHI_CONDUCTOR))
                    *edge = faces[f];
        }
}

void koshi_grow_conductors(const koshi_canvas *canvas) {
    const koshi_model *model = canvas->model;
    grower g = {.canvas = canvas};
    for (int m = 0; m < model->materials.count; m++)
        g.dispersive[m] = koshi_material_is_dispersive(&model->materials.items[m]);
    for (const koshi_solid *solid = canvas->solids; solid < canvas->solids + model->geometry.count; solid++)
        if (solid->material == KOSHI_CONDUCTOR || g.dispersive[solid->material]) {
            koshi_nodes_around(canvas->mesh, solid, g.low, g.high);
            const double nodes = (double)(g.high[0] - g.low[0]) * (g.high[1] - g.low[1]) * (g.high[2] - g.low[2]);
            koshi_parallel_for(nodes > 1e5 ? canvas->threads : 1, g.high[0] - g.low[0], grow_plane, &g);
        }
}

/* Each end saw half of the seam's cell; `share` is the first half's. */
static int joined_id(koshi_media *media, int field, int first, int second, double share) {
    if (first == KOSHI_CONDUCTOR || second == KOSHI_CONDUCTOR)
        return KOSHI_CONDUCTOR;
    koshi_blend blend = {0};
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++) {
        koshi_blend_in(&blend, media->blends[field][first].material[part],
                       share * media->blends[field][first].weight[part]);
        koshi_blend_in(&blend, media->blends[field][second].material[part],
                       (1 - share) * media->blends[field][second].weight[part]);
    }
    return koshi_id_for(media, field, &blend);
}

bool koshi_join_seams(const koshi_canvas *canvas) {
    const koshi_mesh *mesh = canvas->mesh;
    bool agree = true;
    for (int a = 0; a < 3; a++)
        for (int component = 0; component < 6; component++) {
            const koshi_axis *axis = &mesh->axes[a];
            if (axis->wall[0] != KOSHI_WALL_PERIODIC || koshi_is_centred(component, a))
                continue;
            const double share =
                koshi_cell_width(axis, 0) / (koshi_cell_width(axis, 0) + koshi_cell_width(axis, axis->cells));
            int low[3] = {0, 0, 0}, high[3];
            for (int b = 0; b < 3; b++)
                high[b] = b == a ? 1 : mesh->axes[b].cells + !koshi_is_centred(component, b);
            KOSHI_FOR_BOX (at, low, high) {
                uint8_t *first = canvas->ids + koshi_id_index(mesh, component, at),
                        *last = first + axis->cells * axis->stride;
                if (*first != *last && !canvas->model->rules.samples_shapes)
                    *first = *last = (uint8_t)joined_id(canvas->media, component / 3, *first, *last, share);
                agree = agree && *first == *last;
            }
        }
    return agree;
}

/* The axes in the plan's order, and for one component the range of slots that the mesh has painted. */
typedef struct {
    const koshi_canvas *canvas;
    const koshi_axis *axes[3];
    int component, first[3], last[3];
    uint8_t in_layers[KOSHI_IDS]; /* the id that each becomes in the PML */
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
    const koshi_axis *axis = e->axes[p];
    for (int slot = 0; slot < axis->slots; slot = slot + 1 == e->first[p] ? e->last[p] + 1 : slot + 1) {
        const int side = slot > e->first[p];
        copy_ids(e, ids + slot * axis->stride, ids + (side ? e->last[p] : e->first[p]) * axis->stride, axis->stride,
                 axis->layers[side] > 0);
    }
}

static void extend_plane(void *context, int64_t number, int thread) {
    (void)thread;
    const extender *e = context;
    uint8_t *plane =
        e->canvas->ids + e->component * e->canvas->mesh->volume + (e->first[0] + number) * e->axes[0]->stride;
    for (int row = e->first[1]; row <= e->last[1]; row++)
        extend_along(e, 2, plane + row * e->axes[1]->stride);
    extend_along(e, 1, plane);
}

/* OpenFDTD's PML ignores conductivity, and takes a dispersive medium as vacuum. */
static int id_in_layers(const koshi_canvas *canvas, int field, int id) {
    const koshi_model *model = canvas->model;
    if (!model->rules.split_field_pml || id < 2 || id >= model->materials.count)
        return id;
    const koshi_material *material = &model->materials.items[id];
    if (koshi_material_is_dispersive(material))
        return KOSHI_VACUUM;
    if ((field == KOSHI_E ? material->conductivity : material->magnetic_conductivity) == 0)
        return id;
    const koshi_blend lossless = {.relative = (float)(field == KOSHI_E ? material->epsilon : material->permeability),
                                  .slowness = (float)sqrt(material->epsilon * material->permeability)};
    return koshi_id_for(canvas->media, field, &lossless);
}

void koshi_extend_ids(const koshi_canvas *canvas) {
    extender e = {.canvas = canvas};
    bool any_layers = false;
    for (const koshi_axis *axis = canvas->mesh->axes; axis < canvas->mesh->axes + 3; axis++) {
        e.axes[axis->plan_axis] = axis;
        any_layers = any_layers || axis->layers[0] || axis->layers[1];
    }
    for (e.component = 0; e.component < 6; e.component++) {
        for (int id = 0; any_layers && id < KOSHI_IDS; id++)
            e.in_layers[id] = (uint8_t)id_in_layers(canvas, e.component / 3, id);
        for (int p = 0; p < 3; p++) {
            e.first[p] = e.axes[p]->first;
            e.last[p] = e.first[p] + e.axes[p]->cells - koshi_is_centred(e.component, p);
        }
        koshi_parallel_for(canvas->threads, e.last[0] - e.first[0] + 1, extend_plane, &e);
        extend_along(&e, 0, canvas->ids + e.component * canvas->mesh->volume);
    }
}
