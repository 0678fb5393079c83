/* The quantities that tables, logs and plots show, worked out from a recording. Phasors are peak values, with the time
 * factor exp(+j omega t). */
#ifndef KOSHI_POSTPROC_FDTD_ANSWERS_H
#define KOSHI_POSTPROC_FDTD_ANSWERS_H

#include "common/numbers.h"
#include "postproc/fdtd/far_field.h"
#include "postproc/fdtd/resonances.h"

#include <math.h>

/* The shape of a main beam. NaN where the pattern has no such figure. */
typedef struct {
    double width[2];                      /* degrees between the half-power points: along theta, and across that */
    double sidelobe_db, front_to_back_db; /* the first is below the peak, and so negative */
} koshi_beam;

enum { KOSHI_WEIGHTED_RUN = -1 }; /* the sum of the ports' runs under an output's weights */

/* One far-field output of one run. */
typedef struct {
    const koshi_output *output;
    int number; /* of the output, from 1 */
    int run;
    size_t count;                   /* directions: theta by theta, with phi running fastest */
    koshi_direction *directions;    /* [frequency][count]; |field|^2 is the gain, or the cross section in m^2 */
    double *match;                  /* [frequency]: realised gain over gain */
    double *mean;                   /* [frequency]: the efficiency, or the total scattering cross section */
    const koshi_run_record *record; /* whose moments it comes from */
    koshi_beam *beams;              /* [frequency]; NULL for cross sections */
    double complex *spectra;        /* of the weighted run alone: [the ports' frequency][signal] */
} koshi_far_pattern;

/* The envelope correlation coefficients of the ports' patterns, for one far-field output. */
typedef struct {
    const koshi_output *output;
    int number;
    double *values; /* [frequency][port][port] */
} koshi_correlation;

/* One mode of a port, or of a pair of ports. Its wave is the sum of theirs, each times its weight. */
typedef struct {
    int number; /* from 1: the pairs, and then the ports that are in none */
    char mode;  /* 'd' for differential, 'c' for common, or 's' for single-ended */
    int ports[2];
    double weights[2], impedance;
    const char *name;
} koshi_network_port;

/* Where a reflection is under its level, or a transmission near its peak. An edge beyond the model's band is NaN. */
typedef struct {
    int to, from; /* among the network's ports */
    double edges[2], level_db, best_frequency, best_db;
} koshi_band;

/* One output of mixed-mode S, a step response, group delay or bands. */
typedef struct {
    const koshi_output *output;
    int number;
    KOSHI_LIST(koshi_network_port) ports;
    koshi_values axis;      /* frequencies, or the times of a step response */
    double complex *values; /* [to][from][axis]: S, the step response, or the delay in seconds */
    double *strongest;      /* [to][from]: the largest |S| */
    KOSHI_LIST(koshi_band) bands;
} koshi_network_result;

/* One near-field output of one run. */
typedef struct {
    const koshi_output *output;
    int number, run;
    int low[3], high[3]; /* nodes, both included */
    size_t count;
    float complex *values; /* [frequency][component][x][y][z], in V/m or A/m */
} koshi_field_map;

/* One `losses` output of one run. Watts are for 1 W accepted, or for a plane wave of 1 V/m. */
typedef struct {
    const koshi_output *output;
    int number, run;
    int count;          /* the recording's sinks, then the idle ports if there are any, and radiation */
    const char **names; /* of those */
    double *watts;      /* [frequency][count] */
    double *given;      /* [frequency]: what the driven ports give, or what is taken out of the wave */
} koshi_budget;

static inline double koshi_budget_share(const koshi_budget *budget, int frequency, int n) {
    return budget->watts[frequency * budget->count + n] / budget->given[frequency];
}

typedef struct {
    double value;
    int at[3]; /* a cell */
} koshi_sar_peak;

/* One `sar` output of one run, in W/kg for the same drive. */
typedef struct {
    const koshi_output *output;
    int number, run;
    float *values;         /* [frequency][layer][cell of the tissue]; NaN outside tissue */
    koshi_sar_peak *peaks; /* [frequency][layer] */
    double *absorbed;      /* [frequency], in all the tissue */
    double mass;
} koshi_sar;

/* One `surface_current` output of one run. */
typedef struct {
    const koshi_output *output;
    int number, run;
    int low[3], high[3];            /* nodes, both included */
    KOSHI_LIST(int) edges;          /* those of the recording's metal that lie there */
    const float complex **currents; /* [frequency][edge of the recording's metal] */
} koshi_current_map;

/* A microstrip's impedance and effective permittivity over the static ones, each as [0] + [1] (frequency / the band's
 * centre)^1.5. */
typedef struct {
    double impedance[2], permittivity[2];
} koshi_strip_law;

typedef struct {
    const koshi_model *model; /* the outputs that are asked for, and names and places for messages */
    const koshi_recording *recording;
    koshi_arena *arena;
    int threads;

    koshi_values frequencies;   /* of the ports and probes */
    double complex *spectra;    /* [run][frequency][signal], each at its own time, not divided by the pulse */
    double complex *scattering; /* [frequency][to port][from port]; NULL if the ports were driven together. It is NaN
                                   between idle ports */
    koshi_strip_law *strips;    /* [port] */
    /* The most power that comes out for unit power in, and the largest difference of S from its transpose. */
    double power_gain, asymmetry;
    double idle_return; /* the largest wave that an idle port sends back in, for a unit wave at a driven one */
    struct {
        double size, frequency;
        int port;
    } fringe_echo;               /* the largest that was taken out of S */
    double complex *probe_waves; /* [frequency][probe]: S-parameters from probes; NULL without `travel` */
    double (*cross_sections)[3]; /* [frequency of koshi_cross_section_frequencies]: backward, forward, total */
    koshi_resonances resonances;
    koshi_far_pattern *patterns; /* run by run, and then the weighted ones */
    koshi_field_map *maps;
    int pattern_count, map_count;
    KOSHI_LIST(koshi_correlation) correlations;
    KOSHI_LIST(koshi_network_result) networks;
    KOSHI_LIST(koshi_budget) budgets;
    KOSHI_LIST(koshi_sar) sars;
    KOSHI_LIST(koshi_current_map) currents;
} koshi_answers;

/* The port that a run drives, from 1; 0 when it drives several, or a plane wave. */
static inline int koshi_excited_port(const koshi_answers *answers, int run) {
    const koshi_recording *recording = answers->recording;
    return koshi_has_s_matrix(recording) && run >= 0 ? koshi_port_of_run(recording, run) + 1 : 0;
}

static inline double koshi_power(double complex value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

/* The gain towards a direction, or the cross section in m^2. */
static inline double koshi_total_power(const koshi_direction *direction) {
    return koshi_power(direction->field[0]) + koshi_power(direction->field[1]);
}

static inline double koshi_decibels(double power) {
    return power < 1e-24 ? -240 : 10 * log10(power);
}

static inline double koshi_degrees(double complex value) {
    return carg(value) / KOSHI_DEGREE;
}

static inline double complex koshi_ratio(double complex numerator, double complex denominator) {
    return denominator == 0 ? 0 : numerator / denominator;
}

#endif
