#include "common/files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* Known without reading it, unless it is a pipe or a device. */
static bool is_longer(FILE *file, size_t limit) {
    struct stat about;
    return fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode) && (size_t)about.st_size > limit;
}

koshi_status koshi_read_file(koshi_arena *arena, const char *path, size_t limit, koshi_position where,
                             koshi_text *out) {
    *out = (koshi_text){.arena = arena};
    if (koshi_is_out_of_bounds(path))
        return koshi_refuse(arena->diag, where,
                            "'%s' lies outside the working folder; copy it there, or start koshi gui further up", path);
    FILE *file = koshi_open_file(path, "rb");
    int problem = file ? 0 : errno;
    const bool too_long = file && is_longer(file, limit);
    for (size_t count = 1; file && !too_long && count > 0 && !out->failed && out->length <= limit;) {
        char piece[1 << 16];
        count = fread(piece, 1, sizeof piece, file);
        problem = ferror(file) ? errno : 0;
        koshi_append_bytes(out, piece, count);
    }
    if (file)
        fclose(file);
    if (!file || problem)
        return koshi_refuse(arena->diag, where, "cannot read '%s': %s; check the path", path, strerror(problem));
    if (too_long || out->length > limit)
        return koshi_refuse(arena->diag, where, "'%s' is over the limit of %zu MiB; use a smaller file", path,
                            limit >> 20);
    return koshi_text_status(out);
}

typedef struct {
    char text[KOSHI_PATH_SIZE + sizeof KOSHI_PARTIAL_ENDING];
} partial_name;

static partial_name partial_path(const koshi_file *file) {
    partial_name name;
    snprintf(name.text, sizeof name.text, "%s" KOSHI_PARTIAL_ENDING, file->path);
    return name;
}

static koshi_status cannot_write(const char *path, int problem, koshi_diagnostics *diag) {
    return koshi_fail(diag, KOSHI_EIO, KOSHI_NOWHERE, "cannot write '%s': %s; check the folder and the free disk space",
                      path, strerror(problem ? problem : EIO));
}

koshi_status koshi_file_create(const char *path, koshi_file *file, koshi_diagnostics *diag) {
    file->stream = NULL;
    file->install = NULL;
    if (snprintf(file->path, sizeof file->path, "%s", path) >= (int)sizeof file->path)
        return cannot_write(path, ENAMETOOLONG, diag);
    const partial_name partial = partial_path(file);
    file->stream = koshi_open_file(partial.text, "wb");
    return file->stream ? KOSHI_OK : cannot_write(path, errno, diag);
}

koshi_status koshi_file_commit(koshi_file *file, koshi_diagnostics *diag) {
    const partial_name partial = partial_path(file);
    const bool written = !ferror(file->stream);
    const bool closed = fclose(file->stream) == 0;
    file->stream = NULL;
    if (written && closed && file->install)
        return file->install(file->keeper, file->path);
    if (written && closed && koshi_rename(partial.text, file->path))
        return KOSHI_OK;
    const int problem = errno;
    koshi_remove_file(partial.text);
    return cannot_write(file->path, problem, diag);
}

void koshi_file_discard(koshi_file *file) {
    if (!file->stream)
        return;
    const partial_name partial = partial_path(file);
    fclose(file->stream);
    file->stream = NULL;
    koshi_remove_file(partial.text);
}

koshi_status koshi_copy_file(const char *from, const char *to, koshi_diagnostics *diag) {
    koshi_file copy;
    KOSHI_TRY(koshi_file_create(to, &copy, diag));
    FILE *source = koshi_open_file(from, "rb");
    char piece[1 << 16];
    for (size_t count; source && (count = fread(piece, 1, sizeof piece, source)) > 0;)
        fwrite(piece, 1, count, copy.stream);
    const int problem = !source || ferror(source) ? errno : 0;
    if (source)
        fclose(source);
    if (!problem)
        return koshi_file_commit(&copy, diag);
    koshi_file_discard(&copy);
    return koshi_fail(diag, KOSHI_EIO, KOSHI_NOWHERE, "cannot read '%s': %s; check the path", from, strerror(problem));
}

koshi_file_checksum koshi_checksum_file(const char *path) {
    koshi_file_checksum sum = {0};
    FILE *file = koshi_file_size(path) >= 0 ? koshi_open_file(path, "rb") : NULL; /* a pipe would wait for a writer */
    if (!file)
        return sum;
    unsigned char piece[1 << 16];
    for (size_t count; (count = fread(piece, 1, sizeof piece, file)) > 0; sum.size += count)
        sum.crc = (uint32_t)crc32(sum.crc, piece, (uInt)count);
    sum.is_known = !ferror(file);
    fclose(file);
    return sum;
}

const char *koshi_base_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && !strchr(KOSHI_PATH_SEPARATORS, name[-1]))
        name--;
    return name;
}

const char *koshi_path_beside(koshi_arena *arena, const char *file, const char *path) {
    const size_t first = strcspn(path, KOSHI_PATH_SEPARATORS);
    const bool absolute = path[first] && (first == 0 || path[first] == ':'); /* a colon follows a drive */
    const int folder_length = absolute ? 0 : (int)(koshi_base_name(file) - file);
    return koshi_format(arena, "%.*s%s", folder_length, file, path);
}

/* Files of one name in two folders are told apart by a hash of the path. A manifest lists no name that has "..". */
const char *koshi_name_of_copy(koshi_arena *arena, const char *given) {
    const char *base = koshi_base_name(given);
    const uint32_t hash = (uint32_t)crc32(0, (const Bytef *)given, (uInt)strlen(given));
    char *name = base == given ? koshi_format(arena, KOSHI_INPUT_COPIES "%s", base)
                               : koshi_format(arena, KOSHI_INPUT_COPIES "%08" PRIx32 "-%.200s", hash, base);
    for (char *c = name; c && *c; c++)
        if ((unsigned char)*c < ' ' || (c[0] == '.' && c[1] == '.'))
            *c = '_';
    return name;
}

const char *koshi_locate_data(koshi_arena *arena, const char *input, const char *given) {
    const char *path = koshi_path_beside(arena, input, given);
    if (!path || strcmp(koshi_base_name(input), "input.yaml") != 0 || koshi_inspect_path(path) != KOSHI_PATH_ABSENT)
        return path;
    const char *name = koshi_name_of_copy(arena, given), *copy = name ? koshi_path_beside(arena, input, name) : NULL;
    return !copy || koshi_inspect_path(copy) == KOSHI_PATH_FILE ? copy : path;
}
