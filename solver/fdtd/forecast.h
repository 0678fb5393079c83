/* Ends a run when its answer is known. After the pulse it goes in rounds, each about a tenth of the steps so far, and
 * fits the ring-down at the end of each. It has settled when a fit has foretold the round that followed, and gives the
 * same spectra as the next. Every choice follows from the recorded samples, so a resumed run makes the same ones. */
#ifndef KOSHI_SOLVER_FDTD_FORECAST_H
#define KOSHI_SOLVER_FDTD_FORECAST_H

#include "solver/fdtd/agreement.h"
#include "solver/fdtd/field_tails.h"

/* By default. A given `decay` takes its place. */
#define KOSHI_FORECAST_TOLERANCE 1e-3

/* Set the first group, and call koshi_start_forecasts. */
typedef struct {
    koshi_judge judge;
    koshi_monitor_sampling sampling;
    int least_steps;
    int phase, rhythm; /* a round ends at phase plus a multiple of rhythm */

    int64_t due;         /* the step at which this round ends; INT64_MAX if there are no forecasts */
    koshi_arena *arenas; /* two: for the latest fit, and for the one before */
    int rounds;
    koshi_ring_down fit;
    koshi_extrapolation extrapolation; /* of the monitors, in this round */
    double prediction_error;           /* of the last forecast but one, over the peaks of the channels */
    double sharp_since;                /* the step since which that error has been within the tolerance; or 0 */
    double mismatch;                   /* of the last two forecasts, over what is allowed */
    double tails[2];                   /* what the last two add to the signals, likewise */
    double progress;                   /* from 0 to 1, by the least mismatch so far */
    koshi_ending ending;               /* KOSHI_ENDED_BY_FORECAST, KOSHI_ENDED_BY_STALL, or none */
} koshi_forecaster;

void koshi_start_forecasts(koshi_forecaster *forecaster);

/* The next step after `steps` at which the forecaster has something to do. */
int64_t koshi_next_forecast_step(const koshi_forecaster *forecaster, int steps);

/* Whether the last two forecasts both say that stopping here would spoil the signals. */
static inline bool koshi_foretells_more(const koshi_forecaster *forecaster) {
    return forecaster->tails[0] > 3 && forecaster->tails[1] > 3;
}

/* To be called once the run has reached `due`, and any stop test of that step is in its record. */
koshi_status koshi_end_round(koshi_forecaster *forecaster);

/* Gives the run the tail of a forecast that has settled. */
koshi_status koshi_keep_tail(koshi_arena *arena, const koshi_forecaster *forecaster, koshi_run_record *run);

#endif
