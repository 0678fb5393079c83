#include "postproc/fdtd/extrema.h"

#include "postproc/fdtd/ports.h"

koshi_status koshi_scan_ports(const koshi_answers *answers, double low, double high, int count, koshi_answers *out) {
    koshi_values frequencies = {.count = count};
    KOSHI_NEW(answers->arena, frequencies.values, count);
    for (int f = 0; f < count; f++)
        frequencies.values[f] = low + (high - low) * f / koshi_max(1, count - 1);
    return koshi_answer_ports_at(answers, frequencies, out);
}

double complex koshi_s_parameter(const koshi_answers *answers, int to, int from, int frequency) {
    const size_t n = (size_t)answers->recording->ports.count;
    return answers->scattering ? answers->scattering[((size_t)frequency * n + (size_t)to) * n + (size_t)from]
                               : koshi_reflection(koshi_impedance(answers, to, frequency),
                                                  answers->recording->ports.items[to].impedance);
}

/* Least at an extremum, and smooth there. */
static double level(const koshi_answers *scan, koshi_extremum_kind kind, int port, int frequency) {
    if (kind == KOSHI_PEAK_RESISTANCE)
        return 1 / fmax(1e-9, creal(koshi_impedance(scan, port, frequency)));
    return koshi_power(koshi_s_parameter(
        scan, port, kind == KOSHI_LEAST_REFLECTION ? port : koshi_port_of_run(scan->recording, 0), frequency));
}

static koshi_status close_in(const koshi_answers *answers, koshi_extremum_kind kind, int port, double reach,
                             double *frequency) {
    enum { POINTS = 9 };
    for (int round = 0; round < 5; round++) {
        koshi_answers scan;
        KOSHI_TRY(koshi_scan_ports(answers, *frequency - reach, *frequency + reach, POINTS, &scan));
        int best = POINTS / 2;
        for (int f = 0; f < POINTS; f++)
            best = level(&scan, kind, port, f) < level(&scan, kind, port, best) ? f : best;
        *frequency = scan.frequencies.values[best];
        reach *= 2.0 / (POINTS - 1);
    }
    return KOSHI_OK;
}

koshi_status koshi_find_extrema(const koshi_answers *answers, koshi_extremum_kind kind, int port, koshi_extrema *out) {
    enum { POINTS = 401 };
    /* How far the curve must rise again on both sides, so that ripples do not count. */
    static const double rise[] = {
        [KOSHI_LEAST_REFLECTION] = 1.1, [KOSHI_PEAK_RESISTANCE] = 1.5, [KOSHI_LEAST_TRANSMISSION] = 1.5};
    const double low = answers->model->lowest_frequency, high = answers->model->highest_frequency;
    koshi_answers scan;
    double levels[POINTS], found[KOSHI_MOST_EXTREMA + 1], places[KOSHI_MOST_EXTREMA + 1];
    int count = 0;
    KOSHI_TRY(koshi_scan_ports(answers, low, high, POINTS, &scan));
    for (int f = 0; f < POINTS; f++)
        levels[f] = level(&scan, kind, port, f);
    for (int f = 1; f + 1 < POINTS; f++) {
        bool marked = levels[f] < levels[f - 1];
        for (int side = -1; side <= 1 && marked; side += 2) {
            int g = f + side;
            while (g > 0 && g + 1 < POINTS && levels[g] >= levels[f] && levels[g] < rise[kind] * levels[f])
                g += side;
            marked = levels[g] >= rise[kind] * levels[f];
        }
        int rank = count;
        for (; marked && rank > 0 && found[rank - 1] > levels[f]; rank--)
            found[rank] = found[rank - 1], places[rank] = places[rank - 1];
        found[rank] = levels[f];
        places[rank] = scan.frequencies.values[f];
        count = koshi_min(count + marked, KOSHI_MOST_EXTREMA);
    }
    for (out->count = 0; out->count < count; out->count++) {
        out->frequencies[out->count] = places[out->count];
        KOSHI_TRY(close_in(answers, kind, port, (high - low) / (POINTS - 1), &out->frequencies[out->count]));
    }
    return KOSHI_OK;
}
