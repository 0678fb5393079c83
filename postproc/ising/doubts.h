/* Warns of results that their error bars do not cover. */
#ifndef KOSHI_POSTPROC_ISING_DOUBTS_H
#define KOSHI_POSTPROC_ISING_DOUBTS_H

#include "parser/ising/model.h"
#include "postproc/ising/estimates.h"

/* `results` has a row for each beta of the model. Each kind of doubt is raised once, for its worst row. */
void koshi_ising_raise_doubts(koshi_diagnostics *diag, const koshi_ising_model *model,
                              const koshi_ising_result *results);

#endif
