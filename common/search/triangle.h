/* A linear least-squares problem |J s + r|^2 in n unknowns, reduced to a triangle. With J = QR, row k holds
 * R[k][k..n-1] and then (Q'r)[k]. The rows are packed one after another, and one last entry holds r'r. */
#ifndef KOSHI_COMMON_SEARCH_TRIANGLE_H
#define KOSHI_COMMON_SEARCH_TRIANGLE_H

#include "common/search/rules.h"

#define KOSHI_TRIANGLE_SIZE(n) (((n) + 1) * ((n) + 2) / 2)

/* Row k, to be indexed by column, from k to n. */
#define KOSHI_TRIANGLE_ROW(triangle, n, k) ((triangle) + ((k) * (2 * (n) + 1 - (k)) >> 1))
#define KOSHI_TRIANGLE_SQUARES(triangle, n) ((triangle)[KOSHI_TRIANGLE_SIZE(n) - 1])

KOSHI_SEARCH_FUNCTION void koshi_triangle_clear(koshi_real *triangle, int n) {
    for (int e = 0; e < KOSHI_TRIANGLE_SIZE(n); e++)
        triangle[e] = 0;
}

/* Rotates in one more row of [J r], whose entries before `first` are zero. Spoils `row` and leaves r'r alone. */
KOSHI_SEARCH_FUNCTION void koshi_triangle_absorb(koshi_real *triangle, int n, koshi_real *row, int first) {
    for (int k = first; k < n; k++) {
        koshi_real *upper = KOSHI_TRIANGLE_ROW(triangle, n, k);
        const koshi_real length = sqrt(upper[k] * upper[k] + row[k] * row[k]);
        if (row[k] == 0 || length == 0)
            continue;
        const koshi_real inverse = 1 / length, cosine = upper[k] * inverse, sine = row[k] * inverse;
        upper[k] = length;
        for (int j = k + 1; j <= n; j++) {
            const koshi_real above = upper[j];
            upper[j] = cosine * above + sine * row[j];
            row[j] = cosine * row[j] - sine * above;
        }
    }
}

/* Adds the rows of `other`, without the columns whose `omitted` is not zero. `omitted` may be null; `row` has room for
 * n + 1 numbers. */
KOSHI_SEARCH_FUNCTION void koshi_triangle_merge(koshi_real *triangle, int n, const koshi_real *other,
                                                const koshi_real *omitted, koshi_real *row) {
    for (int k = 0; k < n; k++) {
        for (int j = k; j <= n; j++)
            row[j] = j < n && omitted && omitted[j] != 0 ? 0 : KOSHI_TRIANGLE_ROW(other, n, k)[j];
        koshi_triangle_absorb(triangle, n, row, k);
    }
    KOSHI_TRIANGLE_SQUARES(triangle, n) += KOSHI_TRIANGLE_SQUARES(other, n);
}

/* Cholesky's factorisation, in place, of the upper half of [J r]'[J r]. A column that is lost in rounding gets a row
 * of zeros. */
KOSHI_SEARCH_FUNCTION void koshi_triangle_from_products(koshi_real *triangle, int n, koshi_real resolution) {
    for (int k = 0; k < n; k++) {
        koshi_real *row = KOSHI_TRIANGLE_ROW(triangle, n, k);
        const koshi_real lost = row[k] * resolution * resolution;
        for (int i = 0; i < k; i++) {
            const koshi_real *above = KOSHI_TRIANGLE_ROW(triangle, n, i);
            for (int j = k; j <= n; j++)
                row[j] -= above[k] * above[j];
        }
        const koshi_real inverse = row[k] <= lost ? 0 : 1 / sqrt(row[k]);
        for (int j = k; j <= n; j++)
            row[j] *= inverse;
    }
}

/* The product of columns a and b of [J r], for a < n and a <= b. */
KOSHI_SEARCH_FUNCTION koshi_real koshi_triangle_product(const koshi_real *triangle, int n, int a, int b) {
    koshi_real sum = 0;
    for (int k = 0; k <= a; k++)
        sum += KOSHI_TRIANGLE_ROW(triangle, n, k)[a] * KOSHI_TRIANGLE_ROW(triangle, n, k)[b];
    return sum;
}

/* Replaces v by the solution of R x = v. An unknown whose row is empty gets zero. */
KOSHI_SEARCH_FUNCTION void koshi_triangle_solve(const koshi_real *triangle, int n, koshi_real *v) {
    for (int k = n - 1; k >= 0; k--) {
        const koshi_real *row = KOSHI_TRIANGLE_ROW(triangle, n, k);
        koshi_real rest = v[k];
        for (int j = k + 1; j < n; j++)
            rest -= row[j] * v[j];
        v[k] = row[k] == 0 ? 0 : rest / row[k];
    }
}

/* Likewise for R'x = v. Returns |x|^2. */
KOSHI_SEARCH_FUNCTION koshi_real koshi_triangle_solve_transposed(const koshi_real *triangle, int n, koshi_real *v) {
    koshi_real squares = 0;
    for (int k = 0; k < n; k++) {
        const koshi_real *row = KOSHI_TRIANGLE_ROW(triangle, n, k);
        v[k] = row[k] == 0 ? 0 : v[k] / row[k];
        for (int j = k + 1; j < n; j++)
            v[j] -= row[j] * v[k];
        squares += v[k] * v[k];
    }
    return squares;
}

/* `to` becomes the problem `from` without the omitted columns. */
KOSHI_SEARCH_FUNCTION void koshi_triangle_omit(koshi_real *to, int n, const koshi_real *from, const koshi_real *omitted,
                                               koshi_real *row) {
    bool any = false;
    for (int k = 0; k < n; k++)
        any = any || omitted[k] != 0;
    if (any) {
        koshi_triangle_clear(to, n);
        koshi_triangle_merge(to, n, from, omitted, row);
    } else {
        koshi_copy_reals(to, from, KOSHI_TRIANGLE_SIZE(n));
    }
}

#endif
