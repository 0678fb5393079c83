#include "mesher/cells/wire_field.h"

#include "common/numbers.h"
#include "mesher/cells/stiffness.h"

#include <math.h>

enum { HALF = KOSHI_WIRE_REACH + 4, SIDE = 2 * HALF + 1, SWEEPS = 120 };

/* Poisson's equation on the mesh for a unit charge in the middle, by over-relaxation, within the continuum's potential.
 */
static void solve_potential(double places[2][SIDE], double potential[SIDE][SIDE]) {
    const double *x = places[0], *y = places[1], relaxation = 1.7;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            potential[i][j] = -log(fmax(hypot(x[i], y[j]), x[HALF + 1] / 5)) / (2 * KOSHI_PI);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 1; i + 1 < SIDE; i++)
            for (int j = 1; j + 1 < SIDE; j++) {
                const double width = (x[i + 1] - x[i - 1]) / 2, height = (y[j + 1] - y[j - 1]) / 2;
                const double links[4] = {height / (x[i] - x[i - 1]), height / (x[i + 1] - x[i]),
                                         width / (y[j] - y[j - 1]), width / (y[j + 1] - y[j])};
                const double pull = (i == HALF && j == HALF) + links[0] * potential[i - 1][j] +
                                    links[1] * potential[i + 1][j] + links[2] * potential[i][j - 1] +
                                    links[3] * potential[i][j + 1];
                potential[i][j] += relaxation * (pull / (links[0] + links[1] + links[2] + links[3]) - potential[i][j]);
            }
}

void koshi_measure_wire_field(const koshi_mesh *mesh, const koshi_wire_edge *edge, koshi_wire_field out) {
    double places[2][SIDE] = {{0}}, potential[SIDE][SIDE];
    for (int way = 0; way < 2; way++) {
        const int a = (edge->axis + 1 + way) % 3;
        for (int n = 0; n < HALF; n++) {
            places[way][HALF + n + 1] = places[way][HALF + n] + koshi_extended_width(&mesh->axes[a], edge->low[a] + n);
            places[way][HALF - n - 1] =
                places[way][HALF - n] - koshi_extended_width(&mesh->axes[a], edge->low[a] - n - 1);
        }
    }
    solve_potential(places, potential);
    const int first = HALF - KOSHI_WIRE_REACH, low[3] = {0, first, first}, high[3] = {2, SIDE - first, SIDE - first};
    KOSHI_FOR_BOX (n, low, high) {
        const int way = n[0], i = n[1], j = n[2];
        const double *place = &places[way][n[1 + way]], below = place[0] - place[-1], above = place[1] - place[0];
        const double before = (potential[i - !way][j - way] - potential[i][j]) / below,
                     after = (potential[i][j] - potential[i + !way][j + way]) / above;
        const double square = places[0][i] * places[0][i] + places[1][j] * places[1][j];
        out[way][i - first][j - first] =
            place[0] == 0 ? 1 : place[0] / (2 * KOSHI_PI * square) * (below + above) / (before * above + after * below);
    }
}
