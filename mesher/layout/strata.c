#include "mesher/layout/strata.h"

#include "common/numbers.h"

double koshi_mesh_wavenumber(const koshi_mesh *mesh, double frequency) {
    return 2 / (KOSHI_C0 * mesh->dt) * sin(KOSHI_PI * frequency * mesh->dt);
}

double complex koshi_forward_root(double complex square) {
    const double complex root = csqrt(square);
    return cimag(root) > fabs(creal(root)) ? -root : root;
}

koshi_line_constants koshi_constants_of(const koshi_stratum *medium, double vacuum, double complex along, bool is_tm) {
    const double complex across = along * along / (vacuum * medium->normal[is_tm ? KOSHI_E : KOSHI_H]);
    return (koshi_line_constants){vacuum * medium->tangential[KOSHI_H] - (is_tm ? across : 0),
                                  vacuum * medium->tangential[KOSHI_E] - (is_tm ? 0 : across)};
}

/* Half the phase that a wave loses over one cell. Past the mesh's cutoff, it decays. */
static double complex half_turn(double complex wavenumber, double width) {
    const double complex angle = casin(wavenumber * width / 2);
    return cimag(angle) > 0 && creal(angle) > 1 ? conj(angle) : angle;
}

double complex koshi_free_wave(const koshi_axis *axis, double complex wavenumber, int way, int node) {
    const int start = koshi_nearest(axis, false, 0);
    const double width = koshi_cell_width(axis, start);
    double complex turn = 2 * half_turn(wavenumber, width) * axis->nodes[start] / width;
    for (int cell = koshi_min(start, node); cell < koshi_max(start, node); cell++)
        turn += (node > start ? 2 : -2) * half_turn(wavenumber, koshi_cell_width(axis, cell));
    /* The power goes with the cosine of the half turn. Near the cutoff, where that vanishes, nothing is wanted. */
    const double finest = fmax(0.5, cos(creal(half_turn(wavenumber, axis->smallest))));
    const double here = fmax(0.5, cos(creal(half_turn(wavenumber, koshi_dual_width(axis, node)))));
    return sqrt(finest / here) * cexp(-I * way * turn);
}

typedef struct {
    const koshi_axis *axis;
    int way;
    const koshi_layered_wave *wave; /* NULL for a line whose z and y are both `along` */
    double complex along;
    bool is_tm;
} line;

static koshi_line_constants constants_at(const line *l, int slot) {
    if (!l->wave)
        return (koshi_line_constants){l->along, l->along};
    const int stratum = l->wave->is_uniform ? 0 : koshi_clamp(slot, 0, l->axis->cells);
    return koshi_constants_of(&l->wave->strata[stratum], l->wave->vacuum, l->along, l->is_tm);
}

/* The cell that a wave enters after a node. */
static int cell_after(const line *l, int node) {
    return node - (l->way < 0);
}

/* The admittance is carried back from the far end, and then the wave forwards, so neither metal nor an evanescent
 * stretch can overflow. The current is counted along the travel. */
static koshi_line_wave solve_line(const line *l, double complex *room) {
    const koshi_axis *axis = l->axis;
    const koshi_line_wave out = {room + 1, room + 1 + koshi_line_size(axis)};
    const int first = l->way > 0 ? 0 : axis->cells, last = axis->cells - first;
    const koshi_wall end = axis->wall[l->way > 0];
    koshi_line_constants c = constants_at(l, last);
    double complex gamma = koshi_forward_root(c.series * c.shunt);
    const double complex beyond =
        koshi_wall_reflects(end) ? 0 : gamma / c.series * cexp(-I * half_turn(gamma, koshi_cell_width(axis, last)));
    double complex *arriving = out.centres; /* I behind a node over V on it, kept in the place of that I */
    double complex onward = end == KOSHI_WALL_PEC ? 1e30 : beyond;
    for (int node = last; node != first - l->way; node -= l->way) {
        const int behind = cell_after(l, node - l->way);
        arriving[behind] = onward + I * koshi_dual_width(axis, node) * constants_at(l, node).shunt;
        out.nodes[node] =
            1 / (1 + I * koshi_cell_width(axis, behind) * constants_at(l, behind).series * arriving[behind]);
        onward = arriving[behind] * out.nodes[node];
    }
    c = constants_at(l, first);
    gamma = koshi_forward_root(c.series * c.shunt);
    const double complex half = half_turn(gamma, koshi_cell_width(axis, first));
    double complex voltage = koshi_free_wave(axis, gamma, l->way, first) * 2 * ccos(half) /
                             (arriving[cell_after(l, first - l->way)] * c.series / gamma + cexp(-I * half));
    for (int node = first; node != last + l->way; node += l->way) {
        voltage *= node == first ? 1 : out.nodes[node];
        out.nodes[node] = voltage;
        out.centres[cell_after(l, node - l->way)] *= voltage;
    }
    out.centres[cell_after(l, last)] = beyond * voltage;
    out.nodes[-1] = 0;
    return out;
}

koshi_line_wave koshi_solve_lateral(const koshi_axis *axis, double complex wavenumber, double complex *room) {
    const int way = creal(wavenumber) - cimag(wavenumber) < 0 ? -1 : 1;
    if (wavenumber != 0)
        return solve_line(&(line){axis, way, NULL, way * wavenumber}, room);
    for (size_t n = 0; n < 2 * koshi_line_size(axis); n++)
        room[n] = 1;
    return (koshi_line_wave){room + 1, room + 1 + koshi_line_size(axis)};
}

/* With t along the wave's travel in the plane of the layers and s = n x t, TM has V = E_t and I = h_s, and TE has
 * V = E_s and I = -h_t. */
void koshi_solve_profiles(const koshi_layered_wave *wave, double complex *room, double complex *profiles[6]) {
    const int n = wave->normal, u = (n + 1) % 3, v = (n + 2) % 3;
    const koshi_axis *axis = &wave->mesh->axes[n];
    const size_t size = koshi_line_size(axis);
    const double heading[2] = {creal(wave->along[u]) - cimag(wave->along[u]),
                               creal(wave->along[v]) - cimag(wave->along[v])},
                 length = hypot(heading[0], heading[1]);
    const double t[2] = {length > 0 ? heading[0] / length : 1, length > 0 ? heading[1] / length : 0};
    const double complex along = wave->along[u] * t[0] + wave->along[v] * t[1];
    const koshi_line_wave tm = solve_line(&(line){axis, wave->way, wave, along, true}, room + 6 * size),
                          te = solve_line(&(line){axis, wave->way, wave, along, false}, room + 8 * size);
    const double complex of_tm = wave->field[u] * t[0] + wave->field[v] * t[1],
                         of_te = wave->field[v] * t[0] - wave->field[u] * t[1];
    for (int component = 0; component < 6; component++)
        profiles[component] = room + (size_t)component * size + 1;
    for (int k = -1; k <= axis->cells; k++) {
        const koshi_stratum *medium = &wave->strata[wave->is_uniform ? 0 : koshi_max(k, 0)];
        const double complex e_t = of_tm * tm.nodes[k], e_s = of_te * te.nodes[k],
                             h_s = wave->way * of_tm * tm.centres[k], h_t = -wave->way * of_te * te.centres[k];
        profiles[u][k] = e_t * t[0] - e_s * t[1];
        profiles[v][k] = e_t * t[1] + e_s * t[0];
        profiles[n][k] = -along * h_s / (wave->vacuum * medium->normal[KOSHI_E]);
        profiles[3 + u][k] = h_t * t[0] - h_s * t[1];
        profiles[3 + v][k] = h_t * t[1] + h_s * t[0];
        profiles[3 + n][k] = along * e_s / (wave->vacuum * medium->normal[KOSHI_H]);
    }
}
