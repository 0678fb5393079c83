#include "solver/fit/rows.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "common/search/triangle.h"
#include "kernels/fit/reduce.h"
#include "solver/team/orders.h"

#include <string.h>

/* One rank's points. */
typedef struct {
    koshi_fit_program programs[2]; /* without and with derivatives */
    koshi_fit_column *columns;
    int column_count, threads, unknowns;
    bool is_narrow;
    int64_t begin, end, piece_length; /* in the columns */
    char *scratch;                    /* [thread] */
    size_t scratch_bytes;
    /* The evaluation in hand. */
    koshi_fit_stretch stretch;
    double *triangles;
} row_share;

/* Its fixed size lets it go without a message's header: the search waits for each one. */
typedef struct {
    int64_t wanted; /* which of the programs, or -1 at the end */
    double unknowns[];
} question;

static size_t question_bytes(const row_share *share) {
    return sizeof(question) + (size_t)share->unknowns * sizeof(double);
}

static size_t triangle_size(const koshi_fit_program *program) {
    return (size_t)KOSHI_TRIANGLE_SIZE(program->output_count - 1);
}

static int64_t piece_count(const row_share *share) {
    return koshi_divide_up(share->end - share->begin, share->piece_length);
}

static void archive_share(koshi_archive *archive, row_share *share) {
    KOSHI_ARCHIVE(archive, *share);
    for (koshi_fit_program *p = share->programs; p < share->programs + 2; p++) {
        p->steps = koshi_archive_array(archive, p->steps, (size_t)p->step_count, sizeof *p->steps);
        p->constants = koshi_archive_array(archive, p->constants, (size_t)p->constant_count, sizeof(double));
    }
    share->columns = koshi_archive_array(archive, share->columns, (size_t)share->column_count, sizeof *share->columns);
    const size_t count = (size_t)(share->end - share->begin);
    for (int c = 0; share->columns && c < share->column_count; c++) {
        koshi_fit_column *column = &share->columns[c];
        const void *own = archive->reading   ? NULL
                          : share->is_narrow ? (const void *)(column->narrow + share->begin)
                                             : column->values + share->begin;
        own = koshi_archive_array(archive, own, count, share->is_narrow ? sizeof(float) : sizeof(double));
        if (archive->reading)
            *column = (koshi_fit_column){own, own};
    }
    if (archive->reading) {
        share->end -= share->begin;
        share->begin = 0;
    }
}

static koshi_status equip(koshi_arena *arena, row_share *share) {
    const size_t sizes[] = {koshi_fit_scratch_bytes(&share->programs[0]), koshi_fit_scratch_bytes(&share->programs[1])};
    share->scratch_bytes = sizes[0] > sizes[1] ? sizes[0] : sizes[1];
    KOSHI_NEW(arena, share->scratch, share->scratch_bytes * (size_t)share->threads);
    return KOSHI_OK;
}

static void reduce_piece(void *context, int64_t piece, int thread) {
    const row_share *share = context;
    koshi_fit_stretch stretch = share->stretch;
    stretch.begin = share->begin + piece * share->piece_length;
    stretch.end = stretch.begin + share->piece_length < share->end ? stretch.begin + share->piece_length : share->end;
    stretch.scratch = share->scratch + (size_t)thread * share->scratch_bytes;
    const unsigned saved = koshi_flush_subnormals();
    (share->is_narrow ? KOSHI_SIMD_PICK(koshi_fit_reduce_floats) : KOSHI_SIMD_PICK(koshi_fit_reduce_doubles))(
        &stretch, share->triangles + (size_t)piece * triangle_size(stretch.program));
    koshi_restore_subnormals(saved);
}

/* Returns the bytes of the triangles. */
static size_t answer(row_share *share, const question *asked, double *triangles) {
    share->stretch = (koshi_fit_stretch){&share->programs[asked->wanted], share->columns, .unknowns = asked->unknowns};
    share->triangles = triangles;
    koshi_parallel_for(share->threads, piece_count(share), reduce_piece, share);
    return (size_t)piece_count(share) * triangle_size(share->stretch.program) * sizeof(double);
}

void koshi_serve_rows(koshi_team *team, koshi_archive *order, const koshi_progress *progress) {
    koshi_arena *arena = order->arena;
    row_share share = {.piece_length = 1};
    archive_share(order, &share);
    koshi_free(arena, order->bytes);
    question *asked = koshi_allocate(arena, question_bytes(&share), 1);
    double *triangles =
        koshi_allocate(arena, (size_t)piece_count(&share) * triangle_size(&share.programs[1]), sizeof(double));
    if (order->status != KOSHI_OK || !asked || !triangles || equip(arena, &share) != KOSHI_OK) {
        team->abandon(team, arena->diag->error);
        return;
    }
    while (koshi_team_transfer(team, &(koshi_transfer){0, true, asked, question_bytes(&share)}, 1),
           asked->wanted >= 0) {
        bool is_stopping = !koshi_report_progress(progress, 0, "");
        const size_t bytes = answer(&share, asked, triangles);
        koshi_team_transfer(
            team, (koshi_transfer[]){{0, false, &is_stopping, sizeof is_stopping}, {0, false, triangles, bytes}}, 2);
    }
}

typedef struct {
    koshi_fit_partners partners;
    koshi_team *team;
    const koshi_fit_plan *plan;
    const koshi_progress *progress;
    koshi_arena scratch;
    row_share own;
    int ranks; /* that have been dealt their points; 0 before the first evaluation */
    question *asked;
    koshi_transfer *transfers; /* two for each rank */
    bool *is_stopping;         /* [rank] */
} row_leader;

static void deal(row_leader *self, int64_t points, int64_t piece_length, int pieces) {
    self->ranks = koshi_min(self->team->size, pieces);
    for (int rank = self->ranks - 1; rank >= 0; rank--) {
        self->own.piece_length = piece_length;
        self->own.begin = (int64_t)pieces * rank / self->ranks * piece_length;
        self->own.end = rank + 1 < self->ranks ? (int64_t)pieces * (rank + 1) / self->ranks * piece_length : points;
        if (rank == 0)
            break;
        koshi_archive order = koshi_start_order(&self->scratch, KOSHI_ORDER_HOLD_ROWS);
        archive_share(&order, &self->own);
        koshi_team_send(self->team, rank, &order);
        koshi_arena_release(&self->scratch);
    }
}

static void ask(row_leader *self, int64_t wanted) {
    self->asked->wanted = wanted;
    for (int rank = 1; rank < self->ranks; rank++)
        self->transfers[rank - 1] = (koshi_transfer){rank, false, self->asked, question_bytes(&self->own)};
    koshi_team_transfer(self->team, self->transfers, koshi_max(0, self->ranks - 1));
}

static void reduce(koshi_fit_partners *partners, const koshi_fit_stretch *curve, int64_t piece_length, int pieces,
                   double *triangles) {
    row_leader *self = (row_leader *)partners;
    if (!self->ranks)
        deal(self, curve->end, piece_length, pieces);
    memcpy(self->asked->unknowns, curve->unknowns, (size_t)self->own.unknowns * sizeof(double));
    ask(self, curve->program == &self->plan->gradient);
    answer(&self->own, self->asked, triangles);
    const size_t size = triangle_size(curve->program);
    koshi_transfer *next = self->transfers;
    for (int rank = 1; rank < self->ranks; rank++) {
        const size_t first = (size_t)pieces * rank / self->ranks, end = (size_t)pieces * (rank + 1) / self->ranks;
        *next++ = (koshi_transfer){rank, true, &self->is_stopping[rank], sizeof(bool)};
        *next++ = (koshi_transfer){rank, true, triangles + first * size, (end - first) * size * sizeof(double)};
    }
    koshi_team_transfer(self->team, self->transfers, (int)(next - self->transfers));
}

static bool heed_ranks(void *listener, koshi_progress_report report) {
    const row_leader *self = listener;
    return koshi_send_progress(self->progress, report) && !memchr(self->is_stopping, true, (size_t)self->ranks);
}

/* Below this many points, an evaluation is over before a message has come back. */
bool koshi_fit_has_rows_to_share(const koshi_team *team, const koshi_fit_plan *plan) {
    enum { FEWEST_POINTS = 100000 };
    return koshi_team_is_free(team) && plan->curves == 1 && plan->first[1] >= FEWEST_POINTS;
}

koshi_status koshi_fit_on_team(koshi_arena *arena, koshi_team *team, const koshi_fit_plan *plan, int threads,
                               const koshi_progress *progress, koshi_fit_solution *solution) {
    koshi_fit_plan shared = *plan;
    row_leader self = {{reduce},
                       team,
                       &shared,
                       progress,
                       {.diag = arena->diag},
                       {{plan->value, plan->gradient},
                        plan->columns,
                        plan->column_count,
                        threads,
                        plan->unknowns,
                        plan->precision == KOSHI_FLOAT32}};
    shared.partners = &self.partners;
    KOSHI_TRY(equip(arena, &self.own));
    KOSHI_NEED(self.asked = koshi_allocate(arena, question_bytes(&self.own), 1));
    KOSHI_NEW(arena, self.transfers, 2 * team->size);
    KOSHI_NEW(arena, self.is_stopping, team->size);
    atomic_store(&team->is_busy, true);
    const koshi_status status = koshi_fit_on_host(arena, &shared, &(koshi_device){KOSHI_DEVICE_CPU, 0, 1},
                                                  &(koshi_progress){heed_ranks, &self}, solution);
    ask(&self, -1);
    atomic_store(&team->is_busy, false);
    return status;
}
