/* Halves the mesh again and again, keeping only the solids that cut each part, so that the work follows the surfaces
 * and not the volume. Columns of the mesh are painted in parallel. */
#include "parser/fdtd/paint.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/sample.h"
#include "parser/fdtd/average.h"

#include <math.h>
#include <string.h>

enum { COLUMN_WIDTH = 16, SPARE_IDS = 8 /* kept back for periodic seams */ };

typedef struct {
    koshi_index index; /* in the ids */
    float weight[KOSHI_BLEND_PARTS];
    uint8_t material[KOSHI_BLEND_PARTS];
    float size, angle; /* the logarithm of the blend's response */
    uint32_t bin;
} mixed_sample;

typedef struct {
    koshi_arena arena;
    mixed_sample *mixed;
    size_t mixed_count;
    int *stacks;     /* the solids at each level of halving, one after another */
    int solid_count; /* at the first level */
    koshi_status status;
} column;

typedef struct {
    const koshi_canvas *canvas;
    uint8_t id_of[2][KOSHI_IDS]; /* by field and material */
    bool any_magnetic;
    uint8_t *seen;
    double slack, margin;
    int row_axis, columns_across;
    column *columns;
} painter;

static void fill(const painter *p, const int low[3], const int high[3], int material) {
    const koshi_mesh *mesh = p->canvas->mesh;
    int row_ends[3] = {high[0], high[1], high[2]};
    row_ends[p->row_axis] = low[p->row_axis] + 1;
    for (int component = 0; component < 6; component++)
        if (p->id_of[component / 3][material] != KOSHI_VACUUM)
            KOSHI_FOR_BOX (at, low, row_ends)
                memset(p->canvas->ids + koshi_id_index(mesh, component, at), p->id_of[component / 3][material],
                       (size_t)(high[p->row_axis] - low[p->row_axis]));
}

static int material_at(const painter *p, const koshi_stack *stack, const double point[3]) {
    for (int level = stack->count - 1; level >= 0; level--)
        if (koshi_solid_contains(koshi_stacked(stack, level), point, (koshi_slack){0, p->slack * p->slack, 1e-6})) {
            koshi_mark_seen(stack, level);
            return koshi_stacked(stack, level)->material;
        }
    return KOSHI_VACUUM;
}

static mixed_sample mix(const koshi_media *media, int field, koshi_index index, const koshi_blend *blend) {
    double complex response = 1e-9;
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
        response += blend->weight[part] * media->response[field][blend->material[part]];
    const double real = creal(response), imaginary = cimag(response);
    mixed_sample sample = {index, .size = (float)(log(real * real + imaginary * imaginary) / 2),
                           .angle = imaginary == 0 && real > 0 ? 0 : (float)carg(response)};
    memcpy(sample.weight, blend->weight, sizeof sample.weight);
    memcpy(sample.material, blend->material, sizeof sample.material);
    return sample;
}

/* Along one axis: where a node's samples lie, and the ends of their cells. Index 1 is for those at a cell's centre. */
typedef struct {
    double point[2], low[2], high[2];
    bool is_last; /* the node has no cell after it */
} neighbourhood;

static neighbourhood look_around(const koshi_axis *axis, int node) {
    const double here = axis->nodes[node], next = axis->nodes[koshi_min(node + 1, axis->cells)];
    const double before = (axis->nodes[koshi_max(node - 1, 0)] + here) / 2, after = (here + next) / 2;
    return (neighbourhood){{here, after}, {before, here}, {after, next}, node == axis->cells};
}

static koshi_status paint_sample(const painter *p, column *own, const koshi_stack *stack, int component,
                                 const int at[3], const neighbourhood around[3]) {
    const koshi_canvas *canvas = p->canvas;
    const int field = component / 3;
    double point[3], low[3], high[3];
    for (int a = 0; a < 3; a++) {
        const bool centred = koshi_is_centred(component, a);
        if (centred && around[a].is_last)
            return KOSHI_OK;
        point[a] = around[a].point[centred];
        low[a] = around[a].low[centred];
        high[a] = around[a].high[centred];
    }
    const koshi_index index = koshi_id_index(canvas->mesh, component, at);
    if (canvas->model->rules.samples_shapes) {
        canvas->ids[index] = p->id_of[field][material_at(p, stack, point)];
    } else if (field == KOSHI_E && koshi_edge_is_metal(stack, component, point, p->slack)) {
        canvas->ids[index] = KOSHI_CONDUCTOR;
    } else if (field == KOSHI_E || p->any_magnetic) {
        const koshi_blend blend = koshi_average_cell(stack, canvas->media, field, component % 3, low, high);
        bool alike = true;
        for (int part = 1; part < KOSHI_BLEND_PARTS && blend.weight[part] != 0; part++)
            alike = alike && p->id_of[field][blend.material[part]] == p->id_of[field][blend.material[0]];
        canvas->ids[index] = p->id_of[field][blend.material[0]];
        if (!alike)
            KOSHI_APPEND(&own->arena, own->mixed, own->mixed_count, mix(canvas->media, field, index, &blend));
    }
    return KOSHI_OK;
}

/* Paints the slots of nodes `low` to `high` with the `count` solids at `first` in the column's stacks. */
static koshi_status paint_region(const painter *p, column *own, const int low[3], const int high[3], size_t first,
                                 int count) {
    double from[3], to[3];
    int longest = 0;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &p->canvas->mesh->axes[a];
        from[a] = koshi_position_of(axis, low[a] > 0, koshi_max(0, low[a] - 1)) - p->margin;
        to[a] = axis->nodes[koshi_min(high[a], axis->cells)] + p->margin;
        longest = high[a] - low[a] > high[longest] - low[longest] ? a : longest;
    }
    const size_t own_first = first + (size_t)count;
    KOSHI_NEED(own->stacks = koshi_reserve(&own->arena, own->stacks, own_first + (size_t)count + 1, sizeof(int)));
    int *kept = own->stacks + own_first;
    koshi_stack stack = {p->canvas->solids, kept, 0, p->seen};
    bool cut = false;
    for (const int *number = own->stacks + first; number < kept; number++) {
        const koshi_relation relation = koshi_relate_box(&p->canvas->solids[*number], from, to);
        if (relation == KOSHI_OUTSIDE)
            continue;
        cut = relation == KOSHI_CUT;
        stack.count = cut ? stack.count : 0;
        kept[stack.count++] = *number;
    }
    if (!cut && stack.count) {
        koshi_mark_seen(&stack, 0);
        fill(p, low, high, koshi_stacked(&stack, 0)->material);
    } else if (cut && high[longest] - low[longest] == 1) {
        const koshi_axis *axes = p->canvas->mesh->axes;
        const neighbourhood around[3] = {look_around(&axes[0], low[0]), look_around(&axes[1], low[1]),
                                         look_around(&axes[2], low[2])};
        const int components = p->canvas->model->rules.samples_shapes || p->any_magnetic ? 6 : 3;
        for (int component = 0; component < components; component++)
            KOSHI_TRY(paint_sample(p, own, &stack, component, low, around));
    } else if (cut) {
        int split_high[3] = {high[0], high[1], high[2]}, split_low[3] = {low[0], low[1], low[2]};
        split_high[longest] = split_low[longest] = (low[longest] + high[longest]) / 2;
        KOSHI_TRY(paint_region(p, own, low, split_high, own_first, stack.count));
        KOSHI_TRY(paint_region(p, own, split_low, high, own_first, stack.count));
    }
    return KOSHI_OK;
}

static void paint_column(void *context, int64_t number, int thread) {
    (void)thread;
    const painter *p = context;
    column *own = &p->columns[number];
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &p->canvas->mesh->axes[a];
        low[a] = a == p->row_axis ? 0
                                  : COLUMN_WIDTH * (int)(axis->plan_axis == 0 ? number / p->columns_across
                                                                              : number % p->columns_across);
        high[a] = a == p->row_axis ? axis->cells + 1 : koshi_min(low[a] + COLUMN_WIDTH, axis->cells + 1);
    }
    own->status = paint_region(p, own, low, high, 0, own->solid_count);
    koshi_free(&own->arena, own->stacks);
}

/* Starts each column's stack with the solids that may reach it, so that no column looks at all of them. */
static koshi_status deal_solids(const painter *p) {
    const koshi_mesh *mesh = p->canvas->mesh;
    for (int s = 0; s < p->canvas->model->geometry.count; s++) {
        const koshi_solid *solid = &p->canvas->solids[s];
        int first[3] = {0, 0, 0}, last[3] = {0, 0, 0};
        for (int a = 0; a < 3; a++) {
            const koshi_axis *axis = &mesh->axes[a];
            const int low = koshi_nearest(axis, false, solid->low[a] - p->margin) - 2;
            const int high = koshi_nearest(axis, false, solid->high[a] + p->margin) + 2;
            first[axis->plan_axis] = koshi_max(0, low) / COLUMN_WIDTH;
            last[axis->plan_axis] = koshi_min(high, axis->cells) / COLUMN_WIDTH;
        }
        for (int64_t i = first[0]; i <= last[0]; i++)
            for (int j = first[1]; j <= last[1]; j++) {
                column *own = &p->columns[i * p->columns_across + j];
                KOSHI_APPEND(&own->arena, own->stacks, own->solid_count, s);
            }
    }
    return KOSHI_OK;
}

/* Blends of the same materials whose responses agree to one part in `resolution` share a bin. */
typedef struct {
    uint8_t material[KOSHI_BLEND_PARTS];
    int size, angle;
} bin_key;

static bool is_of_field(const painter *p, const mixed_sample *sample, int field) {
    return (sample->index >= 3 * p->canvas->mesh->volume) == field;
}

/* Gives up once there are more than `most` bins, which for a resolution that is far too fine is almost at once. */
static koshi_status bin_samples(const painter *p, int64_t column_count, int field, double resolution, int64_t most,
                                koshi_catalogue *bins) {
    *bins = (koshi_catalogue){.arena = bins->arena, .key_size = sizeof(bin_key)};
    for (const column *own = p->columns; own < p->columns + column_count; own++)
        for (size_t m = 0; m < own->mixed_count && bins->count <= most; m++) {
            mixed_sample *sample = &own->mixed[m];
            if (!is_of_field(p, sample, field))
                continue;
            bin_key key = {.size = (int)(sample->size * resolution + copysign(0.5, sample->size)),
                           .angle = (int)(sample->angle * resolution + copysign(0.5, sample->angle))};
            memcpy(key.material, sample->material, sizeof key.material);
            KOSHI_TRY(koshi_catalogue_add(bins, &key, &sample->bin));
        }
    return KOSHI_OK;
}

/* Finds the finest bins that the spare ids can hold, and gives the samples of each the id of their mean. */
static koshi_status paint_blends(const painter *p, int64_t column_count, int field, koshi_arena *arena) {
    const koshi_canvas *canvas = p->canvas;
    const int spare = KOSHI_IDS - SPARE_IDS - canvas->kept_ids - canvas->media->count[field];
    koshi_catalogue bins = {.arena = arena};
    double resolution = 1e5;
    for (;; resolution *= resolution > 2000 ? 0.1 : 0.8) {
        KOSHI_TRY(bin_samples(p, column_count, field, resolution, resolution < 2 ? INT64_MAX : spare, &bins));
        if ((int)bins.count <= spare || resolution < 2)
            break;
    }
    if (resolution < 20)
        canvas->media->merged = true;
    struct {
        double weight[KOSHI_BLEND_PARTS], members;
        uint8_t id;
    } * sums;
    KOSHI_NEW(arena, sums, bins.count);
    for (const column *own = p->columns; own < p->columns + column_count; own++)
        for (size_t m = 0; m < own->mixed_count; m++)
            if (is_of_field(p, &own->mixed[m], field)) {
                sums[own->mixed[m].bin].members++;
                for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
                    sums[own->mixed[m].bin].weight[part] += own->mixed[m].weight[part];
            }
    for (uint32_t bin = 0; bin < bins.count; bin++) {
        koshi_blend mean = {0};
        memcpy(mean.material, ((const bin_key *)koshi_catalogue_key(&bins, bin))->material, sizeof mean.material);
        for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
            mean.weight[part] = (float)(sums[bin].weight[part] / sums[bin].members);
        sums[bin].id = (uint8_t)koshi_id_for(canvas->media, field, &mean);
    }
    for (const column *own = p->columns; own < p->columns + column_count; own++)
        for (size_t m = 0; m < own->mixed_count; m++)
            if (is_of_field(p, &own->mixed[m], field))
                canvas->ids[own->mixed[m].index] = sums[own->mixed[m].bin].id;
    return KOSHI_OK;
}

/* h takes vacuum's id wherever its update is vacuum's, which leaves the back ends more uniform regions. */
static void choose_ids(painter *p) {
    const koshi_model *model = p->canvas->model;
    bool any_layers = false;
    for (int a = 0; a < 3; a++)
        any_layers = any_layers || model->walls[a][0] == KOSHI_WALL_PML || model->walls[a][1] == KOSHI_WALL_PML;
    for (int m = 0; m < model->materials.count; m++) {
        const koshi_material *material = &model->materials.items[m];
        const bool grows =
            model->rules.samples_shapes && (m == KOSHI_CONDUCTOR || koshi_material_is_dispersive(material));
        p->any_magnetic = p->any_magnetic || koshi_material_is_magnetic(material);
        p->id_of[KOSHI_E][m] = (uint8_t)m;
        p->id_of[KOSHI_H][m] =
            koshi_material_is_magnetic(material) || grows || (model->rules.split_field_pml && any_layers)
                ? (uint8_t)m
                : KOSHI_VACUUM;
    }
}

/* A piece of a curved wire may be shorter than a cell. */
static bool continues_a_wire(const koshi_model *model, int s) {
    const koshi_shape *shapes = model->geometry.items;
    bool joined = false;
    for (int first = koshi_max(0, s - 1); first <= s && first + 1 < model->geometry.count; first++) {
        const double *end = shapes[first].to, *start = shapes[first + 1].from;
        joined = joined || (shapes[first].shape == KOSHI_SHAPE_WIRE && shapes[first + 1].shape == KOSHI_SHAPE_WIRE &&
                            hypot(end[0] - start[0], hypot(end[1] - start[1], end[2] - start[2])) <=
                                1e-6 * hypot(end[0], hypot(end[1], end[2])));
    }
    return joined;
}

static void warn_of_unseen(const painter *p) {
    const koshi_model *model = p->canvas->model;
    for (int s = 0; s < model->geometry.count; s++) {
        const koshi_shape *shape = &model->geometry.items[s];
        const koshi_solid *solid = &p->canvas->solids[s];
        if (p->seen[s] || (shape->material_number == KOSHI_VACUUM && shape->number == 0))
            continue;
        bool outside = false;
        for (int a = 0; a < 3; a++)
            outside = outside || solid->high[a] < p->canvas->mesh->axes[a].nodes[0] ||
                      solid->low[a] > p->canvas->mesh->axes[a].nodes[p->canvas->mesh->axes[a].cells];
        if (!outside && solid->kind == KOSHI_SOLID_PATH && continues_a_wire(model, s))
            continue;
        koshi_warn(model->scope.arena->diag, shape->origin.node->where, "%s paints nothing: %s",
                   koshi_shape_label(shape).text,
                   outside ? "it lies outside the mesh; check its position and the units"
                   : solid->flat && shape->material_number != KOSHI_CONDUCTOR && !model->rules.samples_shapes
                       ? "a flat dielectric only cuts metal, and there is none here; give it a thickness"
                       : "it falls between mesh lines, or later shapes cover it; refine the mesh there, or reorder the "
                         "shapes");
    }
}

koshi_status koshi_paint_shapes(const koshi_canvas *canvas) {
    const koshi_mesh *mesh = canvas->mesh;
    koshi_arena *arena = canvas->model->scope.arena, scratch = {.diag = arena->diag};
    painter p = {.canvas = canvas};
    p.slack = canvas->model->rules.samples_shapes ? 1e-6 * koshi_mesh_diagonal(mesh) : koshi_mesh_slack(mesh);
    p.margin = 5 * p.slack;
    choose_ids(&p);
    int64_t column_count = 1;
    for (int a = 0; a < 3; a++) {
        const int across = (int)koshi_divide_up(mesh->axes[a].cells + 1, COLUMN_WIDTH);
        p.row_axis = mesh->axes[a].plan_axis == 2 ? a : p.row_axis;
        p.columns_across = mesh->axes[a].plan_axis == 1 ? across : p.columns_across;
        column_count *= mesh->axes[a].plan_axis == 2 ? 1 : across;
    }
    KOSHI_NEW(arena, p.seen, canvas->model->geometry.count);
    KOSHI_NEW(arena, p.columns, column_count);
    p.columns[0].status = deal_solids(&p);
    if (p.columns[0].status == KOSHI_OK)
        koshi_parallel_for(canvas->threads, column_count, paint_column, &p);

    koshi_status status = KOSHI_OK;
    for (int64_t c = 0; c < column_count; c++)
        if (p.columns[c].status != KOSHI_OK)
            status = koshi_fail(arena->diag, KOSHI_ENOMEM, KOSHI_NOWHERE,
                                "out of memory painting the shapes; close other programs or use a coarser mesh");
    for (int field = 0; field < 2 && status == KOSHI_OK; field++)
        status = paint_blends(&p, column_count, field, &scratch);
    for (int64_t c = 0; c < column_count; c++)
        koshi_arena_release(&p.columns[c].arena);
    koshi_arena_release(&scratch);
    if (status == KOSHI_OK)
        warn_of_unseen(&p);
    return status;
}
