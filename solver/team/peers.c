#include "solver/team/peers.h"

#include "common/numbers.h"
#include "common/switches.h"
#include "common/system.h"
#include "kernels/fdtd/gpu/state.h"

/* Memory begins with a cache line for the count of batches, which only the CPU keeps. */
enum { HEAD_FLOATS = 16 };

static koshi_peer *peer_of(const koshi_peers *self, int rank) {
    for (koshi_peer *peer = self->peers; peer < self->peers + self->peer_count; peer++)
        if (peer->rank == rank)
            return peer;
    return NULL;
}

static bool is_direct(const koshi_peers *self, int rank) {
    const koshi_peer *peer = peer_of(self, rank);
    return peer && peer->agrees[0] && peer->agrees[1];
}

static koshi_gpu *gpu_of(const koshi_peers *self) {
    return self->stepper->device.kind == KOSHI_DEVICE_CUDA ? &((koshi_gpu_stepper *)self->stepper)->gpu : NULL;
}

/* The sender has each parcel twice, for even exchanges and odd ones. */
static float *floats_of(float *memory, koshi_index place, const koshi_halo_parcel *parcel, int exchange) {
    return memory + HEAD_FLOATS + 2 * place + exchange % 2 * koshi_round_up(parcel->floats, KOSHI_ROW_ALIGNMENT);
}

static float *as_floats(koshi_gpu_buffer address) {
    return (float *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): an address on the device
}

/* Until it is known which peers are direct, the mail has the parcels of all. */
static koshi_status list_side(koshi_arena *arena, koshi_peers *self, koshi_halo_side *side, bool incoming) {
    for (int p = 0; p < side->parcel_count; p++) {
        koshi_halo_parcel *parcel = &side->parcels[p];
        koshi_parcel located;
        KOSHI_TRY(koshi_make_parcel(arena, &self->stepper->plan, side->pieces + parcel->first_piece,
                                    parcel->end_piece - parcel->first_piece, &located));
        KOSHI_APPEND(arena, self->mail.parcels[incoming], self->mail.counts[incoming], located);
        parcel->place = self->floats[incoming];
        self->floats[incoming] += koshi_round_up(parcel->floats, KOSHI_ROW_ALIGNMENT);
    }
    return KOSHI_OK;
}

koshi_status koshi_list_peers(koshi_arena *arena, koshi_peers *self) {
    for (int n = 0; n < 2 * self->round_count; n++)
        KOSHI_TRY(list_side(arena, self, &self->rounds[n / 2].sides[n % 2], n % 2));
    for (const koshi_halo_round *round = self->rounds; round < self->rounds + self->round_count; round++)
        for (int t = 0; t < round->transfer_count; t++)
            if (!peer_of(self, round->transfers[t].peer))
                KOSHI_APPEND(arena, self->peers, self->peer_count, (koshi_peer){round->transfers[t].peer});
    self->mail.is_large = (size_t)self->floats[false] * sizeof(float) > koshi_private_cache_size();
    KOSHI_NEW(arena, self->transfers, 2 * self->peer_count);
    return KOSHI_OK;
}

static void swap_greetings(koshi_peers *self) {
    for (int n = 0; n < 2 * self->peer_count; n++) {
        koshi_peer *peer = &self->peers[n / 2];
        self->transfers[n] =
            (koshi_transfer){peer->rank, n % 2, n % 2 ? &peer->greeting : &self->own, sizeof self->own};
    }
    koshi_team_transfer(self->team, self->transfers, 2 * self->peer_count);
}

static void swap_agreements(koshi_peers *self) {
    for (int n = 0; n < 2 * self->peer_count; n++)
        self->transfers[n] = (koshi_transfer){self->peers[n / 2].rank, n % 2, &self->peers[n / 2].agrees[n % 2], 1};
    koshi_team_transfer(self->team, self->transfers, 2 * self->peer_count);
}

static void make_offer(koshi_peers *self) {
    self->own.host = self->team->host;
    self->own.keeps_distance = koshi_switch_is(KOSHI_SWITCH_HALO_OVERLAP, "1");
    if (self->team->seats == 1 || !koshi_switch_number(KOSHI_SWITCH_HALO_PEERS, 1))
        return;
    const size_t bytes = (size_t)(HEAD_FLOATS + 2 * self->floats[false]) * sizeof(float);
    if (!gpu_of(self)) {
        self->memory = koshi_share_memory(bytes, self->team->seats, &self->own.on_host);
    } else if (!self->team->reads_gpu_memory) { /* a CUDA-aware MPI has its own way */
        self->own.on_gpu =
            koshi_offer_gpu_memory(bytes + (size_t)self->floats[true] * sizeof(float), !self->team->is_one_process);
        self->memory = as_floats(self->own.on_gpu.address);
    }
}

static void keep_direct_parcels(koshi_peers *self, bool incoming) {
    koshi_parcel *listed = self->mail.parcels[incoming];
    self->mail.counts[incoming] = 0;
    for (koshi_halo_round *round = self->rounds; round < self->rounds + self->round_count; round++)
        for (int p = 0; p < round->sides[incoming].parcel_count; p++, listed++) {
            koshi_halo_parcel *parcel = &round->sides[incoming].parcels[p];
            if (!is_direct(self, parcel->peer))
                continue;
            listed->batches = gpu_of(self) ? NULL : (const atomic_int *)peer_of(self, parcel->peer)->memory;
            self->mail.parcels[incoming][self->mail.counts[incoming]++] = *listed;
            round->transfers[parcel->transfer] = (koshi_transfer){
                parcel->peer, incoming, incoming ? &parcel->source : &parcel->place, sizeof parcel->place};
        }
}

/* Once the CPU knows the places, it needs no more messages. On CUDA they go on, to say that a parcel is packed. */
static void swap_places(koshi_peers *self, koshi_halo_round *round) {
    int count = 0;
    for (int incoming = 0; incoming < 2; incoming++)
        for (int p = 0; p < round->sides[incoming].parcel_count; p++) {
            const koshi_halo_parcel *parcel = &round->sides[incoming].parcels[p];
            if (!is_direct(self, parcel->peer))
                continue;
            self->transfers[count++] = round->transfers[parcel->transfer];
            if (!gpu_of(self))
                round->transfers[parcel->transfer].bytes = 0;
        }
    koshi_team_transfer(self->team, self->transfers, count);
    count = 0;
    for (int t = 0; t < round->transfer_count; t++)
        if (round->transfers[t].bytes)
            round->transfers[count++] = round->transfers[t];
    round->transfer_count = count;
}

void koshi_connect_peers(koshi_peers *self) {
    if (self->peer_count == 0)
        return;
    self->is_connected = true;
    make_offer(self);
    swap_greetings(self);
    for (koshi_peer *peer = self->peers; peer < self->peers + self->peer_count; peer++) {
        if (self->memory && peer->greeting.host == self->own.host)
            peer->memory = gpu_of(self)
                               ? as_floats(koshi_reach_gpu_memory(&peer->greeting.on_gpu, !self->team->is_one_process))
                               : koshi_reach_shared_memory(&peer->greeting.on_host);
        peer->agrees[false] = (char)(peer->memory != NULL);
    }
    swap_agreements(self);
    koshi_unname_shared_memory(&self->own.on_host);
    for (koshi_peer *peer = self->peers; peer < self->peers + self->peer_count; peer++) {
        peer->is_near = is_direct(self, peer->rank) && !self->own.keeps_distance && !peer->greeting.keeps_distance &&
                        (!gpu_of(self) || koshi_are_on_one_card(&self->own.on_gpu, &peer->greeting.on_gpu));
        self->direct_count += is_direct(self, peer->rank);
        self->near_count += peer->is_near;
    }
    keep_direct_parcels(self, false);
    keep_direct_parcels(self, true);
    for (koshi_halo_round *round = self->rounds; round < self->rounds + self->round_count; round++)
        swap_places(self, round);
}

void koshi_disconnect_peers(koshi_peers *self) {
    if (!self->is_connected)
        return;
    if (gpu_of(self))
        koshi_gpu_wait(gpu_of(self)); /* which may still be unpacking */
    for (const koshi_peer *peer = self->peers; peer < self->peers + self->peer_count; peer++)
        if (gpu_of(self))
            koshi_leave_gpu_memory((uintptr_t)peer->memory, !self->team->is_one_process);
        else
            koshi_leave_shared_memory(&peer->greeting.on_host, peer->memory);
    swap_agreements(self); /* only to wait until the peers have left too */
    if (gpu_of(self))
        koshi_withdraw_gpu_memory(&self->own.on_gpu);
    else
        koshi_leave_shared_memory(&self->own.on_host, self->memory);
    self->is_connected = false;
}

/* A card that switches between processes loses time, and does so every few milliseconds while both have work. So blocks
 * that share one take turns, in an order that is reversed each time: the last of one turn goes straight on. */
static void pass_turn(koshi_peers *self, bool incoming) {
    int count = 0;
    for (koshi_peer *peer = self->peers; peer < self->peers + self->peer_count && gpu_of(self); peer++) {
        const bool goes_before = (peer->rank < self->team->rank) == (self->mail.batches % 2 == 0);
        if (peer->is_near && goes_before == incoming)
            self->transfers[count++] = (koshi_transfer){peer->rank, incoming, &peer->token, 1};
    }
    if (count)
        koshi_team_transfer(self->team, self->transfers, count);
}

static koshi_mail take_arrivals(koshi_peers *self) {
    const koshi_mail mail = {
        {NULL, self->mail.parcels[true] + self->unpacked}, {0, self->arrived - self->unpacked}, self->mail.batches};
    self->unpacked = self->arrived;
    return mail;
}

static void address_parcels(koshi_peers *self) {
    koshi_parcel *next = self->mail.parcels[false];
    for (const koshi_halo_round *round = self->rounds; round < self->rounds + self->round_count; round++)
        for (int p = 0; p < round->sides[false].parcel_count; p++) {
            const koshi_halo_parcel *parcel = &round->sides[false].parcels[p];
            if (is_direct(self, parcel->peer))
                next++->floats = floats_of(self->memory, parcel->place, parcel, self->mail.batches);
        }
}

koshi_status koshi_advance_among_peers(koshi_peers *self, const koshi_batch *batch, koshi_status status) {
    const koshi_backend *backend = self->stepper->backend;
    if (self->direct_count == 0 || batch->steps == 0)
        return status == KOSHI_OK ? backend->advance(self->stepper, batch) : status;
    koshi_mail mail = take_arrivals(self);
    self->arrived = self->unpacked = 0;
    address_parcels(self);
    mail.parcels[false] = self->mail.parcels[false];
    mail.counts[false] = self->mail.counts[false];
    mail.is_large = self->mail.is_large;
    pass_turn(self, true);
    if (status == KOSHI_OK)
        status = backend->advance_with_mail(self->stepper, batch, &mail);
    pass_turn(self, false);
    self->mail.batches++;
    if (!gpu_of(self))
        atomic_store((atomic_int *)self->memory, self->mail.batches);
    return status;
}

/* The parcels of other cards are copied on a stream of their own, beside the steps that are under way. */
static koshi_status receive_parcels(koshi_peers *self, const koshi_halo_side *side) {
    koshi_gpu *gpu = gpu_of(self);
    bool is_copying = false;
    for (int p = 0; p < side->parcel_count; p++) {
        const koshi_halo_parcel *parcel = &side->parcels[p];
        if (!is_direct(self, parcel->peer))
            continue;
        const koshi_peer *peer = peer_of(self, parcel->peer);
        koshi_parcel *arrival = &self->mail.parcels[true][self->arrived++];
        arrival->floats = floats_of(peer->memory, parcel->source, parcel, self->mail.batches - 1);
        if (peer->is_near || !gpu)
            continue;
        float *landing = self->memory + HEAD_FLOATS + 2 * self->floats[false] + parcel->place;
        koshi_gpu_use_stream(gpu, 1);
        koshi_gpu_copy(gpu, (uintptr_t)landing, (uintptr_t)arrival->floats, (size_t)parcel->floats * sizeof(float));
        arrival->floats = landing;
        is_copying = true;
    }
    if (!is_copying)
        return KOSHI_OK;
    koshi_gpu_wait(gpu);
    koshi_gpu_use_stream(gpu, 0);
    return gpu->status;
}

koshi_status koshi_move_round(koshi_peers *self, int round, koshi_packed buffer, bool incoming) {
    const koshi_halo_side *side = &self->rounds[round].sides[incoming];
    if (incoming)
        KOSHI_TRY(receive_parcels(self, side));
    /* Parcels that lie side by side in the buffer move together. */
    for (int first = 0, end; first < side->parcel_count; first = end + 1) {
        for (end = first; end < side->parcel_count && !is_direct(self, side->parcels[end].peer);)
            end++;
        const koshi_halo_parcel *parcel = &side->parcels[first];
        if (end > first)
            KOSHI_TRY(koshi_stepper_move(self->stepper, side->pieces + parcel->first_piece,
                                         side->parcels[end - 1].end_piece - parcel->first_piece,
                                         (koshi_packed){buffer.floats + parcel->first_float, buffer.on_device},
                                         incoming));
    }
    return KOSHI_OK;
}

koshi_status koshi_unpack_arrivals(koshi_peers *self) {
    if (self->arrived == self->unpacked)
        return KOSHI_OK;
    const koshi_mail mail = take_arrivals(self);
    return self->stepper->backend->advance_with_mail(self->stepper, NULL, &mail);
}
