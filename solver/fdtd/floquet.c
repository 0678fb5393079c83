#include "solver/fdtd/floquet.h"

#include "common/numbers.h"

#include <stdlib.h>

typedef struct {
    koshi_lit_sums *lit;
    const koshi_sums *sums;
    koshi_recording *recording;
    const koshi_mesh *mesh;
    int normal, entry;
    double frequency;
    float complex *fields[2][2]; /* [side][along the next axis, and the one after]: the total E on a face */
    koshi_stratum media[2];
    bool is_open[2];
    double heading[3];       /* the unit vector along which the wave travels in the plane */
    double complex jones[2]; /* of the wave: TM and TE */
    double power;            /* that it brings, as for an order */
    double complex *weights; /* room for a row of a face */
} analysis;

/* One order on one side. */
typedef struct {
    double complex along[3]; /* its wavenumbers in the plane, as the mesh sees them */
    double bloch[3], heading[3];
    bool is_specular;
} harmonic;

static const koshi_patch *patch_of(const analysis *s, int side, int turn) {
    return &s->recording->surface.patches[s->normal][side][turn];
}

static int node_of(const analysis *s, int side) {
    return (side ? s->recording->surface.high : s->recording->surface.low)[s->normal];
}

static koshi_status read_faces(analysis *s, koshi_arena *arena, int number) {
    const double complex per_pulse = 1 / koshi_recorded_pulse(s->recording, s->frequency);
    for (int n = 0; n < 4; n++) {
        const koshi_patch *patch = patch_of(s, n / 2, n % 2);
        const koshi_index slots = (koshi_index)patch->size[0] * patch->size[1] * patch->size[2];
        if (!s->is_open[n / 2])
            continue;
        if (!s->fields[n / 2][n % 2])
            KOSHI_NEW(arena, s->fields[n / 2][n % 2], slots);
        float complex *values = s->fields[n / 2][n % 2];
        KOSHI_TRY(s->sums->read(s->sums->context, patch->offset + number * slots, slots, (float *)values));
        for (koshi_index slot = 0; slot < slots; slot++)
            values[slot] = (float complex)(values[slot] * per_pulse);
        KOSHI_TRY(koshi_add_incident(arena, &s->lit->wave, KOSHI_WHOLE_WAVE, 1, patch, values));
    }
    return KOSHI_OK;
}

/* A sample's share of the cell along one axis, times exp(+j k x). */
static double complex weight_along(const analysis *s, const harmonic *h, const koshi_patch *patch, int a, int n) {
    const koshi_axis *axis = &s->mesh->axes[a];
    const int index = patch->low[a] + n;
    const bool centred = a == patch->component;
    return (centred ? koshi_cell_width(axis, index) : koshi_dual_width(axis, index)) * (index < axis->cells) /
           koshi_extent(axis) * koshi_bloch_factor(axis, -h->bloch[a], centred, index);
}

/* The mean over the cell of one component times exp(+j k x). */
static double complex project(const analysis *s, const harmonic *h, int side, int turn) {
    const koshi_patch *patch = patch_of(s, side, turn);
    const int u = (s->normal + 1) % 3, v = (s->normal + 2) % 3;
    for (int j = 0; j < patch->size[v]; j++)
        s->weights[j] = weight_along(s, h, patch, v, j);
    double complex sum = 0;
    for (int i = 0; i < patch->size[u]; i++) {
        double complex row = 0;
        for (int j = 0; j < patch->size[v]; j++)
            row += s->weights[j] * s->fields[side][turn][i * patch->stride[u] + j * patch->stride[v]];
        sum += weight_along(s, h, patch, u, i) * row;
    }
    return sum;
}

static harmonic make_harmonic(const analysis *s, const int order[3]) {
    harmonic h = {.is_specular = !order[0] && !order[1] && !order[2]};
    double length = 0, agreement = 0;
    for (int a = (s->normal + 1) % 3; a != s->normal; a = (a + 1) % 3) {
        const koshi_axis *axis = &s->mesh->axes[a];
        h.bloch[a] = s->lit->wave.bloch[a] + 2 * KOSHI_PI * order[a] / koshi_extent(axis);
        for (int cell = 0; cell < axis->cells; cell++)
            h.along[a] +=
                2 * sin(fmax(-1.5, fmin(1.5, h.bloch[a] * koshi_cell_width(axis, cell) / 2))) / koshi_extent(axis);
        h.along[a] = order[a] && axis->cells <= 2 * abs(order[a]) ? h.bloch[a] * 1e3 : h.along[a]; /* an alias */
        length = hypot(length, creal(h.along[a]));
        agreement += creal(h.along[a]) * s->heading[a];
    }
    for (int a = 0; a < 3; a++)
        h.heading[a] = length > 0 ? creal(h.along[a]) / (agreement < 0 ? -length : length) : s->heading[a];
    return h;
}

/* TM and TE parts of a tangential vector. */
static void resolve(const analysis *s, const double heading[3], const double complex vector[2], double complex out[2]) {
    const int u = (s->normal + 1) % 3, v = (s->normal + 2) % 3;
    out[0] = vector[0] * heading[u] + vector[1] * heading[v];
    out[1] = vector[1] * heading[u] - vector[0] * heading[v];
}

/* How an order's TM or TE part travels at a face. */
typedef struct {
    double complex wavenumber, cosine;
    double admittance; /* the power that the mesh carries for a tangential E of 1 */
} passage;

static passage passage_of(const analysis *s, const harmonic *h, int side, bool is_tm) {
    const double vacuum = s->lit->wave.layered.vacuum;
    const double along = hypot(hypot(creal(h->along[0]), creal(h->along[1])), creal(h->along[2]));
    const koshi_line_constants line = koshi_constants_of(&s->media[side], vacuum, along, is_tm);
    const double complex gamma = koshi_forward_root(line.series * line.shunt);
    const double complex half = gamma * koshi_dual_width(&s->mesh->axes[s->normal], node_of(s, side)) / 2;
    return (passage){gamma, is_tm ? gamma / (vacuum * koshi_stratum_index(&s->media[side])) : 1,
                     creal(gamma / line.series * csqrt(1 - half * half))};
}

static bool propagates(const analysis *s, const harmonic *h, int side) {
    const double complex gamma = passage_of(s, h, side, false).wavenumber;
    return s->is_open[side] && (h->is_specular || creal(gamma) > -cimag(gamma));
}

/* The wave that arrives, at the face: its TM and TE parts. */
static void arriving_wave(const analysis *s, const harmonic *h, double complex out[2]) {
    const koshi_layered_wave *wave = &s->lit->wave.layered;
    resolve(s, s->heading, (double complex[]){wave->field[(s->normal + 1) % 3], wave->field[(s->normal + 2) % 3]}, out);
    for (int part = 0; part < 2; part++)
        out[part] *= koshi_free_wave(&s->mesh->axes[s->normal], passage_of(s, h, s->entry, part == 0).wavenumber,
                                     wave->way, node_of(s, s->entry));
}

static void describe_wave(analysis *s) {
    const harmonic h = make_harmonic(s, (int[]){0, 0, 0});
    const koshi_layered_wave *wave = &s->lit->wave.layered;
    double complex arriving[2];
    arriving_wave(s, &h, arriving);
    resolve(s, s->heading, (double complex[]){wave->field[(s->normal + 1) % 3], wave->field[(s->normal + 2) % 3]},
            s->jones);
    s->power = 0;
    for (int part = 0; part < 2; part++) {
        const passage way = passage_of(s, &h, s->entry, part == 0);
        s->jones[part] /= way.cosine;
        s->power += pow(cabs(arriving[part]), 2) * way.admittance;
    }
}

static koshi_order_wave leaving_wave(const analysis *s, const harmonic *h, int side) {
    const koshi_axis *axis = &s->mesh->axes[s->normal];
    const double complex tangential[2] = {project(s, h, side, 0), project(s, h, side, 1)};
    double complex parts[2], arriving[2] = {0, 0};
    double direction[3], power = 0;
    resolve(s, h->heading, tangential, parts);
    if (h->is_specular && side == s->entry)
        arriving_wave(s, h, arriving);
    for (int part = 0; part < 2; part++) {
        const passage way = passage_of(s, h, side, part == 0);
        parts[part] -= arriving[part];
        power += pow(cabs(parts[part]), 2) * way.admittance;
        parts[part] /= way.cosine * koshi_free_wave(axis, way.wavenumber, 2 * side - 1, node_of(s, side));
    }
    for (int a = 0; a < 3; a++)
        direction[a] =
            a == s->normal ? (2 * side - 1) * creal(passage_of(s, h, side, false).wavenumber) : creal(h->along[a]);
    return (koshi_order_wave){power / s->power, conj(s->jones[0]) * parts[0] + conj(s->jones[1]) * parts[1],
                              s->jones[0] * parts[1] - s->jones[1] * parts[0],
                              atan2(hypot(direction[0], direction[1]), direction[2]) / KOSHI_DEGREE,
                              atan2(direction[1], direction[0]) / KOSHI_DEGREE};
}

static koshi_status list_orders(analysis *s) {
    const koshi_lighting *lighting = &s->lit->problem->lighting;
    const int axes[2] = {koshi_other_axis(s->normal, 0), koshi_other_axis(s->normal, 1)};
    double largest = 0;
    for (int side = 0; side < 2; side++) {
        s->media[side] = koshi_stratum_at(lighting->scene, &lighting->background, side * s->mesh->axes[s->normal].cells,
                                          s->frequency);
        largest = fmax(largest, s->is_open[side] ? creal(koshi_stratum_index(&s->media[side])) : 0);
    }
    describe_wave(s);
    int low[3] = {0, 0, 0}, high[3] = {1, 1, 1};
    for (int n = 0; n < 2; n++) {
        const koshi_axis *axis = &s->mesh->axes[axes[n]];
        high[axes[n]] = 1 + (int)fmin(0.5 * axis->cells, 2.1 * largest * koshi_extent(axis) * s->frequency / KOSHI_C0);
        low[axes[n]] = 1 - high[axes[n]];
    }
    KOSHI_FOR_BOX (order, low, high) {
        const harmonic h = make_harmonic(s, order);
        koshi_floquet_order found = {s->frequency, {order[axes[0]], order[axes[1]]}};
        for (int side = 0; side < 2; side++)
            found.waves[side != s->entry] =
                propagates(s, &h, side) ? leaving_wave(s, &h, side) : (koshi_order_wave){.theta = NAN, .phi = NAN};
        if (propagates(s, &h, 0) || propagates(s, &h, 1))
            KOSHI_APPEND(s->sums->model->scope.arena, s->recording->floquet.items, s->recording->floquet.count, found);
    }
    return KOSHI_OK;
}

static koshi_status analyse(analysis *s, koshi_arena *arena) {
    const koshi_values *frequencies = &s->recording->surface.frequencies;
    const koshi_plane_wave *given = &s->sums->model->plane_wave;
    double basis[3][3];
    koshi_spherical_basis(given->theta, given->phi, basis);
    /* At normal incidence the plane of incidence is that of theta. */
    const double *leaning = fabs(basis[0][s->normal]) < 1 ? basis[0] : basis[1];
    const double length = hypot(leaning[(s->normal + 1) % 3], leaning[(s->normal + 2) % 3]);
    for (int a = 0; a < 3; a++)
        s->heading[a] = a == s->normal ? 0 : -leaning[a] / length;
    KOSHI_NEW(arena, s->weights, s->mesh->axes[(s->normal + 2) % 3].cells + 1);
    for (int f = 0; f < frequencies->count; f++) {
        s->frequency = frequencies->values[f];
        KOSHI_TRY(read_faces(s, arena, f));
        KOSHI_TRY(list_orders(s));
    }
    return KOSHI_OK;
}

koshi_status koshi_collect_orders(koshi_lit_sums *lit, const koshi_sums *sums, koshi_recording *recording) {
    const koshi_lighting *lighting = &lit->problem->lighting;
    const koshi_mesh *mesh = &lit->problem->mesh;
    const int n = lighting->background.normal;
    if (!lighting->has_wave || !mesh->axes[(n + 1) % 3].period || !mesh->axes[(n + 2) % 3].period)
        return KOSHI_OK;
    analysis s = {lit, sums, recording, mesh, n, koshi_lit_side(lighting)};
    for (int side = 0; side < 2; side++)
        s.is_open[side] = recording->surface.has_face[n][side];
    koshi_arena arena = {.diag = lit->arena.diag};
    const koshi_status status = analyse(&s, &arena);
    koshi_arena_release(&arena);
    return status;
}
