/* The incident wave at one frequency, on every sample of the mesh, and the currents that launch it.
 *
 * On a rectilinear mesh in plane layers, Yee's equations separate: each component is a product of three lines of
 * values. With X for the samples of the total field, the arrays are to hold X E, and the h that is its curl. What that
 * lacks of Ampere's law is X curl h - curl (the h that is held), which is zero except beside the box's faces. So the
 * source needs no magnetic current, and can be added to E between two steps. */
#ifndef KOSHI_MESHER_PLAN_INCIDENT_H
#define KOSHI_MESHER_PLAN_INCIDENT_H

#include "mesher/layout/patches.h"
#include "mesher/plan/lighting.h"

typedef struct {
    const koshi_lighting *lighting;
    koshi_layered_wave layered;
    double complex *profiles[6];
    koshi_line_wave lateral[3];
    double bloch[3]; /* 1/m: the field turns by exp(-j bloch x) along a periodic axis, which the lines leave out */
} koshi_incident_wave;

/* Of the medium in which the wave arrives, or the beam leaves. */
double complex koshi_outer_index(const koshi_lighting *lighting, double frequency);

/* That which gives the model's angle, on this mesh, at a frequency. Zero unless the axis is periodic. */
double koshi_bloch_wavenumber(const koshi_lighting *lighting, int axis, double frequency);

/* `tuned` is the frequency whose Bloch wavenumbers it has. */
koshi_status koshi_solve_incident(koshi_arena *arena, const koshi_lighting *lighting, double frequency, double tuned,
                                  koshi_incident_wave *out);

/* These two lack the Bloch phase. */
double complex koshi_incident_sample(const koshi_incident_wave *wave, int component, const int at[3]);
double complex koshi_incident_source(const koshi_incident_wave *wave, int axis, const int at[3]); /* joins curl h */

double complex koshi_bloch_phase(const koshi_mesh *mesh, const double bloch[3], int component, const int at[3]);
double complex koshi_bloch_factor(const koshi_axis *axis, double bloch, bool centred, int index); /* one axis's share */

/* Adds `factor` times the wave, with its Bloch phase, to the samples of a patch: the whole wave, or only what the
 * arrays hold of it. */
typedef enum { KOSHI_WHOLE_WAVE, KOSHI_HELD_WAVE } koshi_wave_part;
koshi_status koshi_add_incident(koshi_arena *scratch, const koshi_incident_wave *wave, koshi_wave_part part,
                                double complex factor, const koshi_patch *patch, float complex *values);

#endif
