#include "mesher/plan/sources.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>

/* OpenFDTD tunes a pulse to the middle of one list, or failing that of the other. */
static double list_centre(const koshi_model *model, const koshi_values *first, const koshi_values *second) {
    const koshi_values *list = first->count ? first : second;
    const double centre = list->count ? koshi_middle_value(list) : 0;
    return model->openfdtd && centre > 0 ? centre : (model->lowest_frequency + model->highest_frequency) / 2;
}

static double mesh_centre(const koshi_mesh *mesh, int a) {
    return mesh->axes[a].nodes[0] + koshi_extent(&mesh->axes[a]) / 2;
}

/* The pulse is timed at the mesh's centre, where OpenFDTD also has its phase zero. An automatic mesh has no centre that
 * the user chose, so otherwise that is at the origin, as a far field's is. */
static double phase_delay(const koshi_model *model, const koshi_mesh *mesh) {
    double basis[3][3], distance = 0;
    koshi_spherical_basis(model->plane_wave.theta, model->plane_wave.phi, basis);
    for (int a = 0; a < 3 && !model->openfdtd; a++)
        distance += basis[0][a] * mesh_centre(mesh, a);
    return distance / KOSHI_C0;
}

static koshi_pulse make_wave_pulse(const koshi_model *model, const koshi_mesh *mesh) {
    koshi_pulse pulse = {.shape = KOSHI_PULSE_GAUSSIAN_DERIVATIVE, .peak = 1, .phase_delay = phase_delay(model, mesh)};
    double lead = koshi_mesh_diagonal(mesh) / (2 * KOSHI_C0);
    for (int a = 0; a < 3; a++) /* a wave's image starts from up to a mesh further away */
        if (koshi_wall_reflects(model->walls[a][0]) != koshi_wall_reflects(model->walls[a][1]))
            lead += koshi_extent(&mesh->axes[a]) / KOSHI_C0;
    if (model->openfdtd) {
        const double centre = list_centre(model, &model->field_frequencies, &model->frequencies);
        pulse.rate = 4 * centre / 1.27;
        pulse.middle = lead + 1 / (2 * centre);
    } else {
        pulse.rate = 2 * model->highest_frequency; /* which leaves that frequency a third of the peak */
        pulse.middle = lead + KOSHI_PULSE_HALF_SPAN / pulse.rate;
    }
    pulse.end = pulse.middle + lead + KOSHI_PULSE_HALF_SPAN / pulse.rate;
    return pulse;
}

/* A step limit in the file was chosen for a pulse of some length, so that length must not follow the walls or the mesh.
 */
static bool has_long_pulse(const koshi_model *model) {
    return model->variation.pulse ? model->variation.pulse == KOSHI_LONG_PULSE : model->run.steps > 0;
}

/* Over the centre. A wider spectrum makes a shorter pulse, but wakes more modes, which a forecast must then tell apart.
 * In the open they are few. Closed walls hold 8 pi V (f / c)^3 for each unit of relative bandwidth, by Weyl's law, and
 * the pulse and the modes together take least time at the width below. Energy at the cutoff of a guide, or of a
 * periodic cell's next order, would linger. */
static double least_half_band(const koshi_model *model, const koshi_mesh *mesh, double centre) {
    bool has_guide = false;
    double density = 8 * KOSHI_PI;
    for (int p = 0; p < model->ports.count; p++)
        has_guide = has_guide || koshi_has_corners(&model->ports.items[p]);
    if (has_long_pulse(model))
        return has_guide ? 0.125 : 0.5;
    for (int a = 0; a < 3; a++)
        density *= koshi_extent(&mesh->axes[a]) * centre / KOSHI_C0;
    const bool has_pml = koshi_has_wall(model, KOSHI_WALL_PML),
               is_open = has_pml || koshi_has_wall(model, KOSHI_WALL_MUR);
    const double widest = has_guide ? 0.25 : has_pml && !koshi_has_wall(model, KOSHI_WALL_PERIODIC) ? 0.75 : 0.5;
    return is_open ? widest : fmax(0.125, fmin(widest, 1.2 / sqrt(density)));
}

static koshi_pulse make_port_pulse(const koshi_model *model, const koshi_mesh *mesh) {
    koshi_pulse pulse = {.shape = model->pulse.shape, .middle = model->pulse.width, .peak = 1};
    if (model->openfdtd && !koshi_given(&model->pulse.origin, "shape"))
        pulse.shape = KOSHI_PULSE_GAUSSIAN_DERIVATIVE;
    const double centre = list_centre(model, &model->frequencies, &model->field_frequencies);
    if (pulse.shape == KOSHI_PULSE_BAND) {
        /* A tenth of the peak at the band's ends, or further out. It starts at 5e-6 of its envelope. */
        const double half_band = fmax((model->highest_frequency - model->lowest_frequency) / 2,
                                      centre * least_half_band(model, mesh, centre));
        const double half_span = has_long_pulse(model) ? KOSHI_PULSE_HALF_SPAN : 3.5;
        const bool has_width = pulse.middle > 0;
        pulse.carrier = centre;
        pulse.middle = has_width ? pulse.middle : half_span * sqrt(log(10)) / (KOSHI_PI * half_band);
        pulse.rate = (has_width ? KOSHI_PULSE_HALF_SPAN : half_span) / pulse.middle;
    } else {
        pulse.middle = pulse.middle > 0 ? pulse.middle : 1.27 / centre;
        pulse.peak = pulse.shape == KOSHI_PULSE_GAUSSIAN ? 1 : sqrt(2 * exp(1));
        pulse.rate = KOSHI_PULSE_HALF_SPAN / pulse.middle;
    }
    for (int p = 0; p < model->ports.count; p++)
        pulse.end = fmax(pulse.end, 2 * pulse.middle + model->ports.items[p].delay);
    return pulse;
}

static koshi_pulse make_pulse(const koshi_model *model, const koshi_mesh *mesh) {
    koshi_pulse pulse = koshi_has_plane_wave(model) ? make_wave_pulse(model, mesh) : make_port_pulse(model, mesh);
    pulse.top_frequency =
        pulse.carrier + (pulse.shape == KOSHI_PULSE_GAUSSIAN_DERIVATIVE ? 3.7 : 3.4) * pulse.rate / KOSHI_PI;
    return pulse;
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

static koshi_status make_waves(const koshi_model *model, const koshi_mesh *mesh, koshi_wave waves[KOSHI_MAX_WAVES],
                               int *count) {
    const koshi_plane_wave *given = &model->plane_wave;
    *count = koshi_has_plane_wave(model);
    if (*count == 0)
        return KOSHI_OK;
    double basis[3][3];
    double complex jones[2];
    koshi_spherical_basis(given->theta, given->phi, basis);
    koshi_jones_vector(given, jones);
    /* A circular wave is not of this kind. For the walls, a linear one with both of its parts stands in. */
    const double parts[2] = {creal(jones[0]) + cimag(jones[0]) / 2, creal(jones[1]) + cimag(jones[1]) / 2};
    for (int a = 0; a < 3; a++) {
        waves[0].travel[a] = -basis[0][a];
        waves[0].amplitude[a] = parts[1] * basis[2][a] - parts[0] * basis[1][a];
        waves[0].amplitude[3 + a] = parts[1] * basis[1][a] + parts[0] * basis[2][a];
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

koshi_status koshi_make_sources(const koshi_model *model, const koshi_mesh *mesh, koshi_sources *out) {
    *out = (koshi_sources){make_pulse(model, mesh)};
    return make_waves(model, mesh, out->waves, &out->wave_count);
}
