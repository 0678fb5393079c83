/* Which thread takes which rows through which steps.
 *
 * Row (i, j) can take step t once rows (i - 1, j) and (i, j - 1) have, and rows (i + 1, j) and (i, j + 1) have taken
 * step t - 1. In the skewed coordinates I = i + t and J = j + t all of these lie behind it. So a *strip* of J can sweep
 * along I, taking several steps at each stop while those planes are in cache, and the strip beside it can follow one
 * stop behind on another thread. That is the *wavefront*. On a periodic axis of N cells the start moves round with the
 * steps: step t takes h from t up to t + N and E from t + 1 up to t + N + 1, modulo N, and again needs nothing ahead.
 *
 * A model that is small or thin has no need or no room for strips. Each thread then keeps a *slab* of planes.
 *
 * The same orders hold for any set of updates that includes all which they depend on. So while a halo is on its way,
 * a box of rows that loses one at each side with each step can go first, and the rest afterwards. */
#ifndef KOSHI_KERNELS_FDTD_CPU_WALK_H
#define KOSHI_KERNELS_FDTD_CPU_WALK_H

#include "kernels/fdtd/cpu/rows.h"

#include <stdatomic.h>

typedef struct KOSHI_ALIGNED(64) {
    atomic_int count;
} koshi_progress_mark;

typedef struct KOSHI_ALIGNED(64) {
    koshi_row_work work;
    int number, team;
    int sweeps, slab_steps; /* since the team was called */
    double waited, worked;  /* seconds */
} koshi_walker;

typedef struct {
    const koshi_cpu_tables *tables;
    const koshi_row_code *code;
    const koshi_batch *batch;
    int last_needed_step;               /* of the batch: at which its halo has shrunk to nothing */
    const koshi_mail *mail;             /* or NULL. The walk copies the spans that have boxes */
    const koshi_head_start *head_start; /* while it is being taken */
    int early_steps;                    /* of this batch, in which the inner rows go first */

    int team; /* for which the following were chosen */
    bool in_slabs;
    int depth;         /* the most steps in one sweep */
    int strips, width; /* rows of J */
    int *slab_starts;  /* [thread], and the end of the last */
    int slabs;
    koshi_progress_mark *marks; /* [sweep][strip]: stops finished; or [thread][field]: steps of its edge plane */
} koshi_walk;

/* Set `tables` and `code` first. */
koshi_status koshi_open_walk(koshi_walk *walk, koshi_arena *arena, int most_threads);

void koshi_set_batch(koshi_walk *walk, const koshi_batch *batch);

/* The fewest for which the team that was last prepared loses little in starting and stopping. */
int koshi_steps_worth_a_call(const koshi_walk *walk);

/* Readies the walk for a team that will take at most `steps` steps. */
void koshi_prepare_walk(koshi_walk *walk, int team, int steps);

/* Every walker of the team calls this, which returns when they all have taken the batch's steps up to `until`. */
void koshi_take_steps(const koshi_walk *walk, koshi_walker *walker, int step, int until);

/* koshi_barrier, counted as waiting. */
void koshi_await_team(koshi_walker *walker);

#endif
