#include "solver/team/block.h"

#include "common/numbers.h"
#include "common/system.h"
#include "kernels/gpu/mover.h"
#include "kernels/host_fields.h"

koshi_status koshi_lay_out_block(koshi_block_stepper *block, uint8_t **ids) {
    const koshi_block_place place = koshi_place_block(&block->whole.grid, &block->division, block->team->rank);
    KOSHI_TRY(koshi_cut_window(&block->arena, &block->whole, &place, &block->window));
    KOSHI_NEW(&block->arena, *ids, 6 * block->window.plan.grid.volume);
    block->window.plan.ids = *ids;
    return KOSHI_OK;
}

/* Slabs in host memory have planes of one shape, so their fields go from array to array with no copy between. */
static bool goes_directly(const koshi_block_stepper *block, const koshi_piece *piece) {
    return piece->part == KOSHI_PART_FIELDS && block->stepper->form == KOSHI_FORM_HOST &&
           block->division.blocks[0] == koshi_block_count(&block->division);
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

/* Lists what the halo of `to` takes from the core of `from`, in an order on which both agree. */
static koshi_status list_pieces(koshi_block_stepper *block, int round, int peer, const koshi_block_place *from,
                                const koshi_block_place *to, bool incoming) {
    koshi_halo_side *side = &block->rounds[round].sides[incoming];
    for (int image = 0, shift[3]; image < KOSHI_IMAGES; image++) {
        if (!koshi_image_shift(to, image, shift))
            continue;
        const koshi_slots source = koshi_common_slots(from->core, koshi_shifted_slots(to->extent, shift, -1));
        for (int part = 0; koshi_slot_count(source) && part < koshi_first_monitor_part(&block->whole); part++) {
            koshi_piece piece = koshi_whole_part(&block->whole, part);
            piece.box = koshi_shifted_slots(koshi_common_slots(piece.box, source), shift, incoming);
            piece.first_value = piece.values * round / block->round_count;
            piece.values = piece.values * (round + 1) / block->round_count - piece.first_value;
            if (!koshi_piece_floats(&piece) || !koshi_into_window(&block->window, &piece))
                continue;
            if (goes_directly(block, &piece)) {
                KOSHI_TRY(list_planes(block, &block->rounds[round], &piece, (koshi_transfer){peer, incoming}));
                continue;
            }
            KOSHI_APPEND(&block->arena, side->pieces, side->piece_count, piece);
            side->floats += koshi_piece_floats(&piece);
        }
    }
    return KOSHI_OK;
}

static koshi_status plan_round(koshi_block_stepper *block, int number, bool incoming) {
    koshi_halo_round *round = &block->rounds[number];
    const koshi_halo_side *side = &round->sides[incoming];
    const koshi_block_place *own = &block->window.place;
    for (int peer = 0; peer < koshi_block_count(&block->division); peer++) {
        const koshi_block_place other = koshi_place_block(&block->whole.grid, &block->division, peer);
        const koshi_index before = side->floats;
        if (peer != block->team->rank)
            KOSHI_TRY(list_pieces(block, number, peer, incoming ? &other : own, incoming ? own : &other, incoming));
        if (side->floats > before)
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

koshi_status koshi_open_block(koshi_block_stepper *block, koshi_device device) {
    enum { LARGE_BLOCK = 200000 }; /* slots */
    const bool is_large = block->whole.grid.volume / koshi_block_count(&block->division) >= LARGE_BLOCK;
    block->round_count = koshi_clamp(
        koshi_tuning("KOSHI_HALO_ROUNDS", is_large && device.kind < KOSHI_DEVICE_CUDA ? KOSHI_MOST_ROUNDS : 1), 1,
        KOSHI_MOST_ROUNDS);
    KOSHI_TRY(koshi_stepper_open(&block->window.plan, device, block->arena.diag, &block->stepper));
    KOSHI_NEW(&block->arena, block->records, KOSHI_MAX_BATCH * 2 * (size_t)block->window.plan.grid.edge_count);
    KOSHI_TRY(plan_exchange(block, true));
    return plan_exchange(block, false);
}

static koshi_status exchange(koshi_block_stepper *block, koshi_status status) {
    for (int phase = 0; phase < 2 * block->round_count; phase++) {
        const bool incoming = phase % 2;
        const koshi_halo_round *round = &block->rounds[phase / 2];
        const koshi_halo_side *side = &round->sides[incoming];
        const double started = koshi_seconds();
        if (incoming)
            block->team->transfer(block->team, round->transfers, round->transfer_count);
        const double arrived = koshi_seconds();
        if (status == KOSHI_OK)
            status =
                koshi_stepper_move(block->stepper, side->pieces, side->piece_count, block->buffers[incoming], incoming);
        block->waiting_s += arrived - started;
        block->copying_s += koshi_seconds() - arrived;
    }
    block->exchanges++;
    return status;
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
        if (status == KOSHI_OK)
            status = block->stepper->backend->advance(block->stepper, &part);
        if (part.steps)
            status = exchange(block, status);
    } while (step < batch->steps);
    return status;
}

void koshi_close_block(koshi_block_stepper *block) {
    double megabytes = 0;
    for (const koshi_halo_round *round = block->rounds; round < block->rounds + block->round_count; round++)
        for (int t = 0; t < round->transfer_count; t++)
            megabytes += round->transfers[t].incoming ? 1e-6 * (double)round->transfers[t].bytes : 0;
    if (block->exchanges && koshi_tuning("KOSHI_TRACE", 0))
        fprintf(stderr, "halo of rank %d: %.2f MB each way every %d steps; %.3f ms to copy, %.3f ms to send and wait\n",
                block->team->rank, megabytes, block->division.depth, 1e3 * block->copying_s / block->exchanges,
                1e3 * block->waiting_s / block->exchanges);
    for (int incoming = 0; incoming < 2; incoming++)
        koshi_cuda_release_halo_buffer(block->buffers[incoming]);
    koshi_stepper_close(block->stepper);
    block->stepper = NULL;
    koshi_arena_release(&block->arena);
}
