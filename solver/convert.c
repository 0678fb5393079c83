#include "solver/convert.h"

#include "parser/fdtd/model.h"
#include "parser/read_model.h"

koshi_status koshi_convert(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job) {
    if (!options->output)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'koshi convert' needs a file to write; add -o OUT.yaml");
    if (koshi_inspect_path(options->output) != KOSHI_PATH_ABSENT)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'%s' exists already; remove it, or choose another name",
                            options->output);
    if (koshi_ends_with(options->output, ".ofd"))
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'koshi convert' writes YAML; name the output OUT.yaml");
    KOSHI_TRY(koshi_job_load(arena, path, options, job));
    if (!job->input.is_ofd)
        return koshi_refuse(arena->diag, job->input.root->where,
                            "this is YAML already; 'koshi convert' takes an .ofd file");
    koshi_model model;
    KOSHI_TRY(koshi_read_model(&job->scope, job->input.root, &model));

    koshi_text yaml = {.arena = arena};
    koshi_append(&yaml,
                 "# Converted from OpenFDTD's format, in SI units. Remove 'rules' for koshi's more accurate ones.\n");
    koshi_write_yaml(&yaml, job->input.root);
    KOSHI_TRY(koshi_text_status(&yaml));
    koshi_file file;
    KOSHI_TRY(koshi_file_create(options->output, &file, arena->diag));
    fwrite(yaml.data, 1, yaml.length, file.stream);
    koshi_append(&job->headline, "wrote %s\n", options->output);
    return koshi_file_commit(&file, arena->diag);
}
