#include "common/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void compose(char *message, koshi_position where, const char *severity, const char *format, va_list arguments) {
    if (!where.file)
        snprintf(message, KOSHI_MESSAGE_SIZE, "koshi: %s: ", severity);
    else if (where.line == 0)
        snprintf(message, KOSHI_MESSAGE_SIZE, "%.400s: %s: ", where.file, severity);
    else
        snprintf(message, KOSHI_MESSAGE_SIZE, "%.400s:%d:%d: %s: ", where.file, where.line, where.column, severity);
    const size_t used = strlen(message);
    vsnprintf(message + used, KOSHI_MESSAGE_SIZE - used, format, arguments);
    /* Messages quote users' text, which must not break the line or steer the terminal. */
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';
}

void koshi_set_error(koshi_diagnostics *diag, koshi_position where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(diag->error, where, "error", format, arguments);
    va_end(arguments);
}

void koshi_warn(koshi_diagnostics *diag, koshi_position where, const char *format, ...) {
    char message[KOSHI_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose(message, where, "warning", format, arguments);
    va_end(arguments);

    for (int w = 0; w < diag->warning_count; w++)
        if (strcmp(diag->warnings[w], message) == 0)
            return;
    if (diag->warning_count < KOSHI_MAX_WARNINGS - 1) {
        memcpy(diag->warnings[diag->warning_count++], message, sizeof message);
        if (diag->on_warning)
            diag->on_warning(diag->listener, message);
        return;
    }
    diag->warning_count = KOSHI_MAX_WARNINGS;
    snprintf(diag->warnings[KOSHI_MAX_WARNINGS - 1], KOSHI_MESSAGE_SIZE,
             "koshi: warning: %d more warnings are not shown; mend those above to see them", ++diag->warnings_left_out);
}

void koshi_note(koshi_diagnostics *diag, const char *format, ...) {
    char message[KOSHI_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    compose(message, KOSHI_NOWHERE, "note", format, arguments);
    va_end(arguments);
    if (diag->on_note)
        diag->on_note(diag->listener, message);
}
