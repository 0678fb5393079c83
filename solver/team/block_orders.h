/* What a rank does with each order about its block of a split grid. */
#ifndef KOSHI_SOLVER_TEAM_BLOCK_ORDERS_H
#define KOSHI_SOLVER_TEAM_BLOCK_ORDERS_H

#include "solver/team/block.h"
#include "solver/team/painter.h"

/* The other ranks' side: from the order to lay a block out until it is closed. */
void koshi_serve_block(koshi_team *team, const koshi_block_painter *painter, koshi_archive *order,
                       const koshi_progress *progress);

/* What a block tells of itself once it is open. */
typedef struct {
    double bytes;
    koshi_form form;
} koshi_block_facts;

void koshi_archive_plan(koshi_archive *archive, koshi_plan *plan);
void koshi_archive_batch(koshi_archive *archive, const koshi_plan *plan, koshi_batch *batch);

/* Carries out an order from KOSHI_ORDER_OPEN to KOSHI_ORDER_RESET. The answer is in the order's arena. */
koshi_archive koshi_carry_out(koshi_block_stepper *block, koshi_archive *order, bool is_stopping);

#endif
