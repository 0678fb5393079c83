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
    double complex *line_waves;  /* [frequency][probe]: S-parameters from probes; NULL without `travel` */
    double (*cross_sections)[3]; /* [frequency of koshi_cross_section_frequencies]: backward, forward, total */
    koshi_far_pattern *patterns;
    koshi_field_map *maps;
    int pattern_count, map_count;
} koshi_answers;

/* Refuses an output that needs what was not recorded. */
koshi_status koshi_work_out_answers(const koshi_model *model, const koshi_recording *recording, int threads,
                                    koshi_answers *out);

/* ports.c */
void koshi_transform_signals(const koshi_answers *answers, int run, const koshi_values *frequencies,
                             double complex *out);
double complex koshi_signal_spectrum(const koshi_answers *answers, int run, int signal, double frequency);
koshi_status koshi_answer_ports(koshi_answers *answers);
/* Answers that hold the ports' spectra and S matrix alone, at other frequencies. */
koshi_status koshi_answer_ports_at(const koshi_answers *answers, koshi_values frequencies, koshi_answers *out);
double complex koshi_impedance(const koshi_answers *answers, int port, int frequency); /* when that port is driven */
double complex koshi_reflection(double complex impedance, double reference);
double koshi_vswr(double complex reflection);
double complex koshi_coupling(const koshi_answers *answers, int probe, int port, int frequency);

static inline const double complex *koshi_spectra_at(const koshi_answers *answers, int run, int frequency) {
    return answers->spectra + ((size_t)run * (size_t)answers->frequencies.count + (size_t)frequency) *
                                  (size_t)answers->recording->signal_count;
}

/* feed_lines.c */
typedef struct {
    double complex impedance, gamma; /* waves go as exp(-gamma distance) */
} koshi_line_constants;
koshi_status koshi_measure_strips(koshi_answers *answers);
koshi_line_constants koshi_line_at(const koshi_answers *answers, int port, double frequency);

/* Replaces a microstrip or waveguide port's voltage and current, among a run's spectra, by those at its reference
 * plane. A waveguide's are scaled so that its mode's impedance becomes the port's. */
void koshi_refer_to_plane(const koshi_answers *answers, int port, double frequency, double complex *spectra);

static inline double koshi_effective_permittivity(koshi_line_constants line, double frequency) {
    return pow(cimag(line.gamma) * KOSHI_C0 / (2 * KOSHI_PI * frequency), 2);
}

static inline bool koshi_has_lines(const koshi_answers *answers) {
    const koshi_recording *recording = answers->recording;
    return recording->signal_count > 2 * recording->ports.count + recording->probes.count + recording->hidden_probes;
}

/* patterns.c */
koshi_status koshi_make_pattern_for(const koshi_answers *answers, const koshi_output *output, int run,
                                    koshi_far_pattern *out);
koshi_status koshi_answer_cross_sections(koshi_answers *answers);
void koshi_polarisations(const koshi_direction *direction, double powers[KOSHI_POLARISATIONS]); /* each as |F|^2 */
const koshi_direction *koshi_strongest(const koshi_far_pattern *pattern, int frequency);

/* What a drawn or logged pattern's powers are multiplied by: the output's `realized` and `normalize`. */
double koshi_shown_scale(const koshi_far_pattern *pattern, int frequency);

/* near_field.c */
koshi_status koshi_make_field_map(const koshi_answers *answers, const koshi_output *output, int run,
                                  koshi_field_map *out);
double koshi_field_magnitude(const koshi_field_map *map, int frequency, size_t node); /* of the whole vector */

static inline float complex koshi_field_at(const koshi_field_map *map, int frequency, int component, size_t node) {
    return map->values[(3 * (size_t)frequency + (size_t)component) * map->count + node];
}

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
