/* From voltages and currents in time to impedance and S-parameters. */
#ifndef KOSHI_POSTPROC_FDTD_PORTS_H
#define KOSHI_POSTPROC_FDTD_PORTS_H

#include "postproc/fdtd/answers.h"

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

/* From one drive's spectra at a frequency: the power that comes back out of all the ports, over that which goes in. */
double koshi_total_reflection(const koshi_answers *answers, const double complex *spectra);

static inline const double complex *koshi_spectra_at(const koshi_answers *answers, int run, int frequency) {
    return answers->spectra + ((size_t)run * (size_t)answers->frequencies.count + (size_t)frequency) *
                                  (size_t)answers->recording->signal_count;
}

/* At which the tables of ports and probes are given. */
koshi_values koshi_port_frequencies(const koshi_model *model);

#endif
