#include "kernels/fdtd/cpu/team_size.h"

#include "common/numbers.h"

#include <math.h>
#include <stdbool.h>

static const double spell = 0.02;       /* several of the system's time slices */
static const double trial_share = 0.02; /* of the time that may be lost to trials in each direction */

int koshi_steps_to_time(const koshi_team_size *team, int least) {
    /* A team on trial may be a hundred times slower, so it begins with few steps. */
    const double step_time = team->steps > 0 ? team->elapsed / team->steps : team->settled ? 0 : team->step_time;
    if (team->most == 1)
        return INT32_MAX;
    return step_time > 0 ? (int)fmin(1e6, fmax(least, 1.1 * (spell - team->elapsed) / step_time)) : least;
}

static void end_trial(koshi_team_size *team, double step_time) {
    const bool larger = team->size > team->settled;
    /* A smaller team that is still mostly idle may be on the way to a better one. */
    const double allowance = !larger && team->busy < 0.5 * team->elapsed ? 1.2 : 1;
    const bool wins = step_time < allowance * team->step_time;
    /* What a trial of the loser costs. A near tie is not worth trying again soon either. */
    const double loss = fmax(fabs(step_time - team->step_time) * team->steps, 0.25 * spell);
    team->until_trial[wins ? !larger : larger] = loss / trial_share;
    team->size = wins ? team->size : team->settled;
    team->step_time = wins ? step_time : team->step_time;
    team->settled = 0;
}

/* With one core half taken, its thread works all the time and the others half of it. A team that is much busier than
 * that only meets the machine's noise, and a trial could then win only by chance. */
static double least_busy(int size) {
    return 0.6 + 0.4 / size;
}

static void consider_trial(koshi_team_size *team) {
    const int size = team->size;
    if (size > 1 && team->busy < least_busy(size) * team->elapsed && team->until_trial[0] <= 0)
        team->size -= koshi_max(1, size / 4);
    else if (size < team->most && team->until_trial[1] <= 0)
        team->size = koshi_min(team->most, size + koshi_max(1, size / 3));
    team->settled = team->size == size ? 0 : size;
}

void koshi_time_team(koshi_team_size *team, int steps, double elapsed, double busy) {
    team->steps += steps;
    team->elapsed += elapsed;
    team->busy += busy;
    if (team->elapsed < spell || team->steps == 0)
        return;
    const double step_time = team->elapsed / team->steps;
    if (team->settled) {
        end_trial(team, step_time);
    } else if (team->step_time == 0) { /* the first spell touches the memory, and would lose to any trial */
        team->step_time = step_time;
    } else {
        /* When the machine's load changes, old trials say nothing. */
        const bool is_slower = step_time > 1.5 * team->step_time;
        team->until_trial[0] = is_slower ? 0 : team->until_trial[0] - team->elapsed;
        team->until_trial[1] -= team->elapsed;
        team->step_time = step_time;
        consider_trial(team);
    }
    team->steps = team->elapsed = team->busy = 0;
}
