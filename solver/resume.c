#include "solver/resume.h"

#include "common/numbers.h"
#include "solver/checkpoint.h"

#include <string.h>

static const koshi_node *step_limit_of(const koshi_input *input) {
    return input->kind == KOSHI_KIND_FDTD ? koshi_lookup(koshi_lookup(input->root, "run"), "steps") : NULL;
}

/* Each scalar counts with the keys that lead to it, so that an empty map is the same as none. */
static uint64_t hash_scalars(uint64_t place, const koshi_node *node, const koshi_node *const ignored[5]) {
    for (int n = 0; n < 5; n++)
        if (node == ignored[n])
            return 0;
    if (node->kind == KOSHI_NODE_SCALAR)
        return koshi_hash(place, node->text, strlen(node->text) + 1);
    uint64_t sum = 0;
    for (int e = 0; e < node->count; e++) {
        const char *key = node->entries[e].key;
        sum += hash_scalars(key ? koshi_hash(place, key, strlen(key) + 1) : koshi_hash(place, &e, sizeof e),
                            node->entries[e].value, ignored);
    }
    return sum;
}

static uint64_t hash_parameters(uint64_t hash, const koshi_scope *scope, const char *ignored) {
    for (const koshi_parameter *p = scope->parameters; p && p < scope->parameters + scope->parameter_count; p++)
        if (!ignored || strcmp(p->name, ignored) != 0)
            hash = koshi_hash(koshi_hash(hash, p->name, strlen(p->name)), &p->quantity.value, sizeof(double));
    return hash;
}

uint64_t koshi_job_identity(const koshi_job *job) {
    const koshi_node *root = job->input.root, *limit = step_limit_of(&job->input);
    const koshi_node *const ignored[] = {koshi_lookup(root, "title"), koshi_lookup(root, "plots"),
                                         koshi_lookup(root, "optimize"), koshi_lookup(root, "parameters"), limit};
    uint64_t hash = hash_scalars(KOSHI_HASH_START, root, ignored);
    const koshi_node *sweep = koshi_lookup(root, "sweep");
    for (int a = 0; sweep && sweep->kind == KOSHI_NODE_MAP && a < sweep->count; a++) {
        const char *name = sweep->entries[a].key; /* a setting holds a swept parameter still, whatever its value */
        bool held = false;
        for (int s = 0; s < job->options.setting_count; s++)
            held = held || (strncmp(job->options.settings[s], name, strlen(name)) == 0 &&
                            job->options.settings[s][strlen(name)] == '=');
        hash = koshi_hash(hash, &held, sizeof held);
    }
    return hash_parameters(hash, &job->scope, limit ? limit->text : NULL);
}

static bool is_same_input(const koshi_job *a, const koshi_job *b) {
    return a->input.bytes.length == b->input.bytes.length &&
           memcmp(a->input.bytes.data, b->input.bytes.data, a->input.bytes.length) == 0 &&
           hash_parameters(0, &a->scope, NULL) == hash_parameters(0, &b->scope, NULL);
}

static koshi_status judge(koshi_job *job, koshi_arena *scratch, koshi_earlier_run *found) {
    koshi_folder *folder = &job->folder;
    const char *stored;
    KOSHI_TRY(koshi_find_stored_input(scratch, folder, &stored));
    if (!stored) /* it was stopped before it had begun */
        return KOSHI_OK;
    koshi_job earlier;
    KOSHI_TRY(koshi_job_load_stored(scratch, folder, stored, (koshi_options){0}, &earlier));
    if (koshi_job_identity(&earlier) != koshi_job_identity(job))
        return koshi_refuse(job->arena->diag, (koshi_position){job->input.path, 0, 0},
                            "'%s' holds a run of another model, or with other --set values; resume with its own input "
                            "(%s), or run without --resume",
                            folder->path, stored);
    int checkpoints;
    KOSHI_TRY(koshi_verify_checkpoints(folder, &checkpoints));
    if (!checkpoints && koshi_folder_is_solved(folder) && is_same_input(job, &earlier))
        *found = KOSHI_RUN_IS_COMPLETE;
    else if (checkpoints) /* otherwise there is nothing to go on from, and finished results move aside as usual */
        *found = KOSHI_RUN_TO_CONTINUE;
    return KOSHI_OK;
}

koshi_status koshi_find_earlier_run(koshi_job *job, const char *path, koshi_earlier_run *found) {
    *found = KOSHI_NO_EARLIER_RUN;
    if (koshi_inspect_path(path) != KOSHI_PATH_FOLDER)
        return KOSHI_OK;
    KOSHI_TRY(koshi_folder_reopen(job->arena, path, &job->folder));
    /* The stored input's warnings were given when it ran, and again just now for this one. */
    koshi_diagnostics *quiet = koshi_allocate(job->arena, 1, sizeof *quiet);
    koshi_arena scratch = {.diag = quiet};
    const koshi_status status = !quiet ? KOSHI_ENOMEM : job->folder.manifest ? judge(job, &scratch, found) : KOSHI_OK;
    if (status != KOSHI_OK && quiet && quiet->error[0])
        memcpy(job->arena->diag->error, quiet->error, KOSHI_MESSAGE_SIZE);
    koshi_arena_release(&scratch);
    koshi_free(job->arena, quiet);
    if (status != KOSHI_OK || *found == KOSHI_NO_EARLIER_RUN)
        koshi_folder_close(&job->folder);
    return status;
}
