#include "postproc/fdtd/port_waves.h"

#include "common/numbers.h"

const koshi_port_modes *koshi_modes_of_port(const koshi_recording *recording, int port, int *mode) {
    for (int s = 0; s < recording->modes.count; s++)
        for (*mode = 0; *mode < recording->modes.items[s].count; ++*mode)
            if (recording->modes.items[s].ports[*mode] == port)
                return &recording->modes.items[s];
    return NULL;
}

bool koshi_is_guide_port(const koshi_recording *recording, int port) {
    int mode;
    const koshi_port_modes *modes = koshi_modes_of_port(recording, port, &mode);
    return modes ? mode >= modes->lines : recording->ports.items[port].type == KOSHI_PORT_WAVEGUIDE;
}

/* A band may start at zero, where nothing can be divided by the frequency. */
static double above_zero(const koshi_port_modes *modes, double frequency) {
    return fmax(frequency, 1e-9 * modes->frequencies.values[0]);
}

koshi_wave_constants koshi_port_wave(const koshi_port_modes *modes, int mode, double frequency) {
    koshi_square l, c;
    koshi_line_matrices(modes, above_zero(modes, frequency), &l, &c);
    const koshi_square inverse = koshi_inverse(&l);
    return koshi_wave_of(mode < modes->lines ? 1 / KOSHI_ENTRY(inverse, mode, mode) : KOSHI_ENTRY(l, mode, mode),
                         KOSHI_ENTRY(c, mode, mode), above_zero(modes, frequency));
}

/* The ports' voltages and currents at one place each, and the line's impedance and admittance for a metre. */
typedef struct {
    const koshi_port_modes *modes;
    const koshi_axis *axis;
    koshi_square z, y;
    double complex v[KOSHI_MOST_MODES], i[KOSHI_MOST_MODES];
} line_state;

/* Two strips are coupled over the length that both are carried. */
static koshi_square times_lengths(const koshi_square *matrix, const double *lengths) {
    koshi_square product = {matrix->size};
    for (int n = 0; n < matrix->size * matrix->size; n++) {
        const double a = lengths[n / matrix->size], b = lengths[n % matrix->size];
        product.at[n] = a * b > 0 ? matrix->at[n] * copysign(fmin(fabs(a), fabs(b)), a) : 0;
    }
    return product;
}

/* Carries each port over its length, in equal pi sections. One of them is a cell of the Yee mesh, exactly. */
static void carry(line_state *s, const double *lengths, int sections) {
    const koshi_square z = times_lengths(&s->z, lengths), y = times_lengths(&s->y, lengths);
    for (int n = 0; n < sections; n++) {
        koshi_add_product(&y, -0.5 / sections, s->v, s->i);
        koshi_add_product(&z, -1.0 / sections, s->i, s->v);
        koshi_add_product(&y, -0.5 / sections, s->v, s->i);
    }
}

static double cell_ahead(const line_state *s, int cells) {
    return koshi_cell_width(s->axis, s->modes->node + s->modes->direction * cells - (s->modes->direction < 0));
}

/* At a node, a wave has V / I = Z / cos(beta d / 2). An ideal transformer of ratio (1 + Z Y d^2 / 4)^(1/4) takes that
 * out. */
static void undo_nodes(line_state *s, double cell) {
    const int count = s->modes->count;
    koshi_square square = koshi_matrix_product(&s->z, &s->y);
    for (int n = 0; n < count * count; n++)
        square.at[n] = (n / count == n % count) + square.at[n] * cell * cell / 4;
    for (int m = 0; m < count; m++)
        if (!(creal(KOSHI_ENTRY(square, m, m)) > 0.1)) /* the cells are too long for any wave */
            return;
    const koshi_square root = koshi_inverse_root(&square), ratio = koshi_inverse_root(&root),
                       inverse = koshi_inverse(&ratio), turned = koshi_transposed(&inverse);
    double complex v[KOSHI_MOST_MODES] = {0}, i[KOSHI_MOST_MODES] = {0};
    koshi_add_product(&ratio, 1, s->v, v);
    koshi_add_product(&turned, 1, s->i, i);
    for (int m = 0; m < count; m++)
        s->v[m] = v[m], s->i[m] = i[m];
}

/* Forwards through the mesh's own cells, which takes out their dispersion and what their grading reflects: past those
 * that grow from the port, or further if the ports are de-embedded. From there on a line without cells. */
static void carry_to_planes(line_state *s, double *distances) {
    const koshi_port_modes *modes = s->modes;
    double nearest = INFINITY, farthest = 0, done = 0, lengths[KOSHI_MOST_MODES];
    int cells = 0;
    for (int m = 0; m < modes->count; m++)
        nearest = fmin(nearest, distances[m]);
    for (; cells < s->axis->cells && (cells < modes->graded_cells || done + 0.999 * cell_ahead(s, cells) < nearest);
         cells++) {
        for (int m = 0; m < modes->count; m++)
            lengths[m] = cell_ahead(s, cells);
        carry(s, lengths, 1);
        done += cell_ahead(s, cells);
    }
    const double cell = cell_ahead(s, cells - (cells > modes->graded_cells));
    undo_nodes(s, cell);
    for (int m = 0; m < modes->count; m++) {
        distances[m] -= done;
        farthest = fmax(farthest, fabs(distances[m]));
    }
    carry(s, distances, (int)fmin(1e4, ceil(8 * farthest / cell)));
}

/* As the time step's differences see it. */
static double discrete_frequency(const koshi_recording *recording, const koshi_port_modes *modes, double frequency) {
    return above_zero(modes, sin(KOSHI_PI * frequency * recording->mesh.dt) / (KOSHI_PI * recording->mesh.dt));
}

/* The curl at the sheet leaves out the charging of its depth. */
static void measure_mode(const koshi_port_modes *modes, int m, double frequency, const double complex *spectra,
                         double complex *v, double complex *i) {
    const double complex *voltages = spectra + modes->first_signal, *curls = voltages + modes->voltage_shapes;
    const koshi_mode_row row = koshi_row_of(modes);
    const int shapes = modes->voltage_shapes;
    *v = koshi_weigh_signals(modes, frequency, row.voltage + m * shapes, shapes, voltages);
    *i = koshi_weigh_signals(modes, frequency, row.current + m * modes->current_shapes, modes->current_shapes, curls) +
         I * 2 * KOSHI_PI * frequency / (KOSHI_C0 * KOSHI_ETA0) * modes->depth *
             koshi_weigh_signals(modes, frequency, row.charge + m * shapes, shapes, voltages);
}

/* What the sheet's depth has over half a cell is taken off. */
void koshi_refer_modes(const koshi_recording *recording, const koshi_port_modes *modes, double frequency,
                       double complex *spectra) {
    const double discrete = discrete_frequency(recording, modes, frequency);
    const double complex jk = I * 2 * KOSHI_PI * discrete / KOSHI_C0;
    line_state s = {modes, &recording->mesh.axes[modes->axis]};
    koshi_square l, c;
    double distances[KOSHI_MOST_MODES] = {0};
    koshi_line_matrices(modes, discrete, &l, &c);
    s.z.size = s.y.size = modes->count;
    for (int n = 0; n < modes->count * modes->count; n++) {
        s.z.at[n] = jk * KOSHI_ETA0 * l.at[n];
        s.y.at[n] = jk / KOSHI_ETA0 * c.at[n];
    }
    for (int m = 0; m < modes->count; m++) {
        measure_mode(modes, m, discrete, spectra, &s.v[m], &s.i[m]);
        distances[m] = modes->direction *
                       (recording->ports.items[modes->ports[m]].feed.reference_plane - s.axis->nodes[modes->node]);
    }
    koshi_add_product(&s.y, cell_ahead(&s, 0) / 2 - modes->depth, s.v, s.i);
    carry_to_planes(&s, distances);
    for (int m = 0; m < modes->count; m++) {
        const double complex own = koshi_wave_of(KOSHI_ENTRY(l, m, m), KOSHI_ENTRY(c, m, m), discrete).impedance;
        const double complex turns =
            m < modes->lines ? 1 : csqrt(recording->ports.items[modes->ports[m]].impedance / own);
        spectra[2 * modes->ports[m]] = s.v[m] * turns;
        spectra[2 * modes->ports[m] + 1] = s.i[m] / turns;
    }
}

/* How much of the echo comes round again is not known. It is next to none unless the mode hardly fades, and is taken as
 * from a short a cutoff wavelength away, which keeps the product finite at the cutoff. */
void koshi_fringe_waves(const koshi_recording *recording, const koshi_port_modes *modes, int fringe, double frequency,
                        const double complex *spectra, double complex waves[2]) {
    const double discrete = discrete_frequency(recording, modes, frequency), k = 2 * KOSHI_PI * discrete / KOSHI_C0,
                 cell = cell_ahead(&(line_state){modes, &recording->mesh.axes[modes->axis]}, 0);
    double complex l, c, v, i;
    koshi_fringe_constants(modes, fringe, discrete, &l, &c);
    const koshi_wave_constants wave = koshi_wave_of(l, c, discrete);
    waves[0] = waves[1] = 0;
    if (!(creal(wave.gamma) > cimag(wave.gamma)))
        return;
    measure_mode(modes, modes->count + fringe, discrete, spectra, &v, &i);
    i += I * k / KOSHI_ETA0 * c * (cell / 2 - modes->depth) * v;
    const double complex root = csqrt(wave.impedance / csqrt(1 + wave.gamma * wave.gamma * cell * cell / 4)),
                         again = cexp(-4 * KOSHI_PI * wave.gamma / hypot(k, cabs(wave.gamma)));
    waves[0] = (v / root + i * root) / 2;
    waves[1] = (v / root - i * root) / 2 * (1 - again);
}

bool koshi_has_mode_cut_off(const koshi_recording *recording, double frequency) {
    for (int s = 0; s < recording->modes.count; s++)
        for (int m = recording->modes.items[s].lines; m < recording->modes.items[s].count; m++) {
            const double complex gamma = koshi_port_wave(&recording->modes.items[s], m, frequency / 1.01).gamma;
            if (creal(gamma) > cimag(gamma))
                return true;
        }
    return false;
}
