/* Mixed-mode S (Bockelman and Eisenstadt), group delay and step responses, from the S matrix at any frequency. */
#ifndef KOSHI_POSTPROC_FDTD_NETWORKS_H
#define KOSHI_POSTPROC_FDTD_NETWORKS_H

#include "postproc/fdtd/answers.h"

/* The modes of an output's pairs, differential and then common, and then the ports that are in no pair. */
koshi_status koshi_list_network_ports(const koshi_answers *answers, const koshi_output *output,
                                      koshi_network_result *out);

/* Mode 'd' or 'c' of two ports, or 's' of the first. Ports count from 0. */
koshi_network_port koshi_mode_of(const koshi_answers *answers, char mode, int positive, int negative);

/* An entry of M S M^T, where the rows of M are the modes' weights. */
double complex koshi_mode_s(const koshi_answers *answers, const koshi_network_port *to, const koshi_network_port *from,
                            int frequency);

/* Answers at a pair of frequencies close on either side of each of a list, and -d(phase of S) / d(omega) from them. */
koshi_status koshi_straddle(const koshi_answers *answers, const koshi_values *frequencies, koshi_answers *out);
double koshi_group_delay(const koshi_answers *straddled, const koshi_network_port *to, const koshi_network_port *from,
                         int frequency);

/* Fills in the axis and the values of a result that has its ports, for any output but `bands`. */
koshi_status koshi_trace_network(const koshi_answers *answers, koshi_network_result *result);

static inline double complex *koshi_network_curve(const koshi_network_result *result, int to, int from) {
    return result->values + ((size_t)to * (size_t)result->ports.count + (size_t)from) * (size_t)result->axis.count;
}

/* False between two modes that each have a port with no run. */
static inline bool koshi_is_measured(const koshi_network_result *result, int to, int from) {
    return result->axis.count > 0 && !isnan(creal(koshi_network_curve(result, to, from)[result->axis.count - 1]));
}

/* What a reflectometer shows for a reflected step; NaN for an open end. */
static inline double koshi_step_impedance(const koshi_network_port *port, double step) {
    return step < 1 ? port->impedance * (1 + step) / (1 - step) : NAN;
}

/* How long the fields were followed, in seconds. */
double koshi_longest_run(const koshi_recording *recording);

/* "S21", or among pairs "Sdc21". */
koshi_label koshi_parameter_label(const koshi_network_result *result, int to, int from);

#endif
