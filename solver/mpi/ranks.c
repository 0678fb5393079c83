/* A team of MPI ranks. This file is all that koshi-mpi has and koshi does not. */
#include "common/numbers.h"
#include "common/switches.h"
#include "kernels/fdtd/backend.h"
#include "solver/cli/launch.h"
#include "solver/team/orders.h"

#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static void abandon(koshi_team *team, const char *error) {
    fprintf(stderr, "%s (on rank %d)\n", error, team->rank);
    MPI_Abort(MPI_COMM_WORLD, 1);
    _Exit(1);
}

static MPI_Request *requests;
static int started, finished;

static void start(koshi_team *team, const koshi_transfer *transfers, int count) {
    enum { LONGEST_MESSAGE = 1 << 30 }; /* bytes, which MPI counts in an int */
    static koshi_arena arena;
    started = finished = 0;
    for (const koshi_transfer *t = transfers; t < transfers + count; t++)
        for (size_t done = 0; done < t->bytes; done += LONGEST_MESSAGE) {
            const int bytes = t->bytes - done < LONGEST_MESSAGE ? (int)(t->bytes - done) : LONGEST_MESSAGE;
            if (!(requests = koshi_reserve(&arena, requests, (size_t)started + 1, sizeof(MPI_Request))))
                abandon(team, "koshi: error: out of memory; close other programs or use more hosts");
            if (t->incoming)
                MPI_Irecv((char *)t->data + done, bytes, MPI_BYTE, t->peer, 0, MPI_COMM_WORLD, &requests[started++]);
            else
                MPI_Isend((char *)t->data + done, bytes, MPI_BYTE, t->peer, 0, MPI_COMM_WORLD, &requests[started++]);
        }
}

/* MPI's own waits would keep a core busy while the leader draws. Each test moves a long message by a fragment. */
static bool is_through(koshi_team *team) {
    enum { MOST_IDLE_TESTS = 32 };
    (void)team;
    for (int idle = 0, done; finished < started && idle < MOST_IDLE_TESTS; finished += done) {
        MPI_Test(&requests[finished], &done, MPI_STATUS_IGNORE);
        idle = done ? 0 : idle + 1;
    }
    return finished == started;
}

static bool has_mail(koshi_team *team, int peer) {
    (void)team;
    int waiting = 0;
    for (int look = 0; look < 2 && !waiting; look++) /* the first may only fetch it */
        MPI_Iprobe(peer, 0, MPI_COMM_WORLD, &waiting, MPI_STATUS_IGNORE);
    return waiting;
}

static bool is_cuda_aware(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT || defined(MPIX_GPU_SUPPORT_CUDA)
    return koshi_switch_number(KOSHI_SWITCH_MPI_CUDA_AWARE, MPIX_Query_cuda_support());
#else
    return koshi_switch_number(KOSHI_SWITCH_MPI_CUDA_AWARE, 0);
#endif
}

/* Ranks that the launcher has not bound to cores of their own share the host's. */
static void find_seat(koshi_team *team) {
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &team->seat);
    MPI_Comm_size(host, &team->seats);
    MPI_Allreduce(&team->rank, &team->host, 1, MPI_INT, MPI_MIN, host);
    MPI_Comm_free(&host);
#ifdef _SC_NPROCESSORS_ONLN
    const int processors = (int)sysconf(_SC_NPROCESSORS_ONLN);
#else
    const int processors = koshi_processor_count();
#endif
    team->threads = koshi_clamp(processors / team->seats, 1, koshi_processor_count());
}

/* Messages hold structs as they lie in memory. */
static void require_one_build(koshi_team *team) {
    char own[64] = "", leaders[sizeof own];
    snprintf(own, sizeof own, "%s %zu %zu", KOSHI_VERSION, sizeof(koshi_options), sizeof(koshi_plan));
    memcpy(leaders, own, sizeof own);
    MPI_Bcast(leaders, sizeof leaders, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (memcmp(own, leaders, sizeof own) != 0)
        abandon(team, "koshi: error: the ranks run different versions of koshi-mpi; install one on all hosts");
}

koshi_team *launch_ranks(int *argc, char ***argv) {
    static koshi_team team = {
        .noun = "rank", .start = start, .is_through = is_through, .has_mail = has_mail, .abandon = abandon};
    int provided;
    MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &team.size);
    if (provided < MPI_THREAD_SERIALIZED)
        abandon(&team, "koshi: error: this MPI library does not allow threads; use one with MPI_THREAD_SERIALIZED");
    find_seat(&team);
    require_one_build(&team);
    team.reads_gpu_memory = is_cuda_aware();
#ifdef SIGUSR1
    terminal_stop_on(SIGUSR1); /* which mpirun passes on without killing the ranks a moment later */
#endif
    if (team.rank == 0)
        return &team;
    static terminal screen = {.quiet = true};
    const koshi_options options = terminal_open(&screen);
    koshi_serve(&team, &options.progress);
    MPI_Finalize();
    exit(0);
}

void launch_end_ranks(koshi_team *team) {
    fflush(NULL);
    koshi_dismiss(team);
    MPI_Finalize();
}
