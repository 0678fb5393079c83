/* A model made ready to solve: its plan, and what is needed to drive the plan and to read its records. */
#ifndef KOSHI_PARSER_FDTD_PROBLEM_H
#define KOSHI_PARSER_FDTD_PROBLEM_H

#include "common/catalogue.h"
#include "parser/fdtd/media.h"
#include "parser/fdtd/monitors.h"
#include "parser/fdtd/pulse.h"
#include "parser/fdtd/solid.h"

enum { KOSHI_STATIONS = 3 };

/* What the quasi-static fields of a microstrip's cross-section give at one frequency. */
typedef struct {
    double frequency;
    double impedance, permittivity; /* without the losses; the permittivity is the effective one */
    double series_loss, shunt_loss; /* R / (omega L) and G / (omega C) */
} koshi_strip_statics;

/* The line behind a microstrip or waveguide port. Its signals are the voltage and the current at each station; a
 * waveguide has only the voltage at its second, and the port's own at its first. */
typedef struct {
    int axis, direction; /* of travel */
    int first_signal;
    int stations[KOSHI_STATIONS]; /* nodes along the axis */
    int low[3], high[3];          /* the nodes that bound the strip, or the guide, across the axis */
    double cutoff;                /* of a guide's mode on this mesh, as a wavenumber */
    int filling;                  /* the material in the guide */
    bool is_lumped;               /* a microstrip port whose stations are of no use, so that its own signals stand */
    koshi_strip_statics *statics; /* at rising frequencies that span the band */
    int statics_count;
} koshi_feed_line;

/* The edges of a port, load or probe: `count` of them along `axis`, from the one at `at`. */
typedef struct {
    int axis, at[3], count;
    int sign; /* -1 if the positive end is the lower */
    double length;
    bool is_hard;     /* a port that sets its edge's field, whose voltage is recorded by formula */
    bool is_released; /* a hard port that lets go of its edge outside the pulse */
    koshi_feed_line line;
} koshi_gap;

/* Adds `weight` times an edge's E (part 0) or curl (part 1) to a signal. */
typedef struct {
    int edge, part, signal;
    double weight;
} koshi_tap;

typedef struct {
    koshi_model model;
    koshi_mesh mesh;
    koshi_solid *solids;
    koshi_media media;
    koshi_plan plan; /* which has no ids if it has a crew */
    /* Once it is painted, one of these holds the ids. See canvas.h. */
    struct koshi_canvas *canvas;
    struct koshi_crew *crew;

    koshi_pulse pulse;
    koshi_wave waves[KOSHI_MAX_WAVES];
    int excitations; /* runs: one for each port, or one in all */
    int step_limit, check_every, first_check;
    int sample_interval; /* of the monitors, in steps */

    /* Signals are each port's voltage and current, then each probe's voltage, then those of two hidden probes one cell
     * ahead of and behind the first, if it has `travel`, then those of the ports' lines. */
    koshi_gap *ports, *loads, *probes;
    int probe_count, signal_count;
    koshi_catalogue circuit_edges; /* those of ports and loads, by koshi_id_index */
    koshi_tap *taps;
    int tap_count;

    double *monitor_frequencies;
    koshi_region *regions; /* one for each near-field output, in order */
    int region_count;
    koshi_surface surface;
} koshi_problem;

/* Everything that costs little memory, after which koshi_plan_bytes gives a first estimate. */
koshi_status koshi_outline_varied_problem(const koshi_scope *scope, const koshi_node *root, koshi_variation variation,
                                          koshi_problem *problem);

static inline koshi_status koshi_outline_problem(const koshi_scope *scope, const koshi_node *root,
                                                 koshi_problem *problem) {
    return koshi_outline_varied_problem(scope, root, (koshi_variation){0}, problem);
}

/* Paints the ids, completes the plan, and warns of what may mislead. Without a crew, it opens a canvas of every slot.
 */
koshi_status koshi_complete_problem(koshi_problem *problem, int threads);

/* Step `step`'s row of the timeline. */
void koshi_fill_moment(const koshi_problem *problem, int excitation, int step, float *moment);

/* Turns that step's record of the edges into signals, in volts and amperes. */
void koshi_read_signals(const koshi_problem *problem, const float *moment, const float *record, double *signals);

/* The open-circuit voltage of a port in an excitation, relative to the pulse. */
double koshi_port_amplitude(const koshi_problem *problem, int excitation, int port);

/* Fills in a microstrip port's line, once the shapes are painted. In strips.c. */
koshi_status koshi_inspect_strip(koshi_problem *problem, int port);

/* The wave impedance of a waveguide port's mode, and its propagation constant on the mesh. */
double complex koshi_guide_impedance(const koshi_problem *problem, int port, double frequency, double complex *gamma);

/* The mode's field on an edge of the port's plane, in 1/m; its square sums to 1 over the plane. */
double koshi_guide_profile(const koshi_problem *problem, int port, const int at[3]);

koshi_status koshi_require_inside(const koshi_problem *problem, const koshi_lumped *item, const char *label,
                                  const char *key, const double point[3]);

/* Two lines for `koshi check`: the fewest cells per wavelength, and the cell that sets the time step. In advice.c. */
void koshi_describe_cells(const koshi_problem *problem, koshi_text *out);

/* Of a sample of the mesh. A crew fetches it from another rank, so this is not for whole volumes. In canvas.c. */
int koshi_id_at(const koshi_problem *problem, int component, const int at[3]);

/* The CRC-32 of the whole plan's ids. In canvas.c. */
uint32_t koshi_ids_checksum(const koshi_problem *problem);

static inline bool koshi_is_metal_at(const koshi_problem *problem, int axis, const int at[3]) {
    return problem->media.metal[koshi_id_at(problem, axis, at)];
}

/* Whether current can flow from `node` in direction `step` of `axis`: in metal or, if they count, ports and loads. */
bool koshi_conducts(const koshi_problem *problem, const int node[3], int axis, int step, bool circuits_count);

static inline koshi_diagnostics *koshi_diagnostics_of(const koshi_problem *problem) {
    return problem->model.scope.arena->diag;
}

/* The stages of the two functions above, each in the file of its name. paint.h has those that paint. */
koshi_status koshi_place_gaps(koshi_problem *problem);             /* gaps.c */
void koshi_check_gaps(const koshi_problem *problem);               /* gaps.c */
koshi_status koshi_make_edges(koshi_problem *problem);             /* circuits.c */
koshi_status koshi_place_monitors(koshi_problem *problem);         /* monitors.c */
koshi_status koshi_slow_for_wires(koshi_problem *problem);         /* wires.c */
koshi_status koshi_place_guide(koshi_problem *problem, int port);  /* lines.c */
koshi_status koshi_check_resolution(const koshi_problem *problem); /* advice.c */
void koshi_check_magnitudes(const koshi_problem *problem);         /* magnitudes.c */
void koshi_check_painted(const koshi_problem *problem);            /* advice.c */

#endif
