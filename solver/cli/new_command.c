/* koshi new: writes a commented starter file. */
#include "common/embedded.h"
#include "solver/cli/command.h"

#include <string.h>

KOSHI_EMBEDDED(starter_fdtd_yaml);
KOSHI_EMBEDDED(starter_ising_yaml);
KOSHI_EMBEDDED(starter_fit_yaml);

koshi_status write_starter(invocation *call) {
    static const char *const starters[] = {[KOSHI_KIND_FDTD] = koshi_embedded_starter_fdtd_yaml,
                                           [KOSHI_KIND_ISING] = koshi_embedded_starter_ising_yaml,
                                           [KOSHI_KIND_FIT] = koshi_embedded_starter_fit_yaml};
    koshi_arena *arena = &call->screen.arena;
    koshi_kind kind;
    KOSHI_TRY(koshi_parse_kind(arena, call->operands[0], &kind));
    const char *path = call->options.output;
    if (path && strcmp(path, "-") == 0) {
        koshi_append(&call->job.headline, "%s", starters[kind]);
        return koshi_text_status(&call->job.headline);
    }
    if (!path)
        KOSHI_NEED(path = koshi_format(arena, "%s.yaml", koshi_kind_names[kind]));
    if (koshi_inspect_path(path) != KOSHI_PATH_ABSENT)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'%s' exists already; choose another name with -o", path);
    if (koshi_ends_with(path, ".ofd"))
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "'koshi new' writes YAML; name the file NAME.yaml");
    koshi_file file;
    KOSHI_TRY(koshi_file_create(path, &file, arena->diag));
    fputs(starters[kind], file.stream);
    koshi_append(&call->job.headline, "wrote %s; edit it, then solve it with 'koshi run'\n", path);
    return koshi_file_commit(&file, arena->diag);
}
