/* An axial-mode helix for 2.4 GHz, tapered towards its tip for a purer circular polarisation.
 *
 *     cc helix.c $(pkg-config --cflags --libs koshi) -lm -o helix
 *     ./helix [TURNS]     (a negative number winds it left-handed)
 */
#include <koshi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define PI 3.14159265358979323846
#define RADIUS 20.0 /* mm */
#define TIP_RADIUS 14.0
#define PITCH 28.0
#define GAP 4.0
#define PIECES 16 /* straight ones, in each turn */

static void find_point(int turns, int number, double point[3]) {
    const double share = (double)number / (abs(turns) * PIECES);
    const double radius = RADIUS + (TIP_RADIUS - RADIUS) * pow(share, 4), angle = 2 * PI * turns * share;
    point[0] = radius * cos(angle);
    point[1] = radius * sin(angle);
    point[2] = GAP + abs(turns) * PITCH * share;
}

static void build(koshi_document *model, int turns) {
    const double height = GAP * ceil(1 + abs(turns) * PITCH / GAP) + 24;
    koshi_set(model, "", "{title: Helix, units: {length: mm, frequency: GHz}}");
    koshi_set(model, "", "{frequencies: {from: 2, to: 2.8, points: 41}, boundary: pml}");
    koshi_set(model, "mesh", "{x: &across {lines: [-72, 72], cells: 36}, y: *across}");
    koshi_set(model, "mesh.z", "{lines: [-20, %g], cells: %g}", height, (height + 20) / GAP);
    koshi_add(model, "geometry",
              "{shape: cylinder, material: pec, name: plate, from: [0, 0, 0], to: [0, 0, 0], radius: 55}");

    for (int piece = 0; piece < abs(turns) * PIECES; piece++) {
        double p[3], q[3];
        find_point(turns, piece, p);
        find_point(turns, piece + 1, q);
        koshi_add(model, "geometry", "{shape: wire, material: pec, from: [%g, %g, %g], to: [%g, %g, %g], radius: 0.5}",
                  p[0], p[1], p[2], q[0], q[1], q[2]);
    }

    koshi_add(model, "ports", "{from: [%g, 0, 0], to: [%g, 0, %g], impedance: 140}", RADIUS, RADIUS, GAP);
    koshi_set(model, "run.decay", "3e-3");
    koshi_add(model, "outputs", "{type: far_field, frequencies: 2.4, cut: xz, components: [right, left]}");
}

int main(int argc, char **argv) {
    const koshi_solve_options options = {.output = "helix-results"};
    koshi_document *model;
    koshi_results *results = NULL;
    koshi_column right, left, ratio;
    koshi_error error;
    if (koshi_document_create("fdtd", &model, &error) == KOSHI_OK)
        build(model, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 5);
    if (error.status || koshi_document_write(model, "helix.yaml", &error) ||
        koshi_solve(model, &options, &results, &error) ||
        koshi_results_column(results, "far_field", "right_db", &right, &error) ||
        koshi_results_column(results, "far_field", "left_db", &left, &error) ||
        koshi_results_column(results, "far_field", "axial_ratio_db", &ratio, &error))
        fprintf(stderr, "%s\n", error.message);
    else /* the first row looks along the axis */
        printf("on the axis: right-handed %.1f dBi, left-handed %.1f dBi; axial ratio %.1f dB\n", right.numbers[0],
               left.numbers[0], ratio.numbers[0]);
    koshi_results_destroy(results);
    koshi_document_destroy(model);
    return error.status != KOSHI_OK;
}
