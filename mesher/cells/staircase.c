/* Potentials on the mesh obey the seven-point Laplacian, for charge and for each component of a steady current alike.
 * Summing that lattice's Green's function along a staircase gives its capacitance and inductance. */
#include "mesher/cells/staircase.h"

#include "common/numbers.h"

#include <math.h>
#include <stdlib.h>

#define EULER 0.5772156649

static double distance_from_line(const double point[3], const double from[3], const double direction[3]) {
    double square = 0, along = 0;
    for (int a = 0; a < 3; a++) {
        square += (point[a] - from[a]) * (point[a] - from[a]);
        along += (point[a] - from[a]) * direction[a];
    }
    return sqrt(fmax(0, square - along * along));
}

/* The shares of the way from `from` to `to` between which a line is in the mesh. */
static void clip(const koshi_mesh *mesh, const double from[3], const double to[3], double shares[2]) {
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        if (fabs(to[a] - from[a]) < koshi_mesh_slack(mesh)) {
            shares[1] = koshi_within_mesh(mesh, a, from[a]) ? shares[1] : -1;
            continue;
        }
        const double low = (axis->nodes[0] - from[a]) / (to[a] - from[a]),
                     high = (axis->nodes[axis->cells] - from[a]) / (to[a] - from[a]);
        shares[0] = fmax(shares[0], fmin(low, high));
        shares[1] = fmin(shares[1], fmax(low, high));
    }
}

koshi_status koshi_lay_path(koshi_arena *arena, const koshi_mesh *mesh, const double from[3], const double to[3],
                            koshi_solid *solid) {
    const double length = koshi_distance(from, to);
    double shares[2] = {0, 1}, direction[3];
    int node[3], last[3];
    clip(mesh, from, to, shares);
    if (shares[0] >= shares[1] || length == 0)
        return KOSHI_OK;
    for (int a = 0; a < 3; a++) {
        direction[a] = (to[a] - from[a]) / length;
        node[a] = koshi_nearest(&mesh->axes[a], false, from[a] + shares[0] * (to[a] - from[a]));
        last[a] =
            koshi_nearest(&mesh->axes[a], false, shares[1] == 1 ? to[a] : from[a] + shares[1] * (to[a] - from[a]));
        solid->steps += abs(last[a] - node[a]);
    }
    KOSHI_NEW(arena, solid->path, solid->steps + 1);
    for (int step = 0; step <= solid->steps; step++) {
        double *point = solid->path[step], least = INFINITY;
        int best = 0;
        for (int a = 0; a < 3; a++) {
            point[a] = mesh->axes[a].nodes[node[a]];
            solid->low[a] = fmin(solid->low[a], point[a]);
            solid->high[a] = fmax(solid->high[a], point[a]);
        }
        for (int a = 0; a < 3; a++) {
            double next[3] = {point[0], point[1], point[2]};
            next[a] = mesh->axes[a].nodes[node[a] + (last[a] > node[a]) - (last[a] < node[a])];
            /* Ties, as at 45 degrees, all go the same way: rounding would mix stairs of two shapes. */
            if (node[a] != last[a] && distance_from_line(next, from, direction) < (1 - 1e-6) * least)
                least = distance_from_line(next, from, direction), best = a;
        }
        node[best] += last[best] > node[best] ? 1 : -1;
    }
    return KOSHI_OK;
}

enum { NEAR = 6, MOST_STEPS = 600 };

typedef struct {
    const double *cell;
    double near[NEAR][NEAR][NEAR];
} green;

/* exp(-x) I_n(x): the chance that a walk of x random steps on average ends n away. */
static void walk_chances(double x, double chances[NEAR]) {
    enum { ANGLES = 24 };
    for (int n = 0; n < NEAR; n++)
        chances[n] = x < 40 ? 0 : exp((1 - 4.0 * n * n) / (8 * x)) / sqrt(2 * KOSHI_PI * x);
    for (int k = 0; k < ANGLES && x < 40; k++) {
        const double angle = KOSHI_PI * (k + 0.5) / ANGLES, weight = exp(x * (cos(angle) - 1)) / ANGLES;
        for (int n = 0; n < NEAR; n++)
            chances[n] += weight * cos(n * angle);
    }
}

/* The Green's function is the heat kernel summed over all time. */
static void tabulate_green(green *g, double smallest, double largest) {
    const double first = 1e-5 * smallest * smallest, step = 0.5, volume = g->cell[0] * g->cell[1] * g->cell[2];
    const int count = (int)(log(1e3 * largest * largest / first) / step);
    const double tail = 2 / (pow(4 * KOSHI_PI, 1.5) * sqrt(first * exp(step * (count - 0.5))));
    const int none[3] = {0, 0, 0}, all[3] = {NEAR, NEAR, NEAR};
    for (int k = 0; k < count; k++) {
        const double time = first * exp(step * k);
        double chances[3][NEAR];
        for (int a = 0; a < 3; a++)
            walk_chances(2 * time / (g->cell[a] * g->cell[a]), chances[a]);
        KOSHI_FOR_BOX (n, none, all)
            g->near[n[0]][n[1]][n[2]] +=
                chances[0][n[0]] * chances[1][n[1]] * chances[2][n[2]] * time * step / volume + tail / count;
    }
}

typedef struct {
    int at[3], axis; /* a node, and the edge that leaves it */
    double along;    /* the node's distance along the wire */
} stair;

static double potential(const green *g, const stair *p, const stair *q, double window) {
    const int n[3] = {abs(p->at[0] - q->at[0]), abs(p->at[1] - q->at[1]), abs(p->at[2] - q->at[2])};
    const double apart = (p->along - q->along) / window;
    return exp(-apart * apart) *
           (n[0] < NEAR && n[1] < NEAR && n[2] < NEAR
                ? g->near[n[0]][n[1]][n[2]]
                : 1 / (4 * KOSHI_PI * hypot(n[0] * g->cell[0], hypot(n[1] * g->cell[1], n[2] * g->cell[2]))));
}

static int climb(const double direction[3], const double cell[3], double length, stair *stairs) {
    int count = 0;
    for (stair here = {{0}}; count < MOST_STEPS && here.along < length;) {
        double least = INFINITY;
        for (int a = 0; a < 3; a++) {
            double next[3] = {here.at[0] * cell[0], here.at[1] * cell[1], here.at[2] * cell[2]};
            next[a] += cell[a];
            const double distance = distance_from_line(next, (double[]){0, 0, 0}, direction);
            if (direction[a] > 0 && distance < least)
                least = distance, here.axis = a;
        }
        stairs[count++] = here;
        here.at[here.axis]++;
        here.along += cell[here.axis] * direction[here.axis];
    }
    return count;
}

/* Adds the samples next to one stair: the capacitance of its node's free edges, and the inductance of its edge's
 * faces. A face inside a corner serves two edges. */
static void add_shell(const stair *s, const double cell[3], double sums[2]) {
    const double volume = cell[0] * cell[1] * cell[2];
    double reluctance = 0;
    for (int a = 0; a < 3; a++) {
        sums[0] += (2 - (a == s->axis) - (a == s[-1].axis)) * volume / (cell[a] * cell[a]);
        const int normal = 3 - a - s->axis;
        if (a != s->axis)
            reluctance += (2 + (a == s[-1].axis) + (a == s[1].axis)) * cell[normal] * cell[normal] / volume;
    }
    sums[1] += 1 / reluctance;
}

koshi_staircase koshi_measure_staircase(const double direction[3], const double cell[3]) {
    const double largest = fmax(cell[0], fmax(cell[1], cell[2])), window = 4 * largest;
    const double rising[3] = {fabs(direction[0]), fabs(direction[1]), fabs(direction[2])};
    green g = {cell};
    stair stairs[MOST_STEPS];
    tabulate_green(&g, fmin(cell[0], fmin(cell[1], cell[2])), largest);
    const int count = climb(rising, cell, 12 * window, stairs), first = count / 4, end = count - count / 4;
    double energy[2] = {0, 0}, shell[2] = {0, 0}, charge = 0, current = 0;
    for (const stair *p = stairs + first; p < stairs + end; p++) {
        const double own_charge = (p[1].along - p[-1].along) / 2;
        for (const stair *q = stairs + 1; q + 1 < stairs + count; q++) {
            const double mutual = potential(&g, p, q, window);
            energy[0] += own_charge * (q[1].along - q[-1].along) / 2 * mutual;
            energy[1] += p->axis == q->axis ? cell[p->axis] * cell[p->axis] * mutual : 0;
        }
        add_shell(p, cell, shell);
        charge += own_charge;
        current += p[1].along - p->along;
    }
    /* Through the same window, a round wire has the energy (ln(2 window / radius) - EULER / 2) / 2 pi. */
    return (koshi_staircase){{2 * window * exp(-EULER / 2 - 2 * KOSHI_PI * energy[0] / charge),
                              2 * window * exp(-EULER / 2 - 2 * KOSHI_PI * energy[1] / current)},
                             {shell[0] / charge, current / shell[1]}};
}
