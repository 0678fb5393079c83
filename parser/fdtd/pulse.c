#include "parser/fdtd/pulse.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>

static const double HALF_SPAN = 4; /* of s; the envelope is 1e-7 there */

/* OpenFDTD tunes a pulse to the middle of one list, or failing that of the other. */
static double list_centre(const koshi_model *model, const koshi_values *first, const koshi_values *second) {
    const koshi_values *list = first->count ? first : second;
    const double centre = list->count ? koshi_middle_value(list) : 0;
    return model->rules.fixed_pulse && centre > 0 ? centre : (model->lowest_frequency + model->highest_frequency) / 2;
}

static double mesh_centre(const koshi_mesh *mesh, int a) {
    return mesh->axes[a].nodes[0] + koshi_extent(&mesh->axes[a]) / 2;
}

/* The pulse is timed at the mesh's centre, where OpenFDTD also has its phase zero. An automatic mesh has no centre that
 * the user chose, so otherwise that is at the origin, as a far field's is. */
static double phase_delay(const koshi_model *model, const koshi_mesh *mesh) {
    double basis[3][3], distance = 0;
    koshi_spherical_basis(model->plane_wave.theta, model->plane_wave.phi, basis);
    for (int a = 0; a < 3 && !model->rules.fixed_pulse; a++)
        distance += basis[0][a] * mesh_centre(mesh, a);
    return distance / KOSHI_C0;
}

static koshi_pulse make_wave_pulse(const koshi_model *model, const koshi_mesh *mesh) {
    koshi_pulse pulse = {.shape = KOSHI_PULSE_GAUSSIAN_DERIVATIVE, .peak = 1, .phase_delay = phase_delay(model, mesh)};
    double lead = koshi_mesh_diagonal(mesh) / (2 * KOSHI_C0);
    for (int a = 0; a < 3; a++) /* a wave's image starts from up to a mesh further away */
        if (koshi_wall_reflects(model->walls[a][0]) != koshi_wall_reflects(model->walls[a][1]))
            lead += koshi_extent(&mesh->axes[a]) / KOSHI_C0;
    if (model->rules.fixed_pulse) {
        const double centre = list_centre(model, &model->field_frequencies, &model->frequencies);
        pulse.rate = 4 * centre / 1.27;
        pulse.middle = lead + 1 / (2 * centre);
    } else {
        pulse.rate = 2 * model->highest_frequency; /* which leaves that frequency a third of the peak */
        pulse.middle = lead + HALF_SPAN / pulse.rate;
    }
    pulse.end = pulse.middle + lead + HALF_SPAN / pulse.rate;
    return pulse;
}

static koshi_pulse make_port_pulse(const koshi_model *model) {
    koshi_pulse pulse = {.shape = model->pulse.shape, .middle = model->pulse.width, .peak = 1};
    if (model->rules.fixed_pulse && !koshi_given(&model->pulse.origin, "shape"))
        pulse.shape = KOSHI_PULSE_GAUSSIAN_DERIVATIVE;
    const double centre = list_centre(model, &model->frequencies, &model->field_frequencies);
    if (pulse.shape == KOSHI_PULSE_BAND) {
        /* A tenth of the peak at the band's ends. A narrower spectrum would only make the pulse longer. */
        double least = centre / 2;
        for (int p = 0; p < model->ports.count; p++) /* but energy at a guide's cutoff would linger */
            least = model->ports.items[p].type == KOSHI_PORT_WAVEGUIDE ? centre / 8 : least;
        const double half_band = fmax((model->highest_frequency - model->lowest_frequency) / 2, least);
        pulse.carrier = centre;
        pulse.middle = pulse.middle > 0 ? pulse.middle : HALF_SPAN * sqrt(log(10)) / (KOSHI_PI * half_band);
    } else {
        pulse.middle = pulse.middle > 0 ? pulse.middle : 1.27 / centre;
        pulse.peak = pulse.shape == KOSHI_PULSE_GAUSSIAN ? 1 : sqrt(2 * exp(1));
    }
    pulse.rate = HALF_SPAN / pulse.middle;
    for (int p = 0; p < model->ports.count; p++)
        pulse.end = fmax(pulse.end, 2 * pulse.middle + model->ports.items[p].delay);
    return pulse;
}

koshi_pulse koshi_make_pulse(const koshi_model *model, const koshi_mesh *mesh) {
    koshi_pulse pulse = koshi_has_plane_wave(model) ? make_wave_pulse(model, mesh) : make_port_pulse(model);
    pulse.top_frequency =
        pulse.carrier + (pulse.shape == KOSHI_PULSE_GAUSSIAN_DERIVATIVE ? 3.7 : 3.4) * pulse.rate / KOSHI_PI;
    return pulse;
}

double koshi_pulse_value(const koshi_pulse *pulse, double time) {
    const double s = pulse->rate * (time - pulse->middle),
                 envelope = fabs(s) < 2 * HALF_SPAN ? pulse->peak * exp(-s * s) : 0;
    if (pulse->shape == KOSHI_PULSE_BAND) /* odd, so that it leaves no charge behind */
        return envelope * sin(2 * KOSHI_PI * pulse->carrier * (time - pulse->middle));
    return pulse->shape == KOSHI_PULSE_GAUSSIAN ? envelope : s * envelope;
}

double complex koshi_pulse_spectrum(const koshi_pulse *pulse, double dt, int steps, double frequency) {
    /* A pulse of many more steps, which mostly comes of a wrong unit, is so smooth that a part of its samples serves.
     */
    enum { MOST_TERMS = 1000000 };
    const double length = fmin(steps, (pulse->middle + 2 * HALF_SPAN / pulse->rate) / dt);
    const int stride = (int)fmax(1, length / MOST_TERMS);
    double complex sum = 0;
    for (int64_t n = 0; (double)n < length; n += stride)
        sum += koshi_pulse_value(pulse, (double)n * dt) * cexp(-2 * I * KOSHI_PI * frequency * (double)n * dt);
    return stride * sum * cexp(-2 * I * KOSHI_PI * frequency * pulse->phase_delay);
}

double koshi_pulse_strength(const koshi_pulse *pulse, double frequency) {
    const double x = KOSHI_PI * frequency / pulse->rate, carrier = KOSHI_PI * pulse->carrier / pulse->rate;
    if (pulse->shape == KOSHI_PULSE_BAND)
        return exp(-(x - carrier) * (x - carrier)) - exp(-(x + carrier) * (x + carrier));
    return pulse->shape == KOSHI_PULSE_GAUSSIAN ? exp(-x * x) : sqrt(2 * exp(1)) * x * exp(-x * x);
}

void koshi_spherical_basis(double theta_deg, double phi_deg, double basis[3][3]) {
    const double st = sin(theta_deg * KOSHI_DEGREE), ct = cos(theta_deg * KOSHI_DEGREE);
    const double sp = sin(phi_deg * KOSHI_DEGREE), cp = cos(phi_deg * KOSHI_DEGREE);
    const double vectors[3][3] = {{st * cp, st * sp, ct}, {ct * cp, ct * sp, -st}, {-sp, cp, 0}};
    for (int n = 0; n < 9; n++) /* exact zeros at right angles */
        basis[n / 3][n % 3] = fabs(vectors[n / 3][n % 3]) < 1e-14 ? 0 : vectors[n / 3][n % 3];
}

static koshi_wave mirrored(koshi_wave wave, int axis, double wall_position, koshi_wall wall) {
    wave.travel[axis] = -wave.travel[axis];
    wave.reference[axis] = 2 * wall_position - wave.reference[axis];
    for (int component = 0; component < 6; component++) /* a conductor reverses tangential E and normal h */
        if (koshi_is_centred(component, axis) == (wall == KOSHI_WALL_PMC))
            wave.amplitude[component] = -wave.amplitude[component];
    return wave;
}

static bool is_own_image(const koshi_wave *wave, const koshi_wave *image, int axis) {
    bool same = wave->travel[axis] == 0;
    for (int component = 0; component < 6; component++)
        same = same && fabs(wave->amplitude[component] - image->amplitude[component]) < 1e-9;
    return same;
}

koshi_status koshi_make_waves(const koshi_model *model, const koshi_mesh *mesh, koshi_wave waves[KOSHI_MAX_WAVES],
                              int *count) {
    const koshi_plane_wave *given = &model->plane_wave;
    *count = koshi_has_plane_wave(model);
    if (*count == 0)
        return KOSHI_OK;
    double basis[3][3];
    koshi_spherical_basis(given->theta, given->phi, basis);
    for (int a = 0; a < 3; a++) {
        waves[0].travel[a] = -basis[0][a];
        waves[0].amplitude[a] = given->along_phi ? basis[2][a] : -basis[1][a];
        waves[0].amplitude[3 + a] = given->along_phi ? basis[1][a] : basis[2][a];
        waves[0].reference[a] = mesh_centre(mesh, a);
    }
    waves[0].phase_delay = phase_delay(model, mesh);
    for (int a = 0; a < 3; a++)
        for (int side = 0; side < 2; side++) {
            const koshi_axis *axis = &mesh->axes[a];
            const koshi_wave image = mirrored(waves[0], a, axis->nodes[side * axis->cells], axis->wall[side]);
            if (!koshi_wall_reflects(axis->wall[side]) || is_own_image(&waves[0], &image, a))
                continue;
            if (*count == KOSHI_MAX_WAVES || koshi_wall_reflects(axis->wall[1 - side]))
                return koshi_refuse(
                    model->scope.arena->diag, given->origin.node->where,
                    "this wave would be reflected by more than one pec or pmc wall; keep one as a ground plane, "
                    "or let the wave run along the walls with E normal to the pec ones");
            if (waves[0].travel[a] == 0)
                return koshi_refuse(model->scope.arena->diag, given->origin.node->where,
                                    "this wave runs along the %s wall, which would cancel its E %s the wall; change "
                                    "the polarization or the kind of wall",
                                    koshi_wall_names[axis->wall[side]],
                                    axis->wall[side] == KOSHI_WALL_PEC ? "parallel to" : "normal to");
            if (waves[0].travel[a] * (2 * side - 1) < 0)
                return koshi_refuse(model->scope.arena->diag, given->origin.node->where,
                                    "this wave comes from behind the %s wall; change its direction",
                                    koshi_wall_names[axis->wall[side]]);
            waves[(*count)++] = image;
        }
    return KOSHI_OK;
}

double koshi_wave_delay(const koshi_wave *wave, const double point[3]) {
    double distance = 0;
    for (int a = 0; a < 3; a++)
        distance += wave->travel[a] * (point[a] - wave->reference[a]);
    return distance / KOSHI_C0 - wave->phase_delay;
}

void koshi_fill_wave_lines(const koshi_model *model, const koshi_mesh *mesh, const koshi_pulse *pulse,
                           const koshi_wave *waves, koshi_grid *grid, float *lines) {
    grid->wave_step = (float)(pulse->rate * mesh->dt);
    grid->wave_slope_share = model->rules.lagging_media;
    for (int w = 0; w < grid->wave_count; w++)
        for (int component = 0; component < 6; component++) {
            const int a = component % 3, centred = component / 3;
            const koshi_axis *axis = &mesh->axes[a];
            float *delays =
                lines + (axis->plan_axis * KOSHI_LINES + KOSHI_LINE_DELAY + 2 * w + centred) * grid->line_stride;
            grid->wave[w][koshi_plan_component(mesh, component)] = (float)waves[w].amplitude[component];
            for (int i = -axis->first; i < axis->slots - axis->first; i++)
                delays[axis->first + i] =
                    i < 0 || i > axis->cells - centred
                        ? 1e30F
                        : (float)(pulse->rate * waves[w].travel[a] *
                                  (koshi_position_of(axis, centred, i) - waves[w].reference[a]) / KOSHI_C0);
        }
}
