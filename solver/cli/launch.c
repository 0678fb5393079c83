#include "solver/cli/launch.h"

#include "common/numbers.h"
#include "common/thread_team.h"
#include "kernels/device/choice.h"
#include "solver/team/orders.h"

#include <stdlib.h>
#include <string.h>

static koshi_team *gpu_team;

void launch_adopt_team(koshi_team *team, koshi_options *options) {
    options->team = team;
    if (team && team->threads)
        options->device.threads = team->threads;
}

static void serve(koshi_team *team) {
    koshi_serve(team, &(koshi_progress){0}); /* the leader hears the signals of the whole process */
}

static void abandon(koshi_team *team, const char *error) {
    (void)team;
    fprintf(stderr, "%s\n", error);
    _Exit(1);
}

koshi_status launch_on_all_gpus(terminal *screen, koshi_options *options) {
    const int count = options->team ? 0 : koshi_count_usable_gpus(options->device.kind);
    options->device.index = koshi_first_usable_gpu(options->device.kind);
    if (count < 2) /* ranks take the GPUs in turn anyway */
        return KOSHI_OK;
    KOSHI_TRY(koshi_start_thread_team(&screen->arena, count, serve, abandon, &gpu_team));
    gpu_team->threads = koshi_max(1, options->device.threads / count);
    launch_adopt_team(gpu_team, options);
    return KOSHI_OK;
}

void launch_end_gpus(void) {
    if (!gpu_team)
        return;
    koshi_dismiss(gpu_team);
    koshi_join_thread_team(gpu_team);
    gpu_team = NULL;
}

koshi_status launch_set_split(terminal *screen, const koshi_options *options, const int split[3]) {
    koshi_team *team = options->team;
    const int size = team ? team->size : 1;
    if ((double)split[0] * split[1] * split[2] != size)
        return koshi_refuse(
            &screen->diag, KOSHI_NOWHERE,
            "a split of %d x %d x %d needs %.0f ranks, but there %s %d; change it, or start that many of "
            "koshi-mpi",
            split[0], split[1], split[2], (double)split[0] * split[1] * split[2], size == 1 ? "is" : "are", size);
    if (team)
        memcpy(team->split, split, sizeof team->split);
    return KOSHI_OK;
}
