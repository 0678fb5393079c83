#include "kernels/fdtd/window.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <stdlib.h>
#include <string.h>

static int length_of(const koshi_block_place *place, int axis) {
    return place->extent.high[axis] - place->extent.low[axis];
}

static int padded_columns(const koshi_block_place *place) {
    return (int)koshi_round_up(length_of(place, 2), KOSHI_ROW_ALIGNMENT);
}

static int home_of(const koshi_window *window, int axis, int own_slot) {
    return koshi_home_of(&window->whole->grid, &window->place, axis, window->place.extent.low[axis] + own_slot);
}

static int halo_of(const koshi_block_place *place, int axis, int side) {
    return side ? place->extent.high[axis] - place->core.high[axis] : place->core.low[axis] - place->extent.low[axis];
}

static bool is_cut(const koshi_block_place *place, int axis, int side) {
    return halo_of(place, axis, side) > 0;
}

/* The padding repeats the last ids, so a box that reaches it goes on through it. */
static void cut_pole_box(koshi_window *window, int axis) {
    koshi_grid *grid = &window->plan.grid;
    const int length = length_of(&window->place, axis);
    int low = length, high = 0;
    for (int slot = 0; slot < length; slot++)
        if (koshi_in_pole_box(&window->whole->grid, axis, home_of(window, axis, slot))) {
            low = koshi_min(low, slot);
            high = slot + 1 < length ? slot + 1 : grid->size[axis];
        }
    grid->pole_low[axis] = low < high ? low : 0;
    grid->pole_size[axis] = koshi_max(0, high - low);
    grid->pole_count = low < high ? grid->pole_count : 0;
}

static void cut_grid(koshi_window *window) {
    const koshi_block_place *place = &window->place;
    koshi_grid *grid = &window->plan.grid;
    grid->used_columns = length_of(place, 2);
    grid->line_stride = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int origin = place->extent.low[axis], length = length_of(place, axis);
        const bool has_high_layer = grid->layer_high[axis] < koshi_min(grid->size[axis], place->extent.high[axis]);
        grid->size[axis] = axis == 2 ? padded_columns(place) : length;
        grid->first[axis] = place->mesh.low[axis] - origin;
        grid->cells[axis] = place->mesh.high[axis] - place->mesh.low[axis];
        grid->periodic[axis] = grid->periodic[axis] && !place->period[axis];
        for (int side = 0; side < 2; side++) {
            window->plan.halo[axis][side] = halo_of(place, axis, side);
            grid->mur[axis][side] = grid->mur[axis][side] && !is_cut(place, axis, side);
        }
        grid->layer_low[axis] = grid->layer_low[axis] ? koshi_max(0, grid->layer_low[axis] - origin) : 0;
        grid->layer_high[axis] = has_high_layer ? grid->layer_high[axis] - origin : grid->size[axis];
        grid->line_stride = koshi_max(grid->line_stride, (int)koshi_round_up(length, KOSHI_ROW_ALIGNMENT));
        cut_pole_box(window, axis);
    }
    koshi_lay_out_fields(grid);
}

/* As much is sent across a seam as is received. Empty if only rows are cut: nothing then travels during a step. */
static koshi_slots inner_slots(const koshi_window *window) {
    const koshi_block_place *place = &window->place;
    const koshi_slots all = koshi_all_slots(&window->plan.grid);
    koshi_slots inner = all;
    for (int axis = 0; axis < 2; axis++) {
        inner.low[axis] += 2 * halo_of(place, axis, 0);
        inner.high[axis] -= 2 * halo_of(place, axis, 1);
    }
    inner = koshi_common_slots(inner, all);
    return koshi_slot_count(inner) < koshi_slot_count(all) ? inner : (koshi_slots){0};
}

/* A zero metric closes each cut, so that nothing is read from beyond it. */
static koshi_status cut_lines(koshi_arena *arena, koshi_window *window) {
    const koshi_plan *whole = window->whole;
    const int stride = window->plan.grid.line_stride;
    float *lines;
    KOSHI_NEW(arena, lines, 3 * KOSHI_LINES * stride);
    for (int axis = 0; axis < 3; axis++) {
        const int length = length_of(&window->place, axis);
        float *own = lines + axis * KOSHI_LINES * stride;
        for (int line = 0; line < KOSHI_LINES; line++)
            for (int slot = 0; slot < stride; slot++)
                own[line * stride + slot] =
                    slot < length ? koshi_line(&whole->grid, &whole->tables, axis, line)[home_of(window, axis, slot)]
                    : line < KOSHI_LINE_DELAY ? 0
                                              : 1e9F;
        if (is_cut(&window->place, axis, 0))
            own[(KOSHI_LINE_METRIC + KOSHI_E) * stride] = 0;
        if (is_cut(&window->place, axis, 1))
            own[(KOSHI_LINE_METRIC + KOSHI_H) * stride + length - 1] = 0;
    }
    window->plan.tables.lines = lines;
    return KOSHI_OK;
}

typedef struct {
    koshi_edge edge; /* first, for koshi_compare_edges */
    int number;
} numbered_edge;

static koshi_status cut_edges(koshi_arena *arena, koshi_window *window) {
    const koshi_plan *whole = window->whole;
    const koshi_block_place *place = &window->place;
    numbered_edge *found = NULL;
    int count = 0, shift[3];
    for (int number = 0; number < whole->grid.edge_count; number++) {
        const koshi_slots home =
            koshi_home_slots(&whole->grid, place, koshi_whole_part(whole, KOSHI_PART_EDGES + number).box);
        for (int image = 0; image < KOSHI_IMAGES; image++) {
            if (!koshi_image_shift(place, image, shift))
                continue;
            const koshi_slots slot = koshi_shifted_slots(home, shift, 1);
            if (!koshi_slot_count(koshi_common_slots(slot, place->extent)))
                continue;
            numbered_edge copy = {whole->tables.edges[number],
                                  koshi_slot_count(koshi_common_slots(slot, place->core)) ? number : -1};
            for (int axis = 0; axis < 3; axis++)
                copy.edge.at[axis] = slot.low[axis] - place->extent.low[axis];
            KOSHI_APPEND(arena, found, count, copy);
        }
    }
    if (found)
        qsort(found, (size_t)count, sizeof *found, koshi_compare_edges);
    koshi_edge *edges;
    KOSHI_NEW(arena, edges, count);
    KOSHI_NEW(arena, window->edge_numbers, count);
    for (int e = 0; e < count; e++) {
        edges[e] = found[e].edge;
        window->edge_numbers[e] = found[e].number;
    }
    window->plan.tables.edges = edges;
    window->plan.grid.edge_count = count;
    return KOSHI_OK;
}

static koshi_status cut_monitors(koshi_arena *arena, koshi_window *window) {
    const koshi_plan *whole = window->whole;
    koshi_plan *plan = &window->plan;
    koshi_monitor *monitors;
    KOSHI_NEW(arena, monitors, whole->monitor_count);
    KOSHI_NEW(arena, window->monitor_of, whole->monitor_count);
    plan->monitors = monitors;
    plan->monitor_count = 0;
    plan->spectra_size = 0;
    for (int m = 0; m < whole->monitor_count; m++) {
        const koshi_slots box =
            koshi_common_slots(koshi_whole_part(whole, koshi_first_monitor_part(whole) + m).box, window->place.share);
        window->monitor_of[m] = koshi_slot_count(box) ? plan->monitor_count : -1;
        if (window->monitor_of[m] < 0)
            continue;
        koshi_monitor *own = &monitors[plan->monitor_count++];
        *own = whole->monitors[m];
        own->offset = plan->spectra_size;
        for (int axis = 0; axis < 3; axis++) {
            own->low[axis] = box.low[axis] - window->place.extent.low[axis];
            own->size[axis] = box.high[axis] - box.low[axis];
            if (llabs(whole->monitors[m].pair) == whole->grid.stride[axis])
                own->pair = whole->monitors[m].pair / whole->grid.stride[axis] * plan->grid.stride[axis];
        }
        plan->spectra_size += koshi_monitor_slots(own) * own->frequency_count;
    }
    /* Taking a sample rounds a GPU's ghosts, so every block takes them all, if only for a monitor of no frequencies. */
    if (whole->monitor_count && !plan->monitor_count)
        monitors[plan->monitor_count++] = (koshi_monitor){.size = {1, 1, 1}};
    return KOSHI_OK;
}

koshi_status koshi_cut_window(koshi_arena *arena, const koshi_plan *whole, const koshi_block_place *place,
                              koshi_window *out) {
    *out = (koshi_window){whole, *place, *whole};
    out->plan.ids = NULL;
    out->plan.readout = (koshi_readout){0};
    cut_grid(out);
    out->plan.inner = inner_slots(out);
    KOSHI_TRY(cut_lines(arena, out));
    KOSHI_TRY(cut_edges(arena, out));
    return cut_monitors(arena, out);
}

bool koshi_into_window(const koshi_window *window, koshi_piece *piece) {
    const koshi_plan *whole = window->whole, *plan = &window->plan;
    piece->box = koshi_shifted_slots(piece->box, window->place.extent.low, -1);
    if (piece->part >= koshi_first_monitor_part(whole)) {
        piece->part =
            koshi_first_monitor_part(plan) + window->monitor_of[piece->part - koshi_first_monitor_part(whole)];
    } else if (piece->part >= KOSHI_PART_EDGES) {
        koshi_edge wanted = whole->tables.edges[piece->part - KOSHI_PART_EDGES];
        memcpy(wanted.at, piece->box.low, sizeof wanted.at);
        const koshi_edge *own =
            bsearch(&wanted, plan->tables.edges, (size_t)plan->grid.edge_count, sizeof wanted, koshi_compare_edges);
        if (!own)
            return false;
        piece->part = KOSHI_PART_EDGES + (int)(own - plan->tables.edges);
    }
    return true;
}
