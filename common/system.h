/* The few operating-system calls that koshi needs. Paths are UTF-8; a call that fails leaves its cause in errno. */
#ifndef KOSHI_COMMON_SYSTEM_H
#define KOSHI_COMMON_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Seconds on a clock that never jumps. */
double koshi_seconds(void);

/* The processors that this process may use, within the limits of its control group. */
int koshi_processor_count(void);

/* Bytes that can be allocated without swapping, within the limits of its control group. */
double koshi_available_memory(void);

/* Bytes of the largest cache that one core has to itself. */
size_t koshi_private_cache_size(void);

void koshi_prefer_huge_pages(void *memory, size_t bytes);

void koshi_yield_processor(void);
void koshi_sleep(int milliseconds);
bool koshi_is_terminal(FILE *stream);

/* Takes the name that the library has on Linux. Libraries stay loaded: GPU drivers do not survive being unloaded. */
void *koshi_load_library(const char *name);
bool koshi_find_function(void *library, const char *name, void *function_pointer);

typedef enum { KOSHI_PATH_ABSENT, KOSHI_PATH_FILE, KOSHI_PATH_EMPTY_FOLDER, KOSHI_PATH_FOLDER } koshi_path_kind;
koshi_path_kind koshi_inspect_path(const char *path);

/* In bytes; negative unless it is an ordinary file. */
double koshi_file_size(const char *path);

/* Calls `visit` with the name of each entry until it returns false. False if the folder cannot be read. */
bool koshi_list_folder(const char *path, bool (*visit)(void *context, const char *name), void *context);
bool koshi_is_empty_folder(const char *path);

enum { KOSHI_PATH_SIZE = 4096 };
bool koshi_absolute_path(const char *path, char absolute[KOSHI_PATH_SIZE]); /* with links followed, and slashes */
bool koshi_own_path(char path[KOSHI_PATH_SIZE]);                            /* of the running program */

#ifdef _WIN32
#define KOSHI_PATH_SEPARATORS "/\\:"
#else
#define KOSHI_PATH_SEPARATORS "/"
#endif

/* Whether the absolute `path` is `folder` or lies below it. */
bool koshi_lies_within(const char *path, const char *folder);

/* The environment variable KOSHI_CONFINE may name a folder. Files that exist outside it are then not opened. */
bool koshi_is_out_of_bounds(const char *path);

/* The environment, in UTF-8. Set variables before starting threads. */
bool koshi_get_variable(const char *name, char value[KOSHI_PATH_SIZE]);
bool koshi_set_variable(const char *name, const char *value);

FILE *koshi_open_file(const char *path, const char *mode);
FILE *koshi_open_scratch_file(void);                        /* has no name, and goes when it is closed */
bool koshi_make_folder(const char *path);                   /* fails with EEXIST if the name is taken */
bool koshi_make_folders(const char *path);                  /* and any missing parents */
bool koshi_make_scratch_folder(char path[KOSHI_PATH_SIZE]); /* new and private; within KOSHI_CONFINE, if that is set */
bool koshi_remove_file(const char *path);
bool koshi_remove_empty_folder(const char *path);
bool koshi_rename(const char *from, const char *to); /* replaces a file atomically */

/* Returns once all that was written is on the disk. */
bool koshi_sync_file(FILE *file);

bool koshi_empty_file(FILE *file);

/* False when another holds the lock. It ends with the process, and a forked child has no share in it. */
bool koshi_lock_file(FILE *file);
void koshi_unlock_file(FILE *file); /* before it is closed */

#endif
