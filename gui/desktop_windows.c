#include "gui/desktop.h"

#include "common/windows/win32.h"

#include <bcrypt.h>
#include <shellapi.h>
#include <signal.h>
#include <string.h>

entry_facts desktop_inspect(const char *path) {
    const double seconds_from_1601_to_1970 = 11644473600;
    /* Without leave to read, a file that is only in the cloud is not fetched. */
    const HANDLE file = CreateFileW(koshi_wide_path(path).text, FILE_READ_ATTRIBUTES,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                                    FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return (entry_facts){ENTRY_ABSENT};
    BY_HANDLE_FILE_INFORMATION about;
    FILE_ATTRIBUTE_TAG_INFO tag;
    const bool on_disk = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &about);
    const bool is_link = on_disk && (about.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
                         GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) &&
                         IsReparseTagNameSurrogate(tag.ReparseTag);
    CloseHandle(file);
    if (!on_disk)
        return (entry_facts){ENTRY_OTHER};
    const uint64_t ticks = (uint64_t)about.ftLastWriteTime.dwHighDateTime << 32 | about.ftLastWriteTime.dwLowDateTime;
    return (entry_facts){is_link                                             ? ENTRY_LINK
                         : about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? ENTRY_FOLDER
                                                                             : ENTRY_FILE,
                         (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow,
                         1e-7 * (double)ticks - seconds_from_1601_to_1970};
}

static koshi_status read_names(koshi_arena *arena, HANDLE search, WIN32_FIND_DATAW *entry, const char ***names,
                               int *count) {
    do {
        char text[KOSHI_PATH_SIZE];
        if (!koshi_narrow(entry->cFileName, text) || strcmp(text, ".") == 0 || strcmp(text, "..") == 0)
            continue;
        const char *name = koshi_format(arena, "%s", text);
        KOSHI_NEED(name);
        KOSHI_APPEND(arena, *names, *count, name);
    } while (FindNextFileW(search, entry));
    return KOSHI_OK;
}

koshi_status desktop_list(koshi_arena *arena, const char *folder, const char ***names, int *count) {
    *names = NULL;
    *count = 0;
    const char *pattern = koshi_format(arena, "%s/*", folder);
    KOSHI_NEED(pattern);
    WIN32_FIND_DATAW entry;
    const HANDLE search = FindFirstFileW(koshi_wide_path(pattern).text, &entry);
    if (search == INVALID_HANDLE_VALUE)
        return KOSHI_OK;
    const koshi_status status = read_names(arena, search, &entry, names, count);
    FindClose(search);
    return status;
}

/* Files take their permissions from their folder. */
void desktop_copy_permissions(const char *from, FILE *to) {
    (void)from, (void)to;
}

bool desktop_random(void *bytes, size_t count) {
    return BCryptGenRandom(NULL, bytes, (ULONG)count, BCRYPT_USE_SYSTEM_PREFERRED_RNG) >= 0;
}

bool desktop_open_browser(const char *address) {
    enum { LAST_ERROR_CODE = 32 };
    return (intptr_t)ShellExecuteW(NULL, L"open", koshi_widen(address).text, NULL, NULL, SW_SHOWNORMAL) >
           LAST_ERROR_CODE;
}

static void (*quit_handler)(int);

/* When the window closes, the process ends as soon as this returns; so it lingers while main stops the runs. */
static BOOL WINAPI on_console_event(DWORD event) {
    quit_handler(SIGINT);
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void desktop_on_quit(void (*handler)(int)) {
    quit_handler = handler;
    SetConsoleCtrlHandler(on_console_event, TRUE);
}
