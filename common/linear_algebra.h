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

/* Column n of `vectors` belongs to values[n], and has unit length. */
koshi_status koshi_complex_eigenvectors(koshi_arena *arena, int size, double complex *a, double complex *values,
                                        double complex *vectors);

/* A matrix whose entries lie within `reach` of the diagonal, and then its LU factors. */
typedef struct {
    int size, reach;
    double complex *entries;
    int *pivots;
    bool is_real; /* the factors are then packed as real numbers, which takes a quarter of the work */
} koshi_band_matrix;

double koshi_band_bytes(const koshi_band_matrix *band);

/* Start from {size, reach}. Sets every entry to zero. */
koshi_status koshi_clear_band(koshi_arena *arena, koshi_band_matrix *band);

static inline double complex *koshi_band_entry(const koshi_band_matrix *band, int row, int column) {
    return &band->entries[(size_t)column * (3 * (size_t)band->reach + 1) + (size_t)(2 * band->reach + row - column)];
}

void koshi_factorise_band(koshi_band_matrix *band);

/* Replaces each of the `count` columns of b by the solution of a x = b, or of its plain transpose. */
koshi_status koshi_solve_band(koshi_arena *arena, const koshi_band_matrix *band, bool transposed, int count,
                              double complex *b);

#endif
