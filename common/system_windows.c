#include "common/windows/win32.h"

#include "common/diagnostics.h"
#include "common/switches.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* As on POSIX, having a file open keeps no one from reading, writing or deleting it. */
enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

koshi_wide koshi_widen(const char *text) {
    koshi_wide wide;
    if (!MultiByteToWideChar(CP_UTF8, 0, text, -1, wide.text, KOSHI_PATH_SIZE))
        wide.text[0] = L'\0';
    return wide;
}

koshi_wide koshi_wide_path(const char *path) {
    enum { LONGEST_PLAIN = MAX_PATH - 16, PREFIX_ROOM = 8 };
    koshi_wide given = koshi_widen(path), full;
    const DWORD length = GetFullPathNameW(given.text, KOSHI_PATH_SIZE - PREFIX_ROOM, full.text, NULL);
    if (length <= LONGEST_PLAIN || length >= KOSHI_PATH_SIZE - PREFIX_ROOM || wcsncmp(full.text, L"\\\\?\\", 4) == 0)
        return given;
    const bool on_network = full.text[0] == L'\\';
    wcscpy(given.text, on_network ? L"\\\\?\\UNC" : L"\\\\?\\");
    wcscat(given.text, full.text + on_network);
    return given;
}

bool koshi_narrow(const wchar_t *text, char out[KOSHI_PATH_SIZE]) {
    return koshi_succeeded(WideCharToMultiByte(CP_UTF8, 0, text, -1, out, KOSHI_PATH_SIZE, NULL, NULL));
}

bool koshi_succeeded(bool outcome) {
    static const int causes[][2] = {{ERROR_FILE_NOT_FOUND, ENOENT},
                                    {ERROR_PATH_NOT_FOUND, ENOENT},
                                    {ERROR_BAD_NETPATH, ENOENT},
                                    {ERROR_INVALID_NAME, EINVAL},
                                    {ERROR_ACCESS_DENIED, EACCES},
                                    {ERROR_SHARING_VIOLATION, EACCES},
                                    {ERROR_WRITE_PROTECT, EROFS},
                                    {ERROR_ALREADY_EXISTS, EEXIST},
                                    {ERROR_FILE_EXISTS, EEXIST},
                                    {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
                                    {ERROR_DISK_FULL, ENOSPC},
                                    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
                                    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG}};
    if (outcome)
        return true;
    const DWORD error = GetLastError();
    errno = EIO;
    for (size_t c = 0; c < KOSHI_COUNT(causes); c++)
        if (error == (DWORD)causes[c][0])
            errno = causes[c][1];
    return false;
}

double koshi_seconds(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (double)count.QuadPart / (double)rate.QuadPart;
}

int koshi_processor_count(void) {
    DWORD_PTR allowed, all;
    return GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed
               ? __builtin_popcountll(allowed)
               : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

double koshi_available_memory(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    return (double)memory.ullAvailPhys;
}

size_t koshi_private_cache_size(void) {
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION parts[512];
    DWORD bytes = sizeof parts;
    const size_t count = GetLogicalProcessorInformation(parts, &bytes) ? bytes / sizeof *parts : 0;
    for (size_t p = 0; p < count; p++)
        if (parts[p].Relationship == RelationCache && parts[p].Cache.Level == 2 && parts[p].Cache.Size)
            return parts[p].Cache.Size;
    return (size_t)512 << 10;
}

/* Large pages need a privilege that users seldom have. */
void koshi_prefer_huge_pages(void *memory, size_t bytes) {
    (void)memory, (void)bytes;
}

void koshi_yield_processor(void) {
    SwitchToThread();
}

void koshi_sleep(int milliseconds) {
    Sleep((DWORD)milliseconds);
}

/* Only a console that takes escape codes counts. */
bool koshi_is_terminal(FILE *stream) {
    const HANDLE console = (HANDLE)_get_osfhandle(_fileno(stream));
    DWORD mode;
    return GetConsoleMode(console, &mode) && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void *koshi_load_library(const char *name) {
    static const char *const names[][2] = {{"libcuda.so.1", "nvcuda.dll"}, {"libOpenCL.so.1", "OpenCL.dll"}};
    for (size_t n = 0; n < KOSHI_COUNT(names); n++)
        if (strcmp(name, names[n][0]) == 0)
            name = names[n][1];
    return LoadLibraryExW(koshi_widen(name).text, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS); /* not the current folder */
}

bool koshi_find_function(void *library, const char *name, void *function_pointer) {
    const FARPROC address = GetProcAddress(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

bool koshi_list_folder(const char *path, bool (*visit)(void *context, const char *name), void *context) {
    char pattern[KOSHI_PATH_SIZE + 2], name[KOSHI_PATH_SIZE];
    snprintf(pattern, sizeof pattern, "%s/*", path);
    WIN32_FIND_DATAW entry;
    const HANDLE search = FindFirstFileW(koshi_wide_path(pattern).text, &entry);
    if (!koshi_succeeded(search != INVALID_HANDLE_VALUE))
        return false;
    bool goes_on;
    do
        goes_on = !koshi_narrow(entry.cFileName, name) || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
                  visit(context, name);
    while (goes_on && FindNextFileW(search, &entry));
    FindClose(search);
    return true;
}

koshi_path_kind koshi_inspect_path(const char *path) {
    const DWORD attributes = GetFileAttributesW(koshi_wide_path(path).text);
    return attributes == INVALID_FILE_ATTRIBUTES      ? KOSHI_PATH_ABSENT
           : !(attributes & FILE_ATTRIBUTE_DIRECTORY) ? KOSHI_PATH_FILE
           : koshi_is_empty_folder(path)              ? KOSHI_PATH_EMPTY_FOLDER
                                                      : KOSHI_PATH_FOLDER;
}

double koshi_file_size(const char *path) {
    WIN32_FILE_ATTRIBUTE_DATA about;
    if (!GetFileAttributesExW(koshi_wide_path(path).text, GetFileExInfoStandard, &about) ||
        (about.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_DEVICE)))
        return -1;
    return 0x1p32 * about.nFileSizeHigh + about.nFileSizeLow;
}

static bool with_slashes(wchar_t *path, char out[KOSHI_PATH_SIZE]) {
    for (wchar_t *c = path; *c; c++)
        *c = *c == L'\\' ? L'/' : *c;
    if (wcsncmp(path, L"//?/UNC/", 8) == 0)
        *(path += 6) = L'/';
    else if (wcsncmp(path, L"//?/", 4) == 0)
        path += 4;
    return koshi_narrow(path, out);
}

bool koshi_absolute_path(const char *path, char absolute[KOSHI_PATH_SIZE]) {
    const HANDLE file =
        CreateFileW(koshi_wide_path(path).text, 0, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (!koshi_succeeded(file != INVALID_HANDLE_VALUE))
        return false;
    koshi_wide found;
    const DWORD length = GetFinalPathNameByHandleW(file, found.text, KOSHI_PATH_SIZE, 0);
    const bool named = koshi_succeeded(length > 0 && length < KOSHI_PATH_SIZE);
    CloseHandle(file);
    return named && with_slashes(found.text, absolute);
}

bool koshi_own_path(char path[KOSHI_PATH_SIZE]) {
    koshi_wide own;
    return koshi_succeeded(GetModuleFileNameW(NULL, own.text, KOSHI_PATH_SIZE)) && with_slashes(own.text, path);
}

bool koshi_get_variable(const char *name, char value[KOSHI_PATH_SIZE]) {
    koshi_wide wide;
    const DWORD length = GetEnvironmentVariableW(koshi_widen(name).text, wide.text, KOSHI_PATH_SIZE);
    return length > 0 && length < KOSHI_PATH_SIZE && koshi_narrow(wide.text, value);
}

bool koshi_set_variable(const char *name, const char *value) {
    return koshi_succeeded(SetEnvironmentVariableW(koshi_widen(name).text, koshi_widen(value).text));
}

/* Always binary: koshi's files have the same bytes on every system. */
static FILE *open_stream(const wchar_t *path, const char *mode, DWORD flags) {
    const bool reads = mode[0] == 'r' || strchr(mode, '+'), writes = mode[0] != 'r' || strchr(mode, '+');
    const DWORD creation = mode[0] == 'r' ? OPEN_EXISTING : mode[0] == 'w' ? CREATE_ALWAYS : OPEN_ALWAYS;
    const HANDLE file = CreateFileW(path, (reads ? GENERIC_READ : 0) | (writes ? GENERIC_WRITE : 0), SHARE_ALL, NULL,
                                    creation, flags, NULL);
    if (!koshi_succeeded(file != INVALID_HANDLE_VALUE))
        return NULL;
    const int descriptor = _open_osfhandle((intptr_t)file, _O_BINARY | (mode[0] == 'a' ? _O_APPEND : 0));
    FILE *stream = descriptor < 0 ? NULL : _fdopen(descriptor, mode);
    if (descriptor < 0)
        CloseHandle(file);
    else if (!stream)
        _close(descriptor);
    return stream;
}

FILE *koshi_open_file(const char *path, const char *mode) {
    return koshi_is_out_of_bounds(path) ? NULL : open_stream(koshi_wide_path(path).text, mode, FILE_ATTRIBUTE_NORMAL);
}

/* tmpfile would try the root of the drive, where users may not write. */
FILE *koshi_open_scratch_file(void) {
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH + 1];
    return koshi_succeeded(GetTempPathW(MAX_PATH, folder) && GetTempFileNameW(folder, L"ksh", 0, path))
               ? open_stream(path, "w+b", FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE)
               : NULL;
}

bool koshi_make_scratch_folder(char path[KOSHI_PATH_SIZE]) {
    char parent[KOSHI_PATH_SIZE];
    if (!koshi_switch_text(KOSHI_SWITCH_CONFINE, parent) && !koshi_get_variable("TEMP", parent))
        snprintf(parent, sizeof parent, ".");
    for (int number = 1;; number++) {
        errno = ENAMETOOLONG;
        if (snprintf(path, KOSHI_PATH_SIZE, "%s/koshi-%d", parent, number) < KOSHI_PATH_SIZE && koshi_make_folder(path))
            return true;
        if (errno != EEXIST)
            return false;
    }
}

bool koshi_make_folder(const char *path) {
    return koshi_succeeded(CreateDirectoryW(koshi_wide_path(path).text, NULL));
}

bool koshi_remove_file(const char *path) {
    return koshi_succeeded(DeleteFileW(koshi_wide_path(path).text));
}

bool koshi_remove_empty_folder(const char *path) {
    return koshi_succeeded(RemoveDirectoryW(koshi_wide_path(path).text));
}

/* Virus scanners and indexers hold new files open for a moment. */
bool koshi_rename(const char *from, const char *to) {
    enum { ATTEMPTS = 20, PAUSE_MS = 25 };
    for (int attempt = 1;; attempt++) {
        if (koshi_succeeded(
                MoveFileExW(koshi_wide_path(from).text, koshi_wide_path(to).text, MOVEFILE_REPLACE_EXISTING)))
            return true;
        if (errno != EACCES || attempt == ATTEMPTS)
            return false;
        Sleep(PAUSE_MS);
    }
}

bool koshi_sync_file(FILE *file) {
    return fflush(file) == 0 && _commit(_fileno(file)) == 0;
}

bool koshi_empty_file(FILE *file) {
    return fseek(file, 0, SEEK_SET) == 0 && _chsize(_fileno(file), 0) == 0;
}

/* A lock here keeps others from reading, so it is put on a byte far past the end. */
bool koshi_lock_file(FILE *file) {
    OVERLAPPED far_away = {.OffsetHigh = 1 << 30};
    return LockFileEx((HANDLE)_get_osfhandle(_fileno(file)), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1,
                      0, &far_away) ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

void koshi_unlock_file(FILE *file) {
    UnlockFileEx((HANDLE)_get_osfhandle(_fileno(file)), 0, 1, 0, &(OVERLAPPED){.OffsetHigh = 1 << 30});
}
