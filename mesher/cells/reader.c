#include "mesher/cells/reader.h"

#include "common/numbers.h"
#include "mesher/cells/paint.h"

#include <string.h>

enum { SIDE = 16, MOST_TILES = 2048 };

typedef struct koshi_read_tile {
    int uniform[2];
    uint32_t (*numbers)[SIDE][SIDE][SIDE]; /* [component] */
} read_tile;

static void forget_tiles(koshi_cell_reader *reader) {
    koshi_arena_release(&reader->tile_arena);
    reader->places = (koshi_catalogue){&reader->tile_arena, 3 * sizeof(int)};
    reader->tiles = NULL;
}

void koshi_open_reader(const koshi_scene *scene, koshi_cell_reader *reader) {
    koshi_diagnostics *diag = scene->model->scope.arena->diag;
    *reader = (koshi_cell_reader){
        scene, {.diag = diag}, {.diag = diag}, {scene, &reader->arena}, {&reader->arena, sizeof(koshi_sample)}};
    forget_tiles(reader);
    for (int m = 0; m < scene->model->materials.count && reader->status == KOSHI_OK; m++) {
        const koshi_sample plain = koshi_plain_sample(m);
        reader->status = koshi_catalogue_add(&reader->samples, &plain, &(uint32_t){0});
    }
}

koshi_status koshi_close_reader(koshi_cell_reader *reader, koshi_status status) {
    koshi_arena_release(&reader->arena);
    koshi_arena_release(&reader->tile_arena);
    return reader->status == KOSHI_OK ? status
                                      : koshi_fail(reader->arena.diag, reader->status, KOSHI_NOWHERE,
                                                   "out of memory reading the cells round ports and wires");
}

static koshi_status paint_tile(koshi_cell_reader *reader, const int place[3], read_tile *tile) {
    const koshi_cells *cells = &reader->cells;
    koshi_slots nodes;
    for (int a = 0; a < 3; a++) {
        nodes.low[a] = place[a] * SIDE;
        nodes.high[a] = koshi_min(nodes.low[a] + SIDE, reader->scene->mesh->axes[a].cells + 1);
    }
    KOSHI_TRY(koshi_paint_cells(&reader->cells, nodes));
    *tile = (read_tile){{cells->uniform[0], cells->uniform[1]}};
    if (tile->uniform[0] >= 0)
        return KOSHI_OK;
    KOSHI_NEW(&reader->tile_arena, tile->numbers, 6);
    for (int component = 0; component < 6; component++)
        KOSHI_FOR_BOX (at, nodes.low, nodes.high) {
            uint32_t *number = &tile->numbers[component][at[0] % SIDE][at[1] % SIDE][at[2] % SIDE];
            *number = cells->numbers[koshi_cell_index(cells, component, at)];
            if (*number >= cells->plain_count)
                KOSHI_TRY(koshi_catalogue_add(&reader->samples, &cells->samples[*number], number));
        }
    return KOSHI_OK;
}

static koshi_status find_tile(koshi_cell_reader *reader, const int place[3], uint32_t *number) {
    if (koshi_catalogue_find(&reader->places, place, number))
        return KOSHI_OK;
    if (reader->places.count == MOST_TILES)
        forget_tiles(reader);
    KOSHI_TRY(koshi_catalogue_add(&reader->places, place, number));
    KOSHI_NEED(reader->tiles = koshi_reserve(&reader->tile_arena, reader->tiles, *number + 1, sizeof(read_tile)));
    return paint_tile(reader, place, &reader->tiles[*number]);
}

uint32_t koshi_read_number(koshi_cell_reader *reader, int component, const int at[3]) {
    uint32_t number = 0;
    if (reader->status == KOSHI_OK)
        reader->status = find_tile(reader, (int[]){at[0] / SIDE, at[1] / SIDE, at[2] / SIDE}, &number);
    if (reader->status != KOSHI_OK)
        return KOSHI_VACUUM;
    const read_tile *tile = &reader->tiles[number];
    return tile->numbers ? tile->numbers[component][at[0] % SIDE][at[1] % SIDE][at[2] % SIDE]
                         : (uint32_t)tile->uniform[component / 3];
}

koshi_sample koshi_numbered_sample(const koshi_cell_reader *reader, uint32_t number) {
    return reader->status == KOSHI_OK && number < reader->samples.count
               ? *(const koshi_sample *)koshi_catalogue_key(&reader->samples, number)
               : koshi_plain_sample(KOSHI_VACUUM);
}

bool koshi_conducts(koshi_cell_reader *reader, const int node[3], int axis, int step, bool gaps_count) {
    const koshi_mesh *mesh = reader->scene->mesh;
    int at[3] = {node[0], node[1], node[2]};
    at[axis] -= step < 0;
    for (int a = 0; a < 3; a++)
        if (at[a] < 0 || at[a] > mesh->axes[a].cells - (a == axis))
            return gaps_count && mesh->axes[a].wall[0] == KOSHI_WALL_PERIODIC;
    const koshi_sample edge = koshi_read_sample(reader, axis, at);
    return koshi_lies_in_pec_wall(mesh, axis, at) || koshi_sample_conducts(reader->scene->model, &edge, gaps_count);
}
