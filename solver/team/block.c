#include "solver/team/block.h"

#include "common/numbers.h"
#include "common/switches.h"
#include "common/system.h"
#include "common/threads.h"
#include "kernels/fdtd/gpu/mover.h"
#include "kernels/fdtd/host_fields.h"
#include "kernels/fdtd/skin.h"

#include <math.h>

koshi_status koshi_lay_out_block(koshi_block_stepper *block, const void *ids) {
    const koshi_block_place place = koshi_place_block(&block->whole.grid, &block->division, block->team->rank);
    KOSHI_TRY(koshi_cut_window(&block->arena, &block->whole, &place, &block->window));
    block->window.plan.ids = ids;
    return KOSHI_OK;
}

/* Slabs in host memory have planes of one shape, so a message takes their fields from array to array. */
static bool goes_directly(const koshi_block_stepper *block, const koshi_piece *piece) {
    return piece->part == KOSHI_PART_FIELDS && block->stepper->form == KOSHI_FORM_HOST &&
           block->division.blocks[0] == koshi_block_count(&block->division) &&
           !(block->has_peers && block->team->seats == block->team->size);
}

static koshi_status list_planes(koshi_block_stepper *block, koshi_halo_round *round, const koshi_piece *piece,
                                koshi_transfer transfer) {
    const koshi_index plane = block->stepper->plan.grid.stride[0];
    transfer.bytes = (size_t)((piece->box.high[0] - piece->box.low[0]) * plane) * sizeof(float);
    for (int component = piece->first_value; component < piece->first_value + piece->values; component++) {
        transfer.data =
            koshi_host_component((koshi_host_fields *)block->stepper, component) + piece->box.low[0] * plane;
        KOSHI_APPEND(&block->arena, round->transfers, round->transfer_count, transfer);
    }
    return KOSHI_OK;
}

/* Only the listed samples travel. Both ends find the same ones, since a halo has the ids of its neighbour's core. */
static koshi_status list_skin(koshi_block_stepper *block, koshi_halo_side *side, koshi_slots box) {
    int piece = side->piece_count;
    KOSHI_TRY(koshi_append_skin_ranges(&block->arena, &block->stepper->plan,
                                       koshi_shifted_slots(box, block->window.place.extent.low, -1), &side->pieces,
                                       &side->piece_count));
    for (; piece < side->piece_count; piece++)
        side->floats += koshi_piece_floats(&side->pieces[piece]);
    return KOSHI_OK;
}

/* The fields, and the state of the PML of axes 0 and 1, unless rows are cut. */
static bool has_whole_rows(const koshi_block_stepper *block, int part) {
    return part < KOSHI_PART_LAYERS + 4 && block->division.blocks[2] == 1;
}

/* Lists what the halo of `to` takes from the core of `from`, in an order on which both agree. */
static koshi_status list_pieces(koshi_block_stepper *block, int round, int peer, const koshi_block_place *from,
                                const koshi_block_place *to, bool incoming) {
    koshi_halo_side *side = &block->rounds[round].sides[incoming];
    const int slice = round % block->slices;
    for (int image = 0, shift[3]; image < KOSHI_IMAGES; image++) {
        if (!koshi_image_shift(to, image, shift))
            continue;
        const koshi_slots source = koshi_common_slots(from->core, koshi_shifted_slots(to->extent, shift, -1));
        for (int part = 0; koshi_slot_count(source) && part < koshi_first_monitor_part(&block->whole); part++) {
            koshi_piece piece = koshi_whole_part(&block->whole, part);
            piece.box = koshi_shifted_slots(koshi_common_slots(piece.box, source), shift, incoming);
            if (part == KOSHI_PART_SKIN) {
                if (slice == 0)
                    KOSHI_TRY(list_skin(block, side, piece.box));
                continue;
            }
            piece.first_value = piece.values * slice / block->slices;
            piece.values = piece.values * (slice + 1) / block->slices - piece.first_value;
            if (!koshi_piece_floats(&piece) || !koshi_into_window(&block->window, &piece))
                continue;
            if (goes_directly(block, &piece)) {
                KOSHI_TRY(list_planes(block, &block->rounds[round], &piece, (koshi_transfer){peer, incoming}));
                continue;
            }
            if (has_whole_rows(block, part)) /* with the padding, they move as one */
                piece.box.high[2] = block->window.plan.grid.size[2];
            KOSHI_APPEND(&block->arena, side->pieces, side->piece_count, piece);
            side->floats += koshi_piece_floats(&piece);
        }
    }
    return KOSHI_OK;
}

/* A back end steps whole rows, so it cannot start without the blocks that hold more of its rows. */
static bool is_awaited(const koshi_block_stepper *block, int peer) {
    const int along_rows = block->division.blocks[2];
    return !block->overlaps || peer / along_rows == block->team->rank / along_rows;
}

static koshi_status plan_round(koshi_block_stepper *block, int number, bool incoming) {
    koshi_halo_round *round = &block->rounds[number];
    koshi_halo_side *side = &round->sides[incoming];
    const koshi_block_place *own = &block->window.place;
    for (int peer = 0; peer < koshi_block_count(&block->division); peer++) {
        const koshi_block_place other = koshi_place_block(&block->whole.grid, &block->division, peer);
        const koshi_index before = side->floats;
        const int first_piece = side->piece_count;
        if (peer != block->team->rank && is_awaited(block, peer) == (number < block->slices))
            KOSHI_TRY(list_pieces(block, number, peer, incoming ? &other : own, incoming ? own : &other, incoming));
        if (side->floats == before)
            continue;
        KOSHI_APPEND(&block->arena, side->parcels, side->parcel_count,
                     (koshi_halo_parcel){peer, round->transfer_count, first_piece, side->piece_count, before,
                                         side->floats - before});
        KOSHI_APPEND(&block->arena, round->transfers, round->transfer_count,
                     (koshi_transfer){peer, incoming, NULL, (size_t)(side->floats - before) * sizeof(float)});
    }
    return KOSHI_OK;
}

static koshi_status plan_exchange(koshi_block_stepper *block, bool incoming) {
    koshi_packed *buffer = &block->buffers[incoming];
    koshi_index floats = 0;
    for (int r = 0; r < block->round_count; r++) {
        KOSHI_TRY(plan_round(block, r, incoming));
        if (block->rounds[r].sides[incoming].floats > floats)
            floats = block->rounds[r].sides[incoming].floats;
    }
    if (block->stepper->device.kind == KOSHI_DEVICE_CUDA)
        KOSHI_TRY(koshi_cuda_halo_buffer(block->stepper, floats, block->team->reads_gpu_memory, buffer));
    else
        KOSHI_NEW(&block->arena, buffer->floats, floats);
    block->stepper->bytes += (double)floats * sizeof(float);
    for (koshi_halo_round *round = block->rounds; round < block->rounds + block->round_count; round++) {
        char *next = (char *)buffer->floats;
        for (int t = 0; t < round->transfer_count; t++)
            if (round->transfers[t].incoming == incoming && !round->transfers[t].data) {
                round->transfers[t].data = next;
                next += round->transfers[t].bytes;
            }
    }
    return KOSHI_OK;
}

/* Peers on the CPU hold a halo twice over. That pays where it is a good part of its block, and while the caches hold
 * it. Other halos go in slices, which take little memory. */
static bool suits_slices(const koshi_block_stepper *block) {
    const double fewest_bytes = 1e6, most_bytes = 16e6, least_share = 0.15;
    double bytes = 0, share = 0;
    for (int rank = 0; rank < koshi_block_count(&block->division); rank++) {
        const koshi_block_place place = koshi_place_block(&block->whole.grid, &block->division, rank);
        const double core = (double)koshi_slot_count(place.core), halo = (double)koshi_slot_count(place.extent) - core;
        bytes = fmax(bytes, 6 * sizeof(float) * halo);
        share = fmax(share, halo / core);
    }
    return bytes > most_bytes || (bytes > fewest_bytes && share < least_share);
}

koshi_status koshi_open_block(koshi_block_stepper *block, koshi_device device) {
    koshi_stepper_close(block->stepper);
    *block = (koshi_block_stepper){block->team, block->arena, block->whole, block->division, block->window};
    const bool in_slices = device.kind < KOSHI_DEVICE_CUDA && suits_slices(block);
    block->slices = koshi_clamp(koshi_switch_number(KOSHI_SWITCH_HALO_SLICES, in_slices ? KOSHI_MOST_SLICES : 1), 1,
                                KOSHI_MOST_SLICES);
    block->has_peers = device.kind == KOSHI_DEVICE_CUDA || (device.kind == KOSHI_DEVICE_CPU && block->slices == 1);
    const bool may_overlap = koshi_switch_number(KOSHI_SWITCH_HALO_OVERLAP, 1);
    if (!may_overlap)
        block->window.plan.inner = (koshi_slots){0};
    KOSHI_TRY(koshi_stepper_open(&block->window.plan, device, block->arena.diag, &block->stepper));
    block->overlaps = may_overlap && block->stepper->backend->start_early;
    block->round_count = (block->overlaps ? 2 : 1) * block->slices;
    KOSHI_NEW(&block->arena, block->records, KOSHI_MAX_BATCH * 2 * (size_t)block->window.plan.grid.edge_count);
    KOSHI_TRY(plan_exchange(block, true));
    KOSHI_TRY(plan_exchange(block, false));
    for (const koshi_halo_round *round = block->rounds; round < block->rounds + block->round_count; round++)
        for (int t = 0; t < round->transfer_count; t++)
            block->halo_bytes += round->transfers[t].incoming ? (double)round->transfers[t].bytes : 0;
    block->peers = (koshi_peers){block->team, block->stepper, block->rounds, block->round_count};
    return block->has_peers ? koshi_list_peers(&block->arena, &block->peers) : KOSHI_OK;
}

/* An exchange that is under way. After a failure it copies nothing, but keeps in step with the other ranks. */
typedef struct {
    koshi_block_stepper *block;
    koshi_status status;
    int round;
    bool is_packed, has_started; /* that round */
} exchange;

static void copy_side(exchange *self, bool incoming) {
    koshi_block_stepper *block = self->block;
    const double started = koshi_seconds();
    if (self->status == KOSHI_OK)
        self->status = koshi_move_round(&block->peers, self->round, block->buffers[incoming], incoming);
    block->copying_s += koshi_seconds() - started;
}

static void pack(exchange *self) {
    if (!self->is_packed)
        copy_side(self, false);
    self->is_packed = true;
}

/* Goes as far through the first `count` rounds as it can without waiting. */
static void attend_to_rounds(exchange *self, int count) {
    koshi_team *team = self->block->team;
    for (; self->round < count; self->round++, self->is_packed = self->has_started = false) {
        const koshi_halo_round *round = &self->block->rounds[self->round];
        pack(self);
        if (!self->has_started)
            team->start(team, round->transfers, round->transfer_count);
        self->has_started = true;
        if (!team->is_through(team))
            return;
        copy_side(self, true);
    }
}

static void attend(void *context) {
    exchange *self = context;
    attend_to_rounds(self, self->block->round_count);
}

static void await_rounds(exchange *self, int count) {
    koshi_block_stepper *block = self->block;
    const double started = koshi_seconds(), copied = block->copying_s;
    for (attend_to_rounds(self, count); self->round < count; attend_to_rounds(self, count))
        koshi_yield_processor();
    block->waiting_s += koshi_seconds() - started - (block->copying_s - copied);
}

/* Within a host, MPI may move a whole halo in its first call. A GPU must have its work by then, whereas the CPU makes
 * that copy itself, and is then better off with whole steps. */
static void give_head_start(exchange *self, const koshi_batch *next) {
    koshi_block_stepper *block = self->block;
    if (block->stepper->form == KOSHI_FORM_HOST)
        attend(self);
    else
        pack(self);
    if (self->status != KOSHI_OK || self->round == block->round_count ||
        (self->status = koshi_unpack_arrivals(&block->peers)) != KOSHI_OK)
        return;
    block->stepper->backend->start_early(block->stepper, next, &(koshi_head_start){attend, self});
    block->head_starts++;
}

/* Meanwhile the back end starts on `next`, unless that is NULL or nothing has a way to go. The parcels of direct peers
 * are left for `next` to unpack. */
static koshi_status exchange_halo(koshi_block_stepper *block, koshi_status status, const koshi_batch *next) {
    exchange self = {block, status};
    await_rounds(&self, block->slices);
    const bool all_are_near = block->peers.near_count > 0 && block->peers.near_count == block->peers.peer_count;
    if (next && block->overlaps && !all_are_near && koshi_slot_count(block->window.plan.inner))
        give_head_start(&self, next);
    await_rounds(&self, block->round_count);
    block->exchanges++;
    return next || self.status != KOSHI_OK ? self.status : koshi_unpack_arrivals(&block->peers);
}

koshi_status koshi_advance_block(koshi_block_stepper *block, const koshi_batch *batch) {
    const koshi_plan *plan = &block->window.plan;
    koshi_status status = KOSHI_OK;
    int step = 0, sample = 0;
    do {
        koshi_batch part = *batch;
        part.steps = koshi_min(block->division.depth, batch->steps - step);
        part.timeline += step * koshi_timeline_width(&plan->grid);
        part.records = block->records + 2 * (size_t)step * (size_t)plan->grid.edge_count;
        part.phases += 4 * (size_t)sample * (size_t)plan->frequency_count;
        part.first_sample = koshi_steps_before_sample(batch, sample) - step;
        step += part.steps;
        for (part.samples = 0; sample < batch->samples && koshi_steps_before_sample(batch, sample) <= step; sample++)
            part.samples++;
        part.first_sample = part.samples ? part.first_sample : 0; /* so that batches of one shape look alike */
        if (step > part.steps)
            status = exchange_halo(block, status, &part);
        const double started = koshi_seconds();
        status = koshi_advance_among_peers(&block->peers, &part, status);
        block->stepping_s += koshi_seconds() - started;
    } while (step < batch->steps);
    return batch->steps ? exchange_halo(block, status, NULL) : status;
}

void koshi_close_block(koshi_block_stepper *block) {
    if (block->exchanges && koshi_switch_number(KOSHI_SWITCH_TRACE, 0))
        fprintf(stderr,
                "halo of rank %d: %.2f MB each way every %d steps; %.3f ms to step, %.3f to copy, %.3f to wait; "
                "%d of %d overlap; %d direct peers\n",
                block->team->rank, 1e-6 * block->halo_bytes, block->division.depth,
                1e3 * block->stepping_s / block->exchanges, 1e3 * block->copying_s / block->exchanges,
                1e3 * block->waiting_s / block->exchanges, block->head_starts, block->exchanges,
                block->peers.direct_count);
    koshi_disconnect_peers(&block->peers);
    koshi_stepper_close(block->stepper);
    block->stepper = NULL;
    koshi_arena_release(&block->arena);
}
