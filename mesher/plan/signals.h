/* What goes into a plan at each step, and what its records mean. */
#ifndef KOSHI_MESHER_PLAN_SIGNALS_H
#define KOSHI_MESHER_PLAN_SIGNALS_H

#include "mesher/plan/problem.h"

/* Step `step`'s row of the timeline. */
void koshi_fill_moment(const koshi_problem *problem, int excitation, int step, float *moment);

/* Turns that step's record of the edges into signals, in volts and amperes. */
void koshi_read_signals(const koshi_problem *problem, const float *moment, const float *record, double *signals);

#endif
