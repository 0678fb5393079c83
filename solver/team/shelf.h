/* The ids of the whole grid, put away in a few bytes while the ranks step their blocks. Only the leader has them, and
 * it needs them again for the pictures. */
#ifndef KOSHI_SOLVER_TEAM_SHELF_H
#define KOSHI_SOLVER_TEAM_SHELF_H

#include "kernels/plan.h"

typedef struct {
    uint8_t *ids;      /* NULL unless they are put away */
    size_t count;      /* of them */
    size_t row;        /* bytes */
    uint64_t *changes; /* each is a place, shifted up by a byte, and an id there that is not the one a row before */
    size_t change_count;
} koshi_id_shelf;

/* Until they are restored, the plan's ids hold anything. Ids that would not shrink stay as they are. */
koshi_status koshi_shelve_ids(koshi_arena *arena, const koshi_plan *plan, koshi_id_shelf *shelf);
void koshi_restore_ids(koshi_id_shelf *shelf);

#endif
