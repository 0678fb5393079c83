#include "solver/team/painter.h"

#include "common/system.h"
#include "solver/team/checksum.h"
#include "solver/team/scene_message.h"

void koshi_write_media(koshi_archive *archive, const koshi_media *media) {
    for (int field = 0; field < 2; field++) {
        uint32_t count = media->keys[field].count;
        KOSHI_ARCHIVE(archive, count);
        koshi_archive_bytes(archive, media->keys[field].keys, count * sizeof(koshi_medium_key));
    }
}

koshi_status koshi_add_written_media(koshi_archive *archive, koshi_media *media) {
    for (int field = 0; field < 2; field++) {
        uint32_t count = 0;
        KOSHI_ARCHIVE(archive, count);
        for (uint32_t n = 0; n < count; n++) {
            koshi_medium_key key;
            KOSHI_ARCHIVE(archive, key);
            KOSHI_TRY(archive->status);
            KOSHI_TRY(koshi_add_medium(media, field, key));
        }
    }
    return archive->status;
}

koshi_status koshi_paint_own_block(koshi_block_painter *painter, const koshi_paint_order *order, int rank,
                                   const koshi_scene *scene, const koshi_progress *progress) {
    painter->owner = order->owner;
    painter->whole = order->whole;
    painter->place = koshi_place_block(&order->whole, &order->division, rank);
    return koshi_paint_block(&(koshi_painter){scene, order->threads, progress}, &order->whole, &painter->place,
                             &painter->block);
}

koshi_status koshi_pack_own_block(koshi_block_painter *painter, const koshi_media *media, uint32_t *checksum) {
    KOSHI_TRY(koshi_pack_ids(&painter->block, media));
    koshi_close_painted_block(&painter->block);
    painter->whole.id_count = koshi_id_count(media);
    *checksum = koshi_checksum_part(&painter->whole, &painter->place, painter->block.ids);
    return KOSHI_OK;
}

koshi_status koshi_require_owner(const koshi_block_painter *painter, uint64_t owner, koshi_diagnostics *diag) {
    return painter->owner == owner
               ? KOSHI_OK
               : koshi_fail(diag, KOSHI_EDEVICE, KOSHI_NOWHERE,
                            "this model's block has made way for another's, which is a fault in koshi; report it");
}

koshi_status koshi_require_room_on_host(const koshi_team *team, double bytes, koshi_diagnostics *diag,
                                        koshi_position where) {
    const double needed = team->seats * bytes, supply = koshi_available_memory();
    return needed <= supply ? KOSHI_OK
                            : koshi_refuse(diag, where,
                                           "the %d %ss on this machine need %.3g GB, but it has %.3g GB; use more "
                                           "machines, or a coarser mesh",
                                           team->seats, team->noun, needed / 1e9, supply / 1e9);
}

static koshi_status paint(const koshi_team *team, koshi_block_painter *painter, koshi_archive *order,
                          koshi_archive *answer) {
    koshi_paint_order head = {0};
    koshi_scene_message *message;
    koshi_scene *scene;
    koshi_geometry geometry;
    koshi_release_painter(painter);
    KOSHI_ARCHIVE(order, head);
    KOSHI_TRY(koshi_require_room_on_host(team, head.bytes, painter->arena.diag, KOSHI_NOWHERE));
    KOSHI_NEW(&painter->arena, message, 1);
    KOSHI_NEW(&painter->arena, scene, 1);
    koshi_archive lasting = *order;
    lasting.arena = &painter->arena;
    KOSHI_TRY(koshi_archive_scene(&lasting, message));
    KOSHI_TRY(koshi_make_geometry(&message->model, &geometry));
    KOSHI_TRY(koshi_make_scene(&message->model, &geometry, &message->mesh, scene));
    scene->fixtures = message->fixtures;
    KOSHI_TRY(koshi_paint_own_block(painter, &head, team->rank, scene, NULL));
    koshi_archive_bytes(answer, painter->block.seen, (size_t)geometry.count);
    return KOSHI_OK;
}

static koshi_status list_or_pack(koshi_block_painter *painter, koshi_order number, koshi_archive *order,
                                 koshi_archive *answer) {
    koshi_media media;
    int precision = 0;
    uint32_t checksum;
    KOSHI_ARCHIVE(order, precision);
    KOSHI_TRY(koshi_start_media(order->arena, painter->block.scene, precision, &media));
    if (number == KOSHI_ORDER_LIST_MEDIA) {
        KOSHI_TRY(koshi_add_media_of(&painter->block, &media));
        koshi_write_media(answer, &media);
        return KOSHI_OK;
    }
    KOSHI_TRY(koshi_add_written_media(order, &media));
    KOSHI_TRY(koshi_pack_own_block(painter, &media, &checksum));
    KOSHI_ARCHIVE(answer, checksum);
    return KOSHI_OK;
}

void koshi_serve_as_painter(koshi_team *team, koshi_block_painter *painter, koshi_order number, koshi_archive *order) {
    koshi_archive answer = koshi_start_answer(order->arena, KOSHI_OK, false);
    koshi_status status = number == KOSHI_ORDER_PAINT ? paint(team, painter, order, &answer)
                                                      : list_or_pack(painter, number, order, &answer);
    status = status == KOSHI_OK ? answer.status : status;
    answer = status == KOSHI_OK ? answer : koshi_start_answer(order->arena, status, false);
    koshi_team_send(team, 0, &answer);
}

void koshi_release_painter(koshi_block_painter *painter) {
    koshi_close_painted_block(&painter->block);
    koshi_arena_release(&painter->arena);
    painter->owner = 0;
}
