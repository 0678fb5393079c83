#include "postproc/fdtd/bands.h"

#include "postproc/fdtd/extrema.h"
#include "postproc/fdtd/networks.h"

/* A transmission is isolation if its peak is under the first, or under the best from the same port by the second. */
static const double ISOLATED_DB = -25, CROSSTALK_DB = -10;

typedef struct {
    const koshi_answers *answers, *scan;
    koshi_network_result *result;
    int to, from;
    double sign; /* makes a level in dB higher inside a band */
} curve;

static double height(const curve *c, const koshi_answers *answers, int f) {
    const koshi_network_port *ports = c->result->ports.items;
    return c->sign * koshi_decibels(koshi_power(koshi_mode_s(answers, &ports[c->to], &ports[c->from], f)));
}

static koshi_status height_at(const curve *c, double frequency, double *out) {
    koshi_answers one;
    KOSHI_TRY(koshi_scan_ports(c->answers, frequency, frequency, 1, &one));
    *out = height(c, &one, 0);
    return KOSHI_OK;
}

/* Closes in on a maximum of the scan by halving. */
static koshi_status find_top(const curve *c, int f, double *frequency, double *top) {
    const koshi_values *scanned = &c->scan->frequencies;
    double reach = (scanned->values[1] - scanned->values[0]) / 2;
    *frequency = scanned->values[f];
    *top = height(c, c->scan, f);
    for (int round = 0; round < 6 && f > 0 && f + 1 < scanned->count; round++, reach /= 2) {
        const double middle = *frequency;
        for (int side = -1; side <= 1; side += 2) {
            double beside;
            KOSHI_TRY(height_at(c, middle + side * reach, &beside));
            *frequency = beside > *top ? middle + side * reach : *frequency;
            *top = fmax(*top, beside);
        }
    }
    return KOSHI_OK;
}

/* Between the scan's points `f` and `f + 1`, by the rule of false position; NaN past its ends. */
static koshi_status find_edge(const curve *c, int f, double level, double *edge) {
    *edge = NAN;
    if (f < 0 || f + 1 == c->scan->frequencies.count)
        return KOSHI_OK;
    double x[2] = {c->scan->frequencies.values[f], c->scan->frequencies.values[f + 1]};
    double y[2] = {height(c, c->scan, f) - level, height(c, c->scan, f + 1) - level};
    for (int round = 0; round < 4 && y[0] != y[1]; round++) {
        double here;
        *edge = x[0] + (x[1] - x[0]) * y[0] / (y[0] - y[1]);
        KOSHI_TRY(height_at(c, *edge, &here));
        const int replaced = (here >= level) == (y[1] >= 0);
        x[replaced] = *edge;
        y[replaced] = here - level;
    }
    return KOSHI_OK;
}

static int highest_in(const curve *c, int first, int end) {
    int best = first;
    for (int f = first + 1; f < end; f++)
        best = height(c, c->scan, f) > height(c, c->scan, best) ? f : best;
    return best;
}

static double best_transmission(const curve *c) {
    double best = -INFINITY;
    curve other = *c;
    for (other.to = 0; other.to < c->result->ports.count; other.to++)
        if (other.to != c->from)
            best = fmax(best, height(&other, c->scan, highest_in(&other, 0, c->scan->frequencies.count)));
    return best;
}

static koshi_status add_bands(const curve *c) {
    koshi_network_result *result = c->result;
    const int count = c->scan->frequencies.count;
    double level = -result->output->match_level, frequency, top;
    if (c->to != c->from) {
        const int best = highest_in(c, 0, count);
        if (!(height(c, c->scan, best) > ISOLATED_DB) || height(c, c->scan, best) < best_transmission(c) + CROSSTALK_DB)
            return KOSHI_OK;
        KOSHI_TRY(find_top(c, best, &frequency, &top));
        level = top + result->output->pass_level;
    }
    for (int first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && height(c, c->scan, end) >= level;)
            end++;
        if (end == first)
            continue;
        KOSHI_TRY(find_top(c, highest_in(c, first, end), &frequency, &top));
        koshi_band band = {c->to, c->from, {0}, c->sign * level, frequency, c->sign * top};
        KOSHI_TRY(find_edge(c, first - 1, level, &band.edges[0]));
        KOSHI_TRY(find_edge(c, end - 1, level, &band.edges[1]));
        KOSHI_APPEND(c->answers->arena, result->bands.items, result->bands.count, band);
    }
    return KOSHI_OK;
}

koshi_status koshi_find_bands(const koshi_answers *answers, koshi_network_result *result) {
    const double low = answers->model->lowest_frequency, high = answers->model->highest_frequency;
    /* A run of length T shows nothing narrower than 1 / T, unless a forecast has carried it on. */
    const int points = (int)fmax(1001, fmin(20001, 8 * (high - low) * koshi_longest_run(answers->recording)));
    koshi_answers scan;
    KOSHI_TRY(koshi_scan_ports(answers, low, high, points, &scan));
    for (int from = 0; from < result->ports.count; from++)
        for (int to = from; to < result->ports.count; to++)
            if (result->ports.items[to].mode != 'c' && result->ports.items[from].mode != 'c')
                KOSHI_TRY(add_bands(&(curve){answers, &scan, result, to, from, to == from ? -1 : 1}));
    return KOSHI_OK;
}
