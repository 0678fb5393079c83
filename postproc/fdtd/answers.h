/* The quantities that tables, logs and plots show, worked out from a recording. Phasors are peak values, with the time
 * factor exp(+j omega t). */
#ifndef KOSHI_POSTPROC_FDTD_ANSWERS_H
#define KOSHI_POSTPROC_FDTD_ANSWERS_H

#include "common/numbers.h"
#include "postproc/fdtd/far_field.h"

#include <math.h>

/* One far-field output of one run. */
typedef struct {
    const koshi_output *output;
    int number; /* of the output, from 1 */
    int run;
    size_t count;                /* directions: theta by theta, with phi running fastest */
    koshi_direction *directions; /* [frequency][count]; |field|^2 is the gain, or the cross section in m^2 */
    double *match;               /* [frequency]: realised gain over gain */
    double *mean;                /* [frequency]: the efficiency, or the total scattering cross section */
} koshi_far_pattern;

/* One near-field output of one run. */
typedef struct {
    const koshi_output *output;
    int number, run;
    int low[3], high[3]; /* nodes, both included */
    size_t count;
    float complex *values; /* [frequency][component][x][y][z], in V/m or A/m */
} koshi_field_map;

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
    double complex *scattering; /* [frequency][to port][from port]; NULL if the ports were driven together */
    koshi_strip_law *strips;    /* [port] */
    /* The most power that comes out for unit power in, and the largest difference of S from its transpose. */
    double power_gain, asymmetry;
    double complex *probe_waves; /* [frequency][probe]: S-parameters from probes; NULL without `travel` */
    double (*cross_sections)[3]; /* [frequency of koshi_cross_section_frequencies]: backward, forward, total */
    koshi_far_pattern *patterns;
    koshi_field_map *maps;
    int pattern_count, map_count;
} koshi_answers;

/* The port that a run drives, from 1; 0 when it drives several, or a plane wave. */
static inline int koshi_excited_port(const koshi_answers *answers, int run) {
    return answers->recording->run_count == answers->recording->ports.count ? run + 1 : 0;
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
