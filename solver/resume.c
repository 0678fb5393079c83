#include "solver/resume.h"

#include "common/numbers.h"
#include "parser/load.h"
#include "solver/checkpoint.h"
#include "solver/named_files.h"

#include <string.h>

enum { EXEMPT_KEYS = 6 };

/* The values that a resumed run may change. The Ising checkpoints judge the warm-up, since its default follows the
 * steps. */
typedef struct {
    const koshi_node *nodes[EXEMPT_KEYS], *step_limit;
} exemptions;

static exemptions exemptions_of(const koshi_input *input) {
    const koshi_node *root = input->root, *run = input->kind == KOSHI_KIND_FIT ? NULL : koshi_lookup(root, "run");
    return (exemptions){{koshi_lookup(root, "title"), koshi_lookup(root, "plots"), koshi_lookup(root, "optimize"),
                         koshi_lookup(root, "parameters"), koshi_lookup(run, "steps"), koshi_lookup(run, "warmup")},
                        koshi_lookup(run, "steps")};
}

static bool is_exempt(const koshi_node *node, const exemptions *exempt) {
    for (int n = 0; n < EXEMPT_KEYS; n++)
        if (node == exempt->nodes[n])
            return true;
    return false;
}

/* Each scalar counts with the keys that lead to it, so that an empty map is the same as none. */
static uint64_t hash_scalars(uint64_t place, const koshi_node *node, const exemptions *exempt) {
    if (is_exempt(node, exempt))
        return 0;
    if (node->kind == KOSHI_NODE_SCALAR)
        return koshi_hash(place, node->text, strlen(node->text) + 1);
    uint64_t sum = 0;
    for (int e = 0; e < node->count; e++) {
        const char *key = node->entries[e].key;
        sum += hash_scalars(key ? koshi_hash(place, key, strlen(key) + 1) : koshi_hash(place, &e, sizeof e),
                            node->entries[e].value, exempt);
    }
    return sum;
}

static uint64_t hash_model(const koshi_input *input) {
    const exemptions exempt = exemptions_of(input);
    return hash_scalars(KOSHI_HASH_START, input->root, &exempt);
}

bool koshi_inputs_agree_on(const koshi_input *a, const koshi_input *b, const char *key) {
    const koshi_node *first = koshi_lookup(a->root, key), *second = koshi_lookup(b->root, key);
    const exemptions none = {0};
    return (first ? hash_scalars(KOSHI_HASH_START, first, &none) : 0) ==
           (second ? hash_scalars(KOSHI_HASH_START, second, &none) : 0);
}

static bool mentions(const koshi_node *node, const char *name, const exemptions *exempt) {
    if (is_exempt(node, exempt))
        return false;
    for (int e = 0; e < node->count; e++)
        if (mentions(node->entries[e].value, name, exempt))
            return true;
    return node->kind == KOSHI_NODE_SCALAR && koshi_text_mentions(node->text, name);
}

/* The parameter that is the step limit and nothing else, or NULL. */
static const char *step_parameter_of(const koshi_input *input) {
    const exemptions exempt = exemptions_of(input);
    const char *name = exempt.step_limit ? exempt.step_limit->text : NULL;
    return name && koshi_is_name(name) && !mentions(input->root, name, &exempt) ? name : NULL;
}

static uint64_t hash_parameters(uint64_t hash, const koshi_scope *scope, const char *ignored) {
    for (const koshi_parameter *p = scope->parameters; p && p < scope->parameters + scope->parameter_count; p++)
        if (!ignored || strcmp(p->name, ignored) != 0)
            hash = koshi_hash(koshi_hash(hash, p->name, strlen(p->name)), &p->quantity.value, sizeof(double));
    return hash;
}

uint64_t koshi_job_identity(const koshi_job *job) {
    uint64_t hash = hash_model(&job->input);
    const koshi_node *sweep = koshi_lookup(job->input.root, "sweep");
    for (int a = 0; sweep && sweep->kind == KOSHI_NODE_MAP && a < sweep->count; a++) {
        const char *name = sweep->entries[a].key; /* a setting holds a swept parameter still, whatever its value */
        const bool held = koshi_setting_for(name, job->options.settings, job->options.setting_count) != NULL;
        hash = koshi_hash(hash, &held, sizeof held);
    }
    return hash_parameters(hash, &job->scope, step_parameter_of(&job->input));
}

static bool is_same_input(const koshi_job *a, const koshi_job *b) {
    return a->input.bytes.length == b->input.bytes.length &&
           memcmp(a->input.bytes.data, b->input.bytes.data, a->input.bytes.length) == 0 &&
           hash_parameters(0, &a->scope, NULL) == hash_parameters(0, &b->scope, NULL);
}

static koshi_status refuse_other_model(const koshi_job *job, const char *folder, const char *stored) {
    return koshi_refuse(job->arena->diag, (koshi_position){job->input.path, 0, 0},
                        "'%s' holds a run of another model, or with other --set values; resume with its own input "
                        "(%s), or run without --resume",
                        folder, stored);
}

static koshi_status refuse_changed_file(const koshi_job *job, const char *folder, const char *name) {
    return koshi_refuse(job->arena->diag, (koshi_position){job->input.path, 0, 0},
                        "'%s' has changed since the run in '%s' read it; restore it, or run without --resume", name,
                        folder);
}

static koshi_status judge(koshi_job *job, koshi_arena *scratch, koshi_earlier_run *found) {
    koshi_folder *folder = &job->folder;
    const char *stored, *changed;
    KOSHI_TRY(koshi_find_stored_input(scratch, folder, &stored));
    if (!stored) /* it was stopped before it had begun */
        return KOSHI_OK;
    koshi_job earlier;
    KOSHI_TRY(koshi_job_load_stored(scratch, folder, stored, (koshi_options){0}, &earlier));
    if (koshi_job_identity(&earlier) != koshi_job_identity(job))
        return refuse_other_model(job, folder->path, stored);
    int checkpoints;
    KOSHI_TRY(koshi_verify_checkpoints(folder, &checkpoints));
    KOSHI_TRY(koshi_find_changed_file(job, folder->path, &changed));
    if (changed && checkpoints)
        return refuse_changed_file(job, folder->path, changed);
    const bool has_more_to_do = checkpoints && job->input.kind != KOSHI_KIND_ISING; /* which always keeps some */
    if (!changed && !has_more_to_do && koshi_folder_has_mark(folder, KOSHI_MARK_SOLVED) && is_same_input(job, &earlier))
        *found = KOSHI_RUN_IS_COMPLETE;
    else if (checkpoints) /* otherwise there is nothing to go on from, and finished results move aside as usual */
        *found = KOSHI_RUN_TO_CONTINUE;
    return KOSHI_OK;
}

koshi_status koshi_require_same_model(koshi_job *job, const char *folder) {
    const char *stored, *changed;
    koshi_input earlier;
    KOSHI_TRY(koshi_find_stored_input(job->arena, &(koshi_folder){.path = folder}, &stored));
    if (stored)
        KOSHI_TRY(koshi_load_input(job->arena, stored, &earlier));
    if (stored && hash_model(&earlier) != hash_model(&job->input))
        return refuse_other_model(job, folder, stored);
    KOSHI_TRY(koshi_find_changed_file(job, folder, &changed));
    return changed ? refuse_changed_file(job, folder, changed) : KOSHI_OK;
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
