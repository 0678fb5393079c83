#include "solver/team/split.h"

#include "solver/team/block_orders.h"

#include <string.h>

typedef struct {
    koshi_stepper stepper;
    koshi_block_stepper own;
    const koshi_spread *spread;
    koshi_arena scratch;    /* for one order and its answers */
    koshi_archive *answers; /* [rank] */
    int ranks;              /* of the division */
    bool is_laid_out;       /* on the other ranks, which then wait for it to be closed */
} split_stepper;

static koshi_archive start_order(split_stepper *self, koshi_order order) {
    koshi_arena_release(&self->scratch);
    return koshi_start_order(&self->scratch, order);
}

/* Has the ranks from `first` up to `end` carry out an order. The first failure stands for all. */
static koshi_status command(split_stepper *self, const koshi_archive *order, int first, int end) {
    koshi_team *team = self->own.team;
    KOSHI_TRY(order->status);
    for (int rank = first + (first == 0); rank < end; rank++)
        koshi_team_send(team, rank, order);
    koshi_archive copy = *order;
    copy.reading = true;
    for (int rank = first; rank < end; rank++)
        self->answers[rank] =
            rank ? koshi_team_receive(team, rank, &self->scratch) : koshi_carry_out(&self->own, &copy, false);
    for (int rank = first; rank < end; rank++)
        KOSHI_TRY(koshi_open_answer(team, rank, &self->answers[rank]));
    return KOSHI_OK;
}

static koshi_status advance(koshi_stepper *stepper, const koshi_batch *batch) {
    split_stepper *self = (split_stepper *)stepper;
    koshi_archive order = start_order(self, KOSHI_ORDER_ADVANCE);
    koshi_batch copy = *batch;
    koshi_archive_batch(&order, &stepper->plan, &copy);
    KOSHI_TRY(command(self, &order, 0, self->ranks));
    const size_t edges = (size_t)stepper->plan.grid.edge_count;
    for (koshi_archive *answer = self->answers; answer < self->answers + self->ranks; answer++)
        while (answer->status == KOSHI_OK && answer->position < answer->length) {
            int edge = 0;
            KOSHI_ARCHIVE(answer, edge);
            for (size_t step = 0; step < (size_t)batch->steps; step++)
                koshi_archive_bytes(answer, batch->records + 2 * (step * edges + (size_t)edge), 2 * sizeof(float));
        }
    return KOSHI_OK;
}

static koshi_status measure(koshi_stepper *stepper, double sums[2]) {
    split_stepper *self = (split_stepper *)stepper;
    const koshi_archive order = start_order(self, KOSHI_ORDER_MEASURE);
    KOSHI_TRY(command(self, &order, 0, self->ranks));
    sums[KOSHI_E] = sums[KOSHI_H] = 0;
    for (int rank = 0; rank < self->ranks; rank++) {
        double own[2] = {0, 0};
        KOSHI_ARCHIVE(&self->answers[rank], own);
        for (int field = 0; field < 2; field++)
            sums[field] += own[field];
    }
    return KOSHI_OK;
}

static koshi_status reset(koshi_stepper *stepper) {
    split_stepper *self = (split_stepper *)stepper;
    const koshi_archive order = start_order(self, KOSHI_ORDER_RESET);
    return command(self, &order, 0, self->ranks);
}

/* Moves the slots `inner` of a piece, which one rank holds `shift` further on. */
static koshi_status move_with(split_stepper *self, int rank, const koshi_piece *piece, koshi_slots inner,
                              const int shift[3], float *packed, bool inward) {
    if (!koshi_slot_count(inner))
        return KOSHI_OK;
    koshi_piece held = *piece;
    held.box = koshi_shifted_slots(inner, shift, 1);
    const size_t bytes = (size_t)koshi_piece_floats(&held) * sizeof(float);
    const koshi_span span = koshi_locate_within(piece, inner);
    koshi_archive order = start_order(self, inward ? KOSHI_ORDER_WRITE : KOSHI_ORDER_READ);
    KOSHI_ARCHIVE(&order, held);
    if (!inward)
        KOSHI_TRY(command(self, &order, rank, rank + 1));
    float *floats = koshi_archive_place(inward ? &order : &self->answers[rank], bytes);
    KOSHI_NEED(floats);
    koshi_copy_span(&span, packed, floats, !inward);
    return inward ? command(self, &order, rank, rank + 1) : KOSHI_OK;
}

/* State is read from the rank that answers for it, and written to every halo that holds it too. */
static koshi_status move(koshi_stepper *stepper, const koshi_piece *piece, float *packed, bool inward) {
    split_stepper *self = (split_stepper *)stepper;
    const koshi_grid *grid = &stepper->plan.grid;
    for (int rank = 0; rank < self->ranks; rank++) {
        const koshi_block_place place = koshi_place_block(grid, &self->own.division, rank);
        if (!inward || piece->part >= koshi_first_monitor_part(&stepper->plan)) {
            KOSHI_TRY(move_with(self, rank, piece, koshi_common_slots(piece->box, place.share), (int[]){0, 0, 0},
                                packed, inward));
            continue;
        }
        const koshi_slots home = koshi_home_slots(grid, &place, piece->box);
        for (int image = 0, shift[3]; image < KOSHI_IMAGES; image++)
            if (koshi_image_shift(&place, image, shift))
                KOSHI_TRY(move_with(self, rank, piece,
                                    koshi_common_slots(home, koshi_shifted_slots(place.extent, shift, -1)), shift,
                                    packed, true));
    }
    return KOSHI_OK;
}

static koshi_status read_plane(koshi_stepper *stepper, int component, int plane, float *out) {
    const koshi_grid *grid = &stepper->plan.grid;
    const koshi_piece piece = {
        KOSHI_PART_FIELDS, component, 1, 1, {{plane, 0, 0}, {plane + 1, grid->size[1], grid->size[2]}}};
    memset(out, 0, (size_t)grid->stride[0] * sizeof *out); /* no rank has the padding */
    return move(stepper, &piece, out, false);
}

static koshi_status read_spectra(koshi_stepper *stepper, koshi_index first, koshi_index count, float *out) {
    const koshi_plan *plan = &stepper->plan;
    for (int m = 0; m < plan->monitor_count; m++) {
        const koshi_monitor *monitor = &plan->monitors[m];
        const koshi_index slots = koshi_monitor_slots(monitor),
                          end = monitor->offset + slots * monitor->frequency_count;
        const koshi_index from = first > monitor->offset ? first : monitor->offset,
                          to = first + count < end ? first + count : end;
        if (from >= to)
            continue;
        koshi_piece piece = koshi_whole_part(plan, koshi_first_monitor_part(plan) + m);
        piece.first_value = (int)((from - monitor->offset) / slots);
        piece.values = (int)((to - from) / slots);
        KOSHI_TRY(move(stepper, &piece, out + 2 * (from - first), false));
    }
    return KOSHI_OK;
}

static koshi_status lay_out_blocks(split_stepper *self) {
    koshi_archive order = start_order(self, KOSHI_ORDER_LAY_OUT);
    uint64_t owner = (uintptr_t)self->spread;
    KOSHI_ARCHIVE(&order, owner);
    KOSHI_ARCHIVE(&order, self->own.division);
    koshi_archive_plan(&order, &self->own.whole);
    KOSHI_TRY(order.status);
    self->is_laid_out = true;
    KOSHI_TRY(command(self, &order, 1, self->ranks));
    return koshi_lay_out_block(&self->own, self->spread->own.block.ids);
}

/* *are_alike says whether each can take the others' halos. */
static koshi_status open_blocks(split_stepper *self, koshi_device device, bool *are_alike) {
    koshi_archive order = start_order(self, KOSHI_ORDER_OPEN);
    KOSHI_ARCHIVE(&order, device);
    KOSHI_TRY(command(self, &order, 0, self->ranks));
    const koshi_stepper *own = self->own.stepper;
    self->stepper.bytes = 0;
    *are_alike = true;
    for (int rank = 0; rank < self->ranks; rank++) {
        koshi_block_facts facts = {0};
        KOSHI_ARCHIVE(&self->answers[rank], facts);
        self->stepper.bytes += facts.bytes;
        *are_alike = *are_alike && (facts.form == own->form || !koshi_has_seam(&own->plan.grid));
    }
    return KOSHI_OK;
}

/* With periodic walls, either all blocks use the pipeline or none does. */
static koshi_status open_split(koshi_stepper *stepper) {
    split_stepper *self = (split_stepper *)stepper;
    KOSHI_NEW(&stepper->arena, self->answers, self->ranks);
    KOSHI_TRY(lay_out_blocks(self));
    koshi_device device = stepper->device;
    bool are_alike;
    KOSHI_TRY(open_blocks(self, device, &are_alike));
    device.shuns_pipeline = true;
    if (!are_alike)
        KOSHI_TRY(open_blocks(self, device, &are_alike));
    const koshi_stepper *own = self->own.stepper;
    const koshi_archive order = start_order(self, KOSHI_ORDER_CONNECT);
    KOSHI_TRY(command(self, &order, 0, self->ranks));
    stepper->form = own->form;
    snprintf(stepper->description, sizeof stepper->description, "%.160s on %d %ss", own->description, self->ranks,
             self->own.team->noun);
    return KOSHI_OK;
}

static void close_split(koshi_stepper *stepper) {
    split_stepper *self = (split_stepper *)stepper;
    int64_t number = KOSHI_ORDER_CLOSE;
    for (int rank = 1; rank < self->ranks && self->is_laid_out; rank++)
        koshi_team_send(self->own.team, rank, &(koshi_archive){.bytes = (char *)&number, .length = sizeof number});
    koshi_close_block(&self->own);
    koshi_arena_release(&self->scratch);
    atomic_store(&self->own.team->is_busy, false);
}

koshi_status koshi_open_split(const koshi_problem *problem, koshi_device device, koshi_stepper **out) {
    static const koshi_backend backend = {.size = sizeof(split_stepper),
                                          .open = open_split,
                                          .advance = advance,
                                          .measure = measure,
                                          .read_plane = read_plane,
                                          .read_spectra = read_spectra,
                                          .reset = reset,
                                          .close = close_split,
                                          .move = move};
    koshi_diagnostics *diag = koshi_diagnostics_of(&problem->model);
    const koshi_spread *spread = problem->spread;
    koshi_arena arena = {.diag = diag};
    split_stepper *self = koshi_allocate(&arena, 1, sizeof *self);
    KOSHI_NEED(*out = (koshi_stepper *)self);
    *self = (split_stepper){{.backend = &backend, .plan = problem->plan, .device = device, .arena = arena},
                            {spread->team, {.diag = diag}, problem->plan, spread->division},
                            spread,
                            .scratch = {.diag = diag},
                            .ranks = koshi_block_count(&spread->division)};
    atomic_store(&self->own.team->is_busy, true);
    return open_split(*out);
}
