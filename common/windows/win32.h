/* What the *_windows.c files share. koshi speaks UTF-8, and Windows UTF-16. */
#ifndef KOSHI_COMMON_WINDOWS_WIN32_H
#define KOSHI_COMMON_WINDOWS_WIN32_H

#include "common/system.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* Returned by value for use inside one call. What does not fit is empty, which names no file. */
typedef struct {
    wchar_t text[KOSHI_PATH_SIZE];
} koshi_wide;

koshi_wide koshi_widen(const char *text);
koshi_wide koshi_wide_path(const char *path); /* in the form that may pass 260 characters, if it has to */
bool koshi_narrow(const wchar_t *text, char out[KOSHI_PATH_SIZE]);

/* Passes on the outcome of a Win32 call, and after a failure sets errno from GetLastError. */
bool koshi_succeeded(bool outcome);

/* Windows has no signal that one process can send to another; an event named after the process stands in. */
HANDLE koshi_open_stop_event(DWORD process_id);

#endif
