#include "solver/team/spread_plan.h"

#include "mesher/stages.h"
#include "solver/team/checksum.h"
#include "solver/team/scene_message.h"

#include <zlib.h>

typedef struct {
    koshi_spread *spread;
    koshi_problem *problem;
    koshi_arena scratch;
    koshi_archive *answers; /* [rank] */
    int ranks;
} leader;

static koshi_status tell_all(const leader *self, const koshi_archive *order) {
    KOSHI_TRY(order->status);
    for (int rank = 1; rank < self->ranks; rank++)
        koshi_team_send(self->spread->team, rank, order);
    return KOSHI_OK;
}

/* Takes the other ranks' answers, whatever came of the leader's own work. The first failure stands for all. */
static koshi_status gather(leader *self, koshi_status own) {
    for (int rank = 1; rank < self->ranks; rank++)
        self->answers[rank] = koshi_team_receive(self->spread->team, rank, &self->scratch);
    KOSHI_TRY(own);
    for (int rank = 1; rank < self->ranks; rank++)
        KOSHI_TRY(koshi_open_answer(self->spread->team, rank, &self->answers[rank]));
    return KOSHI_OK;
}

static koshi_status paint_blocks(leader *self, koshi_paint_order head, const koshi_progress *progress) {
    const koshi_problem *problem = self->problem;
    koshi_block_painter *own = &self->spread->own;
    koshi_archive order = koshi_start_order(&self->scratch, KOSHI_ORDER_PAINT);
    KOSHI_ARCHIVE(&order, head);
    KOSHI_TRY(
        koshi_archive_scene(&order, &(koshi_scene_message){problem->model, problem->mesh, problem->scene.fixtures}));
    KOSHI_TRY(tell_all(self, &order));
    koshi_free(&self->scratch, order.bytes);
    const koshi_status room =
        koshi_require_room_on_host(self->spread->team, head.bytes, self->scratch.diag, KOSHI_NOWHERE);
    KOSHI_TRY(
        gather(self, room == KOSHI_OK ? koshi_paint_own_block(own, &head, 0, &problem->scene, progress) : KOSHI_OK));
    KOSHI_TRY(room);
    for (int rank = 1; rank < self->ranks; rank++) {
        const uint8_t *seen = koshi_archive_place(&self->answers[rank], (size_t)problem->scene.geometry.count);
        for (int s = 0; seen && s < problem->scene.geometry.count; s++)
            own->block.seen[s] |= seen[s];
    }
    return KOSHI_OK;
}

static koshi_status list_media(leader *self, int precision, koshi_media *media) {
    koshi_archive order = koshi_start_order(&self->scratch, KOSHI_ORDER_LIST_MEDIA);
    KOSHI_ARCHIVE(&order, precision);
    KOSHI_TRY(koshi_start_media(&self->scratch, &self->problem->scene, precision, media));
    KOSHI_TRY(tell_all(self, &order));
    KOSHI_TRY(gather(self, koshi_add_media_of(&self->spread->own.block, media)));
    for (int rank = 1; rank < self->ranks; rank++)
        KOSHI_TRY(koshi_add_written_media(&self->answers[rank], media));
    return KOSHI_OK;
}

static koshi_status pack_blocks(leader *self, koshi_media *media) {
    koshi_spread *spread = self->spread;
    koshi_archive order = koshi_start_order(&self->scratch, KOSHI_ORDER_PACK);
    KOSHI_ARCHIVE(&order, media->precision);
    koshi_write_media(&order, media);
    KOSHI_TRY(tell_all(self, &order));
    KOSHI_TRY(gather(self, koshi_pack_own_block(&spread->own, media, &spread->checksum)));
    spread->checksum ^= koshi_checksum_of_length(&spread->own.whole);
    for (int rank = 1; rank < self->ranks; rank++) {
        uint32_t part = 0;
        KOSHI_ARCHIVE(&self->answers[rank], part);
        spread->checksum ^= part;
    }
    return KOSHI_OK;
}

static koshi_status lead(leader *self, koshi_paint_order head, const koshi_progress *progress) {
    koshi_media media;
    int precision = 0;
    KOSHI_NEW(&self->scratch, self->answers, self->ranks);
    KOSHI_TRY(paint_blocks(self, head, progress));
    do
        KOSHI_TRY(list_media(self, precision++, &media));
    while (!koshi_media_fit(&media));
    KOSHI_TRY(koshi_sort_media(&media));
    KOSHI_TRY(pack_blocks(self, &media));
    self->problem->spread = self->spread;
    return koshi_finish_plan(self->problem, &media, self->spread->own.block.seen);
}

koshi_status koshi_spread_problem(koshi_team *team, const koshi_division *division, int threads, double bytes,
                                  const koshi_progress *progress, koshi_problem *problem) {
    koshi_arena *arena = problem->model.scope.arena;
    leader self = {NULL, problem, {.diag = arena->diag}, .ranks = koshi_block_count(division)};
    KOSHI_NEW(arena, self.spread, 1);
    *self.spread = (koshi_spread){team, *division};
    const koshi_status status = lead(
        &self, (koshi_paint_order){(uintptr_t)self.spread, problem->plan.grid, *division, threads, bytes}, progress);
    koshi_close_painted_block(&self.spread->own.block);
    koshi_arena_release(&self.scratch);
    return status;
}

uint32_t koshi_ids_checksum(const koshi_problem *problem) {
    const koshi_grid *grid = &problem->plan.grid;
    return problem->spread ? problem->spread->checksum
                           : (uint32_t)crc32_z(0, problem->plan.ids, 6 * (size_t)grid->volume * koshi_id_bytes(grid));
}
