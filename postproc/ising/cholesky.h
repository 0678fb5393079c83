/* Small symmetric positive definite systems. */
#ifndef KOSHI_POSTPROC_ISING_CHOLESKY_H
#define KOSHI_POSTPROC_ISING_CHOLESKY_H

#include <stdbool.h>

/* Replaces the lower triangle of the [n][n] matrix by its factor. False if it is not positive definite. */
bool koshi_ising_factorise(int n, double *matrix);

/* `x` holds the right-hand side, and then the solution. */
void koshi_ising_solve(int n, const double *factor, double *x);

#endif
