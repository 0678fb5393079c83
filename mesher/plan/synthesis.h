/* A channel's sources in time, from their spectra. They are tabulated a few times in each period, as the coefficients
 * of a quintic B-spline, whose droop is undone in the spectrum. */
#ifndef KOSHI_MESHER_PLAN_SYNTHESIS_H
#define KOSHI_MESHER_PLAN_SYNTHESIS_H

#include "kernels/fdtd/current.h"
#include "mesher/layout/pulse.h"
#include "mesher/plan/lighting.h"

/* Two slots of one face of the box, in the mesh's own indices. Its columns are [axis of E][x][y][z]. Along a periodic
 * axis only the Bloch phase varies, so one column serves all nodes. */
typedef struct {
    koshi_slots nodes;
    koshi_index first, stride[3], volume;
} koshi_source_slab;

/* The columns of a table: the slabs' samples, or else the ports. */
typedef struct {
    koshi_source_slab slabs[6];
    int slab_count;
    koshi_index count;
} koshi_source_columns;

koshi_source_columns koshi_list_source_columns(const koshi_lighting *lighting);

typedef struct {
    double start, interval; /* s, from the middle of the pulse */
    int rows, parts;        /* with Bloch walls, the real and imaginary parts of the analytic signal */
    koshi_index columns;
    float *values; /* [row][part][column]: what joins the curl of a sample, or a port's drive for an amplitude of 1 */
} koshi_waveforms;

/* Sets when a channel's sources are on. They are cut short if their tail lasts over `most_rows`. */
koshi_status koshi_time_channel(const koshi_lighting *lighting, const koshi_pulse *pulse, int most_rows,
                                koshi_channel *channel, bool *is_cut_short);

double koshi_waveform_bytes(const koshi_lighting *lighting, const koshi_pulse *pulse);

koshi_status koshi_make_waveforms(koshi_arena *arena, const koshi_lighting *lighting, const koshi_pulse *pulse,
                                  const koshi_channel *channel, int threads, koshi_waveforms *out);

/* For a time from the middle of the pulse. */
koshi_knots koshi_find_knots(const koshi_waveforms *waveforms, double time);

/* Fills one row, [part][column], with koshi_spline_value. */
void koshi_read_waveforms(const koshi_waveforms *waveforms, koshi_knots knots, float *row);

/* In the logarithm of the frequency, over the channels' spacing: how far the share of one that interpolates reaches. */
#define KOSHI_CHANNEL_REACH 4.5

#endif
