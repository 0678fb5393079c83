/* What a run leaves behind, from which every output can be made again. */
#ifndef KOSHI_POSTPROC_FDTD_RECORDING_H
#define KOSHI_POSTPROC_FDTD_RECORDING_H

#include "mesher/layout/gauge.h"
#include "mesher/layout/patches.h"
#include "mesher/layout/port_modes.h"
#include "mesher/layout/pulse.h"
#include "mesher/layout/strata.h"
#include "postproc/fdtd/circuits.h"
#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/outline.h"

typedef struct {
    double steps, mean[2]; /* steps taken; the mean over cells of |x| + |y| + |z|, for E and h */
} koshi_stop_test;

/* Channel c at step t is the real part of the sum over the modes of amplitudes[mode][c] exp(poles[mode] (t - step)). */
typedef struct {
    int step, channels, count;
    double complex *poles; /* for each step; no imaginary part is negative */
    double complex *amplitudes;
} koshi_modes;

/* Edges at which E is sampled, after first + n interval steps, so that no mode goes unseen. */
typedef struct {
    int count, first, interval;
    KOSHI_LIST(koshi_gauge) gauges; /* the last points */
} koshi_watch;

static inline size_t koshi_watched_values(const koshi_watch *watch, int steps) {
    return watch->count && steps >= watch->first
               ? (size_t)((steps - watch->first) / watch->interval + 1) * (size_t)watch->count
               : 0;
}

typedef enum { KOSHI_NOT_ENDED, KOSHI_ENDED_BY_DECAY, KOSHI_ENDED_BY_FORECAST, KOSHI_ENDED_BY_STALL } koshi_ending;

/* One excitation. Spectra are already divided by the pulse's. */
typedef struct {
    int steps, converged, test_count; /* `converged` is a koshi_ending */
    koshi_stop_test *tests;
    double *signals;          /* [step][signal]; voltages belong to the end of the step and currents to its middle */
    float *watched;           /* [sample][watch point] */
    koshi_modes tail;         /* the signals after the last step, if a forecast ended the run */
    float complex *moments;   /* of the far-field surface; see far_field.h */
    double *outflow;          /* [frequency]: the real part of E x h* over that surface, in V^2 */
    double *extinction;       /* likewise, with an exact wave and `losses`: what the model takes out of that wave */
    float complex **regions;  /* [region][frequency][component][x][y][z]: E or h on the nodes */
    float complex **incident; /* likewise, of a wave that the recording has no formula for */
    double *losses;           /* [frequency][sink], in W */
    float *absorbed;          /* [frequency][cell of tissue], in W */
    float complex *currents;  /* [frequency][metal edge], in A */
} koshi_run_record;

/* What goes on beyond the absorbing walls, unless that is vacuum. */
typedef struct {
    int normal, is_cell;              /* a periodic cell has it only at its two ends */
    KOSHI_LIST(koshi_stratum) strata; /* [frequency of the surface][slot along the normal] */
} koshi_layers;

/* One order of a periodic cell, on one side. Its coefficients are of E, referred to the origin. */
typedef struct {
    double share; /* of the incident power */
    double complex co, cross;
    double theta, phi; /* degrees: where it goes; NaN if it does not propagate */
} koshi_order_wave;

typedef struct {
    double frequency;
    int order[2];              /* along the periodic axes, in the order x, y, z */
    koshi_order_wave waves[2]; /* reflected and transmitted */
} koshi_floquet_order;

/* Describes itself: with the outputs that the model asks for, it is all that answers are made from. */
typedef struct {
    uint64_t fingerprint;       /* of the keys that decide the fields */
    double band[2], refinement; /* for which the mesh and the materials were made */
    char device[200];
    double setup_s, solve_s, memory_bytes;
    KOSHI_LIST(const char *) warnings; /* that the model drew before it was stepped, as they were printed */

    koshi_mesh mesh;
    const koshi_mesh *solved_mesh; /* not stored: the part that was stepped, once it is unfolded; see unfold.h */
    koshi_outline *outline;        /* NULL unless it was traced for pictures */
    int step_limit;

    koshi_pulse pulse;
    int pulse_steps; /* that the pulse's spectrum covers */
    koshi_wave waves[KOSHI_MAX_WAVES];
    int wave_count;
    int has_exact_wave;    /* then those give only its direction, and each run holds its values */
    int has_bloch_walls;   /* its signals are then sums over many cells, each with poles of its own */
    double signal_band[2]; /* Hz: if not zeros, the sources were right only here */
    koshi_layers layers;
    KOSHI_LIST(koshi_floquet_order) floquet; /* by frequency */

    /* Signals are each port's voltage and current, then each probe's voltage, then those of the hidden probes, then
     * those of the modes' sheets, or of release 1's line ports. */
    KOSHI_LIST(koshi_recorded_port) ports;
    KOSHI_LIST(koshi_port_modes) modes;
    KOSHI_LIST(koshi_edge_row) loads, probes;
    int hidden_probes; /* two, a cell ahead of and behind the first probe, if that has `travel` */
    int together;      /* whether one run drives all the ports */
    int signal_count;
    koshi_watch watch;

    /* Patches serve only while the sums are collected, and are not stored. */
    koshi_surface surface;
    bool restores_h; /* not stored: whether far fields undo the mean that carries h to the surface; see far_field.c */
    int orders[3];   /* moments along each axis */
    koshi_region *regions;
    int region_count;
    koshi_interior interior;

    koshi_run_record *runs;
    int run_count;
} koshi_recording;

static inline const koshi_mesh *koshi_solved_mesh(const koshi_recording *recording) {
    return recording->solved_mesh ? recording->solved_mesh : &recording->mesh;
}

/* A port that `excite` leaves out. It is terminated in every run, and has no impedance or reflection of its own. */
static inline bool koshi_is_idle(const koshi_recording *recording, int port) {
    return !recording->together && recording->ports.items[port].amplitude == 0;
}

static inline bool koshi_has_s_matrix(const koshi_recording *recording) {
    return recording->together ? recording->ports.count == 1 : recording->ports.count > 0;
}

/* Of ports that are driven in turn. One past the last run gives the number of ports. */
int koshi_port_of_run(const koshi_recording *recording, int run);

/* The run that drives a port; for an idle one, the first. */
int koshi_run_of_port(const koshi_recording *recording, int port);

/* How many runs the finished recording has. */
int koshi_runs_in_all(const koshi_recording *recording);

static inline bool koshi_drives_port(const koshi_recording *recording, int run, int port) {
    return recording->ports.items[port].amplitude != 0 && koshi_run_of_port(recording, port) == run;
}

static inline bool koshi_was_solved_with_wall(const koshi_recording *recording, koshi_wall wall) {
    bool found = false;
    for (int face = 0; face < 6; face++)
        found = found || recording->mesh.axes[face / 2].wall[face % 2] == wall;
    return found;
}

/* A hash of the input's text, less the keys that only ask for results. */
uint64_t koshi_fingerprint(const koshi_node *root);

/* Whether two runs have the same lines, walls and time step. */
bool koshi_have_one_mesh(const koshi_recording *a, const koshi_recording *b);

static inline double complex koshi_recorded_pulse(const koshi_recording *recording, double frequency) {
    return koshi_pulse_spectrum(&recording->pulse, recording->mesh.dt, recording->pulse_steps, frequency);
}

/* The plane wave at a node or, if `centred`, where that node has its sample of the component. */
double complex koshi_incident_phasor(const koshi_recording *recording, int component, const int at[3], bool centred,
                                     double frequency);

static inline size_t koshi_node_count(const int low[3], const int high[3]) {
    return (size_t)(high[0] - low[0] + 1) * (size_t)(high[1] - low[1] + 1) * (size_t)(high[2] - low[2] + 1);
}

/* Visits the nodes of a region or a map in the order of its values, declaring `at`. */
#define KOSHI_FOR_NODES(at, map)                                                                                       \
    KOSHI_FOR_BOX (at, (map)->low, ((int[]){(map)->high[0] + 1, (map)->high[1] + 1, (map)->high[2] + 1}))

/* The place of a frequency in a list, or -1. The search spreads from `start`, so a loop that gives it the last place
 * found takes linear time. */
int koshi_find_frequency_near(const koshi_values *list, double frequency, int start);

static inline int koshi_find_frequency(const koshi_values *list, double frequency) {
    return koshi_find_frequency_near(list, frequency, 0);
}

#endif
