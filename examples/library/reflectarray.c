/* A reflectarray at 10 GHz: each patch is sized so that a dipole's spherical wave leaves as one tilted beam.
 *
 *     cc reflectarray.c $(pkg-config --cflags --libs koshi) -lm -o reflectarray
 *     ./reflectarray [PLACES ALONG A SIDE]     (50 makes about 2000 of them)
 */
#include <koshi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define PI 3.14159265358979323846
#define BEAM 25.0             /* degrees from the normal, towards +y */
#define WAVELENGTH 29.9792458 /* mm, like all lengths here */
#define K (2 * PI / WAVELENGTH)
#define CELL 1.25
#define CELLS_PER_PATCH 8
#define PITCH (CELL * CELLS_PER_PATCH)
#define HEIGHT 2.5 /* of the board */
#define EPSILON 2.2

/* A grid of patches is a capacitance, in parallel with the shorted line that the grounded board makes. */
static double reflection_phase(double gap) {
    const double grid = K * (EPSILON + 1) * PITCH / PI * -log(sin(PI * gap / (2 * PITCH)));
    const double board = sqrt(EPSILON) / tan(K * sqrt(EPSILON) * HEIGHT);
    return -2 * atan(grid - board);
}

/* In cells, so that every edge of a patch lies on a mesh line. */
static int gap_for(double phase) {
    int best = 1;
    for (int gap = 2; gap <= CELLS_PER_PATCH; gap++)
        if (cos(reflection_phase(gap * CELL) - phase) > cos(reflection_phase(best * CELL) - phase))
            best = gap;
    return best;
}

static void add_patch(koshi_document *model, double x, double y, double focus) {
    /* The patch makes up for the way from the feed, and adds the slope that tilts the beam. */
    const int gap = gap_for(K * (sqrt(x * x + y * y + focus * focus) - focus - y * sin(BEAM * PI / 180)));
    const double start = floor(gap / 2.0) * CELL - PITCH / 2, size = PITCH - gap * CELL;
    if (size > 0)
        koshi_add(model, "geometry", "{shape: box, material: pec, x: [%g, %g], y: [%g, %g], z: 0}", x + start,
                  x + start + size, y + start, y + start + size);
}

static void build(koshi_document *model, int count) {
    const double half = count * PITCH / 2, focus = count * 5.0;
    koshi_set(model, "", "{title: Reflectarray, units: {length: mm, frequency: GHz}}");
    koshi_set(model, "", "{frequencies: {from: 8, to: 12, points: 21}, boundary: pml}");
    for (int axis = 0; axis < 2; axis++)
        koshi_set(model, axis ? "mesh.y" : "mesh.x", "{lines: [%g, %g, %g, %g], cells: [5, %d, 5]}", -half - 10, -half,
                  half, half + 10, count * CELLS_PER_PATCH);
    koshi_set(model, "mesh.z", "{lines: [-10, %g, 5, %g], cells: [4, 6, %d]}", -HEIGHT, focus + 17.5, count * 2 + 5);
    koshi_set(model, "materials.board.epsilon", "%g", EPSILON);
    koshi_add(model, "geometry", "{shape: box, material: board, x: [%g, %g], y: [%g, %g], z: [%g, 0]}", -half, half,
              -half, half, -HEIGHT);
    koshi_add(model, "geometry", "{shape: box, material: pec, name: ground, x: [%g, %g], y: [%g, %g], z: %g}", -half,
              half, -half, half, -HEIGHT);

    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            add_patch(model, -half + (i + 0.5) * PITCH, -half + (j + 0.5) * PITCH, focus);

    koshi_add(model, "geometry", "{shape: wire, material: pec, name: dipole, from: [-6.25, 0, %g], to: [7.5, 0, %g]}",
              focus, focus);
    koshi_add(model, "geometry", "{shape: box, material: pec, name: %s, x: [-12.5, 12.5], y: [-10, 10], z: %g}",
              "feed's reflector", focus + 7.5);
    koshi_add(model, "ports", "{at: [%g, 0, %g], axis: x}", CELL / 2, focus);
    koshi_set(model, "run.decay", "3e-3");
    koshi_add(model, "outputs", "{type: far_field, frequencies: 10, step: [0.5, 5]}");
    koshi_add(model, "outputs", "{type: far_field, frequencies: 10, cut: yz, step: 0.5}");
}

int main(int argc, char **argv) {
    const koshi_solve_options options = {.output = "reflectarray-results"};
    koshi_document *model;
    koshi_results *results = NULL;
    koshi_column theta, phi, gain;
    koshi_error error;
    if (koshi_document_create("fdtd", &model, &error) == KOSHI_OK)
        build(model, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 12);
    if (error.status || koshi_document_write(model, "reflectarray.yaml", &error) ||
        koshi_solve(model, &options, &results, &error) ||
        koshi_results_column(results, "far_field_peaks", "theta_deg", &theta, &error) ||
        koshi_results_column(results, "far_field_peaks", "phi_deg", &phi, &error) ||
        koshi_results_column(results, "far_field_peaks", "gain_dbi", &gain, &error))
        fprintf(stderr, "%s\n", error.message);
    else
        printf("beam at theta %.1f, phi %.1f (design %g, 90); gain %.1f dBi\n", theta.numbers[0], phi.numbers[0], BEAM,
               gain.numbers[0]);
    koshi_results_destroy(results);
    koshi_document_destroy(model);
    return error.status != KOSHI_OK;
}
