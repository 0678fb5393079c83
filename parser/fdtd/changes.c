/* Changes to ids that are already painted. Declared in paint.h. */
#include "parser/fdtd/paint.h"

typedef struct {
    koshi_blend blend;
    int field;
} wish;

koshi_status koshi_wish_for(koshi_canvas *canvas, int component, const int at[3], const koshi_blend *blend,
                            koshi_turn turn) {
    koshi_change change = {koshi_canvas_index(canvas, component, at)};
    canvas->wishes.keys.arena = &canvas->scratch;
    canvas->wishes.keys.key_size = sizeof(wish);
    KOSHI_TRY(koshi_join_queue(&canvas->wishes, &(wish){*blend, component / 3}, turn, &change.wish));
    KOSHI_APPEND(&canvas->scratch, canvas->changes, canvas->change_count, change);
    return KOSHI_OK;
}

koshi_status koshi_grant_wishes(koshi_problem *problem, koshi_replies replies,
                                int (*choose)(koshi_media *media, int field, const koshi_blend *blend)) {
    koshi_archive order = {replies.items->arena};
    koshi_catalogue wishes = {order.arena, sizeof(wish)};
    KOSHI_TRY(koshi_merge_queues(replies.items, replies.count, &wishes));
    koshi_write_merged_keys(&order, &wishes);
    for (uint32_t number = 0; number < wishes.count; number++) {
        const wish *wanted = koshi_catalogue_key(&wishes, number);
        uint8_t id = (uint8_t)choose(&problem->media, wanted->field, &wanted->blend);
        KOSHI_ARCHIVE(&order, id);
    }
    return wishes.count ? koshi_ask(problem, koshi_make_changes, &order, &replies) : KOSHI_OK;
}

koshi_status koshi_make_changes(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    (void)answer;
    koshi_canvas *canvas = problem->canvas;
    if (canvas->change_count) {
        uint32_t count, *numbers;
        KOSHI_TRY(koshi_read_merged_keys(order, &canvas->wishes, &count, &numbers));
        const uint8_t *ids = koshi_archive_array(order, NULL, count, 1);
        KOSHI_TRY(order->status);
        for (const koshi_change *change = canvas->changes; change < canvas->changes + canvas->change_count; change++)
            canvas->ids[change->index] = ids[numbers[change->wish]];
    }
    koshi_tidy_canvas(canvas);
    return KOSHI_OK;
}

koshi_status koshi_apply_stamps(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    (void)answer;
    const koshi_canvas *canvas = problem->canvas;
    while (order->position < order->length) {
        koshi_stamp stamp;
        KOSHI_ARCHIVE(order, stamp);
        KOSHI_TRY(order->status);
        KOSHI_FOR_HELD (canvas, at, stamp.low, stamp.high)
            canvas->ids[koshi_canvas_index(canvas, stamp.component, at)] = (uint8_t)stamp.id;
    }
    return KOSHI_OK;
}
