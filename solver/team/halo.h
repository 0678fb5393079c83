/* The rounds in which a block's halo is exchanged. */
#ifndef KOSHI_SOLVER_TEAM_HALO_H
#define KOSHI_SOLVER_TEAM_HALO_H

#include "common/team.h"
#include "kernels/fdtd/parts.h"

/* The packed pieces that go to one neighbour, or come from it. */
typedef struct {
    int peer, transfer; /* its number in the round */
    int first_piece, end_piece;
    koshi_index first_float, floats;
    koshi_index place;  /* among the floats of all rounds */
    koshi_index source; /* from a direct peer: its place among those of the sender */
} koshi_halo_parcel;

/* What goes to the neighbours in one round, or comes from them. */
typedef struct {
    koshi_piece *pieces; /* in the window, by neighbour */
    koshi_halo_parcel *parcels;
    int piece_count, parcel_count;
    koshi_index floats;
} koshi_halo_side;

/* The CPU exchanges a large halo in several slices, whose buffers are small and stay in cache. A round takes one slice
 * to one set of neighbours: first those that the back end cannot start without, and then the others. */
enum { KOSHI_MOST_SLICES = 6 };
typedef struct {
    koshi_halo_side sides[2]; /* [incoming] */
    koshi_transfer *transfers;
    int transfer_count;
} koshi_halo_round;

#endif
