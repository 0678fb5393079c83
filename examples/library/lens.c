/* A Luneburg lens as voxels. Its permittivity, 2 - (r / R)², brings a plane wave to a focus on its far surface.
 *
 *     cc lens.c $(pkg-config --cflags --libs koshi) -lm -o lens
 *     ./lens [RADIUS IN MM]     (the wavelength is 30 mm)
 */
#include <koshi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CELL 1.5  /* mm */
#define GRADES 20 /* of permittivity */

static unsigned char *grade_voxels(size_t count) {
    unsigned char *grades = malloc(count * count * count);
    for (size_t n = 0; grades && n < count * count * count; n++) {
        const size_t at[3] = {n / count / count, n / count % count, n % count};
        double square = 0;
        for (int axis = 0; axis < 3; axis++)
            square += pow((2.0 * at[axis] + 1 - count) / count, 2);
        grades[n] = (unsigned char)(GRADES * fmax(0, 1 - square) + 0.5);
    }
    return grades;
}

static void build(koshi_document *model, int radius) {
    const size_t count = 2 * (size_t)round(fmax(1, radius / CELL)); /* voxels across */
    koshi_set(model, "", "{title: Luneburg lens, units: {length: mm, frequency: GHz}, frequencies: 10, boundary: pml}");
    koshi_set(model, "mesh", "{x: &axis {lines: [%d, %d, %d, %d], cells: [8, %d, 8]}, y: *axis, z: *axis}",
              -radius - 12, -radius, radius, radius + 12, (int)count);

    unsigned char *grades = grade_voxels(count); /* the library refuses NULL */
    koshi_ndarray voxels = {"u1", grades, 3, {count, count, count}};
    koshi_add(model, "geometry", "{shape: voxels, x: &extent [%d, %d], y: *extent, z: *extent, file: %p}", -radius,
              radius, (void *)&voxels);
    free(grades);
    koshi_add(model, "geometry.0.materials", "none");
    for (int grade = 1; grade <= GRADES; grade++) {
        char path[32];
        snprintf(path, sizeof path, "materials.grade%d", grade);
        koshi_set(model, path, "{epsilon: %g}", 1 + (double)grade / GRADES);
        koshi_add(model, "geometry.0.materials", "grade%d", grade);
    }

    koshi_set(model, "plane_wave.theta", "180"); /* from below */
    koshi_set(model, "run.decay", "3e-3");
    koshi_add(model, "outputs", "{type: near_field, line: {x: 0, y: 0}}");
    koshi_add(model, "outputs", "{type: near_field, plane: {y: 0}, overlay: false}");
}

/* The field is [frequency][component][x][y][z], so E along x on the line comes first. */
static void report(const koshi_ndarray *field, const koshi_ndarray *z) {
    const float *parts = field->data;
    double strongest = 0, focus = 0;
    for (size_t n = 0; n < z->shape[0]; n++)
        if (hypotf(parts[2 * n], parts[2 * n + 1]) > strongest) {
            strongest = hypotf(parts[2 * n], parts[2 * n + 1]);
            focus = ((const double *)z->data)[n];
        }
    printf("focus at z = %.1f mm, with %.1f times the incident field\n", 1000 * focus, strongest);
}

int main(int argc, char **argv) {
    const koshi_solve_options options = {.output = "lens-results"};
    koshi_document *model;
    koshi_results *results = NULL;
    koshi_ndarray field, z;
    koshi_error error;
    if (koshi_document_create("fdtd", &model, &error) == KOSHI_OK)
        build(model, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 45);
    if (error.status || koshi_document_write(model, "lens.yaml", &error) ||
        koshi_solve(model, &options, &results, &error) ||
        koshi_results_array(results, "near_field_1", &field, &error) ||
        koshi_results_array(results, "near_field_1_z", &z, &error))
        fprintf(stderr, "%s\n", error.message);
    else
        report(&field, &z);
    koshi_results_destroy(results);
    koshi_document_destroy(model);
    return error.status != KOSHI_OK;
}
