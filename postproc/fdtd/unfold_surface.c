/* A half face has the coordinate x from -1 to 1, and on the whole face that is X = (1 + x) / 2. With
 * T_n(X) = sum of c_nm T_m(x), the whole face's moments follow from the half's. Orders that the half lacks are left
 * out, which changes no far field, since exp(j kappa x) has none of them. The image adds (-1)^n as much, times its
 * parity. */
#include "postproc/fdtd/unfold_surface.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/layout/folding.h"
#include "postproc/fdtd/layered_far_field.h"

/* [n][m]: c_nm, by the recurrence T_(n+1)(X) = (1 + x) T_n(X) - T_(n-1)(X), in rows of `orders` + 1. */
static void expand_polynomials(int orders, double *c) {
    const size_t row = (size_t)orders + 1;
    c[0] = 1;
    for (int n = 0; n + 1 < orders; n++) {
        const double *now = c + n * row, weight = n ? 1 : 0.5;
        double *next = c + (n + 1) * row;
        for (int m = 0; m <= n; m++) { /* x T_m = (T_(m+1) + T_|m-1|) / 2 */
            next[m] += weight * now[m] - (n ? (now - row)[m] : 0);
            next[m + 1] += weight * now[m] / 2;
            next[m ? m - 1 : 1] += weight * now[m] / 2;
        }
    }
}

/* A moment carries the factor e_n j^n, with e_0 = 1 and otherwise 2. */
static double complex factor_of(int order) {
    static const double complex powers_of_j[4] = {1, I, -1, -I};
    return (order ? 2 : 1) * powers_of_j[order % 4];
}

typedef struct {
    const koshi_model *model;
    int axis;
    const koshi_recording *half, *whole;
    const double *expansion;
} joiner;

static void join_moments(const joiner *j, int normal, int parity, const float complex *from, float complex *to) {
    const int own = j->half->orders[j->axis], orders = j->whole->orders[j->axis];
    const int others = j->half->orders[3 - normal - j->axis];
    const bool runs_fast = j->axis == (normal + 2) % 3;
    for (int n = parity < 0; n < orders; n += 2)
        for (int m = 0; m < own && m <= n; m++) {
            const float complex weight =
                (float complex)(2 * j->expansion[(size_t)n * (orders + 1) + m] * factor_of(n) / factor_of(m));
            for (int k = 0; k < others; k++)
                to[runs_fast ? k * orders + n : n * others + k] +=
                    weight * from[runs_fast ? k * own + m : m * others + k];
        }
}

static bool crosses_layers(const koshi_recording *recording, int axis) {
    return recording->layers.strata.count && recording->layers.normal == axis;
}

/* Across layers a face keeps its samples, each times j^slot. One in the plane stands for half of its stretch. */
static void join_samples(const joiner *j, int normal, int component, const float complex *from, float complex *to) {
    const int own = j->half->orders[j->axis], slots = j->whole->orders[j->axis];
    const int others = j->half->orders[3 - normal - j->axis], parity = koshi_parity(j->model, j->axis, component);
    const bool runs_fast = j->axis == (normal + 2) % 3, is_centred = koshi_is_centred(component, j->axis);
    for (int n = 0; n < slots; n++) {
        const int offset = n - (own - 1), m = koshi_folded_index(is_centred, offset);
        const int sign = offset < 0 ? parity : offset == 0 && !is_centred ? 1 + parity : 1;
        const float complex weight = (float complex)(sign * factor_of(n + 4) / factor_of(m + 4));
        for (int k = 0; k < others; k++)
            to[runs_fast ? k * slots + n : n * others + k] = weight * from[runs_fast ? k * own + m : m * others + k];
    }
}

static koshi_status mirror_strata(koshi_arena *arena, const koshi_recording *half, koshi_recording *whole) {
    const int middle = half->mesh.axes[half->layers.normal].cells, slots = 2 * middle + 1;
    whole->layers.strata.count = slots * half->surface.frequencies.count;
    KOSHI_NEW(arena, whole->layers.strata.items, whole->layers.strata.count);
    for (int n = 0; n < whole->layers.strata.count; n++) {
        const koshi_stratum *given = half->layers.strata.items + n / slots * (middle + 1),
                            *node = given + koshi_folded_index(false, n % slots - middle),
                            *centre = given + koshi_folded_index(true, n % slots - middle);
        whole->layers.strata.items[n] = (koshi_stratum){{node->tangential[KOSHI_E], centre->tangential[KOSHI_H]},
                                                        {centre->normal[KOSHI_E], node->normal[KOSHI_H]}};
    }
    return KOSHI_OK;
}

static void unfold_face(const joiner *j, int face, const float complex *moments, float complex *out) {
    const int normal = face / 2, *orders = j->half->orders;
    for (int n = 0; n < 4 * j->half->surface.frequencies.count; n++) {
        const int field = n % 4, frequency = n / 4;
        const int component = field / 2 * 3 + (normal + 1 + field % 2) % 3,
                  parity = koshi_parity(j->model, j->axis, component);
        const float complex *from =
            moments + koshi_moment_index(j->half, normal == j->axis ? 2 * normal + 1 : face, field, frequency);
        float complex *to = out + koshi_moment_index(j->whole, face, field, frequency);
        if (normal != j->axis && crosses_layers(j->half, j->axis))
            join_samples(j, normal, component, from, to);
        else if (normal != j->axis)
            join_moments(j, normal, parity, from, to);
        for (int m = 0; normal == j->axis && m < orders[(normal + 1) % 3] * orders[(normal + 2) % 3]; m++)
            to[m] = (float)(face % 2 ? 1 : parity) * from[m];
    }
}

koshi_status koshi_unfold_surface(const koshi_model *model, int axis, const koshi_recording *half,
                                  koshi_recording *whole) {
    koshi_arena *arena = model->scope.arena;
    koshi_surface *surface = &whole->surface;
    const int middle = half->mesh.axes[axis].cells, frequencies = surface->frequencies.count;
    surface->low[axis] = middle - surface->high[axis];
    surface->high[axis] += middle;
    surface->has_face[axis][0] = surface->has_face[axis][1];
    if (frequencies == 0 || half->orders[axis] == 0)
        return KOSHI_OK;
    const double *nodes = whole->mesh.axes[axis].nodes;
    const int orders = koshi_moments_needed(koshi_top_wavenumber(half) * (nodes[surface->high[axis]] - nodes[middle]));
    whole->orders[axis] = crosses_layers(half, axis) ? 2 * middle + 1 : orders;
    if (crosses_layers(half, axis))
        KOSHI_TRY(mirror_strata(arena, half, whole));
    double *expansion;
    KOSHI_NEW(arena, expansion, (size_t)orders * (orders + 1));
    expand_polynomials(orders, expansion);
    for (int n = 0; n < whole->run_count; n++) {
        koshi_run_record *run = &whole->runs[n];
        if (!run->moments)
            continue;
        KOSHI_NEW(arena, run->moments, koshi_moment_count(whole) + KOSHI_MOMENT_SLACK);
        KOSHI_NEW(arena, run->outflow, frequencies);
        KOSHI_NEW(arena, run->extinction, frequencies);
        for (int f = 0; f < frequencies; f++) {
            run->outflow[f] = 2 * half->runs[n].outflow[f];
            run->extinction[f] = half->has_exact_wave ? 2 * half->runs[n].extinction[f] : 0;
        }
        for (int face = 0; face < 6; face++)
            if (surface->has_face[face / 2][face % 2])
                unfold_face(&(joiner){model, axis, half, whole, expansion}, face, half->runs[n].moments, run->moments);
    }
    koshi_free(arena, expansion);
    return KOSHI_OK;
}
