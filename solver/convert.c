#include "solver/convert.h"

#include "parser/fdtd/model.h"
#include "parser/import/board/starter.h"
#include "parser/read_model.h"

#include <string.h>

static koshi_status convert_ofd(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job,
                                koshi_text *yaml) {
    KOSHI_TRY(koshi_job_load(arena, path, options, job));
    if (!job->input.is_ofd)
        return koshi_refuse(arena->diag, job->input.root->where,
                            "this is YAML already; 'koshi convert' takes an .ofd file or a board");
    koshi_model model;
    KOSHI_TRY(koshi_read_model(&job->scope, job->input.root, &model));
    koshi_append(yaml,
                 "# Converted from OpenFDTD's format, in SI units. Remove 'rules' for koshi's more accurate ones.\n");
    koshi_write_yaml(yaml, job->input.root);
    return KOSHI_OK;
}

/* The model names the board from its own folder if the board lies within that, and otherwise by its whole path. */
static koshi_status convert_board(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job,
                                  koshi_text *yaml) {
    char board[KOSHI_PATH_SIZE], folder[KOSHI_PATH_SIZE];
    const char *beside = koshi_path_beside(arena, options->output, "."), *name = path;
    KOSHI_NEED(beside);
    *job = (koshi_job){.arena = arena, .options = *options, .headline = {.arena = arena}};
    if (koshi_absolute_path(path, board) && koshi_absolute_path(beside, folder))
        name = koshi_lies_within(board, folder) ? board + strlen(folder) + (board[strlen(folder)] == '/') : board;
    return koshi_write_starter(arena, path, *name ? name : ".", yaml);
}

koshi_status koshi_convert(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job) {
    if (!options->output)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'koshi convert' needs a file to write; add -o OUT.yaml");
    if (koshi_inspect_path(options->output) != KOSHI_PATH_ABSENT)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'%s' exists already; remove it, or choose another name",
                            options->output);
    if (koshi_ends_with(options->output, ".ofd"))
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'koshi convert' writes YAML; name the output OUT.yaml");
    koshi_text yaml = {.arena = arena};
    KOSHI_TRY((koshi_names_board(path) ? convert_board : convert_ofd)(arena, path, options, job, &yaml));
    KOSHI_TRY(koshi_text_status(&yaml));
    koshi_file file;
    KOSHI_TRY(koshi_file_create(options->output, &file, arena->diag));
    fwrite(yaml.data, 1, yaml.length, file.stream);
    koshi_append(&job->headline, "wrote %s\n", options->output);
    return koshi_file_commit(&file, arena->diag);
}
