/* Halves the mesh again and again, keeping only the solids that cut each part, so that the work follows the surfaces
 * and not the volume. Columns of the mesh are painted in parallel. A canvas halves them as if it held them whole, and
 * passes over the parts that it lacks, so every sample meets the same solids however the mesh is cut. */
#include "parser/fdtd/paint.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/sample.h"
#include "parser/fdtd/average.h"
#include "parser/fdtd/mixture.h"
#include "parser/fdtd/seal.h"

#include <math.h>
#include <string.h>

enum { RECENT_BITS = 10, RECENT_MIXES = 256 /* older ones have left the cache */ };

/* One thread's. Its arrays serve one column after another. */
typedef struct {
    _Alignas(64) koshi_arena *arena;
    int *stacks; /* the solids at each level of halving, one after another */
    size_t stack_room;
    koshi_column column;
    uint32_t room;                     /* for its samples, and for its mixes */
    uint32_t recent[1 << RECENT_BITS]; /* by the hash of a recipe: a mix that may have it */
    char *store;                       /* for finished columns */
    size_t store_size, stored;
    koshi_status status;
} brush;

typedef struct {
    int *numbers, count;
} solid_list;

typedef struct {
    const koshi_problem *problem;
    const koshi_canvas *canvas;
    koshi_mixture *mixture;
    uint8_t id_of[2][KOSHI_IDS]; /* by field and material */
    bool any_magnetic;
    uint8_t *seen;
    double slack, margin;
    solid_list *solids; /* by column: those that may reach it */
    brush *brushes;
} painter;

/* The nodes from `low` up to but not including `high`, after `nodes_before` others of their column. */
typedef struct {
    int low[3], high[3];
    uint32_t nodes_before;
} region;

static void fill(const painter *p, const region *r, int material) {
    const koshi_canvas *canvas = p->canvas;
    const int row_axis = p->mixture->axes[2];
    const int *before = canvas->axes[row_axis].before;
    int row_ends[3] = {r->high[0], r->high[1], r->high[2]};
    row_ends[row_axis] = koshi_held_from(canvas, row_axis, r->low[row_axis]) + 1;
    for (int component = 0; component < 6; component++)
        if (p->id_of[component / 3][material] != KOSHI_VACUUM)
            KOSHI_FOR_HELD (canvas, at, r->low, row_ends)
                memset(canvas->ids + koshi_canvas_index(canvas, component, at), p->id_of[component / 3][material],
                       (size_t)(before[r->high[row_axis]] - before[r->low[row_axis]]));
}

static int material_at(const painter *p, const koshi_stack *stack, const double point[3]) {
    for (int level = stack->count - 1; level >= 0; level--)
        if (koshi_solid_contains(koshi_stacked(stack, level), point, (koshi_slack){0, p->slack * p->slack, 1e-6})) {
            koshi_mark_seen(stack, level);
            return koshi_stacked(stack, level)->material;
        }
    return KOSHI_VACUUM;
}

static koshi_mix make_mix(const koshi_media *media, const koshi_recipe *recipe, uint32_t turn) {
    double complex response = 1e-9;
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
        response += recipe->weight[part] * media->response[recipe->field][recipe->material[part]];
    const double real = creal(response), imaginary = cimag(response);
    return (koshi_mix){*recipe, (float)(log(real * real + imaginary * imaginary) / 2),
                       imaginary == 0 && real > 0 ? 0 : (float)carg(response), turn};
}

/* The samples of a flat surface share a few mixes, which saves most of the memory. */
static koshi_mix *find_mix(const painter *p, brush *own, const koshi_recipe *recipe, uint32_t turn) {
    koshi_column *column = &own->column;
    uint64_t words[3];
    _Static_assert(sizeof words == sizeof *recipe, "a recipe has no padding");
    memcpy(words, recipe, sizeof words);
    uint32_t *number =
        &own->recent[(words[0] + 3 * words[1] + 5 * words[2]) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    if (*number >= column->mix_count || *number + RECENT_MIXES < column->mix_count ||
        memcmp((const char *)&column->mixes[*number].recipe, words, sizeof words) != 0)
        column->mixes[ *number = column->mix_count++] = make_mix(&p->problem->media, recipe, turn);
    return &column->mixes[*number];
}

static koshi_status add_mixed_sample(const painter *p, brush *own, const region *node, int component,
                                     const koshi_blend *blend) {
    koshi_column *column = &own->column;
    if (column->sample_count == own->room) {
        own->room = own->room ? 2 * own->room : 64;
        KOSHI_NEED(column->samples = koshi_reserve(own->arena, column->samples, own->room, sizeof *column->samples));
        KOSHI_NEED(column->mixes = koshi_reserve(own->arena, column->mixes, own->room, sizeof *column->mixes));
    }
    koshi_recipe recipe = {.field = component / 3};
    memcpy(recipe.weight, blend->weight, sizeof recipe.weight);
    memcpy(recipe.material, blend->material, sizeof recipe.material);
    koshi_mix *mix = find_mix(p, own, &recipe, 6 * node->nodes_before + (uint32_t)component);
    const int *at = node->low, *axes = p->mixture->axes;
    mix->members += koshi_answers_for(p->canvas, at);
    column->samples[column->sample_count++] = (koshi_mixed_sample){
        (uint16_t)at[axes[2]],
        (uint8_t)(at[axes[0]] % KOSHI_COLUMN_WIDTH * KOSHI_COLUMN_WIDTH + at[axes[1]] % KOSHI_COLUMN_WIDTH),
        (uint8_t)component, (uint32_t)(mix - column->mixes)};
    return KOSHI_OK;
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

static koshi_status paint_sample(const painter *p, brush *own, const koshi_stack *stack, int component,
                                 const region *node, const neighbourhood around[3]) {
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
    uint8_t *id = &p->canvas->ids[koshi_canvas_index(p->canvas, component, node->low)];
    if (p->problem->model.rules.samples_shapes) {
        *id = p->id_of[field][material_at(p, stack, point)];
    } else if (field == KOSHI_E &&
               (koshi_edge_is_metal(stack, component, point, p->slack) ||
                (koshi_may_need_sealing(stack) && koshi_edge_seals(stack, &p->problem->mesh, component, node->low)))) {
        *id = KOSHI_CONDUCTOR;
    } else if (field == KOSHI_E || p->any_magnetic) {
        const koshi_blend blend = koshi_average_cell(stack, &p->problem->media, field, component % 3, low, high);
        bool alike = true;
        for (int part = 1; part < KOSHI_BLEND_PARTS && blend.weight[part] != 0; part++)
            alike = alike && p->id_of[field][blend.material[part]] == p->id_of[field][blend.material[0]];
        if (!alike)
            return add_mixed_sample(p, own, node, component, &blend);
        *id = p->id_of[field][blend.material[0]];
    }
    return KOSHI_OK;
}

static koshi_status paint_node(const painter *p, brush *own, const koshi_stack *stack, const region *node) {
    const koshi_axis *axes = p->problem->mesh.axes;
    const neighbourhood around[3] = {look_around(&axes[0], node->low[0]), look_around(&axes[1], node->low[1]),
                                     look_around(&axes[2], node->low[2])};
    const int components = p->problem->model.rules.samples_shapes || p->any_magnetic ? 6 : 3;
    for (int component = 0; component < components; component++)
        KOSHI_TRY(paint_sample(p, own, stack, component, node, around));
    return KOSHI_OK;
}

static koshi_status reserve_stacks(brush *own, size_t needed) {
    if (needed > own->stack_room)
        KOSHI_NEED(own->stacks = koshi_reserve(own->arena, own->stacks, own->stack_room = 2 * needed, sizeof(int)));
    return KOSHI_OK;
}

/* Sealing looks a little further than a sample's own cell. */
static bool is_near(const painter *p, const region *r, const koshi_solid *solid) {
    double from[3], to[3];
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &p->problem->mesh.axes[a];
        from[a] = axis->nodes[koshi_max(0, r->low[a] - 1)] - p->margin;
        to[a] = axis->nodes[koshi_min(r->high[a], axis->cells)] + p->margin;
        const double beyond = solid->thin ? koshi_cell_width(axis, r->low[a]) / 2 : 0;
        from[a] -= beyond, to[a] += beyond;
    }
    return koshi_relate_box(solid, from, to) != KOSHI_OUTSIDE;
}

/* Paints a region with the `count` solids at `first` in the brush's stacks. */
static koshi_status paint_region(const painter *p, brush *own, const region *r, size_t first, int count) {
    if (!koshi_canvas_meets(p->canvas, r->low, r->high))
        return KOSHI_OK;
    double from[3], to[3];
    int size[3], longest = 0;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &p->problem->mesh.axes[a];
        from[a] = koshi_position_of(axis, r->low[a] > 0, koshi_max(0, r->low[a] - 1)) - p->margin;
        to[a] = axis->nodes[koshi_min(r->high[a], axis->cells)] + p->margin;
        size[a] = r->high[a] - r->low[a];
        longest = size[a] > size[longest] ? a : longest;
    }
    const size_t own_first = first + (size_t)count;
    KOSHI_TRY(reserve_stacks(own, own_first + (size_t)count));
    int *kept = own->stacks + own_first;
    koshi_stack stack = {p->problem->solids, kept, 0, p->seen};
    bool cut = false, filled = false, over_hollowed = false;
    for (const int *number = own->stacks + first; number < kept; number++) {
        const koshi_solid *solid = &stack.solids[*number];
        const koshi_relation relation = koshi_relate_box(solid, from, to);
        if (relation == KOSHI_OUTSIDE) {
            if (count > 1 && (solid->thin || (over_hollowed && solid->material != KOSHI_CONDUCTOR)) &&
                is_near(p, r, solid))
                kept[stack.count++] = *number;
            continue;
        }
        cut = relation == KOSHI_CUT;
        filled = filled || !cut;
        over_hollowed = solid->hollowed || (over_hollowed && cut);
        stack.count = cut ? stack.count : 0;
        kept[stack.count++] = *number;
    }
    if (!cut && filled) {
        koshi_mark_seen(&stack, 0);
        fill(p, r, koshi_stacked(&stack, 0)->material);
    } else if (cut && size[longest] == 1) {
        return paint_node(p, own, &stack, r);
    } else if (cut) {
        region lower = *r, upper = *r;
        size[longest] /= 2;
        lower.high[longest] = upper.low[longest] += size[longest];
        upper.nodes_before += (uint32_t)(size[0] * size[1] * size[2]);
        KOSHI_TRY(paint_region(p, own, &lower, own_first, stack.count));
        return paint_region(p, own, &upper, own_first, stack.count);
    }
    return KOSHI_OK;
}

static region column_region(const painter *p, int64_t number) {
    region r = {0};
    koshi_column_corner(p->mixture, number, r.low);
    for (int a = 0; a < 3; a++) {
        const int end = p->problem->mesh.axes[a].cells + 1;
        r.high[a] = a == p->mixture->axes[2] ? end : koshi_min(r.low[a] + KOSHI_COLUMN_WIDTH, end);
    }
    return r;
}

/* In a few large blocks, which go back to the system before the fields are made. NULL when memory runs out. */
static void *store_copy(brush *own, const void *items, size_t bytes) {
    enum { LARGEST_STORE = 64 << 20 };
    if (own->stored + bytes > own->store_size) {
        own->store_size = bytes + (own->store_size < LARGEST_STORE / 4 ? 4 * own->store_size : LARGEST_STORE);
        own->stored = 0;
        own->store = koshi_allocate(own->arena, own->store_size, 1);
    }
    own->stored += bytes;
    return own->store ? memcpy(own->store + own->stored - bytes, items, bytes) : NULL;
}

static koshi_status paint_column(const painter *p, brush *own, int64_t number) {
    const solid_list *solids = &p->solids[number];
    const region whole = column_region(p, number);
    KOSHI_TRY(reserve_stacks(own, (size_t)solids->count));
    memcpy(own->stacks, solids->numbers, (size_t)solids->count * sizeof(int));
    own->column.mix_count = own->column.sample_count = 0;
    KOSHI_TRY(paint_region(p, own, &whole, 0, solids->count));
    koshi_column kept = own->column;
    if (kept.sample_count == 0)
        return KOSHI_OK;
    KOSHI_NEED(kept.mixes = store_copy(own, kept.mixes, kept.mix_count * sizeof *kept.mixes));
    KOSHI_NEED(kept.samples = store_copy(own, kept.samples, kept.sample_count * sizeof *kept.samples));
    p->mixture->columns[number] = kept;
    return KOSHI_OK;
}

static void take_column(void *context, int64_t number, int thread) {
    const painter *p = context;
    brush *own = &p->brushes[thread];
    own->arena = &p->canvas->thread_scratch[thread];
    if (own->status == KOSHI_OK && p->solids[number].count)
        own->status = paint_column(p, own, number);
}

/* Lists for each column of the canvas the solids that may reach it, so that no column looks at all of them. */
static koshi_status deal_solids(const painter *p, koshi_arena *arena) {
    const koshi_mesh *mesh = &p->problem->mesh;
    for (int s = 0; s < p->problem->model.geometry.count; s++) {
        const koshi_solid *solid = &p->problem->solids[s];
        int first[2], last[2];
        for (int d = 0; d < 2; d++) {
            const int a = p->mixture->axes[d];
            const int low = koshi_nearest(&mesh->axes[a], false, solid->low[a] - p->margin) - 2;
            const int high = koshi_nearest(&mesh->axes[a], false, solid->high[a] + p->margin) + 2;
            first[d] = koshi_max(0, low) / KOSHI_COLUMN_WIDTH;
            last[d] = koshi_min(high, mesh->axes[a].cells) / KOSHI_COLUMN_WIDTH;
        }
        for (int64_t i = first[0]; i <= last[0]; i++)
            for (int j = first[1]; j <= last[1]; j++) {
                const int64_t number = i * p->mixture->columns_across + j;
                const region column = column_region(p, number);
                if (koshi_canvas_meets(p->canvas, column.low, column.high))
                    KOSHI_APPEND(arena, p->solids[number].numbers, p->solids[number].count, s);
            }
    }
    return KOSHI_OK;
}

/* h takes vacuum's id wherever its update is vacuum's, which leaves the back ends more uniform regions. */
static void choose_ids(painter *p) {
    const koshi_model *model = &p->problem->model;
    const bool any_layers = koshi_has_wall(model, KOSHI_WALL_PML);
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

static koshi_status start_mixture(koshi_canvas *canvas) {
    koshi_mixture *mixture;
    int across[3] = {0};
    KOSHI_NEW(&canvas->scratch, mixture, 1);
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &canvas->mesh->axes[a];
        mixture->axes[axis->plan_axis] = a;
        across[axis->plan_axis] = (int)koshi_divide_up(axis->cells + 1, KOSHI_COLUMN_WIDTH);
    }
    mixture->columns_across = across[1];
    mixture->column_count = (int64_t)across[0] * across[1];
    KOSHI_NEW(&canvas->scratch, mixture->columns, mixture->column_count);
    canvas->mixture = mixture;
    return KOSHI_OK;
}

/* Answers with a byte for each solid: whether it decides a sample. */
koshi_status koshi_sample_shapes(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    koshi_canvas *canvas = problem->canvas;
    KOSHI_TRY(start_mixture(canvas));
    painter p = {problem, canvas, canvas->mixture};
    p.slack = problem->model.rules.samples_shapes ? 1e-6 * koshi_mesh_diagonal(&problem->mesh)
                                                  : koshi_mesh_slack(&problem->mesh);
    p.margin = 5 * p.slack;
    choose_ids(&p);
    KOSHI_NEW(order->arena, p.seen, problem->model.geometry.count);
    KOSHI_NEW(&canvas->scratch, p.solids, p.mixture->column_count);
    KOSHI_NEW(&canvas->scratch, p.brushes, canvas->threads);
    KOSHI_TRY(deal_solids(&p, &canvas->scratch));
    koshi_parallel_for(canvas->threads, p.mixture->column_count, take_column, &p);
    for (int thread = 0; thread < canvas->threads; thread++)
        if (p.brushes[thread].status != KOSHI_OK)
            return koshi_fail(order->arena->diag, KOSHI_ENOMEM, KOSHI_NOWHERE,
                              "out of memory painting the shapes; close other programs or use a coarser mesh");
    koshi_archive_bytes(answer, p.seen, (size_t)problem->model.geometry.count);
    return KOSHI_OK;
}

/* A piece of a curved wire may be shorter than a cell. */
static bool continues_a_wire(const koshi_model *model, int s) {
    const koshi_shape *shapes = model->geometry.items;
    bool joined = false;
    for (int first = koshi_max(0, s - 1); first <= s && first + 1 < model->geometry.count; first++) {
        const double *end = shapes[first].to, *start = shapes[first + 1].from;
        joined = joined || (shapes[first].shape == KOSHI_SHAPE_WIRE && shapes[first + 1].shape == KOSHI_SHAPE_WIRE &&
                            koshi_distance(start, end) <= 1e-6 * koshi_norm(end));
    }
    return joined;
}

static bool is_seen(koshi_replies replies, int s) {
    bool seen = false;
    for (int r = 0; r < replies.count; r++)
        seen = seen || replies.items[r].bytes[replies.items[r].position + (size_t)s];
    return seen;
}

static void warn_of_unseen(const koshi_problem *problem, koshi_replies replies) {
    const koshi_model *model = &problem->model;
    const koshi_axis *axes = problem->mesh.axes;
    for (int s = 0; s < model->geometry.count; s++) {
        const koshi_shape *shape = &model->geometry.items[s];
        const koshi_solid *solid = &problem->solids[s];
        if (is_seen(replies, s) || (shape->material_number == KOSHI_VACUUM && shape->number == 0))
            continue;
        bool outside = false;
        for (int a = 0; a < 3; a++)
            outside = outside || solid->high[a] < axes[a].nodes[0] || solid->low[a] > axes[a].nodes[axes[a].cells];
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

koshi_status koshi_paint_shapes(koshi_problem *problem, koshi_arena *scratch, int kept_ids) {
    koshi_replies replies;
    KOSHI_TRY(koshi_ask(problem, koshi_sample_shapes, &(koshi_archive){scratch}, &replies));
    warn_of_unseen(problem, replies);
    return koshi_paint_mixtures(problem, scratch, kept_ids);
}
