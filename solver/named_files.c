#include "solver/named_files.h"

#include "parser/fdtd/attachments.h"
#include "parser/import/board/bundle.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_COLUMN = 8 + 1 + 14 + 1 }; /* a line is the CRC-32, the size in bytes and the name */
enum { LARGEST_COPY = 16 << 20 };

typedef struct {
    koshi_arena *arena;
    KOSHI_LIST(const char *) names; /* each once, in the input's order */
} name_list;

static koshi_status add_name(name_list *list, const koshi_key *key, const koshi_node *node) {
    for (int e = 0; e < node->count; e++)
        KOSHI_TRY(add_name(list, key, node->entries[e].value));
    bool is_new = node->kind == KOSHI_NODE_SCALAR && (!key->is_file || key->is_file(node->text));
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
            KOSHI_TRY(koshi_key_names_files(key) ? add_name(list, key, value) : gather_names(list, key->table, value));
    }
    return KOSHI_OK;
}

static koshi_status list_names(const koshi_job *job, name_list *list) {
    *list = (name_list){job->arena};
    return gather_names(list, koshi_driver_for(job->input.kind)->schema, job->input.root);
}

static const char *path_of(const koshi_job *job, const name_list *list, int n) {
    return job->input.kind == KOSHI_KIND_FDTD
               ? koshi_locate_attachment(job->arena, job->input.path, list->names.items[n], n + 1)
               : koshi_locate_data(job->arena, job->input.path, list->names.items[n]);
}

typedef struct {
    const char *folder;
    koshi_file_checksum sum;
} folder_sum;

static bool add_to_sum(void *context, const char *name) {
    folder_sum *all = context;
    char path[2 * KOSHI_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", all->folder, name);
    if (koshi_is_bundled(name) && koshi_file_size(path) > 0) {
        const koshi_file_checksum sum = koshi_checksum_file(path);
        all->sum.crc += sum.crc;
        all->sum.size += sum.size;
    }
    return true;
}

/* A board may be a folder. */
static koshi_file_checksum checksum_of(const char *path) {
    folder_sum all = {path};
    return koshi_inspect_path(path) == KOSHI_PATH_FOLDER && koshi_list_folder(path, add_to_sum, &all)
               ? all.sum
               : koshi_checksum_file(path);
}

/* A file that cannot be read counts as empty: its reader says what is wrong with it. */
static koshi_status list_checksums(const koshi_job *job, koshi_text *out) {
    name_list list;
    *out = (koshi_text){.arena = job->arena};
    KOSHI_TRY(list_names(job, &list));
    for (int n = 0; n < list.names.count; n++) {
        const char *name = list.names.items[n], *path = path_of(job, &list, n);
        KOSHI_NEED(path);
        const koshi_file_checksum sum = checksum_of(path);
        koshi_append(out, "%08" PRIx32 " %14" PRIu64 " %.*s\n", sum.crc, sum.size, (int)strcspn(name, "\r\n"), name);
    }
    return koshi_text_status(out);
}

koshi_status koshi_list_inputs(const koshi_job *job, const char *const **paths, int *count) {
    name_list list;
    const char **found;
    KOSHI_TRY(list_names(job, &list));
    KOSHI_NEW(job->arena, found, list.names.count + 1);
    *paths = found;
    *count = 0;
    for (int n = job->options.is_nameless ? 0 : -1; n < list.names.count; n++) {
        char absolute[KOSHI_PATH_SIZE];
        const char *path = n < 0 ? job->input.path : path_of(job, &list, n);
        KOSHI_NEED(path);
        if (koshi_absolute_path(path, absolute))
            KOSHI_NEED(found[(*count)++] = koshi_copy_text(job->arena, absolute, strlen(absolute)));
    }
    return KOSHI_OK;
}

static koshi_status copy_data(koshi_job *job, const char *path, const char *given) {
    const char *name = koshi_name_of_copy(job->arena, given);
    koshi_text bytes;
    KOSHI_NEED(name);
    KOSHI_TRY(koshi_read_file(job->arena, path, SIZE_MAX, KOSHI_NOWHERE, &bytes));
    KOSHI_TRY(koshi_folder_write(&job->folder, name, &bytes));
    koshi_free(job->arena, bytes.data);
    return KOSHI_OK;
}

static koshi_status store_data(koshi_job *job) {
    name_list list;
    koshi_text sources = {.arena = job->arena};
    const char *line = job->checksums.data;
    KOSHI_TRY(list_names(job, &list));
    for (int n = 0; n < list.names.count; n++, line = strchr(line, '\n') + 1) {
        char absolute[KOSHI_PATH_SIZE];
        const char *path = path_of(job, &list, n);
        KOSHI_NEED(path);
        const double size = koshi_file_size(path);
        if (size < 0 || !koshi_absolute_path(path, absolute) ||
            (job->options.is_nameless && strcmp(path, list.names.items[n]) != 0))
            continue; /* a pipe, or an array that the library stores itself */
        if (size <= LARGEST_COPY)
            KOSHI_TRY(copy_data(job, path, list.names.items[n]));
        else
            koshi_append(&sources, "%.*s%.*s\n", NAME_COLUMN, line, (int)strcspn(absolute, "\r\n"), absolute);
    }
    return sources.length || sources.failed ? koshi_folder_write(&job->folder, KOSHI_SOURCES_FILE, &sources) : KOSHI_OK;
}

koshi_status koshi_store_named_files(koshi_job *job) {
    const bool is_fit = job->input.kind == KOSHI_KIND_FIT;
    if (is_fit && job->options.is_temporary) /* a fit may be quicker than a second pass over its data */
        return KOSHI_OK;
    KOSHI_TRY(koshi_take_checksums(job));
    if (job->checksums.length == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_folder_write(&job->folder, KOSHI_CHECKSUMS_FILE, &job->checksums));
    return is_fit && !job->only_draws ? store_data(job) : KOSHI_OK;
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
