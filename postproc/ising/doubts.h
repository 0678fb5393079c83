/* Marks and warns of results that their error bars do not cover. */
#ifndef KOSHI_POSTPROC_ISING_DOUBTS_H
#define KOSHI_POSTPROC_ISING_DOUBTS_H

#include "parser/ising/model.h"
#include "postproc/ising/estimates.h"

/* Sets the row's `doubts`. */
void koshi_ising_judge(koshi_ising_result *row);

/* "too short; not thermalised", or nothing. */
typedef struct {
    char text[160];
} koshi_ising_reasons;
koshi_ising_reasons koshi_ising_reasons_of(const koshi_ising_result *row);

/* `results` has all the model's rows. Each kind of doubt is raised once, for its worst row. A schedule is not meant to
 * stay in equilibrium, and raises none. */
void koshi_ising_raise_doubts(koshi_diagnostics *diag, const koshi_ising_model *model,
                              const koshi_ising_result *results);

#endif
