/* From the signals of a mode port's sheet to the voltage and current of each of its ports, at their reference plane. */
#ifndef KOSHI_POSTPROC_FDTD_PORT_WAVES_H
#define KOSHI_POSTPROC_FDTD_PORT_WAVES_H

#include "postproc/fdtd/recording.h"

/* The modes that a port is one of, and which; NULL for a lumped port, or a line port of release 1. */
const koshi_port_modes *koshi_modes_of_port(const koshi_recording *recording, int port, int *mode);

/* Whether a port's wave has a cutoff, and so no impedance but by convention. */
bool koshi_is_guide_port(const koshi_recording *recording, int port);

/* Of a port's own line or mode, without the dispersion of the time step and of the cells along it. For one of several
 * coupled terminals, it is that of a wave on this strip with the others grounded. */
koshi_wave_constants koshi_port_wave(const koshi_port_modes *modes, int mode, double frequency);

/* Replaces the ports' voltages and currents among one run's spectra. Those of a mode with a cutoff are scaled so that
 * its impedance becomes the port's. */
void koshi_refer_modes(const koshi_recording *recording, const koshi_port_modes *modes, double frequency,
                       double complex *spectra);

/* A port's sheet ends a guide's cut-off modes in a resistance, and so sends a wave of them back, where an endless guide
 * would send none. This gives that wave and the one that arrives, scaled as the ports' waves are. The first times the
 * second is the sheet's echo in S, by reciprocity. Both are 0 if the mode travels. */
void koshi_fringe_waves(const koshi_recording *recording, const koshi_port_modes *modes, int fringe, double frequency,
                        const double complex *spectra, double complex waves[2]);

/* Whether some port's mode is below its cutoff, so that S does not tell of power. */
bool koshi_has_mode_cut_off(const koshi_recording *recording, double frequency);

#endif
