/* Student's t distribution. */
#ifndef KOSHI_POSTPROC_FIT_STUDENT_H
#define KOSHI_POSTPROC_FIT_STUDENT_H

/* How many standard errors to either side hold the share `confidence`. `dof` is whole, or infinite for a known
 * variance; the result is NaN if it is under 1. */
double koshi_coverage_factor(double confidence, double dof);

#endif
