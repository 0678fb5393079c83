#include "solver/team/painter.h"

#include "common/numbers.h"
#include "common/system.h"
#include "parser/fdtd/paint.h"
#include "solver/fdtd/tracing.h"
#include "solver/team/checksum.h"

static koshi_chore *const chores[] = {
    koshi_sample_shapes,       koshi_bin_mixes,     koshi_tally_bins,   koshi_fill_bins,       koshi_scale_round_wires,
    koshi_find_metal_surfaces, koshi_make_changes,  koshi_apply_stamps, koshi_grow_conductors, koshi_compare_ends,
    koshi_extend_ids,          koshi_finish_canvas, koshi_trace_canvas, koshi_elect_cells};

int koshi_chore_number(koshi_chore *chore) {
    int number = (int)KOSHI_COUNT(chores) - 1;
    while (number >= 0 && chores[number] != chore)
        number--;
    return number;
}

koshi_status koshi_finish_canvas(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer) {
    (void)order;
    KOSHI_TRY(koshi_crop_canvas(problem->canvas, &problem->plan.grid));
    uint32_t part = koshi_checksum_part(&problem->plan.grid, &problem->canvas->place, problem->canvas->ids);
    KOSHI_ARCHIVE(answer, part);
    return KOSHI_OK;
}

koshi_status koshi_require_crew(const koshi_painter *painter, uint64_t crew, koshi_diagnostics *diag) {
    return painter->problem && painter->crew == crew
               ? KOSHI_OK
               : koshi_fail(diag, KOSHI_EDEVICE, KOSHI_NOWHERE,
                            "this model's block has made way for another's, which is a fault in koshi; report it");
}

koshi_status koshi_require_room_on_host(const koshi_team *team, double bytes, koshi_diagnostics *diag,
                                        koshi_position where) {
    const double needed = team->seats * bytes, supply = koshi_available_memory();
    return needed <= supply ? KOSHI_OK
                            : koshi_refuse(diag, where,
                                           "the %d %ss on this machine need %.3g GB, but it has %.3g GB; use more "
                                           "machines, or a coarser mesh",
                                           team->seats, team->noun, needed / 1e9, supply / 1e9);
}

static koshi_status do_chore(const koshi_painter *painter, koshi_archive *order, koshi_archive *answer) {
    koshi_chore_order head = {0};
    KOSHI_ARCHIVE(order, head);
    KOSHI_TRY(koshi_require_crew(painter, head.chore < 0 ? 0 : head.crew, order->arena->diag));
    koshi_problem *problem = painter->problem;
    problem->media = head.media;
    problem->media.model = &problem->model;
    return chores[head.chore](problem, order, answer);
}

koshi_archive koshi_do_chore(const koshi_painter *painter, koshi_archive *order) {
    koshi_archive answer = koshi_start_answer(order->arena, KOSHI_OK, false);
    koshi_status status = do_chore(painter, order, &answer);
    status = status == KOSHI_OK ? answer.status : status;
    return status == KOSHI_OK ? answer : koshi_start_answer(order->arena, status, false);
}

static koshi_status open_canvas(const koshi_team *team, koshi_painter *painter, koshi_archive *order) {
    koshi_canvas_order head = {0};
    koshi_problem *problem;
    koshi_release_painter(painter);
    KOSHI_ARCHIVE(order, head);
    KOSHI_TRY(koshi_require_room_on_host(team, head.bytes, painter->arena.diag, KOSHI_NOWHERE));
    KOSHI_NEW(&painter->arena, problem, 1);
    koshi_archive scenery = *order;
    scenery.arena = problem->model.scope.arena = &painter->arena;
    KOSHI_TRY(koshi_archive_scenery(&scenery, problem));
    const koshi_block_place place = koshi_place_block(&problem->plan.grid, &head.division, team->rank);
    KOSHI_TRY(koshi_open_canvas(problem, &place, head.threads));
    painter->problem = problem;
    painter->crew = head.crew;
    return KOSHI_OK;
}

/* The leader has no way to hear of a failure. */
static void show_brick(koshi_team *team, const koshi_painter *painter, koshi_archive *order) {
    koshi_brick_order brick = {0};
    uint8_t ids[KOSHI_BRICK][KOSHI_BRICK][KOSHI_BRICK] = {{{0}}};
    KOSHI_ARCHIVE(order, brick);
    if (koshi_require_crew(painter, brick.crew, order->arena->diag) != KOSHI_OK) {
        team->abandon(team, order->arena->diag->error);
        return;
    }
    const koshi_canvas *canvas = painter->problem->canvas;
    int high[3];
    for (int a = 0; a < 3; a++)
        high[a] = koshi_min(brick.low[a] + KOSHI_BRICK, canvas->axes[a].high);
    KOSHI_FOR_HELD (canvas, at, brick.low, high)
        ids[at[0] % KOSHI_BRICK][at[1] % KOSHI_BRICK][at[2] % KOSHI_BRICK] =
            canvas->ids[koshi_canvas_index(canvas, brick.component, at)];
    koshi_team_send(team, 0, &(koshi_archive){.bytes = (char *)ids, .length = sizeof ids});
}

void koshi_serve_as_painter(koshi_team *team, koshi_painter *painter, koshi_order number, koshi_archive *order) {
    if (number == KOSHI_ORDER_SHOW_BRICK) {
        show_brick(team, painter, order);
        return;
    }
    const koshi_archive answer = number == KOSHI_ORDER_DO_CHORE
                                     ? koshi_do_chore(painter, order)
                                     : koshi_start_answer(order->arena, open_canvas(team, painter, order), false);
    koshi_team_send(team, 0, &answer);
}

void koshi_release_painter(koshi_painter *painter) {
    if (painter->problem)
        koshi_tidy_canvas(painter->problem->canvas);
    koshi_arena_release(&painter->arena);
    painter->problem = NULL;
}
