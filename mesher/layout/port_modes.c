#include "mesher/layout/port_modes.h"

#include "common/numbers.h"

enum { POINTS = KOSHI_LEAST_MODE_ROWS };

/* Lagrange's weights for the table's nearest rows. Gives the first of those. */
static int find_weights(const koshi_values *table, double frequency, double weights[POINTS]) {
    const double *f = table->values, inside = fmax(f[0], fmin(f[table->count - 1], frequency));
    int first = 0;
    while (first + POINTS < table->count && inside * inside > f[first + POINTS / 2] * f[first + POINTS / 2 + 1])
        first++;
    for (int n = 0; n < POINTS; n++) {
        weights[n] = 1;
        for (int other = 0; other < POINTS; other++)
            weights[n] *= other == n ? 1 : (inside - f[first + other]) / (f[first + n] - f[first + other]);
    }
    return first;
}

/* Past the table's ends, a hollow guide goes on along a + b / f^2. A line keeps its L and C, but that below the table
 * its losses follow a power law, as those of a conductivity, a skin and a loss tangent do. */
static double complex extrapolate(const double complex values[2], const double f[2], double frequency, bool is_line) {
    if (!is_line)
        return values[0] + (values[1] - values[0]) * (pow(f[0] / frequency, 2) - 1) / (pow(f[0] / f[1], 2) - 1);
    const double ratio = cimag(values[1]) / cimag(values[0]);
    const double power = ratio > 0 && frequency < f[0] && f[0] < f[1] ? log(ratio) / log(f[1] / f[0]) : 0;
    return creal(values[0]) + I * cimag(values[0]) * pow(frequency / f[0], fmax(-1, fmin(1, power)));
}

/* Times f^2, the terms of a cutoff, a conductivity and a line's dispersion are all polynomials. */
static double complex entry_at(const koshi_port_modes *modes, int entry, double frequency, bool is_line) {
    const koshi_values *table = &modes->frequencies;
    const int size = koshi_row_of(modes).size, last = table->count - 1;
    const double complex *column = modes->table + entry;
    if (frequency < table->values[0] || frequency > table->values[last]) {
        const int end = frequency < table->values[0] ? 0 : last, next = end ? last - 1 : 1;
        return extrapolate((double complex[]){column[end * size], column[next * size]},
                           (double[]){table->values[end], table->values[next]}, frequency, is_line);
    }
    double weights[POINTS];
    double complex sum = 0;
    const int first = find_weights(table, frequency, weights);
    for (int n = first; n < first + POINTS; n++)
        sum += weights[n - first] * pow(table->values[n] / frequency, 2) * column[n * size];
    return sum;
}

void koshi_line_matrices(const koshi_port_modes *modes, double frequency, koshi_square *l, koshi_square *c) {
    const koshi_mode_row row = koshi_row_of(modes);
    l->size = c->size = modes->count;
    for (int n = 0; n < modes->count * modes->count; n++) {
        l->at[n] = entry_at(modes, row.inductance + n, frequency, n / modes->count < modes->lines);
        c->at[n] = entry_at(modes, row.capacitance + n, frequency, n / modes->count < modes->lines);
    }
}

void koshi_fringe_constants(const koshi_port_modes *modes, int fringe, double frequency, double complex *l,
                            double complex *c) {
    *l = entry_at(modes, koshi_row_of(modes).fringe + 2 * fringe, frequency, false);
    *c = entry_at(modes, koshi_row_of(modes).fringe + 2 * fringe + 1, frequency, false);
}

double complex koshi_weigh_signals(const koshi_port_modes *modes, double frequency, int first, int count,
                                   const double complex *signals) {
    const int size = koshi_row_of(modes).size;
    double weights[POINTS];
    double complex sum = 0;
    const double complex *rows = modes->table + find_weights(&modes->frequencies, frequency, weights) * size + first;
    for (int n = 0; n < POINTS; n++)
        for (int s = 0; s < count; s++)
            sum += weights[n] * rows[n * size + s] * signals[s];
    return sum;
}

/* A passive L or C lies in the lower half plane, so this root has its cut well away from both. */
static double complex passive_root(double complex value) {
    return csqrt(I * value) * cexp(-I * KOSHI_PI / 4);
}

koshi_wave_constants koshi_wave_of(double complex l, double complex c, double frequency) {
    const double complex series = passive_root(l), shunt = passive_root(c);
    const double complex gamma = I * 2 * KOSHI_PI * frequency / KOSHI_C0 * series * shunt;
    const double rounding = 1e-12 * cabs(gamma);
    return (koshi_wave_constants){KOSHI_ETA0 * series / shunt, (creal(gamma) > rounding ? creal(gamma) : 0) +
                                                                   I * (cimag(gamma) > rounding ? cimag(gamma) : 0)};
}

int koshi_nearest_row(const koshi_port_modes *modes, double frequency) {
    const double *f = modes->frequencies.values;
    int row = 0;
    while (row + 1 < modes->frequencies.count && frequency * frequency > f[row] * f[row + 1])
        row++;
    return row;
}

double koshi_cutoff_of(const koshi_port_modes *modes, int mode) {
    const koshi_mode_row row = koshi_row_of(modes);
    const int diagonal = mode * (modes->count + 1);
    const double first = modes->frequencies.values[0];
    double low = 1e-3 * first, high = 1e6 * first;
    for (int round = 0; round < 50; round++) {
        const double middle = sqrt(low * high);
        const bool travels = creal(entry_at(modes, row.inductance + diagonal, middle, false) *
                                   entry_at(modes, row.capacitance + diagonal, middle, false)) > 0;
        *(travels ? &high : &low) = middle;
    }
    return high;
}
