/* The far field in a background of plane layers, by reciprocity: towards any direction it is the reaction, over the
 * surface, with the plane wave that would arrive from there through the same layers. That wave is not smooth across
 * them, so along their normal the surface keeps its samples in place of moments. */
#ifndef KOSHI_POSTPROC_FDTD_LAYERED_FAR_FIELD_H
#define KOSHI_POSTPROC_FDTD_LAYERED_FAR_FIELD_H

#include "postproc/fdtd/far_field.h"

/* The refractive index at one end of the layers, or 0 if no wave gets far there. */
double koshi_far_index(const koshi_recording *recording, int frequency, int side);

/* The largest that any far field of the surface has, in layers or in vacuum. */
double koshi_top_wavenumber(const koshi_recording *recording);

/* The power density of a plane wave of 1 V/m in the medium that it arrives through, over that in vacuum. */
double koshi_incident_density(const koshi_recording *recording, int frequency);

/* As koshi_radiate. The square of the field is the power, so in a medium it is E times the root of its admittance. */
koshi_status koshi_radiate_in_layers(koshi_arena *arena, const koshi_recording *recording, const koshi_run_record *run,
                                     int frequency, int threads, koshi_direction *directions, size_t count);

#endif
