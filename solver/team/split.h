/* An FDTD back end that spreads one grid over a team. The leader sees an ordinary stepper; each of its calls becomes an
 * order that every rank obeys on its own block, and a failure anywhere comes back as that call's. */
#ifndef KOSHI_SOLVER_TEAM_SPLIT_H
#define KOSHI_SOLVER_TEAM_SPLIT_H

#include "solver/team/block.h"
#include "solver/team/orders.h"

/* As koshi_stepper_open. The team is engaged, and closing the stepper frees it. Until then the plan's ids must not be
 * read. Its `read_spectra` takes whole frequencies of monitors, and its `read_plane` shows a GPU's ghosts as their
 * memory. */
koshi_status koshi_open_split(koshi_team *team, const koshi_plan *plan, const koshi_division *division,
                              koshi_device device, koshi_diagnostics *diag, koshi_stepper **out);

/* The other ranks' side, in obey.c: from the order to lay a block out until it is closed. */
void koshi_serve_block(koshi_team *team, koshi_archive *order, const koshi_progress *progress);

/* What both sides share. */

/* Each answer starts with this. The text of an error follows, or else what was asked for. */
typedef struct {
    int status, is_stopping;
} koshi_answer_head;

/* What a block tells of itself once it is open. */
typedef struct {
    double bytes;
    koshi_form form;
    char description[sizeof((koshi_stepper *)0)->description];
} koshi_block_facts;

void koshi_archive_plan(koshi_archive *archive, koshi_plan *plan); /* without its ids */
void koshi_archive_batch(koshi_archive *archive, const koshi_plan *plan, koshi_batch *batch);

/* Carries out an order from KOSHI_ORDER_OPEN to KOSHI_ORDER_RESET. The answer is in the order's arena. */
koshi_archive koshi_obey(koshi_block_stepper *block, koshi_archive *order, bool is_stopping);

#endif
