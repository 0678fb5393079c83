/* One rank's block of an FDTD model: its window, the back end that steps it, and the exchange of its halo. */
#ifndef KOSHI_SOLVER_TEAM_BLOCK_H
#define KOSHI_SOLVER_TEAM_BLOCK_H

#include "kernels/fdtd/window.h"
#include "solver/team/peers.h"

/* Set `team`, `arena.diag`, `whole` and `division`, then call the functions below in their order. */
typedef struct {
    koshi_team *team;
    koshi_arena arena;
    koshi_plan whole; /* without ids */
    koshi_division division;

    koshi_window window;
    koshi_stepper *stepper;
    koshi_halo_round rounds[2 * KOSHI_MOST_SLICES];
    int slices, round_count;
    koshi_packed buffers[2]; /* [incoming] */
    koshi_peers peers;
    bool has_peers; /* the blocks of one host are to read each other's memory */
    bool overlaps;  /* the exchange with stepping */
    int exchanges, head_starts;
    double halo_bytes;
    double stepping_s, copying_s, waiting_s; /* in them all */
    float *records;                          /* of the last batch: [step][edge of the window][E, curl] */
} koshi_block_stepper;

/* Cuts the window, whose ids these are. They stay the caller's. */
koshi_status koshi_lay_out_block(koshi_block_stepper *block, const void *ids);

/* Until the peers are connected, it may be called again, and then starts afresh. */
koshi_status koshi_open_block(koshi_block_stepper *block, koshi_device device);

/* Once all are open, they call koshi_connect_peers. They also call this together. It keeps in step with them even after
 * a failure. The batch's own `records` are not used. */
koshi_status koshi_advance_block(koshi_block_stepper *block, const koshi_batch *batch);

void koshi_close_block(koshi_block_stepper *block);

#endif
