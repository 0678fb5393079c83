/* The surface impedance of a good conductor, and a passive network that follows it across a band. Impedances are in
 * ohms per square, with the time factor exp(j omega t). */
#ifndef KOSHI_MESHER_CELLS_SURFACE_IMPEDANCE_H
#define KOSHI_MESHER_CELLS_SURFACE_IMPEDANCE_H

#include "common/arena.h"

#include <complex.h>

typedef struct {
    double conductivity;   /* S/m */
    double roughness;      /* m: the surface's rms height */
    double thickness;      /* m, of a slab; 0 for one of many skin depths */
    double radius;         /* m, of a round wire; 0 for a flat surface */
    double susceptibility; /* the relative permeability, less 1 */
} koshi_conductor;

double koshi_skin_depth(const koshi_conductor *conductor, double frequency);

/* Tangential E over tangential H. A slab carries its current on this side alone. */
double complex koshi_surface_impedance(const koshi_conductor *conductor, double frequency);

/* Whether a field of this frequency fills the metal, so that its sides do not act apart. */
bool koshi_is_penetrated(const koshi_conductor *conductor, double frequency);

enum { KOSHI_MOST_SECTIONS = 8 };

/* Foster's form, resistance + s inductance + the sum of resistance s / (s + rate), in series with a shunt branch,
 * 1 / (conductance + s capacitance). No element is negative, so the network is passive. */
typedef struct {
    double resistance, inductance;
    int section_count; /* even, because a pole of the kernels holds two */
    struct {
        double resistance, rate; /* ohm, 1/s */
    } sections[KOSHI_MOST_SECTIONS];
    /* What both sides of a film, or all sides of a wire, have in common. Both 0 where there is no such branch. */
    double conductance, capacitance;
} koshi_surface_network;

double complex koshi_network_impedance(const koshi_surface_network *network, double frequency);

/* The fewest sections that keep the resistance within 0.5 %, and the reactance within 0.5 % of the modulus, over the
 * band, or over its upper five decades. */
koshi_status koshi_fit_surface_network(koshi_arena *scratch, const koshi_conductor *conductor, const double band[2],
                                       bool with_shunt, koshi_surface_network *out);

#endif
