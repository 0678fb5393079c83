#include "solver/team/block_orders.h"

void koshi_archive_plan(koshi_archive *archive, koshi_plan *plan) {
    const koshi_grid *grid = &plan->grid;
    koshi_tables *tables = &plan->tables;
    KOSHI_ARCHIVE(archive, *plan);
    const size_t ids = (size_t)grid->id_count;
    tables->media = koshi_archive_array(archive, tables->media, 2 * ids, sizeof *tables->media);
    tables->lines =
        koshi_archive_array(archive, tables->lines, 3 * KOSHI_LINES * (size_t)grid->line_stride, sizeof(float));
    tables->poles = koshi_archive_array(archive, tables->poles, ids * (size_t)grid->pole_count, sizeof *tables->poles);
    plan->skin_poles =
        koshi_archive_array(archive, plan->skin_poles, ids * (size_t)grid->skin_pole_count, sizeof *plan->skin_poles);
    tables->edges = koshi_archive_array(archive, tables->edges, (size_t)grid->edge_count, sizeof *tables->edges);
    plan->monitors = koshi_archive_array(archive, plan->monitors, (size_t)plan->monitor_count, sizeof *plan->monitors);
}

void koshi_archive_batch(koshi_archive *archive, const koshi_plan *plan, koshi_batch *batch) {
    KOSHI_ARCHIVE(archive, *batch);
    batch->timeline = koshi_archive_array(archive, batch->timeline, (size_t)batch->steps,
                                          (size_t)koshi_timeline_width(&plan->grid) * sizeof(float));
    batch->phases = koshi_archive_array(archive, batch->phases, (size_t)batch->samples,
                                        4 * (size_t)plan->frequency_count * sizeof(float));
}

static koshi_status open_block(koshi_block_stepper *block, koshi_archive *order, koshi_archive *answer) {
    koshi_device device;
    KOSHI_ARCHIVE(order, device);
    KOSHI_TRY(koshi_open_block(block, koshi_seat_device(block->team, device)));
    koshi_block_facts facts = {block->stepper->bytes, block->stepper->form};
    KOSHI_ARCHIVE(answer, facts);
    return KOSHI_OK;
}

/* Answers with the number of each edge in the core, and its records. */
static koshi_status advance(koshi_block_stepper *block, koshi_archive *order, koshi_archive *answer) {
    koshi_batch batch = {0};
    koshi_archive_batch(order, &block->whole, &batch);
    if (order->status != KOSHI_OK) /* the neighbours would wait for ever */
        block->team->abandon(block->team, order->arena->diag->error);
    KOSHI_TRY(koshi_advance_block(block, &batch));
    const int edges = block->window.plan.grid.edge_count;
    for (int edge = 0; edge < edges; edge++) {
        if (block->window.edge_numbers[edge] < 0)
            continue;
        KOSHI_ARCHIVE(answer, block->window.edge_numbers[edge]);
        for (int step = 0; step < batch.steps; step++)
            koshi_archive_bytes(answer, block->records + 2 * ((size_t)step * (size_t)edges + (size_t)edge),
                                2 * sizeof(float));
    }
    return KOSHI_OK;
}

static koshi_status measure(koshi_block_stepper *block, koshi_archive *answer) {
    double sums[2];
    KOSHI_TRY(block->stepper->backend->measure(block->stepper, sums));
    KOSHI_ARCHIVE(answer, sums);
    return KOSHI_OK;
}

static koshi_status move(koshi_block_stepper *block, koshi_archive *order, koshi_archive *answer, bool inward) {
    koshi_piece piece = {0};
    KOSHI_ARCHIVE(order, piece);
    const koshi_packed packed = {
        koshi_archive_place(inward ? order : answer, (size_t)koshi_piece_floats(&piece) * sizeof(float))};
    KOSHI_NEED(packed.floats);
    return koshi_into_window(&block->window, &piece) ? koshi_stepper_move(block->stepper, &piece, 1, packed, inward)
                                                     : KOSHI_OK;
}

koshi_archive koshi_carry_out(koshi_block_stepper *block, koshi_archive *order, bool is_stopping) {
    koshi_archive answer = koshi_start_answer(order->arena, KOSHI_OK, is_stopping);
    const koshi_order number = koshi_read_order(order);
    if (number == KOSHI_ORDER_CONNECT) {
        koshi_connect_peers(&block->peers);
        return answer;
    }
    koshi_status status = number == KOSHI_ORDER_OPEN      ? open_block(block, order, &answer)
                          : number == KOSHI_ORDER_ADVANCE ? advance(block, order, &answer)
                          : number == KOSHI_ORDER_MEASURE ? measure(block, &answer)
                          : number == KOSHI_ORDER_RESET   ? block->stepper->backend->reset(block->stepper)
                                                          : move(block, order, &answer, number == KOSHI_ORDER_WRITE);
    status = status == KOSHI_OK ? answer.status : status;
    return status == KOSHI_OK ? answer : koshi_start_answer(order->arena, status, is_stopping);
}

static koshi_status lay_out(koshi_block_stepper *block, const koshi_block_painter *painter, koshi_archive *order) {
    uint64_t owner = 0;
    KOSHI_ARCHIVE(order, owner);
    KOSHI_ARCHIVE(order, block->division);
    koshi_archive_plan(order, &block->whole);
    KOSHI_TRY(order->status);
    KOSHI_TRY(koshi_require_owner(painter, owner, order->arena->diag));
    return koshi_lay_out_block(block, painter->block.ids);
}

void koshi_serve_block(koshi_team *team, const koshi_block_painter *painter, koshi_archive *order,
                       const koshi_progress *progress) {
    koshi_block_stepper block = {team, {.diag = order->arena->diag}};
    const koshi_archive ready = koshi_start_answer(order->arena, lay_out(&block, painter, order), false);
    koshi_team_send(team, 0, &ready);
    for (bool closed = false; !closed;) {
        koshi_arena scratch = {.diag = order->arena->diag};
        koshi_archive next = koshi_team_receive(team, 0, &scratch), peek = next;
        closed = koshi_read_order(&peek) == KOSHI_ORDER_CLOSE;
        if (!closed) {
            const koshi_archive answer = koshi_carry_out(&block, &next, !koshi_report_progress(progress, 0, ""));
            koshi_team_send(team, 0, &answer);
        }
        koshi_arena_release(&scratch);
    }
    koshi_close_block(&block);
}
