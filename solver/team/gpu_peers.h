/* Halos from device to device, between the CUDA GPUs of one host.
 *
 * A block packs its parcels into memory that its peers can read, and tells each where. They copy theirs while their
 * inner rows step. Exchanges take two such places in turn: a peer has read the older before it sends its next message.
 */
#ifndef KOSHI_SOLVER_TEAM_GPU_PEERS_H
#define KOSHI_SOLVER_TEAM_GPU_PEERS_H

#include "kernels/device/sharing.h"
#include "kernels/fdtd/backend.h"
#include "solver/team/halo.h"

typedef struct {
    int host;
    koshi_gpu_offer offer;
} koshi_peer_greeting;

typedef struct {
    int rank;
    koshi_peer_greeting greeting;
    koshi_gpu_buffer memory; /* as this block reaches it, or 0 */
    char agrees[2];          /* [incoming]: whether this block reaches the peer, and the peer this block */
} koshi_gpu_peer;

/* Set the first four members, and then call koshi_list_gpu_peers. */
typedef struct {
    koshi_team *team;
    koshi_stepper *stepper;
    koshi_halo_round *rounds;
    int round_count;

    koshi_gpu_peer *peers; /* every neighbour */
    koshi_transfer *transfers;
    int peer_count, direct_count;
    bool is_connected;
    koshi_peer_greeting own;
    koshi_index outgoing_floats; /* of all rounds. The memory holds these twice, and then a round's incoming ones */
} koshi_gpu_peers;

koshi_status koshi_list_gpu_peers(koshi_arena *arena, koshi_gpu_peers *self);

/* All blocks call these together; disconnecting also accepts all zeros. Connecting turns the transfers of the peers
 * that can reach each other into messages, and leaves the rest to go through the host. */
void koshi_connect_gpu_peers(koshi_gpu_peers *self);
void koshi_disconnect_gpu_peers(koshi_gpu_peers *self);

/* Packs or unpacks one side of a round of exchange number `exchange`. `in_host` serves the peers that are not direct.
 */
koshi_status koshi_move_parcels(koshi_gpu_peers *self, int exchange, int round, koshi_packed in_host, bool incoming);

#endif
