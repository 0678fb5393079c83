/* Halos between the blocks of one host, which read each other's memory: shared memory on the CPU, and on CUDA the
 * devices' own.
 *
 * A back end ends a batch by packing its parcels into memory that its peers can read, and says so: on CUDA by a
 * message, and on the CPU by a count in that memory. They unpack them from there in their next batch. Only between two
 * cards is a parcel first copied, while the inner rows step. Batches take two places in turn, and a peer has read the
 * older by the end of its next batch. */
#ifndef KOSHI_SOLVER_TEAM_PEERS_H
#define KOSHI_SOLVER_TEAM_PEERS_H

#include "common/shared_memory.h"
#include "kernels/device/sharing.h"
#include "kernels/fdtd/backend.h"
#include "solver/team/halo.h"

typedef struct {
    int host;
    bool keeps_distance; /* it takes no peer for near */
    koshi_gpu_offer on_gpu;
    koshi_shared_memory on_host;
} koshi_peer_greeting;

typedef struct {
    int rank;
    koshi_peer_greeting greeting;
    float *memory;  /* as this block reaches it, or NULL */
    char agrees[2]; /* [incoming]: whether this block reaches the peer, and the peer this block */
    bool is_near;   /* both do, and no parcel need be copied before it is unpacked */
    char token;     /* that passes the turn on a card which they share */
} koshi_peer;

/* Set the first four members, and then call koshi_list_peers. */
typedef struct {
    koshi_team *team;
    koshi_stepper *stepper;
    koshi_halo_round *rounds;
    int round_count;

    koshi_peer *peers; /* every neighbour */
    koshi_transfer *transfers;
    int peer_count, direct_count, near_count;
    bool is_connected;
    koshi_peer_greeting own;
    float *memory;         /* the outgoing floats twice, and on CUDA then the incoming ones */
    koshi_index floats[2]; /* [incoming], of all rounds */
    koshi_mail mail;       /* the parcels of the direct peers, by round */
    int arrived, unpacked; /* of the incoming ones, in this exchange */
} koshi_peers;

koshi_status koshi_list_peers(koshi_arena *arena, koshi_peers *self);

/* All blocks call these together; disconnecting also accepts all zeros. Connecting turns the transfers of the peers
 * that can reach each other into messages, and leaves the rest as they are. */
void koshi_connect_peers(koshi_peers *self);
void koshi_disconnect_peers(koshi_peers *self);

/* Takes a batch, between unpacking the parcels that have arrived and packing the next. All
 * blocks call it together, and after a failure, which `status` holds, it only keeps in step. */
koshi_status koshi_advance_among_peers(koshi_peers *self, const koshi_batch *batch, koshi_status status);

/* Packs or unpacks one side of a round for the peers that are not direct, whose floats are in `buffer`. The incoming
 * parcels of the others then count as arrived. */
koshi_status koshi_move_round(koshi_peers *self, int round, koshi_packed buffer, bool incoming);

/* Unpacks what has arrived, where no batch follows that would. */
koshi_status koshi_unpack_arrivals(koshi_peers *self);

#endif
