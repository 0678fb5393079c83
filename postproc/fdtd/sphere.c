#include "postproc/fdtd/sphere.h"

#include "postproc/fdtd/layered_far_field.h"

#include <string.h>

double koshi_electrical_radius(const koshi_recording *recording, double frequency) {
    double extent[3];
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &recording->mesh.axes[a];
        const bool has_image = koshi_wall_reflects(axis->wall[0]) != koshi_wall_reflects(axis->wall[1]);
        extent[a] =
            (1 + has_image) * (axis->nodes[recording->surface.high[a]] - axis->nodes[recording->surface.low[a]]);
    }
    const int recorded = koshi_find_frequency(&recording->surface.frequencies, frequency);
    double index = 1;
    for (int side = 0; side < 2 && recording->layers.strata.count && recorded >= 0; side++)
        index = fmax(index, koshi_far_index(recording, recorded, side));
    return KOSHI_PI * frequency / KOSHI_C0 * index * koshi_norm(extent);
}

/* Node `index` of the Gauss-Legendre rule on [0, 1], by Newton's method on the polynomial's recurrence. */
static double gauss_node(int count, int index, double *weight) {
    double x = cos(KOSHI_PI * (index + 0.75) / (count + 0.5)), slope = 1;
    for (int round = 0; round < 6; round++) {
        double before = 1, now = x;
        for (int n = 2; n <= count; n++) {
            const double next = ((2 * n - 1) * x * now - (n - 1) * before) / n;
            before = now;
            now = next;
        }
        slope = count * (x * now - before) / (x * x - 1);
        x -= now / slope;
    }
    *weight = 1 / ((1 - x * x) * slope * slope);
    return (1 - x) / 2;
}

koshi_status koshi_make_sphere_rule(koshi_arena *arena, const koshi_recording *recording, double frequency,
                                    koshi_sphere_rule *out) {
    const int least = recording->layers.strata.count ? 18 : 6; /* layers give a pattern cusps */
    /* Power varies as exp(2 j k R angle) at the fastest, which over a right angle takes pi k R / 4 points. */
    const int order = (int)fmin(400, KOSHI_PI / 4 * koshi_electrical_radius(recording, frequency) + least);
    double *nodes, *weights;
    KOSHI_NEW(arena, nodes, order);
    KOSHI_NEW(arena, weights, order);
    for (int n = 0; n < order; n++)
        nodes[n] = gauss_node(order, n, &weights[n]);
    *out = (koshi_sphere_rule){0};
    KOSHI_NEW(arena, out->directions, 8 * order * order);
    KOSHI_NEW(arena, out->shares, 8 * order * order);
    for (int t = 0; t < 2 * order; t++)
        for (int p = 0; p < 4 * order; p++) {
            const int half = t / order, quarter = p / order;
            const double theta = 90 * (half + nodes[t % order]);
            out->directions[out->count] = (koshi_direction){theta, 90 * (quarter + nodes[p % order])};
            out->shares[out->count++] =
                KOSHI_PI / 16 * weights[t % order] * weights[p % order] * sin(theta * KOSHI_DEGREE);
        }
    return KOSHI_OK;
}

koshi_status koshi_sample_sphere(const koshi_answers *answers, koshi_arena *arena, const koshi_run_record *run,
                                 double frequency, const koshi_sphere_rule *rule, koshi_direction **out) {
    KOSHI_NEW(arena, *out, rule->count);
    memcpy(*out, rule->directions, rule->count * sizeof **out);
    return koshi_radiate(arena, answers->recording, run,
                         koshi_find_frequency(&answers->recording->surface.frequencies, frequency), true,
                         answers->threads, *out, rule->count);
}

double complex koshi_sphere_product(const koshi_sphere_rule *rule, const koshi_direction *first,
                                    const koshi_direction *second) {
    double complex sum = 0;
    for (size_t d = 0; d < rule->count; d++)
        sum += rule->shares[d] *
               (first[d].field[0] * conj(second[d].field[0]) + first[d].field[1] * conj(second[d].field[1]));
    return sum;
}

/* Round a small model the flow is what little is left of a far larger reactive one, and takes all its errors. */
static bool is_small_in_open_space(const koshi_answers *answers, double frequency) {
    bool is_open = !answers->model->openfdtd;
    for (int a = 0; a < 3; a++)
        is_open = is_open && koshi_min(answers->recording->mesh.axes[a].wall[0],
                                       answers->recording->mesh.axes[a].wall[1]) <= KOSHI_WALL_PML;
    return is_open && koshi_electrical_radius(answers->recording, frequency) < 0.7;
}

koshi_status koshi_radiated_power(const koshi_answers *answers, const koshi_run_record *run, int recorded,
                                  double *out) {
    const koshi_recording *recording = answers->recording;
    const double frequency = recording->surface.frequencies.values[recorded];
    *out = run->outflow[recorded];
    if (recording->layers.strata.count ? recording->layers.is_cell : !is_small_in_open_space(answers, frequency))
        return KOSHI_OK;
    koshi_arena scratch = {.diag = answers->arena->diag};
    koshi_sphere_rule rule;
    koshi_direction *field = NULL;
    koshi_status status = koshi_make_sphere_rule(&scratch, recording, frequency, &rule);
    status = status == KOSHI_OK ? koshi_sample_sphere(answers, &scratch, run, frequency, &rule, &field) : status;
    *out = status == KOSHI_OK ? creal(koshi_sphere_product(&rule, field, field)) : NAN;
    koshi_arena_release(&scratch);
    return status;
}
