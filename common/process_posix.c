#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void connect_stream(posix_spawn_file_actions_t *actions, FILE *file, int descriptor) {
    if (file)
        posix_spawn_file_actions_adddup2(actions, fileno(file), descriptor);
    else
        posix_spawn_file_actions_addopen(actions, descriptor, "/dev/null", O_RDWR, 0);
}

#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 29
/* This posix_spawn cannot change folder, so the shell does. The words reach it as arguments, and are not interpreted.
 */
static int spawn_in_folder(const koshi_launch *launch, posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, pid_t *child) {
    const char *const first[] = {"sh", "-c", "CDPATH= cd -P -- \"$0\" && exec \"$@\"", launch->folder};
    size_t count = 1;
    while (launch->arguments[count - 1])
        count++;
    const char *words[sizeof first / sizeof *first + count];
    memcpy(words, first, sizeof first);
    memcpy(words + sizeof first / sizeof *first, launch->arguments, count * sizeof *words);
    return posix_spawn(child, "/bin/sh", actions, attributes, (char *const *)words, environ);
}
#else
static int spawn_in_folder(const koshi_launch *launch, posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, pid_t *child) {
    posix_spawn_file_actions_addchdir_np(actions, launch->folder);
    return posix_spawnp(child, launch->arguments[0], actions, attributes, (char *const *)launch->arguments, environ);
}
#endif

static int spawn(const koshi_launch *launch, posix_spawn_file_actions_t *actions, pid_t *child) {
    posix_spawnattr_t attributes;
    int problem = posix_spawnattr_init(&attributes);
    if (problem)
        return problem;
    connect_stream(actions, launch->input, STDIN_FILENO);
    connect_stream(actions, launch->output, STDOUT_FILENO);
    connect_stream(actions, launch->output, STDERR_FILENO);
    /* A child inherits ignored and blocked signals, and could then not be stopped. */
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGINT);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    if (launch->sheltered)
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    problem = spawn_in_folder(launch, actions, &attributes, child);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

bool koshi_start_process(const koshi_launch *launch, koshi_process *process) {
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int problem = posix_spawn_file_actions_init(&actions);
    if (!problem) {
        problem = spawn(launch, &actions, &child);
        posix_spawn_file_actions_destroy(&actions);
    }
    *process = (koshi_process){.id = child};
    errno = problem;
    return !problem;
}

int koshi_process_status(koshi_process *process, bool wait) {
    int outcome;
    pid_t ended;
    while ((ended = waitpid((pid_t)process->id, &outcome, wait ? 0 : WNOHANG)) < 0)
        if (errno != EINTR)
            return KOSHI_PROGRAM_CRASHED;
    if (ended && WIFEXITED(outcome) &&
        WEXITSTATUS(outcome) == 127) /* as POSIX has it for a program that is not found */
        return KOSHI_PROGRAM_MISSING;
    return !ended ? KOSHI_PROGRAM_RUNNING : WIFEXITED(outcome) ? WEXITSTATUS(outcome) : KOSHI_PROGRAM_CRASHED;
}

void koshi_interrupt_process(const koshi_process *process) {
    kill((pid_t)process->id, SIGINT);
}

void koshi_kill_process(const koshi_process *process) {
    const pid_t child = (pid_t)process->id;
    kill(getpgid(child) == child ? -child : child, SIGKILL); /* a sheltered one, with its own children */
}

void koshi_hand_over(const char *const arguments[]) {
    execv(arguments[0], (char *const *)arguments);
}
