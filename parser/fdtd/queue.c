#include "parser/fdtd/queue.h"

#include <stdlib.h>

static int compare_turns(const void *left, const void *right) {
    const koshi_turn *a = left, *b = right;
    return a->major != b->major ? (a->major > b->major) - (a->major < b->major)
                                : (a->minor > b->minor) - (a->minor < b->minor);
}

koshi_status koshi_join_queue(koshi_queue *queue, const void *key, koshi_turn turn, uint32_t *number) {
    uint32_t known = queue->keys.count;
    KOSHI_TRY(koshi_catalogue_add(&queue->keys, key, number));
    if (*number == known)
        KOSHI_APPEND(queue->keys.arena, queue->turns, known, turn);
    else if (compare_turns(&turn, &queue->turns[*number]) < 0)
        queue->turns[*number] = turn;
    return KOSHI_OK;
}

void koshi_write_merged_keys(koshi_archive *order, const koshi_catalogue *merged) {
    uint32_t count = merged->count;
    KOSHI_ARCHIVE(order, count);
    koshi_archive_array(order, merged->keys, count, merged->key_size);
}

/* NULL after a failure. */
static const char *read_keys(koshi_archive *archive, size_t key_size, uint32_t *count) {
    *count = 0;
    KOSHI_ARCHIVE(archive, *count);
    return koshi_archive_array(archive, NULL, *count, key_size);
}

void koshi_write_queue(koshi_archive *answer, const koshi_queue *queue) {
    koshi_write_merged_keys(answer, &queue->keys);
    koshi_archive_array(answer, queue->turns, queue->keys.count, sizeof *queue->turns);
}

koshi_status koshi_merge_queues(koshi_archive *answers, int count, koshi_catalogue *merged) {
    koshi_queue all = {*merged};
    uint32_t length, number;
    for (koshi_archive *answer = answers; answer < answers + count; answer++) {
        const char *keys = read_keys(answer, merged->key_size, &length);
        const koshi_turn *turns = koshi_archive_array(answer, NULL, length, sizeof *turns);
        KOSHI_TRY(answer->status);
        for (uint32_t n = 0; n < length; n++)
            KOSHI_TRY(koshi_join_queue(&all, keys + n * merged->key_size, turns[n], &number));
    }
    struct {
        koshi_turn turn; /* first, for compare_turns */
        uint32_t number;
    } * sorted;
    KOSHI_NEW(merged->arena, sorted, all.keys.count);
    for (uint32_t n = 0; all.turns && n < all.keys.count; n++)
        sorted[n].turn = all.turns[sorted[n].number = n];
    qsort(sorted, all.keys.count, sizeof *sorted, compare_turns);
    for (uint32_t n = 0; n < all.keys.count; n++)
        KOSHI_TRY(koshi_catalogue_add(merged, koshi_catalogue_key(&all.keys, sorted[n].number), &number));
    return KOSHI_OK;
}

koshi_status koshi_read_merged_keys(koshi_archive *order, const koshi_queue *queue, uint32_t *count,
                                    uint32_t **numbers) {
    const char *keys = read_keys(order, queue->keys.key_size, count);
    KOSHI_TRY(order->status);
    KOSHI_NEW(queue->keys.arena, *numbers, queue->keys.count);
    for (uint32_t n = 0, own; n < *count; n++)
        if (koshi_catalogue_find(&queue->keys, keys + n * queue->keys.key_size, &own))
            (*numbers)[own] = n;
    return KOSHI_OK;
}
