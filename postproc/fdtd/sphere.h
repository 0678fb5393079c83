/* Sampling the far field over all directions. */
#ifndef KOSHI_POSTPROC_FDTD_SPHERE_H
#define KOSHI_POSTPROC_FDTD_SPHERE_H

#include "postproc/fdtd/answers.h"

/* k times the radius of a sphere round all that radiates, images included. A pattern has no lobe much narrower than pi
 * over this, in radians. */
double koshi_electrical_radius(const koshi_recording *recording, double frequency);

/* Directions, and their shares of the sphere. */
typedef struct {
    koshi_direction *directions;
    double *shares;
    size_t count;
} koshi_sphere_rule;

/* Gauss-Legendre in theta and phi on each octant, since a ground plane cuts a pattern off between two. */
koshi_status koshi_make_sphere_rule(koshi_arena *arena, const koshi_recording *recording, double frequency,
                                    koshi_sphere_rule *out);

/* A run's far field in the rule's directions, at a frequency that was recorded. */
koshi_status koshi_sample_sphere(const koshi_answers *answers, koshi_arena *arena, const koshi_run_record *run,
                                 double frequency, const koshi_sphere_rule *rule, koshi_direction **out);

/* The mean over the sphere of first . conj(second). */
double complex koshi_sphere_product(const koshi_sphere_rule *rule, const koshi_direction *first,
                                    const koshi_direction *second);

/* The mean square of the far field, at a frequency of the surface. In vacuum that is what flows out through the
 * surface; layers keep some of that, as heat and as guided waves. There, and for a small model, it is the pattern's own
 * integral. */
koshi_status koshi_radiated_power(const koshi_answers *answers, const koshi_run_record *run, int recorded, double *out);

#endif
