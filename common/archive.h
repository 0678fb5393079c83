/* Values on their way to or from a file or a message. One function describes a layout for both directions. */
#ifndef KOSHI_COMMON_ARCHIVE_H
#define KOSHI_COMMON_ARCHIVE_H

#include "common/arena.h"

#include <stdint.h>
#include <stdio.h>

/* Start from {.arena = ...} to write a message. The first failure turns later calls into no-ops, so check once. */
typedef struct {
    koshi_arena *arena; /* holds the message, and the arrays that are read */
    FILE *file;         /* NULL for a message */
    char *bytes;        /* of a message */
    size_t length;      /* written so far, or there to be read */
    size_t position;    /* of reading */
    bool reading;
    int format;          /* the version that a stored file gives itself */
    uint32_t checksum;   /* CRC-32 of what has passed to or from a file */
    koshi_status status; /* KOSHI_EIO, with no message yet, if data ran out or could not be written */
} koshi_archive;

/* What cannot be read is left as it was. */
void koshi_archive_bytes(koshi_archive *archive, void *data, size_t bytes);
#define KOSHI_ARCHIVE(archive, value) koshi_archive_bytes(archive, &(value), sizeof(value))

/* Fails the archive, as damaged, unless what was read is sound. */
void koshi_archive_require(koshi_archive *archive, bool is_sound);

/* An int32 from 0 to `most`. It reads as 0 after any failure. */
void koshi_archive_count(koshi_archive *archive, int *count, int most);

/* Ends a file with the CRC-32 of all before it. */
void koshi_archive_checksum(koshi_archive *archive);

/* Returns `items` when writing, and a new array when reading; NULL if that fails. */
void *koshi_archive_array(koshi_archive *archive, const void *items, size_t count, size_t size);

/* Likewise, for text that may be NULL. */
const char *koshi_archive_text(koshi_archive *archive, const char *text);

/* The next `bytes` of a message, to be filled or read in place; NULL after a failure. */
void *koshi_archive_place(koshi_archive *archive, size_t bytes);

#endif
