#include "solver/team/crew.h"

#include "solver/team/checksum.h"

#include <string.h>

enum { KEPT_BRICKS = 251 };

typedef struct {
    int rank, component, low[3];
} brick_name;

typedef struct {
    koshi_crew crew;
    koshi_team *team;
    const koshi_problem *problem;
    koshi_painter own;
    /* Ports look at the same few places again and again. Any chore may change them. */
    struct {
        brick_name name;
        char *ids;
    } bricks[KEPT_BRICKS];
} leader;

koshi_team *koshi_crew_team(const koshi_crew *crew) {
    return ((const leader *)crew)->team;
}

koshi_canvas *koshi_leaders_canvas(const koshi_crew *crew) {
    return ((const leader *)crew)->own.problem->canvas;
}

/* Takes the other ranks' answers, and opens those from `first` on. The first failure stands for all. */
static koshi_status gather(const leader *self, koshi_arena *arena, int first, koshi_archive *answers) {
    const int ranks = koshi_block_count(&self->crew.division);
    for (int rank = 1; rank < ranks; rank++)
        answers[rank] = koshi_team_receive(self->team, rank, arena);
    for (int rank = first; rank < ranks; rank++)
        KOSHI_TRY(koshi_open_answer(self->team, rank, &answers[rank]));
    return KOSHI_OK;
}

static koshi_status tell_all(const leader *self, const koshi_archive *order) {
    KOSHI_TRY(order->status);
    for (int rank = 1; rank < koshi_block_count(&self->crew.division); rank++)
        koshi_team_send(self->team, rank, order);
    return KOSHI_OK;
}

static koshi_status ask(koshi_crew *crew, koshi_chore *chore, const koshi_archive *details, koshi_archive *answers) {
    leader *self = (leader *)crew;
    for (int b = 0; b < KEPT_BRICKS; b++)
        self->bricks[b].name.rank = 0;
    koshi_archive order = koshi_start_order(details->arena, KOSHI_ORDER_DO_CHORE);
    koshi_chore_order head = {self->own.crew, koshi_chore_number(chore), self->problem->media};
    KOSHI_ARCHIVE(&order, head);
    koshi_archive_bytes(&order, details->bytes, details->length);
    KOSHI_TRY(tell_all(self, &order));
    order.reading = true;
    koshi_read_order(&order);
    answers[0] = koshi_do_chore(&self->own, &order);
    koshi_free(order.arena, order.bytes);
    return gather(self, order.arena, 0, answers);
}

/* The rank that answers for a node. */
static int rank_at(const leader *self, const int at[3]) {
    const koshi_grid *grid = &self->problem->plan.grid;
    int rank = 0;
    for (int p = 0, step = koshi_block_count(&self->crew.division); p < 3; p++) {
        const int slot = grid->first[p] + at[koshi_model_axis(&self->problem->mesh, p)];
        step /= self->crew.division.blocks[p];
        while (koshi_place_block(grid, &self->crew.division, rank).share.high[p] <= slot)
            rank += step;
    }
    return rank;
}

static int id_at(koshi_crew *crew, int component, const int at[3]) {
    leader *self = (leader *)crew;
    brick_name name = {rank_at(self, at), component};
    if (name.rank == 0)
        return koshi_id_at(self->own.problem, component, at);
    int place = 0, b = (3 * name.rank + component) % KEPT_BRICKS;
    for (int a = 0; a < 3; a++) {
        name.low[a] = at[a] / KOSHI_BRICK * KOSHI_BRICK;
        place = place * KOSHI_BRICK + at[a] % KOSHI_BRICK;
        b = (37 * b + at[a] / KOSHI_BRICK) % KEPT_BRICKS;
    }
    if (memcmp(&self->bricks[b].name, &name, sizeof name) != 0) {
        koshi_arena *arena = self->problem->model.scope.arena;
        struct {
            int64_t number;
            koshi_brick_order brick;
        } order = {KOSHI_ORDER_SHOW_BRICK, {self->own.crew, component, {name.low[0], name.low[1], name.low[2]}}};
        koshi_team_send(self->team, name.rank, &(koshi_archive){.bytes = (char *)&order, .length = sizeof order});
        koshi_free(arena, self->bricks[b].ids);
        self->bricks[b].ids = koshi_team_receive(self->team, name.rank, arena).bytes;
        self->bricks[b].name = name;
    }
    return (uint8_t)self->bricks[b].ids[place];
}

static koshi_status open_canvases(leader *self, koshi_canvas_order head, koshi_arena *scratch) {
    koshi_problem *own = self->own.problem;
    koshi_archive order = koshi_start_order(scratch, KOSHI_ORDER_OPEN_CANVAS), *answers;
    KOSHI_NEW(scratch, answers, koshi_block_count(&head.division));
    KOSHI_ARCHIVE(&order, head);
    KOSHI_TRY(koshi_archive_scenery(&order, own));
    KOSHI_TRY(tell_all(self, &order));
    koshi_free(scratch, order.bytes);
    KOSHI_TRY(gather(self, scratch, 1, answers));
    const koshi_block_place place = koshi_place_block(&own->plan.grid, &head.division, 0);
    return koshi_open_canvas(own, &place, head.threads);
}

static koshi_status paint(leader *self, koshi_canvas_order head, koshi_problem *problem, koshi_arena *scratch) {
    koshi_replies replies;
    KOSHI_TRY(open_canvases(self, head, scratch));
    problem->crew = &self->crew;
    KOSHI_TRY(koshi_complete_problem(problem, head.threads));
    KOSHI_TRY(koshi_ask(problem, koshi_finish_canvas, &(koshi_archive){scratch}, &replies));
    self->crew.checksum = koshi_checksum_of_length(&problem->plan.grid);
    for (int r = 0; r < replies.count; r++) {
        uint32_t part = 0;
        KOSHI_ARCHIVE(&replies.items[r], part);
        self->crew.checksum ^= part;
    }
    return KOSHI_OK;
}

koshi_status koshi_spread_problem(koshi_team *team, const koshi_division *division, int threads, double bytes,
                                  koshi_problem *problem) {
    koshi_arena *arena = problem->model.scope.arena, scratch = {.diag = arena->diag};
    leader *self;
    koshi_problem *own;
    KOSHI_NEW(arena, self, 1);
    KOSHI_NEW(arena, own, 1);
    *own = *problem;
    *self = (leader){{*division, .ask = ask, .id_at = id_at}, team, problem, {.problem = own, .crew = (uintptr_t)self}};
    const koshi_status status =
        paint(self, (koshi_canvas_order){self->own.crew, *division, threads, bytes}, problem, &scratch);
    koshi_tidy_canvas(own->canvas);
    koshi_arena_release(&scratch);
    return status;
}
