/* What happens to an ensemble between batches of steps: its schedule, its exchanges, and the outputs that are due. */
#ifndef KOSHI_SOLVER_ISING_COURSE_H
#define KOSHI_SOLVER_ISING_COURSE_H

#include "solver/ising/ensemble.h"

/* The settings with which its chains begin, at `first_chain` of the wave's. */
void koshi_ising_write_settings(koshi_ising_ensemble *one, koshi_ising_setting *settings);

/* Moves its chains on to the leg that is due, and exchanges their spins if that is. True if the plan has changed. */
bool koshi_ising_steer(koshi_ising_ensemble *one, const koshi_ising_chains *chains);

/* The next step after which the host has something to do for it; INT64_MAX once it has ended. */
int64_t koshi_ising_next_stop(const koshi_ising_ensemble *one);

/* Records a batch that begins at its `step`. `samples` is the whole wave's. */
void koshi_ising_take_samples(const koshi_ising_ensemble *one, int count, const koshi_ising_sample *samples);

/* Takes the animation's frame, if one is due; and after a batch that has brought it to its `step`, the other outputs.
 */
koshi_status koshi_ising_take_frames(koshi_ising_ensemble *one, const koshi_ising_chains *chains);
koshi_status koshi_ising_take_outputs(koshi_arena *arena, const koshi_ising_ensemble *one,
                                      const koshi_ising_chains *chains);

/* Counts its flips, and keeps or writes its last lattices. */
koshi_status koshi_ising_take_last_state(koshi_arena *arena, koshi_ising_ensemble *one,
                                         const koshi_ising_chains *chains);

#endif
