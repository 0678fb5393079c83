#include "common/system.h"

#include "common/switches.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

double koshi_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The numbers after `label` on its line of a kernel file; 0 where there are none, as for "max". */
static void read_kernel_numbers(const char *path, const char *label, double numbers[2]) {
    numbers[0] = numbers[1] = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0) {
            char *rest;
            numbers[0] = strtod(line + strlen(label), &rest);
            numbers[1] = strtod(rest, NULL);
            break;
        }
    fclose(file);
}

static double read_group_number(const char *folder, const char *name, const char *label, int which) {
    char path[2 * KOSHI_PATH_SIZE];
    double numbers[2] = {0, 0};
    if (snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path)
        read_kernel_numbers(path, label, numbers);
    return numbers[which];
}

/* What one control group allows, under version 2 or version 1 of them; infinite where it sets no limit. */
static double processors_in(const char *group) {
    const double time =
        fmax(read_group_number(group, "cpu.max", "", 0), read_group_number(group, "cpu.cfs_quota_us", "", 0));
    if (!(time > 0))
        return INFINITY;
    return ceil(time /
                fmax(read_group_number(group, "cpu.max", "", 1), read_group_number(group, "cpu.cfs_period_us", "", 0)));
}

/* Cached files count against the limit too, but the kernel gives those up. */
static double memory_in(const char *group) {
    const double limit =
        fmax(read_group_number(group, "memory.max", "", 0), read_group_number(group, "memory.limit_in_bytes", "", 0));
    if (!(limit > 0))
        return INFINITY;
    return fmax(0, limit - fmax(read_group_number(group, "memory.stat", "anon ", 0),
                                read_group_number(group, "memory.stat", "total_rss ", 0)));
}

/* The least that this process's control group and those above it allow: Slurm and systemd set their limits part of the
 * way down. A line of /proc/self/cgroup is NUMBER:CONTROLLERS:PATH, with no controllers under version 2. In a container
 * the path may be the host's, and then only the top of it exists. */
static double least_allowed(const char *controller, double (*allowed_in)(const char *group)) {
    double least = allowed_in("/sys/fs/cgroup");
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[KOSHI_PATH_SIZE], group[KOSHI_PATH_SIZE + 32];
    while (file && fgets(line, sizeof line, file)) {
        char *controllers = strchr(line, ':'), *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        const char *named = strstr(controllers, controller);
        if (controllers[0] && !(named && strchr(",", named[strlen(controller)])))
            continue;
        const int top = snprintf(group, sizeof group, "/sys/fs/cgroup/%s", controllers[0] ? controller : ".");
        snprintf(group + top, sizeof group - (size_t)top, "%.*s/", (int)strcspn(path, "\n"), path);
        for (char *slash; (slash = strrchr(group, '/')) >= group + top;) {
            *slash = '\0';
            least = fmin(least, allowed_in(group));
        }
    }
    if (file)
        fclose(file);
    return least;
}

int koshi_processor_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
#endif
    count = (long)fmin((double)count, least_allowed("cpu", processors_in));
    return count < 1 ? 1 : (int)count;
}

double koshi_available_memory(void) {
    double kilobytes[2];
    read_kernel_numbers("/proc/meminfo", "MemAvailable:", kilobytes);
    const double bytes =
        kilobytes[0] > 0 ? 1024 * kilobytes[0] : (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(bytes, least_allowed("memory", memory_in));
}

size_t koshi_private_cache_size(void) {
#ifdef _SC_LEVEL2_CACHE_SIZE
    const long size = sysconf(_SC_LEVEL2_CACHE_SIZE);
    if (size > 0)
        return (size_t)size;
#endif
    return (size_t)512 << 10;
}

void koshi_prefer_huge_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    const size_t huge = (size_t)2 << 20, skipped = -(uintptr_t)memory % huge;
    if (bytes >= 2 * huge)
        madvise((char *)memory + skipped, (bytes - skipped) / huge * huge, MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

void koshi_yield_processor(void) {
    sched_yield();
}

void koshi_sleep(int milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

bool koshi_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

void *koshi_load_library(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

bool koshi_find_function(void *library, const char *name, void *function_pointer) {
    void *address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

bool koshi_list_folder(const char *path, bool (*visit)(void *context, const char *name), void *context) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 && !visit(context, entry->d_name))
            break;
    closedir(folder);
    return true;
}

koshi_path_kind koshi_inspect_path(const char *path) {
    struct stat about;
    return stat(path, &about) != 0       ? KOSHI_PATH_ABSENT
           : !S_ISDIR(about.st_mode)     ? KOSHI_PATH_FILE
           : koshi_is_empty_folder(path) ? KOSHI_PATH_EMPTY_FOLDER
                                         : KOSHI_PATH_FOLDER;
}

double koshi_file_size(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) ? (double)about.st_size : -1;
}

bool koshi_absolute_path(const char *path, char absolute[KOSHI_PATH_SIZE]) {
    return realpath(path, absolute) != NULL;
}

bool koshi_own_path(char path[KOSHI_PATH_SIZE]) {
    return koshi_absolute_path("/proc/self/exe", path);
}

bool koshi_get_variable(const char *name, char value[KOSHI_PATH_SIZE]) {
    const char *text = getenv(name);
    return text && text[0] && snprintf(value, KOSHI_PATH_SIZE, "%s", text) < KOSHI_PATH_SIZE;
}

bool koshi_set_variable(const char *name, const char *value) {
    return setenv(name, value, 1) == 0;
}

static FILE *keep_from_children(FILE *file) {
    if (file)
        fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
    return file;
}

FILE *koshi_open_file(const char *path, const char *mode) {
    return koshi_is_out_of_bounds(path) ? NULL : keep_from_children(fopen(path, mode));
}

FILE *koshi_open_scratch_file(void) {
    return keep_from_children(tmpfile());
}

bool koshi_make_scratch_folder(char path[KOSHI_PATH_SIZE]) {
    char parent[KOSHI_PATH_SIZE];
    if (!koshi_switch_text(KOSHI_SWITCH_CONFINE, parent) && !(koshi_get_variable("TMPDIR", parent) && *parent))
        snprintf(parent, sizeof parent, "/tmp");
    errno = ENAMETOOLONG;
    char pattern[KOSHI_PATH_SIZE];
    return snprintf(pattern, sizeof pattern, "%s/koshi-XXXXXX", parent) < KOSHI_PATH_SIZE && mkdtemp(pattern) &&
           koshi_absolute_path(pattern, path);
}

bool koshi_make_folder(const char *path) {
    return mkdir(path, 0777) == 0;
}

bool koshi_remove_file(const char *path) {
    return unlink(path) == 0;
}

bool koshi_remove_empty_folder(const char *path) {
    return rmdir(path) == 0;
}

bool koshi_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool koshi_sync_file(FILE *file) {
    return fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL); /* some file systems cannot */
}

bool koshi_empty_file(FILE *file) {
    return fseek(file, 0, SEEK_SET) == 0 && ftruncate(fileno(file), 0) == 0;
}

/* A lock belongs to the open file, which fork shares. So a child swaps these descriptors for ones that hold nothing.
 * Each entry is a descriptor plus one, or 0. */
static atomic_int locked_files[256];

static void drop_locks_in_child(void) {
    for (size_t at = 0; at < sizeof locked_files / sizeof *locked_files; at++) {
        const int descriptor = atomic_exchange(&locked_files[at], 0) - 1;
        const int nothing = descriptor < 0 ? -1 : open("/dev/null", O_RDWR);
        if (nothing >= 0) {
            dup2(nothing, descriptor);
            close(nothing);
        }
    }
}

static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, drop_locks_in_child);
}

static void swap_locked_file(int from, int to) {
    for (size_t at = 0; at < sizeof locked_files / sizeof *locked_files; at++)
        if (atomic_compare_exchange_strong(&locked_files[at], &(int){from}, to))
            return;
}

bool koshi_lock_file(FILE *file) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    /* A file system without locks must not stop a run. */
    if (flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return false;
    swap_locked_file(0, fileno(file) + 1);
    return true;
}

void koshi_unlock_file(FILE *file) {
    flock(fileno(file), LOCK_UN);
    swap_locked_file(fileno(file) + 1, 0);
}
