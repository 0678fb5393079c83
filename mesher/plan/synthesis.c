#include "mesher/plan/synthesis.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "mesher/plan/incident.h"

enum { TAPS = KOSHI_KNOTS, CHUNK = 128 };
static const double FAINT = 1e-5; /* of a source's peak: where it counts as off */

koshi_source_columns koshi_list_source_columns(const koshi_lighting *lighting) {
    const koshi_axis *axes = lighting->scene->mesh->axes;
    koshi_source_columns out = {.count = lighting->scene->model->ports.count};
    koshi_slots rest;
    for (int a = 0; a < 3; a++) {
        rest.low[a] = koshi_max(0, lighting->low[a] - 1);
        rest.high[a] = koshi_min(axes[a].cells, lighting->high[a] + 1) + 1;
    }
    for (int face = 0; face < 6 && lighting->has_wave; face++) {
        const int a = face / 2;
        if (!koshi_has_face(lighting, a, face % 2))
            continue;
        koshi_source_slab *slab = &out.slabs[out.slab_count++];
        *slab = (koshi_source_slab){rest, out.count, .volume = 1};
        if (face % 2)
            slab->nodes.low[a] = rest.high[a] -= 2;
        else
            slab->nodes.high[a] = rest.low[a] += 2;
        for (int b = 2; b >= 0; b--) {
            slab->stride[b] = axes[b].period ? 0 : slab->volume;
            slab->volume *= axes[b].period ? 1 : slab->nodes.high[b] - slab->nodes.low[b];
        }
        out.count += 3 * slab->volume;
    }
    return out;
}

static void band_of(const koshi_lighting *lighting, const koshi_pulse *pulse, const koshi_channel *channel,
                    double band[2]) {
    const double reach = exp((KOSHI_CHANNEL_REACH + 1) * lighting->spacing), centre = channel->frequency;
    band[0] = channel->width > 0 ? fmax(0, centre - 3.7 * channel->width) : centre / reach;
    band[1] = channel->width > 0 ? centre + 3.7 * channel->width
              : centre > 0       ? centre * reach
                                 : 1.05 * pulse->top_frequency;
    band[1] = fmin(band[1], 0.45 / lighting->scene->mesh->dt);
}

/* The spline's images lie at 1e-5 of any frequency that is strong. */
static double interval_of(const koshi_lighting *lighting, const koshi_pulse *pulse, const koshi_channel *channel) {
    double band[2];
    band_of(lighting, pulse, channel, band);
    return 1 / (band[1] * (lighting->is_bloch ? 8 : pulse->carrier > 0 ? 5 : 2.8));
}

/* Channels that interpolate do so by a sinc under a Gaussian, which is compact in time as well. */
static double share_of(const koshi_lighting *lighting, const koshi_channel *channel, double frequency) {
    if (channel->frequency == 0)
        return lighting->taper > 0 ? erfc(5.6 * (0.5 - frequency / lighting->taper)) / 2 : 1;
    if (channel->width > 0)
        return exp(-pow((frequency - channel->frequency) / channel->width, 2));
    const double u = log(frequency / channel->frequency) / lighting->spacing, spread = 1.15;
    return (u == 0 ? 1 : sin(KOSHI_PI * u) / (KOSHI_PI * u)) * exp(-u * u / (2 * spread * spread));
}

/* The Fourier transform of the pulse about its middle, where its phase is zero. */
static double complex pulse_transform(const koshi_pulse *pulse, double frequency) {
    const double complex factor = pulse->shape == KOSHI_PULSE_GAUSSIAN ? 1
                                  : pulse->shape == KOSHI_PULSE_BAND   ? -I / 2
                                                                       : -I / sqrt(2 * exp(1));
    return factor * pulse->peak * sqrt(KOSHI_PI) / pulse->rate * koshi_pulse_strength(pulse, frequency) *
           cexp(-2 * I * KOSHI_PI * frequency * pulse->phase_delay);
}

/* An inverse transform whose period is the table's length. Its frequencies lie half way between the harmonics, so none
 * is zero. */
typedef struct {
    const koshi_lighting *lighting;
    koshi_source_columns columns;
    koshi_index leap; /* between the columns that are wanted */
    koshi_waveforms *table;
    int first, count; /* of the frequencies */
    double spacing, bloch[3];
    koshi_incident_wave *waves;
    double complex *weights;
    float (*turns)[2]; /* [2 rows]: exp(j pi n / rows) */
    float *scratch;    /* [thread][frequency][real, imaginary][CHUNK] */
} synthesis;

static double frequency_of(const synthesis *s, int f) {
    return (s->first + f + 0.5) * s->spacing;
}

/* Ports that are driven together are the elements of one array, so each has the phase of its place. */
static double complex port_spectrum(const synthesis *s, int port, int f) {
    const koshi_scene *scene = s->lighting->scene;
    const koshi_branch *branch = &s->lighting->branches->ports[port];
    const double delay = scene->model->ports.items[port].delay - (branch->is_hard ? scene->mesh->dt / 2 : 0);
    double turn = 2 * KOSHI_PI * frequency_of(s, f) * delay;
    for (int a = 0; a < 3 && scene->model->together && scene->model->ports.count > 1; a++) {
        const double *node = scene->mesh->axes[a].nodes + branch->at[a];
        turn += s->bloch[a] * (node[0] + node[a == branch->axis ? branch->count : 0]) / 2;
    }
    return cexp(-I * turn);
}

static void fill_column(const synthesis *s, koshi_index column, float *spectrum) {
    const koshi_source_slab *slab = s->columns.slabs;
    while (slab + 1 < s->columns.slabs + s->columns.slab_count && slab[1].first <= column)
        slab++;
    int at[3] = {0, 0, 0};
    for (int a = 0; a < 3 && s->waves; a++)
        if (slab->stride[a])
            at[a] = slab->nodes.low[a] +
                    (int)((column - slab->first) / slab->stride[a] % (slab->nodes.high[a] - slab->nodes.low[a]));
    const int axis = s->waves ? (int)((column - slab->first) / slab->volume) : 0;
    for (int f = 0; f < s->count; f++, spectrum += 2 * CHUNK) {
        const double complex value = s->weights[f] * (s->waves ? koshi_incident_source(&s->waves[f], axis, at)
                                                               : port_spectrum(s, (int)column, f));
        spectrum[0] = (float)creal(value);
        spectrum[CHUNK] = (float)cimag(value);
    }
}

static void synthesise_chunk(void *context, int64_t chunk, int thread) {
    const synthesis *s = context;
    const koshi_waveforms *table = s->table;
    const koshi_index first = chunk * CHUNK;
    const int count = (int)(table->columns - first < CHUNK ? table->columns - first : CHUNK);
    float *spectra = s->scratch + (size_t)thread * (size_t)s->count * 2 * CHUNK;
    for (int c = 0; c < count; c++)
        fill_column(s, (first + c) * s->leap, spectra + c);
    for (int line = 0; line < table->rows * table->parts; line++) {
        float *restrict out = table->values + line * table->columns + first;
        for (int f = 0; f < s->count; f++) {
            const float *turn = s->turns[(int64_t)(2 * (s->first + f) + 1) * (line / table->parts) % (2 * table->rows)];
            const float *real = spectra + (size_t)f * 2 * CHUNK, *imaginary = real + CHUNK;
            const float of_real = turn[line % table->parts], of_imaginary = line % table->parts ? turn[0] : -turn[1];
#pragma omp simd
            for (int c = 0; c < count; c++)
                out[c] += of_real * real[c] + of_imaginary * imaginary[c];
        }
    }
}

/* The table has its shape and its zeros. */
static koshi_status synthesise_in(koshi_arena *arena, synthesis *s, const koshi_pulse *pulse,
                                  const koshi_channel *channel, int threads) {
    const koshi_lighting *lighting = s->lighting;
    const koshi_waveforms *table = s->table;
    double band[2];
    band_of(lighting, pulse, channel, band);
    s->spacing = 1 / (table->rows * table->interval);
    s->first = (int)(band[0] / s->spacing);
    s->count = (int)(band[1] / s->spacing) + 1 - s->first;
    for (int a = 0; a < 3 && lighting->is_bloch; a++)
        s->bloch[a] = koshi_bloch_wavenumber(lighting, a, channel->frequency);
    KOSHI_NEW(arena, s->weights, s->count);
    if (lighting->has_wave)
        KOSHI_NEW(arena, s->waves, s->count);
    for (int f = 0; f < s->count; f++) {
        const double frequency = frequency_of(s, f), x = KOSHI_PI * frequency * table->interval;
        s->weights[f] = 2 * s->spacing * share_of(lighting, channel, frequency) * pulse_transform(pulse, frequency) *
                        pow(x / sin(x), TAPS) * cexp(2 * I * KOSHI_PI * frequency * table->start);
        if (!s->waves)
            continue;
        s->weights[f] *= KOSHI_C0 * lighting->scene->mesh->dt;
        KOSHI_TRY(koshi_solve_incident(arena, lighting, frequency, lighting->is_bloch ? channel->frequency : frequency,
                                       &s->waves[f]));
    }
    KOSHI_NEW(arena, s->turns, 2 * table->rows);
    for (int n = 0; n < 2 * table->rows; n++) {
        s->turns[n][0] = (float)cos(KOSHI_PI * n / table->rows);
        s->turns[n][1] = (float)sin(KOSHI_PI * n / table->rows);
    }
    KOSHI_NEW(arena, s->scratch, (size_t)threads * (size_t)s->count * 2 * CHUNK);
    koshi_parallel_for(threads, koshi_divide_up(table->columns, CHUNK), synthesise_chunk, s);
    return KOSHI_OK;
}

static koshi_status synthesise(koshi_arena *arena, synthesis s, const koshi_pulse *pulse, const koshi_channel *channel,
                               int threads) {
    koshi_waveforms *table = s.table;
    table->interval = interval_of(s.lighting, pulse, channel);
    table->parts = 1 + s.lighting->is_bloch;
    table->columns = koshi_divide_up(s.columns.count, s.leap);
    KOSHI_NEW(arena, table->values, table->columns * table->parts * table->rows);
    koshi_arena scratch = {.diag = arena->diag};
    const koshi_status status = synthesise_in(&scratch, &s, pulse, channel, threads);
    koshi_arena_release(&scratch);
    return status;
}

/* The first and last rows that are not faint. */
static void find_span(const koshi_waveforms *table, int span[2]) {
    const koshi_index width = table->columns * table->parts, size = width * table->rows;
    float peak = 0;
    for (koshi_index n = 0; n < size; n++)
        peak = fmaxf(peak, fabsf(table->values[n]));
    span[0] = span[1] = table->rows / 2;
    for (koshi_index n = 0; n < size; n++)
        if (fabsf(table->values[n]) > FAINT * peak) {
            span[0] = koshi_min(span[0], (int)(n / width));
            span[1] = koshi_max(span[1], (int)(n / width));
        }
}

/* Some of the sources are made over a period that is doubled until its ends are quiet. */
koshi_status koshi_time_channel(const koshi_lighting *lighting, const koshi_pulse *pulse, int most_rows,
                                koshi_channel *channel, bool *is_cut_short) {
    enum { TRIED = 251 };
    koshi_arena *arena = lighting->scene->model->scope.arena;
    const koshi_source_columns columns = koshi_list_source_columns(lighting);
    const double interval = interval_of(lighting, pulse, channel);
    int rows = 64, span[2];
    double band[2];
    band_of(lighting, pulse, channel, band);
    while (rows * interval < fmax(1.5 * pulse->end, 16 / (band[1] - band[0])))
        rows *= 2;
    for (;; rows *= 2) {
        koshi_waveforms table = {-rows * interval / 2, .rows = rows};
        KOSHI_TRY(
            synthesise(arena, (synthesis){lighting, columns, columns.count / TRIED | 1, &table}, pulse, channel, 1));
        find_span(&table, span);
        koshi_free(arena, table.values);
        *is_cut_short = span[0] < rows / 8 || span[1] > rows - rows / 8;
        if (!*is_cut_short || rows >= most_rows)
            break;
    }
    const int spare = TAPS / 2 + (span[1] - span[0]) / 32; /* for the sources that were not tried */
    channel->start = (span[0] - spare - 0.5 * rows) * interval;
    channel->duration = (span[1] - span[0] + 2 * spare) * interval;
    return KOSHI_OK;
}

double koshi_waveform_bytes(const koshi_lighting *lighting, const koshi_pulse *pulse) {
    double rows = 0;
    for (int c = 0; c < lighting->channels.count; c++)
        rows += lighting->channels.items[c].duration / interval_of(lighting, pulse, &lighting->channels.items[c]);
    return rows > 0
               ? rows * (1 + lighting->is_bloch) * (double)koshi_list_source_columns(lighting).count * sizeof(float)
               : 0;
}

koshi_status koshi_make_waveforms(koshi_arena *arena, const koshi_lighting *lighting, const koshi_pulse *pulse,
                                  const koshi_channel *channel, int threads, koshi_waveforms *out) {
    *out = (koshi_waveforms){channel->start,
                             .rows = (int)round(channel->duration / interval_of(lighting, pulse, channel))};
    return synthesise(arena, (synthesis){lighting, koshi_list_source_columns(lighting), 1, out}, pulse, channel,
                      threads);
}

/* By the Cox-de Boor recurrence, at a share `x` of the way between two knots. */
static void spline_weights(double x, double weights[TAPS]) {
    weights[0] = 1;
    for (int degree = 1; degree < TAPS; degree++)
        for (int k = degree; k >= 0; k--)
            weights[k] =
                ((k > 0 ? (x + degree - k) * weights[k - 1] : 0) + (k < degree ? (k + 1 - x) * weights[k] : 0)) /
                degree;
}

koshi_knots koshi_find_knots(const koshi_waveforms *waveforms, double time) {
    const double place = (time - waveforms->start) / waveforms->interval;
    koshi_knots knots = {.is_on = place > -0.5 * TAPS && place < waveforms->rows - 1 + 0.5 * TAPS};
    if (!knots.is_on)
        return knots;
    const int first = (int)floor(place) + 1 - TAPS / 2;
    double exact[TAPS];
    spline_weights(place - floor(place), exact);
    for (int tap = 0; tap < TAPS; tap++) {
        knots.weights[tap] = first + tap >= 0 && first + tap < waveforms->rows ? (float)exact[tap] : 0;
        knots.starts[tap] = koshi_clamp(first + tap, 0, waveforms->rows - 1) * waveforms->columns * waveforms->parts;
    }
    return knots;
}

void koshi_read_waveforms(const koshi_waveforms *waveforms, koshi_knots knots, float *row) {
    const koshi_index width = waveforms->columns * waveforms->parts, *starts = knots.starts;
    const float *values = waveforms->values, *weights = knots.weights;
#pragma omp simd
    for (koshi_index n = 0; n < width; n++)
        row[n] = weights[0] * values[starts[0] + n] + weights[1] * values[starts[1] + n] +
                 weights[2] * values[starts[2] + n] + weights[3] * values[starts[3] + n] +
                 weights[4] * values[starts[4] + n] + weights[5] * values[starts[5] + n];
}
