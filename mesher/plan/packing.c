#include "mesher/plan/packing.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

enum { CHUNK = 1 << 14 };

/* Samples that have a record. A list of chunks is never copied as it grows. */
typedef struct chunk {
    struct chunk *next;
    int count;
    koshi_index places[CHUNK]; /* among the ids */
    uint32_t media[CHUNK];
} chunk;

typedef struct koshi_found {
    koshi_arena arena;
    koshi_catalogue media[2]; /* by field, at the finest precision */
    chunk *chunks[2];
    uint16_t *ids[2]; /* of those media */
} found;

/* Some of the block's slots, which stand for a box of the mesh's nodes. */
typedef struct {
    koshi_painted_block *block;
    int shift[3];    /* from a node to its slot in the window, by the model's axes */
    int last_column; /* of the window; the padding repeats it */
} run;

static koshi_status add_place(found *own, int field, koshi_index place, uint32_t medium) {
    chunk *last = own->chunks[field];
    if (!last || last->count == CHUNK) {
        KOSHI_NEW(&own->arena, own->chunks[field], 1);
        own->chunks[field]->next = last;
        last = own->chunks[field];
    }
    last->places[last->count] = place;
    last->media[last->count++] = medium;
    return KOSHI_OK;
}

/* Pages of vacuum stay untouched. */
static koshi_status take_row(const run *r, const koshi_cells *cells, int component, const int at[3], found *own) {
    const koshi_mesh *mesh = cells->scene->mesh;
    const koshi_grid *grid = &r->block->grid;
    const int field = component / 3, rows = koshi_model_axis(mesh, 2), length = cells->core.high[rows] - at[rows];
    const int padded =
        at[rows] + r->shift[rows] + length > r->last_column ? grid->size[2] - at[rows] - r->shift[rows] : length;
    koshi_index place = koshi_plan_component(mesh, component) * grid->volume;
    for (int a = 0; a < 3; a++)
        place += (at[a] + r->shift[a]) * grid->stride[mesh->axes[a].plan_axis];
    uint8_t *ids = (uint8_t *)r->block->ids + place;
    if (cells->uniform[field] >= 0) {
        memset(ids, cells->uniform[field], (size_t)padded);
        return KOSHI_OK;
    }
    const uint32_t *numbers = cells->numbers + koshi_cell_index(cells, component, at);
    const koshi_sample *known = NULL;
    uint32_t medium = 0;
    for (int n = 0; n < padded; n++) {
        const uint32_t number = numbers[koshi_min(n, length - 1)];
        if (number < cells->plain_count) {
            if (number != KOSHI_VACUUM)
                ids[n] = (uint8_t)number;
            continue;
        }
        if (!known || memcmp((const char *)known, (const char *)&cells->samples[number], sizeof *known) != 0) {
            const koshi_medium_key key = koshi_medium_of(cells->scene, field, known = &cells->samples[number]);
            KOSHI_TRY(koshi_catalogue_add(&own->media[field], &key, &medium));
        }
        KOSHI_TRY(add_place(own, field, place + n, medium));
    }
    return KOSHI_OK;
}

static koshi_status take_tile(void *context, const koshi_cells *cells, int thread) {
    const run *r = context;
    koshi_slots starts = cells->core;
    const int rows = koshi_model_axis(cells->scene->mesh, 2);
    starts.high[rows] = starts.low[rows] + 1;
    for (int component = 0; component < 6; component++)
        if (cells->uniform[component / 3] != KOSHI_VACUUM)
            KOSHI_FOR_BOX (at, starts.low, starts.high)
                KOSHI_TRY(take_row(r, cells, component, at, &r->block->found[thread]));
    return KOSHI_OK;
}

koshi_status koshi_paint_block(const koshi_painter *painter, const koshi_grid *whole, const koshi_block_place *place,
                               koshi_painted_block *out) {
    const koshi_mesh *mesh = painter->scene->mesh;
    const koshi_slots *extent = &place->extent;
    koshi_arena *arena = painter->scene->model->scope.arena;
    *out = (koshi_painted_block){painter->scene, arena, koshi_max(1, painter->threads)};
    for (int p = 0; p < 3; p++)
        out->grid.size[p] = (int)koshi_round_up(extent->high[p] - extent->low[p], p == 2 ? KOSHI_ROW_ALIGNMENT : 1);
    koshi_lay_out_fields(&out->grid);
    KOSHI_NEW(arena, out->seen, painter->scene->geometry.count);
    KOSHI_NEED(out->ids = koshi_allocate(arena, 6 * (size_t)out->grid.volume, 1));
    KOSHI_NEW(arena, out->found, out->threads);
    for (found *own = out->found; own < out->found + out->threads; own++)
        own->media[KOSHI_E] = own->media[KOSHI_H] = (koshi_catalogue){&own->arena, sizeof(koshi_medium_key)};

    /* Round a ring, the halo holds images of the slots at the other end. */
    const koshi_slots home = koshi_home_slots(whole, place, koshi_all_slots(whole));
    for (int image = 0, shift[3]; image < KOSHI_IMAGES; image++) {
        if (!koshi_image_shift(place, image, shift))
            continue;
        const koshi_slots slots = koshi_common_slots(home, koshi_shifted_slots(*extent, shift, -1));
        koshi_slots nodes;
        run r = {out, .last_column = extent->high[2] - extent->low[2] - 1};
        for (int a = 0; a < 3; a++) {
            const int p = mesh->axes[a].plan_axis;
            nodes.low[a] = slots.low[p] - whole->first[p];
            nodes.high[a] = slots.high[p] - whole->first[p];
            r.shift[a] = whole->first[p] + shift[p] - extent->low[p];
        }
        KOSHI_TRY(koshi_paint_tiles(&(koshi_painter){painter->scene, out->threads, painter->progress, out->seen}, nodes,
                                    take_tile, &r));
    }
    return KOSHI_OK;
}

static koshi_medium_key key_of(const found *own, int field, uint32_t medium) {
    return *(const koshi_medium_key *)koshi_catalogue_key(&own->media[field], medium);
}

koshi_status koshi_add_media_of(const koshi_painted_block *block, koshi_media *media) {
    for (const found *own = block->found; own < block->found + block->threads; own++)
        for (int field = 0; field < 2; field++)
            for (uint32_t medium = 0; medium < own->media[field].count && koshi_media_fit(media); medium++)
                KOSHI_TRY(koshi_add_medium(media, field, key_of(own, field, medium)));
    return KOSHI_OK;
}

static koshi_status widen_ids(koshi_painted_block *block) {
    const uint8_t *narrow = block->ids;
    uint16_t *wide;
    KOSHI_NEW(block->arena, wide, 6 * block->grid.volume);
    for (koshi_index n = 0; n < 6 * block->grid.volume; n++)
        if (narrow[n] != KOSHI_VACUUM)
            wide[n] = narrow[n];
    koshi_free(block->arena, block->ids);
    block->ids = wide;
    return KOSHI_OK;
}

typedef struct {
    koshi_painted_block *block;
    const koshi_media *media;
} packer;

static void pack_found(void *context, int64_t number, int thread) {
    (void)thread;
    const packer *p = context;
    const found *own = &p->block->found[number];
    for (int field = 0; field < 2; field++) {
        for (uint32_t medium = 0; medium < own->media[field].count; medium++)
            own->ids[field][medium] = (uint16_t)koshi_id_of(p->media, field, key_of(own, field, medium));
        for (const chunk *c = own->chunks[field]; c; c = c->next)
            for (int n = 0; n < c->count; n++)
                koshi_set_id(&p->block->grid, p->block->ids, 0, c->places[n], own->ids[field][c->media[n]]);
    }
}

koshi_status koshi_pack_ids(koshi_painted_block *block, const koshi_media *media) {
    block->grid.id_count = koshi_id_count(media);
    if (koshi_has_wide_ids(&block->grid))
        KOSHI_TRY(widen_ids(block));
    for (found *own = block->found; own < block->found + block->threads; own++)
        for (int field = 0; field < 2; field++)
            KOSHI_NEW(block->arena, own->ids[field], own->media[field].count);
    koshi_parallel_for(block->threads, block->threads, pack_found, &(packer){block, media});
    return KOSHI_OK;
}

void koshi_close_painted_block(koshi_painted_block *block) {
    for (int thread = 0; block->found && thread < block->threads; thread++) {
        koshi_arena_release(&block->found[thread].arena);
        for (int field = 0; field < 2; field++)
            koshi_free(block->arena, block->found[thread].ids[field]);
    }
    koshi_free(block->arena, block->found);
    block->found = NULL;
}
