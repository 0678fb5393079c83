/* What goes into a plan at each step, and what its records mean. */
#ifndef KOSHI_MESHER_PLAN_SIGNALS_H
#define KOSHI_MESHER_PLAN_SIGNALS_H

#include "mesher/plan/problem.h"

/* Step `step`'s row of the timeline. */
void koshi_fill_moment(const koshi_problem *problem, int excitation, int step, float *moment);

/* A step's readings are the watched edges, then the taps, and then the rows of each sheet. */
koshi_status koshi_make_readout(const koshi_problem *problem, koshi_readout *out);

/* Turns that step's readings into signals, in volts and amperes. */
void koshi_read_signals(const koshi_problem *problem, const float *moment, const float *readings, double *signals);

#endif
