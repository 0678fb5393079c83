#include "kernels/fdtd/cuda/tile_lists.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/sample.h"

/* Both of the plan's lists run by rising slot. */
typedef struct {
    koshi_index slot;
    int component, id;
} listed;

static listed listed_at(const koshi_plan *plan, int list, int number) {
    if (list == KOSHI_TILE_EDGES)
        return (listed){koshi_slot(&plan->grid, plan->tables.edges[number].at), plan->tables.edges[number].component};
    const koshi_skin_sample *sample = &plan->skin[number];
    return (listed){sample->row * plan->grid.stride[1] + sample->column, 3 + sample->axis, sample->id};
}

static int length_of(const koshi_plan *plan, int list) {
    return list == KOSHI_TILE_EDGES ? plan->grid.edge_count : plan->grid.skin_count;
}

/* The number of the first that does not lie before a slot. */
static int find(const koshi_plan *plan, int list, koshi_index slot) {
    int first = 0;
    for (int end = length_of(plan, list); first < end;) {
        const int middle = first + (end - first) / 2;
        if (listed_at(plan, list, middle).slot < slot)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Adds a row of a tile to `count` entries, which are only counted if `entries` is NULL. Across a seam, the row is
 * several runs of the grid's. */
static int list_row(const koshi_tiling *tiling, const koshi_pipeline_job *tile, int list, int i, int j,
                    koshi_tile_entry *entries, int count) {
    const koshi_plan *plan = tiling->plan;
    const koshi_grid *grid = &plan->grid;
    const int first = KOSHI_QUAD * tile->corner[2], end = first + KOSHI_QUAD * tile->size[2];
    for (int k = first, run; k < end; k += run) {
        const int home = koshi_home_slot(grid, 2, k);
        const koshi_index slot = koshi_slot(grid, (int[]){i, koshi_home_slot(grid, 1, j), home});
        run = grid->periodic[2] ? koshi_min(end - k, koshi_wall_node(grid, 2, 1) - home) : end - k;
        for (int number = find(plan, list, slot);
             number < length_of(plan, list) && listed_at(plan, list, number).slot < slot + run; number++, count++) {
            const listed own = listed_at(plan, list, number);
            const int column = k + (int)(own.slot - slot), n = column - first;
            const int place = koshi_seat_place(
                tiling->threads[tile->first_seat + (j - tile->corner[1]) * tile->size[2] + n / KOSHI_QUAD]);
            const bool stores = home == k && j >= tile->low[1] && j < tile->high[1] &&
                                column >= KOSHI_QUAD * tile->low[2] && column < KOSHI_QUAD * tile->high[2];
            if (entries)
                entries[count] =
                    (koshi_tile_entry){(unsigned short)(KOSHI_QUAD * (place + 32 * own.component) + n % KOSHI_QUAD),
                                       (unsigned short)own.id, stores ? number : ~number};
        }
    }
    return count;
}

typedef struct {
    const koshi_tiling *tiling;
    koshi_tile_lists *lists;
} lister;

/* Until there is room for the entries, `first` takes their counts. */
static void list_tile(void *context, int64_t number, int thread) {
    (void)thread;
    const lister *l = context;
    const koshi_plan *plan = l->tiling->plan;
    const koshi_pipeline_job *tile = &l->tiling->tiles[number];
    for (int plane = tile->corner[0]; plane < tile->corner[0] + tile->size[0]; plane++)
        for (int list = 0; list < KOSHI_TILE_LISTS; list++) {
            const int i = koshi_home_slot(&plan->grid, 0, plane);
            if (find(plan, list, i * plan->grid.stride[0]) == find(plan, list, (i + 1) * plan->grid.stride[0]))
                continue;
            int *first = &l->lists->first[KOSHI_TILE_LISTS * koshi_tile_plane(tile, plane) + list];
            int count = l->lists->entries ? *first : 0;
            for (int j = tile->corner[1]; j < tile->corner[1] + tile->size[1]; j++)
                count = list_row(l->tiling, tile, list, i, j, l->lists->entries, count);
            *first = l->lists->entries ? *first : count;
        }
}

koshi_status koshi_list_for_tiles(koshi_arena *arena, const koshi_tiling *tiling, int threads, koshi_tile_lists *out) {
    *out = (koshi_tile_lists){0};
    lister l = {tiling, out};
    KOSHI_NEW(arena, out->first, KOSHI_TILE_LISTS * tiling->plane_count + 1);
    koshi_parallel_for(threads, tiling->tile_count, list_tile, &l);
    for (int n = 0; n <= KOSHI_TILE_LISTS * tiling->plane_count; n++) {
        const int count = out->first[n];
        out->most[n % KOSHI_TILE_LISTS] = koshi_max(out->most[n % KOSHI_TILE_LISTS], count);
        out->first[n] = out->count;
        out->count += count;
    }
    KOSHI_NEW(arena, out->entries, out->count);
    koshi_parallel_for(threads, tiling->tile_count, list_tile, &l);
    return KOSHI_OK;
}
