#include "common/process.h"

#include "common/text.h"
#include "common/windows/win32.h"

#include <errno.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

enum { STREAMS = 3 };

HANDLE koshi_open_stop_event(DWORD process_id) {
    char name[48];
    snprintf(name, sizeof name, "Local\\koshi-stop-%lu", process_id);
    return CreateEventW(NULL, TRUE, FALSE, koshi_widen(name).text);
}

/* The C runtime's rule: backslashes count double only before a quote. */
static void append_quoted(koshi_text *line, const char *word) {
    koshi_append(line, "%s\"", line->length ? " " : "");
    for (;; word++) {
        const size_t slashes = strspn(word, "\\");
        word += slashes;
        for (size_t s = 0; s < (!*word ? 2 * slashes : *word == '"' ? 2 * slashes + 1 : slashes); s++)
            koshi_append(line, "\\");
        koshi_append(line, "%c", *word ? *word : '"');
        if (!*word)
            return;
    }
}

static wchar_t *widen_all(koshi_arena *arena, const koshi_text *text) {
    wchar_t *wide = text->failed ? NULL : koshi_allocate(arena, text->length + 1, sizeof *wide);
    return wide && MultiByteToWideChar(CP_UTF8, 0, text->data, -1, wide, (int)text->length + 1) ? wide : NULL;
}

/* Left to itself, Windows would look in the current folder first. gnuplot's installer does not add it to the PATH. */
static bool find_program(koshi_arena *arena, const char *name, koshi_wide *found) {
    enum { LONGEST_VARIABLE = 32768 };
    if (name[strcspn(name, KOSHI_PATH_SEPARATORS)]) {
        *found = koshi_wide_path(name);
        return true;
    }
    wchar_t *folders = koshi_allocate(arena, LONGEST_VARIABLE, sizeof *folders);
    return koshi_succeeded(
        folders && ExpandEnvironmentStringsW(L"%ProgramFiles%\\gnuplot\\bin;%PATH%", folders, LONGEST_VARIABLE) &&
        SearchPathW(folders, koshi_widen(name).text, L".exe", KOSHI_PATH_SIZE, found->text, NULL));
}

/* The child gets these handles and no others, even while other threads are starting children too. */
static bool create(koshi_arena *arena, const koshi_launch *launch, HANDLE streams[STREAMS], koshi_process *process) {
    koshi_text line = {.arena = arena};
    append_quoted(&line, launch->arguments[0]);
    for (const char *const *word = launch->arguments + 1; *word; word++)
        append_quoted(&line, *word);
    wchar_t *command = widen_all(arena, &line);
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &bytes);
    STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start,
                                            .dwFlags = STARTF_USESTDHANDLES,
                                            .hStdInput = streams[0],
                                            .hStdOutput = streams[1],
                                            .hStdError = streams[2]},
                            .lpAttributeList = koshi_allocate(arena, bytes, 1)};
    koshi_wide program;
    errno = ENOMEM;
    if (!command || !start.lpAttributeList || !find_program(arena, launch->arguments[0], &program) ||
        !koshi_succeeded(InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &bytes)))
        return false;
    PROCESS_INFORMATION child = {0};
    const DWORD flags = EXTENDED_STARTUPINFO_PRESENT | (launch->sheltered ? CREATE_NO_WINDOW : 0);
    const bool created =
        koshi_succeeded(UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams,
                                                  STREAMS * sizeof *streams, NULL, NULL) &&
                        CreateProcessW(program.text, command, NULL, NULL, TRUE, flags, NULL,
                                       koshi_widen(launch->folder).text, &start.StartupInfo, &child));
    DeleteProcThreadAttributeList(start.lpAttributeList);
    if (!created)
        return false;
    CloseHandle(child.hThread);
    *process = (koshi_process){(intptr_t)child.hProcess, koshi_open_stop_event(child.dwProcessId)};
    return true;
}

static HANDLE inheritable(FILE *file) {
    const HANDLE self = GetCurrentProcess();
    HANDLE copy;
    if (file &&
        DuplicateHandle(self, (HANDLE)_get_osfhandle(_fileno(file)), self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS))
        return copy;
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                       OPEN_EXISTING, 0, NULL);
}

static bool start_with(const koshi_launch *launch, FILE *errors, koshi_process *process) {
    koshi_arena arena = {0};
    HANDLE streams[STREAMS] = {inheritable(launch->input), inheritable(launch->output), inheritable(errors)};
    const bool started = create(&arena, launch, streams, process);
    const int problem = errno;
    for (int s = 0; s < STREAMS; s++)
        CloseHandle(streams[s]);
    koshi_arena_release(&arena);
    errno = problem;
    return started;
}

bool koshi_start_process(const koshi_launch *launch, koshi_process *process) {
    return start_with(launch, launch->output, process);
}

int koshi_process_status(koshi_process *process, bool wait) {
    const HANDLE child = (HANDLE)process->id;
    if (WaitForSingleObject(child, wait ? INFINITE : 0) == WAIT_TIMEOUT)
        return KOSHI_PROGRAM_RUNNING;
    DWORD status;
    const bool exited = GetExitCodeProcess(child, &status) && status < 256;
    CloseHandle(child);
    CloseHandle(process->stop_event);
    return exited ? (int)status : KOSHI_PROGRAM_CRASHED;
}

void koshi_interrupt_process(const koshi_process *process) {
    SetEvent(process->stop_event);
}

void koshi_kill_process(const koshi_process *process) {
    TerminateProcess((HANDLE)process->id, STATUS_CONTROL_C_EXIT);
}

void koshi_hand_over(const char *const arguments[]) {
    koshi_process child;
    if (!start_with(&(koshi_launch){arguments, ".", stdin, stdout}, stderr, &child))
        return;
    SetConsoleCtrlHandler(NULL, TRUE); /* Ctrl-C is the child's to answer */
    const int status = koshi_process_status(&child, true);
    exit(status < 0 ? 1 : status);
}
