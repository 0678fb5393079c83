/* Ports, loads and probes as they were solved: all that is needed to read their signals. */
#ifndef KOSHI_POSTPROC_FDTD_CIRCUITS_H
#define KOSHI_POSTPROC_FDTD_CIRCUITS_H

#include "mesher/layout/mesh.h"
#include "parser/fdtd/model.h"

/* The quasi-static parameters of a microstrip at one frequency. */
typedef struct {
    double frequency;
    double impedance, permittivity; /* without the losses; the permittivity is the effective one */
    double series_loss, shunt_loss; /* R / (omega L) and G / (omega C) */
} koshi_quasi_static;

enum { KOSHI_FEED_STATIONS = 3 };

/* The line behind a microstrip or waveguide port of release 1; a mode port has only its reference plane here. Its
 * signals are the voltage and the current at each station; a waveguide has only the voltage at its second, and the
 * port's own at its first. */
typedef struct {
    int axis, direction; /* of travel */
    int first_signal;
    int stations[KOSHI_FEED_STATIONS]; /* nodes along the axis */
    double reference_plane;            /* m along the axis: where results refer to */
    int is_lumped;                     /* a microstrip whose stations are of no use, so that its own signals stand */
    KOSHI_LIST(koshi_quasi_static) statics; /* of a microstrip, at rising frequencies that span the band */
    double cutoff;                          /* of a guide's mode on this mesh, as a wavenumber */
    koshi_material filling;                 /* of a guide */
} koshi_recorded_feed;

typedef struct {
    koshi_port_type type; /* any that is not lumped is a mode port, but in a run of release 1 */
    koshi_edge_row edges;
    double impedance; /* ohm: the reference */
    double amplitude; /* V: open-circuit, relative to the pulse */
    koshi_recorded_feed feed;
} koshi_recorded_port;

/* Besides the port's own voltage and current. */
static inline int koshi_feed_signals(koshi_port_type type) {
    return type == KOSHI_PORT_MICROSTRIP ? 2 * KOSHI_FEED_STATIONS : type == KOSHI_PORT_WAVEGUIDE;
}

#endif
