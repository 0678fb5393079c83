#include "solver/named_files.h"

#include "parser/fdtd/attachments.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { NAME_COLUMN = 8 + 1 + 14 + 1 }; /* a line is the CRC-32, the size in bytes and the name */

typedef struct {
    koshi_arena *arena;
    KOSHI_LIST(const char *) names; /* each once, in the input's order */
} name_list;

static koshi_status add_name(name_list *list, const koshi_node *node) {
    for (int e = 0; e < node->count; e++)
        KOSHI_TRY(add_name(list, node->entries[e].value));
    bool is_new = node->kind == KOSHI_NODE_SCALAR;
    for (int n = 0; is_new && n < list->names.count; n++)
        is_new = strcmp(list->names.items[n], node->text) != 0;
    if (is_new)
        KOSHI_APPEND(list->arena, list->names.items, list->names.count, node->text);
    return KOSHI_OK;
}

/* `node` is a record of `table`, its shorthand, or a list of them. */
static koshi_status gather_names(name_list *list, const koshi_table *table, const koshi_node *node) {
    for (int e = 0; node->kind == KOSHI_NODE_LIST && e < node->count; e++)
        KOSHI_TRY(gather_names(list, table, node->entries[e].value));
    for (const koshi_key *key = table->keys; key < table->keys + table->key_count; key++) {
        if (!koshi_key_names_files(key) && key->type != KOSHI_KEY_RECORD && key->type != KOSHI_KEY_RECORDS)
            continue;
        const bool is_bare =
            node->kind == KOSHI_NODE_SCALAR && table->shorthand && strcmp(table->shorthand, key->name) == 0;
        const koshi_node *value = is_bare ? node : koshi_lookup(node, key->name);
        if (value)
            KOSHI_TRY(koshi_key_names_files(key) ? add_name(list, value) : gather_names(list, key->table, value));
    }
    return KOSHI_OK;
}

/* A file that cannot be read counts as empty: its reader says what is wrong with it. */
static void append_checksum(koshi_text *out, const char *path, const char *name) {
    FILE *file = koshi_is_out_of_bounds(path) ? NULL : koshi_open_file(path, "rb");
    struct stat about;
    const bool has_an_end = file && fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
    uint32_t checksum = 0;
    uint64_t size = 0;
    unsigned char piece[1 << 16];
    for (size_t count; has_an_end && (count = fread(piece, 1, sizeof piece, file)) > 0; size += count)
        checksum = (uint32_t)crc32_z(checksum, piece, count);
    if (file)
        fclose(file);
    koshi_append(out, "%08" PRIx32 " %14" PRIu64 " %.*s\n", checksum, size, (int)strcspn(name, "\r\n"), name);
}

static koshi_status list_checksums(const koshi_job *job, koshi_text *out) {
    name_list list = {job->arena};
    *out = (koshi_text){.arena = job->arena};
    KOSHI_TRY(gather_names(&list, koshi_driver_for(job->input.kind)->schema, job->input.root));
    for (int n = 0; n < list.names.count; n++) {
        const char *name = list.names.items[n];
        const char *path = job->input.kind == KOSHI_KIND_FDTD
                               ? koshi_locate_attachment(job->arena, job->input.path, name, n + 1)
                               : koshi_path_beside(job->arena, job->input.path, name);
        KOSHI_NEED(path);
        append_checksum(out, path, name);
    }
    return koshi_text_status(out);
}

koshi_status koshi_take_checksums(koshi_job *job) {
    return job->checksums.arena ? KOSHI_OK : list_checksums(job, &job->checksums);
}

static koshi_status find_difference(const koshi_text *now, const koshi_text *before, const char **name) {
    *name = NULL;
    for (size_t at = 0, length; at < now->length; at += length + 1) {
        length = strcspn(now->data + at, "\n");
        if (at + length >= before->length || memcmp(now->data + at, before->data + at, length + 1) != 0) {
            KOSHI_NEED(*name = koshi_copy_text(now->arena, now->data + at + NAME_COLUMN, length - NAME_COLUMN));
            break;
        }
    }
    return KOSHI_OK;
}

koshi_status koshi_find_changed_file(koshi_job *job, const char *folder, const char **name) {
    const char *path = koshi_format(job->arena, "%s/" KOSHI_CHECKSUMS_FILE, folder);
    KOSHI_NEED(path);
    koshi_text stored = {0};
    if (koshi_inspect_path(path) == KOSHI_PATH_FILE)
        KOSHI_TRY(koshi_read_file(job->arena, path, KOSHI_MAX_INPUT_BYTES, KOSHI_NOWHERE, &stored));
    KOSHI_TRY(koshi_take_checksums(job));
    return find_difference(&job->checksums, &stored, name);
}

koshi_status koshi_warn_of_changed_file(const koshi_job *job) {
    koshi_text now;
    const char *name = NULL;
    if (job->checksums.length) {
        KOSHI_TRY(list_checksums(job, &now));
        KOSHI_TRY(find_difference(&now, &job->checksums, &name));
    }
    if (name)
        koshi_warn(job->arena->diag, (koshi_position){job->input.path, 0, 0},
                   "'%s' changed during the run, so the results may mix its old and new contents; run it again", name);
    return KOSHI_OK;
}
