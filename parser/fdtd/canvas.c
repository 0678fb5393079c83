#include "parser/fdtd/canvas.h"

#include "common/numbers.h"

#include <string.h>
#include <zlib.h>

/* Slots of the block or its halo, and with either end of a periodic axis the other, which it is joined to. The last
 * cell counts as an end, because a wire on the first node scales it. */
static void measure_distances(const koshi_grid *grid, const koshi_block_place *place, int p, int share_end,
                              uint8_t *distance) {
    const int size = grid->size[p], first = grid->first[p], last = first + grid->cells[p];
    memset(distance, KOSHI_CANVAS_MARGIN + 1, (size_t)size + 1);
    memset(distance + place->share.low[p], 0, (size_t)(share_end - place->share.low[p]));
    for (int slot = place->extent.low[p]; slot < place->extent.high[p]; slot++)
        distance[koshi_home_of(grid, place, p, slot)] = 0;
    if (grid->periodic[p] && (distance[first] == 0 || distance[last] == 0 || distance[last - 1] == 0))
        distance[first] = distance[last] = 0;
    for (int slot = 1; slot < size; slot++)
        distance[slot] = (uint8_t)koshi_min(distance[slot], distance[slot - 1] + 1);
    for (int slot = size - 2; slot >= 0; slot--)
        distance[slot] = (uint8_t)koshi_min(distance[slot], distance[slot + 1] + 1);
}

static koshi_status lay_out_axis(koshi_canvas *canvas, const koshi_grid *grid, int a) {
    const koshi_axis *axis = &canvas->mesh->axes[a];
    const koshi_slots *share = &canvas->place.share;
    const int p = axis->plan_axis;
    /* The last block answers for the padding too. */
    const int end = share->high[p] == koshi_all_slots(grid).high[p] ? axis->slots : share->high[p];
    int *before, *nodes, size = 0;
    uint8_t *distance;
    KOSHI_NEW(canvas->arena, before, axis->slots + 1);
    KOSHI_NEW(canvas->arena, nodes, axis->slots + 1);
    KOSHI_NEW(canvas->arena, distance, axis->slots + 1);
    measure_distances(grid, &canvas->place, p, end, distance);
    for (int slot = 0; slot < axis->slots; before[++slot] = size)
        if (distance[slot] <= KOSHI_CANVAS_MARGIN)
            nodes[size++] = slot - axis->first;
    nodes[size] = INT32_MAX;
    canvas->axes[a] = (koshi_canvas_axis){
        size, before + axis->first, nodes, distance + axis->first, share->low[p] - axis->first, end - axis->first};
    return KOSHI_OK;
}

/* Rows are padded to a multiple of `alignment`. */
static koshi_status make_ids(koshi_canvas *canvas, int alignment) {
    canvas->volume = 1;
    for (int p = 2; p >= 0; p--) {
        koshi_canvas_axis *axis = &canvas->axes[koshi_model_axis(canvas->mesh, p)];
        axis->stride = canvas->volume;
        canvas->volume *= koshi_round_up(axis->size, p == 2 ? alignment : 1);
    }
    KOSHI_NEW(canvas->arena, canvas->ids, 6 * canvas->volume);
    return KOSHI_OK;
}

koshi_status koshi_open_canvas(koshi_problem *problem, const koshi_block_place *place, int threads) {
    koshi_arena *arena = problem->model.scope.arena;
    koshi_canvas *canvas;
    KOSHI_NEW(arena, canvas, 1);
    *canvas =
        (koshi_canvas){&problem->mesh, arena, *place, .threads = koshi_max(1, threads), .scratch.diag = arena->diag};
    KOSHI_NEW(arena, canvas->thread_scratch, canvas->threads);
    for (int a = 0; a < 3; a++)
        KOSHI_TRY(lay_out_axis(canvas, &problem->plan.grid, a));
    problem->canvas = canvas;
    return make_ids(canvas, 1);
}

void koshi_tidy_canvas(koshi_canvas *canvas) {
    if (!canvas)
        return;
    for (int thread = 0; thread < canvas->threads; thread++)
        koshi_arena_release(&canvas->thread_scratch[thread]);
    koshi_arena_release(&canvas->scratch);
    canvas->mixture = NULL;
    canvas->wishes = (koshi_queue){0};
    canvas->changes = NULL;
    canvas->change_count = 0;
}

/* Turns each axis of the canvas into the window's. `sources` gets, for each of its places, the offset that it had. */
static koshi_status crop_axes(koshi_canvas *canvas, const koshi_grid *whole, koshi_index *sources[3]) {
    for (int p = 0; p < 3; p++) {
        koshi_canvas_axis *axis = &canvas->axes[koshi_model_axis(canvas->mesh, p)];
        const int origin = canvas->place.extent.low[p], first = whole->first[p];
        axis->size = canvas->place.extent.high[p] - origin;
        KOSHI_NEW(&canvas->scratch, sources[p], axis->size);
        KOSHI_NEW(canvas->arena, axis->nodes, axis->size + 1);
        for (int place = 0; place < axis->size; place++) {
            sources[p][place] =
                axis->before[koshi_home_of(whole, &canvas->place, p, origin + place) - first] * axis->stride;
            axis->nodes[place] = origin + place - first;
        }
        axis->nodes[axis->size] = INT32_MAX;
        for (int slot = 0; slot <= whole->size[p]; slot++)
            axis->before[slot - first] = koshi_clamp(slot - origin, 0, axis->size);
    }
    return KOSHI_OK;
}

koshi_status koshi_crop_canvas(koshi_canvas *canvas, const koshi_grid *whole) {
    uint8_t *old = canvas->ids, *row;
    const koshi_index old_volume = canvas->volume;
    koshi_index *sources[3];
    koshi_tidy_canvas(canvas);
    KOSHI_TRY(crop_axes(canvas, whole, sources));
    KOSHI_TRY(make_ids(canvas, KOSHI_ROW_ALIGNMENT));
    const koshi_canvas_axis *axes[3];
    for (int p = 0; p < 3; p++)
        axes[p] = &canvas->axes[koshi_model_axis(canvas->mesh, p)];
    const size_t columns = (size_t)axes[2]->size, pitch = (size_t)axes[1]->stride;
    KOSHI_NEW(&canvas->scratch, row, pitch);
    uint8_t *next = canvas->ids;
    for (int plane = 0; plane < 6 * axes[0]->size; plane++)
        for (int j = 0; j < axes[1]->size; j++, next += pitch) {
            const uint8_t *from =
                old + plane / axes[0]->size * old_volume + sources[0][plane % axes[0]->size] + sources[1][j];
            if (!canvas->place.period[2])
                memcpy(row, from + sources[2][0], columns);
            for (size_t k = 0; canvas->place.period[2] && k < columns; k++)
                row[k] = from[sources[2][k]];
            memset(row + columns, row[columns - 1], pitch - columns);
            if (memcmp(next, row, pitch) != 0) /* pages of vacuum stay untouched */
                memcpy(next, row, pitch);
        }
    koshi_free(canvas->arena, old);
    koshi_tidy_canvas(canvas);
    return KOSHI_OK;
}

koshi_status koshi_ask(const koshi_problem *problem, koshi_chore *chore, const koshi_archive *order,
                       koshi_replies *out) {
    KOSHI_TRY(order->status);
    out->count = problem->crew ? koshi_block_count(&problem->crew->division) : 1;
    KOSHI_NEW(order->arena, out->items, out->count);
    if (problem->crew)
        return problem->crew->ask(problem->crew, chore, order, out->items);
    koshi_archive copy = *order;
    copy.reading = true;
    out->items->arena = order->arena;
    KOSHI_TRY(chore(problem, &copy, out->items));
    out->items->reading = true;
    return out->items->status;
}

int koshi_id_at(const koshi_problem *problem, int component, const int at[3]) {
    return problem->crew ? problem->crew->id_at(problem->crew, component, at)
                         : problem->canvas->ids[koshi_canvas_index(problem->canvas, component, at)];
}

bool koshi_face_is_metal(const koshi_problem *problem, int normal, const int at[3]) {
    const koshi_canvas *canvas = problem->canvas;
    for (int turn = 1; turn < 3; turn++)
        if (at[(normal + turn) % 3] < 0 || at[(normal + turn) % 3] >= problem->mesh.axes[(normal + turn) % 3].cells)
            return false;
    for (int turn = 1; turn < 3; turn++) {
        const int along = (normal + turn) % 3, across = 3 - normal - along;
        const uint8_t *edge = canvas->ids + koshi_canvas_index(canvas, along, at);
        if (!problem->media.metal[edge[0]] || !problem->media.metal[edge[canvas->axes[across].stride]])
            return false;
    }
    return true;
}

uint32_t koshi_ids_checksum(const koshi_problem *problem) {
    return problem->crew
               ? problem->crew->checksum
               : (uint32_t)crc32_z(0, problem->plan.ids,
                                   6 * (size_t)problem->plan.grid.volume * koshi_id_bytes(&problem->plan.grid));
}
