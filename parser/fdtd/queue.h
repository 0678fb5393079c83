/* Puts the keys that several canvases meet into the order in which one painter of the whole mesh would first have met
 * them. Ids are given out in that order. */
#ifndef KOSHI_PARSER_FDTD_QUEUE_H
#define KOSHI_PARSER_FDTD_QUEUE_H

#include "common/archive.h"
#include "common/catalogue.h"

/* When that painter would come to a sample. */
typedef struct {
    int64_t major, minor;
} koshi_turn;

/* Start from {{.arena = ..., .key_size = ...}}. */
typedef struct {
    koshi_catalogue keys;
    koshi_turn *turns; /* the earliest of each */
} koshi_queue;

koshi_status koshi_join_queue(koshi_queue *queue, const void *key, koshi_turn turn, uint32_t *number);
void koshi_write_queue(koshi_archive *answer, const koshi_queue *queue);

/* Reads a queue from each answer, and adds their keys to an empty catalogue in turn. */
koshi_status koshi_merge_queues(koshi_archive *answers, int count, koshi_catalogue *merged);
void koshi_write_merged_keys(koshi_archive *order, const koshi_catalogue *merged);

/* Reads the `count` merged keys, and gives each of the queue's own its number among them. */
koshi_status koshi_read_merged_keys(koshi_archive *order, const koshi_queue *queue, uint32_t *count,
                                    uint32_t **numbers);

#endif
