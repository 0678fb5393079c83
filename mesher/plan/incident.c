#include "mesher/plan/incident.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/layout/pulse.h"

static koshi_stratum outer_stratum(const koshi_lighting *lighting, double frequency) {
    const koshi_background *background = &lighting->background;
    const int cells = lighting->scene->mesh->axes[background->normal].cells;
    return koshi_stratum_at(lighting->scene, background, koshi_lit_side(lighting) * cells, frequency);
}

double complex koshi_outer_index(const koshi_lighting *lighting, double frequency) {
    const koshi_stratum outer = outer_stratum(lighting, frequency);
    return koshi_stratum_index(&outer);
}

/* As differences in space see it. */
static double complex wavenumber_along(const koshi_lighting *lighting, int axis, double frequency) {
    const koshi_mesh *mesh = lighting->scene->mesh;
    const double complex index = koshi_outer_index(lighting, frequency);
    return koshi_mesh_wavenumber(mesh, frequency) * lighting->travel[axis] *
           (mesh->axes[axis].period ? creal(index) : index);
}

double koshi_bloch_wavenumber(const koshi_lighting *lighting, int axis, double frequency) {
    const koshi_axis *lines = &lighting->scene->mesh->axes[axis];
    const double seen = creal(wavenumber_along(lighting, axis, frequency));
    double turn = 0;
    for (int cell = 0; cell < lines->period; cell++)
        turn += 2 * asin(fmax(-1, fmin(1, seen * koshi_cell_width(lines, cell) / 2)));
    return turn / koshi_extent(lines);
}

/* The two parts of an elliptical wave are a quarter of a period apart. That turn changes sign with the frequency, and
 * must do so smoothly for the pulse to end. */
static void polarise(const koshi_lighting *lighting, double frequency, double complex field[3]) {
    const koshi_model *model = lighting->scene->model;
    const double turn = erf(3 * frequency / model->lowest_frequency);
    double basis[3][3];
    koshi_spherical_basis(model->plane_wave.theta, model->plane_wave.phi, basis);
    for (int a = 0; a < 3; a++) {
        const double complex wanted = lighting->jones[1] * basis[2][a] - lighting->jones[0] * basis[1][a];
        field[a] = creal(wanted) + I * turn * cimag(wanted);
    }
}

koshi_status koshi_solve_incident(koshi_arena *arena, const koshi_lighting *lighting, double frequency, double tuned,
                                  koshi_incident_wave *out) {
    const koshi_background *background = &lighting->background;
    const koshi_mesh *mesh = lighting->scene->mesh;
    const int n = background->normal;
    const bool is_uniform = background->is_uniform || background->is_cell;
    koshi_stratum *strata;
    double complex *room;
    KOSHI_NEW(arena, strata, is_uniform ? 1 : mesh->axes[n].cells + 1);
    strata[0] = outer_stratum(lighting, frequency);
    for (int slot = 0; slot <= mesh->axes[n].cells && !is_uniform; slot++)
        strata[slot] = koshi_stratum_at(lighting->scene, background, slot, frequency);
    *out = (koshi_incident_wave){
        lighting,
        {mesh, n, lighting->travel[n] < 0 ? -1 : 1, strata, is_uniform, koshi_mesh_wavenumber(mesh, frequency)}};
    for (int a = (n + 1) % 3; a != n; a = (a + 1) % 3) {
        const koshi_axis *axis = &mesh->axes[a];
        out->layered.along[a] = wavenumber_along(lighting, a, axis->period ? tuned : frequency);
        out->bloch[a] = koshi_bloch_wavenumber(lighting, a, tuned);
        KOSHI_NEW(arena, room, 2 * koshi_line_size(axis));
        out->lateral[a] = koshi_solve_lateral(axis, axis->period ? 0 : out->layered.along[a], room);
    }
    polarise(lighting, frequency, out->layered.field);
    KOSHI_NEW(arena, room, KOSHI_PROFILE_LINES * koshi_line_size(&mesh->axes[n]));
    koshi_solve_profiles(&out->layered, room, out->profiles);
    return KOSHI_OK;
}

/* Of one of the three lines whose product a component is. */
static double complex value_along(const koshi_incident_wave *wave, int component, int a, int index) {
    const double complex *line = a == wave->layered.normal        ? wave->profiles[component]
                                 : koshi_is_centred(component, a) ? wave->lateral[a].centres
                                                                  : wave->lateral[a].nodes;
    return line[koshi_clamp(index, -1, wave->layered.mesh->axes[a].cells)];
}

double complex koshi_incident_sample(const koshi_incident_wave *wave, int component, const int at[3]) {
    const int n = wave->layered.normal;
    double complex value = value_along(wave, component, n, at[n]);
    for (int a = (n + 1) % 3; a != n; a = (a + 1) % 3)
        value *= value_along(wave, component, a, at[a]);
    return value;
}

static bool is_total(const koshi_lighting *lighting, int axis, const int at[3]) {
    bool inside = true;
    for (int a = 0; a < 3; a++)
        inside = inside && at[a] >= lighting->low[a] && at[a] + (a == axis) <= lighting->high[a];
    return inside;
}

/* The h that is held is that of the wave, or else zero, unless its face has edges of both kinds. */
static double complex held_sample(const koshi_incident_wave *wave, int component, const int at[3]) {
    const int a = component % 3;
    if (component < 3)
        return is_total(wave->lighting, a, at) ? koshi_incident_sample(wave, component, at) : 0;
    int edges[4][3], inside = 0;
    bool counts[4];
    for (int e = 0; e < 4; e++) { /* along the next axis but one, below and above, and then along the next */
        for (int b = 0; b < 3; b++)
            edges[e][b] = at[b] + (e % 2 && b == (a + 1 + e / 2) % 3);
        inside += counts[e] = is_total(wave->lighting, (a + 2 - e / 2) % 3, edges[e]);
    }
    if (inside % 4 == 0)
        return inside ? koshi_incident_sample(wave, component, at) : 0;
    const koshi_layered_wave *layered = &wave->layered;
    double complex curl = 0;
    for (int e = 0; e < 4; e++) {
        const int across = (a + 1 + e / 2) % 3;
        const koshi_axis *axis = &layered->mesh->axes[across];
        if (counts[e])
            curl += (e < 2 ? 1 : -1) * koshi_incident_sample(wave, 3 - a - across, edges[e]) *
                    (axis->period ? -I * layered->along[across] / 2
                                  : (e % 2 ? 1 : -1) / koshi_cell_width(axis, at[across]));
    }
    const int slot = koshi_clamp(at[layered->normal], 0, layered->mesh->axes[layered->normal].cells);
    const koshi_stratum *medium = &layered->strata[layered->is_uniform ? 0 : slot];
    return I * curl / (layered->vacuum * (a == layered->normal ? medium->normal : medium->tangential)[KOSHI_H]);
}

double complex koshi_incident_source(const koshi_incident_wave *wave, int axis, const int at[3]) {
    const bool inside = is_total(wave->lighting, axis, at);
    double complex source = 0;
    for (int f = 0; f < 4; f++) {
        const int across = (axis + 1 + f / 2) % 3, component = 6 - axis - across;
        const koshi_axis *lines = &wave->layered.mesh->axes[across];
        int face[3] = {at[0], at[1], at[2]};
        face[across] -= f % 2 == 0;
        if (!lines->period && (face[across] < 0 || face[across] >= lines->cells))
            continue;
        const double complex lacking =
            (inside ? koshi_incident_sample(wave, component, face) : 0) - held_sample(wave, component, face);
        source += (f < 2 ? 1 : -1) * lacking *
                  (lines->period ? -I * wave->layered.along[across] / 2
                                 : (f % 2 ? 1 : -1) / koshi_dual_width(lines, at[across]));
    }
    return source;
}

static double bloch_turn(const koshi_axis *axis, double bloch, bool centred, int index) {
    return bloch == 0 ? 0
                      : bloch * (axis->nodes[koshi_max(index, 0)] +
                                 koshi_wrapped_width(axis, index) * (0.5 * centred - (index < 0)));
}

double complex koshi_bloch_factor(const koshi_axis *axis, double bloch, bool centred, int index) {
    return bloch == 0 ? 1 : cexp(-I * bloch_turn(axis, bloch, centred, index));
}

double complex koshi_bloch_phase(const koshi_mesh *mesh, const double bloch[3], int component, const int at[3]) {
    double turn = 0;
    for (int a = 0; a < 3; a++)
        turn += bloch_turn(&mesh->axes[a], bloch[a], koshi_is_centred(component, a), at[a]);
    return turn == 0 ? 1 : cexp(-I * turn);
}

/* Where an index lies along one axis of the total field's box. A sample's place is the least of its three. */
typedef enum { OUTSIDE, BY_A_FACE, INSIDE } place;

static place place_along(const koshi_lighting *lighting, int a, int index) {
    if (index + 1 < lighting->low[a] || index > lighting->high[a])
        return OUTSIDE;
    return index < lighting->low[a] || index == lighting->high[a] ? BY_A_FACE : INSIDE;
}

koshi_status koshi_add_incident(koshi_arena *scratch, const koshi_incident_wave *wave, koshi_wave_part part,
                                double complex factor, const koshi_patch *patch, float complex *values) {
    const koshi_mesh *mesh = wave->layered.mesh;
    const int component = patch->component;
    struct {
        double complex value;
        place place;
    } * room, *lines[3];
    KOSHI_NEW(scratch, room, patch->size[0] + patch->size[1] + patch->size[2]);
    int inner = 0; /* the axis along which neighbours in memory lie */
    for (int a = 0; a < 3; a++) {
        lines[a] = a ? lines[a - 1] + patch->size[a - 1] : room;
        inner = patch->stride[a] == 1 && patch->size[a] > 1 ? a : inner;
        for (int n = 0, index = patch->low[a]; n < patch->size[a]; n++, index++) {
            lines[a][n].value =
                value_along(wave, component, a, index) *
                koshi_bloch_factor(&mesh->axes[a], wave->bloch[a], koshi_is_centred(component, a), index);
            lines[a][n].place = part == KOSHI_WHOLE_WAVE ? INSIDE : place_along(wave->lighting, a, index);
        }
    }
    const int u = (inner + 1) % 3, v = (inner + 2) % 3;
    for (int row = 0; row < patch->size[u] * patch->size[v]; row++) {
        const int i = row / patch->size[v], j = row % patch->size[v];
        const int of_row = koshi_min((int)lines[u][i].place, (int)lines[v][j].place);
        const double complex share = factor * lines[u][i].value * lines[v][j].value;
        float complex *own = values + i * patch->stride[u] + j * patch->stride[v];
        for (int k = 0; k < patch->size[inner] && of_row != OUTSIDE; k++, own += patch->stride[inner])
            if (of_row == INSIDE && lines[inner][k].place == INSIDE) {
                *own += (float complex)(share * lines[inner][k].value);
            } else if (lines[inner][k].place != OUTSIDE) {
                int at[3] = {patch->low[0], patch->low[1], patch->low[2]};
                at[u] += i, at[v] += j, at[inner] += k;
                *own += (float complex)(factor * held_sample(wave, component, at) *
                                        koshi_bloch_phase(mesh, wave->bloch, component, at));
            }
    }
    koshi_free(scratch, room);
    return KOSHI_OK;
}
