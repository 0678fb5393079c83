#include "solver/team/gpu_peers.h"

#include "common/switches.h"
#include "kernels/fdtd/gpu/state.h"

static koshi_gpu_peer *peer_of(const koshi_gpu_peers *self, int rank) {
    for (koshi_gpu_peer *peer = self->peers; peer < self->peers + self->peer_count; peer++)
        if (peer->rank == rank)
            return peer;
    return NULL;
}

static bool is_direct(const koshi_gpu_peers *self, int rank) {
    const koshi_gpu_peer *peer = peer_of(self, rank);
    return peer->agrees[0] && peer->agrees[1];
}

koshi_status koshi_list_gpu_peers(koshi_arena *arena, koshi_gpu_peers *self) {
    for (const koshi_halo_round *round = self->rounds; round < self->rounds + self->round_count; round++) {
        self->outgoing_floats += round->sides[false].floats;
        for (int t = 0; t < round->transfer_count; t++)
            if (!peer_of(self, round->transfers[t].peer))
                KOSHI_APPEND(arena, self->peers, self->peer_count, (koshi_gpu_peer){round->transfers[t].peer});
    }
    KOSHI_NEW(arena, self->transfers, 2 * self->peer_count);
    return KOSHI_OK;
}

static void swap_greetings(koshi_gpu_peers *self) {
    for (int n = 0; n < 2 * self->peer_count; n++) {
        koshi_gpu_peer *peer = &self->peers[n / 2];
        self->transfers[n] =
            (koshi_transfer){peer->rank, n % 2, n % 2 ? &peer->greeting : &self->own, sizeof self->own};
    }
    koshi_team_transfer(self->team, self->transfers, 2 * self->peer_count);
}

static void swap_agreements(koshi_gpu_peers *self) {
    for (int n = 0; n < 2 * self->peer_count; n++)
        self->transfers[n] = (koshi_transfer){self->peers[n / 2].rank, n % 2, &self->peers[n / 2].agrees[n % 2], 1};
    koshi_team_transfer(self->team, self->transfers, 2 * self->peer_count);
}

static koshi_gpu_offer make_offer(const koshi_gpu_peers *self) {
    koshi_index incoming = 0;
    for (const koshi_halo_round *round = self->rounds; round < self->rounds + self->round_count; round++)
        incoming = round->sides[true].floats > incoming ? round->sides[true].floats : incoming;
    /* A CUDA-aware MPI has its own way. */
    if (self->team->seats == 1 || self->team->reads_gpu_memory || !koshi_switch_number(KOSHI_SWITCH_HALO_PEERS, 1))
        return (koshi_gpu_offer){0};
    return koshi_offer_gpu_memory((size_t)(2 * self->outgoing_floats + incoming) * sizeof(float),
                                  !self->team->is_one_process);
}

void koshi_connect_gpu_peers(koshi_gpu_peers *self) {
    self->is_connected = true;
    self->own = (koshi_peer_greeting){self->team->host, make_offer(self)};
    swap_greetings(self);
    for (koshi_gpu_peer *peer = self->peers; peer < self->peers + self->peer_count; peer++) {
        if (self->own.offer.address && peer->greeting.host == self->own.host)
            peer->memory = koshi_reach_gpu_memory(&peer->greeting.offer, !self->team->is_one_process);
        peer->agrees[false] = (char)(peer->memory != 0);
    }
    swap_agreements(self);
    for (int p = 0; p < self->peer_count; p++)
        self->direct_count += is_direct(self, self->peers[p].rank);
    self->stepper->bytes += self->own.offer.address ? 3 * (double)self->outgoing_floats * sizeof(float) : 0;
    for (int n = 0; n < 2 * self->round_count; n++) {
        const koshi_halo_side *side = &self->rounds[n / 2].sides[n % 2];
        for (koshi_halo_parcel *parcel = side->parcels; parcel < side->parcels + side->parcel_count; parcel++)
            if (is_direct(self, parcel->peer))
                self->rounds[n / 2].transfers[parcel->transfer] =
                    (koshi_transfer){parcel->peer, n % 2, &parcel->message, sizeof parcel->message};
    }
}

void koshi_disconnect_gpu_peers(koshi_gpu_peers *self) {
    if (!self->is_connected)
        return;
    for (int p = 0; p < self->peer_count; p++)
        koshi_leave_gpu_memory(self->peers[p].memory, !self->team->is_one_process);
    swap_agreements(self); /* only to wait until the peers have left too */
    koshi_withdraw_gpu_memory(&self->own.offer);
    self->is_connected = false;
}

static koshi_gpu_buffer address_of(koshi_gpu_buffer memory, koshi_index place) {
    return memory + (koshi_gpu_buffer)place * sizeof(float);
}

/* On a stream of its own, beside the steps that are under way. */
static koshi_status fetch_parcels(const koshi_gpu_peers *self, const koshi_halo_side *side, koshi_index start) {
    koshi_gpu *gpu = &((koshi_gpu_stepper *)self->stepper)->gpu;
    koshi_gpu_use_stream(gpu, 1);
    for (const koshi_halo_parcel *parcel = side->parcels; parcel < side->parcels + side->parcel_count; parcel++)
        if (is_direct(self, parcel->peer))
            koshi_gpu_copy(gpu, address_of(self->own.offer.address, start + parcel->first_float),
                           address_of(peer_of(self, parcel->peer)->memory, parcel->message),
                           (size_t)parcel->floats * sizeof(float));
    koshi_gpu_wait(gpu);
    koshi_gpu_use_stream(gpu, 0);
    return gpu->status;
}

koshi_status koshi_move_parcels(koshi_gpu_peers *self, int exchange, int round, koshi_packed in_host, bool incoming) {
    const koshi_halo_side *side = &self->rounds[round].sides[incoming];
    koshi_index start = (incoming ? 2 : exchange % 2) * self->outgoing_floats;
    for (int r = 0; r < round && !incoming; r++)
        start += self->rounds[r].sides[false].floats;
    for (int p = 0; p < side->parcel_count && !incoming; p++)
        side->parcels[p].message = start + side->parcels[p].first_float;
    if (incoming && side->parcel_count)
        KOSHI_TRY(fetch_parcels(self, side, start));
    /* Parcels that go the same way move together. */
    for (const koshi_halo_parcel *first = side->parcels, *end = first + side->parcel_count, *next; first < end;
         first = next) {
        const bool direct = is_direct(self, first->peer);
        for (next = first + 1; next < end && is_direct(self, next->peer) == direct;)
            next++;
        koshi_packed packed = in_host;
        if (direct) // NOLINTNEXTLINE(performance-no-int-to-ptr): an address on the device
            packed = (koshi_packed){(float *)(uintptr_t)address_of(self->own.offer.address, start), .on_device = true};
        packed.floats += first->first_float;
        KOSHI_TRY(koshi_stepper_move(self->stepper, side->pieces + first->first_piece,
                                     next[-1].end_piece - first->first_piece, packed, incoming));
    }
    return KOSHI_OK;
}
