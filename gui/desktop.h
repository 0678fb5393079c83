/* The operating-system calls that only the launcher needs. */
#ifndef KOSHI_GUI_DESKTOP_H
#define KOSHI_GUI_DESKTOP_H

#include "common/arena.h"

#include <stdint.h>
#include <stdio.h>

/* What a name itself is: a link is not followed. Devices and pipes are OTHER. */
typedef enum { ENTRY_ABSENT, ENTRY_FILE, ENTRY_FOLDER, ENTRY_LINK, ENTRY_OTHER } entry_kind;

typedef struct {
    entry_kind kind;
    uint64_t bytes;
    double modified; /* seconds since 1970 */
} entry_facts;

entry_facts desktop_inspect(const char *path);

/* The names in a folder, without . and .., in no order. A folder that cannot be read has none. */
koshi_status desktop_list(koshi_arena *arena, const char *folder, const char ***names, int *count);

/* Gives a file being written the permissions of the one that it will replace. */
void desktop_copy_permissions(const char *from, FILE *to);

bool desktop_random(void *bytes, size_t count);
bool desktop_open_browser(const char *address);

/* Has `handler` called, as a signal handler is, on Ctrl-C and when the terminal or the session closes. */
void desktop_on_quit(void (*handler)(int));

#endif
