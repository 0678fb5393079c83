/* Where koshi's programs start on Windows: gives main its arguments in UTF-8, and a console that shows UTF-8. */
#include "common/windows/win32.h"

#include <signal.h>
#include <stdlib.h>

int main(int, char **);

static UINT console_page;
static char **argv; /* lasts as long as the program */

static void restore_console(void) {
    fflush(stdout);
    SetConsoleOutputCP(console_page);
}

static DWORD WINAPI await_stop(void *event) {
    if (WaitForSingleObject(event, INFINITE) == WAIT_OBJECT_0)
        raise(SIGINT);
    return 0;
}

int wmain(int argc, wchar_t **wide) {
    console_page = GetConsoleOutputCP();
    if (console_page && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
    setvbuf(stderr, NULL, _IONBF, 0); /* Windows would hold back progress lines that go to a file */
    CloseHandle(CreateThread(NULL, 0, await_stop, koshi_open_stop_event(GetCurrentProcessId()), 0, NULL));

    argv = calloc((size_t)argc + 1, sizeof *argv);
    for (int a = 0; a < argc; a++)
        if (!argv || !(argv[a] = malloc(KOSHI_PATH_SIZE)) || !koshi_narrow(wide[a], argv[a])) {
            fprintf(stderr, "koshi: error: argument %d is too long; shorten it\n", a);
            return 2;
        }
    return main(argc, argv);
}
