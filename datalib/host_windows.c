#include "datalib/host.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

koshi_locale koshi_enter_c_locale(void) {
    koshi_locale locale = {.mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE)};
    locale.saved = _strdup(setlocale(LC_NUMERIC, NULL));
    if (locale.saved)
        setlocale(LC_NUMERIC, "C");
    return locale;
}

void koshi_leave_c_locale(koshi_locale locale) {
    if (locale.saved)
        setlocale(LC_NUMERIC, locale.saved);
    free(locale.saved);
    if (locale.mode != -1)
        _configthreadlocale(locale.mode);
}

static void remove_folder(wchar_t path[KOSHI_PATH_SIZE]) {
    const size_t length = wcslen(path);
    if (length + MAX_PATH + 2 > KOSHI_PATH_SIZE)
        return;
    wcscpy(path + length, L"\\*");
    WIN32_FIND_DATAW entry;
    const HANDLE search = FindFirstFileW(path, &entry);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &entry)) {
        wcscpy(path + length + 1, entry.cFileName);
        if (!(entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
            DeleteFileW(path);
        else if (!(entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) && wcscmp(entry.cFileName, L".") != 0 &&
                 wcscmp(entry.cFileName, L"..") != 0)
            remove_folder(path);
    }
    if (search != INVALID_HANDLE_VALUE)
        FindClose(search);
    path[length] = L'\0';
    RemoveDirectoryW(path);
}

void koshi_remove_scratch_folder(const char *path) {
    wchar_t wide[KOSHI_PATH_SIZE];
    if (MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, KOSHI_PATH_SIZE) > 0)
        remove_folder(wide);
}
