/* Dense linear algebra, by LAPACK. Matrices are stored column by column, and are overwritten. A routine that cannot
 * finish, as on numbers that are not finite, fills its result with NaN. */
#ifndef KOSHI_COMMON_LINEAR_ALGEBRA_H
#define KOSHI_COMMON_LINEAR_ALGEBRA_H

#include "common/arena.h"

#include <complex.h>

/* The min(rows, columns) singular values, falling. Their left singular vectors replace the first columns of `a`. */
koshi_status koshi_singular_values(koshi_arena *arena, int rows, int columns, double *a, double *values);

/* Complex values come in conjugate pairs, the one with the positive imaginary part first. */
koshi_status koshi_eigenvalues(koshi_arena *arena, int size, double *a, double complex *values);

/* Minimises |a x - b| for each of the `count` columns of b, and leaves x in the first rows of that column. `a` must
 * have full rank, and no more columns than rows. */
koshi_status koshi_least_squares(koshi_arena *arena, int rows, int columns, double *a, int count, double *b);
koshi_status koshi_complex_least_squares(koshi_arena *arena, int rows, int columns, double complex *a, int count,
                                         double complex *b);

#endif
