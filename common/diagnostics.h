/* Errors and warnings with source positions. Library code reports here and never prints or exits. */
#ifndef KOSHI_COMMON_DIAGNOSTICS_H
#define KOSHI_COMMON_DIAGNOSTICS_H

#include <stddef.h>

#include "common/status.h"

#define KOSHI_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define KOSHI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define KOSHI_TRY(call)                                                                                                \
    do {                                                                                                               \
        const koshi_status try_status = (call);                                                                        \
        if (try_status != KOSHI_OK)                                                                                    \
            return try_status;                                                                                         \
    } while (0)

/* Lines and columns count from 1. A line of 0 means the whole file; no file means nowhere in particular. */
typedef struct {
    const char *file;
    int line, column;
} koshi_position;

#define KOSHI_NOWHERE ((koshi_position){NULL, 0, 0})

enum { KOSHI_MESSAGE_SIZE = 768, KOSHI_MAX_WARNINGS = 64 };

/* Needs no allocation, so that running out of memory can be reported too. Start from all zeros. */
typedef struct {
    char error[KOSHI_MESSAGE_SIZE]; /* "file:line:column: error: what is wrong; what to do" */
    char warnings[KOSHI_MAX_WARNINGS][KOSHI_MESSAGE_SIZE];
    int warning_count;
    int warnings_left_out; /* past KOSHI_MAX_WARNINGS; the last kept warning gives this count */
    void (*on_warning)(void *listener, const char *message);
    void *listener;
    void (*on_note)(void *listener, const char *message);
} koshi_diagnostics;

void koshi_set_error(koshi_diagnostics *diag, koshi_position where, const char *format, ...) KOSHI_PRINTF(3);

/* Records the message and yields `status`. A macro, so that static analysis sees the value. */
#define koshi_fail(diag, status, where, ...) (koshi_set_error(diag, where, __VA_ARGS__), (status))
#define koshi_refuse(diag, where, ...) koshi_fail(diag, KOSHI_EINPUT, where, __VA_ARGS__)

/* A warning that repeats an earlier one word for word is dropped. */
void koshi_warn(koshi_diagnostics *diag, koshi_position where, const char *format, ...) KOSHI_PRINTF(3);

/* Tells of something that koshi did as it should, such as moving a run aside. Notes are passed on, and not kept. */
void koshi_note(koshi_diagnostics *diag, const char *format, ...) KOSHI_PRINTF(2);

#endif
