/* The distribution of the energy at one temperature, with the moments of the order at each energy, for reweighting.
 *
 * A sample is shared among the four nearest of a row of evenly spaced nodes, with the weights of cubic Lagrange
 * interpolation. A sum of any smooth f(E) over the nodes then equals that over the samples to the fourth order in the
 * spacing, where a plain histogram is right to the second. The spacing doubles whenever a sample falls outside. */
#ifndef KOSHI_POSTPROC_ISING_ENERGY_GRID_H
#define KOSHI_POSTPROC_ISING_ENERGY_GRID_H

#include "postproc/ising/blocks.h"

enum { KOSHI_ISING_NODES = 96, KOSHI_ISING_MOMENTS = 4 /* the powers 0, 1, 2 and 4 of the order */ };

typedef struct {
    double middle, spacing;    /* of the nodes, as energies of the whole lattice; the first sample sets `middle` */
    koshi_ising_blocks blocks; /* of [node][moment]; a measurement is one step of all replicas */
} koshi_ising_energy_grid;

static inline double koshi_ising_node_energy(const koshi_ising_energy_grid *grid, int node) {
    return grid->middle + (node - KOSHI_ISING_NODES / 2.0) * grid->spacing;
}

/* `block` is from koshi_ising_next_block. */
void koshi_ising_add_to_grid(koshi_ising_energy_grid *grid, double *block, double energy, double order);

#endif
