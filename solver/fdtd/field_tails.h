/* Finishes the monitors' transforms without knowing the modes' shapes there.
 *
 * Every sample of the field has the same poles, so for each frequency one set of weights c, summing to 1, makes
 * sum c[k] S(t[k]) the whole transform of every sample, where S(t) is its sum up to step t. This is minimal polynomial
 * extrapolation. The back end goes on summing as ever, so an extrapolation that fails is simply dropped. */
#ifndef KOSHI_SOLVER_FDTD_FIELD_TAILS_H
#define KOSHI_SOLVER_FDTD_FIELD_TAILS_H

#include "common/archive.h"
#include "kernels/fdtd/backend.h"
#include "postproc/fdtd/ring_down.h"

enum { KOSHI_MOST_SNAPSHOTS = 33 };

/* What the monitors sum. Their samples are among the watch points'. */
typedef struct {
    koshi_values frequencies;
    int interval, first; /* a sample after first + n interval steps, for n from 0 */
} koshi_monitor_sampling;

typedef struct {
    int count; /* 0 for no extrapolation */
    int steps[KOSHI_MOST_SNAPSHOTS];
    double complex *weights; /* [frequency][snapshot] */
} koshi_extrapolation;

/* Chooses snapshots from step `from` to `until`, and their weights. It finds none if the error that the fit foretells
 * is over allowed[frequency], in the norm of the scaled watch points. */
koshi_status koshi_plan_extrapolation(koshi_arena *arena, const koshi_recording *recording,
                                      const koshi_monitor_sampling *sampling, const koshi_ring_down *fit, int from,
                                      int until, const double *allowed, koshi_extrapolation *out);

/* Tries it on the watch points, once its snapshots are past, against a later fit. Gives the largest error over what is
 * allowed. */
koshi_status koshi_try_extrapolation(koshi_arena *arena, const koshi_recording *recording, const koshi_run_record *run,
                                     const koshi_monitor_sampling *sampling, const koshi_extrapolation *extrapolation,
                                     const koshi_ring_down *fit, const double *allowed, double *out);

/* Tells one extrapolation from another. */
uint64_t koshi_extrapolation_hash(const koshi_extrapolation *extrapolation);

/* The weighted sum of the snapshots so far. Start from {arena}. */
typedef struct {
    koshi_arena *arena;
    uint64_t plan; /* the hash of the extrapolation; 0 before any snapshot */
    float *sums;   /* laid out as the back end's */
} koshi_extrapolated_sums;

/* Adds the back end's sums, if that step is one of the snapshots. The first one starts afresh. */
koshi_status koshi_take_snapshot(koshi_stepper *stepper, const koshi_extrapolation *extrapolation, int step,
                                 koshi_extrapolated_sums *total);

/* Puts them in the place of the back end's sums. */
koshi_status koshi_replace_sums(koshi_stepper *stepper, const koshi_extrapolated_sums *total);

/* To or from a checkpoint. */
koshi_status koshi_transfer_extrapolated_sums(koshi_archive *archive, const koshi_plan *plan,
                                              koshi_extrapolated_sums *total);

#endif
