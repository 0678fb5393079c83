#include "postproc/fdtd/mass_average.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "postproc/fdtd/interior.h"

#include <stdlib.h>

enum { MASS, VOLUME, POWER, QUANTITIES };
typedef enum { ENDS, MIRRORS, REPEATS } ending;

typedef struct {
    const double *nodes;
    int cells;
    ending ends[2];
} grid_axis;

typedef struct {
    const koshi_sar_request *request;
    grid_axis axes[3];
    double (*below)[QUANTITIES]; /* [node]: what lies below it on all three axes, a summed-volume table */
    float *sides;                /* [cell]: of its valid cube, or 0 */
    float *averages;
    bool at_surface; /* step 3 */
} averager;

/* An integral over a stretch of one axis, as weights on that axis's running sums. */
typedef struct {
    int count, nodes[5];
    double weights[5];
} stretch;

static int cell_holding(const grid_axis *axis, double position) {
    int low = 0;
    for (int high = axis->cells; high - low > 1;)
        *(axis->nodes[(low + high) / 2] <= position ? &low : &high) = (low + high) / 2;
    return low;
}

/* Adds `sign` times the integral from the first node up to a position. Entry 0 weighs the whole axis. */
static void add_end(const grid_axis *axis, double position, double sign, stretch *s) {
    const double first = axis->nodes[0], last = axis->nodes[axis->cells];
    if (axis->ends[0] != ENDS && axis->ends[1] != ENDS) {
        const int lengths = axis->ends[0] == MIRRORS ? 2 : 1;
        const double periods = floor((position - first) / (last - first) / lengths);
        position -= periods * lengths * (last - first);
        s->weights[0] += sign * periods * lengths;
    }
    if (position < first && axis->ends[0] == MIRRORS) {
        position = 2 * first - position;
        sign = -sign;
    } else if (position > last && axis->ends[1] == MIRRORS) {
        position = 2 * last - position;
        s->weights[0] += 2 * sign;
        sign = -sign;
    }
    const int cell = cell_holding(axis, position);
    const double share = fmin(1, fmax(0, (position - axis->nodes[cell]) / (axis->nodes[cell + 1] - axis->nodes[cell])));
    for (int side = 0; side < 2; side++) {
        s->nodes[s->count] = cell + side;
        s->weights[s->count++] = sign * (side ? share : 1 - share);
    }
}

static size_t node_index(const averager *g, int x, int y, int z) {
    return ((size_t)x * (size_t)(g->axes[1].cells + 1) + (size_t)y) * (size_t)(g->axes[2].cells + 1) + (size_t)z;
}

typedef struct {
    double low[3], high[3];
} box;

typedef struct {
    double of[QUANTITIES];
} contents;

/* Exact for quantities that are uniform in each cell. */
static contents integrate(const averager *g, const box *b) {
    stretch s[3];
    for (int a = 0; a < 3; a++) {
        s[a] = (stretch){1, {g->axes[a].cells}};
        add_end(&g->axes[a], b->high[a], 1, &s[a]);
        add_end(&g->axes[a], b->low[a], -1, &s[a]);
    }
    contents sum = {0};
    KOSHI_FOR_BOX (n, ((int[]){s[0].weights[0] == 0, s[1].weights[0] == 0, s[2].weights[0] == 0}), ((int[]){5, 5, 5})) {
        const double weight = s[0].weights[n[0]] * s[1].weights[n[1]] * s[2].weights[n[2]];
        const double *below = g->below[node_index(g, s[0].nodes[n[0]], s[1].nodes[n[1]], s[2].nodes[n[2]])];
        for (int q = 0; q < QUANTITIES; q++)
            sum.of[q] += weight * below[q];
    }
    return sum;
}

/* Round a cell's centre, or for a `face` from 0 to 5 with that face on the cell's own. */
static box cube_at(const averager *g, const int at[3], int face, double side) {
    box cube;
    for (int a = 0; a < 3; a++) {
        const double *node = g->axes[a].nodes + at[a];
        cube.low[a] = face == 2 * a ? node[0] : face == 2 * a + 1 ? node[1] - side : (node[0] + node[1] - side) / 2;
        cube.high[a] = cube.low[a] + side;
    }
    return cube;
}

/* The side of the cube that has the mass, or NaN: the secant method on logarithms, kept within a bracket. */
static double find_side(const averager *g, const int at[3], int face, double side, contents *held) {
    const double target = g->request->mass, largest = 1e3; /* m */
    double bracket[2] = {0, INFINITY}, last_side = 0, last_mass = 0;
    for (int round = 0; round < 100 && side < largest; round++) {
        const box cube = cube_at(g, at, face, side);
        *held = integrate(g, &cube);
        const double mass = held->of[MASS];
        if (fabs(mass / target - 1) < 1e-6)
            return side;
        bracket[mass > target] = side;
        const double order = last_mass > 0 && mass > 0 ? log(mass / last_mass) / log(side / last_side) : 3;
        last_side = side;
        last_mass = mass;
        side *= mass > 0 ? fmin(4, pow(target / mass, 1 / fmax(order, 1e-3))) : 4;
        if (!(side > bracket[0] && side < bracket[1]))
            side = (bracket[0] + fmin(bracket[1], 4 * last_side)) / 2;
    }
    return NAN;
}

static bool is_valid(const averager *g, const box *cube, double side, const contents *held) {
    const double background = 1 - held->of[VOLUME] / (side * side * side), skin = 1e-4 * side;
    bool valid = background < 0.1;
    for (int face = 0; face < 6 && valid && background > 1e-6; face++) {
        box slab = *cube;
        const double plane = face % 2 ? cube->high[face / 2] : cube->low[face / 2];
        slab.low[face / 2] = plane - skin;
        slab.high[face / 2] = plane + skin;
        valid = integrate(g, &slab).of[VOLUME] > 1e-3 * skin * side * side;
    }
    return valid;
}

static double average_of(const contents *held) {
    return fmax(0, held->of[POWER]) / held->of[MASS];
}

static double average_at_surface(const averager *g, const int at[3], double guess) {
    double sides[6], least = INFINITY, highest = NAN;
    contents held[6] = {0};
    for (int face = 0; face < 6; face++)
        least = fmin(least, sides[face] = find_side(g, at, face, guess, &held[face]));
    for (int face = 0; face < 6; face++)
        if (pow(sides[face] / least, 3) <= 1.05)
            highest = fmax(highest, average_of(&held[face]));
    return highest;
}

static size_t cell_index(const averager *g, const int at[3]) {
    return ((size_t)at[0] * (size_t)g->axes[1].cells + (size_t)at[1]) * (size_t)g->axes[2].cells + (size_t)at[2];
}

static double cell_volume(const averager *g, const int at[3]) {
    double volume = 1;
    for (int a = 0; a < 3; a++)
        volume *= g->axes[a].nodes[at[a] + 1] - g->axes[a].nodes[at[a]];
    return volume;
}

static void average_plane(void *context, int64_t x, int thread) {
    (void)thread;
    const averager *g = context;
    const koshi_tissue *tissue = g->request->tissue;
    KOSHI_FOR_BOX (at, ((int[]){(int)x, 0, 0}), ((int[]){(int)x + 1, g->axes[1].cells, g->axes[2].cells})) {
        const size_t cell = cell_index(g, at);
        if (!koshi_is_tissue(tissue, cell) || !isnan(g->averages[cell]))
            continue;
        const double guess = cbrt(g->request->mass * cell_volume(g, at) * tissue->fills[cell] / tissue->masses[cell]);
        if (g->at_surface) {
            g->averages[cell] = (float)average_at_surface(g, at, guess);
            g->sides[cell] = 1;
            continue;
        }
        contents held = {0};
        const double side = find_side(g, at, -1, guess, &held);
        const box cube = cube_at(g, at, -1, side);
        if (!isnan(side) && is_valid(g, &cube, side, &held)) {
            g->averages[cell] = (float)average_of(&held);
            g->sides[cell] = (float)side;
        }
    }
}

typedef struct {
    float average;
    int at[3];
} ranked_cube;

static int compare_cubes(const void *a, const void *b) {
    const float first = ((const ranked_cube *)a)->average, second = ((const ranked_cube *)b)->average;
    return (first < second) - (first > second);
}

/* `waiting` leads from each cell to the next that has no average yet, as a disjoint-set forest. */
static void fill_cube(const averager *g, const ranked_cube *ranked, size_t *waiting) {
    const double side = g->sides[cell_index(g, ranked->at)];
    const box cube = cube_at(g, ranked->at, -1, side * (1 + 1e-5));
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        const grid_axis *axis = &g->axes[a];
        low[a] = cube.low[a] <= axis->nodes[0] ? 0 : cell_holding(axis, cube.low[a]) + 1;
        high[a] = cube.high[a] >= axis->nodes[axis->cells] ? axis->cells : cell_holding(axis, cube.high[a]);
    }
    KOSHI_FOR_BOX (row, low, ((int[]){high[0], high[1], low[2] + 1}))
        for (size_t cell = cell_index(g, row), end = cell + (size_t)koshi_max(0, high[2] - low[2]); cell < end;) {
            if (waiting[cell] == cell) {
                g->averages[cell] = ranked->average;
                waiting[cell] = cell + 1;
            }
            cell = waiting[cell] = waiting[waiting[cell]];
        }
}

/* Step 2, from the highest cube down. */
static koshi_status fill_enclosed(koshi_arena *scratch, const averager *g) {
    const size_t cells = koshi_tissue_cells(g->request->tissue);
    ranked_cube *cubes;
    size_t *waiting, count = 0;
    KOSHI_NEW(scratch, cubes, cells);
    KOSHI_NEW(scratch, waiting, cells + 1);
    waiting[cells] = cells;
    KOSHI_FOR_BOX (at, ((int[]){0, 0, 0}), ((int[]){g->axes[0].cells, g->axes[1].cells, g->axes[2].cells})) {
        const size_t cell = cell_index(g, at);
        waiting[cell] = cell + (g->sides[cell] > 0 || !koshi_is_tissue(g->request->tissue, cell));
        if (g->sides[cell] > 0)
            cubes[count++] = (ranked_cube){g->averages[cell], {at[0], at[1], at[2]}};
    }
    qsort(cubes, count, sizeof *cubes, compare_cubes);
    for (size_t n = 0; n < count; n++)
        fill_cube(g, &cubes[n], waiting);
    return KOSHI_OK;
}

static koshi_status add_up(koshi_arena *scratch, averager *g) {
    const koshi_tissue *tissue = g->request->tissue;
    const int size[3] = {g->axes[0].cells, g->axes[1].cells, g->axes[2].cells};
    KOSHI_NEW(scratch, g->below, node_index(g, size[0] + 1, 0, 0));
    for (int a = 0; a < 3; a++)
        KOSHI_FOR_BOX (at, ((int[]){0, 0, 0}), size) {
            const size_t cell = cell_index(g, at);
            double *sums = g->below[node_index(g, at[0] + 1, at[1] + 1, at[2] + 1)];
            const double *before = g->below[node_index(g, at[0] + (a != 0), at[1] + (a != 1), at[2] + (a != 2))];
            const double own[QUANTITIES] = {tissue->masses[cell], tissue->fills[cell] * cell_volume(g, at),
                                            g->request->absorbed[cell]};
            for (int q = 0; q < QUANTITIES; q++)
                sums[q] += before[q] + (a == 0 ? own[q] : 0);
        }
    return KOSHI_OK;
}

static grid_axis axis_of(const koshi_axis *axis, int low, int high) {
    grid_axis own = {axis->nodes + low, high - low};
    const bool reaches[2] = {low == 0, high == axis->cells};
    for (int side = 0; side < 2; side++)
        if (axis->wall[side] == KOSHI_WALL_PERIODIC)
            own.ends[side] = reaches[0] && reaches[1] ? REPEATS : ENDS;
        else
            own.ends[side] = reaches[side] && koshi_wall_reflects(axis->wall[side]) ? MIRRORS : ENDS;
    return own;
}

koshi_status koshi_average_sar(koshi_arena *scratch, const koshi_sar_request *request, float *averages, size_t *peak) {
    const koshi_tissue *tissue = request->tissue;
    const size_t cells = koshi_tissue_cells(tissue);
    averager g = {request, .averages = averages};
    for (int a = 0; a < 3; a++)
        g.axes[a] = axis_of(&request->mesh->axes[a], tissue->low[a], tissue->high[a]);
    KOSHI_NEW(scratch, g.sides, cells);
    KOSHI_TRY(add_up(scratch, &g));
    for (size_t cell = 0; cell < cells; cell++)
        averages[cell] = NAN;
    *peak = 0;
    if (isnan(find_side(&g, (int[]){0, 0, 0}, -1, g.axes[0].nodes[1] - g.axes[0].nodes[0], &(contents){0})))
        return KOSHI_OK;
    koshi_parallel_for(request->threads, g.axes[0].cells, average_plane, &g);
    KOSHI_TRY(fill_enclosed(scratch, &g));
    g.at_surface = true;
    koshi_parallel_for(request->threads, g.axes[0].cells, average_plane, &g);
    float highest = -1;
    for (size_t cell = 0; cell < cells; cell++)
        if (g.sides[cell] > 0 && averages[cell] > highest * (1 + 1e-5F)) /* of equals by symmetry, the first */
            highest = averages[ *peak = cell];
    return KOSHI_OK;
}
