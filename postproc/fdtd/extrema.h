/* The frequencies at which a port's curves turn: what engineers mean by resonances and notches. */
#ifndef KOSHI_POSTPROC_FDTD_EXTREMA_H
#define KOSHI_POSTPROC_FDTD_EXTREMA_H

#include "postproc/fdtd/answers.h"

typedef enum {
    KOSHI_LEAST_REFLECTION,
    KOSHI_PEAK_RESISTANCE,
    KOSHI_LEAST_TRANSMISSION,
    KOSHI_EXTREMUM_KINDS
} koshi_extremum_kind;
enum { KOSHI_MOST_EXTREMA = 6 };

/* The most marked ones inside the band, the strongest first. */
typedef struct {
    int count;
    double frequencies[KOSHI_MOST_EXTREMA];
} koshi_extrema;

/* Transmission is from the first driven port to `port`. The model's own list of frequencies does not limit the
 * precision. */
koshi_status koshi_find_extrema(const koshi_answers *answers, koshi_extremum_kind kind, int port, koshi_extrema *out);

/* Answers for the ports at evenly spaced frequencies. */
koshi_status koshi_scan_ports(const koshi_answers *answers, double low, double high, int count, koshi_answers *out);

/* An entry of the S matrix. With the ports driven together, only the active reflections (to == from) exist. */
double complex koshi_s_parameter(const koshi_answers *answers, int to, int from, int frequency);

#endif
