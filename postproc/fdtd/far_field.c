#include "postproc/fdtd/far_field.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "postproc/fdtd/layered_far_field.h"
#include "postproc/fdtd/product.h"

#include <math.h>
#include <string.h>

enum { GROUP = 8 }; /* directions in one product */

int koshi_moments_needed(double kappa) {
    return (int)fmin(KOSHI_MOST_MOMENTS, ceil(fabs(kappa) + 5 * cbrt(fabs(kappa))) + 5);
}

size_t koshi_moment_index(const koshi_recording *recording, int face, int field, int frequency) {
    const size_t frequencies = (size_t)recording->surface.frequencies.count;
    size_t index = 0;
    for (int earlier = 0; earlier <= face && earlier < 6; earlier++) {
        const size_t size =
            (size_t)recording->orders[(earlier / 2 + 1) % 3] * (size_t)recording->orders[(earlier / 2 + 2) % 3];
        if (recording->surface.has_face[earlier / 2][earlier % 2])
            index += size * (earlier < face ? 4 * frequencies : (size_t)field * frequencies + (size_t)frequency);
    }
    return index;
}

/* By Miller's downward recurrence. */
int koshi_bessel_row(double x, int count, float *out) {
    const int needed = koshi_min(count, koshi_moments_needed(x));
    memset(out, 0, (size_t)count * sizeof *out);
    if (fabs(x) < 1e-9) {
        out[0] = 1;
        return 1;
    }
    double values[KOSHI_MOST_MOMENTS + 10], sum = 0;
    const int top = koshi_moments_needed(x) + 8;
    values[top + 1] = 0;
    values[top] = 1e-100;
    for (int n = top; n > 0; n--) {
        values[n - 1] = 2 / x * n * values[n] - values[n + 1];
        sum += n % 2 ? 0 : 2 * values[n];
    }
    sum += values[0];
    for (int n = 0; n < needed; n++)
        out[n] = (float)(values[n] / sum);
    return needed;
}

typedef struct {
    const koshi_mesh *mesh;
    const koshi_recording *recording;
    const koshi_run_record *run;
    int frequency;
    bool with_periodic_faces;
    double wavenumber;
    int mirror[3]; /* the side of each axis whose wall makes an image, or -1 */
    koshi_direction *directions;
    size_t count;
    float *scratch;
    size_t stride; /* of the scratch matrices */
} radiator;

/* P = the integral of n x h, and Q that of E x n, against exp(j k r . x). */
typedef struct {
    double towards[3];
    double complex p[3], q[3];
} potentials;

static double surface_edge(const radiator *r, int a, int side) {
    return r->mesh->axes[a].nodes[side ? r->recording->surface.high[a] : r->recording->surface.low[a]];
}

/* On a face, h is the mean of the samples half a cell to each side, and so too small by (k_normal width)^2 / 8 for a
 * plane wave. That imbalance with E would send a share of each wave straight back. This is the share for a wave along
 * the normal. */
static double loss_by_averaging(const radiator *r, int a, int side) {
    const koshi_axis *axis = &r->mesh->axes[a];
    const int node = side ? r->recording->surface.high[a] : r->recording->surface.low[a];
    const double square = koshi_wrapped_width(axis, node - 1) * koshi_wrapped_width(axis, node);
    return r->recording->restores_h ? r->wavenumber * r->wavenumber * square / 8 : 0;
}

static void integrate_faces(const radiator *r, potentials group[GROUP], float *scratch) {
    koshi_product_code *product = KOSHI_SIMD_PICK(koshi_product);
    const int *orders = r->recording->orders;
    const koshi_matrix partial = {scratch + 3 * GROUP * r->stride, r->stride};
    koshi_matrix bessel[3];
    int used[3] = {0, 0, 0};
    for (int a = 0; a < 3; a++) {
        bessel[a] = (koshi_matrix){scratch + a * GROUP * r->stride, r->stride};
        for (int d = 0; d < GROUP; d++)
            used[a] = koshi_max(used[a], koshi_bessel_row(r->wavenumber * group[d].towards[a] *
                                                              (surface_edge(r, a, 1) - surface_edge(r, a, 0)) / 2,
                                                          orders[a], bessel[a].values + d * r->stride));
    }
    for (int face = 0; face < 6; face++) {
        const int u = face / 2, v = (u + 1) % 3, w = (u + 2) % 3;
        if (!r->recording->surface.has_face[u][face % 2] ||
            (r->mesh->axes[u].wall[0] == KOSHI_WALL_PERIODIC && !r->with_periodic_faces))
            continue;
        const double lost = loss_by_averaging(r, u, face % 2);
        double complex outward[GROUP]; /* the phase of the face's centre, with the sign of its normal */
        for (int d = 0; d < GROUP; d++) {
            double path = 0;
            for (int a = 0; a < 3; a++)
                path += group[d].towards[a] *
                        (a == u ? surface_edge(r, a, face % 2) : (surface_edge(r, a, 0) + surface_edge(r, a, 1)) / 2);
            outward[d] = (face % 2 ? 1 : -1) * cexp(I * r->wavenumber * path);
        }
        for (int field = 0; field < 4; field++) {
            float *moments = (float *)(r->run->moments + koshi_moment_index(r->recording, face, field, r->frequency));
            product(partial, bessel[v], (koshi_matrix){moments, 2 * (size_t)orders[w]}, GROUP, used[v], 2 * used[w]);
            for (int d = 0; d < GROUP; d++) {
                const float *row = partial.values + d * r->stride, *weights = bessel[w].values + d * r->stride;
                double real = 0, imaginary = 0;
                for (int n = 0; n < used[w]; n++) {
                    real += weights[n] * row[2 * n];
                    imaginary += weights[n] * row[2 * n + 1];
                }
                const double gain = field < 2 ? 1 : 1 + lost * group[d].towards[u] * group[d].towards[u];
                /* E_v, E_w, h_v, h_w give -Q_w, Q_v, P_w, -P_v. */
                (field < 2 ? group[d].q : group[d].p)[field % 2 ? v : w] +=
                    (field % 3 ? gain : -gain) * outward[d] * (real + I * imaginary);
            }
        }
    }
}

/* Adds the field of the surface's image in the walls whose bits are set in `image`. */
static void add_image(const radiator *r, int image, koshi_direction *directions, int count, float *scratch) {
    potentials group[GROUP] = {{{0}}};
    double basis[GROUP][3][3];
    for (int d = 0; d < count; d++) {
        koshi_spherical_basis(directions[d].theta, directions[d].phi, basis[d]);
        for (int a = 0; a < 3; a++)
            group[d].towards[a] = image >> a & 1 ? -basis[d][0][a] : basis[d][0][a];
    }
    integrate_faces(r, group, scratch);
    for (int d = 0; d < count; d++) {
        double complex scale = -I * r->wavenumber / sqrt(4 * KOSHI_PI);
        for (int a = 0; a < 3; a++) {
            if (r->mirror[a] >= 0 && basis[d][0][a] * (2 * r->mirror[a] - 1) > 0)
                scale = 0; /* behind the wall */
            if (!(image >> a & 1))
                continue;
            scale *= cexp(2 * I * r->wavenumber * basis[d][0][a] * surface_edge(r, a, r->mirror[a]));
            for (int b = 0; b < 3; b++) /* a conductor reverses tangential P and normal Q */
                ((a != b) == (r->mesh->axes[a].wall[r->mirror[a]] == KOSHI_WALL_PEC) ? group[d].p : group[d].q)[b] *=
                    -1;
        }
        for (int a = 0; a < 3; a++) {
            directions[d].field[0] += scale * (group[d].p[a] * basis[d][1][a] + group[d].q[a] * basis[d][2][a]);
            directions[d].field[1] += scale * (group[d].p[a] * basis[d][2][a] - group[d].q[a] * basis[d][1][a]);
        }
    }
}

static void radiate_group(void *context, int64_t number, int thread) {
    const radiator *r = context;
    const size_t first = (size_t)number * GROUP;
    const unsigned saved = koshi_flush_subnormals();
    for (int image = 0; image < 8; image++) {
        bool exists = true;
        for (int a = 0; a < 3; a++)
            exists = exists && (r->mirror[a] >= 0 || !(image >> a & 1));
        if (exists)
            add_image(r, image, r->directions + first, (int)(r->count - first < GROUP ? r->count - first : GROUP),
                      r->scratch + 4 * GROUP * r->stride * (size_t)thread);
    }
    koshi_restore_subnormals(saved);
}

koshi_status koshi_radiate(koshi_arena *arena, const koshi_recording *recording, const koshi_run_record *run,
                           int frequency, bool with_periodic_faces, int threads, koshi_direction *directions,
                           size_t count) {
    if (recording->layers.strata.count)
        return koshi_radiate_in_layers(arena, recording, run, frequency, threads, directions, count);
    radiator r = {&recording->mesh,
                  recording,
                  run,
                  frequency,
                  with_periodic_faces,
                  2 * KOSHI_PI * recording->surface.frequencies.values[frequency] / KOSHI_C0,
                  .directions = directions,
                  .count = count};
    for (int a = 0; a < 3; a++) {
        const bool low = koshi_wall_reflects(recording->mesh.axes[a].wall[0]),
                   high = koshi_wall_reflects(recording->mesh.axes[a].wall[1]);
        r.mirror[a] = low == high ? -1 : high;
    }
    r.stride = (size_t)koshi_round_up(
        2 * koshi_max(recording->orders[0], koshi_max(recording->orders[1], recording->orders[2])),
        KOSHI_PRODUCT_COLUMNS);
    KOSHI_NEW(arena, r.scratch, 4 * GROUP * r.stride * (size_t)threads);
    koshi_parallel_for(threads, koshi_divide_up((int64_t)count, GROUP), radiate_group, &r);
    koshi_free(arena, r.scratch);
    return KOSHI_OK;
}
