/* The far field, from the tangential fields on a box.
 *
 * Along a face, exp(j kappa x) = sum of e_n j^n J_n(kappa) T_n(x) for -1 <= x <= 1, and the terms die out soon after
 * n = kappa. So a face is kept as its moments against the Chebyshev polynomials T_n, whose number follows its size in
 * wavelengths rather than in cells, and which give any direction to single precision. */
#ifndef KOSHI_POSTPROC_FDTD_FAR_FIELD_H
#define KOSHI_POSTPROC_FDTD_FAR_FIELD_H

#include "postproc/fdtd/recording.h"

enum { KOSHI_MOST_MOMENTS = 4096, KOSHI_MOMENT_SLACK = 16 /* spare items after an array that a product reads */ };

/* Moments are [normal][side][field on the face][frequency][order along the next axis][order along the one after]. */
size_t koshi_moment_index(const koshi_recording *recording, int face, int field, int frequency);

static inline size_t koshi_moment_count(const koshi_recording *recording) {
    return koshi_moment_index(recording, 6, 0, 0);
}

/* How many terms the series needs. */
int koshi_moments_needed(double kappa);

/* J_0 to J_(count - 1). Returns how many matter; the rest are zero. */
int koshi_bessel_row(double x, int count, float *out);

typedef struct {
    double theta, phi;       /* degrees */
    double complex field[2]; /* along theta and phi: E = field exp(-j k r) / (r sqrt(4 pi)), r from the origin */
} koshi_direction;

/* Fills in the field of each direction at the surface's frequency number `frequency`. */
koshi_status koshi_radiate(koshi_arena *arena, const koshi_recording *recording, const koshi_run_record *run,
                           int frequency, bool with_periodic_faces, int threads, koshi_direction *directions,
                           size_t count);

#endif
