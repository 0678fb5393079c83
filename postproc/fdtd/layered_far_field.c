#include "postproc/fdtd/layered_far_field.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/sample.h"

static const koshi_stratum *strata_at(const koshi_recording *recording, int frequency) {
    return recording->layers.strata.items +
           (size_t)frequency * ((size_t)recording->mesh.axes[recording->layers.normal].cells + 1);
}

static const koshi_stratum *end_of(const koshi_recording *recording, int frequency, int side) {
    return strata_at(recording, frequency) + side * recording->mesh.axes[recording->layers.normal].cells;
}

static double loss_of(const koshi_recording *recording, int frequency, int side) {
    const double complex index = koshi_stratum_index(end_of(recording, frequency, side));
    return koshi_wall_reflects(recording->mesh.axes[recording->layers.normal].wall[side]) || !(creal(index) > 0)
               ? INFINITY
               : -cimag(index) / creal(index);
}

/* What enters a lossy ground never comes out. The clearer end is where the observer is, and may have a little loss. */
double koshi_far_index(const koshi_recording *recording, int frequency, int side) {
    const double loss = loss_of(recording, frequency, side), other = loss_of(recording, frequency, 1 - side);
    return loss < (loss <= 1.001 * other ? 0.025 : 5e-5)
               ? creal(koshi_stratum_index(end_of(recording, frequency, side)))
               : 0;
}

double koshi_top_wavenumber(const koshi_recording *recording) {
    const koshi_values *frequencies = &recording->surface.frequencies;
    double top = frequencies->values[frequencies->count - 1];
    for (int n = 0; n < 2 * frequencies->count && recording->layers.strata.count; n++)
        top = fmax(top, frequencies->values[n / 2] * koshi_far_index(recording, n / 2, n % 2));
    return 2 * KOSHI_PI * top / KOSHI_C0;
}

static double admittance_of(const koshi_stratum *medium) {
    return creal(koshi_stratum_index(medium) / medium->tangential[KOSHI_H]);
}

double koshi_incident_density(const koshi_recording *recording, int frequency) {
    if (!recording->layers.strata.count || !recording->wave_count)
        return 1;
    const int side = recording->waves[0].travel[recording->layers.normal] < 0;
    return koshi_far_index(recording, frequency, side) > 0 ? admittance_of(end_of(recording, frequency, side)) : NAN;
}

typedef struct {
    const koshi_recording *recording;
    const koshi_run_record *run;
    int frequency;
    koshi_direction *directions;
    double complex *scratch;
    size_t stride, longest; /* of one thread's scratch, and of any axis's moments */
} radiator;

/* One component of the arriving wave is a product of three lines. These are their coefficients, by which the moments
 * are multiplied, and their values on the two faces. */
typedef struct {
    double complex *weights[3][2];   /* [axis][whether the component is centred along it] */
    double complex on_face[3][2][2]; /* [axis][side][centred] */
    double complex *profiles[6];
} test_wave;

static int node_of(const koshi_recording *recording, int a, int side) {
    return side ? recording->surface.high[a] : recording->surface.low[a];
}

/* exp(j kappa x) and its image in a wall, which in a conductor has the opposite sign on the nodes. */
static void expand_lateral(const koshi_recording *recording, int a, double kappa, test_wave *wave) {
    const koshi_axis *axis = &recording->mesh.axes[a];
    const double ends[2] = {axis->nodes[node_of(recording, a, 0)], axis->nodes[node_of(recording, a, 1)]};
    const int mirror = koshi_wall_reflects(axis->wall[1]);
    const bool has_image = koshi_wall_reflects(axis->wall[0]) != koshi_wall_reflects(axis->wall[1]);
    const double complex centre = cexp(I * kappa * (ends[0] + ends[1]) / 2),
                         round_trip = cexp(2 * I * kappa * ends[mirror]);
    float bessel[KOSHI_MOST_MOMENTS];
    koshi_bessel_row(kappa * (ends[1] - ends[0]) / 2, recording->orders[a], bessel);
    for (int centred = 0; centred < 2; centred++) {
        const double complex image = !has_image                                          ? 0
                                     : (axis->wall[mirror] == KOSHI_WALL_PEC) == centred ? round_trip
                                                                                         : -round_trip;
        for (int m = 0; m < recording->orders[a]; m++)
            wave->weights[a][centred][m] = bessel[m] * (centre + (m % 2 ? -image : image) * conj(centre));
        for (int side = 0; side < 2; side++) {
            /* The surface has h as the mean of two samples, which is too small by this much. */
            const int node = node_of(recording, a, side);
            const double lost =
                kappa * kappa * koshi_wrapped_width(axis, node - 1) * koshi_wrapped_width(axis, node) / 8;
            wave->on_face[a][side][centred] =
                (cexp(I * kappa * ends[side]) + image * cexp(-I * kappa * ends[side])) * (centred ? 1 : 1 + lost);
        }
    }
}

/* One field on one face against the wave's component that lies at the same points. */
static double complex react(const radiator *r, test_wave *wave, int face, int field) {
    static const double complex powers_of_minus_j[4] = {1, -I, -1, I};
    const koshi_recording *recording = r->recording;
    const int a = face / 2, v = (a + 1) % 3, w = (a + 2) % 3, n = recording->layers.normal;
    const int component = (field < 2 ? 3 : 0) + (field % 2 ? v : w), node = node_of(recording, a, face % 2);
    const double complex *profile = wave->profiles[component];
    const bool is_centred = koshi_is_centred(component, n);
    for (int k = 0; k < recording->orders[n] && a != n; k++) /* the moments have a factor that samples do not need */
        wave->weights[n][is_centred][k] = profile[k] * powers_of_minus_j[k % 4];
    const double complex *rows = wave->weights[v][koshi_is_centred(component, v)],
                         *columns = wave->weights[w][koshi_is_centred(component, w)];
    const float complex *moment = r->run->moments + koshi_moment_index(recording, face, field, r->frequency);
    double complex sum = 0;
    for (int row = 0; row < recording->orders[v]; row++) {
        double real = 0, imaginary = 0;
        for (int column = 0; column < recording->orders[w]; column++, moment++) {
            real += creal(columns[column]) * crealf(*moment) - cimag(columns[column]) * cimagf(*moment);
            imaginary += creal(columns[column]) * cimagf(*moment) + cimag(columns[column]) * crealf(*moment);
        }
        sum += rows[row] * (real + I * imaginary);
    }
    if (a != n)
        return sum * wave->on_face[a][face % 2][koshi_is_centred(component, a)];
    const koshi_axis *axis = &recording->mesh.axes[n];
    const double below = koshi_cell_width(axis, node - 1), above = koshi_cell_width(axis, node);
    return sum * (is_centred ? (above * profile[node - 1] + below * profile[node]) / (below + above) : profile[node]);
}

/* A periodic cell has no rim, so there each face radiates into its own medium. */
static double complex radiate_part(const radiator *r, test_wave *wave, const koshi_layered_wave *arriving,
                                   double complex *room) {
    const koshi_recording *recording = r->recording;
    double complex sum = 0;
    koshi_solve_profiles(arriving, room, wave->profiles);
    for (int face = 0; face < 6; face++)
        for (int field = 0; field < 4 && recording->surface.has_face[face / 2][face % 2] &&
                            (!recording->layers.is_cell || face % 2 == (arriving->way < 0));
             field++)
            sum += ((face + field) % 2 ? 1 : -1) * react(r, wave, face, field);
    return sum;
}

static void radiate_towards(void *context, int64_t index, int thread) {
    const radiator *r = context;
    const koshi_recording *recording = r->recording;
    const koshi_mesh *mesh = &recording->mesh;
    const int n = recording->layers.normal;
    koshi_direction *direction = &r->directions[index];
    double basis[3][3];
    koshi_spherical_basis(direction->theta, direction->phi, basis);
    const int side = basis[0][n] == 0 ? koshi_far_index(recording, r->frequency, 1) > 0 : basis[0][n] > 0;
    const double frequency = recording->surface.frequencies.values[r->frequency],
                 index_there = koshi_far_index(recording, r->frequency, side);
    bool is_seen = index_there > 0;
    for (int a = 0; a < 3; a++) {
        const koshi_wall *walls = mesh->axes[a].wall;
        is_seen = is_seen && (basis[0][a] == 0 || !koshi_wall_reflects(walls[basis[0][a] > 0]) ||
                              koshi_wall_reflects(walls[basis[0][a] < 0]));
    }
    if (!is_seen)
        return;
    const double least_rise = 1e-4; /* a wave along the layers is the limit of those that meet them */
    for (int a = 0; a < 3 && fabs(basis[0][n]) < least_rise; a++) {
        const double rise = (2 * side - 1) * least_rise;
        for (int part = 1; part < 3; part++)
            basis[part][a] -= a == n ? 0 : rise * basis[part][n] * basis[0][a];
        basis[0][a] *= a == n ? 1 : sqrt(1 - rise * rise);
    }
    const koshi_stratum *medium = end_of(recording, r->frequency, side);
    koshi_layered_wave arriving = {mesh,
                                   n,
                                   1 - 2 * side,
                                   recording->layers.is_cell ? medium : strata_at(recording, r->frequency),
                                   recording->layers.is_cell,
                                   koshi_mesh_wavenumber(mesh, frequency)};
    double complex *room = r->scratch + (size_t)thread * r->stride;
    test_wave wave;
    for (int line = 0; line < 6; line++, room += r->longest)
        wave.weights[line / 2][line % 2] = room;
    const double vacuum = 2 * KOSHI_PI * frequency / KOSHI_C0;
    for (int a = (n + 1) % 3; a != n; a = (a + 1) % 3) {
        arriving.along[a] = -arriving.vacuum * koshi_stratum_index(medium) * basis[0][a];
        expand_lateral(recording, a, vacuum * index_there * basis[0][a], &wave);
    }
    for (int part = 0; part < 2; part++) {
        for (int a = 0; a < 3; a++)
            arriving.field[a] = basis[1 + part][a];
        direction->field[part] += -I * vacuum * medium->tangential[KOSHI_H] *
                                  sqrt(admittance_of(medium) / (4 * KOSHI_PI)) *
                                  radiate_part(r, &wave, &arriving, room);
    }
}

koshi_status koshi_radiate_in_layers(koshi_arena *arena, const koshi_recording *recording, const koshi_run_record *run,
                                     int frequency, int threads, koshi_direction *directions, size_t count) {
    radiator r = {recording, run, frequency, directions};
    r.longest = (size_t)koshi_max(recording->orders[0], koshi_max(recording->orders[1], recording->orders[2]));
    r.stride = 6 * r.longest + KOSHI_PROFILE_LINES * koshi_line_size(&recording->mesh.axes[recording->layers.normal]);
    KOSHI_NEW(arena, r.scratch, r.stride * (size_t)threads);
    koshi_parallel_for(threads, (int64_t)count, radiate_towards, &r);
    koshi_free(arena, r.scratch);
    return KOSHI_OK;
}
