/* Finds and colours the seam sites that seams.h describes. */
#ifndef KOSHI_KERNELS_ISING_SEAM_LIST_H
#define KOSHI_KERNELS_ISING_SEAM_LIST_H

#include "kernels/ising/plan.h"
#include "kernels/ising/seams.h"

/* Fills `list` colour by colour, and gives `chain` its colours and its `bond_sum_base`. */
koshi_status koshi_ising_list_seams(koshi_arena *arena, koshi_ising_chain *chain, koshi_ising_seam_site *list);

#endif
