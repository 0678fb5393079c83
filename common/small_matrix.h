/* Square complex matrices of a few rows, as values. They need no arena, so any thread may use them. */
#ifndef KOSHI_COMMON_SMALL_MATRIX_H
#define KOSHI_COMMON_SMALL_MATRIX_H

#include <complex.h>

enum { KOSHI_SMALL_ROWS = 24 };

typedef struct {
    int size;
    double complex at[KOSHI_SMALL_ROWS * KOSHI_SMALL_ROWS]; /* row by row, with no gaps */
} koshi_square;

#define KOSHI_ENTRY(matrix, row, column) (matrix).at[(row) * (matrix).size + (column)]

koshi_square koshi_unit_matrix(int size);
koshi_square koshi_matrix_product(const koshi_square *a, const koshi_square *b);
koshi_square koshi_transposed(const koshi_square *a);

/* The first `size` rows and columns. */
koshi_square koshi_leading_block(const koshi_square *a, int size);

/* By Gauss-Jordan elimination. That of a singular matrix is not finite. */
koshi_square koshi_inverse(const koshi_square *a);

/* The principal a^(-1/2), by Denman and Beavers's iteration. No eigenvalue may be negative or zero. */
koshi_square koshi_inverse_root(const koshi_square *a);

/* y += factor a x */
void koshi_add_product(const koshi_square *a, double complex factor, const double complex *x, double complex *y);

#endif
