#include "postproc/fdtd/ring_down.h"

#include "common/linear_algebra.h"
#include "common/numbers.h"

#include <string.h>

enum { FIRST_WIDTH = 40, MOST_WIDTH = 160, MOST_MODES = 240 };

/* Over a channel's peak. Single precision leaves a noise between these, by how long it has built up. */
static const double LEAST_NOISE = 1e-6, MOST_NOISE = 3e-5;

int koshi_ring_down_start(const koshi_recording *recording) {
    return (int)fmax(1, fmin(2e9, (recording->pulse.end - 0.5 / recording->pulse.rate) / recording->mesh.dt));
}

int koshi_ring_down_stride(const koshi_recording *recording) {
    const int interval = recording->watch.count ? recording->watch.interval : 1;
    return interval * (int)fmax(1, fmin(1e6, koshi_nyquist_steps(&recording->pulse, recording->mesh.dt) / interval));
}

/* Ports' voltages are of one kind and their currents of another; then come probes, and watch points. The other signals
 * of a feed, and gauges, tell nothing that their port's do not. */
enum { VOLTAGES, CURRENTS, PROBES, WATCHED, KINDS };
static int kind_of(const koshi_recording *recording, int channel) {
    const int of_ports = 2 * recording->ports.count;
    return channel < of_ports                                                             ? channel % 2
           : channel < of_ports + recording->probes.count                                 ? PROBES
           : channel >= recording->signal_count && channel < koshi_first_gauge(recording) ? WATCHED
                                                                                          : KINDS;
}

/* A weak channel may be the only one that sees a mode, so it is scaled up, as far as its rounding errors allow. */
static void find_scales(const koshi_recording *recording, const koshi_run_record *run, koshi_ring_down *fit) {
    const double weakest = 0.03;
    double largest[KINDS + 1] = {0}, *peaks = fit->scales;
    for (int step = fit->modes.step; step > 0; step -= fit->stride)
        for (int c = 0; c < fit->modes.channels; c++) {
            const double size = fabs(koshi_channel_value(recording, run, c, step));
            peaks[c] = size > peaks[c] ? size : peaks[c];
        }
    for (int c = 0; c < fit->modes.channels; c++)
        largest[kind_of(recording, c)] = fmax(largest[kind_of(recording, c)], peaks[c]);
    for (int c = 0; c < fit->modes.channels; c++) {
        const int kind = kind_of(recording, c);
        fit->scales[c] = kind < KINDS && largest[kind] > 0 ? 1 / fmax(peaks[c], weakest * largest[kind]) : 0;
    }
}

typedef struct {
    koshi_arena *scratch;
    koshi_ring_down *fit;
    int samples;
    double *window;  /* [channel][sample] */
    double *courses; /* [course][sample]: the principal components of the scaled channels */
    int course_count;
    double *basis; /* [vector][length]: orthonormal, and spanning the sinusoids */
    int length, rank;
} pencil;

static koshi_status find_courses(pencil *p) {
    const int n = p->samples, channels = p->fit->modes.channels;
    double *values;
    int used = 0;
    KOSHI_NEW(p->scratch, p->courses, n * channels);
    KOSHI_NEW(p->scratch, values, n);
    for (int c = 0; c<channels; used += p->fit->scales[c++]> 0)
        for (int t = 0; t < n; t++)
            p->courses[used * n + t] = p->window[c * n + t] * p->fit->scales[c];
    if (used)
        KOSHI_TRY(koshi_singular_values(p->scratch, n, used, p->courses, values));
    for (; p->course_count < koshi_min(n, used) && values[p->course_count] > LEAST_NOISE / 3 * sqrt(n);
         p->course_count++)
        for (int t = 0; t < n; t++)
            p->courses[p->course_count * n + t] *= values[p->course_count];
    p->fit->work += 10.0 * n * used * koshi_min(n, used);
    return KOSHI_OK;
}

/* The SVD of a block Hankel matrix: each course, begun at each of several lags. A long window has room to spread the
 * lags, which tells close modes apart; they are uneven, so that no two frequencies look alike at all of them. */
static koshi_status find_basis(pencil *p, int lags) {
    const int n = p->samples, width = lags * p->course_count, span = koshi_max(lags - 1, n > 2 * width ? n / 4 : 0);
    const int length = p->length = n - span, count = koshi_min(length, width);
    double *values;
    KOSHI_NEW(p->scratch, p->basis, length * width);
    KOSHI_NEW(p->scratch, values, count);
    for (int l = 0; l < lags; l++) {
        const int lag = l + (int)((span - (lags - 1)) * pow((double)l / (lags - 1), 1.5));
        for (int k = 0; k < p->course_count; k++)
            memcpy(p->basis + (l * p->course_count + k) * length, p->courses + k * n + lag,
                   (size_t)length * sizeof(double));
    }
    KOSHI_TRY(koshi_singular_values(p->scratch, length, width, p->basis, values));
    const double unit = sqrt(length * lags);
    const bool levels_off = count >= 16 && values[count / 2] < 2 * values[3 * count / 4];
    p->fit->noise =
        fmax(LEAST_NOISE, levels_off ? fmin(MOST_NOISE * sqrt(20.0 / length), 2 * values[count / 2] / unit) : 0);
    for (p->rank = 0;
         p->rank < koshi_min(koshi_min(count, MOST_MODES), length - 2) && values[p->rank] > p->fit->noise * unit;)
        p->rank++;
    p->fit->work += (6.0 * koshi_max(length, width) + 12.0 * count) * count * count;
    return KOSHI_OK;
}

/* The matrix grows until it has room for the modes that it finds. */
static koshi_status find_ample_basis(pencil *p) {
    const int k = p->course_count, most = koshi_clamp((int)koshi_divide_up(2 * p->samples, k + 2), 2, p->samples / 2);
    for (int width = FIRST_WIDTH;; width *= 2) {
        const int lags = koshi_clamp((int)koshi_divide_up(koshi_max(width, 2 * k), k), 2, most);
        if (width < 2 * k && width < MOST_WIDTH)
            continue;
        KOSHI_TRY(find_basis(p, lags));
        if (lags == most || width >= MOST_WIDTH || p->rank < 0.6 * lags * k)
            return KOSHI_OK;
    }
}

/* With U the basis less its last sample, and V less its first, the z of the modes are the eigenvalues of the X for
 * which U X = V. Plain least squares would take a sharp mode's frequency from the two ends of the window alone; Kay's
 * parabolic weights use every sample. */
static koshi_status find_poles(pencil *p, koshi_arena *arena) {
    const int rank = p->rank, length = p->length, rows = length - 1;
    double *before, *shift;
    double complex *z;
    KOSHI_NEW(p->scratch, before, rows * rank);
    KOSHI_NEW(p->scratch, shift, rows * rank);
    KOSHI_NEW(p->scratch, z, rank);
    for (int t = 0; t < rows; t++) {
        const double weight = sqrt((t + 1.0) * (rows - t));
        for (int i = 0; i < rank; i++) {
            before[i * rows + t] = weight * p->basis[i * length + t];
            shift[i * rows + t] = weight * p->basis[i * length + t + 1];
        }
    }
    KOSHI_TRY(koshi_least_squares(p->scratch, rows, rank, before, rank, shift));
    for (int i = 1; i < rank; i++)
        memmove(shift + i * rank, shift + i * rows, (size_t)rank * sizeof *shift);
    KOSHI_TRY(koshi_eigenvalues(p->scratch, rank, shift, z));
    koshi_modes *modes = &p->fit->modes;
    KOSHI_NEW(arena, modes->poles, rank);
    for (int i = 0; i < rank; i++) {
        /* A passive model cannot grow, so such a pole is mirrored. */
        const double damping = fmax(1e-12, fmin(fabs(log(cabs(z[i]))), 5));
        if (cimag(z[i]) >= 0)
            modes->poles[modes->count++] = (-damping + I * fabs(carg(z[i]))) / p->fit->stride;
    }
    p->fit->work += (6.0 * length + 12.0 * rank) * rank * rank;
    return KOSHI_OK;
}

/* Least squares in the cosine and the sine of each mode. A slight ridge keeps the rank full where one is zero. */
static koshi_status find_amplitudes(pencil *p, koshi_arena *arena) {
    koshi_ring_down *fit = p->fit;
    koshi_modes *modes = &fit->modes;
    const int n = p->samples, columns = 2 * modes->count, rows = n + columns;
    double *waves, *sides;
    KOSHI_NEW(p->scratch, waves, rows * columns);
    KOSHI_NEW(p->scratch, sides, rows * modes->channels);
    KOSHI_NEW(arena, modes->amplitudes, modes->count * modes->channels);
    KOSHI_NEW(arena, fit->sizes, modes->count);
    for (int m = 0; m < modes->count; m++) {
        const double complex z = cexp(modes->poles[m] * fit->stride);
        double complex power = 1;
        for (int t = 0; t < n && fabs(creal(power)) + fabs(cimag(power)) > 1e-30; t++, power *= z) {
            waves[2 * m * rows + t] = creal(power);
            waves[(2 * m + 1) * rows + t] = -cimag(power);
        }
    }
    for (int column = 0; column < columns; column++)
        waves[column * rows + n + column] = 1e-9;
    for (int c = 0; c < modes->channels; c++)
        memcpy(sides + c * rows, p->window + c * n, (size_t)n * sizeof(double));
    KOSHI_TRY(koshi_least_squares(p->scratch, rows, columns, waves, modes->channels, sides));
    for (int m = 0; m < modes->count; m++) {
        const double complex turn = cexp(modes->poles[m] * (modes->step - fit->first));
        for (int c = 0; c < modes->channels; c++) {
            const double complex amplitude = (sides[c * rows + 2 * m] + I * sides[c * rows + 2 * m + 1]) * turn;
            modes->amplitudes[m * modes->channels + c] = amplitude;
            fit->sizes[m] += creal(amplitude * conj(amplitude)) * fit->scales[c] * fit->scales[c];
        }
        fit->sizes[m] = sqrt(fit->sizes[m]);
    }
    fit->work += (2.0 * columns + 4.0 * modes->channels) * rows * columns;
    return KOSHI_OK;
}

static koshi_status fit_window(pencil *p, koshi_arena *arena, const koshi_recording *recording,
                               const koshi_run_record *run) {
    const koshi_ring_down *fit = p->fit;
    KOSHI_NEW(p->scratch, p->window, p->samples * fit->modes.channels);
    for (int t = 0; t < p->samples; t++)
        for (int c = 0; c < fit->modes.channels; c++)
            p->window[c * p->samples + t] = koshi_channel_value(recording, run, c, fit->first + t * fit->stride);
    KOSHI_TRY(find_courses(p));
    if (p->course_count)
        KOSHI_TRY(find_ample_basis(p));
    if (p->rank)
        KOSHI_TRY(find_poles(p, arena));
    return fit->modes.count ? find_amplitudes(p, arena) : KOSHI_OK;
}

koshi_status koshi_fit_ring_down(koshi_arena *arena, const koshi_recording *recording, const koshi_run_record *run,
                                 int step, int most_samples, koshi_ring_down *out) {
    const int stride = koshi_ring_down_stride(recording), last = koshi_last_watched(recording, step);
    /* The first tenth is left out, and of a long ring-down the first half: they hold much that soon dies. */
    const double all = (double)(last - koshi_ring_down_start(recording)) / stride;
    const int samples = (int)fmin(fmin(0.9 * all + 1, fmax(KOSHI_SHORT_WINDOW, all / 2)), most_samples);
    *out = (koshi_ring_down){{last, koshi_channel_count(recording)}, last, stride, .noise = LEAST_NOISE};
    KOSHI_NEW(arena, out->scales, out->modes.channels);
    find_scales(recording, run, out);
    if (samples < KOSHI_FEWEST_SAMPLES)
        return KOSHI_OK;
    out->first = last - (samples - 1) * stride;
    koshi_arena scratch = {.diag = arena->diag};
    const koshi_status status = fit_window(&(pencil){&scratch, out, samples}, arena, recording, run);
    koshi_arena_release(&scratch);
    return status;
}

/* Two modes beat, and their sum then seems to die faster or slower, the more so the more alike their sizes are. A port
 * mostly sees one of them, so watch points count only where the ports see nothing. */
static void merge_pair(const koshi_recording *recording, koshi_ring_down *fit, int kept, int other) {
    koshi_modes *modes = &fit->modes;
    const double half = (modes->step - fit->first) / 2.0;
    const double complex p = modes->poles[kept], q = modes->poles[other], back[2] = {cexp(-p * half), cexp(-q * half)};
    double complex *a = modes->amplitudes + kept * modes->channels, *b = modes->amplitudes + other * modes->channels;
    double complex overlap[2] = {0, 0}; /* of the signals, and of all channels */
    double squares[2] = {0, 0};
    for (int c = 0; c < modes->channels; c++) {
        a[c] = a[c] * back[0] + b[c] * back[1];
        for (int all = c >= recording->signal_count; all < 2; all++) {
            overlap[all] += conj(a[c]) * b[c] * back[1] * fit->scales[c] * fit->scales[c];
            squares[all] += creal(a[c] * conj(a[c])) * fit->scales[c] * fit->scales[c];
        }
    }
    const int all = !(sqrt(squares[0]) > 100 * fit->noise);
    const double complex mean = squares[all] > 0 ? p + (q - p) * overlap[all] / squares[all] : p;
    modes->poles[kept] = fmin(creal(mean), -1e-12 / fit->stride) + I * cimag(mean);
    const double complex forth = cexp(modes->poles[kept] * half);
    for (int c = 0; c < modes->channels; c++)
        a[c] *= forth;
    fit->sizes[kept] = sqrt(squares[1]) * cabs(forth);
    const int last = --modes->count;
    modes->poles[other] = modes->poles[last];
    fit->sizes[other] = fit->sizes[last];
    memmove(b, modes->amplitudes + last * modes->channels, (size_t)modes->channels * sizeof *b);
}

void koshi_merge_modes(const koshi_recording *recording, koshi_ring_down *fit, double complex pole, double radius) {
    for (int m = fit->modes.count - 1, later = -1; m >= 0; m--)
        if (cabs(fit->modes.poles[m] - pole) < radius) {
            if (later >= 0)
                merge_pair(recording, fit, m, later);
            later = m;
        }
}

void koshi_add_samples(const koshi_recording *recording, const koshi_run_record *run, koshi_channels channels,
                       int after, int until, double complex s, double complex *sums) {
    const int end = channels.first + channels.count, signals = recording->signal_count;
    const koshi_watch *watch = &recording->watch;
    const double complex turn = cexp(s * channels.stride);
    double complex phase = channels.stride * cexp(-s * until);
    for (int t = until; t > after; t -= channels.stride, phase *= turn) {
        int c = channels.first;
        for (; c < end && c < signals; c++)
            sums[c] += phase * run->signals[(size_t)(t - 1) * (size_t)signals + (size_t)c];
        const size_t row = c < end ? (size_t)((t - watch->first) / watch->interval) * (size_t)watch->count : 0;
        for (; c < end; c++)
            sums[c] += phase * (double)run->watched[row + (size_t)(c - signals)];
    }
}

double complex koshi_tail_factor(const koshi_modes *modes, double complex pole, int stride, int after,
                                 double complex s) {
    if (creal(pole) * (after - modes->step) > 600) /* looking back at a mode whose amplitude has underflowed */
        return 0;
    return stride * cexp(pole * (after - modes->step) - s * after) / (cexp((s - pole) * stride) - 1);
}

void koshi_add_tail(const koshi_modes *modes, koshi_channels channels, int after, double complex s,
                    double complex *sums) {
    for (int m = 0; m < modes->count; m++) {
        /* A mode is half its amplitude at its pole, and the conjugate of that. */
        const double complex own = koshi_tail_factor(modes, modes->poles[m], channels.stride, after, s),
                             image = koshi_tail_factor(modes, conj(modes->poles[m]), channels.stride, after, s),
                             of_real = (own + image) / 2, of_imaginary = I * (own - image) / 2;
        const double complex *amplitudes = modes->amplitudes + (size_t)m * (size_t)modes->channels;
        for (int c = channels.first; c < channels.first + channels.count; c++)
            sums[c] += creal(amplitudes[c]) * of_real + cimag(amplitudes[c]) * of_imaginary;
    }
}

double complex koshi_signal_tail(const koshi_run_record *run, int signal, double complex s) {
    koshi_modes own = run->tail;
    double complex sum = 0;
    if (own.count) {
        own.amplitudes += signal;
        koshi_add_tail(&own, (koshi_channels){0, 1, 1}, run->steps, s, &sum);
    }
    return sum;
}

double koshi_prediction_error(const koshi_recording *recording, const koshi_run_record *run, const koshi_ring_down *fit,
                              int until) {
    const koshi_modes *modes = &fit->modes;
    double complex turns[MOST_MODES];
    double sum = 0;
    int count = 0;
    for (int t = modes->step + fit->stride; t <= until; t += fit->stride, count++) {
        for (int m = 0; m < modes->count; m++)
            turns[m] = cexp(modes->poles[m] * (t - modes->step));
        for (int c = 0; c < modes->channels; c++) {
            double error = koshi_channel_value(recording, run, c, t);
            for (int m = 0; m < modes->count; m++) {
                const double complex amplitude = modes->amplitudes[m * modes->channels + c];
                error -= creal(amplitude) * creal(turns[m]) - cimag(amplitude) * cimag(turns[m]);
            }
            sum += error * error * fit->scales[c] * fit->scales[c];
        }
    }
    return count ? sqrt(sum / count) : INFINITY;
}
