#include "gui/desktop.h"

#include "common/process.h"

#include <dirent.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

entry_facts desktop_inspect(const char *path) {
    struct stat about;
    if (lstat(path, &about) != 0)
        return (entry_facts){ENTRY_ABSENT};
    const entry_kind kind = S_ISREG(about.st_mode)   ? ENTRY_FILE
                            : S_ISDIR(about.st_mode) ? ENTRY_FOLDER
                            : S_ISLNK(about.st_mode) ? ENTRY_LINK
                                                     : ENTRY_OTHER;
    return (entry_facts){kind, (uint64_t)about.st_size, (double)about.st_mtime};
}

static koshi_status read_names(koshi_arena *arena, DIR *folder, const char ***names, int *count) {
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        const char *name = koshi_format(arena, "%s", entry->d_name);
        KOSHI_NEED(name);
        KOSHI_APPEND(arena, *names, *count, name);
    }
    return KOSHI_OK;
}

koshi_status desktop_list(koshi_arena *arena, const char *folder, const char ***names, int *count) {
    *names = NULL;
    *count = 0;
    DIR *opened = opendir(folder);
    if (!opened)
        return KOSHI_OK;
    const koshi_status status = read_names(arena, opened, names, count);
    closedir(opened);
    return status;
}

void desktop_copy_permissions(const char *from, FILE *to) {
    struct stat about;
    if (stat(from, &about) == 0)
        fchmod(fileno(to), about.st_mode & 0777);
}

bool desktop_random(void *bytes, size_t count) {
    return getentropy(bytes, count) == 0;
}

bool desktop_open_browser(const char *address) {
    /* Without a screen xdg-open would start a text browser, which cannot show the page. */
    char value[KOSHI_PATH_SIZE];
    if (!koshi_get_variable("DISPLAY", value) && !koshi_get_variable("WAYLAND_DISPLAY", value) &&
        !koshi_get_variable("BROWSER", value))
        return false;
    const char *const arguments[] = {"xdg-open", address, NULL};
    koshi_process browser;
    return koshi_start_process(&(koshi_launch){arguments, "/", .sheltered = true}, &browser);
}

void desktop_on_quit(void (*handler)(int)) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGINT, handler);
    signal(SIGTERM, handler);
    if (signal(SIGHUP, handler) == SIG_IGN) /* started by nohup */
        signal(SIGHUP, SIG_IGN);
}
