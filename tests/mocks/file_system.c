/* Preloaded, this gives a program the troubles of a real file system.
 *   MOCK_SIGNAL, MOCK_AT  raises that signal just before the MOCK_AT-th rename or unlink
 *   MOCK_MOUNT            an absolute folder that behaves as a mount point
 *   MOCK_FREE             the bytes that every file system says it has left
 *   MOCK_ROOT             a folder whose proc/ and sys/ stand for the kernel's */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static void count_change(void) {
    static long changes;
    const char *at = getenv("MOCK_AT"), *number = getenv("MOCK_SIGNAL");
    if (at && number && ++changes == strtol(at, NULL, 10))
        raise((int)strtol(number, NULL, 10));
}

/* 0 outside the mount point, 1 for itself and 2 within it. */
static int place_of(const char *path) {
    const char *mount = getenv("MOCK_MOUNT"), *slash = strrchr(path, '/');
    char folder[PATH_MAX], absolute[PATH_MAX];
    if (!mount)
        return 0;
    if (realpath(path, absolute) && strcmp(absolute, mount) == 0)
        return 1;
    snprintf(folder, sizeof folder, "%.*s", slash ? (int)(slash - path) + 1 : 1, slash ? path : ".");
    const size_t length = strlen(mount);
    const bool within = realpath(folder, absolute) && strncmp(absolute, mount, length) == 0 &&
                        (absolute[length] == '/' || !absolute[length]);
    return within ? 2 : 0;
}

int rename(const char *from, const char *to) {
    count_change();
    if (place_of(from) == place_of(to) && place_of(from) != 1)
        return REAL(rename)(from, to);
    errno = place_of(from) == 1 ? EBUSY : EXDEV;
    return -1;
}

int unlink(const char *path) {
    if (access(path, F_OK) == 0)
        count_change();
    return REAL(unlink)(path);
}

int statvfs(const char *path, struct statvfs *out) {
    const char *left = getenv("MOCK_FREE");
    const int failed = REAL(statvfs)(path, out);
    if (!failed && left)
        out->f_bfree = out->f_bavail = (fsblkcnt_t)(strtod(left, NULL) / (double)out->f_frsize);
    return failed;
}

FILE *fopen(const char *path, const char *mode) {
    const char *root = getenv("MOCK_ROOT");
    char moved[PATH_MAX];
    if (!root || (strncmp(path, "/proc/", 6) != 0 && strncmp(path, "/sys/fs/", 8) != 0))
        return REAL(fopen)(path, mode);
    snprintf(moved, sizeof moved, "%s%s", root, path);
    return REAL(fopen)(moved, mode);
}
