/* Checking and solving: the command line's jobs, on a document. */
#include "datalib/render.h"
#include "datalib/results.h"
#include "solver/fdtd/optimize.h"
#include "solver/fdtd/refine.h"
#include "solver/fdtd/study.h"

#include <errno.h>
#include <string.h>

/* GCC's OpenMP keeps the calling thread's team for next time, and a host that then forks, as Python's multiprocessing
 * does, would leave its child waiting for threads that it does not have. */
#if defined(_OPENMP) && __GNUC__ >= 9 && !defined(_WIN32)
#include <omp.h>
#define DISMISS_THREADS() omp_pause_resource_all(omp_pause_soft)
#else
#define DISMISS_THREADS() ((void)0)
#endif

typedef koshi_status job_command(koshi_arena *arena, const char *path, const koshi_options *options, koshi_job *job);

typedef struct {
    koshi_call call;
    const koshi_document *document;
    koshi_solve_options given;
    koshi_options options;
    koshi_rendering rendering;
    char scratch[KOSHI_PATH_SIZE]; /* empty until something needs a temporary folder */
    koshi_text notes;
    koshi_results *results;
} errand;

/* Messages name the document, not the temporary folder in which it stands beside its arrays. */
static const char *without_scratch(const errand *self, const char *message) {
    const size_t length = strlen(self->scratch);
    return length && strncmp(message, self->scratch, length) == 0 ? message + length + 1 : message;
}

static void relay_warning(void *listener, const char *message) {
    const errand *self = listener;
    self->document->on_warning(self->document->listener, without_scratch(self, message));
}

/* They end up below the headline. */
static void keep_note(void *listener, const char *message) {
    errand *self = listener;
    koshi_append(&self->notes, "%s\n", message);
}

static bool relay_progress(void *listener, koshi_progress_report report) {
    const koshi_solve_options *given = listener;
    return given->on_progress(given->listener, report.share, report.detail);
}

static koshi_status scratch_path(errand *self, const char *name, const char **path) {
    if (!self->scratch[0] && !koshi_make_scratch_folder(self->scratch)) {
        self->scratch[0] = '\0';
        return koshi_fail(&self->call.diag, KOSHI_EIO, KOSHI_NOWHERE,
                          "cannot create a temporary folder: %s; check TMPDIR and the free disk space",
                          strerror(errno));
    }
    KOSHI_NEED(*path = koshi_format(&self->call.arena, "%s/%s", self->scratch, name));
    return KOSHI_OK;
}

static koshi_status translate_options(errand *self) {
    const koshi_solve_options *given = &self->given;
    koshi_options *options = &self->options;
    koshi_diagnostics *diag = &self->call.diag;
    if (given->threads < 0 || given->threads > KOSHI_MOST_THREADS)
        return koshi_refuse(diag, KOSHI_NOWHERE, "'threads' is %d; give 1 to %d, or 0 for all", given->threads,
                            KOSHI_MOST_THREADS);
    if (given->output ? !given->output[0] : given->resume)
        return koshi_refuse(diag, KOSHI_NOWHERE, "the result folder has no name; give one as 'output'");
    *options = (koshi_options){.output = given->output,
                               .device.threads = given->threads ? given->threads : koshi_processor_count(),
                               .settings = given->settings,
                               .plots = given->output && !given->no_plots,
                               .resume = given->resume,
                               .progress = {given->on_progress ? relay_progress : NULL, &self->given}};
    if (given->output && given->checkpoint_s >= 0)
        options->checkpoint_s = given->checkpoint_s > 0 ? given->checkpoint_s : KOSHI_USUAL_CHECKPOINT_S;
    while (given->settings && given->settings[options->setting_count])
        options->setting_count++;
    return given->device ? koshi_parse_device(given->device, &options->device, diag) : KOSHI_OK;
}

static koshi_status place_input(errand *self, const char **path) {
    const koshi_document *document = self->document;
    koshi_arena *arena = &self->call.arena;
    if (document->file) {
        const char *now = koshi_anchor_path(arena, document->file); /* the working folder may have changed */
        KOSHI_NEED(now);
        *path = strcmp(now, document->absolute_file) == 0 ? document->file : document->absolute_file;
        self->options.text = &document->bytes;
        return KOSHI_OK;
    }
    *path = KOSHI_DOCUMENT_NAME;
    self->options.is_nameless = true;
    self->options.text = &self->rendering.yaml;
    KOSHI_TRY(koshi_render(arena, document, KOSHI_DOCUMENT_NAME, &self->rendering));
    if (self->rendering.arrays.count == 0)
        return KOSHI_OK;
    KOSHI_TRY(scratch_path(self, KOSHI_DOCUMENT_NAME, path));
    return koshi_write_arrays(&self->rendering, &(koshi_folder){.arena = arena, .path = self->scratch});
}

/* The copy of the input in a result folder then finds its arrays there. FDTD keeps copies of its own. */
static koshi_status store_arrays(errand *self) {
    koshi_folder folder;
    KOSHI_TRY(koshi_folder_reopen(&self->call.arena, self->given.output, &folder));
    const koshi_status status = koshi_write_arrays(&self->rendering, &folder);
    koshi_folder_close(&folder);
    return status;
}

static koshi_status carry_out(errand *self, job_command *command) {
    koshi_call *call = &self->call;
    const char *path;
    koshi_job job = {0};
    KOSHI_TRY(koshi_use_document(call, self->document));
    call->diag.on_warning = self->document->on_warning ? relay_warning : NULL;
    call->diag.on_note = keep_note;
    call->diag.listener = self;
    self->notes.arena = &call->arena;
    KOSHI_TRY(translate_options(self));
    KOSHI_TRY(place_input(self, &path));
    const bool temporary = !self->given.output && command != koshi_check;
    self->options.is_temporary = temporary;
    if (temporary)
        KOSHI_TRY(scratch_path(self, "results", &self->options.output));
    const koshi_status status = command(&call->arena, path, &self->options, &job);
    if (call->diag.warnings_left_out && call->diag.on_warning)
        relay_warning(self, call->diag.warnings[KOSHI_MAX_WARNINGS - 1]);
    if ((status == KOSHI_OK || status == KOSHI_EINTERRUPTED) && self->given.output && job.has_summary &&
        self->rendering.arrays.count && self->document->kind != KOSHI_KIND_FDTD)
        KOSHI_TRY(store_arrays(self));
    KOSHI_TRY(status);
    if (self->notes.data)
        koshi_append(&job.headline, "%s", self->notes.data);
    KOSHI_TRY(koshi_text_status(&self->notes));
    KOSHI_TRY(koshi_text_status(&job.headline));
    return koshi_make_results(call, job.has_summary ? self->options.output : NULL, temporary ? self->scratch : NULL,
                              job.headline.data, &self->results);
}

static koshi_status perform(job_command *command, const koshi_document *document, const koshi_solve_options *options,
                            koshi_results **out, koshi_error *error) {
    errand self = {.document = document, .given = options ? *options : (koshi_solve_options){0}};
    koshi_begin_call(&self.call);
    const koshi_status status = carry_out(&self, command);
    DISMISS_THREADS();
    char *message = self.call.diag.error;
    const char *shorter = without_scratch(&self, message);
    memmove(message, shorter, strlen(shorter) + 1);
    if (self.scratch[0] && !(self.results && self.results->scratch))
        koshi_remove_scratch_folder(self.scratch);
    if (out)
        *out = self.results;
    else
        koshi_results_destroy(self.results);
    return koshi_end_call_on(&self.call, &self.rendering, status, error);
}

koshi_status koshi_validate(const koshi_document *document, const koshi_solve_options *options, koshi_results **out,
                            koshi_error *error) {
    return perform(koshi_check, document, options, out, error);
}

koshi_status koshi_solve(const koshi_document *document, const koshi_solve_options *options, koshi_results **out,
                         koshi_error *error) {
    return perform(koshi_run, document, options, out, error);
}

koshi_status koshi_solve_optimized(const koshi_document *document, const koshi_solve_options *options,
                                   koshi_results **out, koshi_error *error) {
    return perform(koshi_optimize, document, options, out, error);
}

koshi_status koshi_solve_refined(const koshi_document *document, const koshi_solve_options *options,
                                 koshi_results **out, koshi_error *error) {
    return perform(koshi_refine, document, options, out, error);
}
