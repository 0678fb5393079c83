/* The monitors' running Fourier sums, on their way from a back end into a recording. */
#ifndef KOSHI_POSTPROC_FDTD_SUMS_H
#define KOSHI_POSTPROC_FDTD_SUMS_H

#include "postproc/fdtd/one_sided.h"
#include "postproc/fdtd/recording.h"

/* The true total field of a sample is `factor` times what the arrays hold. */
typedef struct {
    int component, at[3];
    double factor;
} koshi_sample_factor;

/* The nodes of a near field that lie beside a curved dielectric surface. */
typedef struct {
    koshi_sides sides[3];
    KOSHI_LIST(koshi_sided_point) nodes;
} koshi_sided_region;

typedef struct {
    const koshi_model *model; /* whose arena takes the results */
    int threads;
    /* Copies `count` complex sums, from number `offset` on. */
    koshi_status (*read)(void *context, koshi_index offset, koshi_index count, float *out);
    void *context;
    /* An exact incident wave on a sample, at the frequency that was read last; NULL if the recording's formula serves.
     */
    double complex (*incident)(void *context, int component, const int at[3]);
    /* With it: the factor that the bare layers have on that sample. */
    double (*bare_factor)(void *context, int component, const int at[3]);
    KOSHI_LIST(koshi_sample_factor) factors;      /* applied to near fields; at most one for a sample */
    KOSHI_LIST(koshi_sample_factor) node_factors; /* and then to their values at nodes */
    koshi_sided_region *sided;                    /* [region]; may be NULL */
} koshi_sums;

static inline double complex koshi_incident_of(const koshi_sums *sums, const koshi_recording *recording, int component,
                                               const int at[3], double frequency) {
    return sums->incident ? sums->incident(sums->context, component, at)
                          : koshi_incident_phasor(recording, component, at, true, frequency);
}

#endif
