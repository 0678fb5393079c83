#include "common/linear_algebra.h"

#include "common/numbers.h"

#include <string.h>

/* Fortran takes everything by address, and then the length of each string. */
void dgesvd_(const char *jobu, const char *jobvt, const int *m, const int *n, double *a, const int *lda, double *s,
             double *u, const int *ldu, double *vt, const int *ldvt, double *work, const int *lwork, int *info, size_t,
             size_t);
void dgeev_(const char *jobvl, const char *jobvr, const int *n, double *a, const int *lda, double *wr, double *wi,
            double *vl, const int *ldvl, double *vr, const int *ldvr, double *work, const int *lwork, int *info, size_t,
            size_t);
void dgels_(const char *trans, const int *m, const int *n, const int *nrhs, double *a, const int *lda, double *b,
            const int *ldb, double *work, const int *lwork, int *info, size_t);
void zgels_(const char *trans, const int *m, const int *n, const int *nrhs, double complex *a, const int *lda,
            double complex *b, const int *ldb, double complex *work, const int *lwork, int *info, size_t);
void zgeev_(const char *jobvl, const char *jobvr, const int *n, double complex *a, const int *lda, double complex *w,
            double complex *vl, const int *ldvl, double complex *vr, const int *ldvr, double complex *work,
            const int *lwork, double *rwork, int *info, size_t, size_t);
void dgbtf2_(const int *m, const int *n, const int *kl, const int *ku, double *ab, const int *ldab, int *ipiv,
             int *info);
void zgbtf2_(const int *m, const int *n, const int *kl, const int *ku, double complex *ab, const int *ldab, int *ipiv,
             int *info);
void dgbtrs_(const char *trans, const int *n, const int *kl, const int *ku, const int *nrhs, const double *ab,
             const int *ldab, const int *ipiv, double *b, const int *ldb, int *info, size_t);
void zgbtrs_(const char *trans, const int *n, const int *kl, const int *ku, const int *nrhs, const double complex *ab,
             const int *ldab, const int *ipiv, double complex *b, const int *ldb, int *info, size_t);

/* These two stand in for all that the routines above would take from Fortran's run-time library. LAPACK's own error
 * handler prints and exits; `info` tells the same. */
void xerbla_(const char *name, const int *info, size_t length) {
    (void)name, (void)info, (void)length;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): gfortran's name for the operator // */
void _gfortran_concat_string(size_t length, char *out, size_t left_length, const char *left, size_t right_length,
                             const char *right) {
    for (size_t n = 0; n < length; n++)
        out[n] = n < left_length ? left[n] : n - left_length < right_length ? right[n - left_length] : ' ';
}

static const int ONE = 1;

static bool is_finite(const double *numbers, size_t count) {
    bool finite = true;
    for (size_t n = 0; n < count; n++)
        finite &= isfinite(numbers[n]) != 0;
    return finite;
}

static koshi_status finish(koshi_arena *arena, void *work, int info, double *result, size_t count) {
    for (size_t n = 0; n < count && info != 0; n++)
        result[n] = NAN;
    koshi_free(arena, work);
    return KOSHI_OK;
}

koshi_status koshi_singular_values(koshi_arena *arena, int rows, int columns, double *a, double *values) {
    const int least = koshi_min(rows, columns), room = least * (least + 5) + rows * (least + 1) + columns;
    int info = !is_finite(a, (size_t)rows * (size_t)columns);
    double *work;
    KOSHI_NEW(arena, work, room);
    if (info == 0)
        dgesvd_("O", "N", &rows, &columns, a, &rows, values, NULL, &ONE, NULL, &ONE, work, &room, &info, 1, 1);
    return finish(arena, work, info, values, (size_t)least);
}

koshi_status koshi_eigenvalues(koshi_arena *arena, int size, double *a, double complex *values) {
    const int room = 12 * size;
    int info = !is_finite(a, (size_t)size * (size_t)size);
    double *work;
    KOSHI_NEW(arena, work, room + 2 * size);
    double *real = work + room, *imaginary = real + size;
    if (info == 0)
        dgeev_("N", "N", &size, a, &size, real, imaginary, NULL, &ONE, NULL, &ONE, work, &room, &info, 1, 1);
    for (int n = 0; n < size; n++)
        values[n] = real[n] + I * imaginary[n];
    return finish(arena, work, info, (double *)values, 2 * (size_t)size);
}

koshi_status koshi_least_squares(koshi_arena *arena, int rows, int columns, double *a, int count, double *b) {
    const int room = columns + koshi_max(columns, count);
    int info;
    double *work;
    KOSHI_NEW(arena, work, room);
    dgels_("N", &rows, &columns, &count, a, &rows, b, &rows, work, &room, &info, 1);
    return finish(arena, work, info, b, (size_t)rows * (size_t)count);
}

koshi_status koshi_complex_least_squares(koshi_arena *arena, int rows, int columns, double complex *a, int count,
                                         double complex *b) {
    const int room = columns + koshi_max(columns, count);
    int info;
    double complex *work;
    KOSHI_NEW(arena, work, room);
    zgels_("N", &rows, &columns, &count, a, &rows, b, &rows, work, &room, &info, 1);
    return finish(arena, work, info, (double *)b, 2 * (size_t)rows * (size_t)count);
}

koshi_status koshi_complex_eigenvectors(koshi_arena *arena, int size, double complex *a, double complex *values,
                                        double complex *vectors) {
    const int room = 4 * size;
    int info = !is_finite((double *)a, 2 * (size_t)size * (size_t)size);
    double complex *work;
    KOSHI_NEW(arena, work, room + size);
    if (info == 0)
        zgeev_("N", "V", &size, a, &size, values, NULL, &ONE, vectors, &size, work, &room, (double *)(work + room),
               &info, 1, 1);
    finish(arena, NULL, info, (double *)vectors, 2 * (size_t)size * (size_t)size);
    return finish(arena, work, info, (double *)values, 2 * (size_t)size);
}

static size_t band_entries(const koshi_band_matrix *band) {
    return (size_t)band->size * (3 * (size_t)band->reach + 1);
}

double koshi_band_bytes(const koshi_band_matrix *band) {
    return (double)band_entries(band) * sizeof *band->entries;
}

koshi_status koshi_clear_band(koshi_arena *arena, koshi_band_matrix *band) {
    if (band->entries) {
        memset(band->entries, 0, band_entries(band) * sizeof *band->entries);
        return KOSHI_OK;
    }
    KOSHI_NEW(arena, band->entries, band_entries(band));
    KOSHI_NEW(arena, band->pivots, band->size);
    return KOSHI_OK;
}

/* The unblocked routines skip zeros, and with the reference BLAS are the faster. */
void koshi_factorise_band(koshi_band_matrix *band) {
    const int rows = 3 * band->reach + 1;
    const size_t count = band_entries(band);
    double *parts = (double *)band->entries;
    int info;
    band->is_real = true;
    for (size_t n = 0; n < count && band->is_real; n++)
        band->is_real = parts[2 * n + 1] == 0;
    for (size_t n = 0; n < count && band->is_real; n++)
        parts[n] = parts[2 * n];
    if (band->is_real)
        dgbtf2_(&band->size, &band->size, &band->reach, &band->reach, parts, &rows, band->pivots, &info);
    else
        zgbtf2_(&band->size, &band->size, &band->reach, &band->reach, band->entries, &rows, band->pivots, &info);
}

koshi_status koshi_solve_band(koshi_arena *arena, const koshi_band_matrix *band, bool transposed, int count,
                              double complex *b) {
    const int rows = 3 * band->reach + 1;
    const size_t length = (size_t)count * (size_t)band->size;
    const char *form = transposed ? "T" : "N";
    int info;
    if (!band->is_real) {
        zgbtrs_(form, &band->size, &band->reach, &band->reach, &count, band->entries, &rows, band->pivots, b,
                &band->size, &info, 1);
        return KOSHI_OK;
    }
    double *parts;
    KOSHI_NEW(arena, parts, 2 * length);
    int columns = count;
    for (size_t n = 0; n < length; n++) {
        parts[n] = creal(b[n]);
        parts[length + n] = cimag(b[n]);
        columns = cimag(b[n]) != 0 ? 2 * count : columns;
    }
    dgbtrs_(form, &band->size, &band->reach, &band->reach, &columns, (const double *)band->entries, &rows, band->pivots,
            parts, &band->size, &info, 1);
    for (size_t n = 0; n < length; n++)
        b[n] = parts[n] + I * parts[length + n];
    koshi_free(arena, parts);
    return KOSHI_OK;
}
