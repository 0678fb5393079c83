/* What the leader of a team tells the other ranks, and how they answer. Every message starts with an order's number. */
#ifndef KOSHI_SOLVER_TEAM_ORDERS_H
#define KOSHI_SOLVER_TEAM_ORDERS_H

#include "common/progress.h"
#include "common/team.h"
#include "kernels/device/device.h"

typedef enum {
    KOSHI_ORDER_DISMISS,
    KOSHI_ORDER_HELP,      /* with independent work: solver/team/helpers.h */
    KOSHI_ORDER_HOLD_ROWS, /* of one long curve: solver/fit/rows.h */
    KOSHI_ORDER_PAINT,     /* a block of an FDTD model; this and the next two: solver/team/painter.h */
    KOSHI_ORDER_LIST_MEDIA,
    KOSHI_ORDER_PACK,
    KOSHI_ORDER_LAY_OUT, /* the block that was painted; those below follow until it is closed */
    KOSHI_ORDER_OPEN,
    KOSHI_ORDER_CONNECT, /* to its peers, once all are open */
    KOSHI_ORDER_ADVANCE,
    KOSHI_ORDER_MEASURE,
    KOSHI_ORDER_READ,
    KOSHI_ORDER_WRITE,
    KOSHI_ORDER_RESET,
    KOSHI_ORDER_CLOSE
} koshi_order;

koshi_archive koshi_start_order(koshi_arena *arena, koshi_order order);
koshi_order koshi_read_order(koshi_archive *message);

/* What was asked for follows, unless the status is a failure, whose text the arena's diagnostics have. */
koshi_archive koshi_start_answer(koshi_arena *arena, koshi_status status, bool is_stopping);

/* Leaves the answer at what was asked for, or takes up its error. */
koshi_status koshi_open_answer(koshi_team *team, int rank, koshi_archive *answer);

/* Takes up another rank's error as this one's, and says where it arose. */
koshi_status koshi_adopt_error(const koshi_team *team, int rank, koshi_status status, const char *error,
                               koshi_diagnostics *diag);

/* The GPU of a rank: the ranks on a host take its GPUs in turn, from the one that was asked for. */
koshi_device koshi_seat_device(const koshi_team *team, koshi_device device);

/* All that ranks other than the leader do. `progress` tells them of signals. Returns when they are dismissed. */
void koshi_serve(koshi_team *team, const koshi_progress *progress);
void koshi_dismiss(koshi_team *team);

#endif
