/* An FDTD back end that spreads one grid over a team. The leader sees an ordinary stepper; each of its calls becomes an
 * order that every rank obeys on its own block, and a failure anywhere comes back as that call's. */
#ifndef KOSHI_SOLVER_TEAM_SPLIT_H
#define KOSHI_SOLVER_TEAM_SPLIT_H

#include "solver/team/block.h"
#include "solver/team/crew.h"

/* As koshi_stepper_open, for a problem that has a crew, whose team is busy until the stepper is closed. Its
 * `read_spectra` takes whole frequencies of monitors, and its `read_plane` shows a GPU's ghosts as their memory. */
koshi_status koshi_open_split(const koshi_problem *problem, koshi_device device, koshi_stepper **out);

/* The other ranks' side, in obey.c: from the order to lay a block out until it is closed. */
void koshi_serve_block(koshi_team *team, const koshi_painter *painter, koshi_archive *order,
                       const koshi_progress *progress);

/* What both sides share. */

/* What a block tells of itself once it is open. */
typedef struct {
    double bytes;
    koshi_form form;
    char description[sizeof((koshi_stepper *)0)->description];
} koshi_block_facts;

void koshi_archive_plan(koshi_archive *archive, koshi_plan *plan);
void koshi_archive_batch(koshi_archive *archive, const koshi_plan *plan, koshi_batch *batch);

/* Carries out an order from KOSHI_ORDER_OPEN to KOSHI_ORDER_RESET. The answer is in the order's arena. */
koshi_archive koshi_obey(koshi_block_stepper *block, koshi_archive *order, bool is_stopping);

#endif
