#include "mesher/plan/background.h"

#include "common/numbers.h"
#include "mesher/cells/reader.h"

static bool absorbs(const koshi_axis *axis, int side) {
    return axis->wall[side] <= KOSHI_WALL_PML;
}

static bool is_open(const koshi_axis *axis) {
    return absorbs(axis, 0) || absorbs(axis, 1);
}

bool koshi_is_layer(const koshi_mesh *mesh, const koshi_solid *solid, int normal) {
    const double slack = koshi_mesh_slack(mesh);
    double low[3], high[3];
    for (int a = 0; a < 3; a++) {
        low[a] = mesh->axes[a].nodes[0] + slack;
        high[a] = mesh->axes[a].nodes[mesh->axes[a].cells] - slack;
    }
    low[normal] = fmax(low[normal], solid->low[normal] + slack);
    high[normal] = fmin(high[normal], solid->high[normal] - slack);
    if (low[normal] > high[normal]) /* a sheet */
        low[normal] = high[normal] = (solid->low[normal] + solid->high[normal]) / 2;
    return solid->kind != KOSHI_SOLID_PATH && koshi_relate_box(solid, low, high) == KOSHI_INSIDE;
}

/* Layers decide, and a solid that fills the whole mesh is a layer across any axis. Without them it is the axis that a
 * wave meets most steeply, or one with a ground plane. Gives -1 for a closed model. */
static int choose_normal(const koshi_scene *scene, const double travel[3], bool *has_layers) {
    int best = -1;
    double highest = -1;
    for (int a = 2; a >= 0; a--) {
        const koshi_axis *axis = &scene->mesh->axes[a];
        int layers = 0;
        for (int s = 0; s < scene->geometry.count; s++)
            layers += koshi_is_layer(scene->mesh, &scene->geometry.solids[s], a);
        const double score = 4 * layers + 2 * fabs(travel[a]) + 0.1 * (absorbs(axis, 0) != absorbs(axis, 1));
        if (is_open(axis) && score > highest) {
            highest = score;
            best = a;
            *has_layers = layers > 0;
        }
    }
    return best;
}

/* A column of the rim that no other solid comes near, of the four that are tried; or else the last of them. */
static void choose_column(const koshi_scene *scene, int normal, int at[3]) {
    for (int corner = 0; corner < 4; corner++) {
        bool is_clear = true;
        for (int turn = 1; turn < 3; turn++) {
            const koshi_axis *axis = &scene->mesh->axes[(normal + turn) % 3];
            at[(normal + turn) % 3] = corner & turn ? axis->cells - 1 : koshi_min(1, axis->cells - 1);
        }
        for (const koshi_solid *solid = scene->geometry.solids; solid < scene->geometry.solids + scene->geometry.count;
             solid++) {
            bool is_near = !koshi_is_layer(scene->mesh, solid, normal);
            for (int a = (normal + 1) % 3; a != normal; a = (a + 1) % 3) {
                const koshi_axis *axis = &scene->mesh->axes[a];
                is_near = is_near && solid->low[a] <= axis->nodes[at[a] + 1] &&
                          solid->high[a] >= axis->nodes[koshi_max(0, at[a] - 1)];
            }
            is_clear = is_clear && !is_near;
        }
        if (is_clear)
            return;
    }
}

static koshi_status read_column(const koshi_scene *scene, koshi_background *out) {
    const int cells = scene->mesh->axes[out->normal].cells;
    int at[3];
    koshi_cell_reader reader;
    choose_column(scene, out->normal, at);
    koshi_open_reader(scene, &reader);
    for (int slot = 0; slot <= cells; slot++)
        for (int component = 0; component < 6; component++) {
            const bool is_centred = (component % 3 == out->normal) == (component < 3);
            at[out->normal] = koshi_clamp(slot, 0, cells - is_centred);
            out->samples[slot][component] = koshi_read_sample(&reader, component, at);
        }
    return koshi_close_reader(&reader, KOSHI_OK);
}

static double complex response_of(const koshi_scene *scene, const koshi_sample *slot, int component, double frequency) {
    if (slot[component].is_metal)
        return component < 3 ? KOSHI_METAL_RESPONSE : 1;
    return koshi_sample_response(scene, component / 3, &slot[component], frequency);
}

/* The trapezoidal rule gives each pole and conductivity the response of a slightly higher frequency. */
koshi_stratum koshi_stratum_at(const koshi_scene *scene, const koshi_background *background, int slot,
                               double frequency) {
    const double turn = KOSHI_PI * scene->mesh->dt, warped = tan(turn * frequency) / turn;
    const int n = background->normal;
    koshi_stratum out;
    for (int field = 0; field < 2; field++) {
        out.tangential[field] = response_of(scene, background->samples[slot], 3 * field + (n + 1) % 3, warped);
        out.normal[field] = response_of(scene, background->samples[slot], 3 * field + n, warped);
    }
    return out;
}

static bool are_alike(const koshi_scene *scene, const koshi_sample *slot, int component, const koshi_sample *other_slot,
                      int other) {
    const double frequency = koshi_band_centre(scene->model);
    return cabs(response_of(scene, slot, component, frequency) / response_of(scene, other_slot, other, frequency) - 1) <
           1e-5;
}

bool koshi_is_plain_end(const koshi_scene *scene, const koshi_background *background, int side, int slots) {
    const int cells = scene->mesh->axes[background->normal].cells;
    bool is_plain = true;
    for (int n = 0; n < 6 * koshi_min(slots, cells + 1); n++)
        is_plain = is_plain && are_alike(scene, background->samples[side ? cells - n / 6 : n / 6], n % 6,
                                         background->samples[side * cells], n % 6 / 3 * 3);
    return is_plain;
}

static koshi_status require_uniaxial(const koshi_scene *scene, const koshi_background *background) {
    const int n = background->normal;
    for (int slot = 0; slot <= scene->mesh->axes[n].cells && scene->any_anisotropic && !background->is_cell; slot++)
        for (int first = 0; first < 6; first += 3)
            if (!are_alike(scene, background->samples[slot], first + (n + 1) % 3, background->samples[slot],
                           first + (n + 2) % 3))
                return koshi_refuse(koshi_diagnostics_of(scene->model),
                                    koshi_where(scene->model->origin.node, "materials"),
                                    "a layer that goes on beyond the walls may differ only along its normal, %s; make "
                                    "it isotropic in its plane, or end it inside the mesh",
                                    koshi_axis_names[n]);
    return KOSHI_OK;
}

koshi_status koshi_find_background(const koshi_scene *scene, const double travel[3], koshi_background *out) {
    const koshi_axis *axes = scene->mesh->axes;
    bool has_layers = false;
    const int n = choose_normal(scene, travel, &has_layers);
    *out = (koshi_background){koshi_max(n, 0), .is_vacuum = true, .is_uniform = true};
    if (n < 0)
        return KOSHI_OK;
    const int cells = axes[n].cells;
    out->is_cell = !is_open(&axes[(n + 1) % 3]) && !is_open(&axes[(n + 2) % 3]);
    KOSHI_NEW(scene->model->scope.arena, out->samples, cells + 1);
    const koshi_sample empty = koshi_plain_sample(KOSHI_VACUUM), vacuum[6] = {empty, empty, empty, empty, empty, empty};
    for (int sample = 0; sample < 6 * (cells + 1); sample++)
        out->samples[sample / 6][sample % 6] = empty;
    if (!has_layers)
        return KOSHI_OK;
    KOSHI_TRY(read_column(scene, out));
    out->is_uniform = koshi_is_plain_end(scene, out, 0, cells + 1);
    out->is_vacuum = out->is_uniform || out->is_cell;
    for (int sample = 0; sample < 12; sample++)
        if (absorbs(&axes[n], sample / 6))
            out->is_vacuum =
                out->is_vacuum && are_alike(scene, out->samples[sample / 6 * cells], sample % 6, vacuum, sample % 6);
    return require_uniaxial(scene, out);
}
