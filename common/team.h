/* Processes that work on one job. Rank 0 leads: it runs the command, and the others serve it. koshi-mpi supplies a team
 * of MPI ranks, and common/thread_team.h one of threads. */
#ifndef KOSHI_COMMON_TEAM_H
#define KOSHI_COMMON_TEAM_H

#include "common/archive.h"

#include <stdatomic.h>

typedef struct {
    int peer;
    bool incoming;
    void *data;
    size_t bytes; /* the same at both ends */
} koshi_transfer;

typedef struct koshi_team koshi_team;
struct koshi_team {
    int rank, size;
    int seat, seats;       /* this rank's place among those on its host, and their number */
    bool reads_gpu_memory; /* whether transfers take CUDA addresses */
    const char *noun;      /* "rank" */

    /* Those between two ranks in one direction pair up in order. They must outlive the wait, and one list is under way
     * at a time. */
    void (*start)(koshi_team *team, const koshi_transfer *transfers, int count);
    bool (*is_through)(koshi_team *team); /* takes them as far as they go without waiting */
    bool (*has_mail)(koshi_team *team, int peer);
    /* Ends every rank, after a failure that leaves this one unable to keep in step. Does not return. */
    void (*abandon)(koshi_team *team, const char *error);

    /* The leader's. */
    int split[3];       /* ranks along x, y and z, if the user chose them */
    int threads;        /* for each rank, unless the user chose a number */
    bool asked_to_stop; /* another rank has had a signal */
    atomic_bool is_busy;

    int host;            /* the same for the ranks of one host, and for no others */
    bool is_one_process; /* its ranks are threads */
};

/* Whether there are other ranks, with nothing to do. `team` may be NULL. */
static inline bool koshi_team_is_free(const koshi_team *team) {
    return team && team->size > 1 && !atomic_load(&team->is_busy);
}

/* Starts transfers, and returns when they are through. */
void koshi_team_transfer(koshi_team *team, const koshi_transfer *transfers, int count);

/* A message that could not be put together or stored ends the team. */
void koshi_team_send(koshi_team *team, int peer, const koshi_archive *message);
koshi_archive koshi_team_receive(koshi_team *team, int peer, koshi_arena *arena);

/* For the loops that wait on another rank: yields, and once the wait that began at `started` is long, sleeps. */
void koshi_team_pause(double started);

#endif
