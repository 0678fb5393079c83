/* Where the power goes. Every share is measured by itself, so their sum tests the run. */
#ifndef KOSHI_POSTPROC_FDTD_BUDGET_H
#define KOSHI_POSTPROC_FDTD_BUDGET_H

#include "postproc/fdtd/answers.h"

/* The watts that cross the terminals of the ports that a run drives, inwards, and those of the others, outwards. */
void koshi_port_powers(const koshi_answers *answers, int run, double frequency, double powers[2]);

/* Refuses a frequency that an output did not have when the model was solved. */
koshi_status koshi_find_recorded(const koshi_answers *answers, const koshi_output *output, const koshi_values *recorded,
                                 double frequency, int *index);

/* Start from {output, number, run}. */
koshi_status koshi_fill_budget(const koshi_answers *answers, koshi_budget *budget);

double koshi_budget_sum(const koshi_budget *budget, int frequency);

#endif
