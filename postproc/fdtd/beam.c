#include "postproc/fdtd/beam.h"

#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/sphere.h"

/* A lobe further down than this is the far field's own rounding error. */
static const double FAINTEST = 1e-8;

typedef struct {
    const koshi_answers *answers;
    koshi_arena *scratch;
    const koshi_run_record *record;
    int recorded;  /* the frequency's place on the surface */
    double radius; /* electrical */
} radiator;

static koshi_status radiate(const radiator *r, koshi_direction *directions, int count) {
    return koshi_radiate(r->scratch, r->answers->recording, r->record, r->recorded, true,
                         count > 64 ? r->answers->threads : 1, directions, (size_t)count);
}

/* The direction `angle` degrees from another, on the great circle that leaves it `bearing` degrees from theta's unit
 * vector towards phi's. */
static koshi_direction moved(const koshi_direction *from, double bearing, double angle) {
    double basis[3][3], to[3];
    koshi_spherical_basis(from->theta, from->phi, basis);
    for (int a = 0; a < 3; a++)
        to[a] = cos(angle * KOSHI_DEGREE) * basis[0][a] +
                sin(angle * KOSHI_DEGREE) *
                    (cos(bearing * KOSHI_DEGREE) * basis[1][a] + sin(bearing * KOSHI_DEGREE) * basis[2][a]);
    return (koshi_direction){atan2(hypot(to[0], to[1]), to[2]) / KOSHI_DEGREE, atan2(to[1], to[0]) / KOSHI_DEGREE};
}

static double degrees_between(const koshi_direction *a, const koshi_direction *b) {
    double first[3][3], second[3][3];
    koshi_spherical_basis(a->theta, a->phi, first);
    koshi_spherical_basis(b->theta, b->phi, second);
    return 2 * asin(fmin(1, koshi_distance(first[0], second[0]) / 2)) / KOSHI_DEGREE;
}

/* Compass search for the top of a lobe, with steps that start at `reach` degrees. It does not wander along a ring of
 * equal directions. */
static koshi_status climb(const radiator *r, double reach, koshi_direction *top) {
    enum { BEARINGS = 8, HALVINGS = 4, MOST_MOVES = 40 };
    for (int halvings = 0, moves = 0; halvings < HALVINGS && moves < MOST_MOVES;) {
        koshi_direction around[BEARINGS], *best = around;
        for (int b = 0; b < BEARINGS; b++)
            around[b] = moved(top, 360.0 * b / BEARINGS, ldexp(reach, -halvings));
        KOSHI_TRY(radiate(r, around, BEARINGS));
        for (int b = 1; b < BEARINGS; b++)
            best = koshi_total_power(&around[b]) > koshi_total_power(best) ? &around[b] : best;
        const bool rises = koshi_total_power(best) > (1 + 1e-4) * koshi_total_power(top);
        *top = rises ? *best : *top;
        moves += rises;
        halvings += !rises;
    }
    return KOSHI_OK;
}

/* Power at even steps round a circle. */
typedef struct {
    double *powers;
    int count; /* even */
} circle;

static double power_at(const circle *c, int n) {
    return c->powers[(n % c->count + c->count) % c->count];
}

/* `bearing` names a great circle through `start`; NaN is the circle of constant theta. */
static koshi_status trace_circle(const radiator *r, const koshi_direction *start, double bearing, circle *out) {
    enum { SAMPLES_IN_LOBE = 8 };
    koshi_direction *directions;
    out->count = 2 * (int)fmax(90, fmin(1e4, SAMPLES_IN_LOBE * r->radius));
    KOSHI_NEW(r->scratch, directions, out->count);
    KOSHI_NEW(r->scratch, out->powers, out->count);
    for (int n = 0; n < out->count; n++) {
        const double angle = 360.0 * n / out->count;
        directions[n] =
            isnan(bearing) ? (koshi_direction){start->theta, start->phi + angle} : moved(start, bearing, angle);
    }
    KOSHI_TRY(radiate(r, directions, out->count));
    for (int n = 0; n < out->count; n++)
        out->powers[n] = koshi_total_power(&directions[n]);
    return KOSHI_OK;
}

/* The top of the parabola through a maximum and its neighbours, unless a ground plane cuts the lobe off there. */
static double top_of(const circle *c, int n) {
    const double before = power_at(c, n - 1), here = power_at(c, n), after = power_at(c, n + 1),
                 bend = before - 2 * here + after;
    return bend < 0 && here >= fmax(before, after) && fmin(before, after) > 0
               ? here - pow(after - before, 2) / (8 * bend)
               : here;
}

static double half_power_width(const circle *c, int peak) {
    const double half = top_of(c, peak) / 2;
    double steps = 0;
    for (int side = -1; side <= 1; side += 2) {
        int n = 1;
        while (n < c->count && power_at(c, peak + side * n) >= half)
            n++;
        if (n == c->count)
            return NAN;
        const double inside = power_at(c, peak + side * (n - 1)), outside = power_at(c, peak + side * n);
        steps += n - 1 + (outside > 0 ? (inside - half) / (inside - outside) : 0);
    }
    return 360 * steps / c->count;
}

static double over_peak_db(double power, double peak) {
    return power > FAINTEST * peak ? koshi_decibels(power / peak) : NAN;
}

/* Whether power stays at `level` or above from one sample to another, either way round. */
static bool are_joined(const circle *c, int from, int to, double level) {
    for (int side = -1; side <= 1; side += 2)
        for (int n = from; power_at(c, n) >= level; n += side)
            if ((n - to) % c->count == 0)
                return true;
    return false;
}

static koshi_status measure_cut(const radiator *r, const koshi_output *output, koshi_beam *out) {
    const bool along_theta = output->form == KOSHI_PATTERN_PHI_CUT;
    const koshi_direction start = along_theta ? (koshi_direction){0, output->phi} : (koshi_direction){output->theta, 0};
    circle c;
    KOSHI_TRY(trace_circle(r, &start, along_theta ? 0 : NAN, &c));
    int peak = 0;
    for (int n = 1; n < c.count; n++)
        peak = c.powers[n] > c.powers[peak] ? n : peak;
    const double top = top_of(&c, peak);
    out->width[!along_theta] = half_power_width(&c, peak);
    out->front_to_back_db = -over_peak_db(power_at(&c, peak + c.count / 2), top);
    double sidelobe = 0;
    for (int n = peak + 1; n < peak + c.count; n++)
        if (power_at(&c, n) > power_at(&c, n - 1) && power_at(&c, n) >= power_at(&c, n + 1) &&
            !are_joined(&c, peak, n, top / 2) && !are_joined(&c, n, peak + c.count / 2, power_at(&c, n) / 2))
            sidelobe = fmax(sidelobe, top_of(&c, n));
    out->sidelobe_db = over_peak_db(sidelobe, top);
    return KOSHI_OK;
}

/* Directions at even steps of theta and phi, both poles included. */
typedef struct {
    koshi_direction *directions;
    int rows, columns;
    bool *taken; /* belongs to the front or the back lobe */
    int *stack;
} sphere_grid;

static double grid_power(const sphere_grid *g, int n) {
    return koshi_total_power(&g->directions[n]);
}

/* One of the eight round a direction, or itself at a pole. */
static int neighbour(const sphere_grid *g, int n, int which) {
    const int place = which + (which >= 4), row = koshi_clamp(n / g->columns + place / 3 - 1, 0, g->rows - 1);
    return row * g->columns + (n % g->columns + place % 3 - 1 + g->columns) % g->columns;
}

static int nearest_on_grid(const sphere_grid *g, const koshi_direction *d) {
    int nearest = 0;
    const int row = (int)lround(acos(cos(d->theta * KOSHI_DEGREE)) / KOSHI_PI * (g->rows - 1));
    for (int column = 1; column < g->columns; column++)
        if (degrees_between(d, &g->directions[row * g->columns + column]) <
            degrees_between(d, &g->directions[row * g->columns + nearest]))
            nearest = column;
    return row * g->columns + nearest;
}

/* Marks all that is joined to a direction by powers of `level` or more. */
static void flood(const sphere_grid *g, int start, double level) {
    g->taken[g->stack[0] = start] = true;
    for (int depth = 1; depth > 0;) {
        const int here = g->stack[--depth];
        for (int which = 0; which < 8; which++) {
            const int next = neighbour(g, here, which);
            if (!g->taken[next] && grid_power(g, next) >= level)
                g->taken[g->stack[depth++] = next] = true;
        }
    }
}

static koshi_status sample_grid(const radiator *r, sphere_grid *g) {
    const int intervals = 2 * (int)fmax(9, fmin(360, ceil(r->radius))); /* two in each lobe */
    *g = (sphere_grid){.rows = intervals + 1, .columns = 2 * intervals};
    const int count = g->rows * g->columns;
    KOSHI_NEW(r->scratch, g->directions, count);
    KOSHI_NEW(r->scratch, g->taken, count);
    KOSHI_NEW(r->scratch, g->stack, count);
    for (int n = 0; n < count; n++) {
        const int row = n / g->columns;
        g->directions[n] = (koshi_direction){180.0 * row / intervals, 180.0 * (n % g->columns) / intervals};
    }
    return radiate(r, g->directions, count);
}

/* The grid's strongest maximum that is not yet taken, or -1. */
static int next_lobe(const sphere_grid *g) {
    int best = -1;
    for (int n = 0; n < g->rows * g->columns; n++) {
        bool is_top = !g->taken[n] && grid_power(g, n) > (best < 0 ? 0 : grid_power(g, best));
        for (int which = 0; which < 8 && is_top; which++)
            is_top = grid_power(g, neighbour(g, n, which)) <= grid_power(g, n);
        best = is_top ? n : best;
    }
    return best;
}

/* The grid can miss a lobe's top by over a decibel, so several are climbed. */
static koshi_status find_sidelobe(const radiator *r, const sphere_grid *g, const koshi_direction *back, double *power) {
    enum { MOST_CLIMBED = 6 };
    const double step = 180.0 / (g->rows - 1);
    *power = 0;
    for (int climbed = 0, n; climbed < MOST_CLIMBED && (n = next_lobe(g)) >= 0 && 2 * grid_power(g, n) > *power;
         climbed++) {
        koshi_direction top = g->directions[n];
        KOSHI_TRY(climb(r, step / 2, &top));
        const bool is_new = !g->taken[nearest_on_grid(g, &top)], was_taken = g->taken[nearest_on_grid(g, back)];
        flood(g, n, koshi_total_power(&top) / 2);
        if (is_new && (was_taken || !g->taken[nearest_on_grid(g, back)]))
            *power = fmax(*power, koshi_total_power(&top));
    }
    return KOSHI_OK;
}

static koshi_status measure_sphere(const radiator *r, const koshi_direction *strongest, koshi_beam *out) {
    sphere_grid g;
    koshi_direction peak = {strongest->theta, strongest->phi};
    KOSHI_TRY(sample_grid(r, &g));
    KOSHI_TRY(radiate(r, &peak, 1));
    for (int n = 0; n < g.rows * g.columns; n++) /* of equals, the one that the tables name */
        peak = grid_power(&g, n) > 1.01 * koshi_total_power(&peak) ? g.directions[n] : peak;
    KOSHI_TRY(climb(r, 90.0 / (g.rows - 1), &peak));
    const double top = koshi_total_power(&peak);
    const koshi_direction back = moved(&peak, 0, 180);
    for (int across = 0; across < 2; across++) {
        circle c;
        KOSHI_TRY(trace_circle(r, &peak, 90 * across, &c));
        out->width[across] = half_power_width(&c, 0);
        out->front_to_back_db = -over_peak_db(c.powers[c.count / 2], top);
    }
    double sidelobe;
    flood(&g, nearest_on_grid(&g, &peak), top / 2);
    KOSHI_TRY(find_sidelobe(r, &g, &back, &sidelobe));
    out->sidelobe_db = over_peak_db(sidelobe, top);
    return KOSHI_OK;
}

koshi_status koshi_measure_beams(const koshi_answers *answers, koshi_far_pattern *pattern) {
    const koshi_output *output = pattern->output;
    KOSHI_NEW(answers->arena, pattern->beams, output->frequencies.count);
    for (int f = 0; f < output->frequencies.count; f++) {
        const double frequency = output->frequencies.values[f];
        koshi_beam *beam = &pattern->beams[f];
        *beam = (koshi_beam){{NAN, NAN}, NAN, NAN};
        if (output->form == KOSHI_PATTERN_DIRECTION || !(koshi_total_power(koshi_strongest(pattern, f)) > 0))
            continue;
        koshi_arena scratch = {.diag = answers->arena->diag};
        const radiator r = {answers, &scratch, pattern->record,
                            koshi_find_frequency(&answers->recording->surface.frequencies, frequency),
                            koshi_electrical_radius(answers->recording, frequency)};
        const koshi_status status = output->form == KOSHI_PATTERN_SPHERE
                                        ? measure_sphere(&r, koshi_strongest(pattern, f), beam)
                                        : measure_cut(&r, output, beam);
        koshi_arena_release(&scratch);
        KOSHI_TRY(status);
    }
    return KOSHI_OK;
}
