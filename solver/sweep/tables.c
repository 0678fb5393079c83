#include "solver/sweep/tables.h"

#include <string.h>

koshi_label koshi_point_folder(int point) {
    koshi_label folder;
    snprintf(folder.text, sizeof folder.text, "points/%04d", point + 1);
    return folder;
}

typedef KOSHI_LIST(const char *) name_list;

/* Adds the file's own name to the list, if it is a table that a point has. */
static koshi_status note_table(koshi_folder *folder, const char *file, void *list) {
    name_list *names = list;
    const size_t prefix = strlen(koshi_point_folder(0).text) + 1;
    bool wanted = strncmp(file, "points/", strlen("points/")) == 0 && strlen(file) > prefix &&
                  koshi_ends_with(file, ".csv") && !strchr(file + prefix, '/');
    for (int n = 0; wanted && n < names->count; n++)
        wanted = strcmp(names->items[n], file + prefix) != 0;
    if (!wanted)
        return KOSHI_OK;
    const char *path = koshi_format(folder->arena, "%s/%s", folder->path, file);
    KOSHI_NEED(path);
    if (koshi_inspect_path(path) == KOSHI_PATH_FILE)
        KOSHI_APPEND(folder->arena, names->items, names->count, koshi_base_name(path));
    return KOSHI_OK;
}

/* Up to the line end that is not inside a quoted cell. */
static size_t row_length(const char *row) {
    size_t length = 0;
    for (bool quoted = false; row[length] && (quoted || row[length] != '\n'); length++)
        quoted ^= row[length] == '"';
    return length;
}

static koshi_status append_rows(const koshi_sweep *sweep, int point, const char *rows, FILE *joined) {
    koshi_text ending = {.arena = sweep->job->arena};
    for (int a = 0; a < sweep->grid.axis_count; a++)
        koshi_append(&ending, ",%s", koshi_shortest_number(koshi_sweep_value(&sweep->grid, point, a)).text);
    koshi_append(&ending, "\n");
    KOSHI_TRY(koshi_text_status(&ending));
    while (*rows) {
        const size_t length = row_length(rows);
        fwrite(rows, 1, length, joined);
        fwrite(ending.data, 1, ending.length, joined);
        rows += length + (rows[length] != '\0');
    }
    return KOSHI_OK;
}

static koshi_status join_table(const koshi_sweep *sweep, const char *name, FILE *joined) {
    koshi_arena *arena = sweep->job->arena;
    const char *header = NULL;
    for (int p = 0; p < sweep->grid.point_count; p++) {
        const char *path = koshi_format(arena, "%s/%s/%s", sweep->job->folder.path, koshi_point_folder(p).text, name);
        KOSHI_NEED(path);
        const koshi_status status = sweep->points[p].status;
        const bool is_partial = status == KOSHI_EINTERRUPTED && sweep->points[p].job.has_summary;
        if ((status != KOSHI_OK && !is_partial) || koshi_inspect_path(path) != KOSHI_PATH_FILE)
            continue;
        koshi_text table;
        KOSHI_TRY(koshi_read_file(arena, path, SIZE_MAX, KOSHI_NOWHERE, &table));
        const size_t length = row_length(table.data);
        if (!header) {
            KOSHI_NEED(header = koshi_copy_text(arena, table.data, length));
            fputs(header, joined);
            for (int a = 0; a < sweep->grid.axis_count; a++)
                fprintf(joined, ",param_%s", sweep->grid.axes[a].name);
            fputc('\n', joined);
        }
        if (length != strlen(header) || memcmp(header, table.data, length) != 0)
            koshi_warn(arena->diag, KOSHI_NOWHERE,
                       "%s has other columns at %s and is left out of the joined table; read it in %s", name,
                       sweep->points[p].label, koshi_point_folder(p).text);
        else if (table.data[length])
            KOSHI_TRY(append_rows(sweep, p, table.data + length + 1, joined));
        koshi_free(arena, table.data);
    }
    return KOSHI_OK;
}

koshi_status koshi_join_tables(koshi_sweep *sweep) {
    koshi_folder *folder = &sweep->job->folder;
    name_list names = {0};
    KOSHI_TRY(koshi_folder_visit(folder, note_table, &names));
    for (int n = 0; n < names.count; n++) {
        koshi_file file;
        KOSHI_TRY(koshi_folder_create(folder, names.items[n], &file));
        const koshi_status status = join_table(sweep, names.items[n], file.stream);
        if (status != KOSHI_OK) {
            koshi_file_discard(&file);
            return status;
        }
        KOSHI_TRY(koshi_file_commit(&file, folder->arena->diag));
    }
    return KOSHI_OK;
}
