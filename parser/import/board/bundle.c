#include "parser/import/board/bundle.h"

#include "common/files.h"
#include "parser/import/board/design.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    koshi_arena *arena;
    const char *path;
    koshi_position where;
    koshi_bundle *bundle;
    size_t room; /* in bytes */
    koshi_status status;
} packer;

bool koshi_is_bundled(const char *name) {
    static const char *const others[] = {".pdf", ".png", ".jpg",  ".svg",  ".zip", ".step", ".stp", ".stl", ".dxf",
                                         ".csv", ".xls", ".xlsx", ".yaml", ".md",  ".db",   ".bak", "~"};
    bool wanted = *name && *name != '.';
    for (size_t n = 0; n < KOSHI_COUNT(others); n++)
        wanted = wanted && !koshi_ends_with(name, others[n]);
    return wanted;
}

static koshi_status add_member(packer *p, const char *path, koshi_text bytes) {
    if (p->bundle->members.count == KOSHI_MOST_BUNDLED_FILES)
        return koshi_refuse(p->arena->diag, p->where, "'%s' holds over %d files; keep those of one board", p->path,
                            KOSHI_MOST_BUNDLED_FILES);
    p->room -= bytes.length;
    KOSHI_APPEND(p->arena, p->bundle->members.items, p->bundle->members.count,
                 (koshi_member){koshi_base_name(path), path, bytes});
    return KOSHI_OK;
}

static koshi_status add_file(packer *p, const char *name) {
    koshi_text bytes;
    const char *path = koshi_format(p->arena, "%s/%s", p->path, name);
    KOSHI_NEED(path);
    if (!koshi_is_bundled(name) || koshi_file_size(path) < 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_read_file(p->arena, path, p->room, p->where, &bytes));
    return add_member(p, path, bytes);
}

static bool visit_file(void *context, const char *name) {
    packer *p = context;
    return (p->status = add_file(p, name)) == KOSHI_OK;
}

#ifdef KOSHI_WITH_LIBZIP
#include <zip.h>

static koshi_status unpack_entry(packer *p, zip_t *archive, zip_uint64_t index) {
    const char *name = zip_get_name(archive, index, 0);
    const char *path = koshi_format(p->arena, "%s/%s", p->path, name ? name : "");
    KOSHI_NEED(path);
    if (!koshi_is_bundled(koshi_base_name(path)))
        return KOSHI_OK;
    zip_file_t *file = zip_fopen_index(archive, index, 0);
    koshi_text bytes = {.arena = p->arena};
    char piece[1 << 14];
    zip_int64_t count = -1;
    while (file && bytes.length <= p->room && !bytes.failed && (count = zip_fread(file, piece, sizeof piece)) > 0)
        koshi_append_bytes(&bytes, piece, (size_t)count);
    if (count < 0)
        koshi_set_error(p->arena->diag, p->where, "'%s' cannot be unpacked: %s", path,
                        file ? zip_file_strerror(file) : zip_strerror(archive));
    if (file)
        zip_fclose(file);
    KOSHI_TRY(count < 0 ? KOSHI_EINPUT : koshi_text_status(&bytes));
    if (bytes.length > p->room)
        return koshi_refuse(p->arena->diag, p->where, "'%s' unpacks to over %d MB; keep the files of one board",
                            p->path, KOSHI_MAX_BOARD_BYTES >> 20);
    return add_member(p, path, bytes);
}

static koshi_status unpack(packer *p, const koshi_text *bytes) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(bytes->data, bytes->length, 0, &error);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    koshi_status status = archive ? KOSHI_OK
                                  : koshi_refuse(p->arena->diag, p->where, "'%s' cannot be unpacked: %s", p->path,
                                                 zip_error_strerror(&error));
    for (zip_int64_t n = 0; status == KOSHI_OK && n < zip_get_num_entries(archive, 0); n++)
        status = unpack_entry(p, archive, (zip_uint64_t)n);
    if (archive)
        zip_discard(archive);
    else
        zip_source_free(source);
    zip_error_fini(&error);
    return status;
}
#else
static koshi_status unpack(packer *p, const koshi_text *bytes) {
    (void)bytes;
    return koshi_refuse(p->arena->diag, p->where, "this koshi was built without libzip; unpack '%s' into a folder",
                        p->path);
}
#endif

static int compare_members(const void *a, const void *b) {
    return strcmp(((const koshi_member *)a)->path, ((const koshi_member *)b)->path);
}

koshi_status koshi_open_bundle(koshi_arena *arena, const char *path, koshi_position where, koshi_bundle *out) {
    packer p = {arena, path, where, out, KOSHI_MAX_BOARD_BYTES};
    koshi_text bytes;
    *out = (koshi_bundle){KOSHI_FOLDER};
    if (koshi_inspect_path(path) >= KOSHI_PATH_EMPTY_FOLDER) {
        if ((koshi_is_out_of_bounds(path) || !koshi_list_folder(path, visit_file, &p)) && p.status == KOSHI_OK)
            return koshi_refuse(arena->diag, where, "the folder '%s' cannot be read", path);
        KOSHI_TRY(p.status);
    } else {
        KOSHI_TRY(koshi_read_file(arena, path, KOSHI_MAX_BOARD_BYTES, where, &bytes));
        out->form = bytes.length >= 2 && memcmp(bytes.data, "PK", 2) == 0 ? KOSHI_ZIP : KOSHI_ONE_FILE;
        KOSHI_TRY(out->form == KOSHI_ZIP ? unpack(&p, &bytes) : add_member(&p, path, bytes));
    }
    if (out->members.count)
        qsort(out->members.items, (size_t)out->members.count, sizeof(koshi_member), compare_members);
    return KOSHI_OK;
}
