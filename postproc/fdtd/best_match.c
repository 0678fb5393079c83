#include "postproc/fdtd/best_match.h"

#include "postproc/fdtd/extrema.h"
#include "postproc/fdtd/feed_lines.h"
#include "postproc/fdtd/networks.h"
#include "postproc/fdtd/port_waves.h"
#include "postproc/fdtd/ports.h"

enum { CANDIDATES = 4 };

typedef struct {
    const koshi_answers *answers;
    int port;
    double low, high; /* Hz */
    bool needs_matrix;
    double complex *sums; /* [signal] */
    /* The deepest places seen so far, the best first, each with the distance within which its minimum lies. */
    struct candidate {
        koshi_match match;
        double reach;
    } best[CANDIDATES];
    int count;
} search;

static koshi_match match_of(const search *s, double frequency, double complex impedance) {
    const double reference = s->answers->recording->ports.items[s->port].impedance;
    const double decibels = koshi_decibels(koshi_power(koshi_reflection(impedance, reference)));
    return (koshi_match){frequency, isnan(decibels) ? INFINITY : decibels, impedance};
}

/* From the port's own signals in its own run, so the cost does not grow with the number of ports. */
static koshi_match own_match(const search *s, double frequency) {
    const koshi_recording *recording = s->answers->recording;
    const koshi_recorded_port *port = &recording->ports.items[s->port];
    const int run = koshi_run_of_port(recording, s->port);
    for (int n = -2; n < koshi_feed_signals(port->type); n++) {
        const int signal = n < 0 ? 2 * s->port + 2 + n : port->feed.first_signal + n;
        s->sums[signal] = koshi_signal_spectrum(s->answers, run, signal, frequency);
    }
    const koshi_port_modes *modes = koshi_modes_of_port(recording, s->port, &(int){0});
    for (int n = 0; modes && n < modes->voltage_shapes + modes->current_shapes; n++)
        s->sums[modes->first_signal + n] = koshi_signal_spectrum(s->answers, run, modes->first_signal + n, frequency);
    if (modes)
        koshi_refer_modes(recording, modes, frequency, s->sums);
    else if (port->type != KOSHI_PORT_LUMPED && !port->feed.is_lumped)
        koshi_refer_to_plane(s->answers, s->port, frequency, s->sums);
    return match_of(s, frequency, koshi_ratio(s->sums[2 * s->port], s->sums[2 * s->port + 1]));
}

/* Another port that ends a line absorbs only roughly, and the whole S matrix is needed to take that out. */
static bool needs_matrix(const koshi_answers *answers, int port) {
    for (int other = 0; other < answers->recording->ports.count && answers->scattering; other++)
        if (other != port && answers->recording->ports.items[other].type != KOSHI_PORT_LUMPED)
            return true;
    return false;
}

/* As ports.csv would give it. */
static koshi_status exact_match(const search *s, double frequency, koshi_match *out) {
    koshi_answers one;
    if (s->needs_matrix)
        KOSHI_TRY(koshi_scan_ports(s->answers, frequency, frequency, 1, &one));
    *out = s->needs_matrix ? match_of(s, frequency, koshi_impedance(&one, s->port, 0)) : own_match(s, frequency);
    return KOSHI_OK;
}

static void consider(search *s, koshi_match match, double reach) {
    int rank = s->count;
    s->count = koshi_min(s->count + 1, CANDIDATES);
    for (; rank > 0 && s->best[rank - 1].match.decibels > match.decibels; rank--)
        if (rank < CANDIDATES)
            s->best[rank] = s->best[rank - 1];
    if (rank < CANDIDATES)
        s->best[rank] = (struct candidate){match, reach};
}

/* A run of length T shows nothing narrower than 1 / T, but for the resonances that a forecast has carried on. These are
 * tried by name, which also lets the scan of a very long run be coarser. */
static void find_candidates(search *s) {
    const double most_samples = 1e8, seconds = koshi_longest_run(s->answers->recording);
    const double affordable = most_samples * s->answers->recording->mesh.dt / seconds;
    const int intervals = (int)fmax(100, fmin(4 * (s->high - s->low) * seconds, affordable));
    const double spacing = (s->high - s->low) / intervals;
    koshi_match before = {.decibels = INFINITY}, here = own_match(s, s->low);
    for (int n = 1; n <= intervals + 1; n++) {
        const koshi_match after =
            n > intervals ? (koshi_match){.decibels = INFINITY} : own_match(s, fmin(s->high, s->low + n * spacing));
        if (here.decibels <= before.decibels && here.decibels < after.decibels)
            consider(s, here, spacing);
        before = here, here = after;
    }
    const koshi_resonances *modes = &s->answers->resonances;
    for (const koshi_resonant_mode *mode = modes->items; mode && mode < modes->items + modes->count; mode++)
        if (mode->frequency > s->low && mode->frequency < s->high && mode->frequency / mode->q < 2 * spacing)
            consider(s, own_match(s, mode->frequency), mode->frequency / fmin(mode->q, 1e9));
}

/* Walks downhill from `least`, in growing strides, to the first frequency on that side where the reflection is higher.
 */
static koshi_status bracket(const search *s, double stride, koshi_match *least, double *end, double *other_end) {
    for (;; stride *= 2) {
        koshi_match tried;
        *end = fmax(s->low, fmin(s->high, least->frequency + stride));
        KOSHI_TRY(exact_match(s, *end, &tried));
        if (!(tried.decibels < least->decibels))
            return KOSHI_OK;
        *other_end = least->frequency;
        *least = tried;
    }
}

/* Golden-section search, to about 1e-4 of the bracket. */
static koshi_status close_in(const search *s, const struct candidate *start, koshi_match *best) {
    const double share = (3 - sqrt(5)) / 2;
    double ends[2], upper = 0;
    koshi_match least, tried;
    KOSHI_TRY(exact_match(s, start->match.frequency, &least));
    KOSHI_TRY(bracket(s, -start->reach, &least, &ends[0], &upper));
    ends[1] = upper;
    if (upper == 0)
        KOSHI_TRY(bracket(s, start->reach, &least, &ends[1], &ends[0]));
    for (int round = 0; round < 20; round++) {
        const int wider = ends[1] - least.frequency > least.frequency - ends[0];
        KOSHI_TRY(exact_match(s, least.frequency + share * (ends[wider] - least.frequency), &tried));
        if (tried.decibels < least.decibels) {
            ends[!wider] = least.frequency;
            least = tried;
        } else {
            ends[wider] = tried.frequency;
        }
    }
    *best = least.decibels < best->decibels ? least : *best;
    return KOSHI_OK;
}

koshi_status koshi_find_best_match(const koshi_answers *answers, int port, koshi_match *out) {
    const koshi_values *listed = &answers->frequencies;
    search s = {answers, port, INFINITY, 0, needs_matrix(answers, port)};
    *out = match_of(&s, listed->values[0], koshi_impedance(answers, port, 0));
    for (int f = 0; f < listed->count; f++) {
        if (listed->values[f] == 0)
            continue;
        const koshi_match match = match_of(&s, listed->values[f], koshi_impedance(answers, port, f));
        *out = out->frequency == 0 || match.decibels < out->decibels ? match : *out;
        s.low = fmin(s.low, match.frequency);
        s.high = fmax(s.high, match.frequency);
    }
    if (!(s.low < s.high))
        return KOSHI_OK;
    KOSHI_NEW(answers->arena, s.sums, answers->recording->signal_count);
    find_candidates(&s);
    if (s.needs_matrix) { /* each trial is then dear, and the scan only a guide: try its best, and the best listed */
        s.best[1] = (struct candidate){*out, s.best[0].reach};
        s.count = s.count ? 2 : 0;
    }
    for (int c = 0; c < s.count; c++)
        KOSHI_TRY(close_in(&s, &s.best[c], out));
    return KOSHI_OK;
}
