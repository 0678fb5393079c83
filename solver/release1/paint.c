#include "solver/release1/paint.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "solver/release1/average.h"
#include "solver/release1/seal.h"

enum {
    COLUMN_WIDTH = 16,  /* nodes; each column is halved again and again, keeping the solids that cut each part */
    MOST_HALVINGS = 26, /* of a column */
    SPARE_IDS = 8
};

typedef struct {
    r1_problem *problem;
    bool any_magnetic;
    double slack, margin;
} painter;

/* The nodes from `low` up to but not including `high`. */
typedef struct {
    int low[3], high[3];
} region;

/* h takes vacuum's id in all that is not magnetic. */
static uint8_t id_of(const painter *p, int field, int material) {
    const bool counts = field == KOSHI_E || r1_material_is_magnetic(&p->problem->model.materials.items[material]);
    return (uint8_t)(counts ? material : KOSHI_VACUUM);
}

static void fill(const painter *p, const region *r, int material) {
    for (int component = 0; component < 6; component++)
        KOSHI_FOR_BOX (at, r->low, r->high)
            p->problem->ids[r1_id_index(&p->problem->mesh, component, at)] = id_of(p, component / 3, material);
}

static koshi_status paint_sample(const painter *p, const r1_stack *stack, int component, const int at[3]) {
    r1_problem *problem = p->problem;
    const int field = component / 3;
    double point[3], low[3], high[3];
    for (int a = 0; a < 3; a++) {
        const r1_axis *axis = &problem->mesh.axes[a];
        const bool centred = koshi_is_centred(component, a);
        if (centred && at[a] == axis->cells)
            return KOSHI_OK;
        const double here = axis->nodes[at[a]], next = axis->nodes[koshi_min(at[a] + 1, axis->cells)];
        point[a] = centred ? (here + next) / 2 : here;
        low[a] = centred ? here : (axis->nodes[koshi_max(at[a] - 1, 0)] + here) / 2;
        high[a] = centred ? next : (here + next) / 2;
    }
    uint8_t *id = &problem->ids[r1_id_index(&problem->mesh, component, at)];
    if (field == KOSHI_E && (r1_edge_is_metal(stack, component, point, p->slack) ||
                             (r1_may_need_sealing(stack) && r1_edge_seals(stack, &problem->mesh, component, at)))) {
        *id = KOSHI_CONDUCTOR;
        return KOSHI_OK;
    }
    const r1_blend blend = r1_average_cell(stack, &problem->model, &problem->media, field, component % 3, low, high);
    *id = id_of(p, field, blend.material[0]);
    for (int part = 1; part < R1_BLEND_PARTS && blend.weight[part] != 0; part++)
        if (id_of(p, field, blend.material[part]) != *id)
            return r1_request_blend(problem, component, at, &blend);
    return KOSHI_OK;
}

static koshi_status paint_node(const painter *p, const r1_stack *stack, const int at[3]) {
    for (int component = 0; component < (p->any_magnetic ? 6 : 3); component++)
        KOSHI_TRY(paint_sample(p, stack, component, at));
    return KOSHI_OK;
}

/* Sealing looks a little further than a sample's own cell. */
static bool is_near(const painter *p, const region *r, const r1_solid *solid) {
    double from[3], to[3];
    for (int a = 0; a < 3; a++) {
        const r1_axis *axis = &p->problem->mesh.axes[a];
        from[a] = axis->nodes[koshi_max(0, r->low[a] - 1)] - p->margin;
        to[a] = axis->nodes[koshi_min(r->high[a], axis->cells)] + p->margin;
        const double beyond = solid->thin ? r1_cell_width(axis, r->low[a]) / 2 : 0;
        from[a] -= beyond, to[a] += beyond;
    }
    return r1_relate_box(solid, from, to) != R1_OUTSIDE;
}

/* Paints a region with the solids that may reach it. */
static koshi_status paint_region(painter *p, const region *r, int *numbers, int count) {
    double from[3], to[3];
    int size[3], longest = 0;
    for (int a = 0; a < 3; a++) {
        const r1_axis *axis = &p->problem->mesh.axes[a];
        from[a] = r1_position_of(axis, r->low[a] > 0, koshi_max(0, r->low[a] - 1)) - p->margin;
        to[a] = axis->nodes[koshi_min(r->high[a], axis->cells)] + p->margin;
        size[a] = r->high[a] - r->low[a];
        longest = size[a] > size[longest] ? a : longest;
    }
    int *kept = numbers + count;
    r1_stack stack = {p->problem->solids, kept};
    bool cut = false, filled = false, over_hollowed = false;
    for (const int *number = numbers; number < numbers + count; number++) {
        const r1_solid *solid = &stack.solids[*number];
        const r1_relation relation = r1_relate_box(solid, from, to);
        if (relation == R1_OUTSIDE) {
            if (count > 1 && (solid->thin || (over_hollowed && solid->material != KOSHI_CONDUCTOR)) &&
                is_near(p, r, solid))
                kept[stack.count++] = *number;
            continue;
        }
        cut = relation == R1_CUT;
        filled = filled || !cut;
        over_hollowed = solid->hollowed || (over_hollowed && cut);
        stack.count = cut ? stack.count : 0;
        kept[stack.count++] = *number;
    }
    if (!cut && filled) {
        fill(p, r, r1_stacked(&stack, 0)->material);
    } else if (cut && size[longest] == 1) {
        return paint_node(p, &stack, r->low);
    } else if (cut) {
        region lower = *r, upper = *r;
        size[longest] /= 2;
        lower.high[longest] = upper.low[longest] += size[longest];
        KOSHI_TRY(paint_region(p, &lower, kept, stack.count));
        return paint_region(p, &upper, kept, stack.count);
    }
    return KOSHI_OK;
}

/* Columns run along the axis that wasted least on the padding of the arrays' rows. */
static int column_axis(const r1_mesh *mesh) {
    int best = 2;
    double least = INFINITY;
    for (int a = 2; a >= 0; a--) {
        const r1_axis *axis = &mesh->axes[a];
        const int slots = koshi_max(1, axis->layers[0]) + axis->cells + 1 + axis->layers[1];
        const double waste =
            (double)(koshi_round_up(slots, 16) + 24) / slots * (axis->wall[0] == KOSHI_WALL_PERIODIC ? 1.2 : 1);
        if (waste < 0.97 * least)
            least = waste, best = a;
    }
    return best;
}

static koshi_status paint_columns(painter *p) {
    const r1_mesh *mesh = &p->problem->mesh;
    const int along = column_axis(mesh), solids = p->problem->model.geometry.count, first[3] = {0, 0, 0};
    int columns[3], *numbers;
    KOSHI_NEW(p->problem->model.scope.arena, numbers, (MOST_HALVINGS + 2) * (size_t)solids);
    for (int a = 0; a < 3; a++)
        columns[a] = a == along ? 1 : mesh->axes[a].cells / COLUMN_WIDTH + 1;
    KOSHI_FOR_BOX (column, first, columns) {
        region r;
        int count = 0;
        for (int a = 0; a < 3; a++) {
            r.low[a] = column[a] * COLUMN_WIDTH;
            r.high[a] = koshi_min(a == along ? INT32_MAX : r.low[a] + COLUMN_WIDTH, mesh->axes[a].cells + 1);
        }
        for (int s = 0; s < solids; s++) {
            const r1_solid *solid = &p->problem->solids[s];
            bool reaches = true;
            for (int a = 0; a < 3 && reaches; a++)
                reaches = r1_nearest(&mesh->axes[a], false, solid->low[a] - p->margin) - 2 < r.high[a] &&
                          r1_nearest(&mesh->axes[a], false, solid->high[a] + p->margin) + 2 >= r.low[a];
            numbers[count] = s;
            count += reaches;
        }
        KOSHI_TRY(paint_region(p, &r, numbers, count));
    }
    return KOSHI_OK;
}

/* Blends of the same materials whose responses agree to one part in `resolution` share a bin. */
static koshi_status find_bin(const r1_media *media, const r1_change *change, double resolution, koshi_catalogue *bins,
                             uint32_t *number) {
    const double complex response = 1e-9 + r1_blend_response(media, change->field, &change->blend);
    const float size = (float)log(cabs(response)), angle = (float)carg(response);
    int key[3] = {(int)(size * resolution + copysign(0.5, size)), (int)(angle * resolution + copysign(0.5, angle))};
    memcpy(&key[2], change->blend.material, sizeof key[2]);
    return koshi_catalogue_add(bins, key, number);
}

/* Finds the finest bins that the spare ids can hold, and gives the blends of each their mean. */
static koshi_status round_blends(r1_problem *problem, int field, int spare) {
    koshi_arena *arena = problem->model.scope.arena;
    r1_change *changes = problem->changes.items;
    koshi_catalogue bins;
    uint32_t *numbers;
    KOSHI_NEW(arena, numbers, problem->changes.count);
    double resolution = 1e5;
    for (bool is_too_fine = true; is_too_fine;) {
        bins = (koshi_catalogue){arena, 3 * sizeof(int)};
        is_too_fine = false;
        for (int n = 0; n < problem->changes.count && !is_too_fine; n++) {
            if (changes[n].field == field)
                KOSHI_TRY(find_bin(&problem->media, &changes[n], resolution, &bins, &numbers[n]));
            is_too_fine = (int)bins.count > spare && resolution >= 2;
        }
        resolution *= resolution > 2000 ? 0.1 : 0.8;
    }
    double(*sums)[R1_BLEND_PARTS + 1]; /* of each weight, and of the members */
    KOSHI_NEW(arena, sums, bins.count);
    for (int n = 0; n < problem->changes.count; n++)
        for (int part = 0; changes[n].field == field && part <= R1_BLEND_PARTS; part++)
            sums[numbers[n]][part] += part < R1_BLEND_PARTS ? changes[n].blend.weight[part] : 1;
    for (int n = 0; n < problem->changes.count; n++)
        for (int part = 0; changes[n].field == field && part < R1_BLEND_PARTS; part++)
            changes[n].blend.weight[part] = (float)(sums[numbers[n]][part] / sums[numbers[n]][R1_BLEND_PARTS]);
    return KOSHI_OK;
}

koshi_status r1_paint_shapes(r1_problem *problem, int kept_ids) {
    painter p = {problem, .slack = r1_mesh_slack(&problem->mesh), .margin = 5 * r1_mesh_slack(&problem->mesh)};
    for (int m = 0; m < problem->model.materials.count; m++)
        p.any_magnetic = p.any_magnetic || r1_material_is_magnetic(&problem->model.materials.items[m]);
    KOSHI_NEW(problem->model.scope.arena, problem->ids, r1_id_index(&problem->mesh, 6, (int[]){-1, -1, -1}));
    KOSHI_TRY(paint_columns(&p));
    for (int field = 0; field < 2; field++)
        KOSHI_TRY(round_blends(problem, field, R1_IDS - SPARE_IDS - kept_ids - problem->media.count[field]));
    r1_make_changes(problem, r1_id_for);
    return KOSHI_OK;
}
