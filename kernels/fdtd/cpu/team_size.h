/* How many threads to step with. Threads wait for one another every few microseconds, so one that has to share its
 * core holds up the rest, and fewer are then faster. Results do not depend on their number, so it is found by timing:
 * a smaller team is tried when this one is often idle, and a larger one now and then. */
#ifndef KOSHI_KERNELS_FDTD_CPU_TEAM_SIZE_H
#define KOSHI_KERNELS_FDTD_CPU_TEAM_SIZE_H

/* Start from {most, most}. Times are in seconds. */
typedef struct {
    int most, size;
    int settled;                 /* during a trial, the size to go back to; otherwise 0 */
    double step_time;            /* of the size that is not on trial; 0 until it is known */
    double until_trial[2];       /* of a smaller team, and of a larger */
    double steps, elapsed, busy; /* of the spell that is being timed; the last is per thread */
} koshi_team_size;

/* How many steps, at least `least`, to take before the next call of koshi_time_team. */
int koshi_steps_to_time(const koshi_team_size *team, int least);

/* Takes in that `steps` steps took `elapsed`, for `busy` of which the mean thread worked. May change `size`. */
void koshi_time_team(koshi_team_size *team, int steps, double elapsed, double busy);

#endif
