/* Multi-histogram reweighting (Ferrenberg and Swendsen, 1989): averages between the simulated temperatures, from the
 * samples of all of them. With n(E) the samples at E, N_k the size of run k and f_k its free energy times beta, the
 * density of states is
 *     g(E) = n(E) / sum over k of N_k exp(f_k - beta_k E),    where    exp(-f_k) = sum over E of g(E) exp(-beta_k E).
 * A run counts as its number of independent samples. */
#ifndef KOSHI_POSTPROC_ISING_REWEIGHTING_H
#define KOSHI_POSTPROC_ISING_REWEIGHTING_H

#include "postproc/ising/estimates.h"
#include "postproc/ising/record.h"

typedef struct {
    koshi_ising_result *items; /* by rising beta; `piece` changes at each gap */
    int count;
} koshi_ising_results;

/* Gives e, c, and the order with its moments, wherever the energies of neighbouring rows overlap. Rows that are out of
 * equilibrium are left out. */
koshi_status koshi_ising_reweight(koshi_arena *arena, const koshi_ising_record *records, const koshi_ising_result *rows,
                                  int count, koshi_ising_results *out);

#endif
