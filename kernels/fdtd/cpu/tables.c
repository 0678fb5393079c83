#include "kernels/fdtd/cpu/tables.h"

#include "common/numbers.h"
#include "common/switches.h"
#include "kernels/fdtd/sample.h"

/* Whether the field in the slots at `slot` along an axis stays zero, as on and behind a conducting wall: no difference
 * along the axis reaches them, and they have no source. Or else they are Mur's ghosts, which their neighbours set. */
static bool is_idle(const koshi_plan *plan, int axis, int slot) {
    const koshi_grid *grid = &plan->grid;
    if (grid->mur[axis][0] && slot == koshi_ghost_slot(grid, axis, 0))
        return true;
    for (int field = 0; field < 2; field++)
        if (koshi_line(grid, &plan->tables, axis, KOSHI_LINE_METRIC + field)[slot] != 0)
            return false;
    for (int line = 0; line < 2 * grid->wave_count; line++)
        if (koshi_line(grid, &plan->tables, axis, KOSHI_LINE_DELAY + line)[slot] < 1e8F)
            return false;
    for (int e = 0; e < grid->edge_count; e++)
        if (plan->tables.edges[e].at[axis] == slot)
            return false;
    return true;
}

static koshi_slots live_slots(const koshi_plan *plan, int lanes) {
    const koshi_grid *grid = &plan->grid;
    koshi_slots live = koshi_all_slots(grid);
    for (int axis = 0; axis < 3; axis++) {
        while (live.high[axis] > 1 && is_idle(plan, axis, live.high[axis] - 1))
            live.high[axis]--;
        while (live.low[axis] + 1 < live.high[axis] && is_idle(plan, axis, live.low[axis]))
            live.low[axis]++;
        if (axis < 2 && grid->periodic[axis]) {
            live.low[axis] = koshi_wall_node(grid, axis, 0);
            live.high[axis] = koshi_wall_node(grid, axis, 1);
        }
    }
    live.low[2] = 0;
    live.high[2] = (int)koshi_round_up(live.high[2], lanes);
    return live;
}

static koshi_status tabulate_axis(koshi_stepper *stepper, int field, int axis, koshi_axis_tables *out) {
    const koshi_grid *grid = &stepper->plan.grid;
    const float *loss = koshi_line(grid, &stepper->plan.tables, axis, KOSHI_LINE_LOSS + field),
                *shift = koshi_line(grid, &stepper->plan.tables, axis, KOSHI_LINE_SHIFT + field);
    const int room = koshi_max(256, grid->size[axis]); /* blocks are aligned from a kilobyte on */
    out->metric = koshi_line(grid, &stepper->plan.tables, axis, KOSHI_LINE_METRIC + field);
    KOSHI_NEW(&stepper->arena, out->decay, room);
    KOSHI_NEW(&stepper->arena, out->drive, room);
    for (int slot = 0; slot < grid->size[axis]; slot++) {
        out->decay[slot] = 1 / (1 + loss[slot] + shift[slot]);
        out->drive[slot] = loss[slot] * out->decay[slot] * out->metric[slot];
    }
    return KOSHI_OK;
}

/* Mur's ratio for the ghost of h beside E's component `across`, in the slot of the wall that lies opposite `at`. */
static float wall_ratio(const koshi_plan *plan, int axis, int side, int across, const int at[3]) {
    const koshi_grid *grid = &plan->grid;
    const int node = koshi_wall_node(grid, axis, side);
    const int id = koshi_id(plan, across, koshi_slot(grid, at) + (node - at[axis]) * grid->stride[axis]);
    return koshi_mur_ratio(plan->tables.media[id].wall_speed,
                           koshi_line(grid, &plan->tables, axis, KOSHI_LINE_METRIC + KOSHI_E)[node]);
}

static koshi_status tabulate_wall(koshi_stepper *stepper, int axis, int side, koshi_cpu_tables *out) {
    const koshi_grid *grid = &stepper->plan.grid;
    koshi_slots face = {{0, 0, 0}, {grid->size[0], grid->size[1], grid->size[2]}};
    face.high[axis] = 1;
    out->has_mur = true;
    if (axis < 2)
        KOSHI_NEW(&stepper->arena, out->side_ratios[axis][side], 2 * koshi_slot_count(face));
    else if (!out->row_ends)
        KOSHI_NEW(&stepper->arena, out->row_ends, koshi_slot_count(face));
    KOSHI_FOR_BOX (at, face.low, face.high)
        for (int turn = 0; turn < 2; turn++) {
            float *ratio = axis < 2 ? &out->side_ratios[axis][side][(2 * at[1 - axis] + turn) * grid->stride[1] + at[2]]
                                    : &out->row_ends[(koshi_index)at[0] * grid->size[1] + at[1]].ratio[side][turn];
            *ratio = wall_ratio(&stepper->plan, axis, side, (axis + 2 - turn) % 3, at);
        }
    return KOSHI_OK;
}

/* Turns a count for each row, held one place further on, into the number of each row's first. */
static void accumulate(const koshi_grid *grid, int *first) {
    for (int row = 0; row < grid->size[0] * grid->size[1]; row++)
        first[row + 1] += first[row];
}

static koshi_status tabulate_skin(koshi_stepper *stepper, koshi_cpu_tables *out) {
    const koshi_plan *plan = &stepper->plan;
    const koshi_grid *grid = &plan->grid;
    const int pairs = (grid->skin_pole_count + 1) / 2;
    KOSHI_NEW(&stepper->arena, out->first_skin, grid->size[0] * grid->size[1] + 1);
    KOSHI_NEW(&stepper->arena, out->skin_pairs, grid->id_count * pairs);
    KOSHI_NEW(&stepper->arena, out->skin_media, grid->id_count);
    for (int n = 0; n < grid->skin_count; n++)
        out->first_skin[plan->skin[n].row + 1]++;
    accumulate(grid, out->first_skin);
    for (int id = 0; id < grid->id_count; id++) {
        const koshi_pole *poles = plan->skin_poles + id * grid->skin_pole_count;
        out->skin_media[id][0] = plan->tables.media[grid->id_count + id].gain;
        for (int p = 0; p < grid->skin_pole_count && poles[p].used; p++) {
            koshi_pole_pair *pair = &out->skin_pairs[id * pairs + p / 2];
            out->skin_media[id][1] += poles[p].direct;
            for (int value = 0, lane = 2 * (p % 2); value < 2; value++, lane++) {
                pair->own[lane] = poles[p].change[value][value];
                pair->other[lane] = poles[p].change[value][1 - value];
                pair->drive[lane] = poles[p].drive[value];
                pair->out[lane] = poles[p].out[value];
            }
        }
    }
    return KOSHI_OK;
}

static koshi_status tabulate_edges(koshi_stepper *stepper, koshi_cpu_tables *out) {
    const koshi_grid *grid = &stepper->plan.grid;
    KOSHI_NEW(&stepper->arena, out->first_edge, grid->size[0] * grid->size[1] + 1);
    KOSHI_NEW(&stepper->arena, out->stencils, grid->edge_count);
    for (int e = 0; e < grid->edge_count; e++) {
        const koshi_edge *edge = &stepper->plan.tables.edges[e];
        const koshi_index slot = grid->origin + koshi_slot(grid, edge->at);
        koshi_edge_stencil *stencil = &out->stencils[e];
        out->first_edge[edge->at[0] * grid->size[1] + edge->at[1] + 1]++;
        stencil->own = slot + edge->component * grid->component_stride;
        for (int term = 0; term < 2; term++) {
            const int axis = (edge->component + 1 + term) % 3, source = 3 - edge->component - axis;
            const float metric = out->axes[KOSHI_E][axis].metric[edge->at[axis]];
            stencil->weight[term] = term ? -metric : metric;
            stencil->at[2 * term] = slot + (3 + source) * grid->component_stride;
            stencil->at[2 * term + 1] = stencil->at[2 * term] - grid->stride[axis];
        }
    }
    accumulate(grid, out->first_edge);
    return KOSHI_OK;
}

koshi_status koshi_make_cpu_tables(koshi_host_fields *host, int lanes, koshi_cpu_tables *out) {
    enum { CHUNK_SLOTS = 8192 }; /* long streams count for more than the first-level cache */
    koshi_stepper *stepper = &host->stepper;
    const koshi_grid *grid = &stepper->plan.grid;
    *out = (koshi_cpu_tables){host, live_slots(&stepper->plan, lanes),
                              koshi_max(1, koshi_switch_number(KOSHI_SWITCH_CPU_CHUNK, CHUNK_SLOTS) / grid->size[2])};
    KOSHI_TRY(koshi_list_patterns(&stepper->arena, &stepper->plan, lanes, &out->patterns));
    stepper->bytes += out->patterns.bytes;
    for (int axis = 0; axis < 3; axis++)
        for (int n = 0; n < 2; n++) {
            KOSHI_TRY(tabulate_axis(stepper, n, axis, &out->axes[n][axis]));
            if (grid->mur[axis][n])
                KOSHI_TRY(tabulate_wall(stepper, axis, n, out));
        }
    if (grid->skin_count)
        KOSHI_TRY(tabulate_skin(stepper, out));
    return grid->edge_count ? tabulate_edges(stepper, out) : KOSHI_OK;
}
