/* The eigenvectors of a section's operator: found once, and then followed from one frequency to the next. */
#ifndef KOSHI_MESHER_PORTS_EIGENMODES_H
#define KOSHI_MESHER_PORTS_EIGENMODES_H

#include "mesher/ports/transverse.h"

/* Estimates the `count` modes of the highest beta^2, falling, by block Arnoldi iteration with a shift and invert.
 * `count` may be no more than the operator's size. */
koshi_status koshi_search_modes(koshi_transverse *t, int count, double complex *squares, double complex *voltages);

/* Start from {t, block}, with a block that is near some modes or their span. */
typedef struct {
    koshi_transverse *t;
    koshi_mode_block block;
    koshi_mode_block anchor; /* the block as it was at the frequency of the factors */
    double factorised_at;    /* Hz, or 0 */
    double complex *work;
} koshi_follower;

/* Some rounds of inverse iteration about `shift`, for a block that is only a rough guess. */
koshi_status koshi_start_following(koshi_follower *f, double complex shift);

/* Brings the block to the operator's present frequency, by the least change, so that signs and polarisations last.
 * If it does not settle, or turns into other modes, the block is left as it was, and `settled` is false. */
koshi_status koshi_follow_modes(koshi_follower *f, bool *settled);

#endif
