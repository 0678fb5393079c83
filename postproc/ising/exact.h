/* Exact results for the square lattice without a field. */
#ifndef KOSHI_POSTPROC_ISING_EXACT_H
#define KOSHI_POSTPROC_ISING_EXACT_H

#include "postproc/ising/estimates.h"

/* For the setting's own periodic lattice (Kaufman): e or c. NaN for any other quantity or model. */
double koshi_ising_exact_finite(const koshi_ising_setting *setting, koshi_ising_quantity quantity);

/* For the infinite lattice with the setting's beta and coupling (Onsager, Yang): e, c, and |m| or an antiferromagnet's
 * order. NaN likewise. */
double koshi_ising_exact_infinite(const koshi_ising_setting *setting, koshi_ising_quantity quantity);

#endif
