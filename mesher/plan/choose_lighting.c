#include "mesher/plan/choose_lighting.h"

#include "common/numbers.h"
#include "mesher/cells/fitting.h"
#include "mesher/plan/incident.h"
#include "mesher/plan/synthesis.h"

static const koshi_model *model_of(const koshi_lighting *lighting) {
    return lighting->scene->model;
}

static bool is_circular(const koshi_model *model) {
    return model->plane_wave.polarization >= KOSHI_WAVE_RIGHT;
}

#define REFUSE(lighting, ...)                                                                                          \
    koshi_refuse(koshi_diagnostics_of(model_of(lighting)),                                                             \
                 koshi_where(model_of(lighting)->origin.node,                                                          \
                             koshi_has_plane_wave(model_of(lighting)) ? "plane_wave" : "scan"),                        \
                 __VA_ARGS__)

/* Nodes from a wall to the first of the total field, which must hold all but the background. */
static int room_for_face(const koshi_lighting *lighting, int a, int side) {
    const koshi_scene *scene = lighting->scene;
    const koshi_background *background = &lighting->background;
    const koshi_axis *axis = &scene->mesh->axes[a];
    const koshi_branches *branches = lighting->branches;
    int room = koshi_min(axis->wall[side] == KOSHI_WALL_MUR ? 4 : 3,
                         (axis->cells - 2) / (axis->wall[1 - side] <= KOSHI_WALL_PML ? 2 : 1));
    for (const koshi_solid *solid = scene->geometry.solids; solid < scene->geometry.solids + scene->geometry.count;
         solid++) {
        int low[3], high[3];
        koshi_nodes_around(scene->mesh, solid, low, high);
        if (!koshi_is_layer(scene->mesh, solid, background->normal) &&
            (solid->material != KOSHI_VACUUM || !background->is_vacuum))
            room = koshi_min(room, side ? axis->cells + 1 - high[a] : low[a]);
    }
    for (int n = 0; n < scene->model->loads.count + branches->probe_count; n++) {
        const koshi_branch *branch =
            n < branches->probe_count ? &branches->probes[n] : &branches->loads[n - branches->probe_count];
        room = koshi_min(
            room, (side ? axis->cells - branch->at[a] - (a == branch->axis ? branch->count : 0) : branch->at[a]) - 1);
    }
    while (background->is_cell && room > 0 && !koshi_is_plain_end(scene, background, side, room + 1))
        room--;
    return room;
}

/* Gives the face that has no room, or -1. What passes through a cell stays part of the total field. */
static int place_box(koshi_lighting *lighting) {
    for (int face = 0; face < 6; face++) {
        const int a = face / 2, side = face % 2;
        const koshi_axis *axis = &lighting->scene->mesh->axes[a];
        const bool is_there =
            axis->wall[side] <= KOSHI_WALL_PML && (!lighting->background.is_cell || side == koshi_lit_side(lighting));
        const int room = is_there ? room_for_face(lighting, a, side) : 0;
        if (is_there && room < 2)
            return face;
        (side ? lighting->high : lighting->low)[a] =
            is_there ? (side ? axis->cells - room : room) : (2 * side - 1) * KOSHI_NO_FACE;
    }
    return -1;
}

/* Whether the results can show how dark a shadow is. */
static bool may_show_shadow(const koshi_scene *scene) {
    const koshi_model *model = scene->model;
    bool looks = model->probes.count > 0 || koshi_has_output(model, KOSHI_SAR), has_screen = false;
    for (int o = 0; o < model->outputs.count; o++)
        looks = looks || (model->outputs.items[o].type == KOSHI_NEAR_FIELD && !model->outputs.items[o].scattered);
    for (const koshi_solid *solid = scene->geometry.solids; solid < scene->geometry.solids + scene->geometry.count;
         solid++) {
        const double complex epsilon = scene->responses[0].response[KOSHI_E][solid->material];
        has_screen = has_screen || (solid->material == KOSHI_CONDUCTOR ? !koshi_is_thin_wire(solid)
                                                                       : -cimag(epsilon) > 0.1 * creal(epsilon));
    }
    return looks && has_screen;
}

static int periodic_axes(const koshi_mesh *mesh) {
    return (mesh->axes[0].period > 0) + (mesh->axes[1].period > 0) + (mesh->axes[2].period > 0);
}

/* The plan's own wave is a formula for vacuum. It costs less, and serves where nothing more is needed. */
static koshi_status choose_wave(koshi_lighting *lighting, bool *is_needed) {
    const koshi_background *background = &lighting->background;
    const koshi_scene *scene = lighting->scene;
    *is_needed = !background->is_vacuum || lighting->is_bloch || is_circular(scene->model);
    if (!*is_needed && periodic_axes(scene->mesh) < 2 && !may_show_shadow(scene))
        return KOSHI_OK;
    if (!background->samples || lighting->travel[background->normal] == 0)
        return *is_needed ? REFUSE(lighting, "this wave runs along the layers or the periodic walls, and so never "
                                             "arrives; tilt it towards them")
                          : KOSHI_OK;
    if (scene->mesh->axes[background->normal].wall[koshi_lit_side(lighting)] > KOSHI_WALL_PML)
        return *is_needed ? REFUSE(lighting, "this wave must enter by an absorbing wall; change its direction")
                          : KOSHI_OK;
    const int crowded = place_box(lighting);
    lighting->has_wave = crowded < 0;
    if (crowded >= 0 && *is_needed)
        return REFUSE(lighting,
                      "this wave needs three clear cells inside the %s %s wall, with nothing in them but layers that "
                      "cover the whole rim; widen the mesh there",
                      crowded % 2 ? "high" : "low", koshi_axis_names[crowded / 2]);
    if (crowded >= 0 && periodic_axes(scene->mesh) == 2)
        koshi_warn(koshi_diagnostics_of(scene->model), scene->model->plane_wave.origin.node->where,
                   "orders.csv needs three clear cells inside the wall that the wave enters by; widen the mesh there");
    if (!*is_needed || !lighting->has_wave)
        return KOSHI_OK;
    const double complex index = koshi_outer_index(lighting, koshi_band_centre(scene->model));
    if (!(-cimag(index) < (lighting->is_bloch ? 0.005 : 0.5) * creal(index)))
        return REFUSE(lighting, "this wave would arrive through a medium that is too lossy for it to have a direction; "
                                "let it come from the other side, or end that medium inside the mesh");
    return KOSHI_OK;
}

static koshi_status add_channel(koshi_lighting *lighting, double frequency, double width) {
    KOSHI_APPEND(model_of(lighting)->scope.arena, lighting->channels.items, lighting->channels.count,
                 (koshi_channel){frequency, width});
    return KOSHI_OK;
}

static bool is_first(const koshi_values *list, int f) {
    for (int earlier = 0; earlier < f; earlier++)
        if (fabs(list->values[earlier] - list->values[f]) <= 1e-9 * list->values[f])
            return false;
    return true;
}

/* A share must miss the other frequencies, and the one at which its wavenumber is that of a grazing wave. */
static double lone_width(const koshi_values *list, int f, double grazing) {
    double width = list->values[f] * fmin(0.2, (1 - grazing) / 3.7);
    for (int other = 0; other < list->count; other++) {
        const double gap = fabs(list->values[other] - list->values[f]);
        if (gap > 1e-9 * list->values[f])
            width = fmin(width, gap / 3.1);
    }
    return width;
}

/* One channel for each frequency that is transformed, if that takes fewer steps than interpolating and no signal is
 * wanted between them. */
static koshi_status choose_channels(koshi_lighting *lighting, const koshi_values *monitored) {
    const koshi_model *model = model_of(lighting);
    double sideways = 0;
    for (int a = 0; a < 3; a++)
        sideways += lighting->scene->mesh->axes[a].period ? lighting->travel[a] * lighting->travel[a] : 0;
    const double grazing = sqrt(sideways / (sideways + pow(lighting->travel[lighting->background.normal], 2)));
    if (!lighting->background.samples || !(grazing < sin(85.01 * KOSHI_DEGREE)))
        return REFUSE(lighting, "this direction lies within 5 degrees of the periodic plane, where a run would hardly "
                                "end; tilt it further from that plane");
    if (koshi_has_wall(model, KOSHI_WALL_MUR))
        return REFUSE(lighting, "a Mur wall reflects much of an oblique wave back into a periodic cell; use pml walls");
    const double low = model->lowest_frequency, high = model->highest_frequency;
    lighting->spacing = fmin(fmin(0.12, 0.03 / grazing), -log(grazing) / (KOSHI_CHANNEL_REACH + 1));
    lighting->band[0] = low;
    lighting->band[1] = high;
    if (high == low)
        return add_channel(lighting, low,
                           lone_width(&(koshi_values){.values = &(double){low}, .count = 1}, 0, grazing));
    const int spare = (int)KOSHI_CHANNEL_REACH - 1, inner = (int)ceil(log(high / low) / lighting->spacing);
    double balance = model->ports.count + model->probes.count ? INFINITY : 0; /* of the pulses' lengths */
    for (int c = -spare; c <= inner + spare; c++)
        balance -= 2.2 / (lighting->spacing * low * exp(c * lighting->spacing));
    for (int f = 0; f < monitored->count && balance < 0; f++)
        balance += is_first(monitored, f) ? 2.2 / lone_width(monitored, f, grazing) : 0;
    for (int f = 0; f < monitored->count && balance < 0; f++)
        if (is_first(monitored, f))
            KOSHI_TRY(add_channel(lighting, monitored->values[f], lone_width(monitored, f, grazing)));
    for (int c = -spare; c <= inner + spare && balance >= 0; c++)
        KOSHI_TRY(add_channel(lighting, low * exp(c * lighting->spacing), 0));
    return KOSHI_OK;
}

/* In a conductor the wave has a slow tail, of frequencies far below the band. They are left out if that is shorter. */
static koshi_status time_lone_channel(koshi_lighting *lighting, const koshi_pulse *pulse, bool *is_cut_short) {
    enum { SHORT_TAIL = 1024, LONG_TAIL = 8192, TAPER_PERIODS = 9 };
    const koshi_model *model = model_of(lighting);
    KOSHI_TRY(add_channel(lighting, 0, 0));
    koshi_channel *channel = lighting->channels.items, tapered = *channel;
    KOSHI_TRY(koshi_time_channel(lighting, pulse, SHORT_TAIL, channel, is_cut_short));
    if (*is_cut_short || channel->duration * model->lowest_frequency > TAPER_PERIODS) {
        const bool was_cut_short = *is_cut_short;
        lighting->taper = model->lowest_frequency;
        KOSHI_TRY(koshi_time_channel(lighting, pulse, LONG_TAIL, &tapered, is_cut_short));
        if (was_cut_short || (!*is_cut_short && tapered.duration < channel->duration))
            *channel = tapered;
        else
            lighting->taper = *is_cut_short = 0;
    }
    if (lighting->taper > 0 || is_circular(model)) {
        lighting->band[0] = model->lowest_frequency;
        lighting->band[1] = INFINITY;
    }
    return KOSHI_OK;
}

static koshi_status time_channels(koshi_lighting *lighting, koshi_pulse *pulse) {
    enum { NARROW_BAND = 1 << 19 };
    bool is_cut_short = false;
    if (lighting->has_wave)
        pulse->phase_delay *= creal(koshi_outer_index(lighting, koshi_band_centre(model_of(lighting))));
    if (!lighting->is_bloch)
        KOSHI_TRY(time_lone_channel(lighting, pulse, &is_cut_short));
    for (int c = 0; c < lighting->channels.count && lighting->is_bloch && !is_cut_short; c++)
        KOSHI_TRY(koshi_time_channel(lighting, pulse, NARROW_BAND, &lighting->channels.items[c], &is_cut_short));
    if (is_cut_short)
        return REFUSE(lighting,
                      "this wave would take too long to die away, as the band is very wide or the layers ring; "
                      "narrow the band");
    double first = 0, last = 0;
    for (int c = 0; c < lighting->channels.count; c++) {
        first = fmin(first, lighting->channels.items[c].start);
        last = fmax(last, lighting->channels.items[c].start + lighting->channels.items[c].duration);
    }
    pulse->middle = fmax(pulse->middle, -1.05 * first);
    pulse->end = pulse->middle + 1.05 * last;
    return KOSHI_OK;
}

static koshi_status require_scan(const koshi_lighting *lighting) {
    if (periodic_axes(lighting->scene->mesh) == 0 || model_of(lighting)->ports.count == 0 ||
        model_of(lighting)->openfdtd)
        return REFUSE(lighting, "'scan' steers the ports of an endless array; give the model ports and periodic walls "
                                "under the accurate rules, or remove it");
    return KOSHI_OK;
}

koshi_status koshi_choose_lighting(const koshi_scene *scene, const koshi_branches *branches,
                                   const koshi_monitors *monitors, koshi_sources *sources, koshi_lighting *out) {
    const koshi_model *model = scene->model;
    const bool has_wave = koshi_has_plane_wave(model), is_scanned = model->scan.origin.node;
    *out = (koshi_lighting){scene, branches, {.is_vacuum = true, .is_uniform = true}};
    if (is_scanned)
        KOSHI_TRY(require_scan(out));
    koshi_jones_vector(&model->plane_wave, out->jones);
    if (model->openfdtd && is_circular(model))
        return REFUSE(out, "OpenFDTD's rules have linear waves only; remove 'rules: openfdtd'");
    if (model->openfdtd || model->variation.has_plain_sources ||
        !(is_scanned || monitors->surface.frequencies.count || has_wave))
        return KOSHI_OK;
    double basis[3][3];
    koshi_spherical_basis(model->scan.theta, model->scan.phi, basis);
    for (int a = 0; a < 3; a++) {
        out->travel[a] = has_wave ? sources->waves[0].travel[a] : is_scanned ? basis[0][a] : 0;
        out->is_bloch = out->is_bloch || (scene->mesh->axes[a].period && out->travel[a] != 0);
    }
    KOSHI_TRY(koshi_find_background(scene, out->travel, &out->background));
    bool is_needed = true;
    if (has_wave)
        KOSHI_TRY(choose_wave(out, &is_needed));
    if (out->is_bloch)
        KOSHI_TRY(choose_channels(out, &monitors->frequencies));
    if (!out->has_wave && !out->is_bloch)
        return KOSHI_OK;
    koshi_pulse pulse = sources->pulse;
    KOSHI_TRY(time_channels(out, &pulse));
    const double most_bytes = 4e9;
    if (is_needed || koshi_waveform_bytes(out, &pulse) < most_bytes) {
        sources->pulse = pulse;
        return KOSHI_OK;
    }
    koshi_warn(koshi_diagnostics_of(model), model->plane_wave.origin.node->where,
               "an exact incident wave would take over %.0f GB on this mesh, so shadows are dark only to about -30 dB; "
               "drive a better shield from a port",
               most_bytes / 1e9);
    *out = (koshi_lighting){scene, branches, out->background};
    return KOSHI_OK;
}
