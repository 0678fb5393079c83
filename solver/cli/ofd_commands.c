#include "solver/cli/ofd_commands.h"

#include "postproc/fdtd/analysis.h"
#include "postproc/fdtd/ofd_logs.h"
#include "solver/cli/launch.h"
#include "solver/fdtd/describe.h"
#include "solver/fdtd/driver.h"

#include <string.h>

typedef struct {
    terminal screen;
    koshi_options options;
    koshi_job job;
    koshi_ofd_logs logs;
    const char *name, *file, *recording;
    bool is_post, is_cuda, prompt, no_log;
} invocation;

static bool is_one_of(const char *word, const char *const *words) {
    while (*words && strcmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

bool ofd_is_program_name(const char *path) {
    static const char *const names[] = {"ofd", "ofd_cuda", "ofd_post", "ofd_mpi", "ofd_cuda_mpi", NULL};
    return is_one_of(koshi_base_name(path), names);
}

static koshi_status read_split(invocation *call, char ***argument) {
    int split[3];
    for (int axis = 0; axis < 3; axis++) {
        if (!(*argument)[1])
            return koshi_refuse(&call->screen.diag, KOSHI_NOWHERE, "-p takes three numbers; see '%s --help'",
                                call->name);
        KOSHI_TRY(terminal_number(&call->screen, "-p", *++*argument, 1, 1000000, &split[axis]));
    }
    return launch_set_split(&call->screen, &call->options, split);
}

/* Reads the word at **argument, and leaves *argument on the last word that it takes. */
static koshi_status read_argument(invocation *call, char ***argument) {
    /* These choose between ways of getting the same numbers. */
    static const char *const accepted[] = {"-vector", "-no-vector", "-html", "-hdm", "-um", "-gpu", NULL};
    static const char *const with_value[] = {"-n", "-device", "-out", "-feed_log", "-point_log", NULL};
    const char *word = **argument, *value = is_one_of(word, with_value) ? *++*argument : "";
    if (!value)
        return koshi_refuse(&call->screen.diag, KOSHI_NOWHERE, "%s takes a value; see '%s --help'", word, call->name);
    if (strcmp(word, "-p") == 0)
        return read_split(call, argument);
    if (strcmp(word, "-n") == 0)
        return terminal_number(&call->screen, word, value, 1, KOSHI_MOST_THREADS, &call->options.device.threads);
    if (strcmp(word, "-device") == 0)
        return terminal_number(&call->screen, word, value, 0, 1024, &call->options.device.index);
    if (is_one_of(word, with_value))
        *(word[1] == 'o' ? &call->recording : word[1] == 'f' ? &call->logs.feed_log : &call->logs.point_log) = value;
    else if (strcmp(word, "-cpu") == 0)
        call->options.device.kind = KOSHI_DEVICE_CPU;
    else if (strcmp(word, "-prompt") == 0)
        call->prompt = true;
    else if (strcmp(word, "-no-log") == 0)
        call->no_log = call->screen.quiet = true;
    else if (word[0] != '-')
        call->file = word;
    else if (!is_one_of(word, accepted))
        koshi_warn(&call->screen.diag, KOSHI_NOWHERE, "%s has no flag %s, so it has no effect; see '%s --help'",
                   call->name, word, call->name);
    return KOSHI_OK;
}

/* The report goes to its own folder, so that only OpenFDTD's own names appear in the working one. */
static koshi_status open_report(koshi_job *job) {
    job->options.output = "ofd-results";
    return koshi_job_open_results(job);
}

static koshi_status solve(invocation *call, koshi_folder *here) {
    koshi_job *job = &call->job;
    koshi_problem *problem;
    koshi_device device;
    koshi_recording recording;
    koshi_answers answers;
    KOSHI_TRY(koshi_prepare_fdtd(job, &device, &problem));
    if (problem->model.plots.geometry_only) {
        job->only_draws = true;
        KOSHI_TRY(open_report(job));
        KOSHI_TRY(koshi_draw_problem(problem, job->options.device.threads, &job->report));
        KOSHI_TRY(koshi_job_finish(job, "complete", NULL, NULL));
        return koshi_fail(job->arena->diag, KOSHI_EIO, koshi_where(job->input.root, "plots"),
                          "the file asks for the geometry only, so nothing was solved; set plot3dgeom = 0");
    }
    KOSHI_TRY(koshi_solve_fdtd(job, problem, device, NULL, &recording));
    KOSHI_TRY(koshi_save_recording(here, call->recording, &recording));
    KOSHI_TRY(koshi_work_out_answers(&problem->model, &recording, device.threads, &answers));
    KOSHI_TRY(koshi_write_signal_logs(&answers, &call->logs, here));
    call->logs.title = job->input.title;
    call->logs.total_s = koshi_seconds() - job->started;
    koshi_compose_ofd_log(&answers, &call->logs, &job->headline);
    return call->no_log ? KOSHI_OK : koshi_folder_write(here, "ofd.log", &job->headline);
}

static koshi_status post(invocation *call, koshi_folder *here) {
    koshi_answers answers;
    KOSHI_TRY(koshi_recall_fdtd(&call->job, call->recording, &answers));
    KOSHI_TRY(koshi_write_field_logs(&answers, here));
    KOSHI_TRY(open_report(&call->job));
    return koshi_publish_fdtd(&call->job, &answers);
}

static koshi_status perform(invocation *call, char **arguments) {
    koshi_arena *arena = &call->screen.arena;
    for (char **argument = arguments; *argument; argument++)
        KOSHI_TRY(read_argument(call, &argument));
    if (!call->file)
        return koshi_refuse(arena->diag, KOSHI_NOWHERE, "no input file is named; see '%s --help'", call->name);
    KOSHI_TRY(koshi_job_load(arena, call->file, &call->options, &call->job));
    if (!call->job.input.is_ofd)
        return koshi_refuse(arena->diag, call->job.input.root->where, "%s takes an .ofd file; use 'koshi run' for YAML",
                            call->name);
    koshi_folder here = {.arena = arena, .path = "."};
    const koshi_status status = call->is_post ? post(call, &here) : solve(call, &here);
    koshi_folder_close(&call->job.folder);
    return status;
}

int ofd_main(char **arguments, koshi_team *team) {
    static invocation call = {.logs = {.feed_log = "feed.log", .point_log = "point.log"}, .recording = "ofd.out"};
    call.name = koshi_base_name(arguments[0]);
    call.is_post = strcmp(call.name, "ofd_post") == 0;
    call.is_cuda = strstr(call.name, "_cuda") != NULL;
    if (!arguments[1] || is_one_of("--help", (const char *const *)arguments + 1)) {
        printf("usage: %s %s%s [-out FILE]%s [-prompt] FILE.ofd\n", call.name,
               call.is_cuda ? "[-gpu|-cpu] [-device N]" : "[-n THREADS]", team ? " [-p X Y Z]" : "",
               call.is_post ? "" : " [-feed_log FILE] [-point_log FILE] [-no-log]");
        return 0;
    }
    if (is_one_of("--version", (const char *const *)arguments + 1)) {
        printf("%s (koshi " KOSHI_VERSION ")\n", call.name);
        return 0;
    }
    call.options = terminal_open(&call.screen);
    launch_adopt_team(team, &call.options);
    call.options.device.kind = call.is_cuda ? KOSHI_DEVICE_CUDA : KOSHI_DEVICE_CPU;
    if (!call.is_cuda)
        call.options.device.threads = 1; /* OpenFDTD's default, on which scripts that start many jobs rely */
    const int status = terminal_close(&call.screen, perform(&call, arguments + 1), &call.job);
    if (call.prompt) {
        fputs("Press Enter to finish.\n", stderr);
        getchar();
    }
    return status == 2 ? 1 : status; /* OpenFDTD has one status for every error */
}
