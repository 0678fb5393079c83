#include "common/small_matrix.h"

#include <math.h>

koshi_square koshi_unit_matrix(int size) {
    koshi_square unit = {size};
    for (int n = 0; n < size; n++)
        KOSHI_ENTRY(unit, n, n) = 1;
    return unit;
}

koshi_square koshi_matrix_product(const koshi_square *a, const koshi_square *b) {
    koshi_square product = {a->size};
    for (int row = 0; row < a->size; row++)
        for (int k = 0; k < a->size; k++)
            for (int column = 0; column < a->size; column++)
                KOSHI_ENTRY(product, row, column) += KOSHI_ENTRY(*a, row, k) * KOSHI_ENTRY(*b, k, column);
    return product;
}

koshi_square koshi_transposed(const koshi_square *a) {
    koshi_square turned = {a->size};
    for (int n = 0; n < a->size * a->size; n++)
        turned.at[n] = KOSHI_ENTRY(*a, n % a->size, n / a->size);
    return turned;
}

koshi_square koshi_leading_block(const koshi_square *a, int size) {
    koshi_square block = {size};
    for (int n = 0; n < size * size; n++)
        block.at[n] = KOSHI_ENTRY(*a, n / size, n % size);
    return block;
}

koshi_square koshi_inverse(const koshi_square *a) {
    const int size = a->size;
    koshi_square sides[2] = {*a, koshi_unit_matrix(size)};
    for (int pivot = 0; pivot < size; pivot++) {
        double complex factors[KOSHI_SMALL_ROWS];
        int best = pivot;
        for (int row = 0; row < size; row++)
            factors[row] = KOSHI_ENTRY(sides[0], row, pivot);
        for (int row = pivot; row < size; row++)
            best = cabs(factors[row]) > cabs(factors[best]) ? row : best;
        const double complex divisor = factors[best];
        factors[best] = factors[pivot];
        factors[pivot] = 0;
        for (int n = 0; n < 2 * size; n++) {
            double complex *column = &sides[n / size].at[n % size];
            const double complex value = column[best * size] / divisor;
            column[best * size] = column[pivot * size];
            column[pivot * size] = value;
            for (int row = 0; row < size; row++)
                column[row * size] -= factors[row] * value;
        }
    }
    return sides[1];
}

koshi_square koshi_inverse_root(const koshi_square *a) {
    koshi_square root = *a, inverse = koshi_unit_matrix(a->size);
    double change = INFINITY, size = 0;
    for (int round = 0; round < 60 && change > 1e-8 * size; round++) {
        const koshi_square of_root = koshi_inverse(&root), of_inverse = koshi_inverse(&inverse);
        change = size = 0;
        for (int n = 0; n < a->size * a->size; n++) {
            change += cabs(of_root.at[n] - inverse.at[n]);
            size += cabs(inverse.at[n]);
            root.at[n] = (root.at[n] + of_inverse.at[n]) / 2;
            inverse.at[n] = (inverse.at[n] + of_root.at[n]) / 2;
        }
    }
    return inverse;
}

void koshi_add_product(const koshi_square *a, double complex factor, const double complex *x, double complex *y) {
    for (int n = 0; n < a->size * a->size; n++)
        y[n / a->size] += factor * a->at[n] * x[n % a->size];
}
