/* Growing strings, encodings, and small helpers for words and numbers in messages. */
#ifndef KOSHI_COMMON_TEXT_H
#define KOSHI_COMMON_TEXT_H

#include "common/arena.h"

/* Start from {.arena = ...}. A failed allocation is remembered, so check once, with koshi_text_status. */
typedef struct {
    koshi_arena *arena;
    char *data; /* ends in a zero byte; NULL while empty */
    size_t length;
    bool failed;
} koshi_text;

void koshi_append(koshi_text *text, const char *format, ...) KOSHI_PRINTF(2);
void koshi_append_bytes(koshi_text *text, const void *bytes, size_t count);
void koshi_append_base64(koshi_text *text, const void *bytes, size_t count);

static inline koshi_status koshi_text_status(const koshi_text *text) {
    return text->failed ? KOSHI_ENOMEM : KOSHI_OK;
}

/* A file's bytes as valid UTF-8 with LF line ends and no byte-order mark. Reads UTF-8, UTF-16 and UTF-32, and
 * takes what is none of these as Shift-JIS or, failing that, Windows-1252. Refuses binary files. */
koshi_status koshi_decode_text(koshi_arena *arena, const char *path, const char *bytes, size_t size, koshi_text *out);

/* Bytes in the valid UTF-8 character that starts at `text`, which ends in a zero byte; 0 if there is none. */
int koshi_utf8_length(const char *text);

/* Moves a position on over some text. Columns count characters, not bytes. */
koshi_position koshi_advance(koshi_position where, const char *from, const char *to);

/* Compare ASCII letters without regard to case or locale. */
bool koshi_same_word(const char *a, const char *b);
bool koshi_ends_with(const char *text, const char *ending);

/* Finds the candidate nearest to a misspelt word. Start from {.word = ...}; `best` stays NULL if none is close. */
typedef struct {
    const char *word, *best;
    int distance;
} koshi_speller;
void koshi_consider_spelling(koshi_speller *speller, const char *candidate);

/* Returned by value for use inside one call: printf("%s", koshi_with_prefix(f, "Hz").text) gives "2.45 GHz". */
typedef struct {
    char text[48];
} koshi_label;
koshi_label koshi_with_prefix(double value, const char *unit);

/* The fewest digits that read back as exactly `value`. */
koshi_label koshi_shortest_number(double value);

#endif
