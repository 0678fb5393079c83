#include "postproc/files/manifest.h"

#include "common/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define SEAL "/wrote "
#define ORIGIN "/input "

static const char *const mark_lines[KOSHI_MARKS] = {"/finished", "/solved", "/drawing", "/edited", "/resumed"};

typedef struct {
    char text[KOSHI_PATH_SIZE + 64];
} line_buffer;

koshi_status koshi_cannot(koshi_arena *arena, const char *action, const char *path) {
    return koshi_fail(arena->diag, KOSHI_EIO, KOSHI_NOWHERE,
                      "cannot %s '%s': %s; check its permissions and the free disk space, or choose another with -o",
                      action, path, strerror(errno));
}

bool koshi_is_checkpoint(const char *name) {
    return strncmp(name, KOSHI_CHECKPOINTS, strlen(KOSHI_CHECKPOINTS)) == 0 || strstr(name, "/" KOSHI_CHECKPOINTS);
}

static uint64_t hash_line(const char *line) {
    return koshi_hash(KOSHI_HASH_START, line, strlen(line)) | UINT64_C(1) << 63;
}

/* The slot that holds `hash`, or the free one where it belongs. `room` is a power of two. */
static uint64_t *slot_for(uint64_t *set, size_t room, uint64_t hash) {
    size_t at = (hash ^ hash >> 32) & (room - 1);
    while (set[at] && set[at] != hash)
        at = (at + 1) & (room - 1);
    return &set[at];
}

static bool has_line(const koshi_manifest *manifest, const char *line) {
    return manifest->line_room && *slot_for(manifest->lines, manifest->line_room, hash_line(line));
}

static koshi_status remember_line(koshi_manifest *manifest, const char *line) {
    if (2 * manifest->line_count >= manifest->line_room) {
        const size_t room = manifest->line_room ? 2 * manifest->line_room : 256;
        uint64_t *larger;
        KOSHI_NEW(manifest->arena, larger, room);
        for (size_t at = 0; at < manifest->line_room; at++)
            if (manifest->lines[at])
                *slot_for(larger, room, manifest->lines[at]) = manifest->lines[at];
        koshi_free(manifest->arena, manifest->lines);
        manifest->lines = larger;
        manifest->line_room = room;
    }
    *slot_for(manifest->lines, manifest->line_room, hash_line(line)) = hash_line(line);
    manifest->line_count++;
    return KOSHI_OK;
}

static koshi_status take_line(koshi_manifest *manifest, const char *line) {
    if (strcmp(line, mark_lines[KOSHI_MARK_RESUMED]) == 0)
        memset(manifest->marks, 0, sizeof manifest->marks);
    for (int mark = 0; mark < KOSHI_MARKS; mark++)
        manifest->marks[mark] |= strcmp(line, mark_lines[mark]) == 0;
    if (strncmp(line, ORIGIN, strlen(ORIGIN)) == 0) {
        char *rest;
        manifest->origin.file = strtoull(line + strlen(ORIGIN), &rest, 16);
        manifest->origin.variant = strtoull(rest, &rest, 16);
        const double seconds = (double)strtoll(rest, &rest, 10);
        manifest->begun = seconds + (*rest == '.' ? 1e-6 * (double)strtol(rest + 1, NULL, 10) : 0);
    }
    const bool is_name = line[0] && line[0] != '/' && !strstr(line, "..");
    if (!(is_name || strncmp(line, SEAL, strlen(SEAL)) == 0) || has_line(manifest, line))
        return KOSHI_OK;
    if (is_name) {
        const char *name = koshi_copy_text(manifest->arena, line, strlen(line));
        KOSHI_NEED(name);
        const char **names =
            koshi_reserve(manifest->arena, manifest->names, (size_t)manifest->name_count + 1, sizeof *names);
        KOSHI_NEED(names);
        manifest->names = names;
        names[manifest->name_count++] = name;
    }
    return remember_line(manifest, line);
}

koshi_status koshi_manifest_refresh(koshi_manifest *manifest) {
    line_buffer line;
    manifest->ends_mid_line = false;
    if (fseek(manifest->file, manifest->read_to, SEEK_SET) != 0)
        return koshi_cannot(manifest->arena, "read", manifest->folder);
    while (fgets(line.text, sizeof line.text, manifest->file)) {
        manifest->ends_mid_line = feof(manifest->file);
        if (manifest->ends_mid_line)
            break;
        line.text[strcspn(line.text, "\r\n")] = '\0';
        KOSHI_TRY(take_line(manifest, line.text));
        manifest->read_to = ftell(manifest->file);
    }
    return KOSHI_OK;
}

koshi_status koshi_manifest_open(koshi_arena *arena, const char *folder, koshi_manifest_access access,
                                 koshi_manifest **out) {
    *out = NULL;
    const char *path = koshi_format(arena, "%s/" KOSHI_MANIFEST, folder);
    KOSHI_NEED(path);
    if (access == KOSHI_LOCK_IF_PRESENT && koshi_inspect_path(path) != KOSHI_PATH_FILE)
        return KOSHI_OK;
    koshi_manifest *manifest;
    KOSHI_NEW(arena, manifest, 1);
    *manifest = (koshi_manifest){arena, folder, koshi_open_file(path, "a+b")};
    if (!manifest->file)
        return koshi_cannot(arena, "write in", folder);
    manifest->holds_lock = access != KOSHI_SHARE && koshi_lock_file(manifest->file);
    const koshi_status status =
        manifest->holds_lock || access == KOSHI_SHARE
            ? koshi_manifest_refresh(manifest)
            : koshi_refuse(arena->diag, KOSHI_NOWHERE,
                           "another run is writing to '%s'; wait for it, or choose another folder with -o", folder);
    if (status == KOSHI_OK)
        *out = manifest;
    else
        koshi_manifest_close(manifest);
    return status;
}

void koshi_manifest_close(koshi_manifest *manifest) {
    if (!manifest || !manifest->file)
        return;
    if (manifest->holds_lock)
        koshi_unlock_file(manifest->file);
    fclose(manifest->file);
    manifest->file = NULL;
}

koshi_status koshi_manifest_reset(koshi_manifest *manifest) {
    *manifest = (koshi_manifest){manifest->arena, manifest->folder, manifest->file, .holds_lock = manifest->holds_lock};
    return koshi_empty_file(manifest->file) ? KOSHI_OK : koshi_cannot(manifest->arena, "write in", manifest->folder);
}

static koshi_status add_line(koshi_manifest *manifest, const char *line) {
    fseek(manifest->file, 0, SEEK_END);
    fprintf(manifest->file, "%s%s\n", manifest->ends_mid_line ? "\n" : "", line);
    manifest->ends_mid_line = fflush(manifest->file) != 0;
    return manifest->ends_mid_line ? koshi_cannot(manifest->arena, "write in", manifest->folder)
                                   : take_line(manifest, line);
}

static line_buffer seal_line(const char *name, koshi_file_checksum contents) {
    line_buffer line;
    snprintf(line.text, sizeof line.text, SEAL "%08" PRIx32 " %" PRIu64 " %s", contents.crc, contents.size, name);
    return line;
}

koshi_status koshi_manifest_list(koshi_manifest *manifest, const char *name) {
    return has_line(manifest, name) ? KOSHI_OK : add_line(manifest, name);
}

koshi_status koshi_manifest_seal(koshi_manifest *manifest, const char *name, koshi_file_checksum contents) {
    return koshi_manifest_list(manifest, seal_line(name, contents).text);
}

bool koshi_manifest_has_seal(const koshi_manifest *manifest, const char *name, koshi_file_checksum contents) {
    return contents.is_known && has_line(manifest, seal_line(name, contents).text);
}

koshi_status koshi_manifest_mark(koshi_manifest *manifest, koshi_mark mark) {
    return add_line(manifest, mark_lines[mark]);
}

koshi_status koshi_manifest_set_origin(koshi_manifest *manifest, koshi_run_origin origin) {

    struct timeval now;
    gettimeofday(&now, NULL);
    char line[100];
    snprintf(line, sizeof line, ORIGIN "%016" PRIx64 " %016" PRIx64 " %" PRId64 ".%06ld", origin.file, origin.variant,
             (int64_t)now.tv_sec, (long)now.tv_usec);
    return add_line(manifest, line);
}
