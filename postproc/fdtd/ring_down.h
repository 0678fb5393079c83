/* Once the pulse is over, every signal of a model is a sum of the same damped sinusoids. The matrix pencil finds them.
 *
 * Time is counted in steps taken, and a channel is one of a run's signals or, after those, one of its watch points. */
#ifndef KOSHI_POSTPROC_FDTD_RING_DOWN_H
#define KOSHI_POSTPROC_FDTD_RING_DOWN_H

#include "postproc/fdtd/recording.h"

/* In the window of a fit. A long one measures sharp modes better, and is wasted where the modes are too many to find.
 */
enum { KOSHI_FEWEST_SAMPLES = 8, KOSHI_SHORT_WINDOW = 200, KOSHI_LONG_WINDOW = 2000 };

typedef struct {
    koshi_modes modes; /* as they stand at the window's end */
    int first, stride; /* the window's first sample, and the steps between samples */
    double *scales;    /* [channel]: 1 over its peak; 0 for a channel that has no say in the poles */
    double *sizes;     /* [mode]: the norm of its scaled amplitudes */
    double noise;      /* the size under which a mode cannot be found */
    double work;       /* floating-point operations that the fit took, roughly */
} koshi_ring_down;

static inline int koshi_channel_count(const koshi_recording *recording) {
    return recording->signal_count + recording->watch.count;
}

static inline int koshi_first_gauge(const koshi_recording *recording) {
    return koshi_channel_count(recording) - recording->watch.gauges.count;
}

/* The step from which the fields ring freely. */
int koshi_ring_down_start(const koshi_recording *recording);

/* Steps between the samples of a fit. They are a whole number of the watch points' intervals. */
int koshi_ring_down_stride(const koshi_recording *recording);

/* Fits the latest samples up to `step`. With too few, it finds no modes. */
koshi_status koshi_fit_ring_down(koshi_arena *arena, const koshi_recording *recording, const koshi_run_record *run,
                                 int step, int most_samples, koshi_ring_down *out);

/* Makes one mode of all that lie within `radius` of a pole. It has their sum, and its slope, in the window's middle. */
void koshi_merge_modes(const koshi_recording *recording, koshi_ring_down *fit, double complex pole, double radius);

/* Some channels, at every `stride` steps. */
typedef struct {
    int first, count, stride;
} koshi_channels;

/* Adds stride * x(t) exp(-s t) to sums[channel], for t = until, until - stride, ... while t > after. Watch points have
 * samples only at the steps of koshi_last_watched. */
void koshi_add_samples(const koshi_recording *recording, const koshi_run_record *run, koshi_channels channels,
                       int after, int until, double complex s, double complex *sums);

/* Likewise for t = after + stride, after + 2 stride, ... without end, as the modes foretell. It is a geometric series.
 */
void koshi_add_tail(const koshi_modes *modes, koshi_channels channels, int after, double complex s,
                    double complex *sums);

/* Likewise for one signal after a run's last step; 0 unless a forecast ended the run. */
double complex koshi_signal_tail(const koshi_run_record *run, int signal, double complex s);

/* That series for a term of 1 at modes->step, which goes on as exp(pole t). */
double complex koshi_tail_factor(const koshi_modes *modes, double complex pole, int stride, int after,
                                 double complex s);

/* The root mean square, over the watch points' samples after the fit's end and up to `until`, of the norm of the scaled
 * errors with which the fit foretold them. */
double koshi_prediction_error(const koshi_recording *recording, const koshi_run_record *run, const koshi_ring_down *fit,
                              int until);

static inline int koshi_last_watched(const koshi_recording *recording, int step) {
    const koshi_watch *watch = &recording->watch;
    return watch->count ? step - (step - watch->first + watch->interval) % watch->interval : step;
}

static inline double koshi_channel_value(const koshi_recording *recording, const koshi_run_record *run, int channel,
                                         int step) {
    const koshi_watch *watch = &recording->watch;
    if (channel < recording->signal_count)
        return run->signals[(size_t)(step - 1) * (size_t)recording->signal_count + (size_t)channel];
    return run->watched[(size_t)((step - watch->first) / watch->interval) * (size_t)watch->count +
                        (size_t)(channel - recording->signal_count)];
}

#endif
